package analyser

import (
	"slices"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// joinCondition is an ON, with what decides whether Spark moves a part of it down to one side of the join.
type joinCondition struct {
	kind        syntax.JoinKind
	left, right *names
	// parts has the part of the condition, between ANDs, that each subquery stands in.
	parts map[*syntax.Subquery]syntax.Expr
	// equated holds the ids of the columns that a part equates with one of the other side. Spark infers that what is
	// true of one is true of the other, so a test of such a column can move to either side.
	equated map[string]bool
}

func newJoinCondition(node *syntax.Join, left, right relation) *joinCondition {
	on := &joinCondition{
		kind: node.Kind, left: index(left.columns), right: index(right.columns),
		parts: map[*syntax.Subquery]syntax.Expr{}, equated: map[string]bool{},
	}
	for _, part := range conjuncts(node.On) {
		containsNode(part, func(inner syntax.Expr) bool {
			if subquery, isSubquery := inner.(*syntax.Subquery); isSubquery {
				on.parts[subquery] = part
			}
			return false
		})
		lefts := on.left.idsIn(part)
		rights := on.right.idsIn(part)
		if isEqualityOfNames(part) && len(lefts) == 1 && len(rights) == 1 {
			on.equated[lefts[0]] = true
			on.equated[rights[0]] = true
		}
	}
	return on
}

func isEqualityOfNames(node syntax.Expr) bool {
	call, isCall := node.(*syntax.Call)
	return isCall && call.Name == "=" && !slices.ContainsFunc(call.Args, func(arg syntax.Expr) bool {
		_, isName := arg.(*syntax.Name)
		return !isName
	})
}

// keeps reports whether Spark leaves an IN or EXISTS in the join. It refuses one that reads both sides, as Spark does.
func (on *joinCondition) keeps(node *syntax.Subquery, references []outerReference) bool {
	if on == nil || on.parts[node] == nil {
		return false
	}
	read := func(side *names, within syntax.Expr) []string {
		found := side.idsIn(within)
		for _, reference := range references {
			if slices.ContainsFunc(side.columns, func(c column) bool { return c.id == reference.id }) {
				found = append(found, reference.id)
			}
		}
		return found
	}
	if read(on.left, node) != nil && read(on.right, node) != nil {
		node.Refuse("[UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION] " +
			"a subquery in ON cannot use both sides of the join; move it to WHERE")
	}
	lefts := read(on.left, on.parts[node])
	rights := read(on.right, on.parts[node])
	replaceable := func(ids []string) bool {
		return !slices.ContainsFunc(ids, func(id string) bool { return !on.equated[id] || id != ids[0] })
	}
	filtersLeft := on.kind == syntax.InnerJoin || on.kind == syntax.SemiJoin || on.kind == syntax.RightJoin
	filtersRight := on.kind != syntax.RightJoin && on.kind != syntax.FullJoin
	movesLeft := filtersLeft && replaceable(rights)
	movesRight := filtersRight && replaceable(lefts) && len(lefts)+len(rights) > 0
	return !movesLeft && !movesRight
}
