package coordinator

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// rig is a coordinator that reconciles only when told to.
type rig struct {
	testing.TB
	coordinator
	root string
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func newRig(t testing.TB) rig {
	r := rig{TB: t, root: t.TempDir()}
	queue, err := bus.Embed(t.Context(), t.TempDir())
	r.must(err)
	t.Cleanup(queue.Close)
	records, err := records.Open(t.Context(), queue)
	r.must(err)
	data := artifacts.New(objectstore.Objects{Own: objectstore.NewFolder(r.root)}, records)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	env := worker.Env{Bus: queue, State: records, Data: data, Tracer: noop.Tracer{}, Log: log}
	r.coordinator = coordinator{env, newTracker()}
	return r
}

func (r rig) put(key string, age time.Duration) {
	path := filepath.Join(r.root, key)
	then := time.Now().Add(-age)
	r.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, then, then)))
}

// add stores a run with an old upload and a chunk, and reconciles it.
func (r rig) add(run contracts.Run) {
	upload := contracts.NamedObject{Object: contracts.Object{Key: "uploads/" + run.ID}}
	r.put(upload.Object.Key, 2*retryWindow)
	r.put("work/"+run.ID+"/chunk", 0)
	definition, err := artifacts.Save(r.Context(), r.Data, artifacts.Kept(run.ID),
		contracts.Definition{Files: map[string][]contracts.NamedObject{"a": {upload}}})
	r.must(err)
	run.Definition = *definition
	run.Steps = []contracts.StepState{{Name: "a"}}
	run.Stages = []contracts.Stage{{Kind: contracts.Scan, Steps: []int{0}, Tasks: 1}}
	r.must(r.State.CreateRun(r.Context(), run))
	r.must(r.handleNotice(r.Context(), contracts.Notice{Run: run.ID}))
}

func (r rig) run(id string) contracts.Run {
	run, _, err := r.State.Run(r.Context(), id)
	r.must(err)
	return run
}

func TestSweepsLeaveOnlyWhatARunOrItsRetryNeeds(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	now := time.Now()
	r.add(contracts.Run{ID: "going", Status: contracts.Running})
	r.add(contracts.Run{ID: "failed", Status: contracts.Failed, Finished: now})
	r.add(contracts.Run{ID: "published", Status: contracts.Failed, Finished: now, Checkpoint: &contracts.Object{}})
	r.add(contracts.Run{ID: "forgotten", Status: contracts.Failed, Finished: now.Add(-2 * retryWindow), Checkpoint: &contracts.Object{}})
	r.add(contracts.Run{ID: "mended", Status: contracts.Failed, Finished: now, Checkpoint: &contracts.Object{}, RetriedBy: "done"})
	r.add(contracts.Run{ID: "done", Status: contracts.Succeeded, RetryOf: "mended"})
	for key, age := range map[string]time.Duration{
		"work/done/late": 0, "work/foreign/chunk": 0, "work/ancient/chunk": 2 * retryWindow,
		"uploads/new": 0, "uploads/stale": 2 * uploadLife, "uploads/.millrace-partial-new": 0, "uploads/.millrace-partial-old": 2 * uploadLife,
	} {
		r.put(key, age)
	}
	r.must(errors.Join(r.releaseHeld(ctx), r.clearUnclaimed(ctx), r.clearStrayWork(ctx)))
	uploads, _ := filepath.Glob(r.root + "/uploads/*")
	folders, _ := filepath.Glob(r.root + "/work/*")
	left := slices.Concat(uploads, folders)
	for i := range left {
		left[i] = left[i][len(r.root)+1:]
	}
	if want := []string{
		"uploads/.millrace-partial-new", "uploads/failed", "uploads/going", "uploads/new", "uploads/published", "work/foreign", "work/going", "work/published",
	}; !slices.Equal(left, want) {
		t.Errorf(" got %v\nwant %v", left, want)
	}
}

func TestARunPastItsDeadlineFails(t *testing.T) {
	r := newRig(t)
	now := time.Now()
	r.add(contracts.Run{ID: "late", Status: contracts.Running, Started: now.Add(-time.Hour), Deadline: now})
	r.add(contracts.Run{ID: "early", Status: contracts.Running, Started: now, Deadline: now.Add(time.Hour)})
	if late, early := r.run("late"), r.run("early"); late.Status != contracts.Failed || !late.Failure.TimedOut || early.Stopping() {
		t.Errorf("got %+v and %+v", late, early)
	}
}

func TestADeadlineDoesNotFailARunThatIsPublishingItsLastWrite(t *testing.T) {
	run := contracts.Run{Planned: true, Deadline: time.Now(), Stages: []contracts.Stage{
		{Kind: contracts.Publish, Tasks: 1, Next: 1, InFlight: []int{0}}, {Kind: contracts.Discard, Tasks: 1},
	}}
	enforceDeadline(&run, run.Deadline.Add(time.Hour))
	if run.Stopping() {
		t.Error(run.Failure)
	}
}

func TestTheRunOfAKilledCommandIsCancelledAtTheSecondSweep(t *testing.T) {
	r := newRig(t)
	r.add(contracts.Run{ID: "orphan", Status: contracts.Running, Owner: "killed"})
	r.add(contracts.Run{ID: "owned", Status: contracts.Running, Owner: r.Bus.ID()})
	sweeps := runSweeper{coordinator: r.coordinator}
	for _, cancelled := range []bool{false, true} {
		r.must(sweeps.stopOrphans(t.Context(), []string{"orphan", "owned"}))
		if r.run("orphan").CancelAsked != cancelled || r.run("owned").CancelAsked {
			t.Errorf("got %+v and %+v", r.run("orphan"), r.run("owned"))
		}
	}
}
