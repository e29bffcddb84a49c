package hive

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// These are the parameters of an Iceberg table.
const (
	tableTypeKey        = "table_type"
	metadataKey         = "metadata_location"
	previousMetadataKey = "previous_metadata_location"
	icebergCatalogKey   = "iceberg.catalog"
)

// icebergClasses are those that Iceberg gives a table which Hive itself is not to read.
var icebergClasses = catalog.HiveFormat{
	SerDe: catalog.HiveText.SerDe,
	Input: "org.apache.hadoop.mapred.FileInputFormat", Output: "org.apache.hadoop.mapred.FileOutputFormat",
}

func isIceberg(stored *hms.Table) bool {
	return strings.EqualFold(stored.Parameters[tableTypeKey], "iceberg")
}

// versionedFormatOf returns "" unless a table is a Delta or an Iceberg table.
func versionedFormatOf(stored *hms.Table) contracts.StorageFormat {
	switch {
	case stored.TableType == viewType:
		return ""
	case isIceberg(stored):
		return contracts.IcebergTable
	case providerOf(stored) == string(contracts.DeltaTable):
		return contracts.DeltaTable
	default:
		return ""
	}
}

// decodeVersioned leaves out the columns and the properties, which in the metastore are dummies or may be out of date.
func decodeVersioned(stored *hms.Table, table contracts.CatalogTable) contracts.CatalogTable {
	table.Storage.Format = versionedFormatOf(stored)
	table.CommitsInCatalog = isIceberg(stored) && stored.Parameters[metadataKey] != ""
	table = catalog.Registration(table)
	if other := stored.Parameters[icebergCatalogKey]; isIceberg(stored) && !table.CommitsInCatalog && other != byLocation {
		table.Unsupported = "it stands for an Iceberg table of another catalog"
	}
	return table
}

// byLocation is Hive's name for the catalog of the Iceberg tables whose own folders name their current metadata.
const byLocation = "location_based_table"

// makeVersioned turns a new, empty table into a Delta table as Spark registers it, or into an Iceberg table.
func makeVersioned(encoded *hms.Table, table contracts.CatalogTable) {
	encoded.TableName = table.Name
	encoded.Sd.Location = hadoopForm(table.Location)
	encoded.Sd.Cols = opaqueFields()
	if table.Storage.Format == contracts.DeltaTable {
		encoded.Sd.SerdeInfo.Parameters[pathOption] = hadoopForm(table.Location)
		encoded.Parameters[schemaKey] = `{"type":"struct","fields":[]}`
		encoded.Parameters[partitionProviderKey] = "catalog"
		return
	}
	setKind(encoded, contracts.ExternalTable)
	setClasses(encoded.Sd, icebergClasses)
	delete(encoded.Parameters, providerKey)
	delete(encoded.Parameters, sparkVersionKey)
	encoded.Parameters[tableTypeKey] = "ICEBERG"
	if !table.CommitsInCatalog {
		encoded.Parameters[icebergCatalogKey] = byLocation
	}
}

// renameVersioned gives a table a new name, which is all that the metastore can change of it. Its files stay.
func renameVersioned(stored *hms.Table, found contracts.CatalogTable, name string) (*hms.Table, error) {
	encoded := withParameters(stored)
	encoded.TableName = name
	if found.Kind != contracts.ManagedTable || name == found.Name {
		return encoded, nil
	}
	if isIceberg(stored) {
		return nil, fmt.Errorf("the metastore would move the files of %s, which its metadata names where they are; "+
			"make it an external table first", found)
	}
	// The metastore moves the folder of a managed table that keeps its location. Spark goes by the option `path`.
	encoded.Sd = cloneStorage(stored.Sd)
	encoded.Sd.Location = hadoopForm(found.Location + "-" + name + placeholderSuffix)
	options := map[string]string{pathOption: hadoopForm(found.Location)}
	maps.Copy(options, stored.Sd.SerdeInfo.Parameters)
	encoded.Sd.SerdeInfo.Parameters = options
	return encoded, nil
}

var _ catalog.Committer = (*Metastore)(nil)

// NewLocation implements catalog.Committer.
func (m *Metastore) NewLocation(ctx context.Context, name contracts.TableName, _ string) (string, error) {
	database, err := m.Database(ctx, name.Database)
	return catalog.TableLocation(database, name.Name), err
}

// Metadata implements catalog.Committer.
func (m *Metastore) Metadata(ctx context.Context, name contracts.TableName) (catalog.Metadata, error) {
	return ask(ctx, m, func(s *session) (catalog.Metadata, error) {
		stored, err := s.storedTable(ctx, name)
		if err != nil {
			return catalog.Metadata{}, err
		}
		if !decodeTable(stored).CommitsInCatalog {
			return catalog.Metadata{}, fmt.Errorf("%s is no Iceberg table of the metastore: %w", name, catalog.ErrExists)
		}
		return catalog.Metadata{Location: stored.Parameters[metadataKey]}, nil
	})
}

// CommitMetadata implements catalog.Committer, by the protocol of Iceberg's own HiveCatalog.
func (m *Metastore) CommitMetadata(ctx context.Context, commit catalog.MetadataCommit) error {
	location, err := commit.Store(ctx)
	if err != nil {
		return err
	}
	swap := &swap{MetadataCommit: commit, location: location}
	if commit.Base.Location == "" {
		return m.do(ctx, func(s *session) error { return swap.create(ctx, s) })
	}
	return m.exclusively(ctx, commit.Table, func(ctx context.Context, s *session) error { return swap.alter(ctx, s) })
}

// swap is one commit, through all the tries at it.
type swap struct {
	catalog.MetadataCommit
	location string
	// sent says that a request for it may have taken effect.
	sent bool
}

// settle returns the result of the commit once the metastore has other metadata than its base.
func (w *swap) settle(stored *hms.Table) error {
	switch {
	case stored != nil && (stored.Parameters[metadataKey] == w.location ||
		stored.Parameters[previousMetadataKey] == w.location):
		return nil
	case w.sent:
		return retryable.Mark(fmt.Errorf("the metastore does not tell whether it has made a commit to %s", w.Table))
	default:
		return fmt.Errorf("%s: %w", w.Table, catalog.ErrChanged)
	}
}

func (w *swap) create(ctx context.Context, s *session) error {
	stored, err := s.fetchTable(ctx, w.Table.TableName)
	if err != nil {
		return err
	}
	if stored != nil {
		return w.settle(stored)
	}
	table := catalog.Registration(w.Table)
	table.ID = rand.Text()
	encoded, err := encodeNewTable(table, s.user)
	if err != nil {
		return err
	}
	w.describe(encoded)
	w.sent = true
	creation := requestTo(created, subjectOf(table.Database, table.Name))
	return s.send(ctx, creation, func() error { return s.client.CreateTable(ctx, encoded) })
}

func (w *swap) alter(ctx context.Context, s *session) error {
	stored, err := s.fetchTable(ctx, w.Table.TableName)
	if err != nil {
		return err
	}
	if stored == nil || stored.Parameters[metadataKey] != w.Base.Location {
		return w.settle(stored)
	}
	altered := withParameters(stored)
	altered.Sd = cloneStorage(stored.Sd)
	altered.Parameters[previousMetadataKey] = w.Base.Location
	w.describe(altered)
	w.sent = true
	err = s.replace(ctx, stored, altered)
	if errors.As(err, new(*hms.InvalidOperationException)) {
		// Most metastores refuse to drop or reorder columns. Readers of Iceberg take them from the metadata.
		altered.Sd.Cols = stored.Sd.Cols
		return s.replace(ctx, stored, altered)
	}
	return err
}

// staleParameters start the names of those in which Java's writers describe the current metadata for people to read.
var staleParameters = []string{"current-s", "snapshot-count", "default-partition-spec", "default-sort-order"}

// describe points a table at the new metadata, and copies from it what Hive shows.
func (w *swap) describe(encoded *hms.Table) {
	kept := parameters(encoded.Parameters)
	dropStatisticsOf(kept)
	for _, prefix := range staleParameters {
		kept.deleteAll(prefix)
	}
	kept[metadataKey] = w.location
	kept.set(commentKey, cut(w.Table.Comment, maxValueBytes))
	if !catalog.SameLocation(encoded.Sd.Location, w.Table.Location) {
		encoded.Sd.Location = hadoopForm(w.Table.Location)
	}
	columns := slices.Clone(w.Table.Columns)
	for i, column := range columns {
		if column.Type.Kind == contracts.TimestampNTZ {
			columns[i].Type = contracts.Of(contracts.Timestamp)
		}
	}
	encoded.Sd.Cols = opaqueFields()
	if beyondHive(columns) == nil && !slices.ContainsFunc(columns, hasOddName) {
		encoded.Sd.Cols = hiveFields(columns)
	}
}

func hasOddName(column contracts.CatalogColumn) bool { return !hiveFieldName.MatchString(column.Name) }
