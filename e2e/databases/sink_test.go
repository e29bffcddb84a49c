package databases_test

import (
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
