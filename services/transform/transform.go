// Package transform runs a stage's SQL, over one chunk or over all of its inputs, and stores the rows as
// Parquet chunks.
package transform

import (
	"context"
	"path/filepath"
	"runtime"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/compute"
	"github.com/millrace-etl/millrace/pkg/engine"
	"github.com/millrace-etl/millrace/pkg/plan"
	"github.com/millrace-etl/millrace/pkg/query"
	"github.com/millrace-etl/millrace/pkg/rundata"
	"github.com/millrace-etl/millrace/pkg/work"
)

// gatheredChunkCells is the size of the chunks that a gathered result is cut into: about 32 MiB of text.
const gatheredChunkCells = 4 << 20

type task struct {
	work.Attempt
	data *rundata.Data
}

// Serve does transform tasks until ctx ends.
func Serve(ctx context.Context, env work.Env) {
	work.Serve(ctx, env, contracts.TransformRole, func(ctx context.Context, attempt work.Attempt) (contracts.TaskResult, error) {
		return task{Attempt: attempt, data: env.Data}.run(ctx)
	})
}

func (t task) run(ctx context.Context) (result contracts.TaskResult, err error) {
	planned, err := t.data.Plan(ctx, t.Record)
	if err != nil {
		return result, err
	}
	stage := planned.Stages[t.Stage]
	inputs, err := t.inputs(ctx, planned)
	if err != nil {
		return result, err
	}
	// Chunks run side by side, which is cheaper than threads within one.
	config := engine.Config{Scratch: t.Scratch, Threads: 1, Memory: int64(t.Job.Resources.Memory), Timezone: t.Job.Timezone}
	save := t.saveChunk
	if stage.Follows == nil {
		config.Threads, save = min(t.Job.Resources.CPU, runtime.GOMAXPROCS(0)), t.saveManifest
	}
	workspace, err := compute.Open(ctx, t.data.Objects, inputs, config)
	if err != nil {
		return result, err
	}
	defer workspace.Close()
	for i, step := range stage.Queries {
		var rows int64
		if i < len(stage.Queries)-1 {
			rows, err = workspace.Keep(ctx, step.Step, step.Compiled)
		} else {
			rows, err = save(ctx, workspace, step.Compiled, &result)
		}
		if err != nil {
			return result, work.StepError{Step: step.Step, Err: err}
		}
		result.Rows = append(result.Rows, rows)
	}
	return result, nil
}

func (t task) inputs(ctx context.Context, planned plan.Plan) (map[string]contracts.Manifest, error) {
	stage := planned.Stages[t.Stage]
	inputs := map[string]contracts.Manifest{}
	for name, from := range stage.Inputs {
		input := contracts.Manifest{Schema: planned.Stages[from].Schema}
		var err error
		if stage.Follows == nil {
			input.Chunks, err = t.data.Chunks(ctx, t.Record, from)
		} else {
			input.Chunks, err = t.data.ChunkAt(ctx, t.Record, from, t.Index)
		}
		if err != nil {
			return nil, err
		}
		inputs[name] = input
	}
	return inputs, nil
}

func (t task) outputPath() string { return filepath.Join(t.Scratch, "output.parquet") }

func (t task) keepOutput(ctx context.Context, rows int64) (contracts.Chunk, error) {
	object, err := t.data.Keep(ctx, rundata.Work(t.Run), t.outputPath())
	return contracts.Chunk{Object: object, Rows: rows}, err
}

func (t task) saveChunk(ctx context.Context, workspace *compute.Workspace, q query.Compiled, result *contracts.TaskResult) (int64, error) {
	rows, err := workspace.Save(ctx, q, t.outputPath())
	if err != nil || rows == 0 {
		return 0, err
	}
	chunk, err := t.keepOutput(ctx, rows)
	result.Chunk = &chunk
	return rows, err
}

func (t task) saveManifest(ctx context.Context, workspace *compute.Workspace, q query.Compiled, result *contracts.TaskResult) (int64, error) {
	held, err := workspace.Hold(ctx, q)
	if err != nil {
		return 0, err
	}
	manifest := contracts.Manifest{Schema: q.Schema}
	perChunk := int64(max(1, gatheredChunkCells/len(q.Schema)))
	for offset := int64(0); offset < held.Rows; offset += perChunk {
		rows := min(perChunk, held.Rows-offset)
		if err := held.Save(ctx, offset, rows, t.outputPath()); err != nil {
			return 0, err
		}
		chunk, err := t.keepOutput(ctx, rows)
		if err != nil {
			return 0, err
		}
		manifest.Chunks = append(manifest.Chunks, chunk)
	}
	result.Chunks = len(manifest.Chunks)
	result.Manifest, err = rundata.Save(ctx, t.data, rundata.Work(t.Run), manifest)
	return held.Rows, err
}
