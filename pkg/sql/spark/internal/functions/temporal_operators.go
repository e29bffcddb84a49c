package functions

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/interval"
)

// TemporalArithmetic builds +, -, *, / or div when either operand is a date, a timestamp or an interval.
// The operands are not yet coerced. For try_add and its kin, c is in the mode of Try.
func TemporalArithmetic(c *Call, operator string, left, right Expr) Expr {
	c.Traits.Fallible = true
	timeSecond := expr.IsDatetime(right.Type) || isAnyInterval(left.Type) && right.Type.Kind == contracts.String
	if operator == "+" && timeSecond || operator == "*" && isAnyInterval(right.Type) {
		left, right = right, left
	}
	result, name := temporalOperation(c, operator, left, right)
	if c.Checked() && !c.Raises() {
		return c.Exact(result.Type, "try($1)", result)
	}
	c.DisplayName = name
	return result
}

func isAnyInterval(t Type) bool { return expr.IsInterval(t) || t.Kind == contracts.CalendarInterval }

// temporalOperation also returns the name of the result's column.
func temporalOperation(c *Call, operator string, left, right Expr) (Expr, string) {
	bare := left.Name + " " + operator + " " + right.Name
	enclosed := "(" + bare + ")"
	additive := operator == "+" || operator == "-"
	switch l, r := left.Type, right.Type; {
	case (operator == "*" || operator == "/") && l.Kind == contracts.CalendarInterval:
		function := map[string]string{"*": "multiply_interval(", "/": "divide_interval("}[operator]
		return scaleCalendarInterval(c, operator, left, right), function + left.Name + ", " + right.Name + ")"
	case (operator == "*" || operator == "/") && isAnyInterval(l):
		return scaleInterval(c, operator, left, right), enclosed
	case operator == "div" && expr.IsInterval(l) && l.Kind == r.Kind:
		return c.SQL(expr.BigInt,
			"CASE WHEN $2 = 0 AND $1 IS NOT NULL THEN $3 ELSE CAST($1 AS BIGINT) // nullif($2, 0) END",
			left, right, c.Fail(expr.BigInt, "DIVIDE_BY_ZERO", "division by zero")), enclosed
	case !additive:
	case isAnyInterval(l) && (l.Kind == r.Kind || r.Kind == contracts.Void),
		l.Kind == contracts.Void && isAnyInterval(r):
		both := c.Unify(left, right)
		return c.SQL(both[0].Type, "$1 "+operator+" $2", both...), enclosed
	case l.Kind == contracts.Date && r.Equal(wholeDays):
		days := "extractansiintervaldays(" + right.Name + ")"
		if operator == "-" {
			days = "(- " + days + ")"
		}
		moved := c.SQL(expr.Date, "$1 "+operator+" CAST($2 // $3 AS INTEGER)", left, right, expr.BigIntOf(interval.Day))
		return moved, "date_add(" + left.Name + ", " + days + ")"
	case expr.IsDatetime(l) && operator == "+" && r.Kind == contracts.Void:
		return addInterval(c, left, expr.Null(dayToSecond)), bare
	case expr.IsDatetime(l) && isAnyInterval(r):
		return addInterval(c, left, signedInterval(c, operator, right)), bare
	case l.Kind == contracts.String && isAnyInterval(r) && r.Kind != contracts.YearMonthInterval:
		return c.Cast(addInterval(c, c.Cast(left, expr.Timestamp), signedInterval(c, operator, right)), expr.String),
			bare
	case l.Kind == contracts.Date && expr.IsNumeric(r):
		function := map[string]string{"+": "date_add", "-": "date_sub"}[operator]
		return invoke(c, function, left, right), function + "(" + left.Name + ", " + right.Name + ")"
	case operator == "-" && subtractable(c, l, r):
		return subtractTimes(c, left, right), enclosed
	}
	c.Refuse("[DATATYPE_MISMATCH.%s] there is no %s %s %s; add a CAST, or use an INTERVAL",
		temporalMismatch(c, operator, left.Type, right.Type), left.Type, operator, right.Type)
	return left, ""
}

// temporalMismatch is Spark's error subclass for operands that do not go together. Where Spark has rewritten
// the operator as a function, such as date_add, it blames an argument of that function.
func temporalMismatch(c *Call, operator string, left, right Type) string {
	either := func(kinds ...contracts.Kind) bool { return expr.Is(left, kinds...) || expr.Is(right, kinds...) }
	switch {
	case operator == "+" && either(contracts.Date, contracts.DayTimeInterval, contracts.CalendarInterval),
		operator == "-" && (expr.IsDatetime(left) || expr.IsDatetime(right)),
		operator == "-" && expr.Is(right, contracts.DayTimeInterval, contracts.CalendarInterval):
		return "UNEXPECTED_INPUT_TYPE"
	default:
		return operandMismatch(c, left, right)
	}
}

func signedInterval(c *Call, operator string, span Expr) Expr {
	switch {
	case operator == "+":
		return span
	case span.Literal != nil && span.Type.Kind == contracts.DayTimeInterval && span.Literal.Int() > 0:
		return expr.BigIntOf(-span.Literal.Int()).As(span.Type)
	}
	return c.Exact(span.Type, "-$1", span)
}

// addInterval moves a date or a timestamp by any kind of interval.
func addInterval(c *Call, t, span Expr) Expr {
	switch date := t.Type.Kind == contracts.Date; {
	case span.Type.Kind == contracts.YearMonthInterval:
		return addMonths(c, t, span)
	case span.Type.Kind == contracts.DayTimeInterval && date:
		return addDayTime(c, c.Cast(t, expr.Timestamp), span)
	case span.Type.Kind == contracts.DayTimeInterval:
		return addDayTime(c, t, span)
	case !date:
		return c.Let(span, func(span Expr) Expr {
			months, days, micros := calendarParts(c, span)
			return addMicros(c, addDays(c, addMonths(c, t, months), days), micros)
		})
	}
	return c.IfPresent([]Expr{t, span}, func(args []Expr) Expr {
		months, days, micros := calendarParts(c, args[1])
		withClock := c.Raise(expr.Date, "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION",
			"hours, minutes or seconds cannot be added to a date; cast it to a timestamp")
		if !c.Checked() {
			withClock = c.Cast(addInterval(c, c.Cast(args[0], expr.Timestamp), args[1]), expr.Date)
		}
		return c.Exact(expr.Date, "CASE WHEN $3 = 0 THEN $1 + $2 ELSE $4 END",
			addMonths(c, args[0], months), days, micros, withClock)
	})
}

// subtractable reports whether Spark takes the difference of the types as that of two times.
func subtractable(c *Call, left, right Type) bool {
	takesPart := func(t Type, text bool) bool {
		return expr.IsDatetime(t) || t.Kind == contracts.Void || t.Kind == contracts.String && text
	}
	return takesPart(left, c.ANSI || right.Kind == contracts.Date) && takesPart(right, c.ANSI)
}

// subtractTimes measures on the wall clock, so a day with a clock change is one day long.
func subtractTimes(c *Call, end, start Expr) Expr {
	common, _ := c.Tightest(end.Type, start.Type)
	switch {
	case start.Type.Kind == contracts.String:
		common = end.Type
	case end.Type.Kind == contracts.String:
		common = start.Type
	case expr.Accepts(expr.AnyTimestamp, end.Type) && expr.Accepts(expr.AnyTimestamp, start.Type):
		common = expr.TimestampNTZ
	}
	end = c.Cast(end, common)
	start = c.Cast(start, common)
	if common.Kind == contracts.Date {
		return c.SQL(wholeDays, "($1 - $2) * $3", end, start, expr.BigIntOf(interval.Day))
	}
	return c.SQL(dayToSecond, "epoch_us($1) - epoch_us($2)", wallClock(c, end), wallClock(c, start))
}
