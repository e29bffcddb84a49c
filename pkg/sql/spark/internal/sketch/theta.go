package sketch

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/twmb/murmur3"
)

// The constants of Apache DataSketches' theta sketch, in whose compressed form Spark stores one.
const (
	thetaSeed     = 9001
	thetaSeedHash = "\xCC\x93"
	emptyTheta    = "\x01\x03\x03\x00\x00\x1E\x00\x00"
	singleTheta   = "\x01\x03\x03\x00\x00\x3A" + thetaSeedHash
)

// ErrNotTheta marks bytes that are not a theta sketch as Spark writes one.
var ErrNotTheta = errors.New("the bytes are not a theta sketch")

// Theta is a sample of a set: the hashes of its values that are below a threshold.
type Theta struct {
	threshold uint64
	hashes    []uint64 // in ascending order
}

// AppendThetaHash adds the hash of a value, given as its bytes. DataSketches skips an empty value.
func AppendThetaHash(hashes []uint64, value []byte) []uint64 {
	if len(value) == 0 {
		return hashes
	}
	hash, _ := murmur3.SeedSum128(thetaSeed, thetaSeed, value)
	return append(hashes, hash>>1)
}

// ThetaOf sketches the values of some hashes, of which it keeps at most 2^precision.
func ThetaOf(hashes []uint64, precision int) Theta {
	return Theta{math.MaxInt64, hashes}.trimmed(1 << precision)
}

// trimmed sorts the hashes and keeps the smallest distinct ones that are below the threshold.
func (t Theta) trimmed(most int) Theta {
	slices.Sort(t.hashes)
	t.hashes = slices.DeleteFunc(slices.Compact(t.hashes), func(hash uint64) bool { return hash >= t.threshold })
	if len(t.hashes) > most {
		return Theta{threshold: t.hashes[most], hashes: t.hashes[:most]}
	}
	return t
}

// Union keeps at most 2^precision hashes.
func (t Theta) Union(other Theta, precision int) Theta {
	return Theta{min(t.threshold, other.threshold), slices.Concat(t.hashes, other.hashes)}.trimmed(1 << precision)
}

// Intersection is the sketch of the values that both sets have.
func (t Theta) Intersection(other Theta) Theta { return t.filtered(other, true) }

// Difference is the sketch of the values that the other set lacks.
func (t Theta) Difference(other Theta) Theta { return t.filtered(other, false) }

func (t Theta) filtered(other Theta, keepShared bool) Theta {
	kept := slices.DeleteFunc(slices.Clone(t.hashes), func(hash uint64) bool {
		_, shared := slices.BinarySearch(other.hashes, hash)
		return shared != keepShared
	})
	return Theta{min(t.threshold, other.threshold), kept}.trimmed(len(kept))
}

// Estimate is the number of distinct values.
func (t Theta) Estimate() int64 {
	return int64(math.Round(float64(len(t.hashes)) * (math.MaxInt64 / float64(t.threshold))))
}

// Bytes writes the sketch. It is false for a sample with no hashes of a set that may not be empty, which has a form
// of its own.
func (t Theta) Bytes() ([]byte, bool) {
	exact := t.threshold == math.MaxInt64
	switch {
	case len(t.hashes) == 0:
		return []byte(emptyTheta), exact
	case len(t.hashes) == 1 && exact:
		return binary.LittleEndian.AppendUint64([]byte(singleTheta), t.hashes[0]), true
	}
	gaps := slices.Clone(t.hashes)
	for i := 1; i < len(gaps); i++ {
		gaps[i] -= t.hashes[i-1]
	}
	width := bits.Len64(slices.Max(gaps))
	count := big.NewInt(int64(len(gaps))).Bytes()
	slices.Reverse(count)
	data := append([]byte{1, 4, 3, byte(width), byte(len(count)), 0x1A}, thetaSeedHash...)
	if !exact {
		data[0] = 2
		data = binary.LittleEndian.AppendUint64(data, t.threshold)
	}
	packed := make([]byte, (len(gaps)*width+7)/8)
	for i, gap := range gaps {
		eachByteOf(i, width, func(at, shift, rest int) { packed[at] |= byte(gap >> rest << shift) })
	}
	return slices.Concat(data, count, packed), true
}

// ReadTheta reads what Bytes writes.
func ReadTheta(data []byte) (Theta, error) {
	t := Theta{threshold: math.MaxInt64}
	switch {
	case string(data) == emptyTheta:
		return t, nil
	case len(data) == 16 && string(data[:8]) == singleTheta:
		t.hashes = []uint64{binary.LittleEndian.Uint64(data[8:])}
		return t, nil
	case len(data) < 8 || data[0] < 1 || data[0] > 2 || data[1] != 4 || data[2] != 3 ||
		string(data[6:8]) != thetaSeedHash:
		return t, ErrNotTheta
	}
	width := int(data[3])
	countStart := 8 * int(data[0])
	countEnd := countStart + int(data[4])
	if width < 1 || width > 63 || data[4] > 4 || len(data) < countEnd {
		return t, ErrNotTheta
	}
	if data[0] == 2 {
		t.threshold = binary.LittleEndian.Uint64(data[8:])
	}
	var countBytes [4]byte
	copy(countBytes[:], data[countStart:countEnd])
	count := int(binary.LittleEndian.Uint32(countBytes[:]))
	packed := data[countEnd:]
	if len(packed) != (count*width+7)/8 || t.threshold == 0 || t.threshold > math.MaxInt64 {
		return t, ErrNotTheta
	}
	t.hashes = make([]uint64, count)
	for i := range t.hashes {
		eachByteOf(i, width, func(at, shift, rest int) { t.hashes[i] |= uint64(packed[at]) >> shift << rest })
		t.hashes[i] &= 1<<width - 1
	}
	for i := 1; i < count; i++ {
		t.hashes[i] += t.hashes[i-1]
	}
	return t.trimmed(count), nil
}

// eachByteOf visits the bytes that hold one of some numbers of a width, which are packed from the highest bit on.
// A byte has shift bits after the number's own, and rest bits of the number follow in later bytes.
func eachByteOf(position, width int, visit func(at, shift, rest int)) {
	end := (position + 1) * width
	for at := position * width / 8; at*8 < end; at++ {
		visit(at, max(at*8+8-end, 0), max(end-at*8-8, 0))
	}
}
