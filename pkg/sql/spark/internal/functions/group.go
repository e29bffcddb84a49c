package functions

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

// Group is a call of an aggregate or window function.
type Group struct {
	*Call
	Distinct, IgnoreNulls bool
	// Filter is the condition of FILTER (WHERE …), or has no SQL.
	Filter Expr
	// Within is the order of WITHIN GROUP.
	Within []Ordering
	// InputOrder is the SQL of the order that the rows come in, if they have one.
	InputOrder string
	// Over is the SQL of the window, with OVER before it, or is empty.
	Over string
	// FrameName is how the name of the column shows the frame. A function with a frame of its own sets it.
	FrameName string
	// Column has DuckDB compute an aggregate or window function, and returns the column that holds it.
	Column func(t Type, sql string) Expr
}

// Ordering is a key to sort by.
type Ordering struct {
	Value                  Expr
	Descending, NullsFirst bool
}

// Direction is what follows the key in ORDER BY, in both dialects.
func (o Ordering) Direction() string {
	direction, nulls := " ASC", " NULLS LAST"
	if o.Descending {
		direction = " DESC"
	}
	if o.NullsFirst {
		nulls = " NULLS FIRST"
	}
	return direction + nulls
}

// duckAggregate applies one of DuckDB's aggregates to the group, and casts the result to t unless t is Any.
func (g *Group) duckAggregate(t Type, function string, args ...Expr) Expr {
	return g.duckAggregateInOrder(t, function, "", args...)
}

func (g *Group) duckAggregateInOrder(t Type, function, order string, args ...Expr) Expr {
	parts := make([]string, len(args))
	for i, arg := range args {
		// DuckDB computes the arguments for the rows that the filter drops, too.
		parts[i] = arg.SQL
		if g.Filter.SQL != "" && arg.Fallible {
			parts[i] = "CASE WHEN " + g.Filter.SQL + " THEN " + arg.SQL + " END"
		}
	}
	inside := strings.Join(parts, ", ")
	if g.Distinct {
		inside = "DISTINCT " + inside
	}
	if order != "" {
		inside += " ORDER BY " + order
	}
	sql := function + "(" + inside + ")"
	if g.Filter.SQL != "" {
		sql += " FILTER (WHERE " + g.Filter.SQL + ")"
	}
	sql += g.Over
	if t.Kind != expr.Any.Kind {
		sql = "CAST(" + sql + " AS " + duck.TypeName(t) + ")"
	}
	return g.Column(t, sql)
}

// present is the group without the rows where any of the values is NULL.
func (g *Group) present(values ...Expr) *Group {
	var tests []Expr
	if g.Filter.SQL != "" {
		tests = append(tests, g.Filter)
	}
	for _, value := range values {
		tests = append(tests, g.Exact(expr.Boolean, "$1 IS NOT NULL", value))
	}
	narrowed := *g
	narrowed.Filter = shortCircuit(g.Call, "AND", tests)
	return &narrowed
}

// withoutDistinct is the group for a function to which DISTINCT makes no difference.
func (g *Group) withoutDistinct() *Group {
	all := *g
	all.Distinct = false
	return &all
}

// list collects the values that are not NULL. It is NULL if there are none.
func (g *Group) list(value Expr, order string) Expr {
	return g.present(value).duckAggregateInOrder(contracts.ArrayOf(value.Type), "list", order, value)
}

// listOrEmpty collects the values that are not NULL, in the order of the input. It is empty if there are none.
func (g *Group) listOrEmpty(value Expr) Expr {
	order := g.InputOrder
	if g.Distinct {
		order = ""
	}
	values := g.list(value, order)
	return g.SQL(values.Type, "coalesce($1, [])", values)
}

// Canonical normalises a value as Spark does before it groups: -0.0 becomes 0.0, and a map's entries are sorted.
func Canonical(c *Call, value Expr) Expr {
	var canonical Expr
	switch {
	case value.Type.Kind == contracts.Map:
		canonical = c.SQL(value.Type, "map_from_entries(list_sort(map_entries($1)))", value)
	case expr.IsFloating(value.Type):
		canonical = c.Exact(value.Type, "$1 + $2", value, expr.Constant(value.Type, "0"))
	default:
		return value
	}
	canonical.Name = value.Name
	return canonical
}
