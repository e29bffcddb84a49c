package bookmark

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// Connections opens the targets of write steps.
type Connections interface {
	Sink(write contracts.Write) (connector.Sink, error)
	Destination(step contracts.Step) (*contracts.Destination, error)
}

// standing is how far one write's target has been loaded by a read.
type standing struct {
	contracts.Standing
	target *target
	// position is nil if the target needs all rows. It comes from bookmark, unless that is nil.
	position *contracts.Position
	bookmark *bookmark
	note     string
}

// accepts reports whether the target is complete, with no row twice, after a read from the position.
func (s standing) accepts(position *contracts.Position) bool {
	if stampOf(s.position) == stampOf(position) {
		return true
	}
	// An upsert may be given rows again: all of them, or those of the load that brought it here.
	oneAhead := s.position != nil && s.bookmark != nil && s.bookmark.Base == stampOf(position)
	return s.target.write.Mode.MergesByKey() && (position == nil || oneAhead)
}

// Recall asks a read's targets where it must begin. It copies that position's objects to the run's own folders.
func (r Run) Recall(ctx context.Context, connections Connections, read int) (*contracts.Start, error) {
	increment := r.Record.Steps[read].Increment
	start := &contracts.Start{}
	if len(increment.Writes) == 0 {
		// With no target, the job's own record is all there is. A position of a target has its objects there.
		if increment.From != nil && len(increment.From.Places) == 0 {
			start.From = increment.From
		}
		return start, nil
	}
	var standings []standing
	for _, write := range increment.Writes {
		s, err := r.standingAt(ctx, connections, read, write, start.Standings)
		if err != nil {
			return nil, err
		}
		standings = append(standings, s)
		start.Standings = append(start.Standings, s.Standing)
		if s.note != "" {
			start.Notes = append(start.Notes, s.note)
		}
	}
	chosen, err := choose(standings)
	start.From = chosen.position
	if err == nil && chosen.position != nil && chosen.bookmark != nil {
		start.From, err = r.download(ctx, read, chosen.target, chosen.bookmark)
	}
	if err == nil && r.Job.Steps[read].FindsDeletes() {
		start.Others, err = r.otherPositions(ctx, read, standings, start.From)
	}
	return start, err
}

// choose returns the standing from which all targets can go on. It is the zero one if they start over.
func choose(standings []standing) (standing, error) {
	positioned := slices.DeleteFunc(slices.Clone(standings), func(s standing) bool { return s.position == nil })
	for _, candidate := range append(positioned, standing{}) {
		if !slices.ContainsFunc(standings, func(s standing) bool { return !s.accepts(candidate.position) }) {
			return candidate, nil
		}
	}
	states := make([]string, len(standings))
	for i, s := range standings {
		states[i] = s.target.name() + " needs all rows"
		if s.position != nil && s.bookmark != nil {
			states[i] = fmt.Sprintf("%s has those of the load %s", s.target.name(), s.bookmark.Load)
		} else if s.position != nil {
			states[i] = s.target.name() + " has those of earlier runs"
		}
	}
	return standing{}, fmt.Errorf("the targets of this read are not loaded equally far (%s), "+
		"so one would lack rows or get them twice; %s", strings.Join(states, ", "), startOver)
}

func (r Run) standingAt(
	ctx context.Context, connections Connections, read, write int, earlier []contracts.Standing,
) (s standing, err error) {
	step := r.Job.Steps[write]
	destination, err := connections.Destination(step)
	if err != nil {
		return s, err
	}
	s.Write = step.Name
	s.Place = destination.Address + " " + destination.Table
	for _, other := range earlier {
		if other.Place == s.Place {
			s.Nth++
		}
	}
	s.target = &target{write: *step.Write}
	refreshes := r.Record.Trigger.FullRefresh
	// A full refresh keeps a history, so its read must still find the keys there that have left the source.
	if refreshes && (step.Write.Mode != contracts.SCD2 || !r.Job.Steps[read].FindsDeletes()) {
		return s, nil
	}
	sink, err := connections.Sink(*step.Write)
	if err != nil {
		return s, err
	}
	load := connector.Load{Write: *step.Write, Resources: r.Job.Resources}
	err = connector.Hold(ctx, sink, func(ctx context.Context) (err error) {
		if s.target, err = r.look(ctx, sink.Sidecar(load), *step.Write); err != nil {
			return fmt.Errorf("look up the cursor in the target of step %q: %w", step.Name, err)
		}
		if refreshes {
			own, _ := s.target.current(read, s.Nth) // A full refresh is the remedy for cursors that cannot be told apart.
			s.Shared = s.target.hasOthers(own)
			return nil
		}
		if s.bookmark, err = s.target.current(read, s.Nth); err != nil {
			return err
		}
		s.Stamp = s.bookmark.stamp()
		s.Shared = s.target.hasOthers(s.bookmark)
		return s.decide(ctx, read)
	})
	if err != nil {
		return s, err
	}
	s.Void = s.position == nil
	s.Confirmed = !s.Void && s.bookmark != nil && s.bookmark.done && s.bookmark.owner == r.owner(read, s.Nth)
	s.Rows = s.target.contents.Rows
	return s, nil
}

// decide sets the position that the target has reached.
func (s *standing) decide(ctx context.Context, read int) error {
	t := s.target
	last := t.Record.Steps[read].Increment.From
	hadRows := s.bookmark != nil && s.bookmark.Rows > 0
	switch {
	case t.empty() && hadRows && t.contents.FeedsViews && t.write.Mode == contracts.Append:
		return s.cannotGoOn("is empty, and loading it again would give its views the earlier rows twice")
	case t.empty() && (hadRows || s.bookmark == nil || t.contents.Missing):
		if hadRows || last != nil {
			s.note = t.name() + " is empty or new, so it is loaded from the start"
		}
		return nil
	}
	if b := t.inDoubt(read, s.Nth, s.bookmark); b != nil {
		return s.cannotGoOn("may hold none, some or all of the rows of the load " + b.Load + ", whose run has not ended")
	}
	if s.bookmark == nil {
		return s.withoutBookmark(read, last)
	}
	return s.withBookmark(ctx, read, last)
}

// cannotGoOn stops an append. An upsert starts over instead, which does it no harm.
func (s *standing) cannotGoOn(reason string) error {
	if !s.target.write.Mode.MergesByKey() {
		return fmt.Errorf("%s %s; restore it, or %s", s.target.name(), reason, startOver)
	}
	s.note = s.target.name() + " " + reason + ", so it is loaded from the start"
	return nil
}

func (s *standing) withoutBookmark(read int, last *contracts.Position) error {
	t := s.target
	ours := t.owner(read, s.Nth)
	twin := slices.IndexFunc(t.bookmarks, func(b *bookmark) bool {
		return b.Recipe == t.recipe() && b.Job != ours.Job && b.Step == ours.Step && b.Values == ours.Values
	})
	switch {
	case twin >= 0 && last == nil && t.write.Mode == contracts.Append:
		return fmt.Errorf("%s was loaded by the job %q, which has the same steps, so its rows would be appended again; "+
			"if this is that job, give it that name or %s; if it reads other rows, rename one of its steps",
			t.name(), t.bookmarks[twin].Job, startOver)
	case last == nil || t.complete() || t.contents.Rows == 0 && last.Stamp != "":
		return nil
	case last.Stamp == "": // Release 5210145 kept nothing with its targets.
		s.position = last
		return nil
	default:
		return s.cannotGoOn("has rows, but no record of how far this job has loaded it")
	}
}

func (s *standing) withBookmark(ctx context.Context, read int, last *contracts.Position) error {
	t := s.target
	b := s.bookmark
	ours := t.owner(read, s.Nth)
	if b.Source != ours.Source {
		return fmt.Errorf("the cursor in %s was kept for %s, and the step now reads %s; %s",
			t.name(), b.Source, ours.Source, startOver)
	}
	for other, step := range t.Record.Steps {
		if other == read || step.Increment == nil || b.Step == ours.Step {
			continue
		}
		if theirs, _ := t.current(other, s.Nth); theirs == b && slices.Contains(step.Increment.Targets, t.write.Target()) {
			return fmt.Errorf("several reads of %s were renamed or added at once, so the cursor of %q may not be "+
				"this step's; make one such change per run, or %s", t.name(), b.Step, startOver)
		}
	}
	// A server that was restored has an older bookmark and the rows to match. Another replica has the bookmark only.
	samePlace := last != nil && slices.Contains(last.Places, s.Place)
	behind := samePlace && b.Position != nil && b.Position.Time.Before(last.Time)
	if behind && t.contents.Rows != b.Rows && t.write.Mode == contracts.Append && !t.transient() {
		return s.cannotGoOn("has a record of its loads that is older than its rows, as on another replica")
	}
	holds, err := t.holds(ctx, b)
	if err != nil {
		return err
	}
	if !holds {
		return s.cannotGoOn("has lost the newest rows that were loaded into it, or others that are not its oldest")
	}
	s.position = b.Position
	return nil
}

// holds reports whether the target still has a bookmark's rows, apart from old ones that were purged. Its count cannot
// tell, since it may have been emptied and filled with other rows.
func (t *target) holds(ctx context.Context, b *bookmark) (bool, error) {
	if len(b.Marks) == 0 || t.transient() {
		return true, nil
	}
	holds, err := t.sidecar.Holds(ctx, b.Marks)
	// Where several reads load one table, a later load may have replaced the marked rows. Its own marks then count.
	for _, other := range t.bookmarks {
		later := other.Position != nil && b.Position != nil && other.Position.Time.After(b.Position.Time)
		replaces := other.Mode.MergesByKey() && t.contents.Rows >= b.Rows
		if err == nil && !holds && later && replaces && t.counts(other) && len(other.Marks) > 0 {
			holds, err = t.sidecar.Holds(ctx, other.Marks)
		}
	}
	return holds, err
}
