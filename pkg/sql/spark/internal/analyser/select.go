package analyser

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// item is an expression of a SELECT list. It is analysed once, when it is first needed.
type item struct {
	node     syntax.Expr
	alias    string
	names    []string // of a generator's columns
	metadata string
	position int
	scope    *scope

	result expr.Expr
	level  int
	// stored means that result is a column already.
	stored bool
}

func (i *item) value() expr.Expr {
	stage := i.scope.stage
	if i.result.SQL == "" {
		i.level = stage.measure(func() { i.result = i.scope.expr(i.node) })
		i.result.Presence.Metadata = cmp.Or(i.metadata, i.result.Presence.Metadata)
	}
	return i.result
}

// column is the value as a column, for another expression to use.
func (i *item) column() expr.Expr {
	stage := i.scope.stage
	i.value()
	if !i.stored {
		if i.level >= syntax.MaxDepth && !stage.isChain() {
			i.node.At().Refuse("this alias ends a chain of more than %d; split it over several steps", syntax.MaxDepth)
		}
		sql := i.result.SQL
		i.level = stage.measure(func() { i.result = stage.add(i.level, i.result) })
		stage.tracing.define(i.result.SQL, sql)
		i.stored = true
	}
	stage.reached = max(stage.reached, i.level)
	return i.result
}

func (i *item) usesAlias() bool { return containsNode(i.node, i.scope.isRenamed) }

// source is the input's column that the item passes on as it is, or nil.
func (i *item) source() *column {
	switch node := i.node.(type) {
	case *boundName:
		if node.fields == nil && node.dropped == nil && !node.outer {
			return &node.column
		}
	case *syntax.Name:
		if found, fields := i.scope.input.find(node.Span, node.Parts); found != nil && len(fields) == 0 {
			if table, isBound := i.scope.identities.tables[node]; isBound { // In Spark, df["a"] carries df's alias.
				found.table = table
			}
			return found
		}
	}
	return nil
}

// label is the item's column name if that is known before the item is analysed, and is empty otherwise.
func (i *item) label() string {
	node := i.node
	if cast, isCast := node.(*syntax.Cast); isCast {
		if path, isVariantPath := cast.Value.(*syntax.Alias); isVariantPath {
			return cmp.Or(i.alias, path.Names[0])
		}
		if name, isName := cast.Value.(*syntax.Name); isName {
			if _, fields := i.scope.input.find(name.Span, name.Parts); len(fields) == 0 {
				node = name
			}
		}
	}
	switch node := node.(type) {
	case *syntax.Call:
		if _, ofName := firstArgument(node).(*syntax.Name); ofName && node.Name == "." {
			return cmp.Or(i.alias, i.result.Field)
		}
	case *syntax.InputColumn:
		return i.scope.inputColumn(node).column.name
	case *boundName:
		return cmp.Or(i.alias, node.Parts[len(node.Parts)-1])
	case *syntax.Name:
		found, fields := i.scope.input.find(node.Span, node.Parts)
		if node.WholePath && found != nil && len(fields) > 0 {
			return i.alias
		}
		if found != nil ||
			!slices.Contains(bareFunctions, strings.ToLower(node.Parts[0])) {
			return cmp.Or(i.alias, node.Parts[len(node.Parts)-1])
		}
	}
	return i.alias
}

// isLiteral reports whether a node is a value that is written out, whose text Spark takes for a name of its own.
func isLiteral(node syntax.Expr) bool {
	switch node.(type) {
	case *syntax.Literal, *syntax.Number, *syntax.IntervalLiteral:
		return true
	}
	return false
}

func firstArgument(call *syntax.Call) syntax.Expr {
	if len(call.Args) == 0 {
		return nil
	}
	return call.Args[0]
}

// items reads a SELECT list, and makes its names known to the scope.
func (s *scope) items(nodes []syntax.Expr) []*item {
	var items []*item
	for position, node := range s.expand(s.expandPatterns(nodes)) {
		own := *s
		own.known = position
		next := &item{node: node, position: position, scope: &own}
		if alias, isAlias := node.(*syntax.Alias); isAlias {
			next.node = alias.Value
			next.names = alias.Names
			next.metadata = alias.Metadata
			if !isGenerator(alias.Value) {
				next.alias = singleName(alias)
			}
		}
		named := column{name: next.label(), item: next}
		if source := next.source(); source != nil && next.alias == "" {
			named.table = source.table
			named.database = source.database
			named.id = source.id
			named.lineage = source.lineage
		}
		s.aliases.add(named)
		items = append(items, next)
	}
	// Empty files have no columns, so neither has a * over them.
	if len(items) == 0 && !s.overEmptyFiles || len(items) > MaxColumns {
		nodes[0].At().Refuse("a query has from 1 to %d columns, not %d", MaxColumns, len(items))
	}
	return items
}

// selectQuery takes ORDER BY with the SELECT, whose input and aggregates it may use.
func (a *analyser) selectQuery(node *syntax.Select, clauses *syntax.Ordered, outer *scope) relation {
	named := len(a.named)
	outerReferences := outer.referenceCount()
	rows := a.fromClause(node.From, outer)
	a.noteBroadcasts(node.Broadcast, a.named[named:])
	rows = a.filter(rows, node.Where, outer)
	if node.GroupBy != nil && node.GroupBy.Sets != nil && outer.referenceCount() > outerReferences {
		node.GroupBy.Refuse("[UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED] " +
			"a subquery with grouping sets cannot use the outer query's columns; join the tables instead")
	}
	s := a.scopeOver(rows, outer, "SELECT")
	s.windows = node.Windows
	s.overEmptyFiles = node.From != nil && len(rows.columns) == 0
	if aggregates(node) {
		if node.Piped {
			node.Refuse("[PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION] write |> AGGREGATE")
		}
		s.group = s.newGrouping()
	}
	items := s.items(node.Items)
	if node.GroupBy != nil {
		s.groupBy(node.GroupBy, items)
	}
	if node.Having != nil {
		having := s.in("HAVING")
		having.known = len(items)
		having.precedence = keysFirst
		s.stage.change(layer{where: having.condition(node.Having)})
	}
	items = s.generateItems(items)
	s.stage.windows = true
	for _, item := range items {
		value := item.value()
		if item.label() == "" && clauses.OrderBy != nil {
			s.aliases.add(column{name: value.Name, item: item})
		}
	}
	if node.Having != nil && s.stage.windowed && slices.ContainsFunc(items, (*item).usesAlias) {
		node.Refuse("[UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_WITH_WINDOW_AND_HAVING] " +
			"with both HAVING and a window, an item cannot use an earlier alias; repeat its expression")
	}
	if node.Distinct {
		return a.sorted(a.distinct(node.Span, s.project(rows, items, nil)), clauses, outer)
	}
	return s.project(rows, items, s.sortKeys(clauses, items))
}

func aggregates(node *syntax.Select) bool {
	found := node.GroupBy != nil || node.Having != nil || slices.ContainsFunc(node.Items, containsAggregate)
	for _, window := range node.Windows {
		found = found || slices.ContainsFunc(windowKeys(window), containsAggregate)
	}
	return found
}

// generateItems replaces each generator with its columns.
func (s *scope) generateItems(items []*item) []*item {
	var flat []*item
	for _, listed := range items {
		if !isGenerator(listed.node) {
			flat = append(flat, listed)
			continue
		}
		generated := relation{columns: listed.scope.in("a generator").generate(listed.node.(*syntax.Call), false)}
		if listed.names != nil && len(listed.names) != len(generated.columns) {
			listed.node.At().Refuse("[UDTF_ALIAS_NUMBER_MISMATCH] there are %d names for %d columns",
				len(listed.names), len(generated.columns))
		}
		for _, c := range s.renamed(generated, listed.node.At(), "", listed.names).columns {
			next := *listed
			next.alias = c.name
			next.result = c.value()
			next.level = s.stage.floor
			next.stored = true
			s.aliases.add(column{name: c.name, item: &next})
			flat = append(flat, &next)
		}
	}
	return flat
}

// project finishes a SELECT: it aggregates, adds the stage, and lists the items and the keys to sort by.
func (s *scope) project(rows relation, items []*item, keys []functions.Ordering) relation {
	if s.group != nil {
		rows = s.group.orderedOver(rows)
	}
	rows = s.stage.over(rows)
	result := relation{flow: rows.flow}
	var list []string
	listed := map[string]string{}
	output := func(sql string) string {
		if listed[sql] == "" {
			listed[sql] = s.Fresh("c")
			list = append(list, s.copied(sql, listed[sql]))
		}
		return listed[sql]
	}
	for _, item := range items {
		c := column{name: cmp.Or(item.label(), item.result.Name), t: item.result.Type, stored: item.result.Stored}
		c.presence = item.result.Presence
		c.unnamed = item.label() == "" && !isLiteral(item.node)
		source := item.source()
		if source != nil && !s.stage.windowed && (s.group == nil || s.group.keepsApart(*source)) {
			c.origin = source.origin
		}
		if source != nil && item.alias == "" {
			c.table = source.table
			c.database = source.database
			c.unnamed = source.unnamed
			c.lineage = source.lineage
			c.id = output(item.result.SQL) // named twice, it is still one column
		} else {
			c.id = s.Fresh("c")
			list = append(list, s.copied(item.result.SQL, c.id))
		}
		s.noteConstants(c.id, item.result)
		result.columns = append(result.columns, c)
	}
	for _, key := range keys {
		result.order = append(result.order, sortColumn{output(key.Value.SQL), key.Direction()})
	}
	var earlier []sortColumn
	switch {
	case keys == nil:
		earlier = rows.order
		result.sortKeys = rows.sortKeys
	case s.allSmall:
		earlier = rows.unsorted()
		result.sortKeys = len(keys)
	}
	for _, key := range earlier {
		result.order = append(result.order, sortColumn{output(key.id), key.direction})
	}
	if len(list) == 0 {
		output("true")
	}
	result.from = s.nest("SELECT " + strings.Join(list, ", ") + " FROM " + rows.from)
	return result
}

func (a *analyser) distinct(at syntax.Span, rows relation) relation {
	result := relation{flow: rows.gatheredWithPaths()}
	result.grows = rows.grows
	c := a.At(at, "DISTINCT")
	var list, keys []string
	renamed := map[string]string{}
	for _, column := range rows.visible() {
		requireEquality(at, column)
		if renamed[column.id] == "" {
			renamed[column.id] = a.Fresh("c")
			value := functions.Canonical(c, column.value())
			list = append(list, value.SQL+" AS "+renamed[column.id])
			keys = append(keys, functions.EqualityKey(c, value).SQL)
			a.tracing.define(renamed[column.id], value.SQL)
		}
		column.id = renamed[column.id]
		result.columns = append(result.columns, column)
	}
	if a.ordersGroups(rows) && a.openSubqueries == 0 {
		return a.orderedDistinct(rows, result, list, keys)
	}
	on := ""
	if slices.ContainsFunc(rows.columns, func(c column) bool { return functions.NeedsEqualityKey(c.t) }) {
		on = "ON (" + strings.Join(keys, ", ") + ") "
	}
	result.from = a.nest("SELECT DISTINCT " + on + strings.Join(list, ", ") + " FROM " + rows.from)
	return result
}
