package expr

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/pkg/python"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// Env is what all the expressions of one query share.
type Env struct {
	// Settings and Text are a view's own while that view is analysed.
	Settings
	Text Text
	Identity
	NowMicros int64
	// ForDisplay says that the result's columns go through Call.Display.
	ForDisplay bool
	// ExpressionConditions says that the conditions for a database may test expressions as if they were columns.
	ExpressionConditions bool
	// Evaluate computes a foldable expression's SQL.
	Evaluate func(sql string) (Value, error)
	// Helpers names the Go functions that the query calls.
	Helpers []string
	// Python has the query's calls of Python functions, by the ids in its SQL.
	Python map[string]python.Call

	names int
	// pruning is set within ForPruning.
	pruning *pruning
}

// Identity is what stays the session's own, also inside a view.
type Identity struct {
	Catalog, Database, User, SessionTimezone string
}

// Text is the SQL that the spans of a tree point into.
type Text struct {
	statement.Source
	// Stored says what the text is when it is not part of the script, such as "the view sales.daily". Its faults are
	// then placed at UsedAt.
	Stored string
	UsedAt statement.Position
}

// Place returns where in the script to report a fault at an offset, and the words to end its message with.
func (t Text) Place(offset int) (position statement.Position, suffix string) {
	if t.Stored != "" {
		return t.UsedAt, " (in " + t.Stored + ")"
	}
	// A DataFrame has no text, and the SQL expressions in it have spans of their own.
	return t.Locate(min(offset, len(t.Text))), ""
}

// Within runs work on a tree of another text, with other settings, and places a refusal from it.
func (e *Env) Within(text Text, settings Settings, work func()) {
	outerText := e.Text
	outerSettings := e.Settings
	e.Text = text
	e.Settings = settings
	refusal := syntax.Catch(work)
	e.Text = outerText
	e.Settings = outerSettings
	if refusal == nil {
		return
	}
	if refusal.Place == nil {
		position, suffix := text.Place(refusal.Start)
		refusal.Place = &position
		refusal.Message += suffix
	}
	panic(refusal)
}

// Fresh returns a name that nothing else in the query has.
func (e *Env) Fresh(prefix string) string {
	e.names++
	return prefix + strconv.Itoa(e.names)
}

// Call is one use of a function or operator, and the means to build its SQL.
type Call struct {
	*Env
	syntax.Span
	// Function is the name as called, in lower case.
	Function string
	// Args have been coerced to the function's Params, and completed by its Defaults.
	Args []Expr
	// Shown, if a function sets it, replaces the usual name(arg, …) as the result's Name.
	DisplayName string
	// Traits collects what is learnt while the call is built.
	Traits *Traits

	// RowIndex numbers the rows from 0, in the order of the input. Calling it makes the query need all rows at once.
	RowIndex func() Expr
	// Collation is the type that a string result takes, when the arguments had a collation.
	Collation Type

	try bool
}

// Traits are facts about a call that its SQL does not show.
type Traits struct {
	// Volatile means that two evaluations may differ. It starts true if that is so of an argument.
	Volatile bool
	// Fallible is set by Raise and Go. Set it too where DuckDB's own function may fail.
	Fallible bool
}

// At starts a call at a place in the query.
func (e *Env) At(span syntax.Span, function string) *Call {
	return &Call{Env: e, Span: span, Function: function, Traits: &Traits{}}
}

// Try returns the call in the mode of try_cast and try_add: ANSI's checks, with NULL for a failure.
func (c *Call) Try() *Call {
	try := *c
	try.try = true
	return &try
}

// Checked reports whether overflow and malformed input are looked for: in ANSI mode, and under Try.
func (c *Call) Checked() bool { return c.ANSI || c.try }

// Raises reports whether Fail is an error rather than NULL.
func (c *Call) Raises() bool { return c.ANSI && !c.try }

// Known returns the value of a foldable expression. It is false if the value varies by row.
func (c *Call) Known(e Expr) (Value, bool) {
	switch {
	case e.Literal != nil:
		return *e.Literal, true
	case !e.Foldable:
		return Value{}, false
	}
	return *c.Folded(e).Literal, true
}

// Folded computes an expression that reads no column, and returns it as a literal.
func (c *Call) Folded(e Expr) Expr {
	if e.Literal != nil {
		return e
	}
	value, err := c.Evaluate(e.SQL)
	if err != nil {
		c.Refuse("%s", Explain(err).Message)
	}
	if value.Null {
		return Null(e.Type)
	}
	return Constant(e.Type, value.Text)
}

// Constant is Known for an argument that must not vary; what names it in the refusal, as in "the pattern".
func (c *Call) Constant(e Expr, what string) Value {
	value, known := c.Known(e)
	if !known {
		c.Refuse("[DATATYPE_MISMATCH.NON_FOLDABLE_INPUT] %s of %s must be a constant", what, c.Function)
	}
	return value
}

// ConstantHere is Constant for an argument that may vary in Spark, but not in Millrace.
func (c *Call) ConstantHere(e Expr, what string) Value {
	value, known := c.Known(e)
	if !known {
		c.Refuse("%s of %s must be a constant", what, c.Function)
	}
	return value
}

// Apply gives the body of a lambda argument, for those values of its parameters.
func (c *Call) Apply(lambda Expr, params ...Expr) Expr {
	if lambda.Lambda.Arity != 0 && lambda.Lambda.Arity != len(params) {
		c.Refuse("[INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH] this lambda of %s takes %d parameters, not %d",
			c.Function, len(params), lambda.Lambda.Arity)
	}
	return c.LetAll(params, lambda.Lambda.Body)
}

// fragment is the call's own text, cut short for a message. A DataFrame has no text, so there it is spelled out.
func (c *Call) fragment() string {
	const longest = 60
	text := c.DisplayName
	switch {
	case c.Start < c.End && c.End <= len(c.Text.Text):
		text = c.Text.Text[c.Start:c.End]
	case text == "":
		text = c.Function + "(" + Names(c.Args[:min(len(c.Args), longest)]) + ")"
	}
	text = text[:min(len(text), 4*longest)]
	text = strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
	if utf8.RuneCountInString(text) > longest {
		return string([]rune(text)[:longest]) + "…"
	}
	return text
}
