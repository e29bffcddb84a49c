package expr

import "slices"

// Constants is a set of constant expressions that may fail. It shares its parts with other sets, so that a long chain
// of columns takes no more memory than its expressions do. Nil is the empty set.
type Constants struct {
	sql   string
	parts []*Constants
}

// FoldedConstants returns the constants that Spark computes when it optimises the expression.
func (e Expr) FoldedConstants() *Constants {
	if e.Foldable && (e.Fallible || e.Constants != nil) {
		return &Constants{sql: e.SQL}
	}
	return e.Constants
}

// With returns the union of two sets.
func (c *Constants) With(other *Constants) *Constants {
	switch {
	case c == nil:
		return other
	case other == nil:
		return c
	default:
		return &Constants{parts: []*Constants{c, other}}
	}
}

// SQL lists each constant once.
func (c *Constants) SQL() (list []string) {
	visited := map[*Constants]bool{nil: true}
	listed := map[string]bool{"": true}
	for pending := []*Constants{c}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if visited[next] {
			continue
		}
		visited[next] = true
		if !listed[next.sql] {
			listed[next.sql] = true
			list = append(list, next.sql)
		}
		for _, part := range slices.Backward(next.parts) {
			pending = append(pending, part)
		}
	}
	return list
}
