// Package hadoop is the catalog that Iceberg calls so: a folder in which DATABASE/TABLE is an Iceberg table. It keeps
// no records of its own.
package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

const (
	schemePrefix   = "hadoop+"
	metadataFolder = "metadata/"
	hintFile       = "version-hint.text"
	metadataSuffix = ".metadata.json"
)

// Connection returns the name of the connection for the catalog in a folder. The name is its URL too, so every process
// can open it.
func Connection(warehouse string) string {
	location, _ := catalog.ParseLocation(warehouse) // The caller has checked it.
	text := (&url.URL{Scheme: schemePrefix + location.Scheme, Host: location.Host, Path: location.Path}).String()
	return strings.ReplaceAll(text, "@", "%40")
}

// IsConnection reports whether a name, a URL or its scheme comes from Connection.
func IsConnection(text string) bool { return strings.HasPrefix(text, schemePrefix) }

// Catalog is a catalog.Catalog.
type Catalog struct {
	catalog.OnlyIceberg
	warehouse string
	reach     catalog.Reach
}

var _ catalog.Catalog = Catalog{}

// New returns the catalog at a URL from Connection. It reads nothing yet.
func New(location *url.URL, reach catalog.Reach) Catalog {
	scheme := strings.TrimPrefix(location.Scheme, schemePrefix)
	return Catalog{warehouse: catalog.Normalise(scheme + "://" + location.Host + location.Path), reach: reach}
}

// Ping checks that the folder can be read.
func (c Catalog) Ping(ctx context.Context) (string, error) {
	_, err := c.Databases(ctx)
	return "a folder of Iceberg tables", err
}

// children has the location of each folder in another that can be named, by that name.
func (c Catalog) children(ctx context.Context, location string) (map[string]string, error) {
	place, err := c.reach(location)
	if err != nil {
		return nil, err
	}
	folders, err := place.Store.Subfolders(ctx, place.Folder())
	found := map[string]string{}
	for _, folder := range folders {
		name := strings.ToLower(folder)
		isBest := found[name] == "" || name == folder
		if isBest && catalog.CheckName(name) == nil && !strings.HasPrefix(name, "_") {
			found[name] = catalog.Join(location, folder)
		}
	}
	return found, err
}

// Databases implements catalog.Reader.
func (c Catalog) Databases(ctx context.Context) ([]string, error) {
	found, err := c.children(ctx, c.warehouse)
	return slices.Sorted(maps.Keys(found)), err
}

// Database implements catalog.Reader.
func (c Catalog) Database(ctx context.Context, name string) (contracts.CatalogDatabase, error) {
	found, err := c.children(ctx, c.warehouse)
	if err == nil && found[name] == "" {
		err = fmt.Errorf("%s: %w", name, catalog.ErrNoDatabase)
	}
	return contracts.CatalogDatabase{Name: name, Location: found[name]}, err
}

// Tables implements catalog.Reader.
func (c Catalog) Tables(ctx context.Context, name string) (entries []catalog.Entry, err error) {
	database, err := c.Database(ctx, name)
	if err != nil {
		return nil, err
	}
	folders, err := c.children(ctx, database.Location)
	for _, table := range slices.Sorted(maps.Keys(folders)) {
		isTable, err := c.holdsTable(ctx, folders[table])
		if err != nil {
			return nil, err
		}
		if isTable {
			entries = append(entries, catalog.Entry{
				TableName: contracts.TableName{Database: name, Name: table},
				Kind:      contracts.ManagedTable, Location: folders[table],
			})
		}
	}
	return entries, err
}

func (c Catalog) holdsTable(ctx context.Context, location string) (bool, error) {
	place, err := c.reach(location)
	if err != nil {
		return false, err
	}
	_, err = place.Store.Stat(ctx, place.Folder()+metadataFolder+hintFile)
	if !errors.Is(err, objectstore.ErrNotFound) {
		return err == nil, err
	}
	versions, err := versionsIn(ctx, place)
	return len(versions) > 0, err
}

// versionsIn names a table's metadata files, the oldest first.
func versionsIn(ctx context.Context, place catalog.Place) ([]string, error) {
	names, err := place.Store.Names(ctx, place.Folder()+metadataFolder, "v")
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, metadataSuffix) })
	number := func(name string) int {
		digits, _, _ := strings.Cut(name[1:], ".")
		version, _ := strconv.Atoi(digits)
		return version
	}
	slices.SortFunc(names, func(a, b string) int { return number(a) - number(b) })
	return names, err
}

// TableLocation is where a table lies, or would lie. Its folders may have capital letters.
func (c Catalog) TableLocation(ctx context.Context, name contracts.TableName) (string, error) {
	location := c.warehouse
	for _, part := range []string{name.Database, name.Name} {
		found, err := c.children(ctx, location)
		if err := cmp.Or(err, catalog.CheckName(part)); err != nil {
			return "", err
		}
		location = cmp.Or(found[part], catalog.Join(location, part))
	}
	return location, nil
}

// Table implements catalog.Reader.
func (c Catalog) Table(ctx context.Context, name contracts.TableName) (contracts.CatalogTable, error) {
	location, err := c.TableLocation(ctx, name)
	if err != nil {
		return contracts.CatalogTable{}, err
	}
	isTable, err := c.holdsTable(ctx, location)
	if err == nil && !isTable {
		err = fmt.Errorf("%s: %w", name, catalog.ErrNoTable)
	}
	return contracts.CatalogTable{
		TableName: name, ID: location, Kind: contracts.ManagedTable, Location: location,
		Storage: contracts.Storage{Format: contracts.IcebergTable},
	}, err
}

func unsupported(what string) error { return fmt.Errorf("a catalog of the type hadoop %s", what) }

// CreateDatabase implements catalog.Catalog.
func (c Catalog) CreateDatabase(ctx context.Context, database contracts.CatalogDatabase) error {
	if database.Location != "" || database.Comment != "" || len(database.Properties) > 0 {
		return unsupported("keeps only the name of a database; leave out the other clauses")
	}
	place, err := c.reach(catalog.Join(c.warehouse, database.Name))
	if err := cmp.Or(err, catalog.Confirm(ctx)); err != nil {
		return err
	}
	return place.Store.MakeFolder(ctx, place.Folder())
}

// AlterDatabase implements catalog.Catalog.
func (Catalog) AlterDatabase(context.Context, contracts.CatalogDatabase) error {
	return unsupported("keeps only the name of a database")
}

// DropDatabase implements catalog.Catalog. Package alter removes the empty folder.
func (c Catalog) DropDatabase(ctx context.Context, name string) error {
	if err := catalog.CheckDroppable(ctx, c, name); !errors.Is(err, catalog.ErrNoDatabase) {
		return err
	}
	return nil
}

// CreateTable implements catalog.Catalog. The table exists once its first metadata does.
func (c Catalog) CreateTable(ctx context.Context, table contracts.CatalogTable) error {
	location, err := c.TableLocation(ctx, table.TableName)
	if err == nil && !catalog.SameLocation(location, table.Location) {
		err = unsupported("has each table in the folder of its name; leave out LOCATION")
	}
	return err
}

// AlterTable implements catalog.Catalog.
func (Catalog) AlterTable(context.Context, contracts.CatalogTable, contracts.CatalogTable) error {
	return unsupported("cannot rename a table; write CREATE TABLE … AS")
}

// DropTable implements catalog.Catalog. It deletes the newest metadata last, so that no reader finds an older version.
func (c Catalog) DropTable(ctx context.Context, table contracts.CatalogTable) error {
	place, err := c.reach(table.Location)
	if err != nil {
		return err
	}
	versions, err := versionsIn(ctx, place)
	if err := cmp.Or(err, catalog.Confirm(ctx)); err != nil {
		return err
	}
	for _, name := range slices.Concat([]string{hintFile}, versions) {
		if err := place.Store.Delete(ctx, place.Folder()+metadataFolder+name); err != nil {
			return err
		}
	}
	return nil
}
