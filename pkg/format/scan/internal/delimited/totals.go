package delimited

import (
	"math"
	"strings"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
)

var marks = [...]cell.Mark{cell.Point, cell.Comma}

// Sums adds up each column under either decimal mark.
type Sums struct {
	columns [][len(marks)]sum
}

type sum struct {
	value float64
	terms int  // that are not 0
	skips bool // the terms are not 1, 2, 3 and so on
}

func (s *sum) add(term float64) {
	s.value += term
	s.terms++
	s.skips = s.skips || term != float64(s.terms)
}

// countsUpTo reports that a value is the next in a column that counts, which explains it better than a sum does.
func (s sum) countsUpTo(value float64) bool { return !s.skips && value == float64(s.terms+1) }

func (s *Sums) add(cells []string) {
	for len(s.columns) < len(cells) {
		s.columns = append(s.columns, [len(marks)]sum{})
	}
	for i, text := range cells {
		for m, mark := range marks {
			if amount, ok := cell.AmountOf(text, mark); ok && amount.Value != 0 {
				s.columns[i][m].add(amount.Value)
			}
		}
	}
}

func sumsOf(rows []row) *Sums {
	var sums Sums
	for _, r := range rows {
		sums.add(r.cells)
	}
	return &sums
}

// match counts the cells of a row that are their columns' sums. strength says how unlikely that is by chance: 7 below
// 2 and 5 has the least.
func (s *Sums) match(r row) (cells, strength int) {
	for i, text := range r.cells[:min(len(r.cells), len(s.columns))] {
		for m, mark := range marks {
			total := s.columns[i][m]
			amount, ok := cell.AmountOf(text, mark)
			if !ok || total.terms < 2 || amount.Value == 0 || total.countsUpTo(amount.Value) {
				continue
			}
			slack := math.Abs(amount.Value) * 1e-10
			if amount.Places > 0 && amount.Digits > 3 { // the terms may have been rounded
				slack += 1.5 * math.Pow10(-amount.Places)
			}
			if math.Abs(total.value-amount.Value) <= slack {
				cells++
				strength += amount.Digits + total.terms - 2
				break
			}
		}
	}
	return cells, strength
}

// exceededBy counts the cells of a row that are larger than so many times their columns' sums.
func (s *Sums) exceededBy(r row, times float64) (cells int) {
	for i, text := range r.cells[:min(len(r.cells), len(s.columns))] {
		for m, mark := range marks {
			amount, ok := cell.AmountOf(text, mark)
			if total := s.columns[i][m]; ok && total.terms > 0 && math.Abs(amount.Value) > times*math.Abs(total.value) {
				cells++
				break
			}
		}
	}
	return cells
}

// shape is how a row differs from the records above it.
type shape struct {
	labels    []string
	labelAt   int // the column of the first
	numbers   int
	others    int  // dates and booleans
	holes     int  // cells without a value, in columns that always have one
	keyed     bool // a number comes first, as a record's id does
	misplaced bool // a label stands in a column of numbers or dates
}

// isFiller reports a cell that is blank, or only a dash or the like.
func isFiller(text string) bool {
	return cell.IsMissingWord(text) || !strings.ContainsFunc(text, isWordPart)
}

func (r row) lacks(column int) bool { return column >= len(r.cells) || isFiller(r.cells[column]) }

// shapeOf compares a row with the records. typed has an entry for each column.
func shapeOf(r row, records []row, typed []bool) (s shape) {
	for i := range typed {
		switch {
		case r.lacks(i):
			s.holes += btoi(isAlwaysFilled(records, i))
		case r.families[i] == cell.Number, r.families[i] == cell.Figure:
			s.keyed = s.keyed || s.holes+s.others+len(s.labels) == 0
			s.numbers++
		case r.families[i] == cell.Text:
			if s.labels == nil {
				s.labelAt = i
			}
			s.labels = append(s.labels, r.cells[i])
			s.misplaced = s.misplaced || typed[i]
		default:
			s.others++
		}
	}
	return s
}

func isAlwaysFilled(records []row, column int) bool {
	lacking := 0
	for _, r := range records {
		lacking += btoi(r.lacks(column))
	}
	return 10*lacking < len(records)
}

// labelled reports whether the row's first text matches.
func (s shape) labelled(matches func(label string) bool) bool {
	return len(s.labels) > 0 && len(s.labels[0]) < 200 && matches(s.labels[0])
}

// saysTotals reports a row whose label calls its numbers totals, whether or not they add up.
func (s shape) saysTotals() bool {
	for _, label := range s.labels[min(len(s.labels), 1):] {
		if !mentionsTotals(label) {
			return false
		}
	}
	return s.numbers > 0 && s.others == 0 && !s.keyed &&
		(s.labelled(isTotalsLabel) || s.misplaced && s.labelled(mentionsTotals) || s.holes > 0 && s.labelled(isAverageLabel))
}

// isOdd reports a row that has not the shape of a record.
func (s shape) isOdd() bool { return s.holes > 0 || s.misplaced || s.saysTotals() }

// addsUp reports a row that holds its columns' sums. The more it looks like a record, the surer that must be.
func (s shape) addsUp(r row, sums *Sums) bool {
	const beyondChance = 4
	cells, strength := sums.match(r)
	switch {
	case cells == 0:
		return false
	case s.labelled(isTotalsLabel) && !s.keyed, s.labelled(mentionsTotals) && strength > 1:
		return true
	case !s.keyed && (s.misplaced || s.holes > 0 && s.labelled(mentionsTotals)):
		return true
	case !s.keyed && s.holes > 0 && len(s.labels)+s.others == 0:
		return cells == s.numbers || strength >= beyondChance || 2*cells >= s.numbers && strength > cells
	default:
		return 2*cells >= s.numbers && strength+2*min(s.holes, 1) >= beyondChance
	}
}

// innerTotals finds a row of totals that has records below it, and else returns -1: a subtotal, or a grand total right
// below the header.
func innerTotals(rows []row, typed []bool) int {
	const manyRows = 50
	from := 0
	for i, r := range rows {
		own := shapeOf(r, nil, typed)
		if own.numbers == 0 || !own.labelled(mentionsTotals) {
			continue
		}
		below := rows[i+1:]
		sums := sumsOf(rows[from:i])
		if i == 0 {
			sums = sumsOf(below)
		}
		cells, strength := sums.match(r)
		isTotal := cells > 0 && (own.saysTotals() || strength > 1) ||
			i == 0 && own.saysTotals() && len(below) > manyRows && sums.exceededBy(r, 1) == own.numbers
		if isTotal && hasRecord(below, rows[:i], typed) {
			return i
		}
		from = i + 1
	}
	return -1
}

func hasRecord(rows, above []row, typed []bool) bool {
	for _, r := range rows[:min(len(rows), tailRows)] {
		if s := shapeOf(r, above, typed); s.numbers > 0 && !s.isOdd() {
			return true
		}
	}
	return false
}
