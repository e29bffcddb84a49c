package functions

import (
	"bytes"
	"math"

	"github.com/agnivade/levenshtein"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/collation"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

func init() {
	twoTexts := takes(expr.String, expr.String)
	register(stringFamily, []Function{
		containment("contains", "contains", bytes.Contains), containment("startswith", "starts_with", bytes.HasPrefix),
		containment("endswith", "ends_with", bytes.HasSuffix),
		{Name: "instr", Usage: "instr(str, substr)", Params: twoTexts, SQL: "instr($1, $2)", Returns: expr.Int},
		{
			Name: "locate", Aliases: []string{"position"}, Usage: "locate(substr, str[, pos])", Build: locateText,
			Params: takes(expr.String, expr.String, expr.Int), Defaults: []Expr{expr.IntOf(1)},
		},
		{
			Name: "find_in_set", Usage: "find_in_set(str, list)", Params: twoTexts, Returns: expr.Int,
			SQL: "CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN coalesce(list_position(string_split($2, ','), " +
				"$1), 0) END",
		},
		{
			Name: "replace", Usage: "replace(str, search[, replacement])", SQL: "replace($1, $2, $3)",
			Params: takes(expr.String, expr.String, expr.String), Defaults: []Expr{expr.StringOf("")},
		},
		{
			Name: "translate", Usage: "translate(str, from, to)", Params: takes(expr.String, expr.String, expr.String),
			SQL: "translate($1, $2, $3)",
		},
		{
			Name: "split_part", Usage: "split_part(str, delimiter, n)",
			Params: takes(expr.String, expr.String, expr.Int),
			Build:  splitPart,
		},
		{
			Name: "substring_index", Usage: "substring_index(str, delimiter, count)",
			Params: takes(expr.String, expr.String, expr.Int),
			Build:  func(c *Call) Expr { return c.Go(substringIndexByRow, c.Args...) },
		},
		{
			Name: "levenshtein", Usage: "levenshtein(a, b[, threshold])",
			Params:   takes(expr.String, expr.String, expr.Int),
			Optional: 1, Build: editDistance,
		},
	})
}

func containment(name, native string, test func(whole, part []byte) bool) Function {
	ofBinary := expr.Define(expr.GoFunction{
		Name: "spark_binary_" + native, Params: takes(expr.Binary, expr.Binary), Returns: expr.Boolean,
		Run: func(r *udf.Row) error {
			r.SetBool(test(r.Bytes(0), r.Bytes(1)))
			return nil
		},
	})
	return Function{
		Name: name, Usage: name + "(str, part)", Params: takes(textOrBytes, textOrBytes),
		Build: func(c *Call) Expr {
			args := bytesOrText(c, c.Args)
			if isBinary(args[0]) {
				return c.GoInfallible(ofBinary, args...)
			}
			return c.Exact(expr.Boolean, native+"($1, $2)", args...)
		},
	}
}

func locateText(c *Call) Expr {
	if n, written := intLiteral(c.Args[2]); written && n == 1 {
		return c.SQL(expr.Int, "instr($2, $1)", c.Args[:2]...)
	}
	return c.Let(c.Args[2], func(pos Expr) Expr {
		found := c.IfPresent(c.Args[:2], func(args []Expr) Expr {
			return c.Exact(expr.BigInt, "CASE WHEN $3 < 1 THEN 0 WHEN $1 = '' THEN 1 "+
				"ELSE coalesce(nullif(instr(substring($2, $3), $1), 0) + $3 - 1, 0) END", args[0], args[1], pos)
		})
		return c.SQL(expr.Int, "CASE WHEN $1 IS NULL THEN 0 ELSE $2 END", pos, found)
	})
}

func splitPart(c *Call) Expr {
	delimiter := c.Args[1].Literal
	n, written := intLiteral(c.Args[2])
	if written && n == 0 {
		c.Refuse("[INVALID_INDEX_OF_ZERO] split_part counts from 1, or from -1 at the end")
	}
	if written && n != math.MinInt32 && delimiter != nil && delimiter.Text != "" {
		return c.Exact(expr.String, "split_part($1, $2, $3)", c.Args...)
	}
	return c.IfPresent(c.Args, func(args []Expr) Expr {
		zero := c.Raise(expr.String, "INVALID_INDEX_OF_ZERO",
			"there is no part %s; count from 1, or from -1 at the end", args[2])
		return c.Exact(expr.String,
			"CASE WHEN $3 IN (0, -2147483648) THEN $4 WHEN $2 <> '' THEN split_part($1, $2, $3) "+
				"WHEN $3 IN (1, -1) THEN $1 ELSE '' END", args[0], args[1], args[2], zero)
	})
}

var substringIndexByRow = expr.Define(expr.GoFunction{
	Name: "spark_substring_index", Params: takes(expr.String, expr.String, expr.Int), Returns: expr.String,
	Run: func(r *udf.Row) error {
		if r.Int(2) == math.MinInt32 && r.Text(1) != "" {
			return expr.Failure("INVALID_PARAMETER_VALUE", "the count of substring_index is too small")
		}
		r.SetText(collation.Plain(r.Text(0)).SubstringIndex(collation.Plain(r.Text(1)), r.Int(2)))
		return nil
	},
})

// editDistance leaves text that is not ASCII to Go, since DuckDB counts bytes.
func editDistance(c *Call) Expr {
	distance := c.LetAll(c.Args[:2], func(args []Expr) Expr {
		return c.SQL(expr.Int,
			"CASE WHEN strlen($1) + strlen($2) = length($1) + length($2) THEN levenshtein($1, $2) ELSE $3 END",
			args[0], args[1], c.GoInfallible(editDistanceByRow, args...))
	})
	if len(c.Args) == 2 {
		return distance
	}
	return c.SQL(expr.Int, "CASE WHEN $1 > $2 THEN -1 WHEN $1 <= $2 THEN $1 END", distance, c.Args[2])
}

var editDistanceByRow = expr.Define(expr.GoFunction{
	Name: "spark_levenshtein", Params: takes(expr.String, expr.String), Returns: expr.BigInt,
	Run: func(r *udf.Row) error {
		r.SetInt(int64(levenshtein.ComputeDistance(r.Text(0), r.Text(1))))
		return nil
	},
})
