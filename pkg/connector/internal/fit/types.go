// Package fit decides whether a load's values arrive exactly in a table. A sink describes its columns
// as Types; Match turns them into conversions and rules, which DuckDB applies to each chunk.
package fit

import (
	"cmp"
	"fmt"
	"math/big"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// Class is a family of target types that take values in the same way.
type Class int

// The classes. A column of an Unsupported type can only be left to its default.
const (
	Unsupported Class = iota
	Boolean
	Exact // integers and decimals
	Float
	Double
	Text  // valid Unicode
	Bytes // text or binary
	Date
	Instant
	WallTime
	Array
	Map
	Struct
)

// Type is what a target column, or a part of one, can hold.
type Type struct {
	Name     string // in the target's own words
	Class    Class
	Nullable bool

	IsDecimal   bool      // an Exact type that is declared as a decimal, even if its scale is 0
	Unsized     bool      // a decimal that keeps any number as it is; the next three only say how it is read
	Min, Max    *big.Int  // of Exact, in units of the last digit
	Scale       int       // digits after the point, of a number or of seconds
	First, Last time.Time // of dates and times; a zero Last means no bounds
	Zone        string    // in which the target shows an Instant, and reads one from text; "" for the job's

	Raw     bool     // text must be encoded first, since a cast to these Bytes would read escapes in it
	Length  int      // the bytes that each value must have; 0 for any number
	Longest int      // the most characters that a text may have; 0 for any number
	Labels  []string // the only values allowed; nil for any
	Pattern string   // a regular expression that each value must match
	Parsed  string   // a DuckDB type from which each value must read back unchanged
	JSON    bool     // this Text also takes arrays, maps and structs, as JSON

	Limits []Limit // of a scalar, beyond those above

	Key, Elem *Type
	Fields    []Column // without names, they are matched by position
}

// Limit keeps some values out of a type.
type Limit struct {
	// Breaks is a DuckDB condition that is true of such a value, in which %[1]s stands for the converted value.
	Breaks string
	// Reason follows the word "which", after the type's name.
	Reason, Remedy string
}

// Column is a column of a table or a field of a struct.
type Column struct {
	Name       string
	Type       Type
	HasDefault bool
	Computed   bool // the table works it out, and takes no value for it
}

// UUIDPattern matches the one spelling of a UUID that every target reads alike.
const UUIDPattern = `[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`

// Integer is the type of whole numbers of that many bits.
func Integer(bits uint, signed bool) Type {
	one, lowest := big.NewInt(1), new(big.Int)
	if signed {
		bits--
		lowest.Neg(lowest.Lsh(one, bits))
	}
	highest := new(big.Int).Lsh(one, bits)
	return Type{Class: Exact, Min: lowest, Max: highest.Sub(highest, one)}
}

// Decimal is the type of numbers of that many digits, scale of them after the point.
func Decimal(precision, scale int) Type {
	highest := new(big.Int).Sub(powerOfTen(precision), big.NewInt(1))
	return Type{Class: Exact, Min: new(big.Int).Neg(highest), Max: highest, Scale: scale, IsDecimal: true}
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

var integerBits = map[contracts.Kind]uint{
	contracts.TinyInt: 8, contracts.SmallInt: 16, contracts.Int: 32, contracts.BigInt: 64,
}

// exactRange describes a source type that is an integer or a decimal.
func exactRange(t contracts.Type) (_ Type, exact bool) {
	if bits, integer := integerBits[t.Kind]; integer {
		return Integer(bits, true), true
	}
	return Decimal(t.Precision, t.Scale), t.Kind == contracts.Decimal
}

// Spark is the type under which a query's answer shows values of t, given as the target's own text.
func (t Type) Spark() contracts.Type {
	kinds := map[Class]contracts.Kind{
		Boolean: contracts.Boolean, Float: contracts.Float, Double: contracts.Double,
		Date: contracts.Date, Instant: contracts.Timestamp, WallTime: contracts.TimestampNTZ,
	}
	if kind, found := kinds[t.Class]; found {
		return contracts.Of(kind)
	}
	if t.Class != Exact {
		return contracts.Of(contracts.String)
	}
	for _, kind := range []contracts.Kind{contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt} {
		if !t.IsDecimal && t.Max.BitLen() < int(integerBits[kind]) {
			return contracts.Of(kind)
		}
	}
	if digits := len(t.Max.String()); digits <= contracts.MaxPrecision {
		return contracts.DecimalOf(digits, t.Scale)
	}
	return contracts.Of(contracts.String)
}

// Nested reports whether t is an array, a map or a struct.
func (t Type) Nested() bool { return t.Class == Array || t.Class == Map || t.Class == Struct }

// Holder is the type that holds the values of t when they are read. What Spark has no type for becomes text.
func (t Type) Holder() contracts.Type {
	switch {
	case t.Class == Array:
		return contracts.ArrayOf(t.Elem.Holder())
	case t.Class == Map:
		return contracts.MapOf(t.Key.Holder(), t.Elem.Holder())
	case t.Class == Struct:
		fields := make(contracts.Schema, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = contracts.Column{Name: cmp.Or(field.Name, fmt.Sprintf("_%d", i+1)), Type: field.Type.Holder()}
		}
		return contracts.StructOf(fields...)
	case t.Raw:
		return contracts.Of(contracts.Binary)
	default:
		return t.Spark()
	}
}
