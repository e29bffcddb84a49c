package sketch

import (
	"encoding/binary"
	"math"
	"slices"
)

// CountMin is Spark's count-min sketch: a table of counters, with a hash function for each row.
type CountMin struct {
	width       int
	total       int64
	multipliers []int64
	counters    []int64
}

// CountMinSize gives the rows and columns of the table for a relative error and a confidence.
func CountMinSize(epsilon, confidence float64) (depth, width float64) {
	return math.Ceil(-math.Log1p(-confidence) / math.Ln2), math.Ceil(2 / epsilon)
}

// NewCountMin makes an empty sketch.
func NewCountMin(depth, width int, seed int32) *CountMin {
	random := newJavaRandom(uint64(seed))
	sketch := &CountMin{width: width, counters: make([]int64, depth*width)}
	for range depth {
		sketch.multipliers = append(sketch.multipliers, int64(random.next(31)%math.MaxInt32))
	}
	return sketch
}

// AddInteger counts a number.
func (s *CountMin) AddInteger(n int64) {
	s.total++
	for row, multiplier := range s.multipliers {
		hash := multiplier * n
		s.counters[row*s.width+int((hash+hash>>32)&math.MaxInt32)%s.width]++
	}
}

// AddHashes counts a string or bytes, of which it takes two hashes.
func (s *CountMin) AddHashes(first, second int32) {
	s.total++
	for row := range s.multipliers {
		column := int(first+int32(row)*second) % s.width
		s.counters[row*s.width+max(column, -column)]++
	}
}

// Bytes writes the sketch as Java's CountMinSketch.readFrom takes it.
func (s *CountMin) Bytes() []byte {
	const version = 1
	data := binary.BigEndian.AppendUint32(nil, version)
	data = binary.BigEndian.AppendUint64(data, uint64(s.total))
	data = binary.BigEndian.AppendUint32(data, uint32(len(s.multipliers)))
	data = binary.BigEndian.AppendUint32(data, uint32(s.width))
	for _, n := range slices.Concat(s.multipliers, s.counters) {
		data = binary.BigEndian.AppendUint64(data, uint64(n))
	}
	return data
}
