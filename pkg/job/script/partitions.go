package script

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// partitionSpec has the values that PARTITION (…) gives, spelled as the catalog does, by the names of their columns.
type partitionSpec map[string]*string

func (p partitionSpec) isPrefixOf(partitionBy []string) bool {
	return !slices.ContainsFunc(partitionBy[:len(p)], func(column string) bool {
		_, given := p[column]
		return !given
	})
}

func (p partitionSpec) matches(partitionBy []string, values contracts.PartitionValues) bool {
	for i, column := range partitionBy {
		wanted, given := p[column]
		if given && catalog.ValueText(wanted) != catalog.ValueText(values[i]) {
			return false
		}
	}
	return true
}

// values lists a spec that names every partition column.
func (p partitionSpec) values(partitionBy []string) contracts.PartitionValues {
	values := make(contracts.PartitionValues, len(partitionBy))
	for i, column := range partitionBy {
		values[i] = p[column]
	}
	return values
}

func (e *execution) partitionSpec(
	clause statement.Partition, columns []contracts.CatalogColumn, partitionBy []string,
) (partitionSpec, error) {
	spec := partitionSpec{}
	for _, value := range clause {
		at := columnIndex(columns, value.Column)
		isNamed := func(name string) bool { return strings.EqualFold(name, value.Column) }
		if at < 0 || !slices.ContainsFunc(partitionBy, isNamed) {
			return nil, invalid("PARTITIONS_NOT_FOUND", "the table is not partitioned by %.100s", value.Column)
		}
		column := columns[at]
		switch {
		case value.Dynamic:
		case value.Null || value.Value == catalog.DefaultPartition:
			spec[column.Name] = nil
		default:
			text, err := e.translator(nil).PartitionValue(e.start, value, column)
			if err != nil {
				return nil, err
			}
			if value.Value == "" {
				return nil, invalid("", "the value of the partition column %s is empty; give it one, or NULL", column.Name)
			}
			spec[column.Name] = text
		}
	}
	return spec, nil
}

// matchingPartitions lists the partitions that have the values of a spec.
func (e *execution) matchingPartitions(
	table *contracts.CatalogTable, spec partitionSpec,
) ([]contracts.CatalogPartition, error) {
	reader, err := e.catalog()
	if err != nil || len(table.PartitionBy) == 0 {
		return nil, err
	}
	if len(spec) == len(table.PartitionBy) {
		return reader.Partitions(e.ctx, *table, []contracts.PartitionValues{spec.values(table.PartitionBy)})
	}
	values, err := e.matchingValues(table, spec)
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return reader.Partitions(e.ctx, *table, values)
}

func (e *execution) matchingValues(
	table *contracts.CatalogTable, spec partitionSpec,
) ([]contracts.PartitionValues, error) {
	reader, err := e.catalog()
	if err != nil {
		return nil, err
	}
	all, err := reader.ListPartitions(e.ctx, *table)
	return slices.DeleteFunc(all, func(values contracts.PartitionValues) bool {
		return !spec.matches(table.PartitionBy, values)
	}), err
}

// partitionsOf lists the partitions that a clause names, wholly or in part.
func (e *execution) partitionsOf(
	table *contracts.CatalogTable, clause statement.Partition,
) ([]contracts.CatalogPartition, error) {
	spec, err := e.partitionSpec(clause, table.Columns, table.PartitionBy)
	if err != nil {
		return nil, err
	}
	return e.matchingPartitions(table, spec)
}

// onePartition returns the partition for which a clause gives every value, and reports whether it exists.
func (e *execution) onePartition(
	table *contracts.CatalogTable, clause statement.Partition,
) (_ contracts.CatalogPartition, exists bool, _ error) {
	spec, err := e.partitionSpec(clause, table.Columns, table.PartitionBy)
	if err == nil && len(spec) != len(table.PartitionBy) {
		err = invalid("", "PARTITION needs a value for each of %s", strings.Join(table.PartitionBy, ", "))
	}
	if err != nil {
		return contracts.CatalogPartition{}, false, err
	}
	found, err := e.matchingPartitions(table, spec)
	if len(found) == 0 {
		return contracts.CatalogPartition{Values: spec.values(table.PartitionBy)}, false, err
	}
	return found[0], true, nil
}

func (e *execution) existingPartition(
	table *contracts.CatalogTable, clause statement.Partition,
) (contracts.CatalogPartition, error) {
	partition, exists, err := e.onePartition(table, clause)
	if err == nil && !exists {
		err = noPartition(table, clause)
	}
	return partition, err
}

func noPartition(table *contracts.CatalogTable, clause statement.Partition) *Problem {
	var parts []string
	for _, value := range clause {
		parts = append(parts, value.Column+"="+catalog.ValueText(&value.Value))
	}
	problem := invalid("PARTITIONS_NOT_FOUND", "%s has no partition %.300s", table, strings.Join(parts, "/"))
	problem.PartitionOf = table.TableName
	return problem
}

func partitionExists(table *contracts.CatalogTable, partition contracts.CatalogPartition) *Problem {
	problem := invalid("PARTITIONS_ALREADY_EXIST", "%s has the partition %.300s already", table,
		catalog.PartitionFolder(table.PartitionBy, partition.Values))
	problem.PartitionOf = table.TableName
	return problem
}

func notPartitioned(class string, table *contracts.CatalogTable) *Problem {
	return invalid(class, "%s is not partitioned", table)
}

// changePartitions returns the batch for a change of partitions, or nil if there are none.
func (e *execution) changePartitions(
	kind contracts.ChangeKind, table *contracts.CatalogTable, partitions ...contracts.CatalogPartition,
) (*plan.Batch, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	return e.change(contracts.CatalogChange{Kind: kind, Before: table, Partitions: partitions}, nil)
}

func (e *execution) addPartitions(table *contracts.CatalogTable, add *statement.AddPartitions) (*plan.Batch, error) {
	var partitions []contracts.CatalogPartition
	added := map[string]bool{}
	for _, named := range add.Partitions {
		partition, exists, err := e.onePartition(table, named.Partition)
		if err != nil {
			return nil, err
		}
		folder := catalog.PartitionFolder(table.PartitionBy, partition.Values)
		if exists && add.IfNotExists {
			continue
		}
		if exists || added[folder] {
			return nil, partitionExists(table, partition)
		}
		if named.Location != "" {
			if partition.Location, err = absolute(named.Location, table.Location); err != nil {
				return nil, err
			}
		}
		added[folder] = true
		partitions = append(partitions, partition)
	}
	return e.changePartitions(contracts.AddPartitions, table, partitions...)
}

func (e *execution) dropPartitions(table *contracts.CatalogTable, drop *statement.DropPartitions) (*plan.Batch, error) {
	var partitions []contracts.CatalogPartition
	dropped := map[string]bool{}
	for _, clause := range drop.Partitions {
		found, err := e.partitionsOf(table, clause)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && !drop.IfExists {
			return nil, noPartition(table, clause)
		}
		for _, partition := range found {
			folder := catalog.PartitionFolder(table.PartitionBy, partition.Values)
			if !dropped[folder] {
				partitions = append(partitions, partition)
			}
			dropped[folder] = true
		}
	}
	return e.changePartitions(contracts.DropPartitions, table, partitions...)
}

func (e *execution) renamePartition(table *contracts.CatalogTable, from, to statement.Partition) (*plan.Batch, error) {
	after, taken, err := e.onePartition(table, to)
	if err != nil {
		return nil, err
	}
	before, err := e.existingPartition(table, from)
	if err != nil {
		return nil, err
	}
	if taken {
		return nil, partitionExists(table, after)
	}
	return e.changePartitions(contracts.AlterPartition, table, before, after)
}

func (e *execution) movePartition(
	table *contracts.CatalogTable, clause statement.Partition, where string,
) (*plan.Batch, error) {
	before, err := e.existingPartition(table, clause)
	if err != nil {
		return nil, err
	}
	after := before
	if after.Location, err = absolute(where, table.Location); err != nil {
		return nil, err
	}
	return e.changePartitions(contracts.AlterPartition, table, before, after)
}

func (e *execution) repair(repair *statement.Repair) (*plan.Batch, error) {
	table, err := e.table(repair.Table, "MSCK REPAIR TABLE")
	if err != nil {
		return nil, err
	}
	if table.Versioned() {
		return nil, notForVersioned(table, "MSCK REPAIR TABLE", "leave it out")
	}
	if len(table.PartitionBy) == 0 {
		return nil, notPartitioned("NOT_A_PARTITIONED_TABLE", table)
	}
	return e.change(contracts.CatalogChange{
		Kind: contracts.RepairTable, Before: table, RepairAdds: repair.Add, RepairDrops: repair.Drop,
	}, nil)
}

// analyze checks the names in ANALYZE. Statistics change no answer, so none are computed.
func (e *execution) analyze(analyze *statement.Analyze) error {
	if analyze.Table.Parts == nil {
		_, err := e.namedDatabase(analyze.Database)
		return err
	}
	named, err := e.relation(analyze.Table)
	if err != nil {
		return err
	}
	columns, err := e.columns(named)
	if err != nil {
		return err
	}
	for _, name := range analyze.Columns {
		if columnIndex(columns, name) < 0 {
			return noSuchColumn("COLUMN_NOT_FOUND", name, columns)
		}
	}
	ofColumns := analyze.AllColumns || analyze.Columns != nil
	switch {
	case named.foreign != nil || named.isView() && e.state.Caches[named.key] != nil:
		return nil
	case named.temporary != nil:
		return invalid("EXPECT_PERMANENT_VIEW_NOT_TEMP", "ANALYZE TABLE takes a table, and %s is a view", named)
	case named.isView():
		return invalid("UNSUPPORTED_FEATURE.ANALYZE_VIEW", "ANALYZE TABLE takes a table, and %s is a view", named)
	case ofColumns || analyze.Partition == nil:
		return nil
	}
	spec, err := e.partitionSpec(analyze.Partition, columns, named.table.PartitionBy)
	if err != nil || len(spec) == 0 {
		return err
	}
	if !spec.isPrefixOf(named.table.PartitionBy) {
		return invalid("", "the partition columns that have a value must be the first ones")
	}
	found, err := e.matchingPartitions(named.table, spec)
	if err == nil && len(found) == 0 {
		err = noPartition(named.table, analyze.Partition)
	}
	return err
}
