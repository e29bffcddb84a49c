package functions

import "github.com/millrace-etl/millrace/pkg/sparksql/internal/syntax"

// TemporalArithmetic builds +, -, *, / or div when either operand is a date, a timestamp or an interval.
// The operands are not yet coerced. For try_add and its kin, c is in the mode of Try.
func TemporalArithmetic(c *Call, operator string, left, right Expr) Expr {
	c.Refuse("[DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES] %s %s %s is not supported", left.Type, operator, right.Type)
	return left
}

// IntervalLiteral gives the literal its type, value and Name.
func IntervalLiteral(c *Call, _ *syntax.IntervalLiteral) Expr {
	c.Refuse("this interval is not supported")
	return Expr{}
}
