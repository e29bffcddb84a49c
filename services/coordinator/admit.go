package coordinator

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// takeTable makes a write step the only publisher to its table, or returns the run that it must wait for.
func (c coordinator) takeTable(ctx context.Context, run *contracts.Run, step int) (string, error) {
	earlier, err := c.earlierDate(ctx, run, step)
	if err != nil || earlier != "" {
		return earlier, err
	}
	return c.State.LockTarget(ctx, *run.Steps[step].Destination, run.ID, step)
}

// earlierDate returns a run of the same backfill that must replace its rows first. The dates are loaded side by
// side, and where two replace the same rows, the later date's must stay.
func (c coordinator) earlierDate(ctx context.Context, run *contracts.Run, step int) (string, error) {
	if run.Trigger.Backfill == "" {
		return "", nil
	}
	job, err := c.Data.Job(ctx, run, step)
	if err != nil || !job.Steps[step].Write.Mode.ReplacesSlice() {
		return "", err
	}
	active, err := c.State.ActiveRuns(ctx)
	if err != nil {
		return "", err
	}
	isDone := func(state contracts.StepState) bool {
		return state.Name == run.Steps[step].Name && state.Outcome != nil
	}
	for _, id := range active {
		other, _, err := c.State.Run(ctx, id)
		if err != nil && !errors.Is(err, records.ErrNoRun) {
			return "", err
		}
		going := other.Status == contracts.Running && !other.Paused && !other.Stopping()
		isEarlier := other.Trigger.Backfill == run.Trigger.Backfill && other.RunDate < run.RunDate
		if going && isEarlier && !slices.ContainsFunc(other.Steps, isDone) {
			return id, nil
		}
	}
	return "", nil
}

// admit comes just before a publish or an exec is handed out. It fails a run that later runs have overtaken.
func (c coordinator) admit(ctx context.Context, run *contracts.Run, stage int) error {
	file, err := c.Data.File(ctx, run)
	if err != nil {
		return err
	}
	step := run.Stages[stage].Steps[0]
	var extent contracts.Extent
	if write := file.Job.Steps[step].Write; write != nil && write.Mode.ReplacesSlice() {
		sealed, err := c.Data.Winner(ctx, run, run.StageOf(step, contracts.Seal), 0)
		if err != nil {
			return err
		}
		extent = sealed.Result.Extent
	}
	err = published.New(c.State, c.Data).Admit(ctx, file, run, step, extent)
	overtaken, isOvertaken := errors.AsType[published.Overtaken](err)
	if !isOvertaken {
		return err
	}
	failure := contracts.NewFailure(overtaken.Step, overtaken)
	failure.Overtaken = true
	if run.Steps[step].CopiedTable() != "" {
		failTable(run, stage, *failure)
	} else {
		run.Failure = failure
	}
	return nil
}
