package launch_test

import (
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

var oneExec = contracts.Submission{Source: "name: j\nsteps:\n  - {name: e, exec: {connection: c, sql: x}}\n"}

// withoutWorkers starts runs that nothing advances.
func withoutWorkers(t *testing.T) launch.RunService {
	t.Parallel()
	queue, err := bus.Embed(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(queue.Close)
	records, err := records.Open(t.Context(), queue)
	must(t, err)
	data := artifacts.New(objectstore.Objects{Own: objectstore.NewFolder(t.TempDir())}, records)
	return launch.RunService{Env: worker.Env{Bus: queue, State: records, Data: data, Tracer: noop.Tracer{}, Log: slog.New(slog.DiscardHandler)}}
}

func failedRun(t *testing.T, c launch.RunService, inDoubt bool) string {
	run, err := c.Start(t.Context(), launch.Launch{Submission: oneExec})
	must(t, err)
	_, err = c.State.UpdateRun(t.Context(), run.ID, func(run *contracts.Run) {
		must(t, records.Transition(run, records.StoppedByFailure))
		run.Steps[0].InDoubt = inDoubt
	})
	must(t, err)
	return run.ID
}

func TestAStepInDoubtIsRepeatedOnlyWhenAsked(t *testing.T) {
	c := withoutWorkers(t)
	for verdict, skipped := range map[contracts.Verdict]bool{contracts.RepeatStep: false, contracts.SkipStep: true} {
		id := failedRun(t, c, true)
		if _, err := c.Retry(t.Context(), id, contracts.Retry{}); refusal.Status(err) != http.StatusConflict {
			t.Errorf("unasked: %v", err)
		}
		run, err := c.Retry(t.Context(), id, contracts.Retry{InDoubt: verdict})
		must(t, err)
		if run.InDoubt() || (run.Steps[0].DoneBy == id) != skipped {
			t.Errorf("%s: got %+v", verdict, run.Steps)
		}
		_, err = c.State.UpdateRun(t.Context(), run.ID, func(run *contracts.Run) { must(t, records.Transition(run, records.StagesCompleted)) })
		must(t, err)
	}
}

func TestCallsAtOnceMakeOneRun(t *testing.T) {
	c := withoutWorkers(t)
	failed := failedRun(t, c, false)
	tick := api.RunID(time.Now(), "tick")
	ofAnotherDate := oneExec
	ofAnotherDate.RunDate = "2020-01-01"
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			if run, err := c.Retry(t.Context(), failed, contracts.Retry{}); err != nil || run.RetryOf != failed {
				t.Errorf("got %+v, %v", run, err)
			}
		})
		calls.Go(func() {
			if run, err := c.Start(t.Context(), launch.Launch{Submission: ofAnotherDate, ID: tick}); err != nil || run.ID != tick {
				t.Errorf("got %+v, %v", run, err)
			}
		})
	}
	calls.Wait()
	if ids, err := c.State.ActiveRuns(t.Context()); err != nil || len(ids) != 3 {
		t.Errorf("got %v, %v", ids, err)
	}
}
