package javaregex

import (
	"regexp/syntax"
	"slices"
)

// maxOptionalParts bounds a row of parts that may all be empty, as the rewritten pattern grows with its square.
const maxOptionalParts = 8

// NonEmptyRE2 is RE2 without its empty matches, each of which costs as much as any other. It may number the groups
// differently. It is RE2 itself where the empty matches cannot be told apart.
func (p *Pattern) NonEmptyRE2() string {
	parsed, err := syntax.Parse(p.RE2, syntax.Perl)
	if err != nil || !p.MayBeEmpty {
		return p.RE2
	}
	rewritten := nonEmpty(parsed, true)
	if rewritten == nil || expandedSize(rewritten) > maxRE2Size {
		return p.RE2
	}
	return rewritten.String()
}

// nonEmpty gives the matches of a node that have characters, in the same order of preference. It is nil unless the node
// prefers them all to the empty one. isLast says that nothing follows the node.
func nonEmpty(node *syntax.Regexp, isLast bool) *syntax.Regexp {
	if !mayBeEmpty(node) {
		return node
	}
	switch node.Op {
	case syntax.OpCapture:
		return nonEmpty(node.Sub[0], isLast)
	case syntax.OpStar:
		return atLeastOnce(node, -1)
	case syntax.OpQuest:
		return atLeastOnce(node, 1)
	case syntax.OpRepeat:
		return atLeastOnce(node, node.Max)
	case syntax.OpConcat:
		return nonEmptyRow(node.Sub, isLast)
	case syntax.OpAlternate:
		return nonEmptyChoice(node.Sub, isLast)
	case syntax.OpEndText, syntax.OpEmptyMatch:
		if isLast {
			return &syntax.Regexp{Op: syntax.OpNoMatch}
		}
		return nil
	default:
		return nil
	}
}

func atLeastOnce(node *syntax.Regexp, most int) *syntax.Regexp {
	if node.Flags&syntax.NonGreedy != 0 || most == 0 || mayBeEmpty(node.Sub[0]) {
		return nil
	}
	return &syntax.Regexp{Op: syntax.OpRepeat, Min: 1, Max: most, Sub: node.Sub}
}

// nonEmptyRow has a choice for each part that can be the first to have characters, so that a*b* becomes a+b*|b+.
func nonEmptyRow(parts []*syntax.Regexp, isLast bool) *syntax.Regexp {
	if len(parts) > maxOptionalParts {
		return nil
	}
	choices := make([]*syntax.Regexp, len(parts))
	for i, part := range parts {
		first := nonEmpty(part, isLast && i == len(parts)-1)
		if first == nil {
			return nil
		}
		choices[i] = &syntax.Regexp{Op: syntax.OpConcat, Sub: append([]*syntax.Regexp{first}, parts[i+1:]...)}
	}
	return &syntax.Regexp{Op: syntax.OpAlternate, Sub: choices}
}

func nonEmptyChoice(choices []*syntax.Regexp, isLast bool) *syntax.Regexp {
	earlier := choices[:len(choices)-1]
	last := nonEmpty(choices[len(choices)-1], isLast)
	if last == nil || slices.ContainsFunc(earlier, mayBeEmpty) {
		return nil
	}
	return &syntax.Regexp{Op: syntax.OpAlternate, Sub: append(slices.Clone(earlier), last)}
}

func mayBeEmpty(node *syntax.Regexp) bool {
	switch node.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		return !slices.ContainsFunc(node.Sub, func(part *syntax.Regexp) bool { return !mayBeEmpty(part) })
	case syntax.OpRepeat:
		return node.Min == 0 || mayBeEmpty(node.Sub[0])
	case syntax.OpAlternate:
		return slices.ContainsFunc(node.Sub, mayBeEmpty)
	default:
		return true
	}
}
