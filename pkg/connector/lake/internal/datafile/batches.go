package datafile

import (
	"cmp"
	"context"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

const maxFilesInChunk = 200

// batches groups the files that will make one chunk. Small files share a chunk, since each chunk costs a task.
func (x *extraction) batches(listed []ListedFile) (batches [][]ListedFile) {
	limit := cmp.Or(x.request.ChunkBytes, scan.DefaultChunkBytes)
	if x.Parquet {
		limit /= parquetToText
	}
	var room int64
	for _, file := range listed {
		size := file.Object.Size
		if size > limit/4 {
			batches = append(batches, []ListedFile{file})
			room = 0
			continue
		}
		if size >= room || len(batches[len(batches)-1]) == maxFilesInChunk {
			batches = append(batches, nil)
			room = limit
		}
		last := len(batches) - 1
		batches[last] = append(batches[last], file)
		room -= size
	}
	return batches
}

// merge makes one chunk of a relation over the chunks.
func (x *extraction) merge(
	ctx context.Context, chunks []contracts.Chunk, open func(scratch string) (scan.Relation, error),
) ([]contracts.Chunk, error) {
	scratch, err := os.MkdirTemp(x.request.Scratch, "merge-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	relation, err := open(scratch)
	if err != nil {
		return nil, err
	}
	session, err := duck.Open(ctx, duck.Config{Scratch: x.request.Scratch, Inputs: relation.Paths, Threads: 1})
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()
	merged, err := x.saveChunk(ctx, session, relation.SQL, scratch+".parquet", contracts.Manifest{Chunks: chunks}.Rows())
	for _, chunk := range chunks {
		// A file that has changed explains any other failure, so its error comes first.
		if changed := x.request.Objects.Check(ctx, chunk.Object); changed != nil {
			err = changed
		}
	}
	return []contracts.Chunk{merged}, err
}
