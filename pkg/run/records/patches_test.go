package records_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

func longRun(steps int) contracts.Run {
	run := contracts.Run{Format: contracts.Format, ID: "r", Status: contracts.Running}
	for i := range steps {
		run.Steps = append(run.Steps, contracts.StepState{Name: "step", Increment: &contracts.Increment{}})
		for range 5 {
			run.Stages = append(run.Stages, contracts.Stage{Steps: []int{i}, InFlight: []int{0, 1}})
		}
	}
	return run
}

func asJSON(t *testing.T, run contracts.Run) string {
	data, err := json.Marshal(run)
	must(t, err)
	return string(data)
}

func TestALongRunIsSavedInSmallPatchesAndReadWhole(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	queue, err := bus.Embed(ctx, t.TempDir())
	must(t, err)
	t.Cleanup(queue.Close)
	bucket, err := queue.Bucket(ctx, "millrace_runs")
	must(t, err)
	var processes [2]*records.State
	for i := range processes {
		processes[i], err = records.Open(ctx, queue)
		must(t, err)
	}
	want := longRun(60)
	// The record begins whole, as release 5210145 stored it.
	_, err = bucket.PutString(ctx, "r", asJSON(t, want))
	must(t, err)

	random := rand.New(rand.NewPCG(1, 2))
	var mark bus.Mark
	for round := range 60 {
		stage, step := random.IntN(len(want.Stages)), random.IntN(len(want.Steps))
		change := func(run *contracts.Run) {
			run.Version = round
			run.Stages[stage].InFlight = slices.DeleteFunc(run.Stages[stage].InFlight, func(index int) bool { return index == 0 })
			run.Steps[step].Increment.Base += "x"
			if round == 40 {
				run.Stages = append(run.Stages, contracts.Stage{Steps: []int{0}})
			}
		}
		state := processes[random.IntN(2)]
		stale, revision, err := state.Run(ctx, "r")
		must(t, err)
		change(&want)
		_, err = state.UpdateRun(ctx, "r", change)
		must(t, err)
		if err := state.SaveRun(ctx, stale, revision); !errors.Is(err, records.ErrConflict) {
			t.Fatalf("saving at a stale revision: %v", err)
		}
		var got contracts.Run
		must(t, processes[random.IntN(2)].RunChanges(ctx, &mark, func(run contracts.Run) { got = run }))
		if asJSON(t, got) != asJSON(t, want) {
			t.Fatalf("round %d read %s, want %s", round, asJSON(t, got), asJSON(t, want))
		}
		stored, err := bucket.Get(ctx, "r")
		must(t, err)
		if size := len(stored.Value()); size > len(asJSON(t, want))/5 {
			t.Fatalf("round %d wrote %d bytes", round, size)
		}
		if contracts.Decode(stored.Value(), new(contracts.Run)) == nil {
			t.Fatal("an older release would take the patch for a whole record")
		}
	}

	_, err = processes[0].UpdateRun(ctx, "r", func(run *contracts.Run) { run.Status = contracts.Succeeded })
	must(t, err)
	must(t, processes[0].Retire(ctx, "r"))
	want.Status = contracts.Succeeded
	stored, err := bucket.Get(ctx, "r")
	must(t, err)
	keys, err := bucket.Matching(ctx, ">")
	must(t, err)
	if string(stored.Value()) != asJSON(t, want) || len(keys) != 1 {
		t.Errorf("the ended run has the keys %q, and the record %s", keys, stored.Value())
	}
}
