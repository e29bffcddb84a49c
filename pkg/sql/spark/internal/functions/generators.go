package functions

import (
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

func init() {
	rows := []Function{{
		Name: "stack", Usage: "stack(rows, value, ...)", Params: takes(expr.Any, expr.Any), Variadic: true,
		Generate: stack,
	}}
	withOuter := func(name, argument, param string, generate func(*Call) Generator) {
		outer := func(c *Call) Generator {
			generator := generate(c)
			generator.Outer = true
			return generator
		}
		rows = append(rows,
			Function{
				Name: name, Usage: name + argument, Params: takes(expr.Any), ParamNames: []string{param},
				Generate: generate,
			},
			Function{
				Name: name + "_outer", Usage: name + "_outer" + argument, Params: takes(expr.Any),
				ParamNames: []string{param}, Generate: outer,
			})
	}
	withOuter("explode", "(array or map)", "collection", explode)
	withOuter("posexplode", "(array or map)", "collection", explodeWithPosition)
	withOuter("inline", "(structs)", "input", inline)
	register("Generators", rows)
}

func explode(c *Call) Generator {
	if m := c.Args[0]; m.Type.Kind == contracts.Map {
		return Generator{Names: []string{"key", "value"}, Arrays: []Expr{c.MapKeys(m), c.MapValues(m)}}
	}
	return Generator{Names: []string{"col"}, Arrays: []Expr{requireArray(c, c.Args[0])}}
}

func explodeWithPosition(c *Call) Generator {
	plain := explode(c)
	positions := c.SQL(contracts.ArrayOf(expr.Int), "range(len($1))", plain.Arrays[0])
	return Generator{Names: append([]string{"pos"}, plain.Names...), Arrays: append([]Expr{positions}, plain.Arrays...)}
}

func inline(c *Call) Generator {
	structs := requireArray(c, c.Args[0])
	if structs.Type.Elem.Kind != contracts.Struct {
		c.Refuse("[DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE] %s needs an array of structs, not %s", c.Function,
			structs.Type)
	}
	generator := Generator{Names: structs.Type.Elem.Fields.Names()}
	for i := range generator.Names {
		generator.Arrays = append(generator.Arrays, fieldOfEach(c, structs, i))
	}
	return generator
}

// stack deals its values out row by row, and fills what is left with NULL.
func stack(c *Call) Generator {
	rows := int(c.Constant(c.Args[0], "the number of rows").Int())
	values := c.Args[1:]
	if c.Args[0].Type.Kind != contracts.Int || rows < 1 {
		c.Refuse("[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] the number of rows must be a positive int")
	}
	var generator Generator
	width := (len(values) + rows - 1) / rows
	for column := range width {
		var cells []Expr
		t := expr.Void
		for i := column; i < len(values); i += width {
			if t.Kind == contracts.Void {
				t = values[i].Type
			}
			cells = append(cells, values[i])
			if values[i].Type.Kind != contracts.Void && !values[i].Type.Equal(t) {
				c.Refuse("[DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES] "+
					"column %d of stack is %s, but %s is %s; add a CAST",
					column, t, values[i].Name, values[i].Type)
			}
		}
		generator.Names = append(generator.Names, "col"+strconv.Itoa(column))
		generator.Arrays = append(generator.Arrays,
			c.SQL(contracts.ArrayOf(t), "list_resize($1, $2)", arrayOf(c, cells), expr.IntOf(rows)))
	}
	return generator
}
