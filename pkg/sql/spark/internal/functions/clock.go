package functions

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/interval"
)

// wallClock is a date or a timestamp of either kind as the job's clocks show it.
func wallClock(c *Call, t Expr) Expr {
	if t.Type.Kind == contracts.Timestamp {
		return c.ToLocal(t)
	}
	return t
}

// clocksChange reports whether the job's clocks may jump, for values of the type.
func clocksChange(c *Call, t Type) bool {
	return t.Kind == contracts.Timestamp && c.Zone().Region() != ""
}

// moveClock changes a timestamp's wall-clock time by a template, in which that time is $1 and the arguments follow.
// As in Java, a time that a clock change repeats keeps the offset that it had.
func moveClock(c *Call, t Expr, template string, args ...Expr) Expr {
	move := func(local Expr) Expr { return c.SQL(expr.TimestampNTZ, template, append([]Expr{local}, args...)...) }
	if t.Type.Kind == contracts.TimestampNTZ {
		return move(t)
	}
	if !clocksChange(c, t.Type) {
		return c.ToInstant(move(c.ToLocal(t)))
	}
	return c.Let(t, func(t Expr) Expr {
		return c.Let(c.ToLocal(t), func(before Expr) Expr {
			return c.Let(move(before), func(after Expr) Expr {
				sameOffset := addMicros(c, t, c.Exact(expr.BigInt, "epoch_us($1) - epoch_us($2)", after, before))
				return c.Let(sameOffset, func(sameOffset Expr) Expr {
					return c.Exact(t.Type, "CASE WHEN $1 = $2 THEN $3 ELSE $4 END",
						c.ToLocal(sameOffset), after, sameOffset, c.ToInstant(after))
				})
			})
		})
	})
}

// fromMicros is the timestamp, of either kind, that counts so many microseconds from 1970.
func fromMicros(c *Call, t Type, micros Expr) Expr {
	if t.Kind == contracts.Timestamp {
		return c.Exact(t, "make_timestamptz($1)", micros)
	}
	return c.Exact(t, "make_timestamp($1)", micros)
}

func epochMicros(c *Call, t Expr) Expr { return c.Exact(expr.BigInt, "epoch_us($1)", t) }

func addMicros(c *Call, t, micros Expr) Expr {
	return fromMicros(c, t.Type, c.Exact(expr.BigInt, "epoch_us($1) + $2", t, micros))
}

// addMonths adds months to a date or a timestamp. A day that the new month lacks becomes its last.
func addMonths(c *Call, t, months Expr) Expr {
	if t.Type.Kind == contracts.Date {
		return c.SQL(expr.Date, "$1 + to_months($2)", t, months)
	}
	return moveClock(c, t, "$1 + to_months(CAST($2 AS INTEGER))", months)
}

func addDays(c *Call, t, days Expr) Expr {
	return moveClock(c, t, "$1 + to_days(CAST($2 AS INTEGER))", days)
}

// addDayTime adds whole days on the wall clock, and the rest as elapsed time.
func addDayTime(c *Call, t, micros Expr) Expr {
	short := micros.Literal != nil && -interval.Day < micros.Literal.Int() && micros.Literal.Int() < interval.Day
	if short || !clocksChange(c, t.Type) {
		return addMicros(c, t, micros)
	}
	return c.Let(micros, func(micros Expr) Expr {
		day := expr.BigIntOf(interval.Day)
		days := c.Exact(expr.BigInt, "$1 // $2", micros, day)
		rest := c.Exact(expr.BigInt, "$1 % $2", micros, day)
		return addMicros(c, addDays(c, t, days), rest)
	})
}

// floorDivide rounds a bigint's quotient down, where DuckDB's // rounds toward zero.
func floorDivide(c *Call, n Expr, divisor int64) Expr {
	return c.SQL(expr.BigInt, "$1 // $2 - CAST($1 % $2 < 0 AS INTEGER)", n, expr.BigIntOf(divisor))
}

// exactSeconds is microseconds as a decimal number of seconds.
func exactSeconds(c *Call, micros Expr) Expr {
	return c.SQL(contracts.DecimalOf(8, 6), "CAST($1 AS DECIMAL(12,0)) * 0.000001", micros)
}

// secondsToMicros converts a decimal number of seconds, with up to six places, to microseconds.
func secondsToMicros(c *Call, seconds Expr) Expr {
	return c.SQL(expr.BigInt, "CAST($1 AS DECIMAL(38,6)) * 1000000", seconds)
}
