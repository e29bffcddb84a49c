package analyser

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

func (a *analyser) filter(rows relation, condition syntax.Expr, outer *scope) relation {
	if condition == nil {
		return rows
	}
	// The plain tests come first, or a subquery would meet the cross product of the tables that they join.
	var plain, computed []syntax.Expr
	for _, part := range conjuncts(condition) {
		if containsNode(part, needsColumn) {
			computed = append(computed, part)
		} else {
			plain = append(plain, part)
		}
	}
	s := a.scopeOver(rows, outer, "WHERE")
	semiJoins := leadingSemiJoins(computed)
	for _, parts := range [][]syntax.Expr{plain, computed[:semiJoins], computed[semiJoins:]} {
		if len(parts) > 0 {
			s.stage.change(layer{where: s.tests(parts, len(plain)+len(computed) > 1)})
		}
	}
	a.noteFilters(rows, plain, outer)
	a.looseConditions = a.looseConditions || len(computed) > 0
	return s.stage.over(rows)
}

// leadingSemiJoins counts the first parts that are a bare [NOT] EXISTS or IN. Applied on their own, they leave fewer
// rows for which the later subqueries are computed. Spark draws random values before it applies them.
func leadingSemiJoins(parts []syntax.Expr) int {
	if slices.ContainsFunc(parts, func(part syntax.Expr) bool { return containsNode(part, isVolatile) }) {
		return 0
	}
	return max(0, slices.IndexFunc(parts, func(part syntax.Expr) bool {
		subquery, _ := semiJoinOf(part)
		return subquery == nil
	}))
}

func isVolatile(node syntax.Expr) bool {
	call, isCall := node.(*syntax.Call)
	return isCall && functions.Lookup(call.Name) != nil && functions.Lookup(call.Name).Volatile
}

func needsColumn(node syntax.Expr) bool {
	_, isSubquery := node.(*syntax.Subquery)
	return isSubquery || isVolatile(node) || isPython(node)
}

// conjuncts splits a condition at its ANDs.
func conjuncts(node syntax.Expr) []syntax.Expr {
	call, isCall := node.(*syntax.Call)
	if !isCall || call.Name != "and" || len(call.Args) < 2 {
		return []syntax.Expr{node}
	}
	var parts []syntax.Expr
	for _, arg := range call.Args {
		parts = append(parts, conjuncts(arg)...)
	}
	return parts
}

func (s *scope) condition(node syntax.Expr) string {
	parts := conjuncts(node)
	return s.tests(parts, len(parts) > 1)
}

// tests writes the parts of an AND as separate conditions, so that DuckDB can move each to its table or join. It is
// free to reorder them too, so a part that can fail is guarded by the earlier parts that read the same tables.
func (s *scope) tests(parts []syntax.Expr, underAnd bool) string {
	var tests []string
	var guarded []*guardedTests
	bySources := map[uint64]*guardedTests{}
	for _, part := range parts {
		if test, isSubquery := s.subqueryTest(part); isSubquery {
			tests = append(tests, test)
			continue
		}
		*s.sources = 0
		test := s.expr(part)
		if underAnd {
			test = s.At(part.At(), "AND").Coerce(test, expr.Boolean)
		}
		requireBoolean(part.At(), s.clause, test)
		if s.clause == "WHERE" {
			s.stage.tested = s.stage.tested.With(test.FoldedConstants())
			s.stage.conditions = append(s.stage.conditions, test.SQL)
		}
		call, isCall := part.(*syntax.Call)
		if joins := isCall && call.Name == "=" && bits.OnesCount64(*s.sources) > 1; joins {
			tests = append(tests, test.SQL)
			continue
		}
		chain := bySources[*s.sources]
		if chain == nil {
			chain = &guardedTests{}
			bySources[*s.sources] = chain
			guarded = append(guarded, chain)
		}
		chain.all = append(chain.all, test.SQL)
		if test.Fallible && len(chain.all) > 1 {
			chain.length = len(chain.all)
		} else {
			tests = append(tests, test.SQL)
		}
	}
	for _, chain := range guarded {
		if chain.length > 0 {
			const unmet = " IS NOT TRUE THEN false"
			guards := strings.Join(chain.all[:chain.length-1], unmet+" WHEN ") + unmet
			tests = append(tests, "CASE WHEN "+guards+" ELSE "+chain.all[chain.length-1]+" END")
		}
	}
	return strings.Join(tests, " AND ")
}

// guardedTests holds the conditions on one set of tables. The first length of them must be evaluated in order.
type guardedTests struct {
	all    []string
	length int
}

// subqueryTest leaves a bare [NOT] EXISTS or IN where it is, which lets DuckDB make it a semi or anti join.
func (s *scope) subqueryTest(node syntax.Expr) (string, bool) {
	subquery, prefix := semiJoinOf(node)
	if subquery == nil || s.joining != nil {
		return "", false
	}
	value, _ := s.inlineSubquery(subquery)
	return prefix + value.SQL, true
}

// semiJoinOf returns the subquery of a bare [NOT] EXISTS or IN, or nil, and the NOT before it if there is one.
func semiJoinOf(node syntax.Expr) (_ *syntax.Subquery, prefix string) {
	if call, isCall := node.(*syntax.Call); isCall && call.Name == "not" && len(call.Args) == 1 {
		node = call.Args[0]
		prefix = "NOT "
	}
	subquery, isSubquery := node.(*syntax.Subquery)
	if !isSubquery || !subquery.Exists && subquery.Probes == nil {
		return nil, ""
	}
	return subquery, prefix
}
