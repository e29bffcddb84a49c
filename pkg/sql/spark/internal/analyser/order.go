package analyser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

func (a *analyser) ordered(node *syntax.Ordered, outer *scope) relation {
	var rows relation
	if query, isSelect := node.Input.(*syntax.Select); isSelect {
		rows = a.selectQuery(query, node, outer)
	} else {
		rows = a.sorted(a.relation(node.Input, outer), node, outer)
	}
	if node.Limit == nil && node.Offset == nil {
		return rows
	}
	limit, count := a.rowCount("LIMIT", node.Limit)
	a.mayBeEmptied = a.mayBeEmptied || node.Limit != nil && count == 0
	offset, _ := a.rowCount("OFFSET", node.Offset)
	query := "SELECT * FROM " + rows.from + rows.orderBy() + limit + offset
	result := relation{
		from: a.nest(query), columns: withoutOrigins(rows.columns), order: rows.order, flow: rows.gathered(),
		limit: count,
	}
	if len(rows.order) == 0 && len(rows.reads) == 1 { // the first rows of a part are the first of the whole
		result.grows = rows.splits
	}
	return result
}

func (a *analyser) rowCount(clause string, node syntax.Expr) (sql string, rows int64) {
	if node == nil {
		return "", 0
	}
	value := a.scopeOver(relation{}, nil, clause).expr(node)
	count, known := a.At(node.At(), clause).Known(value)
	fault := ""
	switch {
	case !known:
		fault = "IS_UNFOLDABLE"
	case value.Type.Kind != contracts.Int:
		fault = "DATA_TYPE"
	case count.Null:
		fault = "IS_NULL"
	case count.Int() < 0:
		fault = "IS_NEGATIVE"
	}
	if fault != "" {
		node.At().Refuse("[INVALID_LIMIT_LIKE_EXPRESSION.%s] %s needs a constant int that is not negative", fault,
			clause)
	}
	return " " + clause + " " + count.Text, int64(count.Int())
}

// sorted orders a relation by its own columns.
func (a *analyser) sorted(rows relation, clauses *syntax.Ordered, outer *scope) relation {
	if clauses.OrderBy == nil && clauses.Distribute == nil {
		return rows
	}
	s := a.scopeOver(rows, outer, "ORDER BY")
	star := &syntax.Star{}
	star.Span = clauses.Span
	items := s.items([]syntax.Expr{star})
	for _, item := range items {
		item.value()
	}
	return s.project(rows, items, s.sortKeys(clauses, items))
}

func (s *scope) sortKeys(clauses *syntax.Ordered, items []*item) []functions.Ordering {
	s = s.in("ORDER BY")
	s.stage.sorting = true
	s.known = len(items)
	s.precedence = aliasesFirst
	s.stage.windows = false
	for _, node := range clauses.Distribute {
		s.expr(node)
	}
	var keys []functions.Ordering
	add := func(key syntax.SortKey, value expr.Expr) {
		value = functions.SortKey(s.At(key.Value.At(), s.clause), value)
		keys = append(keys, functions.Ordering{Value: value, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	for _, key := range clauses.OrderBy {
		switch listed := s.ordinal(key.Value, items); {
		case listed != nil:
			add(key, listed.column())
		case len(clauses.OrderBy) == 1 && !clauses.Partial && s.isAll(key.Value):
			for _, item := range items {
				add(key, item.column())
			}
		default:
			add(key, s.expr(key.Value))
		}
	}
	return keys
}

// ordinal is the item that a number in GROUP BY or ORDER BY stands for, or nil.
func (s *scope) ordinal(node syntax.Expr, items []*item) *item {
	number, isNumber := node.(*syntax.Number)
	if !isNumber {
		return nil
	}
	position, err := strconv.ParseInt(number.Text, 10, 32)
	if err != nil {
		return nil
	}
	if position < 1 || int(position) > len(items) {
		number.Refuse("[%s_POS_OUT_OF_RANGE] the query's columns count from 1 to %d",
			strings.ReplaceAll(s.clause, " ", "_"), len(items))
	}
	return items[position-1]
}

// isAll reports whether the node is the word ALL, and not a column of that name.
func (s *scope) isAll(node syntax.Expr) bool {
	name, isName := node.(*syntax.Name)
	if !isName || !slices.EqualFunc(name.Parts, []string{"all"}, strings.EqualFold) {
		return false
	}
	found, _ := s.find(name)
	return found == nil
}
