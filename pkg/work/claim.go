package work

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/bus"
	"github.com/millrace-etl/millrace/pkg/state"
)

const (
	// leaseTime ends before a silent worker's message is redelivered, so the next worker need not wait.
	leaseTime = bus.AckWait - 3*time.Second
	// renewEvery also paces the progress that people see.
	renewEvery = time.Second
	// watchEvery is how soon a task learns that its run has stopped.
	watchEvery = 250 * time.Millisecond
)

// claim is one attempt's hold on a task. Only one goroutine at a time writes through it.
type claim struct {
	state    *state.State
	task     contracts.Task
	record   contracts.TaskRecord
	revision state.Revision
	progress atomic.Uint64
	// inDoubt means that an earlier attempt ended without saying what it had done.
	inDoubt bool
}

// claimTask returns nil if the task already has a result, and bus.Later if another worker is on it.
func claimTask(ctx context.Context, records *state.State, task contracts.Task) (*claim, error) {
	record, revision, err := records.Task(ctx, task)
	if err != nil || record.Result != nil {
		return nil, err
	}
	if record.Attended(time.Now()) {
		return nil, bus.Later(min(time.Until(record.LeaseUntil), leaseTime))
	}
	held := &claim{state: records, task: task, revision: revision, inDoubt: record.Attempt != "" && !record.Harmless}
	held.record = contracts.TaskRecord{Attempt: strings.ToLower(rand.Text()[:12]), Attempts: record.Attempts + 1}
	if err := held.renew(ctx); errors.Is(err, errSuperseded) {
		return nil, bus.Later(watchEvery)
	} else if err != nil {
		return nil, err
	}
	return held, nil
}

// save writes the record, unless another attempt has written since this one did.
func (c *claim) save(ctx context.Context) error {
	for {
		revision, err := c.state.SaveTask(ctx, c.task, c.record, c.revision)
		if err == nil {
			c.revision = revision
		}
		if !errors.Is(err, state.ErrConflict) {
			return err
		}
		// The conflict may be with a write of our own whose reply was lost.
		stored, revision, err := c.state.Task(ctx, c.task)
		if err != nil {
			return err
		}
		if stored.Attempt != c.record.Attempt || stored.Result != nil {
			return errSuperseded
		}
		c.revision = revision
	}
}

func (c *claim) renew(ctx context.Context) error {
	lease := time.Now().Add(leaseTime)
	before := c.record.LeaseUntil
	c.record.LeaseUntil, c.record.Progress = lease, math.Float64frombits(c.progress.Load())
	err := c.save(ctx)
	if err != nil {
		c.record.LeaseUntil = before
	}
	return err
}

func (c *claim) setProgress(share float64) { c.progress.Store(math.Float64bits(share)) }

// release lets another attempt begin at once, with the given number counted as spent.
func (c *claim) release(ctx context.Context, attempts int) error {
	c.record.LeaseUntil, c.record.Attempts = time.Time{}, attempts
	return c.save(ctx)
}

func (c *claim) commit(ctx context.Context, result contracts.TaskResult) error {
	c.record.LeaseUntil, c.record.Result = time.Time{}, &result
	return c.save(ctx)
}

// keep renews the claim until stop is called, and interrupts the work if it is lost or no longer wanted.
func (c *claim) keep(ctx context.Context, interrupt context.CancelCauseFunc) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	// Once the lease runs out another worker may start, whether or not NATS can be reached to say so.
	expiry := time.AfterFunc(time.Until(c.record.LeaseUntil), func() { interrupt(errSuperseded) })
	go func() {
		defer close(stopped)
		defer expiry.Stop()
		for renewals, looks := time.Tick(renewEvery), time.Tick(watchEvery); ; {
			select {
			case <-stopping:
				return
			case <-renewals:
				if err := c.renew(ctx); err == nil {
					expiry.Reset(time.Until(c.record.LeaseUntil))
				} else if errors.Is(err, errSuperseded) {
					interrupt(errSuperseded)
				}
			case <-looks:
				if run, _, err := c.state.Run(ctx, c.task.Run); err == nil && !run.Wants(c.task) {
					interrupt(errRunStopped)
				}
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
