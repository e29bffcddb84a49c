package functions

import (
	"database/sql/driver"
	"math"
	"slices"

	"github.com/agnivade/levenshtein"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

func init() {
	twoTexts := takes(expr.String, expr.String)
	register(stringFamily, []Function{
		containment("contains", "contains"), containment("startswith", "starts_with"),
		containment("endswith", "ends_with"),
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
			Params: takes(expr.String, expr.String, expr.Int), Build: substringIndex,
		},
		{
			Name: "levenshtein", Usage: "levenshtein(a, b[, threshold])",
			Params:   takes(expr.String, expr.String, expr.Int),
			Optional: 1, Build: editDistance,
		},
	})
}

func containment(name, native string) Function {
	return Function{
		Name: name, Usage: name + "(str, part)", Params: takes(textOrBytes, textOrBytes),
		Build: func(c *Call) Expr {
			args := slices.Clone(bytesOrText(c, c.Args))
			if isBinary(args[0]) { // a mark before each byte keeps a match from starting in the middle of one
				for i, arg := range args {
					args[i] = c.Exact(expr.String, `regexp_replace(hex($1), '..', ' \0', 'g')`, arg)
				}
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

// substringIndex uses DuckDB's split only for a delimiter of one character. Occurrences of a longer one can
// overlap, and Spark counts each of them.
func substringIndex(c *Call) Expr {
	count, written := intLiteral(c.Args[2])
	switch delimiter := c.Args[1].Literal; {
	case !written || count == math.MinInt32 || delimiter == nil || len([]rune(delimiter.Text)) != 1:
		return c.Go(substringIndexByRow, c.Args...)
	case count == 1 || count == -1:
		return c.Exact(expr.String, "split_part($1, $2, $3)", c.Args...)
	case count < 0:
		return c.SQL(expr.String, "array_to_string(list_slice(string_split($1, $2), $3, -1), $2)", c.Args...)
	}
	return c.SQL(expr.String, "array_to_string(list_slice(string_split($1, $2), 1, $3), $2)", c.Args...)
}

var substringIndexByRow = expr.Define(expr.GoFunction{
	Name: "spark_substring_index", Params: takes(expr.String, expr.String, expr.Int), Returns: expr.String,
	Run: func(args []driver.Value) (any, error) {
		text := args[0].(string)
		delimiter := args[1].(string)
		count := int(args[2].(int32))
		if delimiter == "" || count == 0 {
			return "", nil
		}
		if count == math.MinInt32 {
			return nil, expr.Failure("INVALID_PARAMETER_VALUE", "the count of substring_index is too small")
		}
		var starts []int
		for i := 0; i+len(delimiter) <= len(text); i++ {
			if text[i:i+len(delimiter)] == delimiter {
				starts = append(starts, i)
			}
		}
		switch {
		case max(count, -count) > len(starts):
			return text, nil
		case count > 0:
			return text[:starts[count-1]], nil
		}
		return text[starts[len(starts)+count]+len(delimiter):], nil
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
	Run: func(args []driver.Value) (any, error) {
		return int64(levenshtein.ComputeDistance(args[0].(string), args[1].(string))), nil
	},
})
