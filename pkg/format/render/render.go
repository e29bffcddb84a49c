// Package render prints a query's result as a table, CSV or JSON.
package render

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Printer takes the columns once, then each row, then Close. Without Close its output may be incomplete.
type Printer interface {
	Columns(schema contracts.Schema) error
	Row(cells []Cell) error
	Close() error
}

// formats lists the output formats, in the order in which messages name them.
var formats = []struct {
	name       string
	newPrinter func(out *bufio.Writer) Printer
}{
	{"table", func(out *bufio.Writer) Printer { return &tablePrinter{out: out} }},
	{"csv", func(out *bufio.Writer) Printer { return csvPrinter{out: out} }},
	{"json", func(out *bufio.Writer) Printer { return &jsonPrinter{out: out} }},
}

// NewPrinter prints to out in the named format.
func NewPrinter(name string, out io.Writer) (Printer, error) {
	var names []string
	for _, format := range formats {
		if format.name == name {
			return format.newPrinter(bufio.NewWriter(out)), nil
		}
		names = append(names, format.name)
	}
	return nil, fmt.Errorf("unknown format %q; choose from %s", name, strings.Join(names, ", "))
}

// Print sends all rows of a DuckDB query, whose columns are those of schema, and closes the printer.
func Print(printer Printer, schema contracts.Schema, rows *sql.Rows) error {
	if err := printer.Columns(schema); err != nil {
		return err
	}
	values := make([]any, len(schema))
	targets := make([]any, len(schema))
	cells := make([]Cell, len(schema))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		err := rows.Scan(targets...)
		if err != nil {
			return err
		}
		for i, column := range schema {
			if cells[i], err = encode(values[i], column.Type); err != nil {
				return fmt.Errorf("column %q: %w", column.Name, err)
			}
		}
		if err := printer.Row(cells); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return printer.Close()
}

type jsonPrinter struct {
	out       *bufio.Writer
	separator string
}

func (p *jsonPrinter) Columns(schema contracts.Schema) error {
	columns := make([]Cell, len(schema))
	for i, column := range schema {
		columns[i] = fmt.Appendf(nil, `{"name":%s,"type":%s}`, TextCell(column.Name), TextCell(column.Type.String()))
	}
	_, err := fmt.Fprintf(p.out, `{"columns":%s,"rows":[`, join('[', columns, ']'))
	return err
}

func (p *jsonPrinter) Row(cells []Cell) error {
	_, err := fmt.Fprintf(p.out, "%s\n%s", p.separator, join('[', cells, ']'))
	p.separator = ","
	return err
}

func (p *jsonPrinter) Close() error {
	_, _ = p.out.WriteString("]}\n") // Flush reports it
	return p.out.Flush()
}

// csvPrinter writes NULL as nothing and the empty string as "", which encoding/csv cannot tell apart.
type csvPrinter struct{ out *bufio.Writer }

func (p csvPrinter) Columns(schema contracts.Schema) error { return p.Row(nameCells(schema)) }

func (p csvPrinter) Row(cells []Cell) error {
	fields := make([]string, len(cells))
	for i, cell := range cells {
		text := Plain(cell)
		switch {
		case isNull(cell):
		case text == "" || strings.ContainsAny(text, ",\"\r\n") || strings.TrimSpace(text) != text:
			fields[i] = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		default:
			fields[i] = text
		}
	}
	_, err := p.out.WriteString(strings.Join(fields, ",") + "\n")
	return err
}

func (p csvPrinter) Close() error { return p.out.Flush() }

func isNull(cell Cell) bool { return string(cell) == string(Null) }

func nameCells(schema contracts.Schema) []Cell {
	cells := make([]Cell, len(schema))
	for i, column := range schema {
		cells[i] = TextCell(column.Name)
	}
	return cells
}
