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
// of their writes to each target replaces it, unless that is a history, which no source could give again.
func markIncrements(run *contracts.Run, definition contracts.Definition) {
	var replaced []string
	for i, step := range definition.Job.Steps {
		if read, has := definition.Increments[step.Name]; has {
			if carried := run.Steps[i].Increment; carried != nil {
				read = *carried
			}
			run.Steps[i].Increment = &read
			continue
		}
		if !definition.FullRefresh || !isIncrementalWrite(definition, step.Name) || step.Write.Mode == contracts.SCD2 {
			continue
		}
		if target := step.Write.Target(); !slices.Contains(replaced, target) {
			run.Steps[i].Replaces = target
			replaced = append(replaced, target)
		}
	}
}

// isIncrementalWrite reports whether the step writes rows of an incremental read.
func isIncrementalWrite(definition contracts.Definition, step string) bool {
	for _, read := range definition.Increments {
		if slices.ContainsFunc(read.Writes, func(write int) bool { return definition.Job.Steps[write].Name == step }) {
			return true
		}
	}
	return false
}

// withoutIncrementalWrites drops the writes of incremental reads from the steps that are done for a date, since
// cursors decide what those load. The rest count as done only if an append is among them.
func withoutIncrementalWrites(definition contracts.Definition, done []contracts.StepState) []contracts.StepState {
	done = slices.DeleteFunc(done, func(step contracts.StepState) bool {
		return isIncrementalWrite(definition, step.Name)
	})
	for _, step := range definition.Job.Steps {
		at := slices.IndexFunc(done, func(state contracts.StepState) bool { return state.Name == step.Name })
		if at >= 0 && (step.Appends() || done[at].ScriptAppended()) {
			return done
		}
	}
	return nil
}
