package functions

import (
	"cmp"
	"database/sql/driver"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

func init() {
	register(stringFamily, []Function{
		{
			Name: "collate", Usage: "str COLLATE name, or collate(str, name)", Params: anyPair, Build: setCollation,
			Note: "The collations are UTF8_BINARY, UTF8_LCASE and UNICODE, with _CI, _CI_AI and _RTRIM.",
		},
		{
			Name: "collation", Usage: "collation(str)", Params: takes(expr.Any),
			Build: func(c *Call) Expr {
				name := cmp.Or(requireText(c, c.Args[0]).Type.Collation, "UTF8_BINARY")
				return expr.StringOf("SYSTEM.BUILTIN." + name)
			},
		},
	})
}

// collationUse says how a function treats strings that have a collation.
type collationUse int

const (
	// collationRefused is the use of every function that is not listed, so that none ignores a collation unnoticed.
	collationRefused collationUse = iota
	// collationCarried is for a function that takes each argument as it is.
	collationCarried
	// collationUnified gives all string arguments one collation. The function compares them by EqualityKey or SortKey.
	collationUnified
	// collationIgnored is for a function that compares nothing. A string that it returns keeps the collation.
	collationIgnored
	// collationDropped is for a function that compares nothing, and whose result has no collation.
	collationDropped
	// collationSearched is for a function that looks for one string in another, which it does in lower case.
	collationSearched
)

var collationUses = func() map[string]collationUse {
	uses := map[string]collationUse{}
	for use, names := range map[collationUse]string{
		collationCarried: "collate,collation,typeof,isnull,isnotnull,struct,named_struct,.,[],count,case of," +
			"first,last,any_value,explode,explode_outer,posexplode,posexplode_outer,inline,inline_outer,size,array_size,string",
		collationUnified: "=,!=,<,<=,>,>=,<=>,equal_null,in,coalesce,nvl,if,case when,array",
		collationIgnored: "upper,lower,initcap,concat,substring,left,right,reverse,repeat,hex,overlay,lpad,rpad," +
			"concat_ws,elt,trim,ltrim,rtrim,btrim",
		collationDropped: "length,octet_length,bit_length,ascii,soundex,base64,unbase64,unhex,md5,sha1,sha2,crc32," +
			"levenshtein,url_encode,is_valid_utf8,luhn_check",
		collationSearched: "contains,startswith,endswith,instr,locate,find_in_set,like",
	} {
		for name := range strings.SplitSeq(names, ",") {
			uses[name] = use
		}
	}
	return uses
}()

// applyCollation prepares the arguments of a call in which some string has a collation.
func (f *Function) applyCollation(c *Call) {
	collated := slices.IndexFunc(c.Args, func(arg Expr) bool {
		return expr.Contains(arg.Type, contracts.CollatedString)
	})
	if collated < 0 {
		return
	}
	use := collationUses[f.Name]
	if use == collationCarried {
		return
	}
	trimsGivenCharacters := strings.HasSuffix(f.Name, "trim") && len(c.Args) > 1
	if use == collationRefused || trimsGivenCharacters || !expr.IsText(c.Args[collated].Type) {
		c.Refuse("%s does not support %s; cast it to STRING, or use lower", c.Function, c.Args[collated].Type)
	}
	common := commonCollation(c)
	if use == collationSearched && common.Kind == contracts.CollatedString && common.Collation != "UTF8_LCASE" {
		c.Refuse("%s supports no collation but UTF8_LCASE", c.Function)
	}
	if f.Name == "like" && !c.Args[0].Type.Equal(common) {
		c.Refuse("LIKE goes by the collation of its left side; put COLLATE there")
	}
	for i, arg := range c.Args {
		if !expr.IsText(arg.Type) {
			continue
		}
		if f.Name == "like" { // Spark does not cast the pattern, so its name stays
			arg = arg.As(common)
		}
		arg = withCollation(arg, common)
		switch {
		case use == collationDropped:
			arg.Type = expr.String
		case use == collationIgnored:
			arg.Type = expr.String
			c.Collation = common
		case use == collationSearched && common.Kind == contracts.CollatedString:
			arg = lowerCaseArgument(c, arg)
		}
		c.Args[i] = arg
	}
}

// commonCollation is the type of the string arguments whose collation counts most: COLLATE comes before a column, and
// a column before a literal.
func commonCollation(c *Call) Type {
	strength := func(text Expr) int {
		switch {
		case text.ExplicitCollation:
			return 2
		case text.Type.Kind == contracts.CollatedString || !text.Foldable:
			return 1
		default:
			return 0
		}
	}
	texts := slices.DeleteFunc(slices.Clone(c.Args), func(arg Expr) bool { return !expr.IsText(arg.Type) })
	strongest := slices.MaxFunc(texts, func(a, b Expr) int { return strength(a) - strength(b) })
	for _, text := range texts {
		if strength(text) < strength(strongest) || text.Type.Equal(strongest.Type) {
			continue
		}
		class := "INDETERMINATE_COLLATION_IN_EXPRESSION"
		if text.ExplicitCollation {
			class = "COLLATION_MISMATCH.EXPLICIT"
		}
		c.Refuse("[%s] %s has both %s and %s; put COLLATE after just one", class, c.Function, strongest.Type, text.Type)
	}
	return strongest.Type
}

// withCollation gives a string another collation, and the name that Spark shows for it then.
func withCollation(text Expr, to Type) Expr {
	if text.Literal != nil && !text.Literal.Null && text.Type.Kind == contracts.String && to.Kind != contracts.String {
		text.Name = "'" + text.Name + "' collate " + to.Collation
	}
	return text.As(to)
}

func lowerCaseArgument(c *Call, text Expr) Expr {
	lower := collationKey(c, text)
	lower.Name = text.Name
	return lower
}

func requireText(c *Call, arg Expr) Expr {
	if arg.Type.Kind == contracts.CollatedString {
		return arg
	}
	return requireType(c, arg, expr.String)
}

func setCollation(c *Call) Expr {
	name := c.Constant(requireType(c, c.Args[1], expr.String), "the name")
	text := requireText(c, c.Args[0]).As(syntax.CollatedType(c.Span, name.Text))
	text.ExplicitCollation = true
	text.Uncased = ""
	return text
}

// collationKey maps collated strings to values that compare as the collation says.
func collationKey(c *Call, text Expr) Expr {
	name, trims := strings.CutSuffix(text.Type.Collation, "_RTRIM")
	key := text.As(expr.String)
	if trims {
		key = c.Exact(expr.String, "rtrim($1, ' ')", key)
	}
	switch name {
	case "UTF8_BINARY":
		return key
	case "UTF8_LCASE": // each character on its own, so the final sigma is the same as any other
		return c.Exact(expr.String, "replace(lower(replace($1, 'İ', 'i' || chr(775))), 'ς', 'σ')", key)
	default:
		return c.Go(unicodeKeyByRow, key, expr.StringOf(name))
	}
}

// unicodeCollators has a pool for each collation, because a collator is not safe for concurrent use.
var unicodeCollators = map[string]*sync.Pool{
	"UNICODE":       collatorPool("und"),
	"UNICODE_CI":    collatorPool("und-u-ks-level2"),
	"UNICODE_CI_AI": collatorPool("und-u-ks-level1"),
}

func collatorPool(tag string) *sync.Pool {
	return &sync.Pool{New: func() any { return collate.New(language.MustParse(tag)) }}
}

// hasKnownOrder is true of the characters that Go's tables, which are older than Spark's, are tested to order alike.
func hasKnownOrder(r rune) bool { return r >= ' ' && r <= '~' || r >= 'À' && r <= 'ÿ' }

var unicodeKeyByRow = expr.Define(expr.GoFunction{
	Name: "spark_unicode_key", Params: takes(expr.String, expr.String), Returns: expr.Binary,
	Run: func(args []driver.Value) (any, error) {
		text := args[0].(string)
		name := args[1].(string)
		if strings.ContainsFunc(text, func(r rune) bool { return !hasKnownOrder(r) }) {
			return nil, expr.Unsupported("%s compares only ASCII and the letters of Latin-1 here, not %.100q; "+
				"use UTF8_LCASE", name, text)
		}
		collator := unicodeCollators[name].Get().(*collate.Collator)
		defer unicodeCollators[name].Put(collator)
		return collator.KeyFromString(&collate.Buffer{}, text), nil
	},
})
