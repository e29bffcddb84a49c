package writer

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// alter makes a statement's change of a catalog. It may be repeated.
func (s service) alter(ctx context.Context, attempt worker.Attempt) (contracts.TaskResult, error) {
	destination, err := s.destination(attempt)
	if err != nil {
		return contracts.TaskResult{}, err
	}
	change := *attempt.Job.Steps[attempt.Step()].Alter
	ctx = catalog.WithGuard(ctx, attempt.Confirm)
	if change.Upkeep != nil {
		load := connector.Load{
			ID: loadID(attempt), Resources: attempt.Job.Resources, Attempt: attempt.ID, Scratch: attempt.Scratch,
		}
		outcome, err := s.connections.LookAfter(ctx, load, change)
		return contracts.TaskResult{Destination: destination, Outcome: &outcome}, err
	}
	notes, err := s.connections.Alter(ctx, loadID(attempt), change)
	return contracts.TaskResult{Destination: destination, Outcome: &contracts.WriteOutcome{Notes: notes}}, err
}
