package sketch

import (
	"math"

	lru "github.com/hashicorp/golang-lru/v2"
)

// QuantileRank is the rank, from 1, of the value that percentile_approx picks from count values in one batch.
// Spark's Greenwald-Khanna summary keeps values by their ranks alone, so the values themselves are not needed.
func QuantileRank(count, accuracy int64, fraction float64) int64 {
	relativeError := 1 / float64(accuracy)
	switch {
	case fraction <= relativeError:
		return 1
	case fraction >= 1-relativeError:
		return count
	}
	wanted := int64(math.Ceil(fraction * float64(count)))
	if 2*relativeError*float64(count) < 1 {
		return wanted
	}
	asked := rankKey{count, accuracy, wanted}
	rank, known := rankCache.Peek(asked)
	if !known {
		rank = nearestKept(count, wanted, relativeError)
		rankCache.Add(asked, rank)
	}
	return rank
}

type rankKey struct{ count, accuracy, wanted int64 }

// rankCache caches ranks, because every row of a window asks for the same one.
var rankCache, _ = lru.New[rankKey, int64](256) // fails only for a size under 1

func nearestKept(count, wanted int64, relativeError float64) int64 {
	kept, widest := summarise(count, relativeError)
	tolerance := widest / 2
	for i := len(kept) - 1; i > 0; i-- {
		if s := kept[i]; s.rank+s.uncertainty-tolerance <= wanted && wanted <= s.rank+tolerance {
			return s.rank
		}
	}
	return count
}

// sample is a value that the summary keeps, and how far above that rank it allows the value to be.
type sample struct{ rank, uncertainty int64 }

// summarise lists the kept samples from the highest down, and the widest range of ranks that one stands for.
func summarise(count int64, relativeError float64) (kept []sample, widest int64) {
	limit := int64(math.Ceil(2 * relativeError * float64(count)))
	for rank := count; rank > 1; {
		uncertainty := int64(2 * relativeError * float64(rank))
		if rank == count {
			uncertainty = 0
		}
		covered := min(max(limit-uncertainty-1, 1), rank-1)
		kept = append(kept, sample{rank, uncertainty})
		widest = max(widest, covered+uncertainty)
		rank -= covered
	}
	return append(kept, sample{rank: 1}), widest
}
