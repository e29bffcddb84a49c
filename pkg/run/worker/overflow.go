package worker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

const (
	// longTask is how long a task must have held its slot before the overflow slot opens.
	longTask = 500 * time.Millisecond
	// requeueDelay is how long a task that the overflow slot declines stays out of the queue.
	requeueDelay = 50 * time.Millisecond
)

// slotUsage tracks the tasks in a worker's slots, so that long tasks cannot starve another run. While all
// slots are taken and one task has run for long, one overflow slot takes tasks of the runs that hold no slot.
type slotUsage struct {
	mutex sync.Mutex
	since map[*contracts.Task]time.Time
}

func (o *slotUsage) enter(task contracts.Task) (leave func()) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.since[&task] = time.Now()
	return func() {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		delete(o.since, &task)
	}
}

func (o *slotUsage) hasNoTaskOf(run string) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for task := range o.since {
		if task.Run == run {
			return false
		}
	}
	return true
}

func (o *slotUsage) blocked(slots int) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if len(o.since) < slots {
		return false
	}
	oldest := slices.MinFunc(slices.Collect(maps.Values(o.since)), time.Time.Compare)
	return time.Since(oldest) > longTask
}

// awaitStarvation returns once another run may be waiting behind long tasks, or ctx ends.
func (w worker) awaitStarvation(ctx context.Context) {
	for ctx.Err() == nil {
		if w.slots.blocked(w.Slots) {
			if active, err := w.State.ActiveRuns(ctx); err == nil && slices.ContainsFunc(active, w.slots.hasNoTaskOf) {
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
	leave := w.slots.enter(task)
	defer leave()
	return w.take(task)
}

func (w worker) takeInOverflowSlot(task contracts.Task, _ bool) error {
	if !w.slots.hasNoTaskOf(task.Run) {
		return bus.RedeliverAfter(requeueDelay)
	}
	return w.take(task)
}
