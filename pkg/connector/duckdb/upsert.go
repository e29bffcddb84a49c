package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// The temporary tables of a keyed write.
const (
	loaded  = "temp.main._millrace_loaded"
	winners = "temp.main._millrace_winners"
	carried = "temp.main._millrace_carried"
)

// keyedWrite is a write that leaves one row for each of its keys.
type keyedWrite struct {
	conn   *sql.Conn
	write  contracts.Write
	target table
	plan   *fit.Plan
}

// formatNames formats every name, as %[1]s, and joins the results.
func formatNames(names []string, format, separator string) string {
	terms := make([]string, len(names))
	for i, name := range names {
		terms[i] = fmt.Sprintf(format, duck.Ident(name))
	}
	return strings.Join(terms, separator)
}

func list(names []string) string { return formatNames(names, "%s", ", ") }

// merge deletes the rows that have a key of the load, and inserts the load's. An UPDATE would hold them all in memory.
func (k keyedWrite) merge(
	ctx context.Context, parts []connector.Part, outcome contracts.WriteOutcome,
) (contracts.WriteOutcome, error) {
	if len(parts) == 0 {
		return outcome, nil
	}
	fresh, err := k.unique(ctx, parts)
	if err != nil {
		return outcome, err
	}
	older, err := k.dropOlderThanStored(ctx, fresh)
	if err != nil {
		return outcome, err
	}
	unmarked := fresh
	if k.plan.Marked != nil {
		unmarked = fmt.Sprintf("(SELECT * EXCLUDE (%s) FROM %s WHERE %s)", contracts.MarkColumn, fresh, fit.IsUnmarked)
	}
	sources, err := k.carryOver(ctx, unmarked)
	if err != nil {
		return outcome, err
	}
	replaced, err := execCounting(ctx, k.conn,
		"DELETE FROM "+k.target.sql()+" AS _millrace_stored USING "+fresh+" AS _millrace_fresh WHERE "+k.sameKey())
	if err != nil {
		return outcome, refused(err)
	}
	for _, source := range sources {
		added, err := execCounting(ctx, k.conn, "INSERT INTO "+k.target.sql()+" BY NAME FROM "+source)
		outcome.Added += added
		if err != nil {
			return outcome, refused(err)
		}
	}
	var keys, stored int64
	counts := "SELECT (SELECT count(*) FROM " + fresh + "), (SELECT count(*) FROM " + unmarked + ")"
	if err := k.conn.QueryRowContext(ctx, counts).Scan(&keys, &stored); err != nil {
		return outcome, err
	}
	if outcome.Added != stored || keys+older == 0 {
		return outcome, fmt.Errorf("of %d rows with %d keys, DuckDB added %d", connector.Rows(parts), keys, outcome.Added)
	}
	outcome.Removed += replaced
	outcome.Notes = append(outcome.Notes, connector.Superseded(k.write, connector.Rows(parts)-keys)...)
	return outcome, nil
}

// dropOlderThanStored removes the fresh rows for which the table has a newer row by latest_by, and counts them. A tie
// goes to the fresh row, and NULL is oldest.
func (k keyedWrite) dropOlderThanStored(ctx context.Context, fresh string) (int64, error) {
	if len(k.write.LatestBy) == 0 {
		return 0, nil
	}
	const newerOrNext = "CASE WHEN _millrace_stored.%[1]s IS NOT DISTINCT FROM _millrace_fresh.%[1]s THEN %[2]s " +
		"ELSE coalesce(_millrace_stored.%[1]s > _millrace_fresh.%[1]s, _millrace_fresh.%[1]s IS NULL) END"
	storedIsNewer := "false"
	for _, name := range slices.Backward(k.plan.TargetsOf(k.write.LatestBy)) {
		storedIsNewer = fmt.Sprintf(newerOrNext, duck.Ident(name), storedIsNewer)
	}
	if k.plan.Marked != nil {
		storedIsNewer += " AND " + fit.MayGiveWay
	}
	return execCounting(ctx, k.conn, "DELETE FROM "+fresh+" AS _millrace_fresh USING "+k.target.sql()+
		" AS _millrace_stored WHERE "+k.sameKey()+" AND "+storedIsNewer)
}

func (k keyedWrite) sameKey() string {
	const same = "_millrace_stored.%[1]s IS NOT DISTINCT FROM _millrace_fresh.%[1]s"
	return formatNames(k.plan.TargetsOf(k.write.Key), same, " AND ")
}

// carryOver returns the FROM clauses that give the rows to insert. Those that replace a row have its values in
// the columns that the load lacks.
func (k keyedWrite) carryOver(ctx context.Context, fresh string) ([]string, error) {
	lacking := k.target.lacking(k.plan)
	if len(lacking) == 0 {
		return []string{fresh}, nil
	}
	const carry = "CREATE TEMP TABLE %s AS SELECT _millrace_fresh.*, %s FROM %s AS _millrace_fresh " +
		"JOIN %s AS _millrace_stored ON %s QUALIFY row_number() OVER (PARTITION BY %s) = 1"
	stored := formatNames(lacking, "_millrace_stored.%s", ", ")
	keys := formatNames(k.plan.TargetsOf(k.write.Key), "_millrace_fresh.%s", ", ")
	_, err := k.conn.ExecContext(ctx, fmt.Sprintf(carry, carried, stored, fresh, k.target.sql(), k.sameKey(), keys))
	newRows := fresh + " AS _millrace_fresh ANTI JOIN " + carried + " AS _millrace_stored ON " + k.sameKey()
	return []string{carried, newRows}, err
}

// unique returns a table with the winning row of each key. It has the target's types, by which keys are compared.
func (k keyedWrite) unique(ctx context.Context, parts []connector.Part) (string, error) {
	plan := k.plan.WithMarks()
	keys, columns := list(k.plan.TargetsOf(k.write.Key)), make([]string, len(plan.Columns))
	for i, column := range plan.Columns {
		columns[i] = duck.Ident(column.Target) + " " + column.Into.Name
	}
	// Not AS SELECT … LIMIT 0: after an empty insert, DuckDB 2.0 hides a large one from the rest of its transaction.
	if _, err := k.conn.ExecContext(ctx, "CREATE TEMP TABLE "+loaded+" ("+strings.Join(columns, ", ")+")"); err != nil {
		return "", err
	}
	if err := insert(ctx, k.conn, loaded, plan, parts); err != nil {
		return "", err
	}
	fresh := loaded
	if len(k.write.LatestBy) > 0 {
		fresh = winners
		_, err := k.conn.ExecContext(ctx, fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT DISTINCT * FROM (FROM %s "+
			"QUALIFY rank() OVER (PARTITION BY %s ORDER BY %s) = 1)",
			winners, loaded, keys, formatNames(k.plan.TargetsOf(k.write.LatestBy), "%s DESC NULLS LAST", ", ")))
		if err != nil {
			return "", err
		}
	}
	var repeated string
	const findRepeated = "SELECT '(' || concat_ws(', ', %s) || ')' FROM %s GROUP BY %s HAVING count(*) > 1 LIMIT 1"
	texts := formatNames(k.plan.TargetsOf(k.write.Key), "coalesce(CAST(%s AS VARCHAR), 'NULL')", ", ")
	err := k.conn.QueryRowContext(ctx, fmt.Sprintf(findRepeated, texts, fresh, keys)).Scan(&repeated)
	if errors.Is(err, sql.ErrNoRows) {
		return fresh, nil
	}
	if err != nil {
		return "", err
	}
	return "", connector.RepeatedKey(k.write, repeated)
}
