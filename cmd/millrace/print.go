package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/pkg/format/render"
)

// print writes a result to standard output.
func (c call) print(text string) error {
	_, err := io.WriteString(c.OutOrStdout(), text)
	return err
}

// notef tells the user something that is no part of the result.
func (c call) notef(format string, args ...any) {
	c.PrintErrln(render.VisibleLines(fmt.Sprintf(format, args...)))
}

func (c call) printJSON(result any) error {
	encoder := json.NewEncoder(c.OutOrStdout())
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// listing is a command that prints a table, or with --json its items.
func listing[T any](
	use, short string, titles []string, list func(context.Context, call) ([]T, error), row func(T) []string,
) *cobra.Command {
	var asJSON bool
	command := leaf(use, short, func(ctx context.Context, c call) error {
		items, err := list(ctx, c)
		if err != nil {
			return err
		}
		if asJSON {
			return json.NewEncoder(c.OutOrStdout()).Encode(items)
		}
		rows := [][]string{titles}
		for _, item := range items {
			rows = append(rows, row(item))
		}
		return c.print(show.Columns(rows))
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return command
}

// report prints a line unless there is an error.
func (c call) report(line string, err error) error {
	if err != nil {
		return err
	}
	return c.print(render.Visible(line) + "\n")
}

func timeOr(moment time.Time, absent string) string {
	if moment.IsZero() {
		return absent
	}
	return moment.UTC().Format(time.DateTime)
}
