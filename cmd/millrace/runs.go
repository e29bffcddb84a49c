package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/render"
)

func newRuns() *cobra.Command {
	return group("runs", "List, inspect, cancel and retry runs", newRunsList(), newRunsShow(), newRunsLogs(),
		newRunsUsage(), newRunsCancel(), newRunsRetry(), newRunsRejects(), newRunsOutput())
}

func withRuns(do func(context.Context, call, backend) error) func(context.Context, call) error {
	return func(ctx context.Context, c call) error {
		b, err := c.openRuns(ctx)
		if err != nil {
			return err
		}
		defer b.close()
		return do(ctx, c, b)
	}
}

func newRunsShow() *cobra.Command {
	var asJSON bool
	command := leaf("show ID", "Print a run's summary", withRuns(func(ctx context.Context, c call, b backend) error {
		summary, err := printSummary(ctx, c, b, c.args[0], asJSON)
		if summary.Status == contracts.Running && len(summary.Steps) > 0 {
			b.noteIfInterrupted(c, summary.ID)
		}
		if err != nil || asJSON || summary.Failure == nil {
			return err
		}
		return c.print(render.VisibleLines(outcome(summary).Error()) + "\n")
	}))
	command.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	return command
}

func newRunsCancel() *cobra.Command {
	return leaf("cancel ID", "Cancel a run and wait until it has cleaned up", func(ctx context.Context, c call) error {
		progress := show.NewProgress(c.ErrOrStderr())
		c.SetErr(progress)
		b, err := c.openWorkers(ctx)
		if err != nil {
			return err
		}
		defer b.close()
		if _, err := b.Cancel(ctx, c.args[0]); err != nil {
			return err
		}
		if err := watch(ctx, c, b, c.args[0], progress); err != nil {
			return err
		}
		_, err = printSummary(ctx, c, b, c.args[0], false)
		return err
	})
}

func newRunsRejects() *cobra.Command {
	var format string
	command := leaf("rejects ID", "Print the rows that a run set aside",
		withRuns(func(ctx context.Context, c call, b backend) error {
			printer, err := render.NewPrinter(format, c.OutOrStdout())
			if err != nil {
				return usageError{err}
			}
			rejects, err := b.Rejects(ctx, c.args[0])
			if err != nil {
				return err
			}
			defer rejects.Close()
			cell := render.TextCell
			if format == "csv" {
				cell = spreadsheetCell
			}
			return printRejects(json.NewDecoder(rejects), printer, cell)
		}))
	command.Flags().StringVar(&format, "format", "table", "table, csv (for a spreadsheet) or json (exact)")
	return command
}

// spreadsheetCell keeps a spreadsheet from running a bad row's text as a formula.
func spreadsheetCell(text string) render.Cell {
	if render.LooksLikeFormula([]byte(text)) {
		text = "'" + text
	}
	return render.TextCell(text)
}

func printRejects(rejects *json.Decoder, printer render.Printer, cell func(string) render.Cell) error {
	const columns = "file string, line bigint, column string, value string, reason string, row string"
	schema, err := contracts.ParseSchema(columns)
	if err == nil {
		err = printer.Columns(schema)
	}
	for err == nil {
		var r contracts.Reject
		if err = rejects.Decode(&r); err == nil {
			err = printer.Row([]render.Cell{
				cell(r.File), strconv.AppendInt(nil, r.Line, 10), cell(r.Column), cell(r.Value), cell(r.Reason),
				cell(r.Row),
			})
		}
	}
	if errors.Is(err, io.EOF) {
		return printer.Close()
	}
	return err
}
