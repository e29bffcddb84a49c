// Package worker is the loop that the reader, transform, writer and connect services share.
//
// Any message may come twice and any process may die, so a task goes in this order: claim it, do the
// work under keys of this attempt alone, record the result by compare-and-set on the claim, tell the
// coordinator, acknowledge. An attempt that lost its claim cannot record, and a message for a task that
// has a result only notifies the coordinator again.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/panics"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// Why an attempt's context ends.
var (
	ErrRunStopped = errors.New("the run was stopped")
	ErrSuperseded = errors.New("another attempt took over")
	ErrShutdown   = errors.New("the worker is shutting down")
	errLeaseOver  = retryable.Outage(errors.New("the worker could not reach NATS to keep its claim"))
)

// Env is what a service is given.
type Env struct {
	Bus    *bus.Bus
	State  *records.State
	Data   *artifacts.Data
	Tracer trace.Tracer
	Log    *slog.Logger
	// Scratch is a folder of this process alone.
	Scratch string
	// Owner is set in a command that runs its own job on a shared queue. See contracts.Run.
	Owner string
	// Slots is how many tasks the service takes at once, not counting the overflow (see slotUsage).
	Slots int
	// Grace is how long tasks may go on once the service is told to stop.
	Grace time.Duration
	// Secrets holds the stored secrets, and may be nil.
	Secrets secret.Store
	Python  Python
	// Observe may be nil.
	Observe Observer
	// Changed, unless nil, is called by a coordinator after it has saved a run.
	Changed func(before, after *contracts.Run)
	// Ended, unless nil, is called by a coordinator for each run that has ended. It is called at least once,
	// and again until it succeeds.
	Ended func(ctx context.Context, run contracts.Run) error
}

// Attempt is one try at a task.
type Attempt struct {
	contracts.Task
	ID      string // lower-case letters and digits
	Number  int    // from 1
	Record  *contracts.Run
	Job     contracts.Job
	Files   map[string][]contracts.NamedObject
	Dir     string // the job file's folder, or "" on a server
	Scratch string // deleted afterwards
	// Progress notes the share of the task that is done.
	Progress func(share float64)
	// Confirm fails once another attempt has taken over. Only a run's task has it.
	Confirm func(context.Context) error
}

// Kind is the work to do.
func (a Attempt) Kind() contracts.StageKind { return a.Record.Stages[a.Stage].Kind }

// Step is the position of the stage's first step.
func (a Attempt) Step() int { return a.Record.Stages[a.Stage].Steps[0] }

// Handler does a task. It marks an error that is worth another attempt with retryable.Mark.
type Handler func(ctx context.Context, attempt Attempt) (contracts.TaskResult, error)

// Handlers has a handler for each kind of stage that a service does.
type Handlers map[contracts.StageKind]Handler

// ByKind gives each task to the handler of its stage's kind. A task of any other kind fails.
func ByKind(handlers Handlers) Handler {
	return func(ctx context.Context, attempt Attempt) (contracts.TaskResult, error) {
		handle, known := handlers[attempt.Kind()]
		if !known {
			return contracts.TaskResult{}, attempt.Kind().Unsupported()
		}
		return handle(ctx, attempt)
	}
}

// StepError blames one of a stage's steps. Without it the first is blamed.
type StepError struct {
	Step string
	Err  error
}

func (e StepError) Error() string { return e.Err.Error() }
func (e StepError) Unwrap() error { return e.Err }

// PlacedError is a failure whose message starts with its place in a program, and so needs no step's name.
type PlacedError struct{ Err error }

func (e PlacedError) Error() string { return e.Err.Error() }
func (e PlacedError) Unwrap() error { return e.Err }

// PartialError is a failure after work whose result is to be recorded all the same.
type PartialError struct {
	Result contracts.TaskResult
	Err    error
}

func (e PartialError) Error() string { return e.Err.Error() }
func (e PartialError) Unwrap() error { return e.Err }

type worker struct {
	Env
	handle Handler
	slots  *slotUsage
	// slot is set in the copy of the worker that takes one message.
	slot *slot
	// recordCtx outlives a shutdown, so that an attempt can still record how it ended.
	recordCtx context.Context
	// workCtx ends when the grace period of a shutdown is over.
	workCtx context.Context
	// holds is set in a worker that does the task of a session which its process holds.
	holds bool
}

// Serve does the role's tasks until ctx ends.
func Serve(ctx context.Context, env Env, role contracts.Role, handle Handler) {
	recordCtx := context.WithoutCancel(ctx)
	workCtx, interrupt := context.WithCancelCause(recordCtx)
	defer interrupt(nil)
	stopWatching := context.AfterFunc(ctx, func() {
		time.AfterFunc(env.Grace, func() { interrupt(ErrShutdown) })
	})
	defer stopWatching()
	w := worker{Env: env, handle: handle, recordCtx: recordCtx, workCtx: workCtx, slots: newSlotUsage(env.Slots)}
	var overflow conc.WaitGroup
	defer overflow.Wait()
	overflow.Go(func() { w.serveOverflow(ctx, role) })
	bus.Consume(ctx, env.Bus, role, env.Slots, env.Log, w.takeInSlot)
}

// Hold does the program task of a run whose Holder is this process. It takes no slot and no message, and makes one
// attempt, which ends with ctx.
func Hold(ctx context.Context, env Env, task contracts.Task, handle Handler) error {
	w := worker{Env: env, handle: handle, recordCtx: context.WithoutCancel(ctx), workCtx: ctx, holds: true}
	w.slots = newSlotUsage(1)
	return w.takeInSlot(task, false)
}

// perform runs the handler while it renews the claim.
func (w worker) perform(run *contracts.Run, held *claim) (result contracts.TaskResult, err error) {
	task := held.task
	ctx, interrupt := context.WithCancelCause(w.workCtx)
	defer interrupt(nil)
	stopHeartbeat := held.heartbeat(w.recordCtx, run.Stages[task.Stage].Kind, interrupt)
	defer stopHeartbeat()
	ctx, span := telemetry.Span(ctx, w.Tracer, run.Stages[task.Stage].TraceParent, run.ID, spanName(run, task),
		attribute.Int("millrace.chunk", task.Index), attribute.Int("millrace.attempt", held.record.Attempts))
	attempt := Attempt{
		Task:     task,
		ID:       held.record.Attempt,
		Number:   held.record.Attempts,
		Record:   run,
		Progress: held.setProgress,
		Confirm:  held.confirmer(),
	}
	if w.Observe != nil {
		ended := w.Observe(attempt)
		defer func() { ended(result, err) }()
	}
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		err = w.withoutSecrets(err, attempt.Job)
		for i, warning := range result.Warnings { // They quote rows, as an error may.
			result.Warnings[i] = contracts.Brief(secret.NewKeeper(w.recordCtx, w.Secrets).HideFor(attempt.Job).Message(warning))
		}
		span.SetAttributes(attribute.Int64Slice("millrace.rows", result.Rows))
		telemetry.End(span, err)
	}()
	return w.call(ctx, &attempt)
}

// call completes the attempt and gives it to the handler.
func (w worker) call(ctx context.Context, attempt *Attempt) (result contracts.TaskResult, err error) {
	definition, err := w.Data.Definition(ctx, attempt.Record)
	if err != nil {
		return result, err
	}
	scratch, err := w.NewScratch(attempt.Run)
	if err != nil {
		return result, retryable.Mark(err)
	}
	defer RemoveScratch(scratch)
	if attempt.Job, err = w.Data.Job(ctx, attempt.Record, attempt.Step()); err != nil {
		return result, err
	}
	attempt.Files = definition.Files
	attempt.Dir = definition.Dir
	attempt.Scratch = scratch
	ctx = stall.WithTask(ctx, w.stallsOf(attempt))
	ctx = w.ShareDuckDB(ctx, *attempt)
	ctx = w.allowFunctions(ctx, *attempt)
	if panicked := panics.Try(func() { result, err = w.handle(ctx, *attempt) }); panicked != nil {
		w.Log.Error("a task panicked", "run", attempt.Run, "step", attempt.Record.Steps[attempt.Step()].Name,
			"panic", panicked.String())
		return result, fmt.Errorf("a fault in Millrace, which the worker's log shows: %v", panicked.Value)
	}
	return result, err
}

// maskedError shows an error's text without secrets, and unwraps to the original so that it stays retryable.
type maskedError struct {
	error
	cause error
}

func (e maskedError) Unwrap() error { return e.cause }

// withoutSecrets masks the job's secrets in an error, which may quote a row that holds one.
func (w worker) withoutSecrets(err error, job contracts.Job) error {
	if err == nil {
		return nil
	}
	return maskedError{secret.NewKeeper(w.recordCtx, w.Secrets).HideFor(job).Error(err), err}
}

func spanName(run *contracts.Run, task contracts.Task) string {
	if stage := run.Stages[task.Stage]; stage.Follows != nil {
		return string(stage.Kind) + " chunk"
	}
	return run.Title(task.Stage)
}
