package script

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// loadedLocation is where the files of LOAD DATA lie.
func loadedLocation(load *statement.LoadData, dir string) (string, error) {
	if !load.Local && !startsAbsolute.MatchString(load.Path) { // Spark would look under /user/NAME.
		return "", invalid("LOAD_DATA_PATH_NOT_EXISTS", "without LOCAL, the path %.200q does not start at the working "+
			"directory; add LOCAL to copy the files, or write the whole path to move them", load.Path)
	}
	return absolute(load.Path, dir)
}

// loadData plans a write that has files in the place of rows.
func (e *execution) loadData(load *statement.LoadData) (*plan.Batch, error) {
	table, err := e.table(load.Table, "LOAD DATA")
	switch {
	case err != nil:
		return nil, err
	case table.Unsupported != "":
		return nil, unsupportedTable(table)
	case table.Versioned():
		return nil, notForVersioned(table, "LOAD DATA", "INSERT the rows of a temporary view over the files")
	case !table.Hive:
		return nil, invalid("", "LOAD DATA takes a table in Hive's form, and %s was made with USING; "+
			"INSERT the rows of a temporary view over the files", table)
	}
	static, err := e.partitionSpec(load.Partition, table.Columns, table.PartitionBy)
	if err != nil {
		return nil, err
	}
	if len(static) < len(table.PartitionBy) || slices.Contains(slices.Collect(maps.Values(static)), nil) {
		return nil, invalid("", "LOAD DATA needs a PARTITION with a value, neither NULL nor empty, for each of %s",
			strings.Join(table.PartitionBy, ", "))
	}
	location, err := loadedLocation(load, e.options.Dir)
	if err != nil {
		return nil, err
	}
	missing, err := e.isMissing(location, table)
	if err != nil {
		return nil, err
	}
	if missing {
		return nil, invalid("LOAD_DATA_PATH_NOT_EXISTS", "%s does not exist; check the path", location)
	}
	write := writeTo(table)
	write.Insert.Static = static
	write.Insert.Load = &contracts.LoadedFiles{Location: location, Move: !load.Local}
	var then sequel
	if load.Overwrite {
		write.Mode = contracts.Overwrite
	}
	if load.Overwrite && len(static) == 0 {
		then.Emptied = map[string]emptying{table.String(): cleared}
	}
	b := e.newBuilder()
	source := e.noRows(table.Schema())
	selection, err := b.translator().Select(source)
	if err != nil {
		return nil, err
	}
	return b.write(table.Name, source, selection.Query, write, e.wasEmptied(tableRelation(table)), then)
}
