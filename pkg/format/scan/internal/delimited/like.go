package delimited

import (
	"bytes"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
)

// This file spares a table's later files most of the search for their layout.

// sampleLike spares the search for a delimiter where data has an earlier file's header, and that file's delimiter makes
// a flawless table of it. Otherwise it returns nil.
func sampleLike(earlier *Layout, data []byte, options contracts.FileOptions) *sample {
	if earlier == nil || earlier.header == nil || !bytes.HasPrefix(data, earlier.header) {
		return nil
	}
	dialect := given(options)
	dialect.Delimiter = earlier.Delimiter
	dialect.Runs = earlier.Runs
	s := quotedBest(dialect, shortenedTop(dialect, data, earlier), options)
	if len(s.rows) < 2 || s.count(0, func(r row) bool { return r.irregular || len(r.cells) != earlier.Width }) > 0 {
		return nil
	}
	return s
}

// likeRows is the size of the sample of a file that is like an earlier one.
const likeRows = 24

// shortenedTop cuts data after a few rows if all rows of a sample are plainly records of an earlier file's table.
// A sample serves to find other rows than those, and would cost more than reading a small file does.
func shortenedTop(dialect Dialect, data []byte, earlier *Layout) []byte {
	end := len(data)
	rows := NewRows(dialect, data)
	for count := 0; count < sampleRows && rows.Next(); count++ {
		if count > 0 && !earlier.isPlainRecord(rows) {
			return data
		}
		if count == likeRows {
			end = rows.Consumed()
		}
	}
	return data[:end]
}

// isPlainRecord reports a row that has a number or a date where the table has, and no sign of totals.
func (l *Layout) isPlainRecord(rows *Rows) bool {
	typed := slices.Index(l.Typed, true)
	if rows.Count != l.Width || rows.stray > 0 || typed < 0 || typed >= l.Width {
		return false
	}
	family := cell.FamilyOf(rows.Cells[typed].Text)
	if typed == 0 && family == cell.Number {
		return true
	}
	startsBlank := len(cell.Trim(rows.Cells[0].Text)) == 0
	return family > cell.Text && !startsBlank && !slices.ContainsFunc(rows.Cells, mayBeTotalsLabel)
}

func mayBeTotalsLabel(c Cell) bool {
	text := cell.Trim(c.Text)
	return len(text) > 0 && mayLabelTotals(text) && mentionsTotals(string(text))
}
