package servers

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
)

// The variables that name a running database server, with a user who may create databases and users.
const (
	MySQLVariable      = "MILLRACE_TEST_MYSQL"    // mysql://root:password@127.0.0.1:3306/mysql
	MariaDBVariable    = "MILLRACE_TEST_MARIADB"  // mysql://root:password@127.0.0.1:3306/mysql
	PostgreSQLVariable = "MILLRACE_TEST_POSTGRES" // postgres://postgres:password@127.0.0.1:5432/postgres
)

// Database is one database of a MySQL, MariaDB or PostgreSQL server. Its methods use none of Millrace's code.
type Database struct {
	*Process
	URL *url.URL // as a connection takes it
}

// startDatabase returns the server that the variable names, or else the one that launch starts.
func startDatabase(variable string, launch func(server *Database) (*Process, error)) (server *Database, err error) {
	server = &Database{}
	if address := os.Getenv(variable); address != "" {
		server.URL, err = url.Parse(address)
	} else {
		server.Process, err = launch(server)
	}
	return server, err
}

// afterFirstSetUp is a command that runs setUp, a line of shell, unless the data folder exists, and then
// becomes the server.
func afterFirstSetUp(setUp string, server ...string) []string {
	return append([]string{"sh", "-ec", "test -d data || { " + setUp + "; }; exec \"$@\"", "sh"}, server...)
}

// Name is the database's name.
func (d *Database) Name() string { return strings.TrimPrefix(d.URL.Path, "/") }

// Open returns a pool whose calls may hold several statements. The caller closes it.
func (d *Database) Open() (*sql.DB, error) {
	if strings.HasPrefix(d.URL.Scheme, "postgres") {
		return sql.Open("pgx", d.URL.String())
	}
	config := mysql.NewConfig()
	config.Addr, config.DBName, config.User = d.URL.Host, d.Name(), d.URL.User.Username()
	config.Passwd, _ = d.URL.User.Password()
	config.MultiStatements, config.Logger = true, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// Exec runs statements on one new connection.
func (d *Database) Exec(ctx context.Context, statements string) error {
	pool, err := d.Open()
	if err != nil {
		return err
	}
	if _, err = pool.ExecContext(ctx, statements); err != nil {
		err = fmt.Errorf("%.200s: %w", statements, err)
	}
	return errors.Join(err, pool.Close())
}

// Value returns a query's one value as text.
func (d *Database) Value(ctx context.Context, query string) (value string, err error) {
	pool, err := d.Open()
	if err != nil {
		return "", err
	}
	err = pool.QueryRowContext(ctx, query).Scan(&value)
	return value, errors.Join(err, pool.Close())
}

// NewDatabase creates an empty database on the same server.
func (d *Database) NewDatabase(ctx context.Context) (*Database, error) {
	name, location := uniqueName(), *d.URL
	location.Path = "/" + name
	return &Database{Process: d.Process, URL: &location}, d.Exec(ctx, "CREATE DATABASE "+name)
}

func (d *Database) answers() error { return d.Exec(context.Background(), "SELECT 1") }
