package registry

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/clickhouse"
	"github.com/millrace-etl/millrace/pkg/connector/duckdb"
	"github.com/millrace-etl/millrace/pkg/connector/mysql"
	"github.com/millrace-etl/millrace/pkg/connector/postgres"
	"github.com/millrace-etl/millrace/pkg/connector/spark"
)

// database is an open connection to a system that holds tables. Each field is one thing that the system can do, and
// is nil if it cannot. The compiler checks that a connector has the methods for every field that it fills.
type database struct {
	querier  connector.Querier // never nil
	source   connector.Source
	sink     connector.Sink
	executor connector.Executor
	engine   *spark.Cluster
}

// databases has the function that opens each scheme of URL. None of them connects.
var databases = map[string]func(*url.URL) (database, error){
	"clickhouse":       openClickHouse,
	"clickhouse+http":  openClickHouse,
	"clickhouse+https": openClickHouse,
	"duckdb":           openDuckDB,
	"mariadb":          openMySQL,
	"mysql":            openMySQL,
	"postgres":         openPostgres,
	"postgresql":       openPostgres,
	"sc":               openSpark,
}

func openClickHouse(location *url.URL) (database, error) {
	db, err := clickhouse.Open(location)
	watched := connector.Watched{System: "ClickHouse", Source: db, Executor: db}
	return database{querier: db, source: watched, sink: db, executor: watched}, err
}

func openDuckDB(location *url.URL) (database, error) {
	db, err := duckdb.Open(location)
	return database{querier: db, source: db, sink: db, executor: db}, err
}

func openMySQL(location *url.URL) (database, error) {
	db, err := mysql.Open(location)
	watched := connector.Watched{System: "MySQL", Source: db, Executor: db}
	return database{querier: db, source: watched, sink: db, executor: watched}, err
}

func openPostgres(location *url.URL) (database, error) {
	db, err := postgres.Open(location)
	watched := connector.Watched{System: "PostgreSQL", Source: db, Executor: db}
	return database{querier: db, source: watched, sink: db, executor: watched}, err
}

func openSpark(location *url.URL) (database, error) {
	cluster, err := spark.Open(location)
	watched := connector.Watched{System: "Spark", Executor: cluster}
	return database{querier: cluster, executor: watched, engine: cluster}, err
}

// Database opens a connection that holds tables, for queries. The registry closes it.
func (r *Registry) Database(name string) (connector.Querier, error) {
	opened, err := r.database(name)
	return opened.querier, err
}

func (r *Registry) database(name string) (database, error) {
	return openOnce(r, r.databases, name, func(location *url.URL) (database, error) {
		if open := databases[location.Scheme]; open != nil {
			return open(location)
		}
		if isCatalog(location) {
			return database{}, errors.New("a catalog has no engine of its own; " +
				"name one of its tables with `table`, or query them in a script")
		}
		return database{}, fmt.Errorf("%s:// holds files, not tables; "+
			"name a folder in it with `path`, or use a database's connection", location.Scheme)
	})
}
