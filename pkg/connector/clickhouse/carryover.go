package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// After an exchange, the old table can have rows that the new one lacks: those inserted since the last snapshot, and
// those of inserts that were under way, which go on writing to the table that they began with. They are carried over
// in two rounds, one at once and one when nothing can write to the old table any more. The gathered table's comment
// records the progress, and only the attempt that holds that table can change it.

// asyncInsertWait is the default of async_insert_busy_timeout_max_ms, with some room for the insert to begin.
const asyncInsertWait = 300 * time.Millisecond

// carryOver finishes an exchange. If the rows cannot be carried over, it keeps the old table and fails.
func (p *publisher) carryOver(ctx context.Context, resumed bool) error {
	if p.progress.Base == nil {
		return nil
	}
	if p.progress.Failure == "" {
		err := retryIfTakenOver(p.carryAllRounds(ctx, resumed))
		if err == nil || retryable.Is(err) || ctx.Err() != nil {
			return err
		}
		p.progress.Exchanged = true
		p.progress.Failure = fmt.Sprintf("%.500s", err)
		if err := p.saveProgress(ctx); err != nil {
			return err
		}
	}
	return p.keepOldTable(ctx)
}

func (p *publisher) carryAllRounds(ctx context.Context, resumed bool) error {
	if resumed {
		if p.progress.Late != nil {
			if err := p.resumeLateRows(ctx); err != nil {
				return err
			}
		}
		if err := p.reattachOld(ctx); err != nil {
			return err
		}
	}
	byNumber := p.progress.Base.ByNumber
	if byNumber || !p.target.comparable() { // a merge would mix the late rows with others for good
		if err := p.alterTable(ctx, p.progress.Old, []string{"MODIFY SETTING " + noMergeSettings}); err != nil {
			return err
		}
	}
	// Block numbers are complete only once all inserts have ended. In a ReplacingMergeTree, the rows of an early round
	// would seem newer than those of the last.
	if !byNumber && p.progress.Published == nil {
		if err := p.carryRound(ctx); err != nil {
			return err
		}
	}
	if err := p.closeOld(ctx); err != nil {
		return err
	}
	if err := p.carryRound(ctx); err != nil || byNumber {
		return err
	}
	found, err := p.unclonable(ctx, p.progress.Old)
	if err == nil && found.pendingChanges() {
		return errRowsRemoved
	}
	return err
}

// closeOld returns once nothing can add rows to the old table.
func (p *publisher) closeOld(ctx context.Context) error {
	// An asynchronous insert waits in a buffer without holding its table. It gets the time to arrive, and the
	// constraint makes a later one fail, so that its client is not told that the rows are stored.
	var buffers bool
	err := p.queryRow(ctx, "SELECT toBool(count()) FROM system.events WHERE event = 'AsyncInsertQuery'", &buffers)
	if err != nil && !hasCode(err, accessDenied) {
		return err
	}
	if buffers || err != nil {
		time.Sleep(asyncInsertWait)
	}
	old := p.qualified(p.progress.Old)
	if err := p.exec(ctx, "ALTER TABLE "+old+" ADD CONSTRAINT IF NOT EXISTS table_was_replaced CHECK 0"); err != nil {
		return err
	}
	// Queries go on using a detached table, and the server does not attach it again until the last one has ended.
	// That covers inserts through views and from other engines, which system.processes would not tell.
	if err := p.runExclusive(ctx, "DETACH TABLE "+old, nil); err != nil {
		return err
	}
	return p.reattachOld(ctx)
}

func (p *publisher) reattachOld(ctx context.Context) error {
	for {
		err := p.runExclusive(ctx, "ATTACH TABLE IF NOT EXISTS "+p.qualified(p.progress.Old), nil)
		if !hasCode(err, proto.ErrTableAlreadyExists) {
			return err
		}
		time.Sleep(statementPoll)
	}
}

// carryRound appends to the target the rows that the old table has beyond the base, which then includes them.
func (p *publisher) carryRound(ctx context.Context) error {
	inserted, err := p.insertedIntoOld(ctx)
	if err != nil || len(inserted.added) == 0 {
		return err
	}
	if err := p.collectLateRows(ctx, inserted); err != nil {
		return err
	}
	return p.appendLateRows(ctx)
}

func (p *publisher) insertedIntoOld(ctx context.Context) (difference, error) {
	old, err := p.table(ctx, p.progress.Old)
	if err != nil {
		return difference{}, err
	}
	if p.progress.Base.ByNumber {
		return p.compareByNumber(ctx, p.progress.Base, old)
	}
	return p.compare(ctx, p.progress.Base, old, anyPartition)
}

// errRowsKeptAside marks the failure of a write that is published, but has left another client's change behind.
var errRowsKeptAside = errors.New("the rows were published")

// keepOldTable gives the old table a name that Discard leaves alone, and returns the error that says so.
func (p *publisher) keepOldTable(ctx context.Context) error {
	kept := strings.TrimPrefix(p.stagingName("displaced"), "_")
	err := p.rename(ctx, p.progress.Old, kept)
	if err != nil && !hasCode(err, proto.ErrTableAlreadyExists) { // or an earlier attempt has renamed it
		return err
	}
	if err := p.unmark(ctx); err != nil {
		return err
	}
	return fmt.Errorf("%w, but a change that another client made to %s at that very moment could not be carried "+
		"over (%s); it is in the old table, now named %s", errRowsKeptAside, p.load.Write.Table, p.progress.Failure, kept)
}
