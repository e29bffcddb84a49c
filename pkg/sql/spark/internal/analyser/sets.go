package analyser

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// operandsPerGroup is how many queries are joined by one run of set operators before parentheses group them.
// DuckDB's parser goes one level deeper for each operator of a run.
const operandsPerGroup = 100

// setRun is queries that one set operator joins, and whose columns have the same types.
type setRun struct {
	operator string
	operands []setOperand
	columns  []column
	flow     flow
	relay    relay
	paths    []path
}

// setOperand is a query of a run, with the SELECT list that gives its columns the run's types.
type setOperand struct {
	list string
	rows relation
}

// setOperations analyses a chain of set operators from the left, as Spark does. It needs no recursion, and the SQL
// nests only where the operator or a column's type changes, so a chain may have thousands of parts.
func (a *analyser) setOperations(node *syntax.SetOperation, outer *scope) relation {
	chain := []*syntax.SetOperation{node}
	for {
		left, isSet := chain[len(chain)-1].Left.(*syntax.SetOperation)
		if !isSet {
			break
		}
		chain = append(chain, left)
	}
	slices.Reverse(chain)
	run := a.startRun(chain[0], a.relation(chain[0].Left, outer), a.relation(chain[0].Right, outer))
	depth, bytes := 0, 0
	for _, next := range chain[1:] {
		right := a.relation(next.Right, outer)
		bytes += len(right.from)
		checkSize(next.Span, bytes)
		if a.extendRun(&run, next, right) {
			continue
		}
		depth++
		if depth > syntax.MaxDepth {
			next.Refuse("the query nests more than %d levels deep here; split it over several steps", syntax.MaxDepth)
		}
		run = a.startRun(next, a.finishRun(run), right)
	}
	return a.finishRun(run)
}

func operatorOf(node *syntax.SetOperation) string {
	if node.All {
		return node.Operator + " ALL"
	}
	return node.Operator
}

func (a *analyser) startRun(node *syntax.SetOperation, left, right relation) setRun {
	c := a.At(node.Span, node.Operator)
	run := setRun{operator: operatorOf(node), columns: a.commonColumns(c, left, right), flow: left.flow}
	if run.compares() {
		for _, column := range run.columns {
			requireEquality(node.Span, column)
			if expr.Contains(column.t, contracts.CollatedString, contracts.CalendarInterval) {
				node.Refuse("%s cannot compare %s here; use UNION ALL and GROUP BY", run.operator, column.t)
			}
		}
	}
	run.add(c, left)
	run.add(c, right)
	run.flow = left.unionAll(right.flow)
	return run
}

// extendRun adds a query to a run of UNION, unless that would change the operator or a column's type.
func (a *analyser) extendRun(run *setRun, node *syntax.SetOperation, right relation) bool {
	c := a.At(node.Span, node.Operator)
	if node.Operator != "UNION" || operatorOf(node) != run.operator ||
		!sameTypes(a.commonColumns(c, relation{columns: run.columns}, right), run.columns) {
		return false
	}
	run.add(c, right)
	run.flow = run.flow.unionAll(right.flow)
	return true
}

func (r *setRun) compares() bool { return r.operator != "UNION ALL" }

func (r *setRun) add(c *expr.Call, rows relation) {
	r.operands = append(r.operands, setOperand{castList(c, rows, r.columns, r.compares()), rows})
	if strings.HasPrefix(r.operator, "UNION") {
		r.relay.addSource(r.columns, rows.visible())
		r.paths = append(r.paths, pathsInto(c, rows, r.columns)...)
	}
	first := r.operands[0].rows.visible()
	for i, value := range rows.values() {
		column := &r.columns[i]
		value = expr.Expr{Type: column.t, Presence: expr.CastPresence(value, column.t)}
		switch {
		case len(r.operands) == 1:
			column.presence = value.Presence
		case strings.HasPrefix(r.operator, "UNION"):
			column.presence = expr.OneOfValues(column.value(), value)
		case strings.HasPrefix(r.operator, "INTERSECT"):
			column.presence.Required = column.presence.Required || value.Presence.Required
		}
		column.presence.Metadata = first[i].presence.Metadata
	}
}

func (a *analyser) finishRun(run setRun) relation {
	operator := " " + run.operator + " "
	ordered := !run.compares() && a.keepsUnionOrder(run.operands)
	operands := make([]string, len(run.operands))
	for i, operand := range run.operands {
		if ordered {
			operands[i] = a.numberedOperand(operand, i)
		} else {
			operands[i] = "SELECT " + operand.list + " FROM " + operand.rows.from
		}
	}
	for len(operands) > operandsPerGroup {
		var groups []string
		for group := range slices.Chunk(operands, operandsPerGroup) {
			groups = append(groups, "SELECT * FROM "+a.nest(strings.Join(group, operator)))
		}
		operands = groups
	}
	run.relay.claim(run.columns)
	run.mergeRepeats()
	rows := relation{columns: run.columns, flow: run.flow}
	names := ids(run.columns)
	if ordered {
		rows.order = []sortColumn{{a.Fresh("c"), byPosition}, {a.Fresh("c"), byPosition}}
		names += ", " + rows.order[0].id + ", " + rows.order[1].id
	}
	rows.from = a.nest(strings.Join(operands, operator)) + "(" + names + ")"
	if run.compares() {
		rows.flow = rows.gathered()
	}
	rows.paths = run.paths
	return rows
}

// mergeRepeats deals with a column that a DataFrame has twice. It is still one column after INTERSECT or EXCEPT, whose
// rows are those of the first side, but not after UNION.
func (r *setRun) mergeRepeats() {
	firsts := map[string]string{}
	for i, c := range r.columns {
		switch first := firsts[c.lineage]; {
		case c.lineage == "":
		case first == "":
			firsts[c.lineage] = c.id
		case strings.HasPrefix(r.operator, "UNION"):
			r.columns[i].lineage = ""
		default:
			r.columns[i].id = first
		}
	}
}

func requireEquality(at syntax.Span, c column) {
	if expr.Contains(c.t, contracts.Map, contracts.Variant) {
		at.Refuse("[UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE] %s is %s, which cannot be compared", c.name, c.t)
	}
}

func sameTypes(a, b []column) bool {
	return slices.EqualFunc(a, b, func(x, y column) bool { return x.t.Equal(y.t) })
}

func (a *analyser) commonColumns(c *expr.Call, left, right relation) []column {
	firsts := left.visible()
	seconds := right.visible()
	if len(firsts) != len(seconds) {
		c.Refuse("[NUM_COLUMNS_MISMATCH] the sides of %s have %d and %d columns", c.Function, len(firsts), len(seconds))
	}
	columns := make([]column, len(firsts))
	for i, first := range firsts {
		common, found := c.Wider(first.t, seconds[i].t)
		if !found && functions.SameShape(first.t, seconds[i].t) {
			common, found = first.t, true
		}
		if !found {
			c.Refuse("[INCOMPATIBLE_COLUMN_TYPE] column %d of %s is %s on one side and %s on the other; add a CAST",
				i+1, c.Function, first.t, seconds[i].t)
		}
		columns[i] = a.newColumn(first.name, common)
		columns[i].unnamed = first.unnamed
		if common.Equal(first.t) { // Spark then passes on the first side's column itself.
			columns[i].lineage = first.lineage
			columns[i].table = first.table
			columns[i].stored = first.stored
		}
	}
	return columns
}

func castList(c *expr.Call, rows relation, targets []column, compared bool) string {
	values := make([]expr.Expr, len(targets))
	for i, column := range rows.visible() {
		values[i] = c.Cast(column.value(), targets[i].t)
		if compared {
			values[i] = functions.Canonical(c, values[i])
		}
	}
	return expr.Join(values, ", ")
}
