package registry

import (
	"fmt"
	"path"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/connector/lake/reportfile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/sparktable"
	"github.com/millrace-etl/millrace/pkg/connector/spark"
)

// SourceOf opens the source of a read step that names a table, a query or a file set.
func (r *Registry) SourceOf(read contracts.Read) (connector.Source, error) {
	if r.InFiles(read.Connection, read.Files) && read.Query == "" {
		return sparktable.NewSource(r), nil
	}
	return r.Source(read.Connection)
}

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
	if write.LakePath() != "" {
		holder, err := r.Store(write.Connection)
		if err != nil {
			return nil, err
		}
		if write.File != "" {
			return reportfile.NewSink(holder), nil
		}
		return lake.NewSink(holder, r), nil
	}
	if files := write.Files(); files != nil && files.Storage.Format.Versioned() {
		return lake.NewFileSetSink(r), nil
	}
	if write.Files() != nil {
		return sparktable.NewSink(r), nil
	}
	if r.InFiles(write.Connection, nil) {
		return named.NewSink(r, sparktable.NewSink(r)), nil
	}
	if write.Format != "" {
		return nil, fmt.Errorf("the connection %q is no catalog, and its tables have no `format`; remove it",
			write.Connection)
	}
	opened, err := r.database(write.Connection)
	if err == nil && opened.sink == nil {
		err = fmt.Errorf("the connection %q cannot be loaded; write to a database or a lake", write.Connection)
	}
	return opened.sink, err
}

// Destination checks that a step's connection suits the step, without connecting. For a write or an exec
// it says where that takes effect.
func (r *Registry) Destination(step contracts.Step) (*contracts.Destination, error) {
	if step.Write != nil && step.Write.Files() != nil {
		return r.directory(step.Write.Files().Locations[0])
	}
	if step.RunsCommand() {
		return &contracts.Destination{System: contracts.CommandSystem}, nil
	}
	name := step.Connection()
	if name == "" && step.Alter != nil {
		return r.directory(step.Alter.Table().Location)
	}
	if name == "" {
		return nil, nil
	}
	if err := r.openFor(step); err != nil || !step.Kind().HasEffect() {
		return nil, err
	}
	address, err := r.Address(name)
	to := &contracts.Destination{Connection: name, Address: address}
	to.System = contracts.SystemOf(address)
	if step.Alter != nil {
		to.Table = step.Alter.Subject()
	}
	if write := step.Write; write != nil {
		to.Table = write.Table
		if write.LakePath() != "" {
			to.System = "lake"
			to.Table = path.Clean(write.LakePath())
			to.File = write.File != ""
		} else if r.InFiles(name, nil) {
			table, _ := named.ParseName(write.Table) // It was checked with the job.
			to.Table = table.String()
		}
	}
	return to, err
}

// directory is the destination of a write to a folder that a statement names by its place.
func (r *Registry) directory(location string) (*contracts.Destination, error) {
	place, err := r.Reach(location)
	if err != nil {
		return nil, err
	}
	to := &contracts.Destination{Connection: place.Connection, System: "lake", Address: "file://", Table: "/" + place.Key}
	if place.Connection != "" {
		to.Table = place.Key
		to.Address, err = r.Address(place.Connection)
	}
	return to, err
}

// openFor opens a step's connection in the way that the step will use it.
func (r *Registry) openFor(step contracts.Step) (err error) {
	name := step.Connection()
	switch kind := step.Kind(); kind {
	case contracts.ReadStep:
		if step.Read.FromDatabase() {
			_, err = r.SourceOf(*step.Read)
		} else {
			_, err = r.Store(name)
		}
	case contracts.SQLStep:
		_, err = r.Engine(name)
	case contracts.CheckStep, contracts.ScriptStep, contracts.PySparkStep: // They have no connection.
	case contracts.CopyStep:
		err = r.openForCopy(*step.Copy)
	case contracts.AlterStep:
		err = r.openForAlter(*step.Alter)
	case contracts.WriteStep:
		_, err = r.Sink(*step.Write)
	case contracts.ExecStep:
		_, err = r.Executor(name)
	default:
		err = kind.Unsupported()
	}
	return err
}
