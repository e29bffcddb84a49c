// Package jsontypes fits JSON values to Spark's types, and infers those types from JSON.
package jsontypes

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
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/jackson"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatext"
)

// SecondsMark goes before a timestamp that was given as a number of seconds.
const SecondsMark = "\x01"

// Converter fits JSON to a type, as from_json does. In its result every scalar is a string that
// casts to its type, except that binary is in hex and times are as they were written.
type Converter struct {
	Leniency jackson.Leniency
	// Malformed is set once a value did not fit.
	Malformed bool
}

// Document converts a whole text. What does not fit is NULL, or a struct of NULLs.
func (c *Converter) Document(text string, t contracts.Type) jackson.Value {
	if strings.Trim(text, " \t\r\n") == "" {
		return jackson.Value{}
	}
	v, valid := jackson.Parse(text, c.Leniency)
	if v.Kind == jackson.Object && t.Kind == contracts.Array && t.Elem.Kind == contracts.Struct {
		v = jackson.Value{Kind: jackson.Array, Items: []jackson.Value{v}}
	}
	if valid && (v.Kind != jackson.Null || t.Kind == contracts.Variant) {
		if converted, fits := c.convert(v, t); fits {
			return converted
		}
	}
	c.Malformed = true
	if t.Kind == contracts.Struct {
		return c.record(jackson.Value{}, t)
	}
	return jackson.Value{}
}

// convert is false for a value that does not fit. That makes a struct's field NULL, but spoils a whole array or map.
func (c *Converter) convert(v jackson.Value, t contracts.Type) (jackson.Value, bool) {
	switch {
	case t.Kind == contracts.Variant:
		text, valid := v.Variant()
		return jackson.Value{Kind: jackson.String, Text: text}, valid
	case v.Kind == jackson.Null:
		return v, true
	case t.Kind == contracts.Struct && v.Kind == jackson.Object:
		return c.record(v, t), true
	case t.Kind == contracts.Array && v.Kind == jackson.Array, t.Kind == contracts.Map && v.Kind == jackson.Object:
		for i, item := range v.Items {
			converted, fits := c.convert(item, *t.Elem)
			if !fits {
				return jackson.Value{}, false
			}
			converted.Key = item.Key
			v.Items[i] = converted
		}
		return v, true
	}
	text, fits := scalar(v, t)
	return jackson.Value{Kind: jackson.String, Text: text}, fits
}

func (c *Converter) record(v jackson.Value, t contracts.Type) jackson.Value {
	fields := make([]jackson.Value, len(t.Fields))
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
	return jackson.Value{Kind: jackson.Object, Items: fields}
}

func scalar(v jackson.Value, t contracts.Type) (string, bool) {
	number := v.Kind == jackson.Integer || v.Kind == jackson.Real
	switch {
	case t.Kind == contracts.String:
		return v.Plain(), true
	case expr.IsInterval(t) || t.Kind == contracts.CalendarInterval:
		return v.Text, v.Kind == jackson.String
	case t.Kind == contracts.Boolean:
		return v.Text, v.Kind == jackson.Bool
	case t.Kind == contracts.TinyInt: // Jackson takes 128 to 255 for bytes without a sign
		n, err := strconv.ParseInt(v.Text, 10, 16)
		return strconv.Itoa(int(int8(n))), v.Kind == jackson.Integer && err == nil && n >= math.MinInt8 &&
			n <= math.MaxUint8
	case expr.IsIntegral(t):
		_, err := strconv.ParseInt(v.Text, 10, expr.Bits(t))
		return v.Text, v.Kind == jackson.Integer && err == nil
	case expr.IsFloating(t) && number:
		return FloatText(v.Text, t), true
	case expr.IsFloating(t):
		return jackson.NonNumbers[v.Text], v.Kind == jackson.String && jackson.NonNumbers[v.Text] != ""
	case t.Kind == contracts.Decimal && (number || v.Kind == jackson.String):
		return DecimalText(v.Text, t)
	case t.Kind == contracts.Binary && v.Kind == jackson.String:
		data, err := base64.StdEncoding.DecodeString(v.Text)
		return hex.EncodeToString(data), err == nil
	case t.Kind == contracts.Timestamp && v.Kind == jackson.Integer:
		_, err := strconv.ParseInt(v.Text, 10, 64)
		return SecondsMark + v.Text, err == nil
	}
	return v.Text, expr.IsDatetime(t) && v.Kind == jackson.String && v.Text != "" &&
		!strings.HasPrefix(v.Text, SecondsMark)
}

// FloatText rounds a well-formed number to a float or a double.
func FloatText(number string, t contracts.Type) string {
	bits := 64
	if t.Kind == contracts.Float {
		bits = 32
	}
	x, _ := strconv.ParseFloat(number, bits) // infinite if too large
	return javatext.FormatFloat(x, bits)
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
