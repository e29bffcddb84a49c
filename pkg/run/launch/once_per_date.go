package launch

import (
	"context"
	"errors"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// AlreadyPublished says that a backfill has nothing to do for a date.
type AlreadyPublished struct{ By string }

func (p AlreadyPublished) Error() string { return "already published by run " + p.By }

// leaveOutPublished claims a new run's date, and settles the steps that have been done for it.
func (c RunService) leaveOutPublished(
	ctx context.Context, file *jobfile.File, run *contracts.Run, definition *contracts.Definition,
) error {
	if !published.LoadsDateOnce(file.Job, run) {
		return nil
	}
	dates := published.New(c.State, c.Data)
	done, err := dates.Claim(ctx, file, run, false)
	done = withoutIncrementalWrites(*definition, done)
	if err != nil || len(done) == 0 {
		return err
	}
	for _, step := range done {
		definition.Settled[step.Name] = contracts.Settled{State: step}
	}
	whole, err := nothingLeft(ctx, dates, file.Job, run, definition.Settled)
	if err != nil {
		return err
	}
	if whole {
		by := done[0].DoneBy
		if run.Trigger.Backfill != "" {
			if err := dates.Skip(ctx, run); err != nil {
				return err
			}
			return AlreadyPublished{By: by}
		}
		// A tick still gets a run, in which people see why nothing was loaded.
		for _, step := range file.Job.Steps {
			if _, settled := definition.Settled[step.Name]; !settled {
				definition.Settled[step.Name] = contracts.Settled{State: contracts.StepState{DoneBy: by}}
			}
		}
		run.Failure = nil
		warning := run.RunDate + " was " + AlreadyPublished{By: by}.Error() + ", so this tick loaded nothing"
		run.Warnings = append(run.Warnings, warning)
	}
	rest := newRun(run.ID, *definition)
	run.Steps, run.Stages = rest.Steps, rest.Stages
	return c.checkConnections(file, run)
}

// nothingLeft reports whether all writes and execs are settled, and any checks after them have passed.
func nothingLeft(
	ctx context.Context, dates published.Ledger, job contracts.Job, run *contracts.Run,
	settled map[string]contracts.Settled,
) (bool, error) {
	endsInCheck := false
	for _, step := range job.Steps {
		_, done := settled[step.Name]
		if !done && step.Kind().HasEffect() {
			return false, nil
		}
		endsInCheck = !done && (endsInCheck || step.Check != nil)
	}
	if endsInCheck {
		return dates.Succeeded(ctx, run.Job, run.RunDate)
	}
	return true, nil
}

// claimForRetry takes a retry's date, and refuses the retry if another run has appended for that date.
func (c RunService) claimForRetry(
	ctx context.Context, file *jobfile.File, run *contracts.Run, definition contracts.Definition,
	verdict contracts.Verdict,
) error {
	if !published.LoadsDateOnce(definition.Job, run) {
		return nil
	}
	dates := published.New(c.State, c.Data)
	done, err := dates.Claim(ctx, file, run, verdict == contracts.RepeatStep)
	done = withoutIncrementalWrites(definition, done)
	if err != nil || len(done) == 0 || run.Forced {
		return err
	}
	conflict := refusal.Conflictf("run %s has since appended for %s, which a retry would do again; "+
		"`millrace backfill %s --from %[2]s --to %[2]s` does whatever is left", done[0].DoneBy, run.RunDate, run.Job)
	return errors.Join(dates.Release(ctx, run), conflict)
}

// ErrWaitTimedOut is why a run that has waited too long for another job does not start.
var ErrWaitTimedOut = errors.New("the run gave up waiting")

// RecordRefused stores a failed run for a launch that could not start, so that it is listed with other failures.
func (c RunService) RecordRefused(ctx context.Context, job string, launch Launch, why error) (contracts.Run, error) {
	run := contracts.Run{
		ID: launch.ID, Job: job, Version: launch.Version, Trigger: launch.Trigger, RunDate: launch.RunDate,
		Failure: contracts.NewFailure("", why),
	}
	run.Failure.InvalidJob = jobfile.IsInvalid(why)
	run.Failure.TimedOut = errors.Is(why, ErrWaitTimedOut)
	return c.recordNeverStarted(ctx, run, records.LaunchRefused)
}

// CheckConnections refuses a job that names a connection which the workers are known to lack.
func (c RunService) CheckConnections(file *jobfile.File) error {
	return c.checkConnections(file, &contracts.Run{Steps: make([]contracts.StepState, len(file.Job.Steps))})
}
