package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// startedServers are those that a workload has needed so far. They stay up for the later ones.
type startedServers struct {
	clickHouse *servers.ClickHouse
	stops      []func()
}

func (s *startedServers) stop() {
	for _, stop := range s.stops {
		stop()
	}
}

// count adds a server's processor time to the workload's costs. One named in the environment cannot be measured.
func (t *trial) count(server *servers.Process) {
	if server != nil {
		t.serverPIDs = append(t.serverPIDs, server.PID)
	}
}

func (t *trial) connect(name string, address *url.URL) {
	t.environment = append(t.environment, connection(name, address))
}

func connection(name string, address *url.URL) string {
	return fmt.Sprintf("MILLRACE_CONNECTION_%s=%s", strings.ToUpper(name), address)
}

// newClickHouse returns an empty database, which Millrace knows as the named connection.
func (t *trial) newClickHouse(ctx context.Context, name string) (*servers.ClickHouse, error) {
	if t.started.clickHouse == nil {
		server, err := servers.StartClickHouse()
		if err != nil {
			return nil, err
		}
		t.started.clickHouse = server
		t.started.stops = append(t.started.stops, server.Stop)
	}
	database, err := t.started.clickHouse.NewDatabase(ctx)
	if err != nil {
		return nil, err
	}
	t.count(database.Process)
	t.connect(name, database.Native)
	return database, nil
}

// useClickHouse makes the connection "warehouse" a ClickHouse database that is emptied before each run.
func (t *trial) useClickHouse(ctx context.Context) (err error) {
	if t.database, err = t.newClickHouse(ctx, "warehouse"); err != nil {
		return err
	}
	name := databaseName(t.database)
	t.emptying = []string{"DROP DATABASE " + name + " SYNC", "CREATE DATABASE " + name + " ENGINE = Atomic"}
	return nil
}

// startDatabase starts a MariaDB or PostgreSQL for this workload.
func (t *trial) startDatabase(start func() (*servers.Database, error)) (*servers.Database, error) {
	server, err := start()
	if err != nil {
		return nil, err
	}
	t.started.stops = append(t.started.stops, server.Stop)
	t.count(server.Process)
	return server, nil
}

func databaseName(database *servers.ClickHouse) string {
	return strings.TrimPrefix(database.Native.Path, "/")
}

// httpAddress is where a plain HTTP client sends its queries to the database.
func httpAddress(database *servers.ClickHouse) string {
	address := url.URL{
		Scheme:   strings.TrimPrefix(database.HTTP.Scheme, "clickhouse+"),
		User:     database.HTTP.User,
		Host:     database.HTTP.Host,
		Path:     "/",
		RawQuery: "database=" + databaseName(database),
	}
	return address.String()
}

func queryAll(ctx context.Context, database *servers.ClickHouse, statements ...string) error {
	for _, statement := range statements {
		if _, err := database.Query(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// inClickHouse returns a run in which the server does all the work. It leaves the statements as peer.sql.
func (t *trial) inClickHouse(database *servers.ClickHouse, statements ...string) runFunc {
	return func(ctx context.Context) (cost, error) {
		if err := t.write("peer.sql", strings.Join(statements, ";\n")+";\n"); err != nil {
			return cost{}, err
		}
		return t.timed(func() error { return queryAll(ctx, database, statements...) })
	}
}
