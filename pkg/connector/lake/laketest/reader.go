package laketest

import (
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func readerOf(holder objectstore.Store) connectortest.Reader {
	return connectortest.Reader{
		Source: locate.Tables{},
		Read:   contracts.Read{Connection: "lake", Path: "t"},
		Adjust: func(request *connector.Request) {
			request.Objects.Connect = func(string) (objectstore.Store, error) { return holder, nil }
		},
	}
}

// Changing is Target with the table's reader.
func (l Lake) Changing() connectortest.Changing {
	tg := l.Target()
	tg.Write.Connection = "lake"
	return connectortest.Changing{Target: tg, Reader: readerOf(l.Store)}
}

// readerSetup partitions a small table by its last column, and appends a large one in pieces.
func readerSetup(newStore func(*testing.T) objectstore.Store, format string) connectortest.Setup {
	const rowsInPiece = 7000
	return connectortest.Setup{
		Missing: func(t *testing.T) connectortest.Reader { return readerOf(newStore(t)) },
		Holding: func(t *testing.T, table connectortest.Table) connectortest.Reader {
			l, schema := Lake{t, newStore(t)}, table.Schema
			write := func(chunks ...string) {
				load := l.Load(contracts.Append, schema.DDL(), "", chunks...)
				load.Write.Format = format
				if len(table.Rows) < rowsInPiece {
					load.Write.PartitionBy = schema.Names()[len(schema)-1:]
				}
				load.Run()
			}
			write()
			for rows := range slices.Chunk(table.Rows, rowsInPiece) {
				write("VALUES " + connectortest.Table{Schema: schema, Rows: rows}.Values(duck.Literal))
			}
			return readerOf(l.Store)
		},
	}
}

// RunRoundTrip reads back every type that a file format holds. The table of edge values has a partition column of each
// type that can be one, except for instants, whose edges are outside the years that a folder's name can have.
func RunRoundTrip(t *testing.T, store objectstore.Store, formatName string) {
	format, _ := datafile.FormatNamed(formatName)
	tg := Lake{t, store}.Target()
	tg.Write.Format = formatName
	tg.Holds = format.Holds
	tg.Write.PartitionBy = []string{"day", "wall", "text", "flag", "tiny", "small", "big", "money"}
	connectortest.RunRoundTrip(t, tg, readerOf(store))
}
