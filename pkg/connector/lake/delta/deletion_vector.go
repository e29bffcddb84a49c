package delta

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"net/url"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// These are the storage types of a deletion vector.
const (
	inlineVector   = "i"
	relativeVector = "u"
	absoluteVector = "p"
)

func (s *snapshot) Deleted(ctx context.Context, file tablelog.File) (tablelog.Deleted, error) {
	added, _ := file.Entry.(*addFile)
	if added == nil || added.DeletionVector == nil {
		return tablelog.Deleted{}, nil
	}
	positions, err := s.log.readVector(ctx, added.DeletionVector)
	if err == nil && len(positions) > 0 && file.Rows != tablelog.Unknown && positions[len(positions)-1] >= file.Rows {
		err = fmt.Errorf("it deletes row %d of %d", positions[len(positions)-1], file.Rows)
	}
	if err != nil {
		return tablelog.Deleted{}, s.log.explain(fmt.Errorf("the deletion vector of %s: %w", file.Location, err))
	}
	return tablelog.Deleted{Positions: positions}, nil
}

func (l *deltaLog) readVector(ctx context.Context, vector *deletionVector) ([]int64, error) {
	if vector.SizeInBytes < 0 || vector.SizeInBytes > maxFileBytes || vector.Cardinality > maxDeletedRows {
		return nil, fmt.Errorf("it has %d bytes and %d rows, and the limits are 1 GiB and 100 million",
			vector.SizeInBytes, vector.Cardinality)
	}
	var content []byte
	var err error
	if vector.StorageType == inlineVector {
		content, err = decodeZ85(vector.PathOrInlineDV)
	} else {
		content, err = l.readStoredVector(ctx, vector)
	}
	if err != nil {
		return nil, err
	}
	return decodePositions(content[:min(vector.SizeInBytes, int64(len(content)))], vector.Cardinality)
}

// locateVector returns the location of a vector that is not inline.
func (l *deltaLog) locateVector(vector *deletionVector) (string, error) {
	const idLength = 20
	text := vector.PathOrInlineDV
	switch {
	case vector.StorageType == absoluteVector:
		return l.resolve(text)
	case vector.StorageType != relativeVector || len(text) < idLength:
		return "", fmt.Errorf("%.100q names no deletion vector", vector.id())
	}
	id, err := decodeZ85(text[len(text)-idLength:])
	if err != nil {
		return "", err
	}
	folder := url.PathEscape(text[:len(text)-idLength])
	return l.resolve("./" + folder + "/deletion_vector_" + uuid.UUID(id).String() + ".bin")
}

func (l *deltaLog) readStoredVector(ctx context.Context, vector *deletionVector) ([]byte, error) {
	location, err := l.locateVector(vector)
	if err != nil {
		return nil, err
	}
	place := l.folder
	if below, isInside := catalog.Within(location, l.location); isInside {
		place.Key = place.Folder() + below
	} else if place, err = l.reach(location); err != nil {
		return nil, err
	}
	file, err := place.Store.Stat(ctx, place.Key)
	if err != nil {
		return nil, err
	}
	// The file starts with the version of its format, so no vector lies at 0. Each has its size before it, and its
	// checksum after it.
	const word = 4
	offset := int64(1)
	if vector.Offset != nil {
		offset = max(*vector.Offset, offset)
	}
	length := word + vector.SizeInBytes + word
	if offset > file.Size-length {
		return nil, fmt.Errorf("%s is too short; restore it from a backup", location)
	}
	framed, err := readRange(ctx, place.Store, file, offset, length)
	if err != nil {
		return nil, err
	}
	content := framed[word : length-word]
	if int64(binary.BigEndian.Uint32(framed)) != vector.SizeInBytes ||
		binary.BigEndian.Uint32(framed[length-word:]) != crc32.ChecksumIEEE(content) {
		return nil, fmt.Errorf("%s does not match its size or its checksum; restore it from a backup", location)
	}
	return content, nil
}

const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

var errNotZ85 = errors.New("it is not in the encoding Z85")

func decodeZ85(text string) (decoded []byte, err error) {
	const groupLength = 5
	if len(text)%groupLength != 0 {
		return nil, errNotZ85
	}
	for ; text != ""; text = text[groupLength:] {
		var group int64
		for i := range groupLength {
			digit := strings.IndexByte(z85Digits, text[i])
			group = group*int64(len(z85Digits)) + int64(digit)
			if digit < 0 || group > math.MaxUint32 {
				return nil, errNotZ85
			}
		}
		decoded = binary.BigEndian.AppendUint32(decoded, uint32(group))
	}
	return decoded, nil
}

// A vector is a list of Roaring bitmaps, each for the rows whose upper 32 bits are the same. In the portable form each
// has those bits before it. In the native form, which the protocol's own example has, they are its index, and it has
// its size before it.
const (
	portableMagic = "\xd1\xd3\x39\x64"
	nativeMagic   = "\x64\x39\xd3\xd0"
)

var errNoBitmap = errors.New("it is no valid bitmap; restore it from a backup")

func decodePositions(content []byte, cardinality int64) (positions []int64, err error) {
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
	for low := range roaring.Values(bitmap) {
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
