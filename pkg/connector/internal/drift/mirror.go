package drift

import (
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
)

// mirrored returns the type that a copy gives a decimal column, or an array of decimals, which no wider one of its kind
// can make hold the rows. A copy has no query that could cast them, so in the end the column turns to text.
func (t Table) mirrored(table, rows contracts.Type, outgrown bool) contracts.Type {
	text := contracts.Of(contracts.String)
	switch {
	case table.Kind == contracts.Array && rows.Kind == contracts.Array:
		return contracts.ArrayOf(Table{}.mirrored(*table.Elem, *rows.Elem, outgrown))
	case table.Kind != contracts.Decimal:
		return table
	case rows.Kind == contracts.String:
		return text
	case rows.Kind != contracts.Decimal || !outgrown:
		return table
	case t.ChecksScale:
		return rows
	default:
		return text
	}
}

// LosesScale reports whether a column's change from one type to the other could round its stored values.
func LosesScale(from, to contracts.Type) bool {
	return from.Kind == contracts.Decimal && to.Kind == contracts.Decimal && to.Scale < from.Scale
}

// ErrRounds is the error for a stored value that such a change would round.
func ErrRounds(column string, to contracts.Type, value string) error {
	return fmt.Errorf("the rows need the column %q as %s, which cannot hold the stored value %s; "+
		"drop the table, and the next run loads it anew", column, to, value)
}
