package launch

import (
	"context"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

const (
	firstRetryDelay   = 5 * time.Second
	longestRetryDelay = 10 * time.Minute
)

// AutoRetry applies a job's `retries` and `retry_delay`. The scheduler calls DueAt and Start each time that it
// looks at a job. A command, which can wait, has Follow call them.
type AutoRetry struct {
	Runs    api.Runs
	Retries int
	Delay   contracts.Duration
}

// DueAt is when a run that has ended is retried, or zero if it is not. The delay doubles with each retry.
func (a AutoRetry) DueAt(run *contracts.Run) time.Time {
	if run.Status != contracts.Failed || run.Trigger.Retries >= a.Retries {
		return time.Time{}
	}
	needsDecision := run.CancelAsked || run.Failure.InvalidJob || run.Failure.Overtaken || run.InDoubt()
	if needsDecision {
		return time.Time{}
	}
	wait := a.Delay.Or(firstRetryDelay)
	for n := 0; n < run.Trigger.Retries && wait < longestRetryDelay; n++ {
		wait = min(2*wait, longestRetryDelay)
	}
	return run.Finished.Add(wait)
}

// Start begins a retry that is due. Its id follows from the failed run, so a repeated call starts no second one.
func (a AutoRetry) Start(ctx context.Context, failed *contracts.Run) (contracts.Run, error) {
	return a.Runs.Retry(ctx, failed.ID, contracts.Retry{ID: api.RunID(a.DueAt(failed), failed.ID)})
}

// Follow sees a run through its retries, and returns the id of the last. await must return once the run with
// that id has ended, and note is given lines for the user. When ctx ends, no further retry starts.
func (a AutoRetry) Follow(
	ctx context.Context, id string, await func(id string) error, note func(format string, args ...any),
) (string, error) {
	for range a.Retries {
		if err := await(id); err != nil {
			return id, err
		}
		next, err := a.startWhenDue(ctx, id, note)
		if err != nil && ctx.Err() == nil {
			note("Run %s is not retried: %s", id, err)
		}
		if next == "" {
			return id, nil
		}
		id = next
	}
	return id, await(id)
}

// startWhenDue returns the retry's id, or "" if there is none.
func (a AutoRetry) startWhenDue(ctx context.Context, id string, note func(string, ...any)) (string, error) {
	run, err := a.Runs.Run(ctx, id)
	if err != nil {
		return "", err
	}
	due := a.DueAt(&run)
	if due.IsZero() {
		return "", nil
	}
	wait := due.Sub(run.Finished) // both are by the server's clock, which may differ from this one
	note("Run %s failed, and is retried in %s: %s", id, wait, run.Failure.Message)
	select {
	case <-ctx.Done():
		return "", nil
	case <-time.After(wait):
	}
	next, err := a.Start(context.WithoutCancel(ctx), &run)
	if err != nil {
		return "", err
	}
	return next.ID, nil
}
