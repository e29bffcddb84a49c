package functions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/collation"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

func init() {
	register(stringFamily, []Function{
		{
			Name: "collate", Usage: "str COLLATE name, or collate(str, name)", Params: anyPair, Build: setCollation,
			Note: "The collations are UTF8_BINARY, UTF8_LCASE, UNICODE, de, en, fr, it, nl and pt.",
		},
		{
			Name: "collation", Usage: "collation(str)", Params: takes(expr.Any),
			Build: func(c *Call) Expr {
				name := collationOf(requireText(c, c.Args[0]).Type).String()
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
	// collationSearched is for a function that looks for one string in another. It has a row in collatedForms.
	collationSearched
	// collationMatched is for a function whose second argument is a pattern, which UTF8_LCASE matches in any case.
	collationMatched
	// collationHashed is for a function that hashes its first argument, for which it takes the collation's key.
	collationHashed
)

// collationUses leaves out min and max, from which Spark can return a corrupt string.
var collationUses = func() map[string]collationUse {
	uses := map[string]collationUse{}
	for use, names := range map[collationUse]string{
		collationCarried: "collate,collation,typeof,isnull,isnotnull,struct,named_struct,.,[],count,case of," +
			"first,last,any_value,explode,explode_outer,posexplode,posexplode_outer,inline,inline_outer,size," +
			"array_size,string,collect_list,lag,lead,nth_value,transform,filter,exists,forall," +
			"element_at,try_element_at,get,slice,flatten,array_compact,array_distinct,array_sort,sort_array," +
			"array_min,array_max",
		collationUnified: "=,!=,<,<=,>,>=,<=>,equal_null,in,coalesce,nvl,if,case when,array,greatest,least," +
			"array_contains,array_position,array_remove,array_append,array_prepend,array_union,array_except," +
			"array_intersect,arrays_overlap",
		collationIgnored: "upper,lower,concat,substring,left,right,reverse,repeat,hex,overlay,lpad,rpad," +
			"concat_ws,elt,mask,sentences,make_valid_utf8,validate_utf8,try_validate_utf8,array_join",
		collationDropped: "length,octet_length,bit_length,ascii,soundex,base64,unbase64,unhex,md5,sha1,sha2,crc32," +
			"levenshtein,url_encode,is_valid_utf8,luhn_check,encode,to_binary,try_to_binary,quote,format_string," +
			"get_json_object",
		collationMatched: "like,ilike,rlike,split,regexp_replace,regexp_extract,regexp_extract_all,regexp_count," +
			"regexp_substr,regexp_instr",
		collationHashed: "hll_sketch_agg,theta_sketch_agg",
	} {
		for name := range strings.SplitSeq(names, ",") {
			uses[name] = use
		}
	}
	return uses
}()

// keepNames lists the functions whose constant arguments Spark leaves without a collation, as a column's name shows.
var keepNames = strings.Fields("encode to_binary try_to_binary format_string get_json_object sentences split " +
	"regexp_extract regexp_extract_all regexp_count regexp_substr regexp_instr like ilike rlike")

func (f *Function) collationUse() collationUse {
	if collatedForms[f.Name] != nil {
		return collationSearched
	}
	return collationUses[f.Name]
}

// applyCollation prepares the arguments of a call in which some string has a collation.
func (f *Function) applyCollation(c *Call) {
	collated := slices.IndexFunc(c.Args, func(arg Expr) bool {
		return expr.Contains(arg.Type, contracts.CollatedString)
	})
	use := f.collationUse()
	if collated < 0 || use == collationCarried {
		return
	}
	first := c.Args[collated]
	switch {
	case use == collationUnified && !expr.IsText(expr.Innermost(first.Type)): // structs must have one type already
		return
	case use == collationRefused || !expr.IsText(expr.Innermost(first.Type)),
		use == collationHashed && (!expr.IsText(first.Type) || collationOf(first.Type).IsUnicode()):
		c.Refuse("%s does not support %s; cast it to STRING, or use lower", c.Function, first.Type)
	case use == collationHashed:
		c.Args[collated] = keyArgument(c, first)
		return
	}
	common := commonCollation(c)
	if use == collationMatched {
		checkPatternCollation(c, common)
	}
	for i, arg := range c.Args {
		if !expr.IsText(expr.Innermost(arg.Type)) {
			continue
		}
		if !slices.Contains(keepNames, f.Name) {
			arg = withCollation(arg, common)
		}
		if use == collationUnified {
			c.Args[i] = arg.As(expr.WithInnermost(arg.Type, common))
		} else {
			c.Args[i] = arg.As(expr.WithInnermost(arg.Type, expr.String))
		}
	}
	if use != collationUnified && use != collationDropped {
		c.Collation = common
	}
	if use == collationMatched && common.Kind == contracts.CollatedString {
		ignoreCase(c, f.Name)
	}
}

func checkPatternCollation(c *Call, common Type) {
	if common.Kind == contracts.CollatedString && common.Collation != collation.LowerCase {
		c.Refuse("[DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE] %s takes no collation but UTF8_LCASE", c.Function)
	}
	if !c.Args[0].Type.Equal(common) {
		c.Refuse("%s goes by the collation of its first argument; put COLLATE there", c.Function)
	}
}

// ignoreCase rewrites the arguments of a function that matches a pattern.
func ignoreCase(c *Call, function string) {
	pattern := c.Args[1]
	switch function {
	case "like": // as a regex that ignores case compares letters
		for i, arg := range c.Args[:2] {
			c.Args[i] = c.Exact(expr.String, "lower(upper($1))", c.Coerce(arg, expr.String))
			c.Args[i].Name = arg.Name
		}
	case "ilike":
	default:
		c.Args[1] = c.Exact(expr.String, "'(?iu)' || $1", c.Coerce(pattern, expr.String))
		c.Args[1].Name = pattern.Name
	}
}

// commonCollation is the type of the strings whose collation counts most, among the arguments and their elements:
// COLLATE comes before a column, and a column before a literal.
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
	var texts []Expr
	for _, arg := range c.Args {
		if t := expr.Innermost(arg.Type); expr.IsText(t) {
			texts = append(texts, arg.As(t))
		}
	}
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
	return text.As(expr.WithInnermost(text.Type, to))
}

// keyArgument is a collation's key under the name of its string.
func keyArgument(c *Call, text Expr) Expr {
	key := collationKey(c, text)
	key.Name = text.Name
	return key
}

// collationOf is the collation of a string type.
func collationOf(t Type) collation.Collation {
	rule, _ := collation.Parse(cmp.Or(t.Collation, collation.Binary)) // CollatedType has checked it
	return rule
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
	rule := collationOf(text.Type)
	key := trimmedFor(c, rule, text.As(expr.String))
	switch rule.Base {
	case collation.Binary:
		return key
	case collation.LowerCase: // each character on its own, so the final sigma is the same as any other
		return c.Exact(expr.String, "replace(lower(replace($1, 'İ', 'i' || chr(775))), 'ς', 'σ')", key)
	default:
		return c.Go(unicodeKeyByRow, expr.StringOf(rule.String()), key)
	}
}

// trimmedFor drops the spaces at the end of a string, if they do not count under the collation.
func trimmedFor(c *Call, rule collation.Collation, text Expr) Expr {
	if rule.Trims {
		return c.Exact(expr.String, "rtrim($1, ' ')", text)
	}
	return text
}
