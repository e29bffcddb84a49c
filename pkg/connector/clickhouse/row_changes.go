package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// This file seals a ChangeRows write. As for an upsert, the gathered table gets the touched partitions as they are to
// be, and is published in the same way. The stored rows that an id may mean are called the matched rows. They are more
// than the ids if a statement changes only some of several equal rows.

// sealChanges goes on from a gathered table that has the write's rows as they came.
func (d *sealer) sealChanges(ctx context.Context, parts []connector.Part) error {
	if len(parts) > 0 {
		d.edits = d.table()
		d.Keyed = &loadKeys{
			Table: d.stagingName("matched_%s", d.load.Attempt), Columns: storedNames(d.existing), RowHash: exactHash(d.existing),
		}
	}
	if err := d.next(ctx); err != nil {
		return err
	}
	if err := d.combine(ctx); err != nil {
		return err
	}
	d.Outcome.Updated = connector.UpdatedRows(d.Outcome, parts)
	if err := d.checkRows(ctx); err != nil {
		return err
	}
	return d.checkNoRowIsMergedAway(ctx)
}

// editsThat is a FROM clause for the write's rows that have one of the actions.
func (d *sealer) editsThat(actions ...contracts.RowAction) string {
	return d.qualified(d.edits) + " WHERE " + fit.HasAction(actions...)
}

// namedHashes and matchedHashes are subqueries with the column _millrace_id.
func (d *sealer) namedHashes() string {
	return "(SELECT " + hashOfID + " AS _millrace_id FROM " + d.editsThat(contracts.UpdateRow, contracts.DeleteRow) + ")"
}

func (d *sealer) matchedHashes(condition string) string {
	return fmt.Sprintf("(SELECT %s, %s AS _millrace_id FROM %s WHERE %s)",
		identList(d.Keyed.Columns), d.Keyed.RowHash, d.qualified(d.Keyed.Table), condition)
}

func (d *sealer) isNamed() string {
	return "(" + d.Keyed.RowHash + " IN " + d.namedHashes() + ")"
}

// applyChanges gathers what the write makes of the base: the touched partitions, or all rows if a column is widened.
func (d *sealer) applyChanges(ctx context.Context, base string) error {
	if err := d.checkBase(ctx); err != nil {
		return err
	}
	var losing, updated []string
	query := fmt.Sprintf("SELECT toInt64(countIf(%[1]s)), toInt64(countIf(%[2]s)), "+
		"groupUniqArrayIf(%[4]s, %[2]s), groupUniqArrayIf(%[4]s, %[3]s) FROM %[5]s",
		fit.HasAction(contracts.InsertRow, contracts.UpdateRow), fit.HasAction(contracts.UpdateRow, contracts.DeleteRow),
		fit.HasAction(contracts.UpdateRow), partitionOfID, d.qualified(d.edits))
	if err := d.queryRow(ctx, query, &d.Outcome.Added, &d.Outcome.Removed, &losing, &updated); err != nil {
		return err
	}
	if err := d.findMatchedRows(ctx, base, losing); err != nil {
		return err
	}
	if err := d.gatherNewRows(ctx, updated); err != nil {
		return err
	}
	fresh := d.table()
	var err error
	if d.Method == byExchange {
		err = d.keepAllUnchanged(ctx, base)
	} else {
		err = d.keepUnchanged(ctx, base, fresh, losing)
	}
	if err != nil {
		return err
	}
	return d.alterTable(ctx, d.table(), []string{d.attachAll(fresh)})
}

// findMatchedRows copies them from the partitions, and fails unless there is one for each id.
func (d *sealer) findMatchedRows(ctx context.Context, base string, partitions []string) error {
	added := d.Changes
	if d.Method == byExchange { // In wider types they would have other hashes.
		added = nil
	}
	if err := d.createLike(ctx, d.Keyed.Table, d.target, added, "''"); err != nil {
		return err
	}
	columns := d.Keyed.Columns
	for ids := range slices.Chunk(partitions, partitionsPerAlter) {
		rows := "SELECT " + identList(columns) + " FROM " + d.visibleRows(base, inPartitions(ids)) + " WHERE " + d.isNamed()
		if err := d.insertSelectInto(ctx, d.Keyed.Table, columns, rows); err != nil {
			return err
		}
	}
	var lacks bool
	query := fmt.Sprintf("SELECT toBool(count()) FROM (SELECT 1 FROM %s GROUP BY _millrace_hash "+
		"HAVING sum(_millrace_sign) < 0 LIMIT 1)", signedHashes("_millrace_id", d.matchedHashes("true"), d.namedHashes()))
	if err := d.queryRow(ctx, query, &lacks); err != nil || !lacks {
		return err
	}
	return connector.RowsChanged(d.load.Write)
}

// gatherNewRows fills the gathered table with the updated rows, which lay in the partitions, and the inserted ones.
func (d *sealer) gatherNewRows(ctx context.Context, partitions []string) error {
	plan, err := d.plan(ctx, d.edits)
	if err != nil {
		return err
	}
	if err := d.gatherUpdated(ctx, plan.For(contracts.UpdateRow).Targets(), partitions); err != nil {
		return err
	}
	if inserted := plan.For(contracts.InsertRow).Targets(); len(inserted) > 0 {
		if err := d.fill(ctx, inserted, d.editsThat(contracts.InsertRow)); err != nil {
			return err
		}
	}
	return d.expectRows(ctx, d.table(), d.Outcome.Added)
}

func (d *sealer) gatherUpdated(ctx context.Context, set, partitions []string) error {
	if len(partitions) == 0 {
		return nil
	}
	if d.Snapshot != nil {
		return d.joinUpdates(ctx, set, "true")
	}
	// Partitions will be replaced one by one. A row that moves is missed in the first partition that loses one.
	for _, id := range partitions {
		inPartition := inPartitions([]string{id})
		if err := d.joinUpdates(ctx, set, inPartition); err != nil {
			return err
		}
		query := fmt.Sprintf("SELECT toBool(count() != (SELECT count() FROM %s AND %s = %s)) FROM %s WHERE %s",
			d.editsThat(contracts.UpdateRow), partitionOfID, literal(id), d.qualified(d.table()), inPartition)
		if err := d.queryRow(ctx, query, &d.Keyed.Moves); err != nil {
			return err
		}
		if err := d.checkMoves(d.Keyed); err != nil {
			return err
		}
	}
	return nil
}

// joinUpdates gathers the updates of the matched rows that meet the condition, with the columns that they do not set.
func (d *sealer) joinUpdates(ctx context.Context, set []string, condition string) error {
	columns, values := d.storedValues(d.lacking(set), "_millrace_old.")
	for _, name := range set {
		columns = append(columns, name)
		values = append(values, "_millrace_fresh."+ident(name))
	}
	const join = "SELECT %s FROM (SELECT %s AS _millrace_id, %s FROM %s) AS _millrace_fresh " +
		"JOIN (SELECT * FROM %s LIMIT 1 BY _millrace_id) AS _millrace_old USING (_millrace_id)"
	return d.insertSelect(ctx, columns, fmt.Sprintf(join, strings.Join(values, ", "),
		hashOfID, identList(set), d.editsThat(contracts.UpdateRow), d.matchedHashes(condition)))
}

// spareRows is a subquery for the matched rows that no id needs.
func (d *sealer) spareRows() string {
	return rowsBeyond(identList(d.Keyed.Columns), "_millrace_id", d.matchedHashes("true"), d.namedHashes(), "0")
}

// keepAllUnchanged begins a gathered table with all rows of the base that stay, in the wider types.
func (d *sealer) keepAllUnchanged(ctx context.Context, base string) error {
	stored, err := d.count(ctx, base)
	if err != nil {
		return err
	}
	d.Kept = stored - d.Outcome.Removed
	if err := d.next(ctx); err != nil {
		return err
	}
	for _, rows := range []string{d.qualified(base) + " WHERE NOT " + d.isNamed(), d.spareRows()} {
		if err := d.copyStoredRows(ctx, rows); err != nil {
			return err
		}
	}
	d.Keyed = nil
	return nil
}

// keepUnchanged is keepRowsBeside for the rows that no id names.
func (d *sealer) keepUnchanged(ctx context.Context, base, fresh string, losing []string) error {
	if err := d.keepRowsBeside(ctx, base, fresh, d.Keyed.Columns, losing, d.isNamed()); err != nil {
		return err
	}
	matched, err := d.count(ctx, d.Keyed.Table)
	if err == nil && matched > d.Outcome.Removed {
		err = d.fill(ctx, d.Keyed.Columns, d.spareRows())
	}
	if err != nil {
		return err
	}
	return d.alterTable(ctx, d.Keyed.Table, []string{d.attachAll(fresh)})
}

// keepRowsBeside begins a gathered table with the rows that stay in the partitions which lose rows or get fresh ones.
func (d *sealer) keepRowsBeside(
	ctx context.Context, base, fresh string, columns, losing []string, replaced string,
) error {
	gaining, err := d.partitionsExcept(ctx, fresh, losing)
	if err != nil {
		return err
	}
	shared, copied, err := d.shareable(ctx, gaining)
	if err != nil {
		return err
	}
	stored := func(condition string) string { return d.storedBeside(fresh, base, condition) }
	if err := d.keepOtherRows(ctx, columns, slices.Concat(losing, copied), stored, replaced); err != nil {
		return err
	}
	return d.share(ctx, base, shared)
}

// shareable divides partitions that only gain rows into those whose parts can be attached as they are, and the others.
func (d *sealer) shareable(ctx context.Context, partitions []string) (shared, copied []string, err error) {
	if d.Snapshot == nil || len(d.Changes) > 0 || !d.target.plain() {
		return nil, partitions, nil
	}
	return d.splitByBlockNumbers(ctx, partitions)
}

// share attaches partitions of the base to the gathered table.
func (d *sealer) share(ctx context.Context, base string, partitions []string) error {
	if len(partitions) == 0 {
		return nil
	}
	var rows int64
	query := "SELECT toInt64(count()) FROM " + d.qualified(base) + " WHERE " + inPartitions(partitions)
	if err := d.queryRow(ctx, query, &rows); err != nil {
		return err
	}
	d.Kept += rows
	return d.alterTable(ctx, d.table(), d.attachPartitions(base, partitions))
}

// storedBeside is storedRows without the tombstones that would hide a fresh row.
func (d *sealer) storedBeside(fresh, base, condition string) string {
	rows := d.storedRows(base, condition)
	arguments := d.target.engineArguments()
	if !d.target.replacing() || len(arguments) < 2 {
		return rows
	}
	return fmt.Sprintf("(SELECT * FROM %s WHERE %s = 0 OR %[3]s NOT IN (SELECT %[3]s FROM %[4]s))",
		rows, arguments[1], d.target.keyHash(), d.qualified(fresh))
}

// checkNoRowIsMergedAway fails if a ReplacingMergeTree would keep only one of several gathered rows.
func (d *sealer) checkNoRowIsMergedAway(ctx context.Context) error {
	if !d.target.replacing() || d.Outcome.Added == 0 {
		return nil
	}
	var repeats bool
	query := fmt.Sprintf("SELECT toBool(count() != uniqExact(%s)) FROM %s", d.target.keyHash(), d.qualified(d.table()))
	if err := d.queryRow(ctx, query, &repeats); err != nil || !repeats {
		return err
	}
	return fmt.Errorf("%s merges the rows that agree in (%s), and this %s would leave several such rows, so one would be "+
		"lost; match on those columns, and give each row other values there",
		d.load.Write.Table, d.target.sortingKey, d.load.Write.Changes.Statement)
}
