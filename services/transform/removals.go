package transform

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// addRemovals does a plan.Removal. It counts only the rows that it adds.
func (t task) addRemovals(ctx context.Context) (result contracts.TaskResult, err error) {
	rows, err := t.wholeInput(ctx, t.stage().Inputs[plan.RemovalRows])
	if err != nil {
		return result, err
	}
	marked, err := t.markedRows(ctx, rows)
	if err != nil {
		return result, err
	}
	rows.Chunks = slices.Concat(rows.Chunks, marked.Chunks)
	result = contracts.TaskResult{Rows: []int64{marked.Rows()}, Chunks: len(rows.Chunks)}
	result.Manifest, err = artifacts.Save(ctx, t.data, artifacts.Work(t.Run), rows)
	return result, err
}

// markedRows makes a row for each key that has left and that the write's own rows lack.
func (t task) markedRows(ctx context.Context, rows contracts.Manifest) (marked contracts.Manifest, err error) {
	removal := t.stage().Removal
	left := contracts.Manifest{Schema: removal.Keys}
	for _, step := range t.Record.Steps {
		if !slices.Contains(removal.Reads, step.Name) || step.Increment.Reached == nil {
			continue
		}
		stored, has := step.Increment.Reached.Left[t.Record.Steps[t.Step()].Name]
		if !has {
			continue
		}
		keys, err := artifacts.Load[contracts.Manifest](ctx, t.data, stored)
		if err != nil {
			return marked, err
		}
		left.Chunks = append(left.Chunks, keys.Chunks...)
	}
	if len(left.Chunks) == 0 {
		return marked, nil
	}
	inputs := map[string]contracts.Manifest{plan.RemovalRows: rows, plan.RemovalKeys: left}
	threads := duck.Threads(t.Job.Resources.CPU, int64(t.Job.Resources.Memory), duck.QueryThread)
	workspace, err := execute.Open(ctx, t.data.Objects, inputs, t.config(threads))
	if err != nil {
		return marked, err
	}
	defer workspace.Close()
	return workspace.Cut(ctx, removal.Query, t.keep)
}
