package main

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/job/copystep"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

// listCopies says how each table of a job's copy steps would be loaded today. A source that does not answer only warns.
// So does a table that cannot be loaded, if an earlier step may change that.
func listCopies(ctx context.Context, c call, connections *registry.Registry, file *jobfile.File) (string, error) {
	var text string
	for i, step := range file.Job.Steps {
		if step.Copy == nil || c.settings.Server != "" {
			continue
		}
		listing, err := copystep.List(ctx, connections, step)
		if err != nil {
			if !errors.Is(err, registry.ErrUnknown) { // That has been reported.
				c.notef("Step %s: %s", step.Name, err)
			}
			continue
		}
		mayChange := slices.ContainsFunc(file.Job.Steps[:i], func(earlier contracts.Step) bool {
			return earlier.Kind().HasEffect()
		})
		var rows [][]string
		for _, table := range listing.Tables {
			switch {
			case table.Fault == nil:
				rows = append(rows, []string{"", table.Name, "-> " + table.Write.Target(), table.How})
			case mayChange:
				c.notef("Step %s: %s", step.Name, table.Fault)
			default:
				return "", file.StepError(i, "copy.tables", "%s", table.Fault)
			}
		}
		text += "Step " + step.Name + " copies " + show.Count(int64(len(rows)), "table") + ":\n" + show.Columns(rows) +
			show.Notes("Warning", listing.Warnings)
	}
	return text, nil
}
