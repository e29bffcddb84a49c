package registry

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// Lister opens the source of a copy step.
func (r *Registry) Lister(name string) (connector.Lister, error) {
	location, err := r.locate(name)
	if err != nil {
		return nil, err
	}
	var opened database
	if databases[location.Scheme] != nil {
		if opened, err = r.database(name); err != nil {
			return nil, err
		}
	}
	lister, lists := opened.querier.(connector.Lister)
	if !lists {
		return nil, fmt.Errorf("a copy cannot list the tables of the connection %q; "+
			"copy from PostgreSQL, MySQL, ClickHouse or DuckDB, or give each table a read and a write", name)
	}
	return lister, nil
}

// Snapshot takes a snapshot of a database. It returns nil if the system has none that spans tables.
func (r *Registry) Snapshot(
	ctx context.Context, name string, request connector.SnapshotRequest,
) (*connector.Snapshot, error) {
	opened, err := r.database(name)
	snapshotter, has := opened.querier.(connector.Snapshotter)
	if err != nil || !has {
		return nil, err
	}
	watched := opened.source.(connector.Watched) // Every server is watched.
	taken, err := watched.Snapshot(ctx, snapshotter, request)
	return &taken, err
}

// HoldsFiles reports whether a connection is a folder or a bucket.
func (r *Registry) HoldsFiles(name string) bool {
	location, err := r.locate(name) // Whoever opens the connection reports a fault in it.
	return err == nil && holdsFiles(location)
}

// openForCopy checks that the tables of one connection can be listed, and loaded into another as the step asks.
func (r *Registry) openForCopy(step contracts.Copy) error {
	if _, err := r.Lister(step.From); err != nil {
		return err
	}
	write := contracts.Write{Connection: step.To, Format: step.Format, Table: "table"}
	inFolder := r.HoldsFiles(step.To)
	if inFolder {
		write.Path = write.Table
		write.Table = ""
	}
	if (inFolder || r.InFiles(step.To, nil)) && step.Cursor != "" && !contracts.StorageFormat(step.Format).Versioned() {
		return fmt.Errorf("a plain table of the connection %q cannot be upserted; "+
			"add `format: delta` or `format: iceberg`, or remove `cursor` to overwrite the tables", step.To)
	}
	if !inFolder && step.Format != "" && !contracts.StorageFormat(step.Format).Versioned() {
		return fmt.Errorf("`format: %s` is for a folder or a bucket; remove it", step.Format)
	}
	_, err := r.Sink(write)
	return err
}
