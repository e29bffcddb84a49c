package render

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
)

// Cell is one value in its JSON form.
type Cell = json.RawMessage

// Null is the cell of a NULL.
var Null = Cell("null")

// TextCell is the cell of a string.
func TextCell(text string) Cell {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return Cell(strings.TrimSuffix(out.String(), "\n"))
}

// Plain is a cell without JSON's quotes.
func Plain(cell Cell) string {
	var text string
	if cell[0] != '"' || json.Unmarshal(cell, &text) != nil {
		return string(cell)
	}
	return text
}

// encode turns a value from the DuckDB driver into a cell.
func encode(value any, of contracts.Type) (Cell, error) {
	switch v := value.(type) {
	case nil:
		return Null, nil
	case bool, int8, int16, int32, int64:
		return fmt.Append(nil, v), nil
	case float32:
		return floatCell(float64(v), 32), nil
	case float64:
		return floatCell(v, 64), nil
	case string:
		return TextCell(v), nil
	case []byte:
		return TextCell(strings.ToUpper(hex.EncodeToString(v))), nil
	case duckdb.Decimal:
		return TextCell(decimalText(v)), nil
	case time.Time:
		return TextCell(timeText(v, of.Kind)), nil
	case []any:
		if of.Kind == contracts.Array {
			return encodeArray(v, *of.Elem)
		}
	case duckdb.OrderedMap:
		if of.Kind == contracts.Map {
			return encodeMap(v, of)
		}
	case map[string]any:
		if of.Kind == contracts.Struct {
			return encodeStruct(v, of.Fields)
		}
	}
	return nil, fmt.Errorf("a value of type %s cannot be shown; cast it to STRING", of)
}

func floatCell(value float64, bits int) Cell {
	text := AppendFloat(nil, value, bits)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return TextCell(string(text))
	}
	return text
}

// AppendFloat adds the shortest text that reads back as the same float of so many bits.
func AppendFloat(out []byte, value float64, bits int) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return append(out, "NaN"...)
	case math.IsInf(value, 1):
		return append(out, "Infinity"...)
	case math.IsInf(value, -1):
		return append(out, "-Infinity"...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(out, value, 'e', -1, bits)
	case value == math.Trunc(value):
		return append(strconv.AppendFloat(out, value, 'f', -1, bits), ".0"...)
	default:
		return strconv.AppendFloat(out, value, 'f', -1, bits)
	}
}

// LooksLikeFormula reports whether a spreadsheet could run text that it finds in a CSV file. An apostrophe before the
// text keeps it from that.
func LooksLikeFormula(text []byte) bool {
	trimmed := bytes.TrimSpace(text)
	return len(trimmed) > 0 && strings.IndexByte("=+-@", trimmed[0]) >= 0
}

func decimalText(value duckdb.Decimal) string {
	digits, negative := strings.CutPrefix(value.Value.String(), "-")
	if scale := int(value.Scale); scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

func timeText(value time.Time, kind contracts.Kind) string {
	switch {
	case kind == contracts.Date:
		return value.Format(time.DateOnly)
	case value.Nanosecond() == 0:
		return value.UTC().Format(time.DateTime)
	default:
		return value.UTC().Format(time.DateTime + ".000000")
	}
}

func encodeArray(items []any, of contracts.Type) (Cell, error) {
	cells := make([]Cell, len(items))
	for i, item := range items {
		var err error
		if cells[i], err = encode(item, of); err != nil {
			return nil, err
		}
	}
	return join('[', cells, ']'), nil
}

func encodeMap(entries duckdb.OrderedMap, of contracts.Type) (Cell, error) {
	values := entries.Values()
	members := make([]Cell, len(values))
	for i, key := range entries.Keys() {
		name, err := encode(key, *of.Key)
		if err != nil {
			return nil, err
		}
		if members[i], err = member(Plain(name), values[i], *of.Elem); err != nil {
			return nil, err
		}
	}
	return join('{', members, '}'), nil
}

func encodeStruct(values map[string]any, fields contracts.Schema) (Cell, error) {
	members := make([]Cell, len(fields))
	for i, field := range fields {
		value, found := values[fields.DistinctName(i)]
		if !found {
			return nil, fmt.Errorf("the struct field %q cannot be shown; give each field a name of its own", field.Name)
		}
		var err error
		if members[i], err = member(field.Name, value, field.Type); err != nil {
			return nil, err
		}
	}
	return join('{', members, '}'), nil
}

func member(name string, value any, of contracts.Type) (Cell, error) {
	cell, err := encode(value, of)
	return append(append(TextCell(name), ':'), cell...), err
}

func join(open byte, cells []Cell, closing byte) Cell {
	joined := Cell{open}
	for i, cell := range cells {
		if i > 0 {
			joined = append(joined, ',')
		}
		joined = append(joined, cell...)
	}
	return append(joined, closing)
}
