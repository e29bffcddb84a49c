package databases_test

import (
	"bytes"
	"context"
	"database/sql"
	"flag"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

var targetsOf = map[string]func(*testing.T, *sql.DB) connectortest.Target{
	mySQL: mySQLTarget, mariaDB: mySQLTarget, postgreSQL: postgresTarget,
}

func (f fixture) sink() connector.Sink { return f.database.(connector.Sink) }

// targets returns a function that empties the fixture's database, and returns it as a target of the suites.
func (f fixture) targets(t *testing.T) func(*testing.T) connectortest.Target {
	pool := must(f.server.Open())
	t.Cleanup(func() { _ = pool.Close() })
	return func(t *testing.T) connectortest.Target {
		tg := targetsOf[f.system](t, pool)
		tg.Sink = f.sink()
		tg.Write = contracts.Write{Table: "t"}
		tg.Drop = func(ctx context.Context) error {
			_, err := pool.ExecContext(ctx, "DROP TABLE IF EXISTS t")
			return err
		}
		return tg
	}
}

// answerOf runs a query, or else any statements, and returns the rows as a connectortest.Target does.
func answerOf(ctx context.Context, pool *sql.DB, query string) (string, error) {
	if !strings.HasPrefix(query, "SELECT") && !strings.HasPrefix(query, "SHOW") {
		_, err := pool.ExecContext(ctx, query)
		return "", err
	}
	prepared, err := pool.PrepareContext(ctx, query) // Only then does MySQL send all of a FLOAT's digits.
	if err != nil {
		return "", err
	}
	defer prepared.Close()
	rows, err := prepared.QueryContext(ctx)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		cells := make([]sql.NullString, len(must(rows.Columns())))
		places := make([]any, len(cells))
		for i := range cells {
			places[i] = &cells[i]
		}
		if err := rows.Scan(places...); err != nil {
			return "", err
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = `\N`
			if cell.Valid {
				texts[i] = cell.String
			}
		}
		lines = append(lines, strings.Join(texts, "\t"))
	}
	return strings.Join(lines, "\n"), rows.Err()
}

var everySuite = flag.Bool("everysuite", false, "run each suite of the sinks on both MySQL and MariaDB")

// takesPartOf reports whether the fixture runs the suites that are one system's share. MySQL and MariaDB have the same
// writer, and divide the suites between them.
func (f fixture) takesPartOf(system string) bool {
	return *everySuite || f.system == postgreSQL || f.system == system
}

func TestSinkAcceptance(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		newTarget := f.targets(t)
		newChanging := func(t *testing.T) connectortest.Changing { return newTarget(t).Changing() }
		if f.takesPartOf(mySQL) {
			connectortest.RunSink(t, newTarget)
			connectortest.RunDatabaseDrift(t, newTarget)
			connectortest.RunDeclaredRemovals(t, newTarget(t))
			connectortest.RunReplaceWhere(t, newTarget)
			connectortest.RunDatabaseRowChanges(t, newChanging)
		}
		if f.takesPartOf(mariaDB) {
			connectortest.RunDeclaredTables(t, newTarget)
			connectortest.RunDrift(t, newTarget)
			connectortest.RunUpsert(t, newTarget)
			connectortest.RunRemovals(t, newTarget)
			connectortest.RunPeriods(t, newTarget(t))
			connectortest.RunRowChanges(t, newChanging)
			connectortest.RunRoundTrip(t, newTarget(t), connectortest.Reader{Source: f, Read: contracts.Read{Table: "t"}})
		}
	})
}

// Each attempt to seal a history cuts its rows into chunks anew, and stages those.
func TestAChunkThatIsStagedAgainWithOtherRows(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		tg := f.targets(t)(t)
		l := connectortest.NewLoad(t, tg, contracts.Append, "n int", "SELECT 1", "SELECT 2")
		l.Parts[0].Name = "one"
		l.Parts[1].Name = "two"
		first, second := l.Parts[0], l.Parts[1]
		connectortest.Must(t, l.Prepare())
		l.Parts = []connector.Part{first}
		connectortest.Must(t, l.Stage())
		first.Index, second.Index = second.Index, first.Index
		l.Parts = []connector.Part{second, first}
		l.Run()
		tg.Expect(t, "SELECT n FROM t ORDER BY n", "1\n2")
	})
}

// A cursor's ledger has entries of tens of megabytes, which is more than MariaDB takes in a statement by default.
func TestALargeEntryOfTheSidecar(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		tg := f.targets(t)(t)
		ctx := connectortest.InRun(t.Context())
		sidecar := tg.Sink.Sidecar(connector.Load{Write: tg.Write})
		large := connector.Entry{Name: "ledger", Content: bytes.Repeat([]byte("1234567"), 400_000)}
		for range 2 {
			connectortest.Must(t, sidecar.Write(ctx, large))
		}
		tg.Expect(t, "SELECT count(*) FROM _millrace_state WHERE length(content) > 2000000", "0")
		var found []connector.Entry
		connectortest.Must(t, sidecar.Read(ctx, []string{""}, func(entry connector.Entry) error {
			found = append(found, entry)
			return nil
		}))
		if len(found) != 1 || found[0].Name != large.Name || !bytes.Equal(found[0].Content, large.Content) {
			t.Fatalf("the %d entries that were read are not the one that was written", len(found))
		}
		connectortest.Must(t, sidecar.Delete(ctx, large.Name))
		tg.Expect(t, "SELECT count(*) FROM _millrace_state", "0")
	})
}

func TestARowWithNullInOneKeyKeepsWhatPointsAtAnother(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		tg := f.targets(t)(t)
		overwrite := func(id string) error {
			f.run(t, `DROP TABLE IF EXISTS a, b; DROP TABLE IF EXISTS t; CREATE TABLE t (id int `+id+`, code int UNIQUE);
				CREATE TABLE a (code int, FOREIGN KEY (code) REFERENCES t (code));
				CREATE TABLE b (id int, CONSTRAINT points FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
				INSERT INTO t VALUES (1, NULL); INSERT INTO b VALUES (1)`)
			_, err := connectortest.NewLoad(t, tg, contracts.Overwrite, "id int, code int", "SELECT 1, NULL").Try()
			tg.Expect(t, "SELECT id FROM b", "1")
			return err
		}
		connectortest.Must(t, overwrite("PRIMARY KEY"))
		wantError(t, overwrite("UNIQUE"), "points", "unchanged")
	})
}
