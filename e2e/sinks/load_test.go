package sinks_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/engine"
	"github.com/millrace-etl/millrace/pkg/sink"
)

func unique() string { return strings.ToLower(rand.Text()[:10]) }

func tempDir(t tester) string {
	dir, err := os.MkdirTemp("", "millrace-sink-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return dir
}

// load calls a sink as the writer service does.
type load struct {
	sink.Load
	t                tester
	target           target
	parts            []sink.Part
	prepared, sealed sink.State
}

// newLoad writes the table t. Each chunk is a DuckDB query, whose columns are cast to the schema.
func newLoad(t tester, tg target, mode contracts.WriteMode, ddl string, chunks ...string) *load {
	t.Helper()
	schema, err := contracts.ParseSchema(ddl)
	must(t, err)
	l := &load{t: t, target: tg, Load: sink.Load{ID: unique() + "_1", Schema: schema, Write: contracts.Write{Table: "t", Mode: mode}}}
	dir := tempDir(t)
	session, err := engine.Open(t.Context(), engine.Config{Scratch: dir, Threads: 1})
	must(t, err)
	defer session.Close()
	casts := make([]string, len(schema))
	for i, column := range schema {
		casts[i] = fmt.Sprintf("CAST(#%d AS %s) AS %s", i+1, engine.TypeName(column.Type), engine.Ident(column.Name))
	}
	for i, chunk := range chunks {
		path := filepath.Join(dir, fmt.Sprintf("%d.parquet", i))
		part := sink.Part{Index: i, Fetch: func(context.Context) (string, error) { return path, nil }}
		save := fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet, COMPRESSION lz4)", strings.Join(casts, ", "), chunk, engine.Literal(path))
		must(t, session.QueryRowContext(t.Context(), save).Scan(&part.Rows))
		l.parts = append(l.parts, part)
	}
	return l
}

// numbers loads the column n with 0 to 9, in two chunks.
func numbers(t tester, tg target, mode contracts.WriteMode) *load {
	t.Helper()
	return newLoad(t, tg, mode, "n bigint", "FROM range(6)", "FROM range(6, 10)")
}

func (l *load) attempt() sink.Load {
	attempt := l.Load
	attempt.Attempt, attempt.Scratch = unique(), tempDir(l.t)
	return attempt
}

func (l *load) prepare() (err error) {
	l.prepared, err = l.target.Prepare(l.t.Context(), l.attempt())
	return err
}

func (l *load) stage() error {
	for i := range l.parts {
		attempt := l.attempt()
		l.parts[i].Attempt = attempt.Attempt
		if err := l.target.Stage(l.t.Context(), attempt, l.prepared, l.parts[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *load) seal() (err error) {
	l.sealed, err = l.target.Seal(l.t.Context(), l.attempt(), l.prepared, l.parts)
	return err
}

func (l *load) publish() (contracts.WriteOutcome, error) {
	return l.target.Publish(l.t.Context(), l.attempt(), l.sealed, l.parts)
}

func (l *load) discard() error { return l.target.Discard(l.t.Context(), l.attempt()) }

func (l *load) upToPublish() error {
	for _, phase := range []func() error{l.prepare, l.stage, l.seal} {
		if err := phase(); err != nil {
			return err
		}
	}
	return nil
}

// try goes through all phases, and discards even after a failure.
func (l *load) try() (contracts.WriteOutcome, error) {
	defer func() { must(l.t, l.discard()) }()
	if err := l.upToPublish(); err != nil {
		return contracts.WriteOutcome{}, err
	}
	return l.publish()
}

func (l *load) run() contracts.WriteOutcome {
	l.t.Helper()
	outcome, err := l.try()
	must(l.t, err)
	return outcome
}
