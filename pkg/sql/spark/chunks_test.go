package spark_test

import (
	"regexp"

	"testing"

	"github.com/millrace-etl/millrace/pkg/sql/spark/sparktest"
)

func everyRecordedCase(t *testing.T) []sparktest.Case {
	t.Helper()
	cases, err := sparktest.ReadCases("testdata/cases.jsonl")
	must(t, err)
	for _, path := range queryFiles(t) {
		queries, err := sparktest.ReadQueries(path)
		must(t, err)
		cases = append(cases, withAnswers(t, queries, answersFile(path))...)
	}
	return cases
}

func TestChunksOfASplittableInputGiveSparksRows(t *testing.T) {
	runner := newRunner(t)
	splits := 0
	moreThanAProjection := regexp.MustCompile(`(?s)JOIN|LATERAL|PIVOT|OVER|LIMIT|SAMPLE|GROUP|DISTINCT|monoton|SELECT.*SELECT|FROM \w+( \w+)?, `)
	for _, c := range everyRecordedCase(t) {
		if c.Error != "" || c.Known.Verdict != "" || !moreThanAProjection.MatchString(c.SQL) {
			continue
		}
		query, err := runner.Translate(c.Question)
		must(t, err)
		for _, input := range query.Splittable {
			splits++
			if verdict, detail := runner.JudgeInChunks(t.Context(), c, query, input); verdict != sparktest.Right {
				t.Errorf("in chunks of %s: %s\n%s", input, c, detail)
			}
		}
	}
	t.Logf("%d splits", splits)
	if splits == 0 {
		t.Error("no query was split")
	}
}
