package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// loadKeys names a staging table that has the load's rows, one for each key.
type loadKeys struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"` // of the key, as the target spells them
	Nulls   bool     `json:"nulls,omitempty"`
	// Moves says that a key changes partition, so that replacing them one by one would show it twice or not at all.
	Moves bool `json:"moves,omitempty"`
	// Removes says that the table also has stored rows of each partition that only loses some.
	Removes bool `json:"removes,omitempty"`
	// RowHash is set for row changes. It takes the key's place, and is over all the Columns that the target stores. The
	// table then has the rows that are removed as well as those that are added.
	RowHash string `json:"row_hash,omitempty"`
	// Where is set for a ReplaceWhere write. It takes the key's place, and is true or false for each stored row.
	Where string `json:"where,omitempty"`
}

// hasRemovedRows reports whether the table has rows in the partitions that only lose some.
func (k *loadKeys) hasRemovedRows() bool { return k != nil && (k.RowHash != "" || k.Removes) }

// has is the condition that a row's key is among the load's. A query with it needs k.settings.
func (k loadKeys) has(s *destination) string {
	if k.Where != "" {
		return k.Where
	}
	return k.in(s.qualified(k.Table))
}

func (k loadKeys) in(from string) string {
	key := cmp.Or(k.RowHash, identList(k.Columns))
	return "((" + key + ") IN (SELECT " + key + " FROM " + from + "))"
}

// settings let NULL equal NULL. An index is not trusted to find it.
func (k loadKeys) settings() ch.Settings {
	if k.Nulls {
		return ch.Settings{"transform_null_in": 1, "use_index_for_in_with_subqueries": 0}
	}
	return ch.Settings{"transform_null_in": 1}
}

func (k loadKeys) context(ctx context.Context) context.Context {
	return withSettings(ctx, k.settings())
}

// checkKeyed refuses a target in which a plain SELECT could not be kept to one row for each key.
func (s *destination) checkKeyed() error {
	t, write := s.target, s.load.Write
	sorting := keyTerms(t.sortingKey)
	unsorted := func(name string) bool {
		return !slices.ContainsFunc(sorting, func(term string) bool { return strings.EqualFold(term, name) })
	}
	switch engine := t.localEngine(); {
	case len(write.Key) == 0 || write.Mode == contracts.Overwrite && t.plain():
		return nil
	case engine != "MergeTree" && engine != "ReplacingMergeTree":
		return fmt.Errorf("%s is a %s table, in which Millrace cannot keep one row for each key; "+
			"use a MergeTree or a ReplacingMergeTree", write.Table, t.engine)
	case engine == "ReplacingMergeTree" && slices.ContainsFunc(write.Key, unsorted):
		return fmt.Errorf("%s merges the rows that agree in (%s), so it would lose rows with different keys; "+
			"make `key` those columns", write.Table, t.sortingKey)
	case write.Mode == contracts.Upsert && strings.HasPrefix(t.engine, "Shared"):
		return fmt.Errorf("%s is a %s, whose replicas may each see other parts, so an upsert could lose rows; "+
			"append to a ReplacingMergeTree and read it with FINAL", write.Table, t.engine)
	default:
		return nil
	}
}

// keepLatest leaves one of the gathered rows for each key, or fails.
func (d *sealer) keepLatest(ctx context.Context) error {
	plan, err := d.plan(ctx, d.table())
	if err != nil {
		return err
	}
	d.loaded = plan.Targets()
	d.Keyed = &loadKeys{Table: d.table(), Columns: plan.TargetsOf(d.load.Write.Key)}
	key := identList(d.Keyed.Columns)
	d.latest = plan.TargetsOf(d.load.Write.LatestBy)
	if len(d.removals.parts) > 0 {
		if err := d.settleRemovals(ctx, plan); err != nil {
			return err
		}
	}
	from := d.qualified(d.table())
	var keys int64
	var hasNulls bool
	countKeys := fmt.Sprintf("SELECT toInt64(count()), toBool(countIf(%s)) FROM (SELECT %s FROM %s GROUP BY %[2]s)",
		formatEach(d.Keyed.Columns, "%s IS NULL", " OR "), key, from)
	err = d.queryRow(ctx, countKeys, &keys, &hasNulls)
	d.Keyed.Nulls = d.Keyed.Nulls || hasNulls
	if err != nil || keys == d.Outcome.Added {
		return err
	}
	order := " ORDER BY " + d.newestFirst() + " LIMIT 1 BY " + key
	rivals := fmt.Sprintf("SELECT %s, count() AS _millrace_rivals FROM %s GROUP BY %[1]s", key, from)
	if len(d.latest) > 0 {
		rivals = fmt.Sprintf("SELECT %s, uniqExact(%s) AS _millrace_rivals FROM %s GROUP BY %[1]s%[4]s",
			identList(d.compared()), rowHash(identList(d.loaded)), from, order)
	}
	if err := d.checkDecided(ctx, "("+rivals+")"); err != nil {
		return err
	}
	if err := d.next(ctx); err != nil {
		return err
	}
	d.Outcome.Added = keys
	d.Keyed.Table = d.table()
	return d.fill(ctx, d.physical, from+order)
}

// compared are the columns that decide which row wins.
func (d *sealer) compared() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Keyed.Columns, d.latest))))
}

// checkDecided fails if a subquery of keys has one with several _millrace_rivals.
func (d *sealer) checkDecided(ctx context.Context, keys string) error {
	const undecided = "SELECT toString(tuple(%s)) FROM %s WHERE _millrace_rivals > 1 LIMIT 1"
	return d.eachRow(ctx, fmt.Sprintf(undecided, identList(d.Keyed.Columns), keys), func(rows driver.Rows) error {
		var repeated string
		if err := rows.Scan(&repeated); err != nil {
			return err
		}
		return connector.RepeatedKey(d.load.Write, repeated)
	})
}

// newestFirst is the order of latest_by. NULL is lowest, and NaN is highest, as in Spark.
func (d *sealer) newestFirst() string {
	return formatEach(d.latest, "ifNull(%[1]s != %[1]s, 0) DESC, %[1]s DESC NULLS LAST", ", ")
}

// dropOlderThanStored removes the load's rows for which the base has a newer row by latest_by. A tie goes to the load.
func (d *sealer) dropOlderThanStored(ctx context.Context, base string, baseColumns []string) error {
	if len(d.latest) == 0 {
		return nil
	}
	return d.dropKeys(ctx, d.storedWinners(d.qualified(d.Keyed.Table), base, baseColumns))
}

// storedWinners is a subquery for the keys of the rivals for which the base has a newer row.
func (d *sealer) storedWinners(rivals, base string, baseColumns []string) string {
	var fresh, stored []string
	for _, name := range d.compared() {
		fresh = append(fresh, ident(name))
		if slices.Contains(baseColumns, name) {
			stored = append(stored, ident(name))
		} else { // the load adds this column
			stored = append(stored, "NULL")
		}
	}
	return fmt.Sprintf(`(SELECT %[1]s FROM (
		SELECT %[1]s, _millrace_fresh FROM (
			SELECT %[2]s, 1 AS _millrace_fresh FROM %[3]s UNION ALL SELECT %[4]s, 0 FROM %[5]s)
		ORDER BY %[6]s, _millrace_fresh DESC LIMIT 1 BY %[1]s) WHERE _millrace_fresh = 0)`,
		identList(d.Keyed.Columns), strings.Join(fresh, ", "), rivals,
		strings.Join(stored, ", "), d.storedRows(base, d.Keyed.in(rivals)), d.newestFirst())
}

// countKeyed counts the rows of a FROM clause that compares keys.
func (d *sealer) countKeyed(ctx context.Context, from string) (rows int64, err error) {
	err = d.queryRow(d.Keyed.context(ctx), "SELECT toInt64(count()) FROM "+from, &rows)
	return rows, err
}

// dropKeys takes the rows with the keys of a table or subquery out of the load's.
func (d *sealer) dropKeys(ctx context.Context, keys string) error {
	rows, isDropped := d.qualified(d.Keyed.Table), d.Keyed.in(keys)
	dropped, err := d.countKeyed(ctx, rows+" WHERE "+isDropped)
	if err != nil || dropped == 0 {
		return err
	}
	if err := d.next(ctx); err != nil {
		return err
	}
	d.Outcome.Added -= dropped
	d.Keyed.Table = d.table()
	return d.fill(ctx, d.physical, rows+" WHERE NOT "+isDropped)
}

// formatEach formats every name, as %[1]s, and joins the results.
func formatEach(names []string, format, separator string) string {
	terms := make([]string, len(names))
	for i, name := range names {
		terms[i] = fmt.Sprintf(format, ident(name))
	}
	return strings.Join(terms, separator)
}

// visibleRows is a subquery for a table's rows that meet the condition, without those that the engine has replaced or
// deleted. The condition must not tell apart rows that replace each other.
func (s *destination) visibleRows(table, condition string) string {
	if s.target.plain() {
		return s.selectRows(s.qualified(table), condition)
	}
	return s.selectRows(s.qualified(table)+" FINAL", condition)
}

func (s *destination) selectRows(from, condition string) string {
	return "(SELECT *, _partition_id FROM " + from + " WHERE " + condition +
		" SETTINGS do_not_merge_across_partitions_select_final = 1, asterisk_include_materialized_columns = 1)"
}

// storedRows is visibleRows with the tombstones of a ReplacingMergeTree(version, deleted), which FINAL leaves out. The
// table needs them to ignore older rows of a deleted key that arrive late.
func (s *destination) storedRows(table, condition string) string {
	arguments := s.target.engineArguments()
	if !s.target.replacing() || len(arguments) < 2 {
		return s.visibleRows(table, condition)
	}
	version, deleted := arguments[0], arguments[1]
	key := s.target.keyHash()
	tombstones := s.selectRows(s.qualified(table), condition+" AND "+deleted+" = 1")
	return fmt.Sprintf(`(SELECT * FROM %[1]s UNION ALL SELECT * FROM %[2]s
		WHERE %[3]s NOT IN (SELECT %[3]s FROM %[1]s WHERE %[3]s IN (SELECT %[3]s FROM %[2]s))
		ORDER BY %[4]s DESC LIMIT 1 BY %[3]s)`, s.visibleRows(table, condition), tombstones, key, version)
}

// lacking names the target's columns that take values, but for the given ones.
func (s *destination) lacking(given []string) (names []string) {
	for _, c := range s.existing {
		if c.takesValues() && !slices.Contains(given, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// keepMissingColumns fills the columns that the load lacks from the base's row with the same key.
func (d *sealer) keepMissingColumns(ctx context.Context, base string) error {
	lacking := d.lacking(d.loaded)
	if len(lacking) == 0 {
		return nil
	}
	k := *d.Keyed
	old := fmt.Sprintf("(SELECT %[1]s, %[2]s FROM %[3]s LIMIT 1 BY %[1]s)",
		identList(k.Columns), identList(lacking), d.visibleRows(base, k.has(d.destination)))
	if err := d.next(ctx); err != nil {
		return err
	}
	d.Keyed.Table = d.table()
	if err := d.fill(ctx, d.physical, d.qualified(k.Table)+" WHERE NOT "+k.in(old)); err != nil {
		return err
	}
	joined := fmt.Sprintf("SELECT %s, %s FROM %s AS _millrace_fresh JOIN %s AS _millrace_old ON %s",
		formatEach(d.loaded, "_millrace_fresh.%s", ", "), formatEach(lacking, "_millrace_old.%s", ", "),
		d.qualified(k.Table), old,
		formatEach(k.Columns, "isNotDistinctFrom(_millrace_fresh.%[1]s, _millrace_old.%[1]s)", " AND "))
	if err := d.insertSelect(ctx, slices.Concat(d.loaded, lacking), joined); err != nil {
		return err
	}
	return d.expectRows(ctx, d.table(), d.Outcome.Added)
}

// upsert gathers the partitions of the base that the load touches, as they are to be.
func (d *sealer) upsert(ctx context.Context, base string, columns []string) error {
	if err := d.dropOlderThanStored(ctx, base, columns); err != nil {
		return err
	}
	if err := d.keepMissingColumns(ctx, base); err != nil {
		return err
	}
	k := d.Keyed
	fresh := k.Table
	if err := d.addRemovedRows(ctx, base, columns); err != nil {
		return err
	}
	var touched []string
	query := fmt.Sprintf(`SELECT toInt64(count()),
		toBool(countIf((_partition_id, %[1]s) NOT IN (SELECT _partition_id, %[1]s FROM %[2]s))),
		arrayDistinct(arrayConcat(groupUniqArray(toString(_partition_id)),
			(SELECT groupUniqArray(toString(_partition_id)) FROM %[2]s)))
		FROM %[3]s`, identList(k.Columns), d.qualified(k.Table), d.storedRows(base, k.has(d.destination)))
	if err := d.queryRow(k.context(ctx), query, &d.Outcome.Removed, &k.Moves, &touched); err != nil {
		return err
	}
	stored := func(condition string) string { return d.storedRows(base, condition) }
	if err := d.keepOtherRows(ctx, columns, touched, stored, k.has(d.destination)); err != nil {
		return err
	}
	return d.alterTable(ctx, d.table(), []string{d.attachAll(fresh)})
}

// keepOtherRows begins a gathered table with the stored rows of some partitions, but for the replaced ones. It expects
// to leave out as many rows as the outcome has removed.
func (d *sealer) keepOtherRows(
	ctx context.Context, columns, partitions []string, stored func(condition string) string, replaced string,
) error {
	if err := d.next(ctx); err != nil {
		return err
	}
	d.Kept = -d.Outcome.Removed
	for ids := range slices.Chunk(partitions, partitionsPerAlter) {
		from := stored(inPartitions(ids))
		var rows int64
		if err := d.queryRow(ctx, "SELECT toInt64(count()) FROM "+from, &rows); err != nil {
			return err
		}
		d.Kept += rows
		if err := d.fill(ctx, columns, from+" WHERE NOT "+replaced); err != nil {
			return err
		}
	}
	return nil
}

func inPartitions(ids []string) string { return "_partition_id IN (" + literalList(ids) + ")" }

func literalList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = literal(text)
	}
	return strings.Join(quoted, ", ")
}

// checkMoves refuses to move keys between partitions that are replaced one by one.
func (s *destination) checkMoves(k *loadKeys) error {
	if k == nil || !k.Moves {
		return nil
	}
	return fmt.Errorf("a row moves to another partition, which %s cannot show in one step, "+
		"as it has replicas, detached parts or unapplied lightweight updates, or its database has no EXCHANGE TABLES; "+
		"remove that cause, or partition by a column that never changes", s.load.Write.Table)
}
