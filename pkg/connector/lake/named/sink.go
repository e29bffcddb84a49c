package named

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
)

// NewSink writes the versioned tables of catalogs, and leaves their other tables to the plain sink.
func NewSink(world commit.World, plain connector.Sink) connector.Sink {
	return connector.Routed(func(ctx context.Context, load connector.Load) (connector.Sink, error) {
		table, err := tableOf(ctx, world, load.Write)
		if err != nil || !table.Versioned() {
			return plain, err
		}
		return sink.New(func(ctx context.Context, load connector.Load) (versioned.Table, error) {
			if insert := load.Write.Insert; insert != nil && insert.Target != nil {
				return OpenCurrent(ctx, world, table)
			}
			return openOrNew(ctx, world, table, load.ID)
		}), nil
	})
}

// IsVersioned reports whether the table that a write names is a versioned one, or is to be created as one.
func IsVersioned(ctx context.Context, world commit.World, write contracts.Write) (bool, error) {
	table, err := tableOf(ctx, world, write)
	return table.Versioned(), err
}

// tableOf returns the table that a write names, or as much as the write says of one that it is to create.
func tableOf(ctx context.Context, world commit.World, write contracts.Write) (contracts.CatalogTable, error) {
	if insert := write.Insert; insert != nil && cmp.Or(insert.Target, insert.Create) != nil {
		return *cmp.Or(insert.Target, insert.Create), nil
	}
	wanted := In(write.Connection, contracts.CatalogTable{Kind: contracts.ManagedTable})
	var err error
	if wanted.TableName, err = ParseName(write.Table); err != nil {
		return wanted, err
	}
	in, err := world.Catalog(write.Connection)
	if err != nil {
		return wanted, err
	}
	stored, err := in.Table(ctx, wanted.TableName)
	wanted.Storage.Format = contracts.StorageFormat(write.Format)
	switch {
	case errors.Is(err, catalog.ErrNoTable) && write.Format == "" && catalog.HoldsOnlyIceberg(in):
		wanted.Storage.Format = contracts.IcebergTable
	case errors.Is(err, catalog.ErrNoTable):
	case err != nil:
		return wanted, err
	case write.Format != "" && stored.Storage.Format != wanted.Storage.Format:
		return wanted, fmt.Errorf("%s is not in the format %s; remove `format`, or write to a new table",
			wanted, write.Format)
	default:
		wanted.Storage.Format = stored.Storage.Format
	}
	return wanted, nil
}

// ParseName reads the `table` of a step, which is TABLE or DATABASE.TABLE.
func ParseName(text string) (contracts.TableName, error) {
	database, table, err := connector.SplitTable(strings.ToLower(text))
	return contracts.TableName{Database: cmp.Or(database, contracts.DefaultDatabase), Name: table}, err
}
