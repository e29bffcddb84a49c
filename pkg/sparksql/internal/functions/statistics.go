package functions

import (
	"strconv"

	"github.com/millrace-etl/millrace/pkg/sparksql/internal/expr"
)

func init() {
	rows := []Function{
		plainAggregate("stddev_samp", "stddev_samp", expr.Double, "stddev", "std"),
		plainAggregate("stddev_pop", "stddev_pop", expr.Double),
		plainAggregate("var_samp", "var_samp", expr.Double, "variance"), plainAggregate("var_pop", "var_pop", expr.Double),
		shapeRow("skewness", 3, "sqrt($1) * $3 / sqrt($2 * $2 * $2)"), shapeRow("kurtosis", 4, "$1 * $3 / ($2 * $2) - 3"),
		pairRow("corr", correlation),
		pairRow("regr_count", func(g *Group, y, _ Expr) Expr { return g.fold(expr.BigInt, "count", y) }),
		pairRow("regr_sxx", func(g *Group, _, x Expr) Expr { return g.fold(expr.Double, "regr_sxx", x, x) }),
		pairRow("regr_syy", func(g *Group, y, _ Expr) Expr { return g.fold(expr.Double, "regr_sxx", y, y) }),
		pairRow("regr_slope", regressionSlope),
		pairRow("regr_intercept", func(g *Group, y, x Expr) Expr {
			return g.Exact(expr.Double, "$1 - $2 * $3", g.fold(expr.Double, "avg", y), regressionSlope(g, y, x), g.fold(expr.Double, "avg", x))
		}),
		pairRow("regr_r2", func(g *Group, y, x Expr) Expr {
			return g.Exact(expr.Double, "CASE WHEN $1 = 0 THEN NULL WHEN $2 = 0 THEN 1 ELSE $3 * $3 / ($1 * $2) END",
				g.fold(expr.Double, "var_pop", x), g.fold(expr.Double, "var_pop", y), g.fold(expr.Double, "covar_pop", y, x))
		}),
	}
	for _, name := range []string{"covar_pop", "covar_samp", "regr_sxy"} {
		rows = append(rows, pairRow(name, func(g *Group, y, x Expr) Expr { return g.fold(expr.Double, name, y, x) }))
	}
	for i, name := range []string{"regr_avgy", "regr_avgx"} {
		rows = append(rows, Function{
			Name: name, Usage: name + "(y, x)", Params: takes(expr.AnyNumber, expr.AnyNumber),
			Aggregate: func(g *Group) Expr {
				call, pairs := *g.Call, g.present(g.Args...)
				call.Args, pairs.Call = g.Args[i:i+1], &call
				return averageGroup(pairs)
			},
		})
	}
	register(aggregateFamily, rows)
}

// pairRow is a statistic of the rows that have both numbers.
func pairRow(name string, statistic func(g *Group, y, x Expr) Expr) Function {
	return Function{Name: name, Usage: name + "(y, x)", Params: takes(expr.Double, expr.Double), Aggregate: func(g *Group) Expr {
		if g.Distinct {
			g.Refuse("%s with DISTINCT is not supported; use SELECT DISTINCT in a subquery", name)
		}
		return statistic(g.present(g.Args...), g.Args[0], g.Args[1])
	}}
}

func correlation(g *Group, y, x Expr) Expr {
	spread := g.Exact(expr.Double, "$1 * $2", g.fold(expr.Double, "var_samp", x), g.fold(expr.Double, "var_samp", y))
	return g.Exact(expr.Double, "CASE WHEN $1 = 0 THEN $3 ELSE $2 / sqrt($1) END", spread, g.fold(expr.Double, "covar_samp", y, x),
		g.Fail(expr.Double, "DIVIDE_BY_ZERO", "one of the numbers never varies"))
}

func regressionSlope(g *Group, y, x Expr) Expr {
	return g.Exact(expr.Double, "$1 / nullif($2, 0)", g.fold(expr.Double, "covar_pop", y, x), g.fold(expr.Double, "var_pop", x))
}

// shapeRow fills a template with the count and the sums of the second and of a higher power of the deviations.
// DuckDB's own functions sum raw powers, which loses every digit when the mean is large.
func shapeRow(name string, power int, template string) Function {
	return Function{Name: name, Usage: name + "(number)", Params: takes(expr.Double), Aggregate: func(g *Group) Expr {
		values, mean := g.list(g.Args[0], ""), g.fold(expr.Double, "avg", g.Args[0])
		moment := func(power int) Expr {
			return g.Exact(expr.Double, "list_sum($1)", g.Each(values, func(x, _ Expr) Expr {
				return g.Exact(expr.Double, "pow($1 - $2, "+strconv.Itoa(power)+")", x, mean)
			}))
		}
		return g.Exact(expr.Double, "CASE WHEN $4 <> 0 THEN "+template+" END",
			g.SQL(expr.Double, "len($1)", values), moment(2), moment(power), g.fold(expr.Double, "var_pop", g.Args[0]))
	}}
}
