// Package sparktable reads and writes folders of files with Spark's meaning: the tables of a catalog, and the file sets
// that a script names by their place. It commits loads as a table at a path does, but stages them in the table's own
// folder, since that may be the only place where it has the right to write.
package sparktable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// Connections lead to catalogs and locations.
type Connections interface {
	commit.World
	// Tops has the name of each connection that is a folder, a bucket or a file, by its location.
	Tops() (map[string]string, error)
}

// checkUsable refuses a view, and a table whose files Millrace can neither read nor write.
func checkUsable(table contracts.CatalogTable) error {
	switch {
	case table.Kind == contracts.ViewTable:
		return fmt.Errorf("%s is a view, which only a script can query; in a `script` step, "+
			"write CREATE TABLE … AS SELECT * FROM %[1]s, or INSERT its rows where they are to go", table)
	case table.Versioned(): // It has taken the place of the table that a load began with.
		return fmt.Errorf("%s: %w", table, catalog.ErrChanged)
	case table.Unsupported != "":
		return fmt.Errorf("%s can be neither read nor written, as %s; copy it to a Parquet table with Spark",
			table, table.Unsupported)
	}
	for _, column := range partitionColumns(table) {
		if err := partition.CheckColumn(column); err != nil {
			return fmt.Errorf("%s: %w", table, err)
		}
	}
	return nil
}

// withSuggestion adds the nearest name to the error for a missing table.
func withSuggestion(ctx context.Context, in catalog.Reader, name contracts.TableName, err error) error {
	if !errors.Is(err, catalog.ErrNoTable) {
		return err
	}
	entries, _ := in.Tables(ctx, name.Database) // only for the hint
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return fmt.Errorf("%w%s", err, suggest.Hint(name.Name, names))
}

func dataColumns(table contracts.CatalogTable) contracts.Schema {
	return table.Schema()[:len(table.DataColumns())]
}

func partitionColumns(table contracts.CatalogTable) contracts.Schema {
	return table.Schema()[len(table.DataColumns()):]
}

// Spark's settings that this package follows, as a step's Settings name them.
const (
	codecSetting = "spark.sql.parquet.compression.codec"
	// convertSetting is false if Spark reads a Parquet table in Hive's form with Hive's code.
	convertSetting = "spark.sql.hive.convertMetastoreParquet"
	// zoneSetting is the time zone of Hive's text, which is that of Spark's process and not of its session.
	zoneSetting = "user.timezone"
)

// effective returns a storage with the options that a table's properties and a session's settings give it.
func effective(
	storage contracts.Storage, table contracts.CatalogTable, settings map[string]string, timezone string,
) contracts.Storage {
	options := map[string]string{}
	if storage.Format == contracts.HiveTextFiles {
		options[zoneSetting] = cmp.Or(timezone, "UTC")
	}
	for name, value := range settings {
		if sparkfile.IsOption(storage.Format, name) {
			options[name] = value
		}
	}
	maps.Copy(options, storage.Options)
	// A table in Hive's form takes options from its properties too, and those of its text count for more.
	for name, value := range table.Properties {
		isTextOption := storage.Format == contracts.HiveTextFiles && sparkfile.IsOption(storage.Format, name)
		if isTextOption || table.Hive && name == "parquet.compression" && options[name] == "" {
			options[name] = value
		}
	}
	return contracts.Storage{Format: storage.Format, Options: options}
}

// placeOf returns the folder at a location as a table that holds its own staging.
func placeOf(world commit.World, reach catalog.Reach, location string) (commit.Table, catalog.Place, error) {
	place, err := reach(location)
	return commit.Table{Store: place.Store, Folder: place.Folder(), Root: place.Folder(), World: world}, place, err
}
