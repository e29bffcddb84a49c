package parquet

import "github.com/klauspost/compress/s2"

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

// writeColumn writes the column's part of a group of rows, as one page and perhaps its dictionary, and
// returns the footer's entry for it and its size before compression.
func (w *Writer) writeColumn(c *Column, leaf *Field) (entry value, size int64) {
	// These are field numbers of DataPageHeader, ColumnChunk and ColumnMetaData.
	const count, encoding, definitionEncoding, repetitionEncoding = 1, 2, 3, 4
	const fileOffset, metadata = 2, 3
	const encodings, path, codec, values, plainSize, storedSize, pageOffset, dictionaryOffset = 2, 3, 4, 5, 6, 7, 9, 11
	start := w.fileBytes
	used := plain
	all := []value{i32(runLengths)}
	about := fields{
		typeField: i32(int(c.physical)), path: leaf.pathInSchema(), codec: i32(uncompressed), values: i64(int64(c.count)),
	}
	if w.config.Compress {
		about[codec] = i32(snappy)
	}
	w.page = w.page[:0]
	if c.array {
		w.page = c.repetitions.appendTo(w.page)
	}
	w.page = c.definitions.appendTo(w.page)
	rest := c.values
	d := c.dictionary
	switch {
	case d != nil && len(d.numbers) > 0:
		size = w.writePage(dictionaryPage, fields{count: i32(len(d.entries)), encoding: i32(plain)}, d.plain, nil)
		w.page = d.pack(w.page)
		used = dictionaryIndexes
		about[dictionaryOffset] = i64(start)
		all = append(all, i32(plain))
	case len(rest) > 0 && c.physical == physicalInt32:
		w.page = appendDeltas[int32](w.page, rest)
		used = deltas
		rest = nil
	case len(rest) > 0 && c.physical == physicalInt64:
		w.page = appendDeltas[int64](w.page, rest)
		used = deltas
		rest = nil
	}
	about[pageOffset], about[encodings] = i64(w.fileBytes), list(append(all, i32(used))...)
	details := fields{
		count: i32(c.count), encoding: i32(used), definitionEncoding: i32(runLengths), repetitionEncoding: i32(runLengths),
	}
	size += w.writePage(dataPage, details, w.page, rest)
	about[plainSize], about[storedSize] = i64(size), i64(w.fileBytes-start)
	return record(fields{fileOffset: i64(start), metadata: record(about)}), size
}

// writePage writes a page whose body is in two pieces, and returns its size before compression.
func (w *Writer) writePage(kind int, details fields, head, rest []byte) int64 {
	const pageType, plainSize, storedSize, dataDetails, dictionaryDetails = 1, 2, 3, 5, 7
	size := len(head) + len(rest)
	if w.config.Compress {
		w.compressed = s2.EncodeSnappy(w.compressed[:cap(w.compressed)], append(head, rest...))
		head = w.compressed
		rest = nil
	}
	about := fields{pageType: i32(kind), plainSize: i32(size), storedSize: i32(len(head) + len(rest))}
	if kind == dataPage {
		about[dataDetails] = record(details)
	} else {
		about[dictionaryDetails] = record(details)
	}
	header := record(about).bytes
	w.write(header)
	w.write(head)
	w.write(rest)
	return int64(len(header) + size)
}
