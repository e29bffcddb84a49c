package expr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Coerce applies Spark's implicit cast of an argument to the type or family that a parameter wants.
func (c *Call) Coerce(e Expr, want Type) Expr {
	if (e.Lambda != nil) != (want.Kind == AnyLambda.Kind) {
		c.Refuse("[INVALID_LAMBDA_FUNCTION_CALL] %s needs %s here", c.Function, describe(want))
	}
	if e.Lambda != nil {
		return e
	}
	target, possible := c.Implicit(e.Type, want)
	if !possible {
		c.Refuse("[DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE] %s needs %s, but %s is %s; add a CAST",
			c.Function, describe(want), e.Name, e.Type)
	}
	return c.Cast(e, target)
}

func describe(want Type) string {
	if want.Kind != oneOf {
		return want.String()
	}
	choices := make([]string, len(want.Fields))
	for i, choice := range want.Fields {
		choices[i] = describe(choice.Type)
	}
	return strings.Join(choices, " or ")
}

// Accepts reports whether a type is the wanted one, or of the wanted family, with no cast.
func Accepts(want, t Type) bool {
	switch want.Kind {
	case Any.Kind:
		return true
	case AnyNumber.Kind:
		return IsNumeric(t)
	case AnyInteger.Kind:
		return IsIntegral(t)
	case AnyDecimal.Kind:
		return t.Kind == contracts.Decimal
	case AnyTimestamp.Kind:
		return Is(t, contracts.Timestamp, contracts.TimestampNTZ)
	case AnyArray.Kind:
		return t.Kind == contracts.Array
	case AnyMap.Kind:
		return t.Kind == contracts.Map
	case AnyStruct.Kind:
		return t.Kind == contracts.Struct
	case contracts.YearMonthInterval, contracts.DayTimeInterval:
		return t.Kind == want.Kind
	case oneOf:
		return slices.ContainsFunc(want.Fields, func(choice contracts.Column) bool { return Accepts(choice.Type, t) })
	default:
		return want.Equal(t)
	}
}

// Implicit finds the type that an argument is cast to for a parameter.
func (c *Call) Implicit(from, want Type) (Type, bool) {
	if Accepts(want, from) {
		return from, true
	}
	null, text := from.Kind == contracts.Void, from.Kind == contracts.String
	switch want.Kind {
	case oneOf:
		for _, choice := range want.Fields {
			if target, possible := c.Implicit(from, choice.Type); possible {
				return target, true
			}
		}
		return from, false
	case AnyNumber.Kind:
		return Double, null || text
	case AnyInteger.Kind:
		return Int, null
	case AnyDecimal.Kind:
		if IsNumeric(from) {
			return DecimalFor(from), true
		}
		return contracts.DecimalOf(contracts.MaxPrecision, 18), null || text
	case AnyTimestamp.Kind:
		return Timestamp, null || text || IsDatetime(from)
	case AnyArray.Kind:
		return contracts.ArrayOf(Void), null
	case AnyMap.Kind:
		return contracts.MapOf(Void, Void), null
	case AnyStruct.Kind:
		return from, false
	case contracts.Array:
		if from.Kind == contracts.Array {
			elem, possible := c.Implicit(*from.Elem, *want.Elem)
			return contracts.ArrayOf(elem), possible
		}
	}
	switch {
	case text && c.ANSI:
		return want, isAtomic(want)
	case text:
		return want, IsNumeric(want) || IsDatetime(want) || want.Kind == contracts.Binary
	}
	return want, null || IsNumeric(from) && IsNumeric(want) || IsDatetime(from) && IsDatetime(want) ||
		isAtomic(from) && want.Kind == contracts.String
}

// Unify casts the expressions to their widest common type, as CASE, coalesce and array do.
func (c *Call) Unify(exprs ...Expr) []Expr {
	common, found := c.Wider(Types(exprs)...)
	if !found {
		c.RefuseMixed(exprs)
	}
	return c.CastAll(exprs, common)
}

// mixedTypeClasses has the clauses whose error class for mixed types is not the usual one.
var mixedTypeClasses = map[string]string{
	"VALUES":  "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
	"UNPIVOT": "UNPIVOT_VALUE_DATA_TYPE_MISMATCH",
}

// RefuseMixed refuses expressions that have no common type.
func (c *Call) RefuseMixed(exprs []Expr) {
	var names []string
	for _, e := range exprs {
		if name := e.Type.String(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	class := cmp.Or(mixedTypeClasses[c.Function], "DATATYPE_MISMATCH.DATA_DIFF_TYPES")
	c.Refuse("[%s] %s needs values of one type, but has %s; add a CAST", class,
		c.Function, strings.Join(names, " and "))
}

// CastAll casts each expression to the type.
func (c *Call) CastAll(exprs []Expr, to Type) []Expr {
	cast := make([]Expr, len(exprs))
	for i, e := range exprs {
		cast[i] = c.Cast(e, to)
	}
	return cast
}

// Wider is Spark's findWiderCommonType. It is void for no types.
func (c *Call) Wider(types ...Type) (Type, bool) {
	if !c.ANSI { // a string meets the others first, since two of those may have nothing else in common
		if i := slices.IndexFunc(types, isTextual); i > 0 {
			types = append([]Type{types[i]}, types...)
		}
	}
	return fold(types, c.wider)
}

func isTextual(t Type) bool {
	return t.Kind == contracts.String || t.Kind == contracts.Array && isTextual(*t.Elem)
}

// WiderWithoutStrings is Wider where a string meets only a string, as in greatest.
func (c *Call) WiderWithoutStrings(types ...Type) (Type, bool) {
	return fold(types, c.widerWithoutStrings)
}

// Tightest is Spark's findTightestCommonType: a common type that loses no digits.
func (c *Call) Tightest(a, b Type) (Type, bool) {
	switch {
	case a.Equal(b) || b.Kind == contracts.Void:
		return a, true
	case a.Kind == contracts.Void:
		return b, true
	case IsIntegral(a) && b.Kind == contracts.Decimal:
		return b, b.Precision-b.Scale >= DecimalFor(a).Precision
	case a.Kind == contracts.Decimal && IsIntegral(b):
		return c.Tightest(b, a)
	case rank(a) >= 0 && rank(b) >= 0:
		wider := contracts.Of(numericOrder[max(rank(a), rank(b))])
		if c.ANSI && wider.Kind == contracts.Float {
			return Double, true
		}
		return wider, true
	case IsDatetime(a) && IsDatetime(b):
		if a.Kind == contracts.Timestamp || b.Kind == contracts.Timestamp {
			return Timestamp, true
		}
		return TimestampNTZ, true
	case IsInterval(a) && a.Kind == b.Kind:
		return contracts.IntervalOf(min(a.From, b.From), max(a.To, b.To)), true
	}
	return commonNested(a, b, c.Tightest)
}

type commonFunc func(a, b Type) (Type, bool)

func fold(types []Type, common commonFunc) (Type, bool) {
	result, found := Void, true
	for _, t := range types {
		result, found = common(result, t)
		if !found {
			break
		}
	}
	return result, found
}

func (c *Call) widerWithoutStrings(a, b Type) (Type, bool) {
	if t, found := c.Tightest(a, b); found {
		return t, true
	}
	if !IsNumeric(a) || !IsNumeric(b) {
		return commonNested(a, b, c.widerWithoutStrings)
	}
	if IsFloating(a) || IsFloating(b) {
		return Double, true
	}
	a = DecimalFor(a)
	b = DecimalFor(b)
	whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
	scale := min(max(a.Scale, b.Scale), contracts.MaxPrecision-whole)
	return contracts.DecimalOf(whole+scale, scale), true
}

func (c *Call) wider(a, b Type) (Type, bool) {
	if IsNested(a) && IsNested(b) {
		return commonNested(a, b, c.wider)
	}
	if t, found := c.widerWithoutStrings(a, b); found {
		return t, true
	}
	if b.Kind == contracts.String {
		a, b = b, a
	}
	switch {
	case a.Kind != contracts.String || !isAtomic(b) || b.Kind == contracts.CollatedString:
		return a, false
	case !c.ANSI:
		return String, !Is(b, contracts.Boolean, contracts.Binary)
	case IsIntegral(b):
		return BigInt, true
	case IsNumeric(b):
		return Double, true
	default:
		return b, !IsInterval(b)
	}
}

func commonNested(a, b Type, common commonFunc) (Type, bool) {
	if a.Kind != b.Kind || !IsNested(a) || len(a.Fields) != len(b.Fields) {
		return a, false
	}
	if a.Kind == contracts.Struct {
		fields := slices.Clone(a.Fields)
		for i, other := range b.Fields {
			var found bool
			fields[i].Type, found = common(fields[i].Type, other.Type)
			if !found || !strings.EqualFold(fields[i].Name, other.Name) {
				return a, false
			}
		}
		return contracts.StructOf(fields...), true
	}
	elem, found := common(*a.Elem, *b.Elem)
	if a.Kind == contracts.Array {
		return contracts.ArrayOf(elem), found
	}
	key, keyFound := common(*a.Key, *b.Key)
	return contracts.MapOf(key, elem), found && keyFound && !castMayGiveNull(*a.Key, key) &&
		!castMayGiveNull(*b.Key, key)
}

// castMayGiveNull rules out the widening casts that could put NULL in a map's key.
func castMayGiveNull(from, to Type) bool {
	return from.Kind == contracts.String && !Is(to, contracts.String, contracts.Binary)
}
