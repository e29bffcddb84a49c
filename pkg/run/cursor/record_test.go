package cursor

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
)

const modelReads = 2

type modelWrite struct {
	read    int
	target  string
	appends bool
}

// stream is the rows 0, 1, 2… that one read gives one target for one value of the parameter.
type stream struct {
	read           int
	region, target string
}

// world plays runs of one job against the record. A position's Files is how many of the source's rows it has.
type world struct {
	record
	writes  []modelWrite
	sources [modelReads]int
	loaded  map[stream][]int
	stored  map[string]bool  // positions
	stopped []*contracts.Run // the last of each line that may be retried
	landed  map[string]bool  // by run: whether its write in doubt took effect
	runs    int
}

func (w *world) newRun(line, region string, refresh bool) *contracts.Run {
	w.runs++
	run := &contracts.Run{ID: fmt.Sprint("run", w.runs), Job: "job", Status: contracts.Failed, Trigger: contracts.Trigger{FullRefresh: refresh}}
	if line == "" {
		line = run.ID
	}
	for i := range modelReads {
		scope := contracts.CursorScope{Source: "files", Values: region, Overrides: region}
		run.Steps = append(run.Steps, contracts.StepState{Name: fmt.Sprint("read", i), Increment: &contracts.Increment{Line: line, CursorScope: scope}})
	}
	for i, write := range w.writes {
		read := run.Steps[write.read].Increment
		step := contracts.StepState{Name: fmt.Sprint("write", i)}
		read.Writes = append(read.Writes, modelReads+i)
		read.Targets = append(read.Targets, write.target)
		if write.appends {
			read.Appends = append(read.Appends, modelReads+i)
		}
		if refresh && !slices.ContainsFunc(w.writes[:i], func(earlier modelWrite) bool { return earlier.target == write.target }) {
			step.Replaces = write.target
		}
		run.Steps = append(run.Steps, step)
	}
	return run
}

// retryOf settles steps as a retry does. A verdict is true, except that an overwrite may always be repeated.
func (w *world) retryOf(t *rapid.T, last *contracts.Run) *contracts.Run {
	first := last.Steps[0].Increment
	run := w.newRun(first.Line, first.Values, last.Trigger.FullRefresh)
	for i, write := range w.writes {
		step := last.Steps[modelReads+i]
		if step.Outcome == nil && (!step.InDoubt || !w.landed[last.ID] || step.Replaces != "" && rapid.Bool().Draw(t, "repeat")) {
			continue
		}
		run.Steps[modelReads+i].Outcome, run.Steps[modelReads+i].DoneBy = &contracts.WriteOutcome{}, last.ID
		run.Steps[write.read].Increment = new(*last.Steps[write.read].Increment)
		run.Steps[write.read].DoneBy = last.ID
	}
	return run
}

func rowsAt(position *contracts.Position) int {
	if position == nil {
		return 0
	}
	return position.Files
}

// play reports whether the run was let in.
func (w *world) play(t *rapid.T, run *contracts.Run, stop int) bool {
	if w.begin(run) != nil {
		return false
	}
	for i, step := range run.Steps[:modelReads] {
		if read := step.Increment; step.DoneBy == "" && read.From != nil && !w.stored[read.From.ID] {
			t.Fatalf("%s begins at %s, which was deleted", run.ID, read.From.ID)
		} else if step.DoneBy == "" && w.sources[i] > rowsAt(read.From) {
			read.Reached = &contracts.Position{ID: string(artifacts.Cursor(run.Job, run.ID, i)), Files: w.sources[i]}
			w.stored[read.Reached.ID] = true
		}
	}
	for i, write := range w.writes {
		step := &run.Steps[modelReads+i]
		if i > stop || step.Outcome != nil {
			continue
		}
		step.InDoubt = i == stop && rapid.Bool().Draw(t, "in doubt")
		if step.InDoubt {
			w.landed[run.ID] = rapid.Bool().Draw(t, "landed")
		} else if i < stop {
			step.Outcome = &contracts.WriteOutcome{}
		}
		if step.Outcome != nil || w.landed[run.ID] {
			w.publish(t, write, run.Steps[write.read].Increment, step.Replaces)
		}
	}
	if slices.ContainsFunc(run.Steps, mayHaveWritten) {
		run.Checkpoint = &contracts.Object{}
	}
	if stop > len(w.writes) {
		run.Status = contracts.Succeeded
	} else {
		w.stopped = append(w.stopped, run)
	}
	for _, id := range w.end(run) {
		delete(w.stored, id)
	}
	return true
}

func (w *world) publish(t *rapid.T, write modelWrite, read *contracts.Increment, replaced string) {
	for other := range w.loaded {
		if other.target == replaced {
			delete(w.loaded, other)
		}
	}
	into := stream{write.read, read.Values, write.target}
	for row := rowsAt(read.From); row < rowsAt(read.Reached); row++ {
		if !slices.Contains(w.loaded[into], row) {
			w.loaded[into] = append(w.loaded[into], row)
		} else if write.appends {
			t.Fatalf("row %d is appended twice to %v", row, into)
		}
	}
}

func TestEveryRowIsLoadedOnceWhateverRunsDo(t *testing.T) {
	shapes := [][]modelWrite{
		{{0, "a", true}, {1, "a", true}},
		{{0, "a", true}, {0, "b", true}, {1, "c", true}},
		{{0, "a", false}, {1, "a", false}, {0, "b", false}},
		{{0, "a", false}, {1, "b", true}, {0, "b", true}},
	}
	rapid.Check(t, func(t *rapid.T) {
		w := &world{writes: rapid.SampledFrom(shapes).Draw(t, "writes"), loaded: map[stream][]int{}, stored: map[string]bool{}, landed: map[string]bool{}}
		stops := rapid.IntRange(0, len(w.writes)+1)
		t.Repeat(map[string]func(*rapid.T){
			"new row": func(t *rapid.T) { w.sources[rapid.IntRange(0, modelReads-1).Draw(t, "source")]++ },
			"run": func(t *rapid.T) {
				region := rapid.SampledFrom([]string{"emea", "emea", "apac"}).Draw(t, "region")
				run := w.newRun("", region, rapid.IntRange(0, 3).Draw(t, "kind") == 3)
				unfinished := slices.ContainsFunc(w.Cursors, func(e entry) bool { return e.Unfinished != "" })
				if !w.play(t, run, stops.Draw(t, "stop")) && (run.Trigger.FullRefresh || !unfinished) {
					t.Fatal("the run was refused")
				}
				for _, write := range w.writes {
					if rows := w.loaded[stream{write.read, region, write.target}]; run.Status == contracts.Succeeded && len(rows) != w.sources[write.read] {
						t.Fatalf("%v has the rows %v of %d", write, rows, w.sources[write.read])
					}
				}
			},
			"retry": func(t *rapid.T) {
				if len(w.stopped) == 0 {
					return
				}
				last := rapid.SampledFrom(w.stopped).Draw(t, "run")
				if w.play(t, w.retryOf(t, last), stops.Draw(t, "stop")) {
					w.stopped = slices.DeleteFunc(w.stopped, func(run *contracts.Run) bool { return run == last })
				} else if last.ID == fmt.Sprint("run", w.runs-1) {
					t.Fatal("the retry of the latest run was refused")
				}
			},
		})
	})
}

func TestAStepNeverGetsAnotherStepsCursor(t *testing.T) {
	scope := contracts.CursorScope{Source: "files", Targets: []string{"a"}}
	for steps, want := range map[string]string{"x": "x", "y": "y", "x z": "x y", "z y": "x y", "z": "refused", "u v": "refused", "x u v": "refused"} {
		r := record{Cursors: []entry{{Step: "x", CursorScope: scope, Run: "x"}, {Step: "y", CursorScope: scope, Run: "y"}}}
		var run contracts.Run
		for name := range strings.FieldsSeq(steps) {
			run.Steps = append(run.Steps, contracts.StepState{Name: name, Increment: &contracts.Increment{CursorScope: scope}})
		}
		got := []string{"refused"}
		if r.begin(&run) == nil {
			got = nil
			for _, step := range run.Steps {
				got = append(got, step.Increment.Base)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("the steps %s: %v, want %s", steps, got, want)
		}
	}
}
