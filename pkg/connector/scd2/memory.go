package scd2

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// memory is a set of keys with times at which they were seen. It has at least the idle sightings, and only grows.
//
// A time at which most keys of a load were seen, such as the date of a nightly snapshot, is shared. Shared times are
// numbered as they come, and a key that was seen at each from the first to the last of some has one row for that span.
// So a snapshot in which no key comes or goes adds one number to the memory. Any other sighting has a row of its own.
//
// The rows lie in Parquet files, with the columns k, first and last for a span, and k and t for a lone sighting.
type memory struct {
	// Key and ChangedAt are the write's, in lower case. With others, the sightings would mean something else.
	Key       []string `json:"key"`
	ChangedAt string   `json:"changed_at,omitempty"`
	// HasRows says that the table was not empty, so that an empty one has lost the history which this belongs to.
	HasRows bool `json:"has_rows,omitempty"`
	// Times are the shared ones. The first has the number 1.
	Times []int64 `json:"times,omitempty"`
	// Growing has the spans that the next shared times may lengthen. Each load with such a time writes it anew.
	Growing *segment `json:"growing,omitempty"`
	// Settled has all other rows. Each segment is less than half as large as the one before it.
	Settled []segment `json:"settled,omitempty"`
}

// segment is a file of the memory.
type segment struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
	Rows  int64  `json:"rows"`
	// Latest is the latest time in it. A load whose sightings are all later does not read it.
	Latest int64 `json:"latest"`
}

const (
	// fewestSharing idle sightings make a time worth a number.
	fewestSharing = 8
	// growingTimes is how many of the newest numbers a growing span may end at. With two, a load of other keys for the
	// same night breaks no span.
	growingTimes = 2
	// rewriteFactor is how much larger than its own sightings the growing spans may be for a load that only adds
	// keys to a shared time.
	rewriteFactor = 16
)

const noSpan = "NULL::INT AS first, NULL::INT AS last"

func (m memory) segments() []segment {
	if m.Growing == nil {
		return m.Settled
	}
	return append(slices.Clone(m.Settled), *m.Growing)
}

// recall takes over the memory, unless it is that of another history.
func (w *sealer) recall(ctx context.Context, known memory) error {
	w.plan.Memory = memory{ChangedAt: strings.ToLower(w.load.Write.ChangedAt)}
	for _, name := range w.load.Write.Key {
		w.plan.Memory.Key = append(w.plan.Memory.Key, strings.ToLower(name))
	}
	if w.stored == nil || !slices.Equal(known.Key, w.plan.Memory.Key) || known.ChangedAt != w.plan.Memory.ChangedAt {
		return nil
	}
	if known.HasRows && w.historyRows == 0 {
		contents, err := w.journal.sidecar.Contents(ctx)
		if err != nil || contents.Rows == 0 {
			return err
		}
	}
	w.plan.Memory = known
	return nil
}

// rowsOf fetches segments, and returns a subquery of their rows. The key's type may have been widened since.
func (w *sealer) rowsOf(ctx context.Context, segments ...segment) (string, error) {
	key := duck.TypeName(w.keyType())
	queries := []string{"SELECT NULL::" + key + " AS k, " + noSpan + ", NULL::BIGINT AS t WHERE false"}
	for _, s := range segments {
		path := w.path(s.Name)
		if err := w.journal.download(ctx, s, path); err != nil {
			return "", err
		}
		queries = append(queries, "SELECT TRY_CAST(k AS "+key+"), first, last, t FROM "+fit.Scan(path))
	}
	return "(" + strings.Join(queries, " UNION ALL ") + ")", nil
}

// fetchMemory makes the relations spans, lone and shared, with all that is remembered from the load's earliest time on.
func (w *sealer) fetchMemory(ctx context.Context) error {
	isEarlier := func(s segment) bool { return s.Latest < w.earliest }
	rows, err := w.rowsOf(ctx, slices.DeleteFunc(slices.Clone(w.plan.Memory.segments()), isEarlier)...)
	if err != nil {
		return err
	}
	const create = `CREATE VIEW spans AS SELECT k, first, last FROM %[1]s WHERE t IS NULL;
		CREATE VIEW lone AS SELECT k, t FROM %[1]s WHERE t >= %[2]d;
		CREATE TABLE shared AS FROM %[3]s WHERE t >= %[2]d`
	return w.exec(ctx, create, rows, w.earliest, numbered(w.plan.Memory.Times))
}

// numbered is a subquery of shared times.
func numbered(times []int64) string {
	list := strings.ReplaceAll(fmt.Sprint(times), " ", ", ")
	return "(FROM unnest(CAST(" + list + " AS BIGINT[])) WITH ORDINALITY AS times(t, number))"
}

// remembered is a query of k and t, for the remembered sightings of the keys in a relation.
func remembered(keys string) string {
	const query = "SELECT k, t FROM %s UNION ALL SELECT k, t FROM (FROM %s) JOIN shared ON number BETWEEN first AND last"
	return fmt.Sprintf(query, ofKeysIn("lone", keys), ofKeysIn("spans", keys))
}

// unknown is a query of k and t, for those sightings of another that are not remembered.
func unknown(sightings string) string {
	return fmt.Sprintf(`SELECT sighting.k, t FROM (FROM (%s) LEFT JOIN shared USING (t)) AS sighting
		ANTI JOIN spans ON %s AND number BETWEEN first AND last
		ANTI JOIN (SELECT k, t AS seen_at FROM lone) AS lone ON %s AND t = seen_at`,
		sightings, sameKey("sighting", "spans"), sameKey("sighting", "lone"))
}

// remember adds the idle sightings to the memory.
func (w *sealer) remember(ctx context.Context) error {
	if err := w.exec(ctx, "CREATE TABLE idle AS %s", unknown(idleSightings)); err != nil {
		return err
	}
	idle, err := w.count(ctx, "idle")
	if err != nil || idle == 0 {
		return err
	}
	sharing, err := w.chooseShared(ctx)
	if err != nil {
		return err
	}
	settling := "SELECT k, " + noSpan + ", t FROM idle ANTI JOIN " + numbered(sharing) + " USING (t)"
	if len(sharing) > 0 {
		ended, err := w.growSpans(ctx, sharing)
		if err != nil {
			return err
		}
		settling += " UNION ALL " + ended
	}
	return w.settle(ctx, settling)
}

// chooseShared returns the times whose sightings are kept in spans.
func (w *sealer) chooseShared(ctx context.Context) ([]int64, error) {
	var growing int64
	if w.plan.Memory.Growing != nil {
		growing = w.plan.Memory.Growing.Rows
	}
	const query = `SELECT t FROM (SELECT t, count(*) AS idle FROM idle GROUP BY t HAVING idle >= %d)
		JOIN (SELECT t, count(*) AS seen FROM judged GROUP BY t) USING (t) LEFT JOIN shared USING (t)
		WHERE 2 * seen >= (SELECT approx_count_distinct(k) FROM judged) AND (number IS NULL OR seen * %d >= %d) ORDER BY t`
	return column[int64](ctx, w.Session, fmt.Sprintf(query, fewestSharing, rewriteFactor, growing))
}

// growSpans adds all the sightings at some times to the growing spans, also those that made a version, so that a change
// breaks no span. It returns a query for the spans that have stopped growing.
func (w *sealer) growSpans(ctx context.Context, sharing []int64) (ended string, err error) {
	m := &w.plan.Memory
	for _, t := range sharing {
		if !slices.Contains(m.Times, t) {
			m.Times = append(m.Times, t)
		}
	}
	growing, err := w.rowsOf(ctx, m.segments()[len(m.Settled):]...)
	if err != nil {
		return "", err
	}
	atShared := "FROM (SELECT k, t FROM judged UNION FROM idle) SEMI JOIN " + numbered(sharing) + " USING (t)"
	// Spans that follow each other without a gap have the same number of times missing before them.
	const join = `CREATE TABLE joined AS SELECT k, min(first)::INT AS first, max(last)::INT AS last, NULL::BIGINT AS t
		FROM (SELECT *, last - sum(last - first + 1) OVER (PARTITION BY k ORDER BY first ROWS UNBOUNDED PRECEDING) AS missing
			FROM (SELECT k, first, last FROM %s UNION ALL SELECT k, number, number FROM (%s) JOIN %s USING (t)))
		GROUP BY k, missing`
	if err := w.exec(ctx, join, growing, unknown(atShared), numbered(m.Times)); err != nil {
		return "", err
	}
	isGrowing := fmt.Sprint("last > ", len(m.Times)-growingTimes)
	saved, err := w.saveSegment(ctx, "growing", "FROM joined WHERE "+isGrowing)
	m.Growing = &saved
	return "FROM joined WHERE NOT " + isGrowing, err
}

// settle adds a query's rows to the settled segments. It merges them with those that are not much larger, so that
// the segments stay few, and each row is written only a few times.
func (w *sealer) settle(ctx context.Context, query string) error {
	rows, err := w.count(ctx, "("+query+")")
	if err != nil || rows == 0 {
		return err
	}
	settled := w.plan.Memory.Settled
	kept := len(settled)
	for kept > 0 && settled[kept-1].Rows <= 2*rows {
		kept--
		rows += settled[kept].Rows
	}
	merged, err := w.rowsOf(ctx, settled[kept:]...)
	if err != nil {
		return err
	}
	saved, err := w.saveSegment(ctx, "settled", query+" UNION ALL FROM "+merged)
	w.plan.Memory.Settled = slices.Concat(settled[:kept], []segment{saved})
	return err
}

func (w *sealer) saveSegment(ctx context.Context, kind, query string) (s segment, err error) {
	s.Name = strings.Join([]string{w.load.ID, w.load.Attempt, kind}, "-")
	path := w.path(s.Name)
	const save = "COPY (FROM (%s) ORDER BY k) TO %s (FORMAT parquet, PARQUET_VERSION v2, COMPRESSION zstd)"
	if err := w.exec(ctx, save, query, duck.Literal(path)); err != nil {
		return s, err
	}
	const describe = `SELECT count(*), coalesce(greatest(max(t), (SELECT max(times.t) FROM %[2]s AS times
		WHERE number <= (SELECT max(last) FROM %[1]s))), 0) FROM %[1]s`
	row := w.QueryRowContext(ctx, fmt.Sprintf(describe, fit.Scan(path), numbered(w.plan.Memory.Times)))
	if err := row.Scan(&s.Rows, &s.Latest); err != nil {
		return s, err
	}
	var object contracts.Object
	object, err = w.Request.Keep(ctx, path)
	s.Bytes = object.Size
	w.plan.Files[s.Name] = object
	return s, err
}
