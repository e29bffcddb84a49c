package main

import (
	"fmt"
	"strings"
	"testing"
)

// shop is a folder whose jobs read the table t of a DuckDB file, or the file t.csv.
type shop struct {
	workdir
	t *testing.T
}

func newShop(t *testing.T) shop {
	t.Parallel()
	d := newWorkdir(t)
	return shop{d.with("MILLRACE_CONNECTION_SOURCE=duckdb://"+d.dir+"/source.duckdb", "MILLRACE_CONNECTION_LAKE=file://"+d.dir+"/lake"), t}
}

func (s shop) change(connection, statements string) {
	s.write("change.yaml", fmt.Sprintf("name: change\nsteps: [{name: change, exec: {connection: %s, sql: %q}}]", connection, statements))
	s.run("run", "change.yaml")
}

func (s shop) night(job, says string, arguments ...string) {
	s.t.Helper()
	s.write("job.yaml", job)
	if output, status := s.try(append([]string{"run", "job.yaml"}, arguments...)...); status != 0 || !strings.Contains(output, says) {
		s.t.Fatalf("want a run that says %q, got the status %d and %s", says, status, output)
	}
}

func (s shop) refused(command, job, says string) {
	s.t.Helper()
	s.write("job.yaml", job)
	if output, status := s.try(command, "job.yaml"); status == 0 || !strings.Contains(output, says) {
		s.t.Errorf("want a failure that says %q, got the status %d and %s", says, status, output)
	}
}

func (s shop) holds(value, table, want string) {
	s.t.Helper()
	if got := s.ask("SELECT coalesce(string_agg(" + value + ", ' ' ORDER BY " + value + "), 'none') FROM " + table); got != want {
		s.t.Fatalf("%s has %s, not %s", table, got, want)
	}
}

const mirror = `name: mirror
steps:
  - {name: rows, read: {connection: source, table: t, incremental: {cursor: seen, deletes: true}}}
  - {name: load, write: {from: rows, connection: warehouse, table: m, mode: upsert, key: id, latest_by: seen}}`

func TestDeletesAreSwitchedOnAndOff(t *testing.T) {
	s := newShop(t)
	off := strings.Replace(mirror, ", deletes: true", "", 1)
	s.change("source", "CREATE TABLE t AS SELECT i AS id, nullif(i * 10, 30) AS seen FROM range(1, 8) r(i)")
	s.night(off, "")
	s.change("source", "DELETE FROM t WHERE id = 1")
	s.night(off, "")
	s.night(mirror, "keys that left the source: 1")
	s.change("source", "DELETE FROM t WHERE id IN (3, 7); UPDATE t SET id = 9 WHERE id = 2")
	s.night(mirror, "keys that left the source: 3")
	s.holds("id", "m", "4 5 6 9")

	s.change("source", "DELETE FROM t WHERE id = 4; INSERT INTO t VALUES (3, NULL), (7, 70)")
	s.night(off, "")
	s.night(mirror, "keys that left the source: 1")
	s.night(mirror, "no new rows")
	s.holds("id", "m", "3 5 6 7 9")

	s.change("source", "DELETE FROM t")
	s.refused("run", mirror, "the source has no rows, so `deletes` would remove all its 5 keys from m; check the source, or set `allow_empty: true`")
	s.night(strings.Replace(mirror, "key: id", "key: id, allow_empty: true", 1), "keys that left the source: 5")
	s.holds("id", "m", "none")
}

func TestDeletesKeepTheRowsOfOtherJobs(t *testing.T) {
	s := newShop(t)
	job := func(region, deletes string) string {
		return fmt.Sprintf(`name: %s
steps:
  - {name: rows, read: {file: t.csv, incremental: {cursor: seen, deletes: %s}}}
  - {name: own, sql: "SELECT '%[1]s' AS region, lower(id) AS code, id FROM rows WHERE place = '%[1]s'"}
  - {name: plain, write: {from: own, connection: warehouse, table: plain, mode: upsert, key: id}}
  - {name: tagged, write: {from: own, connection: warehouse, table: tagged, mode: upsert, key: [region, code]}}`, region, deletes)
	}
	s.write("t.csv", "id,place,seen\nA,eu,1\nB,eu,1\nC,eu,1\nX,us,1\nY,us,1\n")
	s.night(job("eu", "false"), "")
	s.night(job("us", "false"), "")
	s.write("t.csv", "id,place,seen\nB,eu,1\nC,eu,1\nX,us,1\nY,us,1\n")
	s.night(job("eu", "true"), "3 keys of plain are not in the source, and stay")
	s.holds("code", "tagged", "b c x y")
	// One row changes that the job's filter never let through, and one that it drops from now on.
	s.write("t.csv", "id,place,seen\nB,eu,1\nC,asia,2\nX,us,2\n")
	s.night(job("eu", "true"), "keys that left the source: 1, for plain")
	s.holds("code", "tagged", "b x y")
	s.holds("id", "plain", "A B X Y")
}

func TestDeletesReachATargetThatAFailedRunLoaded(t *testing.T) {
	s := newShop(t)
	const job = `name: two
steps:
  - {name: rows, read: {file: t.csv, incremental: {cursor: seen, deletes: true}}}
  - {name: first, write: {from: rows, connection: warehouse, table: first, mode: upsert, key: id}}
  - {name: gate, exec: {connection: warehouse, sql: "SELECT CASE WHEN count(*) > 0 THEN error('closed') END FROM gate"}}
  - {name: named, sql: "SELECT concat('k', id) AS name, seen FROM rows"}
  - {name: second, write: {from: named, connection: lake, path: second, format: delta, mode: upsert, key: name}}`
	second := func(want string) {
		t.Helper()
		s.write("q.yaml", `name: q
steps:
  - {name: rows, read: {connection: lake, path: second}}
  - {name: load, write: {from: rows, connection: warehouse, table: second, mode: overwrite}}`)
		s.run("run", "q.yaml")
		s.holds("name", "second", want)
	}
	failing := func(rows string) string {
		s.write("t.csv", rows)
		s.change("warehouse", "INSERT INTO gate VALUES (1)")
		output, _ := s.command("run", "job.yaml", "--json").Output()
		s.change("warehouse", "DELETE FROM gate")
		return s.summary(string(output)).ID
	}
	s.change("warehouse", "CREATE TABLE gate (n INT)")
	s.write("t.csv", "id,seen\n1,1\n2,1\n3,1\n")
	s.night(job, "")
	s.run("runs", "retry", failing("id,seen\n2,1\n3,1\n"), "--in-doubt", "repeat")
	second("k2 k3")

	// Only the first target gets the key 4 and loses the key 2, and then the source takes both changes back.
	failing("id,seen\n3,1\n4,2\n")
	s.write("t.csv", "id,seen\n2,1\n")
	s.night(job, "")
	s.holds("id", "first", "2")
	second("k2")
}

func TestALargeLedgerIsCarriedFromNightToNight(t *testing.T) {
	s := newShop(t)
	job := strings.Replace(mirror, "mode: upsert, key: id, latest_by: seen", "mode: scd2, key: id", 1)
	s.change("source", "CREATE TABLE t AS SELECT i AS id, 1 AS seen FROM range(70000) r(i)")
	s.night(job, "", "--run-date", "2024-01-01")
	s.change("warehouse", "DELETE FROM _millrace.cursors WHERE octet_length(content) > 1e6")
	s.night(job, "no new rows", "--run-date", "2024-01-02")
	s.change("source", "DELETE FROM t WHERE id IN (7, 60000)")
	s.night(job, "keys that left the source: 2", "--run-date", "2024-01-03")
	s.holds("id || ':' || valid_to::DATE", "m WHERE valid_to IS NOT NULL", "60000:2024-01-03 7:2024-01-03")
	s.workdir = s.with("MILLRACE_DATA_DIR="+t.TempDir(), "MILLRACE_CONNECTION_WAREHOUSE=duckdb://"+s.dir+"/.millrace/warehouse.duckdb")
	s.refused("run", job, "has lost its entry")
}
