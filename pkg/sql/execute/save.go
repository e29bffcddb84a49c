package execute

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// groupBytes is about how much of a result is held before it is written.
const groupBytes = 16 << 20

// Save writes the query's rows as one Parquet file in scratch, and counts them.
func (w *Workspace) Save(ctx context.Context, q compile.Compiled, path string) (int64, error) {
	if err := w.prepare(ctx, q); err != nil {
		return 0, err
	}
	rows, err := w.write(ctx, q, path)
	return rows, w.finalError(ctx, q.Explain(err))
}

func (w *Workspace) newWriter(schema contracts.Schema, limit int64, keep func(string, int64) error) *parquet.Writer {
	return parquet.NewWriter(parquet.Config{
		Schema: schema, Scratch: w.scratch, GroupBytes: groupBytes, ChunkBytes: limit, Compress: w.objects.IsRemote(),
		Keep: keep,
	})
}

func (w *Workspace) write(ctx context.Context, q compile.Compiled, path string) (rows int64, err error) {
	if !parquet.TakesVectors(q.Schema) {
		if err := parquet.CheckNesting(q.Schema); err != nil {
			return 0, err
		}
		compression := duck.Uncompressed
		if w.objects.IsRemote() {
			compression = duck.LZ4
		}
		statement := duck.CopyToChunk(duck.Named(q.SQL, q.Schema.Names()), path, compression)
		err = w.session.QueryRowContext(ctx, statement).Scan(&rows)
		return rows, err
	}
	writer := w.newWriter(q.Schema, 0, func(written string, _ int64) error { return os.Rename(written, path) })
	defer writer.Close()
	if err := writer.Begin(); err != nil {
		return 0, err
	}
	if w.threads == 1 {
		rows, err = w.bridge.Pass(ctx, withDeclaredTypes(q), writer.AddVectors)
	} else {
		rows, err = w.bridge.Copy(ctx, withDeclaredTypes(q), duck.Literal(path), writer.AddVectors)
	}
	if err != nil {
		return 0, err
	}
	return rows, writer.Cut()
}

// withDeclaredTypes casts each column to its declared type, because the Parquet writer reads DuckDB's memory by that
// type.
func withDeclaredTypes(q compile.Compiled) string {
	columns := make([]string, len(q.Schema))
	for i, column := range q.Schema {
		columns[i] = fmt.Sprintf("CAST(#%d AS %s) AS c%[1]d", i+1, duck.TypeName(column.Type))
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM (" + q.SQL + "\n)"
}
