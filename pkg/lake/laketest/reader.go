package laketest

import (
	"context"
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/engine"
	"github.com/millrace-etl/millrace/pkg/extract"
	"github.com/millrace-etl/millrace/pkg/extract/extracttest"
	"github.com/millrace-etl/millrace/pkg/lake"
	"github.com/millrace-etl/millrace/pkg/source"
	"github.com/millrace-etl/millrace/pkg/store"
)

// listed finds a table's files before it describes them, as the reader service does.
type listed struct{ lake.Source }

func (listed) Describe(ctx context.Context, request extract.Request) (contracts.Manifest, error) {
	found, err := source.Stored(ctx, request.Objects, request.Read)
	if err != nil {
		return contracts.Manifest{}, err
	}
	table, err := source.Scan(ctx, nil, request, found)
	return table.Manifest, err
}

func readerOf(holder store.Store) extracttest.Reader {
	return extracttest.Reader{Source: listed{}, Read: contracts.Read{Connection: "lake", Path: "t"}, Adjust: func(request *extract.Request) {
		request.Objects.Connect = func(string) (store.Store, error) { return holder, nil }
	}}
}

// readerSetup partitions a small table by its last column, and appends a large one in pieces.
func readerSetup(newStore func(*testing.T) store.Store, format string) extracttest.Setup {
	const rowsInPiece = 7000
	return extracttest.Setup{
		Missing: func(t *testing.T) extracttest.Reader { return readerOf(newStore(t)) },
		Holding: func(t *testing.T, table extracttest.Table) extracttest.Reader {
			l, schema := Lake{t, newStore(t)}, table.Schema
			write := func(chunks ...string) {
				load := l.Load(contracts.Append, schema.DDL(), "", chunks...)
				if load.Write.Format = format; len(table.Rows) < rowsInPiece {
					load.Write.PartitionBy = schema.Names()[len(schema)-1:]
				}
				load.Run()
			}
			write()
			for rows := range slices.Chunk(table.Rows, rowsInPiece) {
				write("VALUES " + extracttest.Table{Schema: schema, Rows: rows}.Values(engine.Literal))
			}
			return readerOf(l.Store)
		},
	}
}
