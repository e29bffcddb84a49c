package transform

import (
	"fmt"
	"time"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

const (
	microsPerHour = int64(time.Hour / time.Microsecond)
	microsPerDay  = 24 * microsPerHour
)

// SQL is Apply for DuckDB, in any time zone. The value has the column's type, and the result has that of Result. A
// session that runs it must have called Bridge.
func (t Transform) SQL(value string) string {
	return fmt.Sprintf("CAST(%s AS %s)", t.uncast("("+value+")"), duck.TypeName(t.Result.Type))
}

func (t Transform) uncast(value string) string {
	switch applied := t.applied.(type) {
	case ice.VoidTransform:
		return "NULL"
	case ice.YearTransform:
		return fmt.Sprintf("year(%s) - 1970", t.inUTC(value))
	case ice.MonthTransform:
		return fmt.Sprintf("(year(%[1]s) - 1970) * 12 + month(%[1]s) - 1", t.inUTC(value))
	case ice.DayTransform:
		return t.inUTC(value)
	case ice.HourTransform:
		return fmt.Sprintf("%s // %d", roundDown("epoch_us("+value+")", microsPerHour), microsPerHour)
	case ice.BucketTransform:
		return fmt.Sprintf("(%s(%s) & 2147483647) %% %d", vector.Murmur3Function, t.hashed(value), applied.NumBuckets)
	case ice.TruncateTransform:
		return t.truncated(value, applied.Width)
	default:
		return value
	}
}

func (t Transform) inUTC(value string) string {
	if t.source.Type.Kind == contracts.Timestamp {
		return "make_timestamp(epoch_us(" + value + "))"
	}
	return value
}

// roundDown goes to the multiple of a step that is not greater, also below zero.
func roundDown[Step int64 | string](value string, step Step) string {
	return fmt.Sprintf("(%[1]s - ((%[1]s %% %[2]v) + %[2]v) %% %[2]v)", value, step)
}

// hashed is the argument of vector.Murmur3Function.
func (t Transform) hashed(value string) string {
	switch t.stored.(type) {
	case ice.DateType:
		return "CAST(" + value + " - DATE '1970-01-01' AS BIGINT)"
	case ice.TimestampType, ice.TimestampTzType:
		return "epoch_us(" + value + ")"
	case ice.TimeType:
		return "epoch_us(CAST(" + value + " AS TIME))"
	case ice.DecimalType:
		return "CAST(replace(CAST(" + value + " AS VARCHAR), '.', '') AS HUGEINT)"
	case ice.UUIDType:
		return "unhex(replace(CAST(CAST(" + value + " AS UUID) AS VARCHAR), '-', ''))"
	case ice.Int32Type, ice.Int64Type:
		return "CAST(" + value + " AS BIGINT)"
	default:
		return value
	}
}

func (t Transform) truncated(value string, width int) string {
	switch stored := t.stored.(type) {
	case ice.StringType:
		return fmt.Sprintf("left(%s, %d)", value, width)
	case ice.BinaryType:
		return fmt.Sprintf("%s[1:%d]", value, width)
	case ice.DecimalType:
		wide := duck.TypeName(contracts.DecimalOf(contracts.MaxPrecision, stored.Scale()))
		step := fmt.Sprintf("CAST('%de-%d' AS %s)", width, stored.Scale(), wide)
		return roundDown("CAST("+value+" AS "+wide+")", step)
	default:
		return roundDown("CAST("+value+" AS BIGINT)", int64(width))
	}
}
