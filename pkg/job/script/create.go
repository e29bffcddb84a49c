package script

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// checkCreateTable refuses the clauses that are not supported.
func checkCreateTable(create *statement.CreateTable, settings settings) error {
	if format := askedFormat(create, settings); format != "" {
		return checkVersionedClauses(create, format)
	}
	if settings.definesCatalogs() && isAmong(create.Storage.Using, icebergProviders) {
		return nil // Only the session knows which catalog it is in.
	}
	return checkPlainClauses(create, settings)
}

// checkPlainClauses is checkCreateTable for a table that is not versioned.
func checkPlainClauses(create *statement.CreateTable, settings settings) error {
	switch {
	case create.Buckets > 0:
		return refuse("bucketed table", "tables with buckets are not supported; leave out CLUSTERED BY")
	case create.Partitioning != nil:
		return refuse("partition transform", "only an Iceberg table is partitioned by a function; "+
			"compute it as a column, or write USING iceberg")
	case len(create.Name.Parts) > 2 && !isCatalog(create.Name.Parts[0]):
		return checkForeignClauses(create)
	case strings.EqualFold(create.Properties["transactional"], "true"):
		return refuse("transactional table", "transactional tables are not supported; leave out that property")
	}
	if _, _, err := storageOf(create, settings); err != nil {
		return err
	}
	where, err := pathOf(create.Storage)
	switch {
	case err != nil:
		return err
	case create.Replace:
		return invalid("UNSUPPORTED_FEATURE.TABLE_OPERATION", "a table of files cannot be replaced; "+
			"write DROP TABLE IF EXISTS and CREATE TABLE, or INSERT OVERWRITE, or make it USING delta")
	case create.Like != nil && (isQualified(create.Name) || isQualified(*create.Like)):
		return invalid("PARSE_SYNTAX_ERROR", "with LIKE, Spark takes no catalog in a name; write DATABASE.TABLE")
	case create.ClusterBy != nil:
		return refuse("CLUSTER BY", "CLUSTER BY is not supported on a table of files; leave it out")
	case create.External && where == "":
		return invalid("", "an EXTERNAL table needs a LOCATION")
	}
	return checkProperties(create.Properties)
}

// isQualified reports whether a table's name starts with Spark's name for the catalog.
func isQualified(name statement.Name) bool {
	return len(name.Parts) > 2 && strings.EqualFold(name.Parts[0], sparkCatalog)
}

// storageOf is the storage that a CREATE TABLE asks for, and whether that is in Hive's form.
func storageOf(create *statement.CreateTable, settings settings) (_ contracts.Storage, hive bool, _ error) {
	clauses := create.Storage
	converted := create.Query != nil && settings.enabled(convertCTAS)
	if namesHiveFormat(clauses) || clauses.Using == "" && settings.enabled(hiveByDefault) && !converted {
		storage, err := hiveStorage(clauses)
		return storage, true, err
	}
	if clauses.Using == "" {
		clauses.Using = settings.get(defaultFormat)
	}
	storage, err := sourceStorage(clauses.Using, clauses.Options)
	return storage, false, err
}

func checkProperties(properties map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		switch {
		case slices.Contains([]string{"provider", "location", "owner", "external", "is_managed_location"}, key):
			return invalid("UNSUPPORTED_FEATURE.SET_TABLE_PROPERTY", "the property %s is reserved; leave it out", key)
		case key == "EXTERNAL" || strings.HasPrefix(key, "spark.sql."):
			return invalid("", "the property %.100s is reserved; leave it out", key)
		}
	}
	return nil
}

// vacant returns the name for a new table or view, with the one that has it already if there is one.
func (e *execution) vacant(name contracts.TableName) (*contracts.CatalogTable, error) {
	if _, err := e.database(name.Database); err != nil {
		return nil, err
	}
	if err := checkName(name.Name); err != nil {
		return nil, err
	}
	return e.catalogTable(name)
}

func (e *execution) createTable(create *statement.CreateTable) (*plan.Batch, error) {
	versioned, err := e.versionedTarget(create)
	if err != nil {
		return nil, err
	}
	if versioned != nil {
		return e.createVersioned(create, versioned)
	}
	if err := checkPlainClauses(create, e.settings); err != nil {
		return nil, err
	}
	name, foreign, err := e.place(create.Name, e.scope())
	if err != nil {
		return nil, err
	}
	if foreign != nil {
		return e.createForeign(create, foreign)
	}
	existing, err := e.vacant(name)
	switch {
	case err != nil:
		return nil, err
	case existing != nil && create.IfNotExists:
		return nil, e.checkUnused(create)
	case existing != nil:
		return nil, alreadyExists(name.String())
	}
	table, err := e.newTable(name, create)
	if err != nil {
		return nil, err
	}
	var emptied map[string]emptying
	if !create.IfNotExists {
		emptied = map[string]emptying{name.String(): remade}
	}
	if create.Query != nil {
		return e.createAs(table, *create.Query, emptied)
	}
	if create.Like != nil {
		err = e.copyDefinition(table, create)
	} else {
		err = e.defineColumns(table, create.Columns)
	}
	if err != nil {
		return nil, err
	}
	if err := arrangeColumns(table); err != nil {
		return nil, err
	}
	catalog.TypeAsSerDe(table)
	if err := checkTableColumns(table); err != nil {
		return nil, err
	}
	change := contracts.CatalogChange{Kind: contracts.CreateTable, After: table, IfNotExists: create.IfNotExists}
	return e.change(change, emptied)
}

// checkUnused finds the faults in a statement whose table exists, as Spark does before it looks for that.
func (e *execution) checkUnused(create *statement.CreateTable) (err error) {
	switch {
	case create.Like != nil:
		_, err = e.relation(*create.Like)
	case create.Query != nil && !e.goesToEngine(*create.Query):
		_, err = e.newBuilder().translator().Select(*create.Query)
	}
	return err
}

// newTable is the table that a statement describes, without its columns.
func (e *execution) newTable(name contracts.TableName, create *statement.CreateTable) (*contracts.CatalogTable, error) {
	table := &contracts.CatalogTable{
		TableName: name, Kind: contracts.ManagedTable, PartitionBy: slices.Clone(create.PartitionedBy),
	}
	table.Properties = withProperties(nil, create.Properties, &table.Comment)
	if create.Comment != nil {
		table.Comment = *create.Comment
	}
	where, err := pathOf(create.Storage)
	if err != nil {
		return nil, err
	}
	if where != "" {
		table.Kind = contracts.ExternalTable
	}
	if table.Location, err = e.locationIn(name.Database, where); err != nil {
		return nil, err
	}
	if err := e.putInWarehouse(table); err != nil {
		return nil, err
	}
	table.Storage, table.Hive, err = storageOf(create, e.settings)
	if using := create.Storage.Using; !table.Hive && using != string(table.Storage.Format) {
		table.Provider = using
	}
	return table, err
}

// copyDefinition gives a table the columns of the one after LIKE, and its storage unless the statement names another.
func (e *execution) copyDefinition(table *contracts.CatalogTable, create *statement.CreateTable) error {
	like, err := e.relation(*create.Like)
	if err != nil {
		return err
	}
	columns, err := e.columns(like)
	if err != nil {
		return err
	}
	table.Columns = slices.Clone(columns)
	if like.table == nil || like.isView() {
		return nil
	}
	table.PartitionBy = slices.Concat(like.table.PartitionBy, identityColumns(like.table))
	switch {
	case namesHiveFormat(create.Storage):
	case like.table.Unsupported != "" && create.Storage.Using == "":
		return unsupportedTable(like.table)
	case create.Storage.Using == "":
		table.Storage = like.table.Storage
		table.Hive = like.table.Hive
		table.Provider = like.table.Provider
	case !like.table.Hive:
		table.Storage, err = checkedStorage(table.Storage.Format, maps.Clone(like.table.Storage.Options))
	}
	return err
}

// defineColumns gives a table the columns that its statement lists, or else those of its files.
func (e *execution) defineColumns(table *contracts.CatalogTable, columns []statement.Column) (err error) {
	if table.Columns, err = e.withDefaults(columns); err != nil {
		return err
	}
	switch {
	case columns == nil && table.Hive:
		return invalid("", "a table in Hive's form needs a list of columns")
	case columns == nil && table.PartitionBy != nil:
		return invalid("SPECIFY_PARTITION_IS_NOT_ALLOWED", "PARTITIONED BY needs a list of columns; "+
			"leave out both to take them from the files")
	case columns == nil && table.Location == "":
		return invalid("UNABLE_TO_INFER_SCHEMA", "the table needs a list of columns, a query or a LOCATION with files")
	case table.Hive || table.PartitionBy != nil || table.Location == "":
		return nil
	}
	files := &contracts.FileSet{
		Locations: []string{table.Location}, Storage: table.Storage, Columns: table.Schema(),
	}
	described, err := e.describe(relation{key: table.Location, files: files})
	switch missing := err != nil && problemOf(err, e.start).Class == "PATH_NOT_FOUND"; {
	case missing && columns == nil:
		return invalid("UNABLE_TO_INFER_SCHEMA", "%s has no files to take the columns from; list them", table.Location)
	case missing:
		return nil
	case err != nil:
		return err
	}
	found := described.Deferred.PartitionColumns
	if columns != nil && len(found) > 0 {
		return refuse("undeclared partitions", "the files at %s lie in folders by %s; add PARTITIONED BY, "+
			"and then run MSCK REPAIR TABLE", table.Location, strings.Join(found, ", "))
	}
	if columns == nil {
		table.Columns = columnsOf(described.Schema)
		table.PartitionBy = found
	}
	return nil
}

// withDefaults checks the defaults of new columns, and notes the values that they have now.
func (e *execution) withDefaults(columns []statement.Column) (_ []contracts.CatalogColumn, err error) {
	columns = slices.Clone(columns)
	for i, column := range columns {
		if column.Default == "" {
			continue
		}
		if columns[i].ExistsDefault, err = e.translator(nil).ExistsDefault(e.start, column); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// arrangeColumns checks a new table's columns, and moves those of its partitions to the end.
func arrangeColumns(table *contracts.CatalogTable) error {
	if err := checkDistinct(table.Columns); err != nil {
		return err
	}
	data := slices.Clone(table.Columns)
	var partitions []contracts.CatalogColumn
	for i, name := range table.PartitionBy {
		at := columnIndex(data, name)
		if at < 0 && columnIndex(partitions, name) >= 0 {
			return invalid("COLUMN_ALREADY_EXISTS", "PARTITIONED BY names %.100q twice", name)
		}
		if at < 0 {
			return noSuchColumn("COLUMN_NOT_DEFINED_IN_TABLE", name, data)
		}
		switch kind := data[at].Type.Kind; kind {
		case contracts.Array, contracts.Map, contracts.Struct, contracts.Void:
			return invalid("INVALID_PARTITION_COLUMN_DATA_TYPE", "a table cannot be partitioned by %s, which is %s",
				name, data[at].Type)
		}
		table.PartitionBy[i] = data[at].Name
		partitions = append(partitions, data[at])
		data = slices.Delete(data, at, at+1)
	}
	if len(data) == 0 {
		return invalid("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "a table needs a column that it is not partitioned by")
	}
	table.Columns = slices.Concat(data, partitions)
	for i := range table.Columns {
		table.Columns[i].NotNull = table.Columns[i].NotNull && table.Hive // Spark forgets it for any other table.
	}
	return nil
}

func checkTableColumns(table *contracts.CatalogTable) error {
	for _, column := range table.Columns {
		if unstorable(column) {
			return refuse("column type", "the column %.100q has the type %s, which no table can hold; CAST it to STRING",
				column.Name, typeText(column))
		}
		if table.Hive && table.Storage.Format == contracts.ParquetFiles && column.Type.Kind == contracts.Void {
			return invalid("", "the column %.100q has no type; CAST its NULL to one", column.Name)
		}
	}
	return checkColumns(table.Storage, schemaOf(table.DataColumns()))
}

// createAs plans CREATE TABLE … AS, whose write makes the table.
func (e *execution) createAs(
	table *contracts.CatalogTable, query statement.Source, emptied map[string]emptying,
) (*plan.Batch, error) {
	if table.Hive && table.PartitionBy != nil {
		if err := e.checkHiveDynamic(0); err != nil {
			return nil, err
		}
	}
	return e.withQuery(query, func(b *builder, source statement.Source) (*plan.Batch, error) {
		rows, err := b.rowsFor(table, source)
		if err != nil {
			return nil, err
		}
		to := destination{relation: tableRelation(table), write: b.creatingWrite(table)}
		if err := b.checkNotRead(to, rows); err != nil {
			return nil, err
		}
		keepsRows := to.write.Insert.AdoptsFolder && to.write.Mode == contracts.Append
		return b.write(table.Name, source, rows, to.write, !keepsRows, sequel{Emptied: emptied})
	})
}

// rowsFor gives a new table the columns of a query, and translates that into the table's rows.
func (b *builder) rowsFor(table *contracts.CatalogTable, source statement.Source) (rows spark.Query, err error) {
	selection, err := b.translator().Select(source)
	if err != nil {
		return rows, err
	}
	table.Columns = selection.Columns
	if err := arrangeColumns(table); err != nil {
		return rows, err
	}
	if err := checkTableColumns(table); err != nil {
		return rows, err
	}
	catalog.TypeAsSerDe(table)
	if table.PartitionBy == nil {
		return selection.Query, nil
	}
	into := statement.Insertion{Position: b.start, Columns: selection.Schema.Names(), Query: source}
	// Spark checks no lengths of CHAR and VARCHAR here.
	if rows, err = b.translator().Insert(into, columnsOf(table.Schema())); err != nil {
		return rows, fmt.Errorf("put the partition columns last: %w", err)
	}
	return rows, nil
}

// creatingWrite is the write of CREATE TABLE … AS. Where a setting lets its LOCATION hold files, Spark replaces them in
// a table that is made with USING, and in one of Hive's form only in the partitions that get rows.
func (e *execution) creatingWrite(table *contracts.CatalogTable) contracts.Write {
	write := catalogWrite(table)
	write.Insert.Create = table
	// In dynamic mode, Spark would also register the old partitions that get no rows.
	registersOld := !table.Hive && table.PartitionBy != nil && e.overwritesDynamically(tableRelation(table))
	if !e.settings.enabled(adoptFolders) || table.Kind != contracts.ExternalTable || registersOld {
		return write
	}
	write.Insert.AdoptsFolder = true
	write.Insert.ClearsNewPartitions = table.Hive
	if !table.Hive {
		write.Mode = contracts.Overwrite
	}
	return write
}
