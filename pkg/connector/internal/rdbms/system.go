// Package rdbms reads relational databases in parallel ranges of one snapshot, and runs statements
// on them. What is particular to a system is in its own package, such as mysql or postgres.
package rdbms

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// System is a server and its dialect. It is safe for concurrent use.
type System interface {
	Mirrored
	Syntax() Syntax
	// Connect opens a session for a job in that time zone.
	Connect(ctx context.Context, timezone string) (Session, error)
}

// Session is one connection. Its errors name the likely cause, hold no password, and are marked with
// retryable.Mark where a repeat may succeed. A cancelled context stops the work on the server too.
type Session interface {
	// Version names the system and its release.
	Version(ctx context.Context) (string, error)
	// Run runs one statement. The answer may be nil.
	Run(ctx context.Context, statement SQL, answer connector.Answer) error
	// InTransaction reports whether an earlier statement left a transaction open.
	InTransaction(ctx context.Context) (bool, error)

	// Survey looks at a source before any transaction.
	Survey(ctx context.Context, source Source) (Survey, error)
	// Begin starts a transaction that cannot write, in which each statement sees only committed rows of one moment.
	Begin(ctx context.Context) error
	// Share takes the place of Begin. It starts one snapshot in this session and in up to count new ones, at
	// least one. If it cannot, its error is an Obstacle and no transaction has begun.
	Share(ctx context.Context, source Source, survey Survey, count int) ([]Session, error)
	// Columns describes the source and reads no rows.
	Columns(ctx context.Context, source Source) ([]Column, error)
	// PrimaryKey names the columns of a table's primary key, if it has one.
	PrimaryKey(ctx context.Context, source Source) ([]string, error)
	// Declarations has a row for each column of a table: its name, and 1 or 0 for whether it is NOT NULL, is a UUID,
	// and has a default.
	Declarations(ctx context.Context, source Source) ([][]string, error)
	// Split returns about count ranges that hold each row once. Without a key it uses the system's own means.
	Split(ctx context.Context, source Source, key *Column, count int) (Split, error)
	// Read adds the rows of a statement that selects the columns' expressions.
	Read(ctx context.Context, statement SQL, columns []Column, to *parquet.Writer) error

	// Close ends the session and rolls back its transaction. It may be repeated.
	Close()
}

// Sizer is a Session of a system in which a decimal need not declare its digits.
type Sizer interface {
	// Size gives each Unsized column a type that holds its values: all of them, or with a limit above 0 those of that
	// many rows. The transaction may be unusable afterwards.
	Size(ctx context.Context, source Source, columns []Column, limit int64) error
}

// Source is a table or a query.
type Source struct {
	// From follows FROM.
	From SQL
	// Table is the parts of a table's name. A query has none.
	Table []string
	// SplitBy is the column that the job chose, or "".
	SplitBy string
}

// Survey is what a system knows of a source without reading it.
type Survey struct {
	Bytes, Rows int64 // estimates, or contracts.Unknown
	// Key is the column to split by when the job chooses none, if the system needs one.
	Key string
	// Tables are the quoted names of those that Share must lock.
	Tables []string
	// Paged says that all its rows lie in the system's own pages, as a RowVersioner needs.
	Paged bool
	// Obstacle, if set, keeps the source from being read in ranges.
	Obstacle Obstacle
}

// Obstacle is why a source is read over one connection. It completes a sentence that ends in "because".
type Obstacle string

func (o Obstacle) Error() string { return string(o) }

// Column is a source's column.
type Column struct {
	contracts.Column
	// Native is the system's name for the type.
	Native string
	// Size follows it where that decides what a driver makes of the type, as in BIT(1) and numeric(9,2).
	Size string
	// Expression selects the column in the form that Read decodes. It is "" if the type cannot be read.
	Expression string
	// Ordered says that ranges of its values hold each row once.
	Ordered bool
	// Unsized says that the type is a guess, until a Sizer has looked at the values.
	Unsized bool
}

// Split is a source's rows in ranges.
type Split struct {
	By     string // for the summary
	Ranges []Range
	// Sampled says that the bounds are values of the source, so the ranges are checked against a count.
	Sampled bool
}
