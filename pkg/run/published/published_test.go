package published

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// The steps of the job that have an effect are at these positions.
const (
	cleanStep = iota + 1
	firstAppend
	secondAppend
)

const source = `name: j
params: {region: emea}
steps:
  - {name: rows, sql: "SELECT :region AS region"}
  - {name: clean, exec: {connection: c, sql: "DELETE FROM a"}}
  - {name: first, write: {from: rows, connection: c, table: a, mode: append}}
  - {name: second, write: {from: rows, connection: c, table: b, mode: append}}
`

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig plays the parts of the launcher and the coordinator, for one job and date.
type rig struct {
	rapid.TB
	Ledger
	ctx        context.Context
	date       string
	file       *jobfile.File
	definition contracts.Object
}

func newRig(t *testing.T) rig {
	t.Parallel()
	queue, err := bus.Embed(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(queue.Close)
	state, err := records.Open(t.Context(), queue)
	must(t, err)
	data := artifacts.New(objectstore.Objects{Own: objectstore.NewFolder(t.TempDir())}, state)
	return rig{TB: t, Ledger: New(state, data), ctx: t.Context(), date: "2024-01-31"}.withJob(source, nil)
}

func (r rig) withJob(text string, params map[string]string) rig {
	file, err := jobfile.Parse("job.yaml", text, jobfile.Arguments{Params: params, RunDate: r.date})
	must(r.TB, err)
	definition := contracts.Definition{Format: contracts.Format, FileName: file.Name, Source: file.Source, Job: file.Job}
	stored, err := artifacts.Save(r.ctx, r.data, artifacts.Kept("job"), definition)
	must(r.TB, err)
	r.file = file
	r.definition = *stored
	return r
}

func (r rig) newRun(id string) *contracts.Run {
	return &contracts.Run{
		ID: id, Job: "j", Version: 1, RunDate: r.date, Status: contracts.Running,
		Definition: r.definition, Steps: make([]contracts.StepState, len(r.file.Job.Steps)),
	}
}

// leftOut claims the date for a run, and returns the sorted names of the steps that it must leave out.
func (r rig) leftOut(run *contracts.Run, despiteDoubt bool) (names []string, err error) {
	done, err := r.Claim(r.ctx, r.file, run, despiteDoubt)
	for _, step := range done {
		names = append(names, step.Name)
	}
	slices.Sort(names)
	return names, err
}

// expectLeftOut checks what a run would leave out, and frees the date again.
func (r rig) expectLeftOut(run *contracts.Run, want ...string) {
	r.Helper()
	if got, err := r.leftOut(run, false); err != nil || !slices.Equal(got, want) {
		r.Fatalf("run %s leaves out %v, %v; want %v", run.ID, got, err, want)
	}
	must(r.TB, r.Release(r.ctx, run))
}

// end stores a run that has ended after some steps took effect. It does not tell the ledger.
func (r rig) end(run *contracts.Run, cause records.Cause, steps ...int) contracts.Run {
	for _, step := range steps {
		run.Steps[step].Outcome = &contracts.WriteOutcome{}
	}
	must(r.TB, records.Transition(run, cause))
	must(r.TB, r.runs.SaveRun(r.ctx, *run, 0))
	return *run
}

func TestOneOfManyRunsClaimsADate(t *testing.T) {
	r := newRig(t)
	errs := make([]error, 8)
	var calls sync.WaitGroup
	for n := range errs {
		calls.Go(func() { _, errs[n] = r.leftOut(r.newRun(fmt.Sprint(n)), false) })
	}
	calls.Wait()
	winner := slices.Index(errs, nil)
	for n, err := range errs {
		if busy, _ := errors.AsType[Busy](err); n != winner && busy.Run != fmt.Sprint(winner) {
			t.Fatalf("got %v", errs)
		}
	}
	otherDate := r.newRun("other")
	otherDate.RunDate = "2024-02-01"
	r.expectLeftOut(otherDate)
	r.expectLeftOut(r.newRun(fmt.Sprint(winner))) // the holder may claim again
	r.expectLeftOut(r.newRun("after-release"))
}

func TestAnOldClaimIsTakenOverOnlyIfItsRunNeverBegan(t *testing.T) {
	r := newRig(t)
	claimLongAgo := func(holder string) {
		_, err := r.dates.Update(r.ctx, key("j", r.date), func(record *dateRecord) error {
			*record = dateRecord{Format: contracts.Format, Holder: holder, Claimed: time.Now().Add(-2 * claimTimeout)}
			return nil
		})
		must(t, err)
	}
	claimLongAgo("stalled")
	r.expectLeftOut(r.newRun("next"))
	if err := r.runs.CreateRun(r.ctx, *r.newRun("stalled")); !errors.Is(err, records.ErrConflict) {
		t.Errorf("the stalled run can still begin: %v", err)
	}
	claimLongAgo("slow")
	must(t, r.runs.CreateRun(r.ctx, *r.newRun("slow")))
	if _, err := r.leftOut(r.newRun("next"), false); !errors.Is(err, Busy{Run: "slow"}) {
		t.Errorf("while the holder runs: %v", err)
	}
}

func TestWhatCountsAsTheSameAppend(t *testing.T) {
	r := newRig(t)
	must(t, r.Record(r.ctx, r.end(r.newRun("loaded"), records.StoppedByFailure, firstAppend)))
	// The exec before the append is left out too, as it might delete the rows.
	r.expectLeftOut(r.newRun("same"), "clean", "first")
	renamed := r.withJob(strings.Replace(source, "name: first", "name: renamed", 1), nil)
	renamed.expectLeftOut(renamed.newRun("renamed"), "clean", "renamed")
	newDefault := r.withJob(strings.Replace(source, "emea", "apac", 1), nil)
	newDefault.expectLeftOut(newDefault.newRun("new-default"), "clean", "first")
	overridden := r.withJob(source, map[string]string{"region": "apac"})
	overridden.expectLeftOut(overridden.newRun("overridden"))
	otherTable := r.withJob(strings.Replace(source, "table: a", "table: z", 1), nil)
	otherTable.expectLeftOut(otherTable.newRun("other-table"))
	again := r.newRun("again")
	again.Trigger = contracts.Trigger{Backfill: "b", Again: true}
	r.expectLeftOut(again)
}

func TestAnAppendInDoubtIsRefusedUnlessTheUserDecides(t *testing.T) {
	r := newRig(t)
	doubtful := r.newRun("doubtful")
	doubtful.Steps[firstAppend].InDoubt = true
	must(t, r.Record(r.ctx, r.end(doubtful, records.StoppedByFailure)))
	if _, err := r.leftOut(r.newRun("refused"), false); err == nil || !strings.Contains(err.Error(), "may have appended") {
		t.Fatalf("got %v", err)
	}
	retry := r.newRun("retry")
	if got, err := r.leftOut(retry, true); err != nil || len(got) > 0 {
		t.Fatalf("despite the doubt: %v, %v", got, err)
	}
	must(t, r.Record(r.ctx, r.end(retry, records.StoppedByFailure, cleanStep, firstAppend)))
	r.expectLeftOut(r.newRun("later"), "clean", "first")
}

func TestAnAppendToAnotherAddressIsRefused(t *testing.T) {
	r := newRig(t)
	before := r.newRun("before")
	before.Steps[firstAppend].Destination = &contracts.Destination{Address: "old"}
	must(t, r.Record(r.ctx, r.end(before, records.StoppedByFailure, firstAppend)))
	after := r.newRun("after")
	after.Steps[firstAppend].Destination = &contracts.Destination{Address: "new"}
	if _, err := r.leftOut(after, false); err == nil || !strings.Contains(err.Error(), "another address") {
		t.Errorf("got %v", err)
	}
}

func TestADateSucceedsOnlyByARunOfAStoredJobOrABackfill(t *testing.T) {
	r := newRig(t)
	expect := func(want bool) {
		t.Helper()
		if got, err := r.Succeeded(r.ctx, "j", r.date); err != nil || got != want {
			t.Fatalf("got %t, %v", got, err)
		}
	}
	ofAFile := r.newRun("file")
	ofAFile.Version = 0
	must(t, r.Record(r.ctx, r.end(ofAFile, records.StagesCompleted, firstAppend)))
	must(t, r.Record(r.ctx, r.end(r.newRun("failed"), records.StoppedByFailure)))
	expect(false)
	must(t, r.Record(r.ctx, r.end(r.newRun("stored"), records.StagesCompleted)))
	must(t, r.Record(r.ctx, r.end(r.newRun("failed-later"), records.StoppedByFailure)))
	expect(true)
}

// Runs stop at any step, and their ends are recorded never, once or twice.
func TestEachAppendHappensOnceForADate(t *testing.T) {
	shared := newRig(t)
	trial := 0
	rapid.Check(t, func(t *rapid.T) {
		trial++
		r := shared
		r.TB = t
		r.date = time.Unix(0, 0).UTC().AddDate(0, 0, trial).Format(time.DateOnly)
		stops := rapid.SliceOfN(rapid.IntRange(0, secondAppend), 1, 3).Draw(t, "the last step of each run")
		appended := map[int]int{}
		for n, last := range append(stops, secondAppend) {
			run := r.newRun(fmt.Sprintf("r%d-%d", trial, n))
			leftOut, err := r.leftOut(run, false)
			must(t, err)
			var done []int
			for step := cleanStep; step <= last; step++ {
				if !slices.Contains(leftOut, r.file.Job.Steps[step].Name) {
					done = append(done, step)
					appended[step]++
				}
			}
			if slices.Contains(done, cleanStep) && slices.Contains(leftOut, "first") {
				t.Fatal("the exec ran again after the append that follows it")
			}
			ended := r.end(run, records.StoppedByFailure, done...)
			for range rapid.IntRange(0, 2).Draw(t, "records") {
				must(t, r.Record(r.ctx, ended))
			}
		}
		if appended[firstAppend] != 1 || appended[secondAppend] != 1 {
			t.Fatalf("the steps took effect this often: %v", appended)
		}
	})
}
