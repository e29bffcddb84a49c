package expr

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Assignment says how a value is stored in a column.
type Assignment struct {
	// Path names the column, or the field within it.
	Path string
	// ByName matches the fields of structs by their names, and not by their positions.
	ByName bool
	// ElementsByName does that only inside arrays and maps, as Spark does for an INSERT with a list of columns.
	ElementsByName bool
	// FillsFields gives NULL to the fields that a struct lacks, where they are matched by name.
	FillsFields bool
	// AnyCast makes the ANSI policy take all that CAST does, such as a string for a number.
	AnyCast bool
}

// Assign converts a value for a column of a table, by the store assignment policy.
func (c *Call) Assign(e Expr, to Type, how Assignment) Expr {
	from := e.Type
	how.ByName = how.ByName || how.ElementsByName && from.Kind != contracts.Struct
	switch {
	case from.Equal(to):
		return e
	case from.Kind == contracts.Struct && to.Kind == contracts.Struct:
		return c.assignStruct(e, to, how)
	case from.Kind == contracts.Array && to.Kind == contracts.Array:
		return c.Each(e, func(element, _ Expr) Expr { return c.Assign(element, *to.Elem, how) })
	case from.Kind == contracts.Map && to.Kind == contracts.Map:
		return c.Let(e, func(m Expr) Expr {
			keys := c.Assign(c.MapKeys(m), contracts.ArrayOf(*to.Key), how)
			values := c.Assign(c.MapValues(m), contracts.ArrayOf(*to.Elem), how)
			return c.SQL(to, "map($1, $2)", keys, values)
		})
	case c.StoreAssignment == LegacyPolicy:
		return c.WithANSI(false, func() Expr { return c.Cast(e, to) })
	case !c.policyAllows(from, to) && (!how.AnyCast || c.StoreAssignment == StrictPolicy):
		c.Refuse("[INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST] the column %s is %s and its value is %s; add a CAST",
			how.Path, to, from)
	}
	return c.WithANSI(true, func() Expr {
		if !IsNumeric(from) || !IsIntegral(to) && to.Kind != contracts.Decimal || alwaysFits(to, from) {
			return c.Cast(e, to)
		}
		return c.fitNumber(e, to, how.Path)
	})
}

func (c *Call) policyAllows(from, to Type) bool {
	if c.StoreAssignment == StrictPolicy {
		return from.Kind != contracts.Void && CanUpCast(from, to)
	}
	return CanStore(from, to)
}

// fitNumber casts a number to an exact type, and fails with the column's name if it does not fit.
func (c *Call) fitNumber(e Expr, to Type, path string) Expr {
	return c.Let(e, func(e Expr) Expr {
		present := "$1 IS NOT NULL"
		if IsFloating(e.Type) && to.Kind == contracts.Decimal { // NaN and the infinities become NULL
			present = "isfinite($1)"
		}
		overflow := c.Raise(to, "CAST_OVERFLOW_IN_TABLE_INSERT", "%s does not fit the column %s, which is "+to.String()+
			"; widen the column, or use try_cast for NULL instead", e, StringOf(path))
		return c.Exact(to, "coalesce($2, CASE WHEN "+present+" THEN $3 END)", e, c.Try().Cast(e, to), overflow)
	})
}

func (c *Call) assignStruct(e Expr, to Type, how Assignment) Expr {
	given := e.Type.Fields
	sources := make([]int, len(to.Fields))
	for i, field := range to.Fields {
		sources[i] = i
		if how.ByName {
			sources[i] = given.Index(field.Name)
		}
		if sources[i] < 0 && !how.FillsFields || sources[i] >= len(given) {
			c.Refuse("[INCOMPATIBLE_DATA_FOR_TABLE.STRUCT_MISSING_FIELDS] the value for %s has no field for %s",
				how.Path, field.Name)
		}
	}
	isExtra := func(field contracts.Column) bool { return how.ByName && to.Fields.Index(field.Name) < 0 }
	if len(given) > len(to.Fields) || slices.ContainsFunc(given, isExtra) {
		c.Refuse("[INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_STRUCT_FIELDS] the value for %s has the fields %s, "+
			"and the column only %s", how.Path, strings.Join(given.Names(), ", "), strings.Join(to.Fields.Names(), ", "))
	}
	return c.IfPresent([]Expr{e}, func(record []Expr) Expr {
		values := make([]Expr, len(to.Fields))
		for i, field := range to.Fields {
			if sources[i] < 0 {
				values[i] = Null(field.Type)
				continue
			}
			inner := how
			inner.Path += "." + field.Name
			values[i] = c.Assign(FieldOf(record[0], sources[i]), field.Type, inner)
		}
		return c.StructOf(to.Fields.Names(), values)
	})
}

// partsPass applies a test to the parts of two nested types of one shape.
func partsPass(from, to Type, test func(from, to Type) bool) bool {
	return from.Kind == to.Kind && (from.Key == nil || test(*from.Key, *to.Key)) &&
		(from.Elem == nil || test(*from.Elem, *to.Elem)) &&
		slices.EqualFunc(from.Fields, to.Fields, func(a, b contracts.Column) bool { return test(a.Type, b.Type) })
}

// CanStore reports whether the ANSI policy lets a value of one type be stored as another.
func CanStore(from, to Type) bool {
	switch {
	case from.Kind == contracts.Void:
		return true
	case IsNested(from):
		return partsPass(from, to, CanStore)
	default:
		return from.Kind == to.Kind || isAtomic(from) && IsText(to) || IsNumeric(from) && IsNumeric(to) ||
			IsDatetime(from) && IsDatetime(to)
	}
}

// CanUpCast reports whether Spark takes a cast to lose nothing.
func CanUpCast(from, to Type) bool {
	switch {
	case from.Kind == contracts.Void, from.Equal(to):
		return true
	case IsNested(from):
		return partsPass(from, to, CanUpCast)
	case to.Kind == contracts.Decimal:
		exact := IsIntegral(from) || from.Kind == contracts.Decimal
		return exact && holdsDigits(to, DecimalFor(from))
	case from.Kind == contracts.Decimal && IsIntegral(to):
		return from.Scale == 0 && from.Precision < DecimalFor(to).Precision
	case rank(from) >= 0 && rank(to) >= 0:
		return rank(from) < rank(to)
	case IsDatetime(from) && IsDatetime(to):
		return to.Kind != contracts.Date
	default:
		return IsText(to) || IsInterval(from) && from.Kind == to.Kind ||
			Is(from, contracts.Timestamp, contracts.BigInt) && Is(to, contracts.Timestamp, contracts.BigInt)
	}
}

func holdsDigits(wide, narrow Type) bool {
	return wide.Scale >= narrow.Scale && wide.Precision-wide.Scale >= narrow.Precision-narrow.Scale
}
