package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// lookEvery is how often a run is read while its batch is awaited, in case the coordinator's signal is lost.
const lookEvery = time.Second

// runner adds a program's batches to its run, one at a time. It is safe for concurrent use.
//
// Every change of the record is a read, a look at the attempt's claim, and a compare-and-set. An attempt begins with
// such a change, so after that no earlier attempt can add anything, and the new one sees all that they have added.
type runner struct {
	env     worker.Env
	options Options
	attempt worker.Attempt
	// life ends with the attempt. A call's own context may end sooner, and its batch is then stopped and awaited.
	life context.Context
	// turn is full while a call has a batch.
	turn chan struct{}
	// record is the run as it was when the last batch ended. The call that has the turn may use it.
	record contracts.Run
	// again says that an earlier attempt has begun in this run.
	again bool
}

// newRunner fences out earlier attempts, and waits until their last batch has ended.
func newRunner(life context.Context, env worker.Env, options Options, attempt worker.Attempt) (*runner, error) {
	r := &runner{env: env, options: options, attempt: attempt, life: life, turn: make(chan struct{}, 1)}
	run, err := r.update(life, func(run *contracts.Run) error {
		step := &run.Steps[attempt.Step()]
		if step.Script == nil {
			step.Script = &contracts.ScriptProgress{}
		}
		r.again = r.again || step.Script.Attempt != "" && step.Script.Attempt != attempt.ID
		step.Script.Attempt = attempt.ID
		run.StopBatch()
		return nil
	})
	if err == nil && run.OpenBatch > 0 {
		run, err = r.await(life)
	}
	r.record = run
	return r, err
}

// update changes the record, and outlasts an outage of NATS. The change may be given a record that has it already.
func (r *runner) update(ctx context.Context, change func(*contracts.Run) error) (contracts.Run, error) {
	for {
		run, err := r.updateOnce(ctx, change)
		switch {
		case errors.Is(err, records.ErrConflict):
		case retryable.IsOutage(err) && ctx.Err() == nil:
			time.Sleep(lookEvery / 4)
		default:
			return run, err
		}
	}
}

func (r *runner) updateOnce(ctx context.Context, change func(*contracts.Run) error) (contracts.Run, error) {
	run, revision, err := r.env.State.Run(ctx, r.attempt.Run)
	if err != nil {
		return run, err
	}
	if run.Status != contracts.Running {
		return run, worker.ErrRunStopped
	}
	if err := r.attempt.Confirm(ctx); err != nil {
		return run, err
	}
	if err := change(&run); err != nil {
		return run, err
	}
	return run, r.env.State.SaveRun(ctx, run, revision)
}

// await returns the record once it has no open batch. If ctx ends first, it stops the batch and goes on waiting.
func (r *runner) await(ctx context.Context) (contracts.Run, error) {
	signals, stopListening, err := r.env.Bus.Listen(r.attempt.Run)
	if err != nil {
		return contracts.Run{}, retryable.Outage(err)
	}
	defer stopListening()
	r.notify()
	interrupted := ctx.Done()
	looks := time.Tick(lookEvery)
	for {
		select {
		case <-r.life.Done():
			return contracts.Run{}, context.Cause(r.life)
		case <-interrupted:
			interrupted = nil
			if _, err := r.update(r.life, func(run *contracts.Run) error { run.StopBatch(); return nil }); err != nil {
				return contracts.Run{}, err
			}
			r.notify()
		case <-signals:
		case <-looks:
		}
		run, _, err := r.env.State.Run(r.life, r.attempt.Run)
		if err == nil && run.OpenBatch == 0 || err != nil && !retryable.IsOutage(err) {
			return run, err
		}
	}
}

func (r *runner) notify() {
	_ = r.env.Bus.Notify(r.life, contracts.Notice{Run: r.attempt.Run}) // The coordinator also looks by itself.
}

// Run implements program.Runner.
func (r *runner) Run(ctx context.Context, batch plan.Batch) (*contracts.Output, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	extension, err := r.add(batch, r.statementOf(ctx))
	if err != nil {
		return nil, err
	}
	run, err := r.await(ctx)
	if err != nil {
		return nil, err
	}
	r.record = run
	if err := batchError(ctx, &run, extension); err != nil {
		return nil, err
	}
	return r.env.Data.Result(r.life, &run, extension)
}

// add makes a batch the run's open one.
func (r *runner) add(batch plan.Batch, from contracts.Statement) (plan.Extension, error) {
	// While the attempt lasts, nobody else adds steps or stages.
	extension, err := r.env.Data.PlanBatch(r.life, &r.record, batch, from, r.options.Connections.Destination)
	if err != nil {
		return extension, err
	}
	stored, err := artifacts.Save(r.life, r.env.Data, artifacts.Kept(r.attempt.Run), extension)
	if err != nil {
		return extension, err
	}
	_, err = r.update(r.life, func(run *contracts.Run) error {
		switch {
		case len(run.Stages) > extension.FirstStage:
			if *run.Stages[extension.FirstStage].Extension != *stored {
				return errors.New("it is not known how the program's last batch ended; retry the run")
			}
			return nil // It was saved, and the reply was lost.
		case run.Stopping():
			return worker.ErrRunStopped
		}
		if err := extension.AddTo(run); err != nil {
			return err
		}
		run.Stages[extension.FirstStage].Extension = stored
		run.OpenBatch = extension.FirstStage
		if batch.Result == "" {
			progress := run.Steps[r.attempt.Step()].Script
			progress.Batch = *stored
			progress.Finished = false
			progress.Written = nil
		}
		return nil
	})
	return extension, err
}

// batchError says why a batch that has ended did not succeed, or is nil.
func batchError(ctx context.Context, run *contracts.Run, extension plan.Extension) error {
	steps := run.Steps[len(run.Steps)-len(extension.Steps):]
	incomplete := func(stage contracts.Stage) bool { return !stage.Complete() }
	// A cancel may come too late to stop a publish.
	if steps[len(steps)-1].Outcome != nil || !slices.ContainsFunc(run.Stages[extension.FirstStage:], incomplete) {
		return nil
	}
	for _, step := range steps {
		if step.Failure != nil {
			return spark.ErrorOf(strings.TrimPrefix(step.Failure.Message, step.Statement.String()+": "))
		}
	}
	switch {
	case run.Failure != nil:
		return fmt.Errorf("%w: %s", worker.ErrRunStopped, run.Failure.Message)
	case run.CancelAsked || ctx.Err() == nil:
		return worker.ErrRunStopped
	default:
		return context.Cause(ctx)
	}
}

// diverged fails the run, since the program may catch the error and go on.
func (r *runner) diverged(cause error) {
	_, _ = r.update(r.life, func(run *contracts.Run) error { // It fails only if the attempt is over.
		step := &run.Steps[r.attempt.Step()]
		step.Script.Diverged = true
		if !run.Stopping() {
			run.Failure = contracts.NewFailure(step.Name, cause)
		}
		return nil
	})
	r.notify()
}

// settle waits for the call that still has a batch, and lets no other begin.
func (r *runner) settle() {
	select {
	case r.turn <- struct{}{}:
	case <-r.life.Done():
	}
}
