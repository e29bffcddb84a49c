package script

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// typeText is a column's type as DESCRIBE shows it.
func typeText(column contracts.CatalogColumn) string {
	return cmp.Or(column.Declared, column.Type.String())
}

// shownLocation is a location as Hadoop spells it.
func shownLocation(location string) string { return strings.Replace(location, "file:///", "file:/", 1) }

// currentColumns are the columns of a relation. Those of a view may have followed its tables since it was made.
func (e *execution) currentColumns(named relation) ([]contracts.CatalogColumn, error) {
	follows := named.temporary != nil && named.temporary.Query != nil && named.temporary.Columns == nil
	if named.table != nil && named.table.View != nil {
		follows = strings.HasSuffix(named.table.View.SchemaMode, string(statement.Evolution))
	}
	if !follows {
		return e.columns(named)
	}
	return e.selectedColumns(named)
}

// selectedColumns are the columns that a query of all a relation's rows gets.
func (e *execution) selectedColumns(named relation) ([]contracts.CatalogColumn, error) {
	b := e.newBuilder()
	table, err := b.resolve(named)
	if err != nil {
		return nil, err
	}
	source := b.selectAll(table)
	selection, err := b.translator().Select(source)
	return selection.Columns, err
}

func (a answer) withColumns(columns []contracts.CatalogColumn) answer {
	for _, column := range columns {
		if column.Comment == "" {
			a = a.with(column.Name, typeText(column))
		} else {
			a = a.with(column.Name, typeText(column), column.Comment)
		}
	}
	return a
}

func (a answer) withHeading(text string) answer { return a.with("", "", "").with(text, "", "") }

// withDetail adds a row about a table, unless its value is empty.
func (a answer) withDetail(name, value string) answer {
	if value == "" {
		return a
	}
	return a.with(name, value, "")
}

func (e *execution) describeQuery(describe *statement.DescribeQuery) (answer, error) {
	selection, err := e.newBuilder().translator().Select(describe.Query)
	for i, column := range selection.Schema {
		selection.Columns[i].Declared = column.Type.String()
	}
	return description().withColumns(selection.Columns), err
}

func (e *execution) describeTable(describe *statement.DescribeTable) (answer, error) {
	named, err := e.relation(describe.Table)
	if err != nil {
		return answer{}, err
	}
	columns, err := e.currentColumns(named)
	if err != nil {
		return answer{}, err
	}
	if describe.Column.Parts != nil {
		return describeColumn(describe, columns)
	}
	if named.temporary != nil { // Spark shows no lengths for a temporary view.
		columns = slices.Clone(columns)
		for i := range columns {
			columns[i].Declared = sizedText.ReplaceAllString(columns[i].Declared, "string")
		}
	}
	found := description().withColumns(columns)
	table := named.table
	if describe.Partition != nil && (table == nil || named.isView()) {
		return found, invalid("FORBIDDEN_OPERATION", "%s has no partitions to describe", named)
	}
	if table == nil {
		return found, nil
	}
	if describe.Partition != nil && table.Versioned() {
		return found, notForVersioned(table, "DESCRIBE … PARTITION", "write SHOW PARTITIONS")
	}
	found = found.withPartitioning(table)
	if describe.Partition != nil {
		partition, err := e.existingPartition(table, describe.Partition)
		if err != nil {
			return found, err
		}
		if describe.Extended {
			found = found.withPartitionDetails(table, partition)
		}
	} else if describe.Extended {
		found = found.withTableDetails(table)
	}
	return found.withDefaults(columns), nil
}

// withPartitioning lists the partition columns, or else the transforms if there is one.
func (a answer) withPartitioning(table *contracts.CatalogTable) answer {
	columns := slices.Concat(table.PartitionBy, identityColumns(table))
	items := partitioningText(table)
	if len(items) > len(columns) {
		a = a.withHeading("# Partitioning")
		for i, item := range items {
			a = a.with(fmt.Sprint("Part ", i), item, "")
		}
		return a
	}
	if len(columns) > 0 {
		a = a.with("# Partition Information", "", "").with("# col_name", "data_type", "comment")
	}
	for _, name := range columns {
		if at := columnIndex(table.Columns, name); at >= 0 {
			a = a.withColumns(table.Columns[at : at+1])
		} else { // It is a field of a struct.
			a = a.with(name)
		}
	}
	return a
}

func (a answer) withDefaults(columns []contracts.CatalogColumn) answer {
	if slices.ContainsFunc(columns, func(column contracts.CatalogColumn) bool { return column.Default != "" }) {
		a = a.withHeading("# Column Default Values")
	}
	for _, column := range columns {
		if column.Default != "" {
			a = a.with(column.Name, typeText(column), column.Default)
		}
	}
	return a
}

func bracketed(properties map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		pairs = append(pairs, key+"="+properties[key])
	}
	if pairs == nil {
		return ""
	}
	return "[" + strings.Join(pairs, ", ") + "]"
}

func providerOf(table *contracts.CatalogTable) string {
	if table.Hive {
		return "hive"
	}
	return cmp.Or(table.Provider, string(table.Storage.Format))
}

func (a answer) withTableDetails(table *contracts.CatalogTable) answer {
	created := ""
	if !table.Created.IsZero() {
		created = table.Created.UTC().Format(time.UnixDate)
	}
	a = a.withHeading("# Detailed Table Information").
		withDetail("Catalog", cmp.Or(table.Catalog, sparkCatalog)).
		withDetail("Database", table.Database).
		withDetail("Table", table.Name).
		withDetail("Created Time", created).
		withDetail("Type", string(table.Kind)).
		withDetail("Provider", providerOf(table)).
		withDetail("Comment", table.Comment)
	if view := table.View; view != nil {
		a = a.withDetail("View Text", view.Text).withDetail("View Schema Mode", view.SchemaMode)
	}
	return a.withDetail("Table Properties", bracketed(shownProperties(table))).
		withDetail("Location", shownLocation(table.Location)).
		withDetail("Storage Properties", bracketed(shownOptions(table)))
}

func (a answer) withPartitionDetails(table *contracts.CatalogTable, partition contracts.CatalogPartition) answer {
	var pairs []string
	for i, column := range table.PartitionBy {
		pairs = append(pairs, column+"="+catalog.ValueText(partition.Values[i]))
	}
	return a.withHeading("# Detailed Partition Information").
		withDetail("Database", table.Database).
		withDetail("Table", table.Name).
		withDetail("Partition Values", "["+strings.Join(pairs, ", ")+"]").
		withDetail("Location", shownLocation(partition.Location))
}

func describeColumn(describe *statement.DescribeTable, columns []contracts.CatalogColumn) (answer, error) {
	found := newAnswer("info_name", "info_value")
	name := describe.Column.Parts[len(describe.Column.Parts)-1]
	if len(describe.Column.Parts) > 1 && columnIndex(columns, describe.Column.Parts[0]) >= 0 {
		return found, invalid("", "DESCRIBE takes a column, and no field of one")
	}
	at := columnIndex(columns, name)
	switch {
	case at < 0:
		return found, noSuchColumn("UNRESOLVED_COLUMN.WITH_SUGGESTION", name, columns)
	case describe.Extended:
		return found, refuse("column statistics", "Millrace keeps no statistics of columns; leave out EXTENDED, "+
			"or compute them in a query")
	}
	found = found.with("col_name", name).with("data_type", typeText(columns[at]))
	return found.with("comment", cmp.Or(columns[at].Comment, "NULL")), nil
}

func (e *execution) describeDatabase(describe *statement.DescribeDatabase) (answer, error) {
	found := newAnswer("info_name", "info_value")
	database, err := e.namedDatabase(describe.Name)
	if err != nil {
		return found, err
	}
	found = found.with("Catalog Name", sparkCatalog).with("Namespace Name", database.Name).
		with("Comment", database.Comment).with("Location", shownLocation(database.Location))
	if !describe.Extended {
		return found, nil
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(database.Properties)) {
		pairs = append(pairs, fmt.Sprintf("(%s,%s)", key, redacted(key, database.Properties[key])))
	}
	if pairs == nil {
		return found.with("Properties", ""), nil
	}
	return found.with("Properties", "("+strings.Join(pairs, ", ")+")"), nil
}
