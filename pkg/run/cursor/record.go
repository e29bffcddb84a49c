package cursor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
)

// This file has the rules for taking and moving cursors. They change only the record and the run that they are given.

// record is what is stored for one job: its cursors, the run that holds them, and the runs that wait for them.
type record struct {
	Format  int      `json:"format"`
	Holder  string   `json:"holder,omitempty"`
	Waiting []string `json:"waiting,omitempty"`
	Cursors []entry  `json:"cursors,omitempty"`
}

// entry is the cursor of one incremental read, for one set of parameters.
type entry struct {
	Step string `json:"step"`
	contracts.CursorScope
	Position *contracts.Position `json:"position,omitempty"`
	Run      string              `json:"run,omitempty"`
	Moved    time.Time           `json:"moved,omitzero"`
	// Unfinished names the first run of a chain of retries that stopped halfway. It has, or may have, appended
	// rows beyond Position or removed rows before it.
	Unfinished string `json:"unfinished,omitempty"`
	Replaced   bool   `json:"replaced,omitempty"` // The unfinished run is a full refresh.
}

func (e entry) id() string {
	if e.Position == nil {
		return ""
	}
	return e.Position.ID
}

func (e entry) sharesTarget(with *contracts.Increment) bool {
	isOurs := func(target string) bool { return slices.Contains(e.Targets, target) }
	return len(with.Targets) == 0 || slices.ContainsFunc(with.Targets, isOurs)
}

func (e entry) isOf(step contracts.StepState) bool {
	return step.Increment != nil && strings.EqualFold(step.Name, e.Step)
}

// matches reports whether the entry belongs to a step. It must have the step's name, or a name that the job
// has dropped, and the same parameters. Editing a parameter's default edits the job, and so keeps the cursor.
func (e entry) matches(run *contracts.Run, step contracts.StepState) bool {
	renamed := e.Source == step.Increment.Source && !slices.ContainsFunc(run.Steps, e.isOf)
	sameParams := e.Values == step.Increment.Values || e.Overrides == step.Increment.Overrides
	return (e.isOf(step) || renamed) && sameParams
}

// find returns the place of a step's cursor, or -1. Its own name counts most, and then the same values.
func (r *record) find(run *contracts.Run, step contracts.StepState) int {
	found := -1
	best := 0
	for at, e := range r.Cursors {
		rank := 1
		if e.isOf(step) {
			rank += 2
		}
		if e.Values == step.Increment.Values {
			rank++
		}
		if rank > best && e.matches(run, step) && e.sharesTarget(step.Increment) {
			found = at
			best = rank
		}
	}
	return found
}

// ambiguous reports whether it is unclear that a step was renamed from the former entry's name: another
// step could take over that cursor as well, or this step could take over another.
func (r *record) ambiguous(run *contracts.Run, step contracts.StepState, former entry) bool {
	otherCursor := func(e entry) bool {
		return e.Step != former.Step && e.matches(run, step) && e.sharesTarget(step.Increment)
	}
	otherStep := func(other contracts.StepState) bool {
		return other.Increment != nil && other.Name != step.Name && r.find(run, other) == r.find(run, step)
	}
	renamed := former.Step != "" && !former.isOf(step)
	return renamed && (slices.ContainsFunc(r.Cursors, otherCursor) || slices.ContainsFunc(run.Steps, otherStep))
}

func mayHaveWritten(step contracts.StepState) bool { return step.Outcome != nil || step.InDoubt }

// replaces reports whether a step of a full refresh has emptied one of the targets, or may have.
func replaces(targets []string) func(contracts.StepState) bool {
	return func(step contracts.StepState) bool {
		return mayHaveWritten(step) && slices.Contains(targets, step.Replaces)
	}
}

func allPublished(run *contracts.Run, writes []int) bool {
	return !slices.ContainsFunc(writes, func(write int) bool { return run.Steps[write].Outcome == nil })
}

// begin gives each read of the holder its position.
func (r *record) begin(run *contracts.Run) error {
	for _, step := range run.Steps {
		if err := r.beginStep(run, step); err != nil {
			return Refusal{Step: step.Name, error: err}
		}
	}
	run.HasCursors = true
	return nil
}

func (r *record) beginStep(run *contracts.Run, step contracts.StepState) error {
	if step.Increment == nil || step.DoneBy != "" && allPublished(run, step.Increment.Writes) {
		return nil
	}
	var current entry
	if at := r.find(run, step); at >= 0 {
		current = r.Cursors[at]
	}
	if err := r.admit(run, step, current); err != nil || step.DoneBy != "" {
		return err
	}
	step.Increment.Base = current.Run
	if !run.Trigger.FullRefresh {
		step.Increment.From = cmp.Or(current.Position, r.elsewhere(run, step))
	}
	return nil
}

// elsewhere returns the position of a step that has loaded other targets only. It shows the step's new targets that
// any rows in them may be its own, as after a table was renamed.
func (r *record) elsewhere(run *contracts.Run, step contracts.StepState) *contracts.Position {
	for _, e := range r.Cursors {
		if e.isOf(step) && e.matches(run, step) && !e.sharesTarget(step.Increment) && e.Position != nil {
			return e.Position
		}
	}
	return nil
}

const startOver = "run it once with --full-refresh, which reads everything and replaces the targets"

// admit returns the reason, if there is one, why a step must not read from where its cursor stands.
func (r *record) admit(run *contracts.Run, step contracts.StepState, current entry) error {
	wanted := step.Increment
	othersUnfinished := current.Unfinished != "" && current.Unfinished != wanted.Line
	isNew := func(target string) bool { return !slices.Contains(current.Targets, target) }
	newTarget := slices.IndexFunc(wanted.Targets, isNew)
	// The targets themselves tell how far they are loaded, unless release 5210145 loaded them.
	unknownToTargets := func(e entry) bool { return e.matches(run, step) && e.Position != nil && e.Position.Stamp == "" }
	switch {
	case step.DoneBy != "" && (current.Run != wanted.Base || othersUnfinished),
		current.Unfinished != wanted.Line && slices.ContainsFunc(run.Steps, replaces(wanted.Targets)):
		return fmt.Errorf("later runs have loaded from this cursor since run %s, so this retry is out of date; "+
			"start a new run", run.RetryOf)
	case step.DoneBy != "" || run.Trigger.FullRefresh:
		return nil
	case othersUnfinished && current.Replaced:
		return fmt.Errorf("the full refresh in run %s removed rows that this run would not bring back, "+
			"and did not finish; finish it with `millrace runs retry %[1]s`, or %s",
			current.Unfinished, startOver)
	case othersUnfinished:
		return fmt.Errorf("run %s appended rows that this run would append again, and did not finish; "+
			"finish it with `millrace runs retry %[1]s`, or %s",
			current.Unfinished, startOver)
	case r.ambiguous(run, step, current):
		return fmt.Errorf("several reads of one target were renamed, added or removed at once, "+
			"so the cursor of %q may not be this step's; make one such change per run, or %s",
			current.Step, startOver)
	case current.Step != "" && current.Source != wanted.Source:
		return fmt.Errorf("the cursor was kept for %s, and the step now reads %s; %s",
			current.Source, wanted.Source, startOver)
	case newTarget >= 0 && slices.ContainsFunc(r.Cursors, unknownToTargets):
		return fmt.Errorf("earlier runs did not load %s, which would lack their rows or get them twice; %s",
			wanted.Targets[newTarget], startOver)
	default:
		return nil
	}
}

// end takes in what the holder has published, and returns the IDs of the positions that nothing needs any more.
func (r *record) end(run *contracts.Run) (unused []string) {
	if !run.HasCursors {
		return nil
	}
	if run.Trigger.FullRefresh {
		unused = r.resetReplaced(run)
	}
	for i, step := range run.Steps {
		if step.Increment == nil {
			continue
		}
		unused = append(unused, r.move(run, step)...)
		// A retry carries a read over only if its run has a checkpoint.
		own := string(artifacts.Cursor(run.Job, run.ID, i))
		keptForRetry := run.Checkpoint != nil && step.Increment.Reached != nil
		if !keptForRetry && !slices.ContainsFunc(r.Cursors, func(e entry) bool { return e.id() == own }) {
			unused = append(unused, own)
		}
	}
	return slices.DeleteFunc(unused, func(id string) bool { return id == "" })
}

// move updates one step's cursor by what its writes did, and returns the ID of a position that it replaced.
func (r *record) move(run *contracts.Run, step contracts.StepState) (unused []string) {
	read := step.Increment
	at := r.find(run, step)
	e := entry{CursorScope: read.CursorScope}
	if at >= 0 {
		e = r.Cursors[at]
	}
	wrote := func(write int) bool { return mayHaveWritten(run.Steps[write]) }
	switch {
	case step.DoneBy != "" && (e.Run != read.Base || e.Unfinished != "" && e.Unfinished != read.Line):
		// Other runs have used the cursor since the run that this one retries.
		return nil
	case allPublished(run, read.Writes) && (len(read.Writes) > 0 || run.Status == contracts.Succeeded):
		e.Unfinished = ""
		e.Replaced = false
		e.CursorScope = read.CursorScope
		if read.Reached != nil || run.Trigger.FullRefresh {
			unused = []string{e.id()}
			e.Position = read.Reached
			e.Run = run.ID
			e.Moved = run.Finished
		}
	case slices.ContainsFunc(read.Appends, wrote) || slices.ContainsFunc(run.Steps, replaces(read.Targets)):
		e.Unfinished = read.Line
		e.Replaced = run.Trigger.FullRefresh
	case e.Unfinished == read.Line && !e.Replaced:
		// The user told this retry that the append in doubt had not happened, and the retry did not reach it.
		e.Unfinished = ""
	case at >= 0 || !slices.ContainsFunc(read.Writes, wrote):
		// Nothing changes. Only a first upsert goes on to get an entry, so that a later full refresh can mark it.
		return nil
	}
	e.Step = step.Name
	if at < 0 {
		r.Cursors = append(r.Cursors, e)
	} else {
		r.Cursors[at] = e
	}
	return unused
}

// resetReplaced resets the cursors of other parameters and of former steps, if a full refresh has removed their
// rows. A cursor that may have rows left in some target can neither go on nor start over, so it becomes unfinished.
func (r *record) resetReplaced(run *contracts.Run) (unused []string) {
	own := map[int]bool{}
	line := ""
	for _, step := range run.Steps {
		if step.Increment != nil {
			own[r.find(run, step)], line = true, step.Increment.Line
		}
	}
	var kept []entry
	for at, e := range r.Cursors {
		emptied, touched := 0, false
		for _, step := range run.Steps {
			if !own[at] && step.DoneBy == "" && replaces(e.Targets)(step) {
				touched = true
				if !step.InDoubt {
					emptied++
				}
			}
		}
		switch {
		case !touched:
			kept = append(kept, e)
		case emptied < len(e.Targets):
			e.Unfinished = line
			e.Replaced = true
			kept = append(kept, e)
		case slices.ContainsFunc(run.Steps, e.isOf):
			// The entry stays without a position, so that its Run tells an old retry that it is out of date.
			unused = append(unused, e.id())
			kept = append(kept, entry{Step: e.Step, CursorScope: e.CursorScope, Run: run.ID, Moved: run.Finished})
		default:
			unused = append(unused, e.id())
		}
	}
	r.Cursors = kept
	return unused
}
