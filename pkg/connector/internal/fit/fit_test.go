package fit_test

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// target is a column's type as a sink would describe it. It takes NULL.
func target(t fit.Type) fit.Type {
	t.Name, t.Nullable = "Target", true
	return t
}

func notNull(t fit.Type) fit.Type {
	t.Nullable = false
	return t
}

func arrayOf(element fit.Type) fit.Type { return target(fit.Type{Class: fit.Array, Elem: &element}) }

func mapOf(key, value fit.Type) fit.Type {
	return target(fit.Type{Class: fit.Map, Key: &key, Elem: &value})
}

func structOf(fields ...fit.Column) fit.Type {
	return target(fit.Type{Class: fit.Struct, Fields: fields})
}

var (
	int8Type = target(fit.Integer(8, true))
	text     = target(fit.Type{Class: fit.Text})
	date     = target(fit.Type{Class: fit.Date})
)

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func schemaOf(t tester, ddl string) contracts.Schema {
	t.Helper()
	schema, err := contracts.ParseSchema(ddl)
	must(t, err)
	return schema
}

// checker sends single values through a plan, as chunks with the one column c.
type checker struct {
	options fit.Options
	session *sql.Conn
	file    string
}

func newChecker(t *testing.T, options fit.Options) checker {
	session, err := fit.Open(t.Context(), options.Timezone)
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	return checker{options: options, session: session, file: filepath.Join(t.TempDir(), "chunk.parquet")}
}

// check returns what Check finds in a DuckDB literal and, if it fits, the converted value as text.
func (c checker) check(t tester, from, literal string, to fit.Type) (findings fit.Findings, converted string) {
	t.Helper()
	schema := schemaOf(t, "c "+from)
	plan, err := fit.Match(schema, []fit.Column{{Name: "c", Type: to}}, c.options)
	must(t, err)
	row := fmt.Sprintf("SELECT CAST(%s AS %s) AS c", literal, duck.TypeName(schema[0].Type))
	_, err = c.session.ExecContext(t.Context(), duck.CopyToChunk(row, c.file, duck.Uncompressed))
	must(t, err)
	findings, err = plan.Check(t.Context(), c.session, c.file)
	must(t, err)
	if findings.Err() == nil {
		query := "SELECT coalesce(CAST(c AS VARCHAR), 'NULL') FROM (" + plan.Select(c.file) + ")"
		must(t, c.session.QueryRowContext(t.Context(), query).Scan(&converted))
	}
	return findings, converted
}

// edge is a value that either becomes the wanted text, or is refused with the wanted words.
type edge struct {
	from, literal string
	to            fit.Type
	becomes       string
	refused       string
}

func (c checker) expect(t *testing.T, edges []edge) {
	t.Helper()
	for _, e := range edges {
		findings, got := c.check(t, e.from, e.literal, e.to)
		err := findings.Err()
		if e.refused == "" && (err != nil || got != e.becomes) {
			t.Errorf("the %s %s gave %q, %v; want %q", e.from, e.literal, got, err, e.becomes)
		}
		if e.refused != "" && (err == nil || !strings.Contains(err.Error(), e.refused)) {
			t.Errorf("the %s %s gave %q, %v; want an error with %q", e.from, e.literal, got, err, e.refused)
		}
	}
}
