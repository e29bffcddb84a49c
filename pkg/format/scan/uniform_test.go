package scan_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// jsonOutcome is all that a scan makes of a text. A word for NULL, even an unused one, has it read record by record.
func jsonOutcome(t failer, text string, o options) string {
	request := requestFor(t, o, save(t, "a.json", text))
	table, err := scan.Scan(context.Background(), request)
	if err != nil {
		return err.Error()
	}
	outcome := fmt.Sprint(table.Schema.DDL(), table.Report.Notes, rowsOf(t, request, table.Manifest))
	if table.Report.Rejects != nil {
		outcome += fmt.Sprint(rejectsOf(table))
	}
	return outcome
}

func uniformAgrees(t failer, text string, o options) {
	quick := jsonOutcome(t, text, o)
	o.NullValue = "an unused word"
	if careful := jsonOutcome(t, text, o); quick != careful {
		t.Fatalf("%s\nby columns: %s\nby records: %s", text, quick, careful)
	}
}

func TestRecordsWithTheSameKeysReadAsAnyOthersDo(t *testing.T) {
	t.Parallel()
	values := []string{
		"1", "-20", "300", "null", "2.50", "1e30", `"x"`, `""`, `" 1"`, `"é\n"`, `"2024-01-31"`, `"2024-01-31T10:00:00Z"`, "true", "[]", "[1, null]", " 5",
		`{"p": 1}`, `{"p": 1, "p": 2}`, "[1,\n2]", "01", "1,\"c\":2",
	}
	rapid.Check(t, func(t *rapid.T) {
		usual := rapid.SampledFrom(rapid.SliceOfN(rapid.SampledFrom(values), 1, 3).Draw(t, "usual"))
		var records []string
		for i := range rapid.IntRange(1, 8).Draw(t, "records") {
			records = append(records, fmt.Sprintf(`{"z": %d, "a":%s,"b" : %s }`, 97+i, usual.Draw(t, "a"), usual.Draw(t, "b")))
		}
		schema := rapid.SampledFrom([]string{"", "", "a int, c date", "b string, z tinyint", "a array<int>, b decimal(4,2)"}).Draw(t, "schema")
		uniformAgrees(t, strings.Join(records, "\r\n"), options{Format: "jsonl", MaxRejects: "100%", Schema: schema})
		uniformAgrees(t, "["+strings.Join(records, ",\n")+"]", options{Format: "json", MaxRejects: "100%", Schema: schema})
	})
}

func FuzzRecordsWithTheSameKeys(f *testing.F) {
	f.Add("{\"a\":1,\"b\":\"x\"}\n{\"a\":2.5,\"b\":[\"y\"]}\n{\"a\":3,\"b\":\"\"} {}")
	f.Fuzz(func(t *testing.T, text string) { uniformAgrees(t, text, options{Format: "jsonl", MaxRejects: "100%"}) })
}

func TestALaterFileIsDoubtedAsTheFirstWouldBe(t *testing.T) {
	records := func(from, to int) (text string) {
		for i := from; i < to; i++ {
			text += fmt.Sprintf("shop %d,%d,%d.50\n", i, i%7+1, 10+i)
		}
		return text
	}
	const header = "shop,orders,amount\n"
	for odd, want := range map[string]string{
		"Subtotal,,5000.00\n":    "line 102: this row looks like totals",
		"\nregion,count,total\n": "line 103: this row looks like the header of another table",
	} {
		first, later := save(t, "a.csv", header+records(0, 50)), save(t, "b.csv", header+records(0, 100)+odd+records(100, 150))
		if _, err := scan.Scan(t.Context(), requestFor(t, options{}, first, later)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", odd, err)
		}
	}
}
