// Package hive keeps a lake table as plain files in name=value folders, as Hive and Spark do. No log says which files
// belong to the table, so a load is committed by renaming its files into place.
package hive

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Format is the table format of Hive folders.
type Format struct {
	// FileBytes is about how large a data file gets. Zero means datafile.DefaultFileBytes.
	FileBytes int64
}

// Names lists the formats of data files, since a job chooses a Hive table by naming one of those.
func (Format) Names() []string { return datafile.FormatNames() }

// NewSink writes tables into the folders of a store.
func (f Format) NewSink(store objectstore.Store, world commit.World) connector.Sink {
	return sink{store: store, world: world, fileBytes: cmp.Or(f.FileBytes, datafile.DefaultFileBytes)}
}

// CheckWrite finds what Hive folders cannot do of a write step, and the step's key that asks for it.
func (Format) CheckWrite(write contracts.Write) (key string, err error) {
	if write.Mode == contracts.Upsert {
		return "mode", errors.New("a lake table cannot be upserted unless it is a Delta or an Iceberg table; " +
			"add `format: delta` or `format: iceberg`, or use `overwrite_partitions`")
	}
	if write.Mode == contracts.ChangeRows {
		return "mode", errors.New("the rows of a Hive table cannot be changed one by one; make it a Delta or Iceberg table")
	}
	if write.Mode == contracts.SCD2 && write.Format != "" && write.Format != "parquet" {
		return "format", errors.New("a history needs exact types; give it the `format` parquet, delta or iceberg")
	}
	if len(write.Key) > 0 && write.Mode != contracts.SCD2 {
		return "key", errors.New("a lake table has no `key` unless its `format` is delta or iceberg; " +
			"remove it, and use a `check` with `unique`")
	}
	if write.Mode == contracts.OverwritePartitions && len(write.PartitionBy) == 0 {
		return "mode", errors.New("`overwrite_partitions` needs `partition_by`, equal to the table's own")
	}
	for i, name := range write.PartitionBy {
		if containsName(write.PartitionBy[:i], name) {
			return "partition_by", fmt.Errorf("`partition_by` names %q twice", name)
		}
		if name == "" || strings.HasPrefix(name, ".") {
			return "partition_by", fmt.Errorf("readers would pass over folders named after the column %q; rename it", name)
		}
	}
	return "", nil
}

// containsName ignores case, as the names of columns do.
func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
