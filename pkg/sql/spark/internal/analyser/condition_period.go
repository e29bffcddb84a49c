package analyser

import (
	"strconv"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// A test of a column's day or year, such as to_date(at) = :run_date, is a test of the column against the period's ends.

// firstOrderedYear is the one since which no zone has set its clocks back across midnight, as Newfoundland did. So a
// later instant never has an earlier date.
const firstOrderedYear = 2012

// period is the day or the year of a scan's column. Its zero value stands for any other expression.
type period struct {
	column *column
	isYear bool
}

func (s *scope) periodOf(node syntax.Expr) period {
	var found period
	switch node := node.(type) {
	case *syntax.Cast:
		if node.To.Kind == contracts.Date {
			found.column = s.wholeColumn(node.Value)
		}
	case *syntax.Call:
		found.isYear = node.Name == "year"
		if len(node.Args) == 1 && (found.isYear || node.Name == "to_date" || node.Name == "date") {
			found.column = s.wholeColumn(node.Args[0])
		}
	}
	if found.column == nil || !expr.Is(found.column.t, contracts.Date, contracts.Timestamp, contracts.TimestampNTZ) {
		return period{}
	}
	return found
}

func (s *scope) periodComparison(p period, operator contracts.Operator, constant syntax.Expr) *contracts.Condition {
	if p.column == nil {
		return nil
	}
	first, known := s.firstDay(p, constant)
	if !known || first.Year() > 9998 || p.column.t.Kind == contracts.Timestamp && first.Year() < firstOrderedYear {
		return nil
	}
	next := first.AddDate(0, 0, 1)
	if p.isYear {
		next = first.AddDate(1, 0, 0)
	}
	bounds := make([]string, 2)
	for i, day := range []time.Time{first, next} {
		date := expr.Expr{SQL: "DATE '" + day.Format(time.DateOnly) + "'", Type: expr.Date, Foldable: true}
		start, err := s.Evaluate(s.At(constant.At(), "WHERE").Cast(date, p.column.t).SQL)
		if err != nil || start.Null {
			return nil
		}
		bounds[i] = start.Text
	}
	return withinPeriod(p.column.origin.name, operator, bounds[0], bounds[1])
}

// firstDay is that of the period which a constant names.
func (s *scope) firstDay(p period, constant syntax.Expr) (_ time.Time, known bool) {
	value := s.expr(constant)
	switch {
	case !value.Foldable:
		return time.Time{}, false
	case p.isYear && expr.IsIntegral(value.Type):
		evaluated, err := s.Evaluate(value.SQL)
		year, _ := strconv.Atoi(evaluated.Text) // It is 0 for NULL.
		return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC), err == nil && year > 0 && year < 9999
	case !p.isYear && comparesAsIs(expr.Date, value.Type):
		evaluated, err := s.Evaluate(s.At(constant.At(), "WHERE").Cast(value, expr.Date).SQL)
		if err != nil {
			return time.Time{}, false
		}
		day, err := time.Parse(time.DateOnly, evaluated.Text)
		return day, err == nil
	default:
		return time.Time{}, false
	}
}

// withinPeriod compares a column's period with the one that lasts from start to just before end.
func withinPeriod(column string, operator contracts.Operator, start, end string) *contracts.Condition {
	before := func(bound string) *contracts.Condition {
		return &contracts.Condition{Operator: contracts.Less, Column: column, Value: bound}
	}
	from := func(bound string) *contracts.Condition {
		return &contracts.Condition{Operator: contracts.GreaterOrEqual, Column: column, Value: bound}
	}
	return map[contracts.Operator]*contracts.Condition{
		contracts.Equal:          contracts.AllOf(from(start), before(end)),
		contracts.NotEqual:       contracts.AnyOf(before(start), from(end)),
		contracts.Less:           before(start),
		contracts.LessOrEqual:    before(end),
		contracts.Greater:        from(end),
		contracts.GreaterOrEqual: from(start),
	}[operator]
}
