// Package parquet writes Parquet chunks, from single values, from batches or from DuckDB's vectors. It uses only the
// format's plainest forms, and encodes them itself because Arrow's writer and DuckDB's each take several times as long.
package parquet

import (
	"bufio"
	"errors"
	"fmt"
	"os"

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
	page, compressed     []byte          // room to build a page in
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
	return w
}

// EndRow ends a row, after each column has been given a value.
func (w *Writer) EndRow() error { return w.endRows(1) }

func (w *Writer) endRows(count int) error {
	w.groupRows += int64(count)
	switch {
	case w.config.ChunkBytes > 0 && w.chunkBytes+int64(w.held) >= w.config.ChunkBytes:
		return w.Cut()
	case w.held >= w.config.GroupBytes:
		return w.flush()
	default:
		return nil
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
	for _, column := range w.Columns {
		*column = Column{scalar: column.scalar, physical: column.physical, array: column.array, held: column.held}
	}
	w.held = 0
	w.groupRows = 0
	w.endChunk()
	return err
}

func (w *Writer) endChunk() {
	for _, column := range w.Columns {
		column.dictionary = nil
		column.tooManyDistinct = false
	}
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
	if w.file, err = os.CreateTemp(w.config.Scratch, "rows-*.parquet"); err != nil {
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
	for i, column := range w.Columns {
		entry, size := w.writeColumn(column, w.tree.leaves[i])
		entries[i] = entry
		total += size
		column.reset()
	}
	w.groups = append(w.groups, rowGroup(entries, total, w.groupRows))
	return w.buffer.Flush()
}

func (w *Writer) write(bytes []byte) {
	_, _ = w.buffer.Write(bytes) // the buffer keeps its error for Flush
	w.fileBytes += int64(len(bytes))
}
