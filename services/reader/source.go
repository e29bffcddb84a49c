package reader

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// localFiles returns the files of a `file:` step. A run is not given those that an earlier step may write.
func (t task) localFiles(ctx context.Context) ([]contracts.NamedObject, error) {
	given := t.Files[t.Job.Steps[t.Step()].Name]
	if len(given) > 0 || t.Dir == "" {
		return given, nil
	}
	return locate.Local(ctx, t.Dir, t.read.File)
}

// address is the step's StepState.ReadFrom, or "" for a source that has none.
func (t task) address() string {
	switch {
	case t.read.Connection != "":
		address, _ := t.options.Connections.Address(t.read.Connection) // It has just been read from.
		return address
	case t.read.File != "" && t.Dir != "":
		return plan.FileURL(t.Dir, t.read)
	default:
		return ""
	}
}
