// Package spark turns Spark SQL into DuckDB SQL that gives Spark's answer, or refuses it.
package spark

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/python"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/analyser"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// Error is a refusal or a failure, at a place in the query's text. Lines and columns count characters from 1.
type Error struct {
	Line, Column int
	// Class is Spark's name for the error, such as DIVIDE_BY_ZERO or DATATYPE_MISMATCH.DATA_DIFF_TYPES.
	// It is empty when the query asks for something that Millrace does not support.
	Class   string
	Message string
	// Cause is the error that a Resolver returned, if that is what stopped the query.
	Cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// Name is a name that a query uses, where it first does.
type Name struct {
	Name         string
	Line, Column int
}

// Outline lists the tables and parameters that a query names.
type Outline struct {
	Tables []Name // without its own CTEs
	Params []Name
}

// Check finds the faults that need no schemas: syntax, limits and unknown functions.
func Check(query string, params map[string]Param) (Outline, error) {
	var outline Outline
	env := Options{ANSI: true, NowMicros: time.Now().UnixMicro()}.env()
	err := analyse(env, statement.Source{Text: query}, func() {
		parsed := analyser.Parse(env, params)
		seen := map[string]bool{}
		add := func(names []Name, key, name string, at syntax.Span) []Name {
			if seen[key] {
				return names
			}
			seen[key] = true
			position := env.Text.Locate(at.Start)
			return append(names, Name{Name: name, Line: position.Line, Column: position.Column})
		}
		for _, table := range parsed.Tables {
			table.RefuseAsOf("give version_as_of or timestamp_as_of to the step that reads the table")
			outline.Tables = add(outline.Tables, "table "+strings.ToLower(table.Name()), table.Name(), table.Span)
		}
		for _, param := range parsed.Params {
			outline.Params = add(outline.Params, "param "+param.Name, param.Name, param.Span)
		}
	})
	return outline, err
}

// analyse runs work on a text, with an evaluator of constants, and turns a refusal into an *Error.
func analyse(env *expr.Env, source statement.Source, work func()) error {
	constants := &evaluator{env: env}
	defer constants.close()
	env.Evaluate = constants.evaluate
	refusal := syntax.Catch(func() { env.Within(expr.Text{Source: source.Indexed()}, env.Settings, work) })
	if refusal == nil {
		return nil
	}
	err := newError(refusal.Place.Line, refusal.Place.Column, refusal.Message)
	err.Cause = refusal.Cause
	return err
}

// ErrorOf restores an error that another process has met, with the class that its message names.
func ErrorOf(message string) *Error { return newError(0, 0, message) }

func newError(line, column int, message string) *Error {
	return &Error{Line: line, Column: column, Class: syntax.ErrorClass(message), Message: message}
}

// Param is the value of a :name, as the text that casts to its type.
type Param = analyser.Param

// Options are the tables, parameters and settings that a query is translated with.
type Options struct {
	// Tables are matched without regard to case. The emitted SQL reads each as a view of that name.
	Tables   map[string]contracts.Schema
	Params   map[string]Param
	Timezone string // an IANA name, which the engine's session has too
	ANSI     bool
	// Databases are the tables for which Query.Conditions is wanted.
	Databases []string
	// WithTraces asks for Query.Traces.
	WithTraces bool
	// ExpressionConditions lets such a condition also test an expression of columns. Its Column is then that SQL.
	ExpressionConditions bool
	// NowMicros is current_timestamp(), the same for every chunk of a run.
	NowMicros int64
	// ForDisplay makes the SQL give intervals, variants and the nested keys of maps as the text that Spark's shell
	// prints for them. Query.Schema still has their own types.
	ForDisplay bool
}

func (o Options) env() *expr.Env {
	env := Session{Settings: Settings{ANSI: o.ANSI, Timezone: o.Timezone}, NowMicros: o.NowMicros}.env()
	env.ForDisplay = o.ForDisplay
	env.ExpressionConditions = o.ExpressionConditions
	return env
}

// Query is a translated query.
type Query struct {
	// SQL is one SELECT. Its columns are those of Schema by position, in the types of duck.TypeName.
	SQL    string           `json:"sql"`
	Schema contracts.Schema `json:"schema"`
	Inputs []string         `json:"inputs"` // the keys of Options.Tables that it reads
	// Presence says, for each column, where Spark's schema would promise that it is not NULL.
	Presence []Presence `json:"-"`
	// RowWise means that it has one input, and that running it on each chunk of that input gives the
	// same rows as running it on the whole.
	RowWise bool `json:"row_wise"`
	// Splittable lists the inputs of which that is true when the other inputs are whole, as for the left side of a left
	// join.
	Splittable []string `json:"splittable,omitempty"`
	// OnePass means that it reads its one input once, from the first row to the last, and joins nothing to it.
	OnePass bool `json:"one_pass,omitempty"`
	// Repeatable means that it is known to draw no random values.
	Repeatable bool `json:"repeatable,omitempty"`
	// Copied lists the positions of the columns that come from an input as they are, and so cannot fail.
	Copied []int `json:"copied,omitempty"`
	// Growing lists the inputs whose first rows give some of the query's real rows, and Limit is the number of a
	// LIMIT that ends an unsorted query, or 0. A preview stops reading by them.
	Growing []string `json:"-"`
	Limit   int64    `json:"-"`
	// MainInputs are the inputs that a script's query reads other than in a subquery expression.
	MainInputs []string `json:"-"`
	// Broadcast lists the inputs behind the names in BROADCAST hints.
	Broadcast []string `json:"broadcast,omitempty"`
	// Uses lists the columns that SQL names of each input, and at least one. An input that is absent needs all.
	Uses map[string][]string `json:"uses,omitempty"`
	// Filters has conditions from WHERE that hold for all rows of an input that matter. SQL applies them too.
	Filters map[string][]Filter `json:"filters,omitempty"`
	// Conditions has, for each of Options.Databases, a test that all rows pass which can affect the result, or nil.
	Conditions map[string]*contracts.Condition `json:"-"`
	// ExactConditions says of a query that only filters one of Options.Databases that it keeps just the rows which pass.
	ExactConditions bool `json:"-"`
	// Helpers names the Go functions that SQL calls, for Install.
	Helpers []string `json:"helpers,omitempty"`
	// Python has the Python functions that SQL calls, for a PythonBinding.
	Python map[string]python.Call `json:"python,omitempty"`
	// Split is set if the query's aggregate can be computed for each chunk of its one input, and then merged.
	Split *Split `json:"-"`
	// Traces has one for each way by which an input's rows reach the result one by one. Aggregated rows have none.
	Traces []Trace `json:"-"`
}

// Split is two queries that together do the work of one. Partial runs on each chunk. Merge reads the rows from all
// chunks as its one input, and gives the answer.
type Split struct{ Partial, Merge Query }

// Presence is the nullability of a value and of its parts.
type Presence = expr.Presence

// Filter is a condition on one input's own columns. The rows that fail it cannot affect the result.
type Filter = analyser.Filter

// Trace says what a query makes of one row of an input.
type Trace = analyser.Trace

// TracedColumn stands for an input's column in the SQL of a Trace.
func TracedColumn(name string) string { return analyser.TracedColumn(name) }

// ReplaceTraced puts other SQL in the place of each TracedColumn. It returns "" if that is "" for any column.
func ReplaceTraced(sql string, with func(column string) string) string {
	return analyser.ReplaceTraced(sql, with)
}

// Translate resolves the query's names and types and emits DuckDB SQL. A refusal is an *Error.
func Translate(query string, options Options) (Query, error) {
	env := options.env()
	var result analyser.Result
	err := analyse(env, statement.Source{Text: query}, func() {
		parsed := analyser.Parse(env, options.Params).Query
		result = analyser.Analyse(env, parsed, options.Tables, options.Params, options.Databases, options.WithTraces)
	})
	return queryOf(result, env), err
}

func queryOf(result analyser.Result, env *expr.Env) Query {
	rowWise := len(result.Inputs) == 1 && len(result.Splittable) == 1
	query := Query{
		SQL: result.SQL, Schema: result.Schema, Inputs: result.Inputs, Helpers: env.Helpers, Presence: result.Presence,
		RowWise: rowWise, Splittable: result.Splittable, OnePass: rowWise && !result.Combines, Copied: result.Copied,
		MainInputs: result.MainInputs,
		Growing:    result.Growing, Limit: result.Limit, Broadcast: result.Broadcast, Uses: result.Uses,
		Filters: result.Filters, Conditions: result.Conditions, Repeatable: !result.Volatile, Python: env.Python,
		Traces:          result.Traces,
		ExactConditions: result.ExactConditions,
	}
	if split := result.Split; split != nil {
		query.Split = &Split{Partial: queryOf(split.Partial, env), Merge: queryOf(split.Merge, env)}
	}
	return query
}

// Install registers the Go functions that the query calls. A connection may serve several queries.
func (q Query) Install(conn *sql.Conn) error { return expr.Install(conn, q.Helpers) }

// RuntimeError words an error from running a Query in terms of the user's SQL. The result is an *Error,
// whose Line is 0 when the place is unknown. Nil and a context's errors are returned as they are.
func RuntimeError(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	explained := expr.Explain(err)
	return newError(explained.Line, explained.Column, explained.Message)
}
