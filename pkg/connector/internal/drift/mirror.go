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

// respells reports whether stored or new decimals would be turned to text, in a column that gets the type to. Each
// system spells them in its own way, as 3 or 3.00, so equal keys would not find each other.
func respells(table, rows, to contracts.Type) bool {
	if table.Kind == contracts.Array && rows.Kind == contracts.Array && to.Kind == contracts.Array {
		return respells(*table.Elem, *rows.Elem, *to.Elem)
	}
	return to.Kind == contracts.String && (table.Kind == contracts.Decimal || rows.Kind == contracts.Decimal)
}

func errRespelledKey(column string) error {
	return fmt.Errorf("the numbers of the key %q no longer suit its type in the target, and as text they would not "+
		"match the stored keys; drop the target's table, and the next run loads it anew", column)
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
