package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Registration is the part of a table that a catalog keeps, which is all of it unless the table is versioned.
func Registration(table contracts.CatalogTable) contracts.CatalogTable {
	if !table.Versioned() {
		return table
	}
	return contracts.CatalogTable{
		TableName: table.TableName, ID: table.ID, Kind: table.Kind, Location: table.Location, Created: table.Created,
		Storage: contracts.Storage{Format: table.Storage.Format}, CommitsInCatalog: table.CommitsInCatalog,
	}
}

// SameLayout reports whether two versioned tables have the same columns and the same partitions.
func SameLayout(a, b contracts.CatalogTable) bool {
	return slices.Equal(a.Partitioning, b.Partitioning) &&
		slices.EqualFunc(a.Columns, b.Columns, func(a, b contracts.CatalogColumn) bool {
			return a.Name == b.Name && a.Type.Equal(b.Type)
		})
}

// IsIcebergs reports whether a path below the folder of an Iceberg table is that folder, or lies where the table keeps
// its files.
func IsIcebergs(below string) bool {
	top, _, isFolder := strings.Cut(below, "/")
	return below == "" || isFolder && (top == "data" || top == "metadata" || top == "_millrace")
}

// Metadata is one version of the metadata of an Iceberg table.
type Metadata struct {
	// Location is the URL of its file, as the catalog spells it.
	Location string
	// JSON is nil unless the catalog gives it out itself.
	JSON []byte
}

// MetadataCommit makes an Iceberg table's next metadata current, or creates the table.
type MetadataCommit struct {
	// Table has the columns, the comment and the properties of the next metadata.
	Table contracts.CatalogTable
	// Base is zero for a new table.
	Base Metadata
	Next []byte
	// Store writes Next to a file under a name that no other has had, and returns its URL.
	Store func(ctx context.Context) (string, error)
}

// Committer is a catalog that names the current metadata of the Iceberg tables which have CommitsInCatalog.
type Committer interface {
	// NewLocation returns the folder in which a new table would lie. It is the same for each call with one seed.
	NewLocation(ctx context.Context, name contracts.TableName, seed string) (string, error)
	// Metadata fails with ErrNoTable.
	Metadata(ctx context.Context, name contracts.TableName) (Metadata, error)
	// CommitMetadata fails with ErrChanged if the base is not current, and has then changed nothing. After any other
	// error the commit may have been made or may yet be, but never on top of another.
	CommitMetadata(ctx context.Context, commit MetadataCommit) error
}

// OnlyIceberg is embedded in a catalog that holds nothing but Iceberg tables, and that chooses their locations.
type OnlyIceberg struct{}

func (OnlyIceberg) holdsOnlyIceberg() bool { return true }

func (m *Memory) holdsOnlyIceberg() bool { return HoldsOnlyIceberg(m.base) }

// HoldsOnlyIceberg reports whether a catalog embeds OnlyIceberg, or shows one that does.
func HoldsOnlyIceberg(in Reader) bool {
	only, tells := in.(interface{ holdsOnlyIceberg() bool })
	return tells && only.holdsOnlyIceberg()
}

func checkIceberg(table contracts.CatalogTable) error {
	if table.Storage.Format != contracts.IcebergTable {
		return fmt.Errorf("%s cannot be created, since its catalog holds only Iceberg tables; "+
			"give it that format, or make a view temporary", table)
	}
	return CheckName(table.Database)
}

var errNoPartitions = errors.New("the partitions of an Iceberg table are in its metadata, and not in its catalog")

// MovesFolders implements Catalog.
func (OnlyIceberg) MovesFolders() bool { return false }

// ListPartitions implements Reader.
func (OnlyIceberg) ListPartitions(context.Context, contracts.CatalogTable) ([]contracts.PartitionValues, error) {
	return nil, nil
}

// Partitions implements Reader.
func (OnlyIceberg) Partitions(
	context.Context, contracts.CatalogTable, []contracts.PartitionValues,
) ([]contracts.CatalogPartition, error) {
	return nil, nil
}

// AddPartitions implements Catalog.
func (OnlyIceberg) AddPartitions(context.Context, contracts.CatalogTable, []contracts.CatalogPartition) error {
	return errNoPartitions
}

// AlterPartition implements Catalog.
func (OnlyIceberg) AlterPartition(
	context.Context, contracts.CatalogTable, contracts.PartitionValues, contracts.CatalogPartition,
) error {
	return errNoPartitions
}

// DropPartitions implements Catalog.
func (OnlyIceberg) DropPartitions(context.Context, contracts.CatalogTable, []contracts.PartitionValues) error {
	return errNoPartitions
}

// BeginWrite implements Catalog.
func (OnlyIceberg) BeginWrite(
	context.Context, contracts.CatalogTable, []contracts.CatalogPartition, []contracts.PartitionValues,
) error {
	return errNoPartitions
}

// DropStatistics implements Catalog. Such a catalog keeps none.
func (OnlyIceberg) DropStatistics(context.Context, contracts.CatalogTable, []contracts.PartitionValues) error {
	return nil
}
