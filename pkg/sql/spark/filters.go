package spark

import (
	"slices"
	"strings"
)

// ConditionOn joins those of a query's filters that test only these columns. It is "" if none does.
func ConditionOn(filters []Filter, columns []string) string {
	isOther := func(column string) bool { return !slices.Contains(columns, column) }
	var conditions []string
	for _, filter := range filters {
		if len(filter.Columns) > 0 && !slices.ContainsFunc(filter.Columns, isOther) {
			conditions = append(conditions, "("+filter.SQL+")")
		}
	}
	return strings.Join(conditions, " AND ")
}
