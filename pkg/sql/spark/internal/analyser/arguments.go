package analyser

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// inParameterOrder puts named arguments in their parameters' places. It leaves nil where a default stands in.
func inParameterOrder(node *syntax.Call, row *functions.Function, args []syntax.Expr) []syntax.Expr {
	positional := slices.IndexFunc(args, func(arg syntax.Expr) bool {
		_, isNamed := arg.(*syntax.NamedArgument)
		return isNamed
	})
	if positional < 0 {
		return args
	}
	if row.ParamNames == nil {
		node.Refuse("[NAMED_PARAMETERS_NOT_SUPPORTED] %s takes its arguments by position only", node.Name)
	}
	placed := make([]syntax.Expr, max(len(row.ParamNames), positional))
	copy(placed, args[:positional])
	for _, arg := range args[positional:] {
		named, isNamed := arg.(*syntax.NamedArgument)
		if !isNamed {
			arg.At().Refuse("[UNEXPECTED_POSITIONAL_ARGUMENT] after a named argument, the others need names too")
		}
		at := slices.IndexFunc(row.ParamNames, func(name string) bool { return strings.EqualFold(name, named.Name) })
		switch {
		case at < 0:
			named.Refuse("[UNRECOGNIZED_PARAMETER_NAME] %s has no parameter %q%s",
				node.Name, named.Name, suggest.Hint(named.Name, row.ParamNames))
		case at < positional:
			named.Refuse("[DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.BOTH_POSITIONAL_AND_NAMED] %s is given twice",
				named.Name)
		case placed[at] != nil:
			named.Refuse("[DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE] %s is given twice",
				named.Name)
		}
		placed[at] = named.Value
	}
	if at := slices.Index(placed[:len(row.Params)-len(row.Defaults)], nil); at >= 0 {
		node.Refuse("[REQUIRED_PARAMETER_NOT_FOUND] %s needs its argument %s", node.Name, row.ParamNames[at])
	}
	return placed
}

// argument analyses the argument at a position of a call, which is nil where the parameter's default stands in.
func (s *scope) argument(node syntax.Expr, c *expr.Call, row *functions.Function, position int) expr.Expr {
	if node == nil {
		return row.Defaults[position-len(row.Params)+len(row.Defaults)]
	}
	if lambda, isLambda := node.(*syntax.Lambda); isLambda {
		return s.lambda(lambda, c, position)
	}
	if position < len(row.Params) && row.Params[position].Kind == expr.AnyLambda.Kind {
		// A plain value stands for a lambda that ignores its parameters.
		return s.lambda(&syntax.Lambda{Body: node}, c, position)
	}
	value := s.expr(node)
	if bound, isBound := node.(*boundName); isBound && bound.fields != nil {
		value.Name += " AS " + value.Field
	}
	return value
}

// rowIndex numbers from 0 the rows for which a random function with a seed is evaluated, in the order of the input.
func (s *scope) rowIndex(node *syntax.Call) expr.Expr {
	if s.variables != nil {
		node.Refuse("%s with a seed cannot stand in a lambda; leave the seed out", node.Name)
	}
	if s.stage == nil { // the caller refuses anything random here
		return expr.BigIntOf(0)
	}
	s.stage.windowed = true
	if s.reachedWhen == nil {
		return s.stage.add(0, expr.Raw(expr.BigInt, "(row_number()"+s.overInput("")+" - 1)"))
	}
	counted := "1"
	for _, condition := range slices.Backward(s.reachedWhen) {
		counted = "CASE WHEN " + condition() + " THEN " + counted + " END"
	}
	index := "greatest(count(" + counted + ")" + s.overInput(rowsSoFar) + " - 1, 0)"
	return s.stage.add(len(s.stage.layers), expr.Raw(expr.BigInt, index))
}

// nullSkipsRight lists the operators and functions that do not evaluate their right side when the left is NULL.
var nullSkipsRight = []string{"+", "-", "*", "=", "!=", "<", "<=", ">", ">=", "pow", "power", "atan2", "hypot", "log"}

// otherConditionals lists the functions that skip arguments by rules which forArgument does not follow.
var otherConditionals = []string{"case of", "nvl2", "nanvl", "elt", "decode"}

// forArgument returns the scope for the next argument of a function that may skip it, given the earlier ones.
func (s *scope) forArgument(at syntax.Span, function string, earlier []expr.Expr) *scope {
	position := len(earlier)
	var test func(i int) string
	switch {
	case position == 0:
		return s
	case function == "if" || function == "case when":
		test = func(i int) string {
			switch {
			case i%2 == 1: // a value, not a condition
				return ""
			case i == position-1:
				return " IS TRUE"
			default:
				return " IS NOT TRUE"
			}
		}
	case function == "coalesce" || function == "nvl":
		test = func(int) string { return " IS NULL" }
	case function == "and":
		test = func(int) string { return " IS NOT FALSE" }
	case function == "or":
		test = func(int) string { return " IS NOT TRUE" }
	case slices.Contains(otherConditionals, function):
		test = func(int) string {
			at.Refuse("a random function with a seed cannot stand in this conditional; write it with CASE WHEN")
			return ""
		}
	case slices.Contains(nullSkipsRight, function):
		test = func(int) string { return " IS NOT NULL" }
	default:
		return s
	}
	inner := *s
	inner.reachedWhen = append(slices.Clip(s.reachedWhen), func() string {
		sql := "CASE"
		for i, value := range earlier {
			if test(i) != "" {
				sql += " WHEN NOT (" + value.SQL + test(i) + ") THEN false"
			}
		}
		return sql + " ELSE true END"
	})
	return &inner
}

// overInput is the window of all the rows, in the order of the input.
func (s *scope) overInput(frame string) string {
	if s.order != "" && s.group == nil {
		return " OVER (ORDER BY " + s.order + " " + frame + ")"
	}
	return " OVER (" + frame + ")"
}
