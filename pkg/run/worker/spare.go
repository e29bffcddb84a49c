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
	// longTask is how long a task must have held its slot for the spare to open.
	longTask = 500 * time.Millisecond
	// passOver is how long a task that the spare slot turns down stays out of the queue.
	passOver = 50 * time.Millisecond
)

// occupancy knows what a worker's slots hold. While they are all taken and one has been for long, a
// spare slot takes tasks of the runs that have none of them. So long tasks cannot starve another run.
type occupancy struct {
	mutex sync.Mutex
	since map[*contracts.Task]time.Time
}

func (o *occupancy) enter(task contracts.Task) (leave func()) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.since[&task] = time.Now()
	return func() {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		delete(o.since, &task)
	}
}

func (o *occupancy) lacks(run string) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return !slices.ContainsFunc(slices.Collect(maps.Keys(o.since)), func(task *contracts.Task) bool { return task.Run == run })
}

func (o *occupancy) blocked(slots int) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return len(o.since) >= slots && time.Since(slices.MinFunc(slices.Collect(maps.Values(o.since)), time.Time.Compare)) > longTask
}

// awaitNeed returns once another run may be waiting behind long tasks, or ctx ends.
func (w worker) awaitNeed(ctx context.Context) {
	for ctx.Err() == nil {
		if w.slots.blocked(w.Slots) {
			if active, err := w.State.ActiveRuns(ctx); err == nil && slices.ContainsFunc(active, w.slots.lacks) {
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
	defer w.slots.enter(task)()
	return w.take(task)
}

func (w worker) takeInSpare(task contracts.Task, _ bool) error {
	if !w.slots.lacks(task.Run) {
		return bus.Later(passOver)
	}
	return w.take(task)
}
