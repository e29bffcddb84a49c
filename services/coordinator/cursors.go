package coordinator

import (
	"context"
	"errors"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/cursor"
)

// takeCursors comes before a run's first task. It leaves WaitsForRun set while another run of the job has them.
func (c coordinator) takeCursors(ctx context.Context, run *contracts.Run) (err error) {
	run.WaitsForRun = ""
	if run.HasCursors || run.Stopping() || !cursor.Needed(run) {
		return nil
	}
	run.WaitsForRun, err = cursor.New(c.State, c.Data).Take(ctx, run)
	if refused, is := errors.AsType[cursor.Refusal](err); is {
		run.Failure = contracts.NewFailure(refused.Step, refused)
		err = nil
	}
	return err
}

// settleCursors follows the saved end of a run.
func (c coordinator) settleCursors(ctx context.Context, run *contracts.Run) error {
	if !cursor.Needed(run) {
		return nil
	}
	waiting, err := cursor.New(c.State, c.Data).Settle(ctx, run)
	for _, id := range waiting {
		err = errors.Join(err, c.Bus.Notify(ctx, contracts.Notice{Run: id}))
	}
	return err
}
