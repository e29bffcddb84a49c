// Package rfc4180 splits text that follows RFC 4180 to the letter, 64 bytes at a time. It notices any
// other text, which the delimited package then reads row by row.
package rfc4180

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/millrace-etl/millrace/pkg/format/internal/plain"
)

// Form is what all rows of the text share.
type Form struct {
	Delimiter byte
	CRLF      bool
	Width     int
}

// BatchRows is how many rows to split at a time: few enough for the nearest cache, which each column's loop goes
// through again, but enough to be worth that loop.
func (f Form) BatchRows() int {
	const batchCells = 2048
	return max(batchCells/f.Width, 64)
}

// Splitter goes through text of under 2 GiB that starts with a row.
type Splitter struct {
	Form
	// Retain keeps the positions of the rows that have been handed out, for Rewind.
	Retain bool

	text []byte
	at   int
	// ends are the positions of the delimiters and line feeds found. The last one handed out is at handed.
	ends        []int32
	handed      int
	lines, rows int
	ended       bool

	// The last bit of the previous 64 bytes' masks.
	quoted, mayOpen, closed, cr uint64
	// Any bit in these says that one was seen.
	faults, escapes, breaks uint64
}

// New starts before the first row. buffer is a buffer that the splitter may reuse, and may be nil.
func New(form Form, text []byte, buffer []int32) *Splitter {
	return &Splitter{Form: form, text: text, ends: append(buffer[:0], -1), mayOpen: 1}
}

// Buffer returns the splitter's buffer, for another splitter to reuse.
func (s *Splitter) Buffer() []int32 { return s.ends }

// Regular reports whether the rows were what Form says. It is certain once Next has given none.
func (s *Splitter) Regular() bool { return s.faults == 0 }

// Multiline reports whether some cell so far holds a line break.
func (s *Splitter) Multiline() bool { return s.breaks != 0 }

// Escapes reports whether some cell so far holds a doubled quote.
func (s *Splitter) Escapes() bool { return s.escapes != 0 }

// Rows are a run of rows, valid until the next call of Next.
type Rows struct {
	Count int

	escapes      bool // it is false if no cell has a doubled quote
	quotedColumn bool // some cell is quoted in the column that was last asked for

	text  []byte
	ends  []int32
	width int
	crlf  bool
	// unescaped holds the last text that had doubled quotes.
	unescaped []byte
}

// Next returns up to limit rows. It returns none at the end, or at text that is not regular.
func (s *Splitter) Next(limit int) Rows {
	if !s.Retain {
		s.ends = s.ends[:copy(s.ends, s.ends[s.handed:])]
		s.handed = 0
	}
	first := s.handed
	for len(s.ends)-first <= limit*s.Width && !s.ended && s.faults == 0 {
		s.advance()
	}
	count := min(limit, (len(s.ends)-first-1)/s.Width)
	s.handed += count * s.Width
	s.rows += count
	for last := first + s.Width; last <= s.handed; last += s.Width {
		if end := int(s.ends[last]); end < len(s.text) && s.text[end] != '\n' {
			s.faults = 1
		}
	}
	// Each row ends a line, so with as many lines as rows none ends inside a row.
	if count == 0 && (len(s.ends)-first > 1 || s.lines != s.rows) {
		s.faults = 1
	}
	if s.faults != 0 {
		return Rows{}
	}
	return Rows{
		Count: count, escapes: s.escapes != 0,
		text: s.text, ends: s.ends[first : s.handed+1], width: s.Width, crlf: s.CRLF,
	}
}

// Rewind goes back to the first row of a splitter that retains its rows, and has handed out all.
func (s *Splitter) Rewind() {
	s.handed = 0
	s.rows = 0
}

// Start is the position of a row's first byte, or with Count that after the last row.
func (r *Rows) Start(row int) int { return min(int(r.ends[row*r.width])+1, len(r.text)) }

// Span is where a cell's text lies, without its quotes. Doubled quotes in it are still doubled.
type Span = plain.Span

// Column returns the span of each row's cell, in the room of spans.
func (r *Rows) Column(spans []Span, column int) []Span {
	spans = slices.Grow(spans[:0], r.Count)[:r.Count]
	anyQuoted := gather(spans, r.ends[column:], r.width, r.text)
	if r.crlf && column == r.width-1 {
		for row, cell := range spans {
			if cell.End > cell.Start && r.text[cell.End-1] == '\r' {
				spans[row].End--
			}
		}
	}
	r.quotedColumn = anyQuoted
	if anyQuoted {
		unquote(spans, r.text)
	}
	return spans
}

// gather sets each span to the cell after every so many ends. It is kept apart from its caller, as unquote is, so that
// its loop keeps to registers.
//
//go:noinline
func gather(spans []Span, ends []int32, width int, text []byte) (anyQuoted bool) {
	var signs int32
	at := 0
	for row := range spans {
		end := ends[at+1]
		start := ends[at] + 1
		spans[row] = Span{Start: start, End: end}
		if uint(start) < uint(len(text)) {
			signs |= int32(text[start]^'"') - 1
		}
		at += width
	}
	return signs < 0
}

//go:noinline
func unquote(spans []Span, text []byte) {
	for row, cell := range spans {
		if uint(cell.Start) < uint(len(text)) {
			quoted := (int32(text[cell.Start]^'"') - 1) >> 31 & 1 // A branch here could not be predicted.
			spans[row] = Span{Start: cell.Start + quoted, End: cell.End - quoted}
		}
	}
}

// Unescaped counts the leading cells that have no doubled quotes, among some of those that Column has last returned.
func (r *Rows) Unescaped(cells []Span) int {
	if r.escapes && r.quotedColumn {
		for i, cell := range cells {
			if r.isEscaped(cell) {
				return i
			}
		}
	}
	return len(cells)
}

func (r *Rows) isEscaped(cell Span) bool {
	return r.escapes && r.Quoted(cell) && bytes.IndexByte(r.text[cell.Start:cell.End], '"') >= 0
}

// Quoted reports whether the cell has quotes around it.
func (r *Rows) Quoted(cell Span) bool { return cell.Start > 0 && r.text[cell.Start-1] == '"' }

// Text returns a cell's text with its doubled quotes made single. It holds until the next call.
func (r *Rows) Text(cell Span) []byte {
	text := r.text[cell.Start:cell.End]
	if !r.isEscaped(cell) {
		return text
	}
	r.unescaped = r.unescaped[:0]
	for {
		quote := bytes.IndexByte(text, '"')
		if quote < 0 {
			r.unescaped = append(r.unescaped, text...)
			return r.unescaped
		}
		r.unescaped = append(r.unescaped, text[:quote+1]...)
		text = text[min(quote+2, len(text)):]
	}
}

// windowStrides is how much text is marked at a time.
const windowStrides = 64

// advance finds the ends in the next few kilobytes.
func (s *Splitter) advance() {
	var window [windowStrides]marks
	rest := s.text[s.at:]
	found := window[:min(len(window), len(rest)/stride)]
	if len(found) > 0 {
		mark(found, rest, s.Delimiter)
		s.collect(found, ^uint64(0))
		return
	}
	var padded [stride]byte
	copy(padded[:], rest)
	mark(window[:1], padded[:], s.Delimiter)
	s.collect(window[:1], 1<<len(rest)-1)
	if n := len(s.text); n > 0 && s.text[n-1] != '\n' {
		s.ends = append(s.ends, int32(n))
		s.lines++
	}
	s.faults |= s.quoted
	s.ended = true
}

// collect checks the marks and notes the ends. present has the bits of bytes that belong to the text.
func (s *Splitter) collect(found []marks, present uint64) {
	var window [windowStrides]uint64
	allSeparators := window[:len(found)]
	for i := range found {
		m := &found[i]
		inside := parity(m.quote) ^ -s.quoted // from an opening quote to before its closing one
		opens := m.quote & inside
		closes := m.quote &^ inside
		lf := m.lf &^ inside
		cr := m.cr &^ inside
		separators := m.delimiter&^inside&present | lf
		mayOpen := separators | closes
		afterClose := closes<<1 | s.closed
		faults := opens&^(mayOpen<<1|s.mayOpen) | afterClose&^(separators|cr|opens)&present
		if s.CRLF {
			s.faults |= faults | ((cr<<1 | s.cr) ^ lf)
			s.cr = cr >> 63
		} else {
			s.faults |= faults | cr
		}
		s.escapes |= afterClose & opens
		s.breaks |= (m.lf | m.cr) & inside
		s.quoted = inside >> 63
		s.mayOpen = mayOpen >> 63
		s.closed = closes >> 63
		s.lines += bits.OnesCount64(lf)
		allSeparators[i] = separators
	}
	s.ends = appendPositions(s.ends, allSeparators, int32(s.at))
	s.at += len(found) * stride
}

// appendPositions appends the position of each bit that is set, where base is that of the first word's lowest.
func appendPositions(positions []int32, words []uint64, base int32) []int32 {
	const last = 1 << 63 // With this bit set, the compiler need not provide for a word of zeros.
	count := len(positions)
	positions = slices.Grow(positions, (len(words)+1)*stride)
	positions = positions[:cap(positions)]
	for _, word := range words {
		next := count
		count += bits.OnesCount64(word)
		// Eight are written at a time, even if there are fewer, as a branch on their count is unpredictable.
		for ; next < count; next += 8 {
			out := (*[8]int32)(positions[next : next+8])
			out[0] = base + int32(bits.TrailingZeros64(word|last))
			word &= word - 1
			out[1] = base + int32(bits.TrailingZeros64(word|last))
			word &= word - 1
			out[2] = base + int32(bits.TrailingZeros64(word|last))
			word &= word - 1
			out[3] = base + int32(bits.TrailingZeros64(word|last))
			word &= word - 1
			out[4] = base + int32(bits.TrailingZeros64(word|last))
			word &= word - 1
			out[5] = base + int32(bits.TrailingZeros64(word|last))
			word &= word - 1
			out[6] = base + int32(bits.TrailingZeros64(word|last))
			word &= word - 1
			out[7] = base + int32(bits.TrailingZeros64(word|last))
			word &= word - 1
		}
		base += stride
	}
	return positions[:count]
}

// parity sets each bit that has an odd number of the given bits at or below it.
func parity(of uint64) uint64 {
	of ^= of << 1
	of ^= of << 2
	of ^= of << 4
	of ^= of << 8
	of ^= of << 16
	return of ^ of<<32
}
