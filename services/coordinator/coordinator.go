// Package coordinator plans runs and advances them. It touches no rows and keeps no state, so any
// number may run. To reconcile a run it reads the record, applies the new results, saves by compare-and-set,
// and only then queues the tasks that the saved record names.
package coordinator

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// minSlots keeps one slow run, such as one that takes long to plan, from holding up other runs.
const minSlots = 8

type coordinator struct {
	worker.Env
	tracker *tracker
}

// Serve advances runs until ctx ends.
func Serve(ctx context.Context, env worker.Env) {
	c := coordinator{env, newTracker()}
	var sweeper conc.WaitGroup
	defer sweeper.Wait()
	sweeper.Go(func() { c.sweep(ctx) })
	handle := func(notice contracts.Notice, redelivered bool) error {
		// A coordinator that had this notice before may have died between saving the run and queueing its tasks.
		notice.Resend = notice.Resend || redelivered
		return c.handleNotice(context.WithoutCancel(ctx), notice)
	}
	bus.Consume(ctx, env.Bus, contracts.CoordinatorRole, max(env.Slots, minSlots), env.Log, handle)
}

// handleNotice reconciles a run. All the notices that come meanwhile are merged into one, which is sent afterwards.
func (c coordinator) handleNotice(ctx context.Context, notice contracts.Notice) (err error) {
	if !c.tracker.begin(notice) {
		return nil
	}
	defer func() {
		if next := c.tracker.end(notice.Run); next != nil {
			err = errors.Join(err, c.Bus.Notify(ctx, *next))
		}
	}()
	for {
		if err := c.reconcile(ctx, notice); !errors.Is(err, records.ErrConflict) {
			return err
		}
	}
}

// reconcile advances a run's record once. It returns records.ErrConflict if another process saved the record first.
func (c coordinator) reconcile(ctx context.Context, notice contracts.Notice) error {
	run, revision, err := c.State.Run(ctx, notice.Run)
	if errors.Is(err, records.ErrNoRun) {
		return nil
	}
	if err != nil {
		return err
	}
	defer c.tracker.noteWaiting(&run)
	if run.Status != contracts.Running {
		return c.retire(ctx, &run)
	}
	before := new(run.Clone())
	inFlight := run.InFlight()
	tasks, err := c.advance(ctx, &run, notice.Resend)
	if err != nil {
		return err
	}
	if cause, ended := endCause(&run); ended {
		err = c.finish(ctx, &run, cause, before, revision)
	} else if !reflect.DeepEqual(before, &run) {
		err = c.save(ctx, &run, before, revision)
	}
	if err != nil {
		return err
	}
	if before.OpenBatch != run.OpenBatch {
		c.Bus.Signal(run.ID)
	}
	queueing := pool.New().WithErrors().WithFirstError()
	for _, task := range tasks {
		queueing.Go(func() error { return c.Bus.Assign(ctx, run.Stages[task.Stage].Kind.Role(), task) })
	}
	return errors.Join(queueing.Wait(), c.wakeLockWaiter(ctx, &run, inFlight))
}

// save replaces the record, which was as before.
func (c coordinator) save(ctx context.Context, run, before *contracts.Run, revision records.Revision) error {
	err := c.State.SaveRun(ctx, *run, revision)
	if err == nil && c.Changed != nil {
		c.Changed(before, run)
	}
	return err
}

// advance takes the record as far as it can go, and returns the tasks to queue once it is saved.
func (c coordinator) advance(ctx context.Context, run *contracts.Run, resend bool) ([]contracts.Task, error) {
	enforceDeadline(run, time.Now())
	if run.Paused && time.Since(run.Started) > retryWindow {
		run.CancelAsked = true
	}
	if err := c.takeCursors(ctx, run); err != nil || run.WaitsForRun != "" {
		return nil, err
	}
	unattended, err := c.collect(ctx, run)
	if err == nil {
		err = c.advanceCopy(ctx, run)
	}
	for err == nil && !run.Planned && !run.Stopping() && !run.Paused && everyStageComplete(run) && runningCopy(run) < 0 {
		err = c.plan(ctx, run)
	}
	if err != nil {
		return nil, err
	}
	tasks, err := c.dispatch(ctx, run)
	closeBatch(run)
	if resend {
		tasks = append(unattended, tasks...)
	}
	return tasks, err
}

// wakeLockWaiter wakes a run that waits for the table of a publish that has just ended. After a backfill's date it
// wakes them all, since the oldest run need not have the next date.
func (c coordinator) wakeLockWaiter(ctx context.Context, run *contracts.Run, wereInFlight []contracts.Task) error {
	for _, task := range wereInFlight {
		stage := run.Stages[task.Stage]
		if stage.Kind != contracts.Publish || run.Awaits(task) {
			continue
		}
		waiters := c.tracker.takeWaiters(*run.Steps[stage.Steps[0]].Destination, run.Trigger.Backfill != "")
		for _, id := range waiters {
			if err := c.Bus.Notify(ctx, contracts.Notice{Run: id}); err != nil {
				return err
			}
		}
	}
	return nil
}

// collect applies the results of ended tasks, and returns those that no worker is on. If the run is
// stopping it abandons these instead, so that a cancel needs no idle worker.
func (c coordinator) collect(ctx context.Context, run *contracts.Run) (unattended []contracts.Task, err error) {
	wasStopping := lastStops(run)
	for _, task := range run.InFlight() {
		record, revision, err := c.State.Task(ctx, task)
		if err != nil {
			return nil, err
		}
		idle := record.Result == nil && !record.Attended(time.Now())
		if idle && !run.Wants(task) {
			if err := c.abandon(ctx, run, task, &record, revision); err != nil {
				return nil, err
			}
		}
		if record.Result != nil {
			applyResult(run, task, *record.Result)
		} else if idle && (!run.Paused || run.Stages[task.Stage].Kind.Unstoppable()) {
			unattended = append(unattended, task)
		}
	}
	if lastStops(run) && !wasStopping {
		return c.collect(ctx, run)
	}
	return unattended, nil
}

// lastStops reports whether the run is stopping, or its latest batch is.
func lastStops(run *contracts.Run) bool { return len(run.Stages) > 0 && run.Stops(len(run.Stages)-1) }

func (c coordinator) abandon(
	ctx context.Context,
	run *contracts.Run,
	task contracts.Task,
	record *contracts.TaskRecord,
	revision records.Revision,
) error {
	stage := run.Stages[task.Stage]
	begun := record.Attempt != "" && !record.Retryable
	if begun && stage.Kind.LeavesStaging() {
		if err := c.State.RequestDiscard(ctx, run, stage.Steps[0]); err != nil {
			return err
		}
	}
	record.Result = &contracts.TaskResult{Abandoned: true, InDoubt: begun && stage.Kind.Unrepeatable()}
	_, err := c.State.SaveTask(ctx, task, *record, revision)
	return err
}

// dispatch hands out every task that is ready.
func (c coordinator) dispatch(ctx context.Context, run *contracts.Run) (tasks []contracts.Task, err error) {
	countTasks(run)
	for at := range run.Stages {
		stage := &run.Stages[at]
		stage.WaitsForRun = ""
		if stage.Kind == contracts.Seal && ready(run, at) {
			if stage.WaitsForRun, err = c.takeTable(ctx, run, stage.Steps[0]); err != nil {
				return nil, err
			}
		}
		if stage.Kind.TakesEffect() && ready(run, at) {
			if err := c.admit(ctx, run, at); err != nil {
				return nil, err
			}
		}
		for stage.WaitsForRun == "" && ready(run, at) {
			if stage.Next == 0 {
				// A short span: one that lasted for the stage would be lost with this process.
				spanned, span := telemetry.Span(ctx, c.Tracer, run.TraceParent, run.ID, "stage "+run.Title(at))
				stage.TraceParent = telemetry.Parent(spanned)
				stage.Started = time.Now().UTC()
				span.End()
			}
			tasks = append(tasks, handOut(run, at))
		}
		noMoreTasks := stage.Next == stage.Tasks || run.Stops(at)
		if stage.Next > 0 && stage.Finished.IsZero() && len(stage.InFlight) == 0 && noMoreTasks {
			stage.Finished = time.Now().UTC()
		}
	}
	return tasks, nil
}
