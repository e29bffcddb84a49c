package scan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/format/scan"
)

func TestCompression(t *testing.T) {
	const text = "id,name\n1,Ann\n2,Bo\n"
	flipped := func(packed string, fromEnd int) string {
		damaged := []byte(packed)
		damaged[len(damaged)-fromEnd] ^= 1
		return string(damaged)
	}
	long := zstandard(text + strings.Repeat("3,"+strings.Repeat("Cy", 2500)+"\n", 100))
	runExamples(t, "csv", map[string]example{
		"zstd frames":   {text: zstandard(text[:10]) + zstandard(text[10:]), want: idAndName},
		"gzip checksum": {text: flipped(gzipped(text), 6), error: "corrupt"},
		"zstd checksum": {text: flipped(zstandard(text), 2), error: "corrupt"},
		"gzip's end":    {text: gzipped(text)[:len(gzipped(text))-8], error: "truncated"},
		"gzip's start":  {text: gzipped(text)[:5], error: "truncated"},
		"zstd cut":      {text: long[:len(long)-9], error: "truncated"},
		"text after it": {text: gzipped(text) + "3,Cy\n4,Di\n5,Ed\n", error: "corrupt"},
		"twice":         {text: gzipped(gzipped(text)), error: "compressed twice"},
		"a zip":         {text: "PK\x03\x04 and no more", error: "damaged or incomplete"},
		"an old Excel":  {text: "\xd0\xcf\x11\xe0\xa1\xb1", error: ".xls"},
	})
}

func TestInputPastALimitIsRefused(t *testing.T) {
	long := strings.Repeat("x", 17<<20)
	var keys strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&keys, "{\"k%d\": 1}\n", i)
	}
	for name, c := range map[string]struct{ text, error string }{
		"row.csv":      {"a,b\n1,2\n3," + long, "line 3: a row is longer than the limit"},
		"header.csv":   {long, "line 1: a row is longer than the limit"},
		"quote.csv":    {"a,b\n1,\"" + strings.Repeat("1,2\n", 5<<20), "line 2: a quoted cell runs past the limit"},
		"columns.csv":  {strings.Repeat("a,", 10_001), "more columns than the limit"},
		"cells.csv":    {"a,b\n1,2\n3,4\n" + strings.Repeat("1,", 1<<20), "line 4: there are more columns"},
		"row.jsonl":    {"{}\n{\"a\": \"" + long + "\"}", "line 2: a row is longer than the limit"},
		"wrapped.json": {"{\n\"a\": [\"" + long + "\"]}", "`records`"},
		"keys.jsonl":   {keys.String(), "more columns than the limit"},
		"deep.json":    {strings.Repeat("[", 1<<20), "nested deeper than the limit"},
		"deep.jsonl":   {"{}\n" + strings.Repeat(`{"a":`, 1000), "line 2: values are nested deeper"},
		"bomb.csv.zst": {zstandard("a,b\n") + strings.Repeat(zstandard(strings.Repeat("x,"+long[:1000]+"\n", 10_000)), 100), "expands past the limit"},
	} {
		_, err := scan.Scan(t.Context(), requestFor(t, options{MaxRejects: "100%"}, save(t, name, c.text)))
		if err == nil || !strings.Contains(err.Error(), c.error) {
			t.Errorf("%s: got %.300v, want %q", name, err, c.error)
		}
	}
}

func TestInputNearALimitIsRead(t *testing.T) {
	long := strings.Repeat("x", 15<<20)
	for name, c := range map[string]struct{ text, want string }{
		"row.csv":   {"a,b\n1,\"" + long + "\n\"\n2,y\n", "1|" + long + "\n\n2|y"},
		"row.json":  {`[{"a": "` + long + `"}]`, long},
		"deep.json": {`{"a":` + strings.Repeat("[", 31) + "1" + strings.Repeat("]", 31) + "}", strings.Repeat("[", 31) + "1" + strings.Repeat("]", 31)},
	} {
		request := requestFor(t, options{}, save(t, name, c.text))
		if got := strings.Join(rowsOf(t, request, must(scan.Scan(t.Context(), request)).Manifest), "\n"); got != c.want {
			t.Errorf("%s: got %.100q", name, got)
		}
	}
}
