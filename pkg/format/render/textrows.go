package render

import (
	"encoding/json"

	"github.com/millrace-etl/millrace/contracts"
)

// Foreign prints rows that another system gives as text. It is a connector.Answer.
type Foreign struct {
	Printer Printer
	schema  contracts.Schema
}

// Columns starts the answer.
func (f *Foreign) Columns(schema contracts.Schema) error {
	f.schema = schema
	return f.Printer.Columns(schema)
}

// Row prints one row. Numbers, booleans and nested values that are already JSON stay unquoted.
func (f *Foreign) Row(texts []*string) error {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		switch {
		case text == nil:
			cells[i] = Null
		case isBare(f.schema[i].Type.Kind) && json.Valid([]byte(*text)):
			cells[i] = Cell(*text)
		default:
			cells[i] = TextCell(*text)
		}
	}
	return f.Printer.Row(cells)
}

func isNumber(kind contracts.Kind) bool {
	switch kind {
	case contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt, contracts.Float, contracts.Double,
		contracts.Decimal:
		return true
	default:
		return false
	}
}

func isBare(kind contracts.Kind) bool {
	switch kind {
	case contracts.Boolean, contracts.Array, contracts.Map, contracts.Struct:
		return true
	default:
		return isNumber(kind) && kind != contracts.Decimal
	}
}
