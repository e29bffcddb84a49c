package api

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
)

// Monitor tells what runs and workers are doing, and what they did.
type Monitor interface {
	RunLogs(ctx context.Context, id string, query contracts.LogQuery) (contracts.LogPage, error)
	Usage(ctx context.Context, id string) (contracts.Usage, error)
	Timeline(ctx context.Context, id string, query contracts.TimelineQuery) (contracts.Timeline, error)
	// Workers lists the processes that answer now.
	Workers(ctx context.Context) ([]contracts.Worker, error)
	// WorkerLogs also has the log of a worker that has gone.
	WorkerLogs(ctx context.Context, id string, query contracts.LogQuery) (contracts.LogPage, error)
	Queues(ctx context.Context) ([]contracts.Queue, error)
}
