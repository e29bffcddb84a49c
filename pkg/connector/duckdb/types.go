package duckdb

import (
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/internal/calltext"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

var syntax = calltext.Syntax{}

var plainTypes = map[string]fit.Type{
	"BOOLEAN":                  {Class: fit.Boolean},
	"FLOAT":                    {Class: fit.Float},
	"DOUBLE":                   {Class: fit.Double},
	"TINYINT":                  fit.Integer(8, true),
	"UTINYINT":                 fit.Integer(8, false),
	"SMALLINT":                 fit.Integer(16, true),
	"USMALLINT":                fit.Integer(16, false),
	"INTEGER":                  fit.Integer(32, true),
	"UINTEGER":                 fit.Integer(32, false),
	"BIGINT":                   fit.Integer(64, true),
	"UBIGINT":                  fit.Integer(64, false),
	"HUGEINT":                  fit.Integer(128, true),
	"UHUGEINT":                 fit.Integer(128, false),
	"VARCHAR":                  {Class: fit.Text},
	"BLOB":                     {Class: fit.Bytes, Raw: true},
	"UUID":                     {Class: fit.Text, Pattern: fit.UUIDPattern},
	"JSON":                     {Class: fit.Text, Parsed: "JSON"},
	"TIME":                     {Class: fit.Text, Parsed: "TIME"},
	"DATE":                     {Class: fit.Date},
	"TIMESTAMP WITH TIME ZONE": {Class: fit.Instant, Scale: 6},
	"TIMESTAMPTZ":              {Class: fit.Instant, Scale: 6},
	"TIMESTAMP_S":              {Class: fit.WallTime},
	"TIMESTAMP_MS":             {Class: fit.WallTime, Scale: 3},
	"TIMESTAMP":                {Class: fit.WallTime, Scale: 6},
	"TIMESTAMP_NS": {
		Class: fit.WallTime, Scale: 9,
		First: time.Date(1677, 9, 22, 0, 0, 0, 0, time.UTC), Last: time.Date(2262, 4, 11, 23, 47, 16, 0, time.UTC),
	},
}

// parseType reads a type as DuckDB prints it.
func parseType(text string) fit.Type {
	text = strings.TrimSpace(text)
	parsed := plainTypes[text]
	name, arguments := syntax.Split(text)
	switch element, isList := strings.CutSuffix(text, "[]"); {
	case isList:
		parsed = fit.Type{Class: fit.Array, Elem: new(parseType(element))}
	case name == "DECIMAL" && len(arguments) == 2:
		precision, _ := strconv.Atoi(arguments[0])
		scale, _ := strconv.Atoi(arguments[1])
		parsed = fit.Decimal(precision, scale)
	case name == "MAP" && len(arguments) == 2:
		parsed = fit.Type{Class: fit.Map, Key: new(parseType(arguments[0])), Elem: new(parseType(arguments[1]))}
	case name == "ENUM":
		parsed = fit.Type{Class: fit.Text, Labels: syntax.Words(arguments)}
	case name == "STRUCT":
		parsed.Class = fit.Struct
		for _, argument := range arguments {
			field, fieldType := syntax.Word(argument)
			parsed.Fields = append(parsed.Fields, fit.Column{Name: field, Type: parseType(fieldType)})
		}
	}
	parsed.Name, parsed.Nullable = text, true
	return parsed
}
