package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

func TestWhatARetryLeavesOut(t *testing.T) {
	file, err := jobfile.Parse("job.yaml", `name: j
steps:
  - {name: a, read: {file: a.csv}}
  - {name: b, read: {file: b.csv}}
  - {name: c, check: {from: a, min_rows: 1}}
  - {name: e, exec: {connection: x, sql: x}}
  - {name: v, write: {from: a, connection: x, table: v, mode: append}}
  - {name: j, sql: 'SELECT * FROM a CROSS JOIN b'}
  - {name: w, write: {from: j, connection: x, table: w, mode: append}}
`, jobfile.Arguments{})
	if err != nil {
		t.Fatal(err)
	}
	steps, err := plan.Resolve(t.Context(), file, nil, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	// Each letter is a step. In the answer, a capital one keeps its rows for later steps.
	for done, want := range map[string]string{
		"abc":     "",
		"abce":    "e",
		"abcevj":  "Acev",
		"abcevjw": "abcevjw",
		"abv":     "Av", // v was done before this run, whose check failed
		"v":       "v",
	} {
		states := make([]contracts.StepState, len(file.Job.Steps))
		outputs := map[string]contracts.Output{}
		for i, step := range file.Job.Steps {
			if !strings.Contains(done, step.Name) {
				continue
			}
			states[i].DoneBy = "earlier"
			outputs[step.Name] = contracts.Output{}
			if step.Kind().HasEffect() {
				states[i].Outcome = &contracts.WriteOutcome{}
			}
		}
		settled, err := steps.Settle(states, outputs)
		got := ""
		for _, step := range file.Job.Steps {
			if left, is := settled[step.Name]; left.Output != nil {
				got += strings.ToUpper(step.Name)
			} else if is {
				got += step.Name
			}
		}
		if err != nil || got != want {
			t.Errorf("after %s: got %q, %v, want %q", done, got, err, want)
		}
	}
}
