package hive

import (
	"net/url"
	"strings"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/google/go-cmp/cmp"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/catalogtest"
)

// The acceptance suite runs on a real metastore in e2e. These are the tables that Spark 4.1 does not make.

// hiveTable is as Hive makes one, with further parameters in pairs.
func hiveTable(pairs ...string) *hms.Table {
	stored := complete(&hms.Table{
		DbName: "d", TableName: "t", TableType: managedType, PartitionKeys: []*hms.FieldSchema{{Name: "day", Type: "date"}},
		Sd: &hms.StorageDescriptor{
			Location: "file:/w/t", Cols: []*hms.FieldSchema{{Name: "id", Type: "int"}, {Name: "tags", Type: "array<varchar(3)>"}},
		},
	})
	setClasses(stored.Sd, catalog.HiveText)
	for i := 0; i < len(pairs); i += 2 {
		stored.Parameters[pairs[i]] = pairs[i+1]
	}
	return stored
}

const (
	idField  = `{"name":"Id","type":"integer","nullable":true,"metadata":{"theirs":[1]}}`
	dayField = `{"name":"Day","type":"date","nullable":true,"metadata":{}}`
)

func schemaOf(fields ...string) string {
	return `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
}

func usingParquet(schema string) *hms.Table {
	return hiveTable(providerKey, "PARQUET", schemaKey, schema)
}

func TestColumnsOfOtherProgramsTables(t *testing.T) {
	old := schemaOf(dayField, idField)
	for want, stored := range map[string]*hms.Table{
		"id int, tags array<string>, day date": hiveTable(schemaKey, schemaOf(idField, dayField)), // Hive has added a column.
		"Id int, Day date": hiveTable(providerKey, "csv", partitionProviderKey, "catalog", partitionCountKey, "1", partitionColumnKey+"0", "Day",
			schemaKey+".numParts", "2", schemaKey+".part.0", old[:30], schemaKey+".part.1", old[30:]),
	} {
		table := decodeTable(stored)
		if got := table.Schema().DDL(); got != want || table.Unsupported != "" || len(table.PartitionBy) != 1 || table.Location != "file:///w/t" {
			t.Errorf("got %+v, want %s", table, want)
		}
	}
	if declared := decodeTable(hiveTable()).Columns[1].Declared; declared != "array<varchar(3)>" {
		t.Errorf("got the declared type %q", declared)
	}
}

func TestHivesOwnView(t *testing.T) {
	stored := hiveTable()
	stored.TableType = viewType
	stored.PartitionKeys = nil
	stored.ViewOriginalText = "SELECT * FROM u"
	stored.ViewExpandedText = "SELECT `u`.`id`, `u`.`tags` FROM `d`.`u`"
	view := decodeTable(stored)
	if view.Kind != contracts.ViewTable || view.View.Text != stored.ViewExpandedText || len(view.Columns) != 2 || view.Unsupported != "" {
		t.Errorf("got %+v", view)
	}
}

func TestWhatIsRefusedByName(t *testing.T) {
	changed := func(change func(*hms.Table)) *hms.Table {
		stored := hiveTable()
		change(stored)
		return stored
	}
	withSerDe := func(class string) *hms.Table {
		return changed(func(stored *hms.Table) { stored.Sd.SerdeInfo.SerializationLib = class })
	}
	for want, stored := range map[string]*hms.Table{
		"stored as REGEX":        withSerDe("org.apache.hadoop.hive.serde2.RegexSerDe"),
		"stored as HIVE JSON":    withSerDe("org.apache.hive.hcatalog.data.JsonSerDe"),
		"stored as SEQUENCEFILE": changed(func(stored *hms.Table) { setClasses(stored.Sd, opaque) }),
		"stored as HUDI":         hiveTable(providerKey, "hudi"),
		"of another catalog":     hiveTable("table_type", "ICEBERG"),
		"is transactional":       hiveTable("transactional", "TRUE"),
		"is bucketed":            changed(func(stored *hms.Table) { stored.Sd.NumBuckets = 4 }),
		"materialized view":      changed(func(stored *hms.Table) { stored.TableType = "MATERIALIZED_VIEW" }),
		"type uniontype<int>":    changed(func(stored *hms.Table) { stored.Sd.Cols[0].Type = "uniontype<int>" }),
		"MSCK REPAIR":            hiveTable(providerKey, "json", schemaKey, schemaOf(idField, dayField), partitionCountKey, "1", partitionColumnKey+"0", "Day"),
		"type variant":           usingParquet(schemaOf(`{"name":"v","type":"variant"}`)),
		"with a collation":       usingParquet(schemaOf(`{"name":"s","type":"string","metadata":{"__COLLATIONS":{"s":"spark.UTF8_LCASE"}}}`)),
		"damaged":                usingParquet(`{"type":`),
		"does not have its":      usingParquet(""),
	} {
		if got := decodeTable(stored).Unsupported; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOpenCSVSerdeIsReadAsStringsAndStoredAsItWas(t *testing.T) {
	stored := hiveTable()
	stored.Sd.SerdeInfo.SerializationLib = contracts.OpenCSVSerDe
	table := decodeTable(stored)
	if table.Unsupported != "" || !table.Storage.IsOpenCSV() || table.Columns[0].Type.Kind != contracts.String {
		t.Fatalf("got %+v", table)
	}
	fresh := completeStorage(nil)
	if err := setHiveStorage(fresh, table.Storage); err != nil {
		t.Fatal(err)
	}
	if info := fresh.SerdeInfo; info.SerializationLib != contracts.OpenCSVSerDe || info.Parameters[contracts.SerDeOption] != "" {
		t.Errorf("got %+v", info)
	}
}

func TestAlteringKeepsWhatOthersHaveStored(t *testing.T) {
	stored := hiveTable(providerKey, "PARQUET", schemaKey, schemaOf(idField), "theirs", "1", "spark.sql.theirs", "2", "numRows", "3")
	stored.Retention = 4
	wanted := decodeTable(stored)
	wanted.Columns = append(wanted.Columns, catalogtest.Columns("Day date")...)
	encoded, err := encodeTable(stored, wanted)
	if err != nil {
		t.Fatal(err)
	}
	want := hiveTable(providerKey, "PARQUET", schemaKey, schemaOf(idField, dayField), "theirs", "1", "spark.sql.theirs", "2", "numRows", "3")
	if diff := cmp.Diff(want.Parameters, encoded.Parameters); diff != "" || encoded.Retention != 4 {
		t.Errorf("- wanted, + got:\n%s", diff)
	}
}

func TestAFaultyURLIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"thrift://u:hunter2@host": "no password", "thrift://host/db": "no path", "thrift://:9083": "needs a host",
		"thrift://host?auth=kerberos": "no option", "thrift://host?timeout=5": "length of time",
	} {
		location, _ := url.Parse(text)
		if _, err := Open(location, Surroundings{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzSparkSchema(f *testing.F) {
	f.Add(schemaOf(idField, `{"name":"m","type":{"type":"map","keyType":"string","valueType":{"type":"array","elementType":{"type":"struct","fields":[]}}}}`))
	f.Fuzz(func(t *testing.T, schema string) {
		table := decodeTable(usingParquet(schema))
		if table.Unsupported != "" {
			return
		}
		encoded, err := encodeNewTable(table, "owner")
		if err == nil && !catalog.SameTable(decodeTable(encoded), table) {
			t.Errorf("%+v reads back as %+v", table, decodeTable(encoded))
		}
	})
}
