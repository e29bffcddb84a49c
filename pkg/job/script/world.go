// Package script gives the statements of a Spark SQL script their meaning. A session turns them into batches of steps,
// and changes nothing itself.
package script

import (
	"context"
	"net/url"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/upkeep"
)

// World is what a session may ask of the process that runs it, apart from the catalog. No call changes anything.
type World interface {
	// IsConnection reports whether a name is that of a connection that holds tables.
	IsConnection(name string) (bool, error)
	// Names lists the tables in a database of such a connection, or its databases if none is given.
	Names(ctx context.Context, connection, database string) ([]string, error)
	// OtherCatalog opens a connection that is a catalog, and returns nil for any other name.
	OtherCatalog(connection string) (catalog.Catalog, error)
	// ConnectionFor returns the connection through which a catalog's URL is reached.
	ConnectionFor(location *url.URL) (string, error)
	// Complete adds what its log says to a versioned table, or fails with catalog.ErrNoTable if it has none.
	Complete(ctx context.Context, table contracts.CatalogTable) (contracts.CatalogTable, error)
	// Partitions lists those of a versioned table's files.
	Partitions(ctx context.Context, table contracts.CatalogTable, timezone string) ([]named.Partition, error)
	// Inspect opens a versioned table for questions about its versions and its files.
	Inspect(table contracts.CatalogTable) (upkeep.Inspector, error)
	// Describe returns the columns of a read step's source, with a Deferred.
	Describe(ctx context.Context, read contracts.Read, timezone string) (contracts.Manifest, error)
	// Rows calls each with the rows of a batch's result, in order. Its columns must be strings; nil is NULL.
	Rows(ctx context.Context, result contracts.Output, each func(cells []*string) error) error
	// Print adds a line to the script's output.
	Print(line string) error
	// Answer takes the rows of a statement such as SHOW, in the place of Print, if the session is Tabular.
	Answer(schema contracts.Schema, rows [][]*string) error
}
