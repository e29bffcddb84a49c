package records_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *records.State {
	t.Parallel()
	queue, err := bus.Embed(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(queue.Close)
	state, err := records.Open(t.Context(), queue)
	must(t, err)
	return state
}

// together calls do from 8 goroutines, and waits for them.
func together(do func(n int)) {
	var calls sync.WaitGroup
	for n := range 8 {
		calls.Go(func() { do(n) })
	}
	calls.Wait()
}

func TestARunIsSavedOnlyAtTheRevisionThatWasRead(t *testing.T) {
	state := open(t)
	ctx := t.Context()
	must(t, state.CreateRun(ctx, contracts.Run{ID: "r", Job: "first"}))
	if err := state.CreateRun(ctx, contracts.Run{ID: "r", Job: "second"}); !errors.Is(err, records.ErrConflict) {
		t.Fatalf("creating it twice: %v", err)
	}
	run, revision, err := state.Run(ctx, "r")
	must(t, err)
	run.Version = 1
	must(t, state.SaveRun(ctx, run, revision))
	run.Version = 2
	if err := state.SaveRun(ctx, run, revision); !errors.Is(err, records.ErrConflict) {
		t.Fatalf("saving at a stale revision: %v", err)
	}
	if run, _, err := state.Run(ctx, "r"); err != nil || run.Job != "first" || run.Version != 1 {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestOnlyARunsIdFindsARun(t *testing.T) {
	state := open(t)
	must(t, records.KeptTable[contracts.Run](state, "date.").Put(t.Context(), "j", contracts.Run{Format: contracts.Format}, 0))
	for _, id := range []string{"absent", "date.j", "", "*", "a b"} {
		if _, _, err := state.Run(t.Context(), id); !errors.Is(err, records.ErrNoRun) {
			t.Errorf("%q: %v", id, err)
		}
	}
}

func TestUpdatesOfARunAreNeverLostAndStopAtItsEnd(t *testing.T) {
	state := open(t)
	must(t, state.CreateRun(t.Context(), contracts.Run{ID: "r", Status: contracts.Running}))
	count := func(int) {
		if _, err := state.UpdateRun(t.Context(), "r", func(run *contracts.Run) { run.Version++ }); err != nil {
			t.Error(err)
		}
	}
	together(count)
	_, err := state.UpdateRun(t.Context(), "r", func(run *contracts.Run) { must(t, records.Transition(run, records.StagesCompleted)) })
	must(t, err)
	together(count)
	if run, _, err := state.Run(t.Context(), "r"); err != nil || run.Version != 8 || run.Status != contracts.Succeeded {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestLastRetryFollowsTheRetriesThatExist(t *testing.T) {
	state := open(t)
	for id, next := range map[string]string{"a": "b", "b": "c", "c": "uncreated"} {
		must(t, state.CreateRun(t.Context(), contracts.Run{ID: id, RetriedBy: next}))
	}
	for until, want := range map[string]string{"": "c", "b": "b"} {
		if last, _, err := state.LastRetry(t.Context(), "a", until); err != nil || last.ID != want {
			t.Errorf("until %q: got %q, %v", until, last.ID, err)
		}
	}
}

func TestOneWorkerClaimsATaskAndRetiringForgetsOnlyItsOwnRun(t *testing.T) {
	state := open(t)
	ctx := t.Context()
	for _, id := range []string{"r", "r2"} {
		must(t, state.CreateRun(ctx, contracts.Run{ID: id}))
		var winners atomic.Int32
		together(func(n int) {
			_, err := state.SaveTask(ctx, contracts.Task{Run: id}, contracts.TaskRecord{Attempt: fmt.Sprint(n)}, 0)
			if err == nil {
				winners.Add(1)
			} else if !errors.Is(err, records.ErrConflict) {
				t.Error(err)
			}
		})
		if winners.Load() != 1 {
			t.Fatalf("%d workers claimed the task", winners.Load())
		}
	}
	must(t, state.Retire(ctx, "r"))
	if active, err := state.ActiveRuns(ctx); err != nil || !slices.Equal(active, []string{"r2"}) {
		t.Errorf("active: %v, %v", active, err)
	}
	for id, kept := range map[string]bool{"r": false, "r2": true} {
		if _, revision, err := state.Task(ctx, contracts.Task{Run: id}); err != nil || (revision != 0) != kept {
			t.Errorf("the task of %s: revision %d, %v", id, revision, err)
		}
	}
}

func TestClearingADiscardRequestKeepsALaterOne(t *testing.T) {
	state := open(t)
	ctx := t.Context()
	run := &contracts.Run{ID: "r", Stages: []contracts.Stage{{Kind: contracts.Publish, Steps: []int{0}}, {Kind: contracts.Discard, Steps: []int{0}}}}
	requests := func(want int) []contracts.Task {
		t.Helper()
		tasks, err := state.RequestedDiscards(ctx)
		if err != nil || len(tasks) != want || want > 0 && (tasks[0].Run != "r" || tasks[0].Stage != 1) {
			t.Fatalf("got %+v, %v", tasks, err)
		}
		return tasks
	}
	must(t, state.RequestDiscard(ctx, run, 0))
	first := requests(1)[0]
	must(t, state.RequestDiscard(ctx, run, 0))
	must(t, state.ClearDiscardRequest(ctx, first))
	must(t, state.ClearDiscardRequest(ctx, requests(1)[0]))
	requests(0)
}

func writingRun(id string, publish contracts.Stage) contracts.Run {
	publish.Kind = contracts.Publish
	publish.Steps = []int{0}
	return contracts.Run{ID: id, Status: contracts.Running, Stages: []contracts.Stage{publish}}
}

func TestATableIsLockedWhileItsHolderMayYetPublish(t *testing.T) {
	state := open(t)
	publishing := contracts.Stage{Next: 1, InFlight: []int{0}}
	for name, c := range map[string]struct {
		publish                     contracts.Stage
		paused, ended, gone, locked bool
	}{
		"sealing":           {locked: true},
		"publishing":        {publish: publishing, locked: true},
		"paused-publishing": {publish: publishing, paused: true, locked: true},
		"paused-sealing":    {paused: true},
		"published":         {publish: contracts.Stage{Next: 1}},
		"ended":             {ended: true},
		"deleted":           {gone: true},
	} {
		holder := writingRun(name, c.publish)
		holder.Paused = c.paused
		if c.ended {
			must(t, records.Transition(&holder, records.StoppedByFailure))
		}
		if !c.gone {
			must(t, state.CreateRun(t.Context(), holder))
		}
		table := contracts.Destination{System: "clickhouse", Table: name}
		for _, step := range []int{1, 0, 0} { // a run may lock again, for the same step or another
			if other, err := state.LockTarget(t.Context(), table, name, step); err != nil || other != "" {
				t.Fatalf("%s: its own lock: %q, %v", name, other, err)
			}
		}
		respelled := contracts.Destination{System: "clickhouse", Address: "elsewhere", Table: "db.`" + strings.ToUpper(name) + "`"}
		if other, err := state.LockTarget(t.Context(), respelled, "next", 0); err != nil || (other == name) != c.locked {
			t.Errorf("%s: held by %q, %v", name, other, err)
		}
	}
}

func TestOneOfManyRunsGetsATablesLock(t *testing.T) {
	state := open(t)
	holders := make([]string, 8)
	for n := range holders {
		must(t, state.CreateRun(t.Context(), writingRun(fmt.Sprint(n), contracts.Stage{})))
	}
	together(func(n int) {
		holder, err := state.LockTarget(t.Context(), contracts.Destination{System: "lake", Table: "t"}, fmt.Sprint(n), 0)
		if err != nil {
			t.Error(err)
		}
		holders[n] = holder
	})
	winner := slices.Index(holders, "")
	for n, holder := range holders {
		if n != winner && holder != fmt.Sprint(winner) {
			t.Fatalf("the runs were told of these holders: %q", holders)
		}
	}
}

type counter struct {
	Format int `json:"format"`
	N      int `json:"n"`
}

func TestUpdatesOfATableAreNeverLostAndSaveOnlyChanges(t *testing.T) {
	table := records.LiveTable[counter](open(t), "counter.")
	together(func(int) {
		_, err := table.Update(t.Context(), "k", func(c *counter) error {
			*c = counter{Format: contracts.Format, N: c.N + 1}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
	_, before, err := table.Get(t.Context(), "k")
	must(t, err)
	_, err = table.Update(t.Context(), "k", func(*counter) error { return nil })
	must(t, err)
	refused := errors.New("refused")
	_, err = table.Update(t.Context(), "k", func(c *counter) error {
		c.N = 0
		return refused
	})
	if !errors.Is(err, refused) {
		t.Errorf("a change that fails: %v", err)
	}
	if got, after, err := table.Get(t.Context(), "k"); err != nil || got.N != 8 || after != before {
		t.Errorf("got %+v at revision %d, %v; want 8 at %d", got, after, err, before)
	}
}

func TestATableAndItsMirrorBehaveLikeAMap(t *testing.T) {
	state := open(t)
	ctx := t.Context()
	tables := 0 // they share a bucket, so each also shows that it sees none of the earlier ones' records
	rapid.Check(t, func(t *rapid.T) {
		tables++
		table := records.LiveTable[counter](state, fmt.Sprintf("t%d.", tables))
		mirror := records.NewMirror(table, func(c counter) bool { return c.N > 0 })
		model := map[string]counter{}
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			key := rapid.SampledFrom([]string{"a", "b", "b.c"}).Draw(t, "key")
			value := counter{Format: contracts.Format, N: rapid.IntRange(0, 2).Draw(t, "n")}
			stored, revision, err := table.Get(ctx, key)
			if err != nil || stored != model[key] {
				t.Fatalf("%s: got %v, %v; want %v", key, stored, err, model[key])
			}
			if revision != 0 && rapid.Bool().Draw(t, "stale") {
				if err := table.Put(ctx, key, value, revision-1); !errors.Is(err, records.ErrConflict) {
					t.Fatalf("a put at a stale revision: %v", err)
				}
			} else {
				must(t, table.Put(ctx, key, value, revision))
				model[key] = value
			}
			want := maps.Clone(model)
			maps.DeleteFunc(want, func(_ string, c counter) bool { return c.N == 0 })
			if got, err := mirror.All(ctx); err != nil || !maps.Equal(got, want) {
				t.Fatalf("the mirror has %v, %v; want %v", got, err, want)
			}
		}
		must(t, table.Erase(ctx, "b"))
		delete(model, "b")
		if keys, err := table.Keys(ctx, ">"); err != nil || !slices.Equal(keys, slices.Sorted(maps.Keys(model))) {
			t.Fatalf("keys: got %v, %v; want those of %v", keys, err, model)
		}
	})
}
