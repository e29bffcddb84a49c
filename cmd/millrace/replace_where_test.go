package main

import (
	"strings"
	"testing"
)

func replacingWhere(name, where string) string {
	return writing(name, `connection: warehouse, table: t, mode: replace_where, where: "`+where+`"`)
}

func TestReplaceWhereTakesOnlyRowsThatMeetIt(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	job := replacingWhere("days", "day BETWEEN :run_date AND current_date()")
	d.write("job.yaml", job)
	d.write("a.csv", "n,day\n1,2024-01-01\n2,2024-01-02\n")
	d.run("run", "job.yaml", "--run-date", "2024-01-01", "--preview")
	d.run("run", "job.yaml", "--run-date", "2024-01-01")
	for _, flag := range []string{"--json", "--preview"} {
		if output, status := d.try("run", "job.yaml", "--run-date", "2024-01-02", flag); status == 0 || !strings.Contains(output, "does not meet") {
			t.Errorf("%s gave %d: %s", flag, status, output)
		}
	}
	d.write("a.csv", "n,day\n")
	d.write("job.yaml", strings.Replace(job, "read: {", "read: {schema: 'n int, day date', ", 1))
	if output, status := d.try("run", "job.yaml", "--run-date", "2024-01-02"); status == 0 || !strings.Contains(output, "allow_empty") {
		t.Errorf("no rows gave %d: %s", status, output)
	}
	d.expectAnswer("SELECT sum(n) FROM t", "3")
	d.write("job.yaml", strings.NewReplacer("read: {", "read: {schema: 'n int, day date', ", "mode:", "allow_empty: true, mode:").Replace(job))
	d.run("run", "job.yaml", "--run-date", "2024-01-02")
	d.expectAnswer("SELECT sum(n) FROM t", "1")
}

func TestAnEarlierReplaceWhereDoesNotUndoALaterOne(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d = d.with("MILLRACE_LISTEN=127.0.0.1:0", "MILLRACE_ALLOW_COMMANDS=true")
	d.write("a.csv", "n,s\n1,old\n")
	d.write("b.csv", "n,s\n1,new\n")
	d.write("c.csv", "n,s\n2,other\n")
	d.write("later.yaml", replacingWhere("later", "n = 1"))
	for name, where := range map[string]string{"same": "n = 1", "wider": "n < 2", "apart": "n > 1"} {
		d.write(name+".yaml", strings.Replace(replacingWhere(name, where), "  - {name: w,", d.waits()+"  - {name: w,", 1))
	}
	d.start(t, "msg=ready", "serve")
	client := workdir{failer: t, dir: d.dir}
	same, summary, _ := client.start(t, "a (scan): done", "run", "same.yaml")
	wider, _, _ := client.start(t, "a (scan): done", "run", "wider.yaml")
	apart, _, _ := client.start(t, "a (scan): done", "run", "apart.yaml", "--param", "file=c.csv")
	client.run("run", "later.yaml", "--param", "file=b.csv")
	d.write("go", "")
	if err := same.Wait(); err != nil || !strings.Contains(summary.String(), "started later and has replaced these rows") {
		t.Errorf("the run of the same rows gave %v: %s", err, summary)
	}
	if wider.Wait() == nil || apart.Wait() != nil {
		t.Error("only the run of other rows should have been published")
	}
	client.expectAnswer("SELECT s FROM t ORDER BY n", "new\nother")
}

func TestABackfillOfOverlappingWindowsEndsWithTheLastDates(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d.write("job.yaml", `name: windows
steps:
  - {name: a, sql: "SELECT date_sub(:run_date, int(id)) AS day, day(:run_date) AS loaded FROM range(2)"}
  - {name: w, write: {from: a, connection: warehouse, table: t, mode: replace_where, where: "day >= :run_date - 1 AND day <= :run_date"}}
`)
	d.run("backfill", "job.yaml", "--from", "2024-01-02", "--to", "2024-01-05", "--parallelism", "4")
	d.expectAnswer("SELECT day(day) || ':' || loaded FROM t ORDER BY day", "1:2\n2:3\n3:4\n4:5\n5:5")
}
