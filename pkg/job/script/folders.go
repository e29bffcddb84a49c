package script

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

// isMissing reports whether nothing lies at a location that is to hold files of a table.
func (e *execution) isMissing(location string, table *contracts.CatalogTable) (bool, error) {
	files := &contracts.FileSet{Locations: []string{location}, Storage: table.Storage, Columns: table.Schema()}
	_, err := e.describe(relation{key: location, files: files})
	if err == nil || isTransient(err) {
		return false, err
	}
	// Any other fault of the files is for the statement that reads them to report.
	return problemOf(err, e.start).Class == "PATH_NOT_FOUND", nil
}

// setLocation moves a table. Spark wants the folder to exist only for an unpartitioned Parquet table in Hive's form.
func (e *execution) setLocation(table *contracts.CatalogTable, location string) (err error) {
	if table.Location, err = e.locationIn(table.Database, location); err != nil {
		return err
	}
	if !table.Hive || table.Storage.Format != contracts.ParquetFiles || len(table.PartitionBy) > 0 {
		return nil
	}
	missing, err := e.isMissing(table.Location, table)
	if missing {
		return invalid("PATH_NOT_FOUND", "%s does not exist; create that folder first", table.Location)
	}
	return err
}

// allowLoss refuses a statement by which Spark would lose rows or keep replaced ones, unless the script has asked for
// just that.
func (e *execution) allowLoss(loss, remedy string) error {
	if !e.settings.enabled(exact) {
		return nil
	}
	return refuse("Spark would lose or keep rows", "%s; %s, or SET %s=false to do as Spark does", loss, remedy, exact)
}

// keepsOldFiles reports whether an overwrite of partitions finds that their table has no folder. Spark then skips both
// the deletion of their files and the test of IF NOT EXISTS, and so appends.
func (e *execution) keepsOldFiles(to destination, static partitionSpec) (bool, error) {
	if to.table == nil || e.usesHiveWriter(to.table) || to.write.Mode != contracts.Overwrite {
		return false, nil
	}
	partitions, err := e.matchingPartitions(to.table, static)
	isInside := func(partition contracts.CatalogPartition) bool {
		_, inside := catalog.Within(partition.Location, to.table.Location)
		return inside
	}
	if err != nil || len(partitions) == 0 || slices.ContainsFunc(partitions, isInside) {
		return false, err
	}
	missing, err := e.isMissing(to.table.Location, to.table)
	if !missing {
		return false, err
	}
	return true, e.allowLoss(fmt.Sprintf("%s, the folder of %s, does not exist, and Spark would then keep the rows "+
		"that it is to overwrite", to.table.Location, to.table), "create that folder first")
}

// locationOnRename is where a managed table that was made with USING must be put before it gets a new name, or "".
// Spark points such a table at the usual folder for that name, but its files move only from the usual folder.
func (e *execution) locationOnRename(table *contracts.CatalogTable, name string) (string, error) {
	if table.Kind != contracts.ManagedTable || table.Hive || table.Versioned() {
		return "", nil
	}
	database, err := e.database(table.Database)
	if err != nil {
		return "", err
	}
	database.Location = cmp.Or(table.Warehouse, database.Location)
	usual := catalog.TableLocation(*database, name)
	if catalog.SameLocation(catalog.RenamedLocation(*database, *table, name), usual) {
		return "", nil
	}
	loss := fmt.Sprintf("%s was given another location, and Spark would lose sight of its files with a new name", table)
	if err := e.allowLoss(loss, "create the new table AS SELECT instead"); err != nil {
		return "", err
	}
	return usual, nil
}
