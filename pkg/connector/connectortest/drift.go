package connectortest

import (
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// RunDrift tests how a sink follows a change of the load's columns.
func RunDrift(t *testing.T, newTarget func(*testing.T) Target) {
	run(t, newTarget, map[string]func(*testing.T, Target){
		"columns are added and widened": columnsAreAddedAndWidened,
		"inferred types drift":          inferredTypesDrift,
		"a full decimal gains places":   fullDecimalGainsPlaces,
		"other changes fail":            otherChangesFail,
	})
}

// RunDatabaseDrift adds the cases for tables that users declare or comment on.
func RunDatabaseDrift(t *testing.T, newTarget func(*testing.T) Target) {
	run(t, newTarget, map[string]func(*testing.T, Target){
		"user's table evolves if asked": usersTableEvolvesIfAsked,
		"columns that an upsert lacks":  upsertKeepsColumnsItLacks,
		"mark outlasts the comment":     markOutlastsTheComment,
	})
}

// ExpectNotes wants all the words among the notes, or no notes if there are no words.
func ExpectNotes(t Tester, outcome contracts.WriteOutcome, words ...string) {
	t.Helper()
	if len(words) == 0 && len(outcome.Notes) > 0 {
		t.Errorf("unexpected notes: %q", outcome.Notes)
	}
	for _, word := range words {
		if !strings.Contains(strings.Join(outcome.Notes, "\n"), word) {
			t.Errorf("the notes lack %q: %q", word, outcome.Notes)
		}
	}
}

func columnsAreAddedAndWidened(t *testing.T, tg Target) {
	const big = "5000000000"
	keptByMode := map[contracts.WriteMode]string{
		contracts.Append:              "1\t1\t\\N\n2\t2\t\\N\n",
		contracts.OverwritePartitions: "1\t1\t\\N\n",
		contracts.Overwrite:           "",
	}
	for mode, kept := range keptByMode {
		for ddl, id := range map[string]string{"id int, p int, note string": "3", "id bigint, p bigint, note string": big} {
			Must(t, tg.Drop(t.Context()))
			load := func(mode contracts.WriteMode, ddl, rows string) *Load {
				l := NewLoad(t, tg, mode, ddl, rows)
				l.Write.OrderBy, l.Write.PartitionBy = []string{"id"}, []string{"p"}
				return l
			}
			load(contracts.Append, "id int, p int", "VALUES (1, 1), (2, 2)").Run()
			cancelled, l := load(mode, ddl, "SELECT "+id+", 2, 'new'"), load(mode, ddl, "SELECT "+id+", 2, 'new'")
			Must(t, cancelled.UpToPublish())
			Must(t, cancelled.Discard())
			tg.Expect(t, "SELECT * FROM t ORDER BY id", "1\t1\n2\t2")
			Must(t, l.UpToPublish())
			for range 2 {
				outcome, err := l.Publish()
				Must(t, err)
				ExpectNotes(t, outcome, `added the column "note"`)
				if id == big {
					ExpectNotes(t, outcome, `widened the column "id"`)
				}
			}
			Must(t, l.Discard())
			tg.Expect(t, "SELECT id, p, note FROM t ORDER BY id", kept+id+"\t2\tnew")
			ExpectNotes(t, load(mode, ddl, "SELECT 4, 4, 'next'").Run())
			tg.ExpectTables(t, "t")
		}
	}
}

func inferredTypesDrift(t *testing.T, tg Target) {
	for _, c := range []struct{ first, before, second, after, note, check string }{
		{
			"bigint", "9223372036854775807", "decimal(18,2)", "1.25", "widened",
			"min(c) = 1.25 AND CAST(max(c) AS VARCHAR) LIKE '9223372036854775807%'",
		},
		{"bigint", "1", "decimal(18,2)", "2", "", "sum(c) = 3"},
		{"decimal(18,2)", "1.25", "bigint", "2", "", "sum(c) = 3.25"},
		{"decimal(18,2)", "1.25", "decimal(18,3)", "1.125", "widened", "sum(c) = 2.375"},
		{"float", "0.5", "double", "1e300", "widened", "min(c) = 0.5 AND max(c) = 1e300"},
		{
			"date", "'1900-01-01'", "timestamp", "'2024-01-01 10:00:00+00'", "widened",
			"CAST(min(c) AS VARCHAR) LIKE '1900-01-01 00:00:00%' AND max(hour(c)) = 10",
		},
		{"string", "NULL", "decimal(18,2)", "1.25", "only NULL", "sum(c) = 1.25"},
		{"void", "NULL", "array<int>", "[7]", "only NULL", "max(c[1]) = 7"},
		{"string", "'007'", "bigint", "8", "", "min(c) = '007' AND max(c) = '8'"},
		{"date", "'2024-01-01'", "string", "NULL", "", "count(c) = 1"},
		{"array<int>", "[1]", "array<bigint>", "[5000000000]", "widened", "sum(c[1]) = 5000000001"},
		{"struct<a:int>", "{a: 1}", "struct<b:string,a:int>", "{b: 'x', a: 2}", "widened", "sum(c.a) = 3 AND count(c.b) = 1"},
	} {
		if tg.asJSON(t, c.second) {
			continue
		}
		t.Run(c.first+" then "+c.second, func(t *testing.T) {
			Must(t, tg.Drop(t.Context()))
			NewLoad(t, tg, contracts.Append, "id int, c "+c.first, "SELECT 1, "+c.before).Run()
			outcome := NewLoad(t, tg, contracts.Append, "id int, c "+c.second, "SELECT 2, "+c.after).Run()
			ExpectNotes(t, outcome, strings.Fields(c.note)...)
			tg.Expect(t, "SELECT count(*), CASE WHEN "+c.check+" THEN 'exact' END FROM t", "2\texact")
		})
	}
}

func otherChangesFail(t *testing.T, tg Target) {
	NewLoad(t, tg, contracts.Append, "id int, amount bigint", "SELECT 1, 2").Run()
	for _, c := range []struct {
		policy          contracts.SchemaChange
		ddl, row, shown string
	}{
		{"", "id bigint, amount string, note string", "1, 'many', 'x'", `~ "amount" is string in the rows`},
		{"", "id int, amount date", "1, '2024-01-01'", `~ "amount" is date in the rows`},
		{"", "id int, amount double", "1, 0.5", `"0.5"`},
		{"", "id int, total bigint", "1, 2", `- "amount"`},
		{contracts.FailOnChange, "id int, amount bigint, note string", "1, 2, 'x'", `+ "note" is string in the rows`},
		{contracts.FailOnChange, "id bigint, amount bigint", "5000000000, 2", "5000000000"},
	} {
		l := NewLoad(t, tg, contracts.Overwrite, c.ddl, "SELECT "+c.row)
		l.Write.OnSchemaChange = c.policy
		_, err := l.Try()
		MustMention(t, err, c.shown)
		tg.Expect(t, "SELECT * FROM t", "1\t2")
	}
	tg.ExpectTables(t, "t")
}

func usersTableEvolvesIfAsked(t *testing.T, tg Target) {
	tg.Create(t, "small UInt8, n Int16 DEFAULT 7 COMMENT 'a, (b'", "small UTINYINT, n SMALLINT DEFAULT 7")
	tg.Ask(t, "INSERT INTO t (small) VALUES (1)")
	l := NewLoad(t, tg, contracts.Append, "small bigint, n bigint, note string", "SELECT 2, 3, 'a'",
		"SELECT 3, 70000, 'b'")
	MustMention(t, l.Prepare(), `+ "note"`, "on_schema_change: evolve")
	l.Write.OnSchemaChange = contracts.Evolve
	outcome := l.Run()
	ExpectNotes(t, outcome, `widened the column "n"`, `added the column "note"`)
	if len(outcome.Notes) != 2 {
		t.Errorf("a column whose values fit was changed: %q", outcome.Notes)
	}
	tg.Ask(t, "INSERT INTO t (small) VALUES (4)")
	tg.Expect(t, "SELECT * FROM t ORDER BY 1", "1\t7\t\\N\n2\t3\ta\n3\t70000\tb\n4\t7\t\\N")
	MustMention(t, NewLoad(t, tg, contracts.Append, "small int, more int").Prepare(), `+ "more"`)
}

func markOutlastsTheComment(t *testing.T, tg Target) {
	NewLoad(t, tg, contracts.Append, "a int", "SELECT 1").Run()
	tg.Ask(t, tg.Pick("ALTER TABLE t MODIFY COMMENT 'mine'", "COMMENT ON TABLE t IS 'mine'"))
	NewLoad(t, tg, contracts.Overwrite, "a int", "SELECT 1").Run()
	NewLoad(t, tg, contracts.Overwrite, "a bigint", "SELECT 1").Run()
	ExpectNotes(t, NewLoad(t, tg, contracts.Append, "a bigint, b int", "SELECT 1, 2").Run(), `added the column "b"`)
	tg.Expect(t, tg.Pick("SELECT comment FROM system.tables WHERE database = currentDatabase()",
		"SELECT comment FROM duckdb_tables() WHERE table_name = 't'"), "mine")
}

// fullDecimalGainsPlaces has the types of PostgreSQL's averages, whose decimals vary from night to night.
func fullDecimalGainsPlaces(t *testing.T, tg Target) {
	const third = "0.33333333333333333333"
	load := func(scale, value string) *Load {
		return NewLoad(t, tg, contracts.Append, "n decimal(38,"+scale+")", "SELECT '"+value+"'")
	}
	load("18", "2.5").Run()
	ExpectNotes(t, load("20", "1").Run())
	ExpectNotes(t, load("20", third).Run(), `widened the column "n"`)
	ExpectNotes(t, load("18", "99999999999999999").Run())
	_, err := load("24", "0.000033333333333333333333").Try()
	MustMention(t, err, `"n"`, "99999999999999999")
	tg.Expect(t, "SELECT count(*), sum(n) - 99999999999999999 FROM t", "4\t3.83333333333333333333")
}
