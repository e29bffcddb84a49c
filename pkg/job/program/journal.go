package program

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// Journal lets a program that starts again, in a retry or after a kill, go on from where it was. It serves all the
// sessions of one attempt, and is safe for concurrent use.
//
// It has each effect that has finished, and the answers that the program got before the last of them. Until the
// program has come to all those effects again, it is replayed: an effect is skipped, and a query gets its earlier
// answer, so that a check for a table or a watermark shows what it showed then. A call that the journal does not have
// is run, unless it names a table that an effect which is still to come has changed. The program has then diverged.
//
// The journal is stored with each batch that has an effect, in the same compare-and-set, so it never lacks one.
type Journal struct {
	options JournalOptions
	// turn is held by the call that has an effect.
	turn chan struct{}

	mutex sync.Mutex
	// effects have finished, in any attempt. pending are those of earlier attempts that this one has not come to.
	effects, pending []finished
	// earlier has the answers of earlier attempts that this one has not asked for, by the keys of their calls.
	earlier map[string][]answered
	// pieces have the answers that have been stored, and unstored are those since.
	pieces   []contracts.Object
	unstored []answered
	// settled counts the pieces that come before the last finished effect.
	settled int
	// keptBytes is the size of the answers that this attempt has noted.
	keptBytes int
	// used has the words of this attempt's calls, apart from the targets of its effects.
	used map[string]bool
}

// JournalOptions are what a journal is opened with.
type JournalOptions struct {
	Runner Runner
	// Request stores and loads the answers. A retry must be able to read what it keeps.
	Request connector.Request
	// State is that of the last batch with an effect, or nil, and Finished says that the batch has succeeded.
	State    json.RawMessage
	Finished bool
	// Written is what that batch has written, if that is known.
	Written *contracts.WriteOutcome
	// Lenient takes an effect that differs for the earlier one of its kind on the same target, and asks for no others.
	Lenient bool
	// Diverged is told when the program must stop, whatever it does with the error.
	Diverged func(error)
}

// finished is an effect that has been done.
type finished struct {
	Key string `json:"key"`
	// Title is its verb and its target.
	Title string `json:"title"`
	Line  int    `json:"line,omitempty"`
	// Words has wordOf each table or folder that it has changed.
	Words []string `json:"words"`
	// Files is as in identity.
	Files map[string]int64 `json:"files,omitempty"`
	// Repeatable says that it adds no rows, and that the program had not read its target. It may be done again.
	Repeatable bool `json:"repeatable,omitempty"`
	// Partial says that only some of its batches have been run.
	Partial bool `json:"partial,omitempty"`
	// Batches counts those that have.
	Batches int `json:"batches"`
	// Written is what it did, if it changed rows one by one.
	Written *contracts.WriteOutcome `json:"written,omitempty"`
}

func (f finished) String() string {
	if f.Line == 0 {
		return "`" + f.Title + "`"
	}
	return fmt.Sprintf("`%s` at line %d", f.Title, f.Line)
}

// journalState is the journal as it is if a batch succeeds. Otherwise it lacks the batch's effect, and the answers
// since the effect before.
type journalState struct {
	Effects []finished         `json:"effects"`
	Answers []contracts.Object `json:"answers,omitempty"`
	// Before is what the last of Effects had done without the batch, and AnswersBefore how many Answers it had.
	Before        *finished `json:"before,omitempty"`
	AnswersBefore int       `json:"answers_before"`
}

// OpenJournal starts the journal of an attempt.
func OpenJournal(ctx context.Context, options JournalOptions) (*Journal, error) {
	j := &Journal{options: options, turn: make(chan struct{}, 1), used: map[string]bool{}}
	if options.State == nil {
		return j, nil
	}
	var state journalState
	if err := json.Unmarshal(options.State, &state); err != nil {
		return nil, fmt.Errorf("restore the program's journal: %w", err)
	}
	if !options.Finished {
		state.Effects = state.Effects[:len(state.Effects)-1]
		state.Answers = state.Answers[:state.AnswersBefore]
		if state.Before != nil {
			state.Effects = append(state.Effects, *state.Before)
		}
	}
	if options.Finished {
		state.Effects[len(state.Effects)-1].Written = options.Written
	}
	j.effects = state.Effects
	j.pending = slices.Clone(state.Effects)
	j.pieces = state.Answers
	j.settled = len(j.pieces)
	return j, j.loadAnswers(ctx)
}

// underWay is an effect that is being done.
type underWay struct {
	finished
	// ran says that one of its batches has succeeded.
	ran bool
	// toSkip counts its next batches that an earlier attempt has run.
	toSkip int
}

// once calls do, unless an earlier attempt has finished the effect. It comes before the call is planned, since the plan
// depends on what that attempt has left. do runs any number of batches.
func (j *Journal) once(ctx context.Context, effect Effect, do func() error) error {
	call := journaledOf(ctx)
	call.title = effect.Verb + " " + effect.Target
	call.hasEffect = true
	select {
	case j.turn <- struct{}{}:
		defer func() { <-j.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	line, _ := ctx.Value(lineKey{}).(int)
	call.effect = &underWay{}
	call.effect.finished = finished{Key: call.key, Title: call.title, Line: line, Files: call.files, Repeatable: true}
	defer func() { call.effect = nil }()
	if skip, err := j.admit(call, line); skip || err != nil {
		return err
	}
	err := do()
	j.mutex.Lock()
	defer j.mutex.Unlock()
	switch _, ran := errors.AsType[RunError](err); {
	case err == nil && call.effect.ran:
		j.effects[len(j.effects)-1].Partial = false
	case err == nil: // It had nothing to do, which may not be so the next time, as with DROP TABLE IF EXISTS.
		j.note(answered{Key: call.key, Idle: true})
	case ran:
		j.note(answered{Key: call.key, Failed: true})
	}
	return err
}

// admit says whether an effect is skipped. It fails if the program has diverged.
func (j *Journal) admit(call *journaled, line int) (skip bool, err error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if call.earlier != nil && call.earlier.Idle {
		return true, nil
	}
	isSame := func(done finished) bool { return done.Key == call.key && j.sameFiles(call, done) }
	at := slices.IndexFunc(j.pending, isSame)
	if at < 0 && j.options.Lenient {
		at = slices.IndexFunc(j.pending, call.isLike)
	}
	switch {
	case at < 0:
		// Such as the write of one day, which failed in a loop that went on to the next.
		failedInLoop := func(done finished) bool {
			return call.earlier != nil && call.earlier.Failed && call.isLike(done) && done.Line == line
		}
		return false, j.checkNew(call, failedInLoop)
	case j.pending[at].Partial && strings.HasPrefix(call.title, "INSERT "): // Its parts are planned in the same order.
		begun := j.takeUp(at)
		j.effects = append(j.effects, begun)
		*call.effect = underWay{finished: begun, ran: true, toSkip: begun.Batches}
		return false, nil
	case !j.pending[at].Partial || j.options.Lenient:
		call.skipped = j.pending[at].Written
		j.reach(at)
		return true, nil
	case j.pending[at].Repeatable:
		j.takeUp(at)
		return false, nil
	default:
		return false, j.diverge("an earlier attempt did only a part of %s", j.pending[at])
	}
}

// sameFiles reports whether a call reads the files that an effect did, apart from those that the program itself writes.
// If a file has come since, the program may go on to archive it as if it had been loaded.
func (j *Journal) sameFiles(call *journaled, done finished) bool {
	for place, size := range call.files {
		isTarget := func(other finished) bool { return slices.Contains(other.Words, wordOf(place)) }
		earlier, read := done.Files[place]
		if read && earlier != size && !slices.ContainsFunc(j.effects, isTarget) {
			return false
		}
	}
	return true
}

// takeUp is reach for an effect that was done in part, which then no longer counts as finished.
func (j *Journal) takeUp(at int) finished {
	begun := j.pending[at]
	own := slices.IndexFunc(j.effects, func(done finished) bool { return done.Key == begun.Key && done.Partial })
	j.effects = slices.Delete(j.effects, own, own+1)
	j.reach(at)
	return begun
}

// reach notes that the program has come to a pending effect. After the last, every call is run.
func (j *Journal) reach(at int) {
	j.pending = slices.Delete(j.pending, at, at+1)
	if len(j.pending) == 0 {
		j.earlier = nil
	}
}

// checkNew fails if a call that is to be run would see or repeat a pending effect, other than a harmless one. If all
// pending effects can be repeated, the journal forgets them instead.
func (j *Journal) checkNew(call *journaled, harmless func(finished) bool) error {
	at := slices.IndexFunc(j.pending, func(done finished) bool { return call.mayUse(done) && !harmless(done) })
	if at < 0 {
		return nil
	}
	if !slices.ContainsFunc(j.pending, isUnrepeatable) {
		j.forgetPending()
		return nil
	}
	return j.diverge("an earlier attempt finished %s, and the program now uses that target in a way that it did not "+
		"before then", j.pending[at])
}

func isUnrepeatable(done finished) bool { return !done.Repeatable }

func (j *Journal) forgetPending() {
	for _, forgotten := range j.pending {
		at := slices.IndexFunc(j.effects, func(done finished) bool { return done.Key == forgotten.Key })
		j.effects = slices.Delete(j.effects, at, at+1)
	}
	j.pending = nil
	j.earlier = nil
	// Some of the answers are out of date from here on. Without the others, their calls count as new.
	j.pieces = nil
	j.settled = 0
}

// End fails if a program that has ended has passed over an effect of an earlier attempt. It has then taken another
// path, on which it may also have passed over work that is still to be done.
func (j *Journal) End() error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	at := slices.IndexFunc(j.pending, isUnrepeatable)
	if at < 0 || j.options.Lenient {
		return nil
	}
	return j.diverge("the program ended without coming to %s, which an earlier attempt finished", j.pending[at])
}

func (j *Journal) diverge(format string, args ...any) error {
	err := fmt.Errorf("%s; so it cannot be told what is left to do. Is the program edited, or does it go by the clock or "+
		"by files that have changed? Check its targets, then use `millrace runs retry` with `--in-doubt skip` to count "+
		"the finished writes as done, or `--in-doubt repeat` to do them all again", fmt.Sprintf(format, args...))
	j.options.Diverged(err)
	return err
}

// Run implements Runner. It gives the journal to each batch that has an effect.
func (j *Journal) Run(ctx context.Context, batch plan.Batch) (*contracts.Output, error) {
	if batch.Result != "" {
		return j.options.Runner.Run(ctx, batch)
	}
	last := batch.Steps[len(batch.Steps)-1]
	call := journaledOf(ctx)
	effect := call.effect
	if effect == nil { // The call was not known to have an effect before it was planned.
		return nil, j.once(ctx, Effect{Verb: string(last.Kind()), Target: last.Target()}, func() error {
			_, err := j.Run(ctx, batch)
			return err
		})
	}
	if effect.toSkip > 0 {
		effect.toSkip--
		return nil, nil
	}
	after := j.with(call, last)
	after.Batches++
	after.Partial = batch.More
	state, err := j.stateAfter(ctx, effect, after)
	if err != nil {
		return nil, err
	}
	batch.State, _ = json.Marshal(state) // It holds nothing that can fail.
	output, err := j.options.Runner.Run(ctx, batch)
	if err != nil {
		return nil, err
	}
	if output != nil {
		state.Effects[len(state.Effects)-1].Written = output.Written
	}
	*effect = underWay{finished: after, ran: true}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.effects = state.Effects
	j.settled = len(state.Answers)
	return output, nil
}

// with returns a call's effect as it is once a further step has succeeded.
func (j *Journal) with(call *journaled, step contracts.Step) finished {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	after := call.effect.finished
	after.Words = append(slices.Clip(after.Words), wordOf(step.Target()))
	if step.Alter != nil && step.Alter.After != nil { // It may be renamed.
		after.Words = append(after.Words, wordOf(step.Alter.After.String()))
	}
	after.Words = slices.Compact(after.Words)
	addsRows := step.Write != nil && !step.Write.Mode.Overwrites() && !call.overwrites
	wasRead := slices.ContainsFunc(after.Words, func(word string) bool { return j.used[word] || call.reads(word) })
	after.Repeatable = after.Repeatable && !addsRows && !wasRead
	return after
}

func (j *Journal) stateAfter(ctx context.Context, effect *underWay, after finished) (journalState, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if err := j.storeAnswers(ctx); err != nil {
		return journalState{}, err
	}
	state := journalState{Effects: slices.Clone(j.effects), Answers: j.pieces, AnswersBefore: j.settled}
	if effect.ran {
		state.Before = new(effect.finished)
		state.Before.Partial = true
		state.Effects = state.Effects[:len(state.Effects)-1]
	}
	state.Effects = append(state.Effects, after)
	return state, nil
}
