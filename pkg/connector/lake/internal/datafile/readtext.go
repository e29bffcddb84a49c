package datafile

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func scanRequest(request connector.Request, listed []ListedFile, options contracts.FileOptions) scan.Request {
	scanning := scan.Request{
		Options: options, Timezone: request.Timezone, ChunkBytes: cmp.Or(request.ChunkBytes, scan.DefaultChunkBytes),
		Parallelism: request.Parallelism, Objects: request.Objects, Scratch: request.Scratch, Keep: request.Keep,
		Exact: IsOwnCSV,
	}
	for _, file := range listed {
		scanning.Files = append(scanning.Files, scan.File(file.NamedObject))
	}
	return scanning
}

// scratchConnection names the store of a scan's temporary chunks. No user's connection can have this name.
const scratchConnection = "(scratch)"

// scanInScratch keeps the scan's chunks out of the object store. The objects that it returns can read them.
func scanInScratch(
	ctx context.Context, request connector.Request, listed []ListedFile, options contracts.FileOptions,
) (scan.Table, objectstore.Objects, error) {
	scanning, kept := scanRequest(request, listed, options), objectstore.NewFolder(request.Scratch)
	scanning.Evidence = request.Evidence
	scanning.Objects.Connect = func(name string) (objectstore.Store, error) {
		if name == scratchConnection {
			return kept, nil
		}
		return request.Objects.Connect(name)
	}
	scanning.Keep = func(ctx context.Context, path string) (contracts.Object, error) {
		entry, err := kept.Move(ctx, rand.Text(), path)
		object := objectstore.ObjectOf(entry)
		object.Connection = scratchConnection
		return object, err
	}
	table, err := scan.Scan(ctx, scanning)
	return table, scanning.Objects, err
}

// fileKey is a column that says which file a row is from.
const fileKey = "millrace: the row's file"

// textChunks scans the files together, so that they share one allowance of rejected rows, and then joins
// each row to its file's partition.
func (x *extraction) textChunks(ctx context.Context, listed []ListedFile) (result connector.Result, err error) {
	options := x.Options
	options.FileColumn = fileKey
	table, objects, err := scanInScratch(ctx, x.request, listed, options)
	if err != nil {
		return result, err
	}
	if err := x.checkTextRows(table, listed); err != nil {
		return result, err
	}
	result.Report = table.Report
	result.Report.Decided.FileColumn = x.Options.FileColumn
	if result.Report.Rejects, err = x.keepRejects(ctx, objects, table.Report.Rejects); err != nil {
		return result, err
	}
	session, err := duck.Open(ctx, duck.Config{
		Scratch: x.request.Scratch, Threads: x.request.Parallelism, Memory: x.request.Memory,
	})
	if err != nil {
		return result, err
	}
	defer func() { _ = session.Close() }()
	selected, err := x.tabulatePaths(ctx, session, listed)
	if err != nil {
		return result, err
	}
	result.Chunks = make([]contracts.Chunk, len(table.Chunks))
	for i, chunk := range table.Chunks {
		relation, err := scan.Open(ctx, objects, table.Schema, table.Chunks[i:i+1], x.request.Scratch)
		if err != nil {
			return result, err
		}
		query := fmt.Sprintf("SELECT %s FROM (%s) AS stored JOIN paths USING (%s)",
			selected, relation.SQL, duck.Ident(fileKey))
		result.Chunks[i], err = x.saveChunk(ctx, session, query, x.request.Scratch+"/"+rand.Text(), chunk.Rows)
		if err != nil {
			return result, err
		}
		x.request.Progress(float64(i+1) / float64(len(table.Chunks)))
	}
	return result, nil
}

// checkTextRows compares the rows with the counts in the files' names, where all have one.
func (x *extraction) checkTextRows(table scan.Table, listed []ListedFile) error {
	var promised int64
	for _, file := range listed {
		rows, own := RowsInName(file.Name)
		promised += rows
		if !own {
			return nil
		}
	}
	if rows := table.Rows() + table.Report.Rejected; rows != promised {
		return miscounted(rows, promised)
	}
	return nil
}

func (x *extraction) keepRejects(
	ctx context.Context, objects objectstore.Objects, rejects *contracts.Object,
) (*contracts.Object, error) {
	if rejects == nil {
		return nil, nil
	}
	path, err := objects.Fetch(ctx, *rejects, x.request.Scratch)
	if err != nil {
		return nil, err
	}
	kept, err := x.request.Keep(ctx, path)
	return &kept, err
}

// tabulatePaths makes the table `paths`, which has each file's constants. It returns the select list for the join of
// that table with the rows.
func (x *extraction) tabulatePaths(ctx context.Context, session *duck.Session, listed []ListedFile) (string, error) {
	columns := contracts.Schema{{Name: fileKey, Type: contracts.Of(contracts.String)}}
	fromPath := x.constants(listed[0])
	var selected []string
	for _, column := range x.schema {
		from := "stored."
		if _, constant := fromPath[column.Name]; constant {
			from = "paths."
			columns = append(columns, column)
		}
		value := from + duck.Ident(column.Name)
		if at := x.stored.Index(column.Name); at >= 0 && x.Partitions.Index(column.Name) >= 0 {
			value = folderValue(value, column, x.stored[at], "stored."+duck.Ident(fileKey))
		}
		selected = append(selected, value+" AS "+duck.Ident(column.Name))
	}
	rows := make([][]*string, len(listed))
	for i, file := range listed {
		constants := x.constants(file)
		constants[fileKey] = &file.Name
		for _, column := range columns {
			rows[i] = append(rows[i], constants[column.Name])
		}
	}
	_, err := session.ExecContext(ctx, "CREATE TABLE paths AS FROM "+valuesTable(columns, rows))
	return strings.Join(selected, ", "), err
}
