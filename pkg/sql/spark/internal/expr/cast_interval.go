package expr

import (
	"database/sql/driver"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/interval"
)

// castInterval casts to or from any kind of interval. The types differ, and e is not void.
// Spark fails on an overflow or malformed text here even without ANSI mode.
func (c *Call) castInterval(e Expr, to Type) Expr {
	from := e.Type
	switch {
	case from.Kind == contracts.CalendarInterval && to.Kind == contracts.String:
		return c.Go(calendarIntervalText, e)
	case from.Kind == contracts.String && to.Kind == contracts.CalendarInterval:
		return c.Go(textCalendarInterval, e)
	case IsInterval(from) && to.Kind == contracts.String:
		return c.Go(intervalText, c.Exact(BigInt, "CAST($1 AS BIGINT)", e), IntOf(int(from.From)), IntOf(int(from.To)))
	case from.Kind == contracts.String && IsInterval(to):
		return c.SQL(to, "$1", c.Go(textInterval, e, IntOf(int(to.From)), IntOf(int(to.To)), BoolOf(c.try)))
	case IsInterval(from) && from.Kind == to.Kind:
		if to.To >= from.To {
			return e.As(to)
		}
		return c.SQL(to, "$1 // $2 * $2", e, BigIntOf(interval.Size(to.To)))
	case IsInterval(from) && from.To == contracts.Second && to.Kind == contracts.Decimal:
		return c.strictCast(c.SQL(contracts.DecimalOf(19, 6), "CAST($1 AS DECIMAL(19,0)) * 0.000001", e), to)
	case IsInterval(from) && (IsIntegral(to) || to.Kind == contracts.Decimal):
		return c.strictCast(c.SQL(BigInt, "$1 // $2", e, BigIntOf(interval.Size(from.To))), to)
	case IsInterval(to) && (IsIntegral(from) || from.Kind == contracts.Decimal):
		return c.numberToInterval(e, to)
	}
	c.Refuse("[DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION] %s cannot be cast to %s", from, to)
	return e
}

// strictCast is Cast with ANSI's checks, whatever the job's mode.
func (c *Call) strictCast(e Expr, to Type) Expr {
	ansi := c.ANSI
	c.ANSI = true
	defer func() { c.ANSI = ansi }()
	return c.Cast(e, to)
}

func (c *Call) numberToInterval(number Expr, to Type) Expr {
	count := c.Exact(Any, "CAST($1 AS HUGEINT) * $2", number, BigIntOf(interval.Size(to.To)))
	if number.Type.Kind == contracts.Decimal {
		count = c.Exact(Any, "round(CAST($1 AS DECIMAL(38,"+IntOf(number.Type.Scale).SQL+")) * $2)",
			number, BigIntOf(interval.Size(to.To)))
	}
	c.Traits.Fallible = true
	if c.try {
		return c.Exact(to, "TRY_CAST($1 AS "+duck.TypeName(to)+")", count)
	}
	return c.SQL(to, "$1", count)
}

func intervalTypeOf(from, to driver.Value) Type {
	return contracts.IntervalOf(contracts.Unit(from.(int32)), contracts.Unit(to.(int32)))
}

var intervalText = Define(GoFunction{
	Name: "spark_interval_text", Params: []Type{BigInt, Int, Int}, Returns: String,
	Run: func(args []driver.Value) (any, error) {
		return interval.Value{Type: intervalTypeOf(args[1], args[2]), Count: args[0].(int64)}.String(), nil
	},
})

var calendarIntervalText = Define(GoFunction{
	Name: "spark_calendar_interval_text", Params: []Type{contracts.Of(contracts.CalendarInterval)}, Returns: String,
	Run: func(args []driver.Value) (any, error) {
		parts := args[0].(duckdb.Interval)
		return interval.Calendar{
			Months: int64(parts.Months), Days: int64(parts.Days), Micros: parts.Micros,
		}.String(), nil
	},
})

var textInterval = Define(GoFunction{
	Name: "spark_text_interval", Params: []Type{String, Int, Int, Boolean}, Returns: BigInt,
	Run: func(args []driver.Value) (any, error) {
		value, err := interval.Parse(args[0].(string), intervalTypeOf(args[1], args[2]))
		switch lenient := args[3].(bool); {
		case err == nil:
			return value.Count, nil
		case lenient:
			return nil, nil
		}
		subclass := interval.Subclass(err)
		if contracts.Unit(args[1].(int32)) <= contracts.Month { // the notice is about an older form of day-time text
			subclass = strings.TrimSuffix(subclass, "_WITH_NOTICE")
		}
		return nil, Failure("INVALID_INTERVAL_FORMAT."+subclass, "%s; use try_cast for NULL instead", err)
	},
})

// textCalendarInterval is NULL for malformed text, in ANSI mode too.
var textCalendarInterval = Define(GoFunction{
	Name: "spark_text_calendar_interval", Params: []Type{String}, Returns: contracts.Of(contracts.CalendarInterval),
	Run: func(args []driver.Value) (any, error) {
		if parts, err := interval.ParseCalendar(args[0].(string)); err == nil {
			return duckdb.Interval{Months: int32(parts.Months), Days: int32(parts.Days), Micros: parts.Micros}, nil
		}
		return nil, nil
	},
})
