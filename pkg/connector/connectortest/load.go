package connectortest

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

func unique() string { return strings.ToLower(rand.Text()[:10]) }

// Load calls a sink as the writer service does.
type Load struct {
	connector.Load
	t                Tester
	Target           Target
	Parts            []connector.Part
	prepared, sealed connector.State
}

// NewLoad writes the table t. Each chunk is a DuckDB query, whose columns are cast to the schema.
func NewLoad(t Tester, tg Target, mode contracts.WriteMode, ddl string, chunks ...string) *Load {
	t.Helper()
	schema, err := contracts.ParseSchema(ddl)
	Must(t, err)
	l := &Load{t: t, Target: tg, Load: connector.Load{ID: unique() + "_1", Schema: schema, Write: tg.Write}}
	l.Write.Mode = mode
	dir := Scratch(t)
	// With no folder for a store, it writes chunks as a transform does in a cluster.
	workspace, err := execute.Open(l.context(), objectstore.Objects{}, nil, duck.Config{Scratch: dir, Threads: 1})
	Must(t, err)
	defer workspace.Close()
	casts := make([]string, len(schema))
	for i, column := range schema {
		casts[i] = fmt.Sprintf("CAST(#%d AS %s) AS %s", i+1, duck.TypeName(column.Type), duck.Ident(column.Name))
	}
	for i, chunk := range chunks {
		path := filepath.Join(dir, fmt.Sprintf("%d.parquet", i))
		part := connector.Part{Index: i, Fetch: func(context.Context) (string, error) { return path, nil }}
		rows := compile.Compiled{Dialect: contracts.DuckDB}
		rows.SQL, rows.Schema = "SELECT "+strings.Join(casts, ", ")+" FROM ("+chunk+")", schema
		part.Rows, err = workspace.Save(t.Context(), rows, path)
		Must(t, err)
		l.Parts = append(l.Parts, part)
	}
	return l
}

// Numbers loads the column n with 0 to 9, in two chunks.
func Numbers(t Tester, tg Target, mode contracts.WriteMode) *Load {
	t.Helper()
	return NewLoad(t, tg, mode, "n bigint", "FROM range(6)", "FROM range(6, 10)")
}

// Call is the load as one new call gets it.
func (l *Load) Call() connector.Load {
	attempt := l.Load
	attempt.Attempt, attempt.Scratch = unique(), Scratch(l.t)
	return attempt
}

func (l *Load) context() context.Context { return InRun(l.t.Context()) }

// Prepare calls Prepare.
func (l *Load) Prepare() (err error) {
	l.prepared, err = l.Target.Sink.Prepare(l.context(), l.Call())
	return err
}

// Stage stages each part in a new attempt.
func (l *Load) Stage() error {
	for i := range l.Parts {
		attempt := l.Call()
		l.Parts[i].Attempt = attempt.Attempt
		if err := l.Target.Sink.Stage(l.context(), attempt, l.prepared, l.Parts[i]); err != nil {
			return err
		}
	}
	return nil
}

// Seal calls Seal.
func (l *Load) Seal() (err error) {
	l.sealed, err = l.Target.Sink.Seal(l.context(), l.Call(), l.prepared, l.Parts)
	return err
}

// Publish calls Publish.
func (l *Load) Publish() (contracts.WriteOutcome, error) {
	return l.Target.Sink.Publish(l.context(), l.Call(), l.sealed, l.Parts)
}

// Discard calls Discard.
func (l *Load) Discard() error { return l.Target.Sink.Discard(l.context(), l.Call()) }

// UpToPublish prepares, stages and seals.
func (l *Load) UpToPublish() error {
	for _, phase := range []func() error{l.Prepare, l.Stage, l.Seal} {
		if err := phase(); err != nil {
			return err
		}
	}
	return nil
}

// Try goes through all phases, and discards even after a failure.
func (l *Load) Try() (contracts.WriteOutcome, error) {
	defer func() { Must(l.t, l.Discard()) }()
	if err := l.UpToPublish(); err != nil {
		return contracts.WriteOutcome{}, err
	}
	return l.Publish()
}

// Run is Try for a load that must succeed.
func (l *Load) Run() contracts.WriteOutcome {
	l.t.Helper()
	outcome, err := l.Try()
	Must(l.t, err)
	return outcome
}
