// Package stored reads the data files of a versioned table as its log says: with the table's columns, whatever they
// were when a file was written, and without the rows that have been deleted.
package stored

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// PositionBits is how many of a row id's bits hold the row's position in its file. The others hold the file's Index.
const PositionBits = 40

// RowID is the column of those ids.
var RowID = contracts.Column{Name: contracts.RowIDColumn, Type: contracts.Of(contracts.BigInt)}

// File is a data file.
type File struct {
	tablelog.File
	// Index is its position in Snapshot.Files(nil). Only row ids need it.
	Index int
	// Constants are further columns, as in contracts.Chunk.
	Constants map[string]*string
}

// Reader reads the files of one snapshot. It is safe for concurrent use.
type Reader struct {
	request    connector.Request
	reach      catalog.Reach
	snapshot   tablelog.Snapshot
	definition tablelog.Definition
	// keys has a function that gives the chunk of each file of deleted keys, since many data files share one.
	keys sync.Map
}

// NewReader needs the request's Scratch and Memory. Only Chunk needs its Keep and its Objects.
func NewReader(request connector.Request, reach catalog.Reach, snapshot tablelog.Snapshot) *Reader {
	return &Reader{request: request, reach: reach, snapshot: snapshot, definition: snapshot.Definition()}
}

// Local reads the chunks of Fetch.
var Local = objectstore.Objects{AllowLocal: true}

// Open returns the live rows of files, and counts them. The columns are the table's, or contracts.RowIDColumn. One that
// has another type than in the table is cast, and one that the table lacks is NULL. Remote files are copied to scratch.
func (r *Reader) Open(
	ctx context.Context, files []File, columns contracts.Schema, scratch string,
) (scan.Relation, int64, error) {
	fetched, err := r.Fetch(ctx, files, columns, scratch)
	if err != nil {
		return scan.Relation{}, 0, err
	}
	relation, err := scan.Open(ctx, Local, columns, fetched.Chunks, scratch)
	return relation, fetched.Rows(), err
}

// Fetch is Open, but returns chunks that lie on this machine and last as long as scratch does.
func (r *Reader) Fetch(
	ctx context.Context, files []File, columns contracts.Schema, scratch string,
) (contracts.Manifest, error) {
	chunks := make([]contracts.Chunk, len(files))
	err := parallel.Each(ctx, len(files), parallel.StoreCalls, func(ctx context.Context, i int) error {
		local, err := r.fetch(ctx, files[i].Location, files[i].Bytes, scratch)
		if err == nil {
			chunks[i], err = r.chunk(ctx, opening{Local, local, scratch, objectstore.LocalObject}, files[i], columns)
		}
		return explain(files[i].Location, err)
	})
	chunks = slices.DeleteFunc(chunks, func(chunk contracts.Chunk) bool { return chunk.Rows == 0 })
	return contracts.Manifest{Schema: columns, Chunks: chunks}, err
}

// Chunk returns a file's live rows, which may be none, and leaves the file where it lies.
func (r *Reader) Chunk(ctx context.Context, file File, columns contracts.Schema) (contracts.Chunk, error) {
	object, objects, err := r.locate(file.Location, file.Bytes)
	if err != nil {
		return contracts.Chunk{}, err
	}
	chunk, err := r.chunk(ctx, opening{objects, object, r.request.Scratch, r.request.Keep}, file, columns)
	return chunk, explain(file.Location, err)
}

// locate returns a file's object, and what reads it through the store that Reach gives. A log never names two contents
// alike, so a file is known by its size.
func (r *Reader) locate(location string, size int64) (contracts.Object, objectstore.Objects, error) {
	place, err := r.reach(location)
	connect := func(string) (objectstore.Store, error) { return place.Store, nil }
	object := place.Object(objectstore.Entry{Key: place.Key, Size: size, Version: objectstore.AnyVersion})
	if object.Local && err == nil {
		object.Key = place.Store.Path(objectstore.Entry{Key: place.Key})
	}
	return object, objectstore.Objects{Connect: connect, AllowLocal: true}, err
}

// fetch returns a file as one of this machine.
func (r *Reader) fetch(ctx context.Context, location string, size int64, scratch string) (contracts.Object, error) {
	place, err := r.reach(location)
	if err != nil {
		return contracts.Object{}, err
	}
	object := contracts.Object{Key: place.Key, Size: size, Version: objectstore.AnyVersion}
	inPlace := objectstore.Objects{Own: place.Store, Immutable: func(string) bool { return true }}
	object.Key, err = inPlace.Fetch(ctx, object, scratch)
	object.Local = true
	return object, err
}

func explain(location string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, objectstore.ErrNotFound):
		return fmt.Errorf("a file of this version of the table has gone, as they do in a VACUUM; "+
			"read a later version, or restore the file: %w", err)
	case errors.Is(err, objectstore.ErrChanged), errors.Is(err, parquet.ErrNotParquet):
		return fmt.Errorf("%s is not a Parquet file of the size that the table's log gives; restore it", location)
	default:
		return fmt.Errorf("%s: %w", location, err)
	}
}

// opening is a file that is being made a chunk.
type opening struct {
	objects objectstore.Objects
	object  contracts.Object
	scratch string
	// keep takes over a file that the chunk needs beside its own.
	keep func(ctx context.Context, path string) (contracts.Object, error)
}

func (o opening) layout(ctx context.Context) (parquet.Layout, error) {
	const likelyFooter = 32 << 10
	return parquet.ReadLayout(func(bytes int64) ([]byte, error) {
		tail := make([]byte, max(min(max(bytes, likelyFooter), o.object.Size), 0))
		content, err := o.objects.Open(ctx, o.object, o.object.Size-int64(len(tail)), int64(len(tail)))
		if err != nil {
			return nil, err
		}
		defer content.Close()
		_, err = io.ReadFull(content, tail)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = parquet.ErrNotParquet
		}
		return tail, err
	})
}

func (r *Reader) chunk(ctx context.Context, o opening, file File, columns contracts.Schema) (contracts.Chunk, error) {
	layout, err := o.layout(ctx)
	if err != nil {
		return contracts.Chunk{}, err
	}
	if file.Rows != tablelog.Unknown && file.Rows != layout.Rows {
		return contracts.Chunk{}, fmt.Errorf("it has %d rows, and the table's log says %d; restore it",
			layout.Rows, file.Rows)
	}
	chunk, used, err := r.project(o.object, layout, file, r.definition.Fields, columns)
	if err == nil {
		err = r.checkCalendar(ctx, o, layout, used)
	}
	if err == nil && file.Deletes != "" {
		err = r.removeDeleted(ctx, o, layout, file, &chunk)
	}
	return chunk, err
}

// project returns a chunk of all of a file's rows, with the columns taken from fields of the same names. It also
// returns the file's own columns that those use.
func (r *Reader) project(
	object contracts.Object, layout parquet.Layout, file File, fields []tablelog.Field, columns contracts.Schema,
) (chunk contracts.Chunk, used []parquet.Element, err error) {
	m := matcher{byID: r.definition.ByID}
	positions, err := m.find(fields, layout.Columns)
	if err != nil {
		return chunk, nil, err
	}
	view := &contracts.FileView{Layout: layout.Digest, Width: len(layout.Columns), Columns: map[string]string{}}
	chunk = contracts.Chunk{Object: object, Rows: layout.Rows, Constants: map[string]*string{}, View: view}
	isPlain := !slices.ContainsFunc(layout.Columns, hidesVirtualColumn)
	named := tablelog.Definition{Fields: fields}.Schema()
	for _, column := range columns {
		at := named.Index(column.Name)
		if at < 0 {
			chunk.Constants[column.Name] = file.Constants[column.Name]
			continue
		}
		field := fields[at]
		value, isConstant := PartitionValue(file.File, field.Name)
		if !isConstant {
			value = field.Absent
		}
		if isConstant || positions[at] < 0 {
			chunk.Constants[column.Name] = Castable(value, field.Type)
			continue
		}
		element, name := layout.Columns[positions[at]], contracts.StoredColumn(positions[at])
		if view.Columns[column.Name], err = m.read(name, element, field, 0); err != nil {
			return chunk, nil, err
		}
		isPlain = isPlain && view.Columns[column.Name] == name && isOnlyNamed(column.Name, element, layout.Columns)
		used = append(used, element)
	}
	if columns.Index(contracts.RowIDColumn) >= 0 {
		view.Numbered = contracts.RowIDColumn
		chunk.Constants[view.Numbered] = new(strconv.FormatInt(int64(file.Index)<<PositionBits, 10))
	}
	if isPlain {
		view.Width = 0
		view.Columns = nil
	}
	return chunk, used, nil
}

// hidesVirtualColumn reports whether a column has a name under which DuckDB would tell where a row lies.
func hidesVirtualColumn(element parquet.Element) bool {
	return strings.EqualFold(element.Name, "file_row_number") || strings.EqualFold(element.Name, "file_index")
}

// isOnlyNamed reports whether DuckDB, which ignores case, finds the element by the name.
func isOnlyNamed(name string, element parquet.Element, all []parquet.Element) bool {
	return element.Name == name && !slices.ContainsFunc(all, func(other parquet.Element) bool {
		return other.Name != name && strings.EqualFold(other.Name, name)
	})
}

// checkCalendar refuses old dates that Spark has stored shifted. Only a file with Spark's marks is looked into.
func (r *Reader) checkCalendar(ctx context.Context, o opening, layout parquet.Layout, used []parquet.Element) error {
	const mark = "org.apache.spark."
	_, hasLegacyTimes := layout.Properties[mark+"legacyDateTime"]
	_, hasLegacyInt96 := layout.Properties[mark+"legacyINT96"]
	version, isSparks := layout.Properties[mark+"version"]
	if !hasLegacyTimes && !hasLegacyInt96 && (!isSparks || version >= "3.1") {
		return nil
	}
	var columns contracts.Schema
	for _, element := range used {
		if hasTimes(element) {
			columns = append(columns, contracts.Column{Name: element.Name})
		}
	}
	if len(columns) == 0 {
		return nil
	}
	files := []scan.File{{Name: "its calendar", Object: o.object}}
	request := scan.Request{Files: files, Objects: o.objects, Scratch: o.scratch, Parallelism: 1}
	return scan.CheckCalendar(ctx, request, columns)
}

func hasTimes(element parquet.Element) bool {
	isTime := element.Type.Kind == contracts.Date || isTimestamp(element.Type)
	return isTime || slices.ContainsFunc(element.Children, hasTimes)
}
