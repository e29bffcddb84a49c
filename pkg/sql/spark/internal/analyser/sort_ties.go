package analyser

import (
	"cmp"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

// Spark sorts by a single key of at most 64 bits with a radix sort. That makes room for each NULL by moving the first
// of the other rows behind the rest, and so changes the order of ties. A shuffle before it deals the rows into ranges
// of the key, so with NULLS LAST the rows that move are the first of the first ranges.

// sortsByRadix reports whether Spark's sort by one key of a type does so.
func sortsByRadix(t expr.Type) bool {
	const mostDigits = 18
	switch t.Kind {
	case contracts.Boolean, contracts.Float, contracts.Double, contracts.Date, contracts.Timestamp,
		contracts.TimestampNTZ:
		return true
	case contracts.Decimal:
		return t.Precision <= mostDigits
	default:
		return expr.IsIntegral(t)
	}
}

// withRadixTies gives the ties of such a sort the order that Spark gives those of one small file.
func (a *analyser) withRadixTies(rows relation) relation {
	if !a.allSmall || rows.sortKeys != 1 || len(rows.order) < 2 || rows.order[0].id != rows.radixKey {
		return rows
	}
	key := rows.order[0]
	input := relation{order: rows.unsorted()}.orderKeys()
	sorted := "OVER (ORDER BY " + key.id + key.direction + ")"
	add := func(format string, args ...any) string {
		id := a.Fresh("c")
		rows.from = a.nest("SELECT *, " + fmt.Sprintf(format, args...) + " AS " + id + " FROM " + rows.from)
		return id
	}
	ranges := cmp.Or(max(a.ShufflePartitions, 0), defaultShufflePartitions)
	rank := add("dense_rank() %s", sorted)
	// A range ends with the key that fills its share of the rows, and no key ends more than one.
	lag := add("(rank() %s - 1) * %d // count(*) OVER () - %s", sorted, ranges, rank)
	inRange := add("%s + min(%s) %s", rank, lag, sorted)
	arrival := add("row_number() OVER (PARTITION BY %s IS NULL ORDER BY %s, %s) - 1", key.id, inRange, input)
	moved := add("CASE WHEN %[1]s IS NULL THEN %[2]s ELSE (%[2]s + count(*) OVER () * (count(%[1]s) OVER () - 1)) "+
		"%% count(%[1]s) OVER () END", key.id, arrival)
	rows.joined = false
	rows.order = []sortColumn{key, {moved, byPosition}}
	return rows
}
