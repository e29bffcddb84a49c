package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// fail runs a command whose run must fail, and returns that run's id.
func (d workdir) fail(args ...string) string {
	d.Helper()
	output, _ := d.command(append(args, "--json")...).Output()
	summary := d.summary(string(output))
	if summary.Status != contracts.Failed {
		d.Fatalf("the run is %s", summary.Status)
	}
	return summary.ID
}

func (d workdir) expectAnswer(query, want string) {
	d.Helper()
	if got := d.ask(query); got != want {
		d.Fatalf("%s\n got %q\nwant %q", query, got, want)
	}
}

func (d workdir) expectRefusal(want string, args ...string) {
	d.Helper()
	if output, status := d.try(args...); status != exitFailed || !strings.Contains(output, want) {
		d.Fatalf("%v: status %d, %s", args, status, output)
	}
}

func (d workdir) expectNothingKept() {
	d.Helper()
	if left, _ := filepath.Glob(filepath.Join(d.dir, ".millrace/store/[uw]*/*")); len(left) > 0 {
		d.Fatalf("left in the store: %v", left)
	}
}

// withAndWithoutServer runs a test without a server and with one. The files are the user's, the warehouse the host's.
func withAndWithoutServer(t *testing.T, test func(user, host workdir)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		d := newWorkdir(t)
		test(d, d)
	})
	t.Run("server", func(t *testing.T) {
		s := startServer(t)
		test(newWorkdir(t).with("MILLRACE_SERVER="+s.address, "MILLRACE_TOKEN="+s.token), s.workdir)
	})
}

func TestARetryKeepsItsJobAndRereadsACorrectedFile(t *testing.T) {
	const job = `name: j
params: {tag: default}
steps:
  - {name: log, exec: {connection: warehouse, sql: 'CREATE TABLE once (n INT)'}}
  - {name: a, read: {file: a.csv, infer_schema: false, header: true}}
  - {name: b, sql: 'SELECT CAST(n AS INT) AS n, :tag AS tag, :run_date AS day FROM a'}
  - {name: w, write: {from: b, connection: warehouse, table: t, mode: append}}
`
	withAndWithoutServer(t, func(user, host workdir) {
		user.write("job.yaml", job)
		user.write("a.csv", "n\n1\nx\n")
		id := user.fail("run", "job.yaml", "--param", "tag=given", "--run-date", "2020-02-03")
		user.write("job.yaml", strings.Replace(job, "table: t", "table: edited", 1))
		user.write("a.csv", "n\n1\n2\n")
		if retry := user.summary(user.run("runs", "retry", id, "--json")); retry.RetryOf != id || retry.Trigger.Kind != contracts.RetryTrigger {
			user.Fatalf("got %+v", retry)
		}
		host.expectAnswer("SELECT * FROM t ORDER BY n", "1,given,2020-02-03\n2,given,2020-02-03")
	})
}

// twoWrites fails between its writes until the table `gate` exists.
const twoWrites = `name: j
steps:
  - {name: a, read: {file: a.csv}}
  - {name: b, sql: 'SELECT n, uuid() AS id FROM a'}
  - {name: first, write: {from: b, connection: warehouse, table: t1, mode: append}}
  - {name: gate, exec: {connection: warehouse, sql: 'INSERT INTO gate VALUES (1)'}}
  - {name: other, read: {file: other.csv}}
  - {name: enough, check: {from: other, min_rows: 2}}
  - {name: joined, sql: 'SELECT b.* FROM b JOIN other ON b.n = other.n'}
  - {name: second, write: {from: joined, connection: warehouse, table: t2, mode: append}}
`

func (d workdir) openGate() {
	d.write("gate.yaml", "name: gate\nsteps:\n  - {name: g, exec: {connection: warehouse, sql: 'CREATE TABLE gate (n INT)'}}\n")
	d.run("run", "gate.yaml")
}

func TestRetriesRepeatNothingAndWriteTheSameRows(t *testing.T) {
	withAndWithoutServer(t, func(user, host workdir) {
		user.write("job.yaml", twoWrites)
		user.write("a.csv", numbers(3))
		user.write("other.csv", numbers(1))
		id := user.fail("run", "job.yaml")
		user.openGate()
		user.fail("runs", "retry", id) // now at the check
		user.write("a.csv", numbers(50))
		user.write("other.csv", numbers(9))
		var retries sync.WaitGroup
		for range 3 {
			retries.Go(func() { _, _ = user.try("runs", "retry", id) })
		}
		retries.Wait()
		if last := user.summary(user.run("runs", "retry", id, "--json")); last.Trigger.Retries != 2 {
			user.Fatalf("got %+v", last)
		}
		host.expectAnswer("SELECT (SELECT count(*) FROM t1), (SELECT count(*) FROM gate), (SELECT count(*) FROM t2), count(*) FROM t1 JOIN t2 USING (n, id)",
			"3,1,3,3")
	})
}

func TestARetryDoesNotMixTwoVersionsOfAFile(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d.write("job.yaml", `name: j
steps:
  - {name: a, read: {file: few.csv}}
  - {name: early, sql: SELECT * FROM a}
  - {name: first, write: {from: early, connection: warehouse, table: t, mode: append}}
  - {name: gate, exec: {connection: warehouse, sql: 'INSERT INTO gate VALUES (1)'}}
  - {name: late, sql: SELECT * FROM a}
  - {name: again, write: {from: late, connection: warehouse, table: t2, mode: append}}
`)
	d.write("few.csv", numbers(3))
	id := d.fail("run", "job.yaml")
	d.write("few.csv", numbers(4))
	d.expectRefusal("would mix two versions", "runs", "retry", id)
}

func TestARetryWritesTheVersionOfAFileThatItsRunConverted(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d.write("job.yaml", appending+`  - {name: gate, exec: {connection: warehouse, sql: 'INSERT INTO gate VALUES (1)'}}
  - {name: again, write: {from: a, connection: warehouse, table: t2, mode: append}}
`)
	d.write("few.csv", numbers(3))
	id := d.fail("run", "job.yaml")
	d.write("few.csv", numbers(4))
	d.openGate()
	d.run("runs", "retry", id)
	d.expectAnswer("SELECT count(*) FROM t2", "3")
}

func TestARetryKeepsTheRowsOfATableThatItsRunEmptied(t *testing.T) {
	d := loadedWorkdir(t)
	d.write("move.yaml", `name: move
steps:
  - {name: a, read: {connection: warehouse, table: t}}
  - {name: empty, exec: {connection: warehouse, sql: 'DELETE FROM t'}}
  - {name: gate, exec: {connection: warehouse, sql: 'INSERT INTO gate VALUES (1)'}}
  - {name: b, sql: 'SELECT n FROM a'}
  - {name: w, write: {from: b, connection: warehouse, table: moved, mode: append}}
  - {name: back, read: {connection: warehouse, table: moved}}
  - {name: whole, check: {from: back, min_rows: 3}}
`)
	id := d.fail("run", "move.yaml")
	d.openGate()
	done := d.summary(d.run("runs", "retry", id, "--json")).ID
	d.expectAnswer("SELECT count(*) FROM moved", "3")
	d.expectNothingKept()
	d.expectRefusal("nothing to retry", "runs", "retry", done)
}

func TestAServerKeepsTheUploadOfAFailedRun(t *testing.T) {
	s := startServer(t)
	s.workdir.write("job.yaml", strings.Replace(appending, "steps:\n",
		"steps:\n  - {name: gate, exec: {connection: warehouse, sql: 'INSERT INTO gate VALUES (1)'}}\n", 1))
	s.workdir.write("few.csv", numbers(3))
	id := s.workdir.fail("run", "job.yaml")
	s.workdir.openGate()
	if err := os.Remove(filepath.Join(s.workdir.dir, "few.csv")); err != nil {
		t.Fatal(err)
	}
	s.workdir.run("runs", "retry", id)
	s.workdir.expectAnswer("SELECT count(*) FROM t", "3")
}

func TestAKilledRunOutlastsAnotherJobAndGoesOn(t *testing.T) {
	d := loadedWorkdir(t)
	id := killMidRun(t, d)
	d.openGate()
	d.expectAnswer("SELECT count(*) FROM t", "3")
	if resumed := d.summary(d.run("runs", "retry", id, "--json")); resumed.ID != id {
		t.Errorf("it began again as %s", resumed.ID)
	}
	d.expectAnswer("SELECT count(*) FROM t", "2003")
	d.expectNothingKept()
}

func TestAKilledRunWhoseFileChangedBeginsAgain(t *testing.T) {
	d := loadedWorkdir(t)
	id := killMidRun(t, d)
	d.write("many.csv", numbers(10))
	d.run("runs", "retry", id)
	d.expectOnly(13)
}
