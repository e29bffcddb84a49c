package interpret

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/alter"
	"github.com/millrace-etl/millrace/pkg/catalog/hadoop"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/upkeep"
)

// A rehearsal commits nothing, so it keeps what the logs of Delta and Iceberg tables would say.

// logKey is the same for all names of one log. Only a run chooses the folder of a new managed table.
func logKey(table contracts.CatalogTable) string {
	if table.Kind == contracts.ExternalTable && !table.CommitsInCatalog {
		return table.Location
	}
	return table.ID
}

// noteVersioned follows what a change does to the log of a versioned table.
func (r *rehearsal) noteVersioned(ctx context.Context, change contracts.CatalogChange) error {
	if change.Purge || change.Kind == contracts.DropTable && change.Before.Kind == contracts.ManagedTable {
		r.logs[change.Before.Location] = contracts.CatalogTable{}
	}
	if change.After == nil {
		return nil
	}
	table := *change.After
	if !named.ChangesLog(change) { // The real catalog does not know its new name.
		r.logs[logKey(table)] = table
		return nil
	}
	_, isRedefined := r.logs[logKey(*change.Table())]
	if err := named.Check(ctx, r.Connections, change, !isRedefined); err != nil {
		return err
	}
	if table.Name == "" || table.ID != "" {
		r.logs[logKey(table)] = table
		return nil
	}
	stored, err := r.register(ctx, table)
	if err == nil {
		r.logs[logKey(stored)] = table
	}
	return err
}

// register gives a new versioned table its name, unless a creation that was cut short has done that.
func (r *rehearsal) register(ctx context.Context, table contracts.CatalogTable) (contracts.CatalogTable, error) {
	in, err := r.overlayOf(table.Connection())
	if err != nil {
		return table, err
	}
	if stored, err := in.Table(ctx, table.TableName); err == nil {
		return stored, nil
	}
	opened, _ := r.Connections.Catalog(table.Connection()) // It is open.
	if folders, isHadoop := opened.(hadoop.Catalog); isHadoop {
		if table.Location, err = folders.TableLocation(ctx, table.TableName); err != nil {
			return table, err
		}
		table.ID = table.Location
		if _, err := in.Database(ctx, table.Database); err != nil { // The table's folder makes that of its database.
			_ = in.CreateDatabase(ctx, contracts.CatalogDatabase{Name: table.Database})
		}
		return table, in.CreateTable(ctx, table)
	}
	create := contracts.CatalogChange{Kind: contracts.CreateTable, After: &table}
	if err := alter.InMemory(ctx, in, r.Connections.Reacher(), create); err != nil {
		return table, err
	}
	return in.Table(ctx, table.TableName)
}

// Complete implements script.World for the tables as earlier statements would leave them.
func (r *rehearsal) Complete(ctx context.Context, table contracts.CatalogTable) (contracts.CatalogTable, error) {
	logged, isRedefined := r.logs[logKey(table)]
	if !isRedefined {
		return r.World.Complete(ctx, table)
	}
	if logged.Columns == nil { // Its files would have been deleted.
		return table, catalog.ErrNoTable
	}
	table.Columns = logged.Columns
	table.Partitioning = logged.Partitioning
	table.Comment = logged.Comment
	table.Properties = logged.Properties
	return table, nil
}

// Partitions implements script.World. A rehearsal shows none, and the table may be yet to come.
func (*rehearsal) Partitions(context.Context, contracts.CatalogTable, string) ([]named.Partition, error) {
	return nil, nil
}

// Inspect implements script.World. A rehearsal shows no versions and no files, for the same reason.
func (*rehearsal) Inspect(contracts.CatalogTable) (upkeep.Inspector, error) {
	return upkeep.Inspector{}, nil
}

// rehearsedLog returns the versioned table of a read, if an earlier statement would have defined it.
func (r *rehearsal) rehearsedLog(ctx context.Context, read contracts.Read) (_ contracts.CatalogTable, found bool) {
	if files := read.Files; files != nil {
		table, found := r.logs[files.Locations[0]]
		return table, found && table.Storage.Format == files.Storage.Format
	}
	name, err := named.ParseName(read.Table)
	in := r.overlays[contracts.ConnectionKey(read.Connection)]
	if err != nil || in == nil {
		return contracts.CatalogTable{}, false
	}
	stored, err := in.Table(ctx, name)
	table, found := r.logs[logKey(stored)]
	return table, found && err == nil && stored.Versioned()
}
