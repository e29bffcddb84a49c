package main

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// This file has the workloads that write 1,000,000 orders as one file, in their order.

func (t *trial) reportJob(ctx context.Context, name string) (string, error) {
	write := fmt.Sprintf("{name: report, write: {from: orders, connection: lake, file: %s, mode: overwrite}}", name)
	return job(fileStep(orders.table, orders.data.name), write), t.link(ctx, orders.data)
}

// reportFile races DuckDB's COPY with the given options.
func reportFile(extension, options string) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		name := result + "." + extension
		text, err := t.reportJob(ctx, name)
		if err != nil {
			return err
		}
		peer := t.duckDB([]string{"SET preserve_insertion_order = true", copyToLake("FROM "+orders.reader(), name, options)})
		checksum := func(ctx context.Context) (string, error) {
			view := "CREATE VIEW written AS FROM " + duck.Literal(t.path("out/lake/"+name)) + "; "
			row, err := askDuckDB(ctx, view+comparableColumns)
			if err != nil {
				return "", err
			}
			numbered := "(SELECT *, row_number() OVER () AS place FROM written)"
			return askDuckDB(ctx, view+"SELECT concat(count(*), ' ', sum(hash(place, "+row+"))) FROM "+numbered)
		}
		return t.compare(ctx, text, peer, checksum, kindGoal)
	}
}

// reportWorkbook has no peer, since DuckDB writes workbooks only with an extension.
func reportWorkbook(ctx context.Context, t *trial) error {
	const name = result + ".xlsx"
	text, err := t.reportJob(ctx, name)
	if err != nil {
		return err
	}
	rows := func(context.Context) (string, error) { return countSheetRows(t.path("out/lake/" + name)) }
	run := t.runJob("job", text).giving(rows, fmt.Sprint(t.scaled(orders.data.rows)+1))
	_, err = t.race(ctx, 2, contender{name: "Millrace", run: run})
	return err
}

func countSheetRows(path string) (string, error) {
	book, err := zip.OpenReader(path)
	if err != nil {
		return "", err
	}
	defer book.Close()
	sheet, err := book.Open("xl/worksheets/sheet1.xml")
	if err != nil {
		return "", err
	}
	defer sheet.Close()
	tags := bufio.NewReaderSize(sheet, 1<<20)
	for rows := 0; ; {
		tag, err := tags.ReadSlice('>')
		if errors.Is(err, io.EOF) {
			return fmt.Sprint(rows), nil
		}
		if err != nil {
			return "", err
		}
		if string(tag) == "</row>" {
			rows++
		}
	}
}
