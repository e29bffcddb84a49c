package partitionby

import "strings"

// precedence ranks the operators. Anything else has 0.
var precedence = map[string]int{
	",": 1, "or": 2, "and": 3, "not": 4, "in": 5, "=": 5, "<": 5, ">": 5, "!": 5, "+": 6, "-": 6, "*": 7, "/": 7, "%": 7,
}

// postfix puts the tokens of an expression in the order of their evaluation, in lower case and without quotes. So only
// the parentheses that change its meaning make a difference.
func postfix(tokens []string) (ordered []string) {
	const group, call = "(", "()"
	var waiting []string
	release := func(least int) {
		for len(waiting) > 0 && precedence[waiting[len(waiting)-1]] >= least {
			ordered = append(ordered, waiting[len(waiting)-1])
			waiting = waiting[:len(waiting)-1]
		}
	}
	afterOperand := false
	for _, token := range tokens {
		word := strings.ToLower(token)
		switch {
		case word == "(" && afterOperand:
			waiting = append(waiting, call)
		case word == "(":
			waiting = append(waiting, group)
		case word == ")":
			release(1)
			if last := len(waiting) - 1; last >= 0 {
				if waiting[last] == call {
					ordered = append(ordered, call)
				}
				waiting = waiting[:last]
			}
		case precedence[word] > 0:
			if afterOperand { // Otherwise it is a prefix, or the second half of a sign such as >=.
				release(precedence[word])
			}
			waiting = append(waiting, word)
		default:
			ordered = append(ordered, Unquote(word))
		}
		afterOperand = word != "(" && precedence[word] == 0
	}
	release(1)
	return ordered
}
