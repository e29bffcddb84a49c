package pipeline_test

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

var nightsSeed = flag.Uint64("nights-seed", 1, "the seed of TestThirtyNights")

// shop plays the days of the nightly example's database.
type shop struct {
	*servers.Database
	random *rand.Rand
	clock  time.Time         // of the latest change
	rows   int               // in each table
	held   int               // rows of transactions that were left open
	extra  string            // the column that was added, after a comma
	sums   map[string]string // of today's tables, which the killer asks for after each call
}

// day changes rows at the last night's cursor, shortly before it, and after it.
func (s *shop) day(number int) string {
	var statements []string
	if number == 12 {
		statements, s.extra = append(statements, "ALTER TABLE orders ADD note VARCHAR(20)", "ALTER TABLE events ADD note VARCHAR(20)"), ", note"
	}
	cursor := s.clock
	s.clock, s.sums = s.clock.Add(24*time.Hour), map[string]string{}
	for i := range 12 {
		late := cursor.Add(-time.Duration(s.random.IntN(7200)) * time.Second)
		at := "'" + []time.Time{s.clock, cursor, late, s.clock.Add(-time.Hour)}[i%4].Format(time.DateTime) + "'"
		region, note := fmt.Sprintf("'r%d'", s.random.IntN(4)), strings.Replace(s.extra, "note", fmt.Sprintf("'night %d'", number), 1)
		s.rows++
		recent := s.rows - s.random.IntN(min(s.rows, 30))
		statements = append(
			statements,
			fmt.Sprintf("INSERT INTO orders VALUES (%d, %s, %d.25, %s%s)", s.rows, region, s.random.IntN(999), at, note),
			fmt.Sprintf("INSERT INTO events VALUES (%d, %d, FALSE, %s%s)", s.rows, recent, at, note),
			fmt.Sprintf("UPDATE orders SET region = %s, amount = NULLIF(%d, 0), updated_at = GREATEST(updated_at, %s) WHERE id = %d", region, s.random.IntN(9), at,
				recent),
			// An event that is changed in place must not be appended again.
			fmt.Sprintf("UPDATE events SET handled = TRUE WHERE id = %d", recent),
		)
	}
	return "SET time_zone = '+00:00';" + strings.Join(statements, ";")
}

// differs returns how a table of ClickHouse differs from the shop's, or "".
func (s *shop) differs(target *servers.ClickHouse, table string) string {
	columns := map[string]string{"orders": "id, region, amount * 100, updated_at", "events": "id, order_id"}[table] + s.extra
	var theirs, ours []string
	for column := range strings.SplitSeq(columns, ", ") {
		if strings.HasPrefix(column, "amount") {
			column = "floor(" + column + ")"
		}
		theirs, ours = append(theirs, "IFNULL("+column+", '-')"), append(ours, "ifNull(substring(toString("+column+"), 1, 19), '-')")
	}
	if s.sums[table] == "" {
		s.sums[table] = must(s.Value(context.Background(), "SELECT CONCAT(count(*), ' ', sum(CRC32(CONCAT_WS('|', "+strings.Join(theirs, ", ")+")))) FROM "+table))
	}
	want := s.sums[table]
	got, err := target.Query(context.Background(), "SELECT concat(count(), ' ', sum(CRC32(concatWithSeparator('|', "+strings.Join(ours, ", ")+")))) FROM "+table)
	if err != nil || got != want {
		return fmt.Sprintf("%s has the count and checksum %s, not %s (%v)", table, got, want, err)
	}
	return ""
}

// killingProxy stands before ClickHouse, and kills the command after a call, before it has the reply.
type killingProxy struct {
	sync.Mutex
	victim *exec.Cmd
	due    func() bool
}

func (a *killingProxy) before(target *url.URL, t *testing.T) *url.URL {
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: target.Host}) },
		ModifyResponse: func(*http.Response) error {
			a.Lock()
			defer a.Unlock()
			if a.victim != nil && a.due() {
				_ = a.victim.Process.Kill()
				a.victim = nil
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(proxy.Close)
	address := *target
	address.Host = proxy.Listener.Addr().String()
	return &address
}

// runAndKill runs the command, and reports whether it was killed.
func (a *killingProxy) runAndKill(u user, command *exec.Cmd, due func() bool) bool {
	var output strings.Builder
	command.Stdout, command.Stderr = &output, &output
	a.Lock()
	err := command.Start()
	a.victim, a.due = command, due
	a.Unlock()
	if err == nil {
		err = command.Wait()
	}
	a.Lock()
	defer a.Unlock()
	killed := a.victim == nil
	a.victim = nil
	if err != nil && !killed {
		u.Fatalf("%v\n%s", err, &output)
	}
	return killed
}

// overlap leaves a transaction open, whose rows are stamped before the day's last ones. They show once it is committed.
func (s *shop) overlap(t *testing.T, pool *sql.DB) *sql.Tx {
	open := must(pool.BeginTx(t.Context(), nil))
	at := s.clock.Add(-time.Duration(1+s.random.IntN(72)) * time.Hour).Format(time.DateTime)
	s.held++
	for _, statement := range []string{
		"SET time_zone = '+00:00'",
		fmt.Sprintf("INSERT INTO orders (id, region, amount, updated_at) VALUES (-%d, 'r0', 1, '%s')", s.held, at),
		fmt.Sprintf("INSERT INTO events (id, order_id, created_at) VALUES (-%d, 1, '%s')", s.held, at),
		// This update leaves the count of rows and their cursor as they are.
		fmt.Sprintf("UPDATE orders SET amount = amount + 1 WHERE id = -%d", s.held-1),
	} {
		must(open.ExecContext(t.Context(), statement))
	}
	return open
}

func TestThirtyNights(t *testing.T) {
	t.Parallel()
	mySQL := must(servers.StartMySQL())
	t.Cleanup(mySQL.Stop)
	s := &shop{Database: must(mySQL.NewDatabase(t.Context())), random: rand.New(rand.NewPCG(*nightsSeed, 0)), rows: 2}
	s.clock = time.Date(2024, 1, 1, 10, 0, 0, 0, time.UTC)
	must(0, s.Exec(t.Context(), "SET time_zone = '+00:00';"+string(must(os.ReadFile(example("nightly", "shop.sql"))))))
	var killer killingProxy
	u, job := newUser(t), example("nightly", "job.yaml")
	u = u.withWarehouse(killer.before(u.database.HTTP, t)).with("MILLRACE_CONNECTION_SHOP=" + s.URL.String())

	pool := must(s.Open())
	defer pool.Close()
	second := must(clickHouse.NewDatabase(t.Context()))
	compare := func(night int, target *servers.ClickHouse) {
		if problem := s.differs(target, "orders") + s.differs(target, "events"); problem != "" {
			t.Fatalf("night %d of seed %d: %s", night, *nightsSeed, problem)
		}
	}
	dataDir, backup := filepath.Join(u.dir, ".millrace"), filepath.Join(u.dir, "backup")
	copyFolder := func(from, to string) {
		must(0, os.RemoveAll(to))
		must(exec.Command("cp", "-r", from, to).Output())
	}
	loadSecond := func(night int) {
		u.withWarehouse(second.Native).do("run", job)
		compare(night, second)
	}
	// Each event comes before the night's run.
	events := map[int]func(night int){
		4:  func(int) { copyFolder(dataDir, backup) },
		5:  loadSecond,
		8:  func(int) { copyFolder(backup, dataDir) },
		10: func(int) { must(u.database.Query(t.Context(), "TRUNCATE TABLE events")) },
		14: func(int) { must(0, os.RemoveAll(dataDir)) },
		17: loadSecond,
		19: func(int) { must(u.database.Query(t.Context(), "DROP TABLE orders SYNC")) },
		23: func(int) { must(u.database.Query(t.Context(), "TRUNCATE TABLE orders")) },
		25: func(int) { must(0, os.RemoveAll(dataDir)) },
		28: func(int) { copyFolder(backup, dataDir) },
	}

	kills, beforeTheCursor := 0, 0
	for night := 1; night <= 30; night++ {
		must(0, s.Exec(t.Context(), s.day(night)))
		open := s.overlap(t, pool)
		if event := events[night]; event != nil {
			event(night)
		}
		table, calls, published := []string{"orders", "events"}[night%2], s.random.IntN(200), false
		if night%3 == 0 {
			calls = s.random.IntN(4)
		}
		// Every third night the calls count from the moment that a table's rows show. Other third nights are quiet.
		killed := killer.runAndKill(u, u.command("run", job), func() bool {
			published = published || night%3 == 0 && s.differs(u.database, table) == ""
			if published || night%3 == 1 {
				calls--
			}
			return calls < 0
		})
		if killed {
			kills++
			if published && !strings.Contains(u.do("job", "cursors", "nightly"), s.clock.Format(time.DateTime)) {
				beforeTheCursor++
			}
			if s.random.IntN(2) == 0 {
				u.do("run", job)
			} else {
				u.do("runs", "retry", decoded[[]struct{ ID string }](u.do("runs", "ls", "--json"))[0].ID)
			}
		}
		compare(night, u.database)
		must(0, open.Commit())
	}
	clear(s.sums)
	u.do("run", job)
	compare(31, u.database)
	t.Logf("%d kills, %d of them between publishing and the cursor", kills, beforeTheCursor)
	if beforeTheCursor < 3 {
		t.Error("too few kills fell there")
	}
	for _, step := range u.run(job).Steps {
		if step.Rows != 0 {
			t.Errorf("with nothing new, %s has %d rows", step.Name, step.Rows)
		}
	}
	u.do("run", "--full-refresh", job)
	compare(31, u.database)
	u.expect("SELECT count() FROM system.tables WHERE database = currentDatabase() AND startsWith(name, '_millrace_2')", "0")
}

func TestEveryDatabaseReadsFromTheCursor(t *testing.T) {
	postgres := must(servers.StartPostgreSQL())
	t.Cleanup(postgres.Stop)
	u := newUser(t)
	for _, system := range []struct{ url, create string }{
		{must(postgres.NewDatabase(t.Context())).URL.String(), "CREATE TABLE t (id int PRIMARY KEY, at timestamptz, day date, n numeric(9, 2))"},
		{u.database.Native.String(), "CREATE TABLE t (id Int32, at Nullable(DateTime), day Nullable(Date), n Nullable(Decimal(9, 2))) " +
			"ENGINE = MergeTree ORDER BY id"},
		{"duckdb://" + u.dir + "/source.duckdb", "CREATE TABLE t (id int, \"at\" timestamptz, day date, n numeric(9, 2))"},
	} {
		u := u.with("MILLRACE_CONNECTION_SOURCE="+system.url, "MILLRACE_DATA_DIR="+t.TempDir())
		row := func(id, n int) string {
			return fmt.Sprintf("(%d, '2024-01-0%d 10:00:00', '2024-01-0%[2]d', %[2]d.5)", id, n)
		}
		for i, night := range []struct{ sql, read string }{
			{system.create + "; INSERT INTO t VALUES " + row(1, 1) + ", " + row(2, 2) + ", (3, NULL, NULL, NULL)", "from the start"},
			{"INSERT INTO t VALUES " + row(4, 2) + ", " + row(5, 3) + ", (6, NULL, NULL, NULL)", "3 of "},
		} {
			job := fmt.Sprintf("name: j\ntimezone: America/New_York\nsteps:\n  - {name: change, exec: {connection: source, sql: %q}}\n", night.sql)
			for _, cursor := range []string{"at", "day", "n"} {
				job += fmt.Sprintf("  - {name: by_%s, read: {connection: source, table: t, incremental: {cursor: %[1]s}}}\n"+
					"  - {name: load_%[1]s, write: {from: by_%[1]s, connection: warehouse, table: by_%[1]s, mode: append}}\n", cursor)
			}
			u.write("job.yaml", job)
			for _, step := range u.run("job.yaml").Steps {
				if step.Kind == contracts.ReadStep && (step.Rows != 3 || !strings.Contains(strings.Join(step.Notes, ""), night.read)) {
					t.Errorf("%.10s, night %d: %s has %d rows: %q", system.url, i, step.Name, step.Rows, step.Notes)
				}
			}
		}
	}
}
