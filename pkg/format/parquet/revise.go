package parquet

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/stream"
)

// revision is how a copy differs from its file.
type revision struct {
	// without are the positions of the rows to leave out, in rising order.
	without []int64
	// fixed has the lengths that the footer's schema has been given for binary columns.
	fixed   map[*Node]int
	threads int
	// stopped, if set, ends the copying with its error.
	stopped func() error
}

// SaveWithout copies a file for other programs, but for the rows at some positions, which rise. The copy has the same
// schema, and the row groups that lose no row are not decoded. It leaves nothing behind if it fails.
func (f *File) SaveWithout(ctx context.Context, path string, positions []int64, threads int) error {
	return f.saveCopy(path, revision{without: positions, threads: threads, stopped: ctx.Err})
}

func (f *File) saveCopy(path string, change revision) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	w := &Writer{config: Config{Lasting: true, Compress: true}, file: out, buffer: bufio.NewWriterSize(out, 64<<10)}
	if err := errors.Join(f.writeCopy(w, change), w.buffer.Flush(), out.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (f *File) writeCopy(w *Writer, change revision) error {
	const version, schema, rowCount, rowGroups, keyValues, createdBy, columnOrders = 1, 2, 3, 4, 5, 6, 7
	w.write([]byte(magic))
	var first, total int64
	var kept []uint32
	for group, rows := range f.Groups {
		lost, _ := slices.BinarySearch(change.without, first+int64(rows))
		if lost < rows {
			kept = appendKept(kept[:0], change.without[:lost], first, rows)
			if err := f.writeRevisedGroup(w, group, kept, change); err != nil {
				return err
			}
		}
		change.without = change.without[lost:]
		first += int64(rows)
		total += int64(rows - lost)
	}
	if len(change.without) > 0 {
		return errors.New("a row to remove lies past the end of its file")
	}
	about := fields{rowCount: i64(total), rowGroups: list(w.groups...)}
	// Readers judge the copied pages by who wrote them, and Spark notes its calendar among the keys and values.
	for _, id := range []int{version, schema, keyValues, createdBy, columnOrders} {
		about[id] = f.footer.field(id).encode()
	}
	w.write(withTrailer(record(about).bytes))
	return nil
}

// appendKept lists the rows that stay of a group that starts at a position. It lists none if all do.
func appendKept(kept []uint32, lost []int64, first int64, rows int) []uint32 {
	if len(lost) == 0 {
		return kept
	}
	kept = slices.Grow(kept, rows)
	for row := range uint32(rows) {
		if len(lost) > 0 && lost[0] == first+int64(row) {
			lost = lost[1:]
		} else {
			kept = append(kept, row)
		}
	}
	return kept
}

func (f *File) writeRevisedGroup(w *Writer, group int, kept []uint32, change revision) (err error) {
	const metadata, pathInSchema, plainSize = 3, 3, 6
	rows := len(kept)
	if rows == 0 {
		kept = nil
		rows = f.Groups[group]
	}
	entries := make([]value, len(f.leaves))
	failures := make([]error, len(f.leaves))
	var total int64
	workers := stream.New().WithMaxGoroutines(max(change.threads, 1))
	for i, leaf := range f.leaves {
		chunk := f.chunks[group][i]
		workers.Go(func() stream.Callback {
			if kept == nil && change.fixed[leaf] == 0 {
				return func() {
					entries[i], failures[i] = f.copyInto(w, chunk)
					total += chunk.field(metadata).field(plainSize).number
				}
			}
			column, err := f.gather(group, leaf, kept, change.fixed[leaf])
			if err != nil {
				return func() { failures[i] = err }
			}
			pages := column.encode(&w.config)
			return func() {
				physical := leaf.physical
				if column.fixed {
					physical = physicalFixed
				}
				entry, size := w.writeColumn(pages, column.count, physical, chunk.field(metadata).field(pathInSchema).encode())
				entries[i] = entry
				total += size
				pages.release()
				gathered.Put(column)
			}
		})
	}
	workers.Wait()
	w.groups = append(w.groups, rowGroup(entries, total, int64(rows)))
	if change.stopped != nil {
		err = change.stopped()
	}
	return errors.Join(err, errors.Join(failures...))
}

func (f *File) copyInto(w *Writer, chunk decoded) (value, error) {
	if err := w.buffer.Flush(); err != nil {
		return value{}, err
	}
	entry, length, err := f.copyPages(w.file, chunk, w.fileBytes, true)
	w.fileBytes += length
	return entry, err
}

var gathered = sync.Pool{New: func() any { return new(Column) }}

// gather returns some rows of a scalar, or all of them, in the file's own levels and physical type.
func (f *File) gather(group int, leaf *Node, rows []uint32, fixedLength int) (*Column, error) {
	if leaf.physical == physicalFixed && leaf.length != wideBytes {
		return nil, ErrUnreadable
	}
	c := copiers.Get().(*copier)
	defer copiers.Put(c)
	c.valuesAt = c.valuesAt[:0]
	if err := f.Read(group, leaf, &c.Values); err != nil {
		return nil, err
	}
	fixed := fixedLength > 0
	hasOtherLength := func(value Span) bool { return int(value.End-value.Start) != fixedLength }
	if fixed && slices.ContainsFunc(c.Entries, hasOtherLength) {
		return nil, fmt.Errorf("column %q takes only values of exactly %d bytes", leaf.Name, fixedLength)
	}
	column := gathered.Get().(*Column)
	*column = Column{
		scalar: leaf.Type, physical: leaf.physical, array: leaf.Depth > 0, required: leaf.Defined == 0,
		fixed: fixed, tooManyDistinct: fixed, buffers: buffers{values: column.values[:0]},
	}
	c.addTo(column, &Field{defined: leaf.Defined, depth: leaf.Depth}, rows)
	return column, nil
}
