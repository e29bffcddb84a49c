package sqlsink

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// replace removes the rows that the mode covers, and adds the load's. It deletes them, since TRUNCATE would keep
// readers waiting, and show an empty table to one whose snapshot is older.
func (t *transaction) replace(ctx context.Context) error {
	scopes, err := t.scopes(ctx)
	if err != nil {
		return err
	}
	if len(t.table.Referrers) > 0 && len(scopes) > 0 && !t.replacesAllReferrers() {
		return t.replaceReferenced(ctx, "("+strings.Join(scopes, " OR ")+")")
	}
	for _, scope := range scopes {
		removed, err := t.deleteStored(ctx, scope)
		if err != nil {
			return err
		}
		t.outcome.Removed += removed
	}
	return t.insert(ctx)
}

// replacesAllReferrers reports whether every row that points at another goes too, and the server lets them go together.
// That is better than to update rows, among which a unique value could not change hands.
func (t *transaction) replacesAllReferrers() bool {
	isInTheWay := func(r Referrer) bool { return !t.table.isInnerByStatement(r) }
	allGo := t.load.Write.Mode == contracts.Overwrite && !t.table.MaySkip
	return allGo && !slices.ContainsFunc(t.table.Referrers, isInTheWay)
}

// scopes returns conditions on Stored. A row that meets any of them is replaced.
func (t *transaction) scopes(ctx context.Context) ([]string, error) {
	switch t.load.Write.Mode {
	case contracts.Overwrite:
		return []string{"true"}, nil
	case contracts.OverwritePartitions:
		return t.partitionScopes(ctx)
	case contracts.ReplaceWhere:
		scope, err := t.whereScope(ctx)
		return []string{scope}, err
	default:
		return nil, fmt.Errorf("a database takes no write of the mode %s", t.load.Write.Mode)
	}
}

// replaceReferenced replaces rows at which foreign keys may point. A row whose key comes again is updated, so that
// what points at it is neither in the way nor lost.
func (t *transaction) replaceReferenced(ctx context.Context, scope string) (err error) {
	filled := t.plan.Targets()
	isLacking := func(name string) bool { return !slices.Contains(filled, name) }
	mayBeNull := func(name string) bool { return isLacking(name) || t.table.Column(name).Nullable }
	// A key without NULLs comes first, since it finds every row again.
	at := slices.IndexFunc(t.table.Referrers, func(r Referrer) bool { return !slices.ContainsFunc(r.Key, mayBeNull) })
	if at < 0 {
		at = slices.IndexFunc(t.table.Referrers, func(r Referrer) bool { return !slices.ContainsFunc(r.Key, isLacking) })
	}
	if at < 0 {
		if t.outcome.Removed, err = t.deleteUnreferenced(ctx, scope); err != nil {
			return err
		}
		return t.insert(ctx)
	}
	m := &merge{transaction: t, key: t.table.Referrers[at].Key, stores: "true", scope: scope}
	for _, c := range t.table.Columns {
		if isLacking(c.Name) && !c.Generated && !t.table.isPointedAt(c.Name) {
			m.reset = append(m.reset, c.Name)
		}
	}
	if m.work, err = t.fillWork(ctx, t.plan.UnmarkedRows(), m.key); err != nil {
		return err
	}
	// Nothing points at a key with a NULL, so such rows are deleted and inserted, unless their other keys forbid it.
	same := t.sameKey(m.key...)
	m.matches = []keyMatch{{fresh: "true", same: same}}
	if err := m.checkOtherKeys(ctx, same); err != nil {
		return err
	}
	var nulls []string
	for _, name := range m.key {
		nulls = append(nulls, t.stored(name)+" "+t.dialect.Syntax().IsNull)
	}
	hasNull := "(" + strings.Join(nulls, " OR ") + ")"
	if m.deleted, err = t.deleteUnreferenced(ctx, scope+" AND "+hasNull); err != nil {
		return err
	}
	deleteGone := func(ctx context.Context) error {
		gone, err := t.deleteUnreferenced(ctx, scope+" AND NOT "+hasNull+" AND NOT "+m.work.has(same))
		m.deleted += gone
		return err
	}
	return m.run(ctx, deleteGone)
}

// checkOtherKeys refuses to give a row that stays new values at which another table points, if a foreign key would pass
// that on. The condition pairs Stored with Fresh.
func (m *merge) checkOtherKeys(ctx context.Context, same string) error {
	for _, r := range m.table.Referrers {
		changing := slices.DeleteFunc(m.plan.Targets(), func(name string) bool {
			return !slices.Contains(r.Key, name) || slices.Contains(m.key, name)
		})
		if !r.Follows || m.table.refersToItself(r) || len(changing) == 0 {
			continue
		}
		changes := m.work.has(same + " AND (" + m.sameKey(changing...) + ") IS NOT TRUE")
		if err := m.refuseOrphans(ctx, r, m.scope+" AND "+changes); err != nil {
			return err
		}
	}
	return nil
}

// deleteUnreferenced deletes the rows that meet a condition, unless a foreign key would pass that on to other rows.
// A foreign key that passes nothing on refuses by itself.
func (t *transaction) deleteUnreferenced(ctx context.Context, goes string) (int64, error) {
	for _, r := range t.table.Referrers {
		if !r.Cascades {
			continue
		}
		if err := t.refuseOrphans(ctx, r, goes); err != nil {
			return 0, err
		}
	}
	return t.deleteStored(ctx, goes)
}

func (t *transaction) refuseOrphans(ctx context.Context, r Referrer, goes string) error {
	orphans, err := t.findOrphan(ctx, r, goes)
	if len(orphans) == 0 {
		return err
	}
	return fmt.Errorf("the write would take away (%s) = (%.200s), at which rows of %s point, and the foreign key %s "+
		"would delete or change those; remove them first, or use `mode: upsert`",
		strings.Join(r.Key, ", "), strings.Join(orphans[0], ", "), r.Table, r.Constraint)
}

// findOrphan returns the foreign key's values in one row that stays and points at a row that goes, if there is one.
func (t *transaction) findOrphan(ctx context.Context, r Referrer, goes string) ([][]string, error) {
	if !t.table.refersToItself(r) {
		points := fmt.Sprintf("(%s) = (%s)", t.list(Stored+".", r.Key), t.list("referrer.", r.Columns))
		return t.texts(ctx, fmt.Sprintf("SELECT %s FROM %s AS referrer WHERE %s LIMIT 1",
			t.list("", r.Columns), t.sql(Table{Schema: r.Schema, Name: r.Table}), t.hasStored(points+" AND "+goes)))
	}
	// The keys that go are noted first, since MySQL lets no statement name the condition's work table twice.
	key := make([]Column, len(r.Key))
	for i, name := range r.Key {
		key[i] = t.table.Column(name)
	}
	going := t.table.beside("going", t.load.ID+r.Constraint+goes)
	name, err := t.session.CreateWork(ctx, t.table, going.Name, key, r.Key)
	if err != nil {
		return nil, err
	}
	from := " FROM " + t.sql(t.table) + " AS " + Stored + " WHERE "
	keys := t.list("", r.Key)
	if err := t.exec(ctx, t.dialect.Insert(name, keys, "SELECT "+keys+from+goes)); err != nil {
		return nil, err
	}
	points := workTable{sql: name}.has(fmt.Sprintf("(%s) = (%s)", t.list(Fresh+".", r.Key), t.list(Stored+".", r.Columns)))
	return t.texts(ctx, "SELECT "+t.list("", r.Columns)+from+"("+goes+") IS NOT TRUE AND "+points+" LIMIT 1")
}
