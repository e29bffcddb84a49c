package syntax

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// Change is the tree of a statement.RowChange.
type Change struct {
	// Span is that of its first word.
	Span Span
	Kind statement.RowChangeKind
	// With has no Body. It is nil if the statement has no CTEs.
	With  *With
	Table *Name
	Alias string
	// Source is what a MERGE uses, or the new rows of a Replace.
	Source Relation
	// Condition is that of ON or of WHERE. It may be nil in an UPDATE and a DELETE.
	Condition Expr
	// Clauses are in the order of the statement. An UPDATE or a DELETE has one, which is Matched. A Replace has none.
	Clauses []Clause
	// ByName matches the columns of a Replace by their names.
	ByName        bool
	EvolvesSchema bool
}

// Match says which rows a clause of a MERGE is about.
type Match string

// The kinds of clause, in the order that a statement must have them in.
const (
	Matched            Match = "MATCHED"
	NotMatched         Match = "NOT MATCHED"
	NotMatchedBySource Match = "NOT MATCHED BY SOURCE"
)

// Clause is WHEN … THEN ….
type Clause struct {
	Span
	When Match
	// Condition may be nil.
	Condition Expr
	Action    contracts.RowAction
	// All is UPDATE SET * or INSERT *.
	All         bool
	Assignments []Assignment
}

// Assignment gives a value to a column, or to a field of a struct.
type Assignment struct {
	Column *Name
	Value  Expr
}

// ParseChange reads the text of a statement.RowChange, and lists the functions that it calls. It refuses by a panic,
// for Catch.
func ParseChange(text string, evaluate func(Expr) string) (*Change, []*Call) {
	p := newParser(text, evaluate)
	change := p.change()
	p.expectEnd("the end of the statement")
	return change, p.parsed.Calls
}

func (p statementParser) changeStatement(start statement.Start) statement.Statement {
	var change *Change
	text := p.textOf(func() { change = p.change() })
	table := statement.Name{Position: p.places.Locate(change.Table.Start), Parts: change.Table.Parts}
	return &statement.RowChange{Start: start, Kind: change.Kind, Table: table, Text: text}
}

// seesChange looks past any CTEs for the first words of a Change.
func (p *parser) seesChange() bool {
	ahead := *p
	for inCTEs := ahead.is("WITH"); inCTEs && !ahead.atEnd(); {
		if passed := ahead.next(); passed.key == "(" {
			ahead.at = passed.partner + 1
			inCTEs = ahead.is(",", "AS", "MAX", "(")
		}
	}
	if !ahead.accept("INSERT", "INTO") {
		return ahead.is("MERGE", "UPDATE", "DELETE")
	}
	ahead.accept("TABLE")
	ahead.dottedName()
	return ahead.is("REPLACE")
}

// change: (WITH …)? (merge | update | delete | replace)
func (p *parser) change() *Change {
	change := &Change{}
	if p.is("WITH") {
		change.With = p.commonTables()
	}
	change.Span = p.peek(0).Span
	change.Kind = statement.RowChangeKind(p.next().key)
	switch change.Kind {
	case statement.Merge:
		p.merge(change)
	case statement.Update:
		p.changedTable(change)
		p.expect("SET")
		change.Clauses = []Clause{
			{Span: change.Span, When: Matched, Action: contracts.UpdateRow, Assignments: list(p, p.assignment)},
		}
		change.Condition = p.conditionAfter("WHERE")
	case statement.Delete:
		p.expect("FROM")
		p.changedTable(change)
		change.Clauses = []Clause{{Span: change.Span, When: Matched, Action: contracts.DeleteRow}}
		change.Condition = p.conditionAfter("WHERE")
	case statement.Replace:
		p.expect("INTO")
		p.accept("TABLE")
		change.Table = p.dottedName()
		p.expect("REPLACE", "WHERE")
		change.Condition = p.expression()
		change.Source = p.query()
	}
	return change
}

// changedTable: name (AS? alias)?
func (p *parser) changedTable(change *Change) {
	start := p.start()
	parts := p.objectParts()
	change.Table = &Name{exprNode: p.exprSince(start), Parts: parts}
	if p.seesAsOf() {
		p.peek(0).Refuse("[PARSE_SYNTAX_ERROR] only a table's newest version can be changed; leave out the version")
	}
	if p.accept("AS") || !p.is("SET") && p.seesAlias() {
		change.Alias = p.name()
	}
	if p.is("(") {
		p.peek(0).Refuse("[COLUMN_ALIASES_NOT_ALLOWED] %s takes no new names for its table's columns", change.Kind)
	}
}

func (p *parser) conditionAfter(keyword string) Expr {
	if !p.accept(keyword) {
		return nil
	}
	return p.expression()
}

// assignment: name '=' expression
func (p *parser) assignment() Assignment {
	column := p.dottedName()
	if !p.accept("==") {
		p.expect("=")
	}
	return Assignment{Column: column, Value: p.expression()}
}

// merge: MERGE (WITH SCHEMA EVOLUTION)? INTO table USING source ON expression clause+
func (p *parser) merge(change *Change) {
	change.EvolvesSchema = p.accept("WITH", "SCHEMA", "EVOLUTION")
	p.expect("INTO")
	p.changedTable(change)
	p.expect("USING")
	change.Source = p.relationPrimary()
	p.expect("ON")
	change.Condition = p.expression()
	for p.sees("WHEN", "MATCHED") {
		change.Clauses = append(change.Clauses, p.clause(Matched))
	}
	for p.sees("WHEN", "NOT", "MATCHED") && !p.sees("WHEN", "NOT", "MATCHED", "BY", "SOURCE") {
		change.Clauses = append(change.Clauses, p.clause(NotMatched))
	}
	for p.sees("WHEN", "NOT", "MATCHED", "BY", "SOURCE") {
		change.Clauses = append(change.Clauses, p.clause(NotMatchedBySource))
	}
	if !p.atEnd() && !p.is(";") {
		p.expected("WHEN MATCHED, WHEN NOT MATCHED and WHEN NOT MATCHED BY SOURCE, in this order")
	}
	change.CheckClauses()
}

// MaxClauses is the most clauses that a MERGE may have.
const MaxClauses = 256

// unconditionalClasses has Spark's error class for a clause that follows one of its kind with no condition.
var unconditionalClasses = map[Match]string{
	Matched:            "NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION",
	NotMatched:         "NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION",
	NotMatchedBySource: "NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION",
}

// CheckClauses refuses a MERGE that has no clause, or one that no row can reach.
func (c *Change) CheckClauses() {
	if len(c.Clauses) == 0 {
		c.Span.Refuse("[MERGE_WITHOUT_WHEN] a MERGE needs a clause, such as WHEN MATCHED THEN UPDATE SET *")
	}
	if len(c.Clauses) > MaxClauses {
		c.Span.Refuse("a MERGE takes at most %d clauses; choose among the values with CASE", MaxClauses)
	}
	takesAll := map[Match]bool{}
	for _, clause := range c.Clauses {
		if takesAll[clause.When] {
			clause.Refuse("[%s] no row reaches this clause, as the WHEN %s before it has no condition; give that one",
				unconditionalClasses[clause.When], clause.When)
		}
		takesAll[clause.When] = clause.Condition == nil
	}
}

// clause: WHEN NOT? MATCHED (BY (TARGET | SOURCE))? (AND expression)? THEN action
func (p *parser) clause(when Match) Clause {
	start := p.start()
	p.expect("WHEN")
	p.accept("NOT")
	p.expect("MATCHED")
	if when != Matched && !p.accept("BY", "SOURCE") {
		p.accept("BY", "TARGET")
	}
	clause := Clause{When: when, Condition: p.conditionAfter("AND")}
	p.expect("THEN")
	switch {
	case when == NotMatched:
		p.expect("INSERT")
		clause.Action = contracts.InsertRow
		clause.All = p.accept("*")
		if !clause.All {
			clause.Assignments = p.insertedValues()
		}
	case p.accept("DELETE"):
		clause.Action = contracts.DeleteRow
	case p.accept("UPDATE"):
		p.expect("SET")
		clause.Action = contracts.UpdateRow
		clause.All = when == Matched && p.accept("*")
		if !clause.All {
			clause.Assignments = list(p, p.assignment)
		}
	default:
		p.expected("UPDATE or DELETE")
	}
	clause.Span = p.since(start)
	return clause
}

// insertedValues: '(' name, … ')' VALUES '(' expression, … ')'
func (p *parser) insertedValues() []Assignment {
	if !p.is("(") {
		p.expected("* or a list of columns")
	}
	start := p.start()
	columns := enclosed(p, p.dottedName)
	p.expect("VALUES")
	values := enclosed(p, p.expression)
	if len(values) != len(columns) {
		p.since(start).Refuse("[_LEGACY_ERROR_TEMP_0006] INSERT has %d columns and %d values", len(columns), len(values))
	}
	assignments := make([]Assignment, len(columns))
	for i, column := range columns {
		assignments[i] = Assignment{Column: column, Value: values[i]}
	}
	return assignments
}
