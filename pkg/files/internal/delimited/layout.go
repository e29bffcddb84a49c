package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/files/internal/cell"
	"github.com/millrace-etl/millrace/pkg/files/internal/input"
)

// maxTitles is how many rows above a table are looked past.
const maxTitles = 50

// Layout is where a file's table lies and how it is written.
type Layout struct {
	Dialect
	Top, Start int      // the positions of the table's first row, and of its first row of values
	Titles     int      // rows above the table that are not blank
	Names      []string // nil without a header
	Width      int
	Trailing   bool // rows end in a delimiter that the header lacks
	// Proven says that the header cannot be taken for a row of values.
	Proven bool
	// Sampled counts the rows that all this was found from.
	Sampled int
}

var (
	sepLine = regexp.MustCompile(`^"?(?i:sep)=([^\r\n"])"?[,;\t]*(?:\r\n|\r|\n|$)`)
	year    = regexp.MustCompile(`^(?:19|20)\d\d$`)
	address = regexp.MustCompile(`^\S+@\S+\.\S+$|^https?://`)
)

// Find reads the layout from the top of a file. Unless atEnd, data stops in the middle of a row.
// names are those that the table is known to have, if any.
func Find(data []byte, atEnd bool, options contracts.FileOptions, names []string) (Layout, error) {
	skipped := 0
	if found := sepLine.FindSubmatch(data); found != nil {
		if skipped = len(found[0]); options.Delimiter == "" {
			options.Delimiter = string(found[1])
		}
	}
	data = data[skipped:]
	whole := data
	if !atEnd {
		whole = data[:input.LastLineEnd(data)]
	}
	s := sniff(whole, options)
	if _, length, _ := s.Cut(data, atEnd); length < len(whole) {
		s.rows = slices.DeleteFunc(s.rows, func(r row) bool { return r.end > length })
	}
	return s.layout(skipped, options, names)
}

// FindInSheet does the same for the text made of a workbook, whose rows all have one width.
func FindInSheet(data []byte, width int, options contracts.FileOptions, names []string) (Layout, error) {
	s := takeSample(Dialect{Delimiter: ",", Quote: '"', Escape: '\\', Sheet: true}, data[:input.LastLineEnd(data)])
	for i := range s.rows {
		r := &s.rows[i]
		r.families = append(r.families, make([]cell.Family, max(width-len(r.cells), 0))...)
		r.cells = append(r.cells, make([]string, max(width-len(r.cells), 0))...)
	}
	s.width = width
	return s.layout(0, options, names)
}

// IsPlainHeader reports whether DuckDB can pass over text as the one line of names.
func (l *Layout) IsPlainHeader(text []byte, withCRLF bool) bool {
	rows := NewRows(l.Dialect, text)
	return rows.Next() && rows.Count == l.Width && rows.Consumed() == len(text) && input.CountLines(text) == 1 && rows.Strict(withCRLF)
}

func (s *sample) layout(skipped int, options contracts.FileOptions, names []string) (layout Layout, err error) {
	layout.Dialect, layout.Sampled = s.Dialect, len(s.rows)
	if len(s.rows) == 0 {
		return layout, nil
	}
	if options.SkipLines == nil && (options.Header == nil || *options.Header) {
		layout.Titles = s.tableStart()
	}
	top := layout.Titles
	first := s.rows[top]
	layout.Top, layout.Start, layout.Width = skipped+first.start, skipped+first.start, len(first.cells)
	named := len(names) > 0 && !slices.ContainsFunc(first.cells, func(text string) bool {
		return text != "" && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, text) })
	})
	header := named
	if options.Header != nil {
		header = *options.Header
	} else if !named {
		header, err = s.hasHeader(top)
	}
	if !header {
		if s.count(top, func(r row) bool { return len(r.cells) == s.width })*2 > len(s.rows)-top && !options.PadRows {
			layout.Width = s.width
		}
		return layout, err
	}
	layout.Start, layout.Proven = skipped+first.end, s.provenHeader(top)
	below := len(s.rows) - top - 1
	if first.reach < layout.Width && 2*s.count(top+1, func(r row) bool { return len(r.cells) == first.reach }) > below {
		layout.Width = first.reach
	}
	layout.Names = first.cells[:layout.Width]
	layout.Trailing = 2*s.count(top+1, func(r row) bool { return len(r.cells) > layout.Width && s.fits(r, layout.Width) }) > below
	if first.irregular && bytes.Count([]byte(strings.Join(first.cells, "")), []byte{s.Quote})%2 == 1 {
		return layout, ErrOpenQuote
	}
	return layout, nil
}

// tableStart counts the titles. A row is one only if a header follows, or a gap and then a wider table.
func (s *sample) tableStart() int {
	if len(s.rows) == 0 {
		return 0
	}
	usual := s.usualFill()
	most, loose := s.rows[0].filled, false
	for top := 1; top < min(len(s.rows), maxTitles); top++ {
		r, above := s.rows[top], s.rows[top-1]
		if s.holdsValues(top-1) || s.isHeading(top-1, usual) && !s.startsAnew(top) {
			return 0
		}
		most, loose = max(most, above.filled), loose || len(above.cells) == s.width && above.filled > 1
		switch tableLike := len(r.cells) > 1 && (s.fits(r, s.width) || len(r.cells) == s.width-1); {
		case !tableLike || 2*r.filled <= usual && !r.afterGap:
		case s.startsAnew(top), r.filled > most && s.provenHeader(top):
			return top
		case r.filled > most && r.afterGap && !loose, most == 1 && r.filled > 1 && (r.allText() || len(above.cells) == 1 && s.width > 2):
			return top
		}
	}
	return 0
}

// usualFill is the most cells that a row of the table's width fills.
func (s *sample) usualFill() (most int) {
	for _, r := range s.rows {
		if len(r.cells) == s.width {
			most = max(most, r.filled)
		}
	}
	return most
}

// startsAnew reports whether a gap is followed by a row that can only be a header.
func (s *sample) startsAnew(top int) bool {
	if !s.rows[top].afterGap || !s.rows[top].allText() || s.rows[top].filled < s.rows[0].filled {
		return false
	}
	unlike, _ := s.evidence(top)
	return unlike > 1 || unlike == 1 && (s.rows[top].filled > s.rows[0].filled || s.familyBelow(top, 0) > cell.Text)
}

// isHeading reports whether a row is full enough to be the header. Details of an export are, above a narrow
// table, so a gap close below leaves the question open.
func (s *sample) isHeading(at, usual int) bool {
	r := s.rows[at]
	if r.filled < 2 || 2*r.filled <= usual || !s.fits(r, s.width) && len(r.cells) != s.width-1 {
		return false
	}
	for top := at + 1; top < min(len(s.rows), at+8); top++ {
		if s.rows[top].afterGap && (s.startsAnew(top) || s.rows[top].filled > r.filled && len(r.cells) < s.width) {
			return false
		}
	}
	next := s.rows[at+1]
	return len(r.cells) >= s.width || next.filled <= r.filled || !next.allText() || !s.provenHeader(at+1)
}

// holdsValues reports whether a row as wide as the table starts with a value, which no title does.
func (s *sample) holdsValues(at int) bool {
	r := s.rows[at]
	return len(r.cells) == s.width && r.families[0] > cell.Text && r.families[0] == s.familyBelow(at, 0)
}

func (s *sample) hasHeader(top int) (bool, error) {
	first := s.rows[top]
	unlike, alike := s.evidence(top)
	var years []string
	for _, text := range first.cells {
		if year.MatchString(text) {
			years = append(years, text)
		}
	}
	switch {
	case unlike > 0 && (unlike >= alike || len(years) >= alike || s.isSeries(top)):
		return true, nil
	case len(years) > 1 && len(years) >= alike && s.isSeries(top):
		return true, nil
	case unlike > 0, alike > 0 && len(years) == alike && first.families[0] <= cell.Text && !s.hasYearsBelow(top):
		return false, errors.New("this row could be the header or a row of values; set `header` to true or false")
	case alike > 0:
		return false, nil
	case len(s.rows) == top+1:
		return first.allText(), nil
	default:
		return !s.looksLikeValues(top), nil
	}
}

// isSeries reports whether a row's numbers are whole and evenly spaced, as years or months over columns are.
func (s *sample) isSeries(top int) bool {
	var numbers []int
	for i, text := range s.rows[top].cells {
		var n int
		if s.rows[top].families[i] != cell.Number {
			continue
		}
		if _, err := fmt.Sscan(text, &n); err != nil || strings.ContainsAny(text, ".,") {
			return false
		}
		numbers = append(numbers, n)
	}
	for i := 2; i < len(numbers); i++ {
		if numbers[i]-numbers[i-1] != numbers[1]-numbers[0] {
			return false
		}
	}
	return len(numbers) > 1 && numbers[0] != numbers[1] && !s.hasYearsBelow(top)
}

// hasYearsBelow reports whether most values under the row's years are years too.
func (s *sample) hasYearsBelow(top int) bool {
	years, all := 0, 0
	for column, text := range s.rows[top].cells {
		if year.MatchString(text) {
			all += len(s.rows) - top - 1
			years += s.count(top+1, func(r row) bool { return column < len(r.cells) && year.MatchString(r.cells[column]) })
		}
	}
	return 2*years > all
}

// looksLikeValues judges a row above columns of text: it holds an address, or half its cells come again below.
func (s *sample) looksLikeValues(top int) bool {
	first, repeats := s.rows[top], 0
	for column, text := range first.cells {
		again := s.count(top+1, func(r row) bool {
			return column < len(r.cells) && r.cells[column] == text && !slices.Equal(r.cells, first.cells)
		})
		if text != "" && again > 0 {
			repeats++
		}
	}
	return 2*repeats >= len(first.cells) || slices.ContainsFunc(first.cells, address.MatchString)
}
