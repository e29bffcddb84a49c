package delta

import (
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// This file converts between the log's spelling of a value and tablelog.Value.

const (
	secondsPerDay = 24 * 60 * 60
	lastYear      = 9999
)

var integerBits = map[contracts.Kind]int{
	contracts.TinyInt: 8, contracts.SmallInt: 16, contracts.Int: 32, contracts.BigInt: 64,
}

func floatBits(t contracts.Type) int {
	if t.Kind == contracts.Float {
		return 32
	}
	return 64
}

// parseValue reads a partition value or a bound. A timestamp without a zone is taken for UTC.
func parseValue(text string, t contracts.Type) (value string, ok bool) {
	switch t.Kind {
	case contracts.String:
		return text, true
	case contracts.Binary:
		return hex.EncodeToString(parseBinary(text)), true
	case contracts.Boolean:
		text = strings.ToLower(text)
		return text, text == "true" || text == "false"
	case contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt:
		number, err := strconv.ParseInt(text, 10, integerBits[t.Kind])
		return strconv.FormatInt(number, 10), err == nil
	case contracts.Float, contracts.Double:
		number, err := strconv.ParseFloat(text, floatBits(t))
		return printFloat(number, floatBits(t)), err == nil
	case contracts.Decimal:
		number, ok := parseDecimal(text)
		return number.StringFixed(int32(t.Scale)), ok && fitsDecimal(number, t)
	case contracts.Date:
		date, ok := parseTime(text)
		return strconv.FormatInt(date.Unix()/secondsPerDay, 10), ok && date.Unix()%secondsPerDay == 0
	case contracts.Timestamp, contracts.TimestampNTZ:
		instant, ok := parseTime(text)
		return strconv.FormatInt(instant.UnixMicro(), 10), ok
	default:
		return "", false
	}
}

// printFloat spells a number as DuckDB does.
func printFloat(number float64, bits int) string {
	size := math.Abs(number)
	switch {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return strings.TrimPrefix(strings.ToLower(fmt.Sprint(number)), "+")
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(number, 'e', -1, bits)
	case number == math.Trunc(number):
		return strconv.FormatFloat(number, 'f', -1, bits) + ".0"
	default:
		return strconv.FormatFloat(number, 'f', -1, bits)
	}
}

// shortNumber keeps out the exponents that would take long to expand.
var shortNumber = regexp.MustCompile(`^[-+]?\d{0,60}\.?\d{0,60}([eE][-+]?\d{1,2})?$`)

func parseDecimal(text string) (decimal.Decimal, bool) {
	if !shortNumber.MatchString(text) {
		return decimal.Zero, false
	}
	number, err := decimal.NewFromString(text)
	return number, err == nil
}

func fitsDecimal(number decimal.Decimal, t contracts.Type) bool {
	limit := decimal.New(1, int32(t.Precision-t.Scale))
	return number.Equal(number.Truncate(int32(t.Scale))) && number.Abs().LessThan(limit)
}

var timeLayouts = []string{time.DateOnly, "2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04:05Z07"}

func parseTime(text string) (time.Time, bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

// escapedBytes is how delta-rs spells a binary partition value. Spark takes the bytes for UTF-8 instead.
var escapedBytes = regexp.MustCompile(`^(\\u00[0-9A-Fa-f]{2})+$`)

func parseBinary(text string) []byte {
	if !escapedBytes.MatchString(text) {
		return []byte(text)
	}
	decoded, _ := hex.DecodeString(strings.ReplaceAll(text, `\u00`, ""))
	return decoded
}

// timeOf returns a date or a timestamp, if its year has the four digits that all readers expect.
func timeOf(value string, t contracts.Type) (time.Time, bool) {
	number, err := strconv.ParseInt(value, 10, 64)
	instant := time.UnixMicro(number).UTC()
	if t.Kind == contracts.Date {
		instant = time.Unix(number*secondsPerDay, 0).UTC()
	}
	return instant, err == nil && instant.Year() >= 1 && instant.Year() <= lastYear
}

// partitionValues returns those of a stored file, in the order of the partition columns.
func (t *table) partitionValues(file *addFile) ([]tablelog.Value, error) {
	if len(t.partitions) == 0 {
		return nil, nil
	}
	values := make([]tablelog.Value, len(t.partitions))
	for i, column := range t.partitions {
		text := findPartitionValue(file.PartitionValues, column.StoredNames[0])
		if text == nil || *text == "" {
			continue
		}
		value, ok := parseValue(*text, column.Type)
		if !ok {
			return nil, fmt.Errorf("the log gives its partition column %q the value %.100q, which is no %s; "+
				"correct that with the program that wrote it", column.Name, *text, column.Type)
		}
		values[i] = &value
	}
	return values, nil
}

// findPartitionValue also finds a key in another case, which some writers take from the statement.
func findPartitionValue(values map[string]*string, name string) *string {
	if text, found := values[name]; found {
		return text
	}
	for key, text := range values {
		if strings.EqualFold(key, name) {
			return text
		}
	}
	return nil
}

// spellPartitionValue refuses a value that would be read back as another.
func spellPartitionValue(value string, column tablelog.Field) (string, error) {
	text := value
	fits := true
	switch t := column.Type; t.Kind {
	case contracts.Binary:
		decoded, err := hex.DecodeString(value)
		text = string(decoded)
		fits = err == nil && utf8.Valid(decoded) && !escapedBytes.MatchString(text)
	case contracts.Float, contracts.Double:
		text = strings.NewReplacer("nan", "NaN", "inf", "Infinity").Replace(value)
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		layouts := map[contracts.Kind]string{
			contracts.Date:         time.DateOnly,
			contracts.Timestamp:    "2006-01-02T15:04:05.000000Z",
			contracts.TimestampNTZ: "2006-01-02 15:04:05.000000",
		}
		var instant time.Time
		instant, fits = timeOf(value, t)
		text = instant.Format(layouts[t.Kind])
	}
	switch {
	case text == "":
		return "", fmt.Errorf("its partition column %q has an empty value, which Delta would turn into NULL; "+
			"replace it, or apply nullif(%s, '')", column.Name, contracts.QuoteName(column.Name))
	case !fits:
		return "", fmt.Errorf("its partition column %q has the value %.100q, which Delta's log cannot spell; "+
			"partition by another column", column.Name, text)
	}
	return text, nil
}

// toParquet returns a value as rowfile.Write takes it in an Object.
func toParquet(value tablelog.Value, t contracts.Type) any {
	if value == nil {
		return nil
	}
	switch t.Kind {
	case contracts.String:
		return *value
	case contracts.Binary:
		decoded, _ := hex.DecodeString(*value)
		return string(decoded)
	case contracts.Boolean:
		return *value == "true"
	case contracts.Float:
		number, _ := strconv.ParseFloat(*value, 32)
		return int64(math.Float32bits(float32(number)))
	case contracts.Double:
		number, _ := strconv.ParseFloat(*value, 64)
		return int64(math.Float64bits(number))
	case contracts.Decimal:
		number, _ := parseDecimal(*value)
		return number.Shift(int32(t.Scale)).BigInt()
	default:
		number, _ := strconv.ParseInt(*value, 10, 64)
		return number
	}
}
