package pipeline_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

// withServer starts `serve`, and returns its client.
func (u user) withServer(variables ...string) user {
	listen := fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0])
	u = u.with("MILLRACE_TOKEN=sesame")
	u.withWarehouse(u.database.Native).with(variables...).with("MILLRACE_LISTEN=" + listen).serve("api,coordinator,reader,transform,writer")
	return u.with("MILLRACE_SERVER=http://" + listen)
}

// loading is the steps of a job that loads what a read gives.
func loading(read, table string) string {
	return "steps: [{name: rows, read: " + read + "}, {name: load, write: {from: rows, connection: warehouse, table: " + table + ", mode: append}}]"
}

func (u user) expectStalled(id string, cause string) {
	u.Helper()
	run := u.awaitEnd(id)
	if run.Failure == nil || len(run.Warnings) != 1 {
		u.Fatalf("the run ended as %+v", run)
	}
	expectInOrder(u.T, run.Warnings[0], `step "rows" has waited`, cause)
	expectInOrder(u.T, run.Failure.Message, "sent nothing", cause, "raise `stall_timeout`")
}

func (u user) expectSucceeded(id string) (run contracts.Summary) {
	u.Helper()
	run = u.awaitEnd(id)
	if run.Status != contracts.Succeeded {
		u.Errorf("%s ended as %s: %+v", run.Job, run.Status, run.Failure)
	}
	return run
}

func TestALockedTableHoldsUpOnlyItsOwnRuns(t *testing.T) {
	t.Parallel()
	for name, system := range map[string]struct {
		start                func() (*servers.Database, error)
		lock, unlock         string
		slowQuery, namedLock string
		cause                string
	}{
		"MySQL": {
			start: servers.StartMySQL, lock: "LOCK TABLES orders WRITE", unlock: "UNLOCK TABLES", cause: "Waiting for table metadata lock",
			slowQuery: "SELECT SLEEP(7) AS id", namedLock: "SELECT GET_LOCK(DATABASE(), 600) AS id",
		},
		"PostgreSQL": {
			start: servers.StartPostgreSQL, lock: "BEGIN; LOCK TABLE orders", unlock: "COMMIT", cause: "waits for a lock behind process",
			slowQuery: "SELECT 0 AS id FROM pg_sleep(7)", namedLock: "SELECT 1 AS id FROM pg_advisory_lock(7)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := must(system.start())
			t.Cleanup(server.Stop)
			source := must(server.NewDatabase(t.Context()))
			pool := must(source.Open())
			defer pool.Close()
			holder := must(pool.Conn(t.Context()))
			defer holder.Close()
			must(holder.ExecContext(t.Context(), "CREATE TABLE orders (id INT PRIMARY KEY); INSERT INTO orders VALUES (1), (2), (3)"))
			must(holder.ExecContext(t.Context(), system.namedLock))
			must(holder.ExecContext(t.Context(), system.lock))
			u := newUser(t).withServer("MILLRACE_SLOTS=1", "MILLRACE_CONNECTION_SHOP="+source.URL.String())

			// With its one slot and the overflow, a worker would be stopped by two of each kind.
			var waiting []string
			for i := range 3 {
				waiting = append(waiting,
					u.activate(fmt.Sprint("read", i), loading("{connection: shop, query: SELECT id FROM orders WHERE id <= 3}", fmt.Sprint("t", i))),
					u.activate(fmt.Sprint("exec", i),
						fmt.Sprintf(`stall_timeout: 4s, steps: [{name: add, exec: {connection: shop, sql: "INSERT INTO orders VALUES (%d)"}}]`, 10+i)))
			}
			inScan := u.activate("in_scan", "stall_timeout: 5s, "+loading("{connection: shop, table: orders}", "never"))
			// This query can be described, and waits only when it runs.
			inExtract := u.activate("in_extract", "stall_timeout: 5s, "+loading(`{connection: shop, query: "`+system.namedLock+`"}`, "never"))
			slow := u.activate("slow", "stall_timeout: 5s, "+loading(`{connection: shop, query: "`+system.slowQuery+`"}`, "slow"))
			u.run(example("hiring", "job.yaml"))

			u.expectStalled(inScan, system.cause)
			u.expectStalled(inExtract, "lock")
			if run := u.expectSucceeded(slow); len(run.Warnings) > 0 {
				t.Errorf("a slow query got the warning %q", run.Warnings)
			}
			u.eventually(func() error {
				if run := u.show(waiting[1]); !strings.Contains(strings.Join(run.Warnings, ""), system.cause) {
					return fmt.Errorf("the exec has the warnings %q", run.Warnings)
				}
				return nil
			})
			must(holder.ExecContext(t.Context(), system.unlock))
			for _, id := range waiting {
				u.expectSucceeded(id)
			}
			u.expect("SELECT count(), sum(id) FROM merge('^t[0-9]$')", "9\t18")
			if rows := must(source.Value(t.Context(), "SELECT count(*) FROM orders")); rows != "6" {
				t.Errorf("the execs left %s rows", rows)
			}
		})
	}
}

func TestSilentSourcesAndTargetsHoldUpOnlyTheirOwnRuns(t *testing.T) {
	t.Parallel()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)
	u := newUser(t)
	gate := newTurnstile(t, u.database.HTTP)
	u = u.withServer("PATH=/usr/bin:/bin", "MILLRACE_SLOTS=1", "MILLRACE_ALLOW_COMMANDS=true",
		"MILLRACE_CONNECTION_STUCK="+gate.address.String()+"?dial_timeout=10m")

	var writes []string
	for i := range 3 {
		steps := loading(`{command: [echo, '{"id": 1}']}`, fmt.Sprint("t", i))
		writes = append(writes, u.activate(fmt.Sprint("write", i), strings.Replace(steps, "warehouse", "stuck", 1)))
	}
	api := u.activate("api", "stall_timeout: 2s, "+loading(`{http: {url: "`+silent.URL+`"}}`, "never"))
	program := u.activate("program", "stall_timeout: 3s, "+loading(`{command: [sleep, "600"]}`, "never"))
	table := u.activate("table", "stall_timeout: 2s, "+loading(`{connection: stuck, table: orders}`, "never"))
	chatty := u.activate("chatty",
		"stall_timeout: 3s, "+loading(`{format: csv, command: [sh, -c, "for i in $(seq 20); do echo busy >&2; sleep 0.2; done; echo id; echo 1"]}`, "chatty"))
	busy := u.activate("busy", "stall_timeout: 2s, "+loading(`{format: csv, command: [bash, -c, "while ((SECONDS < 4)); do :; done; echo id; echo 1"]}`, "busy"))
	u.run(example("hiring", "job.yaml"))

	u.expectStalled(api, "overloaded or out of reach")
	u.expectStalled(program, "uses no processor time")
	u.expectStalled(table, "may be waiting for a lock")
	u.write("stuck.yaml", "{name: stuck, stall_timeout: 1s, "+loading(`{connection: stuck, table: orders}`, "never")+"}")
	expectInOrder(t, u.preview("stuck.yaml").rows("rows"), "sent nothing for 1s", "may be waiting for a lock")
	u.write("rows.csv", "id\n1\n")
	u.write("stuck.yaml", "{name: stuck, stall_timeout: 2s, "+strings.Replace(loading("{file: rows.csv}", "never"), "warehouse", "stuck", 1)+"}")
	expectInOrder(t, u.preview("stuck.yaml").rows("load"), "the connection stuck sent nothing for 2s")
	u.expectSucceeded(chatty)
	u.expectSucceeded(busy)
	close(gate.opened)
	for _, id := range writes {
		u.expectSucceeded(id)
	}
	u.expect("SELECT count() FROM merge('^t[0-9]$')", "3")
}
