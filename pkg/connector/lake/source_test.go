package lake_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestOnlyFoldersBelowThePathAreColumns(t *testing.T) {
	l := newLake(t)
	l.Load(contracts.Append, "n int, k string, j int", "k j", "VALUES (1, '1', 1), (2, '1', 2), (3, '2', 1)").Run()
	l.Expect("t/k=1", "n int, j int", "1|1", "2|2")
	l.Expect("t/k=1/j=2", "n int", "2")
	l.Expect("t/*/j=1/*.parquet", "n int, k string, j int", "1|1|1", "3|2|1")
	l.Put("env=prod/plain.csv", "n\n1\n")
	if table, err := l.Read(l.Request(contracts.Read{Path: "env=prod/plain.csv"}), ""); err != nil || len(table.Schema) != 1 {
		t.Errorf("got %s, %v", table.Schema.DDL(), err)
	}
}

func TestOtherProgramsParquet(t *testing.T) {
	l := newLake(t)
	l.PutParquet("t/day=2024-01-01/a.parquet", "SELECT 1::TINYINT AS n, '2024-01-01' AS day")
	l.PutParquet("t/day=2024-01-02/a.parquet", "SELECT 2::BIGINT AS n, 'x' AS late")
	l.Put("t/README.md", "about")
	l.Expect("t", "n bigint, late string, day date", `1|\N|2024-01-01`, "2|x|2024-01-02")

	l.Put("t/day=2024-01-03/a.parquet", "cut short")
	request := l.Request(contracts.Read{Path: "t", FileOptions: contracts.FileOptions{FileColumn: "file"}})
	table, err := l.Read(request, "day = DATE '2024-01-02'", "day", "file")
	if want := []string{"2024-01-02|t/day=2024-01-02/a.parquet"}; err != nil || !slices.Equal(table.Lines, want) {
		t.Errorf("got %q, %v", table.Lines, err)
	}
	if notes := strings.Join(table.Report.Notes, "; "); !strings.Contains(notes, "README.md") || !strings.Contains(notes, "1 of 3 partitions") {
		t.Errorf("notes: %s", notes)
	}
	_, err = l.Read(request, "")
	connectortest.MustMention(t, err, "day=2024-01-03/a.parquet")
}

func TestAFolderDoesNotReplaceAFilesOwnValues(t *testing.T) {
	l := newLake(t)
	l.PutParquet("times/day=2024-01-31/a.parquet", "SELECT 1 AS n, TIMESTAMP '2024-01-31 07:04:00' AS day")
	l.PutParquet("codes/zip=7/a.parquet", "SELECT 1 AS n, '007' AS ZIP")
	l.PutParquet("nulls/k=__HIVE_DEFAULT_PARTITION__/a.parquet", "SELECT 1 AS n, 'x' AS k")
	l.Put("text/land=DE/a.csv", "n,land\n1,DE\n2,AT\n")
	for path, value := range map[string]string{"times": "07:04:00", "codes": "007", "nulls": "x", "text": "AT"} {
		request := l.Request(contracts.Read{Path: path})
		_, err := l.Read(request, "")
		connectortest.MustMention(t, err, path+"/", value, "partition folder")
		_, err = l.Read(request, "", "n")
		connectortest.Must(t, err)
	}
	l.Expect("text/land=DE", "n bigint, land string", "1|DE", "2|AT")
	l.PutParquet("same/month=01/a.parquet", "SELECT 1 AS n, 1 AS month")
	l.Expect("same", "n int, month string", "1|01")
	l.Put("sametext/day=2024-01-31/a.csv", "n,day\n1,2024-01-31\n2,\n")
	l.Expect("sametext", "n bigint, day date", "1|2024-01-31", "2|2024-01-31")
}

func TestASchemaLeavesOutAColumnThatCannotBeRead(t *testing.T) {
	l := newLake(t)
	l.PutParquet("t/k=1/a.parquet", "SELECT 1 AS n, INTERVAL 1 DAY AS wait")
	table, err := l.Read(l.Request(contracts.Read{Path: "t", FileOptions: contracts.FileOptions{Schema: "n int"}}), "")
	if err != nil || !slices.Equal(table.Lines, []string{"1|1"}) {
		t.Errorf("got %q, %v", table.Lines, err)
	}
}

func TestFilesThatDisagree(t *testing.T) {
	l := newLake(t)
	l.PutParquet("t/k=01/a.parquet", "SELECT 300 AS n, 'x' AS dropped")
	l.PutParquet("t/k=02/a.parquet", "SELECT 2::TINYINT AS n")
	read := func(schema string) ([]string, error) {
		table, err := l.Read(l.Request(contracts.Read{Path: "t", FileOptions: contracts.FileOptions{Schema: schema}}), "")
		return table.Lines, err
	}
	for schema, words := range map[string]string{"": "k=01 dropped schema", "n tinyint": `300 "n"`, "n int, k date": `"01" "k"`} {
		_, err := read(schema)
		connectortest.MustMention(t, err, strings.Fields(words)...)
	}
	if lines, err := read("k int, n int, dropped string"); err != nil || !slices.Equal(lines, []string{`2|\N|2`, "300|x|1"}) {
		t.Errorf("got %q, %v", lines, err)
	}
	l.PutParquet("t/j=1/a.parquet", "SELECT 1 AS n")
	_, err := read("")
	connectortest.MustMention(t, err, "j=1", "k=01", "not partitioned alike")
	l.Put("t/_delta_log/_last_checkpoint", "{}")
	_, err = l.Read(l.Request(contracts.Read{Path: "t/k=01"}), "")
	connectortest.MustMention(t, err, "_delta_log")
	l.PutParquet("t/part-0.parquet", "SELECT 1 AS n")
	_, err = l.Read(l.Request(contracts.Read{Path: "t/*.parquet"}), "")
	connectortest.MustMention(t, err, "_delta_log")
	l.Expect("t/part-0.parquet", "n int", "1")
}

func TestOtherProgramsText(t *testing.T) {
	l := newLake(t)
	l.Put("t/zip=007/a.csv", "n;note\n1;a\n2;b\n")
	l.Put("t/zip=10/a.csv", "n;note\n3;c\n4;d;extra\n")
	l.Put("t/zip=__HIVE_DEFAULT_PARTITION__/a.csv", "n;note\n5;e\n")
	request := l.Request(contracts.Read{Path: "t", FileOptions: contracts.FileOptions{MaxRejects: "1"}})
	table, err := l.Read(request, "zip IS NOT NULL")
	if want := []string{"1|a|007", "2|b|007", "3|c|10"}; err != nil || !slices.Equal(table.Lines, want) || table.Report.Rejected != 1 {
		t.Fatalf("got %q, %+v, %v", table.Lines, table.Report, err)
	}
	connectortest.Must(t, request.Objects.Check(t.Context(), *table.Report.Rejects))
}

func TestEditedFileIsNoticed(t *testing.T) {
	l := newLake(t)
	load := l.Load(contracts.Append, "n int", "", "FROM range(2)")
	load.Write.Format = "csv"
	load.Run()
	l.Put(l.DataKeys()[0], "n\n0\n")
	_, err := l.Read(l.Request(contracts.Read{Path: "t"}), "")
	connectortest.MustMention(t, err, "2 rows hold 1")
}

func TestUnknownFileFormatIsRefused(t *testing.T) {
	l := newLake(t)
	l.Load(contracts.Append, "n int", "", "SELECT 1").Run()
	l.Put("t/_millrace.table", strings.Replace(l.Get("t/_millrace.table"), `"parquet"`, `"orc"`, 1))
	_, err := l.Read(l.Request(contracts.Read{Path: "t"}), "")
	connectortest.MustMention(t, err, "_millrace.table", `"orc"`)
	connectortest.MustMention(t, l.Load(contracts.Append, "n int", "").Prepare(), "_millrace.table", `"orc"`)
}

func TestOwnTextIsExactHoweverItIsRead(t *testing.T) {
	for _, table := range []struct {
		ddl, rows string
		want      []string
	}{
		{
			"a string, b string", `(NULL, NULL), ('', ''), ('a', 'b'), (' ', ' '), ('NA', '\N'), ('x;y', e'"\n'), ('Total', NULL)`,
			[]string{`\N|\N`, "|", "a|b", " | ", `NA|\N`, "x;y|\"\n", `Total|\N`},
		},
		{"a int, b int", "(NULL, NULL), (1, 2), (NULL, NULL)", []string{`\N|\N`, "1|2", `\N|\N`}},
		{"a string", "(''), (' '), ('a'), ('x;y'), ('1;2'), ('')", []string{"", " ", "a", "x;y", "1;2", ""}},
	} {
		for _, format := range []string{"csv", "jsonl"} {
			l := newLake(t)
			load := l.Load(contracts.Append, table.ddl, "", "VALUES "+table.rows)
			load.Write.Format = format
			load.Run()
			file := l.DataKeys()[0]
			l.Put("copied/"+path.Base(file), l.Get(file)) // as when it is uploaded without the table's definition
			for _, pattern := range []string{"t", "t/*." + format, file, "copied"} {
				for _, options := range []contracts.FileOptions{{}, {Schema: table.ddl}, {NullValue: "none", MaxRejects: "1", SkipFooter: new(1)}} {
					read, err := l.Read(l.Request(contracts.Read{Path: pattern, FileOptions: options}), "")
					if want := slices.Sorted(slices.Values(table.want)); err != nil || !slices.Equal(read.Lines, want) {
						t.Errorf("%s in %s with %+v: got %q, %v; want %q", format, pattern, options, read.Lines, err, want)
					}
				}
			}
		}
	}
}

func TestOwnTextTakesOtherTypesAndAWordForNull(t *testing.T) {
	for _, format := range []string{"csv", "jsonl"} {
		l := newLake(t)
		load := l.Load(contracts.Append, "n int, s string, k int", "k", "VALUES (NULL, NULL, 1), (300, '', 1), (1, 'NA', 2)")
		load.Write.Format = format
		load.Run()
		for _, c := range []struct {
			options contracts.FileOptions
			want    string
		}{
			{contracts.FileOptions{Schema: "n decimal(4,1), s string"}, `1.0|NA|2 300.0||1 \N|\N|1`},
			{contracts.FileOptions{Schema: "n tinyint, s string", MaxRejects: "1"}, `1|NA|2 \N|\N|1`},
			{contracts.FileOptions{NullValue: "NA"}, `1|\N|2 300||1 \N|\N|1`},
		} {
			read, err := l.Read(l.Request(contracts.Read{Path: "t", FileOptions: c.options}), "")
			if got := strings.Join(read.Lines, " "); err != nil || got != c.want {
				t.Errorf("%s with %+v: got %s, %v; want %s", format, c.options, got, err, c.want)
			}
		}
	}
}

func TestGlobOverTablesKeepsTheirTypes(t *testing.T) {
	l := newLake(t)
	for _, name := range []string{"sales/east", "sales/west"} {
		load := l.Load(contracts.Append, "code string, wall timestamp_ntz, k string", "k", "SELECT '1', '2024-03-31 02:30:00', '7'")
		load.Write.Path, load.Write.Format = name, "csv"
		load.Run()
	}
	l.Expect("sales/*/*/*.csv", "code string, wall timestamp_ntz, k string", "1|2024-03-31 02:30:00|7", "1|2024-03-31 02:30:00|7")
}
