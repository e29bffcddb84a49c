package connectortest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/millrace-etl/millrace/contracts"
)

// CountAndSum sums up the column that Numbers fills.
const CountAndSum = "SELECT count(*), sum(n) FROM t"

// ExpectOutcome compares all but the notes.
func ExpectOutcome(t *testing.T, got, want contracts.WriteOutcome) {
	t.Helper()
	got.Notes = nil
	if !cmp.Equal(got, want) {
		t.Errorf("outcome %+v, want %+v", got, want)
	}
}

// RunSink tests that a sink keeps the contract of connector.Sink. Each case gets a new target.
func RunSink(t *testing.T, newTarget func(*testing.T) Target) {
	run(t, newTarget, map[string]func(*testing.T, Target){
		"create, append, overwrite":    createAppendOverwrite,
		"overwrite partitions":         overwritePartitions,
		"every call can be repeated":   everyCallCanBeRepeated,
		"nothing shows before publish": nothingShowsBeforePublish,
		"target changes meanwhile":     targetChangesDuringTheLoad,
		"wrong row count":              wrongRowCountPublishesNothing,
		"nested values":                nestedValues,
		"new table holds every value":  newTableHoldsEveryValue,
	})
}

func run[T any](t *testing.T, newTarget func(*testing.T) T, cases map[string]func(*testing.T, T)) {
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) { cases[name](t, newTarget(t)) })
	}
}

func createAppendOverwrite(t *testing.T, tg Target) {
	ExpectOutcome(t, Numbers(t, tg, contracts.Append).Run(), contracts.WriteOutcome{Created: true, Added: 10})
	ExpectOutcome(t, Numbers(t, tg, contracts.Append).Run(), contracts.WriteOutcome{Added: 10})
	ExpectOutcome(t, NewLoad(t, tg, contracts.Append, "n bigint").Run(), contracts.WriteOutcome{})
	tg.Expect(t, CountAndSum, "20\t90")
	ExpectOutcome(t, Numbers(t, tg, contracts.Overwrite).Run(), contracts.WriteOutcome{Added: 10, Removed: 20})
	tg.Expect(t, CountAndSum, "10\t45")
	ExpectOutcome(t, NewLoad(t, tg, contracts.Overwrite, "n bigint").Run(), contracts.WriteOutcome{Removed: 10})
	tg.Expect(t, "SELECT count(*) FROM t", "0")
	tg.ExpectTables(t, "t")
}

func everyCallCanBeRepeated(t *testing.T, tg Target) {
	for _, step := range []struct {
		mode    contracts.WriteMode
		outcome contracts.WriteOutcome
		holds   string
	}{
		{contracts.Overwrite, contracts.WriteOutcome{Created: true, Added: 10}, "10\t45"},
		{contracts.Append, contracts.WriteOutcome{Added: 10}, "20\t90"},
		{contracts.Overwrite, contracts.WriteOutcome{Added: 10, Removed: 20}, "10\t45"},
	} {
		l := Numbers(t, tg, step.mode)
		for _, phase := range []func() error{l.Prepare, l.Prepare, l.Stage, l.Stage, l.Seal, l.Seal} {
			Must(t, phase())
		}
		for range 2 {
			outcome, err := l.Publish()
			Must(t, err)
			ExpectOutcome(t, outcome, step.outcome)
			tg.Expect(t, CountAndSum, step.holds)
		}
		Must(t, l.Discard())
		Must(t, l.Discard())
		tg.ExpectTables(t, "t")
	}
}

func nothingShowsBeforePublish(t *testing.T, tg Target) {
	first := Numbers(t, tg, contracts.Append)
	Must(t, first.UpToPublish())
	if answer, err := tg.Query(t.Context(), CountAndSum); err == nil {
		t.Errorf("the table already exists, with %q", answer)
	}
	Must(t, first.Discard())
	tg.ExpectTables(t, "")

	NewLoad(t, tg, contracts.Append, "n bigint", "SELECT 7").Run()
	for _, mode := range []contracts.WriteMode{contracts.Append, contracts.Overwrite} {
		l := Numbers(t, tg, mode)
		Must(t, l.UpToPublish())
		Must(t, l.Discard())
		tg.Expect(t, CountAndSum, "1\t7")
		tg.ExpectTables(t, "t")
	}
}

func targetChangesDuringTheLoad(t *testing.T, tg Target) {
	fits, overflows := Numbers(t, tg, contracts.Append), NewLoad(t, tg, contracts.Append, "n bigint", "SELECT 3000000000")
	fits.Write.OnSchemaChange, overflows.Write.OnSchemaChange = contracts.FailOnChange, contracts.FailOnChange
	for _, phase := range []func() error{fits.Prepare, fits.Stage, overflows.Prepare, overflows.Stage} {
		Must(t, phase())
	}
	NewLoad(t, tg, contracts.Append, "n int", "SELECT 100").Run()
	MustMention(t, overflows.Seal(), "3000000000")
	Must(t, overflows.Discard())
	Must(t, fits.Seal())
	outcome, err := fits.Publish()
	Must(t, err)
	ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 10})
	tg.Expect(t, CountAndSum, "11\t145")
}

func wrongRowCountPublishesNothing(t *testing.T, tg Target) {
	l := Numbers(t, tg, contracts.Append)
	l.Parts[1].Rows++
	_, err := l.Try()
	MustMention(t, err, "10", "11")
	tg.ExpectTables(t, "")
}

func nestedValues(t *testing.T, tg Target) {
	const ddl = "id int, tags array<string>, prices map<string,decimal(5,2)>, who struct<name:string,born:date>, " +
		"jobs array<struct<title:string,years:array<int>>>, nothing void"
	NewLoad(t, tg, contracts.Append, ddl,
		"SELECT 1, ['a', NULL], MAP {'x': 1.25, 'y': NULL}, {name: NULL, born: '1990-02-03'}, "+
			"[{title: 'dev', years: [1, 2]}], NULL").Run()
	if tg.NestsAsJSON {
		stored := strings.ReplaceAll(tg.Ask(t, "SELECT prices, who, jobs, nothing FROM t"), " ", "")
		// Some systems put the keys in an order of their own.
		stored = strings.Replace(stored, `"name":null,"born":"1990-02-03"`, `"born":"1990-02-03","name":null`, 1)
		want := []string{
			`{"x":1.25,"y":null}`, `{"born":"1990-02-03","name":null}`, `[{"title":"dev","years":[1,2]}]`, `\N`,
		}
		if stored != strings.Join(want, "\t") {
			t.Errorf(" got %s\nwant %s", stored, want)
		}
		return
	}
	tg.Expect(t, "SELECT tags[1], tags[2], prices['x'], prices['y'], who.name, who.born, jobs[1].title, "+
		"jobs[1].years[2], nothing FROM t",
		"a\t\\N\t1.25\t\\N\t\\N\t1990-02-03\tdev\t2\t\\N")
}

func overwritePartitions(t *testing.T, tg Target) {
	partitioned := func(by []string, chunks ...string) *Load {
		l := NewLoad(t, tg, contracts.OverwritePartitions, "n bigint, region string, day date", chunks...)
		l.Write.PartitionBy = by
		return l
	}
	key := []string{"region", "day"}
	const all = "SELECT n FROM t ORDER BY n"
	ExpectOutcome(t, partitioned(key, "VALUES (1, 'a', '2024-01-01'), (2, 'a', '2024-01-01'), (3, 'a', '2024-01-02')",
		"VALUES (4, 'b', '2024-01-01'), (5, NULL, '2024-01-01')").Run(), contracts.WriteOutcome{Created: true, Added: 5})
	ExpectOutcome(t, partitioned(key, "SELECT 6, 'b', '2024-01-01'").Run(), contracts.WriteOutcome{Added: 1, Removed: 1})
	ExpectOutcome(t, partitioned(key).Run(), contracts.WriteOutcome{})
	tg.Expect(t, all, "1\n2\n3\n5\n6")

	several := partitioned(key, "VALUES (7, 'a', '2024-01-01'), (8, NULL, '2024-01-01')",
		"VALUES (9, 'a', '2024-01-01'), (10, 'c', '2024-01-02')")
	Must(t, several.UpToPublish())
	for range 2 {
		outcome, err := several.Publish()
		Must(t, err)
		ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 4, Removed: 3})
	}
	Must(t, several.Discard())
	for _, other := range [][]string{{"region"}, {"n", "day"}} {
		_, err := partitioned(other, "SELECT 11, 'a', '2024-01-01'").Try()
		MustMention(t, err, "partition_by", "region", "day")
	}
	tg.Expect(t, all, "3\n6\n7\n8\n9\n10")
	tg.ExpectTables(t, "t")
}
