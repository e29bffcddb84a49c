package functions

import (
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

func init() {
	const unseeded = "A seed is refused: Spark's numbers depend on how it partitions the rows."
	random := func(name, template string) Function {
		return Function{
			Name: name, Usage: name + "()", Note: unseeded, Params: takes(expr.Any), Optional: 1, Volatile: true,
			Build: func(c *Call) Expr {
				if len(c.Args) > 0 {
					c.Refuse("%s with a seed is not supported, since Spark's numbers depend on its partitions; "+
						"leave the seed out, or use hash or xxhash64 of a key for a choice that repeats", c.Function)
				}
				if name == "random" {
					c.DisplayName = "rand()"
				}
				return c.SQL(expr.Double, template)
			},
		}
	}
	register("Other", []Function{
		random("rand", "random()"), random("random", "random()"),
		random("randn", "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"),
		{Name: "uuid", Usage: "uuid()", SQL: "uuid()", Returns: expr.String, Volatile: true},
		{
			Name: "typeof", Usage: "typeof(value)", Params: takes(expr.Any),
			Build: func(c *Call) Expr { return expr.StringOf(c.Args[0].Type.String()) },
		},
		{
			Name: "current_schema", Aliases: []string{"current_database"}, DisplayAs: "current_schema",
			Usage: "current_schema()",
			SQL:   "'default'", Returns: expr.String,
		},
		{Name: "current_catalog", Usage: "current_catalog()", SQL: "'spark_catalog'", Returns: expr.String},
		{
			Name: "raise_error", Usage: "raise_error(message)", Params: takes(expr.String),
			Build: func(c *Call) Expr {
				c.DisplayName = "raise_error(USER_RAISED_EXCEPTION, map(errorMessage, " + c.Args[0].Name + "))"
				return userError(c, c.Args[0])
			},
		},
		{
			Name: "assert_true", Usage: "assert_true(condition[, message])", Params: takes(expr.Boolean, expr.String),
			Optional: 1,
			Build: func(c *Call) Expr {
				message := argumentOr(c, 1, expr.StringOf("'"+c.Args[0].Name+"' is not true!"))
				c.DisplayName = "assert_true(" + c.Args[0].Name + ", " + message.Name + ")"
				return c.SQL(expr.Void, "CASE WHEN $1 THEN NULL ELSE $2 END", c.Args[0], userError(c, message))
			},
		},
	})
}

func userError(c *Call, message Expr) Expr {
	return c.Raise(expr.Void, "USER_RAISED_EXCEPTION", "%s", message)
}
