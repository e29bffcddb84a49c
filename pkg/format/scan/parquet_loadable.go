package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// A row group past either limit is too much for one task to load as it is.
const (
	maxLoadableBytes = 4 * DefaultChunkBytes
	maxLoadableRows  = 1 << 20
)

// LoadableChunks cuts a user's Parquet file between its row groups, into copies that a sink can take. That spares
// encoding its rows again, and the copies cannot change while they are loaded. A file that is not in Millrace's own
// types stays the one chunk that it is.
func LoadableChunks(
	ctx context.Context, request Request, schema contracts.Schema, whole contracts.Chunk,
) ([]contracts.Chunk, error) {
	scratch, err := os.MkdirTemp(request.Scratch, "pieces-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	path, err := request.Objects.Fetch(ctx, whole.Object, scratch)
	if err != nil {
		return nil, err
	}
	// A sink reads a piece group by group, so it can be larger than a chunk of text, and fewer cost less.
	pieceBytes := 2 * cmp.Or(request.ChunkBytes, DefaultChunkBytes)
	// Keep may leave a file where it is, so the pieces lie outside the folder.
	pieces, err := splitParquet(path, scratch, schema, pieceBytes)
	if err == nil {
		err = readPieces(ctx, pieces, cmp.Or(request.Parallelism, runtime.GOMAXPROCS(0)))
	}
	if err := cmp.Or(request.Objects.Check(ctx, whole.Object), err); err != nil {
		for _, piece := range pieces {
			_ = os.Remove(piece.path) // It lies in scratch.
		}
		if errors.Is(err, parquet.ErrUnreadable) {
			return []contracts.Chunk{whole}, nil
		}
		return nil, err
	}
	chunks := make([]contracts.Chunk, len(pieces))
	for i, piece := range pieces {
		chunks[i] = contracts.Chunk{Rows: piece.rows, Loadable: true}
		if chunks[i].Object, err = request.Keep(ctx, piece.path); err != nil {
			return nil, err
		}
	}
	return chunks, nil
}

type piece struct {
	path string
	rows int64
}

// splitParquet saves runs of row groups that have about pieceBytes each, under names that start with the prefix.
func splitParquet(path, prefix string, schema contracts.Schema, pieceBytes int64) (pieces []piece, err error) {
	file, err := parquet.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	matches := func(stored *parquet.Node, column contracts.Column) bool {
		return len(stored.Children) == 0 && stored.Name == column.Name && stored.Type.Equal(column.Type)
	}
	if !slices.EqualFunc(file.Columns, schema, matches) {
		return nil, parquet.ErrUnreadable
	}
	var first int
	var rows, bytes int64
	for group, count := range file.Groups {
		if count > maxLoadableRows || file.GroupBytes(group) > maxLoadableBytes {
			return pieces, parquet.ErrUnreadable
		}
		rows += int64(count)
		bytes += file.GroupBytes(group)
		if rows == 0 || bytes < pieceBytes && group < len(file.Groups)-1 {
			continue
		}
		next := piece{path: fmt.Sprintf("%s-%d.parquet", prefix, len(pieces)), rows: rows}
		pieces = append(pieces, next)
		if err := file.SaveGroups(first, group+1, next.path); err != nil {
			return pieces, err
		}
		first = group + 1
		rows = 0
		bytes = 0
	}
	return pieces, nil
}

// readPieces reads every value, so that a damaged file is left to the transform, whose error names it.
func readPieces(ctx context.Context, pieces []piece, parallelism int) error {
	rooms := make(chan *parquet.Values, parallelism)
	for range parallelism {
		rooms <- new(parquet.Values)
	}
	calls := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError().WithMaxGoroutines(parallelism)
	for _, piece := range pieces {
		calls.Go(func(ctx context.Context) error {
			values := <-rooms
			defer func() { rooms <- values }()
			return piece.read(ctx, values)
		})
	}
	return calls.Wait()
}

func (p piece) read(ctx context.Context, into *parquet.Values) error {
	file, err := parquet.OpenFile(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	for group := range file.Groups {
		for _, column := range file.Columns {
			if err := cmp.Or(context.Cause(ctx), file.Read(group, column, into)); err != nil {
				return err
			}
		}
	}
	return nil
}
