package analyser

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// relation is rows, as SQL that can follow FROM.
type relation struct {
	from    string
	columns []column
	// order is the order that the rows should have. It is applied only where it matters: by LIMIT, by an
	// aggregate such as collect_list, and at the end.
	order []sortColumn
	// sortKeys counts the first keys of order that a sort has put there, and that nothing has relied on since.
	sortKeys int
	// radixKey is the id of the key of a DataFrame's last sort, if withRadixTies applies to it.
	radixKey string
	// union is the whole query of a recursive CTE.
	union  string
	joined bool
	flow
	// limit is the number of a LIMIT that ends the relation, or 0.
	limit int64
	// files is the scan of files that from selects all of, if there is one.
	files *scan
}

type column struct {
	name, table string
	// database is what may stand before the table's name: its catalog and its database, or the last of them.
	database []string
	id       string
	t        expr.Type
	presence expr.Presence
	// hidden marks a key of USING, which only its table's name can reach.
	hidden bool
	// source is a bit that the columns of one item of FROM share.
	source uint64
	origin origin
	// stored is the table's column that this one is, under any name. See expr.Expr.Stored.
	stored *contracts.CatalogColumn
	// unnamed marks an expression that has no alias, and so a name that Spark made up.
	unnamed bool
	// lineage is shared by the columns of DataFrames that pass one column on unchanged. It serves as a table's name
	// that reaches only this column. See Frames.Bind.
	lineage string
	// item is set, in place of id and t, for a name that a SELECT list gives.
	item *item
}

func (c column) value() expr.Expr {
	return expr.Expr{SQL: c.id, Type: c.t, Name: c.name, Field: c.name, Stored: c.stored, Presence: c.presence}
}

// isOf reports whether a table's name, perhaps with its database and its catalog, is that of the column's table.
func (c column) isOf(qualifier []string) bool {
	last := len(qualifier) - 1
	if last == 0 && c.lineage != "" && qualifier[0] == c.lineage {
		return true
	}
	return last >= 0 && last <= len(c.database) && strings.EqualFold(c.table, qualifier[last]) &&
		slices.EqualFunc(c.database[len(c.database)-last:], qualifier[:last], strings.EqualFold)
}

type sortColumn struct{ id, direction string }

func (r relation) visible() []column {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c column) bool { return c.hidden })
}

func (r relation) values() []expr.Expr {
	var values []expr.Expr
	for _, column := range r.visible() {
		values = append(values, column.value())
	}
	return values
}

func (r relation) orderKeys() string {
	keys := make([]string, len(r.order))
	for i, key := range r.order {
		keys[i] = key.id + key.direction
	}
	return strings.Join(keys, ", ")
}

func (r relation) orderBy() string {
	if len(r.order) == 0 {
		return ""
	}
	return " ORDER BY " + r.orderKeys()
}

// nest wraps a query as a subquery with an alias, so that it can follow FROM.
func (a *analyser) nest(query string) string { return "(" + query + ") " + a.Fresh("t") }

func (a *analyser) newColumn(name string, t expr.Type) column {
	return column{name: name, id: a.Fresh("c"), t: t}
}

func ids(columns []column) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = column.id
	}
	return strings.Join(list, ", ")
}

// relation analyses any node that has rows. Outer is the query around a subquery, or nil.
func (a *analyser) relation(node syntax.Relation, outer *scope) relation {
	return a.tracked(node.At(), func() relation { return a.dispatch(node, outer) })
}

// tracked adds to a relation's flow what its expressions have read and drawn, and checks its size.
func (a *analyser) tracked(at syntax.Span, build func() relation) relation {
	subqueries := len(a.subqueries)
	volatiles := a.volatiles
	rows := build()
	for _, subquery := range a.subqueries[subqueries:] {
		rows.flow = rows.withLookup(subquery)
	}
	a.subqueries = a.subqueries[:subqueries]
	rows.nondeterministic = rows.nondeterministic || a.volatiles > volatiles
	a.countExpressions(at, len(rows.columns))
	checkWidth(at, rows.columns)
	checkSize(at, len(rows.from))
	return rows
}

func checkWidth(at syntax.Span, columns []column) {
	if len(columns) > MaxColumns {
		at.Refuse("this has %d columns and the limit is %d", len(columns), MaxColumns)
	}
}

func checkSize(at syntax.Span, bytes int) {
	if bytes > expr.MaxSQL {
		at.Refuse("this query is too large to run; split it over several steps")
	}
}

func (a *analyser) dispatch(node syntax.Relation, outer *scope) relation {
	switch node := node.(type) {
	case *Frame:
		return node.closed()
	case *Deferred:
		return node.Build(a.frames(outer)).closed()
	case *syntax.Table:
		return a.table(node)
	case *syntax.TableFunction:
		return a.tableFunction(node.Call, outer)
	case *syntax.Values:
		a.mayBeEmptied = a.mayBeEmptied || node.Span != nowhere // Classic Spark does not look into a DataFrame's local rows.
		return a.source(a.values(node), func() int64 { return 0 })
	case *syntax.Aliased:
		return a.renamed(a.relation(node.Input, outer), node.Span, node.Name, node.Columns)
	case *syntax.Join:
		return a.join(node, outer)
	case *syntax.LateralView:
		return a.lateralView(a.fromClause(node.Input, outer), node, outer)
	case *syntax.Pivot:
		return a.pivot(node, outer)
	case *syntax.Unpivot:
		return a.unpivot(node, outer)
	case *syntax.Select:
		return a.selectQuery(node, &syntax.Ordered{}, outer)
	case *syntax.Filter:
		return a.filter(a.relation(node.Input, outer), node.Condition, outer)
	case *syntax.Assign:
		return a.assign(node, outer)
	case *syntax.SetOperation:
		return a.setOperations(node, outer)
	case *syntax.Ordered:
		return a.ordered(node, outer)
	default:
		return a.with(node.(*syntax.With), outer)
	}
}

// fromClause analyses a FROM clause. A query without one reads a single row that has no columns.
func (a *analyser) fromClause(node syntax.Relation, outer *scope) relation {
	if node != nil {
		return a.relation(node, outer)
	}
	position := a.Fresh("c")
	rows := relation{from: a.nest("SELECT 1 AS " + position)}
	if a.allSmall {
		rows.order = []sortColumn{{position, byPosition}}
	}
	return rows
}

func (a *analyser) table(node *syntax.Table) relation {
	written := node.Name()
	if defined := a.ctes[strings.ToLower(written)]; defined != nil && len(node.Parts) == 1 {
		return a.renamed(a.readCTE(defined, node.Span), node.Span, written, nil)
	}
	if a.resolve != nil {
		return a.resolved(node)
	}
	for _, name := range slices.Sorted(maps.Keys(a.tables)) {
		if strings.EqualFold(name, written) {
			return a.renamed(a.scan(name), node.Span, written, nil)
		}
	}
	node.Refuse("[TABLE_OR_VIEW_NOT_FOUND] unknown table %q%s", written, suggest.Hint(written, a.tableNames()))
	return relation{}
}

// renamed gives a relation a name, and perhaps new names for its columns.
func (a *analyser) renamed(rows relation, at syntax.Span, table string, names []string) relation {
	rows.columns = rows.visible()
	if names != nil && len(names) != len(rows.columns) {
		at.Refuse("[ASSIGNMENT_ARITY_MISMATCH] there are %d names for %d columns", len(names), len(rows.columns))
	}
	a.sources++
	a.named = append(a.named, namedRelation{table, rows.reads})
	for i := range rows.columns {
		rows.columns[i].table = table
		rows.columns[i].database = nil
		rows.columns[i].source = 1 << (a.sources % 63)
		if names != nil {
			rows.columns[i].name = names[i]
			rows.columns[i].unnamed = false
		}
	}
	return rows
}

func (a *analyser) values(node *syntax.Values) relation {
	s := a.scopeOver(relation{}, nil, "VALUES")
	c := a.At(node.Span, "VALUES")
	s.stage = nil
	cells := make([][]expr.Expr, len(node.Rows[0]))
	for _, row := range node.Rows {
		if len(row) != len(cells) {
			row[0].At().Refuse("[INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH] "+
				"this row has %d values and the first has %d", len(row), len(cells))
		}
		for i, cell := range row {
			volatiles := a.volatiles
			cells[i] = append(cells[i], s.expr(cell))
			if a.volatiles > volatiles {
				cell.At().Refuse("[INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE] " +
					"VALUES cannot be random; use SELECT")
			}
		}
	}
	var rows relation
	for i := range cells {
		common, found := c.WiderWithoutStrings(expr.Types(cells[i])...)
		if !found {
			c.RefuseMixed(cells[i])
		}
		cells[i] = c.CastAll(cells[i], common)
		column := a.newColumn("col"+strconv.Itoa(i+1), common)
		column.presence = expr.OneOfValues(cells[i]...)
		rows.columns = append(rows.columns, column)
	}
	lines := make([]string, len(node.Rows))
	for i := range lines {
		row := make([]expr.Expr, len(cells))
		for j := range row {
			row[j] = cells[j][i]
		}
		lines[i] = "(" + expr.Join(row, ", ") + ")"
	}
	rows.from = a.nest("VALUES "+strings.Join(lines, ", ")) + "(" + ids(rows.columns) + ")"
	return rows
}

func (a *analyser) tableFunction(call *syntax.Call, outer *scope) relation {
	if call.Name != "range" {
		view := &syntax.LateralView{Call: call}
		view.Span = call.Span
		return a.lateralView(a.fromClause(nil, outer), view, outer)
	}
	if len(call.Args) < 1 || len(call.Args) > 4 {
		call.Refuse("[WRONG_NUM_ARGS.WITHOUT_SUGGESTION] write range(end) or range(start, end[, step[, partitions]])")
	}
	var bounds []expr.Expr
	for i, arg := range call.Args {
		bound := a.constant(arg, "range", expr.BigInt)
		if bound.Null || i == 2 && bound.Int() == 0 {
			arg.At().Refuse("[FAILED_FUNCTION_CALL] an argument of range cannot be NULL, nor its step zero")
		}
		bounds = append(bounds, expr.BigIntOf(bound.Int()))
	}
	id := a.newColumn("id", expr.BigInt)
	id.presence = expr.Required()
	bounds = bounds[:min(len(bounds), 3)]
	from := a.nest("SELECT range AS " + id.id + " FROM range(" + expr.Join(bounds, ", ") + ")")
	size := func() int64 { return int64(min(max(rangeLength(bounds), 0), smallInput)) * bytesPerRangeRow }
	return a.source(relation{from: from, columns: []column{id}}, size)
}

// rangeLength is about the number of rows of range(end) or range(start, end[, step]).
func rangeLength(bounds []expr.Expr) float64 {
	length := bounds[0].Literal.Float()
	if len(bounds) > 1 {
		length = bounds[1].Literal.Float() - length
	}
	if len(bounds) > 2 {
		length /= bounds[2].Literal.Float()
	}
	return length
}

// constant is the value of an expression that may name no column.
func (a *analyser) constant(node syntax.Expr, clause string, want expr.Type) expr.Value {
	c := a.At(node.At(), clause)
	return c.Constant(c.Coerce(a.scopeOver(relation{}, nil, clause).expr(node), want), "the value")
}

// assign is the pipe operator SET.
func (a *analyser) assign(node *syntax.Assign, outer *scope) relation {
	rows := a.relation(node.Input, outer)
	s := a.scopeOver(rows, outer, "SET")
	s.stage.windows = true
	target, fields := s.input.find(node.Column.Span, node.Column.Parts)
	if target == nil || len(fields) > 0 || len(node.Column.Parts) > 1 {
		s.refuseUnknown(node.Column)
	}
	value := s.expr(node.Value)
	rows.columns = slices.Clone(rows.columns)
	at := slices.IndexFunc(rows.columns, func(c column) bool { return c.id == target.id && c.name == target.name })
	rows.columns[at] = a.newColumn(target.name, value.Type)
	rows.columns[at].presence = value.Presence
	rows = s.stage.over(rows)
	rows.from = a.nest("SELECT *, " + value.SQL + " AS " + rows.columns[at].id + " FROM " + rows.from)
	return rows
}

func requireBoolean(at syntax.Span, clause string, condition expr.Expr) {
	if condition.Type.Kind != contracts.Boolean {
		class := "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN"
		if clause == "ON" {
			class = "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE"
		}
		at.Refuse("[%s] %s needs a boolean, but %s is %s", class, clause, condition.Name, condition.Type)
	}
}
