package pipeline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/employees"
	"github.com/millrace-etl/millrace/e2e/servers"
)

func TestEmployees(t *testing.T) {
	server := must(servers.StartMariaDB())
	defer server.Stop()
	source := must(employees.Load(t.Context(), server, 2000))
	job := filepath.Join(examples, "employees", "job.yaml")
	hr := []string{"MILLRACE_CONNECTION_HR=" + source.URL.String(), "MILLRACE_CHUNK_SIZE=65536"}
	inSource := func(separator, condition string) string {
		return must(source.Value(t.Context(), "SELECT concat_ws('"+separator+"', count(*), sum(salary), max(to_date)) FROM salaries WHERE "+condition))
	}

	t.Run("into ClickHouse", func(t *testing.T) {
		u := newUser(t).with(hr...)
		u = u.withWarehouse(u.database.Native)
		steps, _, _ := strings.Cut(string(must(os.ReadFile(job))), "      connection: lake")
		u.write("job.yaml", steps+"      connection: warehouse\n      table: history\n      mode: overwrite\n")
		u.run("job.yaml")
		u.expect("SELECT count(), sum(salary), left(toString(max(to_date)), 10) FROM history WHERE year = 9999", inSource("\t", "to_date = '9999-01-01'"))
	})

	t.Run("a second run replaces its own partitions", func(t *testing.T) {
		u := newUser(t).with(hr...)
		u.do("run", "--run-date", "2024-01-30", job)
		u.do("run", "--run-date", "2024-01-31", job)
		before := inSource(",", "true")
		if err := source.Exec(t.Context(), "DELETE FROM salaries WHERE emp_no % 3 = 0"); err != nil {
			t.Fatal(err)
		}
		u.do("run", "--run-date", "2024-01-31", job)
		for day, want := range map[string]string{"2024-01-30": before, "2024-01-31": inSource(",", "true")} {
			files := filepath.Join(u.dir, ".millrace", "lake", "employee_history", "year=*", "load_date="+day, "*.parquet")
			got := u.do("sql", "--format", "csv", "--table", "t="+files, "SELECT count(*), sum(salary), max(to_date) FROM t")
			if !strings.HasSuffix(got, "\n"+want+"\n") || !strings.HasSuffix(want, "9999-01-01") {
				t.Errorf("%s has %q, want %q", day, got, want)
			}
		}
	})
}
