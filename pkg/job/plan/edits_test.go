package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

func resolved(t *testing.T, source string) *plan.Steps {
	t.Helper()
	file, err := jobfile.Parse("job.yaml", source, jobfile.Arguments{})
	if err != nil {
		t.Fatal(err)
	}
	steps, err := plan.Resolve(t.Context(), file, nil, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

func TestWhichEditsKeepAFinishedWrite(t *testing.T) {
	const job = `name: j
params: {least: 1, most: 9}
steps:
  - {name: a, read: {file: a.csv}}
  - {name: q, read: {connection: x, table: queue}}
  - {name: b, sql: 'SELECT * FROM a WHERE n > :least'}
  - {name: e, exec: {connection: x, sql: DELETE FROM queue}}
  - {name: v, write: {from: b, connection: y, table: v, mode: append}}
  - {name: c, sql: 'SELECT * FROM q WHERE n < :most'}
  - {name: w, write: {from: c, connection: y, table: w, mode: append}}
`
	var states []contracts.StepState
	for _, name := range "aqbevcw" {
		states = append(states, contracts.StepState{Name: string(name), DoneBy: "earlier"})
	}
	states[3].Outcome = &contracts.WriteOutcome{}
	states[4].Outcome = &contracts.WriteOutcome{}
	for _, edit := range []struct{ from, to, want string }{
		{"name: v,", "name: v, label: Loaded,", "kept aqbevcw"},
		{"n < :most", "n <= :most", "kept aqbev"},
		{"most: 9", "most: 8", "kept aqbev"},
		{"table: w", "table: other", "kept aqbevc"},
		{"  - {name: e,", "  - {name: k, check: {from: b, min_rows: 1}}\n  - {name: e,", "kept aqbevcw"},
		{"table: v", "table: other", `"v" has taken effect, and step "v" has been edited`},
		{"a.csv", "b.csv", `"v" has taken effect, and step "a" has been edited`},
		{"least: 1", "least: 2", `a parameter of step "b" has another value`},
		{"name: j", "name: j\ntimezone: Asia/Tokyo", "`timezone` has changed"},
		{"name: j", "name: j\nansi: false", "`ansi` has changed"},
		{"name: v,", "name: renamed,", `"v" has taken effect, and has been renamed or removed`},
		{"DELETE FROM queue", "TRUNCATE queue", `step "e" has been edited`},
		{"  - {name: v,", "  - {name: d, exec: {connection: y, sql: DELETE FROM v}}\n  - {name: v,", "execs before it have changed"},
		{"table: queue", "table: queue, split_by: n", `too late to read what step "q" would have found`},
	} {
		carried, err := resolved(t, strings.Replace(job, edit.from, edit.to, 1)).CarryOver(resolved(t, job), states)
		got := fmt.Sprint(err)
		if err == nil {
			got = "kept "
			for _, state := range carried {
				got += state.Name
			}
		}
		if got != edit.want && (err == nil || !strings.Contains(got, edit.want)) {
			t.Errorf("%s: got %q, want %q", edit.to, got, edit.want)
		}
	}
}
