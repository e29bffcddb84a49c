package main

import (
	"context"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/millrace-etl/millrace/e2e/servers"
)

//go:embed workbook.py
var fastExcelLoad string

// A workbook holds dates and times as days since 1899-12-30.
var ordersWorkbook = copied("orders.xlsx", 200_000, `SELECT * REPLACE (ordered_on - DATE '1899-12-30' AS ordered_on,
	epoch(updated_at - TIMESTAMP '1899-12-30') / 86400 AS updated_at) FROM orders`, "FORMAT csv").converted(writeWorkbook)

func workbook(ctx context.Context, t *trial) error {
	if err := t.link(ctx, ordersWorkbook); err != nil {
		return err
	}
	if err := t.useClickHouse(ctx); err != nil {
		return err
	}
	text := job(fileStep("orders", ordersWorkbook.name), clickHouse.overwrite("orders"))
	return t.compare(ctx, text, contender{name: "fastexcel", run: t.fastExcel}, t.clickHouseChecksum(orderColumns),
		kindGoal)
}

func (t *trial) fastExcel(ctx context.Context) (cost, error) {
	python, err := servers.FastExcel()
	if err != nil {
		return cost{}, err
	}
	if _, err := t.database.Query(ctx, createTable(result, orderColumns)); err != nil {
		return cost{}, err
	}
	insert := url.Values{"query": {"INSERT INTO " + result + " FORMAT ArrowStream"}, "async_insert": {"0"}}
	return t.measure(ctx, nil, python, "-c", fastExcelLoad, ordersWorkbook.name,
		httpAddress(t.database)+"&"+insert.Encode())
}

// writeWorkbook converts a CSV file of orders. It keeps the texts in a shared table as Excel does, which the
// library's faster stream writer would not.
func writeWorkbook(from, to string) (err error) {
	const sheet = "Sheet1"
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return err
	}
	book := excelize.NewFile()
	defer func() { err = errors.Join(err, book.Close()) }()
	for i, row := range rows {
		cells := cellsOf(row)
		if err := book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &cells); err != nil {
			return err
		}
	}
	const dateFormat, timeFormat = 14, 22 // Excel's built-in ones
	for letter, format := range map[string]int{"I": dateFormat, "J": timeFormat} {
		style, err := book.NewStyle(&excelize.Style{NumFmt: format})
		if err != nil {
			return err
		}
		if err := book.SetCellStyle(sheet, letter+"2", fmt.Sprint(letter, len(rows)), style); err != nil {
			return err
		}
	}
	return book.SaveAs(to)
}

// cellsOf gives each value as the library takes it: a number, a text, or nil for an empty cell.
func cellsOf(row []string) []any {
	cells := make([]any, len(row))
	for i, text := range row {
		number, err := strconv.ParseFloat(text, 64)
		switch {
		case err == nil:
			cells[i] = number
		case text != "":
			cells[i] = text
		}
	}
	return cells
}
