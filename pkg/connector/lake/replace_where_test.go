package lake_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestReplaceWhereAtAPath(t *testing.T) {
	t.Parallel()
	connectortest.RunReplaceWhere(t, func(t *testing.T) connectortest.Target { return newLake(t).Target() })
}

func TestReplaceWhereRewritesOnlyTheFilesThatLoseRows(t *testing.T) {
	t.Parallel()
	const ddl = "n int, note string, k int"
	for _, format := range []string{"parquet", "csv", "jsonl"} {
		l := newLake(t)
		tg := l.Target()
		tg.Write.Format = format
		tg.Write.PartitionBy = []string{"k"}
		connectortest.NewLoad(t, tg, contracts.Append, ddl, "VALUES (1, 'a', 1), (2, 'b', 2)").Run()
		untouched := l.DataKeys()
		connectortest.NewLoad(t, tg, contracts.Append, ddl, `VALUES (3, '', 1), (4, NULL, 1), (5, e'"x",\ny', 1), (6, 'c', 1), (7, 'c', 3)`).Run()
		outcome := connectortest.ReplaceWhere(t, tg, "note = 'c'", ddl, "SELECT 8, 'c', 2").Run()
		connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1, Removed: 2})
		l.Expect("t", ddl, "1|a|1", "2|b|2", "3||1", `4|\N|1`, "5|\"x\",\ny|1", "8|c|2")
		if keys := l.DataKeys(); slices.ContainsFunc(untouched, func(key string) bool { return !slices.Contains(keys, key) }) {
			t.Errorf("%s: the table had %q, and has %q", format, untouched, keys)
		}
		connectortest.ReplaceWhere(t, tg, "k > 0", ddl).Run()
		l.Expect("t", ddl)
	}
}

func TestReplaceWhereTakesAnotherProgramsFilesAndOpensNoOtherPartition(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	l.Put("t/k=0/part-0.parquet", "damaged")
	l.PutParquet("t/k=01/part-0.parquet", "SELECT unnest([1, 2]) AS n")
	l.PutParquet("t/k=2/part-0.parquet", "SELECT unnest([3, 4]) AS n")
	for where, removed := range map[string]int64{"k = 1 AND n = 1": 1, "abs(k) = 2": 2} {
		connectortest.ExpectOutcome(t, connectortest.ReplaceWhere(t, l.Target(), where, "n int, k int").Run(), contracts.WriteOutcome{Removed: removed})
	}
	connectortest.Must(t, l.Store.DeleteFolder(l.Context(), "t/k=0"))
	l.Target().Expect(t, "SELECT n, k FROM t", "2\t1")
}

// Loads of two data directories do not take turns, so each may be sealed before the other is published.
func TestReplaceWhereFollowsALoadThatCameAfterItsSeal(t *testing.T) {
	t.Parallel()
	for _, tg := range []connectortest.Target{newLake(t).Target(), newVersioned(t, contracts.DeltaTable).Target()} {
		connectortest.NewLoad(t, tg, contracts.Append, "n int, k int", "VALUES (1, 1), (2, 2), (3, 3)").Run()
		slow := connectortest.ReplaceWhere(t, tg, "k = 1", "n int, k int", "SELECT 10, 1")
		connectortest.Must(t, slow.UpToPublish())
		connectortest.ReplaceWhere(t, tg, "k = 2", "n int, k int", "SELECT 20, 2").Run()
		connectortest.NewLoad(t, tg, contracts.Append, "n int, k int", "VALUES (4, 1), (5, 3)").Run()
		outcome, err := slow.Publish()
		connectortest.Must(t, errors.Join(err, slow.Discard()))
		connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1, Removed: 2})
		tg.Expect(t, "SELECT n FROM t ORDER BY n", "3\n5\n10\n20")
	}
}

func TestIcebergTakesOtherSpellingsOfItsTransforms(t *testing.T) {
	t.Parallel()
	tg := newVersioned(t, contracts.IcebergTable).Target()
	load := func(rows string, by ...string) *connectortest.Load {
		l := connectortest.NewLoad(t, tg, contracts.OverwritePartitions, "n int, seen timestamp", rows)
		l.Write.PartitionBy = by
		return l
	}
	load("VALUES (1, '2023-01-01'), (2, '2024-01-01'), (3, '2024-02-01')", "toYYYYMM(seen)").Run()
	load("SELECT 4, '2024-01-31'", "date_trunc('month'", "seen)").Run()
	local := load("SELECT 5, '2024-01-31'", "toYYYYMM(seen)")
	local.Timezone = "Asia/Tokyo"
	_, err := local.Try()
	connectortest.MustMention(t, err, "UTC", "months(seen)")
	tg.Expect(t, "SELECT n FROM t ORDER BY n", "1\n3\n4")
}
