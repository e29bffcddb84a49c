// Package sketch gives the answers of Spark's approximate aggregates.
package sketch

import (
	_ "embed"
	"encoding/json"
	"math"
	"slices"
	"sync"
)

// The precisions, in bits of a register's number, for which the bias is known.
const (
	MinPrecision = 4
	MaxPrecision = 18
)

// biasData holds, for each precision, the measurements that Heule, Nunkesser and Hall published with HyperLogLog++,
// as Apache Spark 4.1 (Apache License 2.0) has them.
//
//go:embed bias.json
var biasData []byte

type calibration struct {
	Threshold float64 // linear counting is trusted up to here at least
	Raw, Bias []float64
}

var calibrations = sync.OnceValue(func() (all []calibration) {
	_ = json.Unmarshal(biasData, &all) // a test reads every precision
	return all
})

// Precision is what a relative standard deviation needs.
func Precision(deviation float64) int {
	return int(math.Ceil(2 * math.Log(1.106/deviation) / math.Ln2))
}

// Distinct is the HyperLogLog++ estimate from the registers that are not zero, by their numbers.
func Distinct(precision int, registers map[int32]int32) int64 {
	m := float64(int(1) << precision)
	empty := m - float64(len(registers))
	sum := empty
	for _, rank := range registers {
		sum += math.Ldexp(1, -int(rank))
	}
	known := calibrations()[precision-MinPrecision]
	raw := alpha(precision) * m * m / sum
	estimate := raw
	if raw < 5*m {
		estimate -= known.biasAt(raw)
	}
	if linear := m * math.Log(m/empty); empty > 0 && (linear <= known.Threshold || raw <= 2.5*m) {
		estimate = linear
	}
	return int64(math.Floor(estimate + 0.5))
}

func alpha(precision int) float64 {
	if small := []float64{0.673, 0.697, 0.709}; precision-MinPrecision < len(small) {
		return small[precision-MinPrecision]
	}
	return 0.7213 / (1 + 1.079/float64(int(1)<<precision))
}

// biasAt averages the six measurements nearest to a raw estimate.
func (c calibration) biasAt(raw float64) float64 {
	const neighbours = 6
	next, _ := slices.BinarySearch(c.Raw, raw)
	low := max(next-neighbours+1, 0)
	high := min(low+neighbours, len(c.Raw))
	for high < len(c.Raw) && math.Abs(raw-c.Raw[high]) < math.Abs(raw-c.Raw[low]) {
		low, high = low+1, high+1
	}
	sum := 0.0
	for _, bias := range c.Bias[low:high] {
		sum += bias
	}
	return sum / float64(high-low)
}
