package sparkfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile/internal/codec"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile/internal/encode"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile/internal/options"
)

// Writer writes rows as files with the bytes that Spark writes. It is safe for concurrent use.
type Writer struct {
	options *options.Options
	columns contracts.Schema
	zone    string
	codec   codec.Codec
}

// NewWriter refuses what cannot be written. columns are those in the files, and timezone is the session's.
func NewWriter(storage contracts.Storage, columns contracts.Schema, timezone string) (w *Writer, err error) {
	w = &Writer{columns: columns}
	if w.options, w.zone, err = parseStorage(storage, timezone); err != nil {
		return nil, err
	}
	if w.codec, err = codec.ForWriting(w.options.Compression); err != nil {
		return nil, err
	}
	if err := CheckColumns(storage, columns); err != nil {
		return nil, err
	}
	hasOddKeys := func(t contracts.Type) bool {
		return t.Key != nil && (isNested(*t.Key) || t.Key.Kind == contracts.Binary)
	}
	if storage.Format == contracts.JSONFiles && contains(contracts.StructOf(columns...), hasOddKeys) {
		return nil, errors.New("JSON cannot hold a map whose keys are nested or binary; use map_entries")
	}
	_, err = encode.New(w.options, columns, w.zone)
	return w, err
}

var extensions = map[contracts.StorageFormat]string{
	contracts.CSVFiles: ".csv", contracts.JSONFiles: ".json", contracts.TextFiles: ".txt",
}

// Extension is what Spark ends the files' names with, such as .csv.gz. Hive's text has none.
func (w *Writer) Extension() string { return extensions[w.options.Format] + w.codec.Extension }

// MaxRecordsSetting is Spark's setting for the most rows of a file.
const MaxRecordsSetting = "spark.sql.files.maxRecordsPerFile"

// Output says where files go.
type Output struct {
	Folder string
	// FileBytes, unless 0, starts a group's next file once one has that much text.
	FileBytes int64
	// FileRows, unless 0, does so once one has that many rows.
	FileRows int64
}

// WrittenFile is a new file in Output.Folder.
type WrittenFile struct {
	Path  string
	Group int
	Rows  int64
}

// Written is what Write made.
type Written struct {
	// Files are in the order of their first rows.
	Files []WrittenFile
	// Notes tell of values that Spark's format changes.
	Notes []string
}

// Write saves the rows of a query in their order. The query gives the writer's columns by position, and then an
// integer: rows share a file only if they have the same. With no rows, Write makes one file of group 0.
func (w *Writer) Write(ctx context.Context, session *duck.Session, query string, to Output) (Written, error) {
	encoder, err := encode.New(w.options, w.columns, w.zone)
	if err != nil {
		return Written{}, err
	}
	s := &spool{Output: to, encoder: encoder, open: map[int32]*openFile{}}
	if s.header, err = encoder.Header(); err != nil {
		return Written{}, err
	}
	bridge, err := session.Bridge()
	if err != nil {
		return Written{}, err
	}
	if err := bridge.Stream(ctx, w.typed(query), s.add); err != nil {
		return Written{}, cmp.Or(bridge.Failure(), context.Cause(ctx), err)
	}
	if len(s.files) == 0 {
		s.start(0)
	}
	if err := s.flushAll(); err != nil {
		return Written{}, err
	}
	written := Written{Notes: encoder.Notes()}
	for _, file := range s.files {
		if err := w.compress(ctx, &file.WrittenFile); err != nil {
			return Written{}, err
		}
		written.Files = append(written.Files, file.WrittenFile)
	}
	return written, nil
}

// typed casts a query's columns, as the encoder reads DuckDB's memory by their types.
func (w *Writer) typed(query string) string {
	var casts []string
	for i, column := range slices.Concat(w.columns, contracts.Schema{{Type: contracts.Of(contracts.Int)}}) {
		casts = append(casts, fmt.Sprintf("CAST(#%d AS %s) AS c%[1]d", i+1, duck.TypeName(column.Type)))
	}
	return "SELECT " + strings.Join(casts, ", ") + " FROM (" + query + ")"
}

// compress replaces a file with its compressed form. That comes last so that a write of many groups needs only one
// compressor at a time.
func (w *Writer) compress(ctx context.Context, file *WrittenFile) error {
	if w.codec.NewWriter == nil {
		return nil
	}
	plain, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer plain.Close()
	file.Path += w.codec.Extension
	stored, err := os.Create(file.Path)
	if err != nil {
		return err
	}
	compressor := w.codec.NewWriter(stored)
	_, err = io.Copy(compressor, plain)
	return errors.Join(err, compressor.Close(), stored.Close(), os.Remove(plain.Name()), context.Cause(ctx))
}

// spool gathers the lines of each group, and appends them to its file now and then. No file stays open.
type spool struct {
	Output
	encoder *encode.Encoder
	header  []byte
	files   []*openFile
	open    map[int32]*openFile
	held    int // bytes in all the files' buffers
}

type openFile struct {
	WrittenFile
	buffer []byte
	size   int64
}

// These bound the text in memory: of one file, and of all.
const (
	fileBufferBytes = 256 << 10
	maxHeldBytes    = 32 << 20
)

func (s *spool) start(group int32) *openFile {
	file := &openFile{WrittenFile: WrittenFile{Group: int(group)}, buffer: slices.Clone(s.header)}
	s.held += len(s.header)
	s.open[group] = file
	s.files = append(s.files, file)
	return file
}

// add is a vector.Sink.
func (s *spool) add(vectors []vector.Vector, rows int) (err error) {
	s.encoder.Bind(vectors, rows)
	var file *openFile
	for row, group := range vector.Values[int32](&vectors[len(vectors)-1], rows) {
		if file == nil || file.Group != int(group) {
			file = s.open[group]
		}
		if file == nil || s.FileBytes > 0 && file.size >= s.FileBytes || s.FileRows > 0 && file.Rows >= s.FileRows {
			file = s.start(group)
		}
		before := len(file.buffer)
		if file.buffer, err = s.encoder.Append(file.buffer, row); err != nil {
			return err
		}
		file.Rows++
		file.size += int64(len(file.buffer) - before)
		s.held += len(file.buffer) - before
		switch {
		case s.held >= maxHeldBytes:
			err = s.flushAll()
		case len(file.buffer) >= fileBufferBytes:
			err = s.flush(file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) flushAll() error {
	for _, file := range s.files {
		if len(file.buffer) == 0 && file.Path != "" {
			continue
		}
		if err := s.flush(file); err != nil {
			return err
		}
		file.buffer = nil
	}
	return nil
}

func (s *spool) flush(file *openFile) (err error) {
	var stored *os.File
	if file.Path == "" {
		stored, err = os.CreateTemp(s.Folder, "text-")
	} else {
		stored, err = os.OpenFile(file.Path, os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		return err
	}
	file.Path = stored.Name()
	_, err = stored.Write(file.buffer)
	s.held -= len(file.buffer)
	file.buffer = file.buffer[:0]
	if len(s.files) > maxHeldBytes/fileBufferBytes { // So many buffers may not all be kept for reuse.
		file.buffer = nil
	}
	return errors.Join(err, stored.Chmod(0o644), stored.Close())
}
