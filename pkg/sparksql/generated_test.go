package sparksql_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/sparksql/sparktest"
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
	examples = flag.Bool("examples", false, "ask real Spark for the examples in its function help, and judge them")
)

// wantShare wants no wrong answer, and at least that share of right ones.
func wantShare(t *testing.T, cases []sparktest.Case, share float64) {
	t.Helper()
	counts := judgeAll(t, newRunner(t), cases, func(_ sparktest.Case, verdict sparktest.Verdict, report string) {
		if verdict == sparktest.Wrong {
			t.Error(report)
		} else if verdict == sparktest.Refused && *refusals {
			t.Log(report)
		}
	})
	if right := counts[sparktest.Right]; float64(right) < share*float64(right+counts[sparktest.Refused]) {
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
	wantShare(t, cases, leastGenerated)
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
	// unrepeatable finds the examples whose answer changes, though perhaps not between two tries.
	unrepeatable = regexp.MustCompile(`shuffle\(|\bunix_timestamp\(\)`)
)

func examplesIn(help string) []string {
	var queries []string
	for _, match := range exampleSyntax.FindAllStringSubmatch(help, -1) {
		queries = append(queries, match[1])
	}
	return queries
}

// helpExamples takes each example's answer from Spark itself, twice. Of one that changes, such as
// the time, only the columns are judged.
func helpExamples(t *testing.T) []sparktest.Case {
	t.Helper()
	oracle := dialSpark(t)
	ask := func(sql string) sparktest.Answer {
		answer, err := oracle.Ask(sparktest.Question{SQL: sql})
		must(t, err)
		return answer
	}
	var cases []sparktest.Case
	for _, name := range firstColumn(t, ask("SHOW FUNCTIONS")) {
		help := firstColumn(t, ask("DESCRIBE FUNCTION EXTENDED `"+name+"`"))
		for _, sql := range examplesIn(strings.Join(help, "\n")) {
			c := sparktest.Case{ID: name, Question: sparktest.Question{SQL: sql}, Answer: ask(sql)}
			if verdict, _ := sparktest.Compare(c, ask(sql)); verdict != sparktest.Right || unrepeatable.MatchString(sql) {
				c.Opaque = true
			}
			cases = append(cases, c)
		}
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
