package lake_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

var allSuites = flag.Bool("all-suites", false, "run every suite on both formats of versioned table")

// The formats share all but their logs. So they share out the suites, unless the flag asks for all.
func TestVersionedTablesPassTheSuites(t *testing.T) {
	for format, suites := range map[contracts.StorageFormat][]string{
		contracts.DeltaTable: {
			"writer", "drift", "removals", "row changes", "killed loads", "killed discards", "lost races", "many writers",
		},
		contracts.IcebergTable: {
			"round trip", "upsert", "history", "frozen loads", "racing publishes", "polling reader", "many writers", "replace where",
		},
	} {
		if *allSuites {
			suites = nil
		}
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			newStore := func(t *testing.T) objectstore.Store { return objectstore.NewFolder(t.TempDir()) }
			laketest.RunVersioned(t, format, newStore, suites...)
		})
	}
}

func newVersioned(t *testing.T, format contracts.StorageFormat) laketest.Versioned {
	return laketest.Versioned{Lake: newLake(t), Format: format}
}

// define creates the table with no rows, as another program would.
func define(v laketest.Versioned, ddl string, change func(*tablelog.Definition)) {
	schema, err := contracts.ParseSchema(ddl)
	connectortest.Must(v, err)
	table := v.Table()
	wanted := tablelog.Definition{Location: table.Location, Fields: tablelog.NewField("", contracts.StructOf(schema...)).Children}
	change(&wanted)
	planned, err := table.Plan(nil, wanted)
	connectortest.Must(v, err)
	_, err = table.Commit(v.Context(), nil, tablelog.Change{Load: "other", Operation: tablelog.Define, Definition: &planned})
	connectortest.Must(v, err)
}

// withoutSmallFiles makes a load take no stored file for small, so that it copies each one that it touches.
func withoutSmallFiles(v laketest.Versioned, load *connectortest.Load) *connectortest.Load {
	own := sink.New(func(context.Context, connector.Load) (versioned.Table, error) { return v.Table(), nil })
	own.FileBytes = 10_000
	load.Target.Sink = own
	return load
}

func upsertByID(v laketest.Versioned, ddl, rows string) *connectortest.Load {
	load := v.Load(contracts.Upsert, ddl, "", rows)
	load.Write.Key = []string{"id"}
	return load
}

func pathOf(file tablelog.File) string { return strings.TrimPrefix(file.Location, "file://") }

func TestAnUpsertOpensAndRewritesOnlyTheFilesThatItMust(t *testing.T) {
	for _, id := range []struct{ ddl, of string }{
		{"bigint", "%s"}, {"string", "printf('%%03d', %s)"}, {"timestamp", "to_timestamp(%s)"}, {"decimal(20,2)", "%s / 4"},
	} {
		v := newVersioned(t, contracts.DeltaTable)
		ddl := "id " + id.ddl + ", v int"
		rows := func(value int, numbers string) string {
			return fmt.Sprintf("SELECT %s, %d FROM (VALUES %s) AS t(n)", fmt.Sprintf(id.of, "n"), value, numbers)
		}
		for _, numbers := range []string{"(1), (2)", "(10), (12)", "(20), (22)", "(30), (31)"} {
			v.Load(contracts.Append, ddl, "", rows(0, numbers)).Run()
		}
		// The keys lie on both sides of the second file, within the bounds of the third, and fill the fourth.
		before := v.Files()
		connectortest.Must(t, os.Rename(pathOf(before[1]), pathOf(before[1])+".away"))
		outcome := withoutSmallFiles(v, upsertByID(v, ddl, rows(1, "(2), (21), (30), (31)"))).Run()
		connectortest.Must(t, os.Rename(pathOf(before[1])+".away", pathOf(before[1])))
		connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 4, Removed: 3})
		var kept []int
		after := v.Files()
		for i, old := range before {
			if slices.ContainsFunc(after, func(file tablelog.File) bool { return file.Location == old.Location }) {
				kept = append(kept, i)
			}
		}
		if !slices.Equal(kept, []int{1, 2}) || len(after) != 4 {
			t.Errorf("%s: of %d files, the old ones are %v", id.ddl, len(after), kept)
		}
		v.Target().Expect(t, "SELECT string_agg(v, '' ORDER BY id) FROM t", "010001011")
	}
}

func TestChangedRowsKeepTheColumnsThatAWriteLacks(t *testing.T) {
	v := newVersioned(t, contracts.IcebergTable)
	const ddl = "id int, v int, tags array<struct<a:string,b:map<int,decimal(30,2)>>>, p string"
	define(v, ddl, func(d *tablelog.Definition) {
		d.Partitions = []contracts.PartitionField{{Name: "p", Column: "p", Transform: contracts.Identity}}
	})
	const tags = "CASE WHEN range % 3 > 0 THEN [{a: range::VARCHAR, b: MAP {1: range / 4}}, NULL] END"
	v.Load(contracts.Append, ddl, "", "SELECT range, 0, "+tags+", range % 2 FROM range(1000)", "SELECT 1, 0, [], 1").Run()
	outcome := withoutSmallFiles(v, upsertByID(v, "id int, v int", "VALUES (1, 1), (4, 1), (1000, 1)")).Run()
	connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 3, Removed: 3})
	withoutSmallFiles(v, v.Changing().Change(t, "v int", "SELECT 2, "+connectortest.Updating+" FROM t WHERE id IN (5, 6)")).Run()
	v.Target().Expect(t, "SELECT id, v, tags[1].a, p FROM t WHERE v > 0 AND id > 1 ORDER BY id", "4\t1\t4\t0\n5\t2\t5\t1\n6\t2\t\\N\t0\n1000\t1\t\\N\t\\N")
	v.Target().Expect(t, "SELECT count(*), count(*) FILTER (tags[1].b[1] = id / 4 AND len(tags) = 2), count(tags) FROM t WHERE id > 1", "999\t665\t665")
}

func TestASmallTableDoesNotGainAFileWithEachUpsert(t *testing.T) {
	v := newVersioned(t, contracts.DeltaTable)
	for night := range 3 {
		upsertByID(v, "id int, v int", fmt.Sprintf("VALUES (0, 0), (%d + 1, 0)", night)).Run()
	}
	if files := v.Files(); len(files) != 1 || files[0].Rows != 4 {
		t.Errorf("the table has %+v", files)
	}
}

func spellRange(known tablelog.Range) string {
	if known.Min == nil || known.Max == nil {
		return fmt.Sprint("unbounded ", known.Nulls)
	}
	return fmt.Sprint(*known.Min, " ", *known.Max, " ", known.Nulls)
}

func TestStatisticsBoundEveryValueOnBothRoutesOfTheEncoder(t *testing.T) {
	const ddl = "n int, money decimal(30,2), text string, day date, at timestamp, real double, odd double, who struct<age:bigint>, none int"
	want := map[string]string{
		"n": "-1 7 1", "money": "-0.50 12345678901234567890.25 1", "text": "a é 1", "day": "-1 1 1", "at": "1 1000000 1",
		"real": "-1.5 2.5 1", "odd": "unbounded 0", "who age": "3 3 -1", "none": "unbounded 3",
	}
	for _, orderBy := range [][]string{nil, {"n"}} {
		v := newVersioned(t, contracts.IcebergTable)
		load := v.Load(contracts.Append, ddl, "",
			"SELECT 7, -0.5, 'é', '1970-01-02', '1970-01-01 00:00:01+00', 2.5, 1, {age: 3}, NULL",
			"SELECT NULL, NULL, NULL, NULL, NULL, NULL, 'NaN', NULL, NULL",
			"SELECT -1, '12345678901234567890.25', 'a', '1969-12-31', '1970-01-01 00:00:00.000001+00', -1.5, 2, {age: NULL}, NULL")
		load.Write.OrderBy = orderBy
		load.Run()
		file := v.Files()[0]
		for path, spelled := range want {
			if got := spellRange(file.Range(strings.Fields(path)...)); got != spelled {
				t.Errorf("sorted by %v, %s has %s, want %s", orderBy, path, got, spelled)
			}
		}
		if file.Range("real").NaNs != 0 || file.Range("odd").NaNs == 0 {
			t.Errorf("sorted by %v, the counts of NaN are %d and %d", orderBy, file.Range("real").NaNs, file.Range("odd").NaNs)
		}
	}
}

func TestIcebergIsPartitionedByTransforms(t *testing.T) {
	const rows = "VALUES (34, '1969-12-31 23:59:59.999999+00', '2024-02-29', 'iceberg'), " +
		"(34, '1970-01-01 00:00:00+00', '1969-12-31', ''), (NULL, NULL, NULL, NULL)"
	const null = "__HIVE_DEFAULT_PARTITION__"
	for by, want := range map[string][]string{
		"days(at) months(day)":        {"at_day=1969-12-31/day_month=2024-02", "at_day=1970-01-01/day_month=1969-12"},
		"hours(at) YEAR(day)":         {"at_hour=1969-12-31-23/day_year=2024", "at_hour=1970-01-01-00/day_year=1969"},
		"bucket(16 id) truncate(3,s)": {"id_bucket=3/s_trunc=", "id_bucket=3/s_trunc=ice"},
		"months(at) truncate(10,id)":  {"at_month=1969-12/id_trunc=30", "at_month=1970-01/id_trunc=30"},
	} {
		v := newVersioned(t, contracts.IcebergTable)
		const ddl = "id int, at timestamp, day date, s string"
		v.Load(contracts.Append, ddl, by, rows).Run()
		folders := slices.DeleteFunc(v.Folders(), func(folder string) bool { return strings.Count(folder, null) == 2 })
		for i, folder := range folders {
			folders[i] = strings.ReplaceAll(strings.TrimPrefix(folder, "data/"), null, "")
		}
		if !slices.Equal(folders, want) {
			t.Errorf("%s gives %q", by, v.Folders())
		}
		// Sorted rows take the encoder's other route, which must find the same partitions.
		again := v.Load(contracts.OverwritePartitions, ddl, "", rows+" OFFSET 1")
		again.Write.OrderBy = []string{"s"}
		connectortest.ExpectOutcome(t, again.Run(), contracts.WriteOutcome{Added: 2, Removed: 2})
		_, err := v.Load(contracts.Append, ddl, "at", rows).Try()
		connectortest.MustMention(t, err, "partition_by is [at], but the table's own is [")
	}
}

func TestTheEmptyStringNeverBecomesNull(t *testing.T) {
	const ddl, rows = "n int, k string", "VALUES (1, ''), (2, NULL), (3, '__HIVE_DEFAULT_PARTITION__'), (4, repeat('é/', 200))"
	v := newVersioned(t, contracts.IcebergTable)
	v.Load(contracts.Append, ddl, "k", rows).Run()
	v.Load(contracts.OverwritePartitions, ddl, "k", "SELECT 5, ''").Run()
	v.Target().Expect(t, "SELECT n, length(k) FROM t ORDER BY n", "2\t\\N\n3\t26\n4\t400\n5\t0")

	v = newVersioned(t, contracts.DeltaTable)
	_, err := v.Load(contracts.Append, ddl, "k", rows).Try()
	connectortest.MustMention(t, err, `"k"`, "nullif()")
	if left, err := os.ReadDir(local(v.Lake, ".")); len(left) > 0 {
		t.Errorf("the failed load has left %v (%v)", left, err)
	}
}

func TestValuesMustKeepTheTablesConstraints(t *testing.T) {
	v := newVersioned(t, contracts.DeltaTable)
	const ddl = "id int, code string, who struct<name:string>"
	define(v, ddl, func(d *tablelog.Definition) {
		d.Fields[1].NotNull = true
		d.Fields[1].Declared = "varchar(3)"
		d.Fields[2].Children[0].NotNull = true
	})
	v.Load(contracts.Append, ddl, "", "SELECT 1, 'été', NULL").Run()
	upsertByID(v, "id int", "SELECT 1").Run()
	for load, words := range map[*connectortest.Load][]string{
		v.Load(contracts.Append, ddl, "", "SELECT 2, NULL, NULL"):                                   {`"code"`, "NULL"},
		v.Load(contracts.Append, ddl, "", "SELECT 2, 'four', NULL"):                                 {`"code"`, "four", "varchar(3)"},
		v.Load(contracts.Append, ddl, "", "SELECT 2, 'a', {name: NULL}"):                            {`"who.name"`, "NULL"},
		v.Load(contracts.Append, "id bigint, code string", "", "SELECT 5000000000, 'a'"):            {`"id"`, "5000000000"},
		upsertByID(v, "id int", "SELECT 2"):                                                         {`"code"`, "NULL"},
		v.Changing().Change(t, "code string", "SELECT NULL, "+connectortest.Updating+" FROM t"):     {`"code"`, "NULL"},
		v.Changing().Change(t, "id int, code string", "SELECT 2, 'long', "+connectortest.Inserting): {`"code"`, "long"},
	} {
		_, err := load.Try()
		connectortest.MustMention(t, err, words...)
	}
	v.Target().Expect(t, "SELECT id, code FROM t", "1\tété")
	v.ExpectNoLitter()
}

func storedSchema(v laketest.Versioned, terms string) string {
	query := "SELECT " + terms + " FROM parquet_schema(" + duck.Files(pathOf(v.Files()[0])) + ") WHERE field_id IS NOT NULL"
	answer, err := connectortest.AskDuckDB(v.Context(), "", query)
	connectortest.Must(v, err)
	return answer
}

func TestIcebergsOwnTypesAreStoredAsItPrescribes(t *testing.T) {
	v := newVersioned(t, contracts.IcebergTable)
	const ddl, uuid = "id string, at string, hash binary, ids array<string>", "'f79c3e09-677c-4bbd-a479-3f349cb785e7'"
	define(v, ddl, func(d *tablelog.Definition) {
		d.Fields[0].Stored = "uuid"
		d.Fields[1].Stored = "time"
		d.Fields[2].Stored = "fixed[2]"
		d.Fields[3].Children[0].Stored = "uuid"
	})
	v.Load(contracts.Append, ddl, "", "VALUES ("+uuid+", '12:34:56.5', 'ab', ["+uuid+"]), (NULL, NULL, NULL, NULL)").Run()
	withoutSmallFiles(v, upsertByID(v, "id string, hash binary", "SELECT NULL, 'cd'")).Run()
	v.Target().Expect(t, `SELECT id, "at", hash, ids[1] = id FROM t ORDER BY id`, uuid[1:37]+"\t12:34:56.5\tab\ttrue\n\\N\t\\N\tcd\t\\N")
	const want = "id FIXED_LEN_BYTE_ARRAY 16\nat INT64\nhash FIXED_LEN_BYTE_ARRAY 2\nids\nelement FIXED_LEN_BYTE_ARRAY 16"
	if got := storedSchema(v, "concat_ws(' ', name, type, type_length)"); got != want {
		t.Errorf("the file has\n%s", got)
	}
	for row, word := range map[string]string{
		"SELECT 'F79C3E09-677C-4BBD-A479-3F349CB785E7', NULL, NULL, NULL": `"id"`,
		"SELECT NULL, '25:00', NULL, NULL":                                "25:00",
		"SELECT NULL, NULL, 'abc', NULL":                                  "2 bytes",
	} {
		_, err := v.Load(contracts.Append, ddl, "", row).Try()
		connectortest.MustMention(t, err, word)
	}
}

func TestFilesHaveTheNamesOfAColumnMapping(t *testing.T) {
	v := newVersioned(t, contracts.DeltaTable)
	const ddl = "id int, `a b` array<struct<c:int>>, p int"
	define(v, ddl, func(d *tablelog.Definition) {
		d.Properties = map[string]string{"delta.columnMapping.mode": "name"}
		d.Partitions = []contracts.PartitionField{{Name: "p", Column: "p", Transform: contracts.Identity}}
	})
	v.Load(contracts.Append, ddl, "", "SELECT range, [{c: range}], 1 FROM range(3)").Run()
	withoutSmallFiles(v, upsertByID(v, "id int, p int", "SELECT 1, 2")).Run()
	v.Target().Expect(t, `SELECT id, "a b"[1].c, p FROM t ORDER BY id`, "0\t0\t1\n1\t1\t2\n2\t2\t1")
	if got := storedSchema(v, "left(name, 4)"); got != "col-\ncol-\ncol-" {
		t.Errorf("the file has\n%s", got)
	}
}

func TestStatementsWriteWithSparksMeaning(t *testing.T) {
	for _, format := range []contracts.StorageFormat{contracts.DeltaTable, contracts.IcebergTable} {
		v := newVersioned(t, format)
		const ddl = "n int, at timestamp, k string"
		statement := func(mode contracts.WriteMode, insert contracts.TableInsert, ddl string, rows ...string) *connectortest.Load {
			load := v.Load(mode, ddl, "", rows...)
			load.Write.Insert = &insert
			load.Timezone = "Asia/Tokyo"
			return load
		}
		create := func(load *connectortest.Load, partitionBy ...string) *connectortest.Load {
			load.Write.Insert.Create = &contracts.CatalogTable{Partitioning: sink.ParsePartitions(partitionBy, load.Schema)}
			for _, column := range load.Schema {
				load.Write.Insert.Create.Columns = append(load.Write.Insert.Create.Columns, contracts.CatalogColumn{Column: column})
			}
			return load
		}
		const rows = "VALUES (1, '2024-01-01 00:00:00+00', 'a'), (2, '2024-01-01 00:00:00+00', NULL), (3, '2024-01-01 09:00:00+00', 'a')"
		first := create(statement(contracts.Append, contracts.TableInsert{}, ddl, rows), "at", "k")
		second := create(statement(contracts.Append, contracts.TableInsert{}, ddl, rows))
		connectortest.Must(t, second.UpToPublish())
		first.Run()
		_, err := second.Publish()
		connectortest.MustMention(t, err, "TABLE_OR_VIEW_ALREADY_EXISTS", "unchanged")
		connectortest.Must(t, second.Discard())

		static := contracts.TableInsert{Static: map[string]*string{"at": new("2024-01-01 09:00:00")}}
		outcome := statement(contracts.Overwrite, static, ddl, "SELECT 4, '2024-01-01 00:00:00+00', NULL").Run()
		connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1, Removed: 2})
		outcome = statement(contracts.Overwrite, contracts.TableInsert{Static: map[string]*string{"K": nil}}, ddl).Run()
		connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Removed: 1})

		wider := statement(contracts.Append, contracts.TableInsert{}, "note string, n int", "SELECT 'new', 5")
		_, err = wider.Try()
		connectortest.MustMention(t, err, `no column "note"`)
		wider.Write.OnSchemaChange = contracts.Evolve
		wider.Run()
		v.Target().Expect(t, "SELECT n, k, note FROM t ORDER BY n", "3\ta\t\\N\n5\t\\N\tnew")

		statement(contracts.Overwrite, contracts.TableInsert{OverwriteSchema: true}, "k int, n string", "SELECT 6, 'six'").Run()
		v.Target().Expect(t, "SELECT * FROM t", "6\tsix")
		create(statement(contracts.Overwrite, contracts.TableInsert{Replaces: &contracts.CatalogTable{}}, "a int, n date", "SELECT 7, '2024-01-01'"), "n").Run()
		v.Target().Expect(t, "SELECT * FROM t", "7\t2024-01-01")
		if versions := v.Versions(); versions != 6 {
			t.Errorf("%s: six statements made %d versions", format, versions)
		}
		v.ExpectNoLitter()
	}
}

func TestTablesOfDifferentFormatsShareNoFolder(t *testing.T) {
	l := newLake(t)
	write := func(format, path string) error {
		load := l.Load(contracts.Overwrite, "n int", "", "SELECT 1")
		load.Write.Format = format
		load.Write.Path = path
		_, err := load.Try()
		return err
	}
	formats := []string{"parquet", "delta", "iceberg"}
	for _, format := range formats {
		connectortest.Must(t, write(format, "in_"+format+"/t"))
	}
	l.PutParquet("foreign/rows.parquet", "SELECT 1 AS n")
	before := l.Keys("")
	for _, format := range formats {
		for _, other := range formats {
			paths := []string{"in_" + other, "in_" + other + "/t/inner"}
			if other != format {
				paths = append(paths, "in_"+other+"/t")
			}
			for _, path := range paths {
				if write(format, path) == nil {
					t.Errorf("%s was written to %s", format, path)
				}
			}
		}
	}
	connectortest.MustMention(t, write("", "in_iceberg/t"), "`format: iceberg`")
	connectortest.MustMention(t, write("delta", "foreign"), "rows.parquet", "new path")
	if after := l.Keys(""); !slices.Equal(after, before) {
		t.Errorf("the refused writes have left %q", after)
	}
}

func TestALargeVersionedLoadIsEncodedInBatches(t *testing.T) {
	v := newVersioned(t, contracts.IcebergTable)
	load := loadOf40Chunks(v.Lake, "range % 2", "k")
	load.Write.Format = string(v.Format)
	for _, createdMeanwhile := range []bool{false, true} {
		connectortest.Must(t, v.Store.DeleteFolder(t.Context(), "t"))
		connectortest.Must(t, load.Prepare())
		connectortest.Must(t, load.Stage())
		connectortest.Must(t, load.Stage())
		if staged := v.DataKeys(); len(staged) != 8 {
			t.Errorf("two attempts at two batches have stored %q", staged)
		}
		want := 6
		if createdMeanwhile {
			v.Load(contracts.Append, "k decimal(30,0), n bigint", "k").Run()
			want = 2
		}
		connectortest.Must(t, load.Seal())
		_, err := load.Publish()
		connectortest.Must(t, err)
		connectortest.Must(t, load.Discard())
		v.Target().Expect(t, "SELECT count(*), count(DISTINCT n) FROM t", "400\t400")
		if files := v.DataKeys(); len(files) != want {
			t.Errorf("the table has %q, want %d files", files, want)
		}
		v.ExpectNoLitter()
	}
}

func TestMarksOutlastCompactionAndPurges(t *testing.T) {
	for _, c := range []struct{ ddl, of string }{{"timestamp", "to_timestamp(range)"}, {"string", "'row ' || range"}} {
		v := newVersioned(t, contracts.DeltaTable)
		load := func(from, to int) *connectortest.Load {
			return v.Load(contracts.Append, "c "+c.ddl+", n double", "", fmt.Sprintf("SELECT %s, range FROM range(%d, %d)", c.of, from, to))
		}
		load(0, 4).Run()
		last := load(4, 8)
		last.Run()
		sidecar := last.Target.Sink.Sidecar(last.Call())
		noted, err := sidecar.Mark(v.Context(), "c")
		connectortest.Must(t, err)
		expect := func(after string, rows int64, want bool) {
			contents, err := sidecar.Contents(v.Context())
			connectortest.Must(t, err)
			if holds, err := sidecar.Holds(v.Context(), noted); holds != want || contents.Rows != rows || err != nil {
				t.Errorf("%s, after %s: %d rows, and the marks hold: %t (%v)", c.ddl, after, contents.Rows, holds, err)
			}
		}
		expect("the load", 8, true)
		base, err := v.Table().Open(v.Context(), tablelog.At{})
		connectortest.Must(t, err)
		_, err = sink.Compact(v.Context(), v.Table(), load(0, 1).Call(), base, [][]tablelog.File{v.Files()}, 0)
		connectortest.Must(t, err)
		expect("compaction", 8, true)
		if state, err := sidecar.Published(v.Context(), last.ID); state != connector.Published {
			t.Errorf("the load is %d after compaction (%v)", state, err)
		}
		v.Changing().Change(t, "", "SELECT "+connectortest.Deleting+" FROM t WHERE n < 6").Run()
		expect("a purge", 2, true)
		other := load(0, 5)
		other.Write.Mode = contracts.Overwrite
		other.Run()
		expect("an overwrite", 5, false)
	}
}

func TestUpkeepKnowsRunningLoadsAndEndsAbandonedOnes(t *testing.T) {
	v := newVersioned(t, contracts.DeltaTable)
	v.Load(contracts.Append, "n int", "", "SELECT 1").Run()
	load := v.Load(contracts.Append, "n int", "", "SELECT 2")
	connectortest.Must(t, load.UpToPublish())
	if needed, began, err := sink.Running(v.Context(), v.Table(), false); len(needed) != 1 || time.Since(began) < time.Second || err != nil {
		t.Errorf("a load that began at %s needs %v (%v)", began, needed, err)
	}
	longAgo := time.Now().AddDate(0, 0, -8)
	for _, key := range v.Keys("t/_millrace/") {
		connectortest.Must(t, os.Chtimes(local(v.Lake, key), longAgo, longAgo))
	}
	for _, dryRun := range []bool{true, false} {
		if needed, _, err := sink.Running(v.Context(), v.Table(), dryRun); (len(needed) == 1) != dryRun || err != nil {
			t.Errorf("an abandoned load needs %v in a run that is dry: %t (%v)", needed, dryRun, err)
		}
	}
	_, err := load.Publish()
	connectortest.MustMention(t, err, "unchanged", "given up")
	v.ExpectNoLitter()
}
