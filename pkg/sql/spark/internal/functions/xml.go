package functions

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/jsontypes"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/xmltree"
)

func init() {
	nodes := xpathRow("xpath", textArray, xpathValuesByRow)
	nodes.Note = "In every XPath: names, *, //, @name, text(), [n], [@name='value'], sum, count and =. No DOCTYPE " +
		"or namespaces."
	double := xpathRow("xpath_double", expr.Double, xpathNumberByRow)
	double.Aliases = []string{"xpath_number"}
	register("XML", []Function{
		nodes, double, xpathRow("xpath_float", expr.Float, xpathNumberByRow),
		xpathRow("xpath_string", expr.String, xpathTextByRow),
		xpathRow("xpath_boolean", expr.Boolean, xpathBooleanByRow),
		xpathRow("xpath_short", expr.SmallInt, xpathNumberByRow), xpathRow("xpath_int", expr.Int, xpathNumberByRow),
		xpathRow("xpath_long", expr.BigInt, xpathNumberByRow),
		{
			Name: "from_xml", Usage: "from_xml(xml, schema[, options])", Params: takes(expr.Any, expr.Any, expr.Any),
			Optional: 1,
			Note: "The options are mode and the time formats. No maps, binary, DOCTYPE or namespaces. A bad time " +
				"is an error.",
			Build: readXML,
		},
		{
			Name: "to_xml", Usage: "to_xml(struct[, options])", Params: takes(expr.AnyStruct, expr.Any), Optional: 1,
			Note: "The options are rowTag and the time formats. No maps, binary or arrays of arrays.",
			Build: func(c *Call) Expr {
				options := optionsArgument(c, 1, "rowTag")
				return xmlWriter{c, options}.element(cmp.Or(options["rowtag"], "ROW"), c.Args[0], "")
			},
		},
	})
}

func xpathRow(name string, returns Type, byRow *expr.GoFunction) Function {
	build := func(c *Call) Expr {
		path := c.Constant(c.Args[1], "the path")
		if path.Text == "" {
			return expr.Null(returns)
		}
		if _, err := xpaths.Parse(path.Text); err != nil {
			c.Refuse("%s", err)
		}
		found := c.Go(byRow, c.Exact(expr.String, "nullif($1, '')", c.Args[0]), c.Args[1])
		if expr.IsIntegral(returns) {
			return c.JavaIntegerCast(found, returns)
		}
		return c.Cast(found, returns)
	}
	return Function{Name: name, Usage: name + "(xml, path)", Params: anyPair, Build: onlyStrings(build)}
}

var xpaths = udf.NewParser(xmltree.ParsePath)

func xpathFunction(name string, returns Type, set func(r *udf.Row, found xmltree.Result)) *expr.GoFunction {
	return expr.Define(expr.GoFunction{
		Name: name, Params: takes(expr.String, expr.String), Returns: returns,
		Run: func(r *udf.Row) error {
			path, err := xpaths.Arg(r, 1)
			if err != nil {
				return err
			}
			found, err := path.Evaluate(r.Text(0))
			if err != nil {
				return expr.Unsupported("%.100q: %s", r.Text(0), err)
			}
			if returns.Kind == contracts.Array && !found.IsNodes {
				return expr.Unsupported("xpath needs a path that finds nodes; use xpath_double or xpath_boolean")
			}
			set(r, found)
			return nil
		},
	})
}

var (
	xpathTextByRow = xpathFunction("spark_xpath_text", expr.String, func(r *udf.Row, found xmltree.Result) {
		r.SetText(found.Text)
	})
	xpathNumberByRow = xpathFunction("spark_xpath_number", expr.Double, func(r *udf.Row, found xmltree.Result) {
		r.SetFloat(found.Number)
	})
	xpathBooleanByRow = xpathFunction("spark_xpath_boolean", expr.Boolean, func(r *udf.Row, found xmltree.Result) {
		r.SetBool(found.Boolean)
	})
	xpathValuesByRow = xpathFunction("spark_xpath_values", textArray, func(r *udf.Row, found xmltree.Result) {
		values := r.SetList(len(found.Values))
		for i, value := range found.Values {
			if value != nil {
				values.Item(i).SetText(*value)
			}
		}
	})
)

// unsupportedInXML are the kinds that from_xml and to_xml refuse.
var unsupportedInXML = []contracts.Kind{
	contracts.Map, contracts.Binary, contracts.Variant, contracts.CalendarInterval, contracts.YearMonthInterval,
	contracts.DayTimeInterval, contracts.CollatedString,
}

func readXML(c *Call) Expr {
	t := schemaArgument(c, c.Args[1])
	options := optionsArgument(c, 2, "mode", "rowTag") // Spark reads the root, whatever its name
	if t.Kind != contracts.Struct {
		c.Refuse("[INVALID_SCHEMA.NON_STRUCT_TYPE] the schema of from_xml is a list of fields, not %s", t)
	}
	if expr.Contains(t, unsupportedInXML...) || slices.Contains(t.Fields.Names(), corruptField) {
		c.Refuse("from_xml does not support a map, binary, an interval, a variant or %s in its schema", corruptField)
	}
	text := requireType(c, c.Args[0], expr.String)
	// Times are read after Go has fitted the rest, which is too late to make the later fields NULL as Spark would.
	reader := recordReader{Call: c, options: options, strict: true}
	return reader.read(t, fitXMLByRow, text, expr.BoolOf(options.failsFast(c)))
}

// xmlValue is an xmltree.Scalar. XML is read as CSV is, except that it also writes a boolean as 1 or 0.
func xmlValue(text string, t Type) (string, bool) {
	if t.Kind == contracts.Boolean && (text == "1" || text == "0") {
		return strconv.FormatBool(text == "1"), true
	}
	return text, jsontypes.Fits(text, &t)
}

var fitXMLByRow = expr.Define(expr.GoFunction{
	Name: "spark_from_xml", Params: takes(expr.String, expr.String, expr.Boolean),
	Run: func(r *udf.Row) error {
		t, err := schemas.Arg(r, 1)
		if err != nil {
			return err
		}
		record, err := udf.State[xmltree.Reader](r).Record(r.Text(0), *t, xmlValue)
		switch {
		case errors.Is(err, xmltree.ErrUnsupported):
			return expr.Unsupported("from_xml of %.100q: %s", r.Text(0), err)
		case err != nil && r.Bool(2):
			return misfitFailure(r.Text(0))
		}
		jsontypes.SetTree(r.Result, &record, t)
		return nil
	},
})

type xmlWriter struct {
	*Call
	options recordOptions
}

var xmlName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

// element writes a value between tags, on lines that start with the indent. It is NULL for NULL.
func (w xmlWriter) element(name string, value Expr, indent string) Expr {
	if !xmlName.MatchString(name) || expr.Contains(value.Type, unsupportedInXML...) {
		w.Refuse("to_xml does not support the field %q of the type %s", name, value.Type)
	}
	switch value.Type.Kind {
	case contracts.Struct:
		return w.IfPresent([]Expr{value}, func(record []Expr) Expr { return w.record(name, record[0], indent) })
	case contracts.Array:
		if value.Type.Elem.Kind == contracts.Array {
			w.Refuse("to_xml does not support an array of arrays")
		}
		items := w.Each(value, func(item, _ Expr) Expr { return w.element(name, item, indent) })
		return w.Exact(expr.String, "list_aggregate($1, 'string_agg', chr(10))", items)
	default:
		return w.Exact(expr.String, "$1 || $2 || $3", expr.StringOf(indent+"<"+name+">"), w.text(value),
			expr.StringOf("</"+name+">"))
	}
}

func (w xmlWriter) record(name string, record Expr, indent string) Expr {
	start := []Expr{expr.StringOf(indent + "<" + name)}
	children := []Expr{expr.Null(expr.String)}
	for i, field := range record.Type.Fields {
		attribute, isAttribute := strings.CutPrefix(field.Name, xmltree.AttributePrefix)
		switch {
		case !isAttribute:
			children = append(children, w.element(field.Name, expr.FieldOf(record, i), indent+"    "))
		case field.Name == xmltree.ValueField || expr.IsNested(field.Type) || !xmlName.MatchString(attribute):
			w.Refuse("to_xml does not support the field %q", field.Name)
		default:
			start = append(start, w.Exact(expr.String, `$1 || replace($2, '"', '&quot;') || '"'`,
				expr.StringOf(" "+attribute+`="`), w.text(expr.FieldOf(record, i))))
		}
	}
	body := expr.Raw(expr.String, "concat_ws(chr(10), "+expr.Join(children, ", ")+")")
	return w.Exact(expr.String, "$1 || CASE WHEN $2 = '' THEN '/>' ELSE '>' || chr(10) || $2 || $3 END",
		expr.Raw(expr.String, "concat("+expr.Join(start, ", ")+")"), body, expr.StringOf("\n"+indent+"</"+name+">"))
}

func (w xmlWriter) text(value Expr) Expr {
	if expr.IsDatetime(value.Type) {
		value = w.options.writeTime(w.Call, value)
	}
	return w.Exact(expr.String, "replace(replace(replace($1, '&', '&amp;'), '<', '&lt;'), ']]>', ']]&gt;')",
		javaText(w.Call, value))
}
