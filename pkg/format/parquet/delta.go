package parquet

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// This is the usual layout of Parquet's DELTA_BINARY_PACKED encoding.
const (
	blockValues = 128
	miniblocks  = 4
)

// appendDeltas encodes plain integers as their differences, each block's in as few bits as its widest needs.
func appendDeltas[T int32 | int64](page, plain []byte) []byte {
	size := int(unsafe.Sizeof(T(0)))
	values := unsafe.Slice((*T)(unsafe.Pointer(&plain[0])), len(plain)/size)
	page = binary.AppendUvarint(binary.AppendUvarint(page, blockValues), miniblocks)
	page = binary.AppendVarint(binary.AppendUvarint(page, uint64(len(values))), int64(values[0]))
	for at := 1; at < len(values); at += blockValues {
		var deltas [blockValues]T
		block := values[at-1 : min(at+blockValues, len(values))]
		count := len(block) - 1
		least := block[1] - block[0]
		for i := range count {
			deltas[i] = block[i+1] - block[i] // an overflow wraps, as it does in the reader
			least = min(least, deltas[i])
		}
		var above [blockValues]uint64
		var all uint64
		for i, delta := range deltas[:count] {
			above[i] = uint64(delta-least) & (1<<(8*size) - 1)
			all |= above[i]
		}
		const each = blockValues / miniblocks
		width := byte(bits.Len64(all))
		page = append(binary.AppendVarint(page, int64(least)), width, width, width, width)
		page = appendPacked(page, above[:(count+each-1)/each*each], uint(width))
	}
	return page
}

// appendPacked appends numbers of width bits each. Their count must be a multiple of 32.
func appendPacked(page []byte, numbers []uint64, width uint) []byte {
	var word uint64
	var used uint
	for _, number := range numbers {
		word |= number << (used & 63)
		used += width
		if used >= 64 {
			used -= 64
			page = binary.LittleEndian.AppendUint64(page, word)
			word = number >> (width - used)
		}
	}
	if used > 0 {
		page = binary.LittleEndian.AppendUint32(page, uint32(word))
	}
	return page
}
