package analyser

import (
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// lambdaName matches the names that emitted lambdas give their parameters, which would hide a column.
var lambdaName = regexp.MustCompile(`^[vV][0-9]+$`)

// noteFilters tells each scan the parts of a WHERE that read only its columns, and can neither fail nor need Go.
func (a *analyser) noteFilters(rows relation, parts []syntax.Expr, outer *scope) {
	byName := slices.Clone(rows.columns)
	for i, c := range byName {
		if c.origin.scan != nil {
			byName[i].id = duck.Ident(c.origin.name)
		}
	}
	s := a.scopeOver(relation{columns: byName}, outer, "WHERE")
	for _, part := range parts {
		read, names := s.soleScan(part)
		if read == nil {
			a.looseConditions = true
			continue
		}
		if read.relay != nil {
			a.relayFilter(read, rows.columns, part, outer)
			continue
		}
		build := func() expr.Expr { return a.At(part.At(), "WHERE").Cast(s.expr(part), expr.Boolean) }
		test := build()
		if slices.Contains(a.databases, read.table) {
			read.condition = contracts.AllOf(read.condition, s.implied(part))
			if !a.standsAlone(test) {
				test = a.ForPruning(build)
			}
		}
		if a.standsAlone(test) {
			read.filters = append(read.filters, Filter{SQL: test.SQL, Columns: names})
		}
	}
}

// relay passes the filters on a UNION or a CTE on to the relations that its rows come from.
type relay struct {
	// sources has, for each of those, the origins of its columns by the ids that they have in the relay.
	sources []map[string]origin
	cte     *cte
}

// addSource notes a relation whose columns become the relay's, by position.
func (r *relay) addSource(own, source []column) {
	const most = 100 // A filter is analysed again for each.
	origins := map[string]origin{}
	for i, c := range source {
		if c.origin.scan != nil && c.t.Equal(own[i].t) {
			origins[own[i].id] = c.origin
		}
	}
	if len(origins) > 0 && len(r.sources) < most {
		r.sources = append(r.sources, origins)
	}
}

// claim makes the relay the origin of its columns.
func (r *relay) claim(columns []column) {
	through := &scan{relay: r}
	for i, c := range columns {
		columns[i].origin = origin{scan: through, name: c.id}
	}
}

func (a *analyser) relayFilter(through *scan, columns []column, part syntax.Expr, outer *scope) {
	table := through.relay.cte
	if table != nil && !table.closed {
		table.filters = append(table.filters, func() { a.relayFilter(through, columns, part, outer) })
		return
	}
	if table != nil && table.uses > 1 { // Its other readers need the other rows.
		return
	}
	for _, origins := range through.relay.sources {
		source := withoutOrigins(columns)
		for i, c := range columns {
			if c.origin.scan == through {
				source[i].origin = origins[c.origin.name]
			}
		}
		a.noteFilters(relation{columns: source}, []syntax.Expr{part}, outer)
	}
}

func (a *analyser) standsAlone(test expr.Expr) bool {
	return !test.Fallible && !slices.ContainsFunc(a.Helpers, func(helper string) bool {
		return strings.Contains(test.SQL, expr.HelperName(helper))
	})
}

// eitherFilters gives the filters that hold for the rows of two scans of one input. It joins those that test the same
// columns, so that a test of partition columns stays apart from the others.
func eitherFilters(first, second []Filter) []Filter {
	allOn := func(filters []Filter, columns []string) string {
		var tests []string
		for _, filter := range filters {
			if slices.Equal(filter.Columns, columns) {
				tests = append(tests, filter.SQL)
			}
		}
		return strings.Join(tests, " AND ")
	}
	const most = 100 // of filters to compare, and of scans to join, since DuckDB nests each OR one level deeper
	var either []Filter
	for _, filter := range first[:min(len(first), most)] {
		other := allOn(second, filter.Columns)
		if other != "" && allOn(either, filter.Columns) == "" && strings.Count(filter.SQL, " OR ") < most {
			test := "(" + allOn(first, filter.Columns) + " OR " + other + ")"
			either = append(either, Filter{SQL: test, Columns: filter.Columns})
		}
	}
	return either
}

// isConstantName reports whether a name that is no column of the input has one value for all rows.
func (s *scope) isConstantName(name *syntax.Name) bool {
	if s.outer != nil {
		if found, _ := s.outer.find(name); found != nil {
			return false
		}
	}
	word := strings.ToLower(strings.Join(name.Parts, "."))
	return word == "current_date" || word == "current_timestamp" || s.isVariable(name)
}

// soleScan is the scan that all of an expression's names come from, or nil.
func (s *scope) soleScan(node syntax.Expr) (read *scan, names []string) {
	foreign := containsNode(node, func(part syntax.Expr) bool {
		name, isName := part.(*syntax.Name)
		if !isName {
			return isStar(part)
		}
		found, _ := s.input.find(name.Span, name.Parts)
		if found == nil {
			return !s.isConstantName(name)
		}
		if found.origin.scan == nil || read != nil && read != found.origin.scan ||
			lambdaName.MatchString(found.origin.name) {
			return true
		}
		read = found.origin.scan
		names = merged(names, []string{found.origin.name})
		return false
	})
	if foreign {
		return nil, nil
	}
	return read, names
}
