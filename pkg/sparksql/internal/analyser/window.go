package analyser

import (
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sparksql/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sparksql/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sparksql/internal/syntax"
)

const (
	rowsSoFar  = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
	peersSoFar = "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
	everyRow   = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
)

// window is a window's parts, and how a column's name shows those before the frame.
type window struct {
	partition []expr.Expr
	order     []functions.Ordering
	frame     string
	frameName string
	shown     string
}

func (s *scope) window(node *syntax.Call, row *functions.Function) expr.Expr {
	if s.stage == nil || !s.stage.windows || s.variables != nil {
		node.Refuse("[WINDOW_FUNCTION_NOT_ALLOWED] a window function cannot stand in %s or a lambda; compute it in a subquery", s.clause)
	}
	if node.Distinct || node.Filter != nil {
		node.Refuse("[DISTINCT_WINDOW_FUNCTION_UNSUPPORTED] a window function takes no DISTINCT or FILTER; use collect_set or CASE")
	}
	definition := s.definition(node.Over)
	var g *functions.Group
	var w window
	level := s.stage.measure(func() { g, w = s.groupCall(node, row), s.windowOf(definition) })
	checkWindow(node, row, definition, &w)
	s.stage.windowed = true
	g.Over, g.FrameName = w.sql(g.Call), w.frameName
	g.Column = func(t expr.Type, sql string) expr.Expr { return s.stage.add(level, expr.Raw(t, sql)) }
	value := finishGroup(g, row, "")
	value.Name += " OVER (" + w.shown + g.FrameName + ")"
	return value
}

func (s *scope) definition(over *syntax.Window) *syntax.Window {
	window := over
	for hops := 0; window.Name != ""; hops++ {
		name := window.Name
		if window = s.windows[strings.ToLower(name)]; window == nil || hops > 1 {
			over.Refuse("[MISSING_WINDOW_SPECIFICATION] WINDOW does not define %s", name)
		}
	}
	for _, key := range windowKeys(window) {
		if over.Name != "" && holds(key, func(part syntax.Expr) bool { call, isCall := part.(*syntax.Call); return isCall && call.Over != nil }) {
			key.At().Refuse("a named window cannot hold a window function; compute that in a subquery")
		}
	}
	return window
}

func checkWindow(node *syntax.Call, row *functions.Function, definition *syntax.Window, w *window) {
	framed := definition.Frame != nil
	switch {
	case row.WindowOnly && w.order == nil:
		node.Refuse("[WINDOW_FUNCTION_FRAME_NOT_ORDERED] %s needs ORDER BY in its window", node.Name)
	case node.WithinGroup != nil && w.frameName != everyRow, node.Name == "median" && w.frameName != everyRow:
		node.Refuse("[INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC] the window of %s takes no ORDER BY or frame", node.Name)
	case row.WindowOnly && !row.Framed:
		own := rowsSoFar
		if node.Name == "cume_dist" {
			own = peersSoFar
		}
		if framed && (w.frameName != own || len(row.Clauses) > 0) {
			node.Refuse("[WINDOW_FUNCTION_AND_FRAME_MISMATCH] %s takes no frame", node.Name)
		}
		w.frame, w.frameName = "", own
	}
}

func (s *scope) windowOf(node *syntax.Window) window {
	w := window{order: s.orderings(node.OrderBy), frameName: everyRow}
	for _, key := range node.PartitionBy {
		value := s.expr(key)
		if expr.Holds(value.Type, contracts.Map, contracts.Variant) {
			key.At().Refuse("partitioning by %s is not supported", value.Type)
		}
		w.partition = append(w.partition, value)
	}
	if w.partition != nil {
		w.shown = "PARTITION BY " + expr.Names(w.partition) + " "
	}
	if w.order != nil {
		keys := make([]string, len(w.order))
		for i, key := range w.order {
			keys[i] = key.Value.Name + key.Direction()
		}
		w.shown, w.frameName = w.shown+"ORDER BY "+strings.Join(keys, ", ")+" ", peersSoFar
	}
	if node.Frame != nil {
		s.frame(s.At(node.Span, "the frame"), node.Frame, &w)
	}
	return w
}

func (w window) sql(c *expr.Call) string {
	var parts []string
	if w.partition != nil {
		parts = append(parts, "PARTITION BY "+expr.Join(w.partition, ", "))
	}
	if w.order != nil {
		keys := make([]string, len(w.order))
		for i, key := range w.order {
			keys[i] = functions.SortKey(c, key.Value).SQL + key.Direction()
		}
		parts = append(parts, "ORDER BY "+strings.Join(keys, ", "))
	}
	return " OVER (" + strings.Join(append(parts, w.frame), " ") + ")"
}

var sideNames = map[int]string{-1: " PRECEDING", 1: " FOLLOWING"}

func (s *scope) frame(c *expr.Call, frame *syntax.Frame, w *window) {
	unit, from, to := "ROWS", frame.From, frame.To
	if frame.Range {
		unit = "RANGE"
	}
	unbounded := from.Side == -1 && from.Offset == nil && to.Side == 1 && to.Offset == nil
	switch offsets := from.Offset != nil || to.Offset != nil; {
	case from.Side == 1 && from.Offset == nil, to.Side == -1 && to.Offset == nil:
		c.Refuse("[DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND] the frame ends before it starts")
	case frame.Range && (w.order == nil && !unbounded || offsets && len(w.order) != 1):
		c.Refuse("[DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER] RANGE needs ORDER BY, with one key if it has a distance")
	}
	var sql, shown []string
	var places []float64
	var measured expr.Expr
	for _, bound := range []syntax.Bound{from, to} {
		if bound.Offset == nil {
			word := map[bool]string{true: "CURRENT ROW", false: "UNBOUNDED"}[bound.Side == 0] + sideNames[bound.Side]
			sql, shown = append(sql, word), append(shown, word)
			continue
		}
		offset := s.scopeOver(relation{}, nil, "a frame").expr(bound.Offset)
		var distance expr.Expr
		var amount expr.Value
		if frame.Range {
			measured, distance, amount = rangeOffset(c, w.order[0].Value, offset)
		} else if amount = c.Constant(offset, "a bound"); offset.Type.Kind != contracts.Int {
			c.Refuse("[DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE] ROWS counts with an int, not %s", offset.Type)
		} else {
			distance = expr.BigIntOf(amount.Int())
		}
		if amount.Null || amount.Float() < 0 {
			c.Refuse("a bound of a frame cannot be NULL or negative; swap PRECEDING and FOLLOWING")
		}
		places = append(places, float64(bound.Side)*amount.Float())
		sql, shown = append(sql, distance.SQL+sideNames[bound.Side]), append(shown, offset.Name+sideNames[bound.Side])
	}
	if len(places) == 2 && places[0] > places[1] {
		c.Refuse("[DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON] the frame ends before it starts")
	}
	if measured.SQL != "" {
		w.order[0].Value = measured
	}
	w.frame, w.frameName = unit+" BETWEEN "+strings.Join(sql, " AND "), unit+" BETWEEN "+strings.Join(shown, " AND ")
}

// rangeOffset gives the key and a distance from it in types that DuckDB can add without overflow, and the bare amount.
func rangeOffset(c *expr.Call, key, offset expr.Expr) (measured, distance expr.Expr, amount expr.Value) {
	const microsPerDay = 86400e6
	switch t := key.Type; {
	case expr.IsNumeric(t) && (expr.IsNumeric(offset.Type) || offset.Type.Kind == contracts.String):
		distance = c.Cast(offset, t)
		amount = c.Constant(distance, "a bound")
		if expr.IsIntegral(t) {
			return c.Cast(key, expr.BigInt), c.Cast(distance, expr.BigInt), amount
		}
		if t.Kind == contracts.Decimal {
			wide := expr.BoundedDecimal(t.Precision+1, t.Scale)
			return c.Cast(key, wide), c.Cast(distance, wide), amount
		}
		return key, distance, amount
	case t.Kind == contracts.Date && offset.Type.Kind == contracts.Int:
		return c.SQL(expr.BigInt, "$1 - DATE '1970-01-01'", key), c.Cast(offset, expr.BigInt), c.Constant(offset, "a bound")
	case expr.IsInterval(t) && t.Kind == offset.Type.Kind:
		return key, offset, c.Constant(offset, "a bound")
	case expr.IsDatetime(t) && offset.Type.Kind == contracts.YearMonthInterval:
		return key, c.Exact(expr.Any, "to_months($1)", offset), c.Constant(offset, "a bound")
	case expr.IsDatetime(t) && offset.Type.Kind == contracts.DayTimeInterval &&
		(t.Kind != contracts.Date || offset.Type.To == contracts.Day):
		amount = c.Constant(offset, "a bound")
		if t.Kind != contracts.Timestamp || c.Zone().Region() == "" || amount.Int() < microsPerDay {
			return c.Exact(expr.BigInt, "epoch_us($1)", key), offset, amount
		}
		days, rest := strconv.FormatInt(amount.Int()/microsPerDay, 10), strconv.FormatInt(amount.Int()%microsPerDay, 10)
		return key, expr.Raw(expr.Any, "(to_days("+days+") + to_microseconds("+rest+"))"), amount
	}
	c.Refuse("[DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE] RANGE cannot measure %s by %s", key.Type, offset.Type)
	return key, offset, amount
}
