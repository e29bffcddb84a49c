package named

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/alter"
	"github.com/millrace-etl/millrace/pkg/catalog/hadoop"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
)

func alreadyExists(table contracts.CatalogTable) error {
	return fmt.Errorf("[TABLE_OR_VIEW_ALREADY_EXISTS] %s: %w", table, catalog.ErrExists)
}

// openOrNew returns the log of the table that has the wanted one's name, or else one whose first commit creates it. The
// id is that of the load or the statement.
func openOrNew(
	ctx context.Context, world commit.World, wanted contracts.CatalogTable, id string,
) (versioned.Table, error) {
	if wanted.Name == "" {
		return Open(world, wanted)
	}
	in, err := world.Catalog(wanted.Connection())
	if err != nil {
		return versioned.Table{}, err
	}
	stored, err := in.Table(ctx, wanted.TableName)
	switch {
	case err == nil && !isLike(stored, wanted):
		return versioned.Table{}, alreadyExists(wanted)
	case err == nil:
		stored.Catalog = wanted.Catalog
		return Open(world, stored)
	case !errors.Is(err, catalog.ErrNoTable):
		return versioned.Table{}, err
	}
	table, err := placed(ctx, world, in, wanted, id)
	if err != nil {
		return versioned.Table{}, err
	}
	opened, err := Open(world, table)
	if !table.CommitsInCatalog {
		opened.Log = registering{Log: opened.Log, in: in, table: table}
	}
	return opened, err
}

// isLike reports whether a stored table has the format of a wanted one, and its location if that has one.
func isLike(stored, wanted contracts.CatalogTable) bool {
	return stored.Storage.Format == wanted.Storage.Format &&
		catalog.SameLocation(stored.Location, cmp.Or(wanted.Location, stored.Location))
}

// placed returns a new table with its location, and with the way in which its catalog is to keep it.
func placed(
	ctx context.Context, world commit.World, in catalog.Catalog, table contracts.CatalogTable, id string,
) (contracts.CatalogTable, error) {
	table.ID = cmp.Or(id, "none") // A sidecar's load has no ID.
	if _, err := catalog.PrepareTable(ctx, in, table); errors.Is(err, catalog.ErrNoDatabase) {
		return table, fmt.Errorf("%w; create it with CREATE DATABASE in a script", err)
	} else if err != nil {
		return table, err
	}
	_, commits := in.(catalog.Committer)
	table.CommitsInCatalog = commits && table.Storage.Format == contracts.IcebergTable
	var err error
	if table.Location == "" {
		table.Location, err = freeLocation(ctx, world, in, table)
	}
	return table, err
}

func usualLocation(ctx context.Context, in catalog.Catalog, table contracts.CatalogTable) (string, error) {
	if folders, isHadoop := in.(hadoop.Catalog); isHadoop {
		return folders.TableLocation(ctx, table.TableName)
	}
	if table.CommitsInCatalog {
		return in.(catalog.Committer).NewLocation(ctx, table.TableName, table.ID)
	}
	database, err := in.Database(ctx, table.Database)
	return catalog.Join(cmp.Or(table.Warehouse, database.Location), table.Name), err
}

// freeLocation is the usual one, unless a table that was renamed or dropped has left its files there. No two tables may
// share a folder, since the VACUUM of one would delete the files of the other.
func freeLocation(
	ctx context.Context, world commit.World, in catalog.Catalog, table contracts.CatalogTable,
) (string, error) {
	usual, err := usualLocation(ctx, in, table)
	if err != nil {
		return "", err
	}
	folder, err := versioned.AtLocation(world, usual, table.Storage.Format)
	if err != nil {
		return "", err
	}
	beside := fmt.Sprintf("%s-%.4x", usual, sha256.Sum256([]byte(table.ID)))
	other, err := versioned.AtLocation(world, beside, table.Storage.Format)
	if err != nil {
		return "", err
	}
	for _, candidate := range []versioned.Table{folder, other} { // A load stays where it has begun.
		if begun, err := sink.HasBegun(ctx, candidate, table.ID); begun || err != nil {
			return candidate.Location, err
		}
	}
	format, err := versioned.Recognise(ctx, folder.Place.Store, folder.Place.Folder())
	if format == "" || err != nil {
		return usual, err
	}
	entries, err := catalog.Locations(ctx, in, nil)
	owners := catalog.EntriesAt(entries, usual)
	switch {
	case slices.ContainsFunc(owners, func(owner catalog.Entry) bool { return owner.TableName == table.TableName }):
		return usual, err // A rival has just created it.
	case len(owners) > 0 || table.CommitsInCatalog || err != nil:
		return beside, err
	default:
		return "", alter.Occupied(table.String(), usual)
	}
}

// registering is the log of a table that its catalog does not name yet.
type registering struct {
	tablelog.Log
	in    catalog.Catalog
	table contracts.CatalogTable
}

func (r registering) Commit(
	ctx context.Context, base tablelog.Snapshot, change tablelog.Change,
) (tablelog.Version, error) {
	if err := register(ctx, r.in, r.table); err != nil {
		return tablelog.Version{}, err
	}
	return r.Log.Commit(ctx, base, change)
}

// register gives a log a name. A rival may have given it the same, and then the commits decide which of the two wins.
func register(ctx context.Context, in catalog.Catalog, table contracts.CatalogTable) error {
	err := in.CreateTable(ctx, table)
	if !errors.Is(err, catalog.ErrExists) {
		return err
	}
	stored, err := in.Table(ctx, table.TableName)
	if err == nil && (!isLike(stored, table) || stored.CommitsInCatalog) {
		return alreadyExists(table)
	}
	return err
}
