package sqlsink

import (
	"context"
	"fmt"
)

// Skipper is a Session that may describe a table as MaySkip.
type Skipper interface {
	// NotUpdated is the condition that this transaction has not written Stored, which differs from Fresh in a column.
	NotUpdated(columns []Column) string
}

func skipped(action string, rows int64) error {
	return fmt.Errorf("the database did not %s %d of the rows that it was told to; "+
		"see whether a trigger, a rule or a policy of row-level security leaves rows out", action, rows)
}

// checkUpdated fails if a stored row that meets the condition with a fresh one has missed its update. A row that
// already had the values may, since many tables have a trigger that skips those.
func (m *merge) checkUpdated(ctx context.Context, names []string, condition string) error {
	skipper, skips := m.session.(Skipper)
	if !skips || !m.table.MaySkip || len(names) == 0 {
		return nil
	}
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = m.table.Column(name)
	}
	isStale := m.work.has(condition + " AND " + skipper.NotUpdated(columns))
	stale, err := m.count(ctx, "FROM "+m.sql(m.table)+" AS "+Stored+" WHERE "+isStale)
	if err == nil && stale > 0 {
		return skipped("update", stale)
	}
	return err
}
