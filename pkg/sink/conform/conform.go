// Package conform fits a load to a table whose columns have Spark's types, by the rules that all sinks share.
package conform

import (
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sink"
	"github.com/millrace-etl/millrace/pkg/sink/internal/fit"
)

// Plan is how a load's columns enter the table.
type Plan = fit.Plan

// Match pairs the load's columns with the table's by name. In the columns for which asText is true,
// dates and times must have years of four digits.
func Match(load sink.Load, table contracts.Schema, asText func(column string) bool) (*Plan, error) {
	columns := make([]fit.Column, len(table))
	for i, column := range table {
		columns[i] = fit.Column{Name: column.Name, Type: typeOf(column.Type, asText(column.Name))}
	}
	return fit.Match(load.Schema, columns, fit.Options{Timezone: load.Timezone})
}

var scalars = map[contracts.Kind]fit.Type{
	contracts.Boolean: {Class: fit.Boolean}, contracts.Float: {Class: fit.Float}, contracts.Double: {Class: fit.Double},
	contracts.TinyInt: fit.Integer(8, true), contracts.SmallInt: fit.Integer(16, true),
	contracts.Int: fit.Integer(32, true), contracts.BigInt: fit.Integer(64, true),
	contracts.String: {Class: fit.Text}, contracts.Binary: {Class: fit.Bytes, Raw: true},
	contracts.Date:      {Class: fit.Date},
	contracts.Timestamp: {Class: fit.Instant, Scale: 6}, contracts.TimestampNTZ: {Class: fit.WallTime, Scale: 6},
}

func typeOf(t contracts.Type, asText bool) fit.Type {
	target := scalars[t.Kind]
	switch t.Kind {
	case contracts.Decimal:
		target = fit.Decimal(t.Precision, t.Scale)
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		if asText {
			target.Last = time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC) // First is the year 1
		}
	case contracts.Array:
		target = fit.Type{Class: fit.Array, Elem: new(typeOf(*t.Elem, asText))}
	case contracts.Map:
		target = fit.Type{Class: fit.Map, Key: new(typeOf(*t.Key, asText)), Elem: new(typeOf(*t.Elem, asText))}
	case contracts.Struct:
		target.Class = fit.Struct
		for _, field := range t.Fields {
			target.Fields = append(target.Fields, fit.Column{Name: field.Name, Type: typeOf(field.Type, asText)})
		}
	}
	target.Name, target.Nullable = t.String(), true
	return target
}
