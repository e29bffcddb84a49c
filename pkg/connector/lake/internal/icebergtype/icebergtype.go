// Package icebergtype converts between Iceberg's types and values that are not nested and those of package tablelog.
package icebergtype

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// The values of Field.Stored, besides fixed[N]. Both are strings to Millrace.
const (
	UUID = "uuid"
	Time = "time"
)

// same has the types that Iceberg and Millrace share.
var same = map[contracts.Kind]ice.Type{
	contracts.Boolean: ice.BooleanType{}, contracts.Int: ice.Int32Type{}, contracts.BigInt: ice.Int64Type{},
	contracts.Float: ice.Float32Type{}, contracts.Double: ice.Float64Type{}, contracts.Date: ice.DateType{},
	contracts.Timestamp: ice.TimestampTzType{}, contracts.TimestampNTZ: ice.TimestampType{},
	contracts.String: ice.StringType{}, contracts.Binary: ice.BinaryType{},
}

// Of returns the type in which Iceberg stores a field.
func Of(field tablelog.Field) (ice.Type, error) {
	var length int
	_, notFixed := fmt.Sscanf(field.Stored, "fixed[%d]", &length)
	switch kind := field.Type.Kind; {
	case kind == contracts.String && field.Stored == UUID:
		return ice.UUIDType{}, nil
	case kind == contracts.String && field.Stored == Time:
		return ice.TimeType{}, nil
	case kind == contracts.Binary && notFixed == nil:
		return ice.FixedTypeOf(length), nil
	case kind == contracts.TinyInt, kind == contracts.SmallInt:
		return ice.Int32Type{}, nil
	case kind == contracts.Decimal:
		return ice.DecimalTypeOf(field.Type.Precision, field.Type.Scale), nil
	case same[kind] != nil:
		return same[kind], nil
	default:
		return nil, fmt.Errorf("an Iceberg table has no type for %s", field.Type)
	}
}

// Field returns a field without a name that holds the type's values exactly, and reports whether there is one.
func Field(t ice.Type) (tablelog.Field, bool) {
	switch t := t.(type) {
	case ice.UUIDType, ice.TimeType:
		return tablelog.Field{Type: contracts.Of(contracts.String), Stored: t.String()}, true
	case ice.FixedType:
		return tablelog.Field{Type: contracts.Of(contracts.Binary), Stored: t.String()}, true
	case ice.DecimalType:
		return tablelog.Field{Type: contracts.DecimalOf(t.Precision(), t.Scale())}, true
	case ice.UnknownType:
		return tablelog.Field{Type: contracts.Of(contracts.Void)}, true
	}
	for kind, shared := range same {
		if shared.Equals(t) {
			return tablelog.Field{Type: contracts.Of(kind)}, true
		}
	}
	return tablelog.Field{}, false
}

// Literal reads a tablelog.Value that is not NULL.
func Literal(t ice.Type, text string) (ice.Literal, error) {
	literal, err := parse(t, text)
	if err != nil {
		return nil, fmt.Errorf("%.100q is not a value of the type %s", text, t)
	}
	return literal, nil
}

func parse(t ice.Type, text string) (ice.Literal, error) {
	switch t := t.(type) {
	case ice.Int32Type:
		number, err := strconv.ParseInt(text, 10, 32)
		return ice.Int32Literal(number), err
	case ice.DateType:
		days, err := strconv.ParseInt(text, 10, 32)
		return ice.DateLiteral(days), err
	case ice.TimestampType, ice.TimestampTzType:
		micros, err := strconv.ParseInt(text, 10, 64)
		return ice.TimestampLiteral(micros), err
	case ice.Float32Type, ice.Float64Type:
		return ice.StringLiteral(strings.Replace(text, "-nan", "nan", 1)).To(t)
	case ice.DecimalType:
		unscaled, err := decimal128.FromString(text, int32(t.Precision()), int32(t.Scale()))
		return ice.DecimalLiteral{Val: unscaled, Scale: t.Scale()}, err
	case ice.BinaryType:
		bytes, err := hex.DecodeString(text)
		return ice.BinaryLiteral(bytes), err
	case ice.FixedType:
		bytes, err := hex.DecodeString(text)
		if err != nil {
			return nil, err
		}
		return ice.StringLiteral(bytes).To(t)
	default:
		return ice.StringLiteral(text).To(t)
	}
}

// Value is the reverse of Literal. It takes nil for NULL.
func Value(literal ice.Literal) tablelog.Value {
	switch v := literal.(type) {
	case nil:
		return nil
	case ice.DateLiteral:
		return new(strconv.Itoa(int(v)))
	case ice.TimestampLiteral:
		return new(strconv.FormatInt(int64(v), 10))
	case ice.TimeLiteral:
		return new(time.UnixMicro(int64(v)).UTC().Format("15:04:05.999999"))
	case ice.Float32Literal:
		return new(floatText(float64(v), 32))
	case ice.Float64Literal:
		return new(floatText(float64(v), 64))
	case ice.DecimalLiteral:
		return new(decimalText(v))
	case ice.BinaryLiteral:
		return new(hex.EncodeToString(v))
	case ice.FixedLiteral:
		return new(hex.EncodeToString(v))
	default:
		return new(literal.String())
	}
}

func decimalText(v ice.DecimalLiteral) string {
	digits, negative := strings.CutPrefix(v.Val.BigInt().String(), "-")
	if v.Scale > 0 {
		digits = strings.Repeat("0", max(v.Scale+1-len(digits), 0)) + digits
		digits = digits[:len(digits)-v.Scale] + "." + digits[len(digits)-v.Scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// floatText prints as DuckDB does.
func floatText(number float64, bits int) string {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(number), "+"))
	}
	scientific := strconv.FormatFloat(number, 'e', -1, bits)
	_, power, _ := strings.Cut(scientific, "e")
	exponent, _ := strconv.Atoi(power)
	if exponent < -4 || exponent >= 16 {
		return scientific
	}
	text := strconv.FormatFloat(number, 'f', -1, bits)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
