// Package functions is the table of Spark's functions and operators, with a file for each family.
package functions

import (
	"fmt"
	"maps"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

// Short names for the tables.
type (
	// Call is a use of a function.
	Call = expr.Call
	// Expr is a typed expression.
	Expr = expr.Expr
	// Type is a Spark type.
	Type = expr.Type
)

// Function is a row of the table. It has one of SQL, Build, Generate and Aggregate.
type Function struct {
	Name    string
	Aliases []string
	// Usage and Note go on the page of functions: "left(str, len)", and any limit that Spark lacks.
	// A row with no Usage is an operator or a piece of syntax, and is not listed.
	Usage, Note string
	// Family is set by register.
	Family string

	// Params are the types or families that the arguments are coerced to.
	Params []Type
	// ParamNames are set for a function that takes named arguments, as in mask(s, lowerChar => '*').
	ParamNames []string
	// Optional is how many of the last Params may be left out.
	Optional int
	// Defaults stand in for the last Params, which they make optional, and show in the column's name.
	Defaults []Expr
	// Variadic lets the last of Params repeat.
	Variadic bool
	// DisplayAs is the function's name in a column's name, where that is not the name it was called by.
	DisplayAs string
	// Volatile marks a function such as rand, whose value differs between evaluations.
	Volatile bool
	// Unfolded marks a function that Spark computes for each row, even if its arguments are constants.
	Unfolded bool

	// SQL is a template for Call.SQL, and Returns is its type; without one, that of the first argument.
	SQL     string
	Returns Type
	// Build makes a result that a template cannot.
	Build func(c *Call) Expr
	// Generate makes rows.
	Generate func(c *Call) Generator
	// Aggregate makes one value of many rows.
	Aggregate func(g *Group) Expr
	// WindowOnly marks an Aggregate that needs OVER with an ORDER BY, and takes no frame unless Framed.
	WindowOnly, Framed bool
	// NumbersRows marks an Aggregate that takes no OVER. Its window is all the rows, in the order of the input.
	NumbersRows bool
	// Clauses lists which of WithinGroup and IgnoreNulls an Aggregate takes.
	Clauses []string
}

// MaySkipArguments reports whether Spark's optimiser may leave an argument of a call uncomputed.
func (f *Function) MaySkipArguments(args []Expr) bool {
	if f.Name == "isnull" || f.Name == "isnotnull" {
		return args[0].Presence.Required
	}
	return f.Family == conditionalFamily || f.Name == "typeof" || slices.ContainsFunc(args, Expr.IsNull)
}

// The clauses that only some aggregates take.
const (
	WithinGroup = "WITHIN GROUP"
	IgnoreNulls = "IGNORE NULLS"
)

// Generator is the columns that a generator makes of one row: a name and an array for each. The
// arrays are unnested side by side, so they have one length. NULL or empty arrays give no rows.
type Generator struct {
	Names  []string
	Arrays []Expr
	// Outer gives one row of NULLs in place of none.
	Outer bool
	// Shared is a value that is computed once for all the arrays, as the column SharedAs, unless that is "".
	Shared   Expr
	SharedAs string
}

var table = map[string]*Function{}

// register adds a family's rows. Each file calls it from init.
func register(family string, rows []Function) {
	for i := range rows {
		row := &rows[i]
		row.Family = family
		for _, name := range append([]string{row.Name}, row.Aliases...) {
			if table[name] != nil {
				panic("two functions are named " + name)
			}
			table[name] = row
		}
	}
}

func takes(params ...Type) []Type { return params }

// Lookup finds a function by its lower-case name or alias, or returns nil.
func Lookup(name string) *Function { return table[name] }

// Names lists every name and alias, in order.
func Names() []string { return slices.Sorted(maps.Keys(table)) }

// Prepare checks the number of arguments, adds the defaults and coerces each to its parameter.
func (f *Function) Prepare(c *Call) {
	most := len(f.Params)
	least := most - max(f.Optional, len(f.Defaults))
	if len(c.Args) < least || len(c.Args) > most && !f.Variadic {
		c.Refuse("[WRONG_NUM_ARGS.WITHOUT_SUGGESTION] %s takes %s, not %d%s", c.Function, f.arity(least), len(c.Args),
			f.usageHint())
	}
	if missing := most - len(c.Args); missing > 0 && missing <= len(f.Defaults) {
		c.Args = append(c.Args, f.Defaults[len(f.Defaults)-missing:]...)
	}
	f.applyCollation(c)
	for i, arg := range c.Args {
		c.Args[i] = c.Coerce(arg, f.Params[min(i, most-1)])
	}
	c.Traits.Volatile = c.Traits.Volatile || f.Volatile
}

func (f *Function) arity(least int) string {
	switch most := len(f.Params); {
	case f.Variadic:
		return fmt.Sprintf("%d or more arguments", least)
	case least < most:
		return fmt.Sprintf("%d to %d arguments", least, most)
	case most == 1:
		return "1 argument"
	default:
		return fmt.Sprintf("%d arguments", most)
	}
}

func (f *Function) usageHint() string {
	if f.Usage == "" {
		return ""
	}
	return "; write " + f.Usage
}

// Scalar builds a prepared call of a function that has SQL or Build.
func (f *Function) Scalar(c *Call) Expr {
	switch {
	case c.Collation.Kind == contracts.CollatedString && f.collationUse() == collationSearched:
		return collatedForms[f.Name](c, collationOf(c.Collation))
	case f.Build != nil:
		return f.Build(c)
	case f.Returns.Kind == "":
		return c.SQL(c.Args[0].Type, f.SQL, c.Args...)
	default:
		return c.SQL(f.Returns, f.SQL, c.Args...)
	}
}

// invoke builds another function of the table as part of this call.
func invoke(c *Call, name string, args ...Expr) Expr {
	inner := *c
	inner.Function = name
	inner.Collation = Type{}
	inner.Args = slices.Clone(args)
	table[name].Prepare(&inner)
	return table[name].Scalar(&inner)
}
