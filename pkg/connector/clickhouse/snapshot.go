package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// snapshot is a staging table that shares a table's parts as they were at one moment. The server makes hard links,
// so it copies no rows. Comparing two snapshots tells which rows other clients inserted between them, even if merges
// have mixed those with older rows.
type snapshot struct {
	Table string `json:"table"`
	Of    string `json:"of"`   // the UUID of the original
	Rows  int64  `json:"rows"` // in its parts
	// Newest is the highest number that the original had given to an insert or a mutation.
	Newest int64 `json:"newest"`
	// ByNumber says that no parts were taken, so that only Newest tells which rows came later.
	ByNumber bool `json:"by_number,omitempty"`
}

// newestBlock rises with each insert and mutation, and not with a merge.
const newestBlock = "greatest(max_block_number, toInt64(data_version))"

// errRowsRemoved is for a change that cannot be carried over into another table.
var errRowsRemoved = errors.New("another client deleted or updated rows, or its new rows were merged into old ones")

func (s *destination) newestBlockOf(ctx context.Context, table string) (newest int64, err error) {
	err = s.queryRow(ctx, "SELECT max("+newestBlock+") FROM "+s.activeParts(table), &newest)
	return newest, err
}

func (s *destination) takeSnapshot(ctx context.Context, of table) (_ *snapshot, err error) {
	s.snapshots++
	taken := &snapshot{Table: s.stagingName("snapshot%d_%s", s.snapshots, s.load.Attempt), Of: of.uuid}
	if err := s.createLike(ctx, taken.Table, of, nil, "''"); err != nil {
		return nil, err
	}
	if taken.Newest, err = s.newestBlockOf(ctx, of.name); err != nil {
		return nil, err
	}
	if err := s.alterTable(ctx, taken.Table, []string{s.attachAll(of.name)}); err != nil {
		return nil, err
	}
	return taken, s.queryRow(ctx, "SELECT toInt64(sum(rows)) FROM "+s.activeParts(taken.Table), &taken.Rows)
}

// changedPartitions lists the partitions in which the table may hold other rows than its snapshot.
func (s *destination) changedPartitions(ctx context.Context, before *snapshot, table string) ([]string, error) {
	// A dropped part, and an insert that was overtaken by a later one, show only in the number of rows.
	differs := "rows_now != rows_before"
	if !s.target.comparable() {
		differs = "rows_now = 0"
	}
	query := fmt.Sprintf(`SELECT groupArrayIf(partition_id, newest > %[1]d OR %[2]s), toInt64(sum(rows_before)) FROM (
		SELECT partition_id, maxIf(%[3]s, table = %[4]s) AS newest,
			sumIf(rows, table = %[4]s) AS rows_now, sumIf(rows, table = %[5]s) AS rows_before
		FROM system.parts WHERE active AND rows > 0 AND database = %[6]s AND table IN (%[4]s, %[5]s)
		GROUP BY partition_id)`,
		before.Newest, differs, newestBlock, literal(table), literal(before.Table), literal(s.database))
	var changed []string
	var rows int64
	if err := s.queryRow(ctx, query, &changed, &rows); err != nil {
		return nil, err
	}
	if rows != before.Rows {
		return nil, errWrongCount(rows, before.Rows)
	}
	return changed, nil
}

// difference is how a table changed between two snapshots, in parts.
type difference struct {
	before, after *snapshot
	added         []string // the parts that only after has
	gone          []string // the parts that only before has
	unexpired     []string // those of gone from which no TTL can have removed rows
}

// compare is findDifference for a table that may have changed only by inserts and merges.
func (s *destination) compare(
	ctx context.Context, before *snapshot, now table, matters func(partition string) bool,
) (difference, error) {
	d, err := s.findDifference(ctx, before, now, matters)
	if err != nil {
		return d, err
	}
	return d, s.checkOnlyInserts(ctx, d)
}

// compareByNumber finds the parts that hold only rows from after a block number. The table must be closed to inserts.
func (s *destination) compareByNumber(ctx context.Context, before *snapshot, now table) (difference, error) {
	d := difference{before: before, after: &snapshot{Table: now.name, ByNumber: true}}
	query := fmt.Sprintf("SELECT groupArray(name), max(max_block_number) FROM %s AND rows > 0 AND min_block_number > %d",
		s.activeParts(now.name), before.Newest)
	err := s.queryRow(ctx, query, &d.added, &d.after.Newest)
	return d, err
}

// findDifference finds how the table differs from its snapshot in the partitions that matter, by way of a new snapshot.
// If nothing at all has changed, the old snapshot serves as the new one.
func (s *destination) findDifference(
	ctx context.Context, before *snapshot, now table, matters func(partition string) bool,
) (difference, error) {
	d := difference{before: before, after: before}
	changed, err := s.changedPartitions(ctx, before, now.name)
	if err != nil || len(changed) == 0 {
		return d, err
	}
	if d.after, err = s.takeSnapshot(ctx, now); err != nil {
		return d, err
	}
	// More may have changed before the snapshot was taken.
	if changed, err = s.changedPartitions(ctx, before, now.name); err != nil {
		return d, err
	}
	changed = slices.DeleteFunc(changed, func(partition string) bool { return !matters(partition) })
	if len(changed) == 0 {
		return d, nil
	}
	err = s.findUnmatchedParts(ctx, &d, changed)
	return d, err
}

func anyPartition(string) bool { return true }

// findUnmatchedParts pairs the parts of both snapshots by their checksums, and notes those that are left over.
func (s *destination) findUnmatchedParts(ctx context.Context, d *difference, partitions []string) error {
	query := fmt.Sprintf(`SELECT groupArrayIf(name, table = %[1]s), groupArrayIf(name, table = %[2]s),
			toBool(countIf(delete_ttl_info_min BETWEEN 1 AND now()))
		FROM (SELECT * FROM system.parts WHERE active AND rows > 0 AND database = %[3]s AND table IN (%[1]s, %[2]s)
			AND partition_id IN (%[4]s) ORDER BY min_block_number)
		GROUP BY partition_id, hash_of_all_files HAVING countIf(table = %[1]s) != countIf(table = %[2]s)`,
		literal(d.before.Table), literal(d.after.Table), literal(s.database), literalList(partitions))
	return s.eachRow(ctx, query, func(rows driver.Rows) error {
		var before, after []string
		var expires bool
		if err := rows.Scan(&before, &after, &expires); err != nil {
			return err
		}
		matched := min(len(before), len(after))
		d.added = append(d.added, after[matched:]...)
		d.gone = append(d.gone, before[matched:]...)
		if !expires {
			d.unexpired = append(d.unexpired, before[matched:]...)
		}
		return nil
	})
}

// checkOnlyInserts fails with errRowsRemoved unless the parts that are gone were merged into the added ones.
func (s *destination) checkOnlyInserts(ctx context.Context, d difference) error {
	if len(d.gone) > 0 && !s.target.comparable() {
		return errRowsRemoved
	}
	if len(d.unexpired) == 0 {
		return nil
	}
	columns, err := s.columns(ctx, d.before.Table)
	if err != nil {
		return err
	}
	identity := rowHash(identList(storedNames(columns)))
	removed := "sum(_millrace_sign) < 0"
	if !s.target.plain() { // a merge keeps only one row for each key
		identity = s.target.keyHash()
		removed = "max(_millrace_sign) < 0"
	}
	var found bool
	query := fmt.Sprintf("SELECT toBool(count()) FROM (SELECT 1 FROM %s GROUP BY _millrace_hash HAVING %s LIMIT 1)",
		signedHashes(identity, s.partsOf(d.after.Table, d.added), s.partsOf(d.before.Table, d.unexpired)), removed)
	if err := s.queryRow(ctx, query, &found); err != nil || !found {
		return err
	}
	return errRowsRemoved
}

// partsOf is a FROM clause for the rows of some of a table's parts.
func (s *destination) partsOf(table string, parts []string) string {
	return s.qualified(table) + " WHERE _part IN (" + literalList(append([]string{""}, parts...)) + ")"
}

// addedRows is a FROM clause for the rows of the added parts.
func (s *destination) addedRows(d difference) string {
	if d.before.ByNumber { // the parts are the table's own, which a mutation may rename at any time
		return fmt.Sprintf("%s WHERE %s > %d", s.qualified(d.after.Table), firstBlock, d.before.Newest)
	}
	return s.partsOf(d.after.Table, d.added)
}

// insertedRows is all that follows FROM in a query for the rows that were inserted between the two snapshots.
func (s *destination) insertedRows(ctx context.Context, d difference, columns []string) (string, error) {
	if len(d.gone) == 0 {
		return s.addedRows(d), nil
	}
	compared, err := s.columns(ctx, d.before.Table)
	if err != nil {
		return "", err
	}
	hash := rowHash(identList(storedNames(compared)))
	inserted := rowsBeyond(identList(columns), hash, s.addedRows(d), s.partsOf(d.before.Table, d.gone), insertOrder)
	return inserted + " ORDER BY _millrace_order", nil
}

// copyInserted copies the rows that were inserted between the two snapshots into another table.
func (p *publisher) copyInserted(ctx context.Context, d difference, into string) error {
	if len(d.added) == 0 {
		return nil
	}
	columns, err := p.carriedColumns(ctx, d.after.Table, p.addedRows(d), into)
	if err != nil {
		return err
	}
	inserted, err := p.insertedRows(ctx, d, columns)
	if err != nil {
		return err
	}
	return p.copyColumns(ctx, into, columns, inserted)
}

// carriedColumns lists the table's stored columns, but for text columns that the load has given another type because
// they held only NULL. It fails if the rows have text there, or a number that the other table cannot hold.
func (s *destination) carriedColumns(ctx context.Context, table, rows, into string) ([]string, error) {
	columns, err := s.columns(ctx, table)
	if err != nil {
		return nil, err
	}
	targets, err := s.columns(ctx, into)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 || len(targets) == 0 {
		return nil, errTableGone(into)
	}
	if err := s.checkDigits(ctx, rows, columns, targets); err != nil {
		return nil, err
	}
	var retyped []string
	for _, c := range columns {
		if withoutNullable(c.Type.Name) == "String" && slices.ContainsFunc(targets, func(target column) bool {
			return target.Name == c.Name && target.Type.Name != c.Type.Name
		}) {
			retyped = append(retyped, c.Name)
		}
	}
	if len(retyped) > 0 {
		var filled bool
		query := "SELECT toBool(countIf(" + formatEach(retyped, "%s IS NOT NULL", " OR ") + ")) FROM " + rows
		if err := s.queryRow(ctx, query, &filled); err != nil {
			return nil, err
		}
		if filled {
			return nil, fmt.Errorf("another client put text into %s, to which this write gives another type",
				strings.Join(retyped, ", "))
		}
	}
	return slices.DeleteFunc(storedNames(columns), func(name string) bool { return slices.Contains(retyped, name) }), nil
}

func rowHash(columns string) string { return "sipHash128(toString(tuple(" + columns + ")))" }

// keyHash is equal for the rows that the table's engine merges into one.
func (t table) keyHash() string {
	if t.sortingKey == "" {
		return rowHash("_partition_id")
	}
	return rowHash("_partition_id, " + t.sortingKey)
}

const (
	// firstBlock is the lowest block number of a row's part.
	firstBlock = "toUInt64(splitByChar('_', _part)[2])"
	// insertOrder sorts the rows of one partition as they were inserted.
	insertOrder = "(" + firstBlock + ", _part_offset)"
)

func signedHashes(hash, plus, minus string) string {
	return fmt.Sprintf("(SELECT %[1]s AS _millrace_hash, 1 AS _millrace_sign FROM %[2]s "+
		"UNION ALL SELECT %[1]s, -1 FROM %[3]s)", hash, plus, minus)
}

// rowsBeyond is a subquery for the rows of one FROM clause that another lacks. Equal rows count one by one. The rows
// have the value of order as _millrace_order.
func rowsBeyond(columns, hash, from, minus, order string) string {
	return fmt.Sprintf(`(SELECT %[1]s, _millrace_order FROM (
		SELECT %[1]s, _millrace_order, _millrace_surplus,
			row_number() OVER (PARTITION BY _millrace_hash ORDER BY _millrace_order DESC) AS _millrace_copy
		FROM (SELECT %[1]s, %[2]s AS _millrace_hash, %[5]s AS _millrace_order FROM %[3]s) AS _millrace_rows
		JOIN (SELECT _millrace_hash, sum(_millrace_sign) AS _millrace_surplus FROM %[4]s
			GROUP BY _millrace_hash HAVING _millrace_surplus > 0) AS _millrace_counts
		USING (_millrace_hash)) WHERE _millrace_copy <= _millrace_surplus)`,
		columns, hash, from, signedHashes(hash, from, minus), order)
}
