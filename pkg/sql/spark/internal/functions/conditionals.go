package functions

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

const conditionalFamily = "Conditionals"

func init() {
	floating := expr.OneOf(expr.Double, expr.Float)
	register(conditionalFamily, []Function{
		{Name: "case when", Params: anyPair, Variadic: true, Build: func(c *Call) Expr { return caseWhen(c, c.Args) }},
		{Name: "case of", Params: takes(expr.Any, expr.Any, expr.Any), Variadic: true, Build: caseOf},
		{
			Name: "if", Usage: "if(condition, then, else)", Params: takes(expr.Any, expr.Any, expr.Any),
			Build: func(c *Call) Expr {
				result := caseWhen(c, c.Args)
				c.DisplayName = "(IF(" + expr.Names(c.Args) + "))"
				return result
			},
		},
		{
			Name: "coalesce", Usage: "coalesce(value, ...)", Params: takes(expr.Any), Variadic: true,
			Build: coalesceValues,
		},
		{
			Name: "nvl", Aliases: []string{"ifnull"}, Usage: "nvl(value, fallback)", Params: anyPair,
			Build: coalesceValues,
		},
		{
			Name: "nvl2", Usage: "nvl2(value, if_present, if_null)", Params: takes(expr.Any, expr.Any, expr.Any),
			Build: func(c *Call) Expr {
				both := c.Unify(c.Args[1:]...)
				return c.Exact(both[0].Type, "CASE WHEN $1 IS NOT NULL THEN $2 ELSE $3 END", c.Args[0], both[0],
					both[1])
			},
		},
		{
			Name: "nullif", Usage: "nullif(a, b)", Params: anyPair,
			Build: func(c *Call) Expr { return nullIf(c, c.Args[0], c.Args[1]) },
		},
		{
			Name: "nullifzero", Usage: "nullifzero(number)", Params: takes(expr.Any),
			Build: func(c *Call) Expr { return nullIf(c, c.Args[0], expr.IntOf(0)) },
		},
		{
			Name: "zeroifnull", Usage: "zeroifnull(number)", Params: takes(expr.Any),
			Build: func(c *Call) Expr { return invoke(c, "coalesce", c.Args[0], expr.IntOf(0)) },
		},
		{
			Name: "nanvl", Usage: "nanvl(number, fallback)", Params: takes(floating, expr.OneOf(floating, expr.Void)),
			Build: func(c *Call) Expr {
				both := c.Unify(c.Args...)
				return c.Exact(both[0].Type, "CASE WHEN isnan($1) THEN $2 ELSE $1 END", both...)
			},
		},
		greatestOrLeast("greatest", "DESC"), greatestOrLeast("least", "ASC"),
	})
}

// caseWhen takes condition, value, … and perhaps a last value for ELSE.
func caseWhen(c *Call, args []Expr) Expr {
	var values []Expr
	for i, arg := range args {
		if i%2 == 1 || i == len(args)-1 {
			values = append(values, arg)
		} else if arg.Type.Kind != contracts.Boolean && (arg.Type.Kind != contracts.Void || c.Function != "if") {
			c.Refuse("[DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE] the condition %s is %s, not boolean", arg.Name,
				arg.Type)
		}
	}
	values = c.Unify(values...)
	var sql, name strings.Builder
	for i, value := range values {
		if 2*i+1 == len(args) {
			sql.WriteString(" ELSE " + value.SQL)
			name.WriteString(" ELSE " + value.Name)
			break
		}
		sql.WriteString(" WHEN " + c.Cast(args[2*i], expr.Boolean).SQL + " THEN " + value.SQL)
		name.WriteString(" WHEN " + args[2*i].Name + " THEN " + value.Name)
	}
	c.DisplayName = "CASE" + name.String() + " END"
	return c.SQL(values[0].Type, "$1", expr.Raw(expr.Any, "CASE"+sql.String()+" END"))
}

func caseOf(c *Call) Expr {
	return c.Let(c.Args[0], func(operand Expr) Expr {
		args := slices.Clone(c.Args[1:])
		for i := 0; i+1 < len(args); i += 2 {
			if operand.Type.Kind == contracts.CollatedString && args[i].Literal != nil && expr.IsText(args[i].Type) {
				args[i] = withCollation(args[i], operand.Type)
			}
			name := "(" + operand.Name + " = " + args[i].Name + ")"
			args[i] = comparePadded(c, "=", operand, args[i])
			args[i].Name = name
		}
		return caseWhen(c, args)
	})
}

func coalesceValues(c *Call) Expr {
	values := c.Unify(c.Args...)
	return expr.Raw(values[0].Type, "coalesce("+expr.Join(values, ", ")+")")
}

func nullIf(c *Call, value, other Expr) Expr {
	return c.Let(value, func(value Expr) Expr {
		return c.SQL(value.Type, "CASE WHEN $2 THEN NULL ELSE $1 END", value, Compare(c, "=", value, other))
	})
}

func greatestOrLeast(name, direction string) Function {
	return Function{
		Name: name, Usage: name + "(a, b, ...)", Params: anyPair, Variadic: true, Build: func(c *Call) Expr {
			common, found := c.WiderWithoutStrings(expr.Types(c.Args)...)
			if !found {
				c.RefuseMixed(c.Args)
			}
			values := c.CastAll(c.Args, common)
			RequireOrder(c, values[0])
			if needsSortKey(common) {
				return firstInOrder(c, arrayOf(c, values), direction)
			}
			return c.SQL(common, name+"($1)", expr.Raw(expr.Any, expr.Join(values, ", ")))
		},
	}
}
