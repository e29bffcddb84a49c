package sinks_test

import (
	"errors"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

const (
	orders      = "id bigint, day date, n bigint"
	ordersByKey = "SELECT id, toMonth(day), n FROM t ORDER BY id"
)

func native(t *testing.T) connectortest.Target {
	database := newDatabase(t)
	return newTarget(t, database, addressOf(database, "native"))
}

// The other cases use the native protocol.
func TestUpsertOverHTTP(t *testing.T) {
	connectortest.RunUpsert(t, func(t *testing.T) connectortest.Target {
		database := newDatabase(t)
		return newTarget(t, database, addressOf(database, "http"))
	})
}

func TestHistory(t *testing.T) {
	connectortest.RunHistory(t, func(t *testing.T) connectortest.Changing { return native(t).Changing() })
}

func TestRemovals(t *testing.T) {
	connectortest.RunRemovals(t, native)
	connectortest.RunDeclaredRemovals(t, native(t))
}

// createOrders has the keys 1 and 2 in January, 3 in February and 4 in March.
func createOrders(t *testing.T, tg connectortest.Target, engine string) {
	tg.Ask(t, "CREATE OR REPLACE TABLE t (id Int64, day Date, n Int64, luck UInt64 MATERIALIZED rand64(), twice ALIAS n * 2) ENGINE = "+engine+
		" PARTITION BY toYYYYMM(day) ORDER BY id SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1")
	tg.Ask(t, "INSERT INTO t SETTINGS async_insert = 0 VALUES (1, '2024-01-01', 1), (2, '2024-01-02', 2), (3, '2024-02-01', 3), (4, '2024-03-01', 4)")
}

func TestRemovalsInPlaceEmptyAPartition(t *testing.T) {
	tg := native(t)
	for _, engine := range []string{"MergeTree", "ReplacingMergeTree"} {
		createOrders(t, tg, engine)
		tg.Ask(t, "ALTER TABLE t DETACH PARTITION 202403")
		l := connectortest.Marked(t, tg, "id bigint, day date, n bigint", "VALUES (1, NULL, NULL, 1), (3, NULL, NULL, 2), (5, '2024-04-01', 5, 0)")
		l.Write.PartitionBy = nil
		connectortest.ExpectOutcome(t, l.Run(), contracts.WriteOutcome{Added: 1, Removed: 2})
		tg.Expect(t, "SELECT id FROM t ORDER BY id", "2\n5")
	}
}

func TestUpsertRewritesOnlyItsPartitions(t *testing.T) {
	tg := native(t)
	for _, engine := range []string{"MergeTree", "ReplacingMergeTree"} {
		createOrders(t, tg, engine)
		const untouched = "SELECT (SELECT groupArray(hash_of_all_files) FROM system.parts " +
			"WHERE active AND database = currentDatabase() AND table = 't' AND partition = '202403'), " +
			"(SELECT luck FROM t WHERE id = 2)"
		before := tg.Ask(t, untouched)
		outcome := connectortest.Upsert(t, tg, "id", orders, "VALUES (1, '2024-01-05', 10), (3, '2024-01-06', 30)").Run()
		connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 2, Removed: 2})
		tg.Expect(t, ordersByKey, "1\t1\t10\n2\t1\t2\n3\t1\t30\n4\t3\t4")
		tg.Expect(t, untouched, before)
		// The partition comes from a column that this load lacks.
		tg.Ask(t, "ALTER TABLE t MODIFY COLUMN day DEFAULT '2024-12-01'")
		connectortest.Upsert(t, tg, "id", "id bigint, n bigint", "VALUES (4, 40), (5, 50)").Run()
		tg.Expect(t, "SELECT id, toMonth(day), twice FROM t WHERE id > 3 ORDER BY id", "4\t3\t80\n5\t12\t100")
	}
}

func TestUpsertKeepsWhatAReplacingTableWouldKeep(t *testing.T) {
	tg := native(t)
	createOrders(t, tg, "ReplacingMergeTree")
	tg.Ask(t, "SYSTEM STOP MERGES t")
	tg.Ask(t, "INSERT INTO t SETTINGS async_insert = 0 VALUES (2, '2024-01-02', 0)")
	connectortest.Upsert(t, tg, "id", orders, "VALUES (1, '2024-01-05', 10)").Run()
	tg.Expect(t, ordersByKey, "1\t1\t10\n2\t1\t0\n3\t2\t3\n4\t3\t4")
	mustMention(t, connectortest.Upsert(t, tg, "id n", orders).Prepare(), "merges the rows", "(id)")
	createOrders(t, tg, "SummingMergeTree")
	mustMention(t, connectortest.Upsert(t, tg, "id", orders).Prepare(), "SummingMergeTree", "one row for each key")
}

func TestUpsertFeedsNoView(t *testing.T) {
	tg := native(t)
	createOrders(t, tg, "MergeTree")
	addView(t, tg)
	l := connectortest.Upsert(t, tg, "id", orders, "VALUES (1, '2024-02-05', 10)")
	mustMention(t, l.Prepare(), ".summing", "stale_views: allow")
	l.Write.StaleViews = contracts.AllowStaleViews
	connectortest.ExpectNotes(t, l.Run(), ".summing")
	connectortest.NewLoad(t, tg, contracts.Append, orders, "VALUES (9, '2024-02-05', 9)").Run()
	tg.Expect(t, viewTotal, "9")
}

func TestUpsertFailsAtOthersDeletesAndUpdates(t *testing.T) {
	tg := native(t)
	for _, change := range []string{
		"DELETE FROM t WHERE id = 2", "UPDATE t SET n = 7 WHERE id = 2", "ALTER TABLE t DROP PARTITION 202401",
	} {
		for _, rows := range []string{"VALUES (1, '2024-01-05', 10)", "VALUES (1, '2024-02-05', 10)"} {
			createOrders(t, tg, "MergeTree")
			l := connectortest.Upsert(t, tg, "id", orders+", note string", "SELECT *, 'x' FROM ("+rows+")")
			l.Write.OnSchemaChange = contracts.Evolve
			must(t, l.UpToPublish())
			tg.Ask(t, change)
			before := tg.Ask(t, "SELECT * FROM t ORDER BY ALL")
			err := publisher(l)()
			mustMention(t, err, "another client", "only writer")
			if !errors.Is(err, connector.ErrUnchanged) {
				t.Errorf("%s: %v", change, err)
			}
			must(t, l.Discard())
			tg.Expect(t, "SELECT * FROM t ORDER BY ALL", before)
		}
	}
}

func TestUpsertTakesNoMergeForAnothersChange(t *testing.T) {
	tg := native(t)
	createOrders(t, tg, "MergeTree")
	tg.Ask(t, "DELETE FROM t WHERE id = 2")
	tg.Ask(t, "INSERT INTO t SETTINGS async_insert = 0 VALUES (7, '2024-01-01', 7)")
	l := connectortest.Upsert(t, tg, "id", orders, "VALUES (1, '2024-01-05', 10)")
	must(t, l.UpToPublish())
	tg.Ask(t, "OPTIMIZE TABLE t FINAL")
	must(t, publisher(l)())
	tg.Expect(t, ordersByKey, "1\t1\t10\n3\t2\t3\n4\t3\t4\n7\t1\t7")
}

func TestKeyMovesOnlyInOneStep(t *testing.T) {
	tg := native(t)
	createOrders(t, tg, "MergeTree")
	tg.Ask(t, "ALTER TABLE t DETACH PARTITION 202403")
	_, err := connectortest.Upsert(t, tg, "id", orders, "VALUES (1, '2024-02-05', 10)").Try()
	mustMention(t, err, "moves to another partition", "detached parts")
	connectortest.Upsert(t, tg, "id", orders, "VALUES (1, '2024-01-05', 10), (3, '2024-02-05', 30)").Run()
	tg.Ask(t, "ALTER TABLE t ATTACH PARTITION 202403")
	tg.Expect(t, ordersByKey, "1\t1\t10\n2\t1\t2\n3\t2\t30\n4\t3\t4")
}

func TestReaderSeesEachKeyOnceDuringAnUpsert(t *testing.T) {
	tg, p := behindProxy(t, "native")
	createOrders(t, tg, "MergeTree")
	l := connectortest.Upsert(t, tg, "id", orders, "VALUES (1, '2024-02-05', 10), (3, '2024-01-05', 30)")
	p.injectOnce(delivered, func([]byte) bool {
		if seen, err := tg.Query(t.Context(), "SELECT count(), uniqExact(id), sum(n) IN (10, 46) FROM t"); seen != "4\t4\t1" {
			t.Errorf("a reader saw %q: %v", seen, err)
		}
		return false
	})
	l.Run()
	p.decide.Store(nil)
}
