package hive

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"reflect"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

const (
	// sparkVersion is the release whose forms are written.
	sparkVersion = "4.1.2"
	noBuckets    = -1
	// noWriteID is what a table has that is not transactional.
	noWriteID = -1
)

// encodeNewTable makes an empty table of the right form, and alters it into the wanted one.
func encodeNewTable(table contracts.CatalogTable, owner string) (*hms.Table, error) {
	empty := &hms.Table{
		DbName: table.Database, Owner: owner, OwnerType: hms.PrincipalType_USER, WriteId: noWriteID,
		Sd: completeStorage(&hms.StorageDescriptor{NumBuckets: noBuckets}),

		PartitionKeys: hiveFields(table.Columns[len(table.DataColumns()):]),
		Parameters:    map[string]string{idKey: table.ID, versionKey: rand.Text(), sparkVersionKey: sparkVersion},
	}
	if table.View == nil && len(table.PartitionBy) == 0 {
		maps.Copy(empty.Parameters, unknownSize)
	}
	setKind(empty, table.Kind)
	setClasses(empty.Sd, opaque)
	setOptions(empty.Sd, nil)
	if table.View == nil && !table.Hive {
		empty.Parameters[providerKey] = cmp.Or(table.Provider, string(table.Storage.Format))
		if table.Storage.Format == contracts.ParquetFiles && beyondHive(table.Columns) == nil {
			setClasses(empty.Sd, catalog.HiveParquet)
		}
		if len(table.PartitionBy) > 0 {
			empty.Parameters[partitionProviderKey] = "catalog"
		}
	}
	if table.Versioned() {
		makeVersioned(empty, table)
		return empty, nil
	}
	return encodeTable(empty, table)
}

// encodeTable returns a copy of a stored table that is changed only where the wanted one differs, so that whatever
// other programs keep in it stays.
func encodeTable(stored *hms.Table, wanted contracts.CatalogTable) (*hms.Table, error) {
	found := decodeTable(stored)
	if found.Hive != wanted.Hive || (found.View == nil) != (wanted.View == nil) ||
		!found.Hive && found.Storage.Format != wanted.Storage.Format {
		return nil, fmt.Errorf("%s cannot change its form; drop it, and create it anew", wanted)
	}
	if found.Versioned() {
		return renameVersioned(stored, found, wanted.Name)
	}
	encoded := withParameters(stored)
	encoded.TableName = wanted.Name
	encoded.Sd = cloneStorage(stored.Sd)
	if found.Kind != wanted.Kind {
		setKind(encoded, wanted.Kind)
	}
	if wanted.View != nil && !reflect.DeepEqual(found.View, wanted.View) {
		setView(encoded, *wanted.View)
	}
	err := setProperties(encoded.Parameters, wanted)
	if err == nil && wanted.View == nil {
		err = setStorage(encoded, found, wanted)
	}
	if err == nil && !reflect.DeepEqual(found.Columns, wanted.Columns) {
		err = setColumns(encoded, wanted)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", wanted, err)
	}
	return encoded, nil
}

func setKind(encoded *hms.Table, kind contracts.TableKind) {
	delete(encoded.Parameters, externalKey)
	switch kind {
	case contracts.ViewTable:
		encoded.TableType = viewType
	case contracts.ManagedTable:
		encoded.TableType = managedType
	default:
		encoded.TableType = externalType
		encoded.Parameters[externalKey] = "TRUE"
	}
}

// setProperties passes over what the metastore keeps itself, which is in statements copied from SHOW CREATE TABLE.
func setProperties(kept parameters, wanted contracts.CatalogTable) error {
	maps.DeleteFunc(kept, func(key, _ string) bool { return isProperty(key) })
	for key, value := range wanted.Properties {
		switch {
		case isProperty(key):
			kept[key] = value
		case key == externalKey || strings.HasPrefix(key, sparkPrefix):
			return fmt.Errorf("the property %q is Spark's or Hive's own; remove it", key)
		}
	}
	kept.set(commentKey, wanted.Comment)
	return nil
}

func setStorage(encoded *hms.Table, found, wanted contracts.CatalogTable) error {
	moved := found.Location != wanted.Location
	if moved {
		encoded.Sd.Location = hadoopForm(wanted.Location)
	}
	switch {
	case !moved && catalog.SameStorage(found.Storage, wanted.Storage):
	case wanted.Hive:
		return setHiveStorage(encoded.Sd, wanted.Storage)
	default:
		setOptions(encoded.Sd, wanted.Storage.Options)
		encoded.Sd.SerdeInfo.Parameters[pathOption] = hadoopForm(wanted.Location)
	}
	return nil
}

func setColumns(encoded *hms.Table, wanted contracts.CatalogTable) error {
	fault := beyondHive(wanted.DataColumns())
	onlyForSpark := !wanted.Hive && encoded.Sd.InputFormat == opaque.Input
	switch {
	case wanted.View != nil && fault != nil, wanted.View == nil && onlyForSpark:
		encoded.Sd.Cols = opaqueFields()
	case fault != nil:
		return fault
	default:
		encoded.Sd.Cols = hiveFields(wanted.DataColumns())
	}
	parameters(encoded.Parameters).setList(partitionCountKey, partitionColumnKey, wanted.PartitionBy)
	return setSparkColumns(encoded.Parameters, wanted.Columns)
}

func setView(encoded *hms.Table, view contracts.View) {
	encoded.ViewOriginalText = view.Text
	encoded.ViewExpandedText = view.Text
	kept := parameters(encoded.Parameters)
	kept.deleteAll(viewPrefix)
	if view.Database != "" {
		kept.setList(namespaceCountKey, namespacePartKey, []string{sessionCatalog, view.Database})
	}
	kept.setList(queryCountKey, queryColumnKey, view.QueryColumns)
	kept.set(schemaModeKey, view.SchemaMode)
	for setting, value := range view.Settings {
		kept[settingKey+setting] = value
	}
	for _, temporary := range []string{"ViewNames", "FunctionsNames", "VariablesNames"} {
		kept[viewPrefix+"referredTemp"+temporary] = "[]"
	}
}
