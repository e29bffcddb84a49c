package launch

import (
	"context"
	"errors"
	"maps"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// admitRetry refuses a retry that would run beside another run of its job, or that later runs have overtaken.
// The coordinator looks for those again before each step takes effect.
func (c RunService) admitRetry(
	ctx context.Context, run *contracts.Run, definition contracts.Definition, verdict contracts.Verdict,
) error {
	err := c.CheckAlone(ctx, run, func(other *contracts.Run) bool { return other.RetryOf != run.RetryOf })
	if err != nil {
		return err
	}
	file, err := jobfile.Reopen(definition)
	if err != nil {
		return err
	}
	err = published.New(c.State, c.Data).CheckFrom(ctx, file, run, 0)
	if overtaken, is := errors.AsType[published.Overtaken](err); is {
		return refusal.Conflictf("run %s is out of date in step %q: %w", run.RetryOf, overtaken.Step, overtaken)
	}
	if err != nil {
		return err
	}
	return c.claimForRetry(ctx, file, run, definition, verdict)
}

// CheckAlone fails with published.Busy if a run that is yet to be created would overlap an active run of its job.
// It considers only the active runs for which counts returns true.
func (c RunService) CheckAlone(ctx context.Context, run *contracts.Run, counts func(other *contracts.Run) bool) error {
	active, err := c.State.ActiveRuns(ctx)
	if err != nil {
		return err
	}
	for _, id := range active {
		other, _, err := c.State.Run(ctx, id)
		if errors.Is(err, records.ErrNoRun) {
			continue
		}
		if err != nil {
			return err
		}
		going := other.Status == contracts.Running && !other.Paused
		if going && id != run.ID && takeTurns(run, &other) && counts(&other) {
			busy := published.Busy{Run: id, OtherDate: other.RunDate != run.RunDate}
			return refusal.Conflictf("%w; try again when it has ended", busy)
		}
	}
	return nil
}

// takeTurns reports whether two runs may not overlap. A stored job has one run going at a time. Backfills and job
// files may have several, for different dates or parameters.
func takeTurns(a, b *contracts.Run) bool {
	inJobsQueue := func(run *contracts.Run) bool { return run.Version != 0 && run.Trigger.Backfill == "" }
	sameArguments := a.RunDate == b.RunDate && maps.Equal(a.Params, b.Params)
	return a.Job == b.Job && (sameArguments || inJobsQueue(a) && inJobsQueue(b))
}
