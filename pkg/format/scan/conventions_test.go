package scan_test

import (
	"archive/zip"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/format/scan"
)

func TestOtherColumnsShowWhatAMarkMeans(t *testing.T) {
	beside := func(amount string) example {
		return example{text: "n\tcost\n1.200\t" + amount + "\n", want: "n string, cost string\n1.200|" + amount, note: "`decimal_mark`"}
	}
	runExamples(t, "csv", map[string]example{
		"a sign before":     beside("€ 1.012,50"),
		"a code":            beside("12,50 EUR"),
		"a percentage":      beside("7,5%"),
		"a unit":            beside("0,75 kg"),
		"reais":             beside("R$ 3,00"),
		"among words":       {text: "n\tcost\n1.200\toffen\n15\t3,50\n", want: "n string, cost string\n1.200|offen\n15|3,50"},
		"advice followed":   {text: "n\tcost\n1.200\t3,50 €\n", options: options{DecimalMark: ","}, want: "n bigint, cost string\n1200|3,50 €"},
		"with a schema":     {text: "n\tcost\n1.200\t3,50 €\n", options: options{Schema: "n DOUBLE, cost STRING"}, error: "`decimal_mark`"},
		"beside dollars":    {text: "n\tcost\n1.200\t$1,250.00\n", want: "n decimal(18,3), cost string\n1.200|$1,250.00"},
		"lists and points":  {text: "a\tb\n9.99\t12,47\n1.5\t3\n", want: "a decimal(18,2), b string\n9.99|12,47\n1.50|3", note: "lists"},
		"lists by name":     {text: "k;tagIds\nx;12,47\n", want: "k string, tagIds string\nx|12,47"},
		"long ids":          {text: "k;user_ids\nx;101,205,317\n", want: "k string, user_ids string\nx|101,205,317"},
		"ragged lists":      {text: "k,v\nx,\"5,10\"\ny,\"5,1\"\n", want: "k string, v string\nx|5,10\ny|5,1"},
		"numbers after all": {text: "a\tb\n9.99\t12,47\n", options: options{Schema: "a DOUBLE, b DOUBLE"}, want: "a double, b double\n9.99|12.47"},
		"no list has 00":    {text: "a;b\n52.52;12,47\n1.5;3,00\n", want: "a decimal(18,2), b decimal(18,2)\n52.52|12.47\n1.50|3.00"},
		"plus and commas":   column("+1.234,50|-3,00", "decimal(18,2)", "1234.50|-3.00"),
		"dotted phones":     text("+1.5550100123|+49.301234567", ""),
		"dialling codes":    text("+49|+1", ""),
		"Hive's NULL":       {text: "1\x01\\N\n\\N\x01a,b\n2\x01c\n", want: "_c0 bigint, _c1 string\n1|∅\n∅|a,b\n2|c"},
		"Hive's text alone": {text: "Ann\x01Oslo\nBo\x01Rome\n", error: "`header`"},
	})
}

func TestAdviceOnDatesWorksWhenFollowed(t *testing.T) {
	for value, want := range map[string]string{
		"22.02.18": "2018-02-22", "2/22/18": "2018-02-22", "22-Feb-18": "2018-02-22", "22.02.18 9:05": "2018-02-22 09:05:00+00",
		"2/22/18 1:05:06 PM": "2018-02-22 13:05:06+00",
	} {
		request := requestFor(t, options{}, save(t, "a.csv", "id,day\n1,"+value+"\n"))
		notes := strings.Join(must(scan.Scan(t.Context(), request)).Report.Notes, "\n")
		advice := regexp.MustCompile("`date_format`, such as (.*)").FindStringSubmatch(notes)
		if advice == nil {
			t.Fatalf("%s: got the notes %q", value, notes)
		}
		request.Options.DateFormat = advice[1]
		if got := rowsOf(t, request, must(scan.Scan(t.Context(), request)).Manifest); got[0] != "1|"+want {
			t.Errorf("%s as %s: got %q", value, advice[1], got)
		}
	}
	versions := requestFor(t, options{}, save(t, "a.csv", "id,version\n1,1.2.3\n2,99.99.99\n"))
	if notes := must(scan.Scan(t.Context(), versions)).Report.Notes; len(notes) > 0 {
		t.Errorf("got the notes %q", notes)
	}
}

// zipped makes an archive of names and contents in turn.
func zipped(members ...string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for i := 0; i < len(members); i += 2 {
		must(io.WriteString(must(archive.Create(members[i])), members[i+1]))
	}
	must(0, archive.Close())
	return packed.String()
}

// sheetOf makes a workbook of the rows' XML, below a header of one name.
func sheetOf(calculation string, cells ...string) string {
	relation := func(kind, target string) string {
		return `<Relationships><Relationship Id="r" Type="x/` + kind + `" Target="` + target + `"/></Relationships>`
	}
	return zipped("_rels/.rels", relation("officeDocument", "xl/workbook.xml"), "xl/_rels/workbook.xml.rels", relation("worksheet", "s.xml"),
		"xl/workbook.xml", `<workbook><sheet name="S" id="r"/><calcPr `+calculation+`/></workbook>`,
		"xl/s.xml", `<sheetData><row><c t="str"><v>n</v></c></row><row>`+strings.Join(cells, "</row><row>")+`</row></sheetData>`)
}

func TestWhatASheetHides(t *testing.T) {
	const stale, zero, five = `fullCalcOnLoad="1"`, `<c><f>B1*2</f><v>0</v></c>`, `<c><f>B1+5</f><v>5</v></c>`
	shown := func(format string, serial float64) string {
		return book([]sheetRow{{"at"}, {serial}}, formatted("B3", format))
	}
	runExamples(t, "xlsx", map[string]example{
		"stand-ins":          {text: sheetOf(stale, `<c><v>1</v></c>`, zero, zero), error: "line 3: the formula in column 1 was never calculated"},
		"a shared formula":   {text: sheetOf(`fullCalcOnLoad="true"`, `<c><f t="shared" si="0"/><v>0</v></c>`), error: "never calculated"},
		"an empty stand-in":  {text: sheetOf(stale, `<c t="str"><f>B1</f><v></v></c>`), error: "never calculated"},
		"a true zero":        {text: sheetOf(`calcId="1"`, zero, zero), want: "n bigint\n0\n0"},
		"results were given": {text: sheetOf(stale, zero, five), want: "n bigint\n0\n5"},
		"in a dropped row":   {text: sheetOf(stale, `<c><v>1</v></c>`, zero), options: options{SkipFooter: new(1)}, want: "n bigint\n1"},
		"a date behind h:mm": {text: shown("hh:mm:ss AM/PM", 45322.5), want: "at timestamp\n2024-01-31 12:00:00+00"},
		"midnight":           {text: shown("mm:ss", 45322), want: "at timestamp\n2024-01-31 00:00:00+00"},
		"a day and a half":   {text: shown("h:mm", 1.5), want: "at string\n36:00:00"},
		"many hours":         {text: shown("[h]:mm", 2000), want: "at string\n48000:00:00"},
	})
}
