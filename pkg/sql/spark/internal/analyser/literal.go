package analyser

import (
	"encoding/hex"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/java/javatext"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

func literal(c *expr.Call, node *syntax.Literal) expr.Expr {
	switch node.Kind {
	case contracts.Void:
		return expr.Null(expr.Void)
	case contracts.Boolean:
		return expr.BoolOf(node.Text == "true")
	case contracts.String:
		return expr.StringOf(node.Text)
	case contracts.Float, contracts.Double:
		value, _ := binaryNumber(contracts.Of(node.Kind), node.Text) // The text was made from a value of that type.
		return value
	case contracts.Binary:
		data, err := hex.DecodeString(strings.Repeat("0", len(node.Text)%2) + node.Text)
		if err != nil {
			node.Refuse("[INVALID_TYPED_LITERAL] X'…' holds hexadecimal digits only")
		}
		return expr.BinaryOf(data)
	}
	return timeLiteral(c, contracts.Of(node.Kind), node.Text)
}

func timeLiteral(c *expr.Call, t expr.Type, text string) expr.Expr {
	word := strings.ToUpper(t.String())
	text = c.SpecialTime(text, t)
	value, valid := c.TimeLiteral(text, t)
	if !valid {
		c.Refuse("[INVALID_TYPED_LITERAL] %.60q is not a %s; write it as in 2024-01-31 10:00:00", text, word)
	}
	value.Name = word + " '" + c.TimeText(text, t) + "'"
	return value
}

var suffixTypes = map[string]expr.Type{
	"Y": expr.TinyInt, "S": expr.SmallInt, "L": expr.BigInt, "F": expr.Float, "D": expr.Double,
}

func number(node *syntax.Number) expr.Expr {
	text := strings.ToUpper(node.Text)
	digits := strings.TrimRight(text, "BDFLSY")
	suffix := text[len(digits):]
	if suffix == "" && strings.Contains(digits, "E") {
		suffix = "D"
	}
	if t, typed := suffixTypes[suffix]; typed {
		value, fits := binaryNumber(t, digits)
		if !fits {
			node.Refuse("[INVALID_NUMERIC_LITERAL_RANGE] %.60s is outside the range of %s", node.Text, t)
		}
		return value
	}
	for _, t := range []expr.Type{expr.Int, expr.BigInt} {
		if value, fits := binaryNumber(t, digits); fits && suffix == "" {
			return value
		}
	}
	return decimalNumber(node.Span, digits)
}

func binaryNumber(t expr.Type, text string) (expr.Expr, bool) {
	if expr.IsFloating(t) {
		bits := map[contracts.Kind]int{contracts.Float: 32, contracts.Double: 64}[t.Kind]
		f, err := strconv.ParseFloat(text, bits)
		return expr.Constant(t, javatext.FormatFloat(f, bits)), err == nil
	}
	n, err := strconv.ParseInt(text, 10, expr.Bits(t))
	if t.Kind == contracts.Int {
		return expr.IntOf(int(n)), err == nil
	}
	return expr.Constant(t, strconv.FormatInt(n, 10)), err == nil
}

func decimalNumber(at syntax.Span, text string) expr.Expr {
	sign, digits, exponent, valid := javatext.ReadDecimal(text)
	scale := max(-exponent, 0)
	precision := max(max(len(digits), 1)+max(exponent, 0), scale)
	if !valid || precision > contracts.MaxPrecision {
		at.Refuse("[DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION] a decimal has at most %d digits; add D for a double",
			contracts.MaxPrecision)
	}
	exact, _ := new(big.Rat).SetString(sign + "0" + digits + ".0e" + strconv.Itoa(exponent)) // ReadDecimal checked it
	value := expr.Constant(contracts.DecimalOf(precision, scale), exact.FloatString(scale))
	value.Name = expr.JavaDecimal(value.Name)
	return value
}

// param is the literal that has a parameter's value.
func (a *analyser) param(node *syntax.Param) expr.Expr {
	if argument := a.arguments[node.Name]; argument != nil {
		defer func(arguments map[string]syntax.Expr) { a.arguments = arguments }(a.arguments)
		a.arguments = nil
		return a.scopeOver(relation{}, nil, "an argument").expr(argument)
	}
	param, known := a.params[node.Name]
	if !known {
		node.Refuse("[UNBOUND_SQL_PARAMETER] unknown parameter %q%s", node.Name,
			suggest.Hint(node.Name, slices.Sorted(maps.Keys(a.params))))
	}
	if param.Type.Kind == contracts.Array {
		return a.scopeOver(relation{}, nil, "a list").expr(node.Array(contracts.Param(param)))
	}
	c := a.At(node.Span, ":"+node.Name)
	if expr.IsDatetime(param.Type) {
		return timeLiteral(c, param.Type, param.Text)
	}
	value := c.Try().Cast(expr.StringOf(param.Text), param.Type)
	if !expr.IsNumeric(param.Type) && param.Type.Kind != contracts.Boolean {
		return value
	}
	constant := c.Constant(c.Cast(value, expr.String), "the value")
	switch {
	case constant.Null:
		node.Refuse("[CAST_INVALID_INPUT] the value of :%s is not a valid %s", node.Name, param.Type)
	case param.Type.Kind == contracts.Decimal:
		return decimalNumber(node.Span, constant.Text)
	}
	return expr.Constant(param.Type, constant.Text)
}
