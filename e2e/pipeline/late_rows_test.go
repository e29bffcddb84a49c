package pipeline_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

const lateRowsJob = `name: late
timezone: America/New_York
steps:
  - {name: by_id, read: {connection: source, table: t, incremental: {cursor: id}}}
  - {name: by_time, read: {connection: source, table: t, incremental: {cursor: changed}}}
  - {name: by_day, read: {connection: source, query: SELECT * FROM t, incremental: {cursor: day, key: id}}}
  - {name: ids, write: {from: by_id, connection: warehouse, table: ids, mode: append}}
  - {name: latest, write: {from: by_time, connection: warehouse, table: latest, mode: upsert, key: [id]}}
  - {name: days, write: {from: by_day, connection: warehouse, table: days, mode: append}}`

func lateRow(id int) string {
	return fmt.Sprintf("(%d, '2024-01-%02d 10:%02d:00', '2024-01-%02[2]d', 'row %[1]d')", id, 1+id/40, id%40)
}

func TestLateAndDeletedRowsAreFoundInEveryDatabase(t *testing.T) {
	t.Parallel()
	const columns = "CREATE TABLE t (id int PRIMARY KEY, changed timestamp NULL, day date, note text)"
	const withDeletes = "CREATE TABLE d (id bigint PRIMARY KEY, name varchar(20), n int, changed timestamp NULL)"
	for name, start := range map[string]func() (*servers.Database, error){
		"MySQL": servers.StartMySQL, "MariaDB": servers.StartMariaDB, "PostgreSQL": servers.StartPostgreSQL,
	} {
		t.Run(name, func(t *testing.T) {
			server := must(start())
			t.Cleanup(server.Stop)
			source := must(server.NewDatabase(t.Context()))
			pool := must(source.Open())
			defer pool.Close()
			must(pool.Exec(columns))
			// The transaction takes its ids and times first, and commits after later ones have been loaded.
			hold := func(statements string) func() {
				open := must(pool.Begin())
				must(open.Exec(statements))
				return func() { must(0, open.Commit()) }
			}
			// The account may only select from the table, so it sees neither locks nor other clients' transactions.
			grants := "CREATE USER reader IDENTIFIED BY 'made-up'; GRANT SELECT ON t TO reader"
			if name == "PostgreSQL" {
				grants = strings.Replace(grants, "IDENTIFIED BY", "PASSWORD", 1)
			}
			must(0, source.Exec(t.Context(), grants))
			restricted := *source.URL
			restricted.User = url.UserPassword("reader", "made-up")
			u := newUser(t).with("MILLRACE_CONNECTION_SOURCE=" + restricted.String())
			playLateRows(u, hold)
			execute := func(statements string) { hold(statements)() }
			owner := u.with("MILLRACE_CONNECTION_SOURCE="+source.URL.String(), "MILLRACE_CONNECTION_SHOP="+source.URL.String())
			playDeletes(owner, withDeletes, execute)
			if name == "PostgreSQL" {
				playRowVersions(owner, execute)
				playReusedIDs(u, execute) // The ledger alone decides, so one database is enough.
			}
		})
	}
	for name, create := range map[string]string{
		"DuckDB": columns,
		"ClickHouse": "CREATE TABLE t (id UInt32, changed Nullable(DateTime), day Nullable(Date), note Nullable(String)) " +
			"ENGINE = MergeTree ORDER BY id",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			address := map[string]string{"DuckDB": "duckdb://" + u.dir + "/source.duckdb", "ClickHouse": u.database.Native.String()}[name]
			u = u.with("MILLRACE_CONNECTION_SOURCE=" + address)
			execute := func(statements string) {
				u.write("change.yaml", fmt.Sprintf("name: change\nsteps: [{name: change, exec: {connection: source, sql: %q}}]", statements))
				u.do("run", "change.yaml")
			}
			execute(create)
			playLateRows(u, func(statements string) func() { return func() { execute(statements) } })
			if name == "ClickHouse" { // The command's own tests have deletes in DuckDB.
				playDeletes(u, "CREATE TABLE d (id Int64, name String, n Int32, changed Nullable(DateTime)) ENGINE = MergeTree ORDER BY id", execute)
			}
		})
	}
}

// playLateRows takes a function that begins statements, and returns the one that makes them show.
func playLateRows(u user, hold func(statements string) (commit func())) {
	u.write("job.yaml", lateRowsJob)
	night := func(what, want string) {
		var notes []string
		for _, step := range u.run("job.yaml").Steps {
			if step.Kind == contracts.ReadStep {
				note, _, _ := strings.Cut(step.Notes[len(step.Notes)-1], " rows were")
				notes = append(notes, note)
			}
		}
		if got := strings.Join(notes, ", "); !strings.Contains(got, want) {
			u.Errorf("%s, the reads say %q, not %q", what, got, want)
		}
	}
	var rows []string
	for id := 1; id <= 400; id++ {
		if id != 50 {
			rows = append(rows, lateRow(id))
		}
	}
	hold("INSERT INTO t VALUES " + strings.Join(rows, ", "))()
	// One row comes late and one goes, on the same day. Another is replaced by one with the same id and time.
	commit := hold("INSERT INTO t VALUES " + lateRow(50) + ", (0, NULL, NULL, NULL); DELETE FROM t WHERE id IN (51, 200); " +
		"INSERT INTO t VALUES " + strings.Replace(lateRow(200), "row", "changed", 1))
	night("on the first night", "from the start")
	commit()
	night("after the late commit", ", 3 of 3, 2 of 40")
	night("on a quiet night", "no new rows, no new rows, no new rows")
	hold("DELETE FROM t WHERE id < 100; INSERT INTO t VALUES " + lateRow(401))()
	night("after a purge", "1 of 1, 1 of 1, 1 of 2")

	got := u.do("sql", "--connection", "warehouse", "--format", "csv", `SELECT count(*), count(DISTINCT id), count(*) FILTER (note LIKE 'changed%')
		FROM (FROM ids UNION ALL FROM latest UNION ALL FROM days)`)
	if !strings.HasSuffix(got, "\n1206,402,1\n") {
		u.Errorf("the tables have these rows, ids and changed rows: %s", got)
	}
}

// playReusedIDs numbers a table anew, first between two nights and then across one.
func playReusedIDs(u user, execute func(statements string)) {
	const job = `name: reused
steps:
  - {name: rows, read: {connection: source, table: t, incremental: {cursor: id}}}
  - {name: load, write: {from: rows, connection: warehouse, table: reused, mode: append}}`
	refused := func(want string) {
		if _, problems, status := u.try("run", "job.yaml"); status != 1 || !strings.Contains(problems, want) {
			u.Errorf("want a failure that says %q, got the status %d and %s", want, status, problems)
		}
	}
	u.write("job.yaml", job)
	execute("TRUNCATE t; INSERT INTO t (id) VALUES (1), (2), (3), (4), (5), (6)")
	u.run("job.yaml")
	execute("DELETE FROM t WHERE id IN (1, 6)")
	u.run("job.yaml")
	execute("TRUNCATE t; INSERT INTO t (id, note) VALUES (2, 'another')")
	refused("has lost most of its rows, and kept the lowest values of id")
	execute("TRUNCATE t")
	u.run("job.yaml")
	execute("INSERT INTO t (id, note) VALUES (1, 'another'), (7, 'new')")
	refused("has values of id again that it had lost")
	u.write("job.yaml", strings.Replace(job, "cursor: id", "cursor: id, key: id", 1))
	u.run("job.yaml")
	if got := u.do("sql", "--connection", "warehouse", "--format", "csv", "SELECT count(*), sum(id) FROM reused"); !strings.HasSuffix(got, "\n7,28\n") {
		u.Errorf("the table has this count and sum: %s", got)
	}
}
