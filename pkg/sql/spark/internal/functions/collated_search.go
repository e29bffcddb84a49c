package functions

import (
	"cmp"
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/collation"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

// collatedForms has what some functions are when their strings have a collation. Each takes the arguments as plain
// strings.
var collatedForms = map[string]func(c *Call, rule collation.Collation) Expr{
	"contains": func(c *Call, rule collation.Collation) Expr {
		found := searchCollated(c, locateCollated, trimmedFor(c, rule, c.Args[0]), c.Args[1], expr.IntOf(1))
		return c.Exact(expr.Boolean, "$1 > 0", found)
	},
	"startswith": func(c *Call, rule collation.Collation) Expr {
		return searchCollated(c, startsWithCollated, trimmedFor(c, rule, c.Args[0]), c.Args[1])
	},
	"endswith": func(c *Call, rule collation.Collation) Expr {
		return searchCollated(c, endsWithCollated, trimmedFor(c, rule, c.Args[0]), c.Args[1])
	},
	"instr": func(c *Call, _ collation.Collation) Expr {
		return searchCollated(c, locateCollated, c.Args[0], c.Args[1], expr.IntOf(1))
	},
	"locate": func(c *Call, _ collation.Collation) Expr {
		return c.Let(c.Args[2], func(start Expr) Expr {
			found := searchCollated(c, locateCollated, c.Args[1], c.Args[0], start)
			return c.Exact(expr.Int, "CASE WHEN $1 IS NULL THEN 0 ELSE $2 END", start, found)
		})
	},
	"substring_index": func(c *Call, _ collation.Collation) Expr {
		return searchCollated(c, substringIndexCollated, c.Args[0], c.Args[1], c.Args[2])
	},
	"split_part": func(c *Call, _ collation.Collation) Expr {
		return c.IfPresent([]Expr{searchCollated(c, splitCollated, c.Args[0], c.Args[1]), c.Args[2]},
			func(args []Expr) Expr {
				return c.Exact(expr.String, "CASE WHEN $2 = 0 THEN $3 ELSE coalesce(list_extract($1, $2), '') END",
					args[0], args[1], positionZero(c, expr.String))
			})
	},
	"replace": func(c *Call, rule collation.Collation) Expr {
		return c.Go(replaceCollated, append([]Expr{expr.StringOf(rule.String())}, c.Args...)...)
	},
	"translate": func(c *Call, rule collation.Collation) Expr {
		return c.Go(translateCollated, append([]Expr{expr.StringOf(rule.String())}, c.Args...)...)
	},
	"find_in_set": func(c *Call, _ collation.Collation) Expr {
		return c.IfPresent(c.Args, func(args []Expr) Expr {
			keys := c.Each(c.Exact(textArray, "string_split($1, ',')", args[1]), func(item, _ Expr) Expr {
				return collationKey(c, item.As(c.Collation))
			})
			return c.SQL(expr.Int, "coalesce(list_position($1, $2), 0)", keys, collationKey(c, args[0].As(c.Collation)))
		})
	},
	"initcap": func(c *Call, rule collation.Collation) Expr {
		if rule.Base == collation.Binary {
			return capitalise(c)
		}
		return c.Go(titleCollated, expr.StringOf(rule.String()), c.Args[0])
	},
	"trim":  collatedTrimmer("BOTH"),
	"btrim": collatedTrimmer("BOTH"),
	"ltrim": collatedTrimmer("LEADING"),
	"rtrim": collatedTrimmer("TRAILING"),
}

// searchCollated calls a Go function that looks for a part in a text.
func searchCollated(c *Call, function *expr.GoFunction, text, part Expr, others ...Expr) Expr {
	rule := collationOf(c.Collation)
	text = c.Coerce(text, expr.String)
	part = trimmedFor(c, rule, c.Coerce(part, expr.String))
	return c.Go(function, append([]Expr{expr.StringOf(rule.String()), text, part}, others...)...)
}

func collatedTrimmer(side string) func(c *Call, rule collation.Collation) Expr {
	return func(c *Call, rule collation.Collation) Expr {
		text, characters := c.Args[0], expr.StringOf(" ")
		switch {
		case len(c.Args) == 1:
			rule = collation.Collation{Base: collation.Binary}
		case rule.Trims:
			c.Refuse("%s takes no characters under %s; leave out _RTRIM", c.Function, rule)
		case c.Function == "btrim":
			characters = c.Args[1]
		default:
			characters, text = c.Args[0], c.Args[1]
			showTrim(c, side)
		}
		return c.Go(trimCollated, expr.StringOf(rule.String()), text, characters,
			expr.BoolOf(side != "TRAILING"), expr.BoolOf(side != "LEADING"))
	}
}

var collations = udf.NewParser(collation.Parse)

// collatedFunction defines a Go function that takes the name of a collation, and then the other parameters.
func collatedFunction(
	name string, others []Type, returns Type, run func(r *udf.Row, rule *collation.Collation) error,
) *expr.GoFunction {
	return expr.Define(expr.GoFunction{
		Name: name, Params: append(takes(expr.String), others...), Returns: returns,
		Run: func(r *udf.Row) error {
			rule, _ := collations.Arg(r, 0) // CollatedType has checked it
			if err := run(r, rule); err != nil {
				return expr.Unsupported("%s", err)
			}
			return nil
		},
	})
}

// foldedPart keeps the part to look for from row to row, as it is usually a constant.
type foldedPart struct {
	rule   *collation.Collation
	source string
	text   collation.Text
	err    error
}

// searchFunction is a collatedFunction of a text, a part to look for, and then the other parameters.
func searchFunction(
	name string, others []Type, returns Type, run func(r *udf.Row, text, part collation.Text),
) *expr.GoFunction {
	return collatedFunction(name, append(takes(expr.String, expr.String), others...), returns,
		func(r *udf.Row, rule *collation.Collation) error {
			text, textErr := rule.Fold(r.Text(1))
			part := udf.State[foldedPart](r)
			if part.rule != rule || part.source != r.Text(2) {
				part.rule, part.source = rule, r.Text(2)
				part.text, part.err = rule.Fold(part.source)
			}
			run(r, text, part.text)
			return cmp.Or(textErr, part.err)
		})
}

// rewriteFunction is a collatedFunction that gives a string.
func rewriteFunction(
	name string, others []Type, rewrite func(r *udf.Row, rule *collation.Collation) (string, error),
) *expr.GoFunction {
	return collatedFunction(name, others, expr.String, func(r *udf.Row, rule *collation.Collation) error {
		text, err := rewrite(r, rule)
		r.SetText(text)
		return err
	})
}

var (
	unicodeKeyByRow = collatedFunction("spark_unicode_key", takes(expr.String), expr.Binary,
		func(r *udf.Row, rule *collation.Collation) error {
			key, err := rule.AppendKey(r.Buffer[:0], r.Text(1))
			r.Built(key)
			return err
		})
	startsWithCollated = searchFunction("spark_collated_starts_with", nil, expr.Boolean,
		func(r *udf.Row, text, part collation.Text) { r.SetBool(text.HasPrefix(part)) })
	endsWithCollated = searchFunction("spark_collated_ends_with", nil, expr.Boolean,
		func(r *udf.Row, text, part collation.Text) { r.SetBool(text.HasSuffix(part)) })
	splitCollated = searchFunction("spark_collated_split", nil, textArray,
		func(r *udf.Row, text, part collation.Text) { r.SetTexts(text.Split(part)) })
	locateCollated = searchFunction("spark_collated_locate", takes(expr.Int), expr.Int,
		func(r *udf.Row, text, part collation.Text) { r.SetInt(int64(text.Locate(part, r.Int(3)))) })
	replaceCollated = searchFunction("spark_collated_replace", takes(expr.String), expr.String,
		func(r *udf.Row, text, part collation.Text) { r.SetText(strings.Join(text.Split(part), r.Text(3))) })
	titleCollated = rewriteFunction("spark_collated_title", takes(expr.String),
		func(r *udf.Row, rule *collation.Collation) (string, error) { return rule.Title(r.Text(1)) })
	substringIndexCollated = rewriteFunction("spark_collated_substring_index", takes(expr.String, expr.String, expr.Int),
		func(r *udf.Row, rule *collation.Collation) (string, error) {
			return rule.SubstringIndex(r.Text(1), r.Text(2), r.Int(3))
		})
	trimCollated = rewriteFunction("spark_collated_trim", takes(expr.String, expr.String, expr.Boolean, expr.Boolean),
		func(r *udf.Row, rule *collation.Collation) (string, error) {
			set := udf.State[collation.Set](r)
			if err := set.Fold(*rule, r.Text(2)); err != nil {
				return "", err
			}
			return set.Trim(r.Text(1), r.Bool(3), r.Bool(4))
		})
	translateCollated = rewriteFunction("spark_collated_translate", takes(expr.String, expr.String, expr.String),
		func(r *udf.Row, rule *collation.Collation) (string, error) {
			set := udf.State[collation.Set](r)
			if err := set.Fold(*rule, r.Text(2)); err != nil {
				return "", err
			}
			return set.Translate(r.Text(1), r.Text(3))
		})
)
