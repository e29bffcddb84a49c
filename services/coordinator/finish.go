package coordinator

import (
	"context"
	"errors"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// finish saves a run's end. A success is cleared up first, so that whoever sees it finds nothing left of it.
// What a stopped run keeps is decided only by its saved record, which another coordinator may have beaten.
func (c coordinator) finish(
	ctx context.Context, run *contracts.Run, cause records.Cause, before *contracts.Run, revision records.Revision,
) (err error) {
	if err := records.Transition(run, cause); err != nil {
		return err
	}
	if run.Status == contracts.Succeeded {
		_ = c.Data.Clear(ctx, run) // retire does this again, and reports a failure.
	} else if err := c.checkpoint(ctx, run); err != nil {
		return err
	}
	run.Finished = time.Now().UTC()
	run.Paused = false
	if err := c.save(ctx, run, before, revision); err != nil {
		return err
	}
	var failure error
	if run.Failure != nil {
		failure = errors.New(run.Failure.Message)
	}
	_, span := telemetry.Span(ctx, c.Tracer, run.TraceParent, run.ID, "run "+string(run.Status))
	telemetry.End(span, failure)
	return c.retire(ctx, run)
}

// checkpoint keeps a stopped run's rows for its retry. It returns only a retryable error; any other is a warning.
func (c coordinator) checkpoint(ctx context.Context, run *contracts.Run) (err error) {
	run.Checkpoint, err = c.Data.Checkpoint(ctx, run)
	if err == nil || retryable.Is(err) {
		return err
	}
	run.Checkpoint = nil
	run.Warnings = append(run.Warnings,
		"its rows could not be kept for a retry: "+contracts.NewFailure("", err).Message)
	return nil
}

// retire does what follows a run's end. The run stays active until all of it has worked.
func (c coordinator) retire(ctx context.Context, run *contracts.Run) error {
	active, err := c.State.IsActive(ctx, run.ID)
	if err != nil {
		return err
	}
	if !active { // The run is retired already, but a delayed worker may have claimed a task since.
		return c.State.ForgetTasks(ctx, run.ID)
	}
	if err := c.settleCursors(ctx, run); err != nil {
		return err
	}
	// Recording what the run published is what keeps a later run from appending the same date again.
	err = published.New(c.State, c.Data).Record(ctx, *run)
	if c.Ended != nil {
		err = errors.Join(c.Ended(ctx, *run), err)
	}
	if err != nil {
		return err
	}
	if err := c.clearOrHold(ctx, run); err != nil {
		c.Log.Warn("cannot delete a run's chunks; the sweep will try again", "run", run.ID, "error", err)
		return nil
	}
	return c.State.Retire(ctx, run.ID)
}

// clearOrHold deletes an ended run's chunks and uploads, except those that a retry may need.
func (c coordinator) clearOrHold(ctx context.Context, run *contracts.Run) error {
	if run.Status == contracts.Succeeded {
		if err := c.Data.Clear(ctx, run); err != nil || run.RetryOf == "" {
			return err
		}
		return c.releaseHeld(ctx)
	}
	uploads, err := c.Data.UploadsOf(ctx, run)
	if err == nil && (len(uploads) > 0 || run.Checkpoint != nil) {
		err = c.State.Hold(ctx, run.ID)
	}
	if err != nil || run.Checkpoint != nil {
		return err
	}
	return c.Data.ClearWork(ctx, run.ID)
}
