package functions

import (
	"database/sql/driver"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatext"
)

func init() {
	text := takes(expr.String)
	register(stringFamily, []Function{
		{
			Name: "upper", Aliases: []string{"ucase"}, Usage: "upper(str)", Params: text,
			Build: changeCase("upper($1)", `[ßŉǰΐΰև\x{1E96}-\x{1E9A}\x{1F50}-\x{1FFF}\x{FB00}-\x{FB17}]`, upperByRow),
		},
		{
			Name: "lower", Aliases: []string{"lcase"}, Usage: "lower(str)", Params: text,
			Build: changeCase("lower($1)", `[İΣ]`, lowerByRow),
		},
		{Name: "initcap", Usage: "initcap(str)", Params: text, Build: capitalise},
		{
			Name: "mask", Usage: "mask(str[, upper[, lower[, digit[, other]]]])", Build: onlyStrings(maskText),
			ParamNames: []string{"str", "upperChar", "lowerChar", "digitChar", "otherChar"},
			Params:     takes(expr.Any, expr.Any, expr.Any, expr.Any, expr.Any),
			Defaults:   []Expr{expr.StringOf("X"), expr.StringOf("x"), expr.StringOf("n"), expr.Null(expr.String)},
		},
		{
			Name: "soundex", Usage: "soundex(str)", Params: takes(expr.Any),
			Build: onlyStrings(func(c *Call) Expr { return c.GoInfallible(soundexByRow, c.Args...) }),
		},
		{
			Name: "sentences", Usage: "sentences(str[, language[, country]])",
			Params:   takes(expr.String, expr.String, expr.String),
			Defaults: []Expr{expr.StringOf(""), expr.StringOf("")}, Build: splitSentences,
			Note: "Thai and Indic scripts, invisible characters, and odd punctuation after a full stop are an error.",
		},
		{Name: "luhn_check", Usage: "luhn_check(str)", Params: text, Build: luhnCheck},
	})
}

func textFunction(name string, change func(string) string) *expr.GoFunction {
	return expr.Define(expr.GoFunction{
		Name: name, Params: takes(expr.String), Returns: expr.String,
		Run: func(args []driver.Value) (any, error) { return change(args[0].(string)), nil },
	})
}

var (
	upperByRow   = textFunction("spark_upper", javatext.Upper)
	lowerByRow   = textFunction("spark_lower", javatext.Lower)
	initcapByRow = textFunction("spark_initcap", javatext.Capitalise)
	soundexByRow = textFunction("spark_soundex", javatext.Soundex)
)

// changeCase leaves to Go the special letters, which become several or depend on their neighbours.
func changeCase(template, special string, byRow *expr.GoFunction) func(*Call) Expr {
	return func(c *Call) Expr {
		source := c.Args[0]
		if source.Uncased != "" {
			source = expr.Raw(expr.String, source.Uncased)
		}
		changed := c.Let(source, func(text Expr) Expr {
			return c.Exact(expr.String, "CASE WHEN strlen($1) > length($1) AND regexp_matches($1, $2) THEN $3 ELSE "+
				template+" END",
				text, expr.StringOf(special), c.GoInfallible(byRow, text))
		})
		changed.Uncased = source.SQL
		return changed
	}
}

func capitalise(c *Call) Expr {
	return c.Let(c.Args[0], func(text Expr) Expr {
		words := c.Each(c.Exact(contracts.ArrayOf(expr.String), "string_split(lower($1), ' ')", text),
			func(word, _ Expr) Expr {
				return c.Exact(expr.String, "upper(left($1, 1)) || substring($1, 2)", word)
			})
		return c.Exact(expr.String, "CASE WHEN strlen($1) > length($1) THEN $2 ELSE array_to_string($3, ' ') END",
			text, c.GoInfallible(initcapByRow, text), words)
	})
}

func maskText(c *Call) Expr {
	masks := make([]Expr, 4)
	for i, arg := range c.Args[1:] {
		mask := c.Constant(arg, "each masking character")
		if !mask.Null && javatext.Length(mask.Text) != 1 {
			c.Refuse("[DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE] mask needs one character, not %s",
				strconv.Quote(mask.Text))
		}
		masks[i] = expr.StringOf(mask.Text)
	}
	return c.GoInfallible(maskByRow, append([]Expr{c.Args[0]}, masks...)...)
}

var maskByRow = expr.Define(expr.GoFunction{
	Name: "spark_mask", Params: takes(expr.String, expr.String, expr.String, expr.String, expr.String),
	Returns: expr.String,
	Run: func(args []driver.Value) (any, error) {
		return javatext.Mask(args[0].(string), args[1].(string), args[2].(string), args[3].(string),
			args[4].(string)), nil
	},
})

func luhnCheck(c *Call) Expr {
	return c.IfPresent(c.Args, func(args []Expr) Expr {
		digits := c.Exact(contracts.ArrayOf(expr.String), "string_split(reverse($1), '')", args[0])
		weighted := c.Each(digits, func(digit, index Expr) Expr {
			return c.Exact(expr.Int, "CASE WHEN $2 % 2 = 0 THEN ascii($1) - 48 ELSE instr('0516273849', $1) - 1 END",
				digit, index)
		})
		return c.Exact(expr.Boolean, "regexp_full_match($1, '[0-9]+') AND list_sum($2) % 10 = 0", args[0], weighted)
	})
}

func splitSentences(c *Call) Expr {
	if strings.EqualFold(c.ConstantHere(c.Args[1], "the language").Text, "th") { // Java has other rules for Thai alone
		c.Refuse("sentences does not support Thai")
	}
	return c.Go(sentencesByRow, c.Args[0])
}

var sentencesByRow = expr.Define(expr.GoFunction{
	Name: "spark_sentences", Params: takes(expr.String), Returns: contracts.ArrayOf(contracts.ArrayOf(expr.String)),
	Run: func(args []driver.Value) (any, error) {
		sentences, known := javatext.Sentences(args[0].(string))
		if !known {
			return nil, expr.Unsupported("sentences cannot split %.100q as Spark would; "+
				"use split or regexp_extract_all", args[0])
		}
		return sentences, nil
	},
})
