package sparktable

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
)

// found is where a load's rows go.
type found struct {
	// table is as the catalog has it, or as the load would create it. A directory has a stand-in with no name.
	table contracts.CatalogTable
	// catalog is nil for a directory.
	catalog catalog.Catalog
	missing bool
	// conflict, if set, says why the table is not the one that the load's statement was made for.
	conflict error

	place commit.Table
	at    catalog.Place
	reach catalog.Reach
}

// find looks a load's target up. It needs no Schema.
func (s Sink) find(ctx context.Context, load connector.Load) (f found, err error) {
	f.reach = s.connections.Reacher()
	if files := load.Write.Files(); files != nil {
		f.table = contracts.CatalogTable{
			Kind: contracts.ExternalTable, Storage: files.Storage, Location: catalog.Normalise(files.Locations[0]),
		}
	} else if err := f.lookUp(ctx, s.connections, load); err != nil {
		return f, err
	}
	if f.place, f.at, err = placeOf(s.connections, f.reach, f.table.Location); err != nil || f.catalog != nil {
		return f, err
	}
	written, err := f.place.Base(ctx)
	f.missing = written == 0
	return f, err
}

func (f *found) lookUp(ctx context.Context, connections Connections, load connector.Load) error {
	name, err := named.ParseName(load.Write.Table)
	if err != nil {
		return err
	}
	if f.catalog, err = connections.Catalog(load.Write.Connection); err != nil {
		return err
	}
	stored, err := f.catalog.Table(ctx, name)
	f.missing = errors.Is(err, catalog.ErrNoTable)
	if err != nil && !f.missing {
		return err
	}
	insert := cmp.Or(load.Write.Insert, &contracts.TableInsert{})
	switch {
	case insert.Target != nil:
		f.table = *insert.Target
		if f.missing || stored.ID != f.table.ID || !commit.SameLayout(stored, f.table) {
			f.conflict = catalog.ErrChanged
		}
		return checkUsable(f.table)
	case insert.Create != nil:
		f.table = *insert.Create
		f.missing = f.missing || insert.Replaces != nil && insert.Replaces.ID == stored.ID
		if !f.missing {
			f.conflict = fmt.Errorf("[TABLE_OR_VIEW_ALREADY_EXISTS] %w", catalog.ErrExists)
		}
	case f.missing:
		f.table = contracts.CatalogTable{
			TableName: name, Kind: contracts.ManagedTable, Storage: contracts.Storage{Format: contracts.ParquetFiles},
			Comment: connector.CreatedComment,
		}
	default:
		f.table = stored
		return checkUsable(stored)
	}
	f.table.ID = cmp.Or(load.ID, "none") // A sidecar's load has no ID.
	f.table, err = catalog.PrepareTable(ctx, f.catalog, f.table)
	if errors.Is(err, catalog.ErrNoDatabase) {
		return fmt.Errorf("%w; create it with CREATE DATABASE in a script", err)
	}
	return err
}
