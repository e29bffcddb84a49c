package connectortest

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// These end the select list of a query for row changes, in which the table t has the rows that were read.
var (
	Inserting = fmt.Sprintf("NULL, %d", contracts.InsertRow)
	Updating  = fmt.Sprintf("%s, %d", contracts.RowIDColumn, contracts.UpdateRow)
	Deleting  = fmt.Sprintf("%s, %d", contracts.RowIDColumn, contracts.DeleteRow)
)

// Changing is a target with the reader of its table.
type Changing struct {
	Target
	Reader Reader
}

// Changing returns a database's target with its reader.
func (tg Target) Changing() Changing {
	return Changing{Target: tg, Reader: Reader{Source: tg.Database(), Read: contracts.Read{Table: "t"}}}
}

// Change reads the table for a change, as a statement does, and returns the write that follows. The write has the
// columns of ddl. Each chunk is a DuckDB query over t for those, and for Inserting, Updating or Deleting.
func (c Changing) Change(t Tester, ddl string, chunks ...string) *Load {
	t.Helper()
	ctx := InRun(t.Context())
	request := NewRequest(c.Reader.Read, Scratch(t))
	request.Read.ForChange = true
	if c.Reader.Adjust != nil {
		c.Reader.Adjust(&request)
	}
	described, err := c.Reader.Source.Describe(ctx, request)
	Must(t, err)
	id := described.Schema[len(described.Schema)-1]
	if id.Name != contracts.RowIDColumn || described.Deferred.Base == "" {
		t.Fatalf("a read for a change has the columns %s and the base %q", described.Schema.DDL(), described.Deferred.Base)
	}
	// As for a statement, only the columns that it mentions are read.
	used := slices.DeleteFunc(described.Schema.Names(), func(name string) bool {
		return name != id.Name && !strings.Contains(strings.Join(chunks, " "), name)
	})
	result, err := c.Reader.Source.Extract(ctx, request, described, connector.Need{Columns: used})
	Must(t, err)
	rows := saveRows(t, request, result.Manifest)
	queries := make([]string, len(chunks))
	for i, chunk := range chunks {
		queries[i] = "WITH t AS (FROM " + duck.Literal(rows) + ") " + chunk
	}
	ddl = fmt.Sprintf("%s, %s %s, %s tinyint", ddl, id.Name, id.Type.DDL(), contracts.ActionColumn)
	l := NewLoad(t, c.Target, contracts.ChangeRows, strings.TrimPrefix(ddl, ", "), queries...)
	l.Parts = slices.DeleteFunc(l.Parts, func(part connector.Part) bool { return part.Rows == 0 })
	l.Write.Changes = &contracts.RowChanges{Statement: "MERGE", Base: described.Deferred.Base}
	return l
}

// saveRows puts the rows that were read into one Parquet file, and checks that no two have the same id.
func saveRows(t Tester, request connector.Request, manifest contracts.Manifest) (path string) {
	t.Helper()
	ctx := InRun(t.Context())
	relation, err := scan.Open(ctx, request.Objects, manifest.Schema, manifest.Chunks, request.Scratch)
	Must(t, err)
	session, err := duck.Open(ctx, duck.Config{Scratch: request.Scratch, Inputs: relation.Paths, Threads: 1})
	Must(t, err)
	defer session.Close()
	path = filepath.Join(request.Scratch, "read.parquet")
	_, err = session.ExecContext(ctx, duck.CopyToChunk(relation.SQL, path, duck.LZ4))
	Must(t, err)
	var ids int64
	query := "SELECT count(DISTINCT " + contracts.RowIDColumn + ") FROM " + duck.Literal(path)
	Must(t, session.QueryRowContext(ctx, query).Scan(&ids))
	if ids != manifest.Rows() {
		t.Fatalf("%d rows have %d ids", manifest.Rows(), ids)
	}
	return path
}

// RunRowChanges has the cases for a table that MERGE, UPDATE and DELETE can change. Each case gets a new target.
func RunRowChanges(t *testing.T, newTarget func(*testing.T) Changing) {
	run(t, newTarget, map[string]func(*testing.T, Changing){
		"insert, update, delete":       insertUpdateDelete,
		"equal rows":                   equalRowsAreToldApart,
		"every call can be repeated":   changeCanBeRepeated,
		"new columns":                  changeAddsColumns,
		"two statements at once":       twoChangesAtOnce,
		"other loads meanwhile":        loadsDuringAChange,
		"random changes match a model": changesMatchAModel,
	})
}

const (
	changedColumns = "id int, p int, v string"
	changedRows    = "SELECT id, p, v FROM t ORDER BY id, p, v"
)

// fill makes the table anew.
func (c Changing) fill(t *testing.T, partitionBy []string, chunks ...string) {
	t.Helper()
	Must(t, c.Drop(t.Context()))
	l := NewLoad(t, c.Target, contracts.Append, changedColumns, chunks...)
	l.Write.PartitionBy = partitionBy
	l.Run()
}

// expectCounts takes the numbers of inserted, updated and deleted rows.
func expectCounts(t *testing.T, got contracts.WriteOutcome, inserts, updates, deletes int64) {
	t.Helper()
	if got.Created || got.Added != inserts+updates || got.Removed != updates+deletes || got.Updated != updates {
		t.Errorf("outcome %+v of %d inserts, %d updates and %d deletes", got, inserts, updates, deletes)
	}
}

func insertUpdateDelete(t *testing.T, c Changing) {
	for _, partitionBy := range [][]string{nil, {"p"}} {
		c.fill(t, partitionBy, "VALUES (1, 1, 'a'), (2, 1, 'b')", "VALUES (3, 2, 'c'), (4, 3, 'd'), (5, NULL, NULL)")
		expectCounts(t, c.Change(t, changedColumns).Run(), 0, 0, 0)
		all := c.Change(t, changedColumns,
			"SELECT id, p, NULL, "+Updating+" FROM t WHERE id = 1 UNION ALL SELECT 6, 4, 'new', "+Inserting,
			"SELECT NULL, NULL, NULL, "+Deleting+" FROM t WHERE id = 4")
		expectCounts(t, all.Run(), 1, 1, 1)
		c.Expect(t, changedRows, "1\t1\t\\N\n2\t1\tb\n3\t2\tc\n5\t\\N\t\\N\n6\t4\tnew")

		// The rows change partition, and keep the columns that the write lacks. A new row has NULL in those.
		moving := c.Change(t, "P int", "SELECT 7, "+Updating+" FROM t WHERE id IN (3, 5)", "SELECT 8, "+Inserting)
		expectCounts(t, moving.Run(), 1, 2, 0)
		c.Expect(t, changedRows, "1\t1\t\\N\n2\t1\tb\n3\t7\tc\n5\t7\t\\N\n6\t4\tnew\n\\N\t8\t\\N")

		// An update keeps a column that is there only for the inserts.
		some := c.Change(t, changedColumns, "SELECT NULL, NULL, 'B', "+Updating+" FROM t WHERE id = 2",
			"SELECT 7, 1, NULL, "+Inserting)
		some.Write.Changes.Updated = []string{"V"}
		some.Write.Changes.Inserted = []string{"id", "p"}
		expectCounts(t, some.Run(), 1, 1, 0)
		c.Expect(t, "SELECT id, v FROM t WHERE p = 1 ORDER BY id", "1\t\\N\n2\tB\n7\t\\N")

		expectCounts(t, c.Change(t, "", "SELECT "+Deleting+" FROM t").Run(), 0, 0, 7)
		c.Expect(t, "SELECT count(*) FROM t", "0")
		expectCounts(t, c.Change(t, changedColumns, "SELECT 1, 1, 'a', "+Inserting).Run(), 1, 0, 0)
		c.Expect(t, changedRows, "1\t1\ta")
		c.ExpectTables(t, "t")
	}
}

func equalRowsAreToldApart(t *testing.T, c Changing) {
	c.fill(t, nil, "SELECT 1, 1, 'same' FROM range(3)", "SELECT 1, 1, 'same' FROM range(2)")
	nth := func(n int) string {
		return fmt.Sprintf(" FROM t ORDER BY %s LIMIT 1 OFFSET %d", contracts.RowIDColumn, n)
	}
	l := c.Change(t, "v string",
		"SELECT 'x', "+Updating+nth(0), "SELECT NULL, "+Deleting+nth(2), "SELECT 'y', "+Updating+nth(4))
	expectCounts(t, l.Run(), 0, 2, 1)
	c.Expect(t, changedRows, "1\t1\tsame\n1\t1\tsame\n1\t1\tx\n1\t1\ty")
}

func changeCanBeRepeated(t *testing.T, c Changing) {
	c.fill(t, []string{"p"}, "VALUES (1, 1, 'a'), (2, 2, 'b'), (2, 2, 'b')")
	l := c.Change(t, changedColumns, "SELECT id, p, v || '!', "+Updating+" FROM t WHERE id = 1",
		"SELECT 3, 3, 'c', "+Inserting, "SELECT id, p, v, "+Deleting+" FROM t WHERE id = 2 LIMIT 1")
	for _, phase := range []func() error{l.Prepare, l.Prepare, l.Stage, l.Stage, l.Seal, l.Seal} {
		Must(t, phase())
	}
	c.Expect(t, changedRows, "1\t1\ta\n2\t2\tb\n2\t2\tb")
	for range 2 {
		outcome, err := l.Publish()
		Must(t, err)
		expectCounts(t, outcome, 1, 1, 1)
		c.Expect(t, changedRows, "1\t1\ta!\n2\t2\tb\n3\t3\tc")
	}
	if state, err := c.Sink.Sidecar(l.Call()).Published(l.context(), l.ID); state != connector.Published {
		t.Errorf("the sidecar has the load as %d: %v", state, err)
	}
	Must(t, l.Discard())
	c.ExpectTables(t, "t")
}

func changeAddsColumns(t *testing.T, c Changing) {
	c.fill(t, []string{"p"}, "VALUES (1, 1, 'a'), (2, 1, 'b'), (3, 2, 'c')")
	change := func(on contracts.SchemaChange) *Load {
		l := c.Change(t, "id int, note string",
			"SELECT id, 'x', "+Updating+" FROM t WHERE id = 1", "SELECT 4, 'y', "+Inserting)
		l.Write.OnSchemaChange = on
		return l
	}
	_, err := change(contracts.FailOnChange).Try()
	MustMention(t, err, "note")
	ExpectNotes(t, change(contracts.Evolve).Run(), `added the column "note"`)
	c.Expect(t, "SELECT id, p, v, note FROM t ORDER BY id", "1\t1\ta\tx\n2\t1\tb\t\\N\n3\t2\tc\t\\N\n4\t\\N\t\\N\ty")
}

// ExpectConflict runs a write that must fail because its table has changed, and must leave the table as it is.
func (c Changing) ExpectConflict(t *testing.T, l *Load) {
	t.Helper()
	const all = "SELECT * FROM t ORDER BY ALL"
	before := c.Ask(t, all)
	_, err := l.Try()
	MustMention(t, err, "changed", "again")
	c.Expect(t, all, before)
	c.ExpectTables(t, "t")
}

func twoChangesAtOnce(t *testing.T, c Changing) {
	for want, chunk := range map[string]string{
		"1\t1\ta\n2\t2\tb\n3\t3\tc": "SELECT 3, 3, 'c', " + Inserting,
		"1\t1\ta!\n2\t2\tb":         "SELECT id, p, v || '!', " + Updating + " FROM t WHERE id = 1",
		"2\t2\tb":                   "SELECT id, p, v, " + Deleting + " FROM t WHERE id = 1",
	} {
		c.fill(t, []string{"p"}, "VALUES (1, 1, 'a'), (2, 2, 'b')")
		first := c.Change(t, changedColumns, chunk)
		second := c.Change(t, changedColumns, chunk)
		first.Run()
		c.ExpectConflict(t, second)
		c.Expect(t, changedRows, want)
	}
}

func loadsDuringAChange(t *testing.T, c Changing) {
	update := func() *Load { return c.Change(t, "v string", "SELECT 'new', "+Updating+" FROM t WHERE id = 1") }
	c.fill(t, nil, "VALUES (1, 1, 'a'), (2, 2, 'b')")
	l := update()
	NewLoad(t, c.Target, contracts.Overwrite, changedColumns, "VALUES (2, 2, 'b'), (1, 1, 'other')").Run()
	c.ExpectConflict(t, l)

	// The statement may count as having come before an append, or it may fail. Either way the appended row stays.
	l = update()
	NewLoad(t, c.Target, contracts.Append, changedColumns, "SELECT 3, 3, 'c'").Run()
	want := "new"
	if _, err := l.Try(); err != nil {
		MustMention(t, err, "changed", "again")
		want = "other"
	}
	c.Expect(t, changedRows, "1\t1\t"+want+"\n2\t2\tb\n3\t3\tc")
}

func changesMatchAModel(t *testing.T, c Changing) {
	type row struct{ id, p int }
	random := rand.New(rand.NewPCG(22, 22))
	var model []row
	for i := range 60 {
		model = append(model, row{id: i % 20, p: i % 4})
	}
	c.fill(t, []string{"p"}, "SELECT range % 20, range % 4, 'v' FROM range(60)")
	for range 4 {
		updated := random.IntN(5)
		deleted := (updated + 1 + random.IntN(4)) % 5
		added := row{id: random.IntN(20), p: random.IntN(6)}
		c.Change(t, changedColumns,
			fmt.Sprintf("SELECT id + 1, (p + 1) %% 5, v, %s FROM t WHERE id %% 5 = %d", Updating, updated),
			fmt.Sprintf("SELECT NULL, NULL, NULL, %s FROM t WHERE id %% 5 = %d AND p < 2", Deleting, deleted),
			fmt.Sprintf("SELECT %d, %d, 'v', %s", added.id, added.p, Inserting)).Run()
		model = slices.DeleteFunc(model, func(r row) bool { return r.id%5 == deleted && r.p < 2 })
		for i, r := range model {
			if r.id%5 == updated {
				model[i] = row{id: r.id + 1, p: (r.p + 1) % 5}
			}
		}
		model = append(model, added)
		var want []string
		for _, r := range model {
			want = append(want, fmt.Sprintf("%02d %d v", r.id, r.p))
		}
		slices.Sort(want)
		c.Expect(t, "SELECT concat(CASE WHEN id < 10 THEN '0' ELSE '' END, id, ' ', p, ' ', v) AS line FROM t ORDER BY line",
			strings.Join(want, "\n"))
	}
}
