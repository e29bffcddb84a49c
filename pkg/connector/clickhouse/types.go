package clickhouse

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/calltext"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

var syntax = calltext.Syntax{Backslash: true}

// capabilities are what differs between servers in the values that a type holds.
type capabilities struct {
	zone string
	// farDates and farTimes say whether Date32 and DateTime64 span the years 1 to 9999, or 1900 to 2299.
	farDates, farTimes bool
	// nullTuples says whether a Tuple can be Nullable.
	nullTuples bool
}

const capabilitiesQuery = "timezone(), toString(toDate32('9999-12-31')) = '9999-12-31', " +
	"toString(toDateTime64('9999-12-31 00:00:00', 0, 'UTC')) = '9999-12-31 00:00:00'"

const nullTupleSetting = "enable_nullable_tuple_type"

func startOf(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }

func years(far bool) (first, last time.Time) {
	if far {
		return startOf(1), startOf(10000).Add(-time.Microsecond)
	}
	return startOf(1900), startOf(2300).Add(-time.Microsecond)
}

const (
	octet       = `(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])`
	ipv4Pattern = octet + `(\.` + octet + `){3}`
)

// ipv6Pattern is the grammar of RFC 3986, with H for a group of digits and L for the last 32 bits.
var ipv6Pattern = strings.NewReplacer(
	"H", `[0-9a-fA-F]{1,4}`,
	"L", `([0-9a-fA-F]{1,4}:[0-9a-fA-F]{1,4}|`+ipv4Pattern+`)`,
).Replace(`(H:){6}L|::(H:){5}L|(H)?::(H:){4}L|((H:)?H)?::(H:){3}L|((H:){0,2}H)?::(H:){2}L|` +
	`((H:){0,3}H)?::H:L|((H:){0,4}H)?::L|((H:){0,5}H)?::H|((H:){0,6}H)?::`)

var plainTypes = map[string]fit.Type{
	"Bool": {Class: fit.Boolean}, "Float32": {Class: fit.Float}, "Float64": {Class: fit.Double},
	"Int8": fit.Integer(8, true), "UInt8": fit.Integer(8, false),
	"Int16": fit.Integer(16, true), "UInt16": fit.Integer(16, false),
	"Int32": fit.Integer(32, true), "UInt32": fit.Integer(32, false),
	"Int64": fit.Integer(64, true), "UInt64": fit.Integer(64, false),
	"Int128": fit.Integer(128, true), "UInt128": fit.Integer(128, false),
	"Int256": fit.Integer(256, true), "UInt256": fit.Integer(256, false),
	"String": {Class: fit.Bytes}, "UUID": {Class: fit.Text, Pattern: fit.UUIDPattern},
	"IPv4": {Class: fit.Text, Pattern: ipv4Pattern}, "IPv6": {Class: fit.Text, Pattern: ipv6Pattern},
	"JSON": {Class: fit.Text, Pattern: `(?s)\s*\{.*\}\s*`},
	"Date": {Class: fit.Date, First: startOf(1970), Last: startOf(1970).AddDate(0, 0, math.MaxUint16)},
}

// parseType reads a type as ClickHouse prints it.
func (t capabilities) parseType(text string) fit.Type {
	name, arguments := syntax.Split(text)
	argument := func(i int) string {
		if i < len(arguments) {
			return arguments[i]
		}
		return ""
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(argument(i))
		return n
	}
	zone := func(i int) string {
		named, _ := syntax.Word(argument(i))
		return cmp.Or(named, t.zone)
	}
	parsed := plainTypes[name]
	switch name {
	case "Nullable":
		parsed = t.parseType(argument(0))
		parsed.Nullable = true
	case "LowCardinality":
		parsed = t.parseType(argument(0))
	case "SimpleAggregateFunction":
		parsed = t.parseType(argument(1))
	case "Decimal":
		parsed = fit.Decimal(number(0), number(1))
	case "FixedString":
		parsed = fit.Type{Class: fit.Bytes, Length: number(0)}
	case "Enum8", "Enum16":
		parsed = fit.Type{Class: fit.Text, Labels: syntax.Words(arguments)}
	case "Date32":
		parsed.Class = fit.Date
		parsed.First, parsed.Last = years(t.farDates)
	case "DateTime":
		last := time.Unix(math.MaxUint32, 0).UTC()
		parsed = fit.Type{Class: fit.Instant, Zone: zone(0), First: startOf(1970), Last: last}
	case "DateTime64":
		parsed = t.dateTime64(number(0), zone(1))
	case "Array":
		parsed = fit.Type{Class: fit.Array, Elem: new(t.parseType(argument(0)))}
	case "Map":
		parsed = fit.Type{Class: fit.Map, Key: new(t.parseType(argument(0))), Elem: new(t.parseType(argument(1)))}
	case "Tuple":
		parsed = t.tuple(arguments)
	case "Nested":
		parsed = fit.Type{Class: fit.Array, Elem: new(t.tuple(arguments))}
	}
	parsed.Name = strings.TrimSpace(text)
	return parsed
}

func (t capabilities) dateTime64(scale int, zone string) fit.Type {
	parsed := fit.Type{Class: fit.Instant, Scale: scale, Zone: zone}
	parsed.First, parsed.Last = years(t.farTimes)
	if scale > 7 { // 64 bits of such ticks end sooner
		seconds := math.MaxInt64 / int64(math.Pow10(scale))
		parsed.First = slices.MaxFunc([]time.Time{parsed.First, time.Unix(-seconds, 0).UTC()}, time.Time.Compare)
		parsed.Last = slices.MinFunc([]time.Time{parsed.Last, time.Unix(seconds, 0).UTC()}, time.Time.Compare)
	}
	return parsed
}

func (t capabilities) tuple(elements []string) fit.Type {
	parsed := fit.Type{Class: fit.Struct}
	for _, element := range elements {
		name, rest := syntax.Word(element)
		if unnamed := element != "" && element[0] != '`' && strings.Contains(name, "("); unnamed || rest == "" {
			name, rest = "", element
		}
		parsed.Fields = append(parsed.Fields, fit.Column{Name: name, Type: t.parseType(rest)})
	}
	return parsed
}

const (
	nearDate = "Date32"
	farDate  = "DateTime64(0, 'UTC')"
)

var scalarTypeNames = map[contracts.Kind]string{
	contracts.Void: "String", contracts.Boolean: "Bool",
	contracts.TinyInt: "Int8", contracts.SmallInt: "Int16", contracts.Int: "Int32", contracts.BigInt: "Int64",
	contracts.Float: "Float32", contracts.Double: "Float64", contracts.String: "String", contracts.Binary: "String",
	contracts.Date: nearDate, contracts.Timestamp: "DateTime64(6, 'UTC')", contracts.TimestampNTZ: "DateTime64(6, 'UTC')",
}

func decimalName(t contracts.Type) string {
	return fmt.Sprintf("Decimal(%d, %d)", t.Precision, t.Scale)
}

// widePaths are the places in a new table that need more than the usual type: a date beyond Date32, or a NULL struct.
type widePaths []fit.Path

func (w widePaths) has(path fit.Path) bool {
	return slices.ContainsFunc(w, func(other fit.Path) bool { return slices.EqualFunc(other, path, strings.EqualFold) })
}

// with returns the union, without changing w.
func (w widePaths) with(paths ...fit.Path) widePaths {
	for _, path := range paths {
		if !w.has(path) {
			w = append(slices.Clip(w), path)
		}
	}
	return w
}

// typeName is the type for t in a table that Millrace creates.
func (w widePaths) typeName(path fit.Path, t contracts.Type) (string, error) {
	name := scalarTypeNames[t.Kind]
	switch {
	case t.Kind == contracts.Array:
		element, err := w.typeName(path.To(fit.ElementStep), *t.Elem)
		return "Array(" + element + ")", err
	case t.Kind == contracts.Map:
		key, err := w.typeName(path.To(fit.KeyStep), *t.Key)
		if err != nil {
			return "", err
		}
		value, err := w.typeName(path.To(fit.ValueStep), *t.Elem)
		return "Map(" + withoutNullable(key) + ", " + value + ")", err
	case t.Kind == contracts.Struct:
		fields, err := w.definitions(path, t.Fields)
		name = "Tuple(" + strings.Join(fields, ", ") + ")"
		if err != nil || !w.has(path) {
			return name, err
		}
	case t.Kind == contracts.Decimal:
		name = decimalName(t)
	case t.Kind == contracts.Date && w.has(path):
		name = farDate
	case name == "":
		return "", fmt.Errorf("column %q: ClickHouse has no type for %s; CAST it in the query", path, t)
	}
	return "Nullable(" + name + ")", nil
}

func withoutNullable(name string) string {
	if wrapper, inner := syntax.Split(name); wrapper == "Nullable" {
		return inner[0]
	}
	return name
}

// definitions lists names with their types, for a table or for the tuple at path.
func (w widePaths) definitions(path fit.Path, columns contracts.Schema) ([]string, error) {
	definitions := make([]string, len(columns))
	for i, column := range columns {
		name, err := w.typeName(path.To(column.Name), column.Type)
		if err != nil {
			return nil, err
		}
		definitions[i] = ident(column.Name) + " " + name
	}
	return definitions, nil
}
