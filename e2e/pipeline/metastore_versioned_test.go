package pipeline_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/faults/wire"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/catalogtest"
	"github.com/millrace-etl/millrace/pkg/catalog/hive"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// thriftClient speaks to the metastore as another program would.
func thriftClient(t *testing.T) *hms.ThriftHiveMetastoreClient {
	socket := thrift.NewTSocketConf(strings.TrimPrefix(metastore().URL, "thrift://"), nil)
	if err := socket.Open(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	return hms.NewThriftHiveMetastoreClientFactory(thrift.NewTBufferedTransport(socket, 4096), thrift.NewTBinaryProtocolFactoryConf(nil))
}

func TestDeltaTablesInTheMetastore(t *testing.T) {
	u := user{T: t, dir: t.TempDir()}.with("MILLRACE_CONNECTION_CATALOG=" + metastore().URL)
	u.script(`
		CREATE DATABASE deltas LOCATION '`+u.dir+`/deltas';
		CREATE TABLE delta.`+"`./outside`"+` PARTITIONED BY (k) AS SELECT 1 AS k, 'a' AS v;
		CREATE TABLE iceberg.`+"`./ice`"+` AS SELECT 'ice' AS v;
		CREATE TABLE deltas.ice USING iceberg LOCATION '`+u.dir+`/ice';
		CREATE TABLE deltas.ours USING delta AS SELECT 2 AS k, 'b' AS v;
		ALTER TABLE deltas.ours RENAME TO renamed`, "")
	client := thriftClient(t)
	ours := must(client.GetTable(t.Context(), "deltas", "renamed"))
	if ours.Parameters["spark.sql.sources.provider"] != "delta" || ours.Sd.SerdeInfo.Parameters["path"] != "file:"+u.dir+"/deltas/ours" {
		t.Errorf("the table is registered as %v", ours)
	}

	// Spark gives an external table a location that is not its own, and no columns.
	theirs := *ours
	theirs.TableName = "theirs"
	theirs.TableType = "EXTERNAL_TABLE"
	theirs.Parameters = map[string]string{"EXTERNAL": "TRUE", "spark.sql.sources.provider": "DELTA", "spark.sql.sources.schema": `{"type":"struct","fields":[]}`}
	theirs.Sd.Location = "file:" + u.dir + "/deltas/theirs-__PLACEHOLDER__"
	maps.Copy(theirs.Sd.SerdeInfo.Parameters, map[string]string{"path": "file:" + u.dir + "/outside"})
	if err := client.CreateTable(t.Context(), &theirs); err != nil {
		t.Fatal(err)
	}
	u.script(`
		INSERT INTO deltas.theirs SELECT * FROM deltas.renamed;
		INSERT INTO deltas.ice VALUES ('more');
		DROP DATABASE deltas CASCADE;
		SELECT * FROM delta.`+"`./outside`"+` ORDER BY k;
		SELECT count(*) FROM iceberg.`+"`"+u.dir+"/ice`", "1\ta\n2\tb\n2")
	if _, err := os.Stat(u.dir + "/deltas/ours"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder of the managed table: %v", err)
	}
}

// pointed is an Iceberg table of the metastore. Its metadata is only a name.
type pointed struct {
	*testing.T
	table contracts.CatalogTable
}

func (p pointed) commit(client *hive.Metastore, base, next string) error {
	return client.CommitMetadata(p.Context(), catalog.MetadataCommit{
		Table: p.table, Base: catalog.Metadata{Location: base}, Store: func(context.Context) (string, error) { return next, nil },
	})
}

func (p pointed) expect(client *hive.Metastore, err error, want string) {
	p.Helper()
	got, readErr := client.Metadata(p.Context(), p.table.TableName)
	if err := errors.Join(err, readErr); err != nil || got.Location != want {
		p.Fatalf("the metadata is %s, %v; want %s", got.Location, err, want)
	}
}

func TestIcebergCommitsThroughLostAndLateRequests(t *testing.T) {
	p := pointed{T: t, table: contracts.CatalogTable{
		TableName: contracts.TableName{Database: "default", Name: "pointed"}, Kind: contracts.ExternalTable, Location: "file://" + t.TempDir(),
		Storage: contracts.Storage{Format: contracts.IcebergTable}, CommitsInCatalog: true, Columns: catalogtest.Columns("i int"),
	}}
	type interception struct {
		subject string
		handle  func(*wire.Call)
	}
	var next atomic.Pointer[interception]
	address, _ := behindProxy(t, func(call *wire.Call) {
		if due := next.Load(); due != nil && strings.HasPrefix(call.Subject, due.subject) && next.CompareAndSwap(due, nil) {
			due.handle(call)
		}
	})
	client := openMetastore(t, address)
	t.Cleanup(func() {
		stored, _ := client.Table(context.Background(), p.table.TableName) // A failed test may have left none.
		_ = client.DropTable(context.Background(), stored)
	})
	loseReply := func(call *wire.Call) {
		call.Finish(t.Context())
		call.Cut()
	}
	must(client.Ping(t.Context())) // A call on a connection that has lain idle is tried again at once.
	next.Store(&interception{"create_table", loseReply})
	p.expect(client, p.commit(client, "", "a"), "a")
	p.expect(client, p.commit(client, "a", "b"), "b")
	for _, base := range []string{"", "a"} {
		if err := p.commit(client, base, "lost"); !errors.Is(err, catalog.ErrChanged) {
			t.Errorf("a commit on %q: %v", base, err)
		}
	}
	next.Store(&interception{"alter_table", loseReply})
	p.expect(client, p.commit(client, "b", "c"), "c")

	// A request is held up until a later commit has been made.
	due, done := make(chan struct{}), make(chan struct{})
	next.Store(&interception{"alter_table", func(call *wire.Call) {
		defer close(done)
		call.Cut()
		<-due
		call.Finish(t.Context())
	}})
	if err := p.commit(client, "c", "d"); err != nil && !retryable.Is(err) {
		t.Errorf("a commit with no reply: %v", err)
	}
	p.expect(client, p.commit(client, must(client.Metadata(t.Context(), p.table.TableName)).Location, "e"), "e")
	close(due)
	<-done
	p.expect(client, nil, "e")

	// The lock whose reply is lost has no owner, like that of a process which was killed.
	next.Store(&interception{"lock", loseReply})
	p.expect(client, p.commit(client, "e", "f"), "f")
}
