package clickhouse

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

const (
	secondsInDay = 24 * 60 * 60
	microDigits  = 6
	int64Digits  = 18
	wideBytes    = 16
)

func (w *blockWriter) scalar(node *parquet.Node, from contracts.Type, to fit.Type, zone string) (nativeColumn, error) {
	isText := from.Kind == contracts.String || from.Kind == contracts.Binary && to.Class == fit.Bytes
	switch {
	case node.Type.Kind != from.Kind || node.Type.Scale != from.Scale:
		return nativeColumn{}, errNotNative
	case isText:
		return w.text(node, to)
	case isLowCardinality(to):
		return nativeColumn{}, errNotNative
	}
	form, found := numberFormOf(from, to, zone)
	if !found {
		return nativeColumn{}, errNotNative
	}
	return nativeColumn{write: func() error { return w.writeNumbers(node, to.Nullable, form) }}, nil
}

// numberForm is how numbers as Parquet has them become those of a column.
type numberForm struct {
	bytes            int
	divisor, factor  int64    // applied in this order
	lowest, highest  int64    // after the division
	largestUnchanged *big.Int // bounds the values of over 64 bits; nil if there may be none
}

func numberFormOf(from contracts.Type, to fit.Type, jobZone string) (_ numberForm, found bool) {
	unchanged := func(bytes int) (numberForm, bool) {
		return numberForm{bytes: bytes, divisor: 1, factor: 1, lowest: math.MinInt64, highest: math.MaxInt64}, true
	}
	zone := cmp.Or(to.Zone, jobZone, "UTC")
	// A time keeps its number between types of the same meaning, and in UTC.
	keepsNumber := to.Class == fit.Instant && (from.Kind == contracts.Timestamp || zone == "UTC" || zone == "Etc/UTC") ||
		to.Class == fit.WallTime && from.Kind != contracts.Timestamp
	isTime := from.Kind == contracts.Timestamp || from.Kind == contracts.TimestampNTZ
	switch {
	case from.Kind == contracts.Boolean && to.Class == fit.Boolean:
		return unchanged(1)
	case from.Kind == contracts.Float && to.Class == fit.Float:
		return unchanged(4)
	case from.Kind == contracts.Double && to.Class == fit.Double:
		return unchanged(8)
	case to.Class == fit.Exact && (drift.Integer(from) || from.Kind == contracts.Decimal):
		return exactForm(from.Scale, to)
	case from.Kind == contracts.Date && to.Class == fit.Date:
		form, _ := unchanged(timeBytes(to))
		form.lowest = to.First.Unix() / secondsInDay
		form.highest = to.Last.Unix() / secondsInDay
		return form, true
	case from.Kind == contracts.Date && keepsNumber:
		return numberForm{
			bytes: timeBytes(to), divisor: 1, factor: secondsInDay * powerOfTen(to.Scale),
			lowest: to.First.Unix() / secondsInDay, highest: to.Last.Unix() / secondsInDay,
		}, true
	case isTime && keepsNumber:
		divisor := powerOfTen(microDigits - to.Scale)
		return numberForm{
			bytes: timeBytes(to), divisor: divisor, factor: powerOfTen(to.Scale - microDigits),
			lowest: to.First.UnixMicro() / divisor, highest: to.Last.UnixMicro() / divisor,
		}, true
	default:
		return numberForm{}, false
	}
}

// powerOfTen is 1 for a negative exponent.
func powerOfTen(exponent int) int64 { return int64(math.Pow10(max(exponent, 0))) }

func timeBytes(t fit.Type) int {
	switch name := withoutNullable(t.Name); {
	case name == "Date":
		return 2
	case strings.HasPrefix(name, "DateTime64"):
		return 8
	default:
		return 4
	}
}

func exactForm(scale int, to fit.Type) (_ numberForm, found bool) {
	width := to.Max.BitLen()
	if to.Min.Sign() < 0 {
		width++
	}
	form := numberForm{bytes: 1 << bits.Len(uint(width-1)/8)}
	if to.IsDecimal {
		form.bytes = max(form.bytes, 4)
	}
	if form.bytes > wideBytes || max(scale-to.Scale, to.Scale-scale) > int64Digits {
		return form, false
	}
	form.divisor = powerOfTen(scale - to.Scale)
	form.factor = powerOfTen(to.Scale - scale)
	form.lowest = math.MinInt64 / form.factor
	form.highest = math.MaxInt64 / form.factor
	if to.Min.IsInt64() {
		form.lowest = to.Min.Int64() / form.factor
	}
	if to.Max.IsInt64() {
		form.highest = to.Max.Int64() / form.factor
	}
	if to.IsDecimal && form.bytes == wideBytes && scale == to.Scale {
		form.largestUnchanged = to.Max
	}
	return form, true
}

// convert changes the numbers in place, and reports whether all of them fit.
func (f numberForm) convert(numbers []int64) bool {
	if f.divisor > 1 {
		for i, number := range numbers {
			numbers[i] = number / f.divisor
			if number%f.divisor != 0 {
				return false
			}
		}
	}
	if f.lowest == math.MinInt64 && f.highest == math.MaxInt64 {
		return true
	}
	for i, number := range numbers {
		if number < f.lowest || number > f.highest {
			return false
		}
		numbers[i] = number * f.factor
	}
	return true
}

func (w *blockWriter) writeNumbers(node *parquet.Node, nullable bool, form numberForm) error {
	nulls, err := w.nullMap(node, nullable)
	if err != nil {
		return err
	}
	if nullable {
		copy(w.extend(len(nulls)), nulls)
	}
	numbers := w.values.Numbers
	for i, high := range w.values.High {
		if high != numbers[i]>>63 {
			return w.writeWide(nulls, form.largestUnchanged)
		}
	}
	if !form.convert(numbers) {
		return errNotNative
	}
	room := w.extend(form.bytes * len(nulls))
	switch form.bytes {
	case 1:
		spread[int8](room, numbers, nulls, 0)
	case 2:
		spread[int16](room, numbers, nulls, 0)
	case 4:
		spread[int32](room, numbers, nulls, 0)
	case 8:
		spread[int64](room, numbers, nulls, 0)
	default:
		spreadWide(room, numbers, nulls, func(i int) int64 { return numbers[i] >> 63 })
	}
	return nil
}

// spread writes each number plus an addend in its place, and zero in the place of each NULL. Native is little-endian,
// as are all machines that run DuckDB.
func spread[T int8 | int16 | int32 | int64, N int64 | uint32](room []byte, numbers []N, nulls []byte, addend T) {
	places := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(room))), len(nulls))
	if len(numbers) == len(places) {
		for i, number := range numbers {
			places[i] = T(number) + addend
		}
		return
	}
	// This has no branch on NULL, which could not be predicted.
	next := 0
	row := 0
	for ; next < len(numbers); row++ {
		places[row] = (T(numbers[next]) + addend) & (T(nulls[row]) - 1)
		next += 1 - int(nulls[row])
	}
	clear(places[row:])
}

func spreadWide(room []byte, low []int64, nulls []byte, high func(i int) int64) {
	clear(room)
	next := 0
	for row, null := range nulls {
		if null == 0 {
			binary.LittleEndian.PutUint64(room[wideBytes*row:], uint64(low[next]))
			binary.LittleEndian.PutUint64(room[wideBytes*row+8:], uint64(high(next)))
			next++
		}
	}
}

// writeWide writes decimals of which some have over 64 bits. It leaves those near the bounds to the general route.
func (w *blockWriter) writeWide(nulls []byte, largest *big.Int) error {
	if largest == nil {
		return errNotNative
	}
	bound := new(big.Int).Rsh(largest, 64).Int64()
	for _, high := range w.values.High {
		if high >= bound || high < -bound {
			return errNotNative
		}
	}
	spreadWide(w.extend(wideBytes*len(nulls)), w.values.Numbers, nulls, func(i int) int64 { return w.values.High[i] })
	return nil
}
