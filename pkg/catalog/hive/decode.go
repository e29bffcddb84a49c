package hive

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

// These are Hive's kinds of table.
const (
	managedType  = "MANAGED_TABLE"
	externalType = "EXTERNAL_TABLE"
	viewType     = "VIRTUAL_VIEW"
)

// sessionCatalog is Spark's name for the catalog that the metastore is.
const sessionCatalog = "spark_catalog"

// providerOf returns what came after USING, in lower case, or "" for a table in Hive's form.
func providerOf(stored *hms.Table) string {
	provider := strings.ToLower(stored.Parameters[providerKey])
	if provider == "hive" {
		return ""
	}
	return provider
}

// idOf goes by the name and the time for a table that Millrace has never changed.
func idOf(stored *hms.Table) string {
	return cmp.Or(stored.Parameters[idKey], fmt.Sprint(stored.TableName, "@", stored.CreateTime))
}

func entryOf(stored *hms.Table) catalog.Entry {
	entry := catalog.Entry{
		TableName: contracts.TableName{Database: stored.DbName, Name: stored.TableName},
		Kind:      contracts.ExternalTable, Scattered: stored.Parameters[scatteredKey] != "",
	}
	if stored.TableType == viewType {
		entry.Kind = contracts.ViewTable
		return entry
	}
	if stored.TableType == managedType && !strings.EqualFold(stored.Parameters[externalKey], "true") {
		entry.Kind = contracts.ManagedTable
	}
	location := stored.Sd.Location
	for key, value := range stored.Sd.SerdeInfo.Parameters {
		if strings.EqualFold(key, pathOption) && providerOf(stored) != "" {
			location = value
		}
	}
	entry.Location = catalog.Normalise(location)
	return entry
}

// decodeTable never fails: what Millrace cannot use is in Unsupported.
func decodeTable(stored *hms.Table) contracts.CatalogTable {
	entry := entryOf(stored)
	table := contracts.CatalogTable{
		TableName: entry.TableName, ID: idOf(stored), Kind: entry.Kind, Location: entry.Location,
		Comment: stored.Parameters[commentKey], Created: time.Unix(int64(stored.CreateTime), 0).UTC(),
		Properties: map[string]string{},
	}
	if versionedFormatOf(stored) != "" {
		return decodeVersioned(stored, table)
	}
	for key, value := range stored.Parameters {
		if isProperty(key) {
			table.Properties[key] = value
		}
	}
	provider := providerOf(stored)
	switch {
	case table.Kind == contracts.ViewTable:
		table.View = viewOf(stored)
	case provider == "":
		table.Hive = true
		table.Storage = hiveStorageOf(stored.Sd)
	default:
		table.Storage.Format = cmp.Or(catalog.Providers[provider], contracts.StorageFormat(provider))
		if spelled := stored.Parameters[providerKey]; spelled != string(table.Storage.Format) {
			table.Provider = spelled
		}
		table.Storage.Options = optionsOf(stored.Sd)
	}
	var fault error
	table.Columns, table.PartitionBy, fault = columnsOf(stored, table.Hive)
	if fault == nil {
		catalog.TypeAsSerDe(&table)
	}
	table.Unsupported = whyUnsupported(stored, table)
	if table.Unsupported == "" && fault != nil {
		table.Unsupported = fault.Error()
	}
	return table
}

// columnsOf prefers Spark's columns. In a table in Hive's form it takes them only if they agree with Hive's, since Hive
// may have changed those.
func columnsOf(stored *hms.Table, hiveForm bool) (columns []contracts.CatalogColumn, partitionBy []string, err error) {
	fields, fieldsErr := sparkFields(stored.Parameters)
	columns, err = sparkColumns(fields)
	partitionBy = parameters(stored.Parameters).list(partitionCountKey, partitionColumnKey)
	for _, name := range partitionBy { // Spark 2.1 did not put them last.
		at := slices.IndexFunc(columns, func(column contracts.CatalogColumn) bool { return column.Name == name })
		if at < 0 {
			return columns, nil, fmt.Errorf("its partition column %q is not among its columns", name)
		}
		column := columns[at]
		columns = append(slices.Delete(columns, at, at+1), column)
	}
	own, ownErr := hiveColumns(slices.Concat(stored.Sd.Cols, stored.PartitionKeys))
	agree := slices.EqualFunc(columns, own, func(a, b contracts.CatalogColumn) bool {
		return strings.EqualFold(a.Name, b.Name) && strings.EqualFold(hiveType(a), hiveType(b))
	})
	switch {
	case len(fields) > 0 && (agree || !hiveForm):
		return columns, partitionBy, err
	case providerOf(stored) != "":
		return nil, nil, cmp.Or(fieldsErr, errors.New("the metastore does not have its columns"))
	}
	partitionBy = nil
	for _, key := range stored.PartitionKeys {
		partitionBy = append(partitionBy, key.Name)
	}
	return own, partitionBy, cmp.Or(fieldsErr, ownErr)
}

func viewOf(stored *hms.Table) *contracts.View {
	kept := parameters(stored.Parameters)
	view := &contracts.View{
		Text: stored.ViewExpandedText, Database: kept[oldDatabaseKey], SchemaMode: kept[schemaModeKey],
		QueryColumns: kept.list(queryCountKey, queryColumnKey), Settings: map[string]string{},
	}
	if namespace := kept.list(namespaceCountKey, namespacePartKey); len(namespace) == 2 {
		view.Database = namespace[1]
	}
	for key, value := range kept {
		if setting, isSetting := strings.CutPrefix(key, settingKey); isSetting {
			view.Settings[setting] = value
		}
	}
	return view
}

// whyUnsupported leaves out the faults of the columns.
func whyUnsupported(stored *hms.Table, table contracts.CatalogTable) string {
	kept := parameters(stored.Parameters)
	isSet := func(key string) bool { return strings.EqualFold(kept[key], "true") }
	namespace := kept.list(namespaceCountKey, namespacePartKey)
	switch {
	case isSet("presto_view"):
		return "it is a view of Trino or Presto"
	case len(namespace) > 0 && namespace[0] != sessionCatalog:
		return "it is a view that was made in the catalog " + namespace[0]
	case table.View != nil:
		return ""
	case stored.TableType != managedType && stored.TableType != externalType:
		return "it is a " + strings.ToLower(strings.ReplaceAll(stored.TableType, "_", " "))
	case isSet("transactional"):
		return "it is transactional"
	case !isReadable(table.Storage.Format):
		return "it is stored as " + strings.ToUpper(string(table.Storage.Format))
	case kept["storage_handler"] != "":
		return "it is kept by " + kept["storage_handler"]
	case stored.Sd.NumBuckets > 0 || kept[bucketsKey] != "":
		return "it is bucketed"
	case stored.Sd.GetStoredAsSubDirectories():
		return "it is skewed into folders"
	case !table.Hive && len(table.PartitionBy) > 0 && kept[partitionProviderKey] != "catalog":
		return "its partitions are not in the metastore until Spark runs MSCK REPAIR TABLE"
	default:
		return ""
	}
}
