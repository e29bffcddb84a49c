package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	//go:embed dice.sql
	diceMacros string
	//go:embed orders.sql
	orderViews string
)

const (
	million     = 1_000_000
	rowsPerFile = 500
	rowsPerPage = 1000
)

// column has the types that a user of each peer would give it.
type column struct{ name, clickHouse, duckDB string }

// The text columns are plain, as ClickHouse parses those several times faster than LowCardinality ones.
var orderColumns = []column{
	{"order_id", "Int64", "BIGINT"},
	{"customer_id", "Int64", "BIGINT"},
	{"reference", "String", "VARCHAR"},
	{"status", "String", "VARCHAR"},
	{"country", "String", "VARCHAR"},
	{"product", "String", "VARCHAR"},
	{"quantity", "Int32", "INTEGER"},
	{"price", "Nullable(Decimal(9, 2))", "DECIMAL(9, 2)"},
	{"ordered_on", "Date", "DATE"},
	{"updated_at", "DateTime", "TIMESTAMP"},
	{"note", "Nullable(String)", "VARCHAR"},
}

var nestedOrderColumns = []column{
	{name: "order_id", clickHouse: "Int64"},
	{name: "reference", clickHouse: "String"},
	{name: "status", clickHouse: "String"},
	{name: "customer", clickHouse: "Tuple(id Int64, address Tuple(country String, city String))"},
	{name: "items", clickHouse: "Array(Tuple(product String, quantity Int32, price Nullable(Decimal(9, 2))))"},
	{name: "tags", clickHouse: "Array(String)"},
	{name: "ordered_on", clickHouse: "Date"},
	{name: "updated_at", clickHouse: "DateTime"},
	{name: "note", clickHouse: "Nullable(String)"},
}

var paymentColumns = []column{
	{name: "payment_id", duckDB: "BIGINT"},
	{name: "order_id", duckDB: "BIGINT"},
	{name: "method", duckDB: "VARCHAR"},
	{name: "amount", duckDB: "DECIMAL(9, 2)"},
	{name: "paid_at", duckDB: "TIMESTAMP"},
	{name: "receipt", duckDB: "VARCHAR"},
}

// listed formats each column and joins the results with commas. The format's operands are the name, ClickHouse's type
// and DuckDB's type.
func listed(columns []column, format string) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = fmt.Sprintf(format, c.name, c.clickHouse, c.duckDB)
	}
	return strings.Join(items, ", ")
}

// structure is the columns as ClickHouse declares them.
func structure(columns []column) string { return listed(columns, "%[1]s %[2]s") }

var (
	ordersCSV      = ordersAsCSV("orders.csv", million)
	ordersGzip     = copied("orders.csv.gz", million, "FROM orders", "FORMAT csv, COMPRESSION gzip")
	ordersJSON     = copied("orders.jsonl", million, "FROM orders", "FORMAT json")
	ordersNested   = copied("nested.jsonl", million, "FROM nested_orders", "FORMAT json")
	ordersParquet  = copied("orders.parquet", 2*million, "FROM orders", "FORMAT parquet")
	paymentsCSV    = copied("payments.csv", million, "FROM payments", "FORMAT csv")
	ordersPages    = copied("pages", million/2, "FROM orders", "FORMAT json").converted(inPagesOf(rowsPerPage))
	ordersEuropean = copied("european.csv", million,
		`SELECT * REPLACE (replace(price::VARCHAR, '.', ',') AS price, replace(note, ', ', e';\n') AS note) FROM orders`,
		"FORMAT csv, DELIMITER ';'")
)

// copied is copiedFrom with the views of orders.sql.
func copied(name string, rows int, query, options string) dataset {
	return copiedFrom(orderViews, name, rows, query, options)
}

// copiedFrom is the dataset that DuckDB's COPY writes from a query over the views.
func copiedFrom(views, name string, rows int, query, options string) dataset {
	statement := fmt.Sprintf("COPY (%s) TO (getvariable('path')) (%s)", query, options)
	return dataset{name: name, rows: rows, script: diceMacros + views + statement}
}

func (d dataset) converted(convert func(from, to string) error) dataset {
	d.convert = convert
	return d
}

func ordersAsCSV(name string, rows int) dataset {
	return copied(name, rows, "FROM orders", "FORMAT csv")
}

// ordersInFiles is a folder of small CSV files, whose number follows the scale.
func ordersInFiles(name string, files int) dataset {
	return ordersAsCSV(name, files*rowsPerFile).converted(splitIntoFiles)
}

// columnsAsCSV is a file of numbers, texts, decimals and dates in turn.
func columnsAsCSV(name string, rows, count int) (dataset, []column) {
	kinds := []struct{ value, clickHouse string }{
		{"dice(%s, 1, 100000)", "Int32"},
		{"pick(%s, 2, ['red', 'green', 'blue', 'amber'])", "String"},
		{"(dice(%s, 3, 100000) * 0.01)::DECIMAL(9, 2)", "Decimal(9, 2)"},
		{"nullif(dice(%s, 4, 10), 0)", "Nullable(Int32)"},
		{"DATE '2023-01-01' + dice(%s, 5, 730)::INTEGER", "Date"},
	}
	columns := make([]column, count)
	values := make([]string, count)
	for i := range count {
		kind := kinds[i%len(kinds)]
		columns[i] = column{name: fmt.Sprint("field_", i), clickHouse: kind.clickHouse}
		cell := fmt.Sprintf("(i * %d + %d)", count, i)
		values[i] = fmt.Sprintf(kind.value, cell) + " AS " + columns[i].name
	}
	query := "SELECT " + strings.Join(values, ", ") + " FROM range(getvariable('rows')) AS t(i)"
	return copied(name, rows, query, "FORMAT csv"), columns
}

// splitIntoFiles cuts a CSV file that has a row on each line into files that each have the header.
func splitIntoFiles(from, to string) error {
	lines, err := linesOf(from)
	if err != nil {
		return err
	}
	return writeParts(to, "%05d.csv", lines[1:], rowsPerFile, func(rows [][]byte) []byte {
		return slices.Concat(lines[0], bytes.Join(rows, nil))
	})
}

// inPagesOf cuts JSON Lines into the pages of an API, each a list of so many records.
func inPagesOf(size int) func(from, to string) error {
	return func(from, to string) error {
		lines, err := linesOf(from)
		if err != nil {
			return err
		}
		return writeParts(to, "%d.json", lines, size, func(records [][]byte) []byte {
			return fmt.Appendf(nil, "[%s]", bytes.Join(records, []byte(",")))
		})
	}
}

func linesOf(path string) ([][]byte, error) {
	text, err := os.ReadFile(path)
	return slices.Collect(bytes.Lines(text)), err
}

// writeParts fills a new folder with files that are numbered from 1.
func writeParts(dir, nameFormat string, lines [][]byte, size int, content func([][]byte) []byte) error {
	if err := os.Mkdir(dir, 0o750); err != nil {
		return err
	}
	for i, part := range slices.Collect(slices.Chunk(lines, size)) {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf(nameFormat, i+1)), content(part), 0o600); err != nil {
			return err
		}
	}
	return nil
}
