package sparktable_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestReplaceWhere(t *testing.T) {
	t.Parallel()
	connectortest.RunReplaceWhere(t, func(t *testing.T) connectortest.Target {
		tg := newWorld(t).target()
		tg.FixedTypes = true
		return tg
	}, "the last three days", "stored types are the judge", "the table gains columns")
}

func TestReplaceWhereInTextFiles(t *testing.T) {
	t.Parallel()
	const ddl = "n int, k string"
	for _, format := range []contracts.StorageFormat{contracts.CSVFiles, contracts.JSONFiles, contracts.HiveTextFiles} {
		w := newWorld(t)
		w.create(ddl, "k", func(table *contracts.CatalogTable) { table.Storage.Format = format })
		w.job(appends, ddl, "VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, NULL), (5, NULL)").Run()
		outcome := connectortest.ReplaceWhere(t, w.target(), "k <> 'a' OR n IN (1, 5)", ddl, "SELECT 6, 'c'").Run()
		connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1, Removed: 3})
		w.expectPartitions("k=__HIVE_DEFAULT_PARTITION__", "k=a", "k=c")
		connectortest.ExpectOutcome(t, connectortest.ReplaceWhere(t, w.target(), "k IS NULL", ddl).Run(), contracts.WriteOutcome{Removed: 1})
		w.expect(contracts.Read{Connection: "catalog", Table: "t"}, "2|a", "6|c")
	}
}

func TestReplaceWhereRemovesAnotherProgramsTextOnlyWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.create("n int", "", func(table *contracts.CatalogTable) { table.Storage.Format = contracts.CSVFiles })
	w.Put("t/old.csv", "1\n2,a remark\n")
	w.refuse(connectortest.ReplaceWhere(t, w.target(), "n = 1", "n int", "SELECT 1"), "old.csv", "another program's text")
	outcome := connectortest.ReplaceWhere(t, w.target(), "n < 3", "n int", "SELECT 0").Run()
	connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1, Removed: 2})
	w.expect(contracts.Read{Connection: "catalog", Table: "t"}, "0")
}
