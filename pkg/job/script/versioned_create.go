package script

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/hadoop"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// askedFormat returns the versioned format that a CREATE TABLE has whatever the catalog holds, or "".
func askedFormat(create *statement.CreateTable, settings settings) contracts.StorageFormat {
	switch {
	case create.Storage.Using != "" || namesHiveFormat(create.Storage):
		return versionedFormat(create.Storage.Using)
	case isPath(create.Name):
		return versionedFormat(create.Name.Parts[0])
	case create.Like != nil || settings.enabled(hiveByDefault):
		return ""
	default:
		return versionedFormat(settings.get(defaultFormat))
	}
}

// checkVersionedClauses refuses the clauses that a table of the format cannot have.
func checkVersionedClauses(create *statement.CreateTable, format contracts.StorageFormat) error {
	if err := checkVersionedOptions(format, create.Storage.Options); err != nil {
		return err
	}
	for _, column := range create.Columns {
		if column.Default != "" {
			return refuseDefault(column.Name)
		}
	}
	where, err := pathOf(create.Storage)
	switch {
	case err != nil:
		return err
	case create.ClusterBy != nil:
		return refuse("CLUSTER BY", "CLUSTER BY is not supported; leave it out, since it changes no rows")
	case format == contracts.DeltaTable && (create.Buckets > 0 || create.Partitioning != nil):
		return invalid("", "a Delta table has neither buckets nor partition transforms; compute the value as a column")
	case len(create.ClusteredBy) > 1:
		return invalid("", "an Iceberg table has buckets by one column; write PARTITIONED BY (bucket(N, column), …)")
	case create.External && where == "":
		return invalid("", "an EXTERNAL table needs a LOCATION")
	}
	return checkProperties(create.Properties)
}

func checkVersionedOptions(format contracts.StorageFormat, options map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if !strings.EqualFold(key, "path") {
			return refuse("option of "+string(format), "a table in the format %s takes no option %.100s; "+
				"leave it out, or give it in TBLPROPERTIES if it is a property", format, key)
		}
	}
	return nil
}

func refuseDefault(column string) *Problem {
	return refuse("default in a versioned table", "the column %s of a Delta or an Iceberg table cannot have a DEFAULT; "+
		"give the value in the INSERT", column)
}

// versionedTarget returns the table that a CREATE TABLE names, with its format, or nil unless that is versioned.
func (e *execution) versionedTarget(create *statement.CreateTable) (*contracts.CatalogTable, error) {
	format := askedFormat(create, e.settings)
	if isPath(create.Name) {
		location, err := absolute(create.Name.Parts[1], e.options.Dir)
		if format != versionedFormat(create.Name.Parts[0]) {
			err = invalid("", "%s names a table of one format, and the statement asks for another", create.Name)
		}
		return new(tableAt(format, location)), err
	}
	name, foreign, err := e.place(create.Name, e.scope())
	if err != nil || foreign != nil && !foreign.inCatalog {
		return nil, err
	}
	table := &contracts.CatalogTable{TableName: name, Kind: contracts.ManagedTable}
	if foreign != nil {
		table.Catalog = foreign.connection
		table.TableName = foreign.tableName()
	}
	in, err := e.inCatalog(table.Catalog).catalog()
	if err != nil {
		return nil, err
	}
	if catalog.HoldsOnlyIceberg(in) || e.settings.definesCatalog(e.scope().whole(create.Name)[0]) {
		// There, USING parquet names the format of the data files.
		if using := create.Storage.Using; namesHiveFormat(create.Storage) || !isAmong(using, icebergProviders) {
			return nil, invalid("", "the catalog of %s holds only Iceberg tables of Parquet files; write USING iceberg",
				create.Name)
		}
		format = contracts.IcebergTable
	}
	if format == "" && create.Like != nil && create.Storage.Using == "" && !namesHiveFormat(create.Storage) {
		like, err := e.relation(*create.Like)
		if err != nil || !like.isVersioned() {
			return nil, err
		}
		format = like.table.Storage.Format
	}
	if format == "" {
		return nil, nil
	}
	table.Storage.Format = format
	return table, nil
}

var icebergProviders = []string{"", "iceberg", "parquet"}

// existingAs returns what has the name or the place of a new versioned table, or nil.
func (e *execution) existingAs(table *contracts.CatalogTable) (*contracts.CatalogTable, error) {
	if table.Name == "" {
		return e.findAt(table.Storage.Format, table.Location)
	}
	in := e.inCatalog(table.Catalog)
	lookUp := in.vacant
	if hadoop.IsConnection(table.Catalog) { // A table makes its database there.
		lookUp = in.catalogTable
	}
	existing, err := lookUp(table.TableName)
	if existing != nil && existing.Unsupported == noLog && existing.Storage.Format == table.Storage.Format {
		return nil, err // An earlier creation of it was cut short.
	}
	return existing, err
}

// createVersioned plans CREATE TABLE and REPLACE TABLE for a table from versionedTarget.
func (e *execution) createVersioned(create *statement.CreateTable, table *contracts.CatalogTable) (*plan.Batch, error) {
	return e.createWithDefaults(create, table, e.settings.defaultProperties(table.Storage.Format))
}

// defaultProperties are those that the session gives to each new table of a format.
func (s settings) defaultProperties(format contracts.StorageFormat) map[string]string {
	properties := map[string]string{}
	for key := range followed {
		name, isDefault := strings.CutPrefix(key, deltaDefault)
		if isDefault && format == contracts.DeltaTable && s.get(key) != "" {
			properties["delta."+name] = s.get(key)
		}
	}
	return properties
}

// addDefaults gives a table the properties that its statement does not set, in any case of their names.
func addDefaults(table *contracts.CatalogTable, defaults map[string]string) {
	own := slices.Collect(maps.Keys(table.Properties))
	for key, value := range defaults {
		if !isAmong(key, own) {
			table.Properties[key] = value
		}
	}
}

// createWithDefaults is createVersioned with the default properties, which a table that is adopted does not get.
func (e *execution) createWithDefaults(
	create *statement.CreateTable, table *contracts.CatalogTable, defaults map[string]string,
) (*plan.Batch, error) {
	if err := checkVersionedClauses(create, table.Storage.Format); err != nil {
		return nil, err
	}
	existing, err := e.existingAs(table)
	switch {
	case err != nil:
		return nil, err
	case existing == nil && create.Replace && !create.OrCreate:
		return nil, invalid("TABLE_OR_VIEW_NOT_FOUND", "there is no table %s; write CREATE OR REPLACE TABLE", table)
	case existing != nil && create.IfNotExists:
		return nil, e.checkUnused(create)
	case existing != nil && !create.Replace:
		return nil, alreadyExists(table.String())
	}
	if err := e.takeClauses(table, create); err != nil {
		return nil, err
	}
	if existing != nil {
		if err := inherit(table, existing); err != nil {
			return nil, err
		}
	}
	emptied := map[string]emptying{table.String(): cleared}
	if create.IfNotExists {
		emptied = nil
	}
	if create.Query != nil {
		addDefaults(table, defaults)
		return e.createVersionedAs(create, table, existing, emptied)
	}
	if err := e.defineVersioned(table, create); err != nil {
		return nil, err
	}
	if create.Replace {
		addDefaults(table, defaults)
		return e.change(contracts.CatalogChange{Kind: contracts.ReplaceTable, Before: existing, After: table}, emptied)
	}
	adopts, err := e.adopt(table)
	if err != nil {
		return nil, err
	}
	if adopts {
		emptied = map[string]emptying{table.String(): notEmptied}
	} else {
		addDefaults(table, defaults)
	}
	change := contracts.CatalogChange{
		Kind: contracts.CreateTable, After: table, IfNotExists: create.IfNotExists, Adopts: adopts,
	}
	return e.change(change, emptied)
}

// takeClauses gives a new table its comment, its properties and its location.
func (e *execution) takeClauses(table *contracts.CatalogTable, create *statement.CreateTable) error {
	table.Properties = withProperties(nil, create.Properties, &table.Comment)
	if create.Comment != nil {
		table.Comment = *create.Comment
	}
	where, _ := pathOf(create.Storage) // It was checked with the clauses.
	if where == "" {
		return e.putInWarehouse(table)
	}
	location, err := absolute(where, e.options.Dir)
	if table.Name != "" && !startsAbsolute.MatchString(where) {
		location, err = e.inCatalog(table.Catalog).locationIn(table.Database, where)
	}
	if err == nil && table.Name == "" && !catalog.SameLocation(location, table.Location) {
		err = invalid("", "%s has its place in its name; leave out LOCATION", table)
	}
	table.Kind = contracts.ExternalTable
	table.Location = location
	return err
}

// inherit makes a table the next version of the one that it replaces.
func inherit(table, replaced *contracts.CatalogTable) error {
	switch {
	case replaced.View != nil || replaced.Storage.Format != table.Storage.Format:
		return invalid("UNSUPPORTED_FEATURE.TABLE_OPERATION", "%s is no table in the format %s, so it cannot be "+
			"replaced by one; drop it first", replaced, table.Storage.Format)
	case replaced.Unsupported != "":
		return unsupportedTable(replaced)
	case table.Location != "" && !sameLocation(table, replaced):
		return invalid("", "%s lies at %s, and stays there when it is replaced; leave out LOCATION, or drop it first",
			replaced, replaced.Location)
	}
	table.ID = replaced.ID
	table.Kind = replaced.Kind
	table.Location = replaced.Location
	table.CommitsInCatalog = replaced.CommitsInCatalog
	if table.Storage.Format == contracts.IcebergTable { // Delta forgets the old properties.
		table.Properties = withProperties(replaced.Properties, table.Properties, &table.Comment)
	}
	return nil
}

// defineVersioned gives a table the columns that its statement lists or copies. It has none if it is to adopt some.
func (e *execution) defineVersioned(table *contracts.CatalogTable, create *statement.CreateTable) error {
	if create.Like != nil {
		like, err := e.relation(*create.Like)
		if err != nil {
			return err
		}
		copied := *create
		if copied.Columns, err = e.columns(like); err != nil {
			return err
		}
		if like.table != nil {
			copied.PartitionedBy = like.table.PartitionBy
			table.Partitioning = slices.Clone(like.table.Partitioning)
		}
		create = &copied
	}
	if len(create.Columns) > 0 {
		return defineLayout(table, create.Columns, create)
	}
	if create.Replace || table.Location == "" || create.PartitionedBy != nil || create.Partitioning != nil {
		return invalid("UNABLE_TO_INFER_SCHEMA", "the table needs a list of columns or a query; "+
			"to adopt a table, give only its LOCATION")
	}
	return nil
}

// defineLayout gives a table its columns, and the partitions that a statement makes of them.
func defineLayout(table *contracts.CatalogTable, columns []statement.Column, create *statement.CreateTable) error {
	if err := checkDistinct(columns); err != nil {
		return err
	}
	table.Columns = slices.Clone(columns)
	for i, column := range table.Columns {
		if err := checkVersionedColumn(column); err != nil {
			return err
		}
		table.Columns[i].Default = ""
		table.Columns[i].ExistsDefault = ""
		if table.Storage.Format == contracts.IcebergTable { // It has no CHAR and no VARCHAR.
			table.Columns[i].Declared = ""
		}
	}
	for _, transform := range transformsOf(create) {
		field, err := partitionField(transform, columns)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(table.Partitioning, func(f contracts.PartitionField) bool { return f.Name == field.Name }) {
			return invalid("COLUMN_ALREADY_EXISTS", "PARTITIONED BY has %.100q twice", field.Name)
		}
		table.Partitioning = append(table.Partitioning, field)
	}
	if table.Storage.Format == contracts.DeltaTable && len(table.Partitioning) == len(columns) {
		return invalid("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "a table needs a column that it is not partitioned by")
	}
	return nil
}

func checkVersionedColumn(column contracts.CatalogColumn) error {
	if unstorable(column) || !column.Type.Equal(column.Type.ReplaceVoid(contracts.String)) {
		return refuse("column type", "the column %.100q has the type %s, which the table cannot hold; CAST it to another",
			column.Name, typeText(column))
	}
	return nil
}

// transformsOf lists all that a statement partitions its table by.
func transformsOf(create *statement.CreateTable) []statement.Transform {
	transforms := slices.Clone(create.Partitioning)
	if transforms == nil {
		for _, column := range create.PartitionedBy {
			transforms = append(transforms, statement.Transform{Function: contracts.Identity, Column: column})
		}
	}
	for _, column := range create.ClusteredBy {
		transforms = append(transforms, statement.Transform{Function: "bucket", Column: column, Size: create.Buckets})
	}
	return transforms
}

// transformNames has Iceberg's name for each function that PARTITIONED BY takes.
var transformNames = map[string]string{
	"identity": "identity", "bucket": "bucket", "truncate": "truncate", "year": "year", "years": "year",
	"month": "month", "months": "month", "day": "day", "days": "day", "date": "day",
	"hour": "hour", "hours": "hour", "date_hour": "hour",
}

// partitionField names a field as Iceberg does. The format checks that the transform suits the column's type.
func partitionField(transform statement.Transform, columns []statement.Column) (contracts.PartitionField, error) {
	var field contracts.PartitionField
	at := columnIndex(columns, transform.Column)
	function := transformNames[transform.Function]
	isSized := function == "bucket" || function == "truncate"
	switch {
	case function == "" || isSized != (transform.Size > 0):
		return field, invalid("", "PARTITIONED BY cannot take %.100s like this; write a column, years(c), months(c), "+
			"days(c), hours(c), bucket(N, c) or truncate(N, c)", transform.Function)
	case at < 0:
		return field, noSuchColumn("COLUMN_NOT_DEFINED_IN_TABLE", transform.Column, columns)
	}
	column := columns[at]
	if column.Type.Elem != nil || column.Type.Kind == contracts.Struct {
		return field, invalid("INVALID_PARTITION_COLUMN_DATA_TYPE", "a table cannot be partitioned by %s, which is %s",
			column.Name, column.Type)
	}
	if isSized {
		function = fmt.Sprintf("%s[%d]", function, transform.Size)
	}
	return catalog.PartitionField(column.Name, function), nil
}

// adopt gives a new table the definition of the one that lies at its location, and reports whether there is one. What
// the statement says must agree with it.
func (e *execution) adopt(table *contracts.CatalogTable) (bool, error) {
	if table.Location == "" {
		return false, nil
	}
	found, err := e.findAt(table.Storage.Format, table.Location)
	switch {
	case err != nil:
		return false, err
	case found == nil && table.Columns == nil:
		return false, invalid("UNABLE_TO_INFER_SCHEMA", "%s holds no table in the format %s; list the columns to "+
			"create one", table.Location, table.Storage.Format)
	case found == nil:
		return false, nil
	case table.Columns != nil && table.Storage.Format == contracts.IcebergTable:
		// Iceberg would start an empty table there, and a script may count on that.
		return false, invalid("LOCATION_ALREADY_EXISTS", "%s holds an Iceberg table; leave out the columns to adopt "+
			"it with its rows, or write CREATE OR REPLACE TABLE to start without them", table.Location)
	case table.Columns != nil && !catalog.SameLayout(*table, *found):
		return false, invalid("", "the table at %s has the columns (%.500s) and the partitions (%s); give the same, or "+
			"leave out both", table.Location, found.Schema().DDL(), strings.Join(partitioningText(found), ", "))
	}
	for _, key := range slices.Sorted(maps.Keys(table.Properties)) {
		if found.Properties[key] != table.Properties[key] {
			return false, invalid("", "the table at %s has another value of the property %.100s; leave it out, and "+
				"set it with ALTER TABLE", table.Location, key)
		}
	}
	table.Columns = found.Columns
	table.Partitioning = found.Partitioning
	table.Properties = found.Properties
	table.Comment = cmp.Or(found.Comment, table.Comment)
	return true, nil
}

// createVersionedAs plans the write that makes a table of a query's rows, or replaces one with them in one commit.
func (e *execution) createVersionedAs(
	create *statement.CreateTable, table, existing *contracts.CatalogTable, emptied map[string]emptying,
) (*plan.Batch, error) {
	return e.withQuery(*create.Query, func(b *builder, source statement.Source) (*plan.Batch, error) {
		selection, err := b.translator().Select(source)
		if err != nil {
			return nil, err
		}
		for i := range selection.Columns {
			selection.Columns[i].NotNull = false
		}
		if err := defineLayout(table, selection.Columns, create); err != nil {
			return nil, err
		}
		write := catalogWrite(table)
		write.Insert.Create = table
		if create.Replace {
			write.Mode = contracts.Overwrite
			write.Insert.Replaces = cmp.Or(existing, table)
		}
		return b.write(shortName(table), source, selection.Query, write, true, sequel{Emptied: emptied})
	})
}
