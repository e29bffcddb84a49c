package parquet

import (
	"encoding/binary"
	"slices"
)

// The types of Thrift's compact protocol, in which Parquet writes its headers and footer.
const (
	thriftTrue   = 1
	thriftFalse  = 2
	thriftInt    = 5
	thriftLong   = 6
	thriftString = 8
	thriftList   = 9
	thriftStruct = 12
)

// value is an encoded Thrift value. The zero value is a field left out.
type value struct {
	kind  byte
	bytes []byte
}

// fields are a struct's values at their numbers.
type fields [13]value

func i32(n int) value   { return value{thriftInt, binary.AppendVarint(nil, int64(n))} }
func i64(n int64) value { return value{thriftLong, binary.AppendVarint(nil, n)} }

func boolean(is bool) value {
	if is {
		return value{kind: thriftTrue}
	}
	return value{kind: thriftFalse}
}

func text(s string) value {
	return value{thriftString, append(binary.AppendUvarint(nil, uint64(len(s))), s...)}
}

// list encodes a list. An empty one is declared as a list of structs.
func list(items ...value) value {
	const longList = 15
	encoded := []byte{thriftStruct}
	if len(items) > 0 {
		encoded[0] = byte(min(len(items), longList))<<4 | items[0].kind
	}
	if len(items) >= longList {
		encoded = binary.AppendUvarint(encoded, uint64(len(items)))
	}
	for _, item := range items {
		encoded = append(encoded, item.bytes...)
	}
	return value{thriftList, encoded}
}

func record(of fields) value {
	var encoded []byte
	last := 0
	for number, field := range of {
		if field.kind != 0 {
			encoded = append(append(encoded, byte(number-last)<<4|field.kind), field.bytes...)
			last = number
		}
	}
	return value{thriftStruct, append(encoded, 0)}
}

// encode undoes the decoding of a value of a footer. A field that was left out stays so.
func (d decoded) encode() value {
	switch d.kind {
	case thriftByte:
		return value{d.kind, []byte{byte(d.number)}}
	case thriftShort, thriftInt, thriftLong:
		return value{d.kind, binary.AppendVarint(nil, d.number)}
	case thriftString:
		return text(string(d.bytes))
	case thriftList, thriftSet:
		items := make([]value, len(d.items))
		for i, item := range d.items {
			items[i] = item.encode()
		}
		return value{d.kind, list(items...).bytes}
	case thriftStruct:
		return d.encodeFields()
	default:
		return value{d.kind, d.bytes}
	}
}

func (d decoded) encodeFields() value {
	const longestStep = 15
	var encoded []byte
	last := 0
	for _, item := range d.items {
		if step := item.id - last; step > 0 && step <= longestStep {
			encoded = append(encoded, byte(step)<<4|item.kind)
		} else {
			encoded = binary.AppendVarint(append(encoded, item.kind), int64(item.id))
		}
		encoded = append(encoded, item.encode().bytes...)
		last = item.id
	}
	return value{thriftStruct, append(encoded, 0)}
}

// set gives a field of a struct a value.
func (d *decoded) set(id int, to value) {
	in := input{rest: to.bytes}
	item := in.thrift(to.kind, 0)
	item.id = id
	at, found := slices.BinarySearchFunc(d.items, id, func(item decoded, id int) int { return item.id - id })
	if found {
		d.items[at] = item
	} else {
		d.items = slices.Insert(d.items, at, item)
	}
}

// at returns a field that a struct has, so that it can be changed.
func (d *decoded) at(id int) *decoded {
	return &d.items[slices.IndexFunc(d.items, func(item decoded) bool { return item.id == id })]
}
