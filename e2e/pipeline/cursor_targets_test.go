package pipeline_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// cursorTarget is a system that an incremental job appends to, at the connection `target`.
type cursorTarget struct {
	user
	place string // the write's key that names the table t
	// another returns the URL of a new database or folder.
	another func() string
	url     string
	rows    int // in the source
	// written has the highest id in each file of a lake.
	written map[string]int
}

func onEachTarget(t *testing.T, test func(t *testing.T, c *cursorTarget)) {
	t.Parallel()
	for _, system := range []string{"clickhouse", "duckdb", "lake"} {
		t.Run(system, func(t *testing.T) {
			t.Parallel()
			c := &cursorTarget{user: newUser(t), place: "table: t", written: map[string]int{}}
			switch system {
			case "clickhouse":
				c.another = func() string { return must(clickHouse.NewDatabase(t.Context())).Native.String() }
			case "duckdb":
				c.another = func() string { return "duckdb://" + t.TempDir() + "/target.duckdb" }
			default:
				c.place = "path: t"
				c.another = func() string { return "file://" + t.TempDir() }
			}
			c.pointAt(c.another())
			must(0, os.Mkdir(filepath.Join(c.dir, "in"), 0o700))
			test(t, c)
		})
	}
}

func (c *cursorTarget) pointAt(url string) {
	c.url = url
	c.user = c.with("MILLRACE_CONNECTION_TARGET=" + url)
}

func (c *cursorTarget) newDataDir() { c.user = c.with("MILLRACE_DATA_DIR=" + c.TempDir()) }

// define writes a job of two reads, by cursor and by file, which both append each row to the one table.
func (c *cursorTarget) define(job string) {
	c.write("job.yaml", fmt.Sprintf(`name: %s
steps:
  - {name: rows, read: {file: in/*.csv, incremental: {cursor: day}}}
  - {name: files, read: {file: in/*.csv, incremental: true}}
  - {name: load_rows, write: {from: rows, connection: target, %s, mode: append}}
  - {name: load_files, write: {from: files, connection: target, %[2]s, mode: append}}`, job, c.place))
}

// night adds a row to the source, loads it, and expects so many rows to be written. Two rows share each day.
func (c *cursorTarget) night(what string, want int) {
	c.Helper()
	c.rows++
	c.write(fmt.Sprintf("in/%d.csv", c.rows), fmt.Sprintf("id,day\n%d,2024-01-%02d\n", c.rows, 1+c.rows/2))
	for _, step := range c.run("job.yaml").Steps {
		if step.Kind == contracts.WriteStep && step.Rows != int64(want) {
			c.Fatalf("%s: %s wrote %d rows, not %d", what, step.Name, step.Rows, want)
		}
	}
	for _, file := range must(filepath.Glob(strings.TrimPrefix(c.url, "file://") + "/t/*.parquet")) {
		c.written[file] = cmp.Or(c.written[file], c.rows)
	}
}

func (c *cursorTarget) stops(want string) {
	c.Helper()
	if _, problems, status := c.try("run", "job.yaml"); status != 1 || !strings.Contains(problems, want) {
		c.Fatalf("status %d, and no %q in: %s", status, want, problems)
	}
}

// remove deletes the rows whose ids are from first to last. In a lake those must be whole files.
func (c *cursorTarget) remove(first, last int) {
	if !strings.HasPrefix(c.url, "file://") {
		c.do("sql", "--connection", "target", fmt.Sprintf("DELETE FROM t WHERE id BETWEEN %d AND %d", first, last))
		return
	}
	for file, id := range c.written {
		if first <= id && id <= last {
			must(0, os.RemoveAll(file))
		}
	}
}

func TestACursorLivesWithItsTarget(t *testing.T) {
	onEachTarget(t, func(_ *testing.T, c *cursorTarget) {
		production := c.url
		c.define("nightly")
		c.night("first", 1)
		c.night("second", 1)
		c.newDataDir()
		c.night("in a new data directory", 1)
		c.pointAt(c.another())
		c.night("in a test database", 4)
		c.pointAt(production)
		c.night("back in production", 2)

		c.newDataDir()
		c.define("renamed")
		c.stops(`was loaded by the job "nightly"`)
	})
}

func TestATargetThatLostRowsIsNeverLeftShort(t *testing.T) {
	onEachTarget(t, func(_ *testing.T, c *cursorTarget) {
		c.define("nightly")
		c.night("first", 1)
		c.night("second", 1)
		c.remove(1, 1)
		c.night("after a purge of old rows", 1)
		c.night("on a later day", 1)
		c.remove(4, 4)
		c.stops("has lost the newest rows")
		c.remove(1, 4)
		c.night("after all rows were removed", 5)
		c.night("a night later", 1)
	})
}

func TestATargetThatIsRefilledWithOtherRowsIsNoticed(t *testing.T) {
	onEachTarget(t, func(_ *testing.T, c *cursorTarget) {
		c.define("nightly")
		c.night("first", 1)
		c.remove(1, 1)
		c.write("refill.yaml", `name: refill
steps:
  - {name: other, sql: "SELECT id + 100 AS id, DATE '2023-01-01' AS day FROM range(2)"}
  - {name: load, write: {from: other, connection: target, `+c.place+`, mode: append}}`)
		c.run("refill.yaml")
		c.stops("has lost the newest rows")
	})
}

func TestATargetOfTextTellsAPurgeFromALoss(t *testing.T) {
	onEachTarget(t, func(_ *testing.T, c *cursorTarget) {
		c.write("job.yaml", `name: text
steps:
  - {name: rows, read: {file: in/*.csv, infer_schema: false, incremental: true}}
  - {name: load, write: {from: rows, connection: target, `+c.place+`, mode: append}}`)
		remove := func(id int) {
			if strings.HasPrefix(c.url, "file://") {
				c.remove(id, id)
				return
			}
			c.do("sql", "--connection", "target", fmt.Sprintf("DELETE FROM t WHERE id = '%d'", id))
		}
		c.night("first", 1)
		c.night("second", 1)
		c.night("third", 1)
		remove(1)
		c.night("after a purge of old rows", 1)
		remove(4)
		c.stops("has lost the newest rows")
	})
}

// count returns the number of rows in the table t.
func (c *cursorTarget) count() string {
	source := []string{"--connection", "target"}
	if folder, isLake := strings.CutPrefix(c.url, "file://"); isLake {
		source = []string{"--table", "t=" + folder + "/t"}
	}
	return strings.Fields(c.do(append([]string{"sql", "--format", "csv", "SELECT count(*) AS n FROM t"}, source...)...))[1]
}

func TestDataDirectoriesKnowEachOthersLoads(t *testing.T) {
	onEachTarget(t, func(t *testing.T, c *cursorTarget) {
		expect := func(when, rows string) {
			if got := c.count(); got != rows {
				t.Fatalf("%s, the table has %s rows, not %s", when, got, rows)
			}
		}
		c.write("job.yaml", `name: dated
steps:
  - {name: rows, sql: "SELECT 1 AS id, :run_date AS day"}
  - {name: load, write: {from: rows, connection: target, `+c.place+`, mode: append}}`)
		c.write("old.yaml", `name: old
steps:
  - {name: rows, read: {file: in/old.csv}}
  - {name: load, write: {from: rows, connection: target, `+c.place+`, mode: overwrite}}`)
		first := c.user
		c.try("run", "old.yaml")
		failed := decoded[[]struct{ ID string }](c.do("runs", "ls", "--json"))[0].ID

		c.newDataDir()
		c.do("backfill", "job.yaml", "--from", "2026-01-31", "--to", "2026-02-05")
		c.newDataDir()
		c.do("backfill", "job.yaml", "--from", "2026-01-30", "--to", "2026-02-02")
		expect("after backfills that overlap", "7")

		c.write("in/old.csv", "id,day\n1,2020-01-01\n")
		if _, problems, _ := first.try("runs", "retry", failed); !strings.Contains(problems, "older rows in place of its rows") {
			t.Fatalf("the retry of an old overwrite says: %s", problems)
		}
		expect("after the retry of an old overwrite", "7")

		if folder, isLake := strings.CutPrefix(c.url, "file://"); isLake {
			must(0, os.RemoveAll(folder+"/t"))
		} else {
			c.remove(1, 1)
		}
		c.newDataDir()
		c.do("backfill", "job.yaml", "--from", "2026-01-31", "--to", "2026-02-01")
		expect("after a backfill of the emptied table", "2")
	})
}

func TestAJobMayEmptyItsOwnStagingTable(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("job.yaml", `name: staged
steps:
  - {name: rows, read: {file: "*.csv", incremental: true}}
  - {name: load, write: {from: rows, connection: warehouse, table: stage, mode: append}}
  - name: merge
    exec: {connection: warehouse, sql: "CREATE TABLE IF NOT EXISTS t (id BIGINT); INSERT INTO t FROM stage; TRUNCATE stage"}`)
	for _, id := range []string{"1", "2"} {
		u.write(id+".csv", "id\n"+id+"\n")
		u.run("job.yaml")
	}
	if got := u.do("sql", "--connection", "warehouse", "--format", "csv", "SELECT sum(id) AS s FROM t"); got != "s\n3\n" {
		t.Errorf("the ids add up to %q", got)
	}
}

// The new data directory has to wait until the killed run's lock on the table is stale.
func TestANewDataDirectoryGoesOnFromAKilledPublish(t *testing.T) {
	t.Parallel()
	var killer killingProxy
	c := &cursorTarget{user: newUser(t), place: "table: t"}
	c.pointAt(killer.before(c.database.HTTP, t).String())
	c.write("job.yaml", `name: killed
steps:
  - {name: rows, read: {file: "*.csv", incremental: {cursor: id}}}
  - {name: load, write: {from: rows, connection: target, table: t, mode: append}}`)
	c.write("1.csv", "id\n1\n")
	c.run("job.yaml")
	c.write("2.csv", "id\n10\n")
	shows := func() bool { return must(c.database.Query(t.Context(), "SELECT count() FROM t")) == "2" }
	if !killer.runAndKill(c.user, c.command("run", "job.yaml"), shows) {
		t.Fatal("the run was not killed")
	}
	c.newDataDir()
	c.write("3.csv", "id\n100\n")
	c.run("job.yaml")
	c.expect("SELECT sum(id) FROM t", "111")
}
