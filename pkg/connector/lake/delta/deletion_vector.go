package delta

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/deletionvector"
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
	if vector.SizeInBytes < 0 || vector.SizeInBytes > maxFileBytes || vector.Cardinality > deletionvector.MaxRows {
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
	return deletionvector.Decode(content[:min(vector.SizeInBytes, int64(len(content)))], vector.Cardinality)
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
	content, err := deletionvector.Unframe(framed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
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
