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
	ctx context.Context, run *contracts.Run, cause records.Cause, before []byte, revision records.Revision,
) (err error) {
	if err := records.Transition(run, cause); err != nil {
		return err
	}
	if run.Status == contracts.Succeeded {
		_ = c.Data.Clear(ctx, run) // retire repeats it, and reports
	} else if run.Checkpoint, err = c.Data.Checkpoint(ctx, run); retryable.Is(err) {
		return err
	} else if err != nil {
		run.Checkpoint, run.Warnings = nil, append(run.Warnings, "its rows could not be kept for a retry: "+contracts.NewFailure("", err).Message)
	}
	run.Finished, run.Paused = time.Now().UTC(), false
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

// retire does what follows a run's end. The run stays active until all of it has worked.
func (c coordinator) retire(ctx context.Context, run *contracts.Run) error {
	if active, err := c.State.IsActive(ctx, run.ID); err != nil {
		return err
	} else if !active { // a worker that was held up may have claimed a task since
		return c.State.ForgetTasks(ctx, run.ID)
	}
	if err := c.settleCursors(ctx, run); err != nil {
		return err
	}
	// Recording what the run published is what keeps a later run from appending the same date again.
	err := published.New(c.State, c.Data).Record(ctx, *run)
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
