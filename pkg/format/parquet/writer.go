// Package parquet writes Parquet files, from single values, from batches, from DuckDB's vectors or from other files. It
// uses only the format's plainest forms, and encodes them itself because Arrow's writer and DuckDB's each take several
// times as long.
package parquet

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sourcegraph/conc/stream"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// Config says how a Writer cuts its rows and where they go.
type Config struct {
	Schema     contracts.Schema // of scalars and arrays of scalars, unless all rows come in batches
	Scratch    string
	GroupBytes int   // gathered in memory before they are written
	ChunkBytes int64 // 0 for no limit
	Compress   bool
	// Lasting makes files for other programs: with statistics, and in the encodings that all of them read. Their rows
	// must come from CopyGroup.
	Lasting bool
	// FileBytes, unless 0, ends a file with the group that takes it to that size.
	FileBytes int64
	Threads   int // that may work on columns side by side
	// Written, if set, is told of each group of rows that has left memory.
	Written func(rows int64)
	// Keep takes over a finished file.
	Keep func(path string, rows int64) error
}

// Writer makes chunks of the values added to its Columns.
type Writer struct {
	Columns []*Column

	config               Config
	tree                 *Field // the schema, with a leaf for each of Columns
	held                 int
	chunkBytes           int64 // that the written groups took in memory
	fileBytes            int64
	groupRows, chunkRows int64
	file                 *os.File
	buffer               *bufio.Writer
	groups               []value
	strings              []vector.String // room for those of a batch
}

// NewWriter returns a writer with no rows. The caller closes it.
func NewWriter(config Config) *Writer {
	w := &Writer{config: config, buffer: bufio.NewWriterSize(nil, 64<<10)}
	w.tree = &NewBatch(storedSchema(config.Schema)).root
	for _, leaf := range w.tree.leaves {
		w.Columns = append(w.Columns, &Column{
			scalar: leaf.dataType, physical: physicalTypeOf(leaf.dataType), array: leaf.depth > 0, held: &w.held,
		})
	}
	w.borrowBuffers()
	return w
}

// EndRow ends a row, after each column has been given a value.
func (w *Writer) EndRow() error { return w.endRows(1) }

func (w *Writer) endRows(count int) error {
	w.groupRows += int64(count)
	switch {
	case w.config.ChunkBytes > 0 && w.chunkBytes+int64(w.held) >= w.config.ChunkBytes:
		return w.Cut()
	case w.held >= w.config.GroupBytes, w.groupRows >= fullGroupRows:
		return w.endGroup()
	default:
		return nil
	}
}

// fullGroupRows ends a group of narrow rows, since readers share out their work by groups.
const fullGroupRows = 1 << 17

func (w *Writer) endGroup() error {
	if err := w.flush(); err != nil || w.config.FileBytes == 0 || w.fileBytes < w.config.FileBytes {
		return err
	}
	return w.Cut()
}

// Shrink writes the rows that the writer holds, and gives up its memory.
func (w *Writer) Shrink() error {
	err := w.endGroup()
	w.dropColumns()
	return err
}

func (w *Writer) dropColumns() {
	for _, column := range w.Columns {
		*column = Column{scalar: column.scalar, physical: column.physical, array: column.array, held: column.held}
	}
}

// Cut ends the chunk, unless it has no rows.
func (w *Writer) Cut() error {
	if err := w.flush(); err != nil || w.file == nil {
		return err
	}
	path := w.file.Name()
	rows := w.chunkRows
	w.write(footer(w.tree.Children, w.groups, rows))
	err := errors.Join(w.buffer.Flush(), w.file.Close())
	w.endChunk()
	if err != nil {
		return fmt.Errorf("write a chunk: %w", err)
	}
	return w.config.Keep(path, rows)
}

// Close abandons a chunk that has not been cut. The writer can then start another.
func (w *Writer) Close() (err error) {
	if w.file != nil {
		err = errors.Join(w.file.Close(), os.Remove(w.file.Name()))
	}
	w.returnBuffers()
	w.dropColumns()
	w.held = 0
	w.groupRows = 0
	w.endChunk()
	return err
}

func (w *Writer) endDictionaries() {
	for _, column := range w.Columns {
		column.endDictionary()
		column.tooManyDistinct = false
	}
}

func (w *Writer) endChunk() {
	w.endDictionaries()
	w.file = nil
	w.groups = nil
	w.fileBytes = 0
	w.chunkBytes = 0
	w.chunkRows = 0
}

func (w *Writer) flush() error {
	if w.groupRows == 0 {
		return nil
	}
	if err := w.writeGroup(); err != nil {
		return fmt.Errorf("write a chunk: %w", err)
	}
	if w.config.Written != nil {
		w.config.Written(w.groupRows)
	}
	w.chunkBytes += int64(w.held)
	w.chunkRows += w.groupRows
	w.held = 0
	w.groupRows = 0
	return nil
}

// Begin starts a chunk unless one has begun, so that Cut makes one even of no rows.
func (w *Writer) Begin() (err error) {
	if w.file != nil {
		return nil
	}
	mode := os.FileMode(0o600)
	if w.config.Lasting {
		mode = 0o666 // The user's umask decides who may read a lake.
	}
	path := filepath.Join(w.config.Scratch, "rows-"+rand.Text()+".parquet")
	if w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return err
	}
	w.buffer.Reset(w.file)
	w.write([]byte(magic))
	return nil
}

func (w *Writer) writeGroup() error {
	if err := w.Begin(); err != nil {
		return err
	}
	entries := make([]value, len(w.Columns))
	total := int64(0)
	workers := stream.New().WithMaxGoroutines(max(w.config.Threads, 1))
	for i, column := range w.Columns {
		encode := func() stream.Callback {
			pages := column.encode(&w.config)
			return func() {
				entry, size := w.writeColumn(pages, column.count, column.physical, w.tree.leaves[i].pathInSchema())
				entries[i] = entry
				total += size
				pages.release()
				column.reset(w.held, w.config.GroupBytes)
			}
		}
		if w.config.Threads > 1 {
			workers.Go(encode)
		} else {
			encode()()
		}
	}
	workers.Wait()
	if w.config.Lasting { // A dictionary gives the group's statistics, so it may hold no earlier group's values.
		w.endDictionaries()
	}
	w.groups = append(w.groups, rowGroup(entries, total, w.groupRows))
	return w.buffer.Flush()
}

func (w *Writer) write(bytes []byte) {
	_, _ = w.buffer.Write(bytes) // the buffer keeps its error for Flush
	w.fileBytes += int64(len(bytes))
}
