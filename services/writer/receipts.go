package writer

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// publishWithReceipt makes the rows show, unless the target has had a load that they would repeat or undo.
func (t *task) publishWithReceipt(
	ctx context.Context, sealed *contracts.TaskResult, parts []connector.Part,
) (contracts.WriteOutcome, error) {
	file, err := t.data.File(ctx, t.Record)
	if err != nil {
		return contracts.WriteOutcome{}, err
	}
	return t.ledger.Publish(ctx, file, t.Record, published.Write{
		Step: t.Step(), Load: t.load, Sidecar: t.target.Sidecar(t.load), Rows: connector.Rows(parts),
		Extent: sealed.Extent,
		Publish: func(ctx context.Context) (contracts.WriteOutcome, error) {
			return t.publishWithBookmarks(ctx, sealed.SinkState, parts)
		},
	})
}

// execWithReceipt runs an exec's statements, unless the job's targets show that they would repeat or undo a load.
func (s service) execWithReceipt(
	ctx context.Context, attempt worker.Attempt, run func(context.Context) error,
) (contracts.WriteOutcome, error) {
	file, err := s.data.File(ctx, attempt.Record)
	if err != nil {
		return contracts.WriteOutcome{}, err
	}
	sidecarOf := func(step int) (connector.Sidecar, error) {
		write := *attempt.Job.Steps[step].Write
		sink, err := s.connections.Sink(write)
		if err != nil {
			return nil, err
		}
		return sink.Sidecar(connector.Load{Write: write, Resources: attempt.Job.Resources, Scratch: attempt.Scratch}), nil
	}
	exec := published.Exec{Step: attempt.Step(), Attempt: attempt.ID, Sidecar: sidecarOf, Run: run}
	return s.ledger.Exec(ctx, file, attempt.Record, exec)
}
