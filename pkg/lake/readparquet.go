package lake

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/engine"
	"github.com/millrace-etl/millrace/pkg/files"
)

// Small files share a chunk, since each chunk costs a task.
const (
	defaultChunkBytes = 32 << 20 // as text
	maxFilesInChunk   = 200
)

// parquetChunks leaves each large file where it lies, and merges the small ones.
func (x *extraction) parquetChunks(ctx context.Context) ([]contracts.Chunk, error) {
	stored, err := contracts.ParseSchema(x.Options.Schema)
	if err != nil {
		return nil, err
	}
	batches := x.batches()
	chunks := make([][]contracts.Chunk, len(batches))
	var done atomic.Int64
	err = each(ctx, len(batches), x.request.Parallelism, func(ctx context.Context, i int) (err error) {
		for _, file := range batches[i] {
			found, err := x.fileChunks(ctx, file, stored)
			if err != nil {
				return err
			}
			chunks[i] = append(chunks[i], found...)
		}
		if len(batches[i]) > 1 && len(chunks[i]) > 1 {
			chunks[i], err = x.merge(ctx, chunks[i])
		}
		x.request.Progress(float64(done.Add(1)) / float64(len(batches)))
		return err
	})
	return slices.Concat(chunks...), err
}

func (x *extraction) batches() (batches [][]listedFile) {
	limit := cmp.Or(x.request.ChunkBytes, defaultChunkBytes) / parquetToText
	var room int64
	for _, file := range x.Files {
		size := file.Object.Size
		if size > limit/4 {
			batches, room = append(batches, []listedFile{file}), 0
			continue
		}
		if size >= room || len(batches[len(batches)-1]) == maxFilesInChunk {
			batches, room = append(batches, nil), limit
		}
		batches[len(batches)-1], room = append(batches[len(batches)-1], file), room-size
	}
	return batches
}

// fileChunks makes a file's rows readable in the table's types. Only another program's file needs opening.
func (x *extraction) fileChunks(ctx context.Context, file listedFile, stored contracts.Schema) ([]contracts.Chunk, error) {
	constants := x.constants(file)
	if rows, own := ownRows(file.Name); own && x.Defined {
		return []contracts.Chunk{{Object: file.Object, Rows: rows, Constants: constants}}, x.request.Objects.Check(ctx, file.Object)
	}
	scan := scanRequest(x.request, []listedFile{file}, contracts.FileOptions{Format: parquet})
	table, err := files.Scan(ctx, scan)
	if err != nil {
		return nil, err
	}
	if added := without(without(table.Schema, stored), x.Partitions); len(added) > 0 && x.request.Read.Schema == "" {
		return nil, fmt.Errorf("%s has columns that other files of the table lack; name those you want, as in `schema: %q`",
			file.Name, slices.Concat(stored, added).DDL())
	}
	for _, column := range without(stored, x.Partitions) {
		if at := table.Schema.Index(column.Name); at < 0 {
			constants[column.Name] = nil
		} else if !table.Schema[at].Type.Equal(column.Type) && x.schema.Index(column.Name) >= 0 {
			scan.Options.Schema = x.Options.Schema
		}
	}
	if scan.Options.Schema != "" {
		table, err = files.Scan(ctx, scan)
	}
	for i := range table.Chunks {
		table.Chunks[i].Constants = constants
	}
	return table.Chunks, err
}

func (x *extraction) merge(ctx context.Context, chunks []contracts.Chunk) ([]contracts.Chunk, error) {
	scratch, err := os.MkdirTemp(x.request.Scratch, "merge-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	relation, err := files.Open(ctx, x.request.Objects, x.schema, chunks, scratch)
	if err != nil {
		return nil, err
	}
	session, err := engine.Open(ctx, engine.Config{Scratch: x.request.Scratch, Inputs: relation.Paths, Threads: 1})
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()
	merged, err := x.saveChunk(ctx, session, relation.SQL, scratch+".parquet", contracts.Manifest{Chunks: chunks}.Rows())
	for _, chunk := range chunks {
		err = cmp.Or(x.request.Objects.Check(ctx, chunk.Object), err)
	}
	return []contracts.Chunk{merged}, err
}
