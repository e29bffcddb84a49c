package transform_test

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"math/big"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/transform"
	"github.com/millrace-etl/millrace/pkg/duck"
)

func column(t rapid.TB, name string) tablelog.Field {
	stored := ""
	if name == "uuid" || name == "time" {
		stored = name
		name = "string"
	}
	parsed, err := contracts.ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	field := tablelog.NewField("c", parsed)
	field.Stored = stored
	return field
}

func openSession(t *testing.T) *duck.Session {
	session, err := duck.Open(t.Context(), duck.Config{Scratch: t.TempDir(), Timezone: "Asia/Kathmandu"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	if _, err := session.Bridge(); err != nil {
		t.Fatal(err)
	}
	return session
}

// both returns a partition value once Go and DuckDB have agreed on it, and on that of NULL.
func both(t rapid.TB, session *duck.Session, name string, source tablelog.Field, value string) (transform.Transform, string) {
	applied, err := transform.New(name, source)
	if err != nil {
		t.Fatal(err)
	}
	inGo, err := applied.Apply(&value)
	if err != nil {
		t.Fatal(err)
	}
	read := cmp.Or(map[contracts.Kind]string{
		contracts.Date: "DATE '1970-01-01' + v::INT", contracts.Binary: "unhex(v)",
		contracts.Timestamp: "make_timestamptz(v::BIGINT)", contracts.TimestampNTZ: "make_timestamp(v::BIGINT)",
	}[source.Type.Kind], "v::"+duck.TypeName(source.Type))
	printed := cmp.Or(map[contracts.Kind]string{contracts.Date: "p - DATE '1970-01-01'", contracts.Binary: "lower(hex(p))"}[applied.Result.Type.Kind], "p")
	query := fmt.Sprintf("SELECT max((%s)::VARCHAR), count(p) FROM (SELECT %s AS p FROM unnest([NULL, %s]) t(v))", printed, applied.SQL(read), duck.Literal(value))
	var inSQL string
	var count int
	if err := session.QueryRowContext(context.Background(), query).Scan(&inSQL, &count); err != nil {
		t.Fatal(query, err)
	}
	if inSQL != *inGo || count != 1 {
		t.Fatalf("%s of %s %q is %q in Go, and %q in SQL, which has %d values", name, source.Type, value, *inGo, inSQL, count)
	}
	return applied, inSQL
}

func TestTransformsGiveTheValuesOfTheSpecification(t *testing.T) {
	session := openSession(t)
	const hash = "bucket[2147483647]"
	positive := func(hash int32) string { return strconv.Itoa(int(hash & 0x7fffffff)) }
	for _, c := range [][4]string{
		{hash, "int", "34", positive(2017239379)},
		{hash, "bigint", "34", positive(2017239379)},
		{hash, "decimal(9,2)", "14.20", positive(-500754589)},
		{hash, "date", "17486", positive(-653330422)},
		{hash, "time", "22:31:08", positive(-662762989)},
		{hash, "timestamp_ntz", "1510871468000000", positive(-2047944441)},
		{hash, "timestamp", "1510871468000001", positive(-1207196810)},
		{hash, "string", "iceberg", positive(1210000089)},
		{hash, "uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", positive(1488055340)},
		{hash, "binary", "00010203", positive(-188683207)},
		{"truncate[10]", "int", "-1", "-10"},
		{"truncate[50]", "decimal(9,2)", "10.65", "10.50"},
		{"truncate[2]", "string", "e\u0301x", "e\u0301"},
		{"truncate[1]", "string", "e\u0301x", "e"},
		{"truncate[3]", "binary", "0102030405", "010203"},
		{"year", "timestamp", "-1", "-1"},
		{"month", "date", "17486", "574"},
		{"day", "timestamp", "-1", "-1"},
		{"hour", "timestamp_ntz", "-3600000001", "-2"},
	} {
		_, got := both(t, session, c[0], column(t, c[1]), c[2])
		if got != c[3] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestTransformsThatDoNotSuitAreRefused(t *testing.T) {
	for _, c := range [][2]string{
		{"hour", "date"}, {"bucket[4]", "double"}, {"bucket[0]", "int"}, {"truncate[2]", "uuid"}, {"zorder", "int"}, {"identity", "array<int>"},
	} {
		if _, err := transform.New(c[0], column(t, c[1])); err == nil {
			t.Errorf("%v was accepted", c)
		}
	}
}

func TestAValueLiesInTheRangeOfItsPartition(t *testing.T) {
	session := openSession(t)
	number := func(limit int64) *rapid.Generator[string] {
		return rapid.Map(rapid.Int64Range(-limit, limit), func(n int64) string { return strconv.FormatInt(n, 10) })
	}
	decimal := rapid.Map(number(1e18), func(digits string) string { return digits + "1234567890123.045" })
	sized := []string{"bucket[7]", "truncate[1]", "truncate[3]", "truncate[1000]"}
	periods := []string{"bucket[16]", "year", "month", "day", "hour"}
	cases := []struct {
		column     string
		values     *rapid.Generator[string]
		transforms []string
	}{
		{"smallint", number(32767), sized}, {"int", number(2e9), sized}, {"bigint", number(9e18), sized},
		{"decimal(38,3)", decimal, sized}, {"decimal(9,0)", number(1e8), sized},
		{"string", rapid.String(), sized}, {"binary", rapid.Map(rapid.SliceOf(rapid.Byte()), hex.EncodeToString), sized},
		{"date", number(2e6), periods[:4]}, {"timestamp", number(2e17), periods}, {"timestamp_ntz", number(2e17), periods},
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, c := range cases {
			value := c.values.Draw(t, c.column)
			applied, partition := both(t, session, rapid.SampledFrom(c.transforms).Draw(t, "transform"), column(t, c.column), value)
			ordered := func(low, high *string) bool {
				if low == nil || high == nil {
					return true
				}
				if c.column == "string" || c.column == "binary" {
					return *low <= *high
				}
				a, _ := new(big.Rat).SetString(*low)
				b, _ := new(big.Rat).SetString(*high)
				return a.Cmp(b) <= 0
			}
			bounds := applied.ColumnRange(tablelog.Range{Min: &partition, Max: &partition})
			if !ordered(bounds.Min, &value) || !ordered(&value, bounds.Max) {
				t.Fatalf("%q is outside the range of partition %q", value, partition)
			}
		}
	})
}

func TestARangeOfDaysBoundsItsTimestampsClosely(t *testing.T) {
	applied, err := transform.New("day", column(t, "timestamp"))
	if err != nil {
		t.Fatal(err)
	}
	bounds := applied.ColumnRange(tablelog.Range{Min: new("1"), Max: new("2")})
	if *bounds.Min != "86400000000" || *bounds.Max != "259199999999" {
		t.Errorf("got %s to %s", *bounds.Min, *bounds.Max)
	}
}
