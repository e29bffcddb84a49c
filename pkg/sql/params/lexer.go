package params

import (
	"fmt"
	"strings"
)

type kind int

const (
	blank kind = iota // space or a comment
	word              // a name, keyword or number
	quoted
	symbol
)

type token struct {
	kind kind
	text string
	span
}

type lexer struct {
	dialect Dialect
	text    string
	at      int
}

func (l *lexer) next() (token, error) {
	rest := l.text[l.at:]
	found, length := l.measure(rest)
	if length < 0 {
		return token{}, fmt.Errorf("line %d: the quote or comment that starts at %.20q is never closed",
			1+strings.Count(l.text[:l.at], "\n"), rest)
	}
	l.at += length
	return token{kind: found, text: rest[:length], span: span{l.at - length, l.at}}, nil
}

// measure returns the kind and length of the token that starts rest. The length is negative if it has no end.
func (l *lexer) measure(rest string) (kind, int) {
	backslashes := l.dialect == MySQL || l.dialect == ClickHouse || l.dialect == Spark
	switch first := rest[0]; {
	case first <= ' ':
		return blank, 1
	case l.startsLineComment(rest):
		return blank, l.lineLength(rest)
	case l.dialect == MySQL && (strings.HasPrefix(rest, "/*!") || strings.HasPrefix(rest, "/*M!")):
		return quoted, commentLength(rest, false) // the server runs what it holds
	case strings.HasPrefix(rest, "/*"):
		return blank, commentLength(rest, l.dialect != MySQL)
	case first == '\'' || first == '"':
		return quoted, quoteLength(rest, 0, backslashes)
	case first == '`' && backslashes:
		return quoted, quoteLength(rest, 0, l.dialect == ClickHouse)
	case l.dialect == Spark && first|0x20 == 'r' && len(rest) > 1 && (rest[1] == '\'' || rest[1] == '"'):
		return quoted, quoteLength(rest, 1, false)
	case !backslashes && (strings.HasPrefix(rest, "E'") || strings.HasPrefix(rest, "e'")):
		return quoted, quoteLength(rest, 1, true)
	case first == '$' && l.dialect != MySQL && dollarTag(rest) != "":
		return quoted, dollarLength(rest)
	case inName(first) || first == '$':
		return word, prefixLength(rest, func(c byte) bool { return inName(c) || c == '$' })
	case strings.HasPrefix(rest, "::"):
		return symbol, 2
	default:
		return symbol, 1
	}
}

func (l *lexer) startsLineComment(rest string) bool {
	dashes := strings.HasPrefix(rest, "--")
	switch l.dialect {
	case MySQL:
		return rest[0] == '#' || dashes && (len(rest) == 2 || rest[2] <= ' ')
	case ClickHouse:
		return dashes || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "# ") || strings.HasPrefix(rest, "#!")
	default:
		return dashes
	}
}

func (l *lexer) lineLength(rest string) int {
	returnEnds := l.dialect == PostgreSQL || l.dialect == DuckDB || l.dialect == Spark
	return prefixLength(rest, func(c byte) bool { return c != '\n' && (c != '\r' || !returnEnds) })
}

func commentLength(rest string, nests bool) int {
	depth := 1
	for i := 2; i+1 < len(rest); i++ {
		switch pair := rest[i : i+2]; {
		case pair == "*/" && depth == 1:
			return i + 2
		case pair == "*/":
			depth, i = depth-1, i+1
		case pair == "/*" && nests:
			depth, i = depth+1, i+1
		}
	}
	return -1
}

func quoteLength(rest string, open int, backslashes bool) int {
	for i := open + 1; i < len(rest); i++ {
		switch closes := rest[i] == rest[open]; {
		case rest[i] == '\\' && backslashes, closes && i+1 < len(rest) && rest[i+1] == rest[open]:
			i++
		case closes:
			return i + 1
		}
	}
	return -1
}

// dollarTag returns the $tag$ that starts rest, or "".
func dollarTag(rest string) string {
	end := 1 + prefixLength(rest[1:], inName)
	if end == len(rest) || rest[end] != '$' || isDigit(rest[1]) {
		return ""
	}
	return rest[:end+1]
}

func dollarLength(rest string) int {
	tag := dollarTag(rest)
	body := strings.Index(rest[len(tag):], tag)
	if body < 0 {
		return -1
	}
	return body + 2*len(tag)
}

func prefixLength(text string, holds func(byte) bool) (length int) {
	for length < len(text) && holds(text[length]) {
		length++
	}
	return length
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func inName(c byte) bool {
	return c == '_' || c >= 0x80 || isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z'
}
