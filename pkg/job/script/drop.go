package script

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

func (e *execution) drop(drop *statement.Drop) (*plan.Batch, error) {
	named, found, err := e.find(drop.Name, e.scope())
	switch {
	case err != nil:
		return nil, err
	case !found && !drop.IfExists:
		return nil, e.notFound(drop.Name, e.scope()).at(drop.Name.Position)
	case !found:
		name, foreign, err := e.place(drop.Name, e.scope())
		missing := contracts.CatalogTable{TableName: name}
		if foreign != nil {
			missing = contracts.CatalogTable{Catalog: foreign.connection, TableName: foreign.tableName()}
		}
		e.state.Emptied[missing.String()] = remade
		return nil, err
	case named.foreign != nil:
		return e.dropForeign(drop, named)
	case named.temporary != nil:
		e.state.dropView(named.key)
		return nil, nil
	case named.isView() && !drop.View:
		return nil, invalid("WRONG_COMMAND_FOR_OBJECT_TYPE", "%s is a view; write DROP VIEW", named)
	case !named.isView() && drop.View:
		return nil, invalid("WRONG_COMMAND_FOR_OBJECT_TYPE", "%s is a table; write DROP TABLE", named)
	}
	change := contracts.CatalogChange{Kind: contracts.DropTable, Before: named.table}
	if named.isVersioned() {
		// PURGE leaves the files of an external Delta table, as in Spark.
		change.Purge = drop.Purge && named.table.Storage.Format == contracts.IcebergTable
		if err := checkVersionedDrop(named.table, change.Purge); err != nil {
			return nil, err
		}
	}
	delete(e.state.Caches, named.key)
	return e.change(change, map[string]emptying{named.key: remade})
}

func (e *execution) truncate(truncate *statement.Truncate) (*plan.Batch, error) {
	named, err := e.relation(truncate.Table)
	if err != nil {
		return nil, err
	}
	if named.foreign != nil && truncate.Partition == nil {
		return e.truncateForeign(named)
	}
	table, err := e.table(truncate.Table, "TRUNCATE TABLE")
	switch {
	case err != nil:
		return nil, err
	case table.Versioned():
		return e.truncateVersioned(table, truncate.Partition)
	case table.Kind == contracts.ExternalTable:
		return nil, invalid("", "%s is external, and keeps its files; write INSERT OVERWRITE with no rows", table)
	case truncate.Partition == nil:
		change := contracts.CatalogChange{Kind: contracts.TruncateTable, Before: table}
		return e.change(change, map[string]emptying{named.key: cleared})
	case len(table.PartitionBy) == 0:
		return nil, notPartitioned("", table)
	}
	partitions, err := e.partitionsOf(table, truncate.Partition)
	if err != nil {
		return nil, err
	}
	if len(partitions) == 0 && len(truncate.Partition) == len(table.PartitionBy) {
		return nil, noPartition(table, truncate.Partition)
	}
	return e.changePartitions(contracts.TruncateTable, table, partitions...)
}
