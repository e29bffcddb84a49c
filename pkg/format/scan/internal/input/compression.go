package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Compression is a codec that Open undoes. A file's first bytes decide whether it is compressed, and never its name.
type Compression struct {
	Name  string
	Magic string // the usual first bytes, no more than magicBytes

	otherStart func(head []byte) bool // recognises other first bytes; it may be nil
	extensions []string
	open       func(compressed io.Reader) (io.ReadCloser, error)
}

// magicBytes is how many bytes are looked at to recognise a compression.
const magicBytes = 4

// Compressions lists the codecs. To add one, add a row.
var Compressions = []Compression{
	{
		Name:       "gzip",
		Magic:      "\x1f\x8b",
		extensions: []string{".gz", ".gzip"},
		open:       func(compressed io.Reader) (io.ReadCloser, error) { return gzip.NewReader(compressed) },
	},
	{
		Name:       "zstd",
		Magic:      "\x28\xb5\x2f\xfd",
		otherStart: isZstdSkippableFrame,
		extensions: []string{".zst", ".zstd"},
		open:       openZstd,
	},
}

func isZstdSkippableFrame(head []byte) bool {
	return len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
}

func openZstd(compressed io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func compressionOf(head []byte) (Compression, bool) {
	for _, c := range Compressions {
		if bytes.HasPrefix(head, []byte(c.Magic)) || c.otherStart != nil && c.otherStart(head) {
			return c, true
		}
	}
	return Compression{}, false
}

// TrimCompressionExtensions turns a lower-case name such as a.csv.gz into a.csv.
func TrimCompressionExtensions(name string) string {
	for _, c := range Compressions {
		for _, extension := range c.extensions {
			name = strings.TrimSuffix(name, extension)
		}
	}
	return name
}

// decompressor reads from a decoder. It stops a decompression bomb, and turns the decoder's errors into advice.
type decompressor struct {
	codec  string
	source io.Reader
	stored *counter
	count  int64
	failed error
}

func (d *decompressor) Read(p []byte) (int, error) {
	if d.failed != nil {
		return 0, d.failed
	}
	n, err := d.source.Read(p)
	d.count += int64(n)
	d.failed = CheckExpansion(d.stored.count, d.count)
	if d.failed == nil {
		d.failed = d.explain(err)
	}
	return n, d.failed
}

func (d *decompressor) explain(err error) error {
	switch {
	case d.stored.failed != nil:
		return d.stored.failed
	case err == nil, errors.Is(err, io.EOF):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s data is truncated: the file is incomplete; copy it again", d.codec)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the zstd window is larger than the limit of %d MiB; compress the file without --long",
			maxZstdWindow>>20)
	default:
		return fmt.Errorf("the %s data is corrupt or damaged (%s); copy the file again", d.codec, err.Error())
	}
}
