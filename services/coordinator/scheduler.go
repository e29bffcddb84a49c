package coordinator

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/pkg/run/history"
	"github.com/millrace-etl/millrace/pkg/schedule"
	"github.com/millrace-etl/millrace/services/coordinator/webhook"
)

// Scheduler does a server's work that follows the clock. Any number may run.
type Scheduler struct {
	Jobs *schedule.Service
	Hook *webhook.Hook // may be nil
	// Retention is how long runs are kept, or 0 to keep them forever.
	Retention time.Duration
	// Ended, which may be nil, tells that a run has ended, so that the next starts without a pause.
	Ended <-chan struct{}
	Log   *slog.Logger
}

// Serve works until ctx ends.
func (s Scheduler) Serve(ctx context.Context) {
	var loops conc.WaitGroup
	defer loops.Wait()
	if s.Hook != nil {
		loops.Go(func() {
			repeat(ctx, s.Log, "call the webhook", time.Second, nil, func() error { return s.Hook.Deliver(ctx, time.Now) })
		})
	}
	if s.Retention > 0 {
		loops.Go(func() {
			repeat(ctx, s.Log, "delete old runs", min(s.Retention, time.Hour), nil, func() error { return s.expire(ctx) })
		})
	}
	since := s.Jobs.Now()
	repeat(ctx, s.Log, "start what is due", time.Second/2, s.Ended, func() error { return s.Jobs.StartDue(ctx, since) })
}

func (s Scheduler) expire(ctx context.Context) error {
	deleted, err := s.Jobs.Expire(ctx, s.Retention)
	if deleted > 0 {
		s.Log.Info("deleted old runs", "runs", deleted)
	}
	return err
}

// KeepIndex keeps an index and its snapshot fresh until ctx ends, so that no listing has much to catch up on.
func KeepIndex(ctx context.Context, index *history.Index, log *slog.Logger) {
	refresh := func() error { return errors.Join(index.Refresh(ctx), index.Save(ctx)) }
	repeat(ctx, log, "index the runs", 10*time.Second, nil, refresh)
}

// repeat does a job at every tick, and also whenever early fires. It logs at most one error a minute.
func repeat(
	ctx context.Context, log *slog.Logger, what string, every time.Duration, early <-chan struct{}, job func() error,
) {
	var warned time.Time
	for ticks := time.Tick(every); ; {
		if err := job(); err != nil && ctx.Err() == nil && time.Since(warned) > time.Minute {
			log.Warn("cannot "+what, "error", err)
			warned = time.Now()
		}
		select {
		case <-ticks:
		case <-early:
		case <-ctx.Done():
			return
		}
	}
}
