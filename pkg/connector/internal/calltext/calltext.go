// Package calltext takes apart text of the form Name(argument, ...), in which databases write their types.
package calltext

import "strings"

// Syntax is how a database writes quoted names and strings.
type Syntax struct {
	// Backslash is set where a backslash escapes a character. A doubled quote always stands for itself.
	Backslash bool
}

// Split returns the name and the arguments of a call. Text that is no call is all name.
func (s Syntax) Split(text string) (name string, arguments []string) {
	text = strings.TrimSpace(text)
	name, inner, found := strings.Cut(text, "(")
	if inner, closed := strings.CutSuffix(inner, ")"); found && closed {
		return strings.TrimSpace(name), s.list(inner, ',')
	}
	return text, nil
}

// Cut returns the call or name that text begins with, and what follows it.
func (s Syntax) Cut(text string) (call, rest string) {
	words := s.list(text, ' ')
	return words[0], strings.TrimSpace(text[len(words[0]):])
}

// list splits text at each separator outside quotes and parentheses.
func (s Syntax) list(text string, separator byte) (items []string) {
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case isQuote(c):
			_, rest := s.Word(text[i:])
			i = len(text) - len(rest) - 1
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth == 0:
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}

var escapes = map[byte]byte{'0': 0, 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Word reads the quoted string, or the word up to a space, that text begins with.
func (s Syntax) Word(text string) (word, rest string) {
	if text == "" || !isQuote(text[0]) {
		word, rest, _ = strings.Cut(text, " ")
		return word, rest
	}
	var unquoted strings.Builder
	for i := 1; i < len(text); i++ {
		c, last := text[i], i == len(text)-1
		switch {
		case c == '\\' && s.Backslash && !last:
			i++
			c = text[i]
			if control, known := escapes[c]; known {
				c = control
			}
		case c == text[0] && !last && text[i+1] == c:
			i++
		case c == text[0]:
			return unquoted.String(), text[i+1:]
		}
		unquoted.WriteByte(c)
	}
	return unquoted.String(), ""
}

func isQuote(c byte) bool { return c == '\'' || c == '"' || c == '`' }

// Words reads the first Word of each text.
func (s Syntax) Words(texts []string) []string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i], _ = s.Word(text)
	}
	return words
}
