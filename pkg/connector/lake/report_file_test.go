package lake_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
)

type reportOptions = contracts.ReportOptions

// writeReport writes a file in the zone of Berlin, and returns its content and the notes.
func writeReport(l laketest.Lake, name string, options reportOptions, ddl string, chunks ...string) (content, notes string, err error) {
	load := l.LoadFile(name, ddl, chunks...)
	load.Write.ReportOptions = options
	load.Timezone = "Europe/Berlin"
	outcome, err := load.Try()
	if err != nil {
		return "", "", err
	}
	return l.Get(name), strings.Join(outcome.Notes, "\n"), nil
}

func TestTextReportsSpellValuesAsAsked(t *testing.T) {
	const timesDDL = "day date, at timestamp, wall timestamp_ntz"
	for _, c := range []struct {
		name            string
		options         reportOptions
		ddl, rows, want string
		note            string
	}{
		{
			name: "r.csv", ddl: "n bigint, d decimal(2,2), w decimal(38,2), x double, f float, ok boolean, v void",
			rows: "(-5, -0.5, '123456789012345678901234567890.10', '0.30000000000000004', '0.1', true, NULL), " +
				"(NULL, 0, '0', '-inf', 'nan', false, NULL)",
			want: "n,d,w,x,f,ok,v\n-5,-0.50,123456789012345678901234567890.10,0.30000000000000004,0.1,true,\n,0.00,0.00,-Infinity,NaN,false,\n",
		},
		{
			name: "r.CSV", ddl: "`a,b` string, n int", rows: `('', 1), (NULL, 2), (' x', 3), ('say "a"' || chr(10) || 'b', 4), ('é', 5)`,
			want: "\"a,b\",n\n\"\",1\n,2\n\" x\",3\n\"say \"\"a\"\"\nb\",4\né,5\n",
		},
		{
			name: "r.csv", ddl: timesDDL,
			rows: "('0001-01-01', '2024-10-27 00:30:00+00', '2024-03-31 02:30:00.000001'), ('12345-01-02', '2024-10-27 01:30:00+00', NULL)",
			want: "day,at,wall\n0001-01-01,2024-10-27 02:30:00,2024-03-31 02:30:00.000001\n12345-01-02,2024-10-27 02:30:00+01:00,\n",
		},
		{
			name: "r.csv", ddl: "`=a` string, n int", rows: "('=1+1', -5), ('+1', 1), ('-x', 1), (chr(9) || '@a', 1), (chr(13) || '=a', 1), ('a=b', 1)",
			want: "'=a,n\n'=1+1,-5\n'+1,1\n'-x,1\n'\t@a,1\n\"'\r=a\",1\na=b,1\n", note: "as text: 6 ",
		},
		{name: "r.csv", options: reportOptions{EscapeFormulas: new(false)}, ddl: "`=a` string", rows: "('=1+1')", want: "=a\n=1+1\n"},
		{
			name: "r.csv", ddl: timesDDL + ", d decimal(6,2), s string", rows: "('2024-01-31', '2024-01-31 10:00:00+00', '2024-01-31 10:00:00', 1234.5, '1.5;')",
			options: reportOptions{
				Delimiter: "semicolon", DecimalMark: ",", BOM: new(true), LineEnding: "crlf", DateFormat: "dd.MM.yyyy",
				TimestampFormat: "dd.MM.yy HH:mm", Header: new(false),
			},
			want: "\uFEFF31.01.2024;31.01.24 11:00;31.01.24 10:00;1234,50;\"1.5;\"\r\n",
		},
		{name: "r.csv", options: reportOptions{DecimalMark: "comma"}, ddl: "x double", rows: "(1.5)", want: "x\n\"1,5\"\n"},
		{
			name: "r.tsv", options: reportOptions{NullValue: "NA", Quote: "'"}, ddl: "a string, b string",
			rows: "('NA', NULL), ('a,b', 'it''s')", want: "a\tb\n'NA'\tNA\na,b\t'it''s'\n",
		},
		{
			name: "r.tsv", options: reportOptions{NullValue: `\N`, Quote: "none"}, ddl: "a string, b string",
			rows: `('', NULL), (' "', 'b')`, want: "a\tb\n\t\\N\n \"\tb\n",
		},
		{name: "r.csv", options: reportOptions{Encoding: "windows-1252"}, ddl: "s string", rows: "('é€')", want: "s\n\xe9\x80\n"},
		{name: "r.csv", options: reportOptions{Encoding: "utf-16le"}, ddl: "s string", rows: "('é')", want: "\xff\xfes\x00\n\x00\xe9\x00\n\x00"},
		{
			name: "r.jsonl", ddl: "s string, x double, at timestamp, tags array<string>",
			rows: "('=1', 'nan', '2024-01-31 10:00:00.000001+00', ['a', NULL]), (NULL, '1', NULL, [])",
			want: `{"s":"=1","x":"NaN","at":"2024-01-31T11:00:00.000001+01:00","tags":["a",null]}` + "\n" + `{"s":null,"x":1.0,"at":null,"tags":[]}` + "\n",
		},
	} {
		got, notes, err := writeReport(newLake(t), c.name, c.options, c.ddl, "VALUES "+c.rows)
		if err != nil || got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s:\n got %q, %q, %v\nwant %q", c.rows, got, notes, err, c.want)
		}
	}
}

func TestWhatAReportWouldChangeIsRefused(t *testing.T) {
	for _, c := range []struct {
		name            string
		options         reportOptions
		ddl, row, words string
	}{
		{"r.csv", reportOptions{}, "tags array<int>", "[1]", `"tags" to_json`},
		{"r.xlsx", reportOptions{}, "raw binary", "'a'", `"raw" base64`},
		{"r.jsonl", reportOptions{}, "m map<binary,int>", "NULL", "map_entries"},
		{"r.csv", reportOptions{}, "n int", "NULL", `"n" blank null_value`},
		{"r.csv", reportOptions{Quote: "none"}, "s string", "'a,b'", `"s" "a,b" split`},
		{"r.csv", reportOptions{Quote: "none"}, "s string, n int", "'', 1", `"s" null_value`},
		{"r.csv", reportOptions{Encoding: "latin1"}, "s string", "'5 €'", `"s" € latin1`},
		{"r.csv", reportOptions{Encoding: "ascii"}, "`é` string", "'a'", `"é" ascii`},
		{"r.csv", reportOptions{TimestampFormat: "HH:mm XXX"}, "wall timestamp_ntz", "'2024-01-01'", `"wall" zone`},
		{"r.xlsx", reportOptions{}, "s string", "repeat('😀', 16384)", `"s" 32768 32767`},
	} {
		l := newLake(t)
		_, _, err := writeReport(l, c.name, c.options, c.ddl, "SELECT "+c.row)
		connectortest.MustMention(t, err, strings.Fields(c.words)...)
		if keys := l.Keys(""); len(keys) > 0 {
			t.Errorf("%s left %q", c.row, keys)
		}
	}
	load := newLake(t).LoadFile("r.xlsx", "n int", "SELECT 1")
	load.Parts[0].Rows = 1 << 20
	_, err := load.Try()
	connectortest.MustMention(t, err, "1048576", "1048577")
}

func TestReportsKeepTheirOrderAndReadBack(t *testing.T) {
	const ddl = "n bigint, d decimal(9,2), s string, ok boolean, day date, at timestamp"
	const row = "SELECT range, range / 4, 'a, ' || range, range % 2 = 0, DATE '2024-01-01' + CAST(range AS INT), " +
		"TIMESTAMPTZ '2024-01-01 10:00:00.123+00' FROM range"
	for _, name := range []string{"r.csv", "r.tsv.gz", "r.jsonl", "r.jsonl.gz", "r.parquet", "r.xlsx"} {
		l := newLake(t)
		l.LoadFile(name, ddl, row+"(2500, 0, -1)", row+"(2501, 2600)").Run()
		request := l.Request(contracts.Read{Path: name, FileOptions: contracts.FileOptions{Schema: ddl}})
		table, err := l.Read(request, "")
		connectortest.Must(t, err)
		rows, err := connectortest.Rows(t.Context(), request, table.Manifest, table.Schema)
		connectortest.Must(t, err)
		if got := strings.Join(rows[2499], "|"); len(rows) != 2599 || got != "1|0.25|a, 1|false|2024-01-02|2024-01-01 10:00:00.123+00" {
			t.Errorf("%s has %d rows, among them %s", name, len(rows), got)
		}
		if rows[0][0] != "2500" || rows[2500][0] != "2501" {
			t.Errorf("%s starts its chunks with %s and %s", name, rows[0][0], rows[2500][0])
		}
		l.LoadFile(name, ddl).Run()
		if table, err := l.Read(request, ""); name != "r.jsonl" && name != "r.jsonl.gz" && (err != nil || len(table.Lines) > 0) {
			t.Errorf("%s without rows gives %q, %v", name, table.Lines, err)
		}
	}
}

func openWorkbook(t connectortest.Tester, content string) *excelize.File {
	book, err := excelize.OpenReader(strings.NewReader(content))
	connectortest.Must(t, err)
	t.Cleanup(func() { connectortest.Must(t, book.Close()) })
	return book
}

func TestAWorkbookHasRealValuesOrExactText(t *testing.T) {
	// A cell is shown as its type and stored value, and then as its format prints it, if that differs.
	cases := []struct{ ddl, value, want string }{
		{"bigint", "-999999999999999", "number -999999999999999"},
		{"bigint", "9007199254740993", "text 9007199254740993"},
		{"decimal(38,10)", "12345.5", "number 12345.5000000000"},
		{"decimal(20,2)", "'12345678901234.56'", "text 12345678901234.56"},
		{"float", "0.1", "number 0.1"},
		{"double", "0.29999999999999993", "number 0.29999999999999993 as 0.3"},
		{"double", "'nan'", "text NaN"},
		{"double", "5e-324", "text 5e-324"},
		{"boolean", "true", "boolean 1 as TRUE"},
		{"date", "'2024-02-29'", "number 45351 as 2024-02-29"},
		{"date", "'1900-03-01'", "number 61 as 1900-03-01"},
		{"date", "'1900-02-28'", "text 1900-02-28"},
		{"date", "'10000-01-01'", "text 10000-01-01"},
		{"timestamp", "'2024-02-29 11:00:00+00'", "number 45351.5 as 2024-02-29 12:00:00"},
		{"timestamp_ntz", "'2024-02-29 00:01:24.375'", "number 45351.0009765625 as 2024-02-29 00:01:24.000"}, // excelize prints no fraction
		{"timestamp_ntz", "'2024-02-29 10:00:00.000001'", "text 2024-02-29 10:00:00.000001"},
		{"timestamp_ntz", "'1899-12-31 10:00:00'", "text 1899-12-31 10:00:00"},
		{"timestamp", "'2024-10-27 01:30:00+00'", "text 2024-10-27 02:30:00+01:00"},
		{"string", "'=1+1'", "text =1+1"},
		{"string", "'007'", "text 007"},
		{"string", "repeat('é', 32767)", "text " + strings.Repeat("é", 32767)},
	}
	for len(cases) < 28 { // The columns go past Z.
		cases = append(cases, struct{ ddl, value, want string }{"int", fmt.Sprint(len(cases)), fmt.Sprint("number ", len(cases))})
	}
	var columns, values []string
	for i, c := range cases {
		columns = append(columns, fmt.Sprintf("`=c%d` %s", i, c.ddl))
		values = append(values, c.value)
	}
	content, notes, err := writeReport(newLake(t), "r.xlsx", reportOptions{Sheet: `P&L "24"`}, strings.Join(columns, ", "), "SELECT "+strings.Join(values, ", "))
	connectortest.Must(t, err)
	book := openWorkbook(t, content)
	sheet := book.GetSheetName(0)
	kinds := map[excelize.CellType]string{excelize.CellTypeUnset: "number", excelize.CellTypeInlineString: "text", excelize.CellTypeBool: "boolean"}
	describe := func(column, row int) string {
		cell, _ := excelize.CoordinatesToCellName(column+1, row)
		kind, _ := book.GetCellType(sheet, cell)
		stored, _ := book.GetCellValue(sheet, cell, excelize.Options{RawCellValue: true})
		shown, _ := book.GetCellValue(sheet, cell)
		return strings.TrimSuffix(kinds[kind]+" "+stored+" as "+shown, " as "+stored)
	}
	for i, c := range cases {
		if got := describe(i, 2); got != c.want || describe(i, 1) != fmt.Sprint("text =c", i) {
			t.Errorf("%s %s: got %.80q under %q, want %.80q", c.ddl, c.value, got, describe(i, 1), c.want)
		}
		isNoted := strings.Contains(notes, fmt.Sprintf(`"=c%d" written as text, to keep them exact: 1, such as %s`, i, strings.TrimPrefix(c.want, "text ")))
		if isNoted != (c.ddl != "string" && strings.HasPrefix(c.want, "text")) {
			t.Errorf("%s %s: the notes are\n%s", c.ddl, c.value, notes)
		}
	}
	if width, err := book.GetColWidth(sheet, "A"); sheet != `P&L "24"` || width != 18 {
		t.Errorf("the sheet %q has a first column of width %v, %v", sheet, width, err)
	}
}

func TestAnyTextOfAReportReadsBack(t *testing.T) {
	pieces := []string{"a", "é😀", " ", ",", `"`, "\n", "\r", "\t", "\x00", "\x01", "\uFFFF", "\uFEFF", "<&>", "=", "_", "_x0041", "_x005F_", "x000D_"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5), func(drawn []string) string { return strings.Join(drawn, "") })
	l := newLake(t)
	connectortest.Check(t, func(t *rapid.T) {
		var rows []string
		var want [][]string
		for _, drawn := range rapid.SliceOfN(text, 30, 30).Draw(t, "texts") {
			rows = append(rows, fmt.Sprintf("(decode(unhex('%x')), 1)", drawn))
			want = append(want, []string{drawn, "1"})
		}
		query := "VALUES " + strings.Join(rows, ", ")
		content, _, err := writeReport(l, "r.xlsx", reportOptions{Header: new(false)}, "s string, n int", query)
		connectortest.Must(t, err)
		got, err := openWorkbook(t, content).GetRows("Sheet1")
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Fatalf("the workbook: %v\n%s", err, diff)
		}

		content, _, err = writeReport(l, "r.csv.gz", reportOptions{Header: new(false), EscapeFormulas: new(false)}, "s string, n int", query)
		connectortest.Must(t, err)
		unpacked, err := gzip.NewReader(strings.NewReader(content))
		connectortest.Must(t, err)
		plain, err := io.ReadAll(unpacked)
		connectortest.Must(t, err)
		got, err = csv.NewReader(bytes.NewReader(plain)).ReadAll()
		for _, row := range want { // That reader drops the return of a line end, even within quotes.
			row[0] = strings.ReplaceAll(row[0], "\r\n", "\n")
		}
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Fatalf("the CSV: %v\n%s", err, diff)
		}
	})
}

func TestAReportKeepsTheModeOfTheFileThatItReplaces(t *testing.T) {
	l := newLake(t)
	l.Put("r.csv", "")
	connectortest.Must(t, os.Chmod(local(l, "r.csv"), 0o604))
	l.LoadFile("r.csv", "n int", "SELECT 1").Run()
	if info, err := os.Stat(local(l, "r.csv")); err != nil || info.Mode() != 0o604 {
		t.Errorf("got %v, %v", info.Mode(), err)
	}
}

func TestAPathNamedLikeAFilePointsToFile(t *testing.T) {
	l := newLake(t)
	write := func(path, format string) (contracts.WriteOutcome, error) {
		load := l.Load(contracts.Append, "n int", "", "SELECT 1")
		load.Write.Path = path
		load.Write.Format = format
		return load.Try()
	}
	_, err := write("revenue.csv", "")
	connectortest.MustMention(t, err, "`file: revenue.csv`")
	for path, format := range map[string]string{"events.parquet": "", "events.csv": "csv"} {
		outcome, err := write(path, format)
		if err != nil || !slices.ContainsFunc(outcome.Notes, func(note string) bool { return strings.Contains(note, "`file: "+path) }) {
			t.Errorf("%s: got %+v, %v", path, outcome, err)
		}
	}
	// A table of Parquet that has such a name already still takes loads.
	connectortest.Must(t, os.Rename(local(l, "events.parquet"), local(l, "revenue.csv")))
	_, err = write("revenue.csv", "")
	connectortest.Must(t, err)
	l.Expect("revenue.csv", "n int", "1", "1")
}
