package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// This file has the checks and defaults that the comments of Catalog ask of every implementation.

// PrepareDatabase checks a database that is to be stored, and gives it its location.
func PrepareDatabase(
	ctx context.Context, in Reader, database contracts.CatalogDatabase,
) (contracts.CatalogDatabase, error) {
	if err := CheckName(database.Name); err != nil {
		return database, err
	}
	if database.Location == "" && HoldsOnlyIceberg(in) {
		return database, nil
	}
	if database.Location == "" {
		warehouse, err := in.Database(ctx, contracts.DefaultDatabase)
		if err != nil {
			return database, err
		}
		database.Location = DatabaseLocation(warehouse.Location, database.Name)
	}
	location, err := ParseLocation(database.Location)
	database.Location = location.String()
	return database, err
}

// ErrDefaultDatabase is the error for dropping the default database.
var ErrDefaultDatabase = errors.New("the default database cannot be dropped")

// CheckDroppable fails unless a database exists and may be dropped.
func CheckDroppable(ctx context.Context, in Reader, database string) error {
	if database == contracts.DefaultDatabase {
		return ErrDefaultDatabase
	}
	tables, err := in.Tables(ctx, database)
	if len(tables) > 0 {
		return fmt.Errorf("%w: it has %s", ErrNotEmpty, tables[0].TableName)
	}
	return err
}

// PrepareTable checks a table that is to be stored, and gives it its location.
func PrepareTable(ctx context.Context, in Reader, table contracts.CatalogTable) (contracts.CatalogTable, error) {
	if err := CheckName(table.Name); err != nil {
		return table, err
	}
	for _, column := range table.Columns {
		if !column.Type.Storable() {
			return table, fmt.Errorf("the column %q of %s is %s, which Millrace cannot store; CAST it to another type",
				column.Name, table, column.Type)
		}
	}
	table = Registration(table)
	if HoldsOnlyIceberg(in) {
		return table, checkIceberg(table)
	}
	database, err := in.Database(ctx, table.Database)
	names := table.Schema().Names()
	switch {
	case err != nil:
		return table, err
	case table.ID == "":
		return table, fmt.Errorf("%s has no ID", table)
	case !slices.Equal(names[max(0, len(names)-len(table.PartitionBy)):], table.PartitionBy):
		return table, fmt.Errorf("the columns of %s do not end with its partition columns", table)
	case (table.Kind == contracts.ViewTable) != (table.View != nil):
		return table, fmt.Errorf("%s must have a query if it is a view, and none if it is not", table)
	case table.View != nil:
		return table, nil
	case table.Location == "":
		table.Location = TableLocation(database, table.Name)
	}
	location, err := ParseLocation(table.Location)
	table.Location = location.String()
	return table, err
}

// PrepareAltered checks the two sides of AlterTable, and returns the definition to store.
func PrepareAltered(
	ctx context.Context, in Reader, before, after contracts.CatalogTable,
) (contracts.CatalogTable, error) {
	if before.Database != after.Database || !slices.Equal(before.PartitionBy, after.PartitionBy) {
		return after, fmt.Errorf("%s can get neither another database nor other partition columns", before)
	}
	after.ID = before.ID
	after.Created = before.Created
	if after.Name != before.Name {
		database, err := in.Database(ctx, before.Database)
		if err != nil {
			return after, err
		}
		after.Location = RenamedLocation(database, before, after.Name)
	}
	return PrepareTable(ctx, in, after)
}

// AlterIsDue reports whether a table is still to be altered. It is false with no error if that has been done.
func AlterIsDue(ctx context.Context, in Reader, before, after contracts.CatalogTable) (bool, error) {
	target, err := in.Table(ctx, after.TableName)
	if ignore(err, ErrNoTable) != nil {
		return false, err
	}
	exists := err == nil
	renamed := before.Name != after.Name
	if exists && (SameTable(target, after) || renamed && target.ID == after.ID) {
		return false, nil
	}
	stored, err := in.Table(ctx, before.TableName)
	switch {
	case ignore(err, ErrNoTable) != nil:
		return false, err
	case err != nil || !SameTable(stored, before):
		return false, fmt.Errorf("%s: %w", before, ErrChanged)
	case exists && renamed:
		return false, fmt.Errorf("%s: %w", after, ErrExists)
	default:
		return true, nil
	}
}

// NewPartition checks a partition that is to be stored, and gives it its location.
func NewPartition(
	table contracts.CatalogTable, partition contracts.CatalogPartition,
) (contracts.CatalogPartition, error) {
	if err := CheckValues(table, partition.Values); err != nil {
		return partition, err
	}
	if partition.Storage != nil && SameStorage(*partition.Storage, table.Storage) {
		partition.Storage = nil
	}
	if partition.Location == "" {
		partition.Location = PartitionLocation(table, partition.Values)
		return partition, nil
	}
	location, err := ParseLocation(partition.Location)
	partition.Location = location.String()
	return partition, err
}

// PreparePartition returns a partition as it is stored, and as AlterPartition is to store it. It is not due, with no
// error, if the partition has its new values already.
func PreparePartition(
	ctx context.Context, in Reader, table contracts.CatalogTable,
	from contracts.PartitionValues, to contracts.CatalogPartition,
) (before, after contracts.CatalogPartition, due bool, err error) {
	found, err := in.Partitions(ctx, table, []contracts.PartitionValues{from, to.Values})
	if err != nil {
		return before, after, false, err
	}
	oldFolder := PartitionFolder(table.PartitionBy, from)
	newFolder := PartitionFolder(table.PartitionBy, to.Values)
	switch {
	case len(found) == 0:
		return before, after, false, fmt.Errorf("%s of %s: %w", oldFolder, table, ErrNoPartition)
	case oldFolder == newFolder:
	case len(found) == 2:
		return before, after, false, fmt.Errorf("the partition %s of %s: %w", newFolder, table, ErrExists)
	case PartitionFolder(table.PartitionBy, found[0].Values) == newFolder:
		return before, found[0], false, nil
	case table.Kind == contracts.ManagedTable:
		to = contracts.CatalogPartition{Values: to.Values, Storage: found[0].Storage}
	default:
		to = contracts.CatalogPartition{Values: to.Values, Storage: found[0].Storage, Location: found[0].Location}
	}
	after, err = NewPartition(table, to)
	return found[0], after, err == nil, err
}
