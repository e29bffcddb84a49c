package functions

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/interval"
)

func init() {
	ofDate := func(name string, returns Type, template string, aliases ...string) Function {
		return Function{
			Name: name, Aliases: aliases, Usage: name + "(date)", Params: takes(expr.Date), Returns: returns,
			SQL: template,
		}
	}
	ofTime := func(name string) Function {
		return Function{
			Name: name, Usage: name + "(timestamp)", Params: takes(expr.AnyTimestamp),
			Build: func(c *Call) Expr { return c.SQL(expr.Int, name+"($1)", wallClock(c, c.Args[0])) },
		}
	}
	register(dateFamily, []Function{
		ofDate("year", expr.Int, "year($1)"),
		ofDate("quarter", expr.Int, "quarter($1)"),
		ofDate("month", expr.Int, "month($1)"),
		ofDate("day", expr.Int, "day($1)", "dayofmonth"),
		ofDate("dayofyear", expr.Int, "dayofyear($1)"),
		ofDate("dayofweek", expr.Int, "dayofweek($1) + 1"),
		ofDate("weekday", expr.Int, "isodow($1) - 1"),
		ofDate("weekofyear", expr.Int, "week($1)"),
		ofDate("dayname", expr.String, "strftime($1, '%a')"),
		ofDate("monthname", expr.String, "strftime($1, '%b')"),
		ofTime("hour"), ofTime("minute"), ofTime("second"),
		{
			Name: "extract", Usage: "extract(FIELD FROM source)", Params: takes(expr.String, expr.Any),
			Build: extractField,
		},
		{
			Name: "date_part", Aliases: []string{"datepart"}, Usage: "date_part(field, source)",
			Params: takes(expr.String, expr.Any), Build: extractField,
		},
	})
}

// unitFields are the names of the fields that intervals have too, in the order of contracts.Unit.
var unitFields = []string{
	"YEAR Y YEARS YR YRS", "MONTH MON MONS MONTHS", "DAY D DAYS", "HOUR H HOURS HR HRS", "MINUTE M MIN MINS MINUTES",
	"SECOND S SEC SECONDS SECS",
}

// dateOnlyFields are the names of the other fields, and dateOnlyTemplates their SQL.
var (
	dateOnlyFields = []string{
		"YEAROFWEEK", "QUARTER QTR", "WEEK W WEEKS", "DAYOFWEEK DOW", "DAYOFWEEK_ISO DOW_ISO", "DOY",
	}

	dateOnlyTemplates = []string{
		"isoyear($1)", "quarter($1)", "week($1)", "dayofweek($1) + 1", "isodow($1)", "dayofyear($1)",
	}
)

func extractField(c *Call) Expr {
	field, known := c.Known(c.Args[0])
	if !known {
		c.Refuse("[NON_FOLDABLE_ARGUMENT] the field of %s must be a constant", c.Function)
	}
	source := c.Args[1]
	if c.Function != "date_part" {
		c.DisplayName = c.Function + "(" + c.Args[0].Name + " FROM " + source.Name + ")"
	}
	if field.Null {
		return expr.Null(expr.Double)
	}
	unit := contracts.Unit(indexOfName(unitFields, field.Text))
	other := indexOfName(dateOnlyFields, field.Text)
	calendar := source.Type.Kind == contracts.CalendarInterval
	switch {
	case expr.IsInterval(source.Type):
		if source.Type.From <= unit && unit <= source.Type.To {
			return intervalField(c, source, unit)
		}
	case calendar && unit == contracts.Second:
		return exactSeconds(c, c.Exact(expr.BigInt, "microsecond($1)", source))
	case calendar && unit == contracts.Hour:
		return c.SQL(expr.TinyInt, "hour($1) % 24", source)
	case calendar && unit == contracts.Day:
		return c.SQL(expr.Int, "day($1) + hour($1) // 24", source)
	case calendar && unit >= 0:
		return c.SQL(intervalFieldType(unit), unit.String()+"($1)", source)
	case calendar:
	case unit == contracts.Second:
		return exactSeconds(c,
			c.Exact(expr.BigInt, "microsecond($1)", wallClock(c, c.Coerce(source, expr.AnyTimestamp))))
	case unit >= 0:
		return invoke(c, unit.String(), source)
	case other >= 0:
		return c.SQL(expr.Int, dateOnlyTemplates[other], c.Coerce(source, expr.Date))
	}
	c.Refuse("[INVALID_EXTRACT_FIELD] %s has no field %s", source.Type, field.Text)
	return source
}

func intervalFieldType(unit contracts.Unit) Type {
	if unit == contracts.Year || unit == contracts.Day {
		return expr.Int
	}
	return expr.TinyInt
}

func intervalField(c *Call, source Expr, unit contracts.Unit) Expr {
	if unit != contracts.Year && unit != contracts.Day {
		source = c.Exact(expr.BigInt, "$1 % $2", source, expr.BigIntOf(interval.Size(unit-1)))
	}
	if unit == contracts.Second {
		return exactSeconds(c, source)
	}
	return c.SQL(intervalFieldType(unit), "$1 // $2", source, expr.BigIntOf(interval.Size(unit)))
}
