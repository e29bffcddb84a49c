package schedule_test

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/history"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/schedule"
)

// rig is a real NATS and store under a clock of the test's. It has no workers: the test ends the runs.
type rig struct {
	*testing.T
	*schedule.Service // as the API has it
	runs              launch.RunService
	clock             atomic.Int64
	schedulers        []*schedule.Service
	since             time.Time
}

func newRig(t *testing.T, now string) *rig {
	t.Parallel()
	r := &rig{T: t}
	queue, err := bus.Embed(t.Context(), t.TempDir())
	r.must(err)
	t.Cleanup(queue.Close)
	records, err := records.Open(t.Context(), queue)
	r.must(err)
	r.runs.Env = worker.Env{
		Bus: queue, State: records, Data: artifacts.New(objectstore.Objects{Own: objectstore.NewFolder(t.TempDir())}, records),
		Tracer: noop.NewTracerProvider().Tracer(""), Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	r.Service = r.process()
	r.restart(now)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) process() *schedule.Service {
	service := schedule.New(r.runs, history.New(r.runs.State, r.runs.Data.Objects.Own, r.runs.Log))
	service.Now = func() time.Time { return time.Unix(0, r.clock.Load()).UTC() }
	return service
}

func (r *rig) set(now string) {
	moment, err := time.Parse(time.DateTime, now)
	r.must(err)
	r.clock.Store(moment.UnixNano())
}

// restart replaces the three schedulers with new ones, at a moment in UTC.
func (r *rig) restart(now string) {
	r.set(now)
	r.schedulers = []*schedule.Service{r.process(), r.process(), r.process()}
	r.since = r.Now()
}

// look has all schedulers look at once.
func (r *rig) look() {
	var looks sync.WaitGroup
	for _, scheduler := range r.schedulers {
		looks.Go(func() {
			if err := scheduler.StartDue(r.Context(), r.since); err != nil {
				r.Error(err)
			}
		})
	}
	looks.Wait()
}

func (r *rig) at(now string) {
	r.set(now)
	r.look()
}

const (
	selects = "\nsteps: [{name: rows, sql: 'SELECT 1 AS n'}]"
	appends = `
steps:
  - {name: rows, sql: 'SELECT 1 AS n'}
  - {name: clear, exec: {connection: w, sql: 'DELETE FROM t WHERE d = :run_date'}}
  - {name: load, write: {from: rows, connection: w, table: t, mode: append}}
  - {name: copy, write: {from: rows, connection: w, table: u, mode: append}}`
)

func (r *rig) save(name, text string) {
	r.Helper()
	_, err := r.SaveJob(r.Context(), name, contracts.JobSave{Source: "name: " + name + "\n" + text})
	r.must(err)
}

func (r *rig) activate(name, text string) contracts.JobStarted {
	r.Helper()
	r.save(name, text)
	started, err := r.ActivateJob(r.Context(), name)
	r.must(err)
	return started
}

// all returns the runs in the order in which they started.
func (r *rig) all(status contracts.Status) (runs []contracts.Run) {
	page, err := r.ListRuns(r.Context(), contracts.RunQuery{Status: string(status), Sort: "started", Paging: contracts.Paging{Limit: contracts.MaxPage}})
	r.must(err)
	for _, line := range page.Items {
		if line.Waits != "" { // It has no record yet.
			continue
		}
		run, _, err := r.runs.State.Run(r.Context(), line.ID)
		r.must(err)
		runs = append(runs, run)
	}
	return runs
}

// going returns the one run that has not ended.
func (r *rig) going() contracts.Run {
	r.Helper()
	runs := r.all(contracts.Running)
	if len(runs) != 1 {
		r.Fatalf("%d runs are going, want 1", len(runs))
	}
	return runs[0]
}

// end does what a coordinator would, up to telling the ledger. A run that fails has done the steps named.
func (r *rig) end(id string, status contracts.Status, done ...string) contracts.Run {
	run, err := r.runs.State.UpdateRun(r.Context(), id, func(run *contracts.Run) {
		run.Status = status
		run.Finished = r.Now()
		if status == contracts.Failed && run.Failure == nil {
			run.Failure = &contracts.Failure{Message: "broken"}
		}
		for i, step := range run.Steps {
			if step.Kind.HasEffect() && step.DoneBy == "" {
				run.Steps[i].InDoubt = slices.Contains(done, step.Name+"?")
				if status == contracts.Succeeded || slices.Contains(done, step.Name) {
					run.Steps[i].Outcome = &contracts.WriteOutcome{}
				}
			}
		}
	})
	r.must(err)
	return run
}

func (r *rig) finish(id string, status contracts.Status, done ...string) {
	r.must(published.New(r.runs.State, r.runs.Data).Record(r.Context(), r.end(id, status, done...)))
	r.must(r.runs.State.Retire(r.Context(), id))
	r.look()
}

// drain lets runs succeed until none is left, and returns their ticks and dates.
func (r *rig) drain() string {
	r.Helper()
	var ticks []string
	for len(r.all(contracts.Running)) > 0 {
		run := r.going()
		ticks = append(ticks, run.Trigger.Tick.Format("02T15:04")+"="+run.RunDate[8:])
		r.finish(run.ID, contracts.Succeeded)
	}
	return strings.Join(ticks, " ")
}

func (r *rig) want(got, want string) {
	r.Helper()
	if got != want {
		r.Errorf("got %q, want %q", got, want)
	}
}

func (r *rig) refused(err error, words string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		r.Errorf("got %v, want an error with %q", err, words)
	}
}

func (r *rig) waits(name string) string {
	job, err := r.Job(r.Context(), name)
	r.must(err)
	return job.Waits
}

// effects names the steps other than queries that a run does not leave out.
func effects(run contracts.Run) string {
	var names []string
	for _, step := range run.Steps {
		if step.Kind != contracts.SQLStep && step.DoneBy == "" {
			names = append(names, step.Name)
		}
	}
	return strings.Join(names, " ")
}
