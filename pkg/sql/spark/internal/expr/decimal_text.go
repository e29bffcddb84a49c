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
)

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
	return c.SQL(to, "$1", c.GoInfallible(textDecimal, text, IntOf(to.Precision), IntOf(to.Scale)))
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
		negated := c.roundedText(c.Go(negatedText, c.SQL(String, "$1", e)), t)
		long := c.Exact(t, "coalesce($1, $2)", negated,
			c.Raise(t, "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
				"minus %s is outside the range of "+t.String(), e))
		return c.SQL(t, "CASE WHEN abs(CAST($1 AS DOUBLE)) >= $2 THEN $3 ELSE -($1) END", e,
			DoubleOf(0.9*math.Pow10(negatedDigits-t.Scale)), long)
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
