package increment

import (
	"context"
	"fmt"
)

// refuseReusedIDs stops an append whose table seems to hand out its ids a second time, as after a TRUNCATE. Where the
// cursor is the whole primary key, the ledger knows nothing else of a row, so such rows would count as loaded.
func (f *rowFilter) refuseReusedIDs(ctx context.Context) {
	current := f.generations[0]
	if !current.keyed || len(current.columns) > 1 || len(f.wanted.Key) > 0 || len(f.Appends) == 0 {
		return
	}
	var sign string
	switch {
	case f.anyIDReturned(ctx):
		sign = "has values of %s again that it had lost"
	case f.lostMostFromTheTop(ctx):
		sign = "has lost most of its rows, and kept the lowest values of %s"
	default:
		return
	}
	f.err = fmt.Errorf("the table "+sign+", so it may have been numbered anew; if they are the rows that were "+
		"appended, set `key: %[1]s`; if they are other rows, name columns that tell them apart in `key`, "+
		"and run once with --full-refresh", f.wanted.Cursor)
}

func (f *rowFilter) anyIDReturned(ctx context.Context) bool {
	return f.count(ctx, "FROM taken SEMI JOIN (FROM known0 WHERE fingerprint IS NULL) USING (place, digest)") > 0
}

// lostMostFromTheTop is false once the ids have gone on above those that were lost, which shows a deletion.
func (f *rowFilter) lostMostFromTheTop(ctx context.Context) bool {
	current := f.generations[0]
	const lost = "(SELECT place, digest FROM absent0 WHERE vanished > 0)"
	if f.count(ctx, "FROM "+lost+" WHERE place > (SELECT coalesce(max(place), '-inf') FROM fresh)") == 0 {
		return false
	}
	return f.count(ctx, fmt.Sprintf(`
		FROM (SELECT count(*) AS kept, max(place) AS top FROM (%s) ANTI JOIN %s USING (place, digest)
			WHERE fingerprint IS NOT NULL)
		WHERE kept < (SELECT count(*) FROM %[2]s WHERE place > top)`, current.net(current.lines(0)), lost)) > 0
}
