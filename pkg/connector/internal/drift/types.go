package drift

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// integerDigits is how many digits each type of integer can have.
var integerDigits = map[contracts.Kind]int{
	contracts.TinyInt: 3, contracts.SmallInt: 5, contracts.Int: 10, contracts.BigInt: 19,
}

// Integer reports whether t is a type of whole numbers.
func Integer(t contracts.Type) bool { return integerDigits[t.Kind] > 0 }

func exact(t contracts.Type) bool    { return Integer(t) || t.Kind == contracts.Decimal }
func floating(t contracts.Type) bool { return t.Kind == contracts.Float || t.Kind == contracts.Double }

func wholeDigits(t contracts.Type) int { return integerDigits[t.Kind] + t.Precision - t.Scale }

// fitsDouble reports whether a double holds each value of t bit for bit.
func fitsDouble(t contracts.Type) bool {
	return floating(t) || Integer(t) && t.Kind != contracts.BigInt
}

// wider is a type that holds every value of the table's type, and of the rows' if there is such a type.
func wider(table, rows contracts.Type, timezone string) contracts.Type {
	inUTC := timezone == "" || timezone == "UTC" || timezone == "Etc/UTC"
	switch {
	case Integer(table) && Integer(rows):
		if wholeDigits(rows) > wholeDigits(table) {
			return rows
		}
	case exact(table) && exact(rows):
		scale := max(table.Scale, rows.Scale)
		whole := min(max(wholeDigits(table), wholeDigits(rows)), contracts.MaxPrecision-scale)
		if whole >= wholeDigits(table) {
			return contracts.DecimalOf(whole+scale, scale)
		}
	case table.Kind != rows.Kind && fitsDouble(table) && fitsDouble(rows):
		return contracts.Of(contracts.Double)
	// Elsewhere the targets would not agree on the instant at which a day begins.
	case table.Kind == contracts.Date &&
		(rows.Kind == contracts.TimestampNTZ || rows.Kind == contracts.Timestamp && inUTC):
		return rows
	case table.Kind == contracts.Array && rows.Kind == contracts.Array:
		return contracts.ArrayOf(wider(*table.Elem, *rows.Elem, timezone))
	case table.Kind == contracts.Map && rows.Kind == contracts.Map:
		return contracts.MapOf(wider(*table.Key, *rows.Key, timezone), wider(*table.Elem, *rows.Elem, timezone))
	case table.Kind == contracts.Struct && rows.Kind == contracts.Struct:
		table.Fields = slices.Clone(table.Fields)
		for _, field := range rows.Fields {
			if at := table.Fields.Index(field.Name); at >= 0 {
				table.Fields[at].Type = wider(table.Fields[at].Type, field.Type, timezone)
			} else {
				table.Fields = append(table.Fields, contracts.Column{
					Name: field.Name, Type: field.Type.ReplaceVoid(contracts.String),
				})
			}
		}
	}
	return table
}

// finer gives a decimal that has no digit to spare the rows' decimals, at the cost of whole digits. Nothing is rounded,
// but the sink must refuse the change if a stored value is too large for it.
func finer(table, rows contracts.Type) contracts.Type {
	if table.Kind == contracts.Decimal && rows.Kind == contracts.Decimal && rows.Scale > table.Scale {
		return contracts.DecimalOf(contracts.MaxPrecision, rows.Scale)
	}
	return table
}

// LosesWholeDigits reports whether a column's change from one type to the other needs its stored values checked.
func LosesWholeDigits(from, to contracts.Type) bool {
	return exact(from) && exact(to) && wholeDigits(to) < wholeDigits(from)
}

// fields counts the fields of all structs in t.
func fields(t contracts.Type) int {
	count := len(t.Fields)
	for _, field := range t.Fields {
		count += fields(field.Type)
	}
	if t.Elem != nil {
		count += fields(*t.Elem)
	}
	return count
}

// similar reports whether two types differ too little to be worth showing: at most in the size of a number.
func similar(table, rows contracts.Type) bool {
	return table.Equal(rows) || rows.Kind == contracts.Void || exact(table) && exact(rows) && table.Scale >= rows.Scale
}

// Common is the type in which a table's values are compared with those of the rows: the widest that the column could
// become for them.
func Common(table, rows contracts.Type, timezone string) contracts.Type {
	if to := wider(table, rows, timezone); !to.Equal(table) {
		return to
	}
	return finer(table, rows)
}
