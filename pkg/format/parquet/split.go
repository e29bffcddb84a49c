package parquet

import (
	"errors"
	"io"
	"os"
)

// GroupBytes is how much of the file a row group takes.
func (f *File) GroupBytes(group int) (total int64) {
	for _, chunk := range f.chunks[group] {
		_, length := pagesOf(chunk)
		total += length
	}
	return total
}

// SaveGroups makes a new file of the row groups from first up to end. It copies their pages as they are, and leaves
// out the statistics and whatever else a reader can do without.
func (f *File) SaveGroups(first, end int, path string) (err error) {
	const version, schema, rowCount, rowGroups = 1, 2, 3, 4
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	if _, err := out.WriteString(magic); err != nil {
		return err
	}
	offset := int64(len(magic))
	var groups []value
	var rows int64
	for group := first; group < end; group++ {
		var entries []value
		for _, chunk := range f.chunks[group] {
			entry, length, err := f.copyPages(out, chunk, offset, false)
			if err != nil {
				return err
			}
			entries = append(entries, entry)
			offset += length
		}
		groups = append(groups, rowGroup(entries, f.GroupBytes(group), int64(f.Groups[group])))
		rows += int64(f.Groups[group])
	}
	elements := f.footer.field(schema).encode()
	encoded := record(fields{version: i32(1), schema: elements, rowCount: i64(rows), rowGroups: list(groups...)}).bytes
	_, err = out.Write(withTrailer(encoded))
	return err
}

// copyPages appends a column's pages at an offset, and returns the footer's entry for them there.
func (f *File) copyPages(
	out *os.File, chunk decoded, offset int64, keepStatistics bool,
) (entry value, length int64, err error) {
	const otherFile, fileOffset, metadata = 1, 2, 3
	const storedSize, pageOffset, dictionaryOffset, statistics = 7, 9, 11, 12
	start, length := pagesOf(chunk)
	if chunk.field(otherFile).isSet() || start < 0 || length < 0 || length > f.size-start {
		return entry, 0, ErrUnreadable
	}
	stored := chunk.field(metadata)
	var about fields
	for id := 1; id <= storedSize; id++ {
		about[id] = stored.field(id).encode()
	}
	if keepStatistics {
		about[statistics] = stored.field(statistics).encode()
	}
	about[pageOffset] = i64(int64(stored.int(pageOffset)) - start + offset)
	if start < int64(stored.int(pageOffset)) {
		about[dictionaryOffset] = i64(offset)
	}
	// Between two files, io.CopyN has the kernel copy the bytes.
	if _, err = f.file.Seek(start, io.SeekStart); err == nil {
		_, err = io.CopyN(out, f.file, length)
	}
	return record(fields{fileOffset: i64(offset), metadata: record(about)}), length, err
}
