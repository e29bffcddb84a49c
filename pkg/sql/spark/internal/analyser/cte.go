package analyser

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// Spark's default limits on a recursive CTE.
const (
	defaultRecursionLevels = 100
	maxRecursionRows       = 1_000_000
)

// cte is a table that WITH defines. The from of its relation is the CTE's name in the emitted SQL.
type cte struct {
	relation
	uses int
	// pending is true while a recursive CTE's first query is analysed.
	pending bool
	// distinct means that a recursive CTE is a UNION without ALL.
	distinct bool
	// closed is true once all its uses are known. Until then, the filters on it wait.
	closed  bool
	filters []func()
}

func (a *analyser) readCTE(table *cte, at syntax.Span) relation {
	if table.distinct {
		at.Refuse("[UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE] a recursive CTE needs UNION ALL")
	}
	if table.pending {
		at.Refuse("[INVALID_RECURSIVE_CTE] a recursive CTE is a first query that does not read it, UNION ALL, and " +
			"one that does")
	}
	table.uses++
	rows := relation{flow: table.flow}
	var list []string
	for _, stored := range table.columns {
		column := a.newColumn(stored.name, stored.t)
		column.presence = stored.presence
		column.stored = stored.stored
		column.unnamed = stored.unnamed
		rows.columns = append(rows.columns, column)
		list = append(list, a.copied(stored.id, column.id))
	}
	through := &relay{cte: table}
	through.addSource(rows.columns, table.columns)
	through.claim(rows.columns)
	for _, stored := range table.order {
		key := sortColumn{a.Fresh("c"), stored.direction}
		rows.order = append(rows.order, key)
		list = append(list, stored.id+" AS "+key.id)
	}
	rows.from = a.nest("SELECT " + strings.Join(list, ", ") + " FROM " + table.from)
	return rows
}

func (a *analyser) with(node *syntax.With, outer *scope) relation {
	defer a.restoreCTEs(a.ctes)
	withCTEs := a.openWith(node, outer)
	return withCTEs(a.relation(node.Body, outer))
}

// openWith brings the tables of a WITH into scope. The function that it returns puts their definitions before the rows
// that read them.
func (a *analyser) openWith(node *syntax.With, outer *scope) func(relation) relation {
	definitions := a.define(node, outer)
	keyword := "WITH "
	if node.Recursive {
		keyword = "WITH RECURSIVE "
	}
	return func(rows relation) relation {
		for _, table := range slices.Backward(node.Tables) {
			defined := a.ctes[strings.ToLower(table.Name)]
			defined.closed = true
			for _, pass := range defined.filters {
				pass()
			}
		}
		rows.from = a.nest(keyword + strings.Join(definitions, ", ") + " SELECT * FROM " + rows.from)
		rows.joined = false
		return rows
	}
}

func (a *analyser) restoreCTEs(enclosing map[string]*cte) { a.ctes = enclosing }

// define brings the tables of a WITH into scope, and returns their definitions.
func (a *analyser) define(node *syntax.With, outer *scope) []string {
	a.ctes = maps.Clone(a.ctes)
	var definitions []string
	bytes := 0
	for _, table := range node.Tables {
		defined := &cte{pending: true}
		name := a.cteName()
		var rows relation
		if node.Recursive {
			a.ctes[strings.ToLower(table.Name)] = defined
			var inner []string
			rows, inner = a.recursiveWithin(table, defined, name, outer)
			definitions = append(definitions, inner...)
		} else {
			rows = a.relation(table, outer)
		}
		query := "SELECT * FROM " + rows.from
		rows.from = name
		if defined.uses > 0 {
			query, rows.from = rows.union, defined.from
		}
		rows.union = ""
		a.ctes[strings.ToLower(table.Name)] = &cte{relation: rows}
		definitions = append(definitions, name+" AS ("+query+")")
		bytes += len(query)
		checkSize(table.Span, bytes)
	}
	return definitions
}

// recursiveWithin is recursive for a CTE that may start with a WITH of its own. It also returns the definitions of
// that one, which go before the CTE's, since DuckDB finds a recursion only in a bare UNION ALL.
func (a *analyser) recursiveWithin(table *syntax.Aliased, self *cte, name string, outer *scope) (relation, []string) {
	inner, isWith := table.Input.(*syntax.With)
	if !isWith {
		return a.recursive(table, self, name, outer), nil
	}
	defer a.restoreCTEs(a.ctes)
	definitions := a.define(inner, outer)
	body := *table
	body.Input = inner.Body
	return a.recursive(&body, self, name, outer), definitions
}

// cteName is a name that hides no table.
func (a *analyser) cteName() string {
	for {
		if name := a.Fresh("#"); a.tables[name] == nil {
			return duck.Ident(name)
		}
	}
}

// recursive gives a CTE of WITH RECURSIVE. If it does read itself, the result's union is its whole query.
func (a *analyser) recursive(table *syntax.Aliased, self *cte, name string, outer *scope) relation {
	union, isUnion := table.Input.(*syntax.SetOperation)
	self.distinct = isUnion && union.Operator == "UNION" && !union.All
	if !isUnion || union.Operator != "UNION" || !union.All {
		return a.relation(table, outer)
	}
	first := a.renamed(a.relation(union.Left, outer), table.Span, table.Name, table.Columns)
	c := a.At(union.Span, "UNION ALL")
	// Whatever reads the rows checks their level, since DuckDB drops a column that only the recursion uses.
	level := a.Fresh("c")
	maxLevels := cmp.Or(table.MaxLevels, defaultRecursionLevels)
	endless := c.Raise(expr.Boolean, "RECURSION_LEVEL_LIMIT_EXCEEDED",
		fmt.Sprintf("the recursion passed %d levels, or %d rows in one", maxLevels, maxRecursionRows))
	checked := a.nest(fmt.Sprintf("SELECT * FROM %s WHERE CASE WHEN %s <= %d THEN true ELSE %s END", name, level,
		maxLevels, endless.SQL))
	self.relation = relation{from: checked, columns: a.commonColumns(c, first, first), flow: flow{recursive: true}}
	self.pending = false
	next := a.relation(union.Right, outer)
	switch {
	case self.uses == 0:
		return a.finishRun(a.startRun(union, first, next))
	case self.uses > 1:
		union.Refuse("[INVALID_RECURSIVE_REFERENCE.NUMBER] a recursive CTE reads itself once")
	case next.gathersRecursion:
		union.Refuse("[INVALID_RECURSIVE_REFERENCE.PLACE] aggregate, rank or limit a recursive CTE's rows outside " +
			"its definition")
	case !sameTypes(a.commonColumns(c, first, next), self.columns):
		union.Refuse("[CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE] the recursion needs wider types than the first query " +
			"has; add a CAST there")
	}
	step := fmt.Sprintf("(SELECT max(%s) + CASE WHEN count(*) <= %d THEN 1 ELSE %d END FROM %s)", level,
		maxRecursionRows, maxLevels, name)
	start := a.nest("SELECT "+castList(c, first, self.columns, false)+", 1 FROM "+first.from) + "(" +
		ids(self.columns) + ", " + level + ")"
	return relation{
		columns: self.columns, flow: flow{reads: merged(first.reads, next.reads), nondeterministic: true},
		union: "SELECT * FROM " + start + " UNION ALL SELECT " + castList(c, next, self.columns, false) + ", " +
			step + " FROM " + next.from,
	}
}
