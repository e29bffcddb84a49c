package jobfile_test

import (
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

func TestYAMLErrorsArePlainAndPointAtTheLineToMend(t *testing.T) {
	for _, each := range []struct{ source, want string }{
		{"name: j\nsteps:\n  - name: a\n    sql SELECT 1\n", "4:5: this line is not `key: value`"},
		{"name: j\ndescription:hello\nsteps: []\n", "2:1: this line is not `key: value`"},
		{"name j\nsteps: []\n", "1:1: this line is not `key: value`"},
		{"name: j\nsteps:\n  - name: a\n     sql: x\n", "4:6: this line is not in line"},
		{"name: j\nsteps:\n  - name: a\n   sql: x\n", "4:4: this line is not in line"},
		{"name: j\nsteps:\n  - name: a\n    - name: b\n", "4:5: this line is not in line"},
		{"name: j\nsteps:\n  - name: a\n\tsql: x\n", "4:1: this line has a tab"},
		{"name: j\ndescription: a: b\nsteps: []\n", "2:14: this value has a colon"},
		{"name: j\nsteps:\n  - name: a\n    sql: 'x\n", "4:10: this single quote is never closed"},
		{"name: j\nsteps:\n  - name: a\n    sql: \"x\" y\n", "4:14: the value begins with a quote"},
		{"name: j\nafter: [a, b\nsteps: []\n", "3:1: a comma or a closing ] is missing"},
		{"name: j\nname: k\n", "2:1: the key \"name\" is on line 1 too"},
		{"name: j\nschedule:\n  cron: * * * * *\n", "3:17: a value cannot begin with one of * & ! @ ` %;"},
		{"name: j\nschedule:\n  cron: @daily\n", "3:9: a value cannot begin"},
		{"name: j\nd: \"C:\\q\"\n", "2:8: a backslash"},
		{"name: j\nd: - a\n", "2:4: a list begins"},
		{"name: j\ne: ]\n", "2:4: this ] closes nothing"},
		{"name: j\nsteps:\n  -name: a\n    sql: x\n", "3:10: a list item needs a space"},
	} {
		_, err := jobfile.Parse("job.yaml", each.source, jobfile.Arguments{})
		if want := strings.Replace(each.want, " ", " not valid YAML: ", 1); err == nil || !strings.HasPrefix(err.Error(), "job.yaml:"+want) {
			t.Errorf("%q: got %v, want %s", each.source, err, want)
		}
	}
}
