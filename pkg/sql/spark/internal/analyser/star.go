package analyser

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// boundName is a column that * stands for.
type boundName struct {
	*syntax.Name
	column column
	fields []string
}

func bind(at syntax.Span, c column, fields ...string) *boundName {
	name := &syntax.Name{Parts: append([]string{c.name}, fields...)}
	name.Span = at
	return &boundName{name, c, fields}
}

// expand replaces each * with its columns.
func (s *scope) expand(nodes []syntax.Expr) []syntax.Expr {
	var expanded []syntax.Expr
	for _, node := range nodes {
		star, isStar := node.(*syntax.Star)
		if !isStar {
			expanded = append(expanded, node)
			continue
		}
		bound := s.except(star, s.starColumns(star))
		s.countExpressions(star.Span, len(bound))
		for _, name := range bound {
			expanded = append(expanded, name)
		}
	}
	return expanded
}

func (s *scope) starColumns(star *syntax.Star) []*boundName {
	var keys, bound []*boundName
	for _, c := range s.input.columns {
		switch ofTable := len(star.Qualifier) == 1 && strings.EqualFold(c.table, star.Qualifier[0]); {
		case ofTable && c.hidden:
			keys = append(keys, bind(star.Span, c))
		case ofTable || star.Qualifier == nil && !c.hidden:
			bound = append(bound, bind(star.Span, c))
		}
	}
	bound = append(keys, bound...)
	if len(bound) > 0 {
		return bound
	}
	if star.Qualifier == nil {
		star.Refuse("[INVALID_USAGE_OF_STAR_OR_REGEX] * has no columns here")
	}
	record, fields := s.input.find(star.Span, star.Qualifier)
	if record == nil {
		star.Refuse("[CANNOT_RESOLVE_STAR_EXPAND] there is no table or struct %q", strings.Join(star.Qualifier, "."))
	}
	t := s.fields(star.Span, record.value(), fields).Type
	if t.Kind != contracts.Struct {
		star.Refuse("only a table or a struct can stand before .*, and this is %s", t)
	}
	for _, field := range t.Fields {
		bound = append(bound, bind(star.Span, *record, append(slices.Clone(fields), field.Name)...))
	}
	return bound
}

func (s *scope) except(star *syntax.Star, bound []*boundName) []*boundName {
	if star.Except == nil {
		return bound
	}
	offered := *s
	offered.input = index(nil)
	offered.known = 0
	positions := map[string]int{}
	for i, name := range bound {
		id := s.Fresh("c")
		positions[id] = i
		offered.input.add(column{name: name.Parts[len(name.Parts)-1], table: name.column.table, id: id})
	}
	for _, name := range star.Except {
		found, fields := offered.input.find(name.Span, name.Parts)
		switch {
		case found == nil:
			offered.refuseUnknown(name)
		case len(fields) > 0:
			name.Refuse("EXCEPT of a struct's field is not supported; build the struct with named_struct")
		case bound[positions[found.id]] == nil:
			name.Refuse("[EXCEPT_OVERLAPPING_COLUMNS] EXCEPT names this column twice")
		}
		bound[positions[found.id]] = nil
	}
	return slices.DeleteFunc(bound, func(name *boundName) bool { return name == nil })
}
