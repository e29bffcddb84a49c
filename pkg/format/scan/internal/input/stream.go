// Package input turns stored bytes into blocks of UTF-8 text that hold whole records.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte order mark of UTF-8.
const BOM = "\ufeff"

// Stream is the content of a file.
type Stream struct {
	*bufio.Reader
	// Compressed and Decoded say that offsets in the stream are not those of the stored file.
	Compressed, Decoded bool

	stored  counter
	release func()
}

// counter counts stored bytes, and remembers a failure to fetch them, which is not the file's fault.
type counter struct {
	io.ReadCloser
	count  int64
	failed error
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.count += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		c.failed = err
	}
	return n, err
}

// Open decompresses what starts as gzip or zstd does. It takes over stored, even if it fails.
func Open(stored io.ReadCloser) (*Stream, error) {
	s := &Stream{stored: counter{ReadCloser: stored}, release: func() {}}
	s.Reader = bufio.NewReaderSize(&s.stored, 64<<10)
	var err error
	expanded := &expander{stored: &s.stored}
	switch head := s.Head(4); {
	case s.stored.failed != nil:
		err = s.stored.failed
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		expanded.codec = "gzip"
		expanded.source, err = gzip.NewReader(s.Reader)
		err = expanded.explain(err)
	case string(head) == "\x28\xb5\x2f\xfd", len(head) == 4 && head[0]&0xf0 == 0x50 && string(head[1:]) == "\x2a\x4d\x18":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err == nil {
			expanded.codec, expanded.source, s.release = "zstd", decoder, decoder.Close
		}
	default:
		return s, nil
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.Reader, s.Compressed = bufio.NewReaderSize(expanded, 64<<10), true
	return s, nil
}

// Head shows the next bytes. A failure to read them comes again with the next Read.
func (s *Stream) Head(n int) []byte {
	head, _ := s.Peek(n)
	return head
}

// Decode makes the stream UTF-8: by its byte order mark, else by the given encoding.
func (s *Stream) Decode(given encoding.Encoding) {
	head := s.Head(3)
	utf16 := bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
	if s.Decoded = utf16 || given != unicode.UTF8 && string(head) != BOM; s.Decoded {
		s.Reader = bufio.NewReader(transform.NewReader(s.Reader, unicode.BOMOverride(given.NewDecoder())))
	}
}

// Stored counts the stored bytes read so far.
func (s *Stream) Stored() int64 { return s.stored.count }

// Close frees the stream.
func (s *Stream) Close() error {
	s.release()
	return s.stored.Close()
}

type expander struct {
	codec  string
	source io.Reader
	stored *counter
	count  int64
	failed error
}

func (e *expander) Read(p []byte) (n int, err error) {
	if e.failed == nil {
		n, err = e.source.Read(p)
		e.count += int64(n)
		if e.failed = CheckExpansion(e.stored.count, e.count); e.failed == nil {
			e.failed = e.explain(err)
		}
	}
	return n, e.failed
}

func (e *expander) explain(err error) error {
	switch {
	case e.stored.failed != nil:
		return e.stored.failed
	case err == nil, errors.Is(err, io.EOF):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s data is truncated: the file is incomplete; copy it again", e.codec)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the zstd window is larger than the limit of %d MiB; compress the file without --long", maxZstdWindow>>20)
	default:
		return fmt.Errorf("the %s data is corrupt or damaged (%s); copy the file again", e.codec, err.Error())
	}
}
