package scan

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/textvector"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// maxHeld is the most text that Hold keeps in memory.
const maxHeld = 128 << 20

// Held is a chunk of text in memory. One thread reads it far more quickly than it reads a Relation, and
// fails unless it finds as many rows as the scan did.
type Held struct {
	table  *textvector.Table
	schema contracts.Schema
}

// CanHold reports whether there is exactly one chunk, and Hold can take it.
func CanHold(chunks []contracts.Chunk) bool {
	return len(chunks) == 1 && chunks[0].Text != nil && !chunks[0].Text.Rewritten && chunks[0].Text.Length <= maxHeld
}

// Hold reads a chunk. The caller closes it after the last query, and checks that its object is unchanged.
func Hold(
	ctx context.Context, objects objectstore.Objects, schema contracts.Schema, chunk contracts.Chunk,
) (Held, error) {
	source, err := objects.Open(ctx, chunk.Object, chunk.Text.Offset, chunk.Text.Length)
	if err != nil {
		return Held{}, err
	}
	defer source.Close()
	table, err := textvector.Load(source, schema, chunk)
	return Held{table: table, schema: schema}, err
}

// Offer returns a SELECT like that of a Relation, for the bridge's DuckDB.
func (h Held) Offer(bridge *vector.Bridge) string {
	return selectAs(h.schema, column.Positional) + " FROM " + bridge.Offer(h.table)
}

// Close frees the text.
func (h Held) Close() { h.table.Close() }
