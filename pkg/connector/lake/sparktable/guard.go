package sparktable

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/alter"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Spark empties whatever folder it is told to overwrite. This file refuses the folders for which that cannot be meant.

// kept has a name for each folder that no write empties, by its real location.
type kept map[string]string

func keptFolders(connections Connections) (kept, error) {
	tops, err := connections.Tops()
	if err != nil {
		return nil, err
	}
	folders := kept{}
	for location, name := range tops {
		folders[catalog.RealLocation(location)] = fmt.Sprintf("the connection %q", name)
	}
	working, err := os.Getwd()
	folders[catalog.RealLocation(working)] = "the working directory"
	return folders, err
}

// checkOutside fails if one of the folders lies at or under a location.
func (k kept) checkOutside(location string) error {
	resolved := catalog.RealLocation(location)
	for _, folder := range slices.Sorted(maps.Keys(k)) {
		if _, isInside := catalog.Within(folder, resolved); isInside {
			return wouldDestroy(location, k[folder])
		}
	}
	return nil
}

func wouldDestroy(location, what string) error {
	return fmt.Errorf("overwriting %s would delete the files of %s; write to a folder that holds nothing else",
		location, what)
}

// checkPlace refuses a target by what can be seen of its folder without listing it.
func (t *target) checkPlace(ctx context.Context, load connector.Load) error {
	if t.creates() && !t.insert.AdoptsFolder && !t.inheritsFolder() {
		// Whatever lies there would pass for rows of the new table, even if that is external.
		owned := t.table
		owned.Kind = contracts.ManagedTable
		if err := alter.CheckVacant(ctx, t.reach, owned); err != nil {
			return err
		}
	}
	if t.at.Key != "" {
		_, err := t.at.Store.Stat(ctx, t.at.Key)
		if err == nil {
			return fmt.Errorf("%s is a file, and only a folder can be written to", t.table.Location)
		}
		if !errors.Is(err, objectstore.ErrNotFound) {
			return err
		}
	}
	// A partitioned table loses only the folders of its partitions.
	if !load.Write.Mode.Overwrites() || t.catalog != nil && len(t.table.PartitionBy) > 0 && !t.creates() {
		return nil
	}
	folders, err := keptFolders(t.sink.connections)
	if err != nil {
		return err
	}
	if t.at.Key == "" {
		return wouldDestroy(t.table.Location, "a whole connection")
	}
	return folders.checkOutside(t.table.Location)
}

// inheritsFolder reports whether the new table lies in the folder of a managed one that it replaces.
func (t *target) inheritsFolder() bool {
	old := t.insert.Replaces
	return old != nil && old.Kind == contracts.ManagedTable && catalog.SameLocation(old.Location, t.table.Location)
}

// checkNoOtherTable fails if a file in the folder that is overwritten shows that a table lies there.
func (p *planner) checkNoOtherTable(below string) error {
	isDefinition := path.Base(below) == commit.DefinitionFile && (p.catalog == nil || below != commit.DefinitionFile)
	_, format := versioned.OfLogFile(below)
	if isDefinition || format != "" || logIn(below) != "" {
		return wouldDestroy(p.table.Location, "the table that has "+below)
	}
	return nil
}

// checkNoOccupant fails if the folder that is overwritten holds a database or another table of the catalog, or several
// partitions of one. The folder of one partition may be overwritten, and so may that of an external table with none,
// since a script fills those with INSERT OVERWRITE DIRECTORY.
func (p *planner) checkNoOccupant(ctx context.Context) error {
	in := p.catalog
	if in == nil {
		named, found, err := p.sink.connections.FindCatalog()
		if !found {
			return err
		}
		in = named
	}
	occupants, err := alter.Occupants(ctx, in, p.table.TableName)
	if err != nil {
		return err
	}
	resolved := catalog.RealLocation(p.table.Location)
	for _, location := range slices.Sorted(maps.Keys(occupants)) {
		occupant := occupants[location]
		harmed, err := isHarmed(ctx, in, occupant, catalog.RealLocation(location), resolved)
		if err != nil {
			return err
		}
		if harmed {
			return wouldDestroy(p.table.Location, occupant.Name)
		}
	}
	return nil
}

func isHarmed(ctx context.Context, in catalog.Reader, occupant alter.Occupant, at, overwritten string) (bool, error) {
	if below, isInside := catalog.Within(at, overwritten); isInside && (below != "" || occupant.Container) {
		return true, nil
	}
	below, holdsIt := catalog.Within(overwritten, at)
	if !holdsIt || occupant.Table == nil {
		return false, nil
	}
	table, err := in.Table(ctx, *occupant.Table)
	if below == "" {
		return table.Kind == contracts.ManagedTable || len(table.PartitionBy) > 0, err
	}
	folders, only := partition.Of(below + "/")
	return only && len(folders.Names) < len(table.PartitionBy), err
}
