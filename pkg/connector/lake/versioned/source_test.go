package versioned_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

var (
	whole contracts.Read
	all   connector.Need
)

func TestFieldsAreFoundByIDAtEveryDepth(t *testing.T) {
	l := newListed(t, "a bigint, s struct<x: double, y: string, z: int>, l array<struct<p: bigint>>, m map<bigint, struct<q: string>>, n date", true)
	l.definition.Fields[1].Children[2].Absent = new("9")
	l.definition.Fields[4].Absent = new("-719528")
	// The names have been swapped or changed since, the types promoted, and a former n dropped.
	l.add(`SELECT 1 AS s, {'y': 1.5::FLOAT, 'gone': 0, 'x': 'b'} AS a, [{'o': 2}, NULL] AS k, MAP {3: {'r': 'c'}} AS j, 5 AS n
		UNION ALL SELECT NULL, NULL, NULL, NULL, 5`,
		`, FIELD_IDS {s: 1, a: {__duckdb_field_id: 2, y: 3, gone: 90, x: 4}, k: {__duckdb_field_id: 6, element: {__duckdb_field_id: 7, o: 8}},
		j: {__duckdb_field_id: 9, key: 10, value: {__duckdb_field_id: 11, r: 12}}, n: 91}`)
	l.add(`SELECT 4::BIGINT AS a, DATE '2026-01-02' AS n`, ", FIELD_IDS {a: 1, n: 13}")
	l.expect(whole, all, `1|{'x': 1.5, 'y': b, 'z': 9}|[{'p': 2}, NULL]|{3={'q': c}}|0001-01-01 (BC)`, `\N|\N|\N|\N|0001-01-01 (BC)`, `4|\N|\N|\N|2026-01-02`)

	l.add("SELECT 6 AS old, 'x' AS s", "")
	l.refuses(whole, "no field ids", "schema.name-mapping.default")
	l.definition.Fields[0].StoredNames = []string{"a", "old"}
	l.expect(whole, connector.Need{Columns: []string{"a"}}, "1", `\N`, "4", "6")
}

func TestFieldsAreFoundByStoredName(t *testing.T) {
	l := newListed(t, "id int, s struct<x: int>, file_row_number int, c0 int", false)
	l.definition.Fields[0].StoredNames = []string{"col-1"}
	l.definition.Fields[1].Children[0].StoredNames = []string{"col-2"}
	l.add(`SELECT 9 AS id, 1 AS "col-1", {'x': 9, 'col-2': 2} AS S, 30 AS file_row_number, 4 AS c0`, "")
	l.expect(contracts.Read{ForChange: true}, all, "1|{'x': 2}|30|4|0")
	l.expect(contracts.Read{ForChange: true}, connector.Need{Columns: []string{"c0", contracts.RowIDColumn}}, "4|0")
}

func TestStoredTypesAreReadInTheTablesTypes(t *testing.T) {
	for _, c := range []struct{ ddl, stored, value, want string }{
		{"bigint", "", "7::UTINYINT", "7"},
		{"smallint", "", "7", "7"},
		{"double", "", "0.1::FLOAT", "0.10000000149011612"},
		{"decimal(20,3)", "", "1.25::DECIMAL(4,2)", "1.250"},
		{"timestamp_ntz", "", "DATE '2026-03-01'", "2026-03-01 00:00:00"},
		{"timestamp", "", "TIMESTAMP '2026-03-01 01:02:03.5'", "2026-03-01 01:02:03.5+00"},
		{"timestamp_ntz", "", "TIMESTAMPTZ '2026-03-01 01:02:03+00'", "2026-03-01 01:02:03"},
		{"array<timestamp>", "", "[TIMESTAMP_NS '1969-03-01 01:02:03.000001']", "['1969-03-01 01:02:03.000001+00']"},
		{"timestamp", "", "TIMESTAMP_MS '2026-03-01 01:02:03.004'", "2026-03-01 01:02:03.004+00"},
		{"string", "", "encode('é')", "é"},
		{"string", "time", "TIME '01:02:03.5'", "01:02:03.5"},
		{"string", "uuid", "'00112233-4455-6677-8899-aabbccddeeff'::UUID", "00112233-4455-6677-8899-aabbccddeeff"},
		{"string", "uuid", "unhex('f0112233445566778899aabbccddeeff')", "f0112233-4455-6677-8899-aabbccddeeff"},
	} {
		l := newListed(t, "v "+c.ddl, false)
		l.definition.Fields[0].Stored = c.stored
		l.add("SELECT "+c.value+" AS v", "")
		l.expect(whole, all, c.want)
	}
}

func TestAValueThatWouldChangeIsRefused(t *testing.T) {
	for _, c := range []struct{ ddl, value, words string }{
		{"float", "0.1::DOUBLE", `"v" double float`},
		{"double", "1::BIGINT", `"v" bigint double`},
		{"decimal(9,1)", "1.25", "decimal(3,2)"},
		{"array<int>", "{'a': 1}", "struct array<int>"},
		{"int", "'1'", "string"},
		{"int", "3000000000", "3000000000"},
		{"timestamp", "TIMESTAMP_NS '2026-03-01 01:02:03.000000001'", "nanoseconds"},
	} {
		l := newListed(t, "v "+c.ddl, false)
		l.add("SELECT "+c.value+" AS v", "")
		l.files = append(l.files, l.files[0]) // Small files are converted at once.
		l.refuses(whole, strings.Fields(c.words)...)
	}
}

func TestPartitionValuesComeFromTheLog(t *testing.T) {
	l := newListed(t, "at timestamp, n int, b binary, d decimal(5,2)", false)
	l.definition.Partitions = []contracts.PartitionField{identity("at"), identity("b"), identity("d")}
	for _, values := range [][]tablelog.Value{{new("1500000"), new("005c27"), new("1.50")}, {nil, nil, new("-2.00")}} {
		file := l.add("SELECT 1 AS n", "")
		file.Partitions = l.definition.Partitions
		file.Values = values
	}
	l.add("SELECT 2 AS n, 7.0::DECIMAL(5,2) AS d", "") // from before the table had partitions
	l.expect(whole, all, `1970-01-01 00:00:01.5+00|1|\x00\x5C\x27|1.50`, `\N|1|\N|-2.00`, `\N|2|\N|7.00`)
	l.expect(contracts.Read{FileOptions: contracts.FileOptions{FileColumn: "f"}}, connector.Need{Columns: []string{"d", "f"}, Partitions: "abs(d) = 2"},
		"-2.00|t/1.parquet", "7.00|t/2.parquet")
}

func TestDeletedRowsAreLeftOutAndTheOthersKeepTheirIDs(t *testing.T) {
	l := newListed(t, "k bigint, s struct<x: string>, p int", true)
	const ids = ", FIELD_IDS {k: 1, s: {__duckdb_field_id: 2, x: 3}, dropped: 9}"
	fields := l.definition.Fields
	equal := func(query, ids string, fields ...tablelog.Field) tablelog.EqualityDeletes {
		file := l.store(query, ", FIELD_IDS "+ids)
		return tablelog.EqualityDeletes{Location: file.Location, Bytes: file.Bytes, Fields: fields}
	}
	dropped := tablelog.Field{Name: "p", ID: 9, Type: contracts.Of(contracts.Int)}
	deletes := []tablelog.EqualityDeletes{
		equal("FROM (VALUES (1, 5), (2, 6), (NULL, 5)) t(k, p)", "{k: 1, p: 4}", fields[0], fields[2]),
		equal("SELECT 3::BIGINT AS key, 5 AS p", "{key: 1, p: 4}", fields[0], fields[2]),
		equal("SELECT {'x': NULL::VARCHAR} AS s", "{s: {__duckdb_field_id: 2, x: 3}}", fields[1]),
		equal("SELECT 60 AS dropped", "{dropped: 9}", dropped),
	}
	const rows = "SELECT nullif(range, 4)::INT AS k, CASE WHEN range <> 5 THEN {'x': 'a'} END AS s, 10 * range::INT AS dropped FROM range(8)"
	l.delete(l.add(rows+" LIMIT 2", ids), tablelog.Deleted{Positions: []int64{0, 1}})
	l.delete(l.add(rows+" LIMIT 3", ids), tablelog.Deleted{Positions: []int64{1}})
	file := l.add(rows, ids)
	file.Partitions = []contracts.PartitionField{identity("p")}
	file.Values = []tablelog.Value{new("5")}
	l.delete(file, tablelog.Deleted{Positions: []int64{0, 1}, Equal: deletes})
	l.expect(contracts.Read{ForChange: true}, connector.Need{Columns: []string{"k", contracts.RowIDColumn}},
		"0|1099511627776", "2|1099511627778", "2|2199023255554", "7|2199023255559")
	l.expect(whole, connector.Need{Columns: []string{"p"}}, `\N`, `\N`, "5", "5")

	l.delete(file, tablelog.Deleted{Equal: []tablelog.EqualityDeletes{equal("SELECT 1 AS k", "{k: 1}", fields[0], fields[2])}})
	l.refuses(whole, "lacks a column")
	l.delete(file, tablelog.Deleted{Positions: []int64{8}})
	l.refuses(whole, "8 rows", "deletes")
}

func TestFilesAreCheckedAgainstTheLog(t *testing.T) {
	l := newListed(t, "n int", false)
	file := l.add("SELECT 1 AS n", "")
	file.Rows = 2
	l.refuses(whole, "0.parquet", "1 rows", "says 2")
	file.Rows = 1
	file.Bytes++
	l.refuses(whole, "0.parquet", "size")
	connectortest.Must(t, os.Remove(strings.TrimPrefix(file.Location, "file://")))
	l.refuses(whole, "0.parquet", "VACUUM")
	file.Location = "file:///elsewhere/0.parquet"
	l.refuses(whole, "outside its folder")
}

func TestAFileIsHandedOnUncopiedWhateverItsLogHasChanged(t *testing.T) {
	l := newListed(t, "n bigint", true)
	l.delete(l.add("SELECT 1 AS old FROM range(3)", ", FIELD_IDS {old: 1}"), tablelog.Deleted{Positions: []int64{1}})
	result, err := l.read(l.lake.Request(contracts.Read{ForChange: true}), all)
	connectortest.Must(t, err)
	if len(result.Chunks) != 1 || result.Chunks[0].Object.Key != "t/0.parquet" || result.Rows() != 2 {
		t.Errorf("got %+v", result.Chunks)
	}
}

func TestALimitAndACursorSpareFiles(t *testing.T) {
	l := newListed(t, "at timestamp", false)
	for _, values := range []tablelog.Range{{Max: new("999999")}, {Max: new("1000000")}, {Max: new("5"), Nulls: 1}} {
		file := l.add("SELECT now() AS at FROM range(2)", "")
		file.Rows = 2
		file.Range = func(...string) tablelog.Range { return values }
	}
	limited, since := l.lake.Request(whole), l.lake.Request(whole)
	limited.Limit = 3
	since.Since = &connector.Since{Column: "at", Value: contracts.Param{Type: contracts.Of(contracts.Timestamp), Text: "1970-01-01 00:00:01"}}
	for _, request := range []connector.Request{limited, since} {
		result, err := l.read(request, all)
		connectortest.Must(t, err)
		if !slices.Equal(result.Report.Notes, []string{"read 2 of 3 files of version 7"}) || result.Rows() != 4 {
			t.Errorf("got %d rows and %q", result.Rows(), result.Report.Notes)
		}
	}
}

func TestKeysThatSuitOnlyPlainFilesAreRefused(t *testing.T) {
	l := newListed(t, "n int", false)
	l.refuses(contracts.Read{Incremental: &contracts.Incremental{}}, "twice", "cursor")
	l.refuses(contracts.Read{FileOptions: contracts.FileOptions{Schema: "n bigint"}}, "file_column", "cast")
	l.refuses(contracts.Read{FileOptions: contracts.FileOptions{Format: "parquet"}}, "iceberg, not parquet")
	l.refuses(contracts.Read{FileOptions: contracts.FileOptions{FileColumn: "N"}}, "already has")
	l.refuses(contracts.Read{AsOf: contracts.AsOf{TimestampAsOf: "yesterday"}}, "not a time")
}

// Spark 4.1.2 wrote the file with writeLegacyFormat, INT96 timestamps and the LEGACY calendar.
func TestSparksLegacyFormsAreReadOrRefused(t *testing.T) {
	l := newListed(t, "dense array<bigint>, sparse array<bigint>, single array<struct<x: bigint>>, pairs array<struct<y: bigint>>, deep array<array<bigint>>, "+
		"m map<string, struct<x: bigint>>, d decimal(9,2), at timestamp, ats array<timestamp>, old date", false)
	content, err := os.ReadFile("testdata/legacy.parquet")
	connectortest.Must(t, err)
	l.lake.Put("t/legacy.parquet", string(content))
	l.files = []tablelog.File{{Location: l.lake.Store.URL() + "/t/legacy.parquet", Bytes: int64(len(content)), Rows: 1}}
	l.refuses(whole, "1200-01", "legacy calendar")
	l.expect(whole, connector.Need{Columns: l.definition.Schema().Names()[:9]},
		"[1, 2]|[1, NULL]|[{'x': 1}]|[{'y': 2}]|[[3]]|{k={'x': 4}}|1.50|2026-03-01 01:02:03.000004+00|['1969-12-31 23:59:59.5+00']")
}

func FuzzLayout(f *testing.F) {
	content, err := os.ReadFile("testdata/legacy.parquet")
	connectortest.Must(f, err)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		layout, err := parquet.ReadLayout(func(int64) ([]byte, error) { return content, nil })
		if err == nil && layout.Rows < 0 || err != nil && !errors.Is(err, parquet.ErrNotParquet) {
			t.Errorf("got %d rows and %v", layout.Rows, err)
		}
	})
}
