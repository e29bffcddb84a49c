package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
)

const (
	fullRefreshUsage = "read everything, and replace the targets of the incremental reads"
	tableUsage       = "load only this `TABLE` of the copy steps, and run no other step; may be repeated"
)

func newJobCursors() *cobra.Command {
	return listing("cursors NAME",
		"Show how far a job's incremental reads have loaded, whether or not the job is stored",
		[]string{"STEP", "SOURCE", "AT", "TARGETS", "MOVED BY", "UNFINISHED"},
		func(ctx context.Context, c call) ([]contracts.Cursor, error) {
			b, err := c.openRuns(ctx)
			if err != nil {
				return nil, err
			}
			defer b.close()
			return b.Cursors(ctx, c.args[0])
		},
		func(each contracts.Cursor) []string {
			if each.Files > 0 {
				each.Value = show.Count(int64(each.Files), "file")
			}
			return []string{
				each.Step, each.Source, cmp.Or(each.Value, "the start"), strings.Join(each.Targets, ", "), each.Run,
				each.Unfinished,
			}
		})
}
