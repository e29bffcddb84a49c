package tablelog

import (
	"maps"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// DefinitionOf is the definition that a statement asks for. Its fields have no ids until Log.Plan gives them some.
func DefinitionOf(table contracts.CatalogTable) Definition {
	definition := Definition{
		Location: table.Location, Partitions: slices.Clone(table.Partitioning),
		Comment: table.Comment, Properties: maps.Clone(table.Properties),
	}
	for _, column := range table.Columns {
		field := NewField(column.Name, column.Type)
		field.NotNull = column.NotNull
		field.Comment = column.Comment
		field.Declared = column.Declared
		definition.Fields = append(definition.Fields, field)
	}
	return definition
}

// Complete returns a table with all that the definition says of it.
func (d Definition) Complete(table contracts.CatalogTable) contracts.CatalogTable {
	table.Columns = make([]contracts.CatalogColumn, len(d.Fields))
	for i, field := range d.Fields {
		table.Columns[i] = contracts.CatalogColumn{
			Column:  contracts.Column{Name: field.Name, Type: field.Type},
			NotNull: field.NotNull, Comment: field.Comment, Declared: field.Declared,
		}
	}
	table.Partitioning = slices.Clone(d.Partitions)
	table.Comment = d.Comment
	table.Properties = maps.Clone(d.Properties)
	return table
}

// NewField returns a field with the children that its type has.
func NewField(name string, t contracts.Type) Field {
	field := Field{Name: name, Type: t}
	switch t.Kind {
	case contracts.Array:
		field.Children = []Field{NewField("element", *t.Elem)}
	case contracts.Map:
		field.Children = []Field{NewField("key", *t.Key), NewField("value", *t.Elem)}
		field.Children[0].NotNull = true
	case contracts.Struct:
		for _, child := range t.Fields {
			field.Children = append(field.Children, NewField(child.Name, child.Type))
		}
	}
	return field
}
