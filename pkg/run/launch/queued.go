package launch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// Queue holds the stored jobs, and the runs that have ids and wait for their job's turn.
type Queue interface {
	// Latest returns a job's newest version.
	Latest(ctx context.Context, job string) (JobVersion, error)
	// Queued describes such a run, with a warning that says what it waits for.
	Queued(ctx context.Context, id string) (run contracts.Run, found bool, err error)
	// Withdraw takes it out of its job's queue, if it is still there.
	Withdraw(ctx context.Context, job, id string) error
}

// JobVersion is one version of a job.
type JobVersion struct {
	Number int
	Source string
	// Files finds a stored version's files for a step's `file`.
	Files FileFinder
}

// Find returns a run's record or, while the run is queued, a stand-in for it.
func (c RunService) Find(ctx context.Context, id string) (contracts.Run, error) {
	run, _, err := c.State.Run(ctx, id)
	if errors.Is(err, records.ErrNoRun) && c.Queue != nil {
		if queued, found, err := c.Queue.Queued(ctx, id); err != nil || found {
			return queued, err
		}
		run, _, err = c.State.Run(ctx, id) // it may have left the queue meanwhile
	}
	run.Trigger.Kind = cmp.Or(run.Trigger.Kind, contracts.ManualTrigger)
	return run, err
}

// cancelQueued gives a queued run a record that has ended, so that it cannot begin.
// A run that has begun meanwhile stays as it is.
func (c RunService) cancelQueued(ctx context.Context, id string) error {
	run, err := c.Find(ctx, id)
	if err != nil {
		return err
	}
	run.CancelAsked = true
	run.Warnings = []string{"it was cancelled before it began"}
	if _, err = c.recordNeverStarted(ctx, run, records.CancelledInQueue); err != nil {
		return err
	}
	return c.Queue.Withdraw(ctx, run.Job, id)
}

// recordNeverStarted stores a run that ends without having begun, or returns the one that has its id already.
func (c RunService) recordNeverStarted(
	ctx context.Context, run contracts.Run, cause records.Cause,
) (contracts.Run, error) {
	now := time.Now().UTC()
	run.Started, run.Finished = now, now
	run.Steps = []contracts.StepState{}
	run.Stages = []contracts.Stage{}
	run, err := c.record(ctx, run, cause)
	if err != nil {
		return run, err
	}
	// No coordinator will see this run end, so it is logged and counted here, unless another process created it.
	if c.Changed != nil && run.Finished.Equal(now) {
		c.Changed(&contracts.Run{}, &run)
	}
	c.notify(ctx, contracts.Notice{Run: run.ID})
	return run, nil
}
