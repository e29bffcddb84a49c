package delta

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/delta/internal/rowfile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// statistics are those of a file. The objects mirror the table's structs, under their stored names.
type statistics struct {
	NumRecords  *int64         `json:"numRecords,omitempty"`
	MinValues   rowfile.Object `json:"minValues,omitempty"`
	MaxValues   rowfile.Object `json:"maxValues,omitempty"`
	NullCount   rowfile.Object `json:"nullCount"`
	TightBounds *bool          `json:"tightBounds,omitempty"`
}

// parseStats gives none for a text that it cannot read, as statistics only ever save work.
func parseStats(text string) (stats statistics) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&stats) != nil {
		return statistics{}
	}
	return stats
}

// countRows spares most files the parsing of their statistics, since writers put the count first.
func countRows(stats string) int64 {
	if rest, isFirst := strings.CutPrefix(stats, `{"numRecords":`); isFirst {
		digits, _, _ := strings.Cut(rest, ",")
		if rows, err := strconv.ParseUint(digits, 10, 63); err == nil {
			return int64(rows)
		}
	}
	var only struct{ NumRecords *int64 }
	if json.Unmarshal([]byte(stats), &only) != nil || only.NumRecords == nil || *only.NumRecords < 0 {
		return tablelog.Unknown
	}
	return *only.NumRecords
}

// lookUp returns the text of a scalar in an object.
func lookUp(in rowfile.Object, path []string) (text string, found bool) {
	for _, name := range path[:len(path)-1] {
		in, _ = in[name].(rowfile.Object)
	}
	switch value := in[path[len(path)-1]].(type) {
	case string:
		return value, true
	case json.Number:
		return value.String(), true
	case bool:
		return strconv.FormatBool(value), true
	default:
		return "", false
	}
}

func (t *table) rangeOf(stats statistics, path []string, hasDeletes bool) tablelog.Range {
	field, found := t.leafAt[joinNames(path)]
	if !found {
		return tablelog.AnyValue
	}
	known := tablelog.Range{
		Min: field.bound(stats.MinValues, lower), Max: field.bound(stats.MaxValues, upper), Nulls: tablelog.Unknown,
	}
	if kind := field.dataType.Kind; kind == contracts.Float || kind == contracts.Double {
		known.NaNs = tablelog.Unknown // Some writers leave NaN out of their bounds.
	}
	text, _ := lookUp(stats.NullCount, field.storedNames)
	if nulls, err := strconv.ParseInt(text, 10, 64); err == nil && nulls >= 0 {
		isExact := !hasDeletes && (stats.TightBounds == nil || *stats.TightBounds)
		if isExact || nulls == 0 || stats.NumRecords != nil && nulls == *stats.NumRecords {
			known.Nulls = nulls
		}
	}
	return known
}

// side is the direction in which a bound may be moved and still hold.
type side int

const (
	lower side = -1
	upper side = 1
)

// bound returns a value that is sure to bound the field, or nil. Writers cut and round what they note.
func (f leaf) bound(in rowfile.Object, toward side) tablelog.Value {
	text, found := lookUp(in, f.storedNames)
	if !found {
		return nil
	}
	switch f.dataType.Kind {
	case contracts.Binary:
		return nil
	case contracts.String:
		return stringBound(text, toward)
	case contracts.Decimal:
		return decimalBound(text, f.dataType, toward)
	case contracts.Timestamp, contracts.TimestampNTZ:
		return timestampBound(text, toward)
	case contracts.Float, contracts.Double:
		number, err := strconv.ParseFloat(text, floatBits(f.dataType))
		if f.wasFloat { // The text may be the shortest for a float, and that is another number as a double.
			number = float64(math.Nextafter32(float32(number), float32(math.Inf(int(toward)))))
		}
		if err != nil || math.IsNaN(number) {
			return nil
		}
		return new(printFloat(number, floatBits(f.dataType)))
	}
	if value, ok := parseValue(text, f.dataType); ok {
		return &value
	}
	return nil
}

// usualPrefix is how many characters of a string's bound writers keep by default.
const usualPrefix = 32

// stringBound takes any text for a prefix of the true value. A long one may end in a character that its writer has
// added, after one that it has cut in half.
func stringBound(text string, toward side) tablelog.Value {
	if len(text) < usualPrefix && !strings.ContainsAny(text, "\x7f\ufffd\U0010ffff") {
		if toward == upper {
			text += string(utf8.MaxRune)
		}
		return &text
	}
	runes := []rune(text)
	runes = runes[:max(len(runes)-2, 0)]
	if toward == upper {
		return above(runes)
	}
	return new(string(runes))
}

// above returns a short string that is greater than all those with a prefix, or nil if there is none.
func above(prefix []rune) tablelog.Value {
	for i := len(prefix) - 1; i >= 0; i-- {
		if next := prefix[i] + 1; utf8.ValidRune(next) {
			return new(string(prefix[:i]) + string(next))
		}
	}
	return nil
}

// decimalBound allows for a writer that went through a double, or through an integer of 64 bits that it filled.
func decimalBound(text string, t contracts.Type, toward side) tablelog.Value {
	number, ok := parseDecimal(text)
	if !ok || text == strconv.FormatInt(math.MaxInt64, 10) || text == strconv.FormatInt(math.MinInt64, 10) {
		return nil
	}
	const exactDigits = 15
	margin := number.Abs().Shift(-exactDigits)
	scale := int32(t.Scale)
	if toward == upper {
		number = decimal.Max(number.Add(margin).RoundFloor(scale), number.Round(scale))
	} else {
		number = decimal.Min(number.Sub(margin).RoundCeil(scale), number.Round(scale))
	}
	if !fitsDecimal(number, t) {
		return nil
	}
	return new(number.StringFixed(scale))
}

// timestampBound allows for a writer that kept only milliseconds. Before 1970 it may have cut upwards, and a zone's
// offset may have lost its seconds.
func timestampBound(text string, toward side) tablelog.Value {
	const millisecond, minute = 1000, 60_000_000
	instant, ok := parseTime(text)
	if !ok {
		return nil
	}
	micros := instant.UnixMicro()
	_, offset := instant.Zone()
	switch {
	case offset != 0 && instant.Year() < 1973:
		micros += int64(toward) * minute
	case toward == upper || micros <= 0:
		micros += int64(toward) * (millisecond - 1)
	}
	return new(strconv.FormatInt(micros, 10))
}
