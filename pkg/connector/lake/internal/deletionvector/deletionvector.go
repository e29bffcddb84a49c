// Package deletionvector reads the bitmaps of a file's deleted rows, which Delta and Iceberg store alike.
package deletionvector

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/RoaringBitmap/roaring/v2"
)

// MaxRows is the most rows that one vector may delete.
const MaxRows = 100_000_000

// Unframe checks and removes the size before a stored vector and the checksum after it.
func Unframe(framed []byte) ([]byte, error) {
	const word = 4
	if len(framed) >= 2*word {
		content, checksum := framed[word:len(framed)-word], framed[len(framed)-word:]
		if int(binary.BigEndian.Uint32(framed)) == len(content) &&
			binary.BigEndian.Uint32(checksum) == crc32.ChecksumIEEE(content) {
			return content, nil
		}
	}
	return nil, errors.New("it does not match its size or its checksum; restore it from a backup")
}

// A vector is a list of Roaring bitmaps, each for the rows whose upper 32 bits are the same. In the portable form each
// has those bits before it. In the native form, which the example in Delta's protocol has, they are its index,
// and it has its size before it.
const (
	portableMagic = "\xd1\xd3\x39\x64"
	nativeMagic   = "\x64\x39\xd3\xd0"
)

var errNoBitmap = errors.New("it is no valid bitmap; restore it from a backup")

// Decode returns the positions in a vector, in ascending order. The cardinality is how many the log says there are.
func Decode(content []byte, cardinality int64) (positions []int64, err error) {
	if cardinality > MaxRows {
		return nil, fmt.Errorf("it has %d rows, and the limit is 100 million", cardinality)
	}
	var count uint64
	isPortable := bytes.HasPrefix(content, []byte(portableMagic)) && len(content) >= 12
	switch {
	case isPortable:
		count = binary.LittleEndian.Uint64(content[4:])
		content = content[12:]
	case bytes.HasPrefix(content, []byte(nativeMagic)) && len(content) >= 8:
		count = uint64(binary.BigEndian.Uint32(content[4:]))
		content = content[8:]
	default:
		return nil, errNoBitmap
	}
	rest := bytes.NewReader(content)
	for index := range count {
		var header [4]byte
		if _, err := io.ReadFull(rest, header[:]); err != nil {
			return nil, errNoBitmap
		}
		high := int64(index)
		if isPortable {
			high = int64(binary.LittleEndian.Uint32(header[:]))
		}
		if positions, err = appendBitmap(positions, rest, high<<32, cardinality); err != nil {
			return nil, err
		}
	}
	if int64(len(positions)) != cardinality {
		return nil, fmt.Errorf("it has %d rows, and the log says %d", len(positions), cardinality)
	}
	return positions, nil
}

func appendBitmap(positions []int64, from io.Reader, first, most int64) ([]int64, error) {
	bitmap := roaring.New()
	if _, err := bitmap.ReadFrom(from); err != nil {
		return nil, errNoBitmap
	}
	// Bitmap.Validate also refuses valid bitmaps that are not as small as they could be, so the order is checked here.
	// Iterate is the one way through a bitmap that bears an empty container.
	for low := range bitmap.Iterate {
		position := first + int64(low)
		if position < 0 || len(positions) > 0 && position <= positions[len(positions)-1] {
			return nil, errNoBitmap
		}
		if int64(len(positions)) >= most {
			return nil, fmt.Errorf("it has more than the %d rows that the log says", most)
		}
		positions = append(positions, position)
	}
	return positions, nil
}
