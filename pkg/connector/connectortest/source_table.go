package connectortest

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Null is the cell that stands for NULL.
const Null = "∅"

// Table is rows that a reader's source must hold. Its types are among bigint, string, double, decimal,
// boolean, date and timestamp_ntz. A cell is Null or the value's text, and the first column is a unique bigint.
type Table struct {
	Schema contracts.Schema
	Rows   [][]string
}

// Values writes the rows for SQL's VALUES. The literal function quotes strings, dates and timestamps.
func (t Table) Values(literal func(string) string) string {
	rows := make([]string, len(t.Rows))
	for i := range t.Rows {
		rows[i] = "(" + strings.Join(t.cells(i, "NULL", literal), ", ") + ")"
	}
	return strings.Join(rows, ", ")
}

// JSON writes each row as an object.
func (t Table) JSON() []string {
	quote := func(text string) string {
		quoted, _ := json.Marshal(text) // no string fails
		return string(quoted)
	}
	rows := make([]string, len(t.Rows))
	for i := range t.Rows {
		cells := t.cells(i, "null", quote)
		for j, column := range t.Schema {
			cells[j] = quote(column.Name) + ":" + cells[j]
		}
		rows[i] = "{" + strings.Join(cells, ",") + "}"
	}
	return rows
}

func (t Table) cells(row int, null string, quote func(string) string) []string {
	cells := make([]string, len(t.Schema))
	for i, cell := range t.Rows[row] {
		switch kind := t.Schema[i].Type.Kind; {
		case cell == Null:
			cell = null
		case kind == contracts.String || kind == contracts.Date || kind == contracts.TimestampNTZ:
			cell = quote(cell)
		}
		cells[i] = cell
	}
	return cells
}

func edgeColumn(name string, kind contracts.Kind) contracts.Column {
	return contracts.Column{Name: name, Type: contracts.Of(kind)}
}

// edges holds values that readers tend to change, spelled as DuckDB prints them.
func edges() Table {
	return Table{
		Schema: contracts.Schema{
			edgeColumn("id", contracts.BigInt),
			edgeColumn("label", contracts.String),
			{Name: "amount", Type: contracts.DecimalOf(12, 2)},
			edgeColumn("ratio", contracts.Double),
			edgeColumn("flag", contracts.Boolean),
			edgeColumn("day", contracts.Date),
			edgeColumn("moment", contracts.TimestampNTZ),
		},
		Rows: [][]string{
			{"-9223372036854775807", "plain", "0.10", "0.1", "true", "2024-02-29", "2024-03-31 02:30:00"},
			{"0", Null, Null, Null, Null, Null, Null},
			{"1", "", "0.00", "0.0", "false", "1970-01-01", "1970-01-01 00:00:00"},
			{"2", "NULL", "-0.01", "-1.5", "true", "1969-12-31", "1969-12-31 23:59:59.999999"},
			{"3", "été 東京 🙂", "9999999999.99", "1e+300", "false", "2100-01-01", "2038-01-19 03:14:08"},
			{
				"4", "a,\"b\";'c'\\N\n\tnext line", "-9999999999.99", "0.30000000000000004", "true", "1900-01-01",
				"2024-10-27 02:30:00.000001",
			},
			{"9007199254740993", " 007 ", "12.50", "2.5e-300", "false", "2024-12-31", "2024-12-31 23:59:59"},
		},
	}
}

// numbered has keys in two clusters far apart.
func numbered(rows int, names ...string) Table {
	table := Table{Schema: contracts.Schema{edgeColumn("id", contracts.BigInt)}}
	for _, name := range names {
		table.Schema = append(table.Schema, edgeColumn(name, contracts.String))
	}
	for i := range int64(rows) {
		row := []string{fmt.Sprint(i + i%2*1e12)}
		for j := range names {
			row = append(row, fmt.Sprintf("row %d, cell %d", i, j))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
