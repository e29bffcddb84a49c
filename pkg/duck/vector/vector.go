// Package vector passes columns to and from DuckDB in its own memory layout, so that no value is boxed
// and none crosses cgo alone.
package vector

import (
	"encoding/binary"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// Size is the most rows that a vector holds.
const Size = 2048

// Vector is some rows of one column. It is valid only during the call that it is passed to.
type Vector struct {
	handle mapping.Vector
	data   unsafe.Pointer // once Values has been called
	nulls  Validity       // once SetNull has been called
}

// Of is the vector that DuckDB has handed to a function.
func Of(handle mapping.Vector) *Vector { return &Vector{handle: handle} }

// Value is how DuckDB stores a scalar.
type Value interface {
	int8 | int16 | int32 | int64 | float32 | float64 | Huge | String | List
}

// Huge is a decimal of more than 18 digits.
type Huge struct{ Low, High uint64 }

// List is an array or a map: a run of the rows of the vector that Items returns.
type List struct{ Offset, Length int }

// Items returns the items of all the lists in a vector, and their number.
func (v *Vector) Items() (items *Vector, rows int) {
	return &Vector{handle: mapping.ListVectorGetChild(v.handle)}, int(mapping.ListVectorGetSize(v.handle))
}

// Field returns a field of a struct, or the key (0) or the value (1) of the items of a map.
func (v *Vector) Field(position int) *Vector {
	return &Vector{handle: mapping.StructVectorGetChild(v.handle, mapping.IdxT(position))}
}

// Values returns the first rows of a vector, whose type must be stored as T. The values of NULL rows are undefined.
func Values[T Value](v *Vector, rows int) []T {
	if v.data == nil {
		v.data = mapping.VectorGetData(v.handle)
	}
	return unsafe.Slice((*T)(v.data), rows)
}

// Validity has a bit for each row, which is 0 for NULL. A nil one has no NULLs.
type Validity []uint64

// Bit is 1 if the row has a value.
func (v Validity) Bit(row int) int {
	if v == nil {
		return 1
	}
	return int(v[row>>6] >> (row & 63) & 1)
}

// Validity says which rows have values.
func (v *Vector) Validity() Validity { return v.ValidityOf(Size) }

// ValidityOf is Validity for a vector of so many rows, as the items of lists may be more than Size.
func (v *Vector) ValidityOf(rows int) Validity {
	if mask := mapping.VectorGetValidity(v.handle); mask != nil {
		return unsafe.Slice((*uint64)(mask), (rows+63)/64)
	}
	return nil
}

// SetNull makes a row NULL.
func (v *Vector) SetNull(row int) {
	if v.nulls == nil {
		mapping.VectorEnsureValidityWritable(v.handle)
		v.nulls = v.Validity()
	}
	v.nulls[row>>6] &^= 1 << (row & 63)
}

// SetString gives a row a copy of text.
func (v *Vector) SetString(row int, text []byte) {
	mapping.VectorAssignStringElementLen(v.handle, mapping.IdxT(row), text)
}

// String is DuckDB's string_t: the length and the first four bytes, and then either the next eight bytes, padded
// with zeros, or, for a string of over 12 bytes, the address of its text.
type String struct{ head, rest uint64 }

const (
	// Inline is the most bytes that a String holds in itself.
	Inline = 12
	// Padding is how many bytes Refer may look at.
	Padding = Inline
)

// kept holds, by length, a mask of the bytes that a string keeps in its two words. The last is for long strings.
var kept = func() (masks [16]String) {
	for n := range Inline + 1 {
		masks[n] = String{head: (1<<(8*min(n, 4)) - 1) << 32, rest: 1<<(8*max(n-4, 0)) - 1}
	}
	masks[15].head = masks[Inline].head
	return masks
}()

// Refer makes a string of the first length bytes of text, which must have at least Padding bytes. A long string is
// not copied, so it must lie in a Text that stays unchanged for as long as DuckDB runs the query.
func Refer(text []byte, length int) String {
	head := uint64(binary.LittleEndian.Uint32(text))
	rest := binary.LittleEndian.Uint64(text[4:])
	outside := beyondInline(length)
	address := uintptr(unsafe.Pointer(unsafe.SliceData(text)))
	mask := &kept[(length|outside)&15]
	return String{head: uint64(length) | head<<32&mask.head, rest: rest&mask.rest | uint64(address&uintptr(outside))}
}

// beyondInline is all ones for a string too long to be inline, and else 0. It avoids an unpredictable branch.
func beyondInline(length int) int { return (Inline - length) >> 63 }

// Len is the number of bytes.
func (s *String) Len() int { return int(uint32(s.head)) }

func (s *String) start() unsafe.Pointer {
	outside := uintptr(beyondInline(s.Len()))
	address := uintptr(s.rest)&outside | (uintptr(unsafe.Pointer(s))+4)&^outside
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// Bytes returns the text of a string in a vector, without copying it.
func (s *String) Bytes() []byte { return unsafe.Slice((*byte)(s.start()), s.Len()) }

// Sketch is a quick fingerprint of a string: its length, its first 12 bytes and its last 8.
type Sketch struct{ Head, Middle, Tail uint64 }

// SketchedWhole is the length up to which strings with equal sketches are equal.
const SketchedWhole = Inline + 8

// Sketch returns the fingerprint of a string in a vector.
func (s *String) Sketch() Sketch {
	middle := unsafe.Add(s.start(), 4)
	beyond := s.Len() - Inline
	return Sketch{s.head, *(*uint64)(middle), *(*uint64)(unsafe.Add(middle, beyond&^(beyond>>63)))}
}

// InlineSketch is the Sketch of a string of at most Inline bytes. That of a longer one differs from all those in Head.
func (s *String) InlineSketch() Sketch { return Sketch{s.head, s.rest, s.rest} }

// Equal is == with one branch.
func (s Sketch) Equal(other Sketch) bool {
	return (s.Head^other.Head)|(s.Middle^other.Middle)|(s.Tail^other.Tail) == 0
}
