package faults_test

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/faults/wire"
	"github.com/millrace-etl/millrace/e2e/servers"
)

var (
	postgreSQLServers = serverPool[*servers.Database]{start: servers.StartPostgreSQL}
	// MariaDB stands for MySQL too, and starts in a fraction of the time.
	mariaDBServers = serverPool[*servers.Database]{start: servers.StartMariaDB}

	postgreSQL = databaseSystem("postgresql", &postgreSQLServers, wire.PostgreSQL, "sslmode=disable")
	mariaDB    = databaseSystem("mariadb", &mariaDBServers, wire.MySQL, "tls=false")

	killDatabase = killServer("the database", databaseServer)
)

var databaseScenarios = slices.Concat(scenariosIn(postgreSQL), scenariosIn(mariaDB))

func scenariosIn(s system) []scenario {
	return []scenario{
		{s, contracts.Append, newTable},
		{s, contracts.Append, plain},
		{s, contracts.Overwrite, plain},
		{s, contracts.OverwritePartitions, plain},
		{s, contracts.Upsert, plain},
		{s, contracts.Upsert, merged},
		{s, contracts.ReplaceWhere, plain},
		{s, contracts.SCD2, flagged},
		{s, contracts.Upsert, flagged},
		{s, contracts.Append, byCursor},
	}
}

// databaseTarget is a database of PostgreSQL or MariaDB.
type databaseTarget struct {
	*servers.Database
	schema string
}

func databaseSystem(name string, pool *serverPool[*servers.Database], protocol wire.Protocol, options string) system {
	open := func(c *cluster) (target, *url.URL) {
		database := must(pool.borrow(c.t).NewDatabase(c.t.Context()))
		c.processes[databaseServer] = &killable{Process: database.Process}
		address := *database.URL
		address.Host = c.proxy(databaseServer, address.Host, protocol, nil).Address()
		address.RawQuery = options
		if address.Scheme == "postgres" {
			return databaseTarget{database, "public"}, &address
		}
		return databaseTarget{database, database.Name()}, &address
	}
	return system{name: name, open: open, place: "table"}
}

// column returns the values of a query's one column.
func (t databaseTarget) column(ctx context.Context, query string) (values []string, _ error) {
	pool := must(t.Open())
	defer pool.Close()
	rows, err := pool.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

func (t databaseTarget) tables(ctx context.Context) ([]string, error) {
	return t.column(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = '"+t.schema+"'")
}

func (t databaseTarget) checksum(ctx context.Context, table string) (checksum, error) {
	if tables, err := t.tables(ctx); !slices.Contains(tables, table) {
		return checksum{}, err
	}
	lines, err := t.column(ctx, "SELECT "+rowText+" FROM "+table+" WHERE id >= 0")
	rows := make(contents, len(lines))
	for i, line := range lines {
		must(fmt.Sscanf(line, "%d|%d|%d|", &rows[i].id, &rows[i].part, &rows[i].batch))
		rows[i].note = line[strings.LastIndex(line, "|")+1:]
	}
	return rows.checksum(), err
}

func (t databaseTarget) leftovers(ctx context.Context) ([]string, error) {
	const state = "_millrace_state"
	tables, err := t.tables(ctx)
	var permits []string
	if slices.Contains(tables, state) {
		permits, err = t.column(ctx, "SELECT name FROM "+state+" WHERE name LIKE 'permit.%'")
	}
	return append(slices.DeleteFunc(tables, func(name string) bool { return name == state || strings.HasPrefix(name, tablePrefix) }), permits...), err
}

func (databaseTarget) folder(string) string { return "" }

func (t databaseTarget) insertRows(ctx context.Context, table, values string) error {
	return t.Exec(ctx, "INSERT INTO "+table+" (id, part, note, batch) VALUES "+values)
}

// untimed matches the statements whose number does not depend on timing, on a pool of connections or on a lock's holder.
var untimed = regexp.MustCompile(`^(INSERT|UPDATE|DELETE|LOAD|COPY|CREATE|ALTER|DROP|COMMIT|` + wire.EndOfRows + `)\b`)

// databaseCall is the verb of a statement that changes something, with "target" after it if that is, or may be, the target.
func (o *observer) databaseCall(sql []byte) string {
	verb := string(untimed.Find(sql))
	publishes := verb == "COMMIT" && o.reached[contracts.WriterRole] == contracts.Publish
	if publishes || verb != "" && bytes.Contains(sql, []byte(o.table)) {
		return verb + " target"
	}
	return verb
}

// TestDatabaseWrites loses, in each mode, the reply to the call that makes the rows show. It also holds up a commit until
// the next attempt has made its own. With -everycall it loses each of the writer's changes in turn, and then its reply.
func TestDatabaseWrites(t *testing.T) {
	t.Parallel()
	lanes := newLanes(t)
	for _, s := range []system{postgreSQL, mariaDB} {
		lanes.run(s.name, func(t *testing.T) {
			all := scenariosIn(s)
			c := startCluster(t, setup{scenario: all[0], shape: smallest, binary: millrace, rows: smallFile})
			committing := writerCall(after, contracts.Publish, databaseServer, "COMMIT target")
			if s.name == mariaDB.name {
				c.trySmoothly(fault{kind: cutCall, at: writerCall(after, contracts.Publish, databaseServer, "ALTER target")})
			}
			for _, c.scenario = range all {
				if (c.variant == byCursor || c.mode == contracts.Upsert && c.variant == flagged) && !*everyCall {
					continue
				}
				c.table = ""
				c.upload("source.csv", 0, c.rows)
				c.trySmoothly(fault{kind: cutCall, at: committing})
				if *everyCall {
					c.cutEachChange()
				}
			}
			c.scenario = all[1]
			c.table = ""
			c.upload("source.csv", 0, c.rows)
			c.trySmoothly(fault{kind: lateCall, at: trigger{before, committing.point}, until: committing})
		})
	}
	lanes.Wait()
}

// trySmoothly wants the next load to meet the faults, and to succeed all the same.
func (c *cluster) trySmoothly(faults ...fault) result {
	got, err := c.tryNext(faults)
	if err != nil || got.outcome != exact || len(got.missed) > 0 {
		c.t.Fatalf("%s, %s: the run %s %s, and missed %s: %v", c.scenario, faults, got.outcome, got.failure, got.missed, err)
	}
	return got
}

func (c *cluster) cutEachChange() {
	for _, p := range c.trySmoothly().passed {
		if p.server == databaseServer && p.role == contracts.WriterRole {
			c.trySmoothly(fault{kind: cutCall, at: trigger{before, p}})
			c.trySmoothly(fault{kind: cutCall, at: trigger{after, p}})
		}
	}
}
