package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// writing is a job that loads the file a.csv, or the one that the parameter names.
func writing(name, write string) string {
	return "name: " + name + `
params: {file: a.csv}
steps:
  - {name: a, read: {file: '${params.file}'}}
  - {name: w, write: {from: a, ` + write + "}}\n"
}

// blocks is a step that holds its run up until the file `go` exists.
const blocks = `  - {name: gate, read: {command: [sh, -c, 'test -e go || exec sleep 60; echo "{\"n\": 1}"'], format: jsonl}}` + "\n"

// killAt kills a command once it has printed a text, opens the gate, and returns the run's id.
func (d workdir) killAt(t *testing.T, text string, args ...string) string {
	command, _, _ := d.start(t, text, args...)
	_ = command.Process.Kill()
	_ = command.Wait()
	d.write("go", "")
	return strings.Fields(d.run("runs", "ls", "--limit", "1"))[10]
}

func TestAKilledOverwriteDoesNotGoOnOverALaterLoad(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	const overwrite = "connection: warehouse, table: t, mode: overwrite"
	d.write("old.yaml", strings.Replace(writing("old", overwrite), "  - {name: w,", blocks+"  - {name: w,", 1))
	d.write("new.yaml", writing("new", overwrite))
	d.write("a.csv", numbers(3))
	d.write("b.csv", numbers(5))
	id := d.killAt(t, "a (scan): done", "run", "old.yaml")
	d.run("run", "new.yaml", "--param", "file=b.csv")
	d.with("MILLRACE_LISTEN=127.0.0.1:0", "MILLRACE_ALLOW_COMMANDS=true").start(t, "run failed", "serve")
	if failure := d.summary(d.run("runs", "show", id, "--json")).Failure; !failure.Overtaken {
		t.Errorf("got %+v", failure)
	}
	d.expectOnly(5)
}

func TestARetryDoesNotReplaceALaterLoadUnasked(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	const upsert = "connection: warehouse, table: t, mode: upsert, key: n"
	d.write("old.yaml", writing("old", upsert))
	d.write("new.yaml", writing("new", strings.Replace(upsert, "table: t", "table: main.T", 1)))
	id := d.fail("run", "old.yaml")
	d.write("a.csv", "n,s\n1,old\n")
	d.write("b.csv", "n,s\n1,new\n")
	later := d.summary(d.run("run", "new.yaml", "--param", "file=b.csv", "--json")).ID
	d.expectRefusal("the later run "+later+" has loaded t", "runs", "retry", id)
	d.expectAnswer("SELECT s FROM t", "new")
	d.run("runs", "retry", id, "--force")
	d.expectAnswer("SELECT s FROM t", "old")
}

func TestOfTwoFailuresOnlyOneIsRetried(t *testing.T) {
	withAndWithoutServer(t, func(user, host workdir) {
		user.write("job.yaml", appending)
		first := user.fail("run", "job.yaml")
		second := user.fail("run", "job.yaml")
		user.write("few.csv", numbers(3))
		user.run("runs", "retry", first)
		user.expectRefusal("has since appended the same rows", "runs", "retry", second)
		host.expectAnswer("SELECT count(*) FROM t", "3")
	})
}

func TestTheSameCommandFinishesAKilledRunAndStops(t *testing.T) {
	for name, args := range map[string][]string{"file": {"run", "job.yaml", "--json"}, "stored": {"job", "trigger", "j", "--json"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newWorkdir(t)
			gate := strings.Replace(blocks, "-e go", "-e "+d.dir+"/go", 1)
			d.write("job.yaml", appending+gate+"  - {name: rest, write: {from: gate, connection: warehouse, table: u, mode: append}}\n")
			d.write("few.csv", numbers(3))
			d.run("job", "apply", "job.yaml")
			id := d.killAt(t, "w (publish): done", args...)
			if finished := d.summary(d.run(args...)); finished.ID != id || finished.Status != contracts.Succeeded {
				t.Errorf("got %+v", finished)
			}
			const counts = "SELECT count(*), (SELECT count(*) FROM u) FROM t"
			d.expectAnswer(counts, "3,1")
			d.run(args...)
			d.expectAnswer(counts, "6,2")
		})
	}
}

// lose runs a command whose output cannot be written, so that it ends without a word, like one that is killed.
func (d workdir) lose(t *testing.T, args ...string) {
	readOnly, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	lost := d.command(args...)
	lost.Stdout = readOnly
	if lost.Run() == nil {
		t.Fatal("the output was printed")
	}
}

func TestTheSameCommandTakesUpItsRunOnAServer(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	for _, name := range []string{"before", "beside", "stored"} {
		d.write(name+".yaml", writing(name, "connection: warehouse, mode: append, table: "+name))
	}
	d.write("a.csv", numbers(3))
	d.lose(t, "run", "before.yaml")
	d.with("MILLRACE_LISTEN=127.0.0.1:0").start(t, "msg=ready", "serve")
	d.run("job", "apply", "stored.yaml")
	d.lose(t, "run", "beside.yaml")
	d.lose(t, "job", "trigger", "stored")
	for _, runs := range []int{3, 6} {
		d.run("run", "before.yaml")
		d.run("run", "beside.yaml")
		d.run("job", "trigger", "stored")
		d.awaitRuns(t, runs, "--status", "succeeded")
		d.expectAnswer("SELECT count(*) / 3 FROM (FROM before UNION ALL FROM beside UNION ALL FROM stored)", fmt.Sprint(runs, ".0"))
	}
}

func TestACommandStartsAnewOnceItsKilledRunWasRetried(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d.write("job.yaml", appending+"  - {name: gate, exec: {connection: warehouse, sql: FROM gate}}\n")
	d.write("few.csv", numbers(3))
	d.lose(t, "run", "job.yaml")
	d.openGate()
	d.run("runs", "retry", d.awaitRuns(t, 1, "--status", "failed")[0].ID)
	d.run("run", "job.yaml")
	d.expectAnswer("SELECT count(*) FROM t", "6")
}

func TestANewRunDoesNotDoubleTheAppendOfAFailedOne(t *testing.T) {
	withAndWithoutServer(t, func(user, host workdir) {
		user.write("job.yaml", appending+"  - {name: after, exec: {connection: warehouse, sql: FROM absent}}\n")
		user.write("few.csv", numbers(3))
		id := user.fail("run", "job.yaml")
		user.write("job.yaml", appending)
		user.expectRefusal("millrace runs retry "+id, "run", "job.yaml")
		user.run("runs", "cancel", id)
		user.run("run", "job.yaml")
		host.expectAnswer("SELECT count(*) FROM t", "6")
	})
}

func TestARetryInACopyOfTheDataDirectoryKnowsItsFiles(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d = d.with("MILLRACE_CONNECTION_WAREHOUSE=duckdb://" + d.dir + "/shared.duckdb")
	d.write("a.csv", numbers(3))
	d.write("job.yaml", `name: j
steps:
  - {name: a, read: {sandbox: box/a.csv}}
  - {name: b, read: {file: a.csv}}
  - {name: early, sql: SELECT * FROM a UNION ALL SELECT * FROM b}
  - {name: first, write: {from: early, connection: warehouse, table: t, mode: append}}
  - {name: gate, exec: {connection: warehouse, sql: FROM u}}
  - {name: late, sql: SELECT * FROM a UNION ALL SELECT * FROM b}
  - {name: again, write: {from: late, connection: warehouse, table: t, mode: append}}
`)
	for _, command := range []string{"sandbox create box", "sandbox upload box a.csv", "job apply job.yaml"} {
		d.run(strings.Fields(command)...)
	}
	id := d.fail("job", "trigger", "j")
	if err := os.CopyFS(d.dir+"/copy", os.DirFS(d.dir+"/.millrace")); err != nil {
		t.Fatal(err)
	}
	d.write("a.csv", strings.ReplaceAll(numbers(3), "row", "new"))
	d.run("sandbox", "upload", "box", "a.csv")
	d.expectRefusal("has changed", "runs", "retry", id)
	d.run("sql", "--connection", "warehouse", "CREATE TABLE u (n INT)")
	d.with("MILLRACE_DATA_DIR=copy").run("runs", "retry", id)
	d.expectAnswer("SELECT count(*) FROM t WHERE s = 'row'", "12")
}

func TestARetryReplacesOnlyPartitionsThatNoLaterLoadHas(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d = d.with("MILLRACE_CONNECTION_LAKE=file://" + d.dir)
	d.write("job.yaml", writing("j", "connection: lake, path: t, mode: overwrite_partitions, partition_by: day"))
	apart := d.fail("run", "job.yaml", "--param", "file=apart.csv")
	shared := d.fail("run", "job.yaml", "--param", "file=shared.csv")
	d.write("a.csv", "day,s\n2,new\n3,new\n")
	d.write("apart.csv", "day,s\n1,old\n")
	d.write("shared.csv", "day,s\n3,old\n4,old\n")
	d.run("run", "job.yaml")
	d.run("runs", "retry", apart)
	d.expectRefusal("older rows in place of its rows", "runs", "retry", shared)
	if got := d.run("sql", "--table", "t=t", "--format", "csv", "SELECT day, s FROM t ORDER BY day"); got != "day,s\n1,old\n2,new\n3,new\n" {
		t.Errorf("got %q", got)
	}
}

func TestABackfillsLaterDateKeepsAPartitionThatTwoShare(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t).with("MILLRACE_CHUNK_SIZE=512")
	d.write("job.yaml", `name: j
steps:
  - {name: a, read: {file: '${run_date:dd}.csv'}}
  - {name: b, sql: 'SELECT s, :run_date AS day FROM a'}
  - {name: w, write: {from: b, connection: warehouse, table: t, mode: overwrite_partitions, partition_by: s}}
`)
	d.write("03.csv", numbers(500)) // It takes longer than the next date.
	d.write("04.csv", numbers(1))
	backfill := []string{"backfill", "job.yaml", "--from", "2026-01-01", "--to", "2026-01-04"}
	d.expectRefusal("2 succeeded", backfill...)
	d.write("01.csv", "n,s\n1,apart\n")
	d.write("02.csv", numbers(2))
	d.expectRefusal("3 succeeded", backfill...)
	d.expectAnswer("SELECT * FROM t ORDER BY s", "apart,2026-01-01\nrow,2026-01-04")
}

func TestAnotherDataDirectoryRepeatsNoStepOfADate(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d = d.with("MILLRACE_CONNECTION_WAREHOUSE=duckdb://" + d.dir + "/shared.duckdb")
	d.write("job.yaml", `name: j
steps:
  - {name: a, sql: 'SELECT :run_date AS day'}
  - {name: clear, exec: {connection: warehouse, sql: 'DELETE FROM t WHERE day = :run_date'}}
  - {name: w, write: {from: a, connection: warehouse, table: t, mode: append}}
  - {name: sum, exec: {connection: warehouse, sql: 'INSERT INTO sums SELECT count(*) FROM t WHERE day = :run_date'}}
`)
	d.run("sql", "--connection", "warehouse", "CREATE TABLE t (day DATE)")
	backfill := []string{"backfill", "job.yaml", "--from", "2026-01-01", "--to", "2026-01-01"}
	d.with("MILLRACE_DATA_DIR=first").expectRefusal("sums", backfill...)
	d.run("sql", "--connection", "warehouse", "CREATE TABLE sums (n INT)")
	for _, directory := range []string{"second", "third"} {
		d.with("MILLRACE_DATA_DIR=" + directory).run(backfill...)
		d.expectAnswer("SELECT count(*), (SELECT sum(n) FROM sums) FROM t", "1,1")
	}
}

// waits is a step that holds its run up until the file `go` exists in the folder.
func (d workdir) waits() string {
	return `  - {name: gate, read: {command: [sh, -c, 'until test -e ` + d.dir + `/go; do sleep 0.1; done; echo "{\"n\": 1}"']}}` + "\n"
}

func TestOfTwoOverwritesThatOverlapTheLaterOneStays(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d = d.with("MILLRACE_LISTEN=127.0.0.1:0", "MILLRACE_ALLOW_COMMANDS=true", "MILLRACE_CONNECTION_WAREHOUSE=duckdb://"+d.dir+"/shared.duckdb")
	const overwrite = "connection: warehouse, table: t, mode: overwrite"
	d.write("old.yaml", strings.Replace(writing("old", overwrite), "  - {name: w,", d.waits()+"  - {name: w,", 1))
	d.write("new.yaml", writing("new", overwrite))
	d.write("a.csv", numbers(3))
	d.write("b.csv", numbers(5))
	d.start(t, "msg=ready", "serve")
	client := workdir{failer: t, dir: d.dir}
	here, summary, _ := client.start(t, "a (scan): done", "run", "old.yaml")
	elsewhere, _, _ := d.with("MILLRACE_DATA_DIR=other").start(t, "a (scan): done", "run", "old.yaml")
	client.run("run", "new.yaml", "--param", "file=b.csv")
	d.write("go", "")
	if err := here.Wait(); err != nil || !strings.Contains(summary.String(), "started later and has replaced these rows") {
		t.Errorf("the earlier run gave %v: %s", err, summary)
	}
	if elsewhere.Wait() == nil {
		t.Error("the earlier run of another data directory succeeded")
	}
	d.with("MILLRACE_DATA_DIR=other").expectAnswer("SELECT count(*) FROM t", "5")
}
