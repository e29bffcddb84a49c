package expr

import (
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	maxDigits = contracts.MaxPrecision
	// narrowDigits is the most that DuckDB keeps in 64 bits.
	narrowDigits = 18
)

// DecimalResult is Spark's type for +, -, *, /, % or div of two decimals.
func (c *Call) DecimalResult(operator string, a, b Type) Type {
	wholeA := a.Precision - a.Scale
	wholeB := b.Precision - b.Scale
	scale := max(a.Scale, b.Scale)
	fit := AdjustedDecimal
	if c.KeepDecimalScale {
		fit = BoundedDecimal
	}
	switch operator {
	case "*":
		return fit(a.Precision+b.Precision+1, a.Scale+b.Scale)
	case "/":
		scale = max(6, a.Scale+b.Precision+1)
		if c.KeepDecimalScale {
			return hiveQuotient(wholeA+b.Scale, scale)
		}
		return fit(wholeA+b.Scale+scale, scale)
	case "%":
		return fit(min(wholeA, wholeB)+scale, scale)
	case "div":
		return BoundedDecimal(max(wholeA+b.Scale, 1), 0)
	}
	return fit(max(wholeA, wholeB)+scale+1, scale)
}

// hiveQuotient is the type of a quotient by Hive's rule, which takes the excess digits from both sides of the point.
func hiveQuotient(whole, scale int) Type {
	whole = min(whole, maxDigits)
	scale = min(scale, maxDigits)
	if excess := whole + scale - maxDigits; excess > 0 {
		scale -= excess/2 + 1
		whole = maxDigits - scale
	}
	return BoundedDecimal(whole+scale, scale)
}

// DecimalArithmetic is the exact result of an operator, rounded half up to t. A divisor must not be zero.
// Go computes the rows that need more than 128 bits on the way, the quotients that need more than 64, and the
// products that are rounded.
func (c *Call) DecimalArithmetic(operator string, a, b Expr, t Type) Expr {
	template, fits := decimalTemplate(operator, a.Type, b.Type, t)
	if operator == "*" && a.Type.Precision+b.Type.Precision > narrowDigits {
		a = a.Widened()
		b = b.Widened()
		if fits {
			wide := c.Exact(contracts.DecimalOf(maxDigits, t.Scale), template, a, b)
			product := c.SQL(t, "$1", wide)
			product.Wide = wide.SQL
			return product
		}
	}
	exact := func(args []Expr) Expr {
		if operator != "/" && operator != "div" && t.Scale < max(a.Type.Scale, b.Type.Scale) {
			return c.rescaled(c.Exact(contracts.DecimalOf(maxDigits, max(a.Type.Scale, b.Type.Scale)), template,
				args...), t, "CAST")
		}
		return c.SQL(t, template, args...)
	}
	if fits && (operator != "/" || isNarrowDivision(a.Type, b.Type, t)) {
		return exact([]Expr{a, b})
	}
	return c.LetAll([]Expr{a, b}, func(args []Expr) Expr {
		result := c.GoReturning(t, wideArithmetic, StringOf(operator), args[0], args[1], IntOf(a.Type.Scale),
			IntOf(b.Type.Scale))
		if fits {
			return result
		}
		if template != "" && operator != "/" {
			result = c.Exact(t, "coalesce(try($1), $2)", exact(args), result)
		}
		overflow := c.Fail(t, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
			"%s "+operator+" %s is outside the range of "+t.String(), args...)
		return c.Exact(t, "coalesce($3, CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN $4 END)", args[0], args[1],
			result, overflow)
	})
}

// Widened is a decimal in the 38 digits that it was computed in, where it was, and else the value as it is. That saves
// a cast, which checks the range of every value.
func (e Expr) Widened() Expr {
	if e.SQL == "CAST("+e.Wide+" AS "+TypeName(e.Type)+")" { // It may have become a column since.
		e.SQL = e.Wide
		e.Type = contracts.DecimalOf(maxDigits, e.Type.Scale)
	}
	return e
}

// rescaled is CAST or TRY_CAST to a decimal. It rounds in 64 bits where the value allows, which is ten times faster.
func (c *Call) rescaled(e Expr, to Type, cast string) Expr {
	from := e.Type
	target := TypeName(to)
	if from.Precision <= narrowDigits || from.Scale <= to.Scale || from.Scale >= narrowDigits-1 {
		return c.Exact(to, cast+"($1 AS "+target+")", e)
	}
	return c.Exact(to,
		fmt.Sprintf("CASE WHEN abs($1) < 1%s THEN %s(CAST(CAST($1 AS DECIMAL(18,%d)) AS DECIMAL(18,%d)) AS %s) "+
			"ELSE %[2]s($1 AS %[5]s) END", strings.Repeat("0", narrowDigits-from.Scale), cast, from.Scale, to.Scale,
			target), e)
}

// quotientShift is the power of ten that gives a quotient of unscaled values one more digit than t has.
func quotientShift(a, b, t Type) int { return t.Scale + 1 + b.Scale - a.Scale }

func isNarrowDivision(a, b, t Type) bool {
	return max(a.Precision+quotientShift(a, b, t), a.Precision+a.Scale, b.Precision+b.Scale, t.Scale+1) < narrowDigits
}

// decimalTemplate is exact wherever it does not overflow, and fits says that it never does. It may be empty.
func decimalTemplate(operator string, a, b, t Type) (template string, fits bool) {
	scale := max(a.Scale, b.Scale)
	aligned := max(a.Precision-a.Scale, b.Precision-b.Scale) + scale
	switch operator {
	case "*":
		digits := a.Precision + b.Precision
		switch {
		case a.Scale+b.Scale >= maxDigits || t.Scale < a.Scale+b.Scale: // a row that overflows in DuckDB is slow
			return "", false
		case digits <= narrowDigits:
			return "$1 * $2", true
		}
		return fmt.Sprintf("CAST($1 AS DECIMAL(%d,%d)) * $2", maxDigits, a.Scale), digits < maxDigits
	case "/": // one more digit than the result has, cut off, rounds as the whole quotient would
		shift := quotientShift(a, b, t)
		if shift < 0 || shift >= maxDigits || t.Scale+1 >= maxDigits || scale == maxDigits {
			return "", false
		}
		integer, digits := "HUGEINT", maxDigits
		if isNarrowDivision(a, b, t) {
			integer, digits = "BIGINT", narrowDigits
		}
		template = fmt.Sprintf("CAST(%s * CAST('1%s' AS %s) // %s AS DECIMAL(%d,0)) * 0.%s1",
			unscaled("$1", a), strings.Repeat("0", shift), integer, unscaled("$2", b), digits,
			strings.Repeat("0", t.Scale))
		return template, a.Precision+shift <= maxDigits && t.Precision-t.Scale >= a.Precision-a.Scale+b.Scale &&
			max(a.Precision+a.Scale, b.Precision+b.Scale) <= maxDigits
	case "div":
		if scale == maxDigits {
			return "", false
		}
		both := BoundedDecimal(aligned, scale)
		return unscaled("$1", both) + " // " + unscaled("$2", both), aligned+scale <= maxDigits
	}
	// DuckDB adds the digit for a carry by itself, unless that takes it past 64 bits. A wider sum would have to be cast
	// back, with a check of every value.
	digits := aligned
	if aligned == narrowDigits {
		digits++
	}
	common := TypeName(BoundedDecimal(digits, scale))
	return "CAST($1 AS " + common + ") " + operator + " CAST($2 AS " + common + ")", aligned < maxDigits
}

// unscaled is SQL for the digits of a decimal, as an integer.
func unscaled(sql string, t Type) string {
	integer, digits := "BIGINT", narrowDigits
	if t.Precision+t.Scale >= narrowDigits {
		integer, digits = "HUGEINT", maxDigits
	}
	return fmt.Sprintf("CAST(CAST(%s AS DECIMAL(%d,%d)) * CAST('1%s' AS DECIMAL(%d,0)) AS %s)",
		sql, digits, t.Scale, strings.Repeat("0", t.Scale), t.Scale+1, integer)
}
