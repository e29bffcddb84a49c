package connector

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// ErrRowsChanged is in the error of a ChangeRows write whose table is no longer as its statement read it.
var ErrRowsChanged = errors.New("has changed since")

// RowsChanged returns that error for a write.
func RowsChanged(write contracts.Write) error {
	return fmt.Errorf("%s %w this %s read it, through another load or client; run the statement again",
		cmp.Or(write.Table, "the table"), ErrRowsChanged, write.Changes.Statement)
}

// WithoutChangeColumns returns the load with only those columns in its Schema that are meant for the table. The chunks
// of a ChangeRows write still have the id and the action, and those of a load with Marked the mark.
func (l Load) WithoutChangeColumns() Load {
	if at := l.Schema.Index(contracts.MarkColumn); at >= 0 && len(l.Write.Key) > 0 {
		l.Schema = slices.Delete(slices.Clone(l.Schema), at, at+1)
		l.Marked = slices.Concat(l.Write.Key, l.Write.LatestBy)
	}
	if l.Write.Mode == contracts.ChangeRows {
		l.Schema = slices.DeleteFunc(slices.Clone(l.Schema), func(c contracts.Column) bool {
			return c.Name == contracts.RowIDColumn || c.Name == contracts.ActionColumn
		})
	}
	return l
}

// UpdatedRows tells how many of a ChangeRows write's rows were updates. Only those both add a row and remove one.
func UpdatedRows(outcome contracts.WriteOutcome, parts []Part) int64 {
	return outcome.Added + outcome.Removed - Rows(parts)
}
