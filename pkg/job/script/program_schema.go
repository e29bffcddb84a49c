package script

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
)

// This file says which columns a DataFrame may bring to a Delta or an Iceberg table.

// anySchemaProperty lets a write to an Iceberg table differ from its columns.
const anySchemaProperty = "write.spark.accept-any-schema"

// mayEvolve reports whether the write may add columns and fields to a table.
func (s saving) mayEvolve(table *contracts.CatalogTable) bool {
	asks := isEnabled(s.Options, "mergeSchema", "merge-schema")
	if table.Storage.Format == contracts.IcebergTable {
		return asks && isEnabled(table.Properties, anySchemaProperty)
	}
	_, isGiven := sparkfile.Option(s.Options, "mergeSchema")
	return asks || !isGiven && s.settings.enabled(autoMerge)
}

// columnsAfter returns the columns that a table has after the write, and reports whether they are not its own.
func (s saving) columnsAfter(table *contracts.CatalogTable) (_ []contracts.CatalogColumn, evolves bool, _ error) {
	if err := checkDistinct(s.columns); err != nil {
		return nil, false, err
	}
	isDelta := table.Storage.Format == contracts.DeltaTable
	if !isDelta && !s.mayEvolve(table) {
		return table.Columns, false, s.checkSameNames(table)
	}
	columns := slices.Clone(table.Columns)
	var changed []string
	for _, given := range s.columns {
		at := columnIndex(columns, given.Name)
		if at < 0 {
			at = len(columns)
			columns = append(columns, contracts.CatalogColumn{Column: contracts.Column{Name: given.Name, Type: void}})
		}
		merged, fits := mergedType(columns[at].Type, given.Type)
		switch {
		case !fits && isDelta:
			return nil, false, invalid("DELTA_FAILED_TO_MERGE_FIELDS", "Failed to merge fields: the column %s is %s in %s "+
				"and %s in the DataFrame; cast it", given.Name, columns[at].Type, table, given.Type)
		case at < len(table.Columns) && merged.Equal(columns[at].Type):
			continue
		case columns[at].Declared != "":
			return nil, false, refuse("fields beside varchar", "the column %s has a CHAR or a VARCHAR, and a write "+
				"cannot add fields to it; use ALTER TABLE", given.Name)
		}
		columns[at].Type = merged
		changed = append(changed, given.Name)
		if err := checkVersionedColumn(columns[at]); err != nil {
			return nil, false, err
		}
	}
	if changed != nil && !s.mayEvolve(table) {
		return nil, false, invalid("", `A schema mismatch detected when writing to the Delta table %s, in %.300s; add `+
			`option("mergeSchema", "true"), or option("overwriteSchema", "true") to an overwrite`,
			table, strings.Join(changed, ", "))
	}
	return columns, changed != nil, nil
}

// checkSameNames wants the DataFrame to have each of a table's columns, and no other.
func (s saving) checkSameNames(table *contracts.CatalogTable) error {
	for _, column := range s.columns {
		if columnIndex(table.Columns, column.Name) < 0 {
			return invalid("INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS", "%s has no column %.100q; to add it, "+
				"give the table the property %s=true and the write the option mergeSchema", table, column.Name,
				anySchemaProperty)
		}
	}
	for _, column := range table.Columns {
		if columnIndex(s.columns, column.Name) < 0 && !isEnabled(table.Properties, anySchemaProperty) {
			return invalid("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA", "the DataFrame lacks the column %s of %s; "+
				"add it, as NULL if need be", column.Name, table)
		}
	}
	return nil
}

var (
	void = contracts.Of(contracts.Void)
	// smallIntegers are the types among which Delta takes the wider.
	smallIntegers = []contracts.Kind{contracts.TinyInt, contracts.SmallInt, contracts.Int}
)

// mergedType is a stored type with the fields that only the given one has. It reports whether Delta can merge the two,
// which it does with no cast but among small integers. Where it cannot, the stored type stays.
func mergedType(stored, given contracts.Type) (_ contracts.Type, fits bool) {
	storedWidth := slices.Index(smallIntegers, stored.Kind)
	givenWidth := slices.Index(smallIntegers, given.Kind)
	switch {
	case given.Kind == contracts.Void:
		return stored, true
	case stored.Kind == contracts.Void:
		return given, true
	case storedWidth >= 0 && givenWidth >= 0:
		return contracts.Of(smallIntegers[max(storedWidth, givenWidth)]), true
	case stored.Kind != given.Kind:
		return stored, false
	case stored.Kind == contracts.Array:
		element, fits := mergedType(*stored.Elem, *given.Elem)
		return contracts.ArrayOf(element), fits
	case stored.Kind == contracts.Map:
		key, keyFits := mergedType(*stored.Key, *given.Key)
		value, valueFits := mergedType(*stored.Elem, *given.Elem)
		return contracts.MapOf(key, value), keyFits && valueFits
	case stored.Kind == contracts.Struct:
		return mergedStruct(stored.Fields, given.Fields)
	default:
		return stored, stored.Equal(given)
	}
}

func mergedStruct(stored, given contracts.Schema) (_ contracts.Type, allFit bool) {
	fields := slices.Clone(stored)
	allFit = true
	for _, field := range given {
		at := fields.Index(field.Name)
		if at < 0 {
			fields = append(fields, field)
			continue
		}
		merged, fits := mergedType(fields[at].Type, field.Type)
		fields[at].Type = merged
		allFit = allFit && fits
	}
	return contracts.StructOf(fields...), allFit
}
