package execute

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// ChunkCells is the size of the chunks that a result is cut into: about 32 MiB of text.
const ChunkCells = 4 << 20

// Cut runs the query to its end, spilling to disk what memory cannot take, and gives keep its rows as
// Parquet files, in order.
func (w *Workspace) Cut(
	ctx context.Context, q compile.Compiled, keep func(context.Context, string) (contracts.Object, error),
) (contracts.Manifest, error) {
	manifest := contracts.Manifest{Schema: q.Schema}
	rows, err := w.exec(ctx, q, duck.HoldResult(q.SQL, len(q.Schema)))
	if err != nil {
		return manifest, err
	}
	piece := compile.Compiled{Dialect: contracts.DuckDB}
	path := filepath.Join(w.scratch, "piece.parquet")
	piece.Schema = q.Schema
	for sql, count := range duck.ResultPieces(rows, int64(max(1, ChunkCells/len(q.Schema)))) {
		chunk := contracts.Chunk{Rows: count}
		piece.SQL = sql
		saved, err := w.write(ctx, piece, path)
		if err != nil {
			return manifest, cmp.Or(w.bridge.Failure(), piece.Explain(err))
		}
		if saved != chunk.Rows {
			return manifest, fmt.Errorf("saved %d of %d rows from row %d", saved, chunk.Rows, manifest.Rows())
		}
		if chunk.Object, err = keep(ctx, path); err != nil {
			return manifest, err
		}
		manifest.Chunks = append(manifest.Chunks, chunk)
	}
	return manifest, nil
}
