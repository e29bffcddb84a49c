package sqlsink

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// merge changes the target by the keys of a work table. A row that stays is updated, and never deleted and inserted,
// so that it keeps the columns that the load lacks, and the rows that point at it.
type merge struct {
	*transaction
	work    workTable
	key     []string
	matches []keyMatch
	// stores picks the work table's rows that are to be stored, and scope the stored rows that they may replace.
	stores, scope string
	// reset has the columns that get their defaults in a row that stays.
	reset []string

	deleted, updated, inserted int64
}

func (t *transaction) upsert(ctx context.Context) (err error) {
	if len(t.parts) == 0 {
		return nil
	}
	m := &merge{transaction: t, key: t.plan.TargetsOf(t.load.Write.Key), stores: "true", scope: "true"}
	if t.load.Marked != nil {
		m.stores = fit.IsUnmarked
	}
	if m.work, err = t.fillWork(ctx, t.plan.WithMarks(), m.key); err != nil {
		return err
	}
	if m.matches, err = t.keyMatches(ctx, m.work, t.keyParts(m.key)); err != nil {
		return err
	}
	if err := m.dropOlderThanStored(ctx); err != nil {
		return err
	}
	return m.run(ctx, m.deleteMarked)
}

func (m *merge) run(ctx context.Context, deleteRows func(context.Context) error) error {
	// Where the new rows are inserted first, the update matches them too, so its count would be too high.
	var matched int64
	if m.table.hasSelfReference() {
		err := m.forMatches(&matched, func(match keyMatch) (int64, error) {
			return m.count(ctx, "FROM "+m.sql(m.table)+" AS "+Stored+" WHERE "+m.work.has(m.replaces(match)))
		})
		if err != nil {
			return err
		}
	}
	for _, step := range inOrder(m.table, deleteRows, m.updateMatched, m.insertNew) {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if m.table.hasSelfReference() {
		m.updated = matched
	}
	return m.settle(ctx)
}

// replaces is the condition that Fresh takes the place of Stored.
func (m *merge) replaces(match keyMatch) string {
	return match.same + " AND " + m.stores + " AND " + m.scope
}

// dropOlderThanStored removes the fresh rows for which the table has a newer row by latest_by. A tie goes to the fresh
// row, and NULL is oldest.
func (m *merge) dropOlderThanStored(ctx context.Context) error {
	if len(m.load.Write.LatestBy) == 0 {
		return nil
	}
	const newerOrNext = "CASE WHEN %[1]s > %[2]s THEN true WHEN %[1]s < %[2]s THEN false " +
		"WHEN (%[1]s IS NULL) = (%[2]s IS NULL) THEN %[3]s ELSE %[2]s IS NULL END"
	storedIsNewer := "false"
	for _, name := range slices.Backward(m.plan.TargetsOf(m.load.Write.LatestBy)) {
		column := m.table.Column(name)
		storedIsNewer = fmt.Sprintf(newerOrNext,
			m.dialect.Sortable(column, m.stored(name)), m.dialect.Sortable(column, m.fresh(name)), storedIsNewer)
	}
	for _, match := range m.matches {
		loses := m.hasStored(match.same + " AND " + storedIsNewer)
		if m.load.Marked != nil {
			loses += " AND " + fit.MayGiveWay
		}
		older, err := m.change(ctx, m.dialect.Delete(m.work.sql, Fresh, loses))
		if err != nil {
			return err
		}
		m.input.superseded += older
	}
	return nil
}

// forMatches adds up the counts of a statement that is run for each keyMatch.
func (m *merge) forMatches(sum *int64, run func(keyMatch) (int64, error)) error {
	for _, match := range m.matches {
		count, err := run(match)
		if err != nil {
			return err
		}
		*sum += count
	}
	return nil
}

func (m *merge) deleteMarked(ctx context.Context) error {
	if m.input.marked == 0 {
		return nil
	}
	return m.forMatches(&m.deleted, func(match keyMatch) (int64, error) {
		return m.deleteStored(ctx, m.work.has(match.same+" AND "+fit.IsMarked))
	})
}

func (m *merge) updateMatched(ctx context.Context) error {
	// Text of a key is set too, since a collation may take other text for the same.
	columns := slices.DeleteFunc(m.plan.Targets(), func(name string) bool {
		return slices.Contains(m.key, name) && m.dialect.Fit(m.table.Column(name)).Class != fit.Text
	})
	return m.forMatches(&m.updated, func(match keyMatch) (int64, error) {
		updated, err := m.updateFrom(ctx, m.work, columns, m.reset, m.replaces(match))
		if err != nil {
			return 0, err
		}
		return updated, m.checkUpdated(ctx, columns, m.replaces(match))
	})
}

func (m *merge) insertNew(ctx context.Context) error {
	return m.forMatches(&m.inserted, func(match keyMatch) (int64, error) {
		unmatched, err := m.unmatched(ctx, match.same+" AND "+m.scope)
		if err != nil {
			return 0, err
		}
		isNew := match.fresh + " AND " + m.stores + " AND " + unmatched
		return m.insertFrom(ctx, m.work, slices.DeleteFunc(m.plan.Targets(), m.isSetLater), isNew)
	})
}

// MatchMarker is a Session that may run NOT EXISTS as a pass over the target for each row of a work table.
type MatchMarker interface {
	// MarkMatches marks the work table's rows that meet a condition with a row of the table. It returns the condition on
	// Fresh that a row has no mark.
	MarkMatches(ctx context.Context, table, work, condition string) (string, error)
}

// unmatched returns the condition on Fresh that no stored row meets another condition with it.
func (m *merge) unmatched(ctx context.Context, condition string) (string, error) {
	if marker, marks := m.session.(MatchMarker); marks {
		return marker.MarkMatches(ctx, m.sql(m.table), m.work.sql, condition)
	}
	return "NOT " + m.hasStored(condition), nil
}

// isSetLater reports whether a new row gets a column only from the update that follows. By that column it may point at
// another new row, which the server could insert after it.
func (m *merge) isSetLater(name string) bool {
	points := func(r Referrer) bool {
		return r.RowByRow && m.table.refersToItself(r) && slices.Contains(r.Columns, name)
	}
	hasNoScope := m.load.Write.Mode == contracts.Upsert || m.load.Write.Mode == contracts.Overwrite
	isMatchedWithout := hasNoScope && !slices.Contains(m.key, name)
	return isMatchedWithout && m.table.Column(name).Nullable && slices.ContainsFunc(m.table.Referrers, points)
}

// settle makes sure that each key to be stored has one row, and fills in the outcome.
func (m *merge) settle(ctx context.Context) error {
	keys, err := m.count(ctx, "FROM "+m.work.sql+" WHERE "+m.stores)
	if err != nil {
		return err
	}
	switch written := m.updated + m.inserted; {
	case written < keys:
		err = m.checkAllStored(ctx, keys)
	case written > keys:
		err = m.deleteRepeats(ctx)
	}
	m.outcome.Added = keys
	m.outcome.Removed = m.deleted + max(m.updated, keys-m.inserted)
	return err
}

func (m *merge) deleteRepeats(ctx context.Context) error {
	for _, match := range m.matches {
		if err := m.session.DeleteRepeats(ctx, m.table, m.key, m.work.has(match.same)); err != nil {
			return err
		}
	}
	return nil
}

// checkAllStored explains why fewer rows were written than there are keys. It lets a trigger skip an update, as one
// does for rows that have not changed.
func (m *merge) checkAllStored(ctx context.Context, keys int64) error {
	key := m.list("", m.key)
	repeated, err := m.texts(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s GROUP BY %[1]s HAVING count(*) > 1 LIMIT 1",
		key, m.work.sql, m.stores))
	if len(repeated) > 0 {
		write := m.load.Write
		write.Key = m.key
		write.LatestBy = nil
		return connector.RepeatedKey(write, "("+strings.Join(repeated[0], ", ")+"), as the table compares them")
	}
	if err != nil {
		return err
	}
	var found int64
	err = m.forMatches(&found, func(match keyMatch) (int64, error) {
		return m.count(ctx, "FROM "+m.work.sql+" AS "+Fresh+" WHERE "+m.stores+" AND "+m.hasStored(match.same))
	})
	if err != nil {
		return err
	}
	return checkCount(keys, found)
}
