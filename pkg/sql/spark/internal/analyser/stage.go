package analyser

import (
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

// stage is the columns that a clause needs computed before its expressions: windows, subqueries, generators
// and aliases. Each is in the lowest layer above the columns that it reads, and a layer is one inner SELECT.
type stage struct {
	*analyser
	layers []layer
	// floor is the layer that last changed the rows. Later columns go above it.
	floor int
	// reached is the highest layer that the expression in hand has read.
	reached int
	// windows allows window functions, and windowed says that there is one.
	windows, windowed bool
	// span is the column of window(time, …), and spanKey is the key of that call.
	span    expr.Expr
	spanKey key
}

type layer struct {
	columns []string
	where   string
}

// measure returns the highest layer that work reads.
func (s *stage) measure(work func()) int {
	before := s.reached
	s.reached = 0
	work()
	level := s.reached
	s.reached = max(before, level)
	return level
}

// add makes a column of a value that reads up to that level, and returns the column.
func (s *stage) add(level int, value expr.Expr) expr.Expr {
	level = max(level, s.floor) + 1
	for len(s.layers) < level {
		s.layers = append(s.layers, layer{})
	}
	id := s.Fresh("c")
	s.layers[level-1].columns = append(s.layers[level-1].columns, value.SQL+" AS "+id)
	s.reached = max(s.reached, level)
	return expr.Expr{SQL: id, Type: value.Type, Name: value.Name, Field: value.Field}
}

// change adds a layer that drops or multiplies rows.
func (s *stage) change(next layer) {
	s.layers = append(s.layers, next)
	s.floor = len(s.layers)
}

// over adds the stage's layers to a relation.
func (s *stage) over(rows relation) relation {
	for _, layer := range s.layers {
		query := "SELECT " + strings.Join(append([]string{"*"}, layer.columns...), ", ") + " FROM " + rows.from
		if layer.where != "" {
			query += " WHERE " + layer.where
		}
		rows.from, rows.joined = s.nest(query), false
	}
	if rows.union = ""; s.windowed {
		rows.flow, rows.order, rows.columns = rows.gathered(), nil, detached(rows.columns)
	}
	return rows
}
