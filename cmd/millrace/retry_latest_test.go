package main

import (
	"strings"
	"testing"
)

// failsAfterAppend appends to t1, and then divides by zero on the way to t2.
const failsAfterAppend = `name: j
params: {tag: default}
steps:
  - {name: a, read: {file: a.csv}}
  - {name: b, sql: 'SELECT n, uuid() AS id, :tag AS tag FROM a'}
  - {name: first, write: {from: b, connection: warehouse, table: t1, mode: append}}
  - {name: c, sql: 'SELECT id, 6 / n AS q, :tag AS tag FROM b'}
  - {name: second, write: {from: c, connection: warehouse, table: t2, mode: append}}
`

const bothTables = "SELECT (SELECT count(*) FROM t1), (SELECT count(*) FROM t2), count(*), min(t2.tag) FROM t1 JOIN t2 USING (id)"

func TestARetryTakesTheEditedJobFileAndKeepsItsAppend(t *testing.T) {
	withAndWithoutServer(t, func(user, host workdir) {
		user.write("job.yaml", failsAfterAppend)
		user.write("a.csv", numbers(3))
		id := user.fail("run", "job.yaml", "--param", "tag=default")
		if shown := user.run("runs", "show", id); !strings.Contains(shown, "`millrace runs retry "+id+"` does the rest, and with --latest") {
			user.Fatalf("the summary does not say how to go on:\n%s", shown)
		}
		mended := strings.NewReplacer("6 / n", "6 / (n + 1)", "FROM b'", "FROM b JOIN more USING (n)'",
			"  - {name: c,", "  - {name: more, read: {file: more.csv}}\n  - {name: c,", "tag: default", "tag: edited").Replace(failsAfterAppend)
		user.write("more.csv", numbers(2))
		user.write("job.yaml", strings.Replace(mended, "FROM a'", "FROM a WHERE n > 0'", 1))
		user.expectRefusal(`step "first" has taken effect, and step "b" has been edited`, "runs", "retry", id, "--latest")
		user.write("job.yaml", mended)
		user.expectRefusal("job.yaml has changed since run "+id, "runs", "retry", id)
		user.run("runs", "retry", id, "--latest")
		host.expectAnswer(bothTables, "3,2,2,default")
	})
}

func TestARetryTakesTheLatestStoredVersion(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d.write("job.yaml", failsAfterAppend)
	d.write("a.csv", numbers(3))
	d.run("job", "apply", "job.yaml")
	id := d.fail("job", "trigger", "j", "--param", "tag=given")
	d.write("job.yaml", strings.Replace(failsAfterAppend, "6 / n", "6 * n", 1))
	d.run("job", "apply", "job.yaml")
	d.expectRefusal("this retry runs version 1, and the latest is 2", "runs", "retry", id)
	if retry := d.summary(d.run("runs", "retry", id, "--latest", "--json")); retry.Version != 2 || len(retry.Warnings) != 1 {
		t.Errorf("got %+v", retry)
	}
	d.expectAnswer(bothTables, "3,3,3,given")
}

func TestAnEditMayNotNeedAColumnThatTheKeptRowsLack(t *testing.T) {
	d := loadedWorkdir(t)
	const job = `name: copy
steps:
  - {name: a, read: {connection: warehouse, table: t}}
  - {name: b, sql: 'SELECT n FROM a'}
  - {name: first, write: {from: b, connection: warehouse, table: t1, mode: append}}
  - {name: c, sql: 'SELECT 6 / n AS q FROM a'}
  - {name: second, write: {from: c, connection: warehouse, table: t2, mode: append}}
`
	d.write("copy.yaml", job)
	id := d.fail("run", "copy.yaml")
	d.write("copy.yaml", strings.Replace(job, "6 / n", "s", 1))
	d.expectRefusal(`lack the column "s"`, "runs", "retry", id, "--latest")
	d.write("copy.yaml", strings.Replace(job, "6 / n", "6 * n", 1))
	d.run("runs", "retry", id, "--latest")
	d.expectAnswer("SELECT (SELECT count(*) FROM t1), sum(q) FROM t2", "3,18")
}
