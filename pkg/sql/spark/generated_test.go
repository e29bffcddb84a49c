package spark_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/sql/spark/sparktest"
)

const (
	recordedSeed, generatedCount = 1, 5000
	// leastGenerated keeps refusals from passing for agreement.
	leastGenerated = 0.95
	leastExamples  = 0.6
)

var (
	seed     = flag.Uint64("seed", recordedSeed, "the generator's seed; any but the default needs -record")
	refusals = flag.Bool("refusals", false, "list the generated queries and the examples that are refused")
	examples = flag.Bool("examples", false, "judge the examples in Spark's function help; needs -record the first time")
)

// wantShare wants no wrong answer, and at least that share of right ones.
func wantShare(t *testing.T, cases []sparktest.Case, share float64) {
	t.Helper()
	counts := judgeAll(t, newRunner(t), cases, func(_ sparktest.Case, verdict sparktest.Verdict, report string) {
		if verdict == sparktest.Wrong {
			t.Error(report)
		}
		if verdict != sparktest.Right && *refusals {
			t.Log(report)
		}
	})
	if right := counts[sparktest.Right]; float64(right) < share*float64(right+counts[sparktest.Refused]+counts[sparktest.OtherError]) {
		t.Errorf("under %.0f%% are right", 100*share)
	}
}

func TestGenerated(t *testing.T) {
	path := "testdata/generated.jsonl.gz"
	if *seed != recordedSeed {
		path = filepath.Join(os.TempDir(), fmt.Sprintf("millrace-generated-%d.jsonl.gz", *seed))
	}
	cases := withAnswers(t, sparktest.Generate(*seed, generatedCount), path)
	failures := 0
	for _, c := range cases {
		if c.Error != "" {
			failures++
		}
	}
	t.Logf("Spark answers %d and fails on %d", len(cases)-failures, failures)
	if *seed != recordedSeed {
		wantShare(t, cases, leastGenerated)
		return
	}
	must(t, sparktest.TagCases(cases, "testdata/generated.tags"))
	replay(t, newRunner(t), cases)
}

// TestExamples has nothing to judge without -examples: they are Spark's text, so they are not kept here.
func TestExamples(t *testing.T) {
	const help = "Examples:\n  > SELECT f(1,\n 2);\n 3\n  > SET a=b;\n  > SELECT ';';\n ;\n"
	if found := examplesIn(help); len(found) != 2 || found[0] != "SELECT f(1,\n 2)" || found[1] != "SELECT ';'" {
		t.Fatalf("the examples are read as %q", found)
	}
	if *examples {
		wantShare(t, helpExamples(t), leastExamples)
	}
}

var (
	exampleSyntax = regexp.MustCompile(`(?is)> (SELECT\b.*?);[ \t]*\n`)
	// unrepeatable finds the examples that give the time or a random value, of which only the columns are judged.
	unrepeatable = regexp.MustCompile(`(?i)\b(shuffle\(|(unix_timestamp|now|curdate|localtimestamp|rand\w*|uuid)\(\)|current_(date|timestamp)\b)|` +
		`aes_encrypt\('[^']*', '[^']*'(, '(GCM|CBC)'(, 'DEFAULT')?)?\)`)
)

func examplesIn(help string) []string {
	var queries []string
	for _, match := range exampleSyntax.FindAllStringSubmatch(help, -1) {
		queries = append(queries, match[1])
	}
	return queries
}

// helpExamples reads the examples from Spark and asks it for their answers. They are kept in the temporary folder.
func helpExamples(t *testing.T) []sparktest.Case {
	t.Helper()
	ask := func(name string, queries []string) []sparktest.Case {
		cases := make([]sparktest.Case, len(queries))
		for i, sql := range queries {
			cases[i].SQL = sql
		}
		return withAnswers(t, cases, filepath.Join(os.TempDir(), "millrace-"+name+".jsonl.gz"))
	}
	var describe, queries []string
	for _, name := range firstColumn(t, ask("functions", []string{"SHOW FUNCTIONS"})[0].Answer) {
		describe = append(describe, "DESCRIBE FUNCTION EXTENDED `"+name+"`")
	}
	for _, help := range ask("help", describe) {
		queries = append(queries, examplesIn(strings.Join(firstColumn(t, help.Answer), "\n"))...)
	}
	cases := ask("examples", queries)
	for i, c := range cases {
		cases[i].Opaque = c.Opaque || unrepeatable.MatchString(c.SQL)
	}
	return cases
}

func firstColumn(t *testing.T, answer sparktest.Answer) []string {
	t.Helper()
	texts := make([]string, len(answer.Rows))
	for i, row := range answer.Rows {
		var cells []string
		must(t, json.Unmarshal(row, &cells))
		texts[i] = cells[0]
	}
	return texts
}
