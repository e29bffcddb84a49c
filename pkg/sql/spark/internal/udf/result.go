package udf

import (
	"slices"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// Strings are copied into slabs of the vector's own heap, which start small and grow to maxSlab. A slab is got by
// having DuckDB store that much of blank.
const minSlab, maxSlab = 256, 32 << 10

var blank [maxSlab]byte

// output is a vector to write, whose values start as NULL.
type output struct {
	layout
	sparkType      contracts.Type
	handle         mapping.Vector
	data, validity unsafe.Pointer
	capacity       int
	fields         []*output // of a struct
	items          *output   // of a list or a map
	used           int       // how many of the items are taken
	slab           []byte    // what is left of the last one
	slabSize       int
}

func newOutput(handle mapping.Vector, t contracts.Type, capacity int) *output {
	out := &output{layout: layoutOf(handle), sparkType: t, handle: handle}
	for i, field := range t.Fields {
		out.fields = append(out.fields, newOutput(mapping.StructVectorGetChild(handle, mapping.IdxT(i)), field.Type, 0))
	}
	if t.Elem != nil {
		item := *t.Elem
		if t.Key != nil {
			item = contracts.StructOf(contracts.Column{Type: *t.Key}, contracts.Column{Type: item})
		}
		out.items = newOutput(mapping.ListVectorGetChild(handle), item, 0)
	}
	out.extend(capacity)
	return out
}

// extend takes in the room that DuckDB has made, which may have moved the vector, and fills it with NULL.
func (o *output) extend(capacity int) {
	if capacity == 0 {
		return
	}
	mapping.VectorEnsureValidityWritable(o.handle)
	o.validity = mapping.VectorGetValidity(o.handle)
	clear(unsafe.Slice((*uint64)(o.validity), (capacity+63)/64)[(o.capacity+63)/64:])
	if o.width > 0 {
		o.data = mapping.VectorGetData(o.handle)
		clear(unsafe.Slice((*byte)(o.data), capacity*o.width)[o.capacity*o.width:])
	}
	o.capacity = capacity
	for _, field := range o.fields {
		field.extend(capacity)
	}
}

// finish tells DuckDB how many items each list vector has.
func (o *output) finish() {
	for _, field := range o.fields {
		field.finish()
	}
	if o.items != nil {
		mapping.ListVectorSetSize(o.handle, mapping.IdxT(o.used))
		o.items.finish()
	}
}

// Result is the place of a value that a function returns, or of a part of one. Its methods must suit its type.
type Result struct {
	*output
	index int
}

// Type is the type of the value, which must not be changed.
func (r Result) Type() *contracts.Type { return &r.sparkType }

// Bits is the width of a number.
func (r Result) Bits() int { return 8 * r.width }

func (r Result) markValid() { *at[uint64](r.validity, r.index>>6) |= 1 << (r.index & 63) }

// SetNull undoes what has been set.
func (r Result) SetNull() {
	*at[uint64](r.validity, r.index>>6) &^= 1 << (r.index & 63)
	for i := range r.fields {
		r.Field(i).SetNull()
	}
}

// SetBool sets a boolean.
func (r Result) SetBool(b bool) {
	*at[bool](r.data, r.index) = b
	r.markValid()
}

// SetInt sets an integer, the digits of a decimal, or the days or microseconds of a time. They must fit.
func (r Result) SetInt(n int64) {
	switch r.width {
	case 8:
		*at[int64](r.data, r.index) = n
	case 4:
		*at[int32](r.data, r.index) = int32(n)
	case 2:
		*at[int16](r.data, r.index) = int16(n)
	case 1:
		*at[int8](r.data, r.index) = int8(n)
	default:
		*at[vector.Huge](r.data, r.index) = vector.Huge{Low: uint64(n), High: uint64(n >> 63)}
	}
	r.markValid()
}

// SetHuge sets the digits of a decimal, which must fit.
func (r Result) SetHuge(n vector.Huge) {
	if r.width < 16 {
		r.SetInt(int64(n.Low))
		return
	}
	*at[vector.Huge](r.data, r.index) = n
	r.markValid()
}

// SetFloat sets a float or a double.
func (r Result) SetFloat(x float64) {
	if r.width == 4 {
		*at[float32](r.data, r.index) = float32(x)
	} else {
		*at[float64](r.data, r.index) = x
	}
	r.markValid()
}

// SetInterval sets a calendar interval.
func (r Result) SetInterval(span Interval) {
	*at[Interval](r.data, r.index) = span
	r.markValid()
}

// SetText sets a string, which must be valid UTF-8.
func (r Result) SetText(text string) { r.SetBytes(unsafe.Slice(unsafe.StringData(text), len(text))) }

// SetBytes sets binary, or a string from valid UTF-8.
func (r Result) SetBytes(data []byte) {
	r.markValid()
	place := at[vector.String](r.data, r.index)
	switch {
	case len(data) <= vector.Padding: // it lies in the vector itself
		var padded [vector.Padding]byte
		copy(padded[:], data)
		*place = vector.Refer(padded[:], len(data))
		return
	case len(data) > maxSlab/8: // the copy keeps every caller's bytes from escaping to the heap
		mapping.VectorAssignStringElementLen(r.handle, mapping.IdxT(r.index), slices.Clone(data))
		return
	case len(data) > len(r.slab):
		r.slabSize = min(max(2*r.slabSize, minSlab, len(data)), maxSlab)
		mapping.VectorAssignStringElementLen(r.handle, mapping.IdxT(r.index), blank[:r.slabSize])
		r.slab = place.Bytes()
	}
	copy(r.slab, data)
	*place = vector.Refer(r.slab, len(data))
	r.slab = r.slab[len(data):]
}

// SetCopy sets a string, an integer or a date from a value of the same type.
func (r Result) SetCopy(v Value) {
	switch {
	case v.IsNull():
	case v.IsText():
		r.SetBytes(v.Bytes())
	default:
		r.SetInt(v.Int())
	}
}

// SetStruct sets a struct whose fields are NULL, until Field sets them.
func (r Result) SetStruct() {
	r.SetNull()
	r.markValid()
}

// Field is a field of a struct, or the key (0) or the value (1) of an entry of a map.
func (r Result) Field(position int) Result { return Result{r.fields[position], r.index} }

// SetList sets an array or a map with so many items, which are NULL until they are set.
func (r Result) SetList(length int) List {
	list := List{r.items, r.used}
	r.used += length
	if r.used > r.items.capacity {
		capacity := max(2*r.items.capacity, (r.used+63)/64*64) // whole words of the validity mask
		// DuckDB keeps only the items that the size covers when it moves them.
		mapping.ListVectorSetSize(r.handle, mapping.IdxT(list.offset))
		if mapping.ListVectorReserve(r.handle, mapping.IdxT(capacity)) != mapping.StateSuccess {
			panic("DuckDB has no room for an array")
		}
		r.items.extend(capacity)
	}
	*at[listEntry](r.data, r.index) = listEntry{list.offset, length}
	r.markValid()
	return list
}

// SetTexts sets an array of strings.
func (r Result) SetTexts(texts []string) {
	list := r.SetList(len(texts))
	for i, text := range texts {
		list.Item(i).SetText(text)
	}
}

// List is the items of an array, or the entries of a map, in a result.
type List struct {
	items  *output
	offset int
}

// Item is the item at a position, counted from 0.
func (l List) Item(position int) Result { return Result{l.items, l.offset + position} }
