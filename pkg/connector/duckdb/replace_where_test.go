package duckdb_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestReplaceWhere(t *testing.T) { connectortest.RunReplaceWhere(t, newTarget) }

func TestReplaceWhereIgnoresCollationsAndAColumnNamedRowid(t *testing.T) {
	for _, first := range []string{"n", "rowid"} {
		tg := newTarget(t)
		tg.Ask(t, "CREATE TABLE t ("+first+" INTEGER, shop VARCHAR COLLATE NOCASE, kind ENUM('z', 'a'))")
		tg.Ask(t, "INSERT INTO t VALUES (1, 'a', 'z'), (1, 'A', 'z'), (2, 'b', 'a')")
		l := connectortest.ReplaceWhere(t, tg, "shop = 'a' OR kind < 'b' AND soundex(shop) <> ''", first+" int, shop string, kind string", "SELECT 3, 'a', 'z'")
		connectortest.ExpectOutcome(t, l.Run(), contracts.WriteOutcome{Added: 1, Removed: 2})
		tg.Expect(t, "SELECT * FROM t ORDER BY 1", "1\tA\tz\n3\ta\tz")
	}
}

func TestPartitionsByPeriods(t *testing.T) {
	tg := newTarget(t)
	l := connectortest.Numbers(t, tg, contracts.OverwritePartitions)
	l.Write.PartitionBy = []string{"months(n)"}
	connectortest.MustMention(t, l.Prepare(), "months(n)", "needs a date")
	connectortest.RunPeriods(t, tg)
	l.Write.PartitionBy = []string{"intDiv(n, 10)"}
	connectortest.MustMention(t, l.Prepare(), "intDiv(n, 10)", "compute it as a column")
}
