package sink

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// maxRounds is how many races one call may lose before it leaves the load to another attempt.
const maxRounds = 100

// publisher is one attempt to commit a load.
type publisher struct {
	journal
	// sealed returns the first plan.
	sealed func(ctx context.Context) (plan, error)
	// rebase returns the plan for a snapshot that other commits have led to, or says why there can be none.
	rebase func(ctx context.Context, earlier plan, newest tablelog.Snapshot) (plan, error)

	current *plan
	// lost is the number of the last turn that is known to have lost its race.
	lost int
}

func (p *publisher) publish(ctx context.Context) (contracts.WriteOutcome, error) {
	for round := range maxRounds {
		began := time.Now()
		outcome, err := p.round(ctx)
		if errors.Is(err, errDiscarded) {
			return p.afterDiscard(ctx)
		}
		if !errors.Is(err, tablelog.ErrLostRace) {
			return outcome, err
		}
		if err := backOff(ctx, round, time.Since(began)); err != nil {
			return outcome, err
		}
	}
	return contracts.WriteOutcome{}, retryable.Mark(fmt.Errorf("other writers have come first %d times", maxRounds))
}

// backOff spreads the writers that have lost a race over more and more rounds, since one of them wins in each.
func backOff(ctx context.Context, round int, took time.Duration) error {
	const widest, longest = 6, 30 * time.Second
	spread := min(max(took, time.Millisecond)<<min(round, widest), longest)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(rand.N(spread)):
		return nil
	}
}

// round tries one commit. It fails with ErrLostRace if another round may get through.
func (p *publisher) round(ctx context.Context) (outcome contracts.WriteOutcome, err error) {
	// The order matters. An attempt that commits after the snapshot was taken has either a turn that is seen here, or the
	// one that this round would take.
	seen, err := p.turns(ctx)
	if err != nil {
		return outcome, err
	}
	if !seen.isOpen {
		return outcome, errDiscarded
	}
	snapshot, err := newest(ctx, p.table)
	if err != nil {
		return outcome, err
	}
	if seen.count > p.lost {
		if err := p.finish(ctx, seen.pending, snapshot); err != nil {
			return outcome, err
		}
	}
	if seen.count > p.lost || p.Since == "" && snapshot != nil {
		version, err := p.find(ctx)
		if err != nil && (seen.count > 0 || !errors.Is(err, tablelog.ErrForgotten)) {
			return outcome, err
		}
		if version != nil {
			return version.Outcome, nil
		}
		p.lost = seen.count
	}
	if seen.isClosed {
		return outcome, errDiscarded
	}
	if err := p.planFor(ctx, seen, snapshot); err != nil {
		return outcome, err
	}
	if p.current.changesNothing() {
		return p.current.Outcome, nil
	}
	err = p.takeTurn(ctx, seen.count+1, p.current)
	if errors.Is(err, objectstore.ErrExists) {
		return outcome, tablelog.ErrLostRace
	}
	if err != nil {
		return outcome, err
	}
	return p.current.Outcome, p.commit(ctx, *p.current, snapshot)
}

// planFor makes the current plan one for the snapshot. No turn can commit by then, so a failure changes nothing.
func (p *publisher) planFor(ctx context.Context, seen turns, snapshot tablelog.Snapshot) error {
	if seen.pending != nil {
		p.current = seen.pending
	}
	if p.current == nil {
		first, err := p.sealed(ctx)
		if errors.Is(err, objectstore.ErrNotFound) {
			return errDiscarded
		}
		if err != nil {
			return err
		}
		p.current = &first
	}
	if p.current.Base == pinOf(snapshot) {
		return nil
	}
	next, err := p.rebase(ctx, *p.current, snapshot)
	err = commit.RetryIfOvertaken(err)
	if isLasting(ctx, err) {
		return fmt.Errorf("%w, as %w", connector.ErrUnchanged, err)
	}
	p.current = &next
	return err
}

// afterDiscard returns the outcome of a load that can no longer commit.
func (p *publisher) afterDiscard(ctx context.Context) (contracts.WriteOutcome, error) {
	version, err := p.find(ctx)
	switch {
	case err != nil:
		return contracts.WriteOutcome{}, err
	case version == nil:
		return contracts.WriteOutcome{}, fmt.Errorf("%w, as %w", connector.ErrUnchanged, errDiscarded)
	default:
		return version.Outcome, nil
	}
}

// finish tries the commit of a turn, which may be nil. Afterwards that commit has been made or never will be.
func (j journal) finish(ctx context.Context, pending *plan, snapshot tablelog.Snapshot) (err error) {
	if pending == nil {
		return nil
	}
	// A table that the load has created, and that has been renamed since, must not be created again.
	if hasWon, err := j.hasWon(ctx); hasWon || err != nil {
		return err
	}
	base := snapshot
	if pending.Base != pinOf(snapshot) {
		if pending.Base == "" || snapshot == nil || pending.BaseID != snapshot.Version().ID {
			return nil
		}
		// Only the table's metadata has changed, which a catalog may let a commit pass over.
		base, err = j.table.Open(ctx, tablelog.At{Pin: pending.Base})
		if isLasting(ctx, err) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	if err := j.commit(ctx, *pending, base); !errors.Is(err, tablelog.ErrLostRace) {
		return err
	}
	return nil
}

func (j journal) commit(ctx context.Context, planned plan, base tablelog.Snapshot) error {
	change, err := planned.change(ctx, j.load, base)
	if err != nil {
		return err
	}
	if _, err := j.table.Commit(ctx, base, change); err != nil {
		return err
	}
	return j.noteWon(ctx)
}
