package fit

import (
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// MatchSchema is Match for a table whose columns have Spark's types. In the columns for which asText is true,
// dates and times must have years of four digits.
func MatchSchema(load connector.Load, table contracts.Schema, asText func(column string) bool) (*Plan, error) {
	columns := make([]Column, len(table))
	for i, column := range table {
		columns[i] = Column{Name: column.Name, Type: typeOf(column.Type, asText(column.Name))}
	}
	return Match(load.Schema, columns, Options{Timezone: load.Timezone, Mirrors: load.Write.Mirrors})
}

// TypeOf is the Type of a column that has one of Spark's, and takes NULL at any depth.
func TypeOf(t contracts.Type) Type { return typeOf(t, false) }

var scalars = map[contracts.Kind]Type{
	contracts.Boolean: {Class: Boolean}, contracts.Float: {Class: Float}, contracts.Double: {Class: Double},
	contracts.TinyInt: Integer(8, true), contracts.SmallInt: Integer(16, true),
	contracts.Int: Integer(32, true), contracts.BigInt: Integer(64, true),
	contracts.String: {Class: Text}, contracts.Binary: {Class: Bytes, Raw: true},
	contracts.Date:      {Class: Date},
	contracts.Timestamp: {Class: Instant, Scale: 6}, contracts.TimestampNTZ: {Class: WallTime, Scale: 6},
}

func typeOf(t contracts.Type, asText bool) Type {
	target := scalars[t.Kind]
	switch t.Kind {
	case contracts.Decimal:
		target = Decimal(t.Precision, t.Scale)
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		if asText {
			target.Last = time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC) // First is the year 1
		}
	case contracts.Array:
		target = Type{Class: Array, Elem: new(typeOf(*t.Elem, asText))}
	case contracts.Map:
		target = Type{Class: Map, Key: new(typeOf(*t.Key, asText)), Elem: new(typeOf(*t.Elem, asText))}
	case contracts.Struct:
		target.Class = Struct
		for _, field := range t.Fields {
			target.Fields = append(target.Fields, Column{Name: field.Name, Type: typeOf(field.Type, asText)})
		}
	}
	target.Name, target.Nullable = t.String(), true
	return target
}
