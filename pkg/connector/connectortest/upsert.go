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

// RunUpsert has the cases for a sink that can keep one row for each key.
func RunUpsert(t *testing.T, newTarget func(*testing.T) Target) {
	run(t, newTarget, map[string]func(*testing.T, Target){
		"night after night":         upsert,
		"large loads":               largeUpserts,
		"repeated keys":             repeatedKeys,
		"NULL keys match a model":   upsertsMatchAModel,
		"the stored row takes part": storedRowTakesPart,
		"latest_by matches a model": latestByMatchesAModel,
	})
}

// Upsert is a load by the key, whose columns are separated by spaces.
func Upsert(t Tester, tg Target, key, ddl string, chunks ...string) *Load {
	t.Helper()
	l := NewLoad(t, tg, contracts.Upsert, ddl, chunks...)
	l.Write.Key = strings.Fields(key)
	return l
}

func upsert(t *testing.T, tg Target) {
	for _, partitionBy := range [][]string{nil, {"p"}} {
		Must(t, tg.Drop(t.Context()))
		load := func(ddl string, chunks ...string) contracts.WriteOutcome {
			l := Upsert(t, tg, "ID", ddl, chunks...)
			l.Write.PartitionBy = partitionBy
			return l.Run()
		}
		const ddl, all = "id int, p int, v string", "SELECT * FROM t ORDER BY id"
		ExpectOutcome(t, load(ddl), contracts.WriteOutcome{Created: true})
		ExpectOutcome(t, load(ddl, "VALUES (1, 1, 'a'), (2, 1, 'b')", "VALUES (3, 2, 'c'), (4, 3, 'd')"),
			contracts.WriteOutcome{Added: 4})
		ExpectOutcome(t, load(ddl, "VALUES (2, 1, NULL), (5, 1, 'e')"), contracts.WriteOutcome{Added: 2, Removed: 1})
		ExpectOutcome(t, load(ddl, "VALUES (3, 4, 'moved')"), contracts.WriteOutcome{Added: 1, Removed: 1})
		ExpectOutcome(t, load(ddl), contracts.WriteOutcome{})
		tg.Expect(t, all, "1\t1\ta\n2\t1\t\\N\n3\t4\tmoved\n4\t3\td\n5\t1\te")
		ExpectOutcome(t, load(ddl+", n int", "VALUES (1, 1, 'A', 7)"), contracts.WriteOutcome{Added: 1, Removed: 1})
		ExpectOutcome(t, load("id bigint, p int, v string, n int", "VALUES (4, 1, 'D', 8), (5000000000, 1, 'f', 9)"),
			contracts.WriteOutcome{Added: 2, Removed: 1})
		tg.Expect(t, all, "1\t1\tA\t7\n2\t1\t\\N\t\\N\n3\t4\tmoved\t\\N\n4\t1\tD\t8\n5\t1\te\t\\N\n5000000000\t1\tf\t9")
		tg.ExpectTables(t, "t")
	}
}

// largeUpserts has more rows than a row group or a block.
func largeUpserts(t *testing.T, tg Target) {
	unit := int64(100_000)
	if tg.InRows {
		unit = 5_000
	}
	Upsert(t, tg, "id", "id int, n int", fmt.Sprintf("SELECT range, 1 FROM range(%d)", 3*unit)).Run()
	l := Upsert(t, tg, "id", "id bigint, n int, note string",
		fmt.Sprintf("SELECT %d + range // 2, 2 + range %% 2, 'x' FROM range(%d)", unit, 6*unit))
	l.Write.LatestBy = []string{"n"}
	ExpectOutcome(t, l.Run(), contracts.WriteOutcome{Added: 3 * unit, Removed: 2 * unit})
	tg.Expect(t, "SELECT count(*), count(DISTINCT id), sum(n), count(note) FROM t",
		fmt.Sprintf("%[1]d\t%[1]d\t%d\t%d", 4*unit, 10*unit, 3*unit))
}

func repeatedKeys(t *testing.T, tg Target) {
	const ddl, all = "id int, version int, v string", "SELECT * FROM t ORDER BY id"
	for _, mode := range []contracts.WriteMode{contracts.Upsert, contracts.Overwrite} {
		load := func(latestBy string, chunks ...string) *Load {
			l := Upsert(t, tg, "id", ddl, chunks...)
			l.Write.Mode, l.Write.LatestBy = mode, strings.Fields(latestBy)
			return l
		}
		l := load("version", "VALUES (1, 2, 'new'), (2, NULL, 'old'), (NULL, 1, 'same')",
			"VALUES (1, 1, 'old'), (1, 1, 'older'), (2, 0, 'new'), (NULL, 1, 'same')")
		outcome := l.Run()
		ExpectNotes(t, outcome, "4 of the rows gave way")
		if outcome.Added != 3 {
			t.Errorf("%s added %d rows", mode, outcome.Added)
		}
		_, err := load("", "SELECT 77, 1, 'a'", "SELECT 77, 1, 'a'").Try()
		MustMention(t, err, "duplicate key", "77", "latest_by")
		_, err = load("version", "SELECT 77, 1, 'a'", "SELECT 77, 1, NULL").Try()
		MustMention(t, err, "77", "tie in version")
		tg.Expect(t, all, "1\t2\tnew\n2\t0\tnew\n\\N\t1\tsame")
		tg.ExpectTables(t, "t")
	}
}

func upsertKeepsColumnsItLacks(t *testing.T, tg Target) {
	tg.Create(t, "id Nullable(Int32), v Int32, note String DEFAULT 'none', twice Int64 MATERIALIZED v * 2",
		"id INTEGER UNIQUE, v INTEGER, note VARCHAR DEFAULT 'none', twice BIGINT GENERATED ALWAYS AS (v * 2)")
	tg.Ask(t, "INSERT INTO t (id, v, note) VALUES (1, 1, 'one'), (2, 2, 'two'), (NULL, 0, 'old'), (NULL, 0, 'old')")
	ExpectOutcome(t, Upsert(t, tg, "id", "id bigint, v bigint", "VALUES (1, 10), (3, 30), (NULL, 5)").Run(),
		contracts.WriteOutcome{Added: 3, Removed: 3})
	tg.Expect(t, "SELECT id, v, note, twice FROM t ORDER BY id",
		"1\t10\tone\t20\n2\t2\ttwo\t4\n3\t30\tnone\t60\n\\N\t5\told\t10")
}

func upsertsMatchAModel(t *testing.T, tg Target) {
	random, model := rand.New(rand.NewPCG(9, 9)), map[string]string{}
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	for night := range 8 {
		rows := map[string]string{}
		for range 1 + random.IntN(6) {
			a := pick("NULL", "0", "1")
			if night%2 == 1 {
				a = pick("0", "1")
			}
			rows[a+", "+pick("NULL", "''", "'x'")] = fmt.Sprintf("%s, %d", pick("NULL", "0", "1", "2"), night)
		}
		var chunks, want []string
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			chunks, model[key] = append(chunks, "("+key+", "+rows[key]+")"), rows[key]
		}
		l := Upsert(t, tg, "a b", "a int, b string, p int, night int", "VALUES "+strings.Join(chunks, ", "))
		l.Write.PartitionBy = []string{"p"}
		l.Run()
		for key, row := range model {
			want = append(want, strings.NewReplacer(", ", "\t", "NULL", `\N`, "'", "").Replace(key+", "+row))
		}
		got := strings.Split(tg.Ask(t, "SELECT * FROM t"), "\n")
		slices.Sort(got)
		if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("night %d:\n got %q\nwant %q", night, got, want)
		}
	}
}
