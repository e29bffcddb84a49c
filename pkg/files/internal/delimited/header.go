package delimited

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/pkg/files/internal/cell"
)

var (
	year    = regexp.MustCompile(`^(?:19|20)\d\d$`)
	address = regexp.MustCompile(`^\S+@\S+\.\S+$|^https?://`)

	errHeader = errors.New("this row could be the header or a row of values; set `header` to true or false")
)

// hasHeader judges the table's first row. known are names that the table is said to have.
func (s *sample) hasHeader(top int, known []string) (bool, error) {
	first := s.rows[top]
	unlike, alike := s.evidence(top)
	years, named := 0, 0
	for _, text := range first.cells {
		if slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, text) }) {
			named++
		}
		if year.MatchString(text) {
			years++
		}
	}
	overYears := years > 0 && years >= alike && !s.hasYearsBelow(top)
	switch {
	case 2*named > first.filled, named > 0 && alike == 0:
		return true, nil
	case unlike > 0 && (unlike > alike || overYears || s.isSeries(top)), overYears && years > 1:
		return true, nil
	case unlike > 0, overYears && alike > 0 && first.families[0] <= cell.Text:
		return false, errHeader
	case alike > 0 || s.hasGapOverValues(top) || s.looksLikeValues(top):
		return false, nil
	case len(s.rows) == top+1 && !first.allText():
		return false, nil
	case len(known) > 0:
		return false, errHeader
	default:
		return true, nil
	}
}

// hasGapOverValues reports a cell with no value above typed ones. The first is let off, as a data frame's index has no name.
func (s *sample) hasGapOverValues(top int) bool {
	for column, family := range s.rows[top].families {
		if s.familyBelow(top, column) > cell.Text && family <= cell.Text && (column > 0 || family == cell.Text) {
			return true
		}
	}
	return false
}

// isSeries reports whether a row's numbers count up by one, as those of months or questions over columns do.
func (s *sample) isSeries(top int) bool {
	var numbers []int
	for i, text := range s.rows[top].cells {
		if s.rows[top].families[i] != cell.Number {
			continue
		}
		n, err := strconv.Atoi(text)
		if err != nil || len(numbers) > 0 && n != numbers[len(numbers)-1]+1 {
			return false
		}
		numbers = append(numbers, n)
	}
	return len(numbers) > 1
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

// looksLikeValues judges a row above columns of text: it holds an address, or most of its cells come again below.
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
	return len(first.cells) > 1 && 2*repeats > len(first.cells) || slices.ContainsFunc(first.cells, address.MatchString)
}
