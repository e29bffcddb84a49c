package bookmark

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Write is a write step that is about to publish its rows.
type Write struct {
	Step    int
	Load    connector.Load
	Sidecar connector.Sidecar
	Rows    int64
	// Publish makes the rows show. It may be repeated.
	Publish func(context.Context) (contracts.WriteOutcome, error)
}

// move is one read's part in a write.
type move struct {
	read      int
	increment *contracts.Increment
	// found is how the read found the target, and current is the bookmark that counts there now.
	found   contracts.Standing
	known   bool
	current *bookmark
	next    *bookmark
}

// publisher is one attempt to publish a write together with its bookmarks.
type publisher struct {
	*target
	Write
	moves []*move
	// state is what earlier attempts have done. If they may have published, own has their bookmarks.
	state connector.Publication
	own   []*bookmark
}

// Continues reports whether a write adds to the rows of earlier runs, so that its target must be there.
func (r Run) Continues(write int) bool {
	t := target{Run: r, write: *r.Job.Steps[write].Write}
	moves := r.movesOf(write)
	return slices.ContainsFunc(moves, func(m *move) bool { return m.increment.Begins() != nil }) && !t.transient()
}

// Stay reports whether a write of no rows would leave its target's bookmarks as they are.
func (r Run) Stay(write int) bool {
	return !slices.ContainsFunc(r.movesOf(write), func(m *move) bool {
		return m.increment.Reached != nil && !m.increment.Unchanged()
	})
}

func (r Run) movesOf(write int) (moves []*move) {
	for read, step := range r.Record.Steps {
		if step.Increment == nil || !slices.Contains(step.Increment.Writes, write) {
			continue
		}
		m := &move{read: read, increment: step.Increment, known: step.Increment.Start == nil}
		if start := step.Increment.Start; start != nil {
			for _, standing := range start.Standings {
				if standing.Write == r.Record.Steps[write].Name {
					m.found = standing
					m.known = true
				}
			}
		}
		moves = append(moves, m)
	}
	return moves
}

// Publish publishes a write, and moves the bookmarks of the incremental reads that feed it. It may be repeated.
func (r Run) Publish(ctx context.Context, write Write) (outcome contracts.WriteOutcome, err error) {
	p := publisher{Write: write, moves: r.movesOf(write.Step)}
	// A read that found no rows at all has no position to keep.
	p.moves = slices.DeleteFunc(p.moves, func(m *move) bool { return m.increment.Reached == nil && !p.overwrites() })
	if len(p.moves) == 0 {
		if err := p.forgetOverwritten(ctx); err != nil {
			return outcome, fmt.Errorf("remove the cursors of the rows to be replaced: %w", err)
		}
		return write.Publish(ctx)
	}
	if p.target, err = r.look(ctx, write.Sidecar, write.Load.Write); err != nil {
		return outcome, err
	}
	if err := p.findOwn(ctx); err != nil {
		return outcome, err
	}
	if p.state == connector.Published && len(p.own) == 0 { // A later load has gone on from these rows.
		return write.Publish(ctx)
	}
	if p.state == connector.InDoubt && len(p.own) == 0 && p.moves[0].increment.Start != nil {
		return outcome, p.errOvertaken() // An earlier attempt began, and a later load has removed its bookmarks.
	}
	if !slices.ContainsFunc(p.own, func(b *bookmark) bool { return b.done }) {
		if err := p.check(); err != nil {
			return p.giveUp(ctx, err)
		}
		if p.quiet() {
			return write.Publish(ctx)
		}
	}
	if err := p.begin(ctx); err != nil {
		return p.giveUp(ctx, err)
	}
	if outcome, err = write.Publish(ctx); errors.Is(err, connector.ErrUnchanged) && !retryable.Is(err) {
		p.withdraw(ctx)
	}
	if err != nil {
		return outcome, err
	}
	if err = p.finish(ctx); err != nil && !retryable.Is(err) && ctx.Err() == nil {
		// The rows show, and the bookmarks that were begun count. So the load has succeeded.
		outcome.Notes = append(outcome.Notes, "the record of the cursor could not be completed: "+err.Error())
		return outcome, nil
	}
	return outcome, err
}

// forgetOverwritten removes all bookmarks before a copy overwrites its table. A copy chooses each table's mode anew in
// each run, so a later one may upsert again, and must not go on from a ledger of rows that were replaced.
func (p *publisher) forgetOverwritten(ctx context.Context) error {
	if !p.Load.Write.Mirrors || !p.overwrites() {
		return nil
	}
	bookmarks, err := readBookmarks(ctx, p.Sidecar)
	if err != nil {
		return err
	}
	return remove(ctx, p.Sidecar, bookmarks, nil)
}

// findOwn takes the bookmarks of an attempt that may have published out of the target's. Those of any other attempt
// stay there as unpublished, and are replaced.
func (p *publisher) findOwn(ctx context.Context) (err error) {
	if p.state, err = p.Sidecar.Published(ctx, p.Load.ID); err != nil {
		return err
	}
	earlier, _ := split(p.bookmarks, func(b *bookmark) bool { return b.Load == p.Load.ID })
	for _, b := range earlier {
		replaced := slices.ContainsFunc(earlier, func(later *bookmark) bool { return later.replaces(b) })
		if !replaced && (b.done || p.state != connector.Unpublished) {
			p.own = append(p.own, b)
		}
		b.state = connector.Unpublished
	}
	p.bookmarks = slices.DeleteFunc(p.bookmarks, func(b *bookmark) bool { return slices.Contains(p.own, b) })
	return nil
}

func split(all []*bookmark, chosen func(*bookmark) bool) (yes, no []*bookmark) {
	for _, b := range all {
		if chosen(b) {
			yes = append(yes, b)
		} else {
			no = append(no, b)
		}
	}
	return yes, no
}

func (p *publisher) overwrites() bool { return p.Load.Write.Mode == contracts.Overwrite }

var errAlreadyLoaded = errors.New("an earlier attempt at this run has published these rows")

func (p *publisher) errOvertaken() error {
	return fmt.Errorf("another run has loaded or emptied %s since this one read its rows; start a new run", p.name())
}

// check fails unless the target stands where the reads found it.
func (p *publisher) check() (err error) {
	for _, later := range p.bookmarks {
		if later.state == connector.Published && slices.ContainsFunc(p.own, later.replaces) {
			return p.errOvertaken()
		}
	}
	loaded := 0
	for _, m := range p.moves {
		m.current, err = p.current(m.read, m.found.Nth)
		continues := m.increment.Begins() != nil
		switch stamp := m.current.stamp(); {
		case p.Record.Trigger.FullRefresh:
		case err != nil:
			return err
		case p.write.Mode == contracts.Append && !p.empty() && p.inDoubt(m.read, m.found.Nth, m.current) != nil:
			return p.errOvertaken()
		case !m.known && continues:
			return fmt.Errorf("%s would get only the new rows of an incremental read; start a new run", p.name())
		case stamp != m.found.Stamp && stamp == stampOf(m.increment.Reached) && !p.empty():
			loaded++ // This data directory is a copy from before a retry.
		case stamp != m.found.Stamp && (stamp != "" || !m.found.Void):
			return p.errOvertaken()
		case continues && m.found.Rows > 0 && p.emptied():
			return fmt.Errorf("%s was emptied while this run read its new rows; a new run loads it from the start", p.name())
		}
	}
	switch loaded {
	case 0:
		return nil
	case len(p.moves):
		return errAlreadyLoaded
	default:
		return p.errOvertaken()
	}
}

// emptied is empty, except where the job's own purge has just removed the last of the old rows.
func (p *publisher) emptied() bool {
	hadRows := slices.ContainsFunc(p.moves, func(m *move) bool { return m.found.Rows > 0 })
	return p.empty() && (!hadRows || !p.changedByJob())
}

// quiet reports whether the load changes neither the rows nor the bookmarks.
func (p *publisher) quiet() bool {
	return p.Rows == 0 && !p.overwrites() && len(p.own) == 0 && !slices.ContainsFunc(p.moves, func(m *move) bool {
		b := m.current
		return b == nil || !b.done || b.stamp() != stampOf(m.increment.Reached) || b.owner != p.owner(m.read, m.found.Nth)
	})
}

// giveUp ends an attempt that has not called Publish. An earlier one may have.
func (p *publisher) giveUp(ctx context.Context, cause error) (outcome contracts.WriteOutcome, err error) {
	if retryable.Is(cause) || ctx.Err() != nil {
		return outcome, cause
	}
	switch {
	case p.state == connector.Published: // A later run has gone on from these rows.
		return p.Publish(ctx)
	case p.state == connector.InDoubt && len(p.own) > 0:
		return outcome, cause
	case errors.Is(cause, errAlreadyLoaded):
		p.withdraw(ctx)
		return contracts.WriteOutcome{Notes: []string{cause.Error()}}, nil
	default:
		p.withdraw(ctx)
		return outcome, fmt.Errorf("%w: %w", connector.ErrUnchanged, cause)
	}
}

// withdraw deletes the load's bookmarks. One that is left behind does not count, and a later load replaces it.
func (p *publisher) withdraw(ctx context.Context) {
	gone, kept := split(p.bookmarks, func(b *bookmark) bool { return b.Load == p.Load.ID })
	gone = append(gone, p.own...)
	for _, m := range p.moves {
		if m.next != nil {
			gone = append(gone, m.next)
		}
	}
	_ = remove(ctx, p.Sidecar, gone, kept)
}
