package scan_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// samples has a file of each format, each with the table idAndName.
func samples(t *testing.T) map[string]string {
	return map[string]string{
		"csv":     "id,name\n1,Ann\n2,Bo\n",
		"json":    `[{"id": 1, "name": "Ann"}, {"id": 2, "name": "Bo"}]`,
		"jsonl":   `{"id": 1, "name": "Ann"}` + "\n" + `{"id": 2, "name": "Bo"}`,
		"xlsx":    book([]sheetRow{{"id", "name"}, {1, "Ann"}, {2, "Bo"}}),
		"parquet": string(must(os.ReadFile(saveParquet(t, "FROM (VALUES (1::BIGINT, 'Ann'), (2, 'Bo')) v(id, name)", "")))),
	}
}

func TestEachFormatIsDetectedAndIgnoresTheOptionsThatItDoesNotList(t *testing.T) {
	t.Parallel()
	disruptive := map[string]string{
		"encoding": `"utf-16le"`, "sheet": `"absent"`, "records": `"absent"`, "delimiter": `"n"`, "quote": `"A"`, "escape": `"B"`,
		"skip_lines": "2", "skip_footer": "1", "header": "false", "trim": "true", "pad_rows": "true", "null_value": `"Ann"`,
		"decimal_mark": `","`, "date_format": `"yM"`, "timestamp_format": `"yM"`, "infer_schema": "false", "max_rejects": `"1"`,
	}
	files := samples(t)
	for name, listed := range scan.OptionsByFormat() {
		var unlisted []string
		for key, value := range disruptive {
			if !slices.Contains(listed, key) {
				unlisted = append(unlisted, fmt.Sprintf("%q: %s", key, value))
			}
		}
		if len(listed)+len(unlisted) != len(disruptive) {
			t.Errorf("%s lists an unknown option among %q", name, listed)
		}
		request := requestFor(t, decode[options]([]byte("{"+strings.Join(unlisted, ",")+"}")), save(t, "table", files[name]))
		table, err := scan.Scan(t.Context(), request)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := printed(t, request, table); got != idAndName || table.Report.Decided.Format != name {
			t.Errorf("%s was read as %s:\n%s", name, table.Report.Decided.Format, got)
		}
	}
}

func TestFormatsThatCannotBeCombined(t *testing.T) {
	files := samples(t)
	runExamples(t, "data", map[string]example{
		"Parquet after text":  {text: files["csv"], more: []string{files["parquet"]}, error: "b.data: this is a Parquet file and those before it are not"},
		"compressed Parquet":  {text: gzipped(files["parquet"]), error: "this parquet file has been compressed again"},
		"compressed workbook": {text: zstandard(files["xlsx"]), error: "this xlsx file has been compressed again"},
	})
}

func TestAnExtensionCountsBeneathACompression(t *testing.T) {
	const skippableFrame = "\x5a\x2a\x4d\x18\x00\x00\x00\x00"
	runExamples(t, "NDJSON.zst", map[string]example{
		"values that could be CSV": {text: skippableFrame + zstandard("1\n2\n"), want: "value bigint\n1\n2"},
	})
}
