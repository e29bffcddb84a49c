// Package connectortest holds the acceptance suites that every source and sink passes against its real system.
package connectortest

import (
	"context"
	"database/sql"
	"os"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Target is a sink over an empty system, and ways into that system that use none of the sink's code.
type Target struct {
	Sink connector.Sink
	// Write names the table that loads fill.
	Write contracts.Write
	// Query answers SQL in which that table is t: tab-separated, with \N for NULL. It speaks
	// DuckDB's dialect unless ClickHouse is set.
	Query      func(ctx context.Context, sql string) (string, error)
	ClickHouse bool
	// List has a line for t, if it exists, and for anything else that lies in the system.
	List func(ctx context.Context) (string, error)
	// Holds reports whether a new table can have a column of the type. Nil stands for all types.
	Holds func(contracts.Type) bool
	// NestsAsJSON says that a column holds as JSON what Holds denies it.
	NestsAsJSON bool
	// NoNUL says that text cannot have that character, and NoNaN that a float must be finite, and has no -0.
	NoNUL, NoNaN bool
	// MostDecimals, if set, is the highest scale of a decimal.
	MostDecimals int
	// InRows says that a table has no row groups or blocks, which only a large load would span.
	InRows bool
	// Declares reports whether a user can declare a column like one of DuckDB's type. Nil stands for all types.
	Declares func(duckDB string) bool
	// FixedTypes says that no load can widen a column.
	FixedTypes bool
	// Drop removes t, if it exists.
	Drop func(ctx context.Context) error
}

// Tester is what *testing.T and *rapid.T share.
type Tester interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Must ends the test at an error.
func Must(t Tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// MustMention wants an error with all the words.
func MustMention(t Tester, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error lacks %q: %v", word, err)
		}
	}
}

// Pick chooses the text for the target's dialect.
func (tg Target) Pick(clickHouse, duckDB string) string {
	if tg.ClickHouse {
		return clickHouse
	}
	return duckDB
}

func (tg Target) declares(duckDB string) bool { return tg.Declares == nil || tg.Declares(duckDB) }

// asJSON reports whether a new table keeps values of the type as JSON.
func (tg Target) asJSON(t Tester, ddl string) bool {
	schema, err := contracts.ParseSchema("c " + ddl)
	Must(t, err)
	return tg.NestsAsJSON && !tg.Holds(schema[0].Type)
}

// Ask runs SQL without the sink.
func (tg Target) Ask(t Tester, sql string) string {
	t.Helper()
	answer, err := tg.Query(t.Context(), sql)
	Must(t, err)
	return answer
}

// Expect compares a query's answer.
func (tg Target) Expect(t Tester, sql, want string) {
	t.Helper()
	if got := tg.Ask(t, sql); got != want {
		t.Fatalf("%s\n got %q\nwant %q", sql, got, want)
	}
}

// Create makes the table t anew, with the columns in the target's dialect.
func (tg Target) Create(t Tester, clickHouse, duckDB string) {
	t.Helper()
	tg.Ask(t, "CREATE OR REPLACE TABLE t "+tg.Pick("("+clickHouse+") ENGINE = MergeTree ORDER BY ()", "("+duckDB+")"))
}

// ExpectTables takes the lines of List, with spaces between them.
func (tg Target) ExpectTables(t Tester, names string) {
	t.Helper()
	listed, err := tg.List(t.Context())
	Must(t, err)
	if strings.ReplaceAll(listed, "\n", " ") != names {
		t.Fatalf("the system holds %q, want %q", listed, names)
	}
}

// AskDuckDB is a Target's Query for the DuckDB file at path.
func AskDuckDB(ctx context.Context, path, query string) (string, error) {
	attach := func(ctx context.Context, conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, "ATTACH "+duck.Literal(path)+" AS warehouse")
		return err
	}
	anyTestFile := duck.Shared{Folders: []string{os.TempDir()}, SpillIn: runFolder}
	db, err := duck.Open(duck.WithShared(ctx, anyTestFile),
		duck.Config{Threads: 1, Database: duck.Database{Name: "warehouse", Path: path, Attach: attach}})
	if err != nil {
		return "", err
	}
	defer db.Close()
	if !strings.HasPrefix(query, "SELECT") {
		_, err = db.ExecContext(ctx, query)
		return "", err
	}
	var answer string
	err = db.QueryRowContext(ctx,
		`SELECT coalesce(string_agg(concat_ws(chr(9), *COLUMNS(*)), chr(10)), '')
		FROM (SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '\N') FROM (`+query+`))`).Scan(&answer)
	return answer, err
}
