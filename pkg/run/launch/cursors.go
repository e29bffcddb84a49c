package launch

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/cursor"
)

// Cursors implements api.Runs.
func (c RunService) Cursors(ctx context.Context, job string) ([]contracts.Cursor, error) {
	return cursor.New(c.State, c.Data).List(ctx, job)
}

// markIncrements gives a new run's steps their parts in its incremental reads. In a full refresh, the first
// of their writes to each target replaces it.
func markIncrements(run *contracts.Run, definition contracts.Definition) {
	var replaced []string
	for i, step := range definition.Job.Steps {
		if read, has := definition.Increments[step.Name]; has {
			if carried := run.Steps[i].Increment; carried != nil {
				read = *carried
			}
			run.Steps[i].Increment = &read
		} else if definition.FullRefresh && isFed(definition, step.Name) && !slices.Contains(replaced, step.Write.Target()) {
			run.Steps[i].Replaces, replaced = step.Write.Target(), append(replaced, step.Write.Target())
		}
	}
}

// isFed reports whether the step writes rows of an incremental read.
func isFed(definition contracts.Definition, step string) bool {
	for _, read := range definition.Increments {
		if slices.ContainsFunc(read.Writes, func(write int) bool { return definition.Job.Steps[write].Name == step }) {
			return true
		}
	}
	return false
}

// exceptFed leaves to the cursors the writes that they govern. Other steps count as done for a date only
// if one of their own appends does.
func exceptFed(definition contracts.Definition, done []contracts.StepState) []contracts.StepState {
	done = slices.DeleteFunc(done, func(step contracts.StepState) bool { return isFed(definition, step.Name) })
	for _, step := range definition.Job.Steps {
		if step.Write != nil && step.Write.Mode == contracts.Append && slices.ContainsFunc(done, func(state contracts.StepState) bool { return state.Name == step.Name }) {
			return done
		}
	}
	return nil
}
