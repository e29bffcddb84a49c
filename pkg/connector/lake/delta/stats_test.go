package delta

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/delta/internal/rowfile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

func show(value tablelog.Value) string { return *cmp.Or(value, new("none")) }

func TestBoundsAllowForWhatWritersCutAndRound(t *testing.T) {
	long := strings.Repeat("a", 30)
	for _, c := range []struct{ dataType, metadata, noted, min, max string }{
		{"long", "", "9223372036854775807", "9223372036854775807", "9223372036854775807"},
		{"long", "", "1e18", "none", "none"},
		{"byte", "", "300", "none", "none"},
		{"boolean", "", "true", "true", "true"},
		{"binary", "", `"ab"`, "none", "none"},
		{"date", "", `"1969-12-31"`, "-1", "-1"},
		{"string", "", `"b"`, "b", "b\U0010ffff"},
		{"string", "", `"` + long + `bc"`, long, long[1:] + "b"},
		{"string", "", `"` + long + `b?\ufffd"`, long + "b", long + "c"},
		{"string", "", `"ab\ud83d"`, "a", "b"},
		{"string", "", `"` + strings.Repeat("\U0010ffff", 9) + `"`, strings.Repeat("\U0010ffff", 7), "none"},
		{"timestamp", "", `"1970-01-01T00:00:01.002Z"`, "1002000", "1002999"},
		{"timestamp", "", `"1980-01-01T01:00:00.000+01:00"`, "315532800000000", "315532800000999"},
		{"timestamp", "", `"1970-01-01T00:19:00.000+00:19"`, "-60000000", "60000000"},
		{"timestamp_ntz", "", `"1969-12-31 23:59:59"`, "-1000999", "-999001"},
		{"timestamp", "", `"+10000-01-01T00:00:00Z"`, "none", "none"},
		{"double", "", `"NaN"`, "none", "none"},
		{"double", "", `"Infinity"`, "inf", "inf"},
		{"double", "", "null", "none", "none"},
		{"float", "", "0.10000000149011612", "0.1", "0.1"},
		{"double", `"delta.typeChanges":[{"fromType":"float","toType":"double"}]`, "0.1", "0.09999999403953552", "0.10000000894069672"},
		{"timestamp_ntz", `"delta.typeChanges":[{"fromType":"date","toType":"timestamp_ntz"}]`, `"1970-01-02"`, "86400000000", "86400000999"},
		{"decimal(10,2)", "", "123.45000000000002", "123.45", "123.45"},
		{"decimal(10,2)", "", "-1.5E+3", "-1500.00", "-1500.00"},
		{"decimal(38,2)", "", "1e18", "999999999999999000.00", "1000000000000001000.00"},
		{"decimal(38,0)", "", "9223372036854775807", "none", "none"},
		{"decimal(20,0)", "", "9.999999999999998e19", "99999999999999880001", "none"},
		{"decimal(10,2)", "", "1e999999999", "none", "none"},
	} {
		f := newFixture(t)
		nested := column("s", `{"type":"struct","fields":[`+column("v", c.dataType, c.metadata)+"]}", "")
		stats := fmt.Sprintf(`{"minValues":{"s":{"v":%s}},"maxValues":{"s":{"v":%[1]s}},"numRecords":4}`, c.noted)
		f.write(0, basicLine, metadataLine(nested, nil), addLine("a", statsField(stats)))
		file := f.files()[0]
		got := file.Range("s", "v")
		if show(got.Min) != c.min || show(got.Max) != c.max || file.Rows != 4 {
			t.Errorf("the %s %s gives %q to %q, want %q to %q", c.dataType, c.noted, show(got.Min), show(got.Max), c.min, c.max)
		}
		equal(t, got.NaNs == tablelog.Unknown, c.dataType == "double" || c.dataType == "float")
		equal(t, file.Range("s"), tablelog.AnyValue)
	}
}

func TestCountsOfNullsHoldOnlyWhereNoRowsWereDeleted(t *testing.T) {
	for stats, want := range map[string]int64{
		`{"numRecords":5,"nullCount":{"id":2}}`:                     2,
		`{"numRecords":5,"nullCount":{"id":2},"tightBounds":false}`: tablelog.Unknown,
		`{"numRecords":5,"nullCount":{"id":0},"tightBounds":false}`: 0,
		`{"numRecords":5,"nullCount":{"id":5},"tightBounds":false}`: 5,
		`{"numRecords":5,"nullCount":{"id":-3}}`:                    tablelog.Unknown,
		`{"nullCount":`:                                             tablelog.Unknown,
	} {
		f := newFixture(t)
		f.write(0, basicLine, metadataLine(idColumn, nil), addLine("a", statsField(stats)))
		equal(t, f.files()[0].Range("id").Nulls, want)
	}
}

func TestNewFilesGetStatisticsThatHoldAsTheyAreWritten(t *testing.T) {
	f := newFixture(t)
	f.create("n bigint, s struct<t:timestamp, text:string, late:int>, z float, w decimal(38,2), b binary, unknown string, none date, unindexed int",
		properties{indexedColumns: "7", checkpointInterval: "100"})
	ranges := map[string]tablelog.Range{
		"n": {Min: new("-1"), Max: new("7"), Nulls: 2}, "s.t": {Min: new("-1"), Max: new("1001")},
		"s.text": {Min: new(strings.Repeat("é", 40)), Max: new(strings.Repeat("é", 40))}, "s.late": {Nulls: 10}, "none": {Nulls: 10},
		"z": {Min: new("-inf"), Max: new("0.1")}, "w": {Min: new(".50"), Max: new("123456789012345678901234567890.12")},
		"b": {Min: new("00"), Max: new("ff"), Nulls: tablelog.Unknown},
	}
	statsOfNext := func() string {
		file := f.newFile(fmt.Sprint("f", f.loads))
		file.Range = func(path ...string) tablelog.Range { return ranges[strings.Join(path, ".")] }
		f.append(file)
		files := f.files()
		return files[len(files)-1].Entry.(*addFile).Stats
	}
	prefix := strings.Repeat("é", 32)
	least := `{"numRecords":10,"minValues":{"n":-1,"s":{"t":"1969-12-31T23:59:59.999Z","text":"` + prefix + `"},"unknown":"","w":0.50,"z":"-Infinity"},`
	const nulls = `"nullCount":{"n":2,"none":10,"s":{"late":10,"t":0,"text":0},"unknown":0,"w":0,"z":0}}`
	equal(t, statsOfNext(), least+`"maxValues":{"n":7,"s":{"t":"1970-01-01T00:00:00.002Z","text":"`+prefix+`ê"},`+
		`"unknown":"`+strings.Repeat("\U0010ffff", 33)+`","w":123456789012345678901234567890.12,"z":0.10000000149011612},`+nulls)

	ranges["z"] = tablelog.Range{Min: new("-inf"), Max: new("0.1"), NaNs: 1}
	equal(t, statsOfNext(), least+nulls)
	f.must(f.set(statsColumns, "`S`.t, unindexed"))
	equal(t, statsOfNext(), `{"numRecords":10,"nullCount":{"s":{"t":0},"unindexed":0}}`)
}

func TestAStringLiesWithinTheBoundsOfAnyPrefixOfIt(t *testing.T) {
	connectortest.Check(t, func(t *rapid.T) {
		letters := rapid.SampledFrom([]rune{0, 'a', 'z', 0x7f, 'é', 0xd7ff, 0xfffd, '😀', 0x10ffff})
		runes := rapid.SliceOfN(letters, 0, 40).Draw(t, "runes")
		value := string(runes)
		field := leaf{storedNames: []string{"v"}, dataType: contracts.Of(contracts.String)}
		for _, toward := range []side{lower, upper} {
			ours := spellBound(&value, field.dataType, toward, rapid.IntRange(1, 32).Draw(t, "prefix"))
			if text, isSet := ours.(string); isSet && strings.Compare(text, value) == -int(toward) {
				t.Fatalf("%q is written as a bound of %q", text, value)
			}
			for _, noted := range []any{ours, string(runes[:min(len(runes), usualPrefix)])} {
				if bound := field.bound(rowfile.Object{"v": noted}, toward); bound != nil && strings.Compare(*bound, value) == -int(toward) {
					t.Fatalf("%q, from %q, does not bound %q", *bound, noted, value)
				}
			}
		}
	})
}

func TestPartitionValuesOfEveryTypeAreReadAndWritten(t *testing.T) {
	for _, c := range []struct{ dataType, theirs, value, ours string }{
		{"string", " a/é ", " a/é ", " a/é "},
		{"boolean", "True", "true", "true"},
		{"tinyint", "-007", "-7", "-7"},
		{"bigint", strconv.Itoa(math.MinInt64), strconv.Itoa(math.MinInt64), strconv.Itoa(math.MinInt64)},
		{"float", "0.1", "0.1", "0.1"},
		{"double", "1.0E20", "1e+20", "1e+20"},
		{"double", "3", "3.0", "3.0"},
		{"double", "-Infinity", "-inf", "-Infinity"},
		{"double", "NaN", "nan", "NaN"},
		{"decimal(12,10)", "1E-8", "0.0000000100", "0.0000000100"},
		{"date", "0001-01-01", "-719162", "0001-01-01"},
		{"timestamp", "1970-01-01 00:00:01.5", "1500000", "1970-01-01T00:00:01.500000Z"},
		{"timestamp", "1970-01-01T01:00:00.000001+01:00", "1", "1970-01-01T00:00:00.000001Z"},
		{"timestamp_ntz", "1969-12-31 23:59:59", "-1000000", "1969-12-31 23:59:59.000000"},
		{"binary", "\x01é", "01c3a9", "\x01é"},
		{"binary", `\u0061\u0062`, "6162", "ab"},
	} {
		f := newFixture(t)
		f.create("id bigint, k "+c.dataType, nil, "k")
		f.write(1, addLine("a", `"partitionValues":{"K":`+toJSON(c.theirs)+"}"), addLine("b", `"partitionValues":{"k":""}`))
		f.append(f.newFile("c", &c.value))
		files := f.files()
		equal(t, []string{show(files[0].Values[0]), show(files[1].Values[0]), show(files[2].Values[0])}, []string{c.value, "none", c.value})
		f.commitHas(2, `{"k":`+toJSON(c.ours)+"}")
	}
	for dataType, value := range map[string]string{"string": "", "binary": "ff", "date": "3000000"} {
		f := newFixture(t)
		f.create("id bigint, k "+dataType, nil, "k")
		f.refuses(f.try(tablelog.Change{Operation: tablelog.Append, Add: []tablelog.File{f.newFile("a", &value)}}), `partition column "k"`)
	}
}
