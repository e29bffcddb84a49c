package expr

import (
	"fmt"
	"math/big"

	"github.com/millrace-etl/millrace/contracts"
)

const outOfRange = "%s is outside the range of %t"

func (c *Call) castNumber(e Expr, to Type) Expr {
	switch from := e.Type; {
	case e.Literal != nil && e.Literal.Null:
		return Null(to)
	case e.Literal != nil && IsIntegral(from) && (alwaysFits(to, from) && to.Scale == 0 || to.Kind == contracts.Double):
		return Constant(to, e.Literal.Text)
	case IsIntegral(from) && to.Kind == contracts.Float && !e.Foldable:
		rounded := c.SQL(to, "$1", e)
		rounded.integer = &e
		return rounded
	case e.integer != nil && to.Kind == contracts.Double:
		return c.SQL(to, "$1", *e.integer)
	case from.Kind == contracts.Double && to.Kind == contracts.Float:
		return c.SQL(to, "coalesce(TRY_CAST($1 AS FLOAT), $1 * CAST('Infinity' AS DOUBLE))", e)
	case from.Kind == contracts.Decimal && IsFloating(to):
		return c.decimalToFloating(e, to)
	case from.Kind == contracts.Decimal && alwaysFits(to, from):
		return c.rescaled(e, to, "CAST")
	case IsFloating(to) || alwaysFits(to, from):
		return c.SQL(to, "$1", e)
	case to.Kind == contracts.Decimal && IsFloating(from):
		return c.floatingToDecimal(e, to)
	case to.Kind == contracts.Decimal:
		return c.orFail(e, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", outOfRange, func(e Expr) Expr {
			return c.rescaled(e, to, "TRY_CAST")
		})
	case c.Checked():
		return c.orFail(e, "CAST_OVERFLOW", outOfRange, func(e Expr) Expr { return c.truncated(e, to) })
	case IsFloating(from):
		return c.JavaIntegerCast(e, to)
	case from.Kind == contracts.Decimal:
		return c.Wrap(c.Exact(Any, "CAST(trunc($1) AS HUGEINT)", e), to)
	}
	return c.Wrap(c.SQL(BigInt, "$1", e), to)
}

// alwaysFits reports whether every value of an exact type, rounded if need be, fits another.
func alwaysFits(to, from Type) bool {
	switch {
	case IsFloating(from):
		return false
	case IsIntegral(to):
		return IsIntegral(from) && rank(from) <= rank(to)
	case to.Kind != contracts.Decimal:
		return false
	}
	from = DecimalFor(from)
	spare := to.Precision - to.Scale - (from.Precision - from.Scale)
	return spare > 0 || spare == 0 && to.Scale >= from.Scale
}

// decimalToFloating goes through text where DuckDB's division by a power of ten would round twice.
func (c *Call) decimalToFloating(e Expr, to Type) Expr {
	const exactDigits = 15
	switch digits := e.Type; {
	case to.Kind == contracts.Float || digits.Scale > exactDigits:
		return c.SQL(to, "CAST($1 AS VARCHAR)", e)
	case digits.Precision <= exactDigits:
		return c.SQL(to, "$1", e)
	default:
		return c.Exact(to, fmt.Sprintf("coalesce(CAST(TRY_CAST($1 AS DECIMAL(%d,%d)) AS DOUBLE), "+
			"CAST(CAST($1 AS VARCHAR) AS DOUBLE))", exactDigits, digits.Scale), e)
	}
}

// floatingToDecimal rounds the digits that Java prints, so 1.005 becomes 1.01. NaN and infinities become NULL.
func (c *Call) floatingToDecimal(e Expr, to Type) Expr {
	finite := c.Exact(Double, "CASE WHEN isfinite($1) THEN CAST($1 AS DOUBLE) END", e)
	return c.orFail(finite, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", outOfRange, func(e Expr) Expr {
		return c.roundedText(c.toText(e), to)
	})
}

// truncated drops the fraction, and is NULL if the rest does not fit.
func (c *Call) truncated(e Expr, to Type) Expr {
	switch {
	case IsIntegral(e.Type):
		return c.duckTryCast(to, "$1", e)
	case IsFloating(e.Type) && to.Kind == contracts.BigInt: // Spark compares as doubles, so 2^63 passes
		return c.Exact(to, "CASE WHEN $1 = 9223372036854775808e0 THEN 9223372036854775807 ELSE $2 END",
			e, c.duckTryCast(to, "trunc($1)", e))
	}
	return c.duckTryCast(to, "trunc($1)", e)
}

// JavaIntegerCast is Java's cast of a double: to the nearest int or long, and from an int to what is narrower.
func (c *Call) JavaIntegerCast(e Expr, to Type) Expr {
	wide, least, most := Int, "-2147483648", "2147483647"
	if to.Kind == contracts.BigInt {
		wide, least, most = BigInt, "-9223372036854775808", "9223372036854775807"
	}
	nearest := c.Let(e, func(e Expr) Expr {
		return c.Exact(wide, "coalesce($2, CASE WHEN isnan($1) THEN 0 WHEN $1 < 0 THEN $3 WHEN $1 > 0 THEN $4 END)",
			e, c.duckTryCast(wide, "trunc($1)", e), Constant(wide, least), Constant(wide, most))
	})
	if to.Equal(wide) {
		return nearest
	}
	return c.Wrap(c.SQL(BigInt, "$1", nearest), to)
}

// Wrap keeps the low bits of a wider integer, as Java's arithmetic does on overflow.
func (c *Call) Wrap(wide Expr, to Type) Expr {
	half := new(big.Int).Lsh(big.NewInt(1), uint(Bits(to)-1))
	mask := new(big.Int).Sub(new(big.Int).Lsh(half, 1), big.NewInt(1))
	return c.SQL(to, fmt.Sprintf("xor($1 & %d, %[2]d) - %[2]d", mask, half), wide)
}

func (c *Call) timestampToNumber(e Expr, to Type) Expr {
	micros := c.Exact(BigInt, "epoch_us($1)", e)
	if !IsIntegral(to) {
		return c.Cast(c.Exact(Double, "CAST($1 AS DOUBLE) / 1e6", micros), to)
	}
	seconds := c.Exact(BigInt, "$1 // 1000000 - CAST($1 % 1000000 < 0 AS BIGINT)", micros)
	if c.Raises() {
		return c.Cast(seconds, to)
	}
	return c.Try().Cast(seconds, to)
}

// numberToTimestamp fails, in any mode, on a number of seconds that Spark would clamp to the year 294247.
func (c *Call) numberToTimestamp(e Expr) Expr {
	convert := func(e Expr) Expr {
		micros := "CAST($1 AS HUGEINT) * 1000000"
		switch {
		case IsFloating(e.Type):
			micros = "trunc(CAST($1 AS DOUBLE) * 1e6)"
		case e.Type.Kind == contracts.Decimal:
			micros = "CAST(trunc($1, 6) AS DECIMAL(25,6)) * 1000000"
		}
		tooFar := c.Raise(BigInt, "CAST_OVERFLOW", "%s seconds is outside the range of a timestamp", e)
		return c.Exact(Timestamp, "make_timestamptz(CASE WHEN abs(CAST($1 AS DOUBLE)) < 9.2e12 THEN CAST("+micros+
			" AS BIGINT) WHEN isfinite(CAST($1 AS DOUBLE)) THEN $2 END)", e, tooFar)
	}
	return c.orFail(e, "CAST_INVALID_INPUT", "%s is not a time", convert)
}
