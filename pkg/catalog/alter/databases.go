package alter

import (
	"context"
	"errors"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

func (a *attempt) storeDatabase(
	ctx context.Context, database contracts.CatalogDatabase,
	store func(context.Context, contracts.CatalogDatabase) error,
) error {
	database, err := catalog.PrepareDatabase(ctx, a.catalog, database)
	if err != nil {
		return err
	}
	stored, err := a.catalog.Database(ctx, database.Name)
	if err != nil && !errors.Is(err, catalog.ErrNoDatabase) {
		return err
	}
	if stored.Location != database.Location {
		if err := a.checkReach(database.Location); err != nil {
			return err
		}
	}
	return a.changed(store(ctx, database))
}

// dropDatabase drops one table after another. Unlike Spark it leaves the other files in the database's folder, which
// may be an external table's.
func (a *attempt) dropDatabase(ctx context.Context, database contracts.CatalogDatabase) error {
	if database.Name == contracts.DefaultDatabase {
		return catalog.ErrDefaultDatabase
	}
	entries, err := a.catalog.Tables(ctx, database.Name)
	if err != nil && !errors.Is(err, catalog.ErrNoDatabase) {
		return err
	}
	var managed, rest []contracts.CatalogTable
	for _, entry := range entries {
		table, err := a.catalog.Table(ctx, entry.TableName)
		if err != nil {
			return err
		}
		if table.Kind == contracts.ManagedTable {
			managed = append(managed, table)
		} else {
			rest = append(rest, table)
		}
	}
	if err := a.dropManaged(ctx, database.Name, managed); err != nil {
		return err
	}
	// The external tables go last, so that the catalog knows of their files while any are deleted.
	for _, table := range rest {
		if err := a.changed(a.catalog.DropTable(ctx, table)); err != nil {
			return err
		}
	}
	if err := a.changed(a.catalog.DropDatabase(ctx, database.Name)); err != nil || a.dry {
		return err
	}
	if place, err := a.reach(database.Location); err == nil && place.Key != "" {
		return place.Store.DeleteEmptyFolder(ctx, place.Folder())
	}
	return nil
}

// dropManaged deletes each table's files first, since a repeat knows only of the tables that are still in the catalog.
func (a *attempt) dropManaged(ctx context.Context, database string, tables []contracts.CatalogTable) error {
	if len(tables) == 0 {
		return nil
	}
	locations := make([]string, len(tables))
	for i, table := range tables {
		locations[i] = table.Location
	}
	if err := a.checkReach(locations...); err != nil {
		return err
	}
	deletions, err := a.planDeletions(ctx, locations, others{exceptManagedIn: database}, everything)
	if err != nil {
		return err
	}
	for i, table := range tables {
		if err := a.delete(ctx, deletions[i]); err != nil {
			return err
		}
		if err := a.catalog.DropTable(ctx, table); err != nil {
			return err
		}
	}
	return nil
}
