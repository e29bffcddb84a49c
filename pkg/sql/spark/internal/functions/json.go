package functions

import (
	"database/sql/driver"
	"slices"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/jackson"
)

const jsonFamily = "JSON, variants and CSV"

// JSON is read in Go: DuckDB's reader accepts other documents than Spark's, and writes numbers differently.
func init() {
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
			return orNull(document.Keys(), document.Kind == jackson.Object)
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
