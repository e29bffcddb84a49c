package scd2_test

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/duckdb"
)

const marked = ", " + contracts.MarkColumn + " tinyint"

func newWarehouse(t *testing.T) connectortest.Changing {
	path := filepath.Join(t.TempDir(), "warehouse.duckdb")
	warehouse, err := duckdb.Open(&url.URL{Scheme: "duckdb", Path: path})
	connectortest.Must(t, err)
	query := func(ctx context.Context, sql string) (string, error) { return connectortest.AskDuckDB(ctx, path, sql) }
	return connectortest.Target{Sink: warehouse, Write: contracts.Write{Table: "t"}, Query: query}.Changing()
}

func TestEqualValuesMakeNoVersion(t *testing.T) {
	c := newWarehouse(t)
	load := func(day, values string) int64 {
		l := c.History(t, day, "id int, part string, x double, s struct<a:array<double>,m:map<string,int>>", "SELECT NULL, 'p', "+values)
		l.Write.Key = []string{"ID", "part"}
		return l.Run().Added
	}
	for i, night := range []struct {
		values string
		added  int64
	}{
		{"'NaN', {a: ['NaN'::DOUBLE, NULL], m: MAP {'x': 1, 'y': NULL}}", 1},
		{"'NaN', {a: ['NaN'::DOUBLE, NULL], m: MAP {'y': NULL, 'x': 1}}", 0},
		{"'NaN', {a: ['NaN'::DOUBLE, NULL], m: MAP {'x': 1}}", 2},
		{"NULL, {a: NULL, m: NULL}", 2},
		{"NULL, NULL", 2},
		{"NULL, NULL", 0},
	} {
		if added := load(fmt.Sprint("0", i+1), night.values); added != night.added {
			t.Errorf("%s added %d rows, want %d", night.values, added, night.added)
		}
	}
}

func TestRowsOfOneKeyAndTime(t *testing.T) {
	c := newWarehouse(t)
	load := func(rows string, latestBy ...string) error {
		l := c.History(t, "09", "id int, changed date, n int, v string", rows)
		l.Write.LatestBy = latestBy
		_, err := l.Try()
		return err
	}
	const rivals = "VALUES (7, '2024-01-01', 1, 'a'), (7, '2024-01-01', 2, 'b'), (7, '2024-01-01', 2, 'b'), (7, '2024-01-02', 0, 'c')"
	connectortest.MustMention(t, load(rivals), "duplicate key", "(id) = (7)", "the same changed", "latest_by")
	connectortest.MustMention(t, load(rivals+", (7, '2024-01-01', 2, NULL)", "n"), "tie in n")
	connectortest.MustMention(t, load("VALUES (8, NULL, 1, 'a')"), "(id) = (8)", `NULL in "changed"`, "coalesce")
	connectortest.Must(t, load(rivals, "n"))
	c.ExpectHistory(t, "id, v", "7 b 01 02, 7 c 02 -")
}

func TestAKeyWithManyVersions(t *testing.T) {
	c := newWarehouse(t)
	for _, days := range []string{"range(0, 3000, 2)", "range(1, 3000, 2)"} {
		c.History(t, "01", "id int, changed date, v int", "SELECT 1, DATE '2000-01-01' + range::INT, range // 3 FROM "+days).Run()
	}
	c.Expect(t, "SELECT count(*), count(*) FILTER (valid_to - valid_from = 3 AND valid_from = DATE '2000-01-01' + 3 * v) FROM t", "1000\t999")
}

func TestKeysThatLeaveAndComeBack(t *testing.T) {
	c := newWarehouse(t)
	load := func(day string, chunks ...string) *connectortest.Load {
		l := c.History(t, day, "id int, changed timestamp_ntz, v string"+marked, chunks...)
		l.HistorySink().Current = true
		return l
	}
	load("01", "VALUES (1, '2024-01-01', 'a', 0), (2, '2024-01-05 10:00', 'a', 0), (3, '2024-01-01', 'a', 0), (4, '2024-01-01', 'a', 0)").Run()
	load("05", "VALUES (3, '2024-01-05 11:00', 'a', 0)").Run()
	for range 2 {
		load("05", "VALUES (1, NULL, NULL, 2), (2, NULL, NULL, 2), (3, NULL, NULL, 2), (9, NULL, NULL, 2)").Run()
	}
	const others = "2 05 10:00:00 05 10:00:00 05 10:00:01, 3 01 00:00:00 01 00:00:00 05 11:00:00, 4 01 00:00:00 01 00:00:00 "
	c.ExpectHistory(t, "id, changed", "1 01 00:00:00 01 00:00:00 05 00:00:00, "+others+"-")

	load("07", "VALUES (1, '2024-01-01', 'a', 0), (4, NULL, NULL, 2)").Run()
	c.ExpectHistory(t, "id, changed", "1 01 00:00:00 01 00:00:00 05 00:00:00, 1 01 00:00:00 07 00:00:00 -, "+others+"07 00:00:00")
}

func TestATableOfAnotherClient(t *testing.T) {
	c := newWarehouse(t)
	c.Ask(t, "CREATE TABLE t (id INT, v TEXT)")
	connectortest.MustMention(t, c.History(t, "01", "id int, v string").Prepare(), `no column "valid_from"`)
	c.Ask(t, `CREATE OR REPLACE TABLE t (ID INT NOT NULL, v TEXT NOT NULL, note TEXT DEFAULT 'new', valid_from TIMESTAMP, valid_to TIMESTAMP);
		INSERT INTO t VALUES (1, 'a', 'x', '2024-01-01', '2024-01-02'), (1, 'a', 'y', '2024-01-02', NULL),
			(2, 'a', 'x', '2024-01-01', NULL), (2, 'b', 'x', '2024-01-02', NULL)`)
	_, err := c.History(t, "03", "id bigint, v string", "VALUES (2, 'c')").Try()
	connectortest.MustMention(t, err, "(id) = (2)", "overlap")
	c.Ask(t, "DELETE FROM t WHERE id = 2")
	c.History(t, "03", "id bigint, v string", "VALUES (1, 'b')").Run()
	c.ExpectHistory(t, "v, note", "a x 01 00:00:00 02 00:00:00, a y 02 00:00:00 03 00:00:00, b new 03 00:00:00 -")
}

func TestAnEmptyFileDecidesNoType(t *testing.T) {
	c := newWarehouse(t)
	c.History(t, "01", "id string, changed string, n string").Run()
	c.History(t, "02", "id int, changed date, n double", "VALUES (1, '2024-01-02', 0.5)").Run()
	c.History(t, "03", "id string, changed string, n string").Run()
	c.Expect(t, "SELECT typeof(id), typeof(n), typeof(valid_from), typeof(valid_to) FROM t", "INTEGER\tDOUBLE\tDATE\tDATE")
	_, err := c.History(t, "04", "id int, changed string, n double", "VALUES (1, '2024-01-04', 1)").Try()
	connectortest.MustMention(t, err, "`changed_at` needs a date or a timestamp")
}

func TestSnapshotsDoNotGrowTheMemory(t *testing.T) {
	c := newWarehouse(t)
	size := func() (bytes int) {
		sidecar := c.Sink.Sidecar(connector.Load{Write: c.Write})
		connectortest.Must(t, sidecar.Read(t.Context(), []string{""}, func(entry connector.Entry) error {
			bytes += len(entry.Content)
			return nil
		}))
		return bytes
	}
	var early int
	for day := 10; day < 14; day++ {
		for _, source := range []string{"'east'", "'west'"} { // Each night one key of each changes.
			rows := fmt.Sprintf("SELECT md5(%s || range), range = %d FROM range(1000)", source, day)
			c.History(t, fmt.Sprint(day), "id string, v boolean", rows).Run()
		}
		if day == 11 {
			early = size()
		}
	}
	if late := size(); late > early+early/50 {
		t.Errorf("the memory has grown from %d to %d bytes", early, late)
	}
}
