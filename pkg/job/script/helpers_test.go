package script_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/alter"
	"github.com/millrace-etl/millrace/pkg/catalog/builtin"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/upkeep"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// bench is a world whose tables have no rows. It applies changes to a catalog in memory, and restores the session from
// its state after every batch, as a run does.
type bench struct {
	t       *testing.T
	options script.Options
	catalog *catalog.Memory
	session *script.Session
	text    string
	// rows are those of every result.
	rows    [][]*string
	printed []string
	answers []contracts.Schema
	batches []*plan.Batch
	// describes counts the sources that were asked for their columns.
	describes int
}

func newBench(t *testing.T) *bench {
	store := objectstore.NewFolder(t.TempDir())
	b := &bench{t: t, catalog: catalog.Overlay(builtin.New(store, "file:///warehouse"))}
	b.options = script.Options{ANSI: true, Now: time.Unix(0, 0), Dir: "/work", Run: "first", Params: map[string]string{}}
	return b
}

func (b *bench) reopen() {
	var state []byte
	if b.session != nil {
		state = b.session.State()
	}
	session, err := script.Open(b.options, state, func() (catalog.Catalog, error) { return b.catalog, nil }, b)
	if err != nil {
		b.t.Fatal(err)
	}
	b.session = session
}

// next returns the next batch, and does not run it.
func (b *bench) next() (*plan.Batch, error) {
	if b.session == nil {
		b.reopen()
	}
	return b.session.Next(b.t.Context(), b.text)
}

// run adds statements to the script, and runs it to its end or to a statement that fails, which it passes over.
func (b *bench) run(statements string) error {
	b.text += statements + ";\n"
	b.batches = nil
	b.printed = nil
	for {
		batch, err := b.next()
		if err != nil {
			b.session.Skip()
		}
		if batch == nil {
			return err
		}
		b.finish(batch)
	}
}

// must is run for statements that succeed. It returns the last batch.
func (b *bench) must(statements string) *plan.Batch {
	b.t.Helper()
	if err := b.run(statements); err != nil {
		b.t.Fatalf("%s: %v", statements, err)
	}
	if b.batches == nil {
		return nil
	}
	return b.batches[len(b.batches)-1]
}

func (b *bench) finish(batch *plan.Batch) {
	b.batches = append(b.batches, batch)
	for _, change := range changesOf(lastStep(batch)) {
		if err := alter.InMemory(b.t.Context(), b.catalog, nil, change); err != nil {
			b.t.Fatalf("%s of %s: %v", change.Kind, change.Subject(), err)
		}
	}
	b.reopen()
	var result *contracts.Output
	if batch.Result != "" {
		result = &contracts.Output{Schema: batch.Queries[batch.Result].Schema}
	}
	if lastStep(batch).Engine != "" {
		result.Schema = oneColumn
	}
	b.session.Finish(result)
}

// changesOf is what a step does to the catalog if it has no rows.
func changesOf(step contracts.Step) []contracts.CatalogChange {
	switch {
	case step.Alter != nil:
		return []contracts.CatalogChange{*step.Alter}
	case step.Write == nil:
		return nil
	}
	insert := step.Write.Insert
	if insert.Create != nil {
		return []contracts.CatalogChange{{Kind: contracts.CreateTable, After: insert.Create}}
	}
	if insert.Target == nil || len(insert.Static) == 0 || len(insert.Static) < len(insert.Target.PartitionBy) {
		return nil
	}
	var values contracts.PartitionValues
	for _, column := range insert.Target.PartitionBy {
		values = append(values, insert.Static[column])
	}
	return []contracts.CatalogChange{{Kind: contracts.AddPartitions, Before: insert.Target, Partitions: []contracts.CatalogPartition{{Values: values}}}}
}

func lastStep(batch *plan.Batch) contracts.Step { return batch.Steps[len(batch.Steps)-1] }

func stepNames(batches ...*plan.Batch) string {
	var all []string
	for _, batch := range batches {
		var names []string
		for _, step := range batch.Steps {
			names = append(names, step.Name)
		}
		all = append(all, strings.Join(names, " "))
	}
	return strings.Join(all, "; ")
}

func problemIn(t *testing.T, err error) *script.Problem {
	t.Helper()
	problem, isProblem := errors.AsType[*script.Problem](err)
	if !isProblem {
		t.Fatalf("got %v, want a problem", err)
	}
	return problem
}

var oneColumn = contracts.Schema{{Name: "a", Type: contracts.Of(contracts.Int)}}

func (b *bench) IsConnection(name string) (bool, error) { return name == "shop", nil }

func (*bench) OtherCatalog(string) (catalog.Catalog, error) { return nil, nil }

func (*bench) ConnectionFor(*url.URL) (string, error) { return "", errors.ErrUnsupported }

func (*bench) Complete(_ context.Context, table contracts.CatalogTable) (contracts.CatalogTable, error) {
	return table, catalog.ErrNoTable
}

func (*bench) Inspect(contracts.CatalogTable) (upkeep.Inspector, error) {
	return upkeep.Inspector{}, nil
}

func (*bench) Partitions(context.Context, contracts.CatalogTable, string) ([]named.Partition, error) {
	return nil, errors.ErrUnsupported
}

func (b *bench) Names(_ context.Context, _, database string) ([]string, error) {
	if database == "" {
		return []string{"sales"}, nil
	}
	return []string{"items", "orders"}, nil
}

// Describe finds a column a in all files and in the tables of shop, unless their name has the word missing.
func (b *bench) Describe(ctx context.Context, read contracts.Read, _ string) (contracts.Manifest, error) {
	b.describes++
	described := contracts.Manifest{Schema: oneColumn, Deferred: &contracts.Deferred{}}
	switch {
	case read.Files != nil && strings.Contains(read.Files.Locations[0], "missing"):
		return described, errors.New("[PATH_NOT_FOUND] it does not exist")
	case strings.Contains(read.Table, "missing"):
		return described, fmt.Errorf("%s: %w", read.Table, connector.ErrNoTable)
	case read.Files != nil && len(read.Files.Columns) > 0:
		described.Schema = read.Files.Columns
	case read.Connection == contracts.CatalogConnection:
		database, name, _ := connector.SplitTable(read.Table)
		table, err := b.catalog.Table(ctx, contracts.TableName{Database: database, Name: name})
		described.Schema = table.Schema()
		return described, err
	}
	return described, nil
}

func (b *bench) Rows(_ context.Context, _ contracts.Output, each func([]*string) error) error {
	for _, row := range b.rows {
		if err := each(slices.Clone(row)); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) Print(line string) error {
	b.printed = append(b.printed, line)
	return nil
}

func (b *bench) Answer(schema contracts.Schema, rows [][]*string) error {
	b.answers = append(b.answers, schema)
	b.rows = rows
	return nil
}
