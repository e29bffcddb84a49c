package functions

import (
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

func init() {
	register("Window functions", []Function{
		ranking("row_number", "row_number", expr.Int), ranking("rank", "RANK", expr.Int),
		ranking("dense_rank", "DENSE_RANK", expr.Int), ranking("percent_rank", "PERCENT_RANK", expr.Double),
		ranking("cume_dist", "cume_dist", expr.Double),
		{
			Name: "ntile", Usage: "ntile(buckets)", Params: takes(expr.Any), Defaults: []Expr{expr.IntOf(1)}, WindowOnly: true,
			Aggregate: func(g *Group) Expr { return g.navigate(expr.Int, "ntile", positiveInt(g, g.Args[0])) },
		},
		{
			Name: "nth_value", Usage: "nth_value(value, n)", Params: takes(expr.Any, expr.Int), WindowOnly: true, Framed: true,
			Clauses: []string{IgnoreNulls},
			Aggregate: func(g *Group) Expr {
				if g.IgnoreNulls {
					g.Shown = g.Signature() + " ignore nulls"
				}
				return g.navigate(g.Args[0].Type, "nth_value", g.Args[0], positiveInt(g, g.Args[1]))
			},
		},
		{
			Name: "monotonically_increasing_id", Usage: "monotonically_increasing_id()", Numbers: true,
			Note:      "It counts from 0 without gaps, as Spark does on one partition, so its step gathers its input.",
			Aggregate: func(g *Group) Expr { return g.Exact(expr.BigInt, "$1 - 1", g.navigate(expr.BigInt, "row_number")) },
		},
		neighbour("lag", -1), neighbour("lead", 1),
	})
}

// navigate is one of DuckDB's window functions.
func (g *Group) navigate(t Type, function string, args ...Expr) Expr {
	inside := expr.Join(args, ", ")
	if g.IgnoreNulls {
		inside += " IGNORE NULLS"
	}
	return g.SQL(t, "$1", g.Column(t, function+"("+inside+")"+g.Over))
}

func ranking(name, shown string, t Type) Function {
	return Function{Name: name, ShownAs: shown, Usage: name + "()", WindowOnly: true, Aggregate: func(g *Group) Expr {
		return g.navigate(t, name)
	}}
}

func positiveInt(g *Group, arg Expr) Expr {
	n := g.Constant(arg, "the number").Int()
	if arg.Type.Kind != contracts.Int || n <= 0 {
		g.Refuse("[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] %s needs a positive int, not %s", g.Function, arg.Name)
	}
	return expr.IntOf(int(n))
}

func neighbour(name string, direction int64) Function {
	aggregate := func(g *Group) Expr {
		value, offset := g.Args[0], g.Constant(g.Args[1], "the offset")
		if offset.Null || g.Args[1].Type.Kind != contracts.Int {
			g.Refuse("the offset of %s must be an int", name)
		}
		rows := direction * offset.Int()
		g.FrameName = strings.ReplaceAll("ROWS BETWEEN # FOLLOWING AND # FOLLOWING", "#", strconv.FormatInt(rows, 10))
		function, fallback := "lead", g.Coerce(g.Args[2], value.Type)
		switch {
		case rows == 0:
			return value
		case rows < 0:
			function, rows = "lag", -rows
		}
		return g.navigate(value.Type, function, value, expr.BigIntOf(rows), fallback)
	}
	return Function{
		Name: name, Usage: name + "(value[, offset[, default]])", Params: takes(expr.Any, expr.Any, expr.Any),
		Defaults: []Expr{expr.IntOf(1), expr.Null(expr.Void)}, WindowOnly: true, Clauses: []string{IgnoreNulls}, Aggregate: aggregate,
	}
}
