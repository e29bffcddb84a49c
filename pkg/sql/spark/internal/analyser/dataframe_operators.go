package analyser

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// Project is select, and all that stands for it. Its SQL has only the new columns.
func (f Frames) Project(input *Frame, nodes []syntax.Expr) *Frame {
	if Aggregates(nodes...) {
		return f.Aggregate(input, nodes, nil)
	}
	f.refuseJoinedWindow(input, nodes)
	return f.projecting(input, nodes, func(s *scope) []column {
		columns := s.computed(nodes)
		passed := map[string]bool{}
		for i, c := range columns {
			passed[c.id] = true
			columns[i] = withLineage(c)
		}
		for _, c := range s.input.columns {
			if c.hidden && !passed[c.id] { // The hidden keys of a join stay within reach.
				columns = append(columns, c)
			}
		}
		return columns
	})
}

// projecting adds a projection to the input's chain. Build analyses the nodes, and returns the columns of the result.
func (f Frames) projecting(input *Frame, nodes []syntax.Expr, build func(*scope) []column) *Frame {
	f.refuseAmbiguous(topmost(nodes)...)
	frame := &Frame{rows: input.rows, open: input.open, earlier: input}
	if frame.open == nil || slices.ContainsFunc(nodes, containsTimeWindow) {
		frame.rows = input.closed()
		frame.open = &stage{analyser: f.a, levels: map[string]int{}}
	}
	var columns []column
	rows := frame.rows
	rows.columns = nil // Those that are only passed on do not count as expressions.
	rows.limit = 0
	frame.rows = f.a.tracked(nowhere, func() relation {
		s := f.a.scopeOver(rows, f.outer, "SELECT")
		s.input = input.names()
		s.stage = frame.open
		columns = build(s)
		return rows
	})
	checkWidth(nowhere, columns)
	frame.rows.columns = columns
	if frame.open.windowed || frame.open.floor > 0 { // The next operator must see the new rows, or their new order.
		frame.rows = frame.closed()
		frame.open = nil
	}
	return frame
}

// Aggregate is agg. Its items start with the keys, and group is nil where there are none.
func (f Frames) Aggregate(input *Frame, items []syntax.Expr, group *syntax.GroupBy) *Frame {
	f.refuseAmbiguous(items...)
	node := &syntax.Select{From: input, Items: items, GroupBy: group}
	frame := f.Analyse(node)
	frame.aggregation = node
	frame.keepsGroups = true
	return frame
}

// withAggregates computes, within the input's aggregation, those of the expressions that hold an aggregate function.
// It puts their columns in their place.
func (f Frames) withAggregates(input *Frame, nodes []syntax.Expr) *Frame {
	if !Aggregates(nodes...) {
		return input
	}
	if input.aggregation == nil {
		nowhere.Refuse("an aggregate function in a sort is supported only directly after agg; " +
			"give it an alias in agg, and use that")
	}
	wider := *input.aggregation
	wider.Items = slices.Concat(wider.Items, slices.DeleteFunc(slices.Clone(nodes), func(node syntax.Expr) bool {
		return !containsAggregate(node)
	}))
	frame := f.Analyse(&wider)
	for i, c := range input.rows.columns {
		frame.rows.columns[i].lineage = c.lineage
	}
	next := len(input.rows.columns)
	for i, node := range nodes {
		if containsAggregate(node) {
			nodes[i] = bind(nowhere, frame.rows.columns[next])
			next++
		}
	}
	frame.rows.columns = frame.rows.columns[:len(input.rows.columns)]
	frame.keepsGroups = true
	return frame
}

func containsTimeWindow(node syntax.Expr) bool {
	return containsNode(node, func(part syntax.Expr) bool {
		call, isCall := part.(*syntax.Call)
		return isCall && call.Name == "window"
	})
}

// computed adds the items to the stage, and returns their columns.
func (s *scope) computed(nodes []syntax.Expr) []column {
	if len(nodes) == 0 {
		return nil
	}
	s.stage.windows = false
	items := s.generateItems(s.items(nodes))
	s.stage.windows = true
	var columns []column
	for _, item := range items {
		source := item.source()
		if source != nil && item.names == nil {
			source := *source
			source.hidden = false
			columns = append(columns, source)
			continue
		}
		value := item.column()
		s.stage.levels[value.SQL] = item.level
		c := column{name: cmp.Or(item.label(), value.Name), id: value.SQL, t: value.Type, presence: value.Presence}
		if slices.Equal(item.names, []string{""}) {
			c.name = ""
		}
		c.stored = value.Stored
		c.unnamed = item.label() == ""
		if source != nil {
			c.origin = source.origin
		}
		columns = append(columns, c)
	}
	return columns
}

// keeping builds an operator that changes no column. Its expressions may name columns that were projected away.
func (f Frames) keeping(input *Frame, nodes []syntax.Expr, build func(relation) relation) *Frame {
	widened, recalls := input.widened(nodes...)
	if !recalls {
		f.refuseAmbiguous(nodes...)
	}
	rows := f.a.tracked(nowhere, func() relation { return build(widened) })
	rows.columns = rows.columns[:len(input.rows.columns)]
	return &Frame{rows: rows, earlier: input.earlier}
}

// Filter keeps the rows for which a condition holds.
func (f Frames) Filter(input *Frame, condition syntax.Expr) *Frame {
	nodes := []syntax.Expr{condition}
	if input.aggregation != nil {
		input = f.withAggregates(input, nodes)
	}
	return f.keeping(input, nodes, func(rows relation) relation {
		rows.limit = 0
		return f.a.filter(rows, nodes[0], f.outer)
	})
}

// Sort orders the rows. Ties keep the order that they had.
func (f Frames) Sort(input *Frame, keys []syntax.SortKey) *Frame {
	nodes := windowKeys(&syntax.Window{OrderBy: keys})
	input = f.withAggregates(input, nodes)
	sorted := f.keeping(input, nodes, func(rows relation) relation {
		s := f.a.scopeOver(rows, f.outer, "ORDER BY")
		var order []sortColumn
		for i, key := range keys {
			var value expr.Expr
			level := s.stage.measure(func() { value = functions.SortKey(s.At(nowhere, "sort"), s.expr(nodes[i])) })
			ordering := functions.Ordering{Descending: key.Descending, NullsFirst: key.NullsFirst}
			order = append(order, sortColumn{s.stage.add(level, value).SQL, ordering.Direction()})
			if !key.NullsFirst && !value.Presence.Required && sortsByRadix(value.Type) {
				rows.radixKey = order[i].id
			}
		}
		rows = s.stage.over(rows)
		rows.order = slices.Concat(order, rows.unsorted())
		rows.sortKeys = len(order)
		rows.files = nil
		return rows
	})
	sorted.keepsGroups = input.keepsGroups
	return sorted
}

// Repartition checks the keys. As Spark's shuffle does, it forgets the order of the rows.
func (f Frames) Repartition(input *Frame, keys []syntax.Expr) *Frame {
	return f.keeping(input, keys, func(rows relation) relation {
		s := f.a.scopeOver(rows, f.outer, "repartition")
		for _, key := range keys {
			s.expr(key)
		}
		rows.order = nil
		rows.sortKeys = 0
		rows.files = nil
		return rows
	})
}

// Slice is limit and offset, either of which may be nil.
func (f Frames) Slice(input *Frame, limit, offset syntax.Expr) *Frame {
	return f.keeping(input, nil, func(relation) relation {
		return f.a.ordered(&syntax.Ordered{Input: input, Limit: limit, Offset: offset}, f.outer)
	})
}

// Tail keeps the last rows.
func (f Frames) Tail(input *Frame, count int) *Frame {
	return f.keeping(input, nil, func(rows relation) relation {
		rows = f.a.positioned(rows)
		position := rows.order[0].id
		last := "SELECT * FROM " + rows.from + " ORDER BY " + position + " DESC LIMIT " + strconv.Itoa(count)
		return relation{
			from: f.a.nest(last), columns: withoutOrigins(rows.columns), flow: rows.gathered(), order: rows.order,
		}
	})
}

// Deduplicate keeps the first row for each value of the keys.
func (f Frames) Deduplicate(input *Frame, keys []syntax.Expr) *Frame {
	return f.keeping(input, nil, func(rows relation) relation {
		s := f.a.scopeOver(rows, f.outer, "dropDuplicates")
		c := s.At(nowhere, s.clause)
		compared := make([]string, len(keys))
		values := make([]expr.Expr, len(keys))
		for i, key := range keys {
			value := s.expr(key)
			values[i] = value
			requireEquality(nowhere, column{name: value.Name, t: value.Type})
			compared[i] = functions.EqualityKey(c, functions.Canonical(c, value)).SQL
		}
		ordered := f.a.ordersGroups(rows) && f.outer == nil
		if ordered {
			rows = f.a.withRadixTies(rows)
		}
		if len(rows.order) == 0 || ordered {
			rows = f.a.positioned(rows)
		}
		query := "SELECT * FROM " + rows.from + " QUALIFY row_number() OVER (PARTITION BY " +
			strings.Join(compared, ", ") + rows.orderBy() + ") = 1"
		kept := relation{from: f.a.nest(query), columns: withoutOrigins(rows.columns), flow: rows.gathered()}
		if !ordered {
			return kept
		}
		return f.a.shuffledFirstRows(kept, values, rows.order[0].id)
	})
}
