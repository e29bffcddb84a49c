package syntax

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Parsed is a query's tree, with what it needs from outside.
type Parsed struct {
	Query  Relation
	Tables []*Table // without its own CTEs
	Params []*Param
	Calls  []*Call
}

// Expr is an expression.
type Expr interface {
	At() Span
	isExpr()
}

type exprNode struct{ Span }

func (exprNode) isExpr() {}

func (*IntervalLiteral) isExpr() {}

// Literal is NULL, a boolean, a string, or a typed string such as DATE '2024-01-31'. For binary, Text is hex.
// A DataFrame also has floats and doubles of this kind, since a Number cannot be infinite.
type Literal struct {
	exprNode
	Kind contracts.Kind
	Text string
}

// Number is a numeric literal as written, with its sign and suffix.
type Number struct {
	exprNode
	Text string
}

// IntervalLiteral is INTERVAL 1 DAY '2' HOURS (two parts), INTERVAL '1 02' DAY TO HOUR (one part, with To)
// or INTERVAL '2 days' (one part, with no Unit).
type IntervalLiteral struct {
	Span
	Parts []IntervalPart
}

// IntervalPart is a value with its unit.
type IntervalPart struct {
	Negative bool   // a minus sign stood before the value
	Value    string // a number's digits or a string's content
	Quoted   bool
	Unit, To string // lower case and singular, from "year" to "nanosecond"
}

// Name is a column, perhaps with its table before it and struct fields after it.
type Name struct {
	exprNode
	Parts []string
	// WholePath names the column of a struct's field a.b, not b. Spark does that under IDENTIFIER and in EXTEND.
	WholePath bool
	// Backticks means that the last part was written in them.
	Backticks bool
}

// Star is * or t.*, less the columns of EXCEPT.
type Star struct {
	exprNode
	Qualifier []string
	Except    []*Name
}

// Param is :name.
type Param struct {
	exprNode
	Name string
}

// Call is a function, an operator or a piece of syntax that stands for one. Name is in lower case.
type Call struct {
	exprNode
	Name        string
	Args        []Expr
	Row         bool // a struct that is written (a, b)
	Distinct    bool
	Filter      Expr
	Nulls       string // "", "IGNORE" or "RESPECT"
	WithinGroup []SortKey
	Over        *Window
}

// Cast is CAST, TRY_CAST or ::.
type Cast struct {
	exprNode
	Value Expr
	To    contracts.Type
	Try   bool
	// Strict casts as in ANSI mode, whatever the session's mode is.
	Strict bool
}

// NamedArgument is name => value.
type NamedArgument struct {
	exprNode
	Name  string
	Value Expr
}

// InputColumn is a column of the input by its position, which |> AGGREGATE can group by.
type InputColumn struct {
	exprNode
	Position string
}

// Lambda is (x, y) -> body.
type Lambda struct {
	exprNode
	Params []string
	Body   Expr
}

// Subquery is a query used as a value, under EXISTS, or to the right of IN when there are Probes.
type Subquery struct {
	exprNode
	Query  Relation
	Exists bool
	Probes []Expr
}

// Alias names an expression, or the several columns of a generator.
type Alias struct {
	exprNode
	Value Expr
	Names []string
	// Metadata is the JSON that a DataFrame gives the column, if it gives any.
	Metadata string
}

// SortKey is an item of ORDER BY.
type SortKey struct {
	Value                  Expr
	Descending, NullsFirst bool
}

// Window is what follows OVER: a reference to a named window, or a definition.
type Window struct {
	Span
	Name        string
	PartitionBy []Expr
	OrderBy     []SortKey
	Frame       *Frame
}

// Frame is ROWS or RANGE between two bounds.
type Frame struct {
	Range    bool
	From, To Bound
}

// Bound is an end of a frame. Side is -1 for PRECEDING, 0 for CURRENT ROW and 1 for FOLLOWING.
type Bound struct {
	Side   int
	Offset Expr // nil for UNBOUNDED and CURRENT ROW
}

// Relation is a query, or anything else that has rows.
type Relation interface {
	At() Span
	isRelation()
}

type relationNode struct{ Span }

func (relationNode) isRelation() {}

// Extension is embedded by a relation that another package defines, and that no SQL text spells.
type Extension struct{ relationNode }

// Table is a step, a table, a view or a CTE, by name.
type Table struct {
	relationNode
	Parts []string
	// AsOf is nil for the newest version.
	AsOf *AsOf
}

// Name is the parts with dots between them.
func (t *Table) Name() string { return strings.Join(t.Parts, ".") }

// TableFunction is range(…) or a generator in FROM.
type TableFunction struct {
	relationNode
	Call *Call
}

// Values is an inline table.
type Values struct {
	relationNode
	Rows [][]Expr
}

// Aliased gives a relation a name, which may be empty, and perhaps new names for its columns.
type Aliased struct {
	relationNode
	Input   Relation
	Name    string
	Columns []string
	// MaxLevels is the MAX RECURSION LEVEL of a recursive CTE, or 0 for the default.
	MaxLevels int
}

// JoinKind is a kind of join, in words that Spark and DuckDB share.
type JoinKind string

// The kinds of join. A cross join is an inner join with no condition.
const (
	InnerJoin JoinKind = "INNER"
	LeftJoin  JoinKind = "LEFT"
	RightJoin JoinKind = "RIGHT"
	FullJoin  JoinKind = "FULL"
	SemiJoin  JoinKind = "SEMI"
	AntiJoin  JoinKind = "ANTI"
)

// Join is two relations joined.
type Join struct {
	relationNode
	Kind             JoinKind
	Left, Right      Relation
	Natural, Lateral bool
	On               Expr
	Using            []string
}

// LateralView adds a generator's columns to its input, which is nil when there is no FROM.
type LateralView struct {
	relationNode
	Input   Relation
	Call    *Call
	Outer   bool
	Name    string
	Columns []string
}

// Pivot turns the Values of the For columns into columns.
type Pivot struct {
	relationNode
	Input      Relation
	Aggregates []Expr
	For        []Expr
	Values     []Expr
	// GroupBy is set for a DataFrame. In SQL, the keys are all the columns that the other parts do not name.
	GroupBy *GroupBy
}

// Unpivot turns each set of columns into a row.
type Unpivot struct {
	relationNode
	Input        Relation
	IncludeNulls bool
	ValueNames   []string
	LabelName    string
	Sets         []UnpivotSet
}

// UnpivotSet is the columns that become one row, and its label if one is given.
type UnpivotSet struct {
	Columns []Expr
	Label   string
}

// Select is one SELECT, without ORDER BY and LIMIT.
type Select struct {
	relationNode
	Distinct  bool
	Broadcast []string // the names in its BROADCAST hints
	Piped     bool     // it follows |>, and may not aggregate
	Items     []Expr
	From      Relation // may be nil
	Where     Expr
	GroupBy   *GroupBy
	Having    Expr
	Windows   map[string]*Window // by lower-case name
}

// GroupBy lists its keys as written. Sets holds indexes into Keys, and is nil for a plain list.
type GroupBy struct {
	Span
	Keys []Expr
	Sets [][]int
}

// Filter is the pipe operator WHERE, which keeps the names of its input's tables.
type Filter struct {
	relationNode
	Input     Relation
	Condition Expr
}

// Assign is the pipe operator SET.
type Assign struct {
	relationNode
	Input  Relation
	Column *Name
	Value  Expr
}

// SetOperation is UNION, INTERSECT or EXCEPT.
type SetOperation struct {
	relationNode
	Operator    string
	All         bool
	Left, Right Relation
}

// Ordered is a query with the clauses that may follow it.
type Ordered struct {
	relationNode
	Input   Relation
	OrderBy []SortKey
	// Partial marks SORT BY and CLUSTER BY, which promise an order only within each partition.
	Partial bool
	// Distribute is DISTRIBUTE BY, which must resolve and changes no row.
	Distribute    []Expr
	Limit, Offset Expr
}

// With is a query and its CTEs.
type With struct {
	relationNode
	Recursive bool
	Tables    []*Aliased
	Body      Relation
}
