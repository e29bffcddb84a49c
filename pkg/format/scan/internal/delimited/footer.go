package delimited

import (
	"bytes"
	"regexp"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
)

const totalsWords = `(?:grand |sub)?totals?|sum|summe|gesamt|totale|totaal`

var (
	totalsLabel = regexp.MustCompile(`^(?i:` + totalsWords + `):?$`)
	totalsStart = regexp.MustCompile(`^(?i:` + totalsWords + `)\b`)
	noteStart   = regexp.MustCompile(`^(?i:(?:sources?|notes?):|(?:generated|printed|exported) ` +
		`(?:on|by|at|from|\d)|end of (?:report|file|data)\b|\(?\d+ (?:rows?|records?)\b)`)
)

// isFooter reports whether a row is a label of totals and then only numbers, or a note and nothing else.
// A label that could also be a value counts only in a column of numbers or dates.
func (r *Reader) isFooter(data []byte) bool {
	rows := NewRows(r.Dialect, data)
	rows.Next()
	var label []byte
	misplaced := false
	numbers := 0
	for i, c := range rows.Cells {
		family := cell.FamilyOf(c.Text)
		switch {
		case family == cell.Blank:
		case label == nil && family == cell.Text:
			label = cell.Trim(c.Text)
			misplaced = i < len(r.Typed) && r.Typed[i]
		case label != nil && (family == cell.Number || family == cell.Figure):
			numbers++
		default:
			return false
		}
	}
	if numbers > 0 {
		return totalsLabel.Match(label) || misplaced && totalsStart.Match(label)
	}
	return noteStart.Match(label) || misplaced && bytes.Count(label, []byte(" ")) > 1
}
