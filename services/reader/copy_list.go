package reader

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/copystep"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/cursor"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// extender returns the handler of a copy's stage. It changes nothing outside the run, so any attempt will do.
func extender(
	env worker.Env, options Options, extend func(task, context.Context) (plan.Extension, error),
) worker.Handler {
	return func(ctx context.Context, attempt worker.Attempt) (result contracts.TaskResult, err error) {
		extension, err := extend(task{Attempt: attempt, data: env.Data, options: options}, ctx)
		if err != nil {
			return result, err
		}
		extension.Format = contracts.Format
		result.Extension, err = artifacts.Save(ctx, env.Data, artifacts.Kept(attempt.Run), extension)
		return result, err
	}
}

// list makes a read and then a write for each table of a copy step.
func (t task) list(ctx context.Context) (extension plan.Extension, err error) {
	definition, err := t.data.Definition(ctx, t.Record)
	if err != nil {
		return extension, err
	}
	file, err := t.data.GivenFile(ctx, t.Record)
	if err != nil {
		return extension, err
	}
	listing, err := t.wantedTables(ctx, definition.Tables)
	if err != nil {
		return extension, err
	}
	extension.Warnings = listing.Warnings
	done := map[string]contracts.StepState{}
	for _, write := range definition.Copied {
		done[write.Name] = write
	}
	for _, table := range listing.Tables {
		from := &contracts.Statement{
			Script: t.Job.Steps[t.Step()].Name, File: file.Name, Line: file.StepStart(t.Step()).Line, Table: table.Name,
		}
		table.Read.Statement = from
		table.Write.Statement = from
		read := contracts.StepState{Name: table.Read.Name, Kind: contracts.ReadStep, Statement: from}
		write := contracts.StepState{Name: table.Write.Name, Kind: contracts.WriteStep, Statement: from}
		if table.Fault == nil {
			write.Destination, table.Fault = t.options.Connections.Destination(table.Write)
		}
		switch earlier, wasDone := done[write.Name]; {
		case table.Fault != nil:
			write.FailTable(*contracts.NewFailure("", table.Fault))
		case wasDone && *earlier.Destination == *write.Destination:
			write = earlier
			read.DoneBy = earlier.DoneBy
		case table.Read.Incremental():
			line := cmp.Or(definition.Line, t.Run)
			read.Increment = cursor.DescribeTable(table.Read, table.Write, line, len(t.Record.Steps)+len(extension.Steps)+1)
			if definition.FullRefresh {
				write.Replaces = table.Write.Write.Target()
			}
		}
		extension.Steps = append(extension.Steps, table.Read, table.Write)
		extension.States = append(extension.States, read, write)
		extension.Inputs = append(extension.Inputs, nil, []string{read.Name})
		extension.Sizes = append(extension.Sizes, table.Bytes())
	}
	return extension, nil
}

// wantedTables lists the step's tables, or those of them that the run was asked for. Each of those names must be a
// table of some copy step.
func (t task) wantedTables(ctx context.Context, only []string) (copystep.Listing, error) {
	listing, err := copystep.List(ctx, t.options.Connections, t.Job.Steps[t.Step()])
	if err != nil || len(only) == 0 {
		return listing, err
	}
	unmatched := listing.Only(only)
	for i, step := range t.Job.Steps {
		if step.Copy == nil || i == t.Step() || len(unmatched) == 0 {
			continue
		}
		other, err := copystep.List(ctx, t.options.Connections, step)
		if err != nil {
			return listing, err
		}
		unmatched = other.Only(unmatched)
	}
	if len(unmatched) > 0 {
		return listing, fmt.Errorf("the job copies no table %s; `millrace validate` lists those that it does",
			strings.Join(slices.Compact(unmatched), " or "))
	}
	return listing, nil
}
