package coordinator

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// drawRun plans a random job whose steps all have the one column `a`.
func drawRun(t *rapid.T) *contracts.Run {
	source := "name: j\nsteps:\n  - {name: s0, read: {file: f}}\n"
	tables := []string{"s0"}
	read := contracts.Manifest{Schema: contracts.Schema{{Name: "a", Type: contracts.Of(contracts.Int)}}}
	if rapid.Bool().Draw(t, "deferred") {
		read.Deferred = &contracts.Deferred{}
	}
	for i := range rapid.IntRange(1, 6).Draw(t, "steps") {
		name := fmt.Sprint("s", i+1)
		from := rapid.SampledFrom(tables).Draw(t, "from")
		body := rapid.SampledFrom([]string{
			"sql: SELECT a FROM %s", "sql: SELECT DISTINCT a FROM %s", "write: {from: %s, connection: c, table: t, mode: append}",
			"sql: SELECT x.a FROM %s x JOIN s0 y ON x.a = y.a", "check: {from: %s, min_rows: 1}", "exec: {connection: c, sql: %s}",
		}).Draw(t, "step")
		source += fmt.Sprintf("  - {name: %s, "+body+"}\n", name, from)
		if body[0] == 's' {
			tables = append(tables, name)
		}
	}
	file, err := jobfile.Parse("job.yaml", source, jobfile.Arguments{})
	if err != nil {
		t.Fatal(err)
	}
	steps, err := plan.Resolve(t.Context(), file, map[string]contracts.Manifest{"s0": read}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	run := &contracts.Run{Planned: true, Parallelism: rapid.IntRange(1, 3).Draw(t, "parallelism")}
	for _, step := range file.Job.Steps {
		run.Steps = append(run.Steps, contracts.StepState{Name: step.Name, Kind: step.Kind()})
	}
	for _, stage := range steps.Plan().Stages {
		run.Stages = append(run.Stages, stage.Stage)
	}
	return run
}

func handOutAll(t *rapid.T, run *contracts.Run) {
	countTasks(run)
	for at := range run.Stages {
		for stage := &run.Stages[at]; ready(run, at); handOut(run, at) {
			if stage.Kind == contracts.Publish || stage.Kind == contracts.Execute {
				checkMayPublish(t, run, stage.Steps[0])
			}
		}
		if inFlight := len(run.Stages[at].InFlight); inFlight > run.Parallelism {
			t.Fatalf("%s has %d tasks in flight", run.Title(at), inFlight)
		}
	}
	if gathering := wholeTasks(run, contracts.TransformRole); gathering > run.Parallelism {
		t.Fatalf("%d stages gather at once", gathering)
	}
}

func checkMayPublish(t *rapid.T, run *contracts.Run, step int) {
	for at, stage := range run.Stages {
		ofEarlierStep := stage.Steps[0] < step && stage.Kind != contracts.Discard
		earlierPhase := stage.Steps[0] == step && !stage.Kind.Unstoppable() && stage.Kind != contracts.Execute
		needed := ofEarlierStep || earlierPhase
		if run.Stopping() || needed && !stage.Complete() {
			t.Fatalf("step %d publishes before %s has succeeded, or in a stopped run", step, run.Title(at))
		}
	}
}

func TestAnyOrderOfResultsEndsTheRunSafely(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := drawRun(t)
		troubleAt := rapid.IntRange(0, 60).Draw(t, "trouble")
		cancels := rapid.Bool().Draw(t, "cancels")
		for handOutAll(t, run); verdict(run) == contracts.Running; handOutAll(t, run) {
			if len(run.InFlight()) == 0 {
				t.Fatalf("stalled: %+v", run.Stages)
			}
			task := rapid.SampledFrom(run.InFlight()).Draw(t, "task")
			result := contracts.TaskResult{Chunks: rapid.IntRange(0, 9).Draw(t, "chunks"), Outcome: &contracts.WriteOutcome{}}
			troubleAt--
			if troubleAt == 0 && cancels {
				run.CancelAsked = true
			} else if troubleAt == 0 {
				result.Failure = &contracts.Failure{}
			}
			result.Abandoned = !run.Wants(task)
			applyResult(run, task, result)
		}
		if troubleAt > 0 && verdict(run) != contracts.Succeeded {
			t.Fatalf("%s with nothing wrong", verdict(run))
		}
		for step := range run.Steps {
			insert := run.StageOf(step, contracts.Insert)
			discard := run.StageOf(step, contracts.Discard)
			if insert >= 0 && run.Stages[insert].Next > 0 && !run.Stages[discard].Complete() {
				t.Fatalf("step %d left its staging", step)
			}
		}
		unpublished := func(s contracts.StepState) bool { return s.Kind == contracts.WriteStep && s.Outcome == nil }
		if verdict(run) == contracts.Succeeded && slices.ContainsFunc(run.Steps, unpublished) {
			t.Fatal("succeeded with a write unpublished")
		}
	})
}

// verdict is the status that the coordinator would give the run.
func verdict(run *contracts.Run) contracts.Status {
	next := contracts.Run{Status: contracts.Running}
	if cause, ended := endCause(run); ended {
		_ = records.Transition(&next, cause) // a refusal leaves it running, which fails the test
	}
	return next.Status
}
