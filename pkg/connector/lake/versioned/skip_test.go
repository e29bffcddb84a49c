package versioned_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/transform"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/skip"
)

// domain is a type whose values are numbered in Spark's order.
type domain struct {
	ddl        string
	transforms []string
	logged     func(n int) string
	// printed is as in a condition, if that differs.
	printed func(n int, zone *time.Location) string
}

const domainSize = 12

func listedValues(values ...string) func(int) string { return func(n int) string { return values[n] } }

// halfHours lie around the start of 1970 and a change of the clocks.
func halfHours(n int) time.Time {
	if n < domainSize/3 {
		return time.Date(1969, 12, 31, 23, 30*n, 0, 0, time.UTC)
	}
	return time.Date(2026, 3, 28, 22, 30*n, 0, 1000, time.UTC)
}

func micros(n int) string { return strconv.FormatInt(halfHours(n).UnixMicro(), 10) }

var domains = []domain{
	{ddl: "bigint", transforms: []string{"bucket[3]", "truncate[10]"},
		logged: listedValues("-9223372036854775808", "-11", "-10", "-1", "0", "2", "9", "10", "19", "100", "9007199254740993", "9223372036854775807")},
	{ddl: "decimal(30,2)", transforms: []string{"bucket[3]", "truncate[50]"},
		logged: listedValues(strings.Fields("-99999999999999999999.99 -10.00 -2.00 -0.01 0.00 0.49 0.50 1.00 9.99 10.00 11.00 99999999999999999999.99")...),
		printed: func(n int, _ *time.Location) string {
			return strings.Fields("-99999999999999999999.99 -10 -2.0 -.01 0 0.49 .5 1 9.99 10 11.00 99999999999999999999.99")[n]
		}},
	{ddl: "string", transforms: []string{"bucket[3]", "truncate[1]", "truncate[2]"},
		logged: listedValues("", " ", "10", "9", "B", "a", "a ", "ab", "ab\U0010FFFF", "é", "\uFFFD", "😀")},
	{ddl: "double", logged: listedValues("-inf", "-1e+300", "-2.0", "-1.5", "0.0", "1e-05", "0.1", "2.0", "10.0", "1e+300", "inf", "nan")},
	{ddl: "date", transforms: []string{"bucket[3]", "year", "month", "day"},
		logged: func(n int) string { return strconv.Itoa(15 * (n - 4)) },
		printed: func(n int, _ *time.Location) string {
			return time.Unix(0, 0).UTC().AddDate(0, 0, 15*(n-4)).Format(time.DateOnly)
		}},
	{ddl: "timestamp", transforms: []string{"bucket[3]", "year", "month", "day", "hour"}, logged: micros,
		printed: func(n int, zone *time.Location) string { // As DuckDB does, it cuts the seconds off an offset.
			return strings.TrimSuffix(halfHours(n).In(zone).Format("2006-01-02 15:04:05.999999-07:00"), ":00")
		}},
	{ddl: "timestamp_ntz", transforms: []string{"bucket[3]", "day", "hour"}, logged: micros,
		printed: func(n int, _ *time.Location) string { return halfHours(n).Format("2006-01-02 15:04:05.999999") }},
}

// null stands for NULL among the numbers of values.
const null = -1

var truths = map[contracts.Operator][]int{
	contracts.Equal: {0}, contracts.NotEqual: {-1, 1}, contracts.Less: {-1}, contracts.LessOrEqual: {-1, 0},
	contracts.Greater: {1}, contracts.GreaterOrEqual: {0, 1}, contracts.IsNull: nil, contracts.IsNotNull: nil,
}

func (d domain) condition(t *rapid.T, zone *time.Location, depth int) (*contracts.Condition, func(n int) bool) {
	if depth > 0 && rapid.Bool().Draw(t, "joins") {
		a, holdsA := d.condition(t, zone, depth-1)
		b, holdsB := d.condition(t, zone, depth-1)
		if rapid.Bool().Draw(t, "or") {
			return contracts.AnyOf(a, b), func(n int) bool { return holdsA(n) || holdsB(n) }
		}
		return contracts.AllOf(a, b), func(n int) bool { return holdsA(n) && holdsB(n) }
	}
	operator := rapid.SampledFrom(slices.Sorted(maps.Keys(truths))).Draw(t, "operator")
	other := rapid.IntRange(0, domainSize-1).Draw(t, "value")
	c := &contracts.Condition{Operator: operator, Column: "v", Value: d.logged(other)}
	if d.printed != nil {
		c.Value = d.printed(other, zone)
	}
	return c, func(n int) bool {
		if truths[operator] == nil {
			return n == null == (operator == contracts.IsNull)
		}
		return n != null && slices.Contains(truths[operator], cmp.Compare(n, other))
	}
}

func (d domain) value(n int) tablelog.Value {
	if n == null {
		return nil
	}
	return new(d.logged(n))
}

// statistics are true of the rows, and may be loose or missing.
func (d domain) statistics(t *rapid.T, rows []int) tablelog.Range {
	values := tablelog.Range{NaNs: tablelog.Unknown}
	least, most := math.MaxInt, null
	for _, n := range rows {
		if n == null {
			values.Nulls++
		} else if d.logged(n) != "nan" {
			least = min(least, n)
			most = max(most, n)
		}
	}
	if most != null {
		values.Min = d.value(least - rapid.IntRange(0, min(least+1, 2)).Draw(t, "below"))
		values.Max = d.value(min(most+rapid.IntRange(0, 1).Draw(t, "above"), domainSize-1))
	}
	return rapid.SampledFrom([]tablelog.Range{values, values, {Min: values.Min, Nulls: tablelog.Unknown}, tablelog.AnyValue}).Draw(t, "statistics")
}

func TestNoFileWithAMatchingRowIsSkipped(t *testing.T) {
	skipped := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		zone, err := time.LoadLocation(rapid.SampledFrom([]string{"UTC", "Europe/Berlin", "Africa/Monrovia", "Asia/Kathmandu"}).Draw(t, "zone"))
		connectortest.Must(t, err)
		for _, d := range domains {
			parsed, _ := contracts.ParseType(d.ddl)
			field := tablelog.NewField("v", parsed)
			condition, holds := d.condition(t, zone, 2)
			test := skip.New(tablelog.Definition{Fields: []tablelog.Field{field}}, condition, zone)
			for _, name := range append([]string{"void", "identity"}, d.transforms...) {
				applied, err := transform.New(name, field)
				connectortest.Must(t, err)
				partitions := map[string][]int{}
				for _, n := range rapid.SliceOfN(rapid.IntRange(null, domainSize-1), 1, 4).Draw(t, "rows") {
					value, err := applied.Apply(d.value(n))
					connectortest.Must(t, err)
					key := fmt.Sprint(value == nil, *cmp.Or(value, new("")))
					partitions[key] = append(partitions[key], n)
				}
				for _, key := range slices.Sorted(maps.Keys(partitions)) {
					rows := partitions[key]
					value, _ := applied.Apply(d.value(rows[0]))
					values := d.statistics(t, rows)
					file := tablelog.File{
						Rows: int64(len(rows)), Partitions: []contracts.PartitionField{{Column: "v", Transform: name}}, Values: []tablelog.Value{value},
						Range: func(...string) tablelog.Range { return values },
					}
					inManifest := tablelog.Range{Min: value, Max: value, Nulls: tablelog.Unknown, NaNs: tablelog.Unknown}
					isRead := test.MayMatch(file) && test.Filter()(file.Partitions, []tablelog.Range{inManifest})
					if !isRead && slices.ContainsFunc(rows, holds) {
						t.Fatalf("%s by %s: the rows %v are skipped for %+v", d.ddl, name, rows, condition)
					}
					skipped[d.ddl] = skipped[d.ddl] || !isRead
				}
			}
		}
	})
	for _, d := range domains {
		if !skipped[d.ddl] {
			t.Errorf("no file of %s was skipped", d.ddl)
		}
	}
}

func TestFilesAreSkippedByTheirHiddenPartitions(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	connectortest.Must(t, err)
	for _, c := range []struct {
		ddl, transform, partition string
		operator                  contracts.Operator
		value                     string
		isRead                    bool
	}{
		{"timestamp", "day", "20454", contracts.Less, "2026-01-01 01:00:00+01", false},
		{"timestamp", "day", "20454", contracts.LessOrEqual, "2026-01-01 01:00:00+01", true},
		{"timestamp", "month", "672", contracts.GreaterOrEqual, "2026-02-01 01:00:00", false},
		{"bigint", "bucket[16]", "3", contracts.Equal, "34", true},
		{"bigint", "bucket[16]", "4", contracts.Equal, "34", false},
		{"string", "truncate[2]", "ab", contracts.Equal, "ad", false},
		// The clocks skip 02:30, which Spark takes for 03:30 where it compares it with an instant.
		{"timestamp_ntz", "identity", "1774751400000000", contracts.Greater, "2026-03-29 03:15:00", true},
		{"timestamp_ntz", "identity", "1774751400000000", contracts.Greater, "2026-04-29 03:15:00", false},
	} {
		parsed, _ := contracts.ParseType(c.ddl)
		definition := tablelog.Definition{Fields: []tablelog.Field{tablelog.NewField("v", parsed)}}
		file := tablelog.File{Partitions: []contracts.PartitionField{{Column: "v", Transform: c.transform}}, Values: []tablelog.Value{&c.partition}}
		if skip.New(definition, &contracts.Condition{Operator: c.operator, Column: "V", Value: c.value}, berlin).MayMatch(file) != c.isRead {
			t.Errorf("%+v", c)
		}
	}
}
