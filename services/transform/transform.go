// Package transform runs a stage's SQL, over one chunk or over all of its inputs, and stores the rows as
// Parquet chunks. It also applies the rules of check steps.
package transform

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

type task struct {
	worker.Attempt
	data    *artifacts.Data
	planned artifacts.Planned
}

// Serve does transform and check tasks until ctx ends.
func Serve(ctx context.Context, env worker.Env, connections *registry.Registry) {
	cache := &broadcasts{scratch: env.Scratch, held: map[contracts.Task]*broadcast{}}
	handle := func(ctx context.Context, attempt worker.Attempt) (contracts.TaskResult, error) {
		planned, err := env.Data.Plan(ctx, attempt.Record)
		if err != nil {
			return contracts.TaskResult{}, err
		}
		t := task{Attempt: attempt, data: env.Data, planned: planned}
		if t.stage().Engine != "" {
			return t.runRemote(ctx, connections)
		}
		if t.stage().Removal != nil {
			return t.addRemovals(ctx)
		}
		return t.run(ctx, cache)
	}
	worker.Serve(ctx, env, contracts.TransformRole, worker.ByKind(worker.Handlers{
		contracts.Transform: handle,
		contracts.Verify:    handle,
	}))
}

func (t task) stage() plan.Stage { return t.planned.Stage(t.Stage) }

func (t task) config(threads int) duck.Config {
	memory := int64(t.Job.Resources.Memory)
	return duck.Config{Scratch: t.Scratch, Threads: threads, Memory: memory, Timezone: t.Job.Timezone}
}

func (t task) run(ctx context.Context, cache *broadcasts) (result contracts.TaskResult, err error) {
	stage := t.stage()
	objects := t.data.Objects
	inputs := map[string]contracts.Manifest{}
	for name, from := range stage.Inputs {
		switch {
		case stage.Follows == nil:
			inputs[name], err = t.wholeInput(ctx, from)
		case name == stage.Streamed:
			inputs[name], err = t.chunkOf(ctx, from)
		default:
			entry, release := cache.take(contracts.Task{Run: t.Run, Stage: from})
			defer release()
			objects.AllowLocal = true // This is for the worker's own copy. A job's local file would have failed its scan.
			inputs[name], err = t.fill(ctx, entry, name)
		}
		if err != nil {
			return result, err
		}
	}
	chunks := inputs[stage.Streamed].Chunks
	addsMarks := stage.Schema.Index(contracts.MarkColumn) >= 0
	if t.Record.IsCopy(t.Stage) && !addsMarks && len(chunks) == 1 && chunks[0].Loadable {
		return contracts.TaskResult{Chunk: &chunks[0], Rows: []int64{chunks[0].Rows}}, nil
	}
	config := t.config(1) // chunks run side by side, which is cheaper than threads within one
	if stage.Follows == nil {
		config.Threads = duck.Threads(t.Job.Resources.CPU, config.Memory, duck.QueryThread)
	}
	workspace, err := execute.Open(ctx, objects, inputs, config)
	if err != nil {
		return result, err
	}
	defer workspace.Close()
	if stage.Kind == contracts.Verify {
		result, err = t.verify(ctx, workspace, inputs)
	} else {
		result, err = t.transform(ctx, workspace)
	}
	for name, input := range inputs {
		// A chunk that gave as many rows as it holds needs no second reading.
		counted := name == stage.Streamed && len(inputs) == 1 && err == nil && result.Rows[0] == input.Rows()
		if err == nil && isText(input) && !counted {
			err = workspace.ConfirmRows(ctx, name, input)
		}
	}
	return result, err
}

func isText(input contracts.Manifest) bool {
	return slices.ContainsFunc(input.Chunks, func(chunk contracts.Chunk) bool { return chunk.Text != nil })
}

func (t task) transform(ctx context.Context, workspace *execute.Workspace) (result contracts.TaskResult, err error) {
	var steps []execute.Step
	for _, q := range t.stage().Queries {
		steps = append(steps, execute.Step{Name: q.Step, Query: q.Compiled})
	}
	rows, err := workspace.Chain(ctx, steps, func(q compile.Compiled) (int64, error) {
		if t.stage().Follows == nil {
			return t.saveManifest(ctx, workspace, q, &result)
		}
		return t.saveChunk(ctx, workspace, q, &result)
	})
	if err != nil {
		return result, worker.StepError{Step: steps[len(rows)].Name, Err: err}
	}
	result.Rows = rows
	return result, nil
}

func (t task) wholeInput(ctx context.Context, from int) (contracts.Manifest, error) {
	chunks, err := t.data.Chunks(ctx, t.Record, from)
	return contracts.Manifest{Schema: t.planned.Stage(from).Schema, Chunks: chunks}, err
}

func (t task) chunkOf(ctx context.Context, from int) (contracts.Manifest, error) {
	chunks, err := t.data.ChunkAt(ctx, t.Record, from, t.Index)
	return contracts.Manifest{Schema: t.planned.Stage(from).Schema, Chunks: chunks}, err
}

func (t task) outputPath() string { return filepath.Join(t.Scratch, "output.parquet") }

func (t task) keep(ctx context.Context, path string) (contracts.Object, error) {
	return t.data.Keep(ctx, artifacts.Work(t.Run), path)
}

func (t task) saveChunk(
	ctx context.Context, workspace *execute.Workspace, q compile.Compiled, result *contracts.TaskResult,
) (int64, error) {
	rows, err := workspace.Save(ctx, q, t.outputPath())
	if err != nil || rows == 0 {
		return 0, err
	}
	object, err := t.keep(ctx, t.outputPath())
	result.Chunk = &contracts.Chunk{Object: object, Rows: rows}
	return rows, err
}

func (t task) saveManifest(
	ctx context.Context, workspace *execute.Workspace, q compile.Compiled, result *contracts.TaskResult,
) (int64, error) {
	manifest, err := workspace.Cut(ctx, q, t.keep)
	if err != nil {
		return 0, err
	}
	result.Chunks = len(manifest.Chunks)
	result.Manifest, err = artifacts.Save(ctx, t.data, artifacts.Work(t.Run), manifest)
	return manifest.Rows(), err
}
