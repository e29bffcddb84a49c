package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// This file appends one round's rows to the new table; carryover.go says when. The rows wait in a staging table of
// their own. Those that the target needs go from there into the gathered table, whose own rows are published by then,
// and that table is appended as in any append. So the same three things make it happen once.

// lateRows is an append of rows that are carried over.
type lateRows struct {
	Round int    `json:"round"`
	Table string `json:"table"` // has all the round's rows
	// Target is the new table before it got any of them. It is nil if the table's merges change rows.
	Target *snapshot `json:"target,omitempty"`

	// Tried says that the target may have some of the rows.
	Tried bool `json:"tried,omitempty"`
	// Gathered says that the gathered table has the Rows to append. They were chosen when the target had these counters.
	Gathered bool     `json:"gathered,omitempty"`
	Rows     int64    `json:"rows"`
	Before   counters `json:"before"`
}

// collectLateRows copies the rows that the old table has gained, and records them as the current round's.
func (p *publisher) collectLateRows(ctx context.Context, inserted difference) (err error) {
	if err := p.refreshTarget(ctx); err != nil {
		return err
	}
	if p.target.missing() {
		return errors.New("the new table was dropped")
	}
	late := &lateRows{Round: p.progress.Rounds + 1, Target: p.progress.Published}
	late.Table = p.stagingName("late%d_%s", late.Round, p.load.Attempt)
	if err := p.createLike(ctx, late.Table, p.target, nil, "''"); err != nil {
		return err
	}
	if err := p.copyInserted(ctx, inserted, late.Table); err != nil {
		return err
	}
	if p.target.plain() {
		if late.Target, err = p.takeSnapshot(ctx, p.target); err != nil {
			return err
		}
	}
	p.progress.Exchanged = true
	p.progress.Rounds = late.Round
	p.progress.Base = inserted.after
	p.progress.Late = late
	return p.saveProgress(ctx)
}

// appendLateRows appends the current round's rows, of which the target has none.
func (p *publisher) appendLateRows(ctx context.Context) error {
	if p.progress.Published != nil {
		return p.appendUnlessSuperseded(ctx)
	}
	err := p.gatherLateRows(ctx, func() error {
		return p.alter(ctx, p.source, []string{p.attachAll(p.progress.Late.Table)})
	})
	if err != nil {
		return err
	}
	return p.addLateRows(ctx)
}

// resumeLateRows finishes the round that an earlier attempt began.
func (p *publisher) resumeLateRows(ctx context.Context) error {
	late := p.progress.Late
	appender := p.lateAppender()
	switch {
	case appender.marked() || late.Gathered && late.Rows == 0:
		return nil
	case p.progress.Published != nil || !late.Tried:
		return p.appendLateRows(ctx)
	case !late.Gathered:
		return p.appendMissing(ctx)
	}
	if err := p.expectRows(ctx, p.source, late.Rows); err != nil {
		return err
	}
	err := appender.resume(ctx)
	if errors.Is(err, errDoubt) && late.Target != nil {
		return p.appendMissing(ctx)
	}
	return err
}

// gatherLateRows empties the gathered table, has it filled, and records that.
func (p *publisher) gatherLateRows(ctx context.Context, fill func() error) (err error) {
	late := p.progress.Late
	if late.Gathered {
		late.Gathered = false
		if err := p.saveProgress(ctx); err != nil {
			return err
		}
	}
	if err := p.alter(ctx, p.source, []string{"DROP PARTITION ALL"}); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	if late.Rows, err = p.count(ctx, p.source); err != nil {
		return err
	}
	if late.Before, err = p.counters(ctx, byAttach); err != nil {
		return err
	}
	late.Gathered = true
	late.Tried = true
	return p.saveProgress(ctx)
}

func (p *publisher) addLateRows(ctx context.Context) error {
	if p.progress.Late.Rows == 0 {
		return nil
	}
	return p.lateAppender().add(ctx)
}

func (p *publisher) lateAppender() *publisher {
	late := p.progress.Late
	return &publisher{
		destination: p.destination,
		source:      p.source,
		round:       late.Round,
		sealed:      sealed{Method: byAttach, Before: late.Before, Outcome: contracts.WriteOutcome{Added: late.Rows}},
	}
}

// appendMissing is for an append that the server's death may have cut short, among other clients' inserts.
func (p *publisher) appendMissing(ctx context.Context) error {
	columns, arrived, err := p.rowsSinceLateRound(ctx)
	if err != nil {
		return err
	}
	list := identList(columns)
	missing := rowsBeyond(list, rowHash(list), p.qualified(p.progress.Late.Table), arrived, "0")
	if err := p.gatherLateRows(ctx, func() error { return p.copyColumns(ctx, p.source, columns, missing) }); err != nil {
		return err
	}
	return p.addLateRows(ctx)
}

// appendUnlessSuperseded is for a ReplacingMergeTree, in which the row that is inserted last wins a tie. A row that is
// carried over is older than all which the new table has been sent, so it is left out if it would tie with one. That
// also leaves out the rows that an earlier attempt appended.
func (p *publisher) appendUnlessSuperseded(ctx context.Context) error {
	// A key that is written often drops out here, so its writer meets no pause.
	if err := p.gatherUnsuperseded(ctx); err != nil || p.progress.Late.Rows == 0 {
		return err
	}
	// An insert that outlasts the wait overlaps this append, so neither is known to be the later one.
	return p.withInsertsPaused(ctx, p.source, p.target.tieKey(), func(bool) error {
		if err := p.gatherUnsuperseded(ctx); err != nil {
			return err
		}
		return p.addLateRows(ctx)
	})
}

func (p *publisher) gatherUnsuperseded(ctx context.Context) error {
	columns, newer, err := p.rowsSinceLateRound(ctx)
	if err != nil {
		return err
	}
	rows := fmt.Sprintf("%s WHERE %[2]s NOT IN (SELECT %[2]s FROM %[3]s) ORDER BY %[4]s DESC LIMIT 1 BY %[2]s",
		p.qualified(p.progress.Late.Table), rowHash(p.target.tieKey()), newer, insertOrder)
	return p.gatherLateRows(ctx, func() error { return p.copyColumns(ctx, p.source, columns, rows) })
}

// tieKey lists the expressions in which two rows of a ReplacingMergeTree agree if only their order decides.
func (t table) tieKey() string {
	terms := []string{"0", t.partitionKey, t.sortingKey}
	if arguments := t.engineArguments(); len(arguments) > 0 {
		terms = append(terms, arguments[0]) // the version
	}
	return strings.Join(slices.DeleteFunc(terms, func(term string) bool { return term == "" }), ", ")
}

// rowsSinceLateRound returns a subquery for the rows that the target has gained since the round's snapshot of it, and
// their columns.
func (p *publisher) rowsSinceLateRound(ctx context.Context) (columns []string, subquery string, err error) {
	late := p.progress.Late
	all, err := p.columns(ctx, late.Table)
	if err != nil {
		return nil, "", err
	}
	if len(all) == 0 {
		return nil, "", errTableGone(late.Table)
	}
	columns = storedNames(all)
	gained, err := p.findDifference(ctx, late.Target, p.target, anyPartition)
	if err != nil {
		return nil, "", err
	}
	// A row that a mutation has changed would seem new.
	var mutated bool
	query := "SELECT toBool(count()) FROM system.mutations WHERE " + p.isTable(p.target.name)
	if err := p.queryRow(ctx, query, &mutated); err != nil {
		return nil, "", err
	}
	if mutated {
		return nil, "", errRowsRemoved
	}
	from, err := p.insertedRows(ctx, gained, columns)
	return columns, "(SELECT " + identList(columns) + " FROM " + from + ")", err
}
