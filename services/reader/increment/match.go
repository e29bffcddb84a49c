package increment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

var freshColumns = []string{"place", "digest", "times", "total", "recent"}

// match makes these tables, where N is a generation's number:
//
//   - taken has a line for the equal rows that were read, with their place and digest under each generation.
//   - knownN has the ledger's lines for those rows, and for any others that the read would have met.
//   - absentN counts the rows of knownN that were not read, and says how many of them vanished since the last read.
//   - edited has the places where rows that were appended have changed.
//   - fresh is taken, less the rows that have been loaded. Its times were total before.
func (f *rowFilter) match(ctx context.Context) {
	columns := f.take(ctx)
	unmatched := "taken"
	for i := range f.generations {
		f.compare(ctx, i, unmatched, columns)
		unmatched = fmt.Sprint("unmatched", i)
	}
	// Without a complete ledger, nothing says which of the older rows were loaded. An upsert can take them all again.
	if !f.earlier.Complete && !f.bounded() && len(f.Appends) > 0 {
		unmatched = "(FROM " + unmatched + " WHERE recent)"
		f.notes = append(f.notes, "the rows below the cursor count as loaded, and late ones are looked for from here on")
	}
	f.findEdited(ctx, unmatched)
	f.keep(ctx, "fresh", freshColumns,
		"SELECT place, digest, times, total, recent FROM "+unmatched+" WHERE place NOT IN (SELECT place FROM edited)")
}

// take makes the table taken, and returns its columns.
func (f *rowFilter) take(ctx context.Context) []string {
	columns := []string{"place", "digest", "fingerprint", "value", "recent", "times", "total"}
	values := []string{
		"place", f.generations[0].digest(f.rows, nil), "min(fingerprint)", "min(" + f.cursor + ")",
		"bool_or(" + within(f.cursor, f.from) + ")", "count(*)", "count(*)",
	}
	for i, g := range f.generations[1:] {
		place, digest := "place", "NULL::BIGINT"
		if g.recognises(f.rows.schema) {
			place = g.place(f.rows, f.wanted.Cursor)
			digest = g.digest(f.rows, f.addedSince(g.identity))
		}
		columns = append(columns, fmt.Sprint("place", i+1), fmt.Sprint("digest", i+1))
		values = append(values, "min("+place+")", "min("+digest+")")
	}
	for _, key := range f.generations[0].keys {
		columns = append(columns, key.Name)
		values = append(values, "any_value("+key.Name+")")
	}
	f.keep(ctx, "taken", columns, "SELECT "+strings.Join(values, ", ")+" FROM "+f.source()+" GROUP BY 1, 2")
	return columns
}

// addedSince lists the new columns in which a value makes an old row a changed one. An append has none.
func (f *rowFilter) addedSince(was identity) []string {
	if len(f.Appends) > 0 {
		return nil
	}
	return slices.DeleteFunc(f.rows.schema.Names(), func(name string) bool { return was.columns.Index(name) >= 0 })
}

// compare matches the rows of a table like taken with one generation, and leaves the rest in unmatchedN.
func (f *rowFilter) compare(ctx context.Context, i int, rows string, columns []string) {
	place, digest := "place", "digest"
	// Rows that differ may have been equal under an earlier identity. They then share its count.
	claimed := "0"
	if i > 0 {
		place, digest = fmt.Sprint(place, i), fmt.Sprint(digest, i)
		claimed = fmt.Sprintf("sum(u.times) OVER (PARTITION BY u.%s, u.%s ORDER BY u.digest ROWS UNBOUNDED PRECEDING) "+
			"- u.times", place, digest)
	}
	same := fmt.Sprintf("u.%s = k.place AND u.%s = k.digest", place, digest)
	lines := f.generations[i].lines(0)
	switch {
	case f.region == everywhere:
	case i == 0 && f.generations[0].placedBy != "": // An integer has the same range here as in any database.
		lines = fmt.Sprintf("(FROM %s WHERE %s)", lines, f.region)
	default:
		lines = fmt.Sprintf("(FROM %s WHERE %s UNION ALL FROM (FROM %[1]s WHERE NOT %[2]s) k SEMI JOIN %[3]s u ON %[4]s)",
			lines, f.region, rows, same)
	}
	known := fmt.Sprint("known", i)
	f.keep(ctx, known, f.generations[i].schema().Names(), f.generations[i].net(lines))
	stock := `(SELECT place, digest, sum(times) AS loaded,
		coalesce(sum(times) FILTER (fingerprint IS NOT NULL), 0) AS present FROM ` + known + " GROUP BY place, digest)"
	f.keep(ctx, fmt.Sprint("unmatched", i), columns, fmt.Sprintf(`FROM (
		SELECT u.* REPLACE ((u.times - greatest(coalesce(k.loaded, 0) - (%s), 0))::BIGINT AS times)
		FROM %s u LEFT JOIN %s k ON %s) WHERE times > 0`, claimed, rows, stock, same))
	if len(f.Appends) == 0 {
		return
	}
	f.keep(ctx, fmt.Sprint("absent", i), []string{"place", "digest", "times", "vanished"}, fmt.Sprintf(`
		SELECT k.place, k.digest, k.loaded - coalesce(u.times, 0), greatest(k.present - coalesce(u.times, 0), 0)
		FROM %s k LEFT JOIN (SELECT %s, %s, sum(times) AS times FROM %s GROUP BY 1, 2) u ON %s
		WHERE k.loaded > coalesce(u.times, 0)`, stock, place, digest, rows, same))
}

// findEdited looks for the places where an appended row has vanished and an unknown one has appeared. Without a key,
// that is either one row that was edited, or one that was deleted and another that came late. It stops the run where
// nothing tells which.
func (f *rowFilter) findEdited(ctx context.Context, unmatched string) {
	var vanished []string
	for i, g := range f.generations {
		recognised := g.recognises(f.rows.schema)
		if len(f.Appends) == 0 || g.keyed && recognised {
			continue
		}
		// Rows that were remembered under an identity that is of no use any more can only be counted.
		outdated := !recognised || f.generations[0].keyed
		vanished = append(vanished,
			fmt.Sprintf("SELECT place, vanished, %t AS outdated FROM absent%d WHERE vanished > 0", outdated, i))
	}
	doubts := int64(0)
	if len(vanished) > 0 {
		doubts = f.keep(ctx, "doubts", []string{"place", "appeared", "recent", "value", "vanished", "outdated"}, fmt.Sprintf(`
			FROM (SELECT place, sum(times), bool_and(recent), min(value) FROM %s GROUP BY place)
			JOIN (SELECT place, sum(vanished), bool_or(outdated) FROM (%s) GROUP BY place) USING (place)`,
			unmatched, strings.Join(vanished, " UNION ALL ")))
	}
	if doubts == 0 {
		f.keep(ctx, "edited", []string{"place"}, "SELECT place FROM taken WHERE false")
		return
	}
	isEdit := fmt.Sprintf("(appeared <= vanished AND (outdated OR %t AND isfinite(place)))", f.cursorIsKey(ctx))
	f.keep(ctx, "edited", []string{"place"}, "SELECT place FROM doubts WHERE "+isEdit)
	// From the cursor on, sources often show other rows than they did, as when a file is replaced each night.
	var edits, unclear string
	f.texts(ctx, fmt.Sprintf(`SELECT (sum(appeared) FILTER (%s AND NOT outdated))::VARCHAR,
		min(coalesce(value::VARCHAR, 'NULL')) FILTER (NOT %[1]s AND (outdated OR NOT recent)) FROM doubts`, isEdit),
		&edits, &unclear)
	renumbered := edits != "" && f.noneUnchanged(ctx, strings.Join(vanished, " UNION ALL "))
	switch {
	case f.err != nil:
	case renumbered:
		f.err = fmt.Errorf("none of the rows that were appended is in the source unchanged, and other rows have their "+
			"values of %s, so it may have been numbered anew; if the rows were only edited, set `key: %[1]s`; "+
			"if they are other rows, name columns that tell them apart in `key`, and run once with --full-refresh",
			f.wanted.Cursor)
	case unclear != "":
		f.err = f.errUnclear(unclear)
	case edits != "":
		f.notes = append(f.notes, "rows that changed after they were appended, and are not appended again: "+edits)
	}
}

// noneUnchanged reports whether all the rows that the source had at the last read have vanished. An id then says
// nothing of which row it is, as when each night's export counts from 1.
func (f *rowFilter) noneUnchanged(ctx context.Context, vanished string) bool {
	var none string
	f.texts(ctx, fmt.Sprintf(`SELECT (sum(times) <= (SELECT sum(vanished) FROM (%s)))::VARCHAR
		FROM %s WHERE fingerprint IS NOT NULL`, vanished, allLines(f.generations)), &none)
	return none == "true"
}

// cursorIsKey reports whether the cursor is an integer of which no two loaded rows have the same value.
func (f *rowFilter) cursorIsKey(ctx context.Context) bool {
	cursor := f.rows.schema[f.rows.schema.Index(f.wanted.Cursor)].Type
	if families[cursor.Kind] != numbers || cursor.Scale > 0 || len(f.Appends) < len(f.Writes) {
		return false
	}
	var distinct string
	f.texts(ctx, `SELECT (max(times) = 1 AND sum(times) > 1)::VARCHAR FROM (SELECT sum(times) AS times FROM `+
		allLines(f.generations)+" WHERE fingerprint IS NOT NULL AND isfinite(place) GROUP BY place)", &distinct)
	return distinct == "true"
}

func (f *rowFilter) errUnclear(value string) error {
	// A key that comes now cannot tell either, since the ledger has no keys yet. It takes the rows for edited ones.
	remedy := "if they were edited, name the columns that identify a row in `key`; otherwise write with `mode: upsert`"
	switch {
	case slices.ContainsFunc(f.generations, func(g generation) bool { return !g.recognises(f.rows.schema) }):
		remedy = "restore the column that was dropped, left out of the key or turned to text"
	case len(f.Appends) < len(f.Writes):
		remedy = "give the append a read of its own, with a `key`"
	}
	return fmt.Errorf("the rows where %s = %.100s are not those that were appended, and new ones cannot be told from "+
		"changed ones; %s, or run once with --full-refresh", f.wanted.Cursor, excerpt.Text(value), remedy)
}
