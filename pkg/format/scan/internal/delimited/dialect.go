package delimited

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
)

// These option values stand for no character at all, and for runs of spaces.
const (
	None       = "none"
	whitespace = "whitespace"
)

// HiveDelimiter separates the cells of Hive's text tables.
const HiveDelimiter = "\x01"

// delimiters are in the order of preference: the rarer a character is in text, the likelier it is the delimiter.
var delimiters = []string{HiveDelimiter, "\x1f", "\t", ";", "|", ","}

var delimiterNames = map[string]string{
	"tab": "\t", `\t`: "\t", "space": " ", "comma": ",", "semicolon": ";", whitespace: " ", None: "",
	`\x01`: HiveDelimiter, `\001`: HiveDelimiter, `\u0001`: HiveDelimiter,
}

// Delimiter is the character that an option names.
func Delimiter(option string) string {
	if named, ok := delimiterNames[option]; ok {
		return named
	}
	return option
}

// given is the dialect that the options describe, with the usual choice for what they leave open.
func given(options contracts.FileOptions) Dialect {
	d := Dialect{
		Delimiter: Delimiter(options.Delimiter), Runs: options.Delimiter == whitespace, Quote: cmp.Or(options.Quote, `"`)[0],
	}
	if options.Quote == None {
		d.Quote = 0
	}
	if options.Escape != "" && options.Escape != None && options.Escape[0] != d.Quote {
		d.Escape = options.Escape[0]
	}
	return d
}

// Describe writes the dialect as options.
func (d *Dialect) Describe(options *contracts.FileOptions) {
	options.Delimiter = cmp.Or(d.Delimiter, None)
	options.Quote = None
	options.Trim = new(d.Trim)
	if d.Runs {
		options.Delimiter = whitespace
	}
	if d.Quote != 0 {
		options.Quote = string(d.Quote)
		options.Escape = string(cmp.Or(d.Escape, d.Quote))
	}
}

// sniff finds the dialect that makes the most regular table of the data.
func sniff(data []byte, options contracts.FileOptions, earlier *Layout) *sample {
	best := sampleLike(earlier, data, options)
	if best == nil {
		best = quotedBest(given(options), data, options)
		if options.Delimiter == "" {
			best = delimitedBest(best, data, options)
		}
	}
	top := best.tableStart()
	spaced := best.count(top, func(r row) bool { return r.spaced })
	best.Trim = spaced > 0 && spaced == best.count(top, func(r row) bool { return r.reach > 1 })
	if options.Trim != nil {
		best.Trim = *options.Trim
	}
	return best
}

func delimitedBest(single *sample, data []byte, options contracts.FileOptions) *sample {
	with := func(delimiter string, runs bool) *sample {
		dialect := given(options)
		dialect.Delimiter = delimiter
		dialect.Runs = runs
		return quotedBest(dialect, data, options)
	}
	var candidates []*sample
	for _, delimiter := range delimiters {
		if bytes.Contains(data, []byte(delimiter)) {
			if s := with(delimiter, false); s.isTable(single) {
				candidates = append(candidates, s)
			}
		}
	}
	for _, runs := range []bool{true, false} {
		if s := with(" ", runs); s.isSpacedTable(single) {
			candidates = append(candidates, s)
		}
	}
	if len(candidates) == 0 {
		return single
	}
	return slices.MinFunc(candidates, func(a, b *sample) int {
		return cmp.Or(cmp.Compare(a.disorder(), b.disorder()), cmp.Compare(b.typedShare(), a.typedShare()))
	})
}

// quotedBest prefers backslashes or single quotes only where the usual quoting cannot be right.
func quotedBest(dialect Dialect, data []byte, options contracts.FileOptions) *sample {
	best := takeSample(dialect, data)
	irregular := func(s *sample) int { return s.count(0, func(r row) bool { return r.irregular }) }
	quoted := func(s *sample) int { return s.count(0, func(r row) bool { return r.quoted > 0 }) }
	if options.Quote == "" && quoted(best) == 0 && bytes.IndexByte(data, '\'') >= 0 && dialect.Delimiter != "" {
		dialect.Quote = '\''
		if other := takeSample(dialect, data); irregular(other) == 0 && quoted(other) >= max(len(other.rows)-1, 2) {
			return other
		}
	}
	dialect = best.Dialect
	if options.Escape == "" && bytes.Contains(data, []byte{'\\', dialect.Quote}) && irregular(best) > 0 {
		dialect.Escape = '\\'
		if other := takeSample(dialect, data); irregular(other) == 0 {
			return other
		}
	}
	return best
}

// fits reports whether a row has the table's width, but for empty cells at its end.
func (s *sample) fits(r row, width int) bool {
	return len(r.cells) == width || len(r.cells) == width+1 && r.reach <= width
}

// disorder is the share of rows that do not fit a table in this dialect.
func (s *sample) disorder() float64 {
	top := s.tableStart()
	width := max(s.rows[top].reach, min(len(s.rows[top].cells), s.width))
	misfits := s.count(top, func(r row) bool { return !s.fits(r, width) }) +
		s.count(top, func(r row) bool { return r.irregular })
	titles := float64(top) / 2
	if top > 0 && s.provenHeader(top) {
		titles = 0.25
	}
	return (float64(misfits) + titles) / float64(len(s.rows))
}

// hasUsualDelimiter reports a character that a program would have put in quotes, were it no delimiter.
func (d *Dialect) hasUsualDelimiter() bool { return d.Delimiter == "," || d.Delimiter < " " }

// isTable tells a delimiter from a character that some values of a single column hold.
func (s *sample) isTable(single *sample) bool {
	if len(s.rows) == 0 {
		return false
	}
	top := s.tableStart()
	first := s.rows[top]
	wholeValues := len(single.rows) > 1 && single.count(1, row.allText) == 0
	switch {
	case s.isOneColumn(top):
		return false
	case len(first.cells) == 1:
		header := s.secondHeader(top) // below a summary that is not known for one
		return header >= 0 && len(s.rows) > header+2 || s.hasUsualDelimiter() && s.width > 1 && !wholeValues &&
			s.count(1, func(r row) bool { return len(r.cells) != s.width || r.spaced }) == 0
	case top > 0 && !s.provenHeader(top):
		unsplit := s.count(top, func(r row) bool { return len(r.cells) == 1 && !r.afterGap })
		return !wholeValues && (first.afterGap || first.hasUsualNames() || !first.spaced && unsplit == 0)
	default:
		return s.width > 1 || !first.spaced && !wholeValues || top > 0
	}
}

// isSpacedTable is isTable for spaces. It is stricter, because most text has spaces.
func (s *sample) isSpacedTable(single *sample) bool {
	if s.width < 2 || len(single.rows) == 0 {
		return false
	}
	if len(s.rows) == 1 {
		return s.typedShare() > 0.7 && single.rows[0].allText()
	}
	if disorder := s.disorder(); disorder > 0.25 && (disorder >= 0.5 || s.typedShare() < 0.7) ||
		single.holdsWholeValues(disorder) {
		return false
	}
	top := s.tableStart()
	if len(s.rows[top].cells) == 1 || top > 0 && !s.provenHeader(top) || top > 1 && 2*top >= len(s.rows) {
		return false
	}
	otherwiseDelimited := s.count(top, func(r row) bool {
		for i, text := range r.cells {
			if r.quoted == 0 && r.families[i] == cell.Text && strings.ContainsAny(text, "\t;|,") {
				return true
			}
		}
		return false
	})
	if 2*otherwiseDelimited >= len(s.rows)-top {
		return false
	}
	unlike, alike := s.evidence(top)
	return unlike+alike > 0 && !s.holdsPhrases(top) ||
		s.disorder() == 0 && s.count(0, func(r row) bool { return r.quoted > 0 }) > 0
}

// holdsPhrases reports lines that only seem to be cells between spaces: pairs such as "5 kg" and
// "Room 4" that all share their word or stand among pairs of words.
func (s *sample) holdsPhrases(top int) bool {
	below := len(s.rows) - top - 1
	last := s.rows[len(s.rows)-1]
	if s.width != 2 || len(last.cells) != 2 {
		return false
	}
	word := slices.Index(last.families, cell.Text)
	sharing := s.count(top+1, func(r row) bool {
		return word >= 0 && len(r.cells) == 2 && r.cells[word] == last.cells[word]
	})
	wordPairs := s.count(top+1, func(r row) bool {
		return len(r.cells) == 2 && r.allText() && !slices.ContainsFunc(r.cells, cell.IsMissingWord)
	})
	return below > 1 && sharing == below && s.rows[top].allText() || 10*wordPairs >= len(s.rows)
}

// holdsWholeValues reports whether the lines below the first are each one value, spaces and all. 101 250 could be
// one number, but is two where spaces split every line alike.
func (s *sample) holdsWholeValues(spacedDisorder float64) bool {
	return s.count(1, func(r row) bool {
		return r.allText() ||
			spacedDisorder == 0 && r.families[0] == cell.Number && r.isPhrase() && !strings.Contains(r.cells[0], ",")
	}) == 0
}
