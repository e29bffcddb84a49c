package monitor

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

const testSecret = "hunter2hunter2"

func maskTestSecret(context.Context) func(string) string {
	return strings.NewReplacer(testSecret, "[secret]").Replace
}

// fixture is a real NATS with one running run, and a process that records.
type fixture struct {
	testing.TB
	*Reader
	recorder *Recorder
	run      contracts.Run
	log      *slog.Logger
}

func newFixture(t testing.TB, keep bus.Retention, masker Masker) *fixture {
	r := &fixture{TB: t}
	b, err := bus.Embed(t.Context(), t.TempDir())
	r.check(err)
	t.Cleanup(b.Close)
	records, err := records.Open(t.Context(), b)
	r.check(err)
	r.run = contracts.Run{
		ID: "r1", Job: "job", Status: contracts.Running, Started: time.Now().UTC(),
		Steps:  []contracts.StepState{{Name: "cleaned", Kind: contracts.SQLStep}},
		Stages: []contracts.Stage{{Kind: contracts.Transform, Steps: []int{0}}},
	}
	r.check(records.CreateRun(t.Context(), r.run))
	r.recorder = NewRecorder(b, keep, masker, slog.DiscardHandler)
	t.Cleanup(r.recorder.Close)
	find := func(ctx context.Context, id string) (contracts.Run, error) {
		run, _, err := records.Run(ctx, id)
		return run, err
	}
	r.Reader, r.log = NewReader(b, records, find, r.recorder), r.recorder.Log().With("run", r.run.ID)
	return r
}

func (r *fixture) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *fixture) flush() { r.check(r.recorder.Flush(r.Context())) }

func (r *fixture) end(failure *contracts.Failure) {
	var err error
	r.run, err = r.state.UpdateRun(r.Context(), r.run.ID, func(run *contracts.Run) {
		run.Status = contracts.Failed
		run.Failure = failure
		run.Finished = time.Now().UTC()
	})
	r.check(err)
}

func (r *fixture) logs(query contracts.LogQuery) contracts.LogPage {
	r.Helper()
	page, err := r.RunLogs(r.Context(), r.run.ID, query)
	r.check(err)
	return page
}

func messages(lines []contracts.LogLine) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.Message)
	}
	return texts
}
