package scd2

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Two values are the same if the target would store them alike. NULL equals NULL, NaN equals NaN, and a map's entries
// have no order. A database gives some types as text, and then in a spelling of its own.

// respellings has, by a database's name for a type, the SQL that gives all spellings of one value the same form. The
// database stores that form as it would the original.
var respellings = map[string]string{
	"bpchar": "rtrim(%[1]s, ' ')",
	"char":   "rtrim(%[1]s, ' ')",
	"time":   "coalesce(CAST(TRY_CAST(%[1]s AS TIME) AS VARCHAR), %[1]s)",
	"uuid": "CASE WHEN %[1]s <> lower(%[1]s) AND regexp_full_match(%[1]s, '" + fit.UUIDPattern + "') " +
		"THEN lower(%[1]s) ELSE %[1]s END",
}

// nativesOf returns a database's names for the types of a table's columns. Any target may declare a UUID.
func nativesOf(table contracts.Manifest) map[string]string {
	natives := map[string]string{}
	if table.Deferred == nil {
		return natives
	}
	maps.Copy(natives, table.Deferred.Natives)
	for _, declared := range table.Deferred.Declared {
		if declared.UUID {
			natives[declared.Column] = "uuid"
		}
	}
	return natives
}

// textForms is like respellings, with forms that serve only for comparing.
var textForms = map[string]string{
	"json":     jsonForm,
	"jsonb":    jsonForm,
	"interval": "coalesce(CAST(TRY_CAST(%[1]s AS INTERVAL) AS VARCHAR), %[1]s)",
}

// jsonForm has a document's tokens, with sorted keys and numbers as doubles. The digits of each number that has too
// many for a double come after those.
const jsonForm = `CASE WHEN NOT json_valid(%[1]s) THEN [%[1]s] ELSE list_concat(
	list_transform(regexp_extract_all(json_normalize(%[1]s), '"(?:[^"\\]|\\.)*"|[-\d][-+.\deE]*|.'),
		lambda token: coalesce(CAST(TRY_CAST(token AS DOUBLE) AS VARCHAR), token)),
	list_sort(list_filter(
		list_transform(regexp_extract_all(%[1]s, '"(?:[^"\\]|\\.)*"|([\d.]{16,})', 1),
			lambda number: trim(replace(number, '.', ''), '0')),
		lambda digits: length(digits) > 15))) END`

// inForm applies to a text column's value the form that its stored type has, if it has one.
func (l layout) inForm(forms map[string]string, column contracts.Column, value string) string {
	at := l.stored.Index(column.Name)
	if at < 0 || column.Type.Kind != contracts.String {
		return value
	}
	native, _, _ := strings.Cut(strings.ToLower(l.natives[l.stored[at].Name]), "(")
	if forms[native] == "" {
		return value
	}
	return fmt.Sprintf(forms[native], value)
}

// differ is the condition that two states are not the same. Only those that differ as they are get a closer look.
func (l layout) differ(a, b string) string {
	asTheyAre := "(" + a + " IS DISTINCT FROM " + b + ")"
	hasForm := func(column contracts.Column) bool {
		return hasMap(column.Type) || l.inForm(textForms, column, "") != ""
	}
	if !slices.ContainsFunc(l.values, hasForm) {
		return asTheyAre
	}
	inForms := func(state string) string {
		return pack(l.values, func(column contracts.Column) string {
			value := fmt.Sprintf("struct_extract(%s, 'f%d')", state, l.values.Index(column.Name))
			return l.inForm(textForms, column, withSortedMaps(value, column.Type, 0))
		})
	}
	return fmt.Sprintf("(CASE WHEN %s THEN %s IS NULL OR %s IS NULL OR %s IS DISTINCT FROM %s ELSE false END)",
		asTheyAre, a, b, inForms(a), inForms(b))
}

// withSortedMaps returns a value in which each map is a sorted list of its entries.
func withSortedMaps(sql string, t contracts.Type, depth int) string {
	item := fmt.Sprint("item", depth)
	each := func(list, value string) string {
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", list, item, value)
	}
	switch {
	case !hasMap(t):
		return sql
	case t.Kind == contracts.Array:
		return each(sql, withSortedMaps(item, *t.Elem, depth+1))
	case t.Kind == contracts.Map:
		value := withSortedMaps("struct_extract("+item+", 'value')", *t.Elem, depth+1)
		return "list_sort(" + each("map_entries("+sql+")", "{k: struct_extract("+item+", 'key'), v: "+value+"}") + ")"
	default:
		fields := pack(t.Fields, func(field contracts.Column) string {
			return withSortedMaps("struct_extract("+sql+", "+duck.Literal(field.Name)+")", field.Type, depth)
		})
		return "CASE WHEN " + sql + " IS NOT NULL THEN " + fields + " END"
	}
}

func hasMap(t contracts.Type) bool {
	return t.Kind == contracts.Map || t.Elem != nil && hasMap(*t.Elem) ||
		slices.ContainsFunc(t.Fields, func(field contracts.Column) bool { return hasMap(field.Type) })
}
