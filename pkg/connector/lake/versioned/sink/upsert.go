package sink

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// These columns number the rows of the chunks, and say whether a stored row is newer than the one that has its key.
const (
	placeColumn = "_millrace_place"
	newerColumn = "_millrace_newer"
)

// keyed is a write that leaves one row for each of its keys. Only the keys are grouped and joined, so wide rows are
// never held. In its workspace, `loaded` has the chunks' rows, and `winners` the keys of those that win among them.
type keyed struct {
	byRow
	key, latestBy []string // in the table's spelling
	// hasNull tells the columns of the key that are NULL in a row.
	hasNull map[string]bool
}

func list(names []string) string { return formatNames(names, "%s", ", ") }

// compared are the columns that decide which row wins.
func (k keyed) compared() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(k.key, k.latestBy))))
}

// andMark adds the mark to a list of columns, if the rows have one.
func (k keyed) andMark() string {
	if k.load.Marked == nil {
		return ""
	}
	return ", " + contracts.MarkColumn
}

func (r byRow) exec(ctx context.Context, format string, arguments ...any) error {
	_, err := r.ExecContext(ctx, fmt.Sprintf(format, arguments...))
	return err
}

func (r byRow) count(ctx context.Context, from string) (rows int64, err error) {
	err = r.QueryRowContext(ctx, "SELECT count(*) FROM "+from).Scan(&rows)
	return rows, err
}

// upsert finds the effect of the so many rows of a write with a key.
func (r byRow) upsert(ctx context.Context, p *plan, rows int64) (found effect, err error) {
	write := r.load.Write
	k := keyed{byRow: r, key: r.fit.TargetsOf(write.Key), latestBy: r.fit.TargetsOf(write.LatestBy)}
	winners, err := k.chooseWinners(ctx, rows)
	if err != nil {
		return found, err
	}
	from := "loaded"
	if winners < rows {
		from += " SEMI JOIN winners USING (" + placeColumn + ")"
	}
	var carried []string
	matches, err := k.findMatches(ctx, p)
	if err != nil {
		return found, err
	}
	if matches != "" {
		outdated := fmt.Sprintf("(SELECT DISTINCT %s FROM %s WHERE %s)", placeColumn, matches, newerColumn)
		count, err := r.count(ctx, outdated)
		if err != nil {
			return found, err
		}
		winners -= count
		exceptOutdated := fmt.Sprintf(" ANTI JOIN %s USING (%s)", outdated, placeColumn)
		found.lost = "SELECT " + rowID.Name + " FROM " + matches + exceptOutdated
		if count > 0 {
			from += exceptOutdated
		}
		carried = r.carried(r.fit.Targets())
	}
	if len(carried) > 0 {
		const first = "SELECT min(%[1]s) AS %[1]s FROM %[2]s GROUP BY %[3]s"
		from += fmt.Sprintf(" LEFT JOIN (SELECT %s, %s FROM %s SEMI JOIN (%s) USING (%s)) USING (%[1]s)",
			placeColumn, list(carried), matches, fmt.Sprintf(first, rowID.Name, matches, placeColumn), rowID.Name)
	}
	p.Outcome.Added = winners
	found.updated = found.lost
	if r.load.Marked != nil {
		from += " WHERE " + fit.IsUnmarked
		if p.Outcome.Added, err = r.count(ctx, from); err != nil {
			return found, err
		}
		if found.lost != "" {
			found.updated += " WHERE " + fit.IsUnmarked
		}
	}
	found.isAsLoaded = from == "loaded"
	columns := r.allColumns(slices.Concat(r.fit.Targets(), carried)...)
	found.gained = "SELECT " + columns + " FROM " + from
	isUpdate := fmt.Sprintf("%s IN (SELECT %[1]s FROM %s)", placeColumn, matches)
	found.labelled = fmt.Sprintf("SELECT %s, if(%s, %s, %s) FROM %s", columns, isUpdate, postimageType, insertType, from)
	p.Outcome.Notes = connector.Superseded(write, rows-winners)
	return found, nil
}

// chooseWinners makes the workspace's relations, and counts the keys.
func (k keyed) chooseWinners(ctx context.Context, rows int64) (keys int64, err error) {
	numbered := k.converted(k.fit.WithMarks(), "row_number() OVER () AS "+placeColumn)
	if err := k.exec(ctx, "CREATE VIEW loaded AS %s", numbered); err != nil {
		return 0, err
	}
	candidates := fmt.Sprintf("SELECT %s, %s%s FROM loaded", placeColumn, list(k.compared()), k.andMark())
	err = k.checkUnique(ctx, "loaded")
	if err == nil {
		return rows, k.exec(ctx, "CREATE VIEW winners AS %s", candidates)
	}
	if _, isRepeated := errors.AsType[repeatedKey](err); !isRepeated || len(k.latestBy) == 0 {
		return 0, err
	}
	err = k.exec(ctx, "CREATE TABLE latest AS %s QUALIFY rank() OVER (PARTITION BY %s ORDER BY %s) = 1",
		candidates, list(k.key), formatNames(k.latestBy, "%s DESC NULLS LAST", ", "))
	if err != nil {
		return 0, err
	}
	const tied = "(SELECT DISTINCT * EXCLUDE (%[1]s) FROM loaded SEMI JOIN " +
		"(FROM latest QUALIFY count(*) OVER (PARTITION BY %[2]s) > 1) USING (%[1]s))"
	if err := k.checkUnique(ctx, fmt.Sprintf(tied, placeColumn, list(k.key))); err != nil {
		return 0, err
	}
	err = k.exec(ctx, "CREATE TABLE winners AS FROM latest QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %s) = 1",
		list(k.key), placeColumn)
	if err != nil {
		return 0, err
	}
	return k.count(ctx, "winners")
}

type repeatedKey struct{ error }

func (k keyed) checkUnique(ctx context.Context, rows string) error {
	const find = "SELECT '(' || concat_ws(', ', %s) || ')' FROM %s GROUP BY %s HAVING count(*) > 1 LIMIT 1"
	texts := formatNames(k.key, "coalesce(CAST(%s AS VARCHAR), 'NULL')", ", ")
	var repeated string
	err := k.QueryRowContext(ctx, fmt.Sprintf(find, texts, rows, list(k.key))).Scan(&repeated)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return repeatedKey{connector.RepeatedKey(k.load.Write, repeated)}
}

// findMatches returns a subquery of the stored rows that have a winner's key, or "" if no file may hold one. It has
// their ids, the winners' places and marks, whether they are newer, and the columns that the load lacks.
func (k keyed) findMatches(ctx context.Context, p *plan) (string, error) {
	if k.load.Write.Mode != contracts.Upsert || len(k.files) == 0 {
		return "", nil
	}
	winners, err := k.Save(ctx, "FROM winners")
	if err != nil {
		return "", err
	}
	keys := fit.Scan(winners.Name)
	if k.hasNull, p.Depends, err = k.describeKeys(ctx, keys); err != nil {
		return "", err
	}
	q := storedQuery{files: k.files, inputs: []string{winners.Name}}
	for _, column := range k.columns(k.key...) {
		if q.files, err = k.mayHold(ctx, q.files, column, keys); err != nil || len(q.files) == 0 {
			return "", err
		}
	}
	carried := k.carried(k.fit.Targets())
	q.columns = append(k.columns(slices.Concat(k.compared(), carried)...), rowID)
	q.isNarrow = len(carried) == 0
	selected := fmt.Sprintf("%s, %s, %s AS %s%s%s",
		rowID.Name, placeColumn, k.storedIsNewer(), newerColumn, formatNames(carried, ", %s", ""), k.andMark())
	return k.search(ctx, q, func(rows string) string {
		return fmt.Sprintf("SELECT %s FROM %s AS _millrace_stored JOIN %s AS _millrace_fresh ON %s",
			selected, rows, keys, k.sameKey())
	})
}

// sameKey uses = where it may, since DuckDB then skips the row groups that lie outside the keys.
func (k keyed) sameKey() string {
	var tests []string
	for _, column := range k.columns(k.key...) {
		operator := "IS NOT DISTINCT FROM"
		if !k.hasNull[column.Name] && isOrdered(column.Type) {
			operator = "="
		}
		name := duck.Ident(column.Name)
		tests = append(tests, "_millrace_stored."+name+" "+operator+" _millrace_fresh."+name)
	}
	return strings.Join(tests, " AND ")
}

// storedIsNewer gives a tie to the fresh row, and takes NULL for the oldest.
func (k keyed) storedIsNewer() string {
	const newerOrNext = "CASE WHEN _millrace_stored.%[1]s IS NOT DISTINCT FROM _millrace_fresh.%[1]s THEN %[2]s " +
		"ELSE coalesce(_millrace_stored.%[1]s > _millrace_fresh.%[1]s, _millrace_fresh.%[1]s IS NULL) END"
	test := "false"
	for _, name := range slices.Backward(k.latestBy) {
		test = fmt.Sprintf(newerOrNext, duck.Ident(name), test)
	}
	if k.load.Marked != nil {
		test += " AND " + fit.MayGiveWay
	}
	return test
}

// isOrdered reports whether the statistics of a type bound all its values.
func isOrdered(t contracts.Type) bool {
	return drift.Integer(t) || slices.Contains([]contracts.Kind{
		contracts.Decimal, contracts.String, contracts.Binary, contracts.Date, contracts.Timestamp, contracts.TimestampNTZ,
	}, t.Kind)
}

// describeKeys finds the columns of the key that have NULL, and a condition that all keys meet.
func (k keyed) describeKeys(ctx context.Context, keys string) (map[string]bool, *contracts.Condition, error) {
	hasNull := map[string]bool{}
	var bounds []*contracts.Condition
	for _, column := range k.columns(k.key...) {
		const describe = "SELECT count(%[1]s) < count(*), CAST(min(%[1]s) AS VARCHAR), CAST(max(%[1]s) AS VARCHAR) FROM %[2]s"
		var isNull bool
		var least, greatest sql.NullString
		row := k.QueryRowContext(ctx, fmt.Sprintf(describe, duck.Ident(column.Name), keys))
		if err := row.Scan(&isNull, &least, &greatest); err != nil {
			return nil, nil, err
		}
		hasNull[column.Name] = isNull
		kind := column.Type.Kind
		if !isNull && (drift.Integer(column.Type) || kind == contracts.String || kind == contracts.Date) {
			bounds = append(bounds,
				&contracts.Condition{Operator: contracts.GreaterOrEqual, Column: column.Name, Value: least.String},
				&contracts.Condition{Operator: contracts.LessOrEqual, Column: column.Name, Value: greatest.String})
		}
	}
	return hasNull, contracts.AllOf(bounds...), nil
}

// mayHold leaves out the files between whose bounds for a column of the key no key lies.
func (k keyed) mayHold(
	ctx context.Context, files []stored.File, column contracts.Column, keys string,
) ([]stored.File, error) {
	before, _ := k.model.Find(column.Name)
	isSpelledAlike := before.Type.Equal(column.Type) || drift.Integer(before.Type) && drift.Integer(column.Type)
	if !isOrdered(column.Type) || !isSpelledAlike {
		return files, nil
	}
	var bounded []string
	for _, file := range files {
		known := rangeIn(file.File, column.Name)
		if known.Min != nil && known.Max != nil && (!k.hasNull[column.Name] || known.Nulls == 0) {
			bounds := duck.Literal(*known.Min) + ", " + duck.Literal(*known.Max)
			bounded = append(bounded, fmt.Sprintf("(%d, %s)", file.Index, bounds))
		}
	}
	if len(bounded) == 0 {
		return files, nil
	}
	// The join finds for each file the least key that is not below its bounds.
	const outside = "SELECT index FROM " +
		"(SELECT col0 AS index, TRY_CAST(col1 AS %[1]s) AS low, TRY_CAST(col2 AS %[1]s) AS high " +
		"FROM (VALUES %[2]s)) ASOF LEFT JOIN (SELECT CAST(%[3]s AS %[1]s) AS key FROM %[4]s) ON low <= key " +
		"WHERE low IS NOT NULL AND high IS NOT NULL AND (key IS NULL OR key > high)"
	ruledOut, err := k.filesAmong(ctx, fmt.Sprintf(outside,
		boundType(column.Type), strings.Join(bounded, ", "), ordered(duck.Ident(column.Name), column.Type), keys))
	byIndex := func(a, b stored.File) int { return a.Index - b.Index }
	return slices.DeleteFunc(slices.Clone(files), func(file stored.File) bool {
		_, found := slices.BinarySearchFunc(ruledOut, file, byIndex)
		return found
	}), err
}

// boundType is DuckDB's type for the tablelog.Value of an ordered type.
func boundType(t contracts.Type) string {
	switch t.Kind {
	case contracts.String, contracts.Binary:
		return "VARCHAR"
	case contracts.Decimal:
		return duck.TypeName(t)
	default:
		return "BIGINT"
	}
}
