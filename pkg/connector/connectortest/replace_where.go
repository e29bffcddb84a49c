package connectortest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// RunReplaceWhere has the cases for a sink that can replace the rows which meet a condition. A sink that
// shares most of that work with another may name the only cases to run.
func RunReplaceWhere(t *testing.T, newTarget func(*testing.T) Target, only ...string) {
	cases := map[string]func(*testing.T, Target){
		"the last three days":        lastThreeDays,
		"conditions match a model":   conditionsMatchAModel,
		"other days are loaded too":  otherDaysLoadedMeanwhile,
		"a failure changes nothing":  failedReplaceChangesNothing,
		"stored types are the judge": storedTypesAreTheJudge,
		"the table gains columns":    replaceWithNewColumns,
	}
	maps.DeleteFunc(cases, func(name string, _ func(*testing.T, Target)) bool {
		return len(only) > 0 && !slices.Contains(only, name)
	})
	run(t, newTarget, cases)
}

// ReplaceWhere is a load of a run whose date is 2024-03-01, at noon in UTC.
func ReplaceWhere(t Tester, tg Target, where, ddl string, chunks ...string) *Load {
	t.Helper()
	l := NewLoad(t, tg, contracts.ReplaceWhere, ddl, chunks...)
	l.Write.Where = where
	l.Evaluation = connector.Evaluation{
		Params: map[string]contracts.Param{"run_date": {Type: contracts.Of(contracts.Date), Text: "2024-03-01"}},
		ANSI:   true, Now: time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC),
	}
	return l
}

const allNumbers = "SELECT n FROM t ORDER BY n"

func lastThreeDays(t *testing.T, tg Target) {
	for _, partitionBy := range [][]string{nil, {"month"}} {
		Must(t, tg.Drop(t.Context()))
		load := func(where string, chunks ...string) *Load {
			l := ReplaceWhere(t, tg, where, "n int, day date, month int", chunks...)
			l.Write.PartitionBy = partitionBy
			return l
		}
		first := load("true", "VALUES (1, '2024-01-31', 1), (2, '2024-02-27', 2), (3, '2024-02-28', 2)",
			"VALUES (4, '2024-02-29', 2), (5, '2024-03-01', 3), (6, NULL, 2)")
		ExpectOutcome(t, first.Run(), contracts.WriteOutcome{Created: true, Added: 6})

		// March loses its only row, and the row without a day stays.
		const recent = "day > date_sub(:run_date, 3)"
		l := load(recent, "SELECT 7, '2024-02-28', 2", "SELECT 8, '2024-02-29', 2")
		for _, phase := range []func() error{l.Prepare, l.Stage, l.Stage, l.Seal, l.Seal} {
			Must(t, phase())
		}
		tg.Expect(t, allNumbers, "1\n2\n3\n4\n5\n6")
		for range 2 {
			outcome, err := l.Publish()
			Must(t, err)
			ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 2, Removed: 3})
			tg.Expect(t, allNumbers, "1\n2\n6\n7\n8")
		}
		Must(t, l.Discard())

		ExpectOutcome(t, load("day = current_date()", "SELECT 9, '2024-03-01', 3").Run(), contracts.WriteOutcome{Added: 1})
		ExpectOutcome(t, load("day IS NULL OR month(day) = 1").Run(), contracts.WriteOutcome{Removed: 2})
		ExpectOutcome(t, load("year(day) = 2020").Run(), contracts.WriteOutcome{})
		tg.Expect(t, allNumbers, "2\n7\n8\n9")
		ExpectOutcome(t, load(":run_date > '2024-01-01'").Run(), contracts.WriteOutcome{Removed: 4})
		ExpectOutcome(t, load("month = 1", "SELECT 10, NULL, 1").Run(), contracts.WriteOutcome{Added: 1})
		tg.Expect(t, allNumbers, "10")
		tg.ExpectTables(t, "t")
	}
}

// modelRow has nil for NULL.
type modelRow struct {
	n      int
	shop   *string
	hour   *int // since midnight of 2024-03-30 in UTC. Berlin's clocks go forward 25 hours later.
	cents  *int
	bucket int
}

func (r modelRow) values() string {
	shop, at, price := "NULL", "NULL", "NULL"
	if r.shop != nil {
		shop = "'" + strings.ReplaceAll(*r.shop, "'", "''") + "'"
	}
	if r.hour != nil {
		at = time.Date(2024, 3, 30, *r.hour, 0, 0, 0, time.UTC).Format("'2006-01-02 15:04:05-07'")
	}
	if r.cents != nil {
		price = fmt.Sprintf("%d.%02d", *r.cents/100, *r.cents%100)
	}
	return fmt.Sprintf("(%d, %s, %s, %s, %d)", r.n, shop, at, price, r.bucket)
}

// modelTest is a condition with its meaning. Only AND and OR join them, so that NULL can count as false.
type modelTest struct {
	sql   string
	holds func(modelRow) bool
}

func modelTests() []modelTest {
	shop := func(sql string, holds func(string) bool) modelTest {
		return modelTest{sql, func(r modelRow) bool { return r.shop != nil && holds(*r.shop) }}
	}
	hours := func(sql string, first, last int) modelTest {
		return modelTest{sql, func(r modelRow) bool { return r.hour != nil && first <= *r.hour && *r.hour <= last }}
	}
	return []modelTest{
		shop("shop = 'a'", func(s string) bool { return s == "a" }),
		shop("shop <> 'A'", func(s string) bool { return s != "A" }),
		shop("shop > 'a'", func(s string) bool { return s > "a" }),
		shop(`shop IN ('a ', 'it\'s \\')`, func(s string) bool { return s == "a " || s == `it's \` }),
		shop("NOT (upper(shop) LIKE 'A%')", func(s string) bool { return !strings.HasPrefix(strings.ToUpper(s), "A") }),
		hours("to_date(seen) = '2024-03-31'", 23, 45),
		hours("seen >= '2024-03-31 03:00:00'", 25, 99),
		hours("date_format(seen, 'yyyy-MM') = '2024-03'", 0, 45),
		{"shop IS NULL", func(r modelRow) bool { return r.shop == nil }},
		{"price BETWEEN 0.1 AND 2", func(r modelRow) bool { return r.cents != nil && *r.cents >= 10 && *r.cents <= 200 }},
		{"coalesce(price, 0) < 0.095", func(r modelRow) bool { return r.cents == nil || *r.cents < 10 }},
		{"bucket = 1", func(r modelRow) bool { return r.bucket == 1 }},
		{"n % 3 = 0", func(r modelRow) bool { return r.n%3 == 0 }},
	}
}

func valueOrNull[T any](random *rand.Rand, values ...T) *T {
	at := random.IntN(len(values) + 1)
	if at == len(values) {
		return nil
	}
	return &values[at]
}

// conditionsMatchAModel uses each test once, alone or joined with another.
func conditionsMatchAModel(t *testing.T, tg Target) {
	random := rand.New(rand.NewPCG(23, 23))
	tests := modelTests()
	var model []modelRow
	everything := modelTest{"true", func(modelRow) bool { return true }}
	for night, test := range append([]modelTest{everything}, tests...) {
		own, other := test, tests[random.IntN(len(tests))]
		switch night % 4 {
		case 2:
			test = modelTest{own.sql + " AND " + other.sql, func(r modelRow) bool { return own.holds(r) && other.holds(r) }}
		case 3:
			test = modelTest{own.sql + " OR " + other.sql, func(r modelRow) bool { return own.holds(r) || other.holds(r) }}
		}
		stored := len(model)
		model = slices.DeleteFunc(model, test.holds)
		want := contracts.WriteOutcome{Created: night == 0, Removed: int64(stored - len(model))}
		var values, chunks, numbers []string
		for i := range 80 {
			row := modelRow{
				n: 100*night + i, shop: valueOrNull(random, "a", "A", "a ", "á", "B", "", `it's \`), bucket: random.IntN(3),
				hour: valueOrNull(random, 22, 23, 24, 25, 45, 46), cents: valueOrNull(random, 9, 10, 200, 201),
			}
			if test.holds(row) {
				model = append(model, row)
				values = append(values, row.values())
				want.Added++
			}
		}
		if len(values) > 0 {
			chunks = []string{"VALUES " + strings.Join(values, ", ")}
		}
		l := ReplaceWhere(t, tg, test.sql, "n int, shop string, seen timestamp, price decimal(5,2), bucket int", chunks...)
		l.Timezone = "Europe/Berlin"
		l.Write.PartitionBy = []string{"bucket"}
		t.Log(test.sql)
		ExpectOutcome(t, l.Run(), want)
		for _, row := range model {
			numbers = append(numbers, fmt.Sprint(row.n))
		}
		tg.Expect(t, allNumbers, strings.Join(numbers, "\n"))
	}
}

// otherDaysLoadedMeanwhile has the loads of a backfill, which stage side by side and then take turns.
func otherDaysLoadedMeanwhile(t *testing.T, tg Target) {
	const ddl = "n int, day date"
	NewLoad(t, tg, contracts.Append, ddl, "VALUES (1, '2024-01-01'), (2, '2024-01-02'), (3, '2024-01-03')").Run()
	slow := ReplaceWhere(t, tg, "day = '2024-01-01'", ddl, "SELECT 4, '2024-01-01'")
	Must(t, slow.Prepare())
	Must(t, slow.Stage())
	ReplaceWhere(t, tg, "day = '2024-01-02'", ddl, "SELECT 5, '2024-01-02'").Run()
	NewLoad(t, tg, contracts.Append, ddl, "VALUES (6, '2024-01-01'), (7, '2024-01-03')").Run()
	Must(t, slow.Seal())
	outcome, err := slow.Publish()
	Must(t, err)
	ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1, Removed: 2})
	Must(t, slow.Discard())
	tg.Expect(t, allNumbers, "3\n4\n5\n7")
	tg.ExpectTables(t, "t")
}

func failedReplaceChangesNothing(t *testing.T, tg Target) {
	NewLoad(t, tg, contracts.Append, "n int, code string", "VALUES (1, '1'), (2, 'two')").Run()
	tooLarge := ReplaceWhere(t, tg, "code = '1'", "n bigint, code string", "SELECT 3, '1'", "SELECT 3000000000, '1'")
	tooLarge.Write.OnSchemaChange = contracts.FailOnChange
	_, err := tooLarge.Try()
	MustMention(t, err, "3000000000")
	_, err = ReplaceWhere(t, tg, "CAST(code AS INT) = 1", "n int, code string", "SELECT 3, '1'").Try()
	MustMention(t, err, "where", "CAST_INVALID_INPUT", "two")
	tg.Expect(t, allNumbers, "1\n2")
	tg.ExpectTables(t, "t")
}

// storedTypesAreTheJudge loads text into a column of numbers. As text, '9' is above '10'.
func storedTypesAreTheJudge(t *testing.T, tg Target) {
	NewLoad(t, tg, contracts.Append, "n int, size int", "VALUES (1, 9), (2, 20)").Run()
	load := func(chunk string) *Load {
		l := ReplaceWhere(t, tg, "size > '10'", "n int, size string", chunk)
		l.Write.OnSchemaChange = contracts.FailOnChange
		return l
	}
	ExpectOutcome(t, load("SELECT 3, '30'").Run(), contracts.WriteOutcome{Added: 1, Removed: 1})
	_, err := load("SELECT 4, '9'").Try()
	MustMention(t, err, "does not meet", `size = "9"`, `n = "4"`, "stored as")
	tg.Expect(t, allNumbers, "1\n3")
	tg.ExpectTables(t, "t")
}

func replaceWithNewColumns(t *testing.T, tg Target) {
	NewLoad(t, tg, contracts.Append, "n int", "VALUES (1), (2), (3)").Run()
	evolve := func(where, ddl, chunk string) contracts.WriteOutcome {
		l := ReplaceWhere(t, tg, where, ddl, chunk)
		l.Write.OnSchemaChange = contracts.Evolve
		return l.Run()
	}
	ExpectOutcome(t, evolve("tag = 'x' OR tag IS NULL AND n = 2", "n int, tag string", "SELECT 4, 'x'"),
		contracts.WriteOutcome{Added: 1, Removed: 1})
	tg.Expect(t, "SELECT n, tag FROM t ORDER BY n", "1\t\\N\n3\t\\N\n4\tx")
	if tg.FixedTypes {
		return
	}
	ExpectOutcome(t, evolve("abs(n) > 3", "n bigint, tag string", "SELECT 5000000000, 'y'"),
		contracts.WriteOutcome{Added: 1, Removed: 1})
	tg.Expect(t, "SELECT n, tag FROM t ORDER BY n", "1\t\\N\n3\t\\N\n5000000000\ty")
	tg.ExpectTables(t, "t")
}
