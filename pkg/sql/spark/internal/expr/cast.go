package expr

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Cast is Spark's CAST in the call's mode; c.Try().Cast is try_cast.
func (c *Call) Cast(e Expr, to Type) Expr {
	if e.Type.Equal(to) {
		return e
	}
	if cast, isPlain := c.plainCast(e, to); isPlain {
		return cast
	}
	// The cast's own traits are kept apart, so that the result says whether it can fail.
	inner := *c
	inner.Traits = &Traits{Volatile: c.Traits.Volatile}
	cast := inner.convert(e, to)
	cast.Type = to
	cast.Name = e.Name
	cast.Field = e.Field
	cast.Stored = nil
	cast.Presence = CastPresence(e, to)
	c.noteCast(e, cast)
	cast.Foldable = e.Foldable
	cast.Constants = e.FoldedConstants()
	cast.Fallible = e.Fallible || inner.Traits.Fallible
	cast = c.Precomputed(cast)
	c.Traits.Fallible = c.Traits.Fallible || inner.Traits.Fallible && cast.Fallible
	return cast
}

// StrictCast is Cast with ANSI's checks, whatever the settings say.
func (c *Call) StrictCast(e Expr, to Type) Expr {
	return c.WithANSI(true, func() Expr { return c.Cast(e, to) })
}

func (c *Call) convert(e Expr, to Type) Expr {
	switch from := e.Type; {
	case from.Kind == contracts.Void && e.Literal != nil:
		return Null(to)
	case from.Kind == contracts.Void: // It may be raise_error, or a column that a subquery makes with it.
		return c.SQL(to, "$1", e)
	case from.Kind == contracts.CollatedString:
		return c.Cast(e.As(String), to)
	case to.Kind == contracts.CollatedString:
		return c.Cast(e, String)
	case from.Kind == contracts.Variant:
		return c.CastVariant(e, to)
	case to.Kind == contracts.Variant:
		if Contains(from, contracts.Struct, contracts.Map) {
			c.refuseCast(e, to)
		}
		return c.ToVariant(e)
	case IsInterval(from) || IsInterval(to) || from.Kind == contracts.CalendarInterval ||
		to.Kind == contracts.CalendarInterval:
		return c.castInterval(e, to)
	case to.Kind == contracts.String:
		return c.toText(e)
	case IsNested(from) && from.Kind == to.Kind && len(from.Fields) == len(to.Fields):
		return c.castNested(e, to)
	case from.Kind == contracts.String && isAtomic(to):
		return c.fromText(e, to)
	case IsNumeric(from) && IsNumeric(to):
		return c.castNumber(e, to)
	case IsDatetime(from) && IsDatetime(to):
		return c.castDatetime(e, to)
	case from.Kind == contracts.Boolean && IsNumeric(to):
		return c.Cast(c.SQL(TinyInt, "$1", e), to)
	case IsNumeric(from) && to.Kind == contracts.Boolean:
		return c.Exact(to, "$1 <> 0", e)
	case from.Kind == contracts.Timestamp && IsNumeric(to):
		return c.timestampToNumber(e, to)
	case IsNumeric(from) && to.Kind == contracts.Timestamp:
		return c.numberToTimestamp(e)
	case !c.Checked() && isLegacyCast(from, to):
		return c.legacyCast(e, to)
	}
	return c.refuseCast(e, to)
}

func (c *Call) refuseCast(e Expr, to Type) Expr {
	class := "CAST_WITHOUT_SUGGESTION"
	switch from := e.Type; {
	case !c.Checked():
	case from.Kind == contracts.Date && IsNumeric(to), IsNumeric(from) && to.Kind == contracts.Date:
		class = "CAST_WITH_FUNC_SUGGESTION"
	case c.Raises() && isLegacyCast(from, to):
		class = "CAST_WITH_CONF_SUGGESTION"
	}
	c.Refuse("[DATATYPE_MISMATCH.%s] %s is %s, which cannot be cast to %s", class, e.Name, e.Type, to)
	return e
}

// isLegacyCast reports whether the cast is one that only ANSI mode forbids.
func isLegacyCast(from, to Type) bool {
	switch to.Kind {
	case contracts.Boolean:
		return Is(from, contracts.Date, contracts.Timestamp)
	case contracts.Timestamp:
		return from.Kind == contracts.Boolean
	case contracts.Binary:
		return IsIntegral(from)
	default:
		return from.Kind == contracts.Date && IsNumeric(to)
	}
}

// legacyCast builds a cast for which isLegacyCast is true.
func (c *Call) legacyCast(e Expr, to Type) Expr {
	switch e.Type.Kind {
	case contracts.Date:
		return Null(to)
	case contracts.Timestamp:
		return c.Exact(to, "epoch_us($1) <> 0", e)
	case contracts.Boolean:
		return c.Exact(to, "make_timestamptz(CAST($1 AS BIGINT))", e)
	default:
		return c.Exact(to, "unhex(right(lpad(hex(CAST($1 AS BIGINT)), 16, '0'), $2))", e, IntOf(Bits(e.Type)/4))
	}
}

// orFail applies a conversion that gives NULL for a bad value. In ANSI mode it turns that NULL into an error.
func (c *Call) orFail(e Expr, class, message string, attempt func(e Expr) Expr) Expr {
	if !c.Raises() {
		return c.Let(e, attempt)
	}
	return c.Let(e, func(e Expr) Expr {
		result := attempt(e)
		message = strings.Replace(message, "%t", result.Type.String(), 1) + "; use try_cast for NULL instead"
		return Raw(result.Type, "coalesce("+result.SQL+", CASE WHEN "+e.SQL+" IS NOT NULL THEN "+
			c.Raise(result.Type, class, message, e).SQL+" END)")
	})
}

// duckTryCast is DuckDB's own TRY_CAST of a template.
func (c *Call) duckTryCast(to Type, template string, args ...Expr) Expr {
	return c.Exact(to, "TRY_CAST("+template+" AS "+TypeName(to)+")", args...)
}

func (c *Call) castDatetime(e Expr, to Type) Expr {
	if e.Type.Kind == contracts.Timestamp {
		e = c.ToLocal(e)
	}
	if to.Kind == contracts.Timestamp {
		return c.ToInstant(c.SQL(TimestampNTZ, "$1", e))
	}
	return c.SQL(to, "$1", e)
}

func (c *Call) castNested(e Expr, to Type) Expr {
	switch to.Kind {
	case contracts.Array:
		return c.Each(e, func(element, _ Expr) Expr { return c.Cast(element, *to.Elem) })
	case contracts.Map:
		if !c.Raises() && castMayGiveNull(*e.Type.Key, *to.Key) {
			c.refuseCast(e, to)
		}
		return c.Let(e, func(m Expr) Expr {
			keys := c.MapKeys(m)
			values := c.MapValues(m)
			return c.SQL(to, "map($1, $2)", c.Cast(keys, contracts.ArrayOf(*to.Key)),
				c.Cast(values, contracts.ArrayOf(*to.Elem)))
		})
	}
	return c.IfPresent([]Expr{e}, func(record []Expr) Expr {
		fields := make([]Expr, len(to.Fields))
		for i, field := range to.Fields {
			fields[i] = c.Cast(FieldOf(record[0], i), field.Type)
		}
		return c.StructOf(to.Fields.Names(), fields)
	})
}
