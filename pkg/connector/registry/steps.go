package registry

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/clickhouse"
	"github.com/millrace-etl/millrace/pkg/connector/duckdb"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/mysql"
	"github.com/millrace-etl/millrace/pkg/connector/postgres"
	"github.com/millrace-etl/millrace/pkg/connector/spark"
)

// Database is a system that holds tables. What else it can do shows in the interfaces it implements.
type Database interface {
	// Ping connects and returns the system's name and version. Its error names the likely cause.
	Ping(ctx context.Context) (string, error)
	Query(ctx context.Context, query string, answer connector.Answer) error
	Close() error
}

var databases = map[string]func(*url.URL) (Database, error){
	"clickhouse": opener(clickhouse.Open), "clickhouse+http": opener(clickhouse.Open), "clickhouse+https": opener(clickhouse.Open),
	"duckdb": opener(duckdb.Open), "sc": opener(spark.Open),
	"mysql": opener(mysql.Open), "mariadb": opener(mysql.Open), "postgres": opener(postgres.Open), "postgresql": opener(postgres.Open),
}

func opener[T Database](open func(*url.URL) (T, error)) func(*url.URL) (Database, error) {
	return func(location *url.URL) (Database, error) { return open(location) }
}

// Database opens a connection that holds tables. The registry closes it.
func (r *Registry) Database(name string) (Database, error) {
	return once(r, r.databases, name, func(location *url.URL) (Database, error) {
		if open := databases[location.Scheme]; open != nil {
			return open(location)
		}
		return nil, fmt.Errorf("%s:// holds files, not tables; name a folder in it with `path`, or use a database's connection", location.Scheme)
	})
}

func ability[T any](r *Registry, name, lacking string) (able T, err error) {
	database, err := r.Database(name)
	if err != nil {
		return able, err
	}
	able, has := database.(T)
	if !has {
		return able, fmt.Errorf("the connection %q %s", name, lacking)
	}
	return able, nil
}

// Source opens a database for reading.
func (r *Registry) Source(name string) (connector.Source, error) {
	return ability[connector.Source](r, name, "cannot be read; a sql step with `engine` can query a Spark cluster's tables")
}

// Executor opens a database for an exec step.
func (r *Registry) Executor(name string) (connector.Executor, error) {
	return ability[connector.Executor](r, name, "runs no statements")
}

// Engine opens the Spark cluster of a sql step.
func (r *Registry) Engine(name string) (*spark.Cluster, error) {
	return ability[*spark.Cluster](r, name, "is no engine; name one whose URL starts with sc://")
}

// Sink opens the system that a write step loads.
func (r *Registry) Sink(write contracts.Write) (connector.Sink, error) {
	if write.Path != "" {
		holder, err := r.Store(write.Connection)
		if err != nil {
			return nil, err
		}
		return lake.NewSink(holder), nil
	}
	return ability[connector.Sink](r, write.Connection, "is only a source; write to ClickHouse, DuckDB or a lake")
}

// Destination checks that a step's connection suits the step, without connecting. For a write or an exec
// it says where that takes effect.
func (r *Registry) Destination(step contracts.Step) (to *contracts.Destination, err error) {
	name := step.Connection()
	switch {
	case name == "":
		return nil, nil
	case step.Engine != "":
		_, err = r.Engine(name)
		return nil, err
	case step.Read != nil && step.Read.FromDatabase():
		_, err = r.Source(name)
	case step.Read != nil:
		_, err = r.Store(name)
	case step.Write != nil:
		_, err = r.Sink(*step.Write)
	default:
		_, err = r.Executor(name)
	}
	if err != nil || step.Read != nil {
		return nil, err
	}
	to = &contracts.Destination{Connection: name}
	to.Address, err = r.Address(name)
	to.System = to.Address[:max(0, strings.IndexAny(to.Address, "+:"))]
	if step.Write != nil && step.Write.Path != "" {
		to.System, to.Table = "lake", path.Clean(step.Write.Path)
	} else if step.Write != nil {
		to.Table = step.Write.Table
	}
	return to, err
}
