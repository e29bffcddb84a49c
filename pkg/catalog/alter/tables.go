package alter

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

func (a *attempt) createTable(ctx context.Context, table contracts.CatalogTable) error {
	table.ID = a.id
	table, err := catalog.PrepareTable(ctx, a.catalog, table)
	if err != nil {
		return err
	}
	if table.View != nil || table.Location == "" {
		return a.changed(a.catalog.CreateTable(ctx, table))
	}
	if err := a.checkReach(table.Location); err != nil {
		return err
	}
	_, err = a.catalog.Table(ctx, table.TableName)
	if errors.Is(err, catalog.ErrNoTable) && !a.dry {
		err = CheckVacant(ctx, a.reach, table)
	}
	if err != nil && !errors.Is(err, catalog.ErrNoTable) {
		return err
	}
	if err := a.changed(a.catalog.CreateTable(ctx, table)); err != nil {
		return err
	}
	return a.makeFolders(ctx, table, []string{table.Location})
}

// CheckVacant refuses a new managed table whose folder holds something, which would pass for its rows and be deleted
// with it.
func CheckVacant(ctx context.Context, reach catalog.Reach, table contracts.CatalogTable) error {
	if table.Kind != contracts.ManagedTable {
		return nil
	}
	found, err := list(ctx, reach, table.Location)
	if err != nil {
		return err
	}
	for name := range found.names() {
		if name != "" && !isOwn(name) {
			return Occupied(table.String(), table.Location)
		}
	}
	return nil
}

// Occupied is the error for a folder that something new cannot have.
func Occupied(subject, location string) error {
	return fmt.Errorf("[LOCATION_ALREADY_EXISTS] %s would lie in %s, which is not empty; "+
		"choose another name, or remove that folder first", subject, location)
}

func (a *attempt) alterTable(ctx context.Context, before, after contracts.CatalogTable) error {
	after, err := catalog.PrepareAltered(ctx, a.catalog, before, after)
	if err != nil {
		return err
	}
	commit := func() error { return a.changed(a.catalog.AlterTable(ctx, before, after)) }
	renamed := before.Name != after.Name
	moved := before.Location != after.Location
	switch {
	case renamed && moved:
		due, err := catalog.AlterIsDue(ctx, a.catalog, before, after)
		if err != nil {
			return err
		}
		if err := a.checkPublished(ctx, before); err != nil {
			return err
		}
		return a.move(ctx, move{
			subject: after.String(), from: before.Location, to: after.Location, due: due, commit: commit,
			others: others{except: before.TableName},
		})
	case renamed && before.Kind == contracts.ManagedTable && !before.Hive && !before.Versioned():
		a.note("%s had been given another location; as in Spark, its new name has not taken along the files there", before)
	case moved:
		if err := a.checkReach(after.Location); err != nil {
			return err
		}
	}
	return commit()
}

func (a *attempt) dropTable(ctx context.Context, table contracts.CatalogTable, purge bool) error {
	stored, err := catalog.Current(ctx, a.catalog, table)
	if err == nil {
		err = checkUnmoved(stored, table)
	}
	if err != nil && !errors.Is(err, catalog.ErrNoTable) {
		return err
	}
	if table.Kind != contracts.ManagedTable && !purge {
		return a.changed(a.catalog.DropTable(ctx, table))
	}
	if err := a.checkReach(table.Location); err != nil {
		return err
	}
	if err := a.changed(a.catalog.DropTable(ctx, table)); err != nil {
		return err
	}
	if table.Kind != contracts.ManagedTable { // The user's folder may hold more than the table.
		return a.deleteUnder(ctx, []string{table.Location}, others{}, catalog.IsIcebergs)
	}
	return a.deleteFolders(ctx, []string{table.Location}, others{})
}

// truncate deletes the rows wherever they lie, and keeps the partitions with their folders.
func (a *attempt) truncate(
	ctx context.Context, table contracts.CatalogTable, named []contracts.CatalogPartition,
) error {
	if table.Kind != contracts.ManagedTable {
		return fmt.Errorf("%s is not a managed table, so its files are not the catalog's to delete", table)
	}
	locations := []string{table.Location}
	spared := others{except: table.TableName, insideOnly: true}
	var emptied []contracts.CatalogPartition
	if len(table.PartitionBy) > 0 {
		all, err := catalog.AllPartitions(ctx, a.catalog, table)
		if err != nil {
			return err
		}
		emptied = all
		if len(named) > 0 {
			emptied, spared.partitions = split(table, all, named)
		}
		locations = locationsOf(emptied)
	}
	if err := a.checkReach(locations...); err != nil {
		return err
	}
	if err := a.checkPublished(ctx, table); err != nil {
		return err
	}
	if err := a.changed(a.catalog.DropStatistics(ctx, table, catalog.ValuesOf(emptied))); err != nil {
		return err
	}
	if err := a.emptyFolders(ctx, locations, spared); err != nil {
		return err
	}
	return a.makeFolders(ctx, table, locations)
}
