package analyser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// Spark promises no order of rows without a sort. It does handle a small DataFrame in one pass, and its sorts are
// stable, so programs count on the order of their input: in show, in first, and among the ties of a sort or a window.
// While all the sources of a DataFrame are small, each one's rows are therefore numbered, and relation.order carries
// those positions through the operators. With a large source that would cost a sort of all the rows, and Spark's own
// order would vary from run to run.

const (
	// smallInput is the most bytes, as text, of a source that counts as small.
	smallInput = 4 << 20
	// bytesPerRangeRow makes a range small up to about 100,000 rows.
	bytesPerRangeRow = 40
)

// byPosition is the direction of a key that numbers rows, and is not one of the user's.
const byPosition = " ASC"

// orderTracking says which orders are kept besides that of an ORDER BY.
type orderTracking struct {
	// isDataFrame means that the order of a sort also holds through unions, and through windows with no partitions.
	isDataFrame bool
	// allSmall means that a DataFrame has met no large source so far.
	allSmall bool
	// sourceBytes is about the size of those so far.
	sourceBytes int64
}

// IgnoreInputOrder spares a query that is not to be run from asking for the sizes of its inputs.
func (f Frames) IgnoreInputOrder() { f.a.allSmall = false }

// source notes the size of rows that enter the query, and numbers them if their order is to be kept.
// Size is nil if it is unknown.
func (a *analyser) source(rows relation, size func() int64) relation {
	a.hasSource = true
	if !a.allSmall || size == nil || size() > smallInput {
		a.allSmall = false
		return rows
	}
	a.sourceBytes += size()
	return a.positioned(rows)
}

// positioned makes the order of the rows one column. Rows that have no order are numbered as they come.
func (a *analyser) positioned(rows relation) relation {
	if len(rows.order) == 1 && rows.order[0].direction == byPosition {
		return rows
	}
	position := a.Fresh("c")
	rows.from = a.nest("SELECT *, row_number() OVER (" + rows.orderBy() + ") AS " + position + " FROM " + rows.from)
	rows.joined = false
	rows.order = []sortColumn{{position, byPosition}}
	rows.sortKeys = 0
	return rows
}

// unsorted is the order of the rows before their last sort. Spark skips a sort that a sort or a join follows.
func (r relation) unsorted() []sortColumn { return r.order[min(r.sortKeys, len(r.order)):] }

func (r relation) isSorted() bool {
	return slices.ContainsFunc(r.order, func(key sortColumn) bool { return key.direction != byPosition })
}

// noteJoin gives up the order where a join may pair every row with every other, unless there are very few.
func (a *analyser) noteJoin(node *syntax.Join) {
	const fewBytes = 64 << 10
	isEquality := func(test syntax.Expr) bool {
		call, isCall := test.(*syntax.Call)
		return isCall && (call.Name == "=" || call.Name == "<=>")
	}
	hasKeys := node.Natural || node.Using != nil || slices.ContainsFunc(conjuncts(node.On), isEquality)
	a.allSmall = a.allSmall && (hasKeys || a.sourceBytes <= fewBytes)
}

// joinOrder is that of a join which looks up the rows of one side in the other.
func (a *analyser) joinOrder(streamed, lookedUp relation) []sortColumn {
	if !a.allSmall || len(streamed.unsorted()) == 0 {
		return nil
	}
	return slices.Concat(streamed.unsorted(), lookedUp.unsorted())
}

// keepsUnionOrder reports whether the rows of UNION ALL must come one operand after the other, each in its own order.
func (a *analyser) keepsUnionOrder(operands []setOperand) bool {
	sorted := func(operand setOperand) bool { return operand.rows.isSorted() }
	return a.allSmall || a.isDataFrame && slices.ContainsFunc(operands, sorted)
}

// numberedOperand is the query of an operand, with its own number and each row's position as two more columns.
func (a *analyser) numberedOperand(operand setOperand, number int) string {
	rows := a.positioned(operand.rows)
	return "SELECT " + operand.list + ", " + strconv.Itoa(number) + ", " + rows.order[0].id + " FROM " + rows.from
}

// numberGenerated adds to a layer of unnest the position of each new row among those of its input row.
func (s *scope) numberGenerated(unnested *layer, count string) {
	if s.order == "" {
		return
	}
	position := s.Fresh("c")
	unnested.columns = append(unnested.columns, "unnest(range("+count+")) AS "+position)
	s.stage.generatedOrder = append(s.stage.generatedOrder, sortColumn{position, byPosition})
}

// rankings are the window functions that give tied rows one value.
var rankings = []string{"rank", "dense_rank", "percent_rank", "cume_dist"}

// windowSQL writes a window so that its function meets tied rows in the order of the input.
func (s *scope) windowSQL(g *functions.Group, row *functions.Function, w window) string {
	g.Small = s.allSmall
	if s.order == "" || s.group != nil || slices.Contains(rankings, row.Name) {
		return w.sql(g.Call, "")
	}
	if strings.HasPrefix(w.frameName, "RANGE") { // Another key would change which rows are in the frame.
		if s.allSmall {
			g.InputOrder = strings.Join(append(w.orderKeys(g.Call), s.order), ", ")
		}
		return w.sql(g.Call, "")
	}
	if w.frame == "" && !row.WindowOnly {
		w.frame = everyRow
	}
	return w.sql(g.Call, s.order)
}

// noteWindowOrder records that Spark sorts the rows for a window, by its partitions and then by its own keys.
func (s *scope) noteWindowOrder(c *expr.Call, w window, level int) {
	if !s.allSmall && (!s.isDataFrame || w.partition != nil) {
		s.stage.shuffled = true
		s.stage.windowOrder = nil
		return
	}
	var keys []functions.Ordering
	for _, value := range w.partition {
		keys = append(keys, functions.Ordering{Value: value, NullsFirst: true})
	}
	var order []sortColumn
	for _, key := range append(keys, w.order...) {
		order = append(order, sortColumn{s.stage.add(level, functions.SortKey(c, key.Value)).SQL, key.Direction()})
	}
	s.stage.windowOrder = append(order, s.stage.windowOrder...)
}

// reordered gives rows the order that they have after the stage's generators and windows.
func (s *stage) reordered(rows relation) relation {
	if len(rows.order) > 0 {
		rows.order = slices.Concat(rows.order, s.generatedOrder)
	}
	if s.shuffled {
		rows.order = nil
	}
	if s.windowed {
		rows.order = slices.Concat(s.windowOrder, rows.order)
		rows.sortKeys = 0
	}
	const mostKeys = 32 // Each window of a chain adds some.
	if len(rows.order) > mostKeys && s.windowOrder != nil {
		return s.positioned(rows)
	}
	return rows
}
