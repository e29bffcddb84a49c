package parquet

import (
	"errors"
	"os"
	"slices"
)

// Label is how a table wants a column, or a place within one, described in its files.
type Label struct {
	// Name is ignored for the items of an array or a map, whose names the format prescribes.
	Name string
	// ID is the field id, unless it is 0.
	ID int
	// Length, unless it is 0, is that of all values of a binary column, which is then stored as one of fixed length.
	Length int
	// Children are as those of a Node.
	Children []Label
}

// Relabel gives the columns of a file that has just been written these labels, by position. Unless a label has a Length
// it writes only the footer anew.
func Relabel(path string, labels []Label) error {
	f, err := OpenFile(path)
	if err != nil {
		return err
	}
	defer f.Close()
	const schema = 2
	l := labeller{elements: f.footer.field(schema).items, fixed: map[*Node]int{}}
	if !l.label(f.Columns, labels, true) {
		return ErrUnreadable
	}
	if !l.changed {
		return nil
	}
	f.setPaths()
	if len(l.fixed) > 0 {
		copied := path + ".fixed"
		if err := f.saveCopy(copied, revision{fixed: l.fixed}); err != nil {
			return err
		}
		return os.Rename(copied, path)
	}
	out, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	footer := withTrailer(f.footer.encode().bytes)
	_, err = out.WriteAt(footer, f.footerAt)
	return errors.Join(err, out.Truncate(f.footerAt+int64(len(footer))), out.Close())
}

type labeller struct {
	elements []decoded
	fixed    map[*Node]int
	changed  bool
}

// label reports whether the labels have the shape of the nodes.
func (l *labeller) label(nodes []*Node, labels []Label, areNamed bool) bool {
	if len(nodes) != len(labels) {
		return false
	}
	for i, node := range nodes {
		label := labels[i]
		if areNamed && label.Name != node.Name {
			l.set(node, nameField, text(label.Name))
		}
		if label.ID != 0 {
			l.set(node, idField, i32(label.ID))
		}
		if label.Length != 0 {
			l.set(node, typeField, i32(int(physicalFixed)))
			l.set(node, lengthField, i32(label.Length))
			l.fixed[node] = label.Length
		}
		isStruct := len(node.Children) > 0 && node.Children[0].Depth == node.Depth
		if !l.label(node.Children, label.Children, isStruct) {
			return false
		}
	}
	return true
}

func (l *labeller) set(node *Node, field int, to value) {
	l.elements[node.element].set(field, to)
	l.changed = true
}

// setPaths gives each column's part of each row group the names that the schema has.
func (f *File) setPaths() {
	const schema, metadata, pathInSchema = 2, 3, 3
	elements := f.footer.field(schema).items
	leaf := 0
	var walk func(count int, above []value)
	walk = func(count int, above []value) {
		for range count {
			elements = elements[1:]
			path := append(slices.Clip(above), elements[0].field(nameField).encode())
			if children := elements[0].int(childrenField); children > 0 {
				walk(children, path)
				continue
			}
			for _, chunks := range f.chunks {
				chunks[leaf].at(metadata).set(pathInSchema, list(path...))
			}
			leaf++
		}
	}
	walk(len(f.Columns), nil)
}

// withoutLengths turns plain binary values into those of a fixed length, in place.
func withoutLengths(plain []byte) []byte {
	joined := plain[:0]
	in := input{rest: plain}
	for len(in.rest) > 0 {
		joined = append(joined, in.sized()...)
	}
	return joined
}
