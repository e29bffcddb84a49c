// Package rfc4180 splits text that follows RFC 4180 to the letter, 64 bytes at a time. It notices any
// other text, which the delimited package then reads row by row.
package rfc4180

import (
	"bytes"
	"math/bits"
	"slices"
)

// Form is what all rows of the text share.
type Form struct {
	Delimiter byte
	CRLF      bool
	Width     int
}

// Splitter goes through text of under 2 GiB that starts with a row.
type Splitter struct {
	Form
	text []byte
	at   int
	// ends are the positions of the delimiters and line feeds found, after that of the last one handed out.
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

// Rows are a run of rows, valid until the next call of Next.
type Rows struct {
	Count int
	// Escapes is false if no cell has a doubled quote.
	Escapes bool

	text  []byte
	ends  []int32
	width int
	crlf  bool
	// unescaped holds the last text that had doubled quotes.
	unescaped []byte
}

// Next returns up to limit rows. It returns none at the end, or at text that is not regular.
func (s *Splitter) Next(limit int) Rows {
	s.ends = s.ends[:copy(s.ends, s.ends[s.handed:])]
	for len(s.ends) <= limit*s.Width && !s.ended && s.faults == 0 {
		s.advance()
	}
	count := min(limit, (len(s.ends)-1)/s.Width)
	s.handed = count * s.Width
	s.rows += count
	for last := s.Width; last <= s.handed; last += s.Width {
		if end := int(s.ends[last]); end < len(s.text) && s.text[end] != '\n' {
			s.faults = 1
		}
	}
	// Each row ends a line, so with as many lines as rows none ends inside a row.
	if count == 0 && (len(s.ends) > 1 || s.lines != s.rows) {
		s.faults = 1
	}
	if s.faults != 0 {
		return Rows{}
	}
	return Rows{
		Count: count, Escapes: s.escapes != 0, text: s.text, ends: s.ends[:s.handed+1], width: s.Width, crlf: s.CRLF,
	}
}

// Start is the position of a row's first byte, or with Count that after the last row.
func (r *Rows) Start(row int) int { return min(int(r.ends[row*r.width])+1, len(r.text)) }

// Span is where a cell's text lies, without its quotes. Doubled quotes in it are still doubled.
type Span struct{ Start, End int32 }

// Column appends the span of each row's cell.
func (r *Rows) Column(spans []Span, column int) []Span {
	text, ends, width := r.text, r.ends, r.width
	for at := column; at+1 < len(ends); at += width {
		start := ends[at] + 1
		end := ends[at+1]
		if r.crlf && end > start && text[end-1] == '\r' {
			end--
		}
		var quotes int32
		if int(start) < len(text) {
			quotes = (int32(text[start]^'"') - 1) >> 31 & 1 // a branch here could not be predicted
		}
		spans = append(spans, Span{start + quotes, end - quotes})
	}
	return spans
}

// Quoted reports whether the cell has quotes around it.
func (r *Rows) Quoted(cell Span) bool { return cell.Start > 0 && r.text[cell.Start-1] == '"' }

// Text returns a cell's text with its doubled quotes made single. It holds until the next call.
func (r *Rows) Text(cell Span) []byte {
	if r.Escapes {
		return r.unescape(cell)
	}
	return r.text[cell.Start:cell.End]
}

func (r *Rows) unescape(cell Span) []byte {
	text := r.text[cell.Start:cell.End]
	if !r.Quoted(cell) || bytes.IndexByte(text, '"') < 0 {
		return text
	}
	r.unescaped = AppendUnescaped(r.unescaped[:0], text)
	return r.unescaped
}

// advance finds the ends in the next few kilobytes.
func (s *Splitter) advance() {
	var window [64]marks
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
	count := len(s.ends)
	ends := slices.Grow(s.ends, (len(found)+1)*stride)
	ends = ends[:cap(ends)]
	for _, m := range found {
		inside := parity(m.quote) ^ -s.quoted // from an opening quote to before its closing one
		opens := m.quote & inside
		closes := m.quote &^ inside
		lf := m.lf &^ inside
		cr := m.cr &^ inside
		separators := m.delimiter&^inside&present | lf
		mayOpen := separators | closes
		afterClose := closes<<1 | s.closed
		s.faults |= opens&^(mayOpen<<1|s.mayOpen) | afterClose&^(separators|cr|opens)&present
		if s.CRLF {
			s.faults |= (cr<<1 | s.cr) ^ lf
		} else {
			s.faults |= cr
		}
		s.escapes |= afterClose & opens
		s.breaks |= (m.lf | m.cr) & inside
		s.quoted = inside >> 63
		s.mayOpen = mayOpen >> 63
		s.closed = closes >> 63
		s.cr = cr >> 63
		s.lines += bits.OnesCount64(lf)

		// Positions are written eight at a time, even if there are fewer, as a branch on their count is unpredictable.
		base := int32(s.at)
		next := count
		count += bits.OnesCount64(separators)
		for ; next < count; next += 8 {
			out := (*[8]int32)(ends[next:])
			out[0] = base + int32(bits.TrailingZeros64(separators))
			separators &= separators - 1
			out[1] = base + int32(bits.TrailingZeros64(separators))
			separators &= separators - 1
			out[2] = base + int32(bits.TrailingZeros64(separators))
			separators &= separators - 1
			out[3] = base + int32(bits.TrailingZeros64(separators))
			separators &= separators - 1
			out[4] = base + int32(bits.TrailingZeros64(separators))
			separators &= separators - 1
			out[5] = base + int32(bits.TrailingZeros64(separators))
			separators &= separators - 1
			out[6] = base + int32(bits.TrailingZeros64(separators))
			separators &= separators - 1
			out[7] = base + int32(bits.TrailingZeros64(separators))
			separators &= separators - 1
		}
		s.at += stride
	}
	s.ends = ends[:count]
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

// AppendUnescaped appends the text of a quoted cell with its doubled quotes made single.
func AppendUnescaped(out, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		out = append(out, text[i])
		if text[i] == '"' {
			i++
		}
	}
	return out
}
