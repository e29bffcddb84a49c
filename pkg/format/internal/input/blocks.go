package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8"
)

// Place is where a block lies in its stream.
type Place struct {
	Offset int64
	Length int
	Line   int64 // of its first byte, from 1
}

// End is the offset after the block.
func (p Place) End() int64 { return p.Offset + int64(p.Length) }

// Block is a run of whole records.
type Block struct {
	Place
	Data []byte

	buffer  []byte // that Data lies in
	counted int    // LineAt has counted lines up to here
	lines   int64
	endLine int64 // the line after the block, or 0 if that is not known
}

// LineAt finds the line of a position in the block. It is quick for positions in rising order.
func (b *Block) LineAt(at int) int64 {
	if at < b.counted {
		b.counted = 0
		b.lines = 0
	}
	b.lines += CountLines(b.Data[b.counted:at])
	b.counted = at
	return b.Line + b.lines
}

// LineNearEnd is LineAt for the start of one of the block's last rows, and spares counting the lines above it.
func (b *Block) LineNearEnd(at int) int64 {
	if b.endLine == 0 {
		return b.LineAt(at)
	}
	return b.endLine - CountLines(b.Data[at:])
}

// CountLines counts line ends of all three kinds.
func CountLines(data []byte) int64 {
	lines := bytes.Count(data, []byte{'\n'})
	if returns := bytes.Count(data, []byte{'\r'}); returns > 0 {
		lines += returns - bytes.Count(data, []byte("\r\n"))
	}
	return int64(lines)
}

// LastLineEnd is the position after the last line end, or 0.
func LastLineEnd(data []byte) int {
	for i := len(data) - 1; i >= 0; i-- {
		if data[i] == '\n' || data[i] == '\r' {
			return i + 1
		}
	}
	return 0
}

// CheckText refuses bytes that are no text. A decoder has put U+FFFD in their place.
func (b *Block) CheckText(decoded bool) error {
	const remedy = "set `encoding` to the one that the file was saved in, such as windows-1252"
	if decoded {
		if at := bytes.Index(b.Data, []byte("\ufffd")); at >= 0 {
			return &LineError{b.LineAt(at), errors.New("some bytes are not valid in the file's encoding; " + remedy)}
		}
	}
	if decoded || fastutf8.Valid(b.Data) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRune(b.Data[at:])
		if r == utf8.RuneError && size == 1 {
			return &LineError{b.LineAt(at), fmt.Errorf("the byte 0x%02X is not valid UTF-8; %s", b.Data[at], remedy)}
		}
		at += size
	}
}

// LineError is an error at a line of a file.
type LineError struct {
	Line int64
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// newBuffer has room for size bytes, also after a header has been skipped.
func newBuffer(size int) []byte { return slices.Grow((*buffers.Get().(*[]byte))[:0], size+size/8) }

// Release gives up the block's memory for reuse.
func (b *Block) Release() {
	releaseBuffer(b.buffer)
	b.buffer = nil
	b.Data = nil
}

func releaseBuffer(buffer []byte) {
	if cap(buffer) > 0 && cap(buffer) <= 4*BlockBytes {
		buffers.Put(&buffer)
	}
}

// BlockBytes is the usual size of a block, which a core's cache can hold.
const BlockBytes = 512 << 10

// Cut finds the records at the start of data: skip bytes that belong to none, then length bytes of whole
// records. Two zeros ask for more data. With an error, skip is its position.
type Cut func(data []byte, atEnd bool) (skip, length int, err error)

// Blocks reads a stream block by block.
type Blocks struct {
	source io.Reader
	next   Place
	buffer []byte // that rest lies in
	rest   []byte
	ended  bool
}

// NewBlocks starts at the stream's first byte.
func NewBlocks(source io.Reader) *Blocks { return &Blocks{source: source, next: Place{Line: 1}} }

// Peek returns at least size bytes without taking them, or else all that are left.
func (b *Blocks) Peek(size int) (data []byte, atEnd bool, err error) {
	if cap(b.rest) < size && !b.ended {
		b.moveRest(size)
	}
	for len(b.rest) < size && !b.ended {
		n, err := b.source.Read(b.rest[len(b.rest):size])
		b.rest = b.rest[:len(b.rest)+n]
		b.ended = errors.Is(err, io.EOF)
		if err != nil && !b.ended {
			return nil, false, err
		}
	}
	return b.rest[:min(size, len(b.rest))], b.ended && len(b.rest) <= size, nil
}

// moveRest copies the bytes that have not been taken to a new buffer.
func (b *Blocks) moveRest(size int) {
	b.buffer = newBuffer(max(size, len(b.rest)))
	b.rest = append(b.buffer, b.rest...)
}

// At is the place of the next byte.
func (b *Blocks) At() Place { return b.next }

// Skip passes over bytes that Peek has shown.
func (b *Blocks) Skip(n int) {
	b.next.Offset += int64(n)
	b.next.Line += CountLines(b.rest[:n])
	b.rest = b.rest[n:]
}

// SkipLines passes over as many of n lines as there are.
func (b *Blocks) SkipLines(n int) error {
	for until := b.next.Line + int64(n); b.next.Line < until; {
		data, atEnd, err := b.Peek(4 << 10)
		if err != nil || len(data) == 0 {
			return err
		}
		end := bytes.IndexAny(data, "\r\n")
		switch {
		case end < 0:
			b.Skip(len(data))
		case bytes.HasPrefix(data[end:], []byte("\r\n")):
			b.Skip(end + 2)
		case end == len(data)-1 && !atEnd:
			b.Skip(end)
		default:
			b.Skip(end + 1)
		}
	}
	return nil
}

// Next returns a block of about size bytes, or nil at the end.
func (b *Blocks) Next(size int, cut Cut) (*Block, error) {
	for want := size; ; {
		data, atEnd, err := b.Peek(want)
		if err != nil {
			return nil, err
		}
		if !atEnd { // the other half of a CRLF may follow
			data = bytes.TrimSuffix(data, []byte{'\r'})
		}
		skip, length, err := cut(data, atEnd)
		b.Skip(skip)
		switch {
		case err != nil:
			return nil, &LineError{b.next.Line, err}
		case length > 0:
			return b.take(length, size), nil
		case skip > 0:
		case atEnd:
			releaseBuffer(b.buffer)
			b.buffer = nil
			b.rest = nil
			return nil, nil
		case want > MaxRowBytes:
			return nil, &LineError{b.next.Line, ErrLongRow}
		default:
			want = min(2*want, MaxRowBytes+2)
		}
	}
}

func (b *Blocks) take(length, size int) *Block {
	block := &Block{Place: b.next, Data: b.rest[:length]}
	block.Length = length
	b.Skip(length)
	block.endLine = b.next.Line
	if len(b.rest) > length { // copy the smaller side
		block.buffer = newBuffer(length)
		block.Data = append(block.buffer, block.Data...)
	} else {
		block.buffer = b.buffer
		b.moveRest(size)
	}
	return block
}

// Reread reads a block again from a stream that stands at its start.
func Reread(source io.Reader, place Place) (*Block, error) {
	block := &Block{Place: place, buffer: newBuffer(place.Length)}
	block.Data = block.buffer[:place.Length]
	_, err := io.ReadFull(source, block.Data)
	return block, err
}
