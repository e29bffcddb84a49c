package functions

import (
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

func init() {
	register("Other", []Function{
		{
			Name: "typeof", Usage: "typeof(value)", Params: takes(expr.Any),
			Build: func(c *Call) Expr { return expr.StringOf(c.Args[0].Type.String()) },
		},
		{
			Name: "current_schema", Aliases: []string{"current_database"}, DisplayAs: "current_schema",
			Usage: "current_schema()",
			Build: func(c *Call) Expr { return expr.StringOf(c.Database) },
		},
		{
			Name: "current_catalog", Usage: "current_catalog()",
			Build: func(c *Call) Expr { return expr.StringOf(c.Catalog) },
		},
		{
			Name: "raise_error", Usage: "raise_error(message)", Params: takes(expr.String), Unfolded: true,
			Build: func(c *Call) Expr {
				c.DisplayName = "raise_error(USER_RAISED_EXCEPTION, map(errorMessage, " + c.Args[0].Name + "))"
				return userError(c, c.Args[0])
			},
		},
		{
			Name: "assert_true", Usage: "assert_true(condition[, message])", Params: takes(expr.Boolean, expr.String),
			Optional: 1, Unfolded: true,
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
