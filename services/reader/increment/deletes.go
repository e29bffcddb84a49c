package increment

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
)

// ErrNeedsAllRows says that the ranges which were fetched cannot tell which keys have left. The next Fetch reads all.
var ErrNeedsAllRows = errors.New("the read needs all the source's rows")

// findLeft notes, for each write, the keys of the loaded rows that have gone or changed. It follows match.
func (f *rowFilter) findLeft(ctx context.Context) {
	if len(f.rules) == 0 {
		return
	}
	g := f.generations[0]
	if f.keep(ctx, "vanished", g.schema().Names(), "FROM known0 ANTI JOIN taken USING (place, digest)") == 0 {
		return
	}
	var left []string
	for number, rule := range f.rules {
		key := keyColumns{number, rule.TargetKey}
		if f.keep(ctx, "touched", key.names(), "SELECT DISTINCT * FROM "+key.of("vanished")) == 0 {
			continue
		}
		f.resendOthers(ctx, key)
		gone := fmt.Sprint("gone", number)
		count := f.keep(ctx, gone, key.names(),
			fmt.Sprintf("FROM touched a ANTI JOIN %s b ON %s", key.of("taken"), key.same()))
		if count > 0 && f.count(ctx, "FROM "+key.of("taken")) == 0 && f.allVanished(ctx, key) {
			f.refuseEmpty(rule, count)
		}
		left = append(left, fmt.Sprintf("SELECT place FROM vanished a SEMI JOIN %s b ON %s", gone, key.same()))
		f.giveLeft(ctx, rule, "FROM touched", count)
	}
	if len(left) > 0 && f.changedSinceTally(ctx, strings.Join(left, " UNION ALL ")) {
		f.needAllRows()
	}
}

// resendOthers adds to the new rows the unchanged ones that share a touched key. That key must stay, and the write
// keeps only the keys for which it gets a row.
func (f *rowFilter) resendOthers(ctx context.Context, key keyColumns) {
	g := f.generations[0]
	sharing := fmt.Sprintf("(FROM (FROM %s WHERE %s) a SEMI JOIN touched b ON %s)", g.lines(0), key.passed(), key.same())
	columns := []string{"place", "digest"}
	if f.keep(ctx, "others", columns, "SELECT place, digest FROM ("+g.net(sharing)+") "+
		"ANTI JOIN vanished USING (place, digest)") == 0 {
		return
	}
	if f.count(ctx, "FROM others ANTI JOIN taken USING (place, digest)") > 0 {
		f.needAllRows()
	}
	f.keep(ctx, "fresh", freshColumns, `FROM fresh ANTI JOIN others USING (place, digest)
		UNION ALL SELECT place, digest, total, total, true FROM taken SEMI JOIN others USING (place, digest)`)
}

func (f *rowFilter) needAllRows() {
	if f.err == nil {
		f.err = ErrNeedsAllRows
		f.readsAll = true
	}
}

// changedSinceTally reports whether the ranges of some places were fetched with other rows than were tallied. A row
// that is missing there may just have moved to a range that was not fetched.
func (f *rowFilter) changedSinceTally(ctx context.Context, places string) bool {
	if f.region == everywhere {
		return false
	}
	return f.count(ctx, fmt.Sprintf("FROM (%s) WHERE differs AND number IN (SELECT %s FROM (%s))",
		f.tallied.against("taken"), rangeOf(f.tallied.width), places)) > 0
}

func (f *rowFilter) allVanished(ctx context.Context, key keyColumns) bool {
	var all string
	f.texts(ctx, fmt.Sprintf(`SELECT (sum(times) = (SELECT sum(times) FROM vanished WHERE %s))::VARCHAR
		FROM %s WHERE %[1]s`, key.passed(), f.generations[0].lines(0)), &all)
	return all == "true"
}

// refuseEmpty stops a read that would remove every key that it has given to a write.
func (f *rowFilter) refuseEmpty(rule contracts.KeyRule, keys int64) {
	step := f.stepOf(rule)
	if f.err != nil || step.Write.AllowEmpty {
		return
	}
	cause := "the source has no rows"
	if rule.Passes != "true" {
		cause += " that pass the steps' filters"
	}
	where := fmt.Sprintf("step %q", step.Name)
	if step.Write.Mirrors { // This write is not in the job file.
		where = "the `copy`"
	}
	f.err = fmt.Errorf("%s, so `deletes` would remove all its %d keys from %s; check the source, "+
		"or set `allow_empty: true` in %s if that is meant", cause, keys, step.Target(), where)
}

// giveLeft stores a query's keys for a write to remove, unless it has a row for them. So many have left the source.
func (f *rowFilter) giveLeft(ctx context.Context, rule contracts.KeyRule, query string, left int64) {
	keys := f.cut(ctx, query, rule.Columns, f.keepWithPosition)
	if f.err != nil || keys.Rows() == 0 {
		return
	}
	stored, err := artifacts.Save(ctx, f.data, f.folder, keys)
	if err != nil {
		f.err = err
		return
	}
	f.left[rule.Write] = *stored
	note := fmt.Sprint("keys that left the source: ", left)
	if len(f.rules) > 1 {
		note += ", for " + rule.Write
	}
	if left > 0 {
		f.notes = append(f.notes, note)
	}
}

// takenLines selects the ledger's lines for the rows that were read. Those that are not loaded now keep their keys,
// which the steps may compute differently by now.
func (f *rowFilter) takenLines() string {
	items := []string{"SELECT place, digest, t.fingerprint, t.times"}
	if len(f.rules) == 0 {
		return items[0] + " FROM taken t"
	}
	for _, column := range f.generations[0].keys {
		items = append(items, fmt.Sprintf("CASE WHEN k.times IS NULL THEN t.%s ELSE k.%[1]s END", column.Name))
	}
	return strings.Join(items, ", ") + ` FROM taken t LEFT JOIN (
		SELECT DISTINCT ON (place, digest) * FROM known0 ANTI JOIN fresh USING (place, digest)) k USING (place, digest)`
}
