package connectortest

import (
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// RunDatabaseRowChanges has the further cases for a database, whose tables have types and rules of its own.
func RunDatabaseRowChanges(t *testing.T, newTarget func(*testing.T) Changing) {
	run(t, newTarget, map[string]func(*testing.T, Changing){
		"columns that are not set":   unsetColumnsStayExact,
		"values must fit":            changedValuesMustFit,
		"a value widens its column":  changeWidensAColumn,
		"another client's statement": otherClientsDuringAChange,
	})
}

func unsetColumnsStayExact(t *testing.T, c Changing) {
	c.Create(t,
		"id Int32, n Int32, fine DateTime64(9, 'UTC'), huge UInt128, note String DEFAULT 'none', "+
			"twice Int64 MATERIALIZED n * 2",
		"id INTEGER PRIMARY KEY, n INTEGER, fine TIMESTAMP_NS, huge UHUGEINT, note VARCHAR DEFAULT 'none', "+
			"twice BIGINT GENERATED ALWAYS AS (n * 2)")
	const exact = "2024-01-01 00:00:00.123456789\t340282366920938463463374607431768211455"
	c.Ask(t, "INSERT INTO t (id, n, fine, huge, note) VALUES "+
		"(1, 1, '2024-01-01 00:00:00.123456789', '340282366920938463463374607431768211455', 'one')")
	request := NewRequest(contracts.Read{Table: "t", ForChange: true}, Scratch(t))
	described, err := c.Reader.Source.Describe(InRun(t.Context()), request)
	Must(t, err)
	if defaulted := described.Deferred.Defaulted; !slices.Equal(defaulted, []string{"note", "twice"}) {
		t.Errorf("the columns %q have defaults", defaulted)
	}
	l := c.Change(t, "id int, n int, fine string, huge int, note string",
		"SELECT NULL, 5, NULL, NULL, 'set', "+Updating+" FROM t",
		"SELECT 2, 2, '2025-01-01 00:00:00', 7, NULL, "+Inserting)
	l.Write.Changes.Updated = []string{"N", "note"}
	l.Write.Changes.Inserted = []string{"id", "n", "fine", "huge"}
	l.Run()
	c.Expect(t, "SELECT id, note, twice FROM t ORDER BY id", "1\tset\t10\n2\tnone\t4")
	c.Expect(t, "SELECT fine, huge FROM t WHERE id = 1", exact)
}

func changedValuesMustFit(t *testing.T, c Changing) {
	c.Create(t, "id Int32, n Int16, kind Enum8('a' = 1)", "id INTEGER NOT NULL, n SMALLINT NOT NULL, kind ENUM('a')")
	c.Ask(t, "INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'a')")
	for chunk, words := range map[string][]string{
		"SELECT 70000, 'a', " + Updating + " FROM t": {`"n"`, "70000"},
		"SELECT NULL, 'a', " + Updating + " FROM t":  {`"n"`, "NULL"},
		"SELECT 3, 'a', " + Inserting:                {`"id"`, "no default"},
	} {
		_, err := c.Change(t, "n int, kind string", chunk).Try()
		MustMention(t, err, words...)
	}
	c.Change(t, "n int, kind string", "SELECT 70000, 'no label', "+Deleting+" FROM t WHERE id = 1").Run()
	c.Expect(t, "SELECT * FROM t", "2\t2\ta")
	c.ExpectTables(t, "t")
}

func changeWidensAColumn(t *testing.T, c Changing) {
	c.fill(t, []string{"p"}, "VALUES (1, 1, 'a'), (2, 1, 'b'), (3, 2, 'c'), (4, 3, 'd')")
	l := c.Change(t, "id bigint, tags array<int>", "SELECT 5000000000, NULL, "+Updating+" FROM t WHERE id = 1",
		"SELECT NULL, NULL, "+Deleting+" FROM t WHERE id = 3", "SELECT 6, [1], "+Inserting)
	l.Write.OnSchemaChange = contracts.Evolve
	expectCounts(t, l.Run(), 1, 1, 1)
	read, _, err := c.Read(t, contracts.Read{Table: "t"})
	Must(t, err)
	read.Expect(t, "SELECT id, v, tags FROM t WHERE id > 4 ORDER BY id", "6\t\\N\t[1]\n5000000000\ta\t\\N")
	c.Change(t, "v string", "SELECT 'z', "+Updating+" FROM t WHERE id > 6").Run()
	read, _, err = c.Read(t, contracts.Read{Table: "t"})
	Must(t, err)
	read.Expect(t, "SELECT string_agg(id || v, ' ' ORDER BY id), count(*) FILTER (id > 6 AND tags IS NULL) FROM t",
		"2b 4d 5000000000z\t1")
}

func otherClientsDuringAChange(t *testing.T, c Changing) {
	for _, statement := range []string{
		"DELETE FROM t WHERE id = 2",
		c.Pick("ALTER TABLE t UPDATE v = 'other' WHERE id = 2 SETTINGS mutations_sync = 1",
			"UPDATE t SET v = 'other' WHERE id = 2"),
		"TRUNCATE TABLE t",
	} {
		c.fill(t, []string{"p"}, "VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 2, 'c')")
		l := c.Change(t, changedColumns, "SELECT 4, 4, max(v), "+Inserting+" FROM t")
		c.Ask(t, statement)
		c.ExpectConflict(t, l)
	}
	l := c.Change(t, changedColumns, "SELECT 4, 4, 'd', "+Inserting)
	Must(t, c.Drop(t.Context()))
	_, err := l.Try()
	MustMention(t, err, "changed")
	c.ExpectTables(t, "")
}
