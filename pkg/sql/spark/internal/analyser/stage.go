package analyser

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

// stage holds the columns that must be computed before a clause's own expressions: windows, subqueries, generators
// and aliases. Each is in the lowest layer above the columns that it reads, and a layer is one inner SELECT.
type stage struct {
	*analyser
	layers []layer
	// floor is the layer that last changed the rows. Later columns go above it.
	floor int
	// reached is the highest layer that the expression being analysed has read so far.
	reached int
	// levels has, by id, the layer of each column that an earlier projection of a DataFrame added to this stage.
	levels map[string]int
	// windows allows window functions, and windowed says that there is one.
	windows, windowed bool
	// shuffled means that a window has left the rows in no order, and windowOrder has the keys that later ones sorted by.
	shuffled    bool
	windowOrder []sortColumn
	// generatedOrder orders the rows that generators made of one row.
	generatedOrder []sortColumn
	// tested are the constants in the conditions of its filters.
	tested *expr.Constants
	// conditions has the SQL of each part of its WHERE.
	conditions []string
	// sorting is set once the analysis has reached ORDER BY.
	sorting bool
	// span is the column of window(time, …), and spanKey is the key of that call.
	span    expr.Expr
	spanKey key
}

type layer struct {
	columns []string
	where   string
	// added has the SQL of each column that stage.add has put here, by id.
	added map[string]string
	// excluded are the columns that the layer does not pass on.
	excluded []string
}

func (l layer) list() string {
	passed := "*"
	if l.excluded != nil {
		passed += " EXCLUDE (" + strings.Join(l.excluded, ", ") + ")"
	}
	return strings.Join(append([]string{passed}, l.columns...), ", ")
}

// measure runs work, which analyses expressions, and returns the highest layer that they read.
func (s *stage) measure(work func()) int {
	before := s.reached
	s.reached = 0
	work()
	level := s.reached
	s.reached = max(before, level)
	return level
}

// add computes a value in a layer above the given one, which is the highest that it reads, and returns its column.
func (s *stage) add(level int, value expr.Expr) expr.Expr {
	if s.isLongChain() && level > s.floor {
		value.SQL, level = s.inlined(value.SQL, level)
	}
	level = max(level, s.floor) + 1
	for len(s.layers) < level {
		s.layers = append(s.layers, layer{added: map[string]string{}})
	}
	id := s.Fresh("c")
	s.layers[level-1].columns = append(s.layers[level-1].columns, value.SQL+" AS "+id)
	s.layers[level-1].added[id] = value.SQL
	s.noteConstants(id, value)
	s.reached = max(s.reached, level)
	return expr.Expr{
		SQL: id, Type: value.Type, Name: value.Name, Field: value.Field, Stored: value.Stored, Presence: value.Presence,
		Constants: value.FoldedConstants(),
	}
}

// change adds a layer that drops or multiplies rows.
func (s *stage) change(next layer) {
	s.layers = append(s.layers, next)
	s.floor = len(s.layers)
}

// over adds the stage's layers to a relation.
func (s *stage) over(rows relation) relation {
	layers := s.layers
	if s.isLongChain() {
		layers = s.narrowed(rows)
	}
	var opened, closed strings.Builder
	for _, layer := range slices.Backward(layers) {
		opened.WriteString("(SELECT " + layer.list() + " FROM ")
	}
	for _, layer := range layers {
		if layer.where != "" {
			closed.WriteString(" WHERE " + layer.where)
		}
		closed.WriteString(") " + s.Fresh("t"))
	}
	rows.from = opened.String() + rows.from + closed.String()
	rows.joined = rows.joined && len(layers) == 0
	rows.allRows = rows.allRows && s.floor == 0
	rows.constants = rows.constants.With(s.tested)
	rows.paths = pathsWith(rows.paths, s.conditions, nil)
	if s.windowed {
		rows.flow = rows.gatheredWithPaths()
		rows.columns = withoutOrigins(rows.columns)
	}
	return s.reordered(rows)
}
