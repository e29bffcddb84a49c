package sqlsink

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// deleteStored deletes all of the target's rows that meet a condition on Stored, and counts them.
func (t *transaction) deleteStored(ctx context.Context, condition string) (int64, error) {
	deleted, err := t.change(ctx, t.dialect.Delete(t.sql(t.table), Stored, condition))
	if errors.Is(err, ErrReferenced) {
		return t.deleteLinked(ctx, condition, err)
	}
	if err != nil || !t.table.MaySkip {
		return deleted, err
	}
	kept, err := t.count(ctx, "FROM "+t.sql(t.table)+" AS "+Stored+" WHERE "+condition)
	if err == nil && kept > 0 {
		err = skipped("delete", kept)
	}
	return deleted, err
}

// deleteLinked deletes rows that may point at each other, which a server that checks row by row has refused. It sets
// their pointers to NULL first. The refusal stands if there are none, or if the condition depends on them.
func (t *transaction) deleteLinked(ctx context.Context, condition string, refusal error) (int64, error) {
	var unlink []string
	for _, c := range t.table.Columns {
		points := func(r Referrer) bool { return t.table.refersToItself(r) && slices.Contains(r.Columns, c.Name) }
		if c.Nullable && slices.ContainsFunc(t.table.Referrers, points) && !t.table.isPointedAt(c.Name) {
			unlink = append(unlink, t.name(c.Name)+" = NULL")
		}
	}
	if len(unlink) == 0 {
		return 0, refusal
	}
	unlinked, err := t.change(ctx,
		"UPDATE "+t.sql(t.table)+" AS "+Stored+" SET "+strings.Join(unlink, ", ")+" WHERE "+condition)
	if err != nil {
		return 0, err
	}
	deleted, err := t.change(ctx, t.dialect.Delete(t.sql(t.table), Stored, condition))
	if err == nil && deleted != unlinked {
		return 0, refusal
	}
	return deleted, err
}
