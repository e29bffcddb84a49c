package postgres

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// This file says which values a column holds exactly. Outside these bounds the server would round or cut many values
// without a word.

// longestName is in bytes. The server cuts a longer one.
const longestName = 63

// The first and the last day that the server has, and its first moment, counted from 1970.
const (
	firstDay    = -2440588
	lastDay     = 2145042905
	firstMoment = firstDay * 24 * 60 * 60 * 1e6
)

// typeNames are spelled as format_type does.
var typeNames = map[contracts.Kind]string{
	contracts.Boolean: "boolean", contracts.TinyInt: "smallint", contracts.SmallInt: "smallint",
	contracts.Int: "integer", contracts.BigInt: "bigint", contracts.Float: "real", contracts.Double: "double precision",
	contracts.String: "text", contracts.Binary: "bytea", contracts.Date: "date",
	contracts.Timestamp: "timestamp with time zone", contracts.TimestampNTZ: "timestamp without time zone",
}

// typeName gives jsonb to what nests, but for an array of scalars. Arrays within an array would need equal lengths.
func typeName(t contracts.Type) string {
	switch {
	case t.Kind == contracts.Decimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Kind == contracts.Array && typeName(*t.Elem) != "jsonb" && t.Elem.Kind != contracts.Array:
		return typeName(*t.Elem) + "[]"
	case typeNames[t.Kind] != "":
		return typeNames[t.Kind]
	default:
		return "jsonb"
	}
}

func (d dialect) NewColumn(_ connector.Load, source contracts.Column, isUUID bool) (sqlsink.Column, error) {
	column := sqlsink.Column{Name: source.Name, Type: typeName(source.Type)}
	if isUUID {
		column.Type = "uuid"
	}
	column.Base = column.Type
	column.Fixed = d.isFixed(column)
	return column, checkName("column", source.Name, "give it a shorter one with AS in the query")
}

func checkName(of, name, remedy string) error {
	if len(name) > longestName {
		return fmt.Errorf("the name of the %s %.200q has %d bytes, and PostgreSQL would cut it to %d; %s",
			of, name, len(name), longestName, remedy)
	}
	return nil
}

func (d dialect) isFixed(column sqlsink.Column) bool {
	return column.Generated || column.Type != typeName(d.Fit(column).Holder())
}

func (d dialect) Fit(column sqlsink.Column) fit.Type {
	element, isArray := strings.CutSuffix(column.Base, "[]")
	if !isArray {
		t := scalarFit(column)
		t.Name = column.Base
		return t
	}
	items := d.Fit(sqlsink.Column{Base: element, Labels: column.Labels})
	items.Nullable = true
	return fit.Type{Name: column.Base, Class: fit.Array, Elem: &items}
}

var modifiers = regexp.MustCompile(`\((\d+)(?:,(-?\d+))?\)`)

// splitType takes the numbers in parentheses out of a type's name. The first is -1 if there is none.
func splitType(name string) (bare string, size, scale int) {
	found := modifiers.FindStringSubmatch(name)
	if found == nil {
		return name, -1, 0
	}
	size, _ = strconv.Atoi(found[1])
	scale, _ = strconv.Atoi(found[2])
	return strings.Replace(name, found[0], "", 1), size, scale
}

const farRemedy = "correct the value, or make it NULL in the query"

var (
	knownDays = fit.Limit{
		Breaks: fmt.Sprintf("%%[1]s - DATE '1970-01-01' NOT BETWEEN %d AND %d", firstDay, lastDay),
		Reason: "holds the years 4713 BC to 5874897", Remedy: farRemedy,
	}
	knownMoments = fit.Limit{
		Breaks: fmt.Sprintf("NOT isfinite(%%[1]s) OR epoch_us(%%[1]s) < %d", int64(firstMoment)),
		Reason: "holds the years 4713 BC to 294276", Remedy: farRemedy,
	}
	withoutNUL = fit.Limit{
		Breaks: "contains(%[1]s, chr(0))", Reason: "cannot hold the character NUL",
		Remedy: "remove that with replace(…, chr(0), '') in the query, or CAST the text AS BINARY for a bytea column",
	}
	validJSON = fit.Limit{
		Breaks: "NOT json_valid(%[1]s)", Reason: "takes only valid JSON", Remedy: "correct it in the query",
	}
	distinctKeys = fit.Limit{
		Breaks: "CASE WHEN json_valid(%[1]s) THEN list_bool_or(list_transform(list_append(json_keys(%[1]s, '$..*'), " +
			"json_keys(%[1]s)), lambda _millrace_keys: len(_millrace_keys) <> list_unique(_millrace_keys))) END",
		Reason: "keeps only the last value of a repeated key",
		Remedy: "remove the others in the query, or give the column the type json",
	}
)

func scalarFit(column sqlsink.Column) fit.Type {
	const microseconds = 6
	bare, size, scale := splitType(column.Base)
	places := size
	if size < 0 {
		places = microseconds
	}
	switch bare {
	case "boolean":
		return fit.Type{Class: fit.Boolean}
	case "smallint":
		return fit.Integer(16, true)
	case "integer":
		return fit.Integer(32, true)
	case "bigint":
		return fit.Integer(64, true)
	case "oid":
		return fit.Integer(32, false)
	case "numeric":
		return numericFit(size, scale)
	case "real":
		return fit.Type{Class: fit.Float}
	case "double precision":
		return fit.Type{Class: fit.Double}
	case "bytea":
		return fit.Type{Class: fit.Bytes, Raw: true}
	case "date":
		return fit.Type{Class: fit.Date, Limits: []fit.Limit{knownDays}}
	case "timestamp with time zone":
		return fit.Type{Class: fit.Instant, Scale: places, Limits: []fit.Limit{knownMoments}}
	case "timestamp without time zone":
		return fit.Type{Class: fit.WallTime, Scale: places, Limits: []fit.Limit{knownMoments}}
	}
	// Any other type takes its own text, and the server refuses what it cannot read.
	t := fit.Type{Class: fit.Text, Labels: column.Labels, Limits: []fit.Limit{withoutNUL}}
	clock := fmt.Sprintf(`\d\d?:\d\d(:[0-5]\d(\.\d{0,%d}0*)?)?`, places)
	switch field, isInterval := strings.CutPrefix(bare, "interval"); {
	case bare == "character varying" || bare == "character":
		t.Longest = max(size, 0)
	case bare == "json":
		t.JSON = true
	case bare == "jsonb":
		t.JSON = true
		t.Limits = append(t.Limits, validJSON, distinctKeys)
	case bare == "uuid":
		t.Pattern = fit.UUIDPattern
	case bare == "name":
		t.Limits = append(t.Limits, fit.Limit{
			Breaks: fmt.Sprintf("strlen(%%[1]s) > %d", longestName),
			Reason: fmt.Sprintf("takes at most %d bytes", longestName), Remedy: "shorten it in the query",
		})
	case bare == `"char"`:
		t.Pattern = `[\x01-\x7f]?|\\[0-3][0-7][0-7]`
	case bare == "time without time zone":
		t.Pattern = clock
	case bare == "time with time zone":
		t.Pattern = clock + `([-+]\d\d(:\d\d){0,2})?`
	case isInterval && (field == "" || field[0] == ' '):
		t.Pattern = intervalPattern(field)
		t.Limits = append(t.Limits, fit.Limit{
			Breaks: fmt.Sprintf(`regexp_matches(%%[1]s, '\.\d{%d}0*[1-9]')`, places),
			Reason: fmt.Sprintf("keeps %d decimals of a second", places), Remedy: "round it in the query",
		})
	}
	return t
}

func numericFit(precision, scale int) fit.Type {
	switch {
	case precision < 0:
		t := fit.Decimal(contracts.MaxPrecision, usualScale)
		t.Unsized = true
		return t
	case scale < 0:
		unit := "1" + strings.Repeat("0", -scale)
		t := fit.Decimal(precision-scale, 0)
		t.Limits = []fit.Limit{{
			Breaks: "%[1]s %% " + unit + " <> 0", Reason: "holds only multiples of " + unit, Remedy: "round it in the query",
		}}
		return t
	default:
		return fit.Decimal(precision, scale)
	}
}

// intervalPattern is for an interval whose declared fields end before the second, as in INTERVAL YEAR TO MONTH. The
// server would drop the smaller fields. Such a column takes only the spelling that the server itself gives.
func intervalPattern(fields string) string {
	names := []string{"year", "month", "day", "hour", "minute"}
	parts := []string{`years?`, `mons?`, `days?`, `:00:00`, `:\d\d:00`}
	last := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(fields, name) })
	if last < 0 {
		return ""
	}
	return `00:00:00|([-+]?\d+ ?(` + strings.Join(parts[:last+1], "|") + `) ?)+`
}
