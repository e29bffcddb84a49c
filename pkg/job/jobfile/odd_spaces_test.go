package jobfile_test

import (
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

func TestAnOddSpaceIsNamed(t *testing.T) {
	for source, want := range map[string]string{
		"name:~j\nsteps:\n  - name: a\n    sql: SELECT 1\n":       "1:6",
		"name~: j\nsteps:\n  - name: a\n    sql: SELECT 1\n":      "1:5",
		"name: j\nsteps:\n  -~name: a\n    sql: SELECT 1\n":       "3:4",
		"name: j\nsteps:\n  - name: a\n ~ ~sql: SELECT 1\n":       "4:2",
		"name: j\nsteps:\n  - name: a\n    read:\n~~~~~file: a\n": "5:1",
		"name: j\nsteps:\n  - {name: a,~sql: SELECT 1}\n":         "3:14",
	} {
		for _, space := range []string{"\u00a0", "\u3000"} {
			_, err := jobfile.Parse("job.yaml", strings.ReplaceAll(source, "~", space), jobfile.Arguments{})
			if err == nil || !strings.HasPrefix(err.Error(), "job.yaml:"+want+": this is a") || !strings.Contains(err.Error(), "plain space") {
				t.Errorf("%q: got %v", source, err)
			}
		}
		if _, err := jobfile.Parse("job.yaml", strings.ReplaceAll(source, "~", " "), jobfile.Arguments{}); err != nil {
			t.Errorf("%q with plain spaces: %v", source, err)
		}
	}
	if _, err := jobfile.Parse("job.yaml", "name: j\nsteps:\n  - name: a\n    sql: SELECT 'a:\u00a0b'\n", jobfile.Arguments{}); err != nil {
		t.Errorf("within a value: %v", err)
	}
}
