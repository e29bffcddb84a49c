// Package named joins Delta and Iceberg tables with the catalogs that name them, and carries out their statements.
//
// The catalog has either the folder of a table's log, or else the place of its current metadata. In the first case a
// new table is registered just before its first commit, and exists only from that commit on. So one step creates it
// either way, and an attempt that is killed leaves at most a name, which the next creation takes over.
package named

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/iceberg"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
)

// In notes in a table which connection has given it.
func In(connection string, table contracts.CatalogTable) contracts.CatalogTable {
	if !contracts.IsCatalogConnection(connection) {
		table.Catalog = connection
	}
	return table
}

// Open returns the log of a table that a catalog or a statement has given. It reads nothing.
func Open(world commit.World, table contracts.CatalogTable) (versioned.Table, error) {
	if table.Unsupported != "" {
		return versioned.Table{}, fmt.Errorf("%s can be neither read nor written, since %s", table, table.Unsupported)
	}
	opened, err := versioned.AtLocation(world, table.Location, table.Storage.Format)
	if err != nil || table.Name == "" {
		return opened, err
	}
	opened.Name = table.String()
	if !table.CommitsInCatalog {
		return opened, nil
	}
	in, err := world.Catalog(table.Connection())
	if err != nil {
		return opened, err
	}
	committer, commits := in.(catalog.Committer)
	if !commits {
		return opened, fmt.Errorf("the catalog of %s: %w", table, catalog.ErrChanged)
	}
	opened.Log = iceberg.New(pointer{in: committer, table: table, reach: opened.Reach}, table.Location, opened.Reach)
	return opened, nil
}

// newest fails with catalog.ErrNoTable if the table has no log.
func newest(ctx context.Context, world commit.World, table contracts.CatalogTable) (tablelog.Snapshot, error) {
	opened, err := Open(world, table)
	if err != nil {
		return nil, err
	}
	snapshot, err := opened.Version(ctx, tablelog.At{})
	if errors.Is(err, tablelog.ErrNoTable) {
		return nil, fmt.Errorf("%s: %w", table, catalog.ErrNoTable)
	}
	return snapshot, err
}

// Complete adds what its log says to a table, or fails with catalog.ErrNoTable if it has none.
func Complete(ctx context.Context, world commit.World, table contracts.CatalogTable) (contracts.CatalogTable, error) {
	snapshot, err := newest(ctx, world, table)
	if err != nil {
		return table, err
	}
	return snapshot.Definition().Complete(table), nil
}

// Partition is one of a versioned table, with its values spelled as Spark does.
type Partition struct {
	Names  []string
	Values contracts.PartitionValues
}

// Partitions lists the partition of each of a table's files.
func Partitions(
	ctx context.Context, world commit.World, table contracts.CatalogTable, timezone string,
) (partitions []Partition, err error) {
	zone, err := time.LoadLocation(timezone)
	if err != nil {
		return nil, err
	}
	snapshot, err := newest(ctx, world, table)
	if err != nil {
		return nil, err
	}
	files, err := snapshot.Files(ctx, nil)
	definition := snapshot.Definition()
	for _, file := range files {
		var partition Partition
		if partition.Values, err = sink.SpellPartition(definition, file, zone); err != nil {
			return nil, err
		}
		for _, field := range file.Partitions {
			partition.Names = append(partition.Names, field.Name)
		}
		partitions = append(partitions, partition)
	}
	return partitions, err
}
