// Package expr holds typed expressions, Spark's rules for coercing and casting them, and what a
// function needs to build its DuckDB SQL.
package expr

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/java/javatext"
)

// Expr is DuckDB SQL with the Spark type of its value. A function's result needs only SQL and Type:
// the analyser derives the rest from the arguments.
type Expr struct {
	// SQL needs no parentheses around it, and has exactly the DuckDB type TypeName(Type).
	SQL  string
	Type Type

	Presence Presence

	// Name is how Spark shows the expression in the name of a column that has no alias.
	Name string
	// Field is the name that struct() gives it: set for a column, a field or an aliased argument.
	Field string
	// Listed is set on a call of array itself, to the presence of each element. Spark looks into such a call.
	Listed []Presence
	// Literal is set when the value was written out, or came as a parameter.
	Literal *Value
	// Foldable means that the value is the same for every row, so Call.Constant can compute it.
	Foldable bool
	// Fallible means that evaluating it may raise an error.
	Fallible bool
	// Constants are those of its parts that Spark computes beforehand. See FoldedConstants.
	Constants *Constants
	// Uncased is set on the result of upper or lower, to the SQL of its argument. Spark's optimiser drops the inner
	// call of lower(upper(s)), which changes the result for letters such as ß.
	Uncased string
	// ExplicitCollation means that COLLATE gave this string its collation, which then wins over that of a column.
	ExplicitCollation bool
	// Stored is set when the value is a table's column as it is. Spark passes such a column's comment and its CHAR or
	// VARCHAR on to a view or a table that is made of it, and pads what a CHAR is compared with.
	Stored *contracts.CatalogColumn
	// integer is what a float was cast from. Spark casts that straight to double, with no rounding on the way.
	integer *Expr
	// Wide is the SQL of a product of decimals before its cast to Type, which cannot fail. See Widened.
	Wide string
	// Lambda is set, in place of SQL and Type, for an argument such as x -> x + 1.
	Lambda *Lambda
}

// Lambda is a function argument whose body is analysed once its parameters are known. See Call.Apply.
type Lambda struct {
	Arity int // 0 for a plain value, which stands for a lambda with any parameters
	Body  func(params []Expr) Expr
}

// Value is a constant. Text is a string's own characters, or DuckDB's text for any other type.
type Value struct {
	Null bool
	Text string
}

// Int is the value of an integer, or the months or microseconds of an interval.
func (v Value) Int() int64 {
	n, _ := strconv.ParseInt(v.Text, 10, 64) // zero for NULL
	return n
}

// Float is the value of a number.
func (v Value) Float() float64 {
	f, _ := strconv.ParseFloat(v.Text, 64) // zero for NULL
	return f
}

// Bool is the value of a boolean.
func (v Value) Bool() bool { return v.Text == "true" }

// IsNull reports whether the expression is known to be NULL.
func (e Expr) IsNull() bool {
	return e.Lambda == nil && (e.Type.Kind == contracts.Void || e.Literal != nil && e.Literal.Null)
}

// As gives the same SQL another Spark type that has the same DuckDB type.
func (e Expr) As(t Type) Expr {
	e.Type = t
	return e
}

// Raw is SQL that already has the DuckDB type of t and needs no parentheses.
func Raw(t Type, sql string) Expr { return Expr{SQL: sql, Type: t} }

// Constant is a literal, from DuckDB's text for a value of that type.
func Constant(t Type, text string) Expr {
	sql := "CAST(" + duck.Literal(text) + " AS " + TypeName(t) + ")"
	return Expr{SQL: sql, Type: t, Name: text, Literal: &Value{Text: text}, Foldable: true, Presence: Required()}
}

// Null is the NULL of a type.
func Null(t Type) Expr {
	sql := "CAST(NULL AS " + TypeName(t) + ")"
	return Expr{SQL: sql, Type: t, Name: "NULL", Literal: &Value{Null: true}, Foldable: true}
}

// StringOf is a string literal.
func StringOf(text string) Expr {
	literal := Constant(String, text)
	literal.SQL = duck.Literal(text)
	return literal
}

// IntOf is an int literal.
func IntOf(n int) Expr {
	literal := Constant(Int, strconv.Itoa(n))
	if n >= 0 {
		literal.SQL = literal.Name
	}
	return literal
}

// BigIntOf is a bigint literal.
func BigIntOf(n int64) Expr { return Constant(BigInt, strconv.FormatInt(n, 10)) }

// BoolOf is a boolean literal.
func BoolOf(b bool) Expr {
	literal := Constant(Boolean, strconv.FormatBool(b))
	literal.SQL = literal.Name
	return literal
}

// DoubleOf is a double literal.
func DoubleOf(f float64) Expr { return Constant(Double, javatext.FormatFloat(f, 64)) }

// BinaryOf is a binary literal.
func BinaryOf(data []byte) Expr {
	digits := strings.ToUpper(hex.EncodeToString(data))
	sql := "unhex('" + digits + "')"
	return Expr{SQL: sql, Type: Binary, Name: "X'" + digits + "'", Foldable: true, Presence: Required()}
}

// Join lists the SQL of the expressions.
func Join(exprs []Expr, separator string) string {
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		parts[i] = e.SQL
	}
	return strings.Join(parts, separator)
}

// Names lists the names of the expressions, with commas.
func Names(exprs []Expr) string {
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		parts[i] = e.Name
	}
	return strings.Join(parts, ", ")
}

// Types lists the types of the expressions.
func Types(exprs []Expr) []Type {
	types := make([]Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}
