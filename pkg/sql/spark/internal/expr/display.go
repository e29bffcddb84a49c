package expr

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/interval"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

// Display replaces, at any depth, the values that DuckDB's driver cannot hand over as they are to be printed.
// Intervals and variants become the text that Spark's shell prints, and a nested or binary key of a map becomes
// its JSON or its hexadecimal digits.
func (c *Call) Display(e Expr) Expr {
	if !needsDisplay(e.Type) {
		return e
	}
	switch t := e.Type; t.Kind {
	case contracts.Array:
		return c.Each(e, func(element, _ Expr) Expr { return c.Display(element) })
	case contracts.Map:
		return c.Let(e, func(m Expr) Expr {
			keys := c.Each(c.MapKeys(m), func(key, _ Expr) Expr { return c.displayKey(key) })
			values := c.Display(c.MapValues(m))
			return c.Exact(contracts.MapOf(*keys.Type.Elem, *values.Type.Elem), "map($1, $2)", keys, values)
		})
	case contracts.Struct:
		return c.EachField(e, func(field Expr, _ int) Expr { return c.Display(field) })
	case contracts.Variant:
		return c.VariantJSON(e)
	case contracts.CalendarInterval:
		return c.Cast(e, String)
	default:
		return c.GoInfallible(intervalDisplay, c.SQL(BigInt, "$1", e), IntOf(int(t.From)), IntOf(int(t.To)))
	}
}

func (c *Call) displayKey(key Expr) Expr {
	switch {
	case IsNested(key.Type):
		return c.SQL(String, "to_json($1)", c.Display(key))
	case key.Type.Kind == contracts.Binary:
		return c.Exact(String, "hex($1)", key)
	default:
		return c.Display(key)
	}
}

func needsDisplay(t Type) bool {
	switch t.Kind {
	case contracts.Array:
		return needsDisplay(*t.Elem)
	case contracts.Map:
		return IsNested(*t.Key) || t.Key.Kind == contracts.Binary || needsDisplay(*t.Key) || needsDisplay(*t.Elem)
	case contracts.Struct:
		return slices.ContainsFunc(t.Fields, func(field contracts.Column) bool { return needsDisplay(field.Type) })
	default:
		return IsInterval(t) || Is(t, contracts.CalendarInterval, contracts.Variant)
	}
}

var intervalDisplay = Define(GoFunction{
	Name: "spark_interval_display", Params: []Type{BigInt, Int, Int}, Returns: String,
	Run: func(r *udf.Row) error {
		r.SetText(interval.Value{Type: intervalTypeOf(r), Count: r.Arg(0).Int()}.Display())
		return nil
	},
})
