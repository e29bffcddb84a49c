package script

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

// warehouseDir says where new databases lie. It is also the folder of the default database, unless a metastore has one.
const warehouseDir = "spark.sql.warehouse.dir"

// warehouse is the location that the session has been given for that, or "".
func (e *execution) warehouse() (string, error) {
	where, isSet := e.settings.lookUp(warehouseDir)
	if !isSet || e.connection != "" {
		return "", nil
	}
	if reader, err := e.catalog(); err != nil || catalog.HoldsOnlyIceberg(reader) {
		return "", err
	}
	return absolute(where, e.options.Dir)
}

// warehouseOf is the location that takes the place of a database's own, or "".
func (e *execution) warehouseOf(database string) (string, error) {
	if database != contracts.DefaultDatabase {
		return "", nil
	}
	reader, err := e.catalog()
	if err != nil || reader.MovesFolders() { // Only a metastore does.
		return "", err
	}
	return e.warehouse()
}

// putInWarehouse gives a new managed table its place, if the session has a warehouse for it.
func (e *execution) putInWarehouse(table *contracts.CatalogTable) (err error) {
	if table.Kind != contracts.ManagedTable || table.Catalog != "" {
		return nil
	}
	table.Warehouse, err = e.warehouseOf(table.Database)
	if table.Warehouse != "" && !table.Versioned() { // A versioned table gets a free folder there when it is created.
		table.Location = catalog.Join(table.Warehouse, table.Name)
	}
	return err
}

// newDatabaseLocation is "" where the catalog is to choose.
func (e *execution) newDatabaseLocation(name, given string) (string, error) {
	if given != "" {
		return e.locationIn(contracts.DefaultDatabase, given)
	}
	warehouse, err := e.warehouse()
	if warehouse == "" {
		return "", err
	}
	return catalog.DatabaseLocation(warehouse, name), nil
}
