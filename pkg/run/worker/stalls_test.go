package worker_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

var silentPeer = stall.Peer{Name: "the peer", LikelyCause: "it is asleep", IdleAfter: time.Millisecond}

func (r rig) setStallTimeout(timeout contracts.Duration) {
	definition, err := artifacts.Save(r.Context(), r.Data, artifacts.Kept(task.Run), contracts.Definition{Job: contracts.Job{StallTimeout: timeout}})
	must(r.T, err)
	_, err = r.State.UpdateRun(r.Context(), task.Run, func(run *contracts.Run) { run.Definition = *definition })
	must(r.T, err)
}

func (r rig) warnings() []string {
	run, _, err := r.State.Run(r.Context(), task.Run)
	must(r.T, err)
	return run.Warnings
}

func watching(work func(context.Context) error) worker.Handler {
	return func(ctx context.Context, _ worker.Attempt) (contracts.TaskResult, error) {
		return counted(7), stall.Watch(ctx, silentPeer, work)
	}
}

func TestWaitingTasksHoldUpNoRunAndWakeInTurn(t *testing.T) {
	const waiting = 12
	r := newRig(t)
	begun := make(chan struct{}, waiting)
	unlocked := make(chan struct{})
	var working atomic.Int64
	waitForLock := watching(func(ctx context.Context) error {
		begun <- struct{}{}
		select {
		case <-unlocked:
		case <-ctx.Done():
			return ctx.Err()
		}
		stall.AddProbe(ctx, func(context.Context) stall.Activity { return stall.Activity{Working: true} })
		stall.Proceed(ctx)
		if at := working.Add(1); at > int64(r.Slots)+1 {
			t.Errorf("%d tasks work at once", at)
		}
		time.Sleep(10 * time.Millisecond)
		working.Add(-1)
		return nil
	})
	r.serve(func(ctx context.Context, attempt worker.Attempt) (contracts.TaskResult, error) {
		if strings.HasPrefix(attempt.Run, "locked") {
			return waitForLock(ctx, attempt)
		}
		return counted(7), nil
	})
	r.ended()
	for i := range waiting {
		r.addRun(fmt.Sprint("locked", i), 1, contracts.TaskRecord{})
	}
	r.addRun("other", 3, contracts.TaskRecord{})
	for range 3 {
		r.ended()
	}
	for range waiting {
		<-begun
	}
	close(unlocked)
	for range waiting {
		r.ended()
	}
}

func TestASilentReadIsWarnedOfAndStopped(t *testing.T) {
	r := newRig(t)
	r.setStallTimeout("400ms")
	r.serve(watching(func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}))
	record := r.ended()
	if failure := record.Result.Failure; record.Attempts != 1 || failure == nil ||
		!strings.Contains(failure.Message, "the peer sent nothing for 400ms, which is the job's `stall_timeout`: it is asleep") {
		t.Errorf("got %+v after %d attempts", failure, record.Attempts)
	}
	want := []string{`step "s" has waited 200ms for the peer: it is asleep; it fails after a wait of 400ms (` + "`stall_timeout`)"}
	if got := r.warnings(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAPeerThatIsWorkingIsWaitedFor(t *testing.T) {
	r := newRig(t)
	r.setStallTimeout("400ms")
	r.serve(watching(func(ctx context.Context) error {
		stall.AddProbe(ctx, func(context.Context) stall.Activity { return stall.Activity{Working: true} })
		time.Sleep(time.Second)
		return ctx.Err()
	}))
	if failure := r.ended().Result.Failure; failure != nil || len(r.warnings()) > 0 {
		t.Errorf("got %+v and %q", failure, r.warnings())
	}
}

func TestASilentExecIsWarnedOfButNotStopped(t *testing.T) {
	r := newRig(t)
	r.begin(contracts.Execute, contracts.TaskRecord{})
	r.setStallTimeout("200ms")
	r.serve(watching(func(ctx context.Context) error {
		for len(r.warnings()) == 0 {
			time.Sleep(50 * time.Millisecond)
		}
		time.Sleep(500 * time.Millisecond)
		return ctx.Err()
	}))
	if failure := r.ended().Result.Failure; failure != nil {
		t.Errorf("got %+v", failure)
	}
}
