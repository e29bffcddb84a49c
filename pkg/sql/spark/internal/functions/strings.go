package functions

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

const (
	stringFamily = "Strings"
	// wholeLength is the length that Spark gives a substring that has none.
	wholeLength = math.MaxInt32
)

var textOrBytes = expr.OneOf(expr.String, expr.Binary)

func init() {
	register(stringFamily, []Function{
		{
			Name: "concat", Usage: "concat(value, ...)", Params: takes(expr.Any), Optional: 1, Variadic: true,
			Build: concatValues,
		},
		{
			Name: "concat_ws", Usage: "concat_ws(separator, str_or_array, ...)", Optional: 1, Variadic: true,
			Params: takes(expr.String, expr.OneOf(contracts.ArrayOf(expr.String), expr.String)), Build: concatSeparated,
		},
		{
			Name: "elt", Usage: "elt(n, value, ...)", Params: takes(expr.Int, expr.Any), Variadic: true, Unfolded: true,
			Build: nthArgument,
		},
		{
			Name: "length", Aliases: []string{"len", "char_length", "character_length"}, Usage: "length(str)",
			Params: takes(textOrBytes),
			Build:  func(c *Call) Expr { return c.SQL(expr.Int, "$1", lengthOf(c, c.Args[0])) },
		},
		{Name: "octet_length", Usage: "octet_length(str)", Params: takes(textOrBytes), Build: sizeIn(1)},
		{Name: "bit_length", Usage: "bit_length(str)", Params: takes(textOrBytes), Build: sizeIn(8)},
		{
			Name: "substring", Aliases: []string{"substr"}, Usage: "substring(str, pos[, len])",
			Params: takes(textOrBytes, expr.Int, expr.Int), Defaults: []Expr{expr.IntOf(wholeLength)},
			Build: func(c *Call) Expr { return substringOf(c, c.Args[0], c.Args[1], c.Args[2]) },
		},
		{
			Name: "left", Usage: "left(str, len)", Params: takes(textOrBytes, expr.Int),
			Build: func(c *Call) Expr { return substringOf(c, c.Args[0], expr.IntOf(1), c.Args[1]) },
		},
		{
			Name: "right", Usage: "right(str, len)", Params: takes(expr.String, expr.Int),
			SQL: "right($1, CASE WHEN $2 < 0 THEN 0 ELSE $2 END)",
		},
		{
			Name: "overlay", Usage: "overlay(str, replacement, pos[, len])", Build: overlayText,
			Params: takes(textOrBytes, textOrBytes, expr.Int, expr.Int), Defaults: []Expr{expr.IntOf(-1)},
		},
		trimmer("trim", "BOTH"), trimmer("ltrim", "LEADING"), trimmer("rtrim", "TRAILING"),
		{
			Name: "btrim", Usage: "btrim(str[, characters])", Params: takes(expr.String, expr.String), Optional: 1,
			Build: func(c *Call) Expr {
				return c.Exact(expr.String, "trim($1, $2)", c.Args[0], argumentOr(c, 1, expr.StringOf(" ")))
			},
		},
		padder("lpad", "$2 || $1"), padder("rpad", "$1 || $2"),
		{Name: "repeat", Usage: "repeat(str, n)", Params: takes(expr.String, expr.Int), SQL: "repeat($1, $2)"},
		{Name: "space", Usage: "space(n)", Params: takes(expr.Int), SQL: "repeat(' ', $1)", Returns: expr.String},
		{
			Name: "reverse", Usage: "reverse(str_or_array)", Params: takes(expr.OneOf(expr.String, expr.AnyArray)),
			Build: reverseValue,
		},
		{
			Name: "ascii", Usage: "ascii(str)", Params: takes(expr.String), Returns: expr.Int,
			SQL: "CASE WHEN $1 = '' THEN 0 ELSE unicode($1) END",
		},
		{
			Name: "char", Aliases: []string{"chr"}, Usage: "char(code)", Params: takes(expr.BigInt),
			Returns: expr.String,
			SQL:     "CASE WHEN $1 < 0 THEN '' ELSE chr(CAST($1 & 255 AS INTEGER)) END",
		},
		{
			Name: "quote", Usage: "quote(str)", Params: takes(expr.String),
			SQL: `'''' || replace($1, '''', '\''') || ''''`,
		},
	})
}

func argumentOr(c *Call, i int, fallback Expr) Expr {
	if i < len(c.Args) {
		return c.Args[i]
	}
	return fallback
}

// intLiteral is the value of an integer literal that is not NULL.
func intLiteral(e Expr) (int64, bool) {
	if e.Literal == nil || e.Literal.Null {
		return 0, false
	}
	n, err := strconv.ParseInt(e.Literal.Text, 10, 64)
	return n, err == nil
}

func isBinary(e Expr) bool { return e.Type.Kind == contracts.Binary }

func lengthOf(c *Call, text Expr) Expr {
	if isBinary(text) {
		return c.Exact(expr.BigInt, "octet_length($1)", text)
	}
	return c.Exact(expr.BigInt, "length($1)", text)
}

func sizeIn(perByte int) func(*Call) Expr {
	return func(c *Call) Expr {
		if isBinary(c.Args[0]) {
			return c.SQL(expr.Int, "octet_length($1) * $2", c.Args[0], expr.IntOf(perByte))
		}
		return c.SQL(expr.Int, "strlen($1) * $2", c.Args[0], expr.IntOf(perByte))
	}
}

// bytesOrText leaves the values as they are if all are binary, and else makes strings of them.
func bytesOrText(c *Call, values []Expr) []Expr {
	for _, value := range values {
		if !isBinary(value) {
			texts := make([]Expr, len(values))
			for i := range values {
				texts[i] = c.Coerce(values[i], expr.String)
			}
			return texts
		}
	}
	return values
}

func concatValues(c *Call) Expr {
	if len(c.Args) == 0 {
		return expr.StringOf("")
	}
	var parts []Expr
	isArray := func(arg Expr) bool { return arg.Type.Kind == contracts.Array }
	if slices.ContainsFunc(c.Args, isArray) {
		for _, arg := range c.Args {
			if !isArray(arg) {
				c.RefuseMixed(c.Args)
			}
		}
		parts = c.Unify(c.Args...)
	} else {
		parts = bytesOrText(c, c.Args)
	}
	return c.SQL(parts[0].Type, "$1", expr.Raw(parts[0].Type, "("+expr.Join(parts, " || ")+")"))
}

func concatSeparated(c *Call) Expr {
	separator, parts := c.Args[0], c.Args[1:]
	texts := []Expr{expr.Null(expr.String)}
	return c.Let(separator, func(separator Expr) Expr {
		for _, part := range parts {
			if part.Type.Kind == contracts.Array { // an array with no string adds nothing, as NULL does
				part = c.Let(part, func(items Expr) Expr {
					return c.Exact(expr.String, "CASE WHEN list_count($1) > 0 THEN $2 END", items,
						invoke(c, "array_join", items, separator))
				})
			}
			texts = append(texts, part)
		}
		return expr.Raw(expr.String, "concat_ws("+separator.SQL+", "+expr.Join(texts[min(1, len(parts)):], ", ")+")")
	})
}

func nthArgument(c *Call) Expr {
	choices := bytesOrText(c, c.Args[1:])
	return c.IfPresent(c.Args[:1], func(index []Expr) Expr {
		sql := "(CASE"
		for i, choice := range choices {
			sql += " WHEN " + index[0].SQL + " = " + strconv.Itoa(i+1) + " THEN " + choice.SQL
		}
		missing := c.Fail(choices[0].Type, "INVALID_ARRAY_INDEX", "there is no value number %s", index[0])
		return expr.Raw(choices[0].Type, sql+" ELSE "+missing.SQL+" END)")
	})
}

// substringOf counts from 1, or from the end when pos is negative. What lies before the start is empty.
func substringOf(c *Call, text, pos, length Expr) Expr {
	cut := func(text, first, count Expr) Expr {
		if n, written := intLiteral(count); !written || n < 0 {
			count = c.Exact(expr.BigInt, "CASE WHEN $1 < 0 THEN 0 ELSE $1 END", count)
		}
		if isBinary(text) {
			return c.SQL(expr.Binary, "array_slice($1, $2, CAST($2 AS BIGINT) + $3 - 1)", text, first, count)
		}
		return c.Exact(expr.String, "substring($1, $2, $3)", text, first, count)
	}
	if n, written := intLiteral(pos); written && n >= 0 {
		return cut(text, expr.IntOf(int(max(n, 1))), length)
	}
	return c.Let(text, func(text Expr) Expr {
		first := c.SQL(expr.BigInt, "CASE WHEN $1 > 0 THEN $1 WHEN $1 = 0 THEN 1 ELSE $2 + $1 + 1 END", pos,
			lengthOf(c, text))
		return c.Let(first, func(first Expr) Expr {
			return cut(text, c.Exact(expr.BigInt, "CASE WHEN $1 < 1 THEN 1 ELSE $1 END", first),
				c.Exact(expr.BigInt, "$2 + least($1 - 1, 0)", first, length))
		})
	})
}

func overlayText(c *Call) Expr {
	if !c.Args[0].Type.Equal(c.Args[1].Type) {
		c.RefuseMixed(c.Args[:2])
	}
	return c.IfPresent(c.Args, func(args []Expr) Expr {
		text, replacement, pos, length := args[0], args[1], args[2], args[3]
		rest := c.Exact(expr.BigInt, "CAST($1 AS BIGINT) + CASE WHEN $2 >= 0 THEN $2 ELSE $3 END", pos, length,
			lengthOf(c, replacement))
		return c.Exact(text.Type, "$1 || $2 || $3",
			substringOf(c, text, expr.IntOf(1), wrapToInt(c, c.Exact(expr.BigInt, "CAST($1 AS BIGINT) - 1", pos))),
			replacement,
			substringOf(c, text, wrapToInt(c, rest), expr.IntOf(wholeLength)))
	})
}

// wrapToInt keeps the low 32 bits, as Java's int arithmetic does.
func wrapToInt(c *Call, n Expr) Expr {
	return c.SQL(expr.Int, "(($1 + 2147483648) & 4294967295) - 2147483648", n)
}

func trimmer(name, side string) Function {
	return Function{
		Name: name, Usage: name + "([characters, ]str)", Params: takes(expr.String, expr.String), Optional: 1,
		Build: func(c *Call) Expr {
			if len(c.Args) == 1 { // DuckDB alone would take other spaces too
				return c.Exact(expr.String, name+"($1, ' ')", c.Args[0])
			}
			showTrim(c, side)
			return c.Exact(expr.String, name+"($2, $1)", c.Args...)
		},
	}
}

func showTrim(c *Call, side string) {
	c.DisplayName = "TRIM(" + side + " " + c.Args[0].Name + " FROM " + c.Args[1].Name + ")"
}

// padder takes the template that joins the bytes of a binary value, $1, to their padding, $2.
func padder(name, join string) Function {
	build := func(c *Call) Expr {
		filler := expr.StringOf(" ")
		if c.Collation.Kind == contracts.CollatedString {
			filler.Name = withCollation(filler, c.Collation).Name
		}
		if isBinary(c.Args[0]) {
			filler = expr.BinaryOf([]byte{0})
		}
		filler = argumentOr(c, 2, filler)
		c.DisplayName = name + "(" + expr.Names([]Expr{c.Args[0], c.Args[1], filler}) + ")"
		texts := bytesOrText(c, []Expr{c.Args[0], filler})
		if filler.Literal != nil && filler.Literal.Text != "" && !isBinary(texts[0]) {
			return c.Exact(expr.String, name+"($1, $2, $3)", texts[0], c.Args[1], texts[1])
		}
		return c.IfPresent([]Expr{texts[0], c.Args[1], texts[1]}, func(args []Expr) Expr {
			text, length, filler := args[0], args[1], args[2]
			cut := substringOf(c, text, expr.IntOf(1), length)
			if !isBinary(text) {
				return c.Exact(expr.String, "CASE WHEN $3 = '' THEN $4 ELSE "+name+"($1, $2, $3) END", text, length,
					filler, cut)
			}
			padding := substringOf(c, c.Exact(expr.Binary, "repeat($1, $2)", filler, length), expr.IntOf(1),
				c.Exact(expr.BigInt, "$1 - octet_length($2)", length, text))
			return c.Exact(expr.Binary, "CASE WHEN $3 < 0 THEN $4 ELSE "+join+" END", cut, padding, length,
				c.Raise(expr.Binary, "INVALID_PARAMETER_VALUE", "binary cannot have the length %s", length))
		})
	}
	return Function{
		Name: name, Usage: name + "(str, len[, pad])", Params: takes(textOrBytes, expr.Int, textOrBytes), Optional: 1,
		Build: build,
	}
}

func reverseValue(c *Call) Expr {
	if value := c.Args[0]; value.Type.Kind == contracts.Array {
		return c.SQL(value.Type, "list_reverse($1)", value)
	}
	return c.GoInfallible(reverseByRow, c.Args[0])
}

// reverseByRow is in Go because DuckDB keeps a letter and its accents together, and CR with LF.
var reverseByRow = expr.Define(expr.GoFunction{
	Name: "spark_reverse", Params: takes(expr.String), Returns: expr.String,
	Run: func(r *udf.Row) error {
		reversed := r.Buffer[:0]
		for text := r.Text(0); text != ""; {
			last, size := utf8.DecodeLastRuneInString(text)
			reversed = utf8.AppendRune(reversed, last)
			text = text[:len(text)-size]
		}
		r.Built(reversed)
		return nil
	},
})
