package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// This file builds the table that is to take the target's place, called the next table, and swaps it in.
// carryover.go deals with the rows that other clients insert meanwhile.

func (p *publisher) nextTable() string { return p.stagingName("next_%s", p.load.Attempt) }

func (s *destination) attachAll(from string) string {
	return "ATTACH PARTITION ALL FROM " + s.qualified(from)
}

// createTarget builds the missing target under another name, and then renames it.
func (p *publisher) createTarget(ctx context.Context) error {
	definition, err := p.newTable(p.typeNeeds)
	if err != nil {
		return err
	}
	if err := p.create(ctx, p.nextTable(), definition); err != nil {
		return err
	}
	if err := p.alterTable(ctx, p.nextTable(), []string{p.attachAll(p.source), p.mark()}); err != nil {
		return err
	}
	return p.runExclusive(ctx, "RENAME TABLE "+p.qualified(p.nextTable())+" TO "+p.qualified(p.target.name), nil)
}

// createNext makes an empty table with the target's definition and the changes.
func (p *publisher) createNext(ctx context.Context, changes []change) error {
	if len(changes) == 0 || p.target.hidesSecrets() {
		return p.createAltered(ctx, p.nextTable(), p.target, changeCommands(changes), "")
	}
	columns, err := p.target.changedColumns(changes)
	if err != nil {
		return err
	}
	return p.create(ctx, p.nextTable(), columns+" ENGINE = "+p.target.clauses)
}

// exchangeTable replaces the whole target by the gathered rows.
func (p *publisher) exchangeTable(ctx context.Context) error {
	if err := p.createNext(ctx, p.Changes); err != nil {
		return err
	}
	if !p.target.mergeTree() {
		if err := p.copyRows(ctx, p.nextTable(), p.qualified(p.source)); err != nil {
			return err
		}
		return p.exchange(ctx, nil)
	}
	if err := p.alterTable(ctx, p.nextTable(), []string{p.attachAll(p.source)}); err != nil {
		return err
	}
	if p.Snapshot != nil {
		inserted, err := p.insertedSinceSeal(ctx, anyPartition)
		if err != nil {
			return err
		}
		return p.catchUpAndExchange(ctx, inserted)
	}
	if err := p.checkNoOtherWriter(ctx); err != nil {
		return err
	}
	base, err := p.snapshotBeforeOverwrite(ctx)
	if err != nil {
		return err
	}
	return p.exchange(ctx, base)
}

// snapshotBeforeOverwrite marks the rows that the overwrite removes. It returns nil for a table whose later rows
// cannot be carried over.
func (p *publisher) snapshotBeforeOverwrite(ctx context.Context) (*snapshot, error) {
	if p.load.Write.Mode != contracts.Overwrite || !p.clonable() {
		return nil, nil
	}
	found, err := p.unclonable(ctx, p.target.name)
	if err != nil {
		return nil, err
	}
	if p.target.comparable() && !found.pendingChanges() {
		return p.takeSnapshot(ctx, p.target)
	}
	// The rows may change, so they cannot be compared. Those that a merge mixes with older ones before the exchange
	// count as having come before the overwrite.
	newest, err := p.newestBlockOf(ctx, p.target.name)
	return &snapshot{Newest: newest, ByNumber: true}, err
}

// exchangePartitions swaps in a table that has the gathered rows in place of the replaced partitions.
func (p *publisher) exchangePartitions(ctx context.Context, replaced []string) (err error) {
	if err := p.createNext(ctx, nil); err != nil {
		return err
	}
	var inserted difference
	if p.Snapshot != nil {
		inserted, err = p.insertedSinceSeal(ctx, func(id string) bool { return slices.Contains(replaced, id) })
	} else {
		inserted.after, err = p.takeSnapshot(ctx, p.target)
	}
	// Seal's snapshot lacks the columns that have been added since.
	if err == nil && inserted.after == p.Snapshot && len(p.Changes) > 0 {
		err = p.alterTable(ctx, p.Snapshot.Table, changeCommands(p.Changes))
	}
	if err != nil {
		return err
	}
	if err := p.addKeptPartitions(ctx, inserted.after, replaced); err != nil {
		return err
	}
	if err := p.alterTable(ctx, p.nextTable(), []string{p.attachAll(p.source)}); err != nil {
		return err
	}
	return p.catchUpAndExchange(ctx, inserted)
}

// insertedSinceSeal compares the target with the snapshot from which Seal copied rows. It fails if the partitions that
// were copied have changed in any way but by inserts.
func (p *publisher) insertedSinceSeal(ctx context.Context, copied func(string) bool) (difference, error) {
	found, err := p.unclonable(ctx, p.target.name)
	if err != nil {
		return difference{}, err
	}
	if found.any() || p.target.uuid != p.Snapshot.Of {
		return difference{}, unchanged(p.errOtherWriter())
	}
	inserted, err := p.compare(ctx, p.Snapshot, p.target, copied)
	if errors.Is(err, errRowsRemoved) {
		return inserted, unchanged(p.errOtherWriter())
	}
	return inserted, unchanged(err)
}

// checkCopiedPartitions fails as exchangePartitions would.
func (p *publisher) checkCopiedPartitions(ctx context.Context) error {
	fresh, emptied, err := p.replacedPartitions(ctx, p.Snapshot.Table, p.source, p.Keyed)
	if err != nil {
		return err
	}
	replaced := slices.Concat(fresh, emptied)
	_, err = p.insertedSinceSeal(ctx, func(id string) bool { return slices.Contains(replaced, id) })
	return err
}

// addKeptPartitions gives the next table the snapshot's partitions that are not replaced.
func (p *publisher) addKeptPartitions(ctx context.Context, from *snapshot, replaced []string) error {
	kept, err := p.partitionsExcept(ctx, from.Table, replaced)
	if err != nil || len(kept) == 0 {
		return err
	}
	attached, copied, err := p.splitByBlockNumbers(ctx, kept)
	if err != nil {
		return err
	}
	if err := p.alterTable(ctx, p.nextTable(), p.attachPartitions(from.Table, attached)); err != nil || copied == nil {
		return err
	}
	columns, err := p.columns(ctx, from.Table)
	if err != nil {
		return err
	}
	rows := p.qualified(from.Table) + " WHERE " + inPartitions(copied)
	return p.copyColumns(ctx, p.nextTable(), storedNames(columns), rows)
}

// splitByBlockNumbers divides partitions into those that another table may attach, and those that it must copy.
func (s *destination) splitByBlockNumbers(ctx context.Context, ids []string) (attached, copied []string, err error) {
	numbered, err := s.partitionsWithBlockNumbers(ctx)
	for _, id := range ids {
		if slices.Contains(numbered, id) {
			copied = append(copied, id)
		} else {
			attached = append(attached, id)
		}
	}
	return attached, copied, err
}

// partitionsWithBlockNumbers lists the target's partitions whose parts store each row's block number, by which a
// lightweight UPDATE finds its rows. Another table numbers its blocks anew, so there two rows could get one number.
// Such partitions must be copied row by row.
func (s *destination) partitionsWithBlockNumbers(ctx context.Context) (partitions []string, err error) {
	const name = "enable_block_number_column"
	value, isSet := s.target.setting(name)
	if !isSet {
		err := s.queryRow(ctx, "SELECT any(value) FROM system.merge_tree_settings WHERE name = '"+name+"'", &value)
		if hasCode(err, accessDenied) {
			return nil, nil // it is off by default
		}
		if err != nil {
			return nil, err
		}
	}
	if slices.Contains([]string{"0", "false", ""}, strings.Trim(value, "'")) {
		return nil, nil
	}
	// Only a merge or a mutation writes the numbers.
	err = s.queryRow(ctx, "SELECT groupUniqArray(partition_id) FROM "+s.activeParts(s.target.name)+
		" AND (level > 0 OR data_version != min_block_number)", &partitions)
	return partitions, err
}

// catchUpAndExchange first adds the rows that other clients have inserted into the partitions which Seal copied.
func (p *publisher) catchUpAndExchange(ctx context.Context, inserted difference) error {
	if err := p.copyInserted(ctx, inserted, p.nextTable()); err != nil {
		return unchanged(err)
	}
	return p.exchange(ctx, inserted.after)
}

// exchange swaps the next table in. Rows that the old one has beyond the base are then carried over, if there is one.
func (p *publisher) exchange(ctx context.Context, base *snapshot) error {
	if err := p.alterTable(ctx, p.nextTable(), append([]string{p.mark()}, p.Labels...)); err != nil {
		return err
	}
	p.progress = progress{Base: base, Old: retiredName(p.nextTable())}
	if base != nil && p.target.replacing() {
		next, err := p.table(ctx, p.nextTable())
		if err != nil {
			return err
		}
		if p.progress.Published, err = p.takeSnapshot(ctx, next); err != nil {
			return err
		}
	}
	if err := p.saveProgress(ctx); err != nil {
		return err
	}
	swap := fmt.Sprintf("EXCHANGE TABLES %s AND %s", p.qualified(p.nextTable()), p.qualified(p.target.name))
	if err := p.runExclusive(ctx, swap, nil); err != nil || base == nil {
		return err
	}
	if err := p.retire(ctx, p.nextTable()); err != nil {
		return err
	}
	return p.carryOver(ctx, false)
}

// retire renames a next table, so that no statement can swap it in any more. It is not dropped, because it is the old
// target if the swap has happened.
func (p *publisher) retire(ctx context.Context, next string) error {
	return p.rename(ctx, next, retiredName(next))
}

func retiredName(next string) string {
	at := strings.LastIndex(next, "__next_")
	return next[:at] + "__old_" + next[at+len("__next_"):]
}

// unclonable counts what a table has beside its attached parts, which are all that a snapshot takes.
type unclonable struct {
	mutations int64 // unfinished
	patches   int64 // of lightweight updates
	detached  int64
}

func (u unclonable) pendingChanges() bool { return u.mutations+u.patches > 0 }
func (u unclonable) any() bool            { return u.pendingChanges() || u.detached > 0 }

func (s *destination) unclonable(ctx context.Context, table string) (found unclonable, err error) {
	query := fmt.Sprintf(`SELECT toInt64(countIf(startsWith(partition_id, 'patch-'))),
		toInt64(ifNull((SELECT count() FROM system.mutations WHERE NOT is_done AND %[1]s), 0)),
		toInt64(ifNull((SELECT count() FROM system.detached_parts WHERE %[1]s), 0))
		FROM %[2]s`, s.isTable(table), s.activeParts(table))
	err = s.queryRow(ctx, query, &found.patches, &found.mutations, &found.detached)
	return found, err
}
