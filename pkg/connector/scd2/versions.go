package scd2

import (
	"context"
	"fmt"
	"math"

	"github.com/millrace-etl/millrace/contracts"
)

// This file works out the versions that the sightings make of the stored ones. Its relations are:
//
//	stored    the versions that were read
//	judged    each sighting, and whether it differs from what the table says of its time
//	fresh     those that differ; only their keys are looked at further
//	old       the stored versions of those keys
//	echoes    after each fresh sighting, the next at which the key was as the table says
//	eventful  the keys that have more than their one fresh sighting
//	firsts    the one version of each other key, as most are in a first load
//	timeline  the eventful keys' fresh sightings and echoes, and the beginnings and ends of the old versions
//	wanted    the versions that take the place of the old

// Of several events in the timeline that have one time, the first of these counts.
const (
	freshEvent = iota
	beginningEvent
	endEvent
	echoEvent
)

func (w *sealer) createStored(ctx context.Context) error {
	end := func(name string) string {
		return w.micros(w.storedValue(contracts.Column{Name: name, Type: w.validity}))
	}
	const create = `CREATE VIEW history AS SELECT %s AS k, %s AS since, %s AS until, %s AS c, %s AS state FROM (%s);
		CREATE VIEW stored AS FROM history WHERE until IS NULL OR until >= %d`
	return w.exec(ctx, create, w.packKey(w.storedValue), end(contracts.ValidFromColumn), end(contracts.ValidToColumn),
		w.packChangedAt(w.storedValue), pack(w.values, w.storedValue), w.history.SQL, w.earliest)
}

// fewSightings of each key are compared with all its versions. That spares sorting the rows, which more would repay.
const fewSightings = 16

// atTheirTimes joins each row of a relation with the version that held at its time, if there was one. The state that
// the key had then is stateThen.
func (w *sealer) atTheirTimes(rows, versions string) string {
	if w.mostSightings <= fewSightings {
		const join = "%s LEFT JOIN %s AS version ON %s AND t >= since AND t < coalesce(until, %d)"
		return fmt.Sprintf(join, rows, versions, sameKey(rows, "version"), forever)
	}
	return fmt.Sprintf("%s ASOF LEFT JOIN %s AS version ON %s AND t >= since", rows, versions, sameKey(rows, "version"))
}

const stateThen = "(CASE WHEN until IS NULL OR t < until THEN version.state END)"

// forever is later than any time.
const forever int64 = math.MaxInt64

func (w *sealer) judge(ctx context.Context) error {
	const create = `CREATE TABLE judged AS SELECT sightings.k, t, %s AS differs,
			coalesce(t = since, false) AS is_boundary,
			CASE WHEN differs THEN sightings.c END AS c, CASE WHEN differs THEN sightings.state END AS state
		FROM %s;
		CREATE VIEW fresh AS SELECT k, t, c, state FROM judged WHERE differs;
		CREATE TABLE old AS FROM %s`
	return w.exec(ctx, create,
		w.differ("sightings.state", stateThen), w.atTheirTimes("sightings", "stored"), ofKeysIn("stored", "fresh"))
}

// checkOld refuses to build on versions that are no history, as another client may have left them.
func (w *sealer) checkOld(ctx context.Context) error {
	const find = `SELECT %s FROM old WINDOW versions AS (PARTITION BY k ORDER BY since)
		QUALIFY since IS NULL OR until <= since OR lead(since) OVER versions < coalesce(until, %d)`
	key, found, err := w.example(ctx, fmt.Sprintf(find, w.keyText(), forever))
	if err != nil || !found {
		return err
	}
	return fmt.Errorf("the table has versions of %s that overlap, or have no %s or no length; correct or delete them",
		w.describeKey(key), contracts.ValidFromColumn)
}

func (w *sealer) findEchoes(ctx context.Context) error {
	const create = `CREATE TABLE following AS SELECT DISTINCT idle.k, idle.t
		FROM (SELECT k, t FROM judged WHERE NOT differs UNION ALL %s) AS idle
		ASOF JOIN fresh ON %s AND idle.t > fresh.t
		QUALIFY idle.t = min(idle.t) OVER (PARTITION BY fresh.k, fresh.t);
		CREATE VIEW echoes AS SELECT following.k, t, %s AS c, %s AS state FROM %s`
	changedAt := w.packChangedAt(func(column contracts.Column) string { return cast(w.timeOf("t"), column.Type) })
	return w.exec(ctx, create,
		remembered("fresh"), sameKey("idle", "fresh"), changedAt, stateThen, w.atTheirTimes("following", "old"))
}

// findVersions begins one wherever the state changes. A stored version that equals the one before it was made by
// another client, and stays apart unless the load has made them equal.
func (w *sealer) findVersions(ctx context.Context) error {
	const create = `CREATE TABLE eventful AS
			SELECT k FROM (SELECT k FROM fresh UNION ALL SELECT k FROM old UNION ALL SELECT k FROM following)
			GROUP BY k HAVING count(*) > 1;
		CREATE TABLE timeline AS
		WITH events AS (
			SELECT k, t, c, state, %[1]d AS event FROM %[6]s
			UNION ALL SELECT k, since, c, state, %[2]d FROM old
			UNION ALL SELECT k, until, NULL, NULL, %[3]d FROM old WHERE until IS NOT NULL
			UNION ALL SELECT k, t, c, state, %[4]d FROM echoes)
		SELECT k, t, c, state,
			%[5]s OR event = %[2]d AND lag(event) OVER times IS DISTINCT FROM %[1]d AS is_boundary
		FROM (FROM events QUALIFY row_number() OVER (PARTITION BY k, t ORDER BY event) = 1)
		WINDOW times AS (PARTITION BY k ORDER BY t);
		CREATE TABLE wanted AS SELECT k, t AS since, lead(t) OVER (PARTITION BY k ORDER BY t) AS until, c, state
		FROM timeline WHERE is_boundary QUALIFY state IS NOT NULL;
		CREATE VIEW firsts AS SELECT k, t AS since, NULL::BIGINT AS until, c, state FROM %[7]s`
	return w.exec(ctx, create, freshEvent, beginningEvent, endEvent, echoEvent,
		w.differ("state", "lag(state) OVER times"), ofKeysIn("fresh", "eventful"), exceptKeysIn("fresh", "eventful"))
}

// idleSightings is a query for the sightings, old or new, that the table will not tell.
const idleSightings = "SELECT k, t FROM judged WHERE NOT differs AND NOT is_boundary " +
	"UNION SELECT k, t FROM timeline WHERE NOT is_boundary"

// countChanges makes the relation changes, with the versions that are new or changed, and marked those that are gone.
func (w *sealer) countChanges(ctx context.Context) error {
	const create = `CREATE TABLE revised AS
		SELECT wanted.*, %d AS mark, old.since IS NULL AS is_new FROM wanted LEFT JOIN old ON %s
		WHERE is_new OR wanted.until IS DISTINCT FROM old.until OR %s
		UNION ALL SELECT *, %d, false FROM old ANTI JOIN wanted ON %[2]s;
		CREATE VIEW changes AS SELECT *, %[1]d AS mark, true AS is_new FROM firsts UNION ALL FROM revised`
	sameVersion := sameKey("wanted", "old") + " AND wanted.since = old.since"
	err := w.exec(ctx, create, contracts.Unmarked, sameVersion, w.differ("wanted.state", "old.state"), contracts.Deleted)
	if err != nil {
		return err
	}
	const count = "SELECT count(*) FILTER (mark = %[1]d), count(*) FILTER (NOT is_new), " +
		"count(*) FILTER (mark = %[1]d AND NOT is_new) FROM changes"
	outcome := &w.plan.Outcome
	row := w.QueryRowContext(ctx, fmt.Sprintf(count, contracts.Unmarked))
	err = row.Scan(&outcome.Added, &outcome.Removed, &outcome.Updated)
	keepsRows := w.plan.Memory.HasRows && outcome.Removed == outcome.Updated
	w.plan.Memory.HasRows = keepsRows || w.historyRows+outcome.Added > outcome.Removed
	return err
}

// changedVersions is a query for the rows of the upsert.
func (w *sealer) changedVersions() string {
	return "SELECT " + w.unpacked() + ", CAST(mark AS TINYINT) FROM changes"
}
