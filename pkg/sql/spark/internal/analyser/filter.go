package analyser

import (
	"math/bits"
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
	for _, parts := range [][]syntax.Expr{plain, computed} {
		if parts != nil {
			s.stage.change(layer{where: s.tests(parts, len(plain)+len(computed) > 1)})
		}
	}
	a.noteFilters(rows, plain)
	return s.stage.over(rows)
}

func needsColumn(node syntax.Expr) bool {
	if call, isCall := node.(*syntax.Call); isCall {
		row := functions.Lookup(call.Name)
		return row != nil && row.Volatile
	}
	_, isSubquery := node.(*syntax.Subquery)
	return isSubquery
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
	prefix := ""
	if call, isCall := node.(*syntax.Call); isCall && call.Name == "not" && len(call.Args) == 1 {
		node, prefix = call.Args[0], "NOT "
	}
	subquery, isSubquery := node.(*syntax.Subquery)
	if !isSubquery || !subquery.Exists && subquery.Probes == nil || s.joining != nil {
		return "", false
	}
	value, _ := s.inlineSubquery(subquery)
	return prefix + value.SQL, true
}
