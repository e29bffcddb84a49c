// Package versioned reads the rows of Delta and Iceberg tables, whose logs name the files of each version. Its
// subpackage sink writes them, and upkeep compacts them and removes the files that no version needs.
package versioned

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/delta"
	"github.com/millrace-etl/millrace/pkg/connector/lake/iceberg"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Table is a versioned table as a step names it. It need not exist.
type Table struct {
	tablelog.Log
	// Name is what messages call it.
	Name string
	// Location is the URL of its folder, and Place is that folder.
	Location string
	Place    catalog.Place
	// Reach finds the files that its log names.
	Reach catalog.Reach
}

// AtPath is the table in a folder of a connection's store. The world may be nil, and then no file outside that folder
// can be reached.
func AtPath(
	world commit.World, store objectstore.Store, connection, path string, format contracts.StorageFormat,
) (Table, error) {
	key := strings.Trim(path, "/")
	location := catalog.Normalise(catalog.Join(store.URL(), key))
	place := catalog.Place{Store: store, Key: key, Connection: connection}
	reach := func(text string) (catalog.Place, error) {
		return catalog.Place{}, fmt.Errorf("the table's log names %s, which lies outside its folder", text)
	}
	if world != nil {
		reach = world.Reacher()
	}
	return inPlace(key, location, place, reach, format)
}

// AtLocation is the table at an absolute URL.
func AtLocation(world commit.World, location string, format contracts.StorageFormat) (Table, error) {
	reach := world.Reacher()
	place, err := reach(location)
	if err != nil {
		return Table{}, err
	}
	location = catalog.Normalise(location)
	return inPlace(strings.TrimPrefix(location, "file://"), location, place, reach, format)
}

// OfFiles is the table that a statement names by its place, as in delta.`path`.
func OfFiles(world commit.World, files contracts.FileSet) (Table, error) {
	if len(files.Locations) != 1 {
		return Table{}, fmt.Errorf("a table of the format %s has one path, and %d are given; read each by itself",
			files.Storage.Format, len(files.Locations))
	}
	return AtLocation(world, files.Locations[0], files.Storage.Format)
}

func inPlace(
	name, location string, place catalog.Place, others catalog.Reach, format contracts.StorageFormat,
) (Table, error) {
	table := Table{Name: name, Location: location, Place: place, Reach: ownFirst(location, place, others)}
	switch format {
	case contracts.DeltaTable:
		table.Log = delta.New(location, place, table.Reach)
	case contracts.IcebergTable:
		table.Log = iceberg.AtPath(location, place, table.Reach)
	default:
		return table, fmt.Errorf("a table of the format %q cannot be opened", format)
	}
	return table, nil
}

// ownFirst reaches what lies in a table's folder through that folder's store. Another program may know the folder by
// its path without links.
func ownFirst(location string, folder catalog.Place, others catalog.Reach) catalog.Reach {
	withoutLinks := sync.OnceValue(func() string { return catalog.RealLocation(location) })
	return func(text string) (catalog.Place, error) {
		below, isOwn := catalog.Within(text, location)
		if !isOwn {
			below, isOwn = catalog.Within(text, withoutLinks())
		}
		if !isOwn {
			return others(text)
		}
		place := folder
		place.Key = strings.TrimSuffix(folder.Folder()+below, "/")
		return place, nil
	}
}

// Version opens a version of a table that must exist.
func (t Table) Version(ctx context.Context, at tablelog.At) (tablelog.Snapshot, error) {
	snapshot, err := t.Open(ctx, at)
	if !errors.Is(err, tablelog.ErrNoTable) {
		return snapshot, err
	}
	if other, _ := Recognise(ctx, t.Place.Store, t.Place.Folder()); other != "" && other != t.Format() {
		return nil, fmt.Errorf("%s is a table of the format %s, not %s; name that format", t.Name, other, t.Format())
	}
	return nil, fmt.Errorf("[PATH_NOT_FOUND] %s has no log of the format %s, so there is %w; check the path",
		t.Name, t.Format(), tablelog.ErrNoTable)
}
