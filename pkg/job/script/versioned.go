package script

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// This file finds Delta and Iceberg tables, and plans what INSERT does to them.

// noLog is why a table is unsupported that a catalog names, and that has no log. Creating it again makes the log.
const noLog = "its folder holds no log; drop it, or create it again"

// versionedFormat returns the format that a provider's name stands for, or "" unless that is Delta's or Iceberg's.
func versionedFormat(provider string) contracts.StorageFormat {
	if format := contracts.StorageFormat(strings.ToLower(provider)); format.Versioned() {
		return format
	}
	return ""
}

// isVersioned reports whether the relation is a Delta or an Iceberg table.
func (r relation) isVersioned() bool { return r.table != nil && r.table.Versioned() }

func (r relation) isDelta() bool {
	return r.table != nil && r.table.Storage.Format == contracts.DeltaTable
}

// isPath reports whether a name is a versioned table's place, as in delta.`path`.
func isPath(name statement.Name) bool {
	return len(name.Parts) == 2 && versionedFormat(name.Parts[0]) != "" &&
		catalog.CheckName(strings.ToLower(name.Parts[1])) != nil
}

// tableAt is a table with no name, of which only the format and the place are known.
func tableAt(format contracts.StorageFormat, location string) contracts.CatalogTable {
	return contracts.CatalogTable{
		Kind: contracts.ExternalTable, Storage: contracts.Storage{Format: format}, Location: location,
	}
}

// findAt returns the versioned table at a location, or nil.
func (e *execution) findAt(format contracts.StorageFormat, location string) (*contracts.CatalogTable, error) {
	wanted := tableAt(format, location)
	if table, asked := e.tables[wanted.String()]; asked {
		return table, nil
	}
	table, err := e.world.Complete(e.ctx, wanted)
	switch {
	case errors.Is(err, catalog.ErrNoTable):
		e.tables[wanted.String()] = nil
	case err != nil:
		return nil, err
	default:
		e.tables[wanted.String()] = &table
	}
	return e.tables[wanted.String()], nil
}

// findPath is find for a name that isPath.
func (e *execution) findPath(name statement.Name) (_ relation, found bool, _ error) {
	location, err := absolute(name.Parts[1], e.options.Dir)
	if err != nil {
		return relation{}, false, err
	}
	table, err := e.findAt(versionedFormat(name.Parts[0]), location)
	if table == nil {
		return relation{}, false, err
	}
	return relation{key: table.String(), qualifier: name.Parts, table: table}, true, nil
}

// complete adds what its log says to a catalog's table. One whose log cannot be read can still be dropped.
func (e *execution) complete(table contracts.CatalogTable) (contracts.CatalogTable, error) {
	if !table.Versioned() || table.Unsupported != "" {
		return table, nil
	}
	completed, err := e.world.Complete(e.ctx, table)
	switch {
	case err == nil || isTransient(err):
		return completed, err
	case errors.Is(err, catalog.ErrNoTable):
		table.Unsupported = noLog
	default:
		table.Unsupported = "its log cannot be read: " + err.Error()
	}
	return table, nil
}

// tableBehind returns the versioned table that a temporary view of files reads, or else the relation itself.
func (e *execution) tableBehind(named relation) (relation, error) {
	files := named.fileSet()
	if files == nil || !files.Storage.Format.Versioned() {
		return named, nil
	}
	name := statement.Name{Parts: []string{string(files.Storage.Format), files.Locations[0]}}
	return e.relation(name)
}

// filesAt is how a step names a table that has only a place.
func filesAt(table *contracts.CatalogTable) *contracts.FileSet {
	return &contracts.FileSet{Locations: []string{table.Location}, Storage: table.Storage}
}

// identityColumns are the columns by whose own values a versioned table is partitioned.
func identityColumns(table *contracts.CatalogTable) (columns []string) {
	for _, field := range table.Partitioning {
		if field.Transform == contracts.Identity {
			columns = append(columns, field.Column)
		}
	}
	return columns
}

// notForVersioned refuses a statement that only a table of plain files takes.
func notForVersioned(table *contracts.CatalogTable, command, remedy string) *Problem {
	return refuse(command+" on "+string(table.Storage.Format), "%s does not apply to %s, whose %s log names its files; %s",
		command, table, table.Storage.Format, remedy)
}

// chooseVersionedMode says what an INSERT does with the rows of a versioned table. Unlike in a table of plain files,
// PARTITION may name any of the partition columns, in any order.
func (e *execution) chooseVersionedMode(into statement.Insertion, to *destination) error {
	if into.IfNotExists {
		return invalid("UNSUPPORTED_FEATURE.INSERT_PARTITION_SPEC_IF_NOT_EXISTS",
			"an INSERT into %s takes no IF NOT EXISTS; leave it out", to.relation)
	}
	identity := identityColumns(to.table)
	static, err := e.partitionSpec(into.Partition, to.columns, identity)
	if err != nil {
		return err
	}
	to.write.Insert.Static = static
	if !into.Overwrite {
		return nil
	}
	to.write.Mode = contracts.Overwrite
	if len(static) < len(to.table.Partitioning) && e.settings.is(overwriteMode, "dynamic") {
		to.overwritePartitions()
	}
	return nil
}

// overwritePartitions makes the write replace those partitions of a versioned table that get rows.
func (to *destination) overwritePartitions() {
	to.write.Mode = contracts.OverwritePartitions
	identity := identityColumns(to.table)
	if len(identity) == len(to.table.Partitioning) { // They tell which loads may run side by side.
		to.write.PartitionBy = identity
	}
}

// showVersionedPartitions lists the partitions that have files.
func (e *execution) showVersionedPartitions(table *contracts.CatalogTable, clause statement.Partition) (answer, error) {
	found := newAnswer("partition")
	if len(table.Partitioning) == 0 {
		return found, notPartitioned("INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY", table)
	}
	spec, err := e.partitionSpec(clause, table.Columns, identityColumns(table))
	if err != nil {
		return found, err
	}
	partitions, err := e.world.Partitions(e.ctx, *table, e.settings.region())
	var folders []string
	for _, partition := range partitions {
		if spec.matches(partition.Names, partition.Values) {
			folders = append(folders, cmp.Or(catalog.PartitionFolder(partition.Names, partition.Values), "(none)"))
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		found = found.with(folder)
	}
	return found, err
}

// partitioningText has the items of a table's PARTITIONED BY.
func partitioningText(table *contracts.CatalogTable) (items []string) {
	for _, column := range table.PartitionBy {
		items = append(items, contracts.QuoteName(column))
	}
	for _, field := range table.Partitioning {
		if field.Transform != "void" { // That is what remains of a field that was dropped.
			items = append(items, catalog.SpellTransform(contracts.QuoteName(field.Column), field.Transform))
		}
	}
	return items
}
