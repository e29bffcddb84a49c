package mysql

import (
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestBalanceIsEvenWhateverTheGaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var keys []int64
		for range rapid.IntRange(1, 6).Draw(t, "clusters") {
			start, step := rapid.Int64Range(-1<<62, 1<<62).Draw(t, "start"), int64(1)<<rapid.IntRange(0, 40).Draw(t, "step")
			for i := range rapid.Int64Range(1, 2000).Draw(t, "length") {
				keys = append(keys, start+i*i*step)
			}
		}
		slices.Sort(keys)
		keys = slices.Compact(keys)
		below := func(key *big.Int) int {
			at, _ := slices.BinarySearch(keys, key.Int64())
			return at
		}
		count := rapid.IntRange(2, 16).Draw(t, "count")
		bounds, err := balance(count, func(from, to *big.Int) (span, error) {
			inside := keys
			if from != nil {
				inside = keys[below(from):below(new(big.Int).Add(to, big.NewInt(1)))]
			}
			return span{big.NewInt(inside[0]), big.NewInt(inside[len(inside)-1]), int64(len(inside))}, nil
		})
		if err != nil || len(bounds) >= count {
			t.Fatalf("got %v, %v", bounds, err)
		}
		before := 0
		for _, bound := range append(bounds, big.NewInt(keys[len(keys)-1]+1)) {
			if rows := below(bound) - before; rows < 1 || rows > 1+len(keys)*5/4/count {
				t.Fatalf("a range has %d of %d rows", rows, len(keys))
			}
			before = below(bound)
		}
	})
}
