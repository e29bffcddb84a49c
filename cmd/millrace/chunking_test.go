package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// Each case starts several processes, so these properties take a few seeded examples.
const examples = 4

func drawTable(t *rapid.T, name string, most int) string {
	text := name + "k," + name + "v," + name + "s\n1,1,x\n"
	for range rapid.IntRange(most/2, most).Draw(t, "rows") {
		text += strings.Join([]string{
			rapid.SampledFrom([]string{"", "1", "2", "3", "4", "5", "6", "7"}).Draw(t, "key"),
			rapid.SampledFrom([]string{"", "3", "3", "-7", "10", "2.25", "12345678901.5"}).Draw(t, "value"),
			rapid.SampledFrom([]string{"", "plain", "été", `"two` + "\n" + `lines"`, `"a,""b"""`, "\"\n1,2,x\n\""}).Draw(t, "text"),
		}, ",") + "\n"
	}
	return text
}

type layout struct {
	big, small string
	settings   []string
}

var layouts = rapid.Custom(func(t *rapid.T) layout {
	return layout{big: drawTable(t, "b", 24), small: drawTable(t, "s", 6), settings: []string{
		fmt.Sprint("MILLRACE_CHUNK_SIZE=", rapid.IntRange(20, 120).Draw(t, "chunk size")),
		fmt.Sprint("MILLRACE_SLOTS=", rapid.IntRange(1, 5).Draw(t, "workers")),
	}}
})

// sameAsWhole runs the queries as the steps of one chunked job, and compares what it loads with each
// query's answer over the whole files.
func sameAsWhole(t *testing.T, queries []string) {
	t.Parallel()
	job := "name: j\nsteps:\n  - {name: b, read: {file: b.csv}}\n  - {name: s, read: {file: s.csv}}\n"
	labelled := []string{}
	var ofSteps []string
	for i, query := range queries {
		job += fmt.Sprintf("  - {name: q%d, sql: %q}\n", i, query)
		const asText = "SELECT %d AS query, to_json(struct(*)) AS line FROM %s"
		labelled = append(labelled, fmt.Sprintf(asText, i, "("+query+")"))
		ofSteps = append(ofSteps, fmt.Sprintf(asText, i, fmt.Sprint("q", i)))
	}
	job += fmt.Sprintf("  - {name: lines, sql: %q}\n", strings.Join(ofSteps, " UNION ALL "))
	job += "  - {name: w, write: {from: lines, connection: warehouse, table: t, mode: append}}\n"
	for seed := range examples {
		example := layouts.Example(seed)
		d := newWorkdir(t)
		d.write("b.csv", example.big)
		d.write("s.csv", example.small)
		d.write("job.yaml", job)
		d.with(example.settings...).run("run", "job.yaml")
		want := strings.Split(strings.TrimSpace(d.run("sql", "--format", "csv", "--table", "b=b.csv", "--table", "s=s.csv",
			strings.Join(labelled, " UNION ALL "))), "\n")[1:]
		got := strings.Split(d.ask("FROM t"), "\n")
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("seed %d, %v:\n%s", seed, example.settings, diff)
		}
	}
}

func TestAnyChunkSizeAndWorkerCountGiveTheSameRows(t *testing.T) {
	sameAsWhole(t, []string{
		"SELECT * FROM b",
		"SELECT bk, coalesce(bv, 0) * 2 AS v, upper(bs) AS s FROM b WHERE bk > 2",
		"SELECT bk, sum(bv) AS total, count(*) AS n FROM b GROUP BY bk",
		"SELECT DISTINCT bs FROM b",
		"SELECT bk, rank() OVER (ORDER BY bv) AS r FROM b",
		"SELECT bk FROM b ORDER BY bk DESC LIMIT 3",
		"SELECT bk FROM b WHERE bv > (SELECT min(bv) FROM b)",
	})
}

func TestPerChunkAndGatheredJoinsAgree(t *testing.T) {
	queries := []string{
		"SELECT * FROM b CROSS JOIN s",
		"SELECT * FROM b JOIN s ON bv >= sv AND bk < sk",
		"SELECT * FROM b WHERE bk NOT IN (SELECT sk FROM s WHERE sk > 1)",
		"SELECT * FROM s WHERE EXISTS (SELECT 1 FROM b WHERE bk = sk)",
		"SELECT * FROM b JOIN (SELECT sk, count(*) AS n FROM s GROUP BY sk) ON bk = sk",
	}
	for _, kind := range []string{"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"} {
		queries = append(queries, "SELECT * FROM b "+kind+" JOIN s ON bk = sk", "SELECT /*+ BROADCAST(s) */ * FROM s "+kind+" JOIN b ON bk = sk")
	}
	sameAsWhole(t, queries)
}
