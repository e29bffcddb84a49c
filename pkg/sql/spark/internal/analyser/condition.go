package analyser

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// comparisons has each operator, and the one that means the same with its sides swapped.
var comparisons = map[string][2]contracts.Operator{
	"=":  {contracts.Equal, contracts.Equal},
	"!=": {contracts.NotEqual, contracts.NotEqual},
	"<":  {contracts.Less, contracts.Greater},
	"<=": {contracts.LessOrEqual, contracts.GreaterOrEqual},
	">":  {contracts.Greater, contracts.Less},
	">=": {contracts.GreaterOrEqual, contracts.LessOrEqual},
}

// implied returns a condition that holds wherever a test of one scan's columns is true, or nil if it knows none.
func (s *scope) implied(node syntax.Expr) *contracts.Condition {
	return s.noteIfUnknown(s.impliedByCall(node))
}

// noteIfUnknown records that a test has no condition, so that the conditions keep more rows than the query does.
func (s *scope) noteIfUnknown(condition *contracts.Condition) *contracts.Condition {
	s.looseConditions = s.looseConditions || condition == nil
	return condition
}

func (s *scope) impliedByCall(node syntax.Expr) *contracts.Condition {
	call, isCall := node.(*syntax.Call)
	if !isCall {
		return nil
	}
	var parts []*contracts.Condition
	switch args := call.Args; call.Name {
	case "and", "or":
		for _, arg := range args {
			parts = append(parts, s.implied(arg))
		}
		if call.Name == "or" {
			return contracts.AnyOf(parts...)
		}
		return contracts.AllOf(parts...)
	case "isnull":
		return s.nullTest(contracts.IsNull, args[0])
	case "isnotnull":
		return s.nullTest(contracts.IsNotNull, args[0])
	case "between":
		return contracts.AllOf(s.noteIfUnknown(s.comparison(args[0], contracts.GreaterOrEqual, args[1])),
			s.noteIfUnknown(s.comparison(args[0], contracts.LessOrEqual, args[2])))
	case "in":
		return s.impliedByList(args[0], args[1:])
	}
	operators, compares := comparisons[call.Name]
	if !compares {
		return nil
	}
	return contracts.AllOf(s.comparison(call.Args[0], operators[0], call.Args[1]),
		s.comparison(call.Args[1], operators[1], call.Args[0]))
}

// impliedByList takes only values that Spark compares with the column as it would each of them alone.
func (s *scope) impliedByList(name syntax.Expr, list []syntax.Expr) *contracts.Condition {
	const longest = 500
	tested, found := s.testedType(name)
	if !found || len(list) > longest {
		return nil
	}
	var parts []*contracts.Condition
	for _, node := range list {
		t := s.expr(node).Type
		readAsColumn := s.ANSI && t.Kind == contracts.String && (expr.IsIntegral(tested) || expr.IsDatetime(tested))
		if t.Kind != tested.Kind && !readAsColumn && (!expr.IsIntegral(t) || !isExact(tested)) {
			return nil
		}
		parts = append(parts, s.comparison(name, contracts.Equal, node))
	}
	return contracts.AnyOf(parts...)
}

// testedType is the type of a node that is a scan's column, or a period of one.
func (s *scope) testedType(node syntax.Expr) (_ expr.Type, found bool) {
	if tested := s.wholeColumn(node); tested != nil {
		return tested.t, true
	}
	if s.periodOf(node).column == nil {
		return expr.Type{}, false
	}
	return s.expr(node).Type, true
}

// wholeColumn is the scan's column that the node names, or nil.
func (s *scope) wholeColumn(node syntax.Expr) *column {
	name, isName := node.(*syntax.Name)
	if !isName {
		return s.expressionAsColumn(node)
	}
	found, fields := s.input.find(name.Span, name.Parts)
	if len(fields) > 0 {
		return nil
	}
	return found
}

// expressionAsColumn is nil unless ExpressionConditions is set. A period is better tested by its column.
func (s *scope) expressionAsColumn(node syntax.Expr) *column {
	if !s.ExpressionConditions || s.periodOf(node).column != nil {
		return nil
	}
	value := s.expr(node)
	if value.Foldable {
		return nil
	}
	return &column{t: value.Type, origin: origin{name: "(" + value.SQL + ")"}}
}

func (s *scope) nullTest(operator contracts.Operator, name syntax.Expr) *contracts.Condition {
	tested := s.wholeColumn(name)
	if tested == nil {
		return nil
	}
	return &contracts.Condition{Operator: operator, Column: tested.origin.name}
}

func (s *scope) comparison(name syntax.Expr, operator contracts.Operator, constant syntax.Expr) *contracts.Condition {
	tested := s.wholeColumn(name)
	if tested == nil {
		return s.periodComparison(s.periodOf(name), operator, constant)
	}
	value := s.expr(constant)
	if value.Foldable && value.Type.Kind == contracts.String && expr.IsIntegral(tested.t) {
		compared := tested.t // Spark reads the string as a number of this type
		if s.ANSI {
			compared = expr.BigInt
		}
		value = s.At(constant.At(), "WHERE").Cast(value, compared)
	}
	if !value.Foldable || !comparesAsIs(tested.t, value.Type) {
		return nil
	}
	if tested.t.Kind == contracts.TimestampNTZ && value.Type.Kind == contracts.Timestamp {
		s.looseConditions = true // Spark makes instants of the column, which a change of the clocks puts out of order.
	}
	if !isExact(tested.t) {
		value = s.At(constant.At(), "WHERE").Cast(value, tested.t)
	}
	known, err := s.Evaluate(value.SQL)
	if err != nil || known.Null { // The query itself reports the error, if a row meets it.
		return nil
	}
	return &contracts.Condition{Operator: operator, Column: tested.origin.name, Value: known.Text}
}

func isExact(t expr.Type) bool { return expr.IsIntegral(t) || t.Kind == contracts.Decimal }

// comparesAsIs reports whether Spark compares a column with a value without rounding or printing the column.
func comparesAsIs(column, value expr.Type) bool {
	switch column.Kind {
	case contracts.String:
		return value.Kind == contracts.String
	case contracts.Date:
		return expr.Is(value, contracts.Date, contracts.String)
	case contracts.Timestamp, contracts.TimestampNTZ:
		return expr.Is(value, contracts.Timestamp, contracts.TimestampNTZ, contracts.Date, contracts.String)
	default:
		if !isExact(column) || !isExact(value) {
			return false
		}
		column = expr.DecimalFor(column)
		value = expr.DecimalFor(value)
		whole := max(column.Precision-column.Scale, value.Precision-value.Scale)
		return value.Scale <= column.Scale && whole+column.Scale <= contracts.MaxPrecision
	}
}
