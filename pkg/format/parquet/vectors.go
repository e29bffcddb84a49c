package parquet

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// TakesVectors reports whether AddVectors knows all of the schema's types.
func TakesVectors(schema contracts.Schema) bool {
	return !slices.ContainsFunc(schema, func(c contracts.Column) bool {
		_, known := scalars[c.Type.Kind]
		return !known || c.Type.Kind == jsonText.Kind
	})
}

// AddVectors is a vector.Sink for a result in the types of duck.TypeName.
func (w *Writer) AddVectors(vectors []vector.Vector, rows int) error {
	if text := w.textBytes(vectors, 0, rows); rows > 0 && text <= 8*w.config.GroupBytes {
		return w.addRows(vectors, 0, rows, text)
	}
	// These rows are too long to share a page, so they are added one by one.
	for row := range rows {
		text := w.textBytes(vectors, row, row+1)
		if text > maxValue {
			return errors.New("a row is larger than the limit of 1 GiB")
		}
		if err := w.addRows(vectors, row, row+1, text); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) addRows(vectors []vector.Vector, from, to, text int) error {
	for i, column := range w.Columns {
		column.addVector(&vectors[i], from, to)
	}
	// Strings count in full even where a dictionary shrinks them, as a reader has to hold them.
	w.held += text + 8*(to-from)*len(w.Columns)
	return w.endRows(to - from)
}

func (c *Column) holdsBytes() bool {
	return c.scalar.Kind == contracts.String || c.scalar.Kind == contracts.Binary
}

func (w *Writer) textBytes(vectors []vector.Vector, from, to int) (total int) {
	for i, column := range w.Columns {
		if !column.holdsBytes() {
			continue
		}
		values := vector.Values[vector.String](&vectors[i], to)
		total += lengthOf(values, vectors[i].Validity(), from)
	}
	return total
}

// lengthOf adds up the lengths of the strings from a row on.
func lengthOf(values []vector.String, valid vector.Validity, from int) (total int) {
	if valid == nil {
		for row := range values[from:] {
			total += values[from+row].Len()
		}
		return total
	}
	for row := from; row < len(values); row++ {
		total += values[row].Len() * valid.Bit(row)
	}
	return total
}

func (c *Column) addVector(v *vector.Vector, from, to int) {
	valid := v.Validity()
	c.definitions.addValidity(valid, from, to)
	c.count += to - from
	t := c.scalar
	switch {
	case c.holdsBytes():
		c.addStrings(vector.Values[vector.String](v, to), valid, from)
	case t.Kind == contracts.Boolean:
		for row, value := range vector.Values[int8](v, to)[from:] {
			if valid.Bit(from+row) == 1 {
				c.appendBool(value != 0)
			}
		}
	case t.Kind == contracts.Decimal && t.Precision > longDigits:
		for row, value := range vector.Values[vector.Huge](v, to)[from:] {
			if valid.Bit(from+row) == 1 {
				c.appendWide(value.High, value.Low)
			}
		}
	case t.Kind == contracts.TinyInt:
		c.values = appendFixed[int8, int32](c.values, v, from, to)
	case t.Kind == contracts.SmallInt, t.Kind == contracts.Decimal && t.Precision <= shortDigits:
		c.values = appendFixed[int16, int32](c.values, v, from, to)
	case c.physical == physicalInt32, c.physical == physicalFloat:
		c.values = appendFixed[int32, int32](c.values, v, from, to)
	default:
		c.values = appendFixed[int64, int64](c.values, v, from, to)
	}
}

// appendFixed copies the values that are not NULL. Parquet is little-endian, as are all machines that run DuckDB.
func appendFixed[Held int8 | int16 | int32 | int64, Stored int32 | int64](
	out []byte, v *vector.Vector, from, to int,
) []byte {
	const widest = 8
	values := vector.Values[Held](v, to)
	valid := v.Validity()
	out = slices.Grow(out, widest*(to-from))
	stored := unsafe.Slice((*Stored)(unsafe.Pointer(&out[:cap(out)][len(out)])), to-from)
	count := 0
	for row := from; row < to; row++ {
		stored[count] = Stored(values[row])
		count += valid.Bit(row)
	}
	return out[:len(out)+count*int(unsafe.Sizeof(stored[0]))]
}

func (c *Column) addStrings(values []vector.String, valid vector.Validity, from int) {
	if !c.tooManyDistinct {
		if c.dictionary == nil {
			c.beginDictionary()
		}
		from = c.dictionary.add(values, valid, from)
		if from < len(values) {
			c.dropDictionary()
		}
	}
	for row := from; row < len(values); row++ {
		if valid.Bit(row) == 1 {
			c.values = appendPlain(c.values, values[row].Bytes())
		}
	}
}

func (c *Column) dropDictionary() {
	c.values = c.dictionary.appendPlainValues(c.values)
	c.endDictionary()
	c.tooManyDistinct = true
}

// addValidity adds the levels of a column of scalars, whose bits are those of DuckDB's mask.
func (l *levels) addValidity(valid vector.Validity, from, to int) {
	if valid == nil {
		l.add(present)
		l.length += uint64(to - from - 1)
		return
	}
	if groups := to / 8; from == 0 && groups > 0 {
		l.endRun()
		l.runs = binary.AppendUvarint(l.runs, uint64(groups)<<1|1)
		l.runs = append(l.runs, unsafe.Slice((*byte)(unsafe.Pointer(&valid[0])), groups)...)
		from = 8 * groups
	}
	for row := from; row < to; row++ {
		l.add(byte(valid.Bit(row)))
	}
}
