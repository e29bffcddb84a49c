package plan

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// NeedOf finds the columns, partitions and rows of a source that the steps over it use, and those columns' schema.
func (s *Steps) NeedOf(source string) (connector.Need, contracts.Schema) {
	isUsed := func(column contracts.Column) bool {
		usesColumn := func(user int) bool { return s.MayUse(user, source, column.Name) }
		return s.tracked(source, column) || slices.ContainsFunc(s.users[source], usesColumn)
	}
	schema := usedColumns(s.Schemas[source], isUsed)
	need := connector.Need{Columns: schema.Names(), Partitions: s.partitionsOf(source), Rows: s.ConditionOf(source)}
	need.KeyRules = s.keyRules[s.file.StepNamed(source)]
	need.CountsOnly = !isUsed(schema[0])
	return need, schema
}

// usedColumns keeps the first column if none is used, as one is needed to count the rows.
func usedColumns(all contracts.Schema, isUsed func(contracts.Column) bool) contracts.Schema {
	used := slices.DeleteFunc(slices.Clone(all), func(column contracts.Column) bool { return !isUsed(column) })
	if len(used) == 0 {
		return all[:1]
	}
	return used
}

// ConditionOf returns a condition for the rows of a database that any step over it may use, or nil for all.
func (s *Steps) ConditionOf(source string) *contracts.Condition {
	var ofUsers []*contracts.Condition
	for _, user := range s.users[source] {
		ofUsers = append(ofUsers, s.queries[user].Conditions[source])
	}
	return contracts.AnyOf(ofUsers...)
}

// MayUse reports whether a step may need a column of one of its inputs.
func (s *Steps) MayUse(step int, input, column string) bool {
	if child := s.file.Job.Steps[step]; child.ForEach() != "" {
		return slices.ContainsFunc(parentColumns(child), func(name string) bool { return strings.EqualFold(name, column) })
	}
	used, narrows := s.queries[step].Uses[input]
	return !narrows || s.file.Job.Steps[step].Engine != "" || slices.Contains(used, column)
}

// partitionsOf returns a SQL condition for the partitions that any step over the source may use, or "" for all.
func (s *Steps) partitionsOf(source string) string {
	if step := s.file.StepNamed(source); step >= 0 && s.file.Job.Steps[step].FindsDeletes() {
		return "" // The keys of a partition that is not read would seem to have left.
	}
	var ofUsers []string
	for _, user := range s.users[source] {
		condition := spark.ConditionOn(s.queries[user].Filters[source], s.sources[source].Deferred.PartitionColumns)
		if condition == "" {
			return ""
		}
		ofUsers = append(ofUsers, condition)
	}
	return strings.Join(ofUsers, " OR ")
}
