package chunk

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/millrace-etl/millrace/contracts"
)

// Parquet's definition levels: how much of the path to a value is there.
const (
	absent      = 0
	present     = 1 // a scalar, or an array with no elements
	nullElement = 2
	element     = 3
)

// sliceBytes is the memory that a byte string takes besides its content.
const sliceBytes = 24

// Column gathers one column's values. Each row takes one call, of the method that suits the column's
// type, or Array and then one call for each element.
type Column struct {
	scalar contracts.Type // the column's type, or that of its elements
	array  bool
	held   *int // the bytes in all of the writer's columns

	definitions, repetitions []int16
	elements                 int  // of the current array that are still to come
	started                  bool // it has had its first

	bools   []bool
	ints    []int32
	longs   []int64
	floats  []float32
	doubles []float64
	content []byte
	strings []parquet.ByteArray
	wide    []parquet.FixedLenByteArray
}

// Type is the type of the column's values, or of their elements if they are arrays.
func (c *Column) Type() contracts.Type { return c.scalar }

func (c *Column) note(scalarLevel, elementLevel int16, bytes int) {
	*c.held += 2 + bytes
	if !c.array {
		c.definitions = append(c.definitions, scalarLevel)
		return
	}
	var repetition int16
	if c.elements > 0 {
		if c.started {
			repetition = 1
		}
		scalarLevel, c.elements, c.started = elementLevel, c.elements-1, true
	}
	c.definitions, c.repetitions = append(c.definitions, scalarLevel), append(c.repetitions, repetition)
}

// Null adds NULL.
func (c *Column) Null() { c.note(absent, nullElement, 0) }

// Array starts an array of that many elements.
func (c *Column) Array(length int) {
	if c.elements, c.started = length, false; length == 0 {
		c.note(present, present, 0)
	}
}

// Bool adds a boolean.
func (c *Column) Bool(value bool) {
	c.note(present, element, 1)
	c.bools = append(c.bools, value)
}

// Int adds a tinyint, smallint or int, or a date as days since 1970.
func (c *Column) Int(value int32) {
	c.note(present, element, 4)
	c.ints = append(c.ints, value)
}

// Long adds a bigint, or a timestamp as microseconds since 1970.
func (c *Column) Long(value int64) {
	c.note(present, element, 8)
	c.longs = append(c.longs, value)
}

// Float adds a float.
func (c *Column) Float(value float32) {
	c.note(present, element, 4)
	c.floats = append(c.floats, value)
}

// Double adds a double.
func (c *Column) Double(value float64) {
	c.note(present, element, 8)
	c.doubles = append(c.doubles, value)
}

// Bytes adds a copy of a string or a binary value.
func (c *Column) Bytes(value []byte) error {
	if c.scalar.Kind == contracts.String && !utf8.Valid(value) {
		return fmt.Errorf("the value %.60q is not valid UTF-8", value)
	}
	if len(value) > maxValue {
		return errors.New("a value is larger than the limit of 1 GiB")
	}
	c.note(present, element, sliceBytes+len(value))
	c.strings = append(c.strings, c.copyOf(value))
	return nil
}

func (c *Column) copyOf(value []byte) []byte {
	c.content = append(c.content, value...)
	return c.content[len(c.content)-len(value):]
}

func (c *Column) reset() {
	clear(c.strings) // or they would keep outgrown buffers alive
	c.definitions, c.repetitions, c.content = c.definitions[:0], c.repetitions[:0], c.content[:0]
	c.bools, c.ints, c.longs, c.floats, c.doubles = c.bools[:0], c.ints[:0], c.longs[:0], c.floats[:0], c.doubles[:0]
	c.strings, c.wide = c.strings[:0], c.wide[:0]
}
