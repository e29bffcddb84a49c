package connectortest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// RunRemovals has the cases for an upsert whose rows may remove their key. See contracts.MarkColumn.
func RunRemovals(t *testing.T, newTarget func(*testing.T) Target) {
	run(t, newTarget, map[string]func(*testing.T, Target){
		"marked rows remove their keys":      markedRowsRemoveKeys,
		"a marked row's values mean nothing": markedValuesMeanNothing,
		"repeated keys":                      repeatedMarkedKeys,
		"match a model":                      removalsMatchAModel,
	})
}

// Marked is an upsert by id, into a table partitioned by p. The last value of each row is its mark.
func Marked(t Tester, tg Target, ddl string, chunks ...string) *Load {
	t.Helper()
	l := Upsert(t, tg, "id", ddl+", "+contracts.MarkColumn+" tinyint", chunks...)
	l.Write.PartitionBy = []string{"p"}
	return l
}

func markedRowsRemoveKeys(t *testing.T, tg Target) {
	const ddl, all = "id int, p int, v string", "SELECT * FROM t ORDER BY id"
	first := Marked(t, tg, ddl, "VALUES (1, 1, 'a', 0), (2, 1, 'b', 0), (9, 9, 'never', 1)",
		"VALUES (3, 2, 'c', 0), (4, 3, 'd', 0), (NULL, 3, 'e', 0)", "VALUES (8, NULL, NULL, 2)")
	ExpectOutcome(t, first.Run(), contracts.WriteOutcome{Created: true, Added: 5})

	mixed := Marked(t, tg, ddl, "VALUES (1, 7, 'x', 1), (2, 1, 'B', 0), (7, 1, 'x', 1)", "VALUES (3, NULL, NULL, 2)")
	Must(t, mixed.UpToPublish())
	for range 2 {
		outcome, err := mixed.Publish()
		Must(t, err)
		ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1, Removed: 3})
	}
	Must(t, mixed.Discard())
	tg.Expect(t, all, "2\t1\tB\n4\t3\td\n\\N\t3\te")

	ExpectOutcome(t, Marked(t, tg, ddl, "VALUES (7, 1, 'x', 1)").Run(), contracts.WriteOutcome{})
	ExpectOutcome(t, Marked(t, tg, ddl, "VALUES (NULL, 1, 'x', 1)").Run(), contracts.WriteOutcome{Removed: 1})
	wider := Marked(t, tg, "id bigint, p int, v string, n int", "VALUES (4, 1, 'x', 1, 1), (5000000000, 1, 'f', 2, 0)")
	ExpectOutcome(t, wider.Run(), contracts.WriteOutcome{Added: 1, Removed: 1})
	tg.Expect(t, all, "2\t1\tB\t\\N\n5000000000\t1\tf\t2")

	refresh := Marked(t, tg, "id bigint, p int, v string, n int", "VALUES (2, 1, 'x', 1, 1), (6, 1, 'g', 3, 0)")
	refresh.Write.Mode = contracts.Overwrite
	ExpectOutcome(t, refresh.Run(), contracts.WriteOutcome{Added: 1, Removed: 2})
	last := Marked(t, tg, "id bigint, p int, v string, n int", "VALUES (6, NULL, NULL, NULL, 1)")
	ExpectOutcome(t, last.Run(), contracts.WriteOutcome{Removed: 1})
	tg.Expect(t, "SELECT count(*) FROM t", "0")
	tg.ExpectTables(t, "t")
}

func markedValuesMeanNothing(t *testing.T, tg Target) {
	Marked(t, tg, "id int, p int, n tinyint", "VALUES (1, 1, 1, 0), (2, 1, 2, 0)").Run()
	load := func(rows string) *Load {
		l := Marked(t, tg, "id int, p int, n bigint", rows)
		l.Write.OnSchemaChange = contracts.FailOnChange
		return l
	}
	load("VALUES (1, NULL, 5000000000, 1), (3, 1, 3, 0)").Run()
	_, err := load("VALUES (2, 1, 0, 1), (4, 1, 5000000000, 0)").Try()
	MustMention(t, err, `"n"`, "5000000000")
	tg.Expect(t, "SELECT * FROM t ORDER BY id", "2\t1\t2\n3\t1\t3")
}

// RunDeclaredRemovals is the case of a table that its user declares, with columns that take no NULL and one that the
// load lacks.
func RunDeclaredRemovals(t *testing.T, tg Target) {
	tg.Create(t, "id Int32, version Int32, v Int32, note String DEFAULT 'none'",
		"id INTEGER NOT NULL, version INTEGER NOT NULL, v INTEGER NOT NULL, note VARCHAR(9) DEFAULT 'none'")
	tg.Ask(t, "INSERT INTO t VALUES (0, 5, 0, 'zero'), (1, 5, 1, 'one'), (2, 5, 2, 'two'), (2, 5, 2, 'again'), "+
		"(3, 5, 3, 'three'), (4, -1, 4, 'four')")
	l := Marked(t, tg, "id int, version int, v int", "VALUES (1, NULL, NULL, 2), (2, 5, NULL, 1), (3, 6, 30, 0), "+
		"(4, NULL, NULL, 1), (NULL, 9, NULL, 1)")
	l.Write.PartitionBy = nil
	l.Write.LatestBy = []string{"version"}
	if outcome := l.Run(); outcome.Added != 1 || outcome.Removed != 4 {
		t.Errorf("the outcome is %+v", outcome)
	}
	tg.Expect(t, "SELECT * FROM t ORDER BY id", "0\t5\t0\tzero\n3\t6\t30\tthree\n4\t-1\t4\tfour")
}

func repeatedMarkedKeys(t *testing.T, tg Target) {
	load := func(latestBy string, chunks ...string) *Load {
		l := Marked(t, tg, "id int, p int, version int", chunks...)
		l.Write.LatestBy = strings.Fields(latestBy)
		return l
	}
	outcome := load("version",
		"VALUES (1, 1, 1, 1), (2, 1, 1, 0), (2, 2, 1, 0), (3, 1, 2, 1)",
		"VALUES (1, 1, 2, 0), (2, 1, 2, 1), (3, 2, 2, 1)").Run()
	ExpectNotes(t, outcome, "4 of the rows gave way")
	_, err := load("", "VALUES (77, 1, 1, 0), (77, 1, 1, 1)").Try()
	MustMention(t, err, "duplicate key", "77", "latest_by")
	_, err = load("version", "VALUES (77, NULL, 1, 0)", "VALUES (77, NULL, 1, 1)").Try()
	MustMention(t, err, "77", "tie in version")
	tg.Expect(t, "SELECT * FROM t", "1\t1\t2")
	tg.ExpectTables(t, "t")
}

func removalsMatchAModel(t *testing.T, tg Target) {
	type row struct{ partition, version int }
	random := rand.New(rand.NewPCG(23, 23))
	model := map[int]row{}
	for night := range 6 {
		var rows []string
		for _, id := range random.Perm(10)[:7] {
			if random.IntN(6) == 0 {
				rows = append(rows, fmt.Sprintf("(%d, NULL, NULL, %d)", id, contracts.Left))
				delete(model, id)
				continue
			}
			versions := random.Perm(5)[:1+random.IntN(2)]
			for _, version := range versions {
				fresh := row{partition: random.IntN(3), version: version}
				mark := []contracts.RowMark{contracts.Unmarked, contracts.Unmarked, contracts.Deleted}[random.IntN(3)]
				rows = append(rows, fmt.Sprintf("(%d, %d, %d, %d)", id, fresh.partition, version, mark))
				switch {
				case version < slices.Max(versions) || version < model[id].version:
				case mark == contracts.Deleted:
					delete(model, id)
				default:
					model[id] = fresh
				}
			}
		}
		l := Marked(t, tg, "id int, p int, version int", "VALUES "+strings.Join(rows, ", "))
		l.Write.LatestBy = []string{"version"}
		l.Run()
		var want []string
		for _, id := range slices.Sorted(maps.Keys(model)) {
			want = append(want, fmt.Sprintf("%d\t%d\t%d", id, model[id].partition, model[id].version))
		}
		if got := tg.Ask(t, "SELECT * FROM t ORDER BY id"); got != strings.Join(want, "\n") {
			t.Fatalf("night %d, after %s:\n got %q\nwant %q", night, rows, got, want)
		}
	}
}
