package analyser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

func (c *change) clausesOf(when syntax.Match) []syntax.Clause {
	return slices.DeleteFunc(slices.Clone(c.Clauses), func(clause syntax.Clause) bool { return clause.When != when })
}

func (c *change) has(when syntax.Match) bool { return len(c.clausesOf(when)) > 0 }

// visibleIn is the columns that a kind of clause may name.
func (c *change) visibleIn(when syntax.Match) []column {
	switch when {
	case syntax.NotMatched:
		return padded(c.source.columns)
	case syntax.NotMatchedBySource:
		return padded(c.stored.columns)
	default:
		return padded(slices.Concat(c.stored.columns, c.source.columns))
	}
}

// merge joins the target with the source, notes the clause that each joined row takes, and gives each its branch.
func (c *change) merge() relation {
	inSource := c.Fresh("c")
	choices := &stage{analyser: c.analyser}
	fallibles := c.fallibles
	choice := c.choice(choices)
	isAnti := !c.has(syntax.Matched) && !c.has(syntax.NotMatchedBySource) && c.fallibles == fallibles
	joined := c.joined(inSource, isAnti)
	c.noteTargetFilters()

	isMatched := c.rowID.id + " IS NOT NULL AND " + inSource + " IS NOT NULL"
	number := choice[syntax.NotMatched]
	if !isAnti {
		number = "CASE WHEN " + isMatched + " THEN " + choice[syntax.Matched] + " WHEN " + c.rowID.id +
			" IS NULL THEN " + choice[syntax.NotMatched] + " ELSE " + choice[syntax.NotMatchedBySource] + " END"
	}
	taken := c.Fresh("c")
	name := c.cteName()
	var branches []branch
	for i, clause := range c.Clauses {
		list := "*"
		if c.deletesAllMatches() && clause.When == syntax.Matched {
			list = "DISTINCT " + c.rowID.id
		}
		from := c.nest("SELECT " + list + " FROM " + name + " WHERE " + taken + " = " + strconv.Itoa(i))
		branches = append(branches, c.branchOf(clause, relation{from: from, columns: c.visibleIn(clause.When)}))
	}
	needed := taken + " IS NOT NULL"
	if c.needsOneMatch() {
		branches = append(branches, c.cardinalityCheck(name))
		needed += " OR " + isMatched
	}
	rows := c.union(joined.flow, branches...)

	// The joined rows are held for the branches, with only the columns that those use.
	live := c.liveColumns(rows.from)
	held := slices.DeleteFunc(append(c.visibleIn(syntax.Matched), c.rowID), func(c column) bool { return !live[c.id] })
	list := slices.Compact(slices.Sorted(strings.SplitSeq(ids(append(held, column{id: taken})), ", ")))
	numbered := c.nest("SELECT *, " + number + " AS " + taken + " FROM " + choices.over(joined).from)
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + numbered + " WHERE " + needed
	how := " AS MATERIALIZED ("
	if len(branches) == 1 {
		how = " AS NOT MATERIALIZED ("
	}
	rows.from = c.nest("WITH " + name + how + query + ") SELECT * FROM " + rows.from)
	return rows
}

// choice has, for each kind of clause, the SQL for the position of the first one whose condition a row meets.
func (c *change) choice(computed *stage) map[syntax.Match]string {
	choice := map[syntax.Match]string{}
	for _, when := range []syntax.Match{syntax.Matched, syntax.NotMatched, syntax.NotMatchedBySource} {
		s := c.scopeOver(relation{columns: c.visibleIn(when)}, nil, "WHEN "+string(when))
		s.stage = computed
		choice[when] = "CAST(NULL AS INTEGER)"
		var cases []string
		for i, clause := range c.Clauses {
			if clause.When == when {
				cases = append(cases, "WHEN "+s.clauseCondition(clause.Condition)+" THEN "+strconv.Itoa(i))
			}
		}
		if cases != nil {
			choice[when] = "CASE " + strings.Join(cases, " ") + " END"
		}
	}
	return choice
}

func (s *scope) clauseCondition(node syntax.Expr) string {
	if node == nil {
		return "true"
	}
	checkMergeCondition(node)
	condition := s.expr(node)
	if condition.Type.Kind == contracts.Void {
		return "false"
	}
	requireBoolean(node.At(), s.clause, condition)
	return condition.SQL
}

func checkMergeCondition(node syntax.Expr) {
	const class = "UNSUPPORTED_MERGE_CONDITION"
	switch {
	case containsNode(node, isVolatile):
		node.At().Refuse("[%s.NON_DETERMINISTIC] a condition of MERGE cannot be random; draw the value in the source", class)
	case containsAggregate(node):
		node.At().Refuse("[%s.AGGREGATE] a condition of MERGE cannot aggregate; do that in the source", class)
	}
}

// joined is the cheapest join that has the rows of all clauses. The engine makes the smaller side its hash table.
// An anti join lets it test the clauses' conditions first, so that is only for those which cannot fail.
func (c *change) joined(inSource string, isAnti bool) relation {
	checkMergeCondition(c.Condition)
	source := c.source
	source.from = c.nest("SELECT *, true AS " + inSource + " FROM " + source.from)
	source.joined = false
	join := &syntax.Join{Kind: syntax.InnerJoin, Left: &Frame{rows: c.stored}, Right: &Frame{rows: source}}
	join.Span = c.Span
	join.On = c.Condition
	switch inserts, keepsTarget := c.has(syntax.NotMatched), c.has(syntax.NotMatchedBySource); {
	case isAnti:
		join.Kind = syntax.AntiJoin
		join.Left, join.Right = join.Right, join.Left
	case inserts && keepsTarget:
		join.Kind = syntax.FullJoin
	case inserts:
		join.Kind = syntax.RightJoin
	case keepsTarget:
		join.Kind = syntax.LeftJoin
	}
	rows := c.relation(join, nil)
	rows.grows = nil
	if c.has(syntax.Matched) { // All the matches of a target's row must be seen together.
		rows.splits = without(rows.splits, c.source.reads)
	}
	return rows
}

// needsOneMatch reports whether a target's row that matches several of the source fails the statement.
func (c *change) needsOneMatch() bool {
	return (c.has(syntax.Matched) || c.target.Delta && c.has(syntax.NotMatchedBySource)) && !c.deletesAllMatches()
}

func (c *change) deletesAllMatches() bool {
	matched := c.clausesOf(syntax.Matched)
	return len(matched) == 1 && matched[0].Action == contracts.DeleteRow && matched[0].Condition == nil
}

// cardinalityCheck is a branch that fails if a target's row is in the joined rows twice, and else has no rows.
func (c *change) cardinalityCheck(joined string) branch {
	shown, arguments := shownColumns(index(c.stored.columns), c.Condition)
	count := c.Fresh("c")
	list := "count(*) AS " + count
	for i, argument := range arguments {
		if argument.Literal == nil {
			arguments[i].SQL = c.Fresh("c")
			list += ", first(" + argument.SQL + ") AS " + arguments[i].SQL
		}
	}
	violation := c.At(c.Condition.At(), "ON").Raise(actionType, "MERGE_CARDINALITY_VIOLATION",
		"the target's row"+shown+" matches %s rows of the source; keep one source row for each key, "+
			"as with row_number()", append(arguments, expr.Raw(expr.BigInt, count))...)
	id := c.rowID.id
	return branch{
		from:   c.nest("SELECT " + list + " FROM " + joined + " GROUP BY " + id + " HAVING count(" + id + ") > 1"),
		action: violation.SQL, rowID: expr.Null(c.rowID.t).SQL, does: contracts.DeleteRow,
	}
}

// noteTargetFilters tells the target's scan which rows can matter: those that may match, and those that a WHEN NOT
// MATCHED BY SOURCE takes.
func (c *change) noteTargetFilters() {
	both := c.scopeOver(relation{columns: slices.Concat(c.stored.columns, withoutOrigins(c.source.columns))}, nil, "ON")
	parts := slices.DeleteFunc(conjuncts(c.Condition), func(part syntax.Expr) bool {
		read, _ := both.soleScan(part)
		return read == nil || containsNode(part, needsColumn)
	})
	if len(parts) > 0 && c.has(syntax.NotMatchedBySource) {
		either := &syntax.Call{Name: "or", Args: []syntax.Expr{allOf(parts)}}
		for _, clause := range c.clausesOf(syntax.NotMatchedBySource) {
			if clause.Condition == nil || containsNode(clause.Condition, needsColumn) {
				return
			}
			either.Args = append(either.Args, clause.Condition)
		}
		parts = []syntax.Expr{either}
	}
	c.noteFilters(c.stored, parts, nil)
}

func allOf(parts []syntax.Expr) syntax.Expr {
	if len(parts) == 1 {
		return parts[0]
	}
	return &syntax.Call{Name: "and", Args: parts}
}
