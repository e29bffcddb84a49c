// Package databases_test reads real MySQL, MariaDB and PostgreSQL servers.
package databases_test

import (
	"context"
	"log"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/mysql"
	"github.com/millrace-etl/millrace/pkg/connector/postgres"
)

const (
	mySQL      = "MySQL"
	mariaDB    = "MariaDB"
	postgreSQL = "PostgreSQL"
)

var (
	everySystem = []string{mySQL, mariaDB, postgreSQL}
	mysqlFamily = everySystem[:2]
	running     = map[string]*servers.Database{}
)

func TestMain(m *testing.M) {
	for name, start := range map[string]func() (*servers.Database, error){
		mySQL: servers.StartMySQL, mariaDB: servers.StartMariaDB, postgreSQL: servers.StartPostgreSQL,
	} {
		server, err := start()
		if err != nil {
			log.Panic(err)
		}
		defer server.Stop()
		running[name] = server
	}
	m.Run()
}

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// database is what the MySQL and PostgreSQL connectors have in common.
type database interface {
	connector.Source
	connector.Executor
	connector.Querier
}

// fixture is a new database, and Millrace's connection to it.
type fixture struct {
	database
	system string
	server *servers.Database
}

func on(t *testing.T, systems []string, test func(t *testing.T, f fixture)) {
	for _, system := range systems {
		t.Run(system, func(t *testing.T) {
			f := fixture{system: system, server: must(running[system].NewDatabase(t.Context()))}
			t.Cleanup(func() {
				if err := running[system].Exec(context.Background(), "DROP DATABASE "+f.server.Name()+f.either("", " WITH (FORCE)")); err != nil {
					t.Error(err)
				}
			})
			test(t, f.at(func(*url.URL) {}))
		})
	}
}

// at reconnects with a changed URL.
func (f fixture) at(change func(*url.URL)) fixture {
	location := *f.server.URL
	change(&location)
	if f.system == postgreSQL {
		f.database = must(postgres.Open(&location))
	} else {
		f.database = must(mysql.Open(&location))
	}
	return f
}

// as reconnects as a new user. In the statements that grant its rights, it is READER.
func (f fixture) as(t *testing.T, grants string) fixture {
	name, password := f.server.Name()+"u", "p@ss/wörd"
	f.run(t, "CREATE USER "+name+f.either(" IDENTIFIED BY '", " PASSWORD '")+password+"'; "+strings.ReplaceAll(grants, "READER", name))
	return f.at(func(location *url.URL) { location.User = url.UserPassword(name, password) })
}

func (f fixture) either(forMySQL, forPostgreSQL string) string {
	if f.system == postgreSQL {
		return forPostgreSQL
	}
	return forMySQL
}

func (f fixture) run(t tester, statements string) {
	t.Helper()
	if err := f.server.Exec(t.Context(), statements); err != nil {
		t.Fatalf("%v", err)
	}
}

// numbers is a relation whose column n counts from 0 to below a power of ten.
func numbers(digits int) string {
	const ten = "(SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 " +
		"UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	if digits == 1 {
		return "(SELECT d AS n FROM " + ten + " ones) numbers"
	}
	return "(SELECT n * 10 + d AS n FROM " + numbers(digits-1) + ", " + ten + " ones) numbers"
}

// request cuts even a small table into ranges.
func request(t tester, read contracts.Read) connector.Request {
	request := connectortest.NewRequest(read, connectortest.Scratch(t))
	request.ChunkBytes = 64 << 10
	return request
}

// outcome is a read's result, with each row's cells joined by bars, sorted.
type outcome struct {
	connector.Result
	rows []string
	note string
}

func (f fixture) read(t tester, request connector.Request, columns ...string) (got outcome) {
	t.Helper()
	var err error
	if got.Result, err = connectortest.Read(t.Context(), f, request, columns...); err != nil {
		t.Fatalf("%v", err)
	}
	for _, row := range must(connectortest.Rows(t.Context(), request, got.Manifest, got.Schema)) {
		got.rows = append(got.rows, strings.Join(row, "|"))
	}
	slices.Sort(got.rows)
	got.note = strings.Join(got.Report.Notes, "; ")
	return got
}

func (f fixture) failure(t tester, read contracts.Read) error {
	_, err := connectortest.Read(t.Context(), f, request(t, read))
	return err
}

func wantError(t tester, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func (o outcome) want(t tester, rows ...string) {
	t.Helper()
	slices.Sort(rows)
	if !slices.Equal(o.rows, rows) {
		t.Errorf("got %d rows, %.60q; want %d, %.60q (%s)", len(o.rows), o.rows[:min(len(o.rows), 9)], len(rows), rows[:min(len(rows), 9)], o.note)
	}
}

func (o outcome) wantNote(t tester, part string) {
	t.Helper()
	if !strings.Contains(o.note, part) {
		t.Errorf("got the note %q, want one with %q", o.note, part)
	}
}
