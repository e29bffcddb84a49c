package sketch_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/sketch"
)

func TestDistinctIsCloseAtEveryPrecision(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for precision := sketch.MinPrecision; precision <= sketch.MaxPrecision; precision++ {
		registers := map[int32]int32{}
		count := 4 << precision // where the bias is corrected
		for range count {
			register := random.Int32N(1 << precision)
			registers[register] = max(registers[register], int32(bits.LeadingZeros64(random.Uint64())+1))
		}
		got := sketch.Distinct(precision, registers)
		if math.Abs(float64(got)/float64(count)-1) > 3/math.Sqrt(float64(int(1)<<precision)) {
			t.Errorf("precision %d estimates %d values as %d", precision, count, got)
		}
	}
}

func TestQuantileRankIsWithinItsError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.Int64Range(1, 1e9).Draw(t, "count")
		accuracy := rapid.Int64Range(1, 20000).Draw(t, "accuracy")
		fraction := rapid.Float64Range(0, 1).Draw(t, "fraction")
		rank := sketch.QuantileRank(count, accuracy, fraction)
		if rank < 1 || rank > count || math.Abs(float64(rank)-fraction*float64(count)) > float64(count)/float64(accuracy)+2 {
			t.Fatalf("rank %d", rank)
		}
	})
}

// FuzzReadTheta wants any bytes to be refused, or read as a sketch that is written and read back the same.
func FuzzReadTheta(f *testing.F) {
	for _, count := range []int{0, 1, 2, 300} {
		var values []uint64
		for i := range count {
			values = sketch.AppendThetaHash(values, []byte(strconv.Itoa(i)))
		}
		data, _ := sketch.ThetaOf(values, 4).Bytes()
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := sketch.ReadTheta(data)
		written, writable := first.Bytes()
		if err != nil || !writable {
			return
		}
		if second, err := sketch.ReadTheta(written); err != nil || second.Estimate() != first.Estimate() {
			t.Errorf("%d became %d, %v", first.Estimate(), second.Estimate(), err)
		}
	})
}
