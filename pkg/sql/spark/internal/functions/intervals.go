package functions

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/interval"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

var (
	yearToMonth      = contracts.IntervalOf(contracts.Year, contracts.Month)
	dayToSecond      = contracts.IntervalOf(contracts.Day, contracts.Second)
	wholeDays        = contracts.IntervalOf(contracts.Day, contracts.Day)
	calendarInterval = contracts.Of(contracts.CalendarInterval)
)

func init() {
	seconds := contracts.DecimalOf(18, 6)
	zero := expr.IntOf(0)
	noSeconds := expr.Constant(seconds, "0.000000")
	calendar := func(name string) Function {
		return Function{
			Name: name, Usage: name + "([years[, months[, weeks[, days[, hours[, minutes[, seconds]]]]]]])",
			Params:   append(slices.Repeat(takes(expr.Int), 6), seconds),
			Defaults: append(slices.Repeat([]Expr{zero}, 6), noSeconds), Build: makeCalendarInterval,
		}
	}
	register(dateFamily, []Function{
		{
			Name: "make_ym_interval", Usage: "make_ym_interval([years[, months]])", Params: takes(expr.Int, expr.Int),
			Defaults: []Expr{zero, zero}, Returns: yearToMonth, SQL: "$1 * 12 + $2",
		},
		{
			Name: "make_dt_interval", Usage: "make_dt_interval([days[, hours[, minutes[, seconds]]]])",
			Params: takes(expr.Int, expr.Int, expr.Int, seconds), Defaults: []Expr{zero, zero, zero, noSeconds},
			Build: func(c *Call) Expr {
				return c.SQL(dayToSecond, "$1 * 86400000000 + $2", c.Args[0], clockMicros(c, c.Args[1:]))
			},
		},
		calendar("make_interval"), calendar("try_make_interval"),
	})
}

// clockMicros adds up hours, minutes and seconds.
func clockMicros(c *Call, hms []Expr) Expr {
	const template = "(CAST($1 AS BIGINT) * 60 + $2) * 60000000 + $3"
	return c.SQL(expr.BigInt, template, hms[0], hms[1], secondsToMicros(c, hms[2]))
}

func makeCalendarInterval(c *Call) Expr {
	return c.IfPresent(c.Args, func(args []Expr) Expr {
		const template = "to_months($1 * 12 + $2) + to_days($3 * 7 + $4) + to_microseconds($5)"
		made := c.Exact(calendarInterval, template, args[0], args[1], args[2], args[3], clockMicros(c, args[4:]))
		if tryIfNamed(c).Raises() {
			return made
		}
		return c.Exact(calendarInterval, "try($1)", made)
	})
}

// calendarParts splits a calendar interval, which must be bound, into months, days and microseconds.
func calendarParts(c *Call, span Expr) (months, days, micros Expr) {
	return c.SQL(expr.Int, "year($1) * 12 + month($1)", span), c.SQL(expr.Int, "day($1)", span),
		c.SQL(expr.BigInt, "(hour($1) * 60 + minute($1)) * 60000000 + microsecond($1)", span)
}

// IntervalLiteral gives the literal its type, value and Name.
func IntervalLiteral(c *Call, literal *syntax.IntervalLiteral) Expr {
	value, err := readInterval(c, literal.Parts)
	if err != nil {
		class := "INVALID_INTERVAL_FORMAT." + interval.Subclass(err)
		if literal.Parts[0].Unit == "" && !errors.Is(err, interval.ErrMixedUnits) {
			class = "INVALID_TYPED_LITERAL"
		}
		c.Refuse("[%s] %s", class, err)
	}
	constant := expr.Constant(value.Type, strconv.FormatInt(value.Count, 10))
	constant.Name = value.String()
	return constant
}

func readInterval(c *Call, parts []syntax.IntervalPart) (interval.Value, error) {
	first := parts[0]
	if first.Unit == "" {
		return interval.ParseUnits(first.Value)
	}
	if first.To != "" {
		from := contracts.Unit(slices.Index(contracts.UnitNames, first.Unit))
		to := contracts.Unit(slices.Index(contracts.UnitNames, first.To))
		if !first.Quoted || len(parts) > 1 || from < 0 || from >= to ||
			from <= contracts.Month && to > contracts.Month {
			c.Refuse("write an interval of several fields as INTERVAL '1-2' YEAR TO MONTH or INTERVAL '1 02:03' " +
				"DAY TO MINUTE")
		}
		if first.Negative {
			first.Value = negatedText(first.Value)
		}
		return interval.Parse(first.Value, contracts.IntervalOf(from, to))
	}
	var text strings.Builder
	for _, part := range parts {
		amount := part.Value
		if part.To != "" || strings.ContainsFunc(amount, func(r rune) bool { return r >= 'A' }) {
			c.Refuse("[INVALID_INTERVAL_FORMAT] each unit of an interval follows one number, not %q", amount)
		}
		if part.Negative {
			amount = negatedText(amount)
		}
		text.WriteString(amount + " " + part.Unit + " ")
	}
	return interval.ParseUnits(text.String())
}

func negatedText(amount string) string {
	if positive, isNegative := strings.CutPrefix(amount, "-"); isNegative {
		return positive
	}
	return "-" + amount
}

// scaleInterval multiplies or divides an interval by a number, and rounds halves away from zero.
func scaleInterval(c *Call, operator string, span, number Expr) Expr {
	result := dayToSecond
	if span.Type.Kind == contracts.YearMonthInterval {
		result = yearToMonth
	}
	number = c.Coerce(number, expr.AnyNumber)
	scale := func(args []Expr) Expr {
		if expr.IsFloating(args[1].Type) {
			return c.SQL(result, "round(CAST($1 AS DOUBLE) "+operator+" CAST($2 AS DOUBLE))", args...)
		}
		// A decimal is its digits over a power of ten.
		digits := c.Exact(expr.Any, "CAST(replace(CAST($1 AS VARCHAR), '.', '') AS HUGEINT)", args[1])
		power := expr.Raw(expr.Any, "CAST('1"+strings.Repeat("0", number.Type.Scale)+"' AS HUGEINT)")
		switch {
		case expr.IsIntegral(number.Type) && operator == "*":
			return c.SQL(result, "CAST($1 AS BIGINT) * $2", args...)
		case operator == "*":
			digits, power = power, digits
		}
		const halfUp = "sign($1) * sign($2) * ((2 * abs($1) + abs($2)) // (2 * abs($2)))"
		return c.SQL(result, halfUp, c.Exact(expr.Any, "$1 * $2", args[0], power), digits)
	}
	if operator == "*" {
		return scale([]Expr{span, number})
	}
	return divideInterval(c, span, number, scale)
}

// divideInterval fails on a divisor of zero, with or without ANSI mode.
func divideInterval(c *Call, span, divisor Expr, divide func(args []Expr) Expr) Expr {
	return c.IfPresent([]Expr{span, divisor}, func(args []Expr) Expr {
		quotient := divide(args)
		byZero := c.Raise(quotient.Type, "INTERVAL_DIVIDED_BY_ZERO",
			"division by zero; use try_divide for NULL instead")
		return c.Exact(quotient.Type, "CASE WHEN $1 = 0 THEN $2 ELSE $3 END", args[1], byZero, quotient)
	})
}

// scaleCalendarInterval drops a fraction of a month, and keeps that of a day as microseconds.
func scaleCalendarInterval(c *Call, operator string, span, number Expr) Expr {
	return c.IfPresent([]Expr{span, c.Coerce(number, expr.Double)}, func(args []Expr) Expr {
		factor := args[1]
		if operator == "/" {
			factor = c.Exact(expr.Double, "CASE WHEN $1 = 0 THEN $2 ELSE $1 END", factor,
				c.Fail(expr.Double, "INTERVAL_DIVIDED_BY_ZERO", "division by zero"))
		}
		scaled := func(part Expr) Expr { return c.Exact(expr.Double, "$1 "+operator+" $2", part, factor) }
		months, days, micros := calendarParts(c, args[0])
		const template = `to_months(CAST(trunc($1) AS INTEGER)) + to_days(CAST(trunc($2) AS INTEGER)) +
			to_microseconds(CAST(floor($3 + 86400000000 * ($2 - trunc($2)) + 0.5e0) AS BIGINT))`
		return c.Exact(calendarInterval, template, scaled(months), scaled(days), scaled(micros))
	})
}
