package launch

import (
	"cmp"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// narrowToTables leaves all but the copy steps out of a run that was asked for some tables alone.
func narrowToTables(definition *contracts.Definition) {
	if len(definition.Tables) == 0 {
		return
	}
	definition.Increments = nil
	for _, step := range definition.Job.Steps {
		if step.Copy == nil {
			definition.Settled[step.Name] = contracts.Settled{}
		}
	}
}

// resumeCopies tells a retry which tables its line of runs has loaded.
func resumeCopies(definition *contracts.Definition, last *contracts.Run) {
	definition.Line = cmp.Or(definition.Line, last.ID)
	definition.Copied = slices.Clone(definition.Copied)
	for _, step := range last.Steps {
		if step.CopiedTable() != "" && step.Outcome != nil && step.DoneBy == "" {
			step.DoneBy = last.ID
			step.Replaces = ""
			definition.Copied = append(definition.Copied, step)
		}
	}
	narrowToTables(definition)
}
