package main

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// waiter is this command's part in api.Runs.RenewWaiter. Its zero value stands for none.
type waiter struct {
	// id is the one to submit the run under.
	id   string
	stop func()
}

// newWaiter shows that the command is alive until stop is called.
func newWaiter(ctx context.Context, runs api.Runs) waiter {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	id := api.RunID(time.Now(), rand.Text())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(api.WaiterBeat):
				_ = runs.RenewWaiter(ctx, id) // The command's own calls report an outage.
			}
		}
	}()
	return waiter{id: id, stop: func() {
		cancel()
		<-stopped
	}}
}

// submitted tells the user if the command got an earlier one's run, and ends the wait if it is known to have none.
func (b backend) submitted(ctx context.Context, c call, run string, err error) {
	switch {
	case b.waiter.id == "":
	case err != nil && !retryable.Is(err):
		b.reported(ctx, c)
	case err == nil && run != b.waiter.id:
		c.notef("The same command was killed earlier, so this one takes up its run %s and starts no other", run)
	}
}

// reported lets the same command start a new run, once the user has seen what became of this one.
func (b backend) reported(ctx context.Context, c call) {
	if b.waiter.id == "" {
		return
	}
	b.waiter.stop()
	if err := b.EndWaiter(context.WithoutCancel(ctx), b.waiter.id); err != nil {
		c.notef("The same command may show this run once more instead of starting another: %s", err)
	}
}
