package analyser

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/python"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/arrowdata"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/pyudf"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

const (
	// pythonPrefix starts the name of a call of a Python function. The rest is a digest of that function.
	pythonPrefix = "python "
	// partitionRows is the most rows that mapInPandas takes for one partition, unless they must stay together.
	partitionRows = 100_000
)

// PythonFunction is a function of a program.
type PythonFunction struct {
	// Call lacks what the analysis adds: the types of the arguments, their keywords and the time zone.
	python.Call
	// Presence is the nullability that the function declares for the parts of its result.
	Presence expr.Presence
}

// PythonFunctions are those that SQL can call, by lower-case name. A value is never changed.
type PythonFunctions map[string]PythonFunction

// pythonState is what an analysis knows of Python functions.
type pythonState struct {
	registered PythonFunctions
	// called has the functions by the names of their calls.
	called map[string]PythonFunction
}

// Register lets the SQL of the statement call these functions.
func (s Script) Register(functions PythonFunctions) { s.a.registered = functions }

// Register lets SQL call these functions and no others, until restore is called.
func (f Frames) Register(functions PythonFunctions) (restore func()) {
	before := f.a.registered
	f.a.registered = functions
	return func() { f.a.registered = before }
}

// Python calls a function.
func (f Frames) Python(function PythonFunction, args []syntax.Expr) *syntax.Call {
	call := &syntax.Call{Args: args}
	f.a.bindPython(call, function)
	return call
}

// IsRegistered reports whether a lower-case name is that of a program's function.
func (f Frames) IsRegistered(name string) bool {
	_, found := f.a.registered[name]
	return found
}

// Named calls a registered function, or else a built-in one.
func (f Frames) Named(name string, args []syntax.Expr) *syntax.Call {
	call := &syntax.Call{Name: name, Args: args}
	f.a.resolveCalls([]*syntax.Call{call})
	return call
}

// resolveCalls binds the calls of registered functions, which hide the built-in ones, and refuses an unknown function.
func (a *analyser) resolveCalls(calls []*syntax.Call) {
	for _, call := range calls {
		if function, isRegistered := a.registered[call.Name]; isRegistered {
			a.bindPython(call, function)
		}
		checkFunction(call)
		if call.Name == "in" {
			a.spreadLists(call)
		}
	}
}

// bindPython rewrites a call. An aggregate becomes a scalar function of the collected rows of its group.
func (a *analyser) bindPython(call *syntax.Call, function PythonFunction) {
	call.Args = slices.Clone(call.Args)
	function.Keywords = nil
	for i, arg := range call.Args {
		keyword := ""
		if named, isNamed := arg.(*syntax.NamedArgument); isNamed {
			keyword = named.Name
			call.Args[i] = named.Value
		}
		checkKeyword(call, function, keyword)
		if _, isStar := call.Args[i].(*syntax.Star); isStar && keyword != "" {
			call.Refuse("[INVALID_USAGE_OF_STAR_OR_REGEX] * cannot be a named argument")
		}
		function.Keywords = append(function.Keywords, keyword)
	}
	if function.Kind.Shape() == python.Aggregate {
		row := &syntax.Call{Name: "struct", Args: call.Args}
		call.Args = []syntax.Expr{&syntax.Call{Name: "collect_list", Args: []syntax.Expr{row}, Over: call.Over}}
		call.Over = nil
	}
	call.Name = pythonPrefix + digest(function.Call)
	if a.called == nil {
		a.called = map[string]PythonFunction{}
	}
	a.called[call.Name] = function
}

func checkKeyword(call *syntax.Call, function PythonFunction, keyword string) {
	earlier := function.Keywords
	switch {
	case keyword == "" && len(earlier) > 0 && earlier[len(earlier)-1] != "":
		call.Refuse("[UNEXPECTED_POSITIONAL_ARGUMENT] %s takes its named arguments last", function.Name)
	case keyword != "" && slices.Contains(earlier, keyword):
		call.Refuse("[DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE] %s is given %s twice",
			function.Name, keyword)
	}
}

// Windowed returns the call that takes the OVER of a function. For a Python aggregate, that collects its rows.
func (f Frames) Windowed(call *syntax.Call) *syntax.Call {
	if f.a.called[call.Name].Kind.Shape() == python.Aggregate {
		return call.Args[0].(*syntax.Call)
	}
	return call
}

func digest(call python.Call) string {
	hash := sha256.New()
	hash.Write(call.Code)
	call.Code = nil
	_ = json.NewEncoder(hash).Encode(call) // A hash takes any bytes.
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

func isPython(node syntax.Expr) bool {
	call, isCall := node.(*syntax.Call)
	return isCall && strings.HasPrefix(call.Name, pythonPrefix)
}

// python computes a function as a column of its own, once for each row. As in Spark, a CASE around it spares no row.
func (s *scope) python(node *syntax.Call) expr.Expr {
	function := s.called[node.Name]
	shown := *node
	shown.Name = function.Name
	refuseClauses(&shown)
	if s.variables != nil {
		node.Refuse("[UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF] %s cannot stand in a lambda", function.Name)
	}
	if s.stage == nil {
		return s.pythonValue(node, function)
	}
	var value expr.Expr
	level := s.stage.measure(func() { value = s.pythonValue(node, function) })
	return s.stage.add(level, value)
}

func (s *scope) pythonValue(node *syntax.Call, function PythonFunction) expr.Expr {
	c := s.At(node.Span, function.Name)
	eager := *s
	eager.reachedWhen = nil
	eager.negated = false
	var args []expr.Expr
	for _, arg := range s.expand(node.Args) {
		value := eager.expr(arg)
		value.Name = argumentName(arg, value)
		args = append(args, value)
	}
	call := function.Call
	call.Args = expr.Types(args)
	call.Timezone = s.SessionTimezone
	for _, t := range append(expr.Types(args), call.Returns) {
		c.CheckType(t)
		if arrowdata.Type(t, expr.Presence{}, "") == nil {
			c.Refuse("a Python function cannot take or give %s; use a string in its place", t)
		}
	}
	call.Windowed = function.Kind.Shape() == python.Aggregate && node.Args[0].(*syntax.Call).Over != nil
	if !function.Deterministic {
		s.volatiles++
	}
	id := digest(call)
	if s.Python == nil {
		s.Python = map[string]python.Call{}
	}
	s.Python[id] = call
	value := pyudf.SQL(c, id, args)
	value.Name = resultName(call, args)
	value.Presence = function.Presence
	value.Fallible = true
	return value
}

// resultName is the name of a call's column, which does not show that an aggregate's rows are collected.
func resultName(call python.Call, args []expr.Expr) string {
	if call.Kind.Shape() == python.Aggregate {
		rest := strings.TrimPrefix(args[0].Name, "collect_list(struct(")
		if call.Windowed {
			return call.Name + "(" + strings.Replace(rest, ")) OVER (", ") OVER (", 1)
		}
		return call.Name + "(" + strings.TrimSuffix(rest, ")")
	}
	shown := slices.Clone(args)
	// The named arguments come last, and a * before them may stand for several.
	for i, keyword := range call.Keywords {
		if keyword != "" {
			arg := &shown[len(shown)-len(call.Keywords)+i]
			arg.Name = keyword + " => " + arg.Name
		}
	}
	return call.Name + "(" + expr.Names(shown) + ")"
}

// argumentName follows Spark, which spells a cast and a minus otherwise in the name of a Python function's result.
func argumentName(node syntax.Expr, value expr.Expr) string {
	if _, isCast := node.(*syntax.Cast); isCast && strings.HasPrefix(value.Name, "CAST(") {
		at := strings.LastIndex(value.Name, " AS ")
		return "cast(" + value.Name[len("CAST("):at] + strings.ToLower(value.Name[at:])
	}
	if call, isCall := node.(*syntax.Call); isCall && call.Name == "negative" {
		return "-" + strings.TrimSuffix(strings.TrimPrefix(value.Name, "negative("), ")")
	}
	return value.Name
}

// Partitions gives a row for each partition of the input, whose one column is an array with a value of each row.
// Unless the rows must all be together, a partition never spans two chunks.
func (f Frames) Partitions(input *Frame, row syntax.Expr, together bool) *Frame {
	rows := f.Project(input, []syntax.Expr{row}).closed()
	value := rows.columns[0]
	position := f.a.Fresh("c")
	numbered := f.a.nest("SELECT *, row_number() OVER (" + rows.orderBy() + ") AS " + position + " FROM " + rows.from)
	size := partitionRows
	result := relation{columns: []column{f.a.newColumn("rows", contracts.ArrayOf(value.t))}, flow: rows.gathered()}
	first := f.a.Fresh("c")
	switch {
	case together:
		size = math.MaxInt64
		result.order = []sortColumn{{first, byPosition}}
	case len(rows.order) > 0:
		result.order = []sortColumn{{first, byPosition}}
	default:
		result.splits = rows.splits
		result.combines = rows.combines
	}
	result.from = f.a.nest(fmt.Sprintf("SELECT list(%s ORDER BY %s) AS %s, min(%[2]s) AS %[4]s FROM %s "+
		"GROUP BY (%[2]s - 1) // %[6]d", value.id, position, result.columns[0].id, first, numbered, size))
	return f.frameOf(result)
}
