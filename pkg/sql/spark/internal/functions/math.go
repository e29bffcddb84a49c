package functions

import (
	"math"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

const mathFamily = "Math"

func init() {
	double := takes(expr.Double)
	doubles := takes(expr.Double, expr.Double)
	signed := expr.OneOf(expr.AnyNumber, contracts.Of(contracts.YearMonthInterval),
		contracts.Of(contracts.DayTimeInterval))
	register(mathFamily, []Function{
		{Name: "abs", Usage: "abs(x)", Params: takes(signed), Build: absoluteValue},
		{Name: "signum", Usage: "signum(x)", DisplayAs: "SIGNUM", Params: takes(expr.Any), Build: signOf},
		{Name: "sign", Usage: "sign(x)", Params: takes(expr.Any), Build: signOf},
		{Name: "pmod", Usage: "pmod(a, b)", Params: takes(expr.Any, expr.Any), Build: positiveRemainder},
		{Name: "e", Usage: "e()", DisplayAs: "E", SQL: "2.718281828459045e0", Returns: expr.Double},
		{Name: "pi", Usage: "pi()", DisplayAs: "PI", SQL: "pi()", Returns: expr.Double},
		ofDouble("sqrt", "sqrt($1)"), ofDouble("exp", "exp($1)"),
		ofDouble("sin", "sin($1)"), ofDouble("cos", "cos($1)"), ofDouble("tan", "tan($1)"),
		ofDouble("cot", "1 / tan($1)"), ofDouble("sec", "1 / cos($1)"), ofDouble("csc", "1 / sin($1)"),
		ofDouble("asin", "asin($1)"), ofDouble("acos", "acos($1)"), ofDouble("atan", "atan($1)"),
		ofDouble("sinh", "sinh($1)"), ofDouble("cosh", "cosh($1)"), ofDouble("tanh", "tanh($1)"),
		ofDouble("asinh", "CASE WHEN isinf($1 * $1) THEN asinh($1) ELSE ln($1 + sqrt($1 * $1 + 1)) END"),
		ofDouble("acosh", "CASE WHEN $1 < 1 OR isinf($1 * $1) THEN acosh($1) ELSE ln($1 + sqrt($1 * $1 - 1)) END"),
		ofDouble("degrees", "$1 * 57.29577951308232e0"), ofDouble("radians", "$1 * 0.017453292519943295e0"),
		ofDouble("log10", "CASE WHEN $1 > 0 THEN log10($1) END"),
		ofDouble("log2", "CASE WHEN $1 > 0 THEN ln($1) / ln(2) END"),
		computedInGo("cbrt", math.Cbrt), computedInGo("expm1", math.Expm1),
		computedInGo("atanh", func(x float64) float64 { return 0.5 * (math.Log1p(x) - math.Log1p(-x)) }),
		{
			Name: "log1p", Usage: "log1p(x)", DisplayAs: "LOG1P", Params: double,
			Build: func(c *Call) Expr {
				return c.GoInfallible(log1pByRow, c.Exact(expr.Double, "CASE WHEN $1 > -1 THEN $1 END", c.Args[0]))
			},
		},
		{Name: "ln", Usage: "ln(x)", Params: double, SQL: "CASE WHEN $1 > 0 THEN ln($1) END"},
		{Name: "log", Usage: "log([base, ]x)", Params: doubles, Optional: 1, Build: logarithm},
		{Name: "power", Usage: "power(x, y)", DisplayAs: "POWER", Params: doubles, SQL: powerSQL},
		{Name: "pow", Usage: "pow(x, y)", Params: doubles, SQL: powerSQL},
		{Name: "atan2", Usage: "atan2(y, x)", DisplayAs: "ATAN2", Params: doubles, SQL: "atan2($1 + 0e0, $2 + 0e0)"},
		{
			Name: "hypot", Usage: "hypot(x, y)", DisplayAs: "HYPOT", Params: doubles,
			SQL: "CASE WHEN $1 IS NULL OR $2 IS NULL THEN NULL WHEN isinf($1) OR isinf($2) THEN 'inf'::DOUBLE " +
				"WHEN greatest(abs($1), abs($2)) > 1e150 THEN sqrt(($1 / 2e0 ** 600) ** 2 + ($2 / 2e0 ** 600) ** " +
				"2) * 2e0 ** 600 " +
				"WHEN greatest(abs($1), abs($2)) < 1e-150 THEN sqrt(($1 * 2e0 ** 600) ** 2 + ($2 * 2e0 ** 600) ** " +
				"2) / 2e0 ** 600 " +
				"ELSE sqrt($1 * $1 + $2 * $2) END",
		},
		{
			Name: "factorial", Usage: "factorial(n)", Params: takes(expr.Int), Returns: expr.BigInt,
			SQL: "factorial(CASE WHEN $1 BETWEEN 0 AND 20 THEN $1 END)",
		},
		{
			Name: "width_bucket", Usage: "width_bucket(value, min, max, buckets)", Build: widthBucket,
			Params: takes(expr.Any, expr.Any, expr.Any, expr.BigInt),
		},
	})
}

// powerSQL differs from C's pow, which makes 1 of 1 to the power NaN and of -1 to an infinite power.
const powerSQL = "CASE WHEN abs($1) = 1 AND NOT isfinite($2) THEN 'nan'::DOUBLE ELSE pow($1, $2) END"

func ofDouble(name, template string) Function {
	return Function{
		Name: name, Usage: name + "(x)", DisplayAs: strings.ToUpper(name), Params: takes(expr.Double), SQL: template,
	}
}

func doubleFunction(name string, compute func(float64) float64) *expr.GoFunction {
	return expr.Define(expr.GoFunction{
		Name: "spark_" + name, Params: takes(expr.Double), Returns: expr.Double,
		Run: func(r *udf.Row) error {
			r.SetFloat(compute(r.Float(0)))
			return nil
		},
	})
}

var log1pByRow = doubleFunction("log1p", math.Log1p)

// computedInGo is the row of a function that DuckDB lacks or computes less exactly. For example, DuckDB's cube root
// of 27 is not 3.
func computedInGo(name string, compute func(float64) float64) Function {
	row := ofDouble(name, "")
	function := doubleFunction(name, compute)
	row.Build = func(c *Call) Expr { return c.GoInfallible(function, c.Args...) }
	return row
}

func absoluteValue(c *Call) Expr {
	x := c.Args[0]
	if x.Type.Kind == contracts.Decimal { // negation rounds the longest decimals
		return c.Let(x, func(x Expr) Expr {
			return c.SQL(x.Type, "CASE WHEN $1 < 0 THEN $2 ELSE $1 END", x, invoke(c, "unary -", x))
		})
	}
	if !expr.IsIntegral(x.Type) && !expr.IsInterval(x.Type) {
		return c.SQL(x.Type, "abs($1)", x)
	}
	if c.ANSI || expr.IsInterval(x.Type) {
		c.Traits.Fallible = true
		return c.SQL(x.Type, "abs($1)", x)
	}
	return c.SQL(x.Type, "CASE WHEN $1 = $2 THEN $1 ELSE abs($1) END", x, expr.BigIntOf(-1<<(expr.Bits(x.Type)-1)))
}

// doubleOrInterval is a number, or an interval's count of months or microseconds.
func doubleOrInterval(c *Call, x Expr) Expr {
	if expr.IsInterval(x.Type) {
		return c.SQL(expr.Double, "$1", x)
	}
	return c.Coerce(x, expr.Double)
}

func signOf(c *Call) Expr {
	return c.SQL(expr.Double, "CASE WHEN $1 = 0 OR isnan($1) THEN $1 ELSE sign($1) END", doubleOrInterval(c, c.Args[0]))
}

// positiveRemainder adds the divisor to a negative remainder. The sum cannot overflow unless the divisor is
// negative, where Spark lets it wrap.
func positiveRemainder(c *Call) Expr {
	return c.Let(c.Args[1], func(divisor Expr) Expr {
		return c.Let(invoke(c, "%", c.Args[0], divisor), func(remainder Expr) Expr {
			t := remainder.Type
			const again = "CASE WHEN $1 < 0 THEN ($1 + $2) % $2 ELSE $1 END"
			switch {
			case t.Kind == contracts.Decimal:
				return c.Cast(c.SQL(contracts.DecimalOf(contracts.MaxPrecision, t.Scale),
					"CASE WHEN $1 < 0 AND $2 > 0 THEN CAST($1 AS $3) + $2 ELSE $1 END", remainder, divisor,
					expr.Raw(expr.Any, contracts.DecimalOf(contracts.MaxPrecision, t.Scale).String())), t)
			case expr.IsFloating(t):
				return c.SQL(t, again, remainder, c.Cast(divisor, t))
			}
			half := c.Exact(expr.Any, "CAST(1 AS HUGEINT) << $1", expr.IntOf(max(expr.Bits(t), 32)-1))
			return c.SQL(t, "CASE WHEN $1 >= 0 THEN $1 WHEN $2 > 0 THEN $1 + $2 "+
				"ELSE ((CAST($1 AS HUGEINT) + $2 + 3 * $3) % (2 * $3) - $3) % $2 END", remainder, c.Cast(divisor, t),
				half)
		})
	})
}

func logarithm(c *Call) Expr {
	if len(c.Args) == 1 {
		c.DisplayName = "LOG(E(), " + c.Args[0].Name + ")"
		return invoke(c, "ln", c.Args[0])
	}
	showUpper(c)
	return c.SQL(expr.Double, "CASE WHEN $1 > 0 AND $2 > 0 THEN ln($2) / ln($1) END", c.Args...)
}

func widthBucket(c *Call) Expr {
	args := make([]Expr, 3, 4)
	for i, arg := range c.Args[:3] {
		if first := c.Args[0].Type; (expr.IsInterval(first) || expr.IsInterval(arg.Type)) &&
			first.Kind != arg.Type.Kind {
			c.RefuseMixed(c.Args[:3])
		}
		args[i] = doubleOrInterval(c, arg)
	}
	return c.SQL(expr.BigInt,
		"CASE WHEN $4 > 0 AND $4 < 9223372036854775807 AND NOT isnan($1) AND isfinite($2) AND isfinite($3) "+
			"AND $2 <> $3 THEN CASE WHEN $2 < $3 AND $1 < $2 OR $2 > $3 AND $1 > $2 THEN 0 "+
			"WHEN $2 < $3 AND $1 >= $3 OR $2 > $3 AND $1 <= $3 THEN $4 + 1 "+
			"ELSE CAST(trunc($4 * ($1 - $2) / ($3 - $2)) AS BIGINT) + 1 END END", append(args, c.Args[3])...)
}
