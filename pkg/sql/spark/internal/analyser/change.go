package analyser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// A statement that changes rows becomes one query, which is the UNION ALL of a branch for each clause. A branch reads
// only the rows that its clause takes, so no value is computed for any other.

// Target is the table whose rows a statement changes.
type Target struct {
	// Table has its own columns. Its Step has the contracts.RowIDColumn after those.
	Table
	RowID contracts.Type
	// Defaulted lists the columns that have a default which only their database knows.
	Defaulted []string
	// Delta puts Delta's rules in the place of Spark's, for casts and for a row with several matches.
	Delta bool
	// EvolvesSchema makes each MERGE one WITH SCHEMA EVOLUTION.
	EvolvesSchema bool
	// KeptSource, if set, has the rows of an earlier Changes.Source, which then take the place of the MERGE's source.
	KeptSource *Table
}

// Changes is the query for the rows of a contracts.ChangeRows write. See spark.Changes.
type Changes struct {
	Result
	Updated, Inserted []string
	Evolves           bool
	Source, Ranges    *Result
	Keys              []Key
}

// change is a statement that is being analysed.
type change struct {
	*analyser
	*syntax.Change
	target Target
	// stored is the target's rows, and rowID the column with their ids, which no name reaches.
	stored relation
	rowID  column
	// source is a MERGE's.
	source relation
	// columns are those that the table has after the statement.
	columns []contracts.CatalogColumn
	// updated and inserted name those to which the updates and the inserts give values.
	updated, inserted []string
}

// branch is the rows that one clause gives.
type branch struct {
	from string
	// action and rowID are SQL.
	action, rowID string
	// values has the new values, by the positions of their columns.
	values map[int]expr.Expr
	does   contracts.RowAction
	at     syntax.Span
}

// Change translates the text of a statement.RowChange.
func (s Script) Change(target Target) Changes {
	node, calls := syntax.ParseChange(s.a.Text.Text, s.a.identifierText)
	s.a.resolveCalls(calls)
	c := &change{analyser: s.a, Change: node, target: target}
	return c.translate(c.readTarget)
}

// BuildChange makes the tree of a statement from DataFrames. The target's columns have its name before them.
type BuildChange func(frames Frames, target *Frame) *syntax.Change

// FrameChange is Change for a statement that has no text.
func (s Script) FrameChange(target Target, build BuildChange) Changes {
	frames := s.a.frames(nil)
	c := &change{analyser: s.a, target: target}
	c.readTarget()
	stored := frames.frameOf(c.stored)
	c.stored = stored.rows
	c.Change = build(frames, stored)
	if c.Kind == statement.Merge {
		c.CheckClauses()
	}
	return c.translate(func() {})
}

// readTarget scans the target. No order of a DataFrame depends on its size.
func (c *change) readTarget() {
	table := c.target.Table
	table.Bytes = nil
	table.Columns = c.target.withRowID()
	allSmall := c.allSmall
	c.stored = c.qualified(c.input(nowhere, table), nowhere, table.Qualifier)
	c.allSmall = allSmall
	last := len(c.stored.columns) - 1
	c.rowID = c.stored.columns[last]
	c.stored.columns = c.stored.columns[:last]
}

func (t Target) withRowID() []contracts.CatalogColumn {
	rowID := contracts.CatalogColumn{Column: contracts.Column{Name: contracts.RowIDColumn, Type: t.RowID}}
	return append(slices.Clone(t.Columns), rowID)
}

// translate calls readTarget after it has analysed the source, whose order of rows an earlier scan would give up.
func (c *change) translate(readTarget func()) Changes {
	c.columns = slices.Clone(c.target.Columns)
	withCTEs := func(rows relation) relation { return rows }
	if c.With != nil {
		withCTEs = c.openWith(c.With, nil)
	}
	if c.Kind == statement.Replace && !c.ByName {
		c.noteDefaults(c.Source, c.columns)
	}
	if c.Source != nil {
		c.source = c.relation(c.Source, nil)
		c.source.order = nil
	}
	readTarget()
	if c.Alias != "" {
		c.stored = c.renamed(c.stored, c.Span, c.Alias, nil)
	}
	c.evolve()
	if c.target.KeptSource != nil {
		c.useKeptSource()
		withCTEs = func(rows relation) relation { return rows } // Only the source has read them.
	}
	rows := c.tracked(c.Span, c.changedRows)
	changes := Changes{Updated: c.updated, Inserted: c.inserted}
	// Another use of the target in the statement has put its own columns there.
	c.tables[c.target.Step] = contracts.CatalogTable{Columns: c.target.withRowID()}.Schema()
	changes.Evolves = !slices.EqualFunc(c.columns, c.target.Columns, func(a, b contracts.CatalogColumn) bool {
		return a.Type.Equal(b.Type)
	})
	changes.Result = c.result(&Frame{}, withCTEs(rows), rows.values())
	c.narrow(&changes, rows, withCTEs)
	return changes
}

func (c *change) changedRows() relation {
	switch c.Kind {
	case statement.Merge:
		return c.merge()
	case statement.Replace:
		return c.replace()
	default:
		rows := c.chosen()
		return c.union(rows.flow, c.branchOf(c.Clauses[0], rows))
	}
}

// chosen is the target's rows that meet the condition of WHERE.
func (c *change) chosen() relation {
	if containsNode(c.Condition, isVolatile) {
		c.Condition.At().Refuse("[INVALID_NON_DETERMINISTIC_EXPRESSIONS] the condition of %s cannot be random", c.Kind)
	}
	return c.filter(c.stored, c.Condition, nil)
}

// branchOf computes what a clause makes of its rows, whose columns are those that it may name.
func (c *change) branchOf(clause syntax.Clause, rows relation) branch {
	s := c.scopeOver(rows, nil, string(c.Kind))
	made := branch{does: clause.Action, action: actionSQL(clause.Action), rowID: c.rowID.id, at: clause.Span}
	switch clause.Action {
	case contracts.InsertRow:
		made.rowID = expr.Null(c.rowID.t).SQL
		made.values = c.assigned(s, clause)
	case contracts.UpdateRow:
		made.values = c.assigned(s, clause)
	case contracts.DeleteRow:
	}
	made.from = s.stage.over(rows).from
	return made
}

var actionType = contracts.Of(contracts.TinyInt)

func actionSQL(action contracts.RowAction) string {
	return expr.Constant(actionType, strconv.Itoa(int(action))).SQL
}

// union puts the branches together, with the columns that any of them sets.
func (c *change) union(reads flow, branches ...branch) relation {
	rows := relation{flow: reads}
	lists := make([][]string, len(branches))
	for position, column := range c.columns {
		isSetBy := map[contracts.RowAction]bool{
			contracts.UpdateRow: sets(branches, contracts.UpdateRow, position),
			contracts.InsertRow: c.isInserted(branches, position),
		}
		if isSetBy[contracts.UpdateRow] {
			c.updated = append(c.updated, column.Name)
		}
		if isSetBy[contracts.InsertRow] {
			c.inserted = append(c.inserted, column.Name)
		}
		if !isSetBy[contracts.UpdateRow] && !isSetBy[contracts.InsertRow] {
			continue
		}
		rows.columns = append(rows.columns, c.newColumn(column.Name, column.Type))
		for i, branch := range branches {
			value := expr.Null(column.Type)
			if isSetBy[branch.does] {
				value = c.valueIn(branch, position)
			}
			lists[i] = append(lists[i], value.SQL)
		}
	}
	rows.columns = append(rows.columns,
		c.newColumn(contracts.RowIDColumn, c.rowID.t), c.newColumn(contracts.ActionColumn, actionType))
	selects := make([]string, len(branches))
	for i, branch := range branches {
		selects[i] = "SELECT " + strings.Join(append(lists[i], branch.rowID, branch.action), ", ") + " FROM " + branch.from
	}
	rows.from = c.nest(strings.Join(selects, " UNION ALL ")) + "(" + ids(rows.columns) + ")"
	return rows
}

func sets(branches []branch, action contracts.RowAction, position int) bool {
	return slices.ContainsFunc(branches, func(b branch) bool {
		_, isSet := b.values[position]
		return b.does == action && isSet
	})
}

// isInserted reports whether the inserts give a column its value. They leave it to the target if it has none of its
// own here: no value in a clause, no default in Spark's SQL, and no NOT NULL to check.
func (c *change) isInserted(branches []branch, position int) bool {
	column := c.columns[position]
	inserts := slices.ContainsFunc(branches, func(b branch) bool { return b.does == contracts.InsertRow })
	return sets(branches, contracts.InsertRow, position) || inserts && (column.Default != "" || column.NotNull)
}

// valueIn is what the rows of a branch have in a column that it sets, or that another with its action does.
func (c *change) valueIn(b branch, position int) expr.Expr {
	column := c.columns[position]
	call := c.At(b.at, string(c.Kind))
	value, isSet := b.values[position]
	switch {
	case isSet:
		return value
	case b.does == contracts.InsertRow:
		checkDefaultKnown(b.at, column, c.target.Defaulted)
		return checked(call, c.omittedValue(call, column), column)
	default:
		return c.storedValue(call, position)
	}
}

func checkDefaultKnown(at syntax.Span, column contracts.CatalogColumn, defaulted []string) {
	if slices.Contains(defaulted, column.Name) {
		at.Refuse("the column %s has a default of its database's, which is used only where no INSERT lists the column; "+
			"give it a value here", column.Name)
	}
}

// storedValue is what a row has in a column before the statement, in the type that the column has after it.
func (c *change) storedValue(call *expr.Call, position int) expr.Expr {
	column := c.columns[position]
	if position >= len(c.stored.columns) {
		return expr.Null(column.Type)
	}
	how := expr.Assignment{Path: column.Name, ByName: true, FillsFields: true}
	return call.Assign(c.stored.columns[position].value(), column.Type, how)
}

// replace deletes the rows that meet the condition, and inserts the source's, which must all meet it.
func (c *change) replace() relation {
	old := c.chosen()
	deleted := c.branchOf(syntax.Clause{Action: contracts.DeleteRow}, old)
	into := statement.Insertion{Table: statement.Name{Parts: c.target.Qualifier}, ByName: c.ByName}
	into.Position, _ = c.Text.Place(c.Span.Start)
	into.AnyCast = c.target.Delta
	in := c.newInsertion(into, c.columns)
	in.fillsFields = c.evolves()
	var values []expr.Expr
	in.atInsert(func() { values = in.row(in.match(in.targets(), c.source.values())) })

	var rows relation
	var list []string
	inserted := branch{does: contracts.InsertRow, rowID: expr.Null(c.rowID.t).SQL, values: map[int]expr.Expr{}}
	for i, value := range values {
		column := c.newColumn(value.Name, value.Type)
		if i < len(c.stored.columns) { // The condition reaches it by the same names as the target's.
			column = c.stored.columns[i]
			column.id = c.Fresh("c")
			column.t = value.Type
			column.origin = origin{}
		}
		rows.columns = append(rows.columns, column)
		list = append(list, value.SQL+" AS "+column.id)
		inserted.values[i] = column.value()
	}
	rows.from = c.nest("SELECT " + strings.Join(list, ", ") + " FROM " + c.source.from)
	s := c.scopeOver(rows, nil, "WHERE")
	shown, arguments := shownColumns(s.input, c.Condition)
	mismatch := c.At(c.Condition.At(), "REPLACE WHERE").Raise(actionType, "DELTA_REPLACE_WHERE_MISMATCH",
		"a new row"+shown+" does not meet the condition; filter the new rows, or widen the condition", arguments...)
	inserted.action = "CASE WHEN " + s.expr(c.Condition).SQL + " THEN " + actionSQL(contracts.InsertRow) + " ELSE " +
		mismatch.SQL + " END"
	inserted.from = s.stage.over(rows).from
	return c.union(old.withLookup(c.source.flow).gathered(), inserted, deleted)
}

// shownColumns is a part of a message for Raise, with its arguments. It tells a row by the columns of a condition.
func shownColumns(of *names, condition syntax.Expr) (text string, arguments []expr.Expr) {
	const most = 8
	named := of.idsIn(condition)
	var parts []string
	for _, column := range of.columns {
		if slices.Contains(named, column.id) && len(parts) < most {
			parts = append(parts, "%s = %s")
			arguments = append(arguments, expr.StringOf(column.name), column.value())
		}
	}
	if parts == nil {
		return "", nil
	}
	return " with " + strings.Join(parts, ", "), arguments
}

func (c *change) evolves() bool {
	return c.EvolvesSchema || c.target.EvolvesSchema && (c.Kind == statement.Merge || c.ByName)
}
