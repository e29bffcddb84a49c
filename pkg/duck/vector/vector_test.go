package vector_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

func TestDuckDBReadsEachTypeOfATable(t *testing.T) {
	f := newFixture(t)
	texts := []*string{new(""), nil, new("twelve bytes"), new("thirteen byte")}
	from := f.Offer(table{rows: 4, batch: vector.Size, columns: []column{
		numbers("n", contracts.Of(contracts.BigInt), []*int64{new(int64(math.MinInt64)), nil, new(int64(0)), new(int64(math.MaxInt64))}),
		numbers("d", contracts.Of(contracts.Date), []*int32{nil, new(int32(-1)), new(int32(19753)), new(int32(2932896))}),
		numbers("m", contracts.DecimalOf(18, 2), []*int64{new(int64(-5)), new(int64(1e18 - 1)), nil, new(int64(0))}),
		copiedStrings("copied", texts),
		referredStrings(t, "referred", texts),
	}})
	for name, want := range map[string]string{
		"n":        "BIGINT -9223372036854775808|∅|0|9223372036854775807",
		"d":        "DATE ∅|1969-12-31|2024-01-31|9999-12-31",
		"m":        "DECIMAL(18,2) -0.05|9999999999999999.99|∅|0.00",
		"copied":   "VARCHAR |∅|twelve bytes|thirteen byte",
		"referred": "VARCHAR |∅|twelve bytes|thirteen byte",
	} {
		query := fmt.Sprintf("SELECT any_value(typeof(%s)) || ' ' || string_agg(coalesce(%[1]s::VARCHAR, '∅'), '|') FROM %s", name, from)
		if got, err := f.text(query); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

// expectStored checks how a sink sees two values of a type, with a NULL between them.
func expectStored[T vector.Value](t *testing.T, f fixture, duckType, first, last string, wantFirst, wantLast T) {
	t.Helper()
	query := fmt.Sprintf("SELECT v::%s FROM (VALUES ('%s'), (NULL), ('%s')) t(v)", duckType, first, last)
	got, err := collect(f, query, itself[T])
	if err != nil || !reflect.DeepEqual(got, []*T{&wantFirst, nil, &wantLast}) {
		t.Errorf("%s: %s, NULL and %s are not stored as %v, NULL and %v (%v)", duckType, first, last, wantFirst, wantLast, err)
	}
}

func TestASinkSeesEachTypeAsItIsStored(t *testing.T) {
	f := newFixture(t)
	expectStored[int8](t, f, "BOOLEAN", "true", "false", 1, 0)
	expectStored[int8](t, f, "TINYINT", "-128", "127", math.MinInt8, math.MaxInt8)
	expectStored[int16](t, f, "SMALLINT", "-32768", "32767", math.MinInt16, math.MaxInt16)
	expectStored[int32](t, f, "INTEGER", "-2147483648", "2147483647", math.MinInt32, math.MaxInt32)
	expectStored[int64](t, f, "BIGINT", "-9223372036854775808", "9223372036854775807", math.MinInt64, math.MaxInt64)
	expectStored(t, f, "FLOAT", "1.5", "-0.0", int32(math.Float32bits(1.5)), math.MinInt32)
	expectStored(t, f, "DOUBLE", "0.1", "inf", int64(math.Float64bits(0.1)), int64(math.Float64bits(math.Inf(1))))
	expectStored[int32](t, f, "DATE", "1969-12-31", "2024-01-31", -1, 19753)
	expectStored[int64](t, f, "TIMESTAMP", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:01", -1, 1e6)
	expectStored[int64](t, f, "TIMESTAMPTZ", "1970-01-01 01:00:00+01", "1970-01-01 00:00:00-01", 0, 3600e6)
	expectStored[int16](t, f, "DECIMAL(4,2)", "-99.99", "0.01", -9999, 1)
	expectStored[int32](t, f, "DECIMAL(9,2)", "-9999999.99", "0.01", -999999999, 1)
	expectStored[int64](t, f, "DECIMAL(18,2)", "-9999999999999999.99", "0.01", 1-1e18, 1)
	expectStored(t, f, "DECIMAL(38,0)", "-1", "18446744073709551618", vector.Huge{Low: math.MaxUint64, High: math.MaxUint64}, vector.Huge{Low: 2, High: 1})

	got, err := collect(f, `FROM (VALUES ('\xFF\x00'::BLOB), (NULL), ('\xFF longer than twelve'::BLOB))`, textOf)
	if err != nil || !reflect.DeepEqual(got, []*string{new("\xff\x00"), nil, new("\xff longer than twelve")}) {
		t.Errorf("blobs are not passed as their bytes (%v)", err)
	}
}

// DuckDB compares a short string's two words whole, so any byte that Refer kept beyond the length would show.
func TestAReferredStringOfEachLengthEqualsDuckDBsOwn(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
	var texts []*string
	for length := range len(alphabet) + 1 {
		texts = append(texts, new(alphabet[:length]))
	}
	f := newFixture(t)
	from := f.Offer(table{rows: len(texts), batch: vector.Size, columns: []column{referredStrings(t, "s", texts)}})
	got, err := f.text("SELECT count(DISTINCT s) FROM " + from + " WHERE s = left(" + duck.Literal(alphabet) + ", strlen(s))")
	if want := fmt.Sprint(len(texts)); err != nil || got != want {
		t.Errorf("%s strings are equal (%v), want %s", got, err, want)
	}
}

func TestSketchesTellApartStringsUpToTheirLimit(t *testing.T) {
	texts := []*string{new("")}
	for length := 1; length <= vector.SketchedWhole; length++ {
		same := strings.Repeat("a", length)
		texts = append(texts, &same)
		for at := range length {
			texts = append(texts, new(same[:at]+"b"+same[at+1:]))
		}
	}
	f := newFixture(t)
	from := f.Offer(table{rows: 2 * len(texts), batch: vector.Size, columns: []column{copiedStrings("s", texts)}})
	sketches, err := collect(f, "FROM "+from, (*vector.String).Sketch)
	if err != nil || len(sketches) != 2*len(texts) {
		t.Fatalf("got %d sketches, %v", len(sketches), err)
	}
	for i, first := range sketches[:len(texts)] {
		for j, second := range sketches[len(texts):] {
			if first.Equal(*second) != (i == j) {
				t.Fatalf("the sketches of %q and %q: equal is %t", *texts[i], *texts[j], i != j)
			}
		}
	}
}

func TestTextsInUseDoNotShareMemory(t *testing.T) {
	vector.NewText(100).Free()
	var texts []*vector.Text
	sizes := []int{1000, 100, 100, 10}
	for i, size := range sizes {
		text := vector.NewText(size)
		t.Cleanup(text.Free)
		copy(text.Bytes, strings.Repeat(fmt.Sprint(i), size))
		texts = append(texts, text)
	}
	for i, text := range texts {
		if string(text.Bytes) != strings.Repeat(fmt.Sprint(i), sizes[i]) {
			t.Errorf("text %d holds %q", i, text.Bytes)
		}
	}
}

func expectRoundTrip[T vector.Value, Out any](t *rapid.T, f fixture, query string, rows int, values []*Out, convert func(*T) Out) {
	got, err := collect(f, query, convert)
	if err != nil || len(got) != rows {
		t.Fatalf("%s: got %d of %d rows, %v", query, len(got), rows, err)
	}
	for row := range got {
		if !reflect.DeepEqual(got[row], values[row%len(values)]) {
			t.Fatalf("%s: row %d has changed", query, row)
		}
	}
}

func nullable[T any](t *rapid.T, label string, of *rapid.Generator[T]) []*T {
	return rapid.SliceOfN(rapid.Ptr(of, true), 1, 9).Draw(t, label)
}

func TestRandomTablesComeBackUnchangedAndInOrder(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		longs := nullable(t, "longs", rapid.Int64())
		days := nullable(t, "days", rapid.Int32Range(-719162, 2932896))
		cents := nullable(t, "cents", rapid.Int64Range(1-1e18, 1e18-1))
		texts := nullable(t, "texts", rapid.StringN(0, 30, -1))
		rows := rapid.OneOf(rapid.IntRange(0, 130), rapid.IntRange(vector.Size-1, vector.Size+1), rapid.Just(2*vector.Size+65)).Draw(t, "rows")
		from := f.Offer(table{rows: rows, batch: rapid.SampledFrom([]int{vector.Size, 63}).Draw(t, "batch"), columns: []column{
			numbers("n", contracts.Of(contracts.BigInt), longs),
			numbers("d", contracts.Of(contracts.Date), days),
			numbers("m", contracts.DecimalOf(18, 2), cents),
			copiedStrings("copied", texts),
			referredStrings(t, "referred", texts),
		}})
		switch name := rapid.SampledFrom([]string{"n", "d", "m", "copied", "referred"}).Draw(t, "column"); name {
		case "n":
			expectRoundTrip(t, f, "FROM "+from, rows, longs, itself[int64])
		case "d":
			expectRoundTrip(t, f, "SELECT d, n FROM "+from, rows, days, itself[int32])
		case "m":
			expectRoundTrip(t, f, "SELECT m FROM "+from, rows, cents, itself[int64])
		default:
			expectRoundTrip(t, f, "SELECT "+name+" FROM "+from, rows, texts, textOf)
		}
	})
}
