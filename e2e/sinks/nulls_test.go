package sinks_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

const (
	tagged   = "id int, tags array<string>"
	tagsByID = "SELECT id, tags FROM t ORDER BY id"
)

// expectRead compares a query's answer over the rows that Millrace reads from t.
func expectRead(t *testing.T, tg connectortest.Target, ddl, query, want string) {
	t.Helper()
	expectTypes(t, tg, contracts.Read{Table: "t"}, ddl).Expect(t, query, want)
}

func TestNullArraysAndMapsAreMarkedInHiddenColumns(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		const ddl = "id int, `A.b` array<array<int>>, m map<int,struct<l:array<int>>>"
		connectortest.NewLoad(t, tg, contracts.Append, ddl, "SELECT 1, [[]], MAP {}").Run()
		tg.Expect(t, "SELECT count() FROM system.columns WHERE database = currentDatabase()", "3")

		outcome := connectortest.NewLoad(t, tg, contracts.Append, ddl,
			"SELECT 2, [], MAP {}", "SELECT 3, NULL, NULL", "SELECT 4, [[], NULL, [1]], MAP {1: {l: []}, 2: {l: NULL}}").Run()
		if len(outcome.Notes) != 4 {
			t.Errorf("want a note for each hidden column: %q", outcome.Notes)
		}
		// Other clients see and fill the table as before.
		tg.Ask(t, "INSERT INTO t SETTINGS async_insert = 0 VALUES (5, [[]], {})")
		tg.Expect(t, "SELECT * FROM t WHERE _millrace_null_m", "3\t[]\t{}")
		expectRead(t, tg, ddl, "SELECT * FROM t ORDER BY id",
			"1\t[[]]\t{}\n2\t[]\t{}\n3\t\\N\t\\N\n4\t[[], NULL, [1]]\t{1={'l': []}, 2={'l': NULL}}\n5\t[[]]\t{}")

		tg.Ask(t, "ALTER TABLE t UPDATE `A.b` = [[7]] WHERE id = 3 SETTINGS mutations_sync = 1")
		expectRead(t, tg, ddl, `SELECT "A.b" FROM t WHERE id = 3`, "[[7]]")
		expectTypes(t, tg, contracts.Read{Query: "SELECT m, _millrace_null_m FROM t WHERE id = 3"}, "m map<int,struct<l:array<int>>>").
			Expect(t, "SELECT m FROM t", `\N`)
	})
}

func TestNullArraysSurviveEveryWayOfWriting(t *testing.T) {
	tg := native(t)
	connectortest.NewLoad(t, tg, contracts.Append, "id int, tags void", "SELECT 1, NULL").Run()
	connectortest.NewLoad(t, tg, contracts.Append, tagged, "VALUES (2, []), (3, [])").Run()
	expectRead(t, tg, tagged, tagsByID, "1\t\\N\n2\t[]\n3\t[]")

	connectortest.Upsert(t, tg, "id", tagged, "VALUES (2, NULL), (4, NULL)").Run()
	const wider = "id bigint, tags array<string>"
	connectortest.Upsert(t, tg, "id", wider, "VALUES (4, [])").Run()
	expectRead(t, tg, wider, tagsByID, "1\t\\N\n2\t\\N\n3\t[]\n4\t[]")

	tg.Ask(t, "CREATE MATERIALIZED VIEW copy ENGINE = MergeTree ORDER BY () AS SELECT * FROM t")
	byOwner := tg
	byOwner.Sink = open(t, server.Native)
	byOwner.Write.Table = tg.Ask(t, "SELECT currentDatabase()") + ".t"
	connectortest.NewLoad(t, byOwner, contracts.Append, wider, "VALUES (5, NULL)").Run()
	expectRead(t, tg, wider, "SELECT tags FROM t WHERE id = 5", `\N`)
	tg.Expect(t, "SELECT * FROM copy", "5\t[]")
}

func TestNullArrayIsRefusedInATableThatKeepsItsDefinition(t *testing.T) {
	tg := native(t)
	tg.Create(t, "id Int32, tags Array(String) DEFAULT ['usual'], n Nullable(Int32)", "")
	l := connectortest.NewLoad(t, tg, contracts.Append, tagged, "VALUES (1, NULL)")
	_, err := l.Try()
	mustMention(t, err, `column "tags": NULL`, "coalesce(x, array())", "on_schema_change: evolve")

	l.Write.OnSchemaChange = contracts.Evolve
	l.Run()
	connectortest.NewLoad(t, tg, contracts.Append, tagged, "VALUES (2, NULL), (3, [])").Run()
	// A replaced row keeps the columns that the rows lack, and so its NULL.
	connectortest.Upsert(t, tg, "id", "id int, n int", "VALUES (1, 7)").Run()
	expectRead(t, tg, tagged+", n int", tagsByID, "1\t\\N\n2\t\\N\n3\t[]")
}

func TestAnyModeAddsTheHiddenColumn(t *testing.T) {
	tg := native(t)
	for mode, want := range map[contracts.WriteMode]string{
		contracts.Upsert: "1\t\\N\n2\t[]\n3\t\\N", contracts.OverwritePartitions: "1\t\\N\n2\t[]\n3\t\\N", contracts.Overwrite: "1\t\\N\n3\t\\N",
	} {
		must(t, tg.Drop(t.Context()))
		for _, rows := range []string{"VALUES (1, []), (2, [])", "VALUES (1, NULL), (3, NULL)"} {
			l := connectortest.NewLoad(t, tg, mode, tagged, rows)
			l.Write.PartitionBy = []string{"id"}
			if mode == contracts.Upsert {
				l.Write.Key = []string{"id"}
			}
			l.Run()
		}
		expectRead(t, tg, tagged, tagsByID, want)
	}
	expectTypes(t, tg, contracts.Read{Query: "SELECT id, _millrace_null_tags FROM t"}, "id int, _millrace_null_tags boolean")
	_, err := connectortest.NewLoad(t, tg, contracts.Append, tagged+", _millrace_null_x int", "VALUES (1, [], 1)").Try()
	mustMention(t, err, `"_millrace_null_x"`, "rename it")
}

func TestNullArrayIsRefusedAsAKey(t *testing.T) {
	_, err := connectortest.Upsert(t, native(t), "tags", tagged, "VALUES (1, NULL), (2, [])").Try()
	mustMention(t, err, `column "tags": NULL`, "coalesce(x, array())")
}

func TestStoredStructsStayNullWhenTheirColumnGetsItsType(t *testing.T) {
	tg := native(t)
	connectortest.NewLoad(t, tg, contracts.Append, "id int, s void", "SELECT 1, NULL").Run()
	const ddl = "id int, s struct<a:int>"
	connectortest.NewLoad(t, tg, contracts.Append, ddl, "SELECT 2, {a: NULL}").Run()
	expectRead(t, tg, ddl, "SELECT s FROM t ORDER BY id", "\\N\n{'a': NULL}")
}
