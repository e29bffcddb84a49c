package transform

import (
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/icebergtype"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// ColumnRange returns what a range of partition values says of the column. A bucket bounds nothing: to test a column
// for a value, look for the result of Apply among the partition values.
func (t Transform) ColumnRange(values tablelog.Range) tablelog.Range {
	column := tablelog.Range{Nulls: values.Nulls}
	switch applied := t.applied.(type) {
	case ice.IdentityTransform:
		return values
	case ice.VoidTransform:
		return tablelog.AnyValue
	case ice.BucketTransform:
	case ice.TruncateTransform:
		column.Min, column.Max = t.untruncated(values, applied.Width)
	default:
		column.Min, column.Max = t.firstOf(values.Min), t.lastOf(values.Max)
	}
	return column
}

// periodStart is the first day or microsecond of a year, a month, a day or an hour.
func (t Transform) periodStart(period int) (start int64, fits bool) {
	var at time.Time
	switch t.applied.(type) {
	case ice.YearTransform:
		at = time.Date(1970+period, 1, 1, 0, 0, 0, 0, time.UTC)
	case ice.MonthTransform:
		at = time.Date(1970, time.Month(1+period), 1, 0, 0, 0, 0, time.UTC)
	case ice.DayTransform:
		at = time.Date(1970, 1, 1+period, 0, 0, 0, 0, time.UTC)
	default:
		at = time.Date(1970, 1, 1, period, 0, 0, 0, time.UTC)
	}
	start = at.UnixMicro()
	fits = time.UnixMicro(start).Equal(at)
	if t.source.Type.Kind == contracts.Date {
		start /= microsPerDay
	}
	return start, fits
}

func (t Transform) firstOf(value tablelog.Value) tablelog.Value {
	period, isKnown := periodOf(value)
	if period <= 0 { // Iceberg before 0.11 put times before 1970 in the period after theirs.
		period--
	}
	start, fits := t.periodStart(period)
	if !isKnown || !fits {
		return nil
	}
	return new(strconv.FormatInt(start, 10))
}

func (t Transform) lastOf(value tablelog.Value) tablelog.Value {
	period, isKnown := periodOf(value)
	next, fits := t.periodStart(period + 1)
	if !isKnown || !fits {
		return nil
	}
	return new(strconv.FormatInt(next-1, 10))
}

func periodOf(value tablelog.Value) (period int, isKnown bool) {
	if value == nil {
		return 0, false
	}
	number, err := strconv.ParseInt(*value, 10, 32)
	return int(number), err == nil
}

func (t Transform) untruncated(values tablelog.Range, width int) (low, high tablelog.Value) {
	var last ice.Literal
	if values.Max != nil {
		last, _ = icebergtype.Literal(t.stored, *values.Max)
	}
	switch last := last.(type) {
	case ice.StringLiteral:
		return values.Min, icebergtype.Value(icebergtype.Above(last))
	case ice.BinaryLiteral:
		return values.Min, icebergtype.Value(icebergtype.Above(last))
	case ice.DecimalLiteral:
		top := new(big.Int).Add(last.Val.BigInt(), big.NewInt(int64(width-1)))
		last.Val = decimal128.FromBigInt(top)
		if !last.Val.FitsInPrecision(int32(t.source.Type.Precision)) {
			return values.Min, nil
		}
		return values.Min, icebergtype.Value(last)
	// Other writers let the lowest numbers wrap around to a partition among the highest.
	case ice.Int32Literal:
		if int(last) <= math.MaxInt32-width {
			return values.Min, icebergtype.Value(last + ice.Int32Literal(width-1))
		}
	case ice.Int64Literal:
		if int(last) <= math.MaxInt64-width {
			return values.Min, icebergtype.Value(last + ice.Int64Literal(width-1))
		}
	}
	return nil, nil
}
