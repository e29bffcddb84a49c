package scan_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// value is a cell as a file has it and as the table prints it.
type value struct {
	written, printed string
	isString         bool
}

type valueKind struct {
	dataType string
	draw     func(t *rapid.T, decimalMark string) value
}

var awkward = []string{"a", "é", "山", " ", ",", ";", "\t", "|", `"`, `""`, "'", `\`, `\N`, "\n", "\r\n", "\r", "#", "1", "NULL", "\n1,2,3\n"}

var valueKinds = []valueKind{
	{"bigint", func(t *rapid.T, _ string) value {
		text := strconv.FormatInt(rapid.Int64().Draw(t, "integer"), 10)
		return value{written: text, printed: text}
	}},
	{"decimal(18,2)", func(t *rapid.T, mark string) value {
		cents := rapid.Int64Range(0, 1e18-1).Draw(t, "cents")
		text := fmt.Sprintf("%d.%02d", cents/100, cents%100)
		return value{written: strings.Replace(text, ".", mark, 1), printed: text}
	}},
	{"date", func(t *rapid.T, _ string) value {
		text := time.Date(1, 1, 1+rapid.IntRange(0, 3_650_000).Draw(t, "day"), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		return value{written: text, printed: text, isString: true}
	}},
	{"timestamp", func(t *rapid.T, _ string) value {
		instant := time.UnixMicro(rapid.Int64Range(-3e15, 1e16).Draw(t, "instant")).UTC()
		zone := time.FixedZone("", 1800*rapid.IntRange(-20, 20).Draw(t, "offset"))
		return value{written: instant.In(zone).Format(time.RFC3339Nano), printed: instant.Format("2006-01-02 15:04:05.999999+00"), isString: true}
	}},
	{"string", func(t *rapid.T, _ string) value {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(awkward), 0, 5).Draw(t, "text"), "")
		text = rapid.SampledFrom([]string{text + "x", "x" + text}).Draw(t, "side")
		return value{written: text, printed: text, isString: true}
	}},
}

// randomTable has a key, then columns whose first values are not NULL, so that their types show.
type randomTable struct {
	names []string
	rows  [][]value
	want  string
}

func drawTable(t *rapid.T, decimalMark string) (table randomTable) {
	kinds := slices.Concat(valueKinds[:1], rapid.SliceOfN(rapid.SampledFrom(valueKinds), 1, 5).Draw(t, "kinds"))
	var schema, lines []string
	for i, kind := range kinds {
		table.names = append(table.names, fmt.Sprintf("col%d", i))
		schema = append(schema, table.names[i]+" "+kind.dataType)
	}
	for r := range rapid.IntRange(1, 25).Draw(t, "rows") {
		row := make([]value, len(kinds))
		cells := make([]string, len(kinds))
		for i, kind := range kinds {
			row[i] = (value{printed: "∅"})
			if i == 0 || r == 0 || rapid.IntRange(0, 4).Draw(t, "filled") > 0 {
				row[i] = kind.draw(t, decimalMark)
			}
			cells[i] = row[i].printed
		}
		table.rows = append(table.rows, row)
		lines = append(lines, strings.Join(cells, "|"))
	}
	table.want = strings.Join(schema, ", ") + "\n" + strings.Join(lines, "\n")
	return table
}

func (table randomTable) delimited(t *rapid.T) (text string, o options) {
	delimiter := rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(t, "delimiter")
	lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
	quote := `"`
	escaper := strings.NewReplacer(`"`, `""`)
	switch rapid.IntRange(0, 5).Draw(t, "quoting") {
	case 4:
		o.Escape = `\`
		escaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`)
	case 5:
		o.Quote = "'"
		quote = "'"
		escaper = strings.NewReplacer("'", "''")
	}
	quoteAll := rapid.Bool().Draw(t, "quote all")
	lines := slices.Clone(rapid.SampledFrom([][]string{nil, nil, {"A title", ""}, {"sep=" + delimiter}}).Draw(t, "top"))
	lines = append(lines, strings.Join(table.names, delimiter))
	for _, row := range table.rows {
		cells := make([]string, len(row))
		for i, v := range row {
			cells[i] = v.written
			if quoteAll || strings.ContainsAny(v.written, delimiter+"\"'\r\n") || strings.HasPrefix(v.written, " ") {
				cells[i] = quote + escaper.Replace(v.written) + quote
			}
		}
		lines = append(lines, strings.Join(cells, delimiter))
	}
	return strings.Join(lines, lineEnd) + strings.Repeat(lineEnd, rapid.IntRange(0, 2).Draw(t, "last line ends")), o
}

func (table randomTable) json(t *rapid.T) string {
	var records []string
	gap := rapid.SampledFrom([]string{"", " ", "\n  "}).Draw(t, "gap")
	for _, row := range table.rows {
		var members []string
		for i, v := range row {
			if v.isString {
				v.written = string(must(json.Marshal(v.written)))
			}
			if v.written != "" {
				members = append(members, fmt.Sprintf("%s%q:%s", gap, table.names[i], v.written))
			}
		}
		records = append(records, "{"+strings.Join(members, ",")+"}")
	}
	if rapid.Bool().Draw(t, "array") {
		return "[" + strings.Join(records, ","+gap) + "]"
	}
	return strings.Join(records, "\n")
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write([]byte(text)))
	must(0, writer.Close())
	return packed.String()
}

func zstandard(text string) string {
	return string(must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))).EncodeAll([]byte(text), nil))
}

func stored(t *rapid.T, text string) string {
	switch rapid.IntRange(0, 7).Draw(t, "storage") {
	case 4:
		return "\ufeff" + text
	case 5:
		return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	case 6:
		return gzipped(text)
	case 7:
		return zstandard(text)
	default:
		return text
	}
}

func readsBack(t *rapid.T, text string, o options, want string) {
	request := requestFor(t, o, save(t, "table", stored(t, text)))
	request.ChunkBytes = rapid.Int64Range(1, 2000).Draw(t, "chunk size")
	request.Parallelism = rapid.IntRange(1, 4).Draw(t, "parallelism")
	request.Convert = rapid.Bool().Draw(t, "convert")
	table, err := scan.Scan(t.Context(), request)
	if err != nil {
		t.Fatalf("%v\n%q", err, text)
	}
	if got := printed(t, request, table); got != want {
		t.Fatalf("read %q\nas   %q\nwant %q", text, got, want)
	}
}

func TestRandomDelimitedTablesReadBackEqual(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		table := drawTable(t, rapid.SampledFrom([]string{".", ".", ","}).Draw(t, "decimal mark"))
		text, o := table.delimited(t)
		readsBack(t, text, o, table.want)
	})
}

func TestRandomJSONTablesReadBackEqual(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		table := drawTable(t, ".")
		readsBack(t, table.json(t), options{}, table.want)
	})
}
