package parquet

import "encoding/binary"

// The other types of Thrift's compact protocol, which only a reader meets.
const (
	thriftByte   = 3
	thriftShort  = 4
	thriftDouble = 7
	thriftSet    = 10

	maxThriftDepth = 32
)

// input is bytes that are being decoded. A read past their end marks it as broken and gives zeros, so that a decoder
// needs to look for a failure only once.
type input struct {
	rest   []byte
	broken bool
}

func (in *input) fail() { *in = input{broken: true} }

// take returns the next bytes, or nil if there are fewer.
func (in *input) take(count int) []byte {
	if count < 0 || count > len(in.rest) {
		in.fail()
		return nil
	}
	taken := in.rest[:count]
	in.rest = in.rest[count:]
	return taken
}

func (in *input) byte() byte {
	if taken := in.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (in *input) unsigned() uint64 {
	number, size := binary.Uvarint(in.rest)
	if size <= 0 {
		in.fail()
		return 0
	}
	in.rest = in.rest[size:]
	return number
}

func (in *input) signed() int64 {
	number := in.unsigned()
	return int64(number>>1) ^ -int64(number&1)
}

// sized returns the bytes that follow a length of four bytes.
func (in *input) sized() []byte {
	if length := in.take(lengthBytes); length != nil {
		return in.take(int(binary.LittleEndian.Uint32(length)))
	}
	return nil
}

// decoded is a Thrift value that has been read. The zero value is a field that was left out.
type decoded struct {
	kind   byte
	id     int // of a struct's field
	number int64
	bytes  []byte
	items  []decoded // of a list, or the fields of a struct
}

func (d decoded) isSet() bool { return d.kind != 0 }

func (d decoded) field(id int) decoded {
	for _, item := range d.items {
		if item.id == id {
			return item
		}
	}
	return decoded{}
}

func (d decoded) int(id int) int { return int(d.field(id).number) }

func (in *input) thrift(kind byte, depth int) decoded {
	d := decoded{kind: kind}
	if depth > maxThriftDepth {
		in.fail()
		return d
	}
	switch kind {
	case thriftTrue, thriftFalse:
	case thriftByte:
		d.number = int64(int8(in.byte()))
	case thriftShort, thriftInt, thriftLong:
		d.number = in.signed()
	case thriftDouble:
		d.bytes = in.take(8)
	case thriftString:
		d.bytes = in.take(int(in.unsigned()))
	case thriftList, thriftSet:
		d.items = in.thriftItems(depth)
	case thriftStruct:
		d.items = in.thriftFields(depth)
	default:
		in.fail()
	}
	return d
}

func (in *input) thriftItems(depth int) (items []decoded) {
	const longList = 15
	header := in.byte()
	count := uint64(header >> 4)
	if count == longList {
		count = in.unsigned()
	}
	kind := header & 15
	if kind == thriftTrue || kind == thriftFalse { // in a list, each takes a byte
		kind = thriftByte
	}
	for ; count > 0 && !in.broken; count-- {
		items = append(items, in.thrift(kind, depth+1))
	}
	return items
}

func (in *input) thriftFields(depth int) []decoded {
	var room [16]decoded
	found := room[:0]
	id := 0
	for header := in.byte(); header != 0; header = in.byte() {
		id += int(header >> 4)
		if header>>4 == 0 {
			id = int(in.signed())
		}
		item := in.thrift(header&15, depth+1)
		item.id = id
		found = append(found, item)
	}
	return append([]decoded(nil), found...)
}
