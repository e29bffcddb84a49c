package duckdb_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func changing(t *testing.T) connectortest.Changing { return newTarget(t).Changing() }

func TestRowChanges(t *testing.T) {
	connectortest.RunRowChanges(t, changing)
	connectortest.RunDatabaseRowChanges(t, changing)
}

func TestRowIDsSurviveACheckpoint(t *testing.T) {
	c := changing(t)
	connectortest.NewLoad(t, c.Target, contracts.Append, "id int, n int", "SELECT range, 0 FROM range(260000)").Run()
	// The DELETE leaves room to merge the row groups, which the index prevents until it is dropped.
	c.Ask(t, "CREATE INDEX i ON t (n); DELETE FROM t WHERE id % 100 > 0")
	l := c.Change(t, "n int", "SELECT id, "+connectortest.Updating+" FROM t WHERE id >= 250000")
	const lastRowID = "SELECT max(rowid) FROM t"
	before := c.Ask(t, lastRowID)
	c.Ask(t, "DROP INDEX i; CHECKPOINT")
	if c.Ask(t, lastRowID) == before {
		t.Fatal("the checkpoint has moved no row")
	}
	l.Run()
	c.Expect(t, "SELECT count(*), count(*) FILTER (n = id AND id >= 250000), count(*) FILTER (n = 0) FROM t", "2600\t100\t2500")
}

func TestRowChangesWithAColumnNamedRowid(t *testing.T) {
	c := changing(t)
	c.Ask(t, "CREATE TABLE t AS FROM (VALUES (0, 'a'), (0, 'a'), (1, 'b')) AS rows(RowID, v)")
	c.Change(t, "v string", "SELECT 'x', "+connectortest.Updating+" FROM t WHERE v = 'a' LIMIT 1").Run()
	c.Expect(t, "SELECT * FROM t ORDER BY v", "0\ta\n1\tb\n0\tx")
}

func TestIDOfAnotherStateHitsNoRow(t *testing.T) {
	c := changing(t)
	c.Ask(t, "CREATE TABLE t AS SELECT 1 AS n")
	base := c.Change(t, "").Write.Changes.Base
	c.Ask(t, "UPDATE t SET n = 2")
	l := c.Change(t, "", "SELECT "+connectortest.Deleting+" FROM t WHERE n = 2")
	c.Ask(t, "UPDATE t SET n = 1")
	l.Write.Changes.Base = base
	c.ExpectConflict(t, l)
}
