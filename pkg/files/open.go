package files

import (
	"context"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/engine"
	"github.com/millrace-etl/millrace/pkg/files/internal/parquet"
	"github.com/millrace-etl/millrace/pkg/store"
)

// Relation is a query that DuckDB can run once its session may open Paths.
type Relation struct {
	// SQL is a SELECT of the schema's columns, in the types of engine.TypeName, in the chunks' order.
	SQL   string
	Paths []string
}

// Open makes chunks readable, text or Parquet, copying into scratch what it must. With no chunks the
// relation is empty. Afterwards the caller checks that the chunks' objects are unchanged.
func Open(ctx context.Context, objects store.Objects, schema contracts.Schema, chunks []contracts.Chunk, scratch string) (Relation, error) {
	var relation Relation
	columns := make([]string, len(schema))
	for i, column := range schema {
		value := engine.Ident(column.Name)
		if len(chunks) == 0 {
			value = "NULL"
		}
		columns[i] = "CAST(" + value + " AS " + engine.TypeName(column.Type) + ") AS " + engine.Ident(column.Name)
	}
	if len(chunks) == 0 {
		return Relation{SQL: "SELECT " + strings.Join(columns, ", ") + " WHERE false"}, nil
	}
	for _, chunk := range chunks {
		path, err := objects.Fetch(ctx, chunk.Object, scratch)
		if err != nil {
			return relation, err
		}
		relation.Paths = append(relation.Paths, path)
	}
	relation.SQL = "SELECT " + strings.Join(columns, ", ") + " FROM " + parquet.From(relation.Paths...)
	return relation, nil
}
