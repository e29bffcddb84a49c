package increment

import (
	"context"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

// refuseOlderVersions stops the read if a late row would be upserted over a newer version of itself that the source
// also has. Had the two come in one run, the write would have asked for `latest_by` too.
func (f *rowFilter) refuseOlderVersions(ctx context.Context) {
	for _, write := range f.Writes {
		step := f.steps[write]
		remedy := "latest_by"
		if step.Write.DatesByRun() {
			remedy = "changed_at"
		} else if step.Write.Mode != contracts.Upsert || len(step.Write.LatestBy) > 0 {
			continue
		}
		key, known := f.columnsNamed(step.Write.Key)
		if !known || !f.anyOvertaken(ctx) {
			continue
		}
		var late string
		f.texts(ctx, fmt.Sprintf(`SELECT min(late)::VARCHAR FROM (
			SELECT max(%[1]s) FILTER (fresh.times > 0) AS late, max(%[1]s) AS latest
			FROM (SELECT *, %s AS digest FROM %s) LEFT JOIN fresh USING (place, digest) GROUP BY %s)
			WHERE late < latest`, f.cursor, f.generations[0].digest(f.rows, nil), f.source(), key), &late)
		if f.err == nil && late != "" {
			f.err = fmt.Errorf("a new row where %s = %.100s is older than a loaded row with its key, and step %q "+
				"would put it in that row's place; add `%s: %[1]s` to that write",
				f.wanted.Cursor, excerpt.Text(late), step.Name, remedy)
		}
	}
}

// columnsNamed lists the source's columns for SQL. It is false if one is missing, as when a later step computes it.
func (f *rowFilter) columnsNamed(names []string) (string, bool) {
	columns := make([]string, len(names))
	for i, name := range names {
		at := f.rows.schema.Index(name)
		if at < 0 {
			return "", false
		}
		columns[i] = columnAt(at)
	}
	return strings.Join(columns, ", "), true
}

// anyOvertaken reports whether a new row lies below one that was loaded. On most nights none does, which spares a
// pass over the source.
func (f *rowFilter) anyOvertaken(ctx context.Context) bool {
	return f.count(ctx, `FROM taken SEMI JOIN fresh USING (place, digest)
		WHERE value < (SELECT max(value) FROM taken ANTI JOIN fresh USING (place, digest))`) > 0
}
