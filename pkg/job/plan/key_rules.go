package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// trail is what the steps so far make of one row of a read. Its SQL names the read's columns by spark.TracedColumn.
type trail struct {
	// columns has an expression for each of the last step's columns, or "" where the row does not decide the value.
	columns []string
	tests   []string
	helpers []string
}

// keyRule says how a read's rows come to a write's key.
func (s *Steps) keyRule(read, write int, from string) (rule contracts.KeyRule, err error) {
	steps := s.file.Job.Steps
	found, err := s.follow(read, write, from)
	if err != nil {
		return rule, err
	}
	rule.Write = steps[write].Name
	rule.Target = steps[write].Write.Target()
	for _, earlier := range s.keyRules[read] {
		if earlier.Target == rule.Target {
			rule.Nth++
		}
	}
	rule.Columns = keyColumns(steps[write].Write.Key, s.Schemas[from])
	rule.Helpers = slices.Compact(slices.Sorted(slices.Values(found.helpers)))
	for _, column := range rule.Columns {
		traced := found.columns[s.Schemas[from].Index(column.Name)]
		if traced == "" {
			return rule, s.file.StepError(write, "write.key", "`deletes` must tell a row's key from that row of %q "+
				"alone, and cannot for %q; make the key of the read's own columns and constants, or remove `deletes`",
				steps[read].Name, column.Name)
		}
		value, uses := s.overRead(traced)
		rule.Values = append(rule.Values, value)
		rule.Constant = append(rule.Constant, len(uses) == 0)
		rule.Uses = append(rule.Uses, uses...)
	}
	if len(rule.Uses) == 0 {
		return rule, s.file.StepError(write, "write.key", "`deletes` needs a key with a column of %q in it",
			steps[read].Name)
	}
	passes := []string{"true"}
	for _, traced := range found.tests {
		if test, _ := s.overRead(traced); test != "" {
			passes = append(passes, "coalesce("+test+", false)")
		}
	}
	rule.Passes = strings.Join(passes, " AND ")
	return rule, nil
}

// overRead turns traced SQL into that of a KeyRule, and lists its columns. It is also computed for rows that a step
// would have dropped first, so it must not fail. The step itself reports the errors that count.
func (s *Steps) overRead(traced string) (sql string, uses []string) {
	sql = spark.ReplaceTraced(traced, func(column string) string {
		uses = append(uses, column)
		return contracts.KeyRuleRows + "." + duck.Ident(column)
	})
	if sql != "" && s.settings.Dialect != contracts.DuckDB { // That dialect's traces filter first, in a subquery.
		sql = "TRY(" + sql + ")"
	}
	return sql, uses
}

// follow returns the trail of a read's rows up to a step that they reach.
func (s *Steps) follow(read, write int, name string) (found trail, err error) {
	at := s.file.StepNamed(name)
	if at == read {
		for _, column := range s.Schemas[name] {
			found.columns = append(found.columns, spark.TracedColumn(column.Name))
		}
		return found, nil
	}
	trace, err := s.soleTrace(read, at)
	if err != nil {
		return found, s.file.StepError(at, "sql", "`deletes` cannot follow the keys of %q to step %q, since this "+
			"query %s; load the rows first and query that table, or remove `deletes`",
			s.file.Job.Steps[read].Name, s.file.Job.Steps[write].Name, err)
	}
	before, err := s.follow(read, write, trace.Input)
	if err != nil {
		return found, err
	}
	earlier := func(column string) string { return before.columns[s.Schemas[trace.Input].Index(column)] }
	found.tests = before.tests
	found.helpers = slices.Concat(before.helpers, s.queries[at].Helpers)
	for _, sql := range trace.Tests {
		found.tests = append(found.tests, spark.ReplaceTraced(sql, earlier))
	}
	for _, sql := range trace.Columns {
		found.columns = append(found.columns, spark.ReplaceTraced(sql, earlier))
	}
	return found, nil
}

// soleTrace returns the one way by which a read's rows pass a step. Its error says what the query does instead.
func (s *Steps) soleTrace(read, step int) (spark.Trace, error) {
	traces := slices.DeleteFunc(slices.Clone(s.queries[step].Traces), func(trace spark.Trace) bool {
		return !s.reaches(read, trace.Input)
	})
	switch {
	case len(traces) == 0 && s.settings.Dialect == contracts.DuckDB:
		return spark.Trace{}, errors.New("does more than filter and select from one table, in the duckdb dialect")
	case len(traces) == 0:
		return spark.Trace{}, errors.New("aggregates or limits its rows, or only looks them up")
	case len(traces) > 1:
		return spark.Trace{}, errors.New("takes its rows more than once")
	}
	// A join with only the new rows would drop a changed row, and so remove its key.
	for other, source := range s.file.Job.Steps {
		isFed := func(lookup string) bool { return s.reaches(other, lookup) }
		if source.Incremental() && slices.ContainsFunc(traces[0].Lookups, isFed) {
			return spark.Trace{}, fmt.Errorf("compares its rows with only the new ones of %q", source.Name)
		}
	}
	return traces[0], nil
}

// reaches reports whether a step's rows reach the step with that name, or are that step's.
func (s *Steps) reaches(source int, name string) bool {
	return slices.Contains(s.fedBy(source), s.file.StepNamed(name))
}
