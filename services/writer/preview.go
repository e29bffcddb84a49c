package writer

import (
	"cmp"
	"context"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/preview"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// dropTime is how long a preview may take to drop its staging, even if it was cancelled.
const dropTime = 15 * time.Second

// ServePreviews tries the writes of previews until ctx ends.
func ServePreviews(ctx context.Context, env worker.Env, connections *registry.Registry) {
	tryWrite := func(ctx context.Context, call preview.Task, stored contracts.Object) (trial preview.Trial, err error) {
		rows, err := artifacts.Load[contracts.Manifest](ctx, env.Data, stored)
		if err != nil {
			return trial, err
		}
		t := &task{Attempt: call.Attempt, data: env.Data}
		if err := t.try(ctx, connections, rows); err != nil {
			trial.Refusal = contracts.NewFailure("", call.Secrets.Error(err)).Message
		}
		trial.Destination = t.destination
		return trial, nil
	}
	preview.Try.Serve(ctx, env, tryWrite)
}

// try takes a load as far as staging its rows, and discards it.
func (t *task) try(ctx context.Context, connections *registry.Registry, rows contracts.Manifest) (err error) {
	step := t.Job.Steps[t.Step()]
	if t.destination, err = connections.Destination(step); err != nil {
		return err
	}
	if t.target, err = t.sinkOf(ctx, connections, *step.Write); err != nil {
		return err
	}
	t.inFiles = writesFiles(connections, *step.Write)
	return stall.Watch(ctx, t.peer(), func(ctx context.Context) error { return t.stageAndDiscard(ctx, rows) })
}

func (t *task) stageAndDiscard(ctx context.Context, rows contracts.Manifest) (err error) {
	t.load = t.newLoad()
	t.load.Schema = rows.Schema
	t.load.Evaluation.Now = time.Now() // A preview has no run that has started.
	prepared, err := t.target.Prepare(ctx, t.load)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), dropTime)
		defer cancel()
		discardErr := t.target.Discard(ctx, t.load)
		err = cmp.Or(err, discardErr)
	}()
	if len(rows.Chunks) == 0 {
		return nil
	}
	part, err := t.checkWhere(ctx, t.part(0, t.ID, rows.Chunks[0]))
	if err != nil {
		return err
	}
	if err := t.target.Stage(ctx, t.load, prepared, part); err != nil || !t.inFiles {
		return err
	}
	_, err = t.target.Seal(ctx, t.load, prepared, []connector.Part{part}) // a lake's files are written only here
	return err
}
