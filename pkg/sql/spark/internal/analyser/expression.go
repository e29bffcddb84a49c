package analyser

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// longestName cuts the name of a column that has no alias, which CASE can double at each level.
const longestName = 1 << 16

func (s *scope) expr(node syntax.Expr) expr.Expr {
	s.countExpressions(node.At(), 1)
	value := s.Precomputed(s.dispatchExpr(node))
	if len(s.constants) > 0 {
		value.Constants = cmp.Or(value.Constants, s.constants[value.SQL])
	}
	if value.Fallible && s.group == nil {
		s.fallibles++
	}
	return value
}

func (s *scope) dispatchExpr(node syntax.Expr) expr.Expr {
	if s.group != nil {
		if value, isKey := s.groupKey(node); isKey {
			return value
		}
	}
	switch node := node.(type) {
	case *boundName:
		return s.withoutFields(node.Span, s.readBound(node), node.dropped)
	case *syntax.Name:
		return s.name(node)
	case *syntax.Literal:
		value := literal(s.At(node.Span, "the literal"), node)
		value.Presence.Required = node.Kind != contracts.Void
		return value
	case *syntax.Number:
		return number(node)
	case *syntax.IntervalLiteral:
		value := functions.IntervalLiteral(s.At(node.Span, "INTERVAL"), node)
		value.Presence = expr.Required()
		return value
	case *syntax.Param:
		return s.param(node)
	case *syntax.Cast:
		return s.cast(node)
	case *syntax.Call:
		return s.call(node)
	case *syntax.Subquery:
		return s.subquery(node)
	case *syntax.Alias:
		value := s.expr(node.Value)
		value.Name += " AS " + singleName(node)
		value.Field = singleName(node)
		return value
	case *syntax.InputColumn:
		return s.expr(s.inputColumn(node))
	case *syntax.Lambda:
		node.Refuse("[INVALID_LAMBDA_FUNCTION_CALL] a lambda can only be the argument of a function such as transform")
	}
	node.At().Refuse("[INVALID_USAGE_OF_STAR_OR_REGEX] * cannot stand here")
	return expr.Expr{}
}

func singleName(alias *syntax.Alias) string {
	if len(alias.Names) != 1 {
		alias.Refuse("[MULTI_ALIAS_WITHOUT_GENERATOR] only a generator, such as explode, takes several names")
	}
	return alias.Names[0]
}

func (s *scope) cast(node *syntax.Cast) expr.Expr {
	volatiles := s.volatiles
	value := s.withNegation(&syntax.Call{}).expr(node.Value)
	c := s.At(node.Span, "cast")
	word := "CAST("
	c.Traits.Volatile = s.volatiles > volatiles
	c.CheckType(node.To)
	if node.Try {
		c = c.Try()
		word = "TRY_CAST("
	}
	convert := c.Cast
	if node.Strict {
		convert = c.StrictCast
	}
	cast := convert(value, node.To)
	cast.Field = ""
	cast.Stored = nil
	mayFail := node.Try && !expr.CanUpCast(value.Type, node.To)
	cast.Presence = expr.Presence{Required: cast.Presence.Required && !mayFail}
	cast.ExplicitCollation = false
	if !cast.IsNull() {
		cast.Literal = nil // only a bare literal counts its digits in decimal arithmetic
	}
	if !expr.IsNested(node.To) {
		cast.Name = word + value.Name + " AS " + strings.ToUpper(node.To.String()) + ")"
	}
	return cast
}

func (s *scope) call(node *syntax.Call) expr.Expr {
	if node.Name == UpdateFields && len(node.Args) > 1 {
		return s.updateFields(node)
	}
	checkFunction(node)
	row := functions.Lookup(node.Name)
	switch {
	case isPython(node):
		return s.python(node)
	case node.Name == "grouping" || node.Name == "grouping_id":
		return s.groupingBits(node)
	case node.Name == inputFileName:
		return s.inputFileName(node)
	case slices.Contains(userFunctions, node.Name):
		return s.currentUser(node)
	case row == nil || row.Generate != nil:
		place := "OUTSIDE_SELECT"
		if s.clause == "SELECT" || s.clause == "a generator" {
			place = "NESTED_IN_EXPRESSIONS"
		}
		node.Refuse("[UNSUPPORTED_GENERATOR.%s] %s makes rows, so it stands alone in SELECT, in FROM or after "+
			"LATERAL VIEW", place, node.Name)
	case row.NumbersRows:
		return s.numbering(node, row)
	case node.Name == "window":
		return s.timeWindow(node, row)
	case row.Aggregate != nil && node.Over != nil:
		return s.window(node, row)
	case row.Aggregate != nil:
		return s.aggregate(node, row)
	}
	if !row.Volatile || s.stage == nil || s.variables != nil {
		return s.scalar(node, row)
	}
	// As a column it has one value for each row, and may stand inside DuckDB's try().
	var value expr.Expr
	level := s.stage.measure(func() { value = s.scalar(node, row) })
	if value.Fallible || value.Type.Kind == contracts.Void {
		return value
	}
	return s.stage.add(level, value)
}

func (s *scope) scalar(node *syntax.Call, row *functions.Function) expr.Expr {
	refuseClauses(node)
	c := s.withNegation(node).prepare(node, row)
	value := finish(c, row, row.Scalar(c))
	value.Constants = constantsOfCall(row, c.Args, value)
	switch {
	case node.Row:
		parts := make([]string, len(c.Args))
		for i, field := range value.Type.Fields {
			parts[i] = field.Name + ", " + c.Args[i].Name
		}
		value.Name = "named_struct(" + strings.Join(parts, ", ") + ")"
	case (node.Name == "." || node.Name == "[]") && c.Args[1].Literal != nil && c.Args[1].Type.Kind == contracts.String:
		value.Field = c.Args[1].Name
	}
	return value
}

func refuseClauses(node *syntax.Call) {
	if node.Over != nil {
		node.Refuse("[UNSUPPORTED_EXPR_FOR_WINDOW] %s is not an aggregate, so it takes no OVER", node.Name)
	}
	if node.Distinct || node.Filter != nil || node.Nulls != "" || node.WithinGroup != nil {
		node.Refuse("[INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX] %s is not an aggregate, "+
			"so it takes no DISTINCT, FILTER, IGNORE NULLS or WITHIN GROUP", node.Name)
	}
}

// prepare analyses the arguments of a call and coerces them.
func (s *scope) prepare(node *syntax.Call, row *functions.Function) *expr.Call {
	c := s.At(node.Span, node.Name)
	volatiles := s.volatiles
	bytes := 0
	c.RowIndex = func() expr.Expr { return s.rowIndex(node) }
	for i, arg := range inParameterOrder(node, row, s.arguments(node)) {
		value := s.forArgument(node.Span, row.Name, c.Args).argument(arg, c, row, i)
		c.Args = append(c.Args, value)
		bytes += len(c.Args[i].SQL)
		checkSize(node.Span, bytes)
	}
	if row.Volatile {
		s.volatiles++
	}
	c.Traits.Volatile = s.volatiles > volatiles
	row.Prepare(c)
	return c
}

func (s *scope) arguments(node *syntax.Call) []syntax.Expr {
	if node.Name == "count" && len(node.Args) == 1 && !node.Distinct {
		if star, isStar := node.Args[0].(*syntax.Star); isStar {
			if star.Qualifier != nil {
				star.Refuse("[INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT] " +
					"write count(*), or name the columns")
			}
			if star.Except == nil {
				return []syntax.Expr{&syntax.Number{Text: "1"}}
			}
		}
	}
	return s.expand(node.Args)
}

// apply calls a function of the table on values that are at hand.
func (a *analyser) apply(at syntax.Span, name string, args ...expr.Expr) expr.Expr {
	c := a.At(at, name)
	row := functions.Lookup(name)
	c.Args = args
	row.Prepare(c)
	return finish(c, row, row.Scalar(c))
}

// finish completes a function's result with its column name, and with whether it is constant and whether it can fail.
func finish(c *expr.Call, row *functions.Function, built expr.Expr) expr.Expr {
	name := c.DisplayName
	if name == "" && row.Family != functions.ConversionFamily {
		name = cmp.Or(row.DisplayAs, c.Function) + "(" + expr.Names(c.Args) + ")"
	}
	if len(name) > longestName {
		name = strings.ToValidUTF8(name[:longestName], "")
	}
	if typeParts(built.Type) > MaxTypeParts {
		c.Refuse("this value's type is too large: it has more than %d fields at all depths", MaxTypeParts)
	}
	checkSize(c.Span, len(built.SQL))
	if expr.Innermost(built.Type).Kind == contracts.String && c.Collation.Kind != "" {
		built.Type = expr.WithInnermost(built.Type, c.Collation)
	}
	explicit := func(value expr.Expr) bool { return value.ExplicitCollation }
	return expr.Expr{
		SQL: built.SQL, Type: built.Type, Name: name, Uncased: built.Uncased, Wide: built.Wide,
		Presence: row.PresenceOf(c, built),
		Listed:   row.Listed(c, built),
		ExplicitCollation: expr.IsText(expr.Innermost(built.Type)) &&
			(explicit(built) || slices.ContainsFunc(c.Args, explicit)),
		Foldable: !c.Traits.Volatile && !row.Unfolded && !slices.ContainsFunc(c.Args, func(arg expr.Expr) bool {
			return !arg.Foldable
		}),
		Fallible: c.Traits.Fallible || slices.ContainsFunc(c.Args, func(arg expr.Expr) bool {
			return arg.Fallible
		}),
	}
}

func typeParts(t expr.Type) int {
	parts := 1
	for _, inner := range []*expr.Type{t.Key, t.Elem} {
		if inner != nil {
			parts += typeParts(*inner)
		}
	}
	for _, field := range t.Fields {
		parts += typeParts(field.Type)
	}
	return parts
}

// lambda wraps a lambda argument. Its body is analysed later, when the function knows the parameters' types.
func (s *scope) lambda(node *syntax.Lambda, c *expr.Call, position int) expr.Expr {
	const shown = "namedlambdavariable()"
	body := func(values []expr.Expr) expr.Expr {
		inner := *s
		for i, name := range node.Params {
			if slices.ContainsFunc(node.Params[:i], func(other string) bool { return strings.EqualFold(other, name) }) {
				node.Refuse("[INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES] "+
					"the lambda has two parameters named %s", name)
			}
			value := expr.Expr{SQL: values[i].SQL, Type: values[i].Type, Name: shown, Presence: values[i].Presence}
			inner.variables = &variable{name, value, inner.variables}
		}
		result := inner.expr(node.Body)
		c.Args[position].Name = "lambdafunction(" + result.Name + strings.Repeat(", "+shown, len(values)) + ")"
		c.Args[position].Presence = result.Presence
		c.Traits.Fallible = c.Traits.Fallible || result.Fallible
		return result
	}
	return expr.Expr{Name: "the lambda", Lambda: &expr.Lambda{Arity: len(node.Params), Body: body}}
}
