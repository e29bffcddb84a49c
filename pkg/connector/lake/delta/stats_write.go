package delta

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/delta/internal/rowfile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// indexedLeaves are those that get statistics. A clustered table needs them for columns that only a domain names.
func (t *table) indexedLeaves() []leaf {
	const usualCount = 32
	count := t.properties().number(indexedColumns, usualCount)
	named, isNamed := t.properties()[statsColumns]
	switch {
	case t.protocol.supports("clustering"), count < 0 && !isNamed:
		return t.leaves
	case !isNamed:
		// Spark counts the fields of structs, and delta-rs only columns. Each expects statistics for its own choice.
		first := t.leaves[:min(count, int64(len(t.leaves)))]
		isLeftOut := func(field leaf) bool { return len(field.names) > 1 || int64(field.column) >= count }
		return slices.Concat(first, slices.DeleteFunc(slices.Clone(t.leaves[len(first):]), isLeftOut))
	}
	prefixes := strings.Split(strings.ToLower(strings.ReplaceAll(named, "`", "")), ",")
	return slices.DeleteFunc(slices.Clone(t.leaves), func(field leaf) bool {
		path := strings.ToLower(strings.Join(field.names, ".")) + "."
		covers := func(prefix string) bool { return strings.HasPrefix(path, strings.TrimSpace(prefix)+".") }
		return !slices.ContainsFunc(prefixes, covers)
	})
}

func newStatistics() statistics {
	return statistics{MinValues: rowfile.Object{}, MaxValues: rowfile.Object{}, NullCount: rowfile.Object{}}
}

// put sets a scalar in an object, unless it is nil.
func put(in rowfile.Object, path []string, value any) {
	if value == nil {
		return
	}
	for _, name := range path[:len(path)-1] {
		inner, found := in[name].(rowfile.Object)
		if !found {
			inner = rowfile.Object{}
			in[name] = inner
		}
		in = inner
	}
	in[path[len(path)-1]] = value
}

// statsOf returns the statistics of a new file, as the log has them.
func (t *table) statsOf(file tablelog.File, indexed []leaf) string {
	if file.Rows == tablelog.Unknown {
		return ""
	}
	stats := newStatistics()
	stats.NumRecords = &file.Rows
	if t.protocol.supports(deletionVectors) {
		stats.TightBounds = new(true)
	}
	if file.Range == nil {
		indexed = nil
	}
	prefix := int(max(t.properties().number(stringPrefixLength, usualPrefix), 1))
	var lacksMin, lacksMax bool
	for _, field := range indexed {
		known := file.Range(field.names...)
		if known.Nulls != tablelog.Unknown {
			put(stats.NullCount, field.storedNames, known.Nulls)
		}
		if known.Nulls == file.Rows || field.dataType.Kind == contracts.Binary {
			continue
		}
		if kind := field.dataType.Kind; known.NaNs != 0 && (kind == contracts.Float || kind == contracts.Double) {
			known.Max = nil // NaN is the greatest value in Spark.
		}
		least := spellBound(known.Min, field.dataType, lower, prefix)
		greatest := spellBound(known.Max, field.dataType, upper, prefix)
		put(stats.MinValues, field.storedNames, least)
		put(stats.MaxValues, field.storedNames, greatest)
		lacksMin = lacksMin || least == nil
		lacksMax = lacksMax || greatest == nil
	}
	// A filter in delta-rs's PyArrow reader drops all of a file's rows if its column is the only one without a bound.
	// So a file has the bounds of all columns, or of none.
	if lacksMin {
		stats.MinValues = nil
	}
	if lacksMax {
		stats.MaxValues = nil
	}
	return toJSON(stats)
}

// spellBound returns nil for a bound that the log cannot hold. What it cuts, it moves outwards, so that the bound holds
// also for a reader that takes it literally.
func spellBound(value tablelog.Value, t contracts.Type, toward side, prefix int) any {
	if t.Kind == contracts.String {
		return cutString(value, toward, prefix)
	}
	if value == nil {
		return nil
	}
	switch t.Kind {
	case contracts.Boolean:
		return *value == "true"
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		return spellTime(*value, t, toward)
	}
	number, err := strconv.ParseFloat(*value, floatBits(t))
	switch {
	case err != nil || math.IsNaN(number):
		return nil
	case math.IsInf(number, 0):
		return rowfile.Float(number)
	case t.Kind == contracts.Float || t.Kind == contracts.Double:
		if number == 0 { // Some readers tell the two zeros apart.
			number = math.Copysign(0, float64(toward))
		}
		return json.Number(printFloat(number, 64))
	case t.Kind == contracts.Decimal:
		exact, _ := parseDecimal(*value)
		return json.Number(exact.StringFixed(int32(t.Scale)))
	default:
		return json.Number(*value)
	}
}

// cutString gives the widest bound in place of an unknown one. No reader takes a string's bound for an exact value.
func cutString(value tablelog.Value, toward side, prefix int) string {
	widest := ""
	if toward == upper {
		widest = strings.Repeat(string(utf8.MaxRune), usualPrefix+1)
	}
	if value == nil || !utf8.ValidString(*value) {
		return widest
	}
	runes := []rune(*value)
	switch {
	case len(runes) <= prefix:
		return *value
	case toward == lower:
		return string(runes[:prefix])
	}
	// The bound keeps the whole prefix where it can, as those of other writers do.
	if bound := above(runes[:prefix+1]); bound != nil {
		return *bound
	}
	return *value
}

func spellTime(value string, t contracts.Type, toward side) any {
	instant, ok := timeOf(value, t)
	if !ok {
		return nil
	}
	if t.Kind == contracts.Date {
		return instant.Format(time.DateOnly)
	}
	layout := "2006-01-02T15:04:05.000"
	raised := instant.Add(time.Millisecond - time.Microsecond)
	switch {
	case toward == lower:
	case raised.Year() > lastYear: // The last moment often stands for "no end", and there is no millisecond after it.
		layout += "000"
	default:
		instant = raised
	}
	if t.Kind == contracts.Timestamp {
		layout += "Z"
	}
	return instant.Format(layout)
}

// typedStats returns a file's statistics for the column that statsSchema describes.
func (t *table) typedStats(stats statistics) rowfile.Object {
	typed := newStatistics()
	for _, field := range t.leaves {
		text, _ := lookUp(stats.NullCount, field.storedNames)
		if nulls, err := strconv.ParseInt(text, 10, 64); err == nil {
			put(typed.NullCount, field.storedNames, nulls)
		}
		put(typed.MinValues, field.storedNames, field.typedBound(stats.MinValues, lower))
		put(typed.MaxValues, field.storedNames, field.typedBound(stats.MaxValues, upper))
	}
	return rowfile.Object{
		"numRecords": stats.NumRecords, "tightBounds": stats.TightBounds,
		"minValues": typed.MinValues, "maxValues": typed.MaxValues, "nullCount": typed.NullCount,
	}
}

// typedBound keeps a bound as its writer gave it, where the type holds that.
func (f leaf) typedBound(in rowfile.Object, toward side) any {
	text, found := lookUp(in, f.storedNames)
	value, isExact := parseValue(text, f.dataType)
	if found && isExact && !f.wasFloat {
		return toParquet(&value, f.dataType)
	}
	return toParquet(f.bound(in, toward), f.dataType)
}

func (t *table) statsSchema() contracts.Schema {
	count := contracts.Of(contracts.BigInt)
	var bounds, nulls contracts.Schema
	for _, field := range t.indexedLeaves() {
		nulls = withLeaf(nulls, field.storedNames, count)
		if field.dataType.Kind != contracts.Binary {
			bounds = withLeaf(bounds, field.storedNames, field.dataType)
		}
	}
	schema := contracts.Schema{{Name: "numRecords", Type: count}}
	schema = appendStruct(schema, "minValues", bounds)
	schema = appendStruct(schema, "maxValues", bounds)
	schema = appendStruct(schema, "nullCount", nulls)
	return append(schema, contracts.Column{Name: "tightBounds", Type: contracts.Of(contracts.Boolean)})
}

// withLeaf adds a scalar to a schema that has those before it.
func withLeaf(schema contracts.Schema, path []string, t contracts.Type) contracts.Schema {
	if len(path) == 1 {
		return append(schema, contracts.Column{Name: path[0], Type: t})
	}
	if len(schema) == 0 || schema[len(schema)-1].Name != path[0] {
		schema = append(schema, contracts.Column{Name: path[0], Type: contracts.StructOf()})
	}
	last := &schema[len(schema)-1].Type
	last.Fields = withLeaf(last.Fields, path[1:], t)
	return schema
}
