package registry

import (
	"fmt"
	"path"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/spark"
)

// Source opens a database for reading.
func (r *Registry) Source(name string) (connector.Source, error) {
	opened, err := r.database(name)
	if err == nil && opened.source == nil {
		err = fmt.Errorf("the connection %q cannot be read; a sql step with `engine` can query a Spark cluster's tables",
			name)
	}
	return opened.source, err
}

// Executor opens a database for an exec step.
func (r *Registry) Executor(name string) (connector.Executor, error) {
	opened, err := r.database(name)
	if err == nil && opened.executor == nil {
		err = fmt.Errorf("the connection %q runs no statements", name)
	}
	return opened.executor, err
}

// Engine opens the Spark cluster of a sql step.
func (r *Registry) Engine(name string) (*spark.Cluster, error) {
	opened, err := r.database(name)
	if err == nil && opened.engine == nil {
		err = fmt.Errorf("the connection %q is no engine; name one whose URL starts with sc://", name)
	}
	return opened.engine, err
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
	opened, err := r.database(write.Connection)
	if err == nil && opened.sink == nil {
		err = fmt.Errorf("the connection %q is only a source; write to ClickHouse, DuckDB or a lake", write.Connection)
	}
	return opened.sink, err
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
