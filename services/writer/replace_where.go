package writer

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
)

func (t *task) evaluation() connector.Evaluation {
	return connector.Evaluation{Params: t.Job.Params, ANSI: t.Job.ANSI == nil || *t.Job.ANSI, Now: t.Record.Started}
}

// checkWhere fails if a row of the part does not meet the write's `where`. It returns the part with its file at hand.
func (t *task) checkWhere(ctx context.Context, part connector.Part) (connector.Part, error) {
	if t.load.Write.Mode != contracts.ReplaceWhere {
		return part, nil
	}
	path, err := part.Fetch(ctx)
	if err != nil {
		return part, err
	}
	part.Fetch = func(context.Context) (string, error) { return path, nil }
	return part, replace.CheckPart(ctx, t.load, part)
}

// extentOf says which stored rows the parts replace.
func (t *task) extentOf(ctx context.Context, parts []connector.Part) (extent contracts.Extent, err error) {
	if t.load.Write.Mode == contracts.ReplaceWhere {
		extent.Region, err = replace.RegionOf(ctx, t.load)
	} else {
		extent.Partitions, err = t.partitionsOf(ctx, parts)
	}
	return extent, err
}
