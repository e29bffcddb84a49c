package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

const appending = `name: j
params: {file: few.csv}
steps:
  - {name: a, read: {file: '${params.file}'}}
  - {name: w, write: {from: a, connection: warehouse, table: t, mode: append}}
`

func numbers(count int) string {
	var text strings.Builder
	text.WriteString("n,s\n")
	for n := range count {
		fmt.Fprintf(&text, "%d,row\n", n)
	}
	return text.String()
}

// loadedWorkdir has three rows in the warehouse, and a file that takes many chunks.
func loadedWorkdir(t *testing.T) workdir {
	t.Parallel()
	d := newWorkdir(t).with("MILLRACE_CHUNK_SIZE=512")
	d.write("job.yaml", appending)
	d.write("few.csv", numbers(3))
	d.write("many.csv", numbers(2000))
	d.run("run", "job.yaml")
	return d
}

func (d workdir) expectOnly(rows int) {
	d.Helper()
	if got, want := d.ask("SELECT count(*), (SELECT count(*) FROM duckdb_tables() WHERE schema_name = 'main') FROM t"), fmt.Sprint(rows, ",1"); got != want {
		d.Fatalf("the warehouse has %s rows and tables, want %s", got, want)
	}
}

func TestRunsAtOnceOnOneDataDirectoryAllSucceed(t *testing.T) {
	d := loadedWorkdir(t)
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() {
			if output, status := d.try("run", "job.yaml"); status != 0 {
				t.Error(output)
			}
		})
	}
	runs.Wait()
	d.expectOnly(12)
}

func TestCtrlCCancelsAndCleansUp(t *testing.T) {
	d := loadedWorkdir(t)
	command, output, _ := d.start(t, "a (scan): done", "run", "job.yaml", "--json", "--param", "file=many.csv")
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	_ = command.Wait()
	if status := d.summary(output.String()).Status; status != contracts.Cancelled || command.ProcessState.ExitCode() != exitFailed {
		t.Errorf("%s, %s", status, command.ProcessState)
	}
	d.expectOnly(3)
}

func killMidRun(t *testing.T, d workdir) (id string) {
	command, _, _ := d.start(t, "a (scan): done", "run", "job.yaml", "--param", "file=many.csv")
	_ = command.Process.Kill()
	_ = command.Wait()
	latest := strings.Fields(d.run("runs", "ls", "--limit", "1"))
	if latest[12] != "interrupted" {
		t.Fatalf("got %v", latest)
	}
	return latest[10]
}

func TestTheNextRunWindsUpAKilledOne(t *testing.T) {
	d := loadedWorkdir(t)
	id := killMidRun(t, d)
	d.run("run", "job.yaml")
	if status := d.summary(d.run("runs", "show", id, "--json")).Status; status != contracts.Cancelled {
		t.Errorf("the killed run is %s", status)
	}
	d.expectOnly(6)
}

func TestServeCarriesOnAKilledRun(t *testing.T) {
	d := loadedWorkdir(t)
	id := killMidRun(t, d)
	if _, _, line := d.with("MILLRACE_LISTEN=127.0.0.1:0").start(t, "run succeeded", "serve"); !strings.Contains(line, id) {
		t.Error(line)
	}
	d.expectOnly(2003)
}

func TestRejectsAreCountedAndKept(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d.write("job.yaml", "name: j\nsteps:\n  - {name: a, read: {file: a.csv, schema: 'n INT, s STRING', header: true, max_rejects: 1}}\n")
	d.write("a.csv", "n,s\n1,a\n=2+2,b\n3,c\n")
	id := d.summary(d.run("run", "job.yaml", "--json")).ID
	for want, args := range map[string][]string{
		"3 read = 2 passed on + 1 rejected": {"runs", "show", id},
		`["a.csv",3,"n","=2+2",`:            {"runs", "rejects", id, "--format", "json"},
		"a.csv,3,n,'=2+2,":                  {"runs", "rejects", id, "--format", "csv"},
	} {
		if got := d.run(args...); !strings.Contains(got, want) {
			t.Errorf("%v: %s\nwant %s", args, got, want)
		}
	}
}
