// Package sparksql turns Spark SQL into DuckDB SQL that gives Spark's answer, or refuses it.
package sparksql

import (
	"context"
	"database/sql"
	"errors"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sparksql/internal/expr"
)

// Error is a refusal, at a place in the query's text. Lines and columns count characters from 1.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string { return e.Message }

// Name is a name that a query uses, where it first does.
type Name struct {
	Name         string
	Line, Column int
}

// Outline is what a query needs from outside.
type Outline struct {
	Tables []Name // without its own CTEs
	Params []Name
}

// Check finds the faults that need no schemas: syntax, limits and unknown functions.
func Check(query string) (Outline, error) { return Outline{}, errors.ErrUnsupported }

// Param is the value of a :name, as the text that casts to its type.
type Param struct {
	Type contracts.Type
	Text string
}

// Options are the surroundings of a query.
type Options struct {
	// Tables are matched without regard to case. The emitted SQL reads each as a view of that name.
	Tables   map[string]contracts.Schema
	Params   map[string]Param
	Timezone string // an IANA name, which the engine's session has too
	ANSI     bool
	// NowMicros is current_timestamp(), the same for every chunk of a run.
	NowMicros int64
}

// Query is a translated query.
type Query struct {
	// SQL is one SELECT. Its columns are those of Schema by position, in the types of engine.TypeName.
	SQL    string           `json:"sql"`
	Schema contracts.Schema `json:"schema"`
	Inputs []string         `json:"inputs"` // the keys of Options.Tables that it reads
	// RowWise means that it has one input, and that running it on each chunk of that input gives the
	// same rows as running it on the whole.
	RowWise bool `json:"row_wise"`
	// Helpers names the Go functions that SQL calls, for Install.
	Helpers []string `json:"helpers,omitempty"`
}

// Translate resolves the query's names and types and emits DuckDB SQL. A refusal is an *Error.
func Translate(query string, options Options) (Query, error) { return Query{}, errors.ErrUnsupported }

// Install registers the Go functions that the query calls. A connection may serve several queries.
func (q Query) Install(conn *sql.Conn) error { return expr.Install(conn, q.Helpers) }

// RuntimeError words an error from running a Query in terms of the user's SQL. The result is an *Error,
// whose Line is 0 when the place is unknown. Nil and a context's errors are returned as they are.
func RuntimeError(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	explained := expr.Explain(err)
	return &Error{Line: explained.Line, Column: explained.Column, Message: explained.Message}
}
