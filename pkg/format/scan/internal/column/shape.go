// Package column is what the readers of all text formats share: the shapes that a survey finds in a
// file, the plans made of them, and the output that takes converted rows.
package column

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
)

// MaxFields is how many keys a nested object may have in all rows together, beyond which it is a map.
const MaxFields = 500

// Shape sums up the values of a column, or of a place within nested values.
type Shape struct {
	Scalars cell.Profile `json:"scalars"`
	Items   *Shape       `json:"items,omitempty"`  // of arrays
	Fields  *Fields      `json:"fields,omitempty"` // of objects
	Values  *Shape       `json:"values,omitempty"` // of objects, in place of Fields once those are too many
}

// Fields are named shapes, in the order of their first appearance.
type Fields struct {
	Names  []string `json:"names"`
	Shapes []*Shape `json:"shapes"`
	index  map[string]int
}

// Find returns the position of a name, or -1. guess is where it probably is.
func (f *Fields) Find(name []byte, guess int) int {
	if guess < len(f.Names) && f.Names[guess] == string(name) {
		return guess
	}
	if f.index == nil && len(f.Names) > 0 { // The fields were cloned or decoded, which leaves out the index.
		f.index = map[string]int{}
		for at, known := range f.Names {
			f.index[known] = at
		}
	}
	if at, ok := f.index[string(name)]; ok {
		return at
	}
	return -1
}

// Add appends a field and returns its position.
func (f *Fields) Add(name string, shape *Shape) int {
	if f.index == nil {
		f.index = map[string]int{}
	}
	f.index[name] = len(f.Names)
	f.Names = append(f.Names, name)
	f.Shapes = append(f.Shapes, shape)
	return len(f.Names) - 1
}

// Merge adds other's shapes to those of the same names, and may take them over.
func (f *Fields) Merge(other *Fields) {
	for i, name := range other.Names {
		if at := f.Find([]byte(name), i); at >= 0 {
			f.Shapes[at].Merge(other.Shapes[i])
		} else {
			f.Add(name, other.Shapes[i])
		}
	}
}

// Clone copies the fields and all their shapes.
func (f *Fields) Clone() *Fields {
	if f == nil {
		return nil
	}
	clone := &Fields{Names: slices.Clone(f.Names), Shapes: make([]*Shape, len(f.Shapes))}
	for i, shape := range f.Shapes {
		clone.Shapes[i] = shape.clone()
	}
	return clone
}

func (s *Shape) clone() *Shape {
	if s == nil {
		return nil
	}
	return &Shape{Scalars: s.Scalars, Items: s.Items.clone(), Fields: s.Fields.Clone(), Values: s.Values.clone()}
}

// Size counts the shapes at all levels.
func (f *Fields) Size() (n int) {
	for _, shape := range f.Shapes {
		shape.Walk(func(*Shape) { n++ })
	}
	return n
}

// Walk visits the shape and all within it.
func (s *Shape) Walk(visit func(*Shape)) {
	if s == nil {
		return
	}
	visit(s)
	s.Items.Walk(visit)
	s.Values.Walk(visit)
	if s.Fields != nil {
		for _, field := range s.Fields.Shapes {
			field.Walk(visit)
		}
	}
}

// Merge adds the values that other has seen, and may take over its parts.
func (s *Shape) Merge(other *Shape) {
	s.Scalars.Merge(&other.Scalars)
	s.Items, s.Values = merged(s.Items, other.Items), merged(s.Values, other.Values)
	if s.Fields == nil {
		s.Fields = other.Fields
	} else if other.Fields != nil {
		s.Fields.Merge(other.Fields)
	}
	if s.Fields != nil && (s.Values != nil || len(s.Fields.Names) > MaxFields) {
		s.BecomeMap()
	}
}

func merged(a, b *Shape) *Shape {
	if a == nil {
		return b
	}
	if b != nil {
		a.Merge(b)
	}
	return a
}

// BecomeMap forgets the keys of the shape's objects.
func (s *Shape) BecomeMap() {
	for _, field := range s.Fields.Shapes {
		s.Values = merged(s.Values, field)
	}
	s.Fields = nil
}

// Empty reports whether the shape has had only NULL.
func (s *Shape) Empty() bool {
	return s.Scalars.Empty() && s.Items == nil && s.Fields == nil && s.Values == nil
}

// Fold is a name as SQL compares it.
func Fold(name string) string { return strings.ToLower(name) }

// Positional is the name of a column that has none.
func Positional(at int) string { return "_c" + strconv.Itoa(at) }

// Distinct makes names that SQL can tell apart. A blank one is named by its position, and a repeated one
// gets the first number from 2 that makes it unlike all others.
func Distinct(names []string) []string {
	written := map[string]bool{}
	taken := map[string]bool{}
	next := map[string]int{}
	for _, name := range names {
		written[Fold(name)] = true
	}
	distinct := make([]string, len(names))
	for i, original := range names {
		base := strings.ReplaceAll(original, "\x00", "")
		if base == "" {
			base = Positional(i)
		}
		name := base
		for taken[Fold(name)] || name != original && written[Fold(name)] {
			next[Fold(base)]++
			name = base + "_" + strconv.Itoa(next[Fold(base)]+1)
		}
		distinct[i] = name
		taken[Fold(name)] = true
	}
	return distinct
}
