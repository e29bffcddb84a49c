package functions

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sparksql/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sparksql/internal/interval"
)

func init() {
	register(dateFamily, []Function{{
		Name: "window", Usage: "window(timestamp, length[, slide[, offset]])",
		Note:   "For GROUP BY. The slide must equal the length, so windows cannot overlap.",
		Params: takes(expr.AnyTimestamp, expr.Any, expr.Any, expr.Any), Optional: 2, Build: timeWindow,
	}})
}

// timeWindow is the span that holds a time. Spans are counted from 1970 in UTC, whatever the job's zone.
func timeWindow(c *Call) Expr {
	t, length, offset := c.Args[0], windowMicros(c, c.Args[1]), int64(0)
	if len(c.Args) > 2 && windowMicros(c, c.Args[2]) != length {
		c.Refuse("a window that slides is not supported; explode the starts of the windows, or make the slide its length")
	}
	if len(c.Args) > 3 {
		offset = windowMicros(c, c.Args[3])
	}
	if max(offset, -offset) >= length {
		c.Refuse("[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] a window must be longer than zero, and than its offset")
	}
	c.Shown = "window"
	return c.IfPresent([]Expr{t}, func(t []Expr) Expr {
		index := floorDivide(c, c.Exact(expr.BigInt, "epoch_us($1) - $2", t[0], expr.BigIntOf(offset)), length)
		return c.Let(c.Exact(expr.BigInt, "$1 * $2 + $3", index, expr.BigIntOf(length), expr.BigIntOf(offset)), func(micros Expr) Expr {
			start := fromMicros(c, t[0].Type, micros)
			return c.StructOf([]string{"start", "end"}, []Expr{start, addMicros(c, start, expr.BigIntOf(length))})
		})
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
