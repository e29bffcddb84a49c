package writer

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/connector/scd2"
)

// sinkOf opens the sink of the task's write. That of an scd2 reads its target too.
func (t *task) sinkOf(
	ctx context.Context, connections *registry.Registry, write contracts.Write,
) (connector.Sink, error) {
	sink, err := connections.Sink(write)
	if err != nil || write.Mode != contracts.SCD2 {
		return sink, err
	}
	isPlain, err := connections.IsPlainTable(ctx, write)
	request := t.Request(t.data, 0)
	request.Progress = func(float64) {}
	return scd2.Sink{
		Sink: sink, Source: locate.Tables{Connections: connections}, Request: request, Rewrites: isPlain,
		RunDate: t.Job.Params[contracts.RunDateParam].Text, Current: t.followsDeletes(),
	}, err
}

// followsDeletes reports whether the write's rows come from a read that also finds the keys which have left its source.
func (t *task) followsDeletes() bool {
	if t.Record == nil { // It is a preview.
		return false
	}
	for read, step := range t.Record.Steps {
		feeds := step.Increment != nil && slices.Contains(step.Increment.Writes, t.Step())
		if feeds && t.Job.Steps[read].FindsDeletes() {
			return true
		}
	}
	return false
}
