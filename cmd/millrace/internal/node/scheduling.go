package node

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/history"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/schedule"
	"github.com/millrace-etl/millrace/services/coordinator"
	"github.com/millrace-etl/millrace/services/coordinator/webhook"
)

// Scheduling are the settings for what follows a run.
type Scheduling struct {
	WebhookURL string
	// RunRetention is 0 where runs are kept for good.
	RunRetention time.Duration
}

func readScheduling() (s Scheduling, err error) {
	s.WebhookURL = os.Getenv("MILLRACE_WEBHOOK_URL")
	if s.WebhookURL != "" {
		if err := webhook.Check(s.WebhookURL); err != nil {
			return s, fmt.Errorf("MILLRACE_WEBHOOK_URL: %w", err)
		}
	}
	if text := cmp.Or(os.Getenv("MILLRACE_RUN_RETENTION"), "90d"); text != "forever" {
		s.RunRetention, err = ParseAge(text)
		if err != nil || s.RunRetention < time.Second {
			return s, fmt.Errorf("MILLRACE_RUN_RETENTION takes a time such as 90d or 12h, or forever, not %q", text)
		}
	}
	return s, nil
}

// runFollowUp is what a node does with the runs that have ended.
type runFollowUp struct {
	index *history.Index
	hook  *webhook.Hook // may be nil
	ended chan struct{}
}

// followRuns arranges for runs that end to be indexed and sent to the webhook. It reads and creates nothing yet.
func (n *Node) followRuns() {
	n.followUp = runFollowUp{
		index: history.New(n.env.State, n.env.Data.Objects.Own, n.env.Log), ended: make(chan struct{}, 1),
	}
	if address := n.settings.Scheduling.WebhookURL; address != "" {
		n.followUp.hook = webhook.New(address, n.env.State, n.envOf(contracts.CoordinatorRole).Log)
	}
	n.env.Ended = func(ctx context.Context, run contracts.Run) (err error) {
		if n.followUp.hook != nil {
			err = n.followUp.hook.Add(ctx, run)
		}
		select {
		case n.followUp.ended <- struct{}{}:
		default:
		}
		return err
	}
	n.onClose(func() { _ = n.followUp.index.Save(context.Background()) }) // it is only a cache
}

// Jobs reaches the stored jobs, the backfills and the listings.
func (n *Node) Jobs(runs launch.RunService) *schedule.Service {
	return schedule.New(runs, n.followUp.index)
}

// deliverOnClose gives a command's failures, and any that earlier commands left, a try at the webhook.
func (n *Node) deliverOnClose() {
	if n.followUp.hook != nil {
		n.onClose(func() {
			if err := n.followUp.hook.Deliver(context.Background(), time.Now); err != nil {
				n.env.Log.Warn("cannot call the webhook", "error", err)
			}
		})
	}
}

// schedule does a server's work that follows the clock, until Close.
func (n *Node) schedule(roles []contracts.Role) {
	ctx, stop := context.WithCancel(context.Background())
	var background conc.WaitGroup
	n.onClose(func() {
		stop()
		background.Wait()
	})
	coordinates := slices.Contains(roles, contracts.CoordinatorRole)
	if coordinates || slices.Contains(roles, contracts.APIRole) {
		background.Go(func() { coordinator.KeepIndex(ctx, n.followUp.index, n.env.Log) })
	}
	if !coordinates {
		return
	}
	runs := launch.RunService{Env: n.envOf(contracts.CoordinatorRole)}
	if n.settings.Embedded() {
		runs.Connections = n.connections
	}
	scheduler := coordinator.Scheduler{
		Jobs: n.Jobs(runs), Hook: n.followUp.hook, Retention: n.settings.Scheduling.RunRetention,
		Ended: n.followUp.ended, Log: runs.Log,
	}
	background.Go(func() { scheduler.Serve(ctx) })
}

// RunEnded gets a value soon after this process's coordinator has ended a run. It is for a command, as a server's
// scheduler takes those values itself.
func (n *Node) RunEnded() <-chan struct{} { return n.followUp.ended }
