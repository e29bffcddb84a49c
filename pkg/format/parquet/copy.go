package parquet

import (
	"slices"
	"sync"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// Leaves returns the scalars of the named columns, in the order of a Writer's Columns. It fails with ErrUnreadable
// unless the file stores each as a Writer would for the schema's column at the same position.
func (f *File) Leaves(names []string, schema contracts.Schema) (leaves []*Node, err error) {
	nodes := make(map[string]*Node, len(f.Columns))
	for _, node := range slices.Backward(f.Columns) {
		nodes[node.Name] = node
	}
	for i, field := range NewBatch(schema).Fields {
		node := nodes[names[i]]
		if node == nil || field.isTooDeep() || !field.matches(node, &leaves) {
			return nil, ErrUnreadable
		}
	}
	return leaves, nil
}

func (f *Field) matches(node *Node, leaves *[]*Node) bool {
	if node.Type.Kind != f.dataType.Kind || len(node.Children) != len(f.Children) {
		return false
	}
	if len(f.Children) == 0 {
		*leaves = append(*leaves, node)
		// A column of scalars may be one that takes no NULL. Deeper down, the levels are copied as they are.
		hasLevels := node.Defined == f.defined || len(f.path) == 1
		return hasLevels && node.Type.Equal(f.dataType) && node.physical == physicalTypeOf(f.dataType)
	}
	for i, child := range f.Children {
		isRenamed := f.dataType.Kind == contracts.Struct && node.Children[i].Name != f.dataType.Fields[i].Name
		if isRenamed || !child.matches(node.Children[i], leaves) {
			return false
		}
	}
	return true
}

// Share is the rows of a row group that go to one writer.
type Share struct {
	Writer *Writer
	Rows   []uint32 // in rising order; nil for all
}

// copier is the room in which one scalar of a row group is shared out.
type copier struct {
	Values
	// levelsAt and valuesAt say where each row starts, and where the last ends.
	levelsAt, valuesAt []uint32
	picks              []uint32 // the positions of a share's values
	definitions        []byte
	repetitions        []byte
	renumbered         []uint16 // what the writer's dictionary has for each entry, or 0
}

var copiers = sync.Pool{New: func() any { return new(copier) }}

// CopyGroup adds a row group's rows to writers that have the same schema. The leaves are those that Leaves gave.
func (f *File) CopyGroup(group int, leaves []*Node, shares []Share) error {
	first := shares[0].Writer
	sizes := make([][]int, len(leaves)) // by share
	calls := pool.New().WithErrors().WithFirstError().WithMaxGoroutines(max(first.config.Threads, 1))
	for i, leaf := range leaves {
		calls.Go(func() error {
			c := copiers.Get().(*copier)
			defer copiers.Put(c)
			if err := c.read(f, group, leaf); err != nil {
				return err
			}
			for _, share := range shares {
				sizes[i] = append(sizes[i], c.addTo(share.Writer.Columns[i], first.tree.leaves[i], share.Rows))
			}
			return nil
		})
	}
	if err := calls.Wait(); err != nil {
		return err
	}
	for at, share := range shares {
		for _, ofLeaf := range sizes {
			share.Writer.held += ofLeaf[at]
		}
		rows := len(share.Rows)
		if share.Rows == nil {
			rows = f.Groups[group]
		}
		if err := share.Writer.endRows(rows); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) read(f *File, group int, leaf *Node) error {
	c.valuesAt = c.valuesAt[:0]
	if err := f.Read(group, leaf, &c.Values); err != nil {
		return err
	}
	if leaf.Defined == 0 {
		fill(c.Definitions, present)
	}
	return nil
}

// addTo adds some rows to a column, and returns about how many bytes a reader needs for them.
func (c *copier) addTo(column *Column, leaf *Field, rows []uint32) (size int) {
	definitions, repetitions, picks := c.pick(rows, leaf.defined)
	column.count += len(definitions)
	column.present += len(picks)
	column.definitions.addAll(definitions, leaf.defined)
	column.repetitions.addAll(repetitions, leaf.depth)
	switch column.physical {
	case physicalBytes:
		size = c.addTexts(column, picks)
	case physicalBoolean:
		for _, at := range picks {
			column.appendBool(c.Numbers[at] != 0)
		}
	case physicalFixed:
		for _, at := range picks {
			column.appendWide(uint64(c.High[at]), uint64(c.Numbers[at]))
		}
	case physicalInt32, physicalFloat:
		column.values = appendPicked[int32](column.values, 4, c.Numbers, picks)
	default:
		column.values = appendPicked[int64](column.values, 8, c.Numbers, picks)
	}
	return size + 8*len(definitions)
}

func appendPicked[T int32 | int64](plain []byte, size int, numbers []int64, picks []uint32) []byte {
	plain, room := extend(plain, size*len(picks))
	added := view[T](room)
	for i, at := range picks {
		added[i] = T(numbers[at])
	}
	return plain
}

// pick returns the levels of some rows, and the positions of their values.
func (c *copier) pick(rows []uint32, defined byte) (definitions, repetitions []byte, picks []uint32) {
	if rows == nil {
		c.picks, _ = extend(c.picks[:0], c.Count)
		for i := range c.picks {
			c.picks[i] = uint32(i)
		}
		return c.Definitions, c.Repetitions, c.picks
	}
	if c.node.Depth == 0 && c.Count == len(c.Definitions) {
		return c.Definitions[:len(rows)], nil, rows
	}
	if len(c.valuesAt) == 0 {
		c.findRows(defined)
	}
	definitions = c.definitions[:0]
	repetitions = c.repetitions[:0]
	picks = c.picks[:0]
	for _, row := range rows {
		for at := c.levelsAt[row]; at < c.levelsAt[row+1]; at++ {
			definitions = append(definitions, c.Definitions[at])
			if c.node.Depth > 0 {
				repetitions = append(repetitions, c.Repetitions[at])
			}
		}
		for at := c.valuesAt[row]; at < c.valuesAt[row+1]; at++ {
			picks = append(picks, at)
		}
	}
	c.definitions = definitions
	c.repetitions = repetitions
	c.picks = picks
	return definitions, repetitions, picks
}

func (c *copier) findRows(defined byte) {
	c.levelsAt = c.levelsAt[:0]
	var values uint32
	for at, level := range c.Definitions {
		if c.node.Depth == 0 || c.Repetitions[at] == 0 {
			c.levelsAt = append(c.levelsAt, uint32(at))
			c.valuesAt = append(c.valuesAt, values)
		}
		if level == defined {
			values++
		}
	}
	c.levelsAt = append(c.levelsAt, uint32(len(c.Definitions)))
	c.valuesAt = append(c.valuesAt, values)
}

// addTexts returns the length of the texts.
func (c *copier) addTexts(column *Column, picks []uint32) (size int) {
	if !column.tooManyDistinct {
		var added int
		added, size = c.addToDictionary(column, picks)
		if added == len(picks) {
			return size
		}
		column.dropDictionary()
		picks = picks[added:]
	}
	more := 0
	for _, at := range picks {
		span := c.Entries[c.entryOf(at)]
		more += int(span.End - span.Start)
	}
	plain := slices.Grow(column.values, more+lengthBytes*len(picks))
	for _, at := range picks {
		span := c.Entries[c.entryOf(at)]
		plain = appendText(plain, c.Text[span.Start:span.End])
	}
	column.values = plain
	return size + more
}

func (v *Values) entryOf(value uint32) uint32 {
	if len(v.Indexes) > 0 {
		return v.Indexes[value]
	}
	return value
}

// addToDictionary looks up each entry once. It stops where the dictionary is full.
func (c *copier) addToDictionary(column *Column, picks []uint32) (added, size int) {
	if column.dictionary == nil {
		column.beginDictionary()
	}
	d := column.dictionary
	c.renumbered, _ = extend(c.renumbered[:0], len(c.Entries))
	clear(c.renumbered)
	d.numbers = slices.Grow(d.numbers, len(picks))
	for i, at := range picks {
		entry := c.entryOf(at)
		span := c.Entries[entry]
		length := int(span.End - span.Start)
		distinct := len(d.entries)
		if c.renumbered[entry] == 0 {
			column.single[0] = vector.Refer(c.Text[span.Start:][:vector.Padding], length)
			c.renumbered[entry] = d.find(&column.single[0])
		}
		if c.renumbered[entry] == 0 {
			return i, size
		}
		d.repeats += 1 + distinct - len(d.entries)
		d.numbers = append(d.numbers, c.renumbered[entry]-1)
		size += length
	}
	return len(picks), size
}
