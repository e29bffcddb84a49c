package functions

import (
	"cmp"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/jackson"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/jsontypes"
)

func init() {
	register(jsonFamily, []Function{
		{
			Name: "from_csv", Usage: "from_csv(line, schema[, options])", Params: takes(expr.Any, expr.Any, expr.Any),
			Optional: 1,
			Note: "The options are sep, mode and the time formats. A line break or a stray quote in a quoted " +
				"field is an error.",
			Build: readCSV,
		},
		{
			Name: "to_csv", Usage: "to_csv(struct[, options])", Params: takes(expr.AnyStruct, expr.Any), Optional: 1,
			Note: "The options are sep and the time formats. No field is nested or binary.", Build: writeCSV,
		},
	})
}

func (o recordOptions) separator(c *Call) Expr {
	separator := strings.ReplaceAll(cmp.Or(o["sep"], o["delimiter"], ","), `\t`, "\t")
	if len(separator) != 1 || strings.ContainsAny(separator, "\\\"\r\n #") {
		c.Refuse("the separator of %s must be one character, such as ; or |", c.Function)
	}
	return expr.StringOf(separator)
}

func flatFields(c *Call, t Type) {
	if t.Kind != contracts.Struct {
		c.Refuse("[INVALID_SCHEMA.NON_STRUCT_TYPE] the schema of %s is a list of fields, not %s", c.Function, t)
	}
	for _, field := range t.Fields {
		if expr.IsNested(field.Type) || field.Type.Kind == contracts.Variant {
			c.Refuse("[UNSUPPORTED_DATATYPE] %s cannot take the field %s, which is %s", c.Function, field.Name,
				field.Type)
		}
	}
}

func writeCSV(c *Call) Expr {
	options := optionsArgument(c, 1, "sep", "delimiter")
	separator := options.separator(c)
	flatFields(c, c.Args[0].Type)
	return c.IfPresent(c.Args[:1], func(args []Expr) Expr {
		cells := make([]Expr, len(args[0].Type.Fields))
		for i := range cells {
			value := expr.FieldOf(args[0], i)
			if expr.IsDatetime(value.Type) {
				value = options.writeTime(c, value)
			}
			if isAnyInterval(value.Type) {
				value = c.Cast(value, expr.String)
			}
			needsQuotes := `^$|["\r\n` + regexp.QuoteMeta(separator.Literal.Text) + `]`
			if i == 0 { // it would start a comment
				needsQuotes += "|^#"
			}
			text := c.Exact(expr.String, `regexp_replace($1, '^[\x00- ]+|[\x00- ]+$$', '', 'g')`,
				javaText(c, internalValue(c, value)))
			cells[i] = c.Exact(expr.String, `CASE WHEN regexp_matches($1, $2) `+
				`THEN '"' || replace(replace($1, '\', '\\'), '"', '\"') || '"' ELSE coalesce($1, '') END`, text,
				expr.StringOf(needsQuotes))
		}
		return expr.Raw(expr.String, "nullif(concat_ws("+separator.SQL+", "+expr.Join(cells, ", ")+"), '')")
	})
}

func readCSV(c *Call) Expr {
	t := schemaArgument(c, c.Args[1])
	options := optionsArgument(c, 2, "sep", "delimiter", "mode")
	flatFields(c, t)
	if slices.Contains(t.Fields.Names(), corruptField) {
		c.Refuse("from_csv does not fill %s; leave it out of the schema", corruptField)
	}
	reader := recordReader{c, options, options.failsFast(c)}
	fitted := c.Go(fitCSVByRow, requireType(c, c.Args[0], expr.String), expr.StringOf(t.DDL()), options.separator(c),
		expr.BoolOf(reader.strict))
	return reader.finish(reader.load(fitted, t), t, reader.strict)
}

var fitCSVByRow = expr.Define(expr.GoFunction{
	Name: "spark_from_csv", Params: takes(expr.String, expr.String, expr.String, expr.Boolean), Returns: expr.String,
	Run: func(args []driver.Value) (any, error) {
		t, typeErr := cachedType(args[1].(string))
		cells, err := csvCells(args[0].(string), args[2].(string))
		if err := errors.Join(typeErr, err); err != nil {
			return nil, expr.Failure("MALFORMED_CSV_RECORD", "%.200q: %s", args[0], err)
		}
		record := jackson.Value{Kind: jackson.Object}
		faulty := len(cells) != len(t.Fields)
		for i, field := range t.Fields {
			member := jackson.Value{Key: field.Name}
			if i < len(cells) && cells[i] != "" {
				if text, fits := csvValue(cells[i], field.Type); fits {
					member.Kind = jackson.String
					member.Text = text
				} else {
					faulty = true
				}
			}
			record.Items = append(record.Items, member)
		}
		if faulty && args[3].(bool) {
			return nil, expr.Failure("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
				"%.200q does not fit the schema", args[0])
		}
		return record.JSON(), nil
	},
})

var (
	quotedCell  = regexp.MustCompile(`^"((?:[^"\\]|\\.)*)"`)
	cellEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	javaDouble  = regexp.MustCompile(`^[\x00- ]*(?:([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[dDfF]?|` +
		`[-+]?(NaN)|([-+]?Infinity))[\x00- ]*$`)
)

func csvCells(line, separator string) ([]string, error) {
	if strings.ContainsAny(line, "\r\n") {
		return nil, errors.New("from_csv reads one line; split the text first")
	}
	var cells []string
	for more := true; more; {
		var cell string
		if !strings.HasPrefix(line, `"`) {
			cell, line, more = strings.Cut(line, separator)
			cells = append(cells, cell)
			continue
		}
		match := quotedCell.FindStringSubmatch(line)
		if match != nil {
			cell, line, more = strings.Cut(line[len(match[0]):], separator)
		}
		if match == nil || cell != "" {
			return nil, errors.New(`a quoted field must end at its separator, and have \" for a quote`)
		}
		cells = append(cells, cellEscapes.Replace(match[1]))
	}
	return cells, nil
}

// csvValue gives the text that casts to the cell's value, or false if the cell does not fit the type.
func csvValue(cell string, t Type) (string, bool) {
	switch {
	case expr.IsIntegral(t):
		n, err := strconv.ParseInt(cell, 10, expr.Bits(t))
		return strconv.FormatInt(n, 10), err == nil
	case expr.IsFloating(t) && (cell == "Inf" || cell == "-Inf"):
		return cell, true
	case expr.IsFloating(t):
		parts := javaDouble.FindStringSubmatch(cell)
		if parts == nil {
			return "", false
		}
		return jsontypes.FloatText(strings.Join(parts[1:], ""), t), true
	case t.Kind == contracts.Decimal:
		return jsontypes.DecimalText(cell, t)
	case t.Kind == contracts.Boolean:
		return cell, strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
	case t.Kind == contracts.Binary:
		return hex.EncodeToString([]byte(cell)), true
	}
	return cell, true
}
