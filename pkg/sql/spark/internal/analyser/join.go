package analyser

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

func (a *analyser) join(node *syntax.Join, outer *scope) relation {
	keepsRight := node.Kind == syntax.RightJoin || node.Kind == syntax.FullJoin
	left := a.joinSide(node.Left, outer, keepsRight)
	visible := outer

	if view := generatorJoin(node); view != nil {
		return a.filter(a.lateralView(left, view, outer), node.On, outer)
	}
	if node.Lateral {
		switch {
		case node.Natural:
			node.Refuse("[INCOMPATIBLE_JOIN_TYPES] a LATERAL join cannot be NATURAL; write its condition with ON")
		case node.Using != nil:
			node.Refuse("[UNSUPPORTED_FEATURE.LATERAL_JOIN_USING] a LATERAL join takes ON, not USING")
		case node.Kind != syntax.InnerJoin && node.Kind != syntax.LeftJoin:
			node.Refuse("[INVALID_LATERAL_JOIN_TYPE] LATERAL goes with an inner, cross or left join")
		}
		visible = a.scopeOver(left, nil, "LATERAL").forSubquery()
	}
	rightIsLookedUp := !node.Lateral && node.Kind != syntax.InnerJoin && node.Kind != syntax.RightJoin
	volatiles := a.volatiles
	right := a.joinSide(node.Right, visible, rightIsLookedUp)
	if node.Lateral && a.volatiles > volatiles && left.reads != nil {
		node.Refuse("[UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.NON_DETERMINISTIC_LATERAL_SUBQUERIES] " +
			"a LATERAL subquery cannot be random; draw the value in the outer query")
	}
	if right.joined {
		right.from = "(" + right.from + ")"
	} else if node.Lateral {
		right.from = "LATERAL " + a.nest("SELECT * FROM "+right.from)
	}
	if node.Kind == syntax.LeftJoin || node.Kind == syntax.FullJoin {
		right.columns = padded(right.columns)
		a.tracing.hide(right.columns)
	}
	if keepsRight {
		left.columns = padded(left.columns)
		a.tracing.hide(left.columns)
	}
	rows := relation{
		columns: slices.Concat(left.columns, right.columns), joined: true, flow: joinFlow(node, left.flow, right.flow),
	}
	condition := "true"
	keys := a.joinKeys(node, left, right)
	if node.On != nil {
		s := a.scopeOver(rows, outer, "ON")
		s.stage = nil
		s.joining = newJoinCondition(node, left, right)
		volatiles = a.volatiles
		condition = s.condition(node.On)
		if a.volatiles > volatiles {
			node.On.At().Refuse("[INVALID_NON_DETERMINISTIC_EXPRESSIONS] a join's condition cannot be random")
		}
	}
	for _, key := range keys {
		condition += " AND " + a.apply(node.Span, "=", key[0].value(), key[1].value()).SQL
	}
	condition = strings.TrimPrefix(condition, "true AND ")
	rows.from = left.from + " " + string(node.Kind) + " JOIN " + right.from + " ON " + condition
	if node.Kind == syntax.InnerJoin && condition == "true" {
		rows.from = left.from + " CROSS JOIN " + right.from
	}
	a.noteJoin(node)
	switch node.Kind {
	case syntax.SemiJoin, syntax.AntiJoin:
		rows.columns = left.columns
		rows.order = a.joinOrder(left, relation{})
	case syntax.RightJoin:
		rows.order = a.joinOrder(right, left)
	default:
		rows.order = a.joinOrder(left, right)
	}
	return a.mergeKeys(node, rows, keys)
}

// padded describes the columns of a side that an outer join fills with NULL.
func padded(columns []column) []column {
	columns = withoutOrigins(columns)
	for i := range columns {
		columns[i].presence.Required = false
	}
	return columns
}

// joinSide analyses one side of a join. Spark forbids outer references in a side whose rows the join may drop or
// pad with NULL, which lookedUp marks.
func (a *analyser) joinSide(node syntax.Relation, outer *scope, lookedUp bool) relation {
	outerReferences := outer.referenceCount()
	rows := a.relation(node, outer)
	if lookedUp && outer.referenceCount() > outerReferences {
		node.At().Refuse("[UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED] " +
			"this side of the join cannot use the outer query's columns; move the condition to WHERE")
	}
	return rows
}

// generatorJoin reads an inner join with LATERAL explode(…) as the LATERAL VIEW that it is, or returns nil.
func generatorJoin(node *syntax.Join) *syntax.LateralView {
	view := &syntax.LateralView{}
	right := node.Right
	if alias, isAlias := right.(*syntax.Aliased); isAlias {
		view.Name = alias.Name
		view.Columns = alias.Columns
		right = alias.Input
	}
	function, isFunction := right.(*syntax.TableFunction)
	// Spark does the same with a left join that has no condition, and so drops the rows that generate nothing.
	isInner := node.Kind == syntax.InnerJoin || node.Kind == syntax.LeftJoin && node.On == nil
	if !isFunction || function.Call.Name == "range" || !node.Lateral || !isInner ||
		node.Natural || node.Using != nil {
		return nil
	}
	view.Span = function.Span
	view.Call = function.Call
	return view
}

func joinFlow(node *syntax.Join, left, right flow) flow {
	switch {
	case node.Kind == syntax.InnerJoin && !node.Lateral:
		return left.innerJoin(right)
	case node.Kind == syntax.RightJoin:
		return right.withLookup(left)
	case node.Kind == syntax.FullJoin:
		return left.withLookup(right).gathered()
	}
	return left.withLookup(right)
}

// joinKeys pairs the columns of USING or NATURAL.
func (a *analyser) joinKeys(node *syntax.Join, left, right relation) [][2]column {
	if !node.Natural && node.Using == nil {
		return nil
	}
	sides := []*scope{a.scopeOver(left, nil, "USING"), a.scopeOver(right, nil, "USING")}
	shared := node.Using
	if node.Natural {
		for _, c := range left.visible() {
			// Spark matches these names with regard to case.
			if slices.ContainsFunc(sides[1].input.byName[strings.ToLower(c.name)], func(other column) bool {
				return other.name == c.name && !other.hidden
			}) {
				shared = append(shared, c.name)
			}
		}
	}
	keys := make([][2]column, len(shared))
	for i, name := range shared {
		for j, side := range sides {
			found, _ := side.input.find(node.Span, []string{name})
			if found == nil {
				node.Refuse("[UNRESOLVED_USING_COLUMN_FOR_JOIN] unknown column %q%s",
					name, suggest.Hint(name, slices.Sorted(maps.Keys(side.input.byName))))
			}
			keys[i][j] = side.input.columns[slices.IndexFunc(side.input.columns, func(c column) bool {
				return c.id == found.id && !c.hidden && strings.EqualFold(c.name, name)
			})]
		}
	}
	return keys
}

// mergeKeys puts one column first for each pair, and hides the pair.
func (a *analyser) mergeKeys(node *syntax.Join, rows relation, keys [][2]column) relation {
	rest := slices.Clone(rows.columns)
	var first []column
	var computed []string
	for _, pair := range keys {
		kept := pair[0]
		switch node.Kind {
		case syntax.RightJoin:
			kept = pair[1]
		case syntax.FullJoin:
			either := a.apply(node.Span, "coalesce", []expr.Expr{pair[0].value(), pair[1].value()}...)
			kept = a.newColumn(kept.name, either.Type)
			kept.presence = either.Presence
			computed = append(computed, either.SQL+" AS "+kept.id)
		}
		first = append(first, kept)
		rest = slices.DeleteFunc(rest, func(c column) bool { return c.id == kept.id && c.name == kept.name })
		for i, c := range rest {
			rest[i].hidden = c.hidden || c.id == pair[0].id && c.name == pair[0].name ||
				c.id == pair[1].id && c.name == pair[1].name
		}
	}
	rows.columns = slices.Concat(first, rest)
	if computed != nil {
		rows.from = a.nest("SELECT *, " + strings.Join(computed, ", ") + " FROM " + rows.from)
		rows.joined = false
	}
	return rows
}
