package analyser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sparksql/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sparksql/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sparksql/internal/syntax"
)

// grouping is the keys and aggregates of one SELECT.
type grouping struct {
	// below is the scope of the keys and of the aggregates' arguments.
	below *scope
	order string

	keys  []*groupKey
	byKey map[key]*groupKey
	// reads holds the ids of the input's columns that are keys.
	reads map[string]bool
	sets  [][]*groupKey // nil for a plain GROUP BY

	aggregates []string
	columns    map[string]string // the id of each aggregate's SQL
	// only narrows every aggregate to some rows, for PIVOT.
	only expr.Expr
}

type groupKey struct {
	// value is the key's column, and has the name of its expression.
	value    expr.Expr
	constant bool
}

func (s *scope) newGrouping(rows relation) *grouping {
	below := s.in("GROUP BY")
	below.stage = &stage{analyser: s.analyser}
	return &grouping{
		below: below, order: rows.orderKeys(),
		byKey: map[key]*groupKey{}, reads: map[string]bool{}, columns: map[string]string{},
	}
}

func (s *scope) groupBy(node *syntax.GroupBy, items []*item) {
	g := s.group
	keys := *g.below
	keys.known, keys.precedence = len(items), beforeGroups
	if len(node.Keys) == 1 && node.Sets == nil && keys.isAll(node.Keys[0]) {
		for _, item := range items {
			if !holdsAggregate(item.node) {
				g.addKey(g.below, item.node)
			}
		}
		return
	}
	written := make([]*groupKey, len(node.Keys))
	for i, key := range node.Keys {
		if item := keys.ordinal(key, items); item != nil {
			written[i] = g.addKey(g.below, item.node)
		} else {
			written[i] = g.addKey(&keys, key)
		}
	}
	for _, positions := range node.Sets {
		set := []*groupKey{}
		for _, position := range positions {
			set = append(set, written[position])
		}
		g.sets = append(g.sets, set)
	}
	for i, key := range written {
		if g.sets != nil && !slices.ContainsFunc(g.sets, func(set []*groupKey) bool { return slices.Contains(set, key) }) {
			node.Keys[i].At().Refuse("this key is in none of the grouping sets; remove it")
		}
	}
}

func (g *grouping) addKey(s *scope, node syntax.Expr) *groupKey {
	identity := s.keyOf(node)
	if known := g.byKey[identity]; known != nil {
		return known
	}
	var value expr.Expr
	level := s.stage.measure(func() { value = s.expr(node) })
	if expr.Holds(value.Type, contracts.Map, contracts.Variant) {
		node.At().Refuse("grouping by %s is not supported; group by its sorted entries or by to_json of it", value.Type)
	}
	g.reads[value.SQL] = true
	key := &groupKey{s.stage.add(level, functions.Canonical(s.At(node.At(), s.clause), value)), value.Foldable}
	key.value.Field = value.Field
	g.keys, g.byKey[identity] = append(g.keys, key), key
	if call, isCall := node.(*syntax.Call); isCall && call.Name == "window" {
		s.stage.change(layer{where: key.value.SQL + " IS NOT NULL"})
		window := s.newColumn("window", value.Type)
		key.value.Name, g.byKey[s.columnKey(window, nil)] = window.name, key
		s.input.add(window)
	}
	return key
}

// groupKey finds the key that a whole expression stands for. Names are left to read, which keeps their spelling.
func (s *scope) groupKey(node syntax.Expr) (expr.Expr, bool) {
	switch node.(type) {
	case *syntax.Name, *boundName, *syntax.Alias:
		return expr.Expr{}, false
	}
	if len(s.group.keys) == 0 {
		return expr.Expr{}, false
	}
	key := s.group.byKey[s.keyOf(node)]
	if key == nil || key.constant && s.group.sets == nil {
		return expr.Expr{}, false
	}
	return key.value, true
}

// groupedColumn is the key that holds a column or one of its fields, and the fields that remain.
func (s *scope) groupedColumn(at syntax.Span, c column, fields []string) (expr.Expr, []string) {
	for used := len(fields); used >= 0; used-- {
		if key := s.group.byKey[s.columnKey(c, fields[:used])]; key != nil {
			path := append([]string{c.name}, fields[:used]...)
			value := key.value
			value.Name, value.Field = strings.Join(path, "."), path[used]
			return value, fields[used:]
		}
	}
	at.Refuse("[MISSING_AGGREGATION] %s is neither grouped nor aggregated; add it to GROUP BY, or write any_value(%[1]s)", c.name)
	return expr.Expr{}, nil
}

func (g *grouping) column(t expr.Type, sql string) expr.Expr {
	if g.columns[sql] == "" {
		g.columns[sql] = g.below.Fresh("c")
		g.aggregates = append(g.aggregates, sql+" AS "+g.columns[sql])
	}
	return expr.Raw(t, g.columns[sql])
}

// over aggregates a relation.
func (g *grouping) over(rows relation) relation {
	list := func(keys []*groupKey) []string {
		var columns []string
		for _, key := range keys {
			if !slices.Contains(columns, key.value.SQL) {
				columns = append(columns, key.value.SQL)
			}
		}
		return columns
	}
	clause := ""
	switch {
	case g.sets != nil:
		sets := make([]string, len(g.sets))
		for i, set := range g.sets {
			sets[i] = "(" + strings.Join(list(set), ", ") + ")"
		}
		// Spark makes no total of no rows.
		clause = " GROUP BY GROUPING SETS (" + strings.Join(sets, ", ") + ") HAVING count(*) > 0"
	case len(g.keys) > 0:
		clause = " GROUP BY " + strings.Join(list(g.keys), ", ")
	}
	if len(g.keys)+len(g.aggregates) == 0 {
		g.column(expr.BigInt, "count(*)")
	}
	rows = g.below.stage.over(rows)
	query := "SELECT " + strings.Join(append(list(g.keys), g.aggregates...), ", ") + " FROM " + rows.from + clause
	return relation{from: g.below.nest(query), flow: rows.gathered()}
}

// groupingBits is grouping or grouping_id.
func (s *scope) groupingBits(node *syntax.Call) expr.Expr {
	refuseClauses(node)
	if s.group == nil || s.group.sets == nil {
		node.Refuse("[UNSUPPORTED_GROUPING_EXPRESSION] %s needs GROUPING SETS, CUBE or ROLLUP", node.Name)
	}
	var keys []*groupKey
	var shown []string
	for _, arg := range node.Args {
		key := s.group.byKey[s.keyOf(arg)]
		if key == nil {
			arg.At().Refuse("[GROUPING_COLUMN_MISMATCH] this is not a key of GROUP BY")
		}
		keys, shown = append(keys, key), append(shown, key.value.Name)
	}
	t, integer := expr.TinyInt, "TINYINT"
	switch {
	case node.Name == "grouping" && len(keys) != 1:
		node.Refuse("[WRONG_NUM_ARGS] grouping takes 1 argument, not %d", len(keys))
	case node.Name == "grouping":
	case keys != nil && !slices.Equal(keys, s.group.keys) || len(s.group.keys) > 63:
		node.Refuse("[GROUPING_ID_COLUMN_MISMATCH] grouping_id takes nothing, or all the keys in their order; at most 63")
	default:
		t, integer, keys = expr.BigInt, "BIGINT", s.group.keys
	}
	terms := []string{"0"}
	for i, key := range keys {
		terms = append(terms, "grouping("+key.value.SQL+") * "+strconv.Itoa(1<<(len(keys)-1-i)))
	}
	value := s.group.column(t, "CAST("+strings.Join(terms, " + ")+" AS "+integer+")")
	value.Name = node.Name + "(" + strings.Join(shown, ", ") + ")"
	return value
}

func (s *scope) aggregate(node *syntax.Call, row *functions.Function) expr.Expr {
	switch {
	case row.WindowOnly:
		node.Refuse("[WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE] %s needs OVER (ORDER BY …)", node.Name)
	case s.group == nil:
		node.Refuse("[INVALID_AGGREGATE] the aggregate %s cannot stand in %s; compute it in a subquery, or filter with HAVING", node.Name, s.clause)
	}
	borrowed := s.borrowedSoFar()
	g := s.group.below.in("another aggregate").groupCall(node, row)
	if s.borrowedSoFar() > borrowed {
		node.Refuse("an aggregate in a subquery cannot use the outer query's columns; join the tables instead")
	}
	g.InputOrder, g.Column = s.group.order, s.group.column
	name := filterName(g)
	if only := s.group.only; only.SQL != "" {
		if g.Filter.SQL != "" {
			only = s.apply(node.Span, "and", only, g.Filter)
		}
		g.Filter = only
	}
	return finishGroup(g, row, name)
}

func (s *scope) borrowedSoFar() int {
	if s.outer == nil {
		return 0
	}
	return len(*s.outer.borrowed)
}

// groupCall analyses the arguments and clauses of an aggregate or window function.
func (s *scope) groupCall(node *syntax.Call, row *functions.Function) *functions.Group {
	if node.Nulls != "" && !slices.Contains(row.Clauses, functions.IgnoreNulls) {
		node.Refuse("[INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX] %s takes no %s NULLS", node.Name, node.Nulls)
	}
	if node.WithinGroup != nil && !slices.Contains(row.Clauses, functions.WithinGroup) {
		node.Refuse("[INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX] %s takes no WITHIN GROUP", node.Name)
	}
	g := &functions.Group{Call: s.prepare(node, row), Distinct: node.Distinct, IgnoreNulls: node.Nulls == "IGNORE"}
	if g.Traits.Volatile && node.Over == nil {
		node.Refuse("[AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION] compute the random value in a subquery")
	}
	if node.Filter != nil {
		g.Filter = s.expr(node.Filter)
		requireBoolean(node.Filter.At(), "FILTER", g.Filter)
	}
	g.Within = s.orderings(node.WithinGroup)
	return g
}

func (s *scope) orderings(keys []syntax.SortKey) []functions.Ordering {
	var orderings []functions.Ordering
	for _, key := range keys {
		orderings = append(orderings, functions.Ordering{Value: s.expr(key.Value), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return orderings
}

func filterName(g *functions.Group) string {
	if g.Filter.SQL == "" {
		return ""
	}
	return " FILTER (WHERE " + g.Filter.Name + ")"
}

func finishGroup(g *functions.Group, row *functions.Function, suffix string) expr.Expr {
	distinct := g.Distinct
	built := row.Aggregate(g)
	if g.Distinct = distinct; g.Shown == "" {
		if row.ShownAs != "" {
			g.Function = row.ShownAs
		}
		g.Shown = g.Signature()
	}
	return expr.Expr{SQL: built.SQL, Type: built.Type, Name: g.Shown + suffix, Fallible: g.Traits.Fallible}
}
