package connectortest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
)

func storedRowTakesPart(t *testing.T, tg Target) {
	load := func(ddl, latestBy, rows string) contracts.WriteOutcome {
		l := Upsert(t, tg, "id", ddl, rows)
		l.Write.PartitionBy = []string{"p"}
		l.Write.LatestBy = strings.Fields(latestBy)
		return l.Run()
	}
	const ddl, all = "id int, p int, v int, w double", "SELECT id, p, v, CAST(w AS INTEGER) FROM t ORDER BY id"
	load(ddl, "v", "VALUES (1, 1, 5, 0), (2, 1, 5, 0), (3, 1, NULL, 0), (4, 1, 5, 0), (NULL, 1, 5, 0)")
	outcome := load(ddl, "v", "VALUES (1, 2, 4, 1), (2, 2, 5, 1), (3, 1, 0, 1), (4, 1, NULL, 1), "+
		"(NULL, 1, 4, 1), (5, 1, 1, 1)")
	ExpectNotes(t, outcome, "3 of the rows gave way")
	if outcome.Added != 3 || outcome.Removed != 2 {
		t.Errorf("the outcome is %+v", outcome)
	}
	const stored = "1\t1\t5\t0\n2\t2\t5\t1\n3\t1\t0\t1\n4\t1\t5\t0\n5\t1\t1\t1\n\\N\t1\t5\t0"
	tg.Expect(t, all, stored)
	load(ddl, "v w", "VALUES (1, 1, 5, -1), (2, 2, 4, 9)")
	tg.Expect(t, all, stored)
	highest := "'NaN'::DOUBLE"
	if tg.NoNaN {
		highest = "1e308"
	}
	load(ddl, "w", "VALUES (1, 1, 6, "+highest+")")
	load("id bigint, p int, v int, w double", "w", "VALUES (1, 1, 7, 9), (5000000000, 1, 7, 9)")
	tg.Expect(t, "SELECT v FROM t WHERE id = 1", "6")
	load("id bigint, p int, v int, w double, added int", "added", "VALUES (1, 1, 8, 0, 0)")
	tg.Expect(t, "SELECT v FROM t WHERE id = 1", "8")
}

// latestByMatchesAModel upserts rows with few keys and few versions, so that ties and NULLs are common.
func latestByMatchesAModel(t *testing.T, tg Target) {
	const null = -1 // which is lowest, as NULL is
	spell := func(numbers []int, separator, nullText string) string {
		text := strings.Trim(fmt.Sprint(numbers), "[]")
		return strings.NewReplacer(" ", separator, fmt.Sprint(null), nullText).Replace(text)
	}
	small := rapid.IntRange(null, 1)
	model := map[int][]int{}
	for night := range 8 {
		var rows []string
		for _, drawn := range rapid.SliceOfN(rapid.SliceOfN(small, 3, 3), 6, 6).Example(night) {
			key, version := drawn[0], drawn[1:]
			if key != null {
				key += night / 2 // New keys keep coming, as the old ones soon have the highest version.
			}
			row := []int{key, version[0], version[1], night % 3, night}
			rows = append(rows, "("+spell(row, ", ", "NULL")+")")
			if stored, found := model[key]; !found || slices.Compare(version, stored[1:3]) >= 0 {
				model[key] = row
			}
		}
		l := Upsert(t, tg, "id", "id int, major int, minor int, p int, night int", "VALUES "+strings.Join(rows, ", "))
		l.Write.PartitionBy = []string{"p"}
		l.Write.LatestBy = []string{"major", "minor"}
		l.Run()
		var want []string
		for _, key := range slices.Sorted(maps.Keys(model)) {
			want = append(want, spell(model[key], "\t", `\N`))
		}
		tg.Expect(t, "SELECT * FROM t ORDER BY id NULLS FIRST", strings.Join(want, "\n"))
	}
}
