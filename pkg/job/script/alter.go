package script

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

func (e *execution) alter(alter *statement.Alter) (*plan.Batch, error) {
	named, err := e.relation(alter.Name)
	switch {
	case err != nil:
		return nil, err
	case named.foreign != nil:
		return nil, named.foreign.refuse("ALTER")
	case named.temporary != nil:
		return nil, e.alterTemporaryView(named.temporary, alter)
	}
	if err := checkAltered(alter, named); err != nil {
		return nil, err
	}
	table := named.table
	if _, renames := alter.Change.(*statement.Rename); table.Versioned() && !renames {
		return e.alterVersioned(table, alter)
	}
	if batch, handled, err := e.alterPartitions(table, alter); handled {
		return batch, err
	}
	after := catalog.CloneTable(*table)
	if err := e.alterDefinition(&after, alter.Change); err != nil {
		return nil, err
	}
	var emptied map[string]emptying
	if after.Name != table.Name {
		if batch, err := e.prepareRename(named, after.Name); batch != nil || err != nil {
			return batch, err
		}
		emptied = map[string]emptying{table.String(): remade, after.String(): e.state.Emptied[named.key]}
		if cached := e.state.Caches[named.key]; cached != nil { // As in Spark, it stays cached under its new name.
			e.state.Caches[after.String()] = &cache{Key: after.String(), Unkept: cached.Unkept}
		}
		delete(e.state.Caches, named.key)
	}
	if after.Location != table.Location {
		emptied = map[string]emptying{table.String(): notEmptied}
	}
	return e.change(contracts.CatalogChange{Kind: contracts.AlterTable, Before: table, After: &after}, emptied)
}

// prepareRename returns the batch that must come before a table gets a new name, if there is one. As in Spark, a view
// must still be readable.
func (e *execution) prepareRename(named relation, name string) (*plan.Batch, error) {
	if named.isView() {
		_, err := e.selectedColumns(named)
		return nil, err
	}
	location, err := e.locationOnRename(named.table, name)
	if location == "" {
		return nil, err
	}
	moved := catalog.CloneTable(*named.table)
	moved.Location = location
	batch, err := e.change(contracts.CatalogChange{Kind: contracts.AlterTable, Before: named.table, After: &moved}, nil)
	if err == nil {
		e.state.Current.Waiting.More = true
	}
	return batch, err
}

// checkAltered refuses ALTER TABLE on a view, and ALTER VIEW on a table.
func checkAltered(alter *statement.Alter, named relation) error {
	either := false
	switch alter.Change.(type) {
	case *statement.Rename, *statement.SetProperties, *statement.UnsetProperties:
		either = true
	}
	switch {
	case alter.View == named.isView():
		return nil
	case alter.View && either:
		return invalid("EXPECT_VIEW_NOT_TABLE.USE_ALTER_TABLE", "%s is a table; write ALTER TABLE", named)
	case alter.View:
		return notAView(named.key)
	case either:
		return invalid("EXPECT_TABLE_NOT_VIEW.USE_ALTER_VIEW", "%s is a view; write ALTER VIEW", named)
	default:
		return notATable(named, "this ALTER TABLE")
	}
}

func notAView(name string) *Problem {
	return invalid("EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", "%s is a table, and this statement takes a view", name)
}

// alterPartitions plans a change, and reports whether it is one of partitions.
func (e *execution) alterPartitions(
	table *contracts.CatalogTable, alter *statement.Alter,
) (batch *plan.Batch, handled bool, err error) {
	switch change := alter.Change.(type) {
	case *statement.AddPartitions:
		batch, err = e.addPartitions(table, change)
	case *statement.DropPartitions:
		batch, err = e.dropPartitions(table, change)
	case *statement.RenamePartition:
		batch, err = e.renamePartition(table, alter.Partition, change.To)
	default:
		if alter.Partition == nil {
			return nil, false, nil
		}
		move, moves := change.(*statement.SetLocation)
		if !moves {
			return nil, true, refuse("storage of a partition", "one partition cannot be given a storage of its own; "+
				"make another table for its files")
		}
		batch, err = e.movePartition(table, alter.Partition, move.Location)
	}
	return batch, true, err
}

func (e *execution) alterDefinition(table *contracts.CatalogTable, change statement.Change) (err error) {
	switch change := change.(type) {
	case *statement.Rename:
		return e.rename(table, change.To)
	case *statement.SetProperties:
		table.Properties = withProperties(table.Properties, change.Properties, &table.Comment)
		return checkProperties(change.Properties)
	case *statement.UnsetProperties:
		maps.DeleteFunc(table.Properties, func(key, _ string) bool { return slices.Contains(change.Keys, key) })
		if slices.Contains(change.Keys, "comment") {
			table.Comment = ""
		}
	case *statement.SetComment:
		table.Comment = change.Comment
	case *statement.SetLocation:
		return e.setLocation(table, change.Location)
	case *statement.SetSerde:
		return setSerde(table, change.RowFormat)
	case *statement.AddColumns:
		return e.addColumns(table, change.Columns)
	case *statement.AlterColumns:
		return e.alterColumns(table, change.Columns)
	case *statement.SetQuery:
		mode := statement.SchemaMode(table.View.SchemaMode)
		return e.defineView(table, &statement.CreateView{Query: change.Query, Mode: mode})
	case *statement.SetSchemaMode:
		table.View.SchemaMode = string(change.Mode)
	default:
		return needsNewTable("drop, rename or replace columns")
	}
	return err
}

func needsNewTable(what string) *Problem {
	return invalid("UNSUPPORTED_FEATURE.TABLE_OPERATION", "a table of files cannot %s; make a new one with "+
		"CREATE TABLE … AS", what)
}

func (e *execution) rename(table *contracts.CatalogTable, to statement.Name) error {
	if table.Name == "" {
		return invalid("", "%s is in no catalog, so it has no name to change", table)
	}
	name, foreign, err := e.place(to, scope{database: table.Database})
	if err != nil {
		return err
	}
	sameCatalog := len(to.Parts) < 3 || table.Catalog == ""
	if foreign != nil {
		name = foreign.tableName()
		sameCatalog = foreign.connection == table.Catalog
	}
	if !sameCatalog || name.Database != table.Database {
		return invalid("", "%s can get a new name only in its own database", table)
	}
	existing, err := e.inCatalog(table.Catalog).vacant(name)
	if err == nil && existing != nil {
		err = alreadyExists(name.String())
	}
	table.TableName = name
	return err
}

func setSerde(table *contracts.CatalogTable, format statement.RowFormat) (err error) {
	if format.Serde != "" && (!table.Hive || format.Serde != catalog.HiveFormatOf(table.Storage).SerDe) {
		return refuse("SET SERDE", "a table cannot be given another SerDe; make a new table over its LOCATION")
	}
	options := map[string]string{}
	maps.Copy(options, table.Storage.Options)
	for key, value := range format.Properties {
		takeOption(options, key)
		options[key] = value
	}
	table.Storage, err = checkedStorage(table.Storage.Format, options)
	return err
}

// addColumns puts new columns before those of the partitions. Spark ignores FIRST and AFTER.
func (e *execution) addColumns(table *contracts.CatalogTable, added []statement.NewColumn) error {
	var columns []statement.Column
	for _, column := range added {
		switch {
		case column.Parent != nil && !isStruct(table.Columns, column.Parent[0]):
			return invalid("INVALID_FIELD_NAME", "%s has no struct named %s", table, column.Parent[0])
		case column.Parent != nil:
			return needsNewTable("add a field to a struct")
		case column.NotNull:
			return invalid("", "a new column cannot be NOT NULL")
		case table.Storage.Format == contracts.TextFiles:
			return invalid("", "a table of plain text has one column")
		}
		columns = append(columns, column.Column)
	}
	columns, err := e.withDefaults(columns)
	if err != nil {
		return err
	}
	table.Columns = slices.Insert(table.Columns, len(table.DataColumns()), columns...)
	catalog.TypeAsSerDe(table)
	if err := checkDistinct(table.Columns); err != nil || table.Unsupported != "" {
		return err
	}
	return checkTableColumns(table)
}

func isStruct(columns []contracts.CatalogColumn, name string) bool {
	at := columnIndex(columns, name)
	return at >= 0 && columns[at].Type.Kind == contracts.Struct
}

func (e *execution) alterColumns(table *contracts.CatalogTable, changes []statement.ColumnChange) error {
	for _, change := range changes {
		at := columnIndex(table.Columns, change.Name.Parts[0])
		switch {
		case at < 0:
			return noSuchColumn("UNRESOLVED_COLUMN.WITH_SUGGESTION", change.Name.Parts[0], table.Columns)
		case len(change.Name.Parts) > 1 || change.SetNotNull || change.DropNotNull ||
			change.Placement != statement.Placement{}:
			return needsNewTable("change a field of a struct, the order of its columns or NOT NULL")
		case at >= len(table.DataColumns()):
			return invalid("CANNOT_ALTER_PARTITION_COLUMN", "%s is a partition column, which cannot change", change.Name)
		}
		if err := e.alterColumn(&table.Columns[at], change); err != nil {
			return err
		}
	}
	return nil
}

func (e *execution) alterColumn(column *contracts.CatalogColumn, change statement.ColumnChange) (err error) {
	if change.To.Name != "" && !strings.EqualFold(change.To.Name, column.Name) {
		return invalid("", "a column of a table of files cannot be renamed; make a new table with CREATE TABLE … AS")
	}
	if change.To.Type.Kind != "" && typeText(change.To) != typeText(*column) {
		return invalid("NOT_SUPPORTED_CHANGE_COLUMN", "the column %s is %s, and cannot become %s; make a new table "+
			"with CREATE TABLE … AS", column.Name, typeText(*column), typeText(change.To))
	}
	if change.Comment != nil {
		column.Comment = *change.Comment
	}
	if change.DropDefault {
		column.Default = ""
	}
	if change.To.Default != "" {
		column.Default = change.To.Default
		_, err = e.translator(nil).ExistsDefault(e.start, *column)
	}
	return err
}
