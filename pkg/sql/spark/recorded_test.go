package spark_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/sparktest"
)

const tablesFolder = "testdata/tables"

var (
	record  = flag.Bool("record", false, "ask real Spark the queries that have no recorded answer")
	only    = flag.String("only", "", "judge only the queries whose text matches this regular expression")
	showSQL = flag.Bool("sql", false, "show the emitted SQL of each query that is not right")
)

func newRunner(t *testing.T) *sparktest.Runner {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(tablesFolder, "schemas.json"))
	must(t, err)
	var described map[string]string
	must(t, json.Unmarshal(text, &described))
	schemas := map[string]contracts.Schema{}
	for name, ddl := range described {
		schemas[name], err = contracts.ParseSchema(ddl)
		must(t, err)
	}
	runner, err := sparktest.NewRunner(tablesFolder, schemas, t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, runner.Close()) })
	return runner
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dialSpark(t *testing.T) *sparktest.Oracle {
	t.Helper()
	oracle, err := sparktest.Dial(tablesFolder)
	must(t, err)
	t.Cleanup(func() { must(t, oracle.Close()) })
	return oracle
}

// judgeAll hands each verdict to the test, with a report of the case, and logs and returns the counts.
func judgeAll(
	t *testing.T, runner *sparktest.Runner, cases []sparktest.Case,
	check func(c sparktest.Case, verdict sparktest.Verdict, report string),
) map[sparktest.Verdict]int {
	t.Helper()
	filter := regexp.MustCompile(*only)
	counts := map[sparktest.Verdict]int{}
	for _, c := range cases {
		if !filter.MatchString(c.String()) {
			continue
		}
		verdict, detail := runner.Judge(t.Context(), c)
		report := string(verdict) + " " + c.ID + ": " + c.String() + "\n" + detail
		if *showSQL && verdict != sparktest.Right {
			query, _ := runner.Translate(c.Question) // a refusal has no SQL to show
			report += "\n" + query.SQL
		}
		counts[verdict]++
		check(c, verdict, report)
	}
	t.Logf("verdicts: %v", counts)
	return counts
}

// replay wants Spark's answer to every case, except that a tagged case must get the verdict of its tag.
func replay(t *testing.T, runner *sparktest.Runner, cases []sparktest.Case) {
	t.Helper()
	judgeAll(t, runner, cases, func(c sparktest.Case, verdict sparktest.Verdict, report string) {
		if verdict == cmp.Or(c.Known.Verdict, sparktest.Right) {
			return
		}
		if c.Known.Verdict != "" {
			report += fmt.Sprintf("\nChange or remove its tag, which says %s: %s", c.Known.Verdict, c.Known.Reason)
		}
		t.Error(report)
	})
}

func TestCorpus(t *testing.T) {
	cases, err := sparktest.ReadCases("testdata/cases.jsonl")
	must(t, err)
	must(t, sparktest.TagCases(cases, "testdata/cases.tags"))
	replay(t, newRunner(t), cases)
}

func TestRecorded(t *testing.T) {
	runner := newRunner(t)
	for _, path := range queryFiles(t) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) {
			cases, err := sparktest.ReadQueries(path)
			must(t, err)
			replay(t, runner, withAnswers(t, cases, answersFile(path)))
		})
	}
}

func queryFiles(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/recorded/*.sql")
	must(t, err)
	return paths
}

func answersFile(queries string) string { return strings.TrimSuffix(queries, ".sql") + ".jsonl" }

// withAnswers fills in Spark's answers from a file. With -record it asks for the missing ones and rewrites the file.
func withAnswers(t *testing.T, cases []sparktest.Case, path string) []sparktest.Case {
	t.Helper()
	recorded, err := sparktest.ReadCases(path)
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	answers := map[string]sparktest.Answer{}
	for _, c := range recorded {
		answers[c.String()] = c.Answer
	}
	var oracle *sparktest.Oracle
	if *record {
		oracle = dialSpark(t)
	}
	kept := make([]sparktest.Case, len(cases))
	for i, c := range cases {
		answer, found := answers[c.String()]
		if !found && oracle == nil {
			t.Fatalf("%s has no answer to %s; run with -record", path, c.Question)
		}
		if !found {
			if answer, err = oracle.Ask(c.Question); err != nil { // keep the answers so far, for the next try
				t.Fatal(errors.Join(err, sparktest.WriteCases(path, slices.Concat(recorded, kept[:i]))))
			}
			if answer.Error != "" {
				t.Logf("Spark fails on %s: %.120s", c.ID, strings.Join(strings.Fields(answer.Message), " "))
			}
		}
		cases[i].Answer = answer
		kept[i] = sparktest.Case{Question: c.Question, Answer: answer}
	}
	if *record {
		must(t, sparktest.WriteCases(path, kept))
	}
	return cases
}
