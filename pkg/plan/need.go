package plan

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/extract"
)

// needOf finds the columns and partitions of a source that the steps over it use, and those columns' schema.
func (b *builder) needOf(source string) (extract.Need, contracts.Schema) {
	schema := slices.DeleteFunc(slices.Clone(b.Schemas[source]), func(column contracts.Column) bool {
		return !slices.ContainsFunc(b.users[source], func(user int) bool {
			used, narrows := b.queries[user].Uses[source]
			return !narrows || slices.Contains(used, column.Name)
		})
	})
	if len(schema) == 0 { // the rows are still counted
		schema = b.Schemas[source][:1]
	}
	return extract.Need{Columns: schema.Names(), Partitions: b.partitionsOf(source)}, schema
}

// partitionsOf is true of the partitions that any step over the source may use, or "" for all.
func (b *builder) partitionsOf(source string) string {
	inRows := func(column string) bool { return !slices.Contains(b.sources[source].Deferred.PartitionColumns, column) }
	var ofUsers []string
	for _, user := range b.users[source] {
		var conditions []string
		for _, filter := range b.queries[user].Filters[source] {
			if len(filter.Columns) > 0 && !slices.ContainsFunc(filter.Columns, inRows) {
				conditions = append(conditions, "("+filter.SQL+")")
			}
		}
		if len(conditions) == 0 {
			return ""
		}
		ofUsers = append(ofUsers, strings.Join(conditions, " AND "))
	}
	return strings.Join(ofUsers, " OR ")
}
