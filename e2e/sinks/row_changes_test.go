package sinks_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

var inserting, updating, deleting = connectortest.Inserting, connectortest.Updating, connectortest.Deleting

func changing(t *testing.T) connectortest.Changing { return native(t).Changing() }

func TestRowChanges(t *testing.T) {
	connectortest.RunRowChanges(t, changing)
	connectortest.RunDatabaseRowChanges(t, func(t *testing.T) connectortest.Changing {
		database := newDatabase(t)
		return newTarget(t, database, addressOf(database, "http")).Changing()
	})
}

func TestRowChangesOutliveMergesAndInserts(t *testing.T) {
	c := changing(t)
	for _, engine := range []string{"MergeTree", "ReplacingMergeTree"} {
		createOrders(t, c.Target, engine)
		c.Ask(t, "DELETE FROM t WHERE id = 2")
		insert := func(values string) { c.Ask(t, "INSERT INTO t SETTINGS async_insert = 0 VALUES "+values) }
		insert("(0, '2024-01-01', 0)")
		const untouched = "SELECT (SELECT groupArray(hash_of_all_files) FROM system.parts " +
			"WHERE active AND database = currentDatabase() AND table = 't' AND partition = '202405'), (SELECT luck FROM t WHERE id = 0)"
		l := c.Change(t, "id bigint, n bigint", "SELECT 10, n + 10, "+updating+" FROM t WHERE id = 1", "SELECT id, n, "+deleting+" FROM t WHERE id = 3")
		insert("(5, '2024-01-01', 5)")
		c.Ask(t, "OPTIMIZE TABLE t FINAL")
		insert("(6, '2024-05-01', 6)")
		before := c.Ask(t, untouched)
		must(t, l.UpToPublish())
		insert("(7, '2024-02-01', 7)")
		must(t, publisher(l)())
		must(t, l.Discard())
		c.Expect(t, ordersByKey, "0\t1\t0\n4\t3\t4\n5\t1\t5\n6\t5\t6\n7\t2\t7\n10\t1\t11")
		c.Expect(t, untouched, before)
	}
}

func TestRowChangesFailAtOthersChangesUpToThePublish(t *testing.T) {
	c := changing(t)
	for _, change := range []string{"UPDATE t SET n = 7 WHERE id = 4", "ALTER TABLE t DROP PARTITION 202403"} {
		createOrders(t, c.Target, "MergeTree")
		l := c.Change(t, "n bigint", "SELECT (SELECT sum(n) FROM t), "+updating+" FROM t WHERE id = 1")
		must(t, l.UpToPublish())
		c.Ask(t, change)
		err := publisher(l)()
		if !errors.Is(err, connector.ErrUnchanged) || !errors.Is(err, connector.ErrRowsChanged) {
			t.Errorf("%s: %v", change, err)
		}
		must(t, l.Discard())
		c.Expect(t, "SELECT n FROM t WHERE id = 1", "1")
	}
}

func TestInsertsOfAStatementCopyNoStoredRow(t *testing.T) {
	c := changing(t)
	c.Create(t, "n Int64", "")
	c.Ask(t, "INSERT INTO t SELECT number FROM numbers(10)")
	c.Ask(t, "ALTER TABLE t MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 0")
	c.Ask(t, "INSERT INTO t SELECT number FROM numbers(10)")
	c.Change(t, "n bigint", "SELECT -1, "+inserting).Run()
	c.Expect(t, "SELECT count() FROM t GROUP BY _part ORDER BY 1", "1\n10\n10")
}

func TestRowChangesKeepValuesOfEveryType(t *testing.T) {
	c := changing(t)
	c.Create(t, "id Int8, n Int8, at DateTime('Europe/Berlin'), doc JSON(max_dynamic_paths = 1), any Dynamic, raw String, "+
		"total AggregateFunction(sum, UInt64), tags Map(String, Array(Float32)), place Point, pairs Nested(k String, v UInt8), "+
		"word LowCardinality(Nullable(String))", "")
	// The two times have the same text, as the clocks go back between them.
	for _, seconds := range []int{1729989000, 1729992600} {
		c.Ask(t, fmt.Sprintf(`INSERT INTO t SELECT 1, 0, %d, '{"b": 1, "a": {"c": [1.5]}}', 7::UInt16, unhex('ff'), sumState(number), `+
			"map('k', [nan, -0.]), (1, 2), ['k'], [1], NULL FROM numbers(4)", seconds))
	}
	c.Ask(t, `INSERT INTO t (id, doc) SELECT 2, '{"z": 1}' FROM numbers(3)`)
	const exact = "SELECT hex(formatRow('RowBinary', * EXCEPT (n, doc), toString(doc))) AS bytes FROM t ORDER BY bytes"
	before := c.Ask(t, exact)
	l := c.Change(t, "n int", `SELECT 1, `+updating+` FROM t WHERE id = 1 ORDER BY "at" DESC LIMIT 1`)
	c.Ask(t, "OPTIMIZE TABLE t FINAL")
	l.Run()
	c.Expect(t, exact, before)
	c.Expect(t, "SELECT toUnixTimestamp(at) FROM t WHERE n = 1", "1729992600")

	c.Change(t, "`at` timestamp_ntz, doc string", `SELECT '2024-07-01 10:00:00', '{"q": 1}', `+updating+" FROM t WHERE n = 1",
		"SELECT NULL, NULL, "+deleting+" FROM t WHERE id = 2").Run()
	c.Expect(t, "SELECT count(), max(n), anyIf(at, n = 1), anyIf(toString(doc), n = 1) FROM t", "2\t1\t2024-07-01 10:00:00\t{\"q\":1}")
}

func TestRowChangesInAReplacingTable(t *testing.T) {
	c := changing(t)
	c.Ask(t, "CREATE TABLE t (id Int64, version UInt8, gone UInt8 DEFAULT 0) ENGINE = ReplacingMergeTree(version, gone) ORDER BY id")
	c.Ask(t, "SYSTEM STOP MERGES t")
	for _, values := range []string{"(1, 1, 0), (2, 1, 0), (3, 1, 0), (4, 1, 0)", "(1, 2, 0), (2, 2, 0), (3, 9, 1), (4, 9, 1)"} {
		c.Ask(t, "INSERT INTO t SETTINGS async_insert = 0 VALUES "+values)
	}
	const ddl = "id bigint, version int"
	_, err := c.Change(t, ddl, "SELECT 1, 3, "+inserting).Try()
	mustMention(t, err, "merges the rows", "(id)")
	c.Change(t, ddl, "SELECT id, 0, "+updating+" FROM t WHERE id = 1", "SELECT id, 0, "+deleting+" FROM t WHERE id = 2", "SELECT 3, 1, "+inserting).Run()
	c.Expect(t, "SELECT * FROM t ORDER BY id", "1\t0\t0\n3\t1\t0\n4\t9\t1")

	// Here an insert is an update.
	l := c.Change(t, ddl, "SELECT id, 5, "+updating+" FROM t WHERE id = 1")
	c.Ask(t, "INSERT INTO t SETTINGS async_insert = 0 VALUES (1, 7, 0)")
	c.ExpectConflict(t, l)
}

// Detached parts rule out an exchange of tables, as replicas do.
func TestRowChangesInPlace(t *testing.T) {
	c := changing(t)
	createOrders(t, c.Target, "MergeTree")
	c.Ask(t, "ALTER TABLE t DETACH PARTITION 202403")
	_, err := c.Change(t, "day date", "SELECT if(id = 1, '2024-02-01', '2024-01-01'), "+updating+" FROM t WHERE id != 2").Try()
	mustMention(t, err, "moves to another partition", "detached parts")

	first := c.Change(t, orders, "SELECT 5, '2024-05-01', 5, "+inserting)
	second := c.Change(t, orders, "SELECT 5, '2024-05-01', 5, "+inserting)
	first.Run()
	c.ExpectConflict(t, second)

	l := c.Change(t, "n bigint", "SELECT 10, "+updating+" FROM t WHERE id = 1", "SELECT n, "+deleting+" FROM t WHERE id = 3")
	must(t, l.UpToPublish())
	c.Ask(t, "INSERT INTO t SETTINGS async_insert = 0 VALUES (6, '2024-02-02', 6)")
	mustMention(t, publisher(l)(), "another client")
	must(t, l.Discard())
	c.Change(t, "n bigint", "SELECT 10, "+updating+" FROM t WHERE id = 1", "SELECT n, "+deleting+" FROM t WHERE id IN (3, 6)").Run()
	c.Ask(t, "ALTER TABLE t ATTACH PARTITION 202403")
	c.Expect(t, ordersByKey, "1\t1\t10\n2\t1\t2\n4\t3\t4\n5\t5\t5")
}

func TestTablesWhoseRowsCannotBeChanged(t *testing.T) {
	c := changing(t)
	request := connectortest.NewRequest(contracts.Read{Table: "t", ForChange: true}, t.TempDir())
	if _, err := c.Reader.Source.Describe(t.Context(), request); !errors.Is(err, connector.ErrNoTable) {
		t.Errorf("a missing table: %v", err)
	}
	createOrders(t, c.Target, "SummingMergeTree")
	_, err := c.Reader.Source.Describe(t.Context(), request)
	mustMention(t, err, "SummingMergeTree", "one by one")
	createOrders(t, c.Target, "MergeTree")
	addView(t, c.Target)
	mustMention(t, c.Change(t, "", "SELECT "+deleting+" FROM t").Prepare(), ".summing", "MERGE", "refreshable")
}
