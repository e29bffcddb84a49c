package jobfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

func TestAReferenceInsideSQLIsRefused(t *testing.T) {
	steps := []string{
		"{name: s, exec: {connection: c, sql: %q}}",
		"{name: s, read: {connection: c, query: %q}}",
		"{name: s, engine: c, sql: %q}",
		"{name: s, sql: %q}\ndialect: duckdb",
		"{name: s, check: {from: a, condition: %q}}\ndialect: duckdb",
	}
	for text, refused := range map[string]bool{
		"'${run_date}'": true, "${run_date-1d:yyyyMMdd}": true, "'${params.region}'": true, "'${region}'": true,
		"'${ ds }'": true, "'${secrets.key}'": true, "$$${run_date}$$": true,
		":run_date": false, `'^\${2}'`: false, "$${a,b}$$": false, `$j${"a": 1}$j$`: false, "'$' || '{run_date}'": false,
	} {
		for _, step := range steps {
			source := "name: j\nsteps:\n  - {name: a, sql: SELECT 1}\n  - " + fmt.Sprintf(step, "SELECT "+text)
			_, err := jobfile.Parse("job.yaml", source, jobfile.Arguments{})
			if refused != (err != nil) || refused && !strings.Contains(err.Error(), "is not filled in inside SQL") {
				t.Errorf("%s in %s: %v", text, step, err)
			}
		}
	}
}
