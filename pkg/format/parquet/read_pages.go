package parquet

import (
	"bytes"
	"errors"
	"io"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// These are the encodings, page types and codecs that only other writers use.
const (
	plainDictionary = 2
	deltaLengths    = 6
	deltaPrefixes   = 7
	splitBytes      = 9

	dataPageV2 = 3

	gzipped   = 2
	zstandard = 6
	rawLZ4    = 7
)

// These bound the memory that one column of one row group may take.
const (
	maxColumnBytes  = 256 << 20
	maxColumnValues = 16 << 20
)

// Slack is how many bytes past the end of Values.Text may be read, so that a short value can be copied at a fixed size.
const Slack = 32

// Span is where a value lies in Values.Text.
type Span struct{ Start, End uint32 }

// Values are those of one scalar Node in one row group. Read reuses their memory.
type Values struct {
	// Definitions and Repetitions have a level for each value, NULL, and empty array or map. Outside arrays and maps
	// there are no Repetitions.
	Definitions, Repetitions []byte
	// Count is how many values are not NULL. Only those are listed below.
	Count int

	// Numbers are as Field.Number takes them. For a decimal that is stored as bytes, High has the upper 64 bits.
	Numbers, High []int64

	// Entries are strings or binary values. If there are Indexes, these say which entry each value is.
	Entries []Span
	Indexes []uint32
	Text    []byte

	node              *Node
	stored            []byte  // the compressed pages
	known, knownHigh  []int64 // a dictionary of numbers
	dictionarySize    int
	numbering         []uint32 // a page's indexes into that dictionary
	lengths, prefixes []int64
	textMayMove       bool // as the pages do not lie in it
	joined            []byte
}

// extend lengthens a slice without clearing what it gains, and returns that part too.
func extend[T any](slice []T, count int) (whole, added []T) {
	whole = slices.Grow(slice, count+Slack)[:len(slice)+count]
	return whole, whole[len(slice):]
}

func (v *Values) reset(node *Node) {
	v.node = node
	v.Count = 0
	v.dictionarySize = 0
	v.Definitions = v.Definitions[:0]
	v.Repetitions = v.Repetitions[:0]
	v.Numbers = v.Numbers[:0]
	v.High = v.High[:0]
	v.Entries = v.Entries[:0]
	v.Indexes = v.Indexes[:0]
	v.Text = v.Text[:0]
}

// Read decodes a scalar's values in a row group. Strings are checked to be UTF-8.
func (f *File) Read(group int, leaf *Node, into *Values) (err error) {
	const otherFile, metadata = 1, 3
	const encodings, codec, values = 2, 4, 5
	chunk := f.chunks[group][leaf.leaf]
	about := chunk.field(metadata)
	count := about.int(values)
	start, length := pagesOf(chunk)
	if leaf.Type.Kind == "" || chunk.field(otherFile).isSet() || count > maxColumnValues || length > maxColumnBytes {
		return ErrUnreadable
	}
	into.reset(leaf)
	compression := about.int(codec)
	isPrefixed := func(encoding decoded) bool { return encoding.number == deltaPrefixes }
	if compression == uncompressed && slices.ContainsFunc(about.field(encodings).items, isPrefixed) {
		compression = copied // Such values are put together in Text, which may move.
	}
	// Values refer to Text, so pages that need no decompression are read straight into it.
	pages := &into.stored
	into.textMayMove = compression != uncompressed
	if compression == uncompressed {
		pages = &into.Text
	}
	if *pages, err = f.appendRange((*pages)[:0], start, length); err != nil {
		return err
	}
	in := input{rest: *pages}
	for len(into.Definitions) < count {
		if !into.readPage(&in, compression, count) {
			return ErrUnreadable
		}
	}
	if !into.holdsRows(f.Groups[group]) {
		return ErrUnreadable
	}
	return nil
}

// pagesOf says where the pages of a column's part of a row group lie.
func pagesOf(chunk decoded) (start, length int64) {
	const metadata, storedSize, pageOffset, dictionaryOffset = 3, 7, 9, 11
	about := chunk.field(metadata)
	start = about.field(pageOffset).number
	if first := about.field(dictionaryOffset).number; first > 0 && first < start {
		start = first
	}
	return start, about.field(storedSize).number
}

func (v *Values) holdsRows(rows int) bool {
	if v.node.Depth == 0 {
		return len(v.Definitions) == rows
	}
	return bytes.Count(v.Repetitions, []byte{0}) == rows && (rows == 0 || v.Repetitions[0] == 0)
}

// readPage decodes the next page of a column that has so many levels. Like the methods that it calls, it reports
// whether that worked.
func (v *Values) readPage(in *input, codec, total int) bool {
	const pageType, plainSize, storedSize, dataDetails, dictionaryDetails, dataDetailsV2 = 1, 2, 3, 5, 7, 8
	const count, encoding, definitionEncoding, repetitionEncoding = 1, 2, 3, 4
	const encodingV2, definitionBytes, repetitionBytes, isCompressed = 4, 5, 6, 7
	header := in.thrift(thriftStruct, 0)
	body := input{rest: in.take(header.int(storedSize))}
	size := header.int(plainSize)
	if in.broken {
		return false
	}
	left := total - len(v.Definitions)
	switch header.int(pageType) {
	case dictionaryPage:
		page := v.decompress(body.rest, codec, size)
		details := header.field(dictionaryDetails)
		isPlain := details.int(encoding) == plain || details.int(encoding) == plainDictionary
		return isPlain && !page.broken && v.readDictionary(page.rest, details.int(count))
	case dataPage:
		page := v.decompress(body.rest, codec, size)
		details := header.field(dataDetails)
		var repetitions, definitions []byte
		if v.node.Depth > 0 {
			repetitions = page.sized()
			page.broken = page.broken || details.int(repetitionEncoding) != runLengths
		}
		if v.node.Defined > 0 {
			definitions = page.sized()
			page.broken = page.broken || details.int(definitionEncoding) != runLengths
		}
		defined, ok := v.readLevels(repetitions, definitions, details.int(count), left)
		return ok && !page.broken && v.readValues(page.rest, details.int(encoding), defined)
	case dataPageV2:
		details := header.field(dataDetailsV2)
		repetitions := body.take(details.int(repetitionBytes))
		definitions := body.take(details.int(definitionBytes))
		defined, ok := v.readLevels(repetitions, definitions, details.int(count), left)
		if codec != uncompressed && details.field(isCompressed).kind == thriftFalse {
			codec = copied
		}
		page := v.decompress(body.rest, codec, size-len(repetitions)-len(definitions))
		return ok && !body.broken && !page.broken && v.readValues(page.rest, details.int(encodingV2), defined)
	default:
		return false
	}
}

// copied stands for the codec of a page that is not compressed, in a column whose other pages may be.
const copied = -1

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompress returns a page's bytes, which lie in Text. Only text needs the earlier pages kept.
func (v *Values) decompress(body []byte, codec, size int) input {
	if codec == uncompressed {
		return input{rest: body}
	}
	if v.node.physical != physicalBytes {
		v.Text = v.Text[:0]
	}
	if size < 0 || size > maxColumnBytes-len(v.Text) {
		return input{broken: true}
	}
	var page []byte
	v.Text, page = extend(v.Text, size)
	return input{rest: page, broken: size > 0 && !decompressInto(page, body, codec)}
}

func decompressInto(page, body []byte, codec int) bool {
	switch codec {
	case copied:
		return copy(page, body) == len(page)
	case snappy:
		if size, err := s2.DecodedLen(body); err != nil || size != len(page) {
			return false
		}
		_, err := s2.Decode(page, body)
		return err == nil
	case gzipped:
		stream, err := gzip.NewReader(bytes.NewReader(body))
		if err != nil {
			return false
		}
		_, err = io.ReadFull(stream, page)
		_, end := stream.Read(make([]byte, 1)) // The checksum is compared at the end.
		return err == nil && errors.Is(end, io.EOF)
	case rawLZ4:
		size, err := lz4.UncompressBlock(body, page)
		return err == nil && size == len(page)
	case zstandard:
		decoder, err := zstdDecoder()
		if err != nil {
			return false
		}
		whole, err := decoder.DecodeAll(body, page[:0])
		return err == nil && len(whole) == len(page) && copy(page, whole) == len(page)
	default:
		return false
	}
}

// readLevels adds a page's levels, and returns how many of them stand for a value.
func (v *Values) readLevels(repetitions, definitions []byte, count, most int) (defined int, ok bool) {
	if count < 0 || count > most {
		return 0, false
	}
	var added []byte
	if depth := v.node.Depth; depth > 0 {
		v.Repetitions, added = extend(v.Repetitions, count)
		if !decodeLevels(added, repetitions, depth) {
			return 0, false
		}
	}
	v.Definitions, added = extend(v.Definitions, count)
	ok = decodeLevels(added, definitions, v.node.Defined)
	return bytes.Count(added, []byte{v.node.Defined}), ok
}

func decodeLevels(into, encoded []byte, highest byte) bool {
	if highest == 0 {
		clear(into)
		return true
	}
	width := bits.Len8(highest)
	return decodeRuns(into, encoded, width) && (highest == 1<<width-1 || len(into) == 0 || slices.Max(into) <= highest)
}
