// Package script runs the statements of an exec step.
package script

import (
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// Statement has placeholders for its Values.
type Statement struct {
	SQL    string
	Values []contracts.Param
	line   int
	verb   string
}

// Mark gives a dialect's placeholder for the value with that number.
type Mark = func(number int, value contracts.Param) string

// Parse binds all statements, so that an unknown parameter fails before any has run.
func Parse(dialect params.Dialect, text string, values map[string]contracts.Param, mark Mark) ([]Statement, error) {
	split, err := params.Split(dialect, text)
	if err != nil {
		return nil, err
	}
	statements := make([]Statement, len(split))
	for i, s := range split {
		statements[i] = Statement{line: s.Line, verb: s.Verb}
		if statements[i].SQL, statements[i].Values, err = s.Bind(values, mark); err != nil {
			return nil, err
		}
	}
	return statements, nil
}

// Run stops at the first statement that fails. Its error is never retryable, as no statement may be repeated.
func Run(statements []Statement, run func(Statement) error) error {
	for i, s := range statements {
		if err := run(s); err != nil {
			return fmt.Errorf("statement %d of %d (%s, line %d): %s", i+1, len(statements), s.verb, s.line, err.Error())
		}
	}
	return nil
}
