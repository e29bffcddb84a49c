package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// take handles one message. If it returns an error, the queue delivers the message again.
func (w worker) take(task contracts.Task) error {
	run, _, err := w.State.Run(w.recordCtx, task.Run)
	switch {
	case errors.Is(err, records.ErrNoRun):
		return nil
	case err != nil:
		return err
	case task.DiscardRequest != 0:
		return w.discardAgain(&run, task)
	case !run.Awaits(task):
		return nil
	case w.isHeldElsewhere(&run, task):
		return bus.RedeliverAfter(2 * renewEvery) // The message stays, to end the run if its holder dies.
	}
	if !run.Stopping() && !run.Stages[task.Stage].Kind.Unstoppable() {
		if run.Paused { // The coordinator queues the task again if the run goes on.
			return nil
		}
		if run.Owner != w.Owner {
			return bus.RedeliverAfter(watchEvery)
		}
	}
	record, revision, err := w.State.Task(w.recordCtx, task)
	if err == nil && record.Result == nil {
		err = w.claimAndTry(&run, task, record, revision)
	}
	if errors.Is(err, ErrSuperseded) {
		return bus.RedeliverAfter(watchEvery)
	}
	if err != nil {
		return err
	}
	return w.Bus.Notify(w.recordCtx, contracts.Notice{Run: task.Run})
}

// isHeldElsewhere reports whether a task is that of a session, which a live process does outside its queue.
func (w worker) isHeldElsewhere(run *contracts.Run, task contracts.Task) bool {
	isSession := run.Holder != "" && run.Stages[task.Stage].Kind == contracts.Program
	return isSession && !w.holds && !w.Bus.Gone(w.recordCtx, run.Holder)
}

// claimAndTry returns nil once the task's result is recorded.
func (w worker) claimAndTry(
	run *contracts.Run, task contracts.Task, record contracts.TaskRecord, revision records.Revision,
) error {
	kind := run.Stages[task.Stage].Kind
	if err := w.awaitTurn(record, kind); err != nil {
		return err
	}
	held := w.nextClaim(task, record, revision)
	leave, admitted := admit(kind, held.record.Deaths)
	if !admitted {
		return bus.RedeliverAfter(watchEvery)
	}
	defer leave()
	w.slot.setAttempt(held.record.Attempt)
	if died(record) {
		w.Log.Warn("taking over a task whose worker died or fell silent", "run", run.ID, "step", stepOf(run, task),
			"stage", run.Title(task.Stage), "chunk", task.Index)
		w.requestDiscard(run, task)
	}
	if err := w.retryWrite(held.renew); err != nil {
		return err
	}
	if kind.Role() == contracts.WriterRole {
		// The task records of an ended run are deleted, so a delayed claim can succeed on a task that was
		// done long ago. Read the run again before touching a target.
		err := w.retryWrite(func(ctx context.Context) (err error) {
			*run, _, err = w.State.Run(ctx, task.Run)
			return err
		})
		if err != nil {
			return err
		}
	}
	return w.try(run, held)
}

var errNotRepeated = errors.New("its worker stopped while it ran, and an exec is never repeated unasked; " +
	"check what it did before running again")

// try does a claimed task and records its result, unless the task must end without another attempt.
func (w worker) try(run *contracts.Run, held *claim) error {
	kind := run.Stages[held.task.Stage].Kind
	mayHaveRun := kind.Unrepeatable() && held.inDoubt
	result := contracts.TaskResult{InDoubt: kind == contracts.Publish || kind == contracts.Alter || mayHaveRun}
	switch deaths := held.record.Deaths; {
	case !run.Wants(held.task):
		result.Abandoned = true
	case mayHaveRun:
		result.Failure = failureOf(run, held.task, errNotRepeated)
	case deaths > maxDeaths(kind):
		err := fmt.Errorf("its worker died or lost touch in %d attempts at chunk %d; "+
			"check the worker's memory, disk and log", deaths, held.task.Index)
		result.Failure = failureOf(run, held.task, err)
	default:
		var err error
		if result, err = w.perform(run, held); err != nil {
			return w.settleError(run, held, err)
		}
	}
	return w.commit(run, held, result)
}

// settleError ends an attempt that did not succeed. It either records the task's result, or releases the
// claim so that another attempt can follow.
func (w worker) settleError(run *contracts.Run, held *claim, err error) error {
	kind := run.Stages[held.task.Stage].Kind
	pause, again := countFault(&held.record, kind, err)
	switch {
	case errors.Is(err, ErrSuperseded):
		w.requestDiscard(run, held.task)
		return err
	case errors.Is(err, ErrRunStopped):
		w.requestDiscard(run, held.task)
		return w.commit(run, held, contracts.TaskResult{Abandoned: true, InDoubt: kind.Unrepeatable()})
	case errors.Is(err, ErrShutdown):
		held.record.Attempts--
	case again:
		w.Log.Warn("a task will be tried again", "run", run.ID, "step", stepOf(run, held.task),
			"stage", run.Title(held.task.Stage), "attempt", held.record.Attempts, "error", err)
		held.record.Retryable = true
		held.record.NotBefore = time.Now().Add(pause)
	default:
		if held.record.Attempts > 1 || kind.Unstoppable() {
			w.requestDiscard(run, held.task)
		}
		partial, _ := errors.AsType[PartialError](err)
		result := partial.Result
		result.Failure = failureOf(run, held.task, err)
		mayHaveBegun := kind == contracts.Publish || kind == contracts.Alter && held.record.Attempts > 1
		result.InDoubt = mayHaveBegun && !errors.Is(err, connector.ErrUnchanged)
		return w.commit(run, held, result)
	}
	w.requestDiscard(run, held.task)
	if err := w.retryWrite(held.release); err != nil {
		return err
	}
	return bus.RedeliverAfter(pause)
}

func (w worker) commit(run *contracts.Run, held *claim, result contracts.TaskResult) error {
	held.record.Result = &result
	err := w.retryWrite(held.release)
	if errors.Is(err, ErrSuperseded) {
		w.requestDiscard(run, held.task)
	}
	return err
}

func stepOf(run *contracts.Run, task contracts.Task) string {
	return run.Steps[run.Stages[task.Stage].Steps[0]].Name
}

func failureOf(run *contracts.Run, task contracts.Task, err error) *contracts.Failure {
	blamed := StepError{Step: stepOf(run, task)}
	errors.As(err, &blamed)
	statement := run.Steps[run.Stages[task.Stage].Steps[0]].Statement
	if statement != nil && statement.Table != "" { // A copy names its table itself.
		statement = nil
	}
	if statement != nil {
		err = fmt.Errorf("%s: %w", statement, err)
	}
	failure := contracts.NewFailure(blamed.Step, err)
	inStatement := run.Stages[task.Stage].Kind == contracts.Interpret && jobfile.IsInvalid(err)
	failure.InScript = statement != nil || inStatement || errors.As(err, new(PlacedError))
	failure.Overtaken = errors.As(err, new(published.Overtaken))
	return failure
}

// requestDiscard has a write's discard repeated after its run has ended. An attempt that went wrong may
// still add to the staging, or may have failed to remove it.
func (w worker) requestDiscard(run *contracts.Run, task contracts.Task) {
	stage := run.Stages[task.Stage]
	if !stage.Kind.LeavesStaging() && !w.isLatePrepare(run, task) {
		return
	}
	request := func(ctx context.Context) error { return w.State.RequestDiscard(ctx, run, stage.Steps[0]) }
	if err := w.retryWrite(request); err != nil {
		w.Log.Warn("staging may be left beside a target", "run", run.ID, "stage", run.Title(task.Stage), "error", err)
	}
}

// isLatePrepare reports whether another attempt has prepared the write. A sink may note a load as it prepares, and this
// attempt may have done so after the discard.
func (w worker) isLatePrepare(run *contracts.Run, task contracts.Task) bool {
	if run.Stages[task.Stage].Kind != contracts.Prepare {
		return false
	}
	now, _, err := w.State.Run(w.recordCtx, run.ID)
	return err == nil && task.Stage < len(now.Stages) && now.Stages[task.Stage].Complete()
}

// discardAgain does a discard that requestDiscard asked for. It needs no claim, since the run has ended and a
// discard can be repeated. If it fails, the request stays.
func (w worker) discardAgain(run *contracts.Run, task contracts.Task) error {
	ctx, cancel := context.WithTimeout(w.workCtx, time.Minute)
	defer cancel()
	attempt := Attempt{Task: task, ID: newAttemptID(), Record: run, Progress: func(float64) {}}
	if _, err := w.call(ctx, &attempt); err != nil {
		w.Log.Info("cannot remove a run's staging yet", "run", run.ID, "stage", run.Title(task.Stage),
			"error", w.withoutSecrets(err, contracts.Job{}))
		return nil
	}
	return w.State.ClearDiscardRequest(w.recordCtx, task)
}
