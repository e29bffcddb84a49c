package functions

import (
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/jackson"
)

const jsonFamily = "JSON, variants and CSV"

// JSON is read in Go: DuckDB's reader accepts other documents than Spark's, and writes numbers differently.
func init() {
	text := takes(expr.Any)
	variantPart := takes(expr.Any, expr.Any, expr.Any)
	const variantNote = "The type is not an array, a map, a struct or binary."
	register(jsonFamily, []Function{
		{
			Name: "get_json_object", Usage: "get_json_object(json, path)", Params: takes(expr.Any, expr.Any),
			Build: onlyStrings(func(c *Call) Expr { return c.GoInfallible(jsonPathByRow, c.Args...) }),
		},
		{
			Name: "json_tuple", Usage: "json_tuple(json, key, ...)", Params: takes(expr.Any, expr.Any), Variadic: true,
			Generate: jsonTuple,
		},
		{
			Name: "json_array_length", Usage: "json_array_length(json)", Params: takes(expr.Any),
			Build: func(c *Call) Expr {
				return c.GoInfallible(jsonLengthByRow, requireType(c, c.Args[0], expr.String))
			},
		},
		{
			Name: "json_object_keys", Usage: "json_object_keys(json)", Params: takes(expr.Any),
			Build: func(c *Call) Expr { return c.GoInfallible(jsonKeysByRow, requireType(c, c.Args[0], expr.String)) },
		},
		{
			Name: "schema_of_json", Usage: "schema_of_json(json)", Params: takes(expr.Any),
			Note: "It takes no options.", Build: schemaOfJSON,
		},
		{Name: "parse_json", Usage: "parse_json(json)", Params: text, Build: onlyStrings(parseVariant)},
		{Name: "try_parse_json", Usage: "try_parse_json(json)", Params: text, Build: onlyStrings(parseVariant)},
		{
			Name: "variant_get", Usage: "variant_get(variant, path[, type])", Note: variantNote, Params: variantPart,
			Optional: 1, Build: variantGet,
		},
		{
			Name: "try_variant_get", Usage: "try_variant_get(variant, path[, type])", Note: variantNote,
			Params: variantPart, Optional: 1, Build: variantGet,
		},
		{
			Name: "is_variant_null", Usage: "is_variant_null(variant)", Params: takes(expr.Any),
			Build: func(c *Call) Expr {
				return c.Exact(expr.Boolean, "$1 IS NOT DISTINCT FROM 'null'", requireType(c, c.Args[0], expr.Variant))
			},
		},
	})
}

// onlyStrings builds a call of a function that takes nothing else.
func onlyStrings(build func(*Call) Expr) func(*Call) Expr {
	return func(c *Call) Expr {
		for i, arg := range c.Args {
			c.Args[i] = requireType(c, arg, expr.String)
		}
		return build(c)
	}
}

// jsonFunction takes a document and then other strings. It is NULL for a malformed document.
func jsonFunction(
	name string, returns Type, others int, run func(document jackson.Value, args []driver.Value) driver.Value,
) *expr.GoFunction {
	return expr.Define(expr.GoFunction{
		Name: name, Params: slices.Repeat(takes(expr.String), 1+others), Returns: returns,
		Run: func(args []driver.Value) (any, error) {
			document, valid := jackson.Parse(args[0].(string), jackson.Lenient)
			if !valid {
				return nil, nil
			}
			return run(document, args), nil
		},
	})
}

type parsedPath struct {
	jackson.Path
	valid bool
}

func cachedPaths(parse func(string) (jackson.Path, bool)) func(string) (parsedPath, error) {
	return cached(func(text string) (parsedPath, error) {
		path, valid := parse(text)
		return parsedPath{path, valid}, nil
	})
}

var (
	cachedJSONPath    = cachedPaths(jackson.ParsePath)
	cachedVariantPath = cachedPaths(jackson.ParseVariantPath)

	jsonPathByRow = expr.Define(expr.GoFunction{
		Name: "spark_json_path", Params: takes(expr.String, expr.String), Returns: expr.String,
		Run: func(args []driver.Value) (any, error) {
			path, _ := cachedJSONPath(args[1].(string))
			found, matched := path.Find(args[0].(string))
			return orNull(found, matched && path.valid), nil
		},
	})
	jsonMemberByRow = jsonFunction("spark_json_member", expr.String, 1,
		func(document jackson.Value, args []driver.Value) driver.Value {
			for _, member := range slices.Backward(document.Items) {
				if document.Kind == jackson.Object && member.Key == args[1].(string) && member.Kind != jackson.Null {
					return member.Plain()
				}
			}
			return nil
		})
	jsonLengthByRow = jsonFunction("spark_json_length", expr.Int, 0,
		func(document jackson.Value, _ []driver.Value) driver.Value {
			return orNull(int32(len(document.Items)), document.Kind == jackson.Array)
		})
	jsonKeysByRow = jsonFunction("spark_json_keys", textArray, 0,
		func(document jackson.Value, _ []driver.Value) driver.Value {
			keys := make([]string, len(document.Items))
			for i, member := range document.Items {
				keys[i] = member.Key
			}
			return orNull(keys, document.Kind == jackson.Object)
		})
)

func jsonTuple(c *Call) Generator {
	var columns Generator
	for i, arg := range c.Args {
		if arg.Type.Kind != contracts.String {
			c.Refuse("[DATATYPE_MISMATCH.NON_STRING_TYPE] json_tuple needs strings, but %s is %s", arg.Name, arg.Type)
		}
		if i > 0 {
			columns.Names = append(columns.Names, "c"+strconv.Itoa(i-1))
			columns.Arrays = append(columns.Arrays,
				c.Exact(textArray, "list_value($1)", c.GoInfallible(jsonMemberByRow, c.Args[0], arg)))
		}
	}
	return columns
}

func schemaOfJSON(c *Call) Expr {
	sample := c.Constant(requireType(c, c.Args[0], expr.String), "the sample")
	document, valid := jackson.Parse(sample.Text, jackson.Leniency{SingleQuotes: true, NonNumbers: true})
	t, known := jackson.Infer(document)
	if !valid || !known {
		c.Refuse("schema_of_json cannot tell the type of this sample; write the schema out")
	}
	return expr.StringOf(inferredTypeText(c, t))
}

// inferredTypeText writes a type as schema_of_json does.
func inferredTypeText(c *Call, t Type) string {
	switch t.Kind {
	case contracts.Void:
		return "STRING"
	case contracts.Array:
		return "ARRAY<" + inferredTypeText(c, *t.Elem) + ">"
	case contracts.Struct:
		c.CheckType(t)
		text := ""
		for _, field := range t.Fields {
			text += ", " + contracts.QuoteName(field.Name) + ": " + inferredTypeText(c, field.Type)
		}
		return "STRUCT<" + text[2:] + ">"
	}
	return strings.ToUpper(t.String())
}

func parseVariant(c *Call) Expr {
	if c.Function == "try_parse_json" {
		return c.GoInfallible(variantByRow, c.Args...)
	}
	return c.IfPresent(c.Args, func(args []Expr) Expr {
		return c.Exact(expr.Variant, "coalesce($1, $2)", c.Go(variantByRow, args...), c.Raise(expr.Variant,
			"MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", "'%s' is not JSON; use try_parse_json for NULL instead",
			args...))
	})
}

func variantGet(c *Call) Expr {
	c.DisplayName = c.Function + "(" + expr.Names(c.Args[:2]) + ")"
	part := c.Go(variantPartByRow, requireType(c, c.Args[0], expr.Variant), requireType(c, c.Args[1], expr.String))
	if len(c.Args) == 2 {
		return part
	}
	return tryIfNamed(c).CastVariant(part, schemaArgument(c, c.Args[2]))
}

var (
	variantByRow = expr.Define(expr.GoFunction{
		Name: "spark_parse_json", Params: takes(expr.String), Returns: expr.Variant,
		Run: func(args []driver.Value) (any, error) { return orNull(jackson.Variant(args[0].(string))), nil },
	})
	variantPartByRow = expr.Define(expr.GoFunction{
		Name: "spark_variant_get", Params: takes(expr.Variant, expr.String), Returns: expr.Variant,
		Run: func(args []driver.Value) (any, error) {
			path, _ := cachedVariantPath(args[1].(string))
			if !path.valid {
				return nil, expr.Failure("INVALID_VARIANT_GET_PATH", "%.100q is not a path such as $.items[0].sku",
					args[1])
			}
			return orNull(path.Within(args[0].(string))), nil
		},
	})
)
