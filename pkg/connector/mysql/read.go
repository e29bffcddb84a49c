package mysql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// Where the parts of 2024-01-31 10:00:00.123456 end.
const (
	dateEnd    = len(time.DateOnly)
	secondsEnd = len(time.DateTime)
)

const secondsPerDay = 24 * 60 * 60

var narrowLimits = map[contracts.Kind]int64{
	contracts.TinyInt: math.MaxInt8, contracts.SmallInt: math.MaxInt16, contracts.Int: math.MaxInt32,
}

// decoder adds a value that is not NULL.
type decoder func(cell driver.Value) error

func (s *session) Read(ctx context.Context, statement rdbms.SQL, columns []rdbms.Column, to *parquet.Writer) error {
	decoders := make([]decoder, len(columns))
	for i, column := range to.Columns {
		decoders[i] = decoderFor(column)
	}
	return s.stream(ctx, statement, func(result) error { return nil }, func(cells []driver.Value) error {
		for i, cell := range cells {
			if cell == nil {
				to.Columns[i].Null()
			} else if err := decoders[i](cell); err != nil {
				return fmt.Errorf("column %q: %w; in a `query`, %s", columns[i].Name, err, remedy(columns[i]))
			}
		}
		return to.EndRow()
	})
}

func remedy(column rdbms.Column) string {
	name := syntax.Name(column.Name)
	switch column.Type.Kind {
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		return fmt.Sprintf("make such values NULL with IF(MONTH(%s) * DAY(%[1]s) > 0, %[1]s, NULL), "+
			"or keep their text with CAST(%[1]s AS CHAR)", name)
	case contracts.String:
		return fmt.Sprintf("read its bytes with CAST(%s AS BINARY)", name)
	default:
		return fmt.Sprintf("cast it to a type that holds it, or keep its text with CAST(%s AS CHAR)", name)
	}
}

// typedDecoder makes a decoder of a function for the one Go type in which the driver gives the column.
func typedDecoder[T any](add func(T) error) decoder {
	return func(cell driver.Value) error {
		value, ok := cell.(T)
		if !ok {
			return fmt.Errorf("the server sent %.60v, which is not of the type it described", cell)
		}
		return add(value)
	}
}

func decoderFor(to *parquet.Column) decoder {
	switch kind := to.Type().Kind; kind {
	case contracts.TinyInt, contracts.SmallInt, contracts.Int:
		limit := narrowLimits[kind]
		return typedDecoder(func(value int64) error {
			if value > limit || value < -limit-1 {
				return fmt.Errorf("the value %d does not fit %s", value, kind)
			}
			to.Int(int32(value))
			return nil
		})
	case contracts.Boolean:
		return typedDecoder(func(value int64) error {
			if value != 0 && value != 1 {
				return fmt.Errorf("the value %d is no boolean", value)
			}
			to.Bool(value == 1)
			return nil
		})
	case contracts.BigInt:
		return typedDecoder(func(value int64) error { to.Long(value); return nil })
	case contracts.Float:
		return typedDecoder(func(value float32) error { to.Float(value); return nil })
	case contracts.Double:
		return typedDecoder(func(value float64) error { to.Double(value); return nil })
	case contracts.Decimal:
		return decimalDecoder(to)
	case contracts.Date:
		return dateDecoder(to)
	case contracts.Timestamp, contracts.TimestampNTZ:
		return timestampDecoder(to)
	case contracts.Void:
		return typedDecoder(func(struct{}) error { return nil })
	default:
		return typedDecoder(to.Bytes)
	}
}

// decimalDecoder also takes BIGINT UNSIGNED, which the driver gives as digits only above the signed range.
func decimalDecoder(to *parquet.Column) decoder {
	digits, asDigits := make([]byte, 0, unsigned64.Precision), typedDecoder(to.Decimal)
	return func(cell driver.Value) error {
		if value, ok := cell.(int64); ok {
			return to.Decimal(strconv.AppendInt(digits, value, 10))
		}
		return asDigits(cell)
	}
}

// dateDecoder takes a date as the number 20240131, or as text.
func dateDecoder(to *parquet.Column) decoder {
	asText := typedDecoder(func(text []byte) error {
		days, _, exists := parseTime(text)
		if !exists {
			return notADay(text)
		}
		to.Int(int32(days))
		return nil
	})
	return func(cell driver.Value) error {
		digits, isNumber := cell.(int64)
		if !isNumber {
			return asText(cell)
		}
		year, month, day := int(digits/10000), int(digits/100%100), int(digits%100)
		days, exists := daysSince1970(year, month, day)
		if !exists {
			return notADay(fmt.Appendf(nil, "%04d-%02d-%02d", year, month, day))
		}
		to.Int(int32(days))
		return nil
	}
}

func timestampDecoder(to *parquet.Column) decoder {
	return typedDecoder(func(text []byte) error {
		days, micros, exists := parseTime(text)
		if !exists {
			return notADay(text)
		}
		to.Long(days*secondsPerDay*1e6 + micros)
		return nil
	})
}

func notADay(text []byte) error { return fmt.Errorf("the value %s is not a day of the calendar", text) }

// monthStarts has the days from 1970 to each month of the years from 1900 to 2100, and to the month after them.
var monthStarts = sync.OnceValue(func() []int32 {
	starts := make([]int32, 201*12+1)
	for i := range starts {
		starts[i] = monthStart(i)
	}
	return starts
})

// monthStart is the days from 1970 to the month that comes so many after January 1900.
func monthStart(months int) int32 {
	return int32(time.Date(1900, time.January+time.Month(months), 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// daysSince1970 also says whether there is such a day: MySQL can hold some that do not exist.
func daysSince1970(year, month, day int) (days int64, exists bool) {
	var start, next int32
	months := (year-1900)*12 + month - 1
	if starts := monthStarts(); months >= 0 && months+1 < len(starts) {
		start, next = starts[months], starts[months+1]
	} else {
		start, next = monthStart(months), monthStart(months+1)
	}
	return int64(start) + int64(day) - 1, month >= 1 && month <= 12 && day >= 1 && day <= int(next-start)
}

// parseTime reads the driver's text of a date or a timestamp.
func parseTime(text []byte) (days, micros int64, exists bool) {
	if len(text) < dateEnd {
		return 0, 0, false
	}
	days, exists = daysSince1970(number(text[:4]), number(text[5:7]), number(text[8:10]))
	if len(text) >= secondsEnd {
		micros = int64(number(text[11:13])*3600+number(text[14:16])*60+number(text[17:19])) * 1e6
	}
	for i, worth := secondsEnd+1, int64(1e5); i < len(text); i, worth = i+1, worth/10 {
		micros += int64(text[i]-'0') * worth
	}
	return days, micros, exists
}

func number(digits []byte) (value int) {
	for _, digit := range digits {
		value = value*10 + int(digit-'0')
	}
	return value
}
