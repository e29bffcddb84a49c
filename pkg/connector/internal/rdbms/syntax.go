package rdbms

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// SQL is text and the values for its placeholders.
type SQL struct {
	Text   string
	Values []contracts.Param
}

// Plain returns SQL whose values, if any, are strings.
func Plain(text string, values ...string) SQL {
	statement := SQL{Text: text}
	for _, value := range values {
		statement.Values = append(statement.Values, contracts.Param{Type: contracts.Of(contracts.String), Text: value})
	}
	return statement
}

// Within returns the SQL with text before and after it.
func (s SQL) Within(before, after string) SQL {
	return SQL{Text: before + s.Text + after, Values: s.Values}
}

// Syntax is how a system's SQL is written.
type Syntax struct {
	Dialect params.Dialect
	Quote   string // around a name
	IsNull  string // after a value: true of NULL and of nothing else
	// Mark is the placeholder for a statement's value of that number, from 1.
	Mark func(number int, value contracts.Param) string
}

// Name quotes a name, given in parts.
func (s Syntax) Name(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = s.Quote + strings.ReplaceAll(part, s.Quote, s.Quote+s.Quote) + s.Quote
	}
	return strings.Join(quoted, ".")
}

func (s Syntax) bind(statement params.Statement, params map[string]contracts.Param) (bound SQL, err error) {
	bound.Text, bound.Values, err = statement.Bind(params, s.Mark)
	return bound, err
}

var readingVerbs = []string{"SELECT", "WITH", "VALUES", "TABLE"}

func (s Syntax) source(request connector.Request) (source Source, err error) {
	source.SplitBy = request.Read.SplitBy
	if request.Read.Query == "" {
		source.Table, err = tableName(request.Read.Table)
		source.From.Text = s.Name(source.Table...)
		return source, err
	}
	statement, err := params.One(s.Dialect, request.Read.Query)
	if err != nil {
		return source, err
	}
	if !slices.Contains(readingVerbs, statement.Verb) {
		return source, fmt.Errorf("a query only reads, and starts with SELECT or WITH, not %.20s; "+
			"put other statements in an exec step", statement.Verb)
	}
	query, err := s.bind(statement, request.Params)
	source.From = query.Within("(", ") AS query")
	return source, err
}

func tableName(text string) (parts []string, err error) {
	schema, table, err := connector.SplitTable(text)
	if schema == "" {
		return []string{table}, err
	}
	return []string{schema, table}, err
}
