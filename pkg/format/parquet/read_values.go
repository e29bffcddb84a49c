package parquet

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/millrace-etl/millrace/contracts"
)

func (v *Values) readDictionary(page []byte, count int) bool {
	if len(v.Definitions) > 0 || v.dictionarySize > 0 || count < 0 || count > len(page) || !v.readPlain(page, count) {
		return false
	}
	v.dictionarySize = count
	v.known = append(v.known[:0], v.Numbers...)
	v.knownHigh = append(v.knownHigh[:0], v.High...)
	v.Numbers = v.Numbers[:0]
	v.High = v.High[:0]
	return true
}

func (v *Values) readValues(page []byte, encoding, count int) (ok bool) {
	v.Count += count
	physical := v.node.physical
	firstEntry := len(v.Entries)
	switch {
	case count == 0:
		return true
	case encoding == plainDictionary || encoding == dictionaryIndexes:
		return v.readIndexes(page, count)
	case encoding == plain:
		ok = v.readPlain(page, count)
	case encoding == deltas && (physical == physicalInt32 || physical == physicalInt64):
		ok = v.readDeltas(page, count)
	case encoding == deltaLengths && physical == physicalBytes:
		ok = v.readDeltaLengths(page, count)
	case encoding == deltaPrefixes && physical == physicalBytes && v.textMayMove:
		ok = v.readDeltaPrefixes(page, count)
	case encoding == splitBytes && physical != physicalBytes && physical != physicalBoolean:
		ok = v.readSplit(page, count)
	case encoding == runLengths && physical == physicalBoolean:
		ok = v.readBoolRuns(page, count)
	}
	if v.dictionarySize > 0 { // the writer has given up on its dictionary
		for entry := firstEntry; entry < len(v.Entries); entry++ {
			v.Indexes = append(v.Indexes, uint32(entry))
		}
	}
	return ok
}

func (v *Values) readIndexes(page []byte, count int) bool {
	const widest = 32
	if len(page) == 0 || page[0] > widest {
		return false
	}
	var indexes []uint32
	if v.node.physical == physicalBytes {
		v.Indexes, indexes = extend(v.Indexes, count)
	} else {
		v.numbering, indexes = extend(v.numbering[:0], count)
	}
	if !decodeRuns(indexes, page[1:], int(page[0])) || int(slices.Max(indexes)) >= v.dictionarySize {
		return false
	}
	if v.node.physical != physicalBytes {
		v.Numbers = appendIndexed(v.Numbers, v.known, indexes)
	}
	if v.node.physical == physicalFixed {
		v.High = appendIndexed(v.High, v.knownHigh, indexes)
	}
	return true
}

func appendIndexed(numbers, known []int64, indexes []uint32) []int64 {
	numbers, added := extend(numbers, len(indexes))
	for i, index := range indexes {
		added[i] = known[index]
	}
	return numbers
}

// valueBytes is the size of a number that is not a boolean.
func (n *Node) valueBytes() int {
	switch n.physical {
	case physicalInt32, physicalFloat:
		return 4
	case physicalFixed:
		return n.length
	default:
		return 8
	}
}

func (v *Values) readPlain(page []byte, count int) bool {
	physical := v.node.physical
	if physical == physicalBytes {
		return v.readPlainText(page, count)
	}
	size := v.node.valueBytes()
	needed := count * size
	if physical == physicalBoolean {
		needed = (count + 7) / 8
	}
	if len(page) < needed {
		return false
	}
	var added []int64
	v.Numbers, added = extend(v.Numbers, count)
	switch {
	case physical == physicalBoolean:
		unpack(added, page, 1)
	case physical == physicalFixed:
		for i := range added {
			var wide [wideBytes]byte
			number := page[i*size:][:size]
			fill(wide[:wideBytes-size], byte(int8(number[0])>>7))
			copy(wide[wideBytes-size:], number)
			v.High = append(v.High, int64(binary.BigEndian.Uint64(wide[:])))
			added[i] = int64(binary.BigEndian.Uint64(wide[8:]))
		}
	case size == 4:
		for i := range added {
			added[i] = int64(int32(binary.LittleEndian.Uint32(page[4*i:])))
		}
	default:
		for i := range added {
			added[i] = int64(binary.LittleEndian.Uint64(page[8*i:]))
		}
	}
	return true
}

// offsetOf returns where a part of Text starts.
func (v *Values) offsetOf(part []byte) int { return cap(v.Text) - cap(part) }

func (v *Values) readPlainText(page []byte, count int) bool {
	if count > len(page)/lengthBytes {
		return false
	}
	var added []Span
	v.Entries, added = extend(v.Entries, count)
	base := v.offsetOf(page)
	at := 0
	allLengths := 0
	for i := range added {
		if at+lengthBytes > len(page) {
			return false
		}
		length := int(binary.LittleEndian.Uint32(page[at:]))
		allLengths |= length
		at += lengthBytes + length
		added[i] = Span{Start: uint32(base + at - length), End: uint32(base + at)}
	}
	if at > len(page) {
		return false
	}
	// Short lengths are ASCII, so the page is valid exactly if each value is.
	if allLengths < utf8.RuneSelf && v.node.Type.Kind == contracts.String {
		return fastutf8.Valid(page[:at])
	}
	return v.areValid(added)
}

func (v *Values) areValid(entries []Span) bool {
	isInvalid := func(entry Span) bool { return !utf8.Valid(v.Text[entry.Start:entry.End]) }
	return v.node.Type.Kind != contracts.String || !slices.ContainsFunc(entries, isInvalid)
}

func (v *Values) readDeltas(page []byte, count int) bool {
	var added []int64
	v.Numbers, added = extend(v.Numbers, count)
	in := input{rest: page}
	decodeDeltas(added, &in)
	if v.node.physical == physicalInt32 { // sums wrap at 32 bits
		for i, number := range added {
			added[i] = int64(int32(number))
		}
	}
	return !in.broken
}

func (v *Values) readDeltaLengths(page []byte, count int) bool {
	v.lengths, _ = extend(v.lengths[:0], count)
	in := input{rest: page}
	decodeDeltas(v.lengths, &in)
	var added []Span
	v.Entries, added = extend(v.Entries, count)
	at := uint32(v.offsetOf(in.rest))
	for i, length := range v.lengths {
		text := in.take(int(int32(length)))
		added[i] = Span{Start: at, End: at + uint32(len(text))}
		at = added[i].End
	}
	return !in.broken && v.areValid(added)
}

// readDeltaPrefixes reads values that each start with some bytes of the one before.
func (v *Values) readDeltaPrefixes(page []byte, count int) bool {
	v.prefixes, _ = extend(v.prefixes[:0], count)
	v.lengths, _ = extend(v.lengths[:0], count)
	in := input{rest: page}
	decodeDeltas(v.prefixes, &in)
	decodeDeltas(v.lengths, &in)
	var added []Span
	v.Entries, added = extend(v.Entries, count)
	var previous []byte
	for i := range added {
		shared := int(int32(v.prefixes[i]))
		own := in.take(int(int32(v.lengths[i])))
		if in.broken || shared < 0 || shared > len(previous) || shared+len(own) > maxColumnBytes-len(v.Text) {
			return false
		}
		var value []byte
		v.Text, value = extend(v.Text, shared+len(own))
		copy(value, previous[:shared])
		copy(value[shared:], own)
		added[i] = Span{Start: uint32(len(v.Text) - len(value)), End: uint32(len(v.Text))}
		previous = value
	}
	return v.areValid(added)
}

func (v *Values) readSplit(page []byte, count int) bool {
	size := v.node.valueBytes()
	if len(page) != count*size {
		return false
	}
	v.joined, _ = extend(v.joined[:0], len(page))
	for stream := range size {
		for i, b := range page[stream*count:][:count] {
			v.joined[i*size+stream] = b
		}
	}
	return v.readPlain(v.joined, count)
}

func (v *Values) readBoolRuns(page []byte, count int) bool {
	var added []int64
	v.Numbers, added = extend(v.Numbers, count)
	in := input{rest: page}
	return decodeRuns(added, in.sized(), 1)
}
