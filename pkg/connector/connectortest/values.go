package connectortest

import (
	"encoding/hex"
	"flag"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
)

// Check runs a property briefly and with a fixed seed, unless rapid's own options say otherwise.
func Check(t *testing.T, property func(*rapid.T)) {
	for _, option := range []struct{ name, unset, value string }{{"rapid.seed", "0", "1"}, {"rapid.checks", "100", "20"}} {
		if flag.Lookup(option.name).Value.String() == option.unset {
			Must(t, flag.Set(option.name, option.value))
		}
	}
	rapid.Check(t, property)
}

// value is a DuckDB literal, and the text under which it must read back.
type value struct{ sql, text string }

var null = value{"NULL", `\N`}

// column is a type with its values.
type column struct {
	scale  int // of a decimal
	ddl    string
	values *rapid.Generator[value]
	// clickHouse and duckDB read the column, which stands for %s. normal evens out their spellings.
	clickHouse, duckDB string
	normal             func(string) string
}

func normalNumber(text string) string {
	if number, valid := new(big.Rat).SetString(text); valid {
		return number.RatString()
	}
	return text
}

func exactColumn(ddl string, scale int, units *rapid.Generator[*big.Int]) column {
	values := rapid.Map(units, func(n *big.Int) value {
		number := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
		return value{"'" + number.FloatString(scale) + "'", number.RatString()}
	})
	return column{ddl: ddl, clickHouse: "%s", duckDB: "%s", normal: normalNumber, values: values, scale: scale}
}

func integerColumn(ddl string, highest int64) column {
	return exactColumn(ddl, 0, rapid.Map(rapid.Int64Range(-highest-1, highest), big.NewInt))
}

var decimalColumns = rapid.Custom(func(t *rapid.T) column {
	precision := rapid.IntRange(1, 38).Draw(t, "precision")
	scale := rapid.IntRange(0, precision).Draw(t, "scale")
	digits := rapid.StringMatching(fmt.Sprintf(`-?([0-9]{1,%[1]d}|9{%[1]d}|[1-9]0{%d})`,
		precision, min(scale, precision-1)))
	units := rapid.Map(digits, func(text string) *big.Int {
		units, _ := new(big.Int).SetString(text, 10)
		return units
	})
	return exactColumn(fmt.Sprintf("decimal(%d,%d)", precision, scale), scale, units)
})

func floatColumn(ddl string, bits int, finite *rapid.Generator[float64]) column {
	format := func(f float64) string { return strconv.FormatFloat(f, 'g', -1, bits) }
	all := rapid.OneOf(finite, rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	return column{
		ddl: ddl, clickHouse: "%s", duckDB: "%s",
		values: rapid.Map(all, func(f float64) value { return value{"'" + format(f) + "'", format(f)} }),
		normal: func(text string) string {
			if f, err := strconv.ParseFloat(text, bits); err == nil {
				return format(f)
			}
			return text
		},
	}
}

func bytesColumn(ddl, literal string, contents *rapid.Generator[[]byte]) column {
	values := rapid.Map(contents, func(b []byte) value {
		digits := strings.ToUpper(hex.EncodeToString(b))
		return value{fmt.Sprintf(literal, digits), "x" + digits}
	})
	return column{ddl: ddl, clickHouse: "'x' || hex(%s)", duckDB: "'x' || hex(%s)", values: values}
}

// timeColumn has times of the years 1 to 9999, in whole steps, and reads them as microseconds.
func timeColumn(ddl, layout string, step time.Duration) column {
	within := func(first, last int) *rapid.Generator[int64] {
		return rapid.Int64Range(time.Date(first, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro(),
			time.Date(last+1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()-1)
	}
	return column{
		ddl: ddl, duckDB: "epoch_us(%s)", clickHouse: "toUnixTimestamp64Micro(toDateTime64(%s, 6, 'UTC'))",
		values: rapid.Map(rapid.OneOf(within(1, 9999), within(1899, 2300), within(1970, 2100)), func(micros int64) value {
			moment := time.UnixMicro(micros).UTC().Truncate(step)
			return value{"'" + moment.Format(layout) + "'", fmt.Sprint(moment.UnixMicro())}
		}),
	}
}

const wallLayout = "2006-01-02 15:04:05.999999"

var (
	exactColumns = rapid.OneOf(decimalColumns, rapid.SampledFrom([]column{
		integerColumn("tinyint", math.MaxInt8), integerColumn("smallint", math.MaxInt16),
		integerColumn("int", math.MaxInt32), integerColumn("bigint", math.MaxInt64),
	}))
	timeColumns = rapid.SampledFrom([]column{
		timeColumn("date", time.DateOnly, 24*time.Hour),
		timeColumn("timestamp", wallLayout+"+00", time.Microsecond), timeColumn("timestamp", wallLayout+"+00", time.Second),
		timeColumn("timestamp_ntz", wallLayout, time.Microsecond), timeColumn("timestamp_ntz", wallLayout, 24*time.Hour),
	})
	otherColumns = rapid.SampledFrom([]column{
		floatColumn("double", 64, rapid.Float64()),
		floatColumn("float", 32, rapid.Map(rapid.Float32(), func(f float32) float64 { return float64(f) })),
		bytesColumn("string", "decode(unhex('%s'))", rapid.Map(rapid.String(), func(s string) []byte { return []byte(s) })),
		bytesColumn("binary", "unhex('%s')", rapid.SliceOf(rapid.Byte())),
		{
			ddl: "boolean", clickHouse: "%s", duckDB: "%s",
			values: rapid.SampledFrom([]value{{"true", "true"}, {"false", "false"}}),
			normal: strings.NewReplacer("1", "true", "0", "false").Replace,
		},
	})
)

var anyColumns = rapid.OneOf(exactColumns, timeColumns, otherColumns)

// storable draws columns without the values that the target refuses in any table.
func (tg Target) storable(columns *rapid.Generator[column]) *rapid.Generator[column] {
	return rapid.Map(columns, func(c column) column {
		switch {
		case tg.NoNUL && c.ddl == "string":
			c.values = c.values.Filter(func(v value) bool { return !hexWithNUL.MatchString(v.text) })
		case tg.MostDecimals > 0 && c.scale > tg.MostDecimals:
			c = integerColumn("bigint", math.MaxInt64)
		case tg.NoNaN && (c.ddl == "float" || c.ddl == "double"):
			c.values = c.values.Filter(func(v value) bool { return !strings.ContainsAny(v.text, "NI") && v.text != "-0" })
		}
		return c
	})
}

var hexWithNUL = regexp.MustCompile(`^x(..)*00`)

// expectValues compares the columns c0, c1 and so on with rows that are in the order of id.
func (tg Target) expectValues(t *rapid.T, columns []column, want [][]value) {
	selected := make([]string, len(columns))
	for i, c := range columns {
		selected[i] = fmt.Sprintf(tg.Pick(c.clickHouse, c.duckDB), fmt.Sprint("c", i))
	}
	rows := strings.Split(tg.Ask(t, "SELECT "+strings.Join(selected, ", ")+" FROM t ORDER BY id"), "\n")
	if len(rows) != len(want) {
		t.Fatalf("%d rows, want %d", len(rows), len(want))
	}
	for row, line := range rows {
		for i, text := range strings.Split(line, "\t") {
			if normal := columns[i].normal; normal != nil {
				text = normal(text)
			}
			if v := want[row][i]; text != v.text {
				t.Fatalf("the %s %s arrived as %s, want %s", columns[i].ddl, v.sql, text, v.text)
			}
		}
	}
}

// loadRandomRows makes the table anew.
func loadRandomRows(t *rapid.T, tg Target, types *rapid.Generator[column]) (columns []column, rows [][]value) {
	columns = rapid.SliceOfN(tg.storable(types), 4, 8).Draw(t, "columns")
	var chunks []string
	for _, size := range rapid.SliceOfN(rapid.IntRange(1, 6), 1, 3).Draw(t, "chunk sizes") {
		selects := make([]string, size)
		for at := range selects {
			selects[at] = fmt.Sprint("SELECT ", len(rows))
			row := make([]value, len(columns))
			for i, c := range columns {
				row[i] = rapid.OneOf(c.values, c.values, rapid.Just(null)).Draw(t, c.ddl)
				selects[at] += ", " + row[i].sql
			}
			rows = append(rows, row)
		}
		chunks = append(chunks, strings.Join(selects, " UNION ALL "))
	}
	ddl := "id int"
	for i, c := range columns {
		ddl += fmt.Sprintf(", c%d %s", i, c.ddl)
	}
	Must(t, tg.Drop(t.Context()))
	l := NewLoad(t, tg, contracts.Append, ddl, chunks...)
	l.Timezone = rapid.SampledFrom([]string{"UTC", "Asia/Kolkata"}).Draw(t, "zone")
	l.Run()
	return columns, rows
}

func newTableHoldsEveryValue(t *testing.T, tg Target) {
	Check(t, func(t *rapid.T) {
		columns, rows := loadRandomRows(t, tg, anyColumns)
		tg.expectValues(t, columns, rows)
	})
}

type targetType struct{ clickHouse, duckDB string }

var exactTargets = []targetType{
	{"Int8", "TINYINT"}, {"UInt8", "UTINYINT"}, {"UInt16", "USMALLINT"}, {"Int32", "INTEGER"}, {"UInt32", "UINTEGER"},
	{"Int64", "BIGINT"}, {"UInt64", "UBIGINT"}, {"Int128", "HUGEINT"}, {"UInt256", "UHUGEINT"},
	{"Decimal(4, 2)", "DECIMAL(4,2)"}, {"Decimal(9, 9)", "DECIMAL(9,9)"}, {"Decimal(18, 0)", "DECIMAL(18,0)"},
	{"Decimal(18, 6)", "DECIMAL(18,6)"}, {"Decimal(38, 20)", "DECIMAL(38,20)"}, {"Decimal(76, 40)", "DECIMAL(38,37)"},
}

var timeTargets = []targetType{
	{"Date", "DATE"},
	{"Date32", "DATE"},
	{"DateTime('UTC')", "TIMESTAMP_S"},
	{"DateTime64(0, 'UTC')", "TIMESTAMPTZ"},
	{"DateTime64(3, 'UTC')", "TIMESTAMP_MS"},
	{"DateTime64(7, 'UTC')", "TIMESTAMP"},
	{"DateTime64(9, 'UTC')", "TIMESTAMP_NS"},
}

func valueArrivesExactlyOrIsNamed(t *testing.T, tg Target) {
	var arrived, refused int
	targetsOf := map[*rapid.Generator[column]][]targetType{exactColumns: exactTargets, timeColumns: timeTargets}
	for columns, targets := range targetsOf {
		targets = slices.DeleteFunc(slices.Clone(targets), func(t targetType) bool { return !tg.declares(t.duckDB) })
		Check(t, func(t *rapid.T) {
			c, into := columns.Draw(t, "column"), rapid.SampledFrom(targets).Draw(t, "target")
			v := c.values.Draw(t, "value")
			tg.Create(t, "id Int32, c0 "+into.clickHouse, "id INTEGER, c0 "+into.duckDB)
			if _, err := NewLoad(t, tg, contracts.Append, "id int, c0 "+c.ddl, "SELECT 1, "+v.sql).Try(); err != nil {
				refused++
				MustMention(t, err, `column "c0": the value "`, "does not fit")
				tg.Expect(t, "SELECT count(*) FROM t", "0")
				return
			}
			arrived++
			tg.expectValues(t, []column{c}, [][]value{{v}})
		})
	}
	if arrived == 0 || refused == 0 {
		t.Errorf("%d values arrived and %d were refused; want some of each", arrived, refused)
	}
}
