package duckdb_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/duckdb"
)

func newTarget(t *testing.T) connectortest.Target {
	return targetAt(t, filepath.Join(t.TempDir(), "warehouse.duckdb"))
}

func targetAt(t *testing.T, path string) connectortest.Target {
	database, err := duckdb.Open(&url.URL{Scheme: "duckdb", Path: path})
	connectortest.Must(t, err)
	query := func(ctx context.Context, sql string) (string, error) { return connectortest.AskDuckDB(ctx, path, sql) }
	return connectortest.Target{
		Sink: database, Write: contracts.Write{Table: "t"}, Query: query,
		Drop: func(ctx context.Context) error {
			_, err := query(ctx, "DROP TABLE IF EXISTS t")
			return err
		},
		List: func(ctx context.Context) (string, error) {
			return query(ctx, "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main' ORDER BY 1")
		},
	}
}

func TestAcceptance(t *testing.T) {
	connectortest.RunSink(t, newTarget)
	connectortest.RunDatabase(t, newTarget)
}

func TestDrift(t *testing.T) {
	connectortest.RunDrift(t, newTarget)
	connectortest.RunDatabaseDrift(t, newTarget)
}

func TestUpsert(t *testing.T) { connectortest.RunUpsert(t, newTarget) }

func TestHistory(t *testing.T) {
	connectortest.RunHistory(t, func(t *testing.T) connectortest.Changing { return newTarget(t).Changing() })
}

func TestRemovals(t *testing.T) {
	connectortest.RunRemovals(t, newTarget)
	connectortest.RunDeclaredRemovals(t, newTarget(t))
}

func TestRoundTrip(t *testing.T) {
	tg := newTarget(t)
	connectortest.RunRoundTrip(t, tg, connectortest.Reader{Source: tg.Database(), Read: contracts.Read{Table: "t"}})
}

func TestSQLReachesNoOtherFile(t *testing.T) {
	tg, other := newTarget(t), filepath.Join(t.TempDir(), "other.csv")
	connectortest.Must(t, os.WriteFile(other, []byte("a\n1\n"), 0o600))
	query := "SELECT * FROM read_csv('" + other + "')"
	_, _, read := tg.Read(t, contracts.Read{Query: query})
	for _, err := range []error{
		read, tg.Database().Query(t.Context(), query, new(connectortest.Collected)), tg.Database().Exec(t.Context(), query, nil, ""),
	} {
		connectortest.MustMention(t, err, "disabled")
	}
}

func TestOpenTransactionIsReported(t *testing.T) {
	tg := newTarget(t)
	connectortest.MustMention(t, tg.Database().Exec(t.Context(), "BEGIN; CREATE TABLE t (n INT)", nil, ""), "COMMIT")
	tg.ExpectTables(t, "")
}

func TestCommentDeclaresPartitions(t *testing.T) {
	tg := newTarget(t)
	tg.Ask(t, "CREATE TABLE t AS SELECT unnest([1, 100])::SMALLINT AS n")
	l := connectortest.Numbers(t, tg, contracts.OverwritePartitions)
	l.Write.PartitionBy = []string{"n"}
	const remedy = `COMMENT ON TABLE t IS 'partition_by: ["n"]'`
	connectortest.MustMention(t, l.Prepare(), remedy)
	tg.Ask(t, remedy)
	connectortest.ExpectOutcome(t, l.Run(), contracts.WriteOutcome{Added: 10, Removed: 1})
}

func TestSumOfIntegersIsReadAsANumber(t *testing.T) {
	_, schema, err := newTarget(t).Read(t, contracts.Read{Query: "SELECT sum(range) AS total FROM range(3)"})
	connectortest.Must(t, err)
	if schema.DDL() != "total decimal(38,0)" {
		t.Errorf("read as %s", schema.DDL())
	}
}

func TestAHoldKeepsEachCallWholeAndThenFreesTheFile(t *testing.T) {
	tg := newTarget(t)
	l := connectortest.Numbers(t, tg, contracts.Append)
	sidecar := tg.Sink.Sidecar(l.Call())
	var names []string
	note := func(entry connector.Entry) error {
		names = append(names, entry.Name)
		return nil
	}
	err := connector.Hold(connectortest.InRun(t.Context()), tg.Sink, func(ctx context.Context) error {
		sealed, err := tg.Sink.Prepare(ctx, l.Call())
		connectortest.Must(t, err)
		connectortest.Must(t, sidecar.Write(ctx, connector.Entry{Name: "before"}))
		short := slices.Clone(l.Parts)
		short[0].Rows++
		_, err = tg.Sink.Publish(ctx, l.Call(), sealed, short)
		connectortest.MustMention(t, err, "unchanged")
		for range 2 { // The repeat leaves its transaction open.
			_, err = tg.Sink.Publish(ctx, l.Call(), sealed, l.Parts)
			connectortest.Must(t, err)
		}
		return sidecar.Write(ctx, connector.Entry{Name: "after"})
	})
	connectortest.Must(t, err)
	connectortest.Must(t, sidecar.Read(t.Context(), []string{""}, note))
	if rows := tg.Ask(t, "SELECT count(*) FROM t"); rows != "10" || !slices.Equal(names, []string{"before", "after"}) {
		t.Errorf("the table has %s rows, and its sidecar %q", rows, names)
	}
}

func TestWideRowsAreCommittedOnce(t *testing.T) {
	tg := newTarget(t)
	l := connectortest.NewLoad(t, tg, contracts.Append, "body string", "SELECT range || repeat('x', 100000) FROM range(10)")
	l.Parts[0].Bytes = 1_000_000
	l.Resources.Memory = 256 << 20
	connectortest.Must(t, l.UpToPublish())
	for range 2 {
		_, err := l.Publish()
		connectortest.Must(t, err)
	}
	tg.Expect(t, "SELECT count(*), min(strlen(body)) FROM t", "10\t100001")
}

func TestRowsTooWideForTheMemoryAreRefusedWithTheRemedy(t *testing.T) {
	tg := newTarget(t)
	l := connectortest.NewLoad(t, tg, contracts.Append, "body string", "SELECT range || repeat('x', 100000) FROM range(400)")
	l.Resources.Memory = 48 << 20
	l.Parts[0].Bytes = 40_000_000
	connectortest.MustMention(t, l.UpToPublish(), "38 MiB", "171MiB", "resources.memory")
}
