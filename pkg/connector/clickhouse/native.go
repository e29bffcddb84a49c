package clickhouse

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/platform/spare"
)

// Native is the server's own format, which costs it the least to read. Each row group of a chunk becomes one block of
// it, in exactly the table's types, and each value is checked on the way. That covers the usual types and the values
// that fit them. For anything else a chunk takes the general route, on which DuckDB checks and converts it, and names
// the value that does not fit.

var errNotNative = errors.New("the chunk needs the general route")

// maxBlockBytes bounds the memory for one row group.
const maxBlockBytes = 192 << 20

// blockWriter appends Native blocks to a statement.
type blockWriter struct {
	out   []byte
	limit int // on the length of out

	file   *parquet.File
	group  int
	leaf   *parquet.Node // the one that values holds
	values parquet.Values
	nulls  []byte // room for a null map
}

// idleBlockWriters keep their buffers, since fresh memory costs more than filling it.
var idleBlockWriters spare.List[*blockWriter]

func takeBlockWriter() *blockWriter {
	if w, found := idleBlockWriters.Take(nil); found {
		return w
	}
	return &blockWriter{}
}

// nativeColumn is how one column of the table, or a place within it, is written.
type nativeColumn struct {
	name, typeName string
	dictionaries   int // how many places in it are LowCardinality
	write          func() error
}

// open makes the file the writer's source, and returns the columns of its blocks.
func (w *blockWriter) open(file *parquet.File, schema contracts.Schema, plan *fit.Plan) ([]nativeColumn, error) {
	w.file = file
	nodes := make(map[string]*parquet.Node, len(file.Columns))
	for _, node := range slices.Backward(file.Columns) {
		nodes[node.Name] = node
	}
	var columns, allFlags []nativeColumn
	for i, source := range schema {
		m := plan.Columns[i]
		if nodes[source.Name] == nil {
			return nil, errNotNative
		}
		column, flags, err := w.column(fit.Path{m.Target}, nodes[source.Name], source.Type, m.Into, plan.Timezone)
		if err != nil {
			return nil, err
		}
		column.name = m.Target
		column.typeName = m.Into.Name
		columns = append(columns, column)
		allFlags = append(allFlags, flags...)
	}
	return append(columns, allFlags...), nil
}

func (w *blockWriter) writeBlock(columns []nativeColumn, group int) error {
	const sharedDictionaries = 1 // the one version of LowCardinality's encoding
	w.group = group
	w.leaf = nil
	w.limit = len(w.out) + maxBlockBytes
	// The count of columns takes two bytes even where one would do, so that the statement's parser cannot take it
	// for a semicolon or a quote.
	w.out = append(w.out, byte(len(columns))|0x80)
	w.out = binary.AppendUvarint(w.out, uint64(len(columns)>>7))
	w.out = binary.AppendUvarint(w.out, uint64(w.file.Groups[group]))
	for _, column := range columns {
		w.out = appendString(appendString(w.out, column.name), column.typeName)
		for range column.dictionaries {
			w.out = binary.LittleEndian.AppendUint64(w.out, sharedDictionaries)
		}
		if err := column.write(); err != nil {
			return err
		}
		if len(w.out) > w.limit {
			return errNotNative
		}
	}
	return nil
}

func appendString[T string | []byte](out []byte, text T) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// extend returns room for so many more bytes of the statement. It does not clear them.
func (w *blockWriter) extend(count int) []byte {
	start := len(w.out)
	if needed := count + 1 + parquet.Slack; cap(w.out)-start < needed {
		w.out = slices.Grow(w.out, max(needed, start))
	}
	w.out = w.out[:start+count]
	return w.out[start:]
}

// column returns how a place in the file is written, and the flag columns of the NULL arrays and maps in it.
func (w *blockWriter) column(
	path fit.Path, node *parquet.Node, from contracts.Type, to fit.Type, zone string,
) (column nativeColumn, flags []nativeColumn, err error) {
	if strings.Contains(to.Name, "AggregateFunction(") || strings.HasPrefix(to.Name, "Nested(") {
		return column, nil, errNotNative
	}
	if !to.Nested() {
		column, err = w.scalar(node, from, to, zone)
		return column, nil, err
	}
	inner, err := innerPlaces(node, from, to)
	if err != nil {
		return column, nil, err
	}
	var parts []nativeColumn
	for _, place := range inner {
		part, more, err := w.column(path.To(place.step), place.node, place.from, place.to, zone)
		if err != nil {
			return column, nil, err
		}
		parts = append(parts, part)
		flags = append(flags, more...)
		column.dictionaries += part.dictionaries
	}
	if isCollection(to) {
		flags = w.collectionFlags(path, node, to, flags)
	}
	column.write = func() error { return w.writeNested(node, to, parts) }
	return column, flags, nil
}

// innerPlace is an element, a key, a value or a field: in the file, the load and the table.
type innerPlace struct {
	step string
	node *parquet.Node
	from contracts.Type
	to   fit.Type
}

// innerPlaces relies on fit.Match having paired the types.
func innerPlaces(node *parquet.Node, from contracts.Type, to fit.Type) (places []innerPlace, err error) {
	switch {
	case node.Type.Kind != from.Kind:
		return nil, errNotNative
	case from.Kind == contracts.Array:
		return []innerPlace{{fit.ElementStep, node.Children[0], *from.Elem, *to.Elem}}, nil
	case from.Kind == contracts.Map:
		return []innerPlace{
			{fit.KeyStep, node.Children[0], *from.Key, *to.Key}, {fit.ValueStep, node.Children[1], *from.Elem, *to.Elem},
		}, nil
	case from.Kind != contracts.Struct || len(node.Children) != len(from.Fields):
		return nil, errNotNative
	}
	for at, field := range to.Fields {
		if field.Name != "" {
			at = from.Fields.Index(field.Name)
		}
		if node.Children[at].Name != from.Fields[at].Name {
			return nil, errNotNative
		}
		places = append(places, innerPlace{field.Name, node.Children[at], from.Fields[at].Type, field.Type})
	}
	return places, nil
}

// collectionFlags puts the flags of an array's or a map's items into arrays, and adds its own flag if it has one.
func (w *blockWriter) collectionFlags(
	path fit.Path, node *parquet.Node, to fit.Type, ofItems []nativeColumn,
) (flags []nativeColumn) {
	if to.Nullable {
		write := func() error { return w.writeNullMap(node, true) }
		flags = append(flags, nativeColumn{name: nullFlagName(path), typeName: "Bool", write: write})
	}
	for _, flag := range ofItems {
		write := func() error { return w.writeNested(node, to, []nativeColumn{flag}) }
		flags = append(flags, nativeColumn{name: flag.name, typeName: "Array(" + flag.typeName + ")", write: write})
	}
	return flags
}

func (w *blockWriter) writeNested(node *parquet.Node, to fit.Type, parts []nativeColumn) error {
	if isCollection(to) {
		if _, err := w.nullMap(node, to.Nullable); err != nil {
			return err
		}
		w.writeOffsets(node)
	} else if err := w.writeNullMap(node, to.Nullable); err != nil {
		return err
	}
	for _, part := range parts {
		if err := part.write(); err != nil {
			return err
		}
	}
	return nil
}

// nullMap loads the node's first leaf, and returns a byte for each place that the node has in the block: 1 where it is
// NULL or lies in a NULL struct, and else 0. It lasts until the next call.
func (w *blockWriter) nullMap(node *parquet.Node, nullable bool) ([]byte, error) {
	if leaf := node.FirstLeaf(); leaf != w.leaf {
		if err := w.file.Read(w.group, leaf, &w.values); err != nil {
			return nil, err
		}
		w.leaf = leaf
	}
	levels := w.values.Definitions
	nulls := slices.Grow(w.nulls[:0], len(levels))[:len(levels)]
	w.nulls = nulls
	if node == w.leaf && w.values.Count == len(levels) {
		clear(nulls)
		return nulls, nil
	}
	count := 0
	repetitions := w.values.Repetitions
	for i, level := range levels {
		if level < node.Placed || len(repetitions) > 0 && repetitions[i] > node.Depth {
			continue
		}
		if !nullable && level >= node.Reached && level < node.Defined {
			return nil, errNotNative
		}
		nulls[count] = byte(uint(int(level)-int(node.Defined)) >> 63)
		count++
	}
	return nulls[:count], nil
}

// writeNullMap writes nothing for a type that is not nullable, and fails if it has a NULL.
func (w *blockWriter) writeNullMap(node *parquet.Node, nullable bool) error {
	nulls, err := w.nullMap(node, nullable)
	if nullable {
		copy(w.extend(len(nulls)), nulls)
	}
	return err
}

// writeOffsets writes where the items of each array or map end.
func (w *blockWriter) writeOffsets(node *parquet.Node) {
	var items uint64
	begun := false
	for i, level := range w.values.Definitions {
		repetition := w.values.Repetitions[i]
		if level < node.Placed || repetition > node.Depth+1 {
			continue
		}
		if repetition <= node.Depth && begun {
			w.out = binary.LittleEndian.AppendUint64(w.out, items)
		}
		begun = true
		if level > node.Defined {
			items++
		}
	}
	if begun {
		w.out = binary.LittleEndian.AppendUint64(w.out, items)
	}
}
