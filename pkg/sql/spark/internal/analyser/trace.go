package analyser

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

// Trace says what a query makes of one row of an input, as far as that row alone decides. Its SQL is DuckDB's, and
// names the input's columns by TracedColumn.
type Trace struct {
	Input string
	// Columns has an expression for each column of the result, or "" where the row does not decide the value.
	Columns []string
	// Tests are conditions that the row must meet to reach the result. The query may have further ones.
	Tests []string
	// Lookups are the inputs whose rows it is joined or compared with.
	Lookups []string
}

// TracedColumn stands for an input's column in the SQL of a Trace.
func TracedColumn(name string) string { return scanMark + name + scanMark }

// ReplaceTraced puts other SQL in the place of each TracedColumn. It returns "" if that is "" for any column, or if the
// result is too long to be of use.
func ReplaceTraced(sql string, with func(column string) string) string {
	pieces := strings.Split(sql, scanMark)
	size := len(sql)
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = with(pieces[i])
		size += len(pieces[i])
		if pieces[i] == "" || size > longestTraced {
			return ""
		}
	}
	return strings.Join(pieces, "")
}

// longestTraced bounds an expression, since a chain of aliases can double it with each link.
const longestTraced = 256 << 10

// notOfTheRow matches the SQL whose value one row does not decide.
var notOfTheRow = regexp.MustCompile(`(?i)\b(random\(|uuid\w*\(|SELECT |OVER \()`)

// path is one way by which the rows of an input come into a relation, each on its own.
type path struct {
	scan    *scan
	tests   []string
	lookups []string
	// branches has, for the id of each column of a UNION on the way, its SQL in the branch that the path takes.
	branches map[string]string
}

// tracing is what the analyser notes for Result.Traces.
type tracing struct {
	wanted bool
	// definitions has the SQL of ids that no SELECT list defines. An id with "" cannot be traced.
	definitions map[string]string
}

func (t *tracing) define(id, sql string) {
	if t.wanted {
		t.definitions[id] = sql
	}
}

// hide keeps columns from being traced.
func (t *tracing) hide(columns []column) {
	for _, c := range columns {
		t.define(c.id, "")
	}
}

func (t *tracing) pathsFrom(read *scan) []path {
	if !t.wanted {
		return nil
	}
	return []path{{scan: read}}
}

func pathsWith(paths []path, tests, lookups []string) []path {
	paths = slices.Clone(paths)
	for i, p := range paths {
		paths[i].tests = slices.Concat(p.tests, tests)
		paths[i].lookups = merged(p.lookups, lookups)
	}
	return paths
}

// pathsInto continues the paths of a UNION's branch to the union's own columns.
func pathsInto(c *expr.Call, branch relation, union []column) []path {
	paths := slices.Clone(branch.paths)
	for i, p := range paths {
		branches := map[string]string{}
		maps.Copy(branches, p.branches)
		for at, column := range branch.visible() {
			branches[union[at].id] = c.Cast(column.value(), union[at].t).SQL
		}
		paths[i].branches = branches
	}
	return paths
}

func (a *analyser) traces(rows relation, values []expr.Expr) (traces []Trace) {
	for _, p := range rows.paths {
		known := map[string]string{}
		for _, c := range p.scan.columns {
			known[c.id] = TracedColumn(c.origin.name)
		}
		trace := Trace{Input: p.scan.table, Lookups: p.lookups}
		for _, value := range values {
			trace.Columns = append(trace.Columns, a.traced(value.SQL, p, known))
		}
		for _, test := range p.tests {
			if sql := a.traced(test, p, known); sql != "" {
				trace.Tests = append(trace.Tests, sql)
			}
		}
		traces = append(traces, trace)
	}
	return traces
}

// traced writes SQL in terms of the columns of a path's input, or returns "". It notes in known each id that it meets.
func (a *analyser) traced(sql string, p path, known map[string]string) string {
	unquoted := idOrQuoted.ReplaceAllString(sql, "")
	if notOfTheRow.MatchString(unquoted) {
		return ""
	}
	marked := idOrQuoted.ReplaceAllStringFunc(sql, func(id string) string {
		if id[0] != 'c' {
			return id
		}
		return TracedColumn(id)
	})
	return ReplaceTraced(marked, func(id string) string {
		definition, isDefined := a.tracing.definitions[id]
		if isDefined && definition == "" {
			return ""
		}
		if sql, isKnown := known[id]; isKnown {
			return sql
		}
		known[id] = a.traced(cmp.Or(definition, p.branches[id], a.copies[id]), p, known)
		if known[id] != "" {
			known[id] = "(" + known[id] + ")"
		}
		return known[id]
	})
}
