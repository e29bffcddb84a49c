package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// Batch gathers rows of any types, nested ones included. Several can be filled at once, for one Writer.
type Batch struct {
	// Fields are the columns. Each takes one value for each row.
	Fields []*Field

	root        Field
	rows, cells int
}

// NewBatch returns a batch with no rows.
func NewBatch(schema contracts.Schema) *Batch {
	b := &Batch{}
	b.root.batch = b
	b.root.addFields(schema)
	b.Fields = b.root.Children
	return b
}

// Cells is about how many values the batch holds, NULLs included.
func (b *Batch) Cells() int { return b.cells }

// Leaves is how many cells a row has, besides the items of arrays and maps.
func (b *Batch) Leaves() int { return len(b.root.leaves) }

// EndRows ends so many rows, after each column has been given their values.
func (b *Batch) EndRows(count int) {
	b.rows += count
	b.cells += count * b.Leaves()
}

// DropRow takes back the values of a row that has not been ended.
func (b *Batch) DropRow() {
	for _, leaf := range b.root.leaves {
		for leaf.rows() > b.rows {
			leaf.dropLast()
		}
	}
}

// Reset empties the batch. Like Column.reset, it drops buffers that are far larger than their last use.
func (b *Batch) Reset() {
	b.rows = 0
	b.cells = 0
	for _, leaf := range b.root.leaves {
		leaf.definitions = emptied(leaf.definitions)
		leaf.repetitions = emptied(leaf.repetitions)
		leaf.numbers = emptied(leaf.numbers)
		leaf.text = emptied(leaf.text)
		leaf.nestedRows = 0
	}
}

func emptied[T byte | int64](buffer []T) []T {
	const small = 4 << 10
	if cap(buffer) > max(16*len(buffer), small) {
		return nil
	}
	return buffer[:0]
}

// AddBatch copies the rows of a batch that has the writer's schema. They all go into one chunk.
func (w *Writer) AddBatch(batch *Batch) error {
	leaves := make([]*Field, 0, len(w.Columns))
	for _, field := range batch.Fields {
		if field.isTooDeep() {
			leaves = append(leaves, field.asJSON(batch.rows))
		} else {
			leaves = append(leaves, field.leaves...)
		}
	}
	for i, leaf := range leaves {
		column := w.Columns[i]
		column.count += len(leaf.definitions)
		column.definitions.addAll(leaf.definitions, leaf.defined)
		column.repetitions.addAll(leaf.repetitions, leaf.depth)
		if column.physical == physicalBytes {
			w.addText(column, leaf)
		} else {
			column.addNumbers(leaf.numbers)
		}
		w.held += len(leaf.text) + 8*len(leaf.definitions)
	}
	return w.endRows(batch.rows)
}

func (w *Writer) addText(column *Column, leaf *Field) {
	if column.tooManyDistinct {
		column.values = append(column.values, leaf.text...)
		return
	}
	leaf.text = slices.Grow(leaf.text, vector.Padding)
	w.strings = slices.Grow(w.strings[:0], len(leaf.numbers))[:len(leaf.numbers)]
	for i, start := range leaf.numbers {
		text := leaf.textAt(start)
		w.strings[i] = vector.Refer(text[:vector.Padding], len(text))
	}
	column.addStrings(w.strings, nil, 0)
}

func (c *Column) addNumbers(numbers []int64) {
	switch c.physical {
	case physicalBoolean:
		for _, number := range numbers {
			c.appendBool(number != 0)
		}
	case physicalInt32, physicalFloat:
		values := c.values
		for _, number := range numbers {
			values = binary.LittleEndian.AppendUint32(values, uint32(number))
		}
		c.values = values
	case physicalFixed:
		for i := 0; i < len(numbers); i += 2 {
			c.appendWide(uint64(numbers[i]), uint64(numbers[i+1]))
		}
	default:
		c.values = append(c.values, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), 8*len(numbers))...)
	}
}

// addAll adds levels of at most the given one: as a run if they are all equal, and else packed in eights.
func (l *levels) addAll(all []byte, highest byte) {
	if len(all) > 0 && bytes.Count(all, all[:1]) == len(all) {
		l.add(all[0])
		l.length += uint64(len(all) - 1)
		return
	}
	if groups := len(all) / 8; groups > 0 {
		l.endRun()
		l.runs = binary.AppendUvarint(l.runs, uint64(groups)<<1|1)
	}
	width := bits.Len8(highest)
	for ; len(all) >= 8; all = all[8:] {
		word := binary.LittleEndian.Uint64(all)
		word = word&0x00ff00ff00ff00ff | word&0xff00ff00ff00ff00>>(8-width)
		word = word&0x0000ffff0000ffff | word&0xffff0000ffff0000>>(16-2*width)
		word = word&0x00000000ffffffff | word&0xffffffff00000000>>(32-4*width)
		l.runs = binary.LittleEndian.AppendUint64(l.runs, word)[:len(l.runs)+width]
	}
	for _, level := range all {
		l.add(level)
	}
}
