package expr

import (
	"database/sql/driver"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/engine"
)

const (
	maxDigits = contracts.MaxPrecision
	// narrowDigits is the most that DuckDB keeps in 64 bits.
	narrowDigits = 18
)

// DecimalResult is Spark's type for +, -, *, /, % or div of two decimals.
func DecimalResult(operator string, a, b Type) Type {
	wholeA, wholeB, scale := a.Precision-a.Scale, b.Precision-b.Scale, max(a.Scale, b.Scale)
	switch operator {
	case "*":
		return AdjustedDecimal(a.Precision+b.Precision+1, a.Scale+b.Scale)
	case "/":
		scale = max(6, a.Scale+b.Precision+1)
		return AdjustedDecimal(wholeA+b.Scale+scale, scale)
	case "%":
		return AdjustedDecimal(min(wholeA, wholeB)+scale, scale)
	case "div":
		return BoundedDecimal(max(wholeA+b.Scale, 1), 0)
	}
	return AdjustedDecimal(max(wholeA, wholeB)+scale+1, scale)
}

// DecimalArithmetic is the exact result of an operator, rounded half up to t. A divisor must not be zero.
// Rows that need more than 128 bits on the way are computed in Go.
func (c *Call) DecimalArithmetic(operator string, a, b Expr, t Type) Expr {
	template, fits := decimalTemplate(operator, a.Type, b.Type, t)
	if fits {
		return c.SQL(t, template, a, b)
	}
	return c.IfPresent([]Expr{a, b}, func(args []Expr) Expr {
		ways := []Expr{c.SQL(t, "$1", c.Go(wideArithmetic, StringOf(operator), c.SQL(String, "$1", args[0]),
			c.SQL(String, "$1", args[1]), IntOf(t.Precision), IntOf(t.Scale)))}
		if template != "" {
			ways = []Expr{c.Exact(t, "try($1)", c.SQL(t, template, args...)), ways[0]}
		}
		ways = append(ways, c.Fail(t, "NUMERIC_VALUE_OUT_OF_RANGE", "%s "+operator+" %s is outside the range of "+t.String(), args...))
		return Raw(t, "coalesce("+Join(ways, ", ")+")")
	})
}

// decimalTemplate is exact wherever it does not overflow, and fits says that it never does. It may be empty.
func decimalTemplate(operator string, a, b, t Type) (template string, fits bool) {
	scale := max(a.Scale, b.Scale)
	aligned := max(a.Precision-a.Scale, b.Precision-b.Scale) + scale
	common := engine.TypeName(BoundedDecimal(aligned+1, scale))
	switch operator {
	case "*":
		digits := a.Precision + b.Precision
		switch {
		case a.Scale+b.Scale >= maxDigits:
			return "", false
		case digits <= narrowDigits:
			return "$1 * $2", true
		}
		return fmt.Sprintf("CAST($1 AS DECIMAL(%d,%d)) * $2", maxDigits, a.Scale), digits < maxDigits
	case "/": // one more digit than the result has, cut off, rounds as the whole quotient would
		shift := t.Scale + 1 + b.Scale - a.Scale
		if shift < 0 || shift >= maxDigits || t.Scale+1 >= maxDigits || scale == maxDigits {
			return "", false
		}
		template = fmt.Sprintf("CAST(%s * CAST('1%s' AS HUGEINT) // %s AS DECIMAL(38,0)) * 0.%s1",
			unscaled("$1", a), strings.Repeat("0", shift), unscaled("$2", b), strings.Repeat("0", t.Scale))
		return template, a.Precision+shift <= maxDigits && t.Precision-t.Scale >= a.Precision-a.Scale+b.Scale &&
			max(a.Precision+a.Scale, b.Precision+b.Scale) <= maxDigits
	case "div":
		if scale == maxDigits {
			return "", false
		}
		both := BoundedDecimal(aligned, scale)
		return unscaled("$1", both) + " // " + unscaled("$2", both), aligned+scale <= maxDigits
	}
	return "CAST($1 AS " + common + ") " + operator + " CAST($2 AS " + common + ")", aligned < maxDigits
}

// unscaled is SQL for the digits of a decimal, as a HUGEINT.
func unscaled(sql string, t Type) string {
	if t.Scale == 0 {
		return "CAST(" + sql + " AS HUGEINT)"
	}
	digits := narrowDigits
	if t.Precision+t.Scale >= narrowDigits {
		digits = maxDigits
	}
	return fmt.Sprintf("CAST(CAST(%s AS DECIMAL(%d,%d)) * CAST('1%s' AS DECIMAL(%d,0)) AS HUGEINT)",
		sql, digits, t.Scale, strings.Repeat("0", t.Scale), t.Scale+1)
}

// rounded is the text of a number in a decimal type, or nil if it does not fit.
func rounded(exact *big.Rat, precision, scale driver.Value) driver.Value {
	text := exact.FloatString(int(scale.(int32))) // rounds halves away from zero
	if len(strings.TrimLeft(strings.Replace(text, ".", "", 1), "-0")) > int(precision.(int32)) {
		return nil
	}
	return text
}

var wideArithmetic = Define(GoFunction{
	Name: "spark_wide_arithmetic", Params: []Type{String, String, String, Int, Int}, Returns: String,
	Run: func(args []driver.Value) (any, error) {
		a, _ := new(big.Rat).SetString(args[1].(string)) // DuckDB wrote both
		b, _ := new(big.Rat).SetString(args[2].(string))
		switch operator := args[0].(string); {
		case operator == "+":
			a.Add(a, b)
		case operator == "-":
			a.Sub(a, b)
		case operator == "*":
			a.Mul(a, b)
		case b.Sign() == 0:
			return nil, nil
		case operator == "/":
			a.Quo(a, b)
		case operator == "div":
			a = wholeQuotient(a, b)
		default:
			a.Sub(a, b.Mul(b, wholeQuotient(a, b)))
		}
		return rounded(a, args[3], args[4]), nil
	},
})

func wholeQuotient(a, b *big.Rat) *big.Rat {
	quotient := new(big.Rat).Quo(a, b)
	return new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
}

// roundedText reads any text that Java's BigDecimal does. It is NULL for other text, and for a number too large.
func (c *Call) roundedText(text Expr, to Type) Expr {
	return c.SQL(to, "$1", c.quietly(textDecimal, text, IntOf(to.Precision), IntOf(to.Scale)))
}

var javaDecimal = regexp.MustCompile(`^([+-]?)(\d*)\.?(\d*)(?:[eE]([+-]?\d+))?$`)

// ReadDecimal splits a number into its sign and digits, without leading zeros, and the power of ten to multiply by.
func ReadDecimal(text string) (sign, digits string, exponent int, valid bool) {
	parts := javaDecimal.FindStringSubmatch(strings.Map(asciiDigit, javaTrim(text)))
	if parts == nil || parts[2]+parts[3] == "" {
		return "", "", 0, false
	}
	power, err := strconv.ParseInt(parts[4], 10, 32)
	return parts[1], strings.TrimLeft(parts[2]+parts[3], "0"), int(power) - len(parts[3]), err == nil || parts[4] == ""
}

// asciiDigit maps the digits of other scripts, which Unicode lays out in runs of ten.
func asciiDigit(r rune) rune {
	for _, run := range unicode.Nd.R16 {
		if rune(run.Lo) <= r && r <= rune(run.Hi) {
			return '0' + (r-rune(run.Lo))%10
		}
	}
	return r
}

var textDecimal = Define(GoFunction{
	Name: "spark_text_decimal", Params: []Type{String, Int, Int}, Returns: String,
	Run: func(args []driver.Value) (any, error) {
		sign, digits, exponent, valid := ReadDecimal(args[0].(string))
		whole := len(digits) + exponent
		switch {
		case !valid || whole > maxDigits:
			return nil, nil
		case whole < -maxDigits:
			return "0", nil
		}
		exact, _ := new(big.Rat).SetString(fmt.Sprintf("%s0.%.80s0e%d", sign, digits, whole))
		return rounded(exact, args[1], args[2]), nil
	},
})

// NegateDecimal keeps 34 significant digits, rounded half to even, as Spark's unary minus does.
func (c *Call) NegateDecimal(e Expr) Expr {
	t := e.Type
	if t.Precision <= negatedDigits {
		return c.SQL(t, "-($1)", e)
	}
	return c.Let(e, func(e Expr) Expr {
		long := c.strictCast(c.Go(negatedText, c.SQL(String, "$1", e)), t)
		return c.SQL(t, "CASE WHEN abs(CAST($1 AS DOUBLE)) >= $2 THEN $3 ELSE -($1) END", e, DoubleOf(0.9*math.Pow10(negatedDigits-t.Scale)), long)
	})
}

const negatedDigits = 34

var negatedText = Define(GoFunction{
	Name: "spark_negated_decimal", Params: []Type{String}, Returns: String,
	Run: func(args []driver.Value) (any, error) {
		sign, digits, exponent, _ := ReadDecimal(args[0].(string)) // DuckDB wrote it
		kept := min(len(digits), negatedDigits)
		whole, _ := new(big.Int).SetString("0"+digits[:kept], 10)
		if rest := strings.TrimRight(digits[kept:], "0"); rest > "5" || rest == "5" && whole.Bit(0) == 1 {
			whole.Add(whole, big.NewInt(1))
		}
		if sign != "-" {
			whole.Neg(whole)
		}
		return fmt.Sprintf("%de%d", whole, exponent+len(digits)-kept), nil
	},
})
