package hive

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

func (s *session) Tables(ctx context.Context, database string) ([]catalog.Entry, error) {
	if _, err := s.storedDatabase(ctx, database); err != nil {
		return nil, err
	}
	names, err := s.tableNames(ctx, database)
	if err != nil {
		return nil, err
	}
	entries, err := s.entriesOf(ctx, database, names)
	slices.SortFunc(entries, func(a, b catalog.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

func (s *session) tableNames(ctx context.Context, database string) ([]string, error) {
	names, err := s.client.GetAllTables(ctx, database)
	return slices.DeleteFunc(names, isTombstone), err
}

// entriesOf reads those of the tables that exist.
func (s *session) entriesOf(ctx context.Context, database string, names []string) (entries []catalog.Entry, err error) {
	for batch := range slices.Chunk(names, batchSize) {
		found, err := s.client.GetTableObjectsByNameReq(ctx, &hms.GetTablesRequest{
			DbName: database, TblNames: batch, Capabilities: capabilities,
		})
		if errors.As(err, new(*hms.UnknownDBException)) {
			return nil, fmt.Errorf("%s: %w", database, catalog.ErrNoDatabase)
		}
		if err != nil {
			return nil, err
		}
		for _, stored := range found.Tables {
			entries = append(entries, entryOf(complete(stored)))
		}
	}
	return entries, nil
}

// capabilities make Hive 3 show its transactional tables, which can then be refused by name.
var capabilities = &hms.ClientCapabilities{Values: []hms.ClientCapability{hms.ClientCapability_INSERT_ONLY_TABLES}}

// fetchTable returns nil for a table that is missing.
func (s *session) fetchTable(ctx context.Context, name contracts.TableName) (*hms.Table, error) {
	found, err := s.client.GetTableReq(ctx, &hms.GetTableRequest{
		DbName: name.Database, TblName: name.Name, Capabilities: capabilities,
	})
	if isMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return complete(found.Table), nil
}

// storedTable returns what the caller must not change.
func (s *session) storedTable(ctx context.Context, name contracts.TableName) (stored *hms.Table, err error) {
	stored, known := s.tables[name]
	if !known && catalog.CheckName(name.Database) == nil && catalog.CheckName(name.Name) == nil {
		if stored, err = s.fetchTable(ctx, name); err != nil {
			return nil, err
		}
		s.tables[name] = stored
	}
	if stored == nil {
		return nil, fmt.Errorf("%s: %w", name, catalog.ErrNoTable)
	}
	return stored, nil
}

func (s *session) Table(ctx context.Context, name contracts.TableName) (contracts.CatalogTable, error) {
	stored, err := s.storedTable(ctx, name)
	if err != nil {
		return contracts.CatalogTable{}, err
	}
	return decodeTable(stored), nil
}

// current is catalog.Current, with the table in the metastore's form too.
func (s *session) current(
	ctx context.Context, table contracts.CatalogTable,
) (contracts.CatalogTable, *hms.Table, error) {
	table, err := catalog.Current(ctx, s, table)
	return table, s.tables[table.TableName], err
}

// placeholderSuffix ends the location of a table whose files lie elsewhere.
const placeholderSuffix = "-__PLACEHOLDER__"

func (s *session) createTable(ctx context.Context, table contracts.CatalogTable) error {
	table, err := catalog.PrepareTable(ctx, s, table)
	if err != nil {
		return err
	}
	found, err := s.Table(ctx, table.TableName)
	if err == nil && found.ID != table.ID {
		return fmt.Errorf("%s: %w", table, catalog.ErrExists)
	}
	if !errors.Is(err, catalog.ErrNoTable) {
		return err
	}
	encoded, err := encodeNewTable(table, s.user)
	if err != nil {
		return err
	}
	creation := requestTo(created, subjectOf(table.Database, table.Name))
	create := func() error { return s.client.CreateTable(ctx, encoded) }
	err = s.send(ctx, creation, create, table.Location)
	if !errors.As(err, new(*hms.MetaException)) || providerOf(encoded) == "" || table.Kind != contracts.ExternalTable {
		return err
	}
	// The metastore wants a folder that it can see. Spark gives it another then, and goes by the option `path`.
	database, err := s.Database(ctx, table.Database)
	if err != nil {
		return err
	}
	encoded.Sd.Location = hadoopForm(catalog.TableLocation(database, table.Name+placeholderSuffix))
	return s.send(ctx, creation, create)
}

func (s *session) alterTable(ctx context.Context, before, after contracts.CatalogTable) error {
	after, err := catalog.PrepareAltered(ctx, s, before, after)
	if err != nil {
		return err
	}
	// A repeat compares the stored table with the wanted one as that would read back.
	wanted := after
	if _, stored, err := s.current(ctx, after); err == nil {
		encoded, err := encodeTable(stored, after)
		if err != nil {
			return err
		}
		wanted = decodeTable(encoded)
	}
	if due, err := catalog.AlterIsDue(ctx, s, before, wanted); !due {
		return err
	}
	stored := s.tables[before.TableName]
	encoded, err := encodeTable(stored, after)
	if err != nil {
		return err
	}
	switch {
	case before.Location == after.Location:
	case before.Name != after.Name:
		if err := s.checkMovable(ctx, before); err != nil {
			return err
		}
		// The metastore moves the folder, and changes the partitions' locations, only if it is given the old one.
		encoded.Sd.Location = stored.Sd.Location
	default:
		dropStatisticsOf(encoded.Parameters)
		if len(before.PartitionBy) > 0 {
			encoded.Parameters[scatteredKey] = "true"
		}
	}
	return s.replace(ctx, stored, encoded)
}

// checkMovable refuses a new name under which the metastore would lose a partition. It replaces the table's old path
// wherever that occurs in a partition's location, even in that of a folder which it does not move.
func (s *session) checkMovable(ctx context.Context, table contracts.CatalogTable) error {
	folder, err := catalog.ParseLocation(table.Location)
	if err != nil {
		return err
	}
	partitions, err := catalog.AllPartitions(ctx, s, table)
	for _, partition := range partitions {
		rest := strings.TrimPrefix(partition.Location, table.Location+"/")
		if partition.Location != table.Location && strings.Contains(rest, folder.Path) {
			return fmt.Errorf("a new name for %s would make the metastore lose the partition in %s, whose path has the "+
				"table's in it; give the partition another location first", table, partition.Location)
		}
	}
	return err
}

// replace alters a table on the condition that it is still the one that was read. Hive 2.3.10 and 4 check the
// condition, and other releases ignore it.
func (s *session) replace(ctx context.Context, stored, altered *hms.Table) error {
	altered.Parameters[idKey] = idOf(stored)
	altered.Parameters[versionKey] = rand.Text()
	altered.Parameters[ddlTimeKey] = strconv.FormatInt(time.Now().Unix(), 10)
	condition := withoutStatistics()
	for _, key := range []string{metadataKey, versionKey, ddlTimeKey} {
		if value := stored.Parameters[key]; value != "" {
			condition = expecting(key, value)
			break
		}
	}
	altering := requestTo(tableEffect(altered), subjectOf(stored.DbName, stored.TableName))
	altering.Before = digestOf(stored.Parameters)
	if altered.TableName != stored.TableName {
		altering.Effects[altering.Witness] = dropped
	}
	if altered.TableName != stored.TableName && !isTombstone(altered.TableName) {
		altering.Effects[subjectOf(stored.DbName, altered.TableName)] = created
	}
	clear(s.tables)
	return s.send(ctx, altering, func() error {
		return s.client.AlterTableWithEnvironmentContext(ctx, stored.DbName, stored.TableName, altered, condition)
	})
}

// expecting is the condition that a table's parameter has a value.
func expecting(key, value string) *hms.EnvironmentContext {
	condition := withoutStatistics()
	condition.Properties["expected_parameter_key"] = key
	condition.Properties["expected_parameter_value"] = value
	return condition
}

// withParameters returns a copy of a table whose parameters may be changed.
func withParameters(stored *hms.Table) *hms.Table {
	copied := *stored
	copied.Parameters = maps.Clone(stored.Parameters)
	return &copied
}

// A request to drop has no condition, so one that arrived late would drop a later table of that name. A table therefore
// first gets a name that no other will have, by a request that has a condition, and is dropped under that name.

const tombstonePrefix = "millrace_dropped_"

func isTombstone(name string) bool { return strings.HasPrefix(name, tombstonePrefix) }

func (s *session) dropTable(ctx context.Context, table contracts.CatalogTable) error {
	tombstone := fmt.Sprintf("%s%.12x", tombstonePrefix, sha256.Sum256([]byte(table.ID)))
	found, stored, err := s.current(ctx, table)
	switch {
	case errors.Is(err, catalog.ErrNoTable): // An earlier attempt may have renamed it.
	case err != nil:
		return err
	case found.Unsupported != "": // The metastore has rules of its own for altering such tables.
		return s.dropByName(ctx, table.Database, table.Name)
	default:
		renamed := withParameters(stored)
		renamed.TableName = tombstone
		if found.Kind == contracts.ManagedTable { // The metastore would move its folder, if it kept its location.
			renamed.Sd = cloneStorage(stored.Sd)
			renamed.Sd.Location += "-" + tombstone
		}
		if err := s.replace(ctx, stored, renamed); err != nil {
			return err
		}
	}
	return s.dropByName(ctx, table.Database, tombstone)
}

func (s *session) dropByName(ctx context.Context, database, name string) error {
	const deleteData = false
	drop := func() error { return s.client.DropTable(ctx, database, name, deleteData) }
	dropping := requestTo(dropped, subjectOf(database, name))
	if isTombstone(name) {
		dropping = request{} // It is harmless however late it comes.
	}
	if err := s.send(ctx, dropping, drop); !isMissing(err) {
		return err
	}
	return nil
}
