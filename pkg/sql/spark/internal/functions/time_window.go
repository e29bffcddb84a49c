package functions

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/interval"
)

func init() {
	register(dateFamily, []Function{{
		Name: "window", Usage: "window(timestamp, length[, slide[, offset]])",
		Note:   "For GROUP BY or a SELECT list. A window is at most 10,000 slides long.",
		Params: takes(expr.AnyTimestamp, expr.Any, expr.Any, expr.Any), Optional: 2, Build: timeWindow,
	}})
}

// maxOverlap is how many windows one time may be in.
const maxOverlap = 10_000

// timeWindow is the span that holds a time, or an array of them if they overlap. Spans are counted from 1970 in UTC,
// whatever the job's zone.
func timeWindow(c *Call) Expr {
	length := windowMicros(c, c.Args[1])
	slide := length
	offset := int64(0)
	if len(c.Args) > 2 {
		slide = windowMicros(c, c.Args[2])
	}
	if len(c.Args) > 3 {
		offset = windowMicros(c, c.Args[3])
	}
	if length <= 0 || slide <= 0 {
		c.Refuse("[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] a window and its slide must be longer than zero")
	}
	if max(offset, -offset) >= slide || slide > length || length/slide > maxOverlap {
		c.Refuse("[DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION] a window is from 1 to %d slides long, "+
			"and a slide is longer than the offset", maxOverlap)
	}
	c.DisplayName = "window"
	return c.IfPresent(c.Args[:1], func(t []Expr) Expr {
		span := func(micros, _ Expr) Expr {
			start := fromMicros(c, t[0].Type, micros)
			return c.StructOf([]string{"start", "end"}, []Expr{start, addMicros(c, start, expr.BigIntOf(length))})
		}
		index := floorDivide(c, c.Exact(expr.BigInt, "epoch_us($1) - $2", t[0], expr.BigIntOf(offset)), slide)
		latest := c.Exact(expr.BigInt, "$1 * $2 + $3", index, expr.BigIntOf(slide), expr.BigIntOf(offset))
		if slide == length {
			return c.Let(latest, func(micros Expr) Expr { return span(micros, Expr{}) })
		}
		return c.Each(c.Exact(contracts.ArrayOf(expr.BigInt), "range($1, epoch_us($2) - $3, $4)",
			latest, t[0], expr.BigIntOf(length), expr.BigIntOf(-slide)), span)
	})
}

func windowMicros(c *Call, length Expr) int64 {
	if length.Literal != nil && length.Type.Kind == contracts.String {
		value, err := interval.ParseUnits(length.Literal.Text)
		if err == nil && value.Type.Kind == contracts.DayTimeInterval {
			return value.Count
		}
	}
	c.Refuse("[CANNOT_PARSE_INTERVAL] %s is not a length such as '15 minutes', in units up to weeks", length.Name)
	return 0
}
