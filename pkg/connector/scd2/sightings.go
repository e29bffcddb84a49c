package scd2

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

// This file makes the load's rows into sightings, of which no two have the same key and time. Its relations are:
//
//	loaded     the rows, packed, with their marks and the columns of latest_by
//	seen       those that bring their own time: all but the keys that have left the source
//	sightings  those, and the ones that close a key which has left or open one that is back

func (w *sealer) runDate() string { return "CAST(" + duck.Literal(w.RunDate) + " AS DATE)" }

// keyText shows the key of a packed row.
func (l layout) keyText() string {
	const shown = "coalesce(CAST(%s AS VARCHAR), 'NULL')"
	var parts []string
	for i := range l.key {
		parts = append(parts, fmt.Sprintf(shown, fmt.Sprint("k.f", i)))
	}
	if len(l.key) == 1 {
		parts = []string{fmt.Sprintf(shown, "k")}
	}
	return "'(' || concat_ws(', ', " + strings.Join(parts, ", ") + ") || ')'"
}

// describeKey words a key that keyText has shown.
func (l layout) describeKey(text string) string {
	return fmt.Sprintf("(%s) = %.200s", strings.Join(l.key.Names(), ", "), excerpt.Text(text))
}

// checkValues fails unless each value of the load has an equal in the type in which it is compared.
func (w *sealer) checkValues(ctx context.Context) error {
	for _, plan := range []*fit.Plan{w.rows, w.dates} {
		if plan == nil {
			continue
		}
		findings, err := plan.Check(ctx, w.Conn, w.chunks...)
		if err != nil {
			return err
		}
		if findings.Err() != nil {
			return findings.Err()
		}
	}
	return nil
}

func (w *sealer) createLoaded(ctx context.Context) error {
	mark, when := fmt.Sprint(contracts.Unmarked), w.runDate()
	if w.rows.Marked != nil {
		mark = contracts.MarkColumn
	}
	if w.dates != nil {
		when = w.dates.Columns[0].SQL
	}
	var ranks string
	for i, name := range w.load.Write.LatestBy {
		ranks += fmt.Sprintf(", %s AS rank%d", duck.Ident(name), i)
	}
	const create = "CREATE VIEW loaded AS SELECT %s AS k, %s AS t, %s AS c, CASE WHEN %s = %d THEN %s END AS state, " +
		"%[4]s AS mark%[7]s FROM %[8]s"
	return w.exec(ctx, create, w.packKey(w.loadedValue), w.micros(when), w.packChangedAt(w.loadedValue),
		mark, contracts.Unmarked, pack(w.values, w.loadedValue), ranks, fit.Scan(w.chunks...))
}

// datedRows is a FROM clause for the rows that bring their own time.
var datedRows = fmt.Sprintf("loaded WHERE mark <> %d", contracts.Left)

// surveyLoaded finds the earliest time and the most sightings, and fails if a row has no time.
func (w *sealer) surveyLoaded(ctx context.Context) error {
	const survey = `SELECT least(min(t), %s), coalesce(max(sightings), 0), any_value(%s) FILTER (dates < sightings)
		FROM (SELECT k, min(t) AS t, count(*) AS sightings, count(t) AS dates FROM %s GROUP BY k)`
	var undated sql.NullString
	row := w.QueryRowContext(ctx, fmt.Sprintf(survey, w.micros(w.runDate()), w.keyText(), datedRows))
	if err := row.Scan(&w.earliest, &w.mostSightings, &undated); err != nil || !undated.Valid {
		return duck.WithoutExcerpt(err)
	}
	return fmt.Errorf("the row with %s has NULL in %q, so its change has no date; give it one with coalesce() in a query",
		w.describeKey(undated.String), w.changedAt.Name)
}

// createSeen leaves one row for each key and time, or fails.
func (w *sealer) createSeen(ctx context.Context) (err error) {
	var repeats bool
	if w.mostSightings > 1 {
		if _, repeats, err = w.example(ctx, "SELECT '' FROM "+datedRows+" GROUP BY k, t HAVING count(*) > 1"); err != nil {
			return err
		}
	}
	if !repeats {
		return w.exec(ctx, "CREATE VIEW seen AS SELECT k, t, c, state FROM %s", datedRows)
	}
	order := "t"
	for i := range w.load.Write.LatestBy {
		order += fmt.Sprintf(", rank%d DESC NULLS LAST", i)
	}
	const rank = `CREATE TABLE ranked AS SELECT k, t, c, state, row_number() OVER rivals AS place,
			%s AS is_contested
		FROM %s WINDOW rivals AS (PARTITION BY k, t ORDER BY %s) QUALIFY rank() OVER rivals = 1`
	if err := w.exec(ctx, rank, w.differ("state", "first_value(state) OVER rivals"), datedRows, order); err != nil {
		return err
	}
	key, isContested, err := w.example(ctx, "SELECT "+w.keyText()+" FROM ranked WHERE is_contested")
	if err != nil {
		return err
	}
	if isContested {
		return w.errRepeated(key)
	}
	return w.exec(ctx, "CREATE VIEW seen AS SELECT k, t, c, state FROM ranked WHERE place = 1")
}

func (w *sealer) errRepeated(key string) error {
	write := w.load.Write
	switch repeated := "duplicate key: different rows have " + w.describeKey(key); {
	case len(write.LatestBy) > 0:
		return fmt.Errorf("%s for one time, and tie in %s; add a column to `latest_by` that tells them apart",
			repeated, strings.Join(write.LatestBy, ", "))
	case write.ChangedAt != "":
		return fmt.Errorf("%s and the same %s; remove the duplicates in the query, or name in `latest_by` the column "+
			"whose highest value wins", repeated, write.ChangedAt)
	default:
		return fmt.Errorf("%s; remove the duplicates in the query, name in `changed_at` the column from which each "+
			"dates, or in `latest_by` the one whose highest value wins", repeated)
	}
}

func (w *sealer) createSightings(ctx context.Context) error {
	sightings := []string{"FROM seen"}
	if w.rows.Marked != nil {
		sightings = append(sightings, "FROM closings")
		if err := w.createClosings(ctx); err != nil {
			return err
		}
	}
	if w.Current {
		sightings = append(sightings, "FROM returns")
		if err := w.createReturns(ctx); err != nil {
			return err
		}
	}
	return w.exec(ctx, "CREATE VIEW sightings AS %s", strings.Join(sightings, " UNION ALL "))
}

// lastKnown is a subquery for the latest t that is known of each key of a relation. The expression stands for the
// beginning of a version.
func lastKnown(keys, beginning string) string {
	return fmt.Sprintf("(SELECT k, max(t) AS t FROM (SELECT k, coalesce(until, %s) AS t FROM %s UNION ALL %s) GROUP BY k)",
		beginning, ofKeysIn("stored", keys), remembered(keys))
}

// createClosings closes the keys that have left at the run date. One that is known from a later time closes then, and
// a version that began then keeps the shortest length that is usual for its type.
func (w *sealer) createClosings(ctx context.Context) error {
	const leaving = "CREATE TABLE leaving AS SELECT DISTINCT k FROM %s WHERE mark = %d"
	if err := w.exec(ctx, leaving, exceptKeysIn("loaded", "seen"), contracts.Left); err != nil {
		return err
	}
	shortest := time.Second
	if w.validity.Kind == contracts.Date {
		shortest = 24 * time.Hour
	}
	runDate := w.micros(w.runDate())
	beginning := fmt.Sprint("since + ", shortest.Microseconds())
	if w.changedAt == nil { // A version of the same run date is replaced, as by any second load of that date.
		beginning = fmt.Sprintf("if(since = %s, since, %s)", runDate, beginning)
	}
	return w.exec(ctx, "CREATE TABLE closings AS SELECT k, greatest(t, %s) AS t, NULL AS c, NULL AS state FROM %s",
		runDate, lastKnown("leaving", beginning))
}

// createReturns opens again the keys that are in the source, but were closed after their rows' own time.
func (w *sealer) createReturns(ctx context.Context) error {
	const closed = `CREATE TABLE closed AS SELECT k, max(t) AS t FROM seen
		ANTI JOIN (FROM stored WHERE until IS NULL) AS current ON %s GROUP BY k`
	if err := w.exec(ctx, closed, sameKey("seen", "current")); err != nil {
		return err
	}
	const returns = `CREATE TABLE returns AS SELECT seen.k, greatest(known.t, %s) AS t, c, state
		FROM closed JOIN %s AS known ON %s AND known.t > closed.t JOIN seen ON %s AND seen.t = closed.t
		WHERE state IS NOT NULL`
	return w.exec(ctx, returns,
		w.micros(w.runDate()), lastKnown("closed", "since"), sameKey("closed", "known"), sameKey("closed", "seen"))
}
