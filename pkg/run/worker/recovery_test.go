package worker_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// begin makes the task one of a kind, with the record that earlier attempts left.
func (r rig) begin(kind contracts.StageKind, left contracts.TaskRecord) {
	_, err := r.State.UpdateRun(r.Context(), task.Run, func(run *contracts.Run) {
		run.Stages[0].Kind = kind
		run.Stages = append(run.Stages, contracts.Stage{Kind: contracts.Discard, Steps: []int{0}, Tasks: 1})
	})
	must(r.T, err)
	_, err = r.State.SaveTask(r.Context(), task, left, 0)
	must(r.T, err)
}

// addRun queues tasks of another run, each with the same record.
func (r rig) addRun(id string, tasks int, left contracts.TaskRecord) {
	run, _, err := r.State.Run(r.Context(), task.Run)
	must(r.T, err)
	run.ID = id
	run.Stages[0].InFlight = nil
	for index := range tasks {
		run.Stages[0].InFlight = append(run.Stages[0].InFlight, index)
	}
	must(r.T, r.State.CreateRun(r.Context(), run))
	for _, added := range run.InFlight() {
		_, err = r.State.SaveTask(r.Context(), added, left, 0)
		must(r.T, errors.Join(err, r.Bus.Assign(r.Context(), contracts.ReaderRole, added)))
	}
}

func succeed(context.Context, worker.Attempt) (contracts.TaskResult, error) { return counted(7), nil }

func failOnce(err error) worker.Handler {
	var failed atomic.Bool
	return func(context.Context, worker.Attempt) (contracts.TaskResult, error) {
		if failed.Swap(true) {
			return counted(7), nil
		}
		return counted(0), err
	}
}

// killed is the record of an attempt whose worker has left NATS, after some earlier deaths.
func killed(deaths int, lease time.Duration) contracts.TaskRecord {
	return contracts.TaskRecord{Attempt: "dead", Worker: "gone", Deaths: deaths, LeaseUntil: time.Now().Add(lease)}
}

func TestWhatATaskOutlives(t *testing.T) {
	down := errors.New("down")
	for name, c := range map[string]struct {
		kind    contracts.StageKind
		left    contracts.TaskRecord
		handle  worker.Handler
		failure string
		inDoubt bool
	}{
		"twelve deaths, without waiting for the lease": {kind: contracts.Scan, left: killed(11, time.Hour), handle: succeed},
		"not thirteen":                {kind: contracts.Scan, left: killed(12, time.Hour), handle: succeed, failure: "died or lost touch in 13 attempts"},
		"a fault after many deaths":   {kind: contracts.Scan, left: killed(11, 0), handle: failOnce(retryable.Mark(down))},
		"an outage after many faults": {kind: contracts.Scan, left: contracts.TaskRecord{Faults: 4}, handle: failOnce(retryable.Outage(down))},
		"no endless outage": {kind: contracts.Scan, left: contracts.TaskRecord{Outages: 449}, handle: failOnce(retryable.Outage(down)),
			failure: "down"},
		"a target's restart":                {kind: contracts.Insert, left: contracts.TaskRecord{Faults: 4}, handle: failOnce(retryable.Mark(down))},
		"a full disk":                       {kind: contracts.Publish, handle: failOnce(&fs.PathError{Op: "write", Err: syscall.ENOSPC})},
		"a full disk in DuckDB":             {kind: contracts.Transform, handle: failOnce(errors.New("IO Error: No space left on device"))},
		"no death in an exec":               {kind: contracts.Execute, left: killed(0, 0), handle: succeed, failure: "never repeated unasked", inDoubt: true},
		"no broken publish":                 {kind: contracts.Publish, handle: failOnce(down), failure: "down", inDoubt: true},
		"no publish that changed no target": {kind: contracts.Publish, handle: failOnce(fmt.Errorf("down: %w", connector.ErrUnchanged)), failure: "down"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.begin(c.kind, c.left)
			r.serve(c.handle)
			result := r.ended().Result
			if (result.Failure == nil) != (c.failure == "") || result.InDoubt != c.inDoubt || c.failure != "" && !strings.Contains(result.Failure.Message, c.failure) {
				t.Errorf("got %+v, %+v", result, result.Failure)
			}
		})
	}
}

func TestAPublishWaitsForTheLeaseOfAWorkerThatLeft(t *testing.T) {
	r := newRig(t)
	left := killed(0, time.Second)
	r.begin(contracts.Publish, left)
	r.serve(func(context.Context, worker.Attempt) (contracts.TaskResult, error) {
		if time.Now().Before(left.LeaseUntil) {
			t.Error("two attempts may have published at once")
		}
		return counted(7), nil
	})
	r.ended()
}

func TestTasksThatMayKillTheirWorkerRunOneAtATime(t *testing.T) {
	r := newRig(t)
	r.begin(contracts.Scan, killed(1, 0))
	r.addRun("other", 2, killed(1, 0))
	var running atomic.Int64
	r.serve(func(context.Context, worker.Attempt) (contracts.TaskResult, error) {
		if running.Add(1) > 1 {
			t.Error("two suspects ran at once")
		}
		time.Sleep(100 * time.Millisecond)
		running.Add(-1)
		return counted(7), nil
	})
	for range 3 {
		r.ended()
	}
}

func TestLongTasksInEverySlotDoNotStarveAnotherRun(t *testing.T) {
	r := newRig(t)
	begun := make(chan struct{}, 8)
	r.addRun("huge", cap(begun), contracts.TaskRecord{})
	r.serve(func(ctx context.Context, attempt worker.Attempt) (contracts.TaskResult, error) {
		if attempt.Run == "huge" {
			begun <- struct{}{}
			<-ctx.Done()
		}
		return counted(7), ctx.Err()
	})
	r.ended()
	for range r.Slots {
		<-begun
	}
	r.addRun("small", 3, contracts.TaskRecord{})
	for range 3 {
		r.ended()
	}
	if len(begun) > 0 {
		t.Error("the huge run took the overflow slot")
	}
}

func TestStagingOfALostAttemptIsDiscardedAgainUntilThatWorks(t *testing.T) {
	r := newRig(t)
	discards := make(chan error)
	r.begin(contracts.Insert, killed(0, 0))
	stop := r.serve(func(_ context.Context, attempt worker.Attempt) (contracts.TaskResult, error) {
		if attempt.Kind() == contracts.Discard {
			return counted(0), <-discards
		}
		return counted(7), nil
	})
	r.ended()
	for _, outcome := range []error{errors.New("down"), nil} {
		requested, err := r.State.RequestedDiscards(t.Context())
		must(t, err)
		if len(requested) != 1 {
			t.Fatalf("got %v", requested)
		}
		if outcome != nil {
			requested[0].DiscardRequest += 100 // a repeat of the very same message would be dropped
		}
		must(t, r.Bus.Assign(t.Context(), contracts.ReaderRole, requested[0]))
		discards <- outcome
	}
	stop()
	if requested, err := r.State.RequestedDiscards(t.Context()); err != nil || len(requested) > 0 {
		t.Errorf("got %v, %v", requested, err)
	}
}

func TestAPrepareThatEndsAfterAnotherAttemptAsksForADiscard(t *testing.T) {
	r := newRig(t)
	r.begin(contracts.Prepare, contracts.TaskRecord{})
	returned := make(chan struct{})
	stop := r.serve(func(ctx context.Context, _ worker.Attempt) (contracts.TaskResult, error) {
		defer close(returned)
		_, err := r.State.UpdateRun(ctx, task.Run, func(run *contracts.Run) {
			run.Stages[0].InFlight = nil
			run.Stages[0].Next = run.Stages[0].Tasks
		})
		return counted(0), errors.Join(err, worker.ErrSuperseded)
	})
	<-returned
	stop()
	if requested, err := r.State.RequestedDiscards(t.Context()); err != nil || len(requested) != 1 {
		t.Errorf("got %v, %v", requested, err)
	}
}
