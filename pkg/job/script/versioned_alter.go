package script

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// alterVersioned plans a change of what a table's log says of it, which is any change but a new name.
func (e *execution) alterVersioned(table *contracts.CatalogTable, alter *statement.Alter) (*plan.Batch, error) {
	if table.Unsupported != "" {
		return nil, unsupportedTable(table)
	}
	after := catalog.CloneTable(*table)
	var edits []contracts.ColumnEdit
	var err error
	switch change := alter.Change.(type) {
	case *statement.SetProperties, *statement.UnsetProperties, *statement.SetComment:
		err = e.alterDefinition(&after, change)
	case *statement.AddColumns:
		edits, err = additions(table, change.Columns)
	case *statement.RenameColumn:
		edits = []contracts.ColumnEdit{{Path: change.Column.Parts, Name: change.To}}
	case *statement.DropColumns:
		edits = removals(table, change)
	case *statement.AlterColumns:
		edits, err = alterations(change.Columns)
	case *statement.ReplaceColumns:
		err = refuse("REPLACE COLUMNS", "REPLACE COLUMNS is not supported; add, drop or alter each column")
	case *statement.SetLocation:
		err = notForVersioned(table, "SET LOCATION", "create another table with that LOCATION")
	case *statement.SetSerde:
		err = notForVersioned(table, "SET SERDE", "leave it out")
	case *statement.DropPartitions:
		err = notForVersioned(table, "DROP PARTITION", "write DELETE FROM … WHERE")
	case *statement.RenamePartition:
		err = notForVersioned(table, "RENAME TO PARTITION", "write UPDATE … SET")
	default:
		err = notForVersioned(table, "ADD PARTITION", "a partition exists once it has rows")
	}
	if err == nil {
		after, err = named.Edited(after, edits)
	}
	if err != nil {
		return nil, err
	}
	return e.change(contracts.CatalogChange{Kind: contracts.AlterTable, Before: table, After: &after, Columns: edits}, nil)
}

func additions(table *contracts.CatalogTable, columns []statement.NewColumn) (edits []contracts.ColumnEdit, err error) {
	for _, column := range columns {
		switch {
		case column.NotNull:
			return nil, invalid("", "a new column cannot be NOT NULL, since the stored rows have no value for it")
		case column.Default != "":
			return nil, refuseDefault(column.Name)
		}
		if err := checkVersionedColumn(column.Column); err != nil {
			return nil, err
		}
		edit := contracts.ColumnEdit{
			Path: slices.Concat(column.Parent, []string{column.Name}), Add: true, Type: &column.Type,
			Comment: &column.Comment, First: column.Placement.First, After: column.Placement.After,
		}
		if table.Storage.Format == contracts.DeltaTable && column.Parent == nil {
			edit.Declared = column.Declared
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

func removals(table *contracts.CatalogTable, drop *statement.DropColumns) (edits []contracts.ColumnEdit) {
	for _, column := range drop.Columns {
		if !drop.IfExists || named.HasColumn(*table, column.Parts) {
			edits = append(edits, contracts.ColumnEdit{Path: column.Parts, Drop: true})
		}
	}
	return edits
}

func alterations(changes []statement.ColumnChange) (edits []contracts.ColumnEdit, err error) {
	for _, change := range changes {
		edit := contracts.ColumnEdit{
			Path: change.Name.Parts, Comment: change.Comment, First: change.Placement.First, After: change.Placement.After,
		}
		switch {
		case change.To.Default != "":
			return nil, refuseDefault(change.Name.String())
		case change.To.Name != "" && !strings.EqualFold(change.To.Name, edit.Path[len(edit.Path)-1]):
			return nil, invalid("", "CHANGE COLUMN gives no new name; write RENAME COLUMN")
		case change.SetNotNull || change.DropNotNull:
			edit.NotNull = &change.SetNotNull
		case change.To.Type.Kind != "":
			edit.Type = &change.To.Type
			edit.Declared = change.To.Declared
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// truncateVersioned plans a commit that removes all rows. Older versions keep them, so an external table may have it.
func (e *execution) truncateVersioned(table *contracts.CatalogTable, part statement.Partition) (*plan.Batch, error) {
	switch {
	case table.Unsupported != "":
		return nil, unsupportedTable(table)
	case part != nil:
		return nil, notForVersioned(table, "TRUNCATE … PARTITION", "write DELETE FROM … WHERE")
	}
	change := contracts.CatalogChange{Kind: contracts.TruncateTable, Before: table}
	return e.change(change, map[string]emptying{table.String(): cleared})
}

// checkVersionedDrop refuses to drop a table that has only a place, and to delete files that it may share.
func checkVersionedDrop(table *contracts.CatalogTable, purge bool) error {
	deletesFiles := purge || table.Kind == contracts.ManagedTable
	switch {
	case table.Name == "":
		return invalid("", "%s is in no catalog, so it cannot be dropped; write TRUNCATE TABLE, or remove its folder", table)
	case deletesFiles && strings.EqualFold(table.Properties["gc.enabled"], "false"):
		return invalid("", "%s has gc.enabled=false, as other tables may need its files, and this would delete them; "+
			"unset that property first", table)
	default:
		return nil
	}
}
