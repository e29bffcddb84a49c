package parquet

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

// These are the encodings, page types and codecs of parquet.thrift.
const (
	plain             = 0
	runLengths        = 3
	deltas            = 5
	dictionaryIndexes = 8

	dataPage       = 0
	dictionaryPage = 2

	uncompressed = 0
	snappy       = 1
)

// page is the body of a page, in two pieces.
type page struct {
	head, rest []byte
	size       int // before compression
	compressed []byte
}

func (p *page) set(head, rest []byte, compress bool) {
	p.size = len(head) + len(rest)
	p.head = head
	p.rest = rest
	if compress {
		p.compressed = binary.AppendUvarint(p.compressed[:0], uint64(p.size))
		p.compressed = appendSnappy(appendSnappy(p.compressed, head), rest)
	}
}

// appendSnappy adds data to a Snappy block. A block is its length and then elements that refer only to the bytes before
// them, so a page is compressed piece by piece, with no copy that joins them and no room for all that it might take.
func appendSnappy(block, data []byte) []byte {
	const pieceBytes = 1 << 20
	for piece := range slices.Chunk(data, pieceBytes) {
		block = slices.Grow(block, s2.MaxEncodedLen(len(piece)))
		own := s2.EncodeSnappy(block[len(block):cap(block)], piece)
		_, lengthBytes := binary.Uvarint(own)
		block = append(block, own[lengthBytes:]...)
	}
	return block
}

// encoded is a column's part of a group of rows, as one page and perhaps its dictionary.
type encoded struct {
	dictionary, data page
	entries          int // of the dictionary
	encoding         int
	statistics       value
	numbers          numberDictionary
}

// encodings keep their buffers, since fresh memory costs more than filling it.
var encodings = sync.Pool{New: func() any { return new(encoded) }}

// encode takes the column's levels. The result refers to its values, and goes back to encodings.
func (c *Column) encode(config *Config) *encoded {
	e := encodings.Get().(*encoded)
	e.entries = 0
	e.encoding = plain
	e.statistics = value{}
	if config.Lasting {
		e.statistics = c.statistics()
	}
	head := e.data.head[:0]
	if c.array {
		head = c.repetitions.appendTo(head)
	}
	if !c.required {
		head = c.definitions.appendTo(head)
	}
	var rest []byte
	switch d := c.dictionary; {
	case d != nil && len(d.numbers) > 0:
		head = e.useDictionary(head, d.plain, len(d.entries), d.numbers, config.Compress)
		d.numbers = d.numbers[:0]
	case config.Lasting && e.numbers.build(c.values, c.physical):
		head = e.useDictionary(head, e.numbers.plain, e.numbers.entries, e.numbers.indexes, config.Compress)
	case !config.Lasting && len(c.values) > 0 && c.physical == physicalInt32:
		head = appendDeltas[int32](head, c.values)
		e.encoding = deltas
	case !config.Lasting && len(c.values) > 0 && c.physical == physicalInt64:
		head = appendDeltas[int64](head, c.values)
		e.encoding = deltas
	case c.fixed:
		rest = withoutLengths(c.values)
	default:
		rest = c.values
	}
	e.data.set(head, rest, config.Compress)
	return e
}

// useDictionary makes the dictionary's page, and appends the indexes to the data page.
func (e *encoded) useDictionary(data, entries []byte, count int, indexes []uint16, compress bool) []byte {
	e.entries = count
	e.encoding = dictionaryIndexes
	e.dictionary.set(entries, nil, compress)
	return appendIndexes(data, indexes, count)
}

func (e *encoded) release() {
	e.dictionary.head = nil
	e.data.rest = nil
	encodings.Put(e)
}

// writeColumn writes a column's pages, and returns the footer's entry for them and their size before compression.
func (w *Writer) writeColumn(e *encoded, levels int, physical physicalType, names value) (entry value, size int64) {
	// These are field numbers of DataPageHeader, ColumnChunk and ColumnMetaData.
	const count, encoding, definitionEncoding, repetitionEncoding = 1, 2, 3, 4
	const fileOffset, metadata = 2, 3
	const encodings, path, codec, values, plainSize, storedSize, pageOffset, dictionaryOffset = 2, 3, 4, 5, 6, 7, 9, 11
	const statistics = 12
	start := w.fileBytes
	all := []value{i32(runLengths)}
	about := fields{
		typeField: i32(int(physical)), path: names, codec: i32(uncompressed),
		values: i64(int64(levels)), statistics: e.statistics,
	}
	if w.config.Compress {
		about[codec] = i32(snappy)
	}
	if e.entries > 0 {
		size = w.writePage(dictionaryPage, fields{count: i32(e.entries), encoding: i32(plain)}, &e.dictionary)
		about[dictionaryOffset] = i64(start)
		all = append(all, i32(plain))
	}
	about[pageOffset] = i64(w.fileBytes)
	about[encodings] = list(append(all, i32(e.encoding))...)
	size += w.writePage(dataPage, fields{
		count: i32(levels), encoding: i32(e.encoding),
		definitionEncoding: i32(runLengths), repetitionEncoding: i32(runLengths),
	}, &e.data)
	about[plainSize] = i64(size)
	about[storedSize] = i64(w.fileBytes - start)
	return record(fields{fileOffset: i64(start), metadata: record(about)}), size
}

// writePage returns the page's size before compression.
func (w *Writer) writePage(kind int, details fields, body *page) int64 {
	const pageType, plainSize, storedSize, dataDetails, dictionaryDetails = 1, 2, 3, 5, 7
	head := body.head
	rest := body.rest
	if w.config.Compress {
		head = body.compressed
		rest = nil
	}
	about := fields{pageType: i32(kind), plainSize: i32(body.size), storedSize: i32(len(head) + len(rest))}
	if kind == dataPage {
		about[dataDetails] = record(details)
	} else {
		about[dictionaryDetails] = record(details)
	}
	header := record(about).bytes
	w.write(header)
	w.write(head)
	w.write(rest)
	return int64(len(header) + body.size)
}
