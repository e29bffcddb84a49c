package jackson

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatext"
)

// SecondsMark goes before a timestamp that was given as a number of seconds.
const SecondsMark = "\x01"

// Converter fits JSON to a type, as from_json does. In its result every scalar is a string that
// casts to its type, except that binary is in hex and times are as they were written.
type Converter struct {
	// Malformed is set once a value did not fit.
	Malformed bool
}

// Document converts a whole text. What does not fit is NULL, or a struct of NULLs.
func (c *Converter) Document(text string, t contracts.Type) Value {
	if strings.Trim(text, " \t\r\n") == "" {
		return Value{}
	}
	v, valid := Parse(text, Leniency{SingleQuotes: true, NonNumbers: true})
	if v.Kind == Object && t.Kind == contracts.Array && t.Elem.Kind == contracts.Struct {
		v = Value{Kind: Array, Items: []Value{v}}
	}
	if valid && v.Kind != Null {
		if converted, fits := c.convert(v, t); fits {
			return converted
		}
	}
	c.Malformed = true
	if t.Kind == contracts.Struct {
		return c.record(Value{}, t)
	}
	return Value{}
}

// convert is false for a value that does not fit. That makes a struct's field NULL, but spoils a whole array or map.
func (c *Converter) convert(v Value, t contracts.Type) (Value, bool) {
	switch {
	case v.Kind == Null:
		return v, true
	case t.Kind == contracts.Struct && v.Kind == Object:
		return c.record(v, t), true
	case t.Kind == contracts.Array && v.Kind == Array, t.Kind == contracts.Map && v.Kind == Object:
		for i, item := range v.Items {
			converted, fits := c.convert(item, *t.Elem)
			if !fits {
				return Value{}, false
			}
			converted.Key = item.Key
			v.Items[i] = converted
		}
		return v, true
	}
	text, fits := scalar(v, t)
	return Value{Kind: String, Text: text}, fits
}

func (c *Converter) record(v Value, t contracts.Type) Value {
	fields := make([]Value, len(t.Fields))
	for _, member := range v.Items {
		at := slices.IndexFunc(t.Fields, func(field contracts.Column) bool { return field.Name == member.Key })
		if at < 0 {
			continue
		}
		if converted, fits := c.convert(member, t.Fields[at].Type); fits {
			fields[at] = converted
		} else {
			c.Malformed = true
		}
	}
	for i, field := range t.Fields {
		fields[i].Key = field.Name
	}
	return Value{Kind: Object, Items: fields}
}

func scalar(v Value, t contracts.Type) (string, bool) {
	number := v.Kind == Integer || v.Kind == Real
	switch {
	case t.Kind == contracts.String:
		return v.Plain(), true
	case t.Kind == contracts.Boolean:
		return v.Text, v.Kind == Bool
	case t.Kind == contracts.TinyInt: // Jackson takes 128 to 255 for bytes without a sign
		n, err := strconv.ParseInt(v.Text, 10, 16)
		return strconv.Itoa(int(int8(n))), v.Kind == Integer && err == nil && n >= math.MinInt8 && n <= math.MaxUint8
	case expr.IsIntegral(t):
		_, err := strconv.ParseInt(v.Text, 10, expr.Bits(t))
		return v.Text, v.Kind == Integer && err == nil
	case expr.IsFloating(t) && number:
		return FloatText(v.Text, t), true
	case expr.IsFloating(t):
		return nonNumbers[v.Text], v.Kind == String && nonNumbers[v.Text] != ""
	case t.Kind == contracts.Decimal && (number || v.Kind == String):
		return DecimalText(v.Text, t)
	case t.Kind == contracts.Binary && v.Kind == String:
		data, err := base64.StdEncoding.DecodeString(v.Text)
		return hex.EncodeToString(data), err == nil
	case t.Kind == contracts.Timestamp && v.Kind == Integer:
		_, err := strconv.ParseInt(v.Text, 10, 64)
		return SecondsMark + v.Text, err == nil
	}
	return v.Text, expr.IsDatetime(t) && v.Kind == String && v.Text != "" && !strings.HasPrefix(v.Text, SecondsMark)
}

// FloatText rounds a well-formed number to a float or a double.
func FloatText(number string, t contracts.Type) string {
	bits := 64
	if t.Kind == contracts.Float {
		bits = 32
	}
	x, _ := strconv.ParseFloat(number, bits) // infinite if too large
	return expr.JavaFloat(x, bits)
}

var decimalSyntax = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,9})?$`)

// DecimalText rounds a number, which may have commas, to a decimal type. It is false if that is too small.
func DecimalText(number string, t contracts.Type) (string, bool) {
	number = strings.ReplaceAll(number, ",", "")
	if !decimalSyntax.MatchString(number) {
		return "", false
	}
	digits := javatext.ParseDigits(number).Round(t.Scale, false)
	if digits.Point > t.Precision-t.Scale {
		return "", false
	}
	return digits.String(), true
}
