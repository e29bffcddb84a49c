package worker_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

var task = contracts.Task{Run: "r"}

// rig is a real NATS server with one task queued for a reader.
type rig struct {
	*testing.T
	worker.Env
	notices chan contracts.Notice
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T) rig {
	t.Parallel()
	ctx := t.Context()
	queue, err := bus.Embed(ctx, t.TempDir())
	must(t, err)
	t.Cleanup(queue.Close)
	records, err := records.Open(ctx, queue)
	must(t, err)
	data := artifacts.New(objectstore.Objects{Own: objectstore.NewFolder(t.TempDir())}, records)
	definition, err := artifacts.Save(ctx, data, artifacts.Kept(task.Run), contracts.Definition{})
	must(t, err)
	must(t, records.CreateRun(ctx, contracts.Run{
		ID: task.Run, Status: contracts.Running, Definition: *definition, Steps: []contracts.StepState{{Name: "s"}},
		Stages: []contracts.Stage{{Kind: contracts.Scan, Steps: []int{0}, Tasks: 1, Next: 1, InFlight: []int{0}}},
	}))
	must(t, queue.Assign(ctx, contracts.ReaderRole, task))
	r := rig{T: t, notices: make(chan contracts.Notice, 16), Env: worker.Env{
		Bus: queue, State: records, Data: data, Tracer: noop.Tracer{}, Log: slog.New(slog.DiscardHandler), Scratch: t.TempDir(), Slots: 2,
	}}
	r.background(func(ctx context.Context) {
		bus.Consume(ctx, queue, contracts.CoordinatorRole, 1, r.Log, func(notice contracts.Notice, _ bool) error {
			r.notices <- notice
			return nil
		})
	})
	return r
}

func (r rig) background(serve func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { serve(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	r.Cleanup(stop)
	return stop
}

func (r rig) serve(handle worker.Handler) (stop func()) {
	return r.background(func(ctx context.Context) { worker.Serve(ctx, r.Env, contracts.ReaderRole, handle) })
}

// ended waits until the coordinator is told, and returns the task's record.
func (r rig) ended() contracts.TaskRecord {
	select {
	case <-r.notices:
	case <-time.After(time.Minute):
		r.Fatal("the task never ended")
	}
	record, _, err := r.State.Task(r.Context(), task)
	must(r.T, err)
	return record
}

func counted(rows int64) contracts.TaskResult { return contracts.TaskResult{Rows: []int64{rows}} }

func TestARetryableErrorIsTriedAgain(t *testing.T) {
	r := newRig(t)
	var calls atomic.Int64
	r.serve(func(context.Context, worker.Attempt) (contracts.TaskResult, error) {
		if calls.Add(1) < 3 {
			return counted(0), retryable.Mark(errors.New("down"))
		}
		return counted(7), nil
	})
	if record := r.ended(); record.Attempts != 3 || record.Result.Rows[0] != 7 {
		t.Errorf("got %+v", record)
	}
}

func TestFailures(t *testing.T) {
	for want, c := range map[string]struct {
		fail     func() error
		attempts int
	}{
		"bad data":            {func() error { return errors.New("bad data") }, 1},
		"still down":          {func() error { return retryable.Mark(errors.New("still down")) }, 5},
		"a fault in Millrace": {func() error { panic("oops") }, 1},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.serve(func(context.Context, worker.Attempt) (contracts.TaskResult, error) { return counted(1), c.fail() })
			record := r.ended()
			if failure := record.Result.Failure; record.Attempts != c.attempts || failure.Step != "s" || !strings.Contains(failure.Message, want) {
				t.Errorf("got %+v after %d attempts", failure, record.Attempts)
			}
		})
	}
}

func TestAStageOfAnUnknownKindFailsItsTask(t *testing.T) {
	r := newRig(t)
	r.begin("unheard-of", contracts.TaskRecord{})
	r.serve(worker.ByKind(worker.Handlers{contracts.Discard: succeed}))
	if failure := r.ended().Result.Failure; failure == nil || !strings.Contains(failure.Message, `kind "unheard-of"`) {
		t.Errorf("got %+v", failure)
	}
}

func TestAMessageForAFinishedTaskOnlyRepeatsTheNotice(t *testing.T) {
	r := newRig(t)
	_, err := r.State.SaveTask(t.Context(), task, contracts.TaskRecord{Result: new(counted(7))}, 0)
	must(t, err)
	r.serve(func(context.Context, worker.Attempt) (contracts.TaskResult, error) {
		t.Error("the task was done again")
		return counted(8), nil
	})
	if record := r.ended(); record.Result.Rows[0] != 7 {
		t.Errorf("got %+v", record.Result)
	}
}

func TestAnAttemptThatLostItsClaimRecordsNothing(t *testing.T) {
	r := newRig(t)
	overtaken := make(chan struct{})
	stop := r.serve(func(ctx context.Context, _ worker.Attempt) (contracts.TaskResult, error) {
		defer close(overtaken)
		for err := records.ErrConflict; errors.Is(err, records.ErrConflict); {
			_, revision, _ := r.State.Task(ctx, task)
			_, err = r.State.SaveTask(ctx, task, contracts.TaskRecord{Attempt: "other", Result: new(counted(7))}, revision)
		}
		return counted(8), nil
	})
	<-overtaken
	stop()
	if record, _, err := r.State.Task(t.Context(), task); err != nil || record.Attempt != "other" || record.Result.Rows[0] != 7 {
		t.Errorf("got %+v, %v", record, err)
	}
}

func TestOnlyItsOwnersWorkersDoARun(t *testing.T) {
	r := newRig(t)
	_, err := r.State.UpdateRun(t.Context(), task.Run, func(run *contracts.Run) { run.Owner = "command" })
	must(t, err)
	for rows, owner := range []string{"", "another", "command"} {
		r.Owner = owner
		r.serve(func(context.Context, worker.Attempt) (contracts.TaskResult, error) { return counted(int64(rows)), nil })
	}
	if record := r.ended(); record.Result.Rows[0] != 2 {
		t.Errorf("got %+v", record.Result)
	}
}

func blocking(begun chan struct{}) worker.Handler {
	return func(ctx context.Context, _ worker.Attempt) (contracts.TaskResult, error) {
		close(begun)
		<-ctx.Done()
		return counted(0), ctx.Err()
	}
}

func TestAShutdownHandsTheTaskOnAndCostsNoAttempt(t *testing.T) {
	r := newRig(t)
	begun := make(chan struct{})
	stop := r.serve(blocking(begun))
	<-begun
	stop()
	r.serve(func(context.Context, worker.Attempt) (contracts.TaskResult, error) { return counted(7), nil })
	if record := r.ended(); record.Attempts != 1 || record.Result.Rows[0] != 7 {
		t.Errorf("got %+v", record)
	}
}

func TestACancelInterruptsTheTask(t *testing.T) {
	r := newRig(t)
	begun := make(chan struct{})
	r.serve(blocking(begun))
	<-begun
	_, err := r.State.UpdateRun(t.Context(), task.Run, func(run *contracts.Run) { run.CancelAsked = true })
	must(t, err)
	if record := r.ended(); !record.Result.Abandoned {
		t.Errorf("got %+v", record.Result)
	}
}
