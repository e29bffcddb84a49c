package worker

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

// requeueDelay is how long a task that the overflow declines stays out of the queue.
const requeueDelay = 50 * time.Millisecond

// serveOverflow takes tasks while all the regular slots are held, as far as slotUsage admits them.
func (w worker) serveOverflow(ctx context.Context, role contracts.Role) {
	bus.ConsumeWhen(ctx, w.Bus, role, math.MaxInt32, w.Log, w.awaitStarvation, w.takeInOverflow)
}

// awaitStarvation returns once a run that the overflow would admit may be waiting, or ctx ends.
func (w worker) awaitStarvation(ctx context.Context) {
	for ctx.Err() == nil {
		if w.slots.admits("") { // If a run without tasks is not admitted, none is.
			if active, err := w.State.ActiveRuns(ctx); err == nil && slices.ContainsFunc(active, w.slots.admits) {
				return
			}
		}
		select {
		case <-time.After(longTask / 2):
		case <-ctx.Done():
		}
	}
}

func (w worker) takeInSlot(task contracts.Task, _ bool) error {
	w.slot = w.slots.enter(w.workCtx, task.Run)
	defer w.slot.leave()
	return w.take(task)
}

func (w worker) takeInOverflow(task contracts.Task, _ bool) error {
	w.slot = w.slots.enterOverflow(task.Run)
	if w.slot == nil {
		if w.slots.hasIdleTaskOf(task.Run) { // That may last, and its many tasks must not crowd the queue meanwhile.
			return bus.RedeliverAfter(longTask)
		}
		return bus.RedeliverAfter(requeueDelay)
	}
	defer w.slot.leave()
	return w.take(task)
}
