// Package writer takes a write step through the phases of its sink: prepare, insert, seal, publish, discard.
// It also runs exec steps.
package writer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

type task struct {
	worker.Attempt
	data        *artifacts.Data
	load        connector.Load
	target      connector.Sink
	destination *contracts.Destination
}

// Serve does the tasks of write steps until ctx ends.
func Serve(ctx context.Context, env worker.Env, connections *registry.Registry) {
	worker.Serve(ctx, env, contracts.WriterRole, func(ctx context.Context, attempt worker.Attempt) (contracts.TaskResult, error) {
		t := &task{Attempt: attempt, data: env.Data}
		result, err := t.do(ctx, connections)
		if err != nil && attempt.Kind() == contracts.Publish && !errors.Is(err, connector.ErrUnchanged) {
			err = fmt.Errorf("publishing had begun, so check what %s holds before running again: %w", t.Record.Steps[t.Step()].Destination.Table, err)
		}
		return result, err
	})
}

// do works only on the destination that the step began on.
func (t *task) do(ctx context.Context, connections *registry.Registry) (result contracts.TaskResult, err error) {
	step := t.Job.Steps[t.Step()]
	t.destination, err = connections.Destination(step)
	if begun := t.Record.Steps[t.Step()].Destination; begun != nil && (err != nil || *begun != *t.destination) {
		// Passing, as another writer, or this one restarted, may have the right setting.
		return result, retryable.Mark(fmt.Errorf("this step began on %s, which %s does not name here; give all writers the same value",
			begun.Address, registry.Variable(step.Connection())))
	} else if err != nil {
		return result, err
	}
	if step.Exec != nil {
		executor, err := connections.Executor(step.Connection())
		if err == nil {
			err = executor.Exec(ctx, step.Exec.SQL, t.Job.Params, t.Job.Timezone)
		}
		return contracts.TaskResult{Destination: t.destination, Outcome: &contracts.WriteOutcome{}}, err
	}
	if t.target, err = connections.Sink(*step.Write); err != nil {
		return result, err
	}
	t.load = connector.Load{
		ID:    fmt.Sprintf("%s_%d", strings.ReplaceAll(t.Run, "-", "_"), t.Step()),
		Write: *step.Write, Timezone: t.Job.Timezone, Resources: t.Job.Resources, Attempt: t.ID, Scratch: t.Scratch,
	}
	state := t.Record.Steps[t.Step()]
	if t.load.Continues = state.Continues; state.Replaces != "" {
		t.load.Write.Mode = contracts.Overwrite
	}
	return t.write(ctx)
}

func (t *task) write(ctx context.Context) (result contracts.TaskResult, err error) {
	planned, err := t.data.Plan(ctx, t.Record)
	if err != nil {
		return result, err
	}
	t.load.Schema = planned.Stages[t.Stage].Schema
	switch t.Kind() {
	case contracts.Prepare:
		result.Destination = t.destination
		result.SinkState, err = t.target.Prepare(ctx, t.load)
	case contracts.Insert:
		return t.stage(ctx)
	case contracts.Seal:
		result.SinkState, err = t.seal(ctx)
	case contracts.Publish:
		result.Outcome, err = t.publish(ctx)
	default:
		err = t.target.Discard(ctx, t.load)
	}
	return result, err
}

func (t *task) stateFrom(ctx context.Context, phase contracts.StageKind) (connector.State, error) {
	record, err := t.data.Winner(ctx, t.Record, t.Record.StageOf(t.Step(), phase), 0)
	if err != nil {
		return nil, err
	}
	return record.Result.SinkState, nil
}

func (t *task) part(index int, attempt string, chunk contracts.Chunk) connector.Part {
	fetch := func(ctx context.Context) (string, error) { return t.data.Objects.Fetch(ctx, chunk.Object, t.Scratch) }
	return connector.Part{Index: index, Attempt: attempt, Rows: chunk.Rows, Bytes: chunk.Object.Size, Fetch: fetch}
}

func (t *task) stage(ctx context.Context) (result contracts.TaskResult, err error) {
	chunks, err := t.data.ChunkAt(ctx, t.Record, *t.Record.Stages[t.Stage].Follows, t.Index)
	if err != nil || len(chunks) == 0 {
		return result, err
	}
	prepared, err := t.stateFrom(ctx, contracts.Prepare)
	if err != nil {
		return result, err
	}
	result = contracts.TaskResult{Chunk: &chunks[0], Rows: []int64{chunks[0].Rows}}
	return result, t.target.Stage(ctx, t.load, prepared, t.part(t.Index, t.ID, chunks[0]))
}

// parts are the winning attempts of the insert stage. Together they must hold every row of the source.
func (t *task) parts(ctx context.Context) ([]connector.Part, error) {
	at := t.Record.StageOf(t.Step(), contracts.Insert)
	stage := t.Record.Stages[at]
	var parts []connector.Part
	var rows int64
	for index := range stage.Tasks {
		record, err := t.data.Winner(ctx, t.Record, at, index)
		if err != nil {
			return nil, err
		}
		if chunk := record.Result.Chunk; chunk != nil {
			parts, rows = append(parts, t.part(index, record.Attempt, *chunk)), rows+chunk.Rows
		}
	}
	for _, step := range t.Record.Steps {
		if strings.EqualFold(step.Name, t.load.Write.From) && step.Rows != rows {
			return nil, fmt.Errorf("step %q has %d rows but %d were staged; this is a fault in Millrace, please report it", step.Name, step.Rows, rows)
		}
	}
	return parts, nil
}

func (t *task) seal(ctx context.Context) (connector.State, error) {
	parts, err := t.parts(ctx)
	if err != nil {
		return nil, err
	}
	if write := t.load.Write; len(parts) == 0 && write.Mode.Overwrites() && !write.AllowEmpty {
		return nil, fmt.Errorf("step %q has no rows, so there is nothing to overwrite %s with; set `allow_empty: true` if that is meant", write.From, t.destination.Table)
	}
	prepared, err := t.stateFrom(ctx, contracts.Prepare)
	if err != nil {
		return nil, err
	}
	return t.target.Seal(ctx, t.load, prepared, parts)
}

func (t *task) publish(ctx context.Context) (*contracts.WriteOutcome, error) {
	parts, err := t.parts(ctx)
	if err != nil {
		return nil, err
	}
	sealed, err := t.stateFrom(ctx, contracts.Seal)
	if err != nil {
		return nil, err
	}
	outcome, err := t.target.Publish(ctx, t.load, sealed, parts)
	return &outcome, err
}
