// Package analyser resolves a query's names and types, and writes it as DuckDB SQL.
//
// Every column gets an id that is unique in the query, so the SQL holds a user's name only where it reads a table.
// Whatever is used twice becomes a column of an inner SELECT, so the SQL grows no faster than the query.
package analyser

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// The limits on what a query expands to, through *, PIVOT and aliases.
const (
	MaxColumns     = 10_000
	MaxExpressions = 1_000_000
	// MaxTypeParts counts the fields, elements and keys of one type, at every depth.
	MaxTypeParts = 10_000
)

// Param is the value of a :name, as the text that casts to its type.
type Param struct {
	Type contracts.Type
	Text string
}

// Result is a query in DuckDB's SQL.
type Result struct {
	SQL      string
	Schema   contracts.Schema
	Presence []expr.Presence
	Inputs   []string
	// Splittable lists the inputs that the query can take a chunk at a time, given the others whole.
	Splittable []string
	// Combines means that the query has a join, a set operation or a subquery.
	Combines bool
	// Volatile means that it draws random values.
	Volatile bool
	// Copied lists the positions of the columns that come from an input as they are.
	Copied     []int
	Growing    []string
	Limit      int64
	Broadcast  []string
	MainInputs []string
	Uses       map[string][]string
	Filters    map[string][]Filter
	Conditions map[string]*contracts.Condition
	// ExactConditions means that Conditions leaves out no test of a WHERE.
	ExactConditions bool
	Split           *Split
	Traces          []Trace
}

type analyser struct {
	*expr.Env
	tables map[string]contracts.Schema
	// databases are the tables whose conditions are wanted.
	databases []string
	// looseConditions says that a WHERE has a test which those conditions leave out.
	looseConditions bool
	params          map[string]Param
	ctes            map[string]*cte // by lower-case name
	scriptState
	tracing tracing

	// subqueries holds the flows of the subqueries in the relations that are being analysed.
	subqueries []flow
	scans      []*scan
	// copies has, for each id that an item of a SELECT list defines, the item's SQL.
	copies          map[string]string
	named           []namedRelation
	broadcast       []string
	split           *aggregateSplit
	volatiles       int
	fallibles       int // the expressions so far that may raise an error, other than those over groups
	expressionCount int
	sources         int
	keys            map[string]key
	nodeKeys        map[syntax.Expr]key
}

func newAnalyser(env *expr.Env, tables map[string]contracts.Schema, params map[string]Param) *analyser {
	return &analyser{
		Env: env, tables: tables, params: params,
		ctes: map[string]*cte{}, copies: map[string]string{}, keys: map[string]key{}, nodeKeys: map[syntax.Expr]key{},
	}
}

// Parse reads the query's text and refuses a call of an unknown function. It refuses by a panic, for syntax.Catch.
func Parse(env *expr.Env, params map[string]Param) syntax.Parsed {
	syntax.RefuseVariables(env.Text.Text)
	return newAnalyser(env, nil, params).parse()
}

func (a *analyser) parse() syntax.Parsed {
	parsed := syntax.Parse(a.Text.Text, a.identifierText)
	a.resolveCalls(parsed.Calls)
	return parsed
}

// identifierText computes the argument of IDENTIFIER, or a constant that a statement needs as a string.
func (a *analyser) identifierText(node syntax.Expr) string {
	if name, isName := node.(*syntax.Name); isName && !a.isVariable(name) {
		name.Refuse("[NOT_A_CONSTANT_STRING.NOT_CONSTANT] IDENTIFIER needs a constant; put the name in quotes")
	}
	value := a.scopeOver(relation{}, nil, "IDENTIFIER").expr(node)
	text, known := a.At(node.At(), "IDENTIFIER").Known(value)
	switch {
	case !known:
		node.At().Refuse("[NOT_A_CONSTANT_STRING.NOT_CONSTANT] IDENTIFIER needs a constant")
	case !expr.IsText(value.Type):
		node.At().Refuse("[NOT_A_CONSTANT_STRING.WRONG_TYPE] IDENTIFIER needs a string, not %s", value.Type)
	case text.Null:
		node.At().Refuse("[NOT_A_CONSTANT_STRING.NULL] IDENTIFIER needs a string, not NULL")
	}
	return text.Text
}

// Analyse translates the query of a job's step. It refuses by a panic, for syntax.Catch.
func Analyse(
	env *expr.Env, query syntax.Relation, tables map[string]contracts.Schema, params map[string]Param, databases []string,
	withTraces bool,
) Result {
	a := newAnalyser(env, tables, params)
	a.databases = databases
	a.tracing = tracing{wanted: withTraces, definitions: map[string]string{}}
	return a.query(query)
}

func (a *analyser) query(query syntax.Relation) Result {
	rows := a.relation(query, nil)
	values := rows.values()
	if a.ForDisplay {
		for i, value := range values {
			values[i].SQL = a.At(query.At(), "the result").Display(value).SQL
		}
	}
	return a.result(query, rows, values)
}

// result selects values from the rows of a whole query. Each value's Name is that of its column.
func (a *analyser) result(query syntax.Relation, rows relation, values []expr.Expr) Result {
	if len(values) == 0 {
		query.At().Refuse("this query has no columns, since its files are empty; list the files' columns")
	}
	copies := map[string]bool{}
	for _, column := range rows.columns {
		copies[column.id] = column.origin.scan != nil && column.origin.scan.relay == nil
	}
	var result Result
	var list []string
	for i, value := range values {
		if copies[value.SQL] {
			result.Copied = append(result.Copied, i)
		}
		result.Schema = append(result.Schema, contracts.Column{Name: value.Name, Type: value.Type})
		result.Presence = append(result.Presence, value.Presence)
		list = append(list, value.SQL+" AS "+a.Fresh("c"))
	}
	result.SQL = "SELECT " + strings.Join(list, ", ") + " FROM " + a.withSharedViews(rows.from)
	checkSize(query.At(), len(result.SQL))
	result.SQL += a.foldingClause(rows) + rows.orderBy()
	result.Inputs = rows.reads
	result.Broadcast = a.broadcast
	result.MainInputs = a.mainInputs
	result.Volatile = a.volatiles > 0
	result.ExactConditions = !a.looseConditions
	result.Split = a.splitResult(query, result)
	result.Traces = a.traces(rows, values)
	a.writeScans(&result)
	if len(rows.order) == 0 {
		result.Splittable = rows.splits
		result.Combines = rows.combines
		result.Growing = rows.grows
		result.Limit = rows.limit
	}
	return result
}

// analyserFunctions are not in the table of functions, because they need more of the query than their arguments.
var analyserFunctions = append([]string{"grouping", "grouping_id", "range", inputFileName}, userFunctions...)

// checkFunction refuses a call of an unknown function.
func checkFunction(call *syntax.Call) {
	if functions.Lookup(call.Name) == nil && !slices.Contains(analyserFunctions, call.Name) && !isPython(call) {
		hint := "; docs/spark-functions.md lists those that are supported"
		if nearest := suggest.Nearest(call.Name, append(functions.Names(), analyserFunctions...)); nearest != "" {
			hint = suggest.Hint(call.Name, []string{nearest})
		}
		if strings.EqualFold(call.Name, "table_changes") {
			hint = "; Delta's change feed cannot be read, so compare two versions with VERSION AS OF and EXCEPT ALL"
		}
		call.Refuse("[UNRESOLVED_ROUTINE] unknown function %q%s", call.Name, hint)
	}
}

func (a *analyser) countExpressions(at syntax.Span, expressions int) {
	a.expressionCount += expressions
	if a.expressionCount > MaxExpressions {
		at.Refuse("the query expands to more than %d expressions; split it over several steps", MaxExpressions)
	}
}

func (a *analyser) tableNames() []string {
	return append(slices.Sorted(maps.Keys(a.tables)), slices.Sorted(maps.Keys(a.ctes))...)
}
