// Package params splits a database's own SQL into statements and finds the :name parameters in
// them, so that their values are bound and never become part of the text.
//
// A colon starts no parameter in a string, a quoted name or a comment, in a cast (a::int), straight
// after a name or a value (label:LOOP), in a slice (a[:n], a[1 :n]), after a key ({'k' :v}) or in
// ClickHouse's c ? a :b. As an index, a parameter is written a[(:n)].
package params

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// Dialect says how strings, names and comments are written.
type Dialect int

// The dialects. MariaDB's is MySQL's.
const (
	MySQL Dialect = iota
	PostgreSQL
	ClickHouse
	DuckDB
	Spark
)

// Statement is one statement of a script.
type Statement struct {
	// Text runs from the first token to the last: it has no semicolon, and never ends in a line comment.
	Text string
	// Line is where it starts in the script, from 1.
	Line int
	// Verb is its first word, in upper case.
	Verb string

	syntax Dialect
	uses   []span // of each :name in Text
}

type span struct{ start, end int }

// Split returns the statements of a script, leaving out empty ones. The body of a routine stays whole.
func Split(dialect Dialect, script string) ([]Statement, error) {
	s := splitter{lexer: lexer{dialect: dialect, text: script}, line: 1}
	return s.split()
}

// One is Split for text that must be a single statement.
func One(dialect Dialect, text string) (Statement, error) {
	statements, err := Split(dialect, text)
	switch {
	case err != nil:
		return Statement{}, err
	case len(statements) == 0:
		return Statement{}, errors.New("the query is empty")
	case len(statements) > 1:
		return Statement{}, fmt.Errorf("line %d: a query is one statement; put the others in an exec step",
			statements[1].Line)
	}
	return statements[0], nil
}

// Names lists the parameter of each use, in order.
func (s Statement) Names() []string {
	names := make([]string, len(s.uses))
	for i, use := range s.uses {
		names[i] = s.Text[use.start+1 : use.end]
	}
	return names
}

// Bind replaces each use of a parameter with what mark returns for it, such as ? or $1, and returns
// the values in the same order. Uses are numbered from 1, and a name used twice is bound twice. Each value
// of a list is bound on its own.
func (s Statement) Bind(
	params map[string]contracts.Param, mark func(number int, value contracts.Param) string,
) (string, []contracts.Param, error) {
	s, params, err := s.WithoutLists(params)
	if err != nil {
		return "", nil, err
	}
	var text strings.Builder
	var values []contracts.Param
	copied := 0
	for i, name := range s.Names() {
		value, known := params[name]
		if !known {
			return "", nil, fmt.Errorf("line %d: unknown parameter :%s%s",
				s.lineOf(s.uses[i]), name, suggest.Hint(name, slices.Sorted(maps.Keys(params))))
		}
		text.WriteString(s.Text[copied:s.uses[i].start])
		text.WriteString(mark(i+1, value))
		values = append(values, value)
		copied = s.uses[i].end
	}
	return text.String() + s.Text[copied:], values, nil
}

func (s Statement) lineOf(use span) int { return s.Line + strings.Count(s.Text[:use.start], "\n") }

// Words lists the statement's keywords and names, without the backticks around any.
func (s Statement) Words(dialect Dialect) (words []string) {
	for l := (lexer{dialect: dialect, text: s.Text}); l.at < len(l.text); {
		switch next, err := l.next(); {
		case err != nil:
			return words
		case next.kind == word:
			words = append(words, next.text)
		case next.text[0] == '`':
			words = append(words, strings.Trim(next.text, "`"))
		}
	}
	return words
}
