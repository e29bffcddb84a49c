package params

import (
	"fmt"
	"slices"
	"strings"
)

var (
	// beforeValue are the keywords that a value follows. Any other word is taken to be a value itself.
	beforeValue = strings.Fields("ALL AND ANY ARRAY BETWEEN BY CASE DISTINCT ELSE ESCAPE FROM HAVING IF ILIKE IN " +
		"INTERVAL LIKE LIMIT NOT OFFSET ON OR RETURN RETURNING SELECT THEN TO VALUES VARIADIC WHEN WHERE ZONE")
	routines = []string{"PROCEDURE", "FUNCTION", "TRIGGER", "EVENT"}
	// otherObjects end the search for a routine's keyword, so that a column may be named event.
	otherObjects = []string{"TABLE", "VIEW", "INDEX"}
	// otherEnds follow an END that closes neither BEGIN nor CASE.
	otherEnds = []string{"IF", "LOOP", "WHILE", "REPEAT", "FOR"}
)

// bracket is a pair of brackets that is open, or the statement itself.
type bracket struct {
	opener    string
	subscript bool
	questions int // ClickHouse's ? that await their colon
}

// progress is what is known of the statement being read.
type progress struct {
	Statement
	start    int
	previous token
	outer    []bracket
	inner    bracket
	object   string // what a CREATE makes
	blocks   int    // open BEGIN and CASE in a routine
}

type splitter struct {
	lexer
	progress
	line int
	done []Statement
}

func (s *splitter) split() ([]Statement, error) {
	for s.at < len(s.text) {
		next, err := s.next()
		if err != nil {
			return nil, err
		}
		switch {
		case next.text == ";" && s.blocks <= 0 && (len(s.outer) == 0 || s.Verb != "CREATE"):
			s.finish()
		case next.kind != blank:
			if err := s.take(next); err != nil {
				return nil, err
			}
		}
		s.line += strings.Count(next.text, "\n")
	}
	s.finish()
	return s.done, nil
}

func (s *splitter) finish() {
	if s.Line > 0 {
		s.Text = s.text[s.start:s.previous.end]
		s.syntax = s.dialect
		s.done = append(s.done, s.Statement)
	}
	s.progress = progress{}
}

func (s *splitter) take(next token) error {
	if s.Line == 0 {
		s.Line = s.line
		s.start = next.start
	}
	switch next.text {
	case "(", "[", "{":
		s.outer = append(s.outer, s.inner)
		s.inner = bracket{opener: next.text, subscript: next.text == "[" && s.afterValue() && s.dialect != ClickHouse}
	case ")", "]", "}":
		if len(s.outer) == 0 { // it would close a bracket that a reader puts around the query
			return fmt.Errorf("line %d: this %s closes nothing", s.line, next.text)
		}
		s.inner, s.outer = s.outer[len(s.outer)-1], s.outer[:len(s.outer)-1]
	case "?":
		if s.dialect == ClickHouse {
			s.inner.questions++
		}
	case ":":
		next = s.colon(next)
	}
	if next.kind == word {
		s.keyword(strings.ToUpper(next.text))
	}
	s.previous = next
	return nil
}

// colon returns the colon, or the parameter that it starts.
func (s *splitter) colon(colon token) token {
	if s.afterValue() && s.inner.questions > 0 {
		s.inner.questions--
		return colon
	}
	separates := s.afterValue() && (s.previous.end == colon.start || s.inner.opener == "[" || s.inner.opener == "{") ||
		s.inner.subscript && s.previous.text == "["
	length := prefixLength(s.text[s.at:], inName)
	if separates || length == 0 || isDigit(s.text[s.at]) {
		return colon
	}
	s.at += length
	s.uses = append(s.uses, span{colon.start - s.start, s.at - s.start})
	return token{kind: quoted, span: span{colon.start, s.at}}
}

func (s *splitter) afterValue() bool {
	switch s.previous.kind {
	case word:
		return !slices.Contains(beforeValue, strings.ToUpper(s.previous.text))
	case symbol:
		return strings.ContainsAny(s.previous.text, ")]}")
	default:
		return s.previous.kind == quoted
	}
}

// keyword follows the blocks of a routine's body, whose semicolons end no statement.
func (s *splitter) keyword(name string) {
	afterEnd := strings.EqualFold(s.previous.text, "END")
	switch {
	case s.Verb == "":
		s.Verb = name
	case s.Verb != "CREATE" || len(s.outer) > 0 || s.previous.text == "." || s.dialect > PostgreSQL:
	case s.object == "":
		if slices.Contains(routines, name) || slices.Contains(otherObjects, name) {
			s.object = name
		}
	case !slices.Contains(routines, s.object):
	case name == "BEGIN", name == "CASE" && !afterEnd, afterEnd && slices.Contains(otherEnds, name):
		s.blocks++
	case name == "END":
		s.blocks--
	}
}
