// Package textvector parses a scanned chunk of text straight into DuckDB's vectors, which is several times as
// quick as DuckDB's own parser. It takes only the forms that the scan lets through, and fails on any other.
package textvector

import (
	"bytes"
	"fmt"
	"io"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	"github.com/millrace-etl/millrace/pkg/format/internal/plain"
	"github.com/millrace-etl/millrace/pkg/format/internal/rfc4180"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
)

// padding follows the text, so that a cell can be loaded in whole words.
const padding = max(vector.Padding, 16)

// Table is a chunk held in memory. It implements vector.Table.
type Table struct {
	schema contracts.Schema
	form   rfc4180.Form
	rows   int64
	memory *vector.Text
	padded []byte
	// positions are those of the columns among the cells of a row.
	positions []int
}

// Load reads the chunk's text from source. The caller closes the table, after the last query on it.
func Load(source io.Reader, schema contracts.Schema, chunk contracts.Chunk) (*Table, error) {
	text := chunk.Text
	t := &Table{rows: chunk.Rows, memory: vector.NewText(int(text.Length) + padding)}
	width, positions := text.Cells(len(schema))
	t.positions = positions
	t.form = rfc4180.Form{Delimiter: (text.Delimiter + ",")[0], CRLF: text.CRLF, Width: width}
	for i, c := range schema {
		t.schema = append(t.schema, contracts.Column{Name: column.Positional(i), Type: storedAs(c.Type)})
	}
	t.padded = t.memory.Bytes
	if _, err := io.ReadFull(source, t.padded[:text.Length]); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// storedAs leaves the rarer types as text, for DuckDB to cast.
func storedAs(t contracts.Type) contracts.Type {
	switch t.Kind {
	case contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt:
		return contracts.Of(contracts.BigInt)
	case contracts.Boolean, contracts.Double, contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		return t
	case contracts.Decimal:
		if t.Precision <= plain.LongDigits {
			return contracts.DecimalOf(plain.LongDigits, t.Scale)
		}
	default:
	}
	return contracts.Of(contracts.String)
}

// Close gives the memory to the next table.
func (t *Table) Close() { t.memory.Free() }

// Schema names the columns by their positions.
func (t *Table) Schema() contracts.Schema { return t.schema }

// Rows is the number that the scan found.
func (t *Table) Rows() int64 { return t.rows }

// Scan fails at the end unless it has read as many rows as the scan found.
func (t *Table) Scan(columns []int) vector.Fill {
	splitter := rfc4180.New(t.form, t.padded[:len(t.padded)-padding], nil)
	read := int64(0)
	b := batch{Table: t}
	return func(vectors []vector.Vector) (int, error) {
		for b.first = 0; b.first < vector.Size; b.first += b.split.Count {
			b.split = splitter.Next(min(t.form.BatchRows(), vector.Size-b.first))
			if b.split.Count == 0 {
				break
			}
			if err := b.fillColumns(vectors, columns); err != nil {
				return 0, err
			}
		}
		read += int64(b.first)
		if b.first == 0 && (read != t.rows || !splitter.Regular()) {
			return 0, fmt.Errorf("%d rows were scanned but %d were read; %s", t.rows, read, internalError)
		}
		return b.first, nil
	}
}

const internalError = "this is a fault in Millrace, please report it"

// batch is some rows, and the cells of one of their columns.
type batch struct {
	*Table
	split rfc4180.Rows
	first int // the place of the first row in the vectors
	cells []rfc4180.Span
}

func (b *batch) fillColumns(vectors []vector.Vector, columns []int) error {
	for i, at := range columns {
		if at < 0 || at >= len(b.schema) { // DuckDB only counts the rows
			continue
		}
		b.cells = b.split.Column(b.cells, b.positions[at])
		if err := b.fill(&vectors[i], b.schema[at].Type); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) fill(into *vector.Vector, stored contracts.Type) error {
	switch stored.Kind {
	case contracts.String:
		b.fillStrings(into)
		return nil
	case contracts.Date:
		return fillWith(b, into, plain.Date, nil)
	case contracts.Timestamp, contracts.TimestampNTZ:
		return fillWith(b, into, plain.Timestamp, nil)
	case contracts.Boolean:
		return fillWith(b, into, parseBoolean, nil)
	case contracts.Double:
		return fillWith(b, into, parseDouble, nil)
	case contracts.Decimal:
		parse := func(text []byte) (int64, bool) { return plain.Decimal(text, '.', stored.Precision, stored.Scale) }
		form := plain.Fixed{Mark: '.', Places: stored.Scale, Whole: stored.Precision - stored.Scale}
		return fillWith(b, into, parse, form.Read)
	default:
		return fillWith(b, into, plain.Integer, plain.Fixed{Whole: plain.LongDigits}.Read)
	}
}

func parseBoolean(text []byte) (int8, bool) {
	if bytes.EqualFold(text, []byte("true")) {
		return 1, true
	}
	return 0, bytes.EqualFold(text, []byte("false"))
}

func parseDouble(text []byte) (float64, bool) {
	if value, ok := plain.Double(text, '.'); ok {
		return value, true
	}
	value, err := strconv.ParseFloat(string(text), 64)
	return value, err == nil
}

func (b *batch) fillStrings(into *vector.Vector) {
	values := vector.Values[vector.String](into, b.first+len(b.cells))[b.first:]
	if hasEmpty := refer(values, b.padded, b.cells); hasEmpty {
		for row, cell := range b.cells {
			if cell.Start == cell.End {
				into.SetNull(b.first + row)
			}
		}
	}
	for row := b.split.Unescaped(b.cells); row < len(b.cells); row += 1 + b.split.Unescaped(b.cells[row+1:]) {
		into.SetString(b.first+row, b.split.Text(b.cells[row]))
	}
}

// refer sets each value to its cell. It is kept apart from its caller, so that its loop keeps to registers.
//
//go:noinline
func refer(values []vector.String, padded []byte, cells []rfc4180.Span) (hasEmpty bool) {
	values = values[:len(cells)]
	signs := 0
	for row, cell := range cells {
		start := int(cell.Start)
		length := int(cell.End) - start
		values[row] = vector.Refer(padded[start:start+vector.Padding:start+vector.Padding], length)
		signs |= length - 1
	}
	return signs < 0
}

// readRun reads the leading cells that it can, and counts them.
type readRun[T vector.Value] func(text []byte, cells []plain.Span, out []T) int

// fillWith parses each cell, but for the runs of them that form reads at once.
func fillWith[T vector.Value](b *batch, into *vector.Vector, parse func(text []byte) (T, bool), form readRun[T]) error {
	values := vector.Values[T](into, b.first+len(b.cells))[b.first:]
	for row := 0; row < len(b.cells); row++ {
		if form != nil {
			row += form(b.padded, b.cells[row:], values[row:])
			if row == len(b.cells) {
				break
			}
		}
		cell := b.cells[row]
		if cell.Start == cell.End {
			into.SetNull(b.first + row)
			continue
		}
		value, ok := parse(b.padded[cell.Start:cell.End])
		if !ok {
			return fmt.Errorf("the scan let %.80q through as a value of its type; %s",
				b.padded[cell.Start:cell.End], internalError)
		}
		values[row] = value
	}
	return nil
}
