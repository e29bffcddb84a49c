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

func TestFaultsBesideAnEngineShowBeforeItRuns(t *testing.T) {
	sources := map[string]contracts.Manifest{"a": {Schema: contracts.Schema{{Name: "id", Type: contracts.Of(contracts.Int)}}}}
	for steps, want := range map[string]string{
		"{name: b, engine: s, sql: SELECT id FROM a}, {name: c, sql: SELECT di FROM b}":           "di",
		"{name: b, engine: s, sql: DROP TABLE a}":                                                 "put other statements in an exec step",
		"{name: b, engine: s, sql: SELECT 1; SELECT 2}":                                           "one statement",
		"{name: b, engine: s, sql: SELECT 1) UNION (SELECT 2}":                                    "closes nothing",
		"{name: b, engine: s, check: {from: a, min_rows: 1}}":                                     "`engine` is for a `sql` step",
		"{name: b, engine: s, sql: SELECT its_own(id) FROM a}, {name: c, sql: SELECT id FROM bb}": `step "c"`,
	} {
		file, err := jobfile.Parse("job.yaml", fmt.Sprintf("{name: j, steps: [{name: a, read: {file: a.csv}}, %s]}", steps), jobfile.Arguments{})
		if err == nil {
			_, err = plan.Resolve(t.Context(), file, sources, time.Now())
		}
		if err == nil || !strings.Contains(strings.Split(err.Error(), "\n")[0], want) {
			t.Errorf("%s: got %v, want %q", steps, err, want)
		}
	}
}
