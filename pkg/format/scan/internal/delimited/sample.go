package delimited

import (
	"bytes"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
)

const (
	sampleRows  = 300
	sampleCells = 200_000
)

// row is a row of the sample that is not blank.
type row struct {
	cells      []string
	families   []cell.Family
	start, end int   // with its line end
	line       int64 // the lines above it, which only the final sample counts
	filled     int   // cells that are not blank
	reach      int   // cells up to the last such
	quoted     int
	irregular  bool // in its quotes
	spaced     bool // a space follows each delimiter
	afterGap   bool
}

// sample is the top of a file as one dialect reads it.
type sample struct {
	Dialect
	rows  []row
	width int                   // the commonest number of cells
	below map[int][]cell.Family // by row, once asked for
	// endsEmpty says that a last line such as "No records found" has been left out.
	endsEmpty bool
}

func takeSample(dialect Dialect, data []byte) *sample {
	s := &sample{Dialect: dialect, below: map[int][]cell.Family{}}
	s.rows = make([]row, 0, min(sampleRows, bytes.Count(data, []byte{'\n'})+1))
	widths := map[int]int{}
	gap := false
	cells := 0
	for rows := NewRows(dialect, data); len(s.rows) < sampleRows && cells < sampleCells; {
		stray := rows.stray
		if !rows.Next() {
			break
		}
		if rows.Blank() {
			gap = true
			continue
		}
		next := describe(rows)
		if dialect.Delimiter != "" && len(s.rows) > 0 && len(next.cells) == 1 &&
			len(bytes.TrimSpace(data[next.end:])) == 0 && (next.filled == 0 || next.isEmptyExportNote()) {
			s.endsEmpty = true
			break
		}
		next.afterGap = gap
		next.irregular = rows.stray > stray
		gap = false
		s.rows = append(s.rows, next)
		cells += len(next.cells)
		width := len(next.cells)
		widths[width]++
		if widths[width] > widths[s.width] {
			s.width = width
		}
	}
	return s
}

func describe(rows *Rows) row {
	r := row{start: rows.Start, end: rows.Consumed(), spaced: rows.Count > 1}
	r.cells = make([]string, len(rows.Cells))
	r.families = make([]cell.Family, len(rows.Cells))
	var texts strings.Builder // All cells share one allocation.
	texts.Grow(len(rows.Raw()))
	unquoted := 0
	for i, c := range rows.Cells {
		start := texts.Len()
		texts.Write(cell.Trim(c.Text))
		text := texts.String()[start:]
		family := cell.FamilyOf(c.Text)
		if rows.Sheet && c.Quoted && family == cell.Boolean {
			family = cell.Text
		}
		if rows.Sheet && c.Quoted && family == cell.Number && text[0] != '0' {
			family = cell.Figure // typed as text, which above true numbers is a name
		}
		if family != cell.Blank {
			r.filled++
			r.reach = i + 1
		}
		if c.Quoted {
			r.quoted++
		} else if i > 0 && len(c.Text) > 0 {
			unquoted++
			r.spaced = r.spaced && c.Text[0] == ' '
		}
		r.cells[i] = text
		r.families[i] = family
	}
	r.spaced = r.spaced && (unquoted > 0 || strings.Contains(string(rows.Raw()), rows.Delimiter+" "+string(rows.Quote)))
	return r
}

// allText reports whether the row could be nothing but names.
func (r row) allText() bool {
	return !slices.ContainsFunc(r.families, func(f cell.Family) bool { return f > cell.Text })
}

// indent counts the blank cells at the row's start.
func (r row) indent() int {
	return max(slices.IndexFunc(r.families, func(f cell.Family) bool { return f != cell.Blank }), 0)
}

// isPhrase reports whether the row has several words in one cell.
func (r row) isPhrase() bool { return strings.Contains(strings.Join(r.cells, ""), " ") }

// isLabelled reports whether the row is a key and its value, such as "Year:" and 2024.
func (r row) isLabelled() bool {
	return r.reach == 2 && strings.HasSuffix(r.cells[0], ":") && !strings.HasSuffix(r.cells[1], ":")
}

// margin counts the columns on the left that are blank in every row.
func (s *sample) margin() int {
	return slices.MinFunc(s.rows, func(a, b row) int { return a.indent() - b.indent() }).indent()
}

// familyBelow is the family of most values under a row in one column, and Blank if there is none.
func (s *sample) familyBelow(top, column int) cell.Family {
	if s.below[top] == nil {
		for i := range s.rows[top].cells {
			s.below[top] = append(s.below[top], s.commonestFamily(top, i))
		}
	}
	return s.below[top][column]
}

func (s *sample) commonestFamily(top, column int) cell.Family {
	var counts [cell.Boolean + 1]int
	for _, r := range s.rows[top+1:] {
		if column < len(r.cells) && (r.families[column] != cell.Text || !cell.IsMissingWord(r.cells[column])) {
			counts[r.families[column]]++
		}
	}
	counts[cell.Blank] = 0
	commonest := cell.Blank
	for family := cell.Boolean; family >= cell.Text; family-- {
		if counts[family] > counts[commonest] {
			commonest = family
		}
	}
	return commonest
}

// evidence counts the columns of numbers, dates or booleans in which a row has a value of another family,
// as a header would, and those in which it has one of the same.
func (s *sample) evidence(top int) (unlike, alike int) {
	r := s.rows[top]
	for column, family := range r.families {
		below := s.familyBelow(top, column)
		switch {
		case below <= cell.Text, family == cell.Blank, cell.IsMissingWord(r.cells[column]):
		case family == below, below == cell.Figure && family > cell.Text:
			alike++
		default:
			unlike++
		}
	}
	return unlike, alike
}

// provenHeader reports whether the row is names above values that are not text.
func (s *sample) provenHeader(top int) bool {
	unlike, alike := s.evidence(top)
	return unlike > 0 && alike == 0
}

// typedShare is the share of cells that are numbers, dates or booleans.
func (s *sample) typedShare() float64 {
	var typed, all float64
	for _, r := range s.rows {
		all += float64(r.filled)
		for _, family := range r.families {
			if family > cell.Text {
				typed++
			}
		}
	}
	return typed / max(all, 1)
}

func (s *sample) count(from int, matches func(row) bool) (n int) {
	for _, r := range s.rows[from:] {
		if matches(r) {
			n++
		}
	}
	return n
}
