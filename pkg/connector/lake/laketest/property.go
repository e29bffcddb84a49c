package laketest

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

// column is a type, and values of it as DuckDB prints them in UTC.
type column struct {
	ddl    string
	values *rapid.Generator[string]
}

const null = `\N`

func sampled(ddl string, values ...string) column { return column{ddl, rapid.SampledFrom(values)} }

func times(layout string) *rapid.Generator[string] {
	first, last := time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 30, 0, 0, 0, 0, time.UTC)
	return rapid.Map(rapid.Int64Range(first.UnixMicro(), last.UnixMicro()), func(micros int64) string {
		return time.UnixMicro(micros).UTC().Format(layout)
	})
}

var (
	texts = rapid.OneOf(rapid.StringN(1, 12, -1),
		rapid.StringOfN(rapid.RuneFrom([]rune("%2F/=. \"',\\\r\n\t#0é")), 1, 6, -1),
		rapid.SampledFrom([]string{"NULL", "null", "..", ".", "007", "1.0", "2024-01-01", " ", "a", "A"}))
	keyColumns = []column{
		{"string", texts}, {"string", texts},
		{"bigint", rapid.Map(rapid.Int64(), func(n int64) string { return fmt.Sprint(n) })},
		{"date", times(time.DateOnly)},
		{"timestamp", times("2006-01-02 15:04:05.999999+00")},
		{"timestamp_ntz", times("2006-01-02 15:04:05.999999")},
		sampled("boolean", "true", "false"),
		sampled("decimal(38,18)", "0.000000000000000000", "-0.000000000000000001", "1.500000000000000000",
			"99999999999999999999.999999999999999999"),
	}
	dataColumns = append([]column{
		sampled("string", "", " padded ", "NA", "a,b", `"`, `\`),
		sampled("double", "nan", "inf", "-inf", "0.1", "1e+300", "5e-324", "-1.0"),
		sampled("float", "nan", "-inf", "0.1", "3.4028235e+38"),
	}, keyColumns...)
)

func literal(text string) string {
	if text == null {
		return "NULL"
	}
	return "decode(unhex('" + hex.EncodeToString([]byte(text)) + "'))"
}

// anyWritesReadBack compares a table, after each of some writes, with a list of rows.
func anyWritesReadBack(t *testing.T, l Lake) {
	connectortest.Check(t, func(t *rapid.T) {
		l := Lake{t, l.Store}
		l.must(l.Store.DeleteFolder(t.Context(), "t"))
		data := rapid.SliceOfN(rapid.SampledFrom(dataColumns), 2, 4).Draw(t, "columns")
		keys := rapid.SliceOfN(rapid.SampledFrom(keyColumns), 1, 2).Draw(t, "partition columns")
		var names, ddl []string
		var pools [][]string
		for i, c := range slices.Concat(data, keys) {
			names, ddl = append(names, fmt.Sprint("c", i)), append(ddl, fmt.Sprint("c", i, " ", c.ddl))
			pools = append(pools, append(rapid.SliceOfN(c.values, 1, 3).Draw(t, c.ddl), null))
		}
		format := rapid.SampledFrom([]string{"parquet", "csv", "jsonl"}).Draw(t, "format")
		var model [][]string
		for range rapid.IntRange(1, 3).Draw(t, "writes") {
			mode := rapid.SampledFrom([]contracts.WriteMode{
				contracts.Append, contracts.Overwrite, contracts.OverwritePartitions,
			}).Draw(t, "mode")
			rows, chunks := drawChunks(t, pools)
			load := l.Load(mode, strings.Join(ddl, ", "), strings.Join(names[len(data):], " "), chunks...)
			load.Write.Format, load.Write.OrderBy = format, names[:rapid.IntRange(0, 1).Draw(t, "sorting columns")]
			load.Timezone = rapid.SampledFrom([]string{"UTC", "Asia/Kolkata"}).Draw(t, "zone")
			outcome, before := load.Run(), len(model)
			model = slices.DeleteFunc(model, func(old []string) bool {
				return mode == contracts.Overwrite || mode == contracts.OverwritePartitions &&
					slices.ContainsFunc(rows, func(row []string) bool { return slices.Equal(row[len(data):], old[len(data):]) })
			})
			if outcome.Added != int64(len(rows)) || outcome.Removed != int64(before-len(model)) {
				t.Fatalf("%+v, want %d added and %d removed", outcome, len(rows), before-len(model))
			}
			model = append(model, rows...)
			lines := make([]string, len(model))
			for i, row := range model {
				lines[i] = strings.Join(row, "|")
			}
			l.Expect("t", strings.Join(ddl, ", "), lines...)
		}
	})
}

func drawChunks(t *rapid.T, pools [][]string) (rows [][]string, chunks []string) {
	for _, size := range rapid.SliceOfN(rapid.IntRange(1, 4), 0, 3).Draw(t, "chunk sizes") {
		var selects []string
		for range size {
			var row, literals []string
			for _, pool := range pools {
				value := rapid.SampledFrom(pool).Draw(t, "value")
				row, literals = append(row, value), append(literals, literal(value))
			}
			rows, selects = append(rows, row), append(selects, "SELECT "+strings.Join(literals, ", "))
		}
		chunks = append(chunks, strings.Join(selects, " UNION ALL "))
	}
	return rows, chunks
}
