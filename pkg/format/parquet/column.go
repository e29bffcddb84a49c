package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

// Parquet's definition levels: how much of the path to a value is there.
const (
	absent      = 0
	present     = 1 // a scalar, or an array with no elements
	nullElement = 2
	element     = 3
)

const maxValue = 1 << 30

// Column gathers one column's values, as they will be stored. Each row takes one call, of the method
// that suits the column's type, or Array and then one call for each element.
type Column struct {
	scalar   contracts.Type // the column's type, or that of its elements
	physical physicalType   // how Parquet stores scalar
	array    bool
	required bool // it has no definition levels
	fixed    bool // its binary values have one length, and are stored without it
	held     *int // an estimate of the bytes in all of the writer's columns

	buffers
	definitions, repetitions levels
	count, bools             int
	present                  int  // of count, those that are values; kept only by CopyGroup
	elements                 int  // of the current array that are still to come
	repetition               byte // of the next of them

	// Strings go to dictionary instead of values, until too many of them are distinct.
	dictionary      *dictionary
	tooManyDistinct bool
	// These are room for Bytes to give its value the form that dictionary takes.
	single [1]vector.String
	padded [vector.Padding]byte
}

// Type is the type of the column's values, or of their elements if they are arrays.
func (c *Column) Type() contracts.Type { return c.scalar }

// note counts a value of so many bytes, and records its definition and repetition levels.
func (c *Column) note(level, levelInArray byte, bytes int) {
	*c.held += 1 + bytes
	c.count++
	if c.elements > 0 {
		c.repetitions.add(c.repetition)
		level = levelInArray
		c.elements--
		c.repetition = 1
	} else if c.array {
		c.repetitions.add(0)
	}
	c.definitions.add(level)
}

// Null adds NULL.
func (c *Column) Null() { c.note(absent, nullElement, 0) }

// Array starts an array of that many elements.
func (c *Column) Array(length int) {
	c.elements = length
	c.repetition = 0
	if length == 0 {
		c.note(present, present, 0)
	}
}

// Bool adds a boolean.
func (c *Column) Bool(value bool) {
	c.note(present, element, 0)
	c.appendBool(value)
}

func (c *Column) appendBool(value bool) {
	if c.bools%8 == 0 {
		c.values = append(c.values, 0)
	}
	if value {
		c.values[c.bools/8] |= 1 << (c.bools % 8)
	}
	c.bools++
}

// Int adds a tinyint, smallint or int, or a date as days since 1970.
func (c *Column) Int(value int32) {
	c.note(present, element, 4)
	c.values = binary.LittleEndian.AppendUint32(c.values, uint32(value))
}

// Long adds a bigint, or a timestamp as microseconds since 1970.
func (c *Column) Long(value int64) {
	c.note(present, element, 8)
	c.values = binary.LittleEndian.AppendUint64(c.values, uint64(value))
}

// Float adds a float.
func (c *Column) Float(value float32) { c.Int(int32(math.Float32bits(value))) }

// Double adds a double.
func (c *Column) Double(value float64) { c.Long(int64(math.Float64bits(value))) }

// Bytes adds a string or a binary value.
func (c *Column) Bytes(value []byte) error {
	if c.scalar.Kind == contracts.String && !utf8.Valid(value) {
		return fmt.Errorf("the value %.60q is not valid UTF-8", excerpt.Text(value))
	}
	if len(value) > maxValue {
		return errors.New("a value is larger than the limit of 1 GiB")
	}
	c.note(present, element, 4+len(value))
	if c.tooManyDistinct {
		c.values = appendPlain(c.values, value)
		return nil
	}
	padded := value
	if len(value) < vector.Padding {
		padded = c.padded[:]
		copy(padded, value)
	}
	c.single[0] = vector.Refer(padded, len(value))
	c.addStrings(c.single[:], nil, 0)
	runtime.KeepAlive(value) // The string holds its address only as a number.
	return nil
}

// reset empties the column, after a group of so many bytes. It drops a buffer that is far larger than the column's
// share of a full group, so that memory does not add up over columns that are large at different times.
func (c *Column) reset(groupBytes, fullGroupBytes int) {
	share := len(c.values) * max(fullGroupBytes/max(groupBytes, 1), 1)
	if cap(c.values) > 4*share {
		c.values = nil
	}
	c.values = c.values[:0]
	c.count = 0
	c.present = 0
	c.bools = 0
}
