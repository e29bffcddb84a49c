package lake_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// exchange is a table that Millrace writes, and what Spark must read from it.
type exchange struct {
	format, ddl, by, rows string
	// declare gives Spark the schema. It guesses the types of text files and of partitions otherwise.
	declare bool
	want    []string
}

const (
	awkwardKeys = "VALUES (1, NULL), (2, 'NULL'), (3, 'a/b'), (4, 'a=b'), (5, '50%'), (6, '..'), (7, 'été'), (8, 'a +%2F:#?')"

	scalarColumns = "b boolean, t tinyint, l bigint, f float, x double, d decimal(38,18), s string, day date, at timestamp, wall timestamp_ntz"
	scalarRows    = `VALUES (true, -128, 9007199254740993, '0.1', 'nan', '12345678901234567890.123456789012345678', '',
			'0001-01-01', '1500-03-01 10:00:00.000001+00', '1582-10-10 00:00:00'),
		(false, 127, -1, '-inf', '1e300', '-0.5', e' a,"b"\\\né ', '9999-12-31', '9999-01-01 00:00:00+00', '2024-03-31 02:30:00.5'),
		(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`
	nestedColumns = "a array<decimal(5,2)>, m map<string,date>, s struct<at:timestamp,tags:array<string>>"
	nestedRows    = "VALUES ([1.5, NULL], MAP {'k': '1000-01-01'}, {'at': '2024-01-31 10:00:00+00', tags: []}), ([], NULL, NULL)"

	// csvOptions are those that docs/lake.md gives.
	csvOptions = `, header true, escape '"', multiLine true, nullValue '\u0000'`
)

var (
	awkwardLines = []string{`1|\N`, "2|NULL", "3|a/b", "4|a=b", "5|50%", "6|..", "7|été", "8|a +%2F:#?"}
	scalarLines  = []string{
		strings.Repeat(`\N|`, 9) + `\N`,
		"false|127|-1|-Infinity|1.0E300|-0.500000000000000000| a,\"b\"\\\né |9999-12-31|9999-01-01 00:00:00|2024-03-31 02:30:00.5",
		"true|-128|9007199254740993|0.1|NaN|12345678901234567890.123456789012345678||0001-01-01|1500-03-01 10:00:00.000001|1582-10-10 00:00:00",
	}
	nestedLines = []string{"[1.50, null]|{k -> 1000-01-01}|{2024-01-31 10:00:00, []}", `[]|\N|\N`}

	exchanges = []exchange{
		{"parquet", "n int, k string", "k", awkwardKeys, false, awkwardLines},
		{"parquet", scalarColumns, "", scalarRows, false, scalarLines},
		{"csv", scalarColumns, "", scalarRows, true, scalarLines},
		{"jsonl", scalarColumns, "", scalarRows, true, scalarLines},
		{"parquet", nestedColumns, "", nestedRows, false, nestedLines},
		{"jsonl", nestedColumns, "", nestedRows, true, nestedLines},
		{"parquet", "raw binary, year int, day date, at timestamp", "year day at", "SELECT 'x', 9999, '9999-01-01', '2024-01-31 10:00:00+00'", false,
			[]string{"x|9999|9999-01-01|2024-01-31 10:00:00"}},
		{"parquet", "n int, zip string, d decimal(22,2), b boolean, at timestamp, wall timestamp_ntz", "zip d b at wall",
			"SELECT 1, '007', '12345678901234567890.10', true, '1500-01-31 10:00:00.123456+00', '2024-03-31 02:30:00'", true,
			[]string{"1|007|12345678901234567890.10|true|1500-01-31 10:00:00.123456|2024-03-31 02:30:00"}},
		{"parquet", "n int, k int", "k", "", false, nil},
	}
)

func (e exchange) view(name, path string) string {
	columns, options := "", ""
	if e.declare {
		columns = "(" + e.ddl + ")"
	}
	if e.format == "csv" {
		options = csvOptions
	}
	return fmt.Sprintf("CREATE TEMP VIEW %s %s USING %s OPTIONS (path '%s'%s)", name, columns, strings.TrimSuffix(e.format, "l"), path, options)
}

// TestSpark goes both ways in one test, since Spark takes long to start.
func TestSpark(t *testing.T) {
	root := t.TempDir()
	l := laketest.Lake{Tester: t, Store: objectstore.NewFolder(root)}
	var statements []string
	for i, e := range exchanges {
		load := l.Load(contracts.Append, e.ddl, e.by, slices.DeleteFunc([]string{e.rows}, func(rows string) bool { return rows == "" })...)
		load.Write.Path, load.Write.Format = fmt.Sprint("t", i), e.format
		load.Run()
		connectortest.Must(t, load.UpToPublish()) // staged files must not show
		statements = append(statements, e.view(load.Write.Path, root+"/"+load.Write.Path), "SELECT * FROM "+load.Write.Path)
	}
	for _, format := range []string{"parquet", "json", "csv"} {
		statements = append(statements, fmt.Sprintf("CREATE TABLE by_%[1]s USING %[1]s OPTIONS (header true) PARTITIONED BY (k, day) LOCATION '%[2]s/%[1]s' AS "+
			"SELECT CAST(col1 AS BIGINT) AS n, TIMESTAMP '2024-01-31 10:00:00' AS seen, col2 AS k, DATE '9999-01-01' AS day FROM %[3]s", format, root, awkwardKeys))
	}
	answers, err := servers.AskSpark(t.Context(), t.TempDir(), append(statements, "SELECT typeof(at), typeof(wall) FROM t1 LIMIT 1")...)
	connectortest.Must(t, err)
	for i, e := range exchanges {
		if got := answers[2*i+1]; !slices.Equal(got, e.want) {
			t.Errorf("%s (%s)\n got %q\nwant %q", e.format, e.ddl, got, e.want)
		}
	}
	if got := answers[len(answers)-1][0]; got != "timestamp|timestamp_ntz" {
		t.Errorf("Spark sees the types %s", got)
	}
	expectSparksTables(t, l)
}

func expectSparksTables(t *testing.T, l laketest.Lake) {
	const ddl = "n bigint, seen timestamp, k string, day date"
	var lines []string
	for _, line := range awkwardLines {
		lines = append(lines, strings.Replace(line, "|", "|2024-01-31 10:00:00+00|", 1)+"|9999-01-01")
	}
	for _, format := range []string{"parquet", "json", "csv"} {
		l.Expect(format, ddl, lines...)
	}
	load := l.Load(contracts.OverwritePartitions, ddl, "k day", "SELECT 3, '2024-01-31 10:00:00+00', 'a/b', '9999-01-01'")
	load.Write.Path = "parquet"
	connectortest.ExpectOutcome(t, load.Run(), contracts.WriteOutcome{Added: 1, Removed: 1})
	l.Expect("parquet", ddl, lines...)
}
