package scan

import (
	"context"
	"os"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// A file past either limit is too much for one task to load as it is.
const (
	maxLoadableBytes = 4 * DefaultChunkBytes
	maxLoadableRows  = 1 << 20 // in a row group
)

// makeLoadable replaces a user's Parquet file by a copy that a sink can take, if it is in Millrace's own types.
// That spares encoding its rows again. The copy cannot change while it is loaded.
func makeLoadable(ctx context.Context, request Request, schema contracts.Schema, chunk *contracts.Chunk) error {
	if chunk.Object.Size > maxLoadableBytes {
		return nil
	}
	path, err := request.Objects.Copy(ctx, chunk.Object, 0, chunk.Object.Size, request.Scratch)
	if err != nil {
		return err
	}
	if err := request.Objects.Check(ctx, chunk.Object); err != nil {
		return err
	}
	if !isLoadable(ctx, path, schema) {
		return os.Remove(path)
	}
	chunk.Loadable = true
	chunk.Object, err = request.Keep(ctx, path)
	return err
}

// isLoadable reads every value, so that a damaged file is left to the transform, whose error names it.
func isLoadable(ctx context.Context, path string, schema contracts.Schema) bool {
	file, err := parquet.OpenFile(path)
	if err != nil {
		return false
	}
	defer file.Close()
	matches := func(stored *parquet.Node, column contracts.Column) bool {
		return len(stored.Children) == 0 && stored.Name == column.Name && stored.Type.Equal(column.Type)
	}
	if !slices.EqualFunc(file.Columns, schema, matches) {
		return false
	}
	var values parquet.Values
	for group, rows := range file.Groups {
		for _, column := range file.Columns {
			if rows > maxLoadableRows || ctx.Err() != nil || file.Read(group, column, &values) != nil {
				return false
			}
		}
	}
	return true
}
