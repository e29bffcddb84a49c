package pipeline_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

// copier is a user with a source database, whose warehouse is the built-in one unless it is changed.
type copier struct {
	user
	source *servers.Database
}

func newCopier(t *testing.T, server *servers.Database, statements string) copier {
	c := copier{user: newUser(t), source: must(server.NewDatabase(t.Context()))}
	c.user = c.with("MILLRACE_CONNECTION_SHOP=" + c.source.URL.String())
	c.change(statements)
	return c
}

func (c copier) change(statements string) {
	c.Helper()
	if err := c.source.Exec(c.Context(), statements); err != nil {
		c.Fatal(err)
	}
}

// job writes a job whose first step copies from the shop.
func (c copier) job(options string, laterSteps ...string) {
	steps := append([]string{"{name: mirror, copy: {from: shop, " + options + "}}"}, laterSteps...)
	c.write("job.yaml", "name: mirror\nsteps:\n  - "+strings.Join(steps, "\n  - ")+"\n")
}

// loads runs a command, and checks what became of each table: its new rows, "done" by an earlier run, or "failed".
func (c copier) loads(want string, args ...string) (summary contracts.Summary) {
	c.Helper()
	output, problems, status := c.try(append(args, "--json")...)
	if err := json.Unmarshal([]byte(output), &summary); err != nil {
		c.Fatalf("%v\n%s", err, problems)
	}
	var got []string
	for _, step := range summary.Steps {
		switch {
		case step.Statement == nil || step.Kind != contracts.WriteStep:
		case step.Failure != nil:
			got = append(got, step.Statement.Table+"=failed")
		case step.DoneBy != "":
			got = append(got, step.Statement.Table+"=done")
		default:
			got = append(got, fmt.Sprint(step.Statement.Table, "=", step.Rows))
		}
	}
	slices.Sort(got)
	if strings.Join(got, " ") != want || (status != 0) != strings.Contains(want, "failed") {
		c.Fatalf("status %d\n got %s\nwant %s\n%s", status, strings.Join(got, " "), want, problems)
	}
	return summary
}

// holds checks a query's rows in the warehouse, given as CSV without a header and with spaces between the lines.
func (c copier) holds(query, want string) {
	c.Helper()
	_, rows, _ := strings.Cut(c.do("sql", "--connection", "warehouse", "--format", "csv", query), "\n")
	if got := strings.ReplaceAll(strings.TrimSpace(rows), "\n", " "); got != want {
		c.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func (c copier) says(text string, parts ...string) {
	c.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

const smallShop = `CREATE TABLE orders (id int PRIMARY KEY, total int, updated_at date);
	CREATE TABLE regions (name varchar(9));
	CREATE TABLE returns (id int PRIMARY KEY, updated_at date);
	INSERT INTO orders VALUES (1, 10, '2024-01-01'), (2, 20, '2024-01-01'); INSERT INTO regions VALUES ('north')`

func TestCopy(t *testing.T) {
	t.Parallel()
	postgres := must(servers.StartPostgreSQL())
	t.Cleanup(postgres.Stop)
	mariaDB := must(servers.StartMariaDB())
	t.Cleanup(mariaDB.Stop)
	t.Run("the docs", func(t *testing.T) { copyAsTheDocsDo(t, postgres) })
	t.Run("tables come and go", func(t *testing.T) { copyTablesComeAndGo(t, postgres) })
	t.Run("a key comes and goes", func(t *testing.T) { copyKeyComesAndGoes(t, postgres) })
	t.Run("bad tables", func(t *testing.T) { copyBadTables(t, postgres) })
	t.Run("PostgreSQL's cursor of text", func(t *testing.T) { copyCursorOfText(t, postgres) })
	t.Run("MySQL's cursor of text", func(t *testing.T) { copyCursorOfText(t, mariaDB) })
	t.Run("names", func(t *testing.T) { copyNames(t, postgres) })
	t.Run("other systems", func(t *testing.T) { copyOtherSystems(t, mariaDB) })
	t.Run("numbers in ClickHouse", func(t *testing.T) { copyGrowingNumbers(t, postgres, true) })
	t.Run("numbers in the warehouse", func(t *testing.T) { copyGrowingNumbers(t, postgres, false) })
	t.Run("into PostgreSQL", func(t *testing.T) { copyIntoPostgreSQL(t, postgres) })
	t.Run("PostgreSQL's snapshot", func(t *testing.T) { copyPostgreSQLSnapshot(t, postgres) })
	t.Run("MySQL's snapshot", func(t *testing.T) { copyMySQLSnapshot(t, mariaDB) })
}

// copyKeyComesAndGoes has a table overwritten between two upserts. The second finds the source as the first left it.
func copyKeyComesAndGoes(t *testing.T, postgres *servers.Database) {
	c := newCopier(t, postgres, smallShop)
	c.job(`tables: [orders], to: warehouse, cursor: updated_at, deletes: true`)
	c.loads("orders=2", "run", "job.yaml")
	c.change("ALTER TABLE orders DROP CONSTRAINT orders_pkey; UPDATE orders SET total = 0 WHERE id = 1; INSERT INTO orders VALUES (3)")
	c.loads("orders=3", "run", "job.yaml")
	c.change("ALTER TABLE orders ADD PRIMARY KEY (id); UPDATE orders SET total = 10 WHERE id = 1; DELETE FROM orders WHERE id = 3")
	c.loads("orders=2", "run", "job.yaml")
	c.holds("SELECT id, total FROM orders ORDER BY 1", "1,10 2,20")
}

func copyTablesComeAndGo(t *testing.T, postgres *servers.Database) {
	c := newCopier(t, postgres, smallShop)
	c.job(`tables: ["*"], to: warehouse, cursor: updated_at`,
		"{name: copied, read: {connection: warehouse, query: 'SELECT sum(total)::INT AS total FROM orders'}}",
		"{name: totals, write: {from: copied, connection: warehouse, table: totals, mode: append}}")
	c.says(c.do("explain", "job.yaml"), "copies 3 tables", "upserted by id", "overwritten, as it has no primary key", "lists the tables of shop")
	c.loads("orders=2 regions=1 returns=0", "run", "job.yaml")
	c.holds("SELECT count(id) FROM returns", "0")

	c.change(`CREATE TABLE accounts (id int PRIMARY KEY, updated_at date); INSERT INTO accounts VALUES (1, '2020-01-01');
		DROP TABLE regions; UPDATE orders SET total = 21 WHERE id = 2`)
	c.loads("accounts=1 orders=1 returns=0", "run", "job.yaml")
	c.holds("SELECT name FROM regions", "north")
	c.says(c.do("job", "cursors", "mirror"), "mirror.accounts", "2020-01-01", "mirror.orders", "2024-01-01")

	c.do("sql", "--connection", "warehouse", "UPDATE orders SET total = 0")
	c.loads("orders=2", "run", "job.yaml", "--full-refresh", "--table", "orders")
	c.loads("accounts=0 orders=0 returns=0", "run", "job.yaml")
	c.holds("SELECT total FROM totals ORDER BY 1", "30 31 31")
	_, problems, _ := c.try("run", "job.yaml", "--table", "order")
	c.says(problems, "copies no table order")

	c.do("job", "apply", "job.yaml")
	c.loads("accounts=1", "job", "trigger", "mirror", "--full-refresh", "--table", "accounts")
}

// copyCursorOfText checks that a table is overwritten if its column of that name cannot be a cursor.
func copyCursorOfText(t *testing.T, server *servers.Database) {
	const tables = "CREATE TABLE notes (id int PRIMARY KEY, seen varchar(9)); CREATE TABLE laps (id int PRIMARY KEY, seen time); " +
		"CREATE TABLE sums (id int PRIMARY KEY, seen decimal(9, 2))"
	c := newCopier(t, server, tables)
	c.do("sql", "--connection", "warehouse", tables)
	for _, source := range []string{"shop", "warehouse"} {
		c.write("job.yaml", "name: j\nsteps: [{name: all, copy: {from: "+source+", tables: ['*'], to: warehouse, prefix: x, cursor: seen}}]")
		c.says(c.do("validate", "job.yaml"), "xnotes  overwritten, as its seen is no integer", "xlaps   overwritten", "xsums   upserted")
	}
}

func copyBadTables(t *testing.T, postgres *servers.Database) {
	c := newCopier(t, postgres, smallShop+`; CREATE TABLE days (day date); INSERT INTO days VALUES ('2024-01-01'); CREATE TABLE wages (n int)`)
	role := "reader_" + c.source.URL.Path[1:]
	c.change(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD 'x' CONNECTION LIMIT 2; GRANT SELECT ON ALL TABLES IN SCHEMA public TO %[1]s", role))
	reader := *c.source.URL
	reader.User = url.UserPassword(role, "x")
	c.user = c.with("MILLRACE_CONNECTION_SHOP=" + reader.String()).withWarehouse(c.database.Native)
	c.job(`tables: ["*"], to: warehouse, cursor: updated_at`, "{name: after, exec: {connection: warehouse, sql: 'CREATE TABLE ended (n Int8) ENGINE = Log'}}")
	c.loads("days=1 orders=2 regions=1 returns=0 wages=0", "run", "job.yaml")

	c.do("sql", "--connection", "warehouse", "DROP TABLE ended")
	c.change(`INSERT INTO days VALUES ('infinity'); DELETE FROM regions; INSERT INTO orders VALUES (3, 30, '2024-01-02');
		ALTER TABLE returns RENAME id TO number; INSERT INTO returns VALUES (1, NULL); REVOKE SELECT ON wages FROM ` + role)
	failed := c.loads("days=failed orders=1 regions=failed returns=failed wages=failed", "run", "job.yaml")
	c.says(failed.Failure.Message, "4 of 5 tables failed", `days: column "day"`, "regions: it has no rows", "returns: ", "wages: PostgreSQL error 42501")
	c.expect("SELECT (SELECT count() FROM days), (SELECT count() FROM regions), (SELECT count() FROM orders)", "1\t1\t3")
	c.expect("SELECT count() FROM system.tables WHERE database = currentDatabase() AND match(name, '^(ended|_millrace_2)')", "0")

	c.change(`DELETE FROM days WHERE day = 'infinity'; ALTER TABLE returns RENAME number TO id; GRANT SELECT ON wages TO ` + role)
	c.loads("days=1 orders=done regions=failed returns=1 wages=0", "runs", "retry", failed.ID)
	c.job(`tables: ["*"], to: warehouse, cursor: updated_at, allow_empty: true`,
		"{name: after, exec: {connection: warehouse, sql: 'CREATE TABLE ended (n Int8) ENGINE = Log'}}")
	c.loads("days=done orders=done regions=0 returns=done wages=done", "runs", "retry", failed.ID, "--latest")
	c.expect("SELECT (SELECT count() FROM ended), (SELECT count() FROM regions)", "0\t0")
}

func copyNames(t *testing.T, postgres *servers.Database) {
	const odd = "\"a.b \"\"`'\\ é\""
	c := newCopier(t, postgres, `CREATE SCHEMA sales; CREATE TABLE sales.items (n int); CREATE TABLE sales.twin (n int); CREATE TABLE twin (n int);
		CREATE TABLE `+odd+` ("select" int PRIMARY KEY, "At" int); INSERT INTO `+odd+` VALUES (1, 1);
		CREATE TABLE parts (n int PRIMARY KEY) PARTITION BY RANGE (n); CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (9);
		INSERT INTO parts VALUES (1), (2); CREATE VIEW named AS SELECT 1 AS n; CREATE VIEW unnamed AS SELECT 1 AS n;
		CREATE TABLE _millrace_cursors (n int); CREATE TABLE tmp_1 (n int)`)
	c.job(`tables: ["*", "sales.*", NAMED, part], except: ["tmp_?", gone], to: warehouse, database: raw, prefix: shop_, cursor: at`)
	_, problems, _ := c.try("validate", "job.yaml")
	c.says(problems, "job.yaml:3:", "twin and sales.twin would be loaded into raw.shop_twin")
	summary := c.loads(odd+"=1 named=1 part=failed parts=2 sales.items=0 sales.twin=failed twin=failed", "run", "job.yaml")
	c.says(summary.Failure.Message+summary.Warnings[0], `did you mean "parts"`, "gone, which matches no table")
	c.holds(`SELECT "select" FROM raw."shop_`+odd[1:], "1")
	c.holds("SELECT count(*) FROM duckdb_tables() WHERE schema_name = 'raw'", "4")

	c.user = c.withWarehouse(c.database.Native)
	c.job(`tables: ["a.b*", '"a.b*"'], to: warehouse, cursor: at`)
	c.loads(odd+"=1 a.b*=failed", "run", "job.yaml")
}

// copyOtherSystems takes the shop from one system to the next.
func copyOtherSystems(t *testing.T, mariaDB *servers.Database) {
	c := newCopier(t, mariaDB, smallShop+"; CREATE TABLE days (day date); SET sql_mode = ''; INSERT INTO days VALUES ('0000-00-00')")
	c.user = c.with("MILLRACE_CONNECTION_HOUSE=" + c.database.HTTP.String())
	c.job(`tables: ["*"], to: house, cursor: updated_at`)
	c.loads("days=failed orders=2 regions=1 returns=0", "run", "job.yaml")
	c.write("job.yaml", `name: onward
steps:
  - {name: a, copy: {from: house, tables: ["*"], to: warehouse}}
  - {name: b, copy: {from: warehouse, tables: ["*"], to: lake, database: plain}}
  - {name: c, copy: {from: shop, tables: [orders], to: catalog, cursor: updated_at, format: iceberg}}
  - {name: d, copy: {from: warehouse, tables: ["*"], except: ["re*"], to: warehouse, prefix: old_}}
  - {name: plain, read: {connection: lake, path: plain/orders}}
  - {name: named, read: {connection: catalog, table: default.orders}}
  - {name: both, sql: SELECT sum(total) AS total FROM (SELECT total FROM plain UNION ALL SELECT total FROM named)}
  - {name: total, write: {from: both, connection: lake, path: total, mode: overwrite}}
`)
	c.loads("orders=2 orders=2 orders=2 orders=2 regions=1 regions=1 returns=0 returns=0", "run", "job.yaml")
	c.holds("SELECT sum(total) FROM old_orders", "30")
	c.job(`tables: ["*"], to: lake, cursor: updated_at`)
	_, problems, _ := c.try("validate", "job.yaml")
	c.says(problems, "format: delta")
}

// runPast runs the job, and calls meanwhile once a query shows that the job waits for a lock.
func (c copier) runPast(waiting string, meanwhile func(), want string) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for c.Context().Err() == nil {
			if count, _ := c.source.Value(c.Context(), waiting); count != "0" {
				meanwhile()
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
	c.loads(want, "run", "job.yaml")
	<-done
}

const threeTables = "CREATE TABLE a (n int); CREATE TABLE b (n int); CREATE TABLE c (n int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1); " +
	"INSERT INTO c VALUES (1)"

func copyPostgreSQLSnapshot(t *testing.T, postgres *servers.Database) {
	c := newCopier(t, postgres, threeTables)
	c.job(`tables: ["*"], to: warehouse`)
	pool := must(c.source.Open())
	defer pool.Close()
	for _, night := range []struct{ change, want string }{
		{"INSERT INTO a VALUES (2); INSERT INTO b VALUES (2); INSERT INTO c VALUES (2)", "a=1 b=1 c=1"},
		// The snapshot cannot show a table that was truncated, so all are read from a new one.
		{"TRUNCATE b; INSERT INTO b VALUES (1), (2), (3); INSERT INTO a VALUES (3); INSERT INTO c VALUES (3)", "a=3 b=3 c=3"},
	} {
		holder := must(pool.BeginTx(t.Context(), nil))
		must(holder.ExecContext(t.Context(), "LOCK TABLE b"))
		c.runPast("SELECT count(*) FROM pg_locks WHERE NOT granted", func() {
			must(holder.ExecContext(t.Context(), night.change))
			must(0, holder.Commit())
		}, night.want)
	}
}

func copyMySQLSnapshot(t *testing.T, mariaDB *servers.Database) {
	c := newCopier(t, mariaDB, threeTables)
	c.job(`tables: ["*"], to: warehouse`)
	pool := must(c.source.Open())
	defer pool.Close()
	holder := must(pool.Conn(t.Context()))
	defer holder.Close()
	must(holder.ExecContext(t.Context(), "LOCK TABLES b WRITE, c WRITE"))
	// The listing does not wait for these locks.
	c.runPast("SELECT count(*) FROM information_schema.processlist WHERE state LIKE 'Waiting for table%'", func() {
		for _, statement := range []string{"INSERT INTO b VALUES (2)", "INSERT INTO c VALUES (2)", "UNLOCK TABLES"} {
			must(holder.ExecContext(t.Context(), statement))
		}
	}, "a=1 b=1 c=1")
}

func copyAsTheDocsDo(t *testing.T, postgres *servers.Database) {
	page := string(must(os.ReadFile(filepath.Join(must(servers.Root()), "docs", "copy.md"))))
	blocks := strings.Split(page, "```")
	c := newCopier(t, postgres, smallShop+"; CREATE TABLE tmp_orders (n int)")
	c.write("mirror.yaml", strings.TrimPrefix(blocks[1], "yaml"))
	c.says(c.do("validate", "mirror.yaml"), strings.TrimSpace(blocks[3]))
	c.loads("orders=2 regions=1 returns=0", "run", "mirror.yaml")
	c.change("DELETE FROM orders WHERE id = 1")
	c.loads("orders=0 regions=1 returns=0", "run", "mirror.yaml")
	c.change("DELETE FROM orders")
	c.says(c.loads("orders=failed regions=1 returns=0", "run", "mirror.yaml").Failure.Message, "allow_empty")
	c.loads("orders=failed", strings.Fields(blocks[7])[1:]...)
	c.holds("SELECT id FROM orders", "2")
}

func TestAQuietNightSendsClickHouseFewStatements(t *testing.T) {
	t.Parallel()
	var statements atomic.Int64
	counter := killingProxy{victim: &exec.Cmd{}, due: func() bool { statements.Add(1); return false }}
	u := newUser(t)
	u = u.withWarehouse(counter.before(u.database.HTTP, t))
	u.write("orders.csv", "id\n1\n")
	const job = `name: j
steps:
  - {name: orders, read: {file: orders.csv, incremental: true}}
  - {name: chosen, sql: "SELECT %s FROM orders"}
  - {name: load, write: {from: chosen, connection: warehouse, table: orders, mode: upsert, key: [id]}}
`
	u.write("job.yaml", fmt.Sprintf(job, "id"))
	u.do("run", "job.yaml")
	statements.Store(0)
	u.do("run", "job.yaml")
	if count := statements.Load(); count > 30 { // Most of them find the cursor.
		t.Errorf("a quiet night sent %d statements", count)
	}
	t.Log(statements.Load(), "statements")
	u.write("job.yaml", fmt.Sprintf(job, "id, 1 AS added"))
	u.do("run", "job.yaml")
	u.expect("SELECT id, isNull(added) FROM orders", "1\t1")
}
