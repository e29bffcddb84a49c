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
	asked := question{count, accuracy, wanted}
	rank, known := answered.Peek(asked)
	if !known {
		rank = nearestKept(count, wanted, relativeError)
		answered.Add(asked, rank)
	}
	return rank
}

type question struct{ count, accuracy, wanted int64 }

// answered serves the rows of a window, which all ask the same.
var answered, _ = lru.New[question, int64](256) // fails only for a size under 1

func nearestKept(count, wanted int64, relativeError float64) int64 {
	kept, widest := summarise(count, relativeError)
	tolerance := widest / 2
	for i := len(kept) - 1; i > 0; i-- {
		if s := kept[i]; s.rank+s.doubt-tolerance <= wanted && wanted <= s.rank+tolerance {
			return s.rank
		}
	}
	return count
}

// sample is a value that the summary keeps, and how far above that rank it allows the value to be.
type sample struct{ rank, doubt int64 }

// summarise lists the kept samples from the highest down, and the widest range of ranks that one stands for.
func summarise(count int64, relativeError float64) (kept []sample, widest int64) {
	limit := int64(math.Ceil(2 * relativeError * float64(count)))
	for rank := count; rank > 1; {
		doubt := int64(2 * relativeError * float64(rank))
		if rank == count {
			doubt = 0
		}
		covered := min(max(limit-doubt-1, 1), rank-1)
		kept, widest = append(kept, sample{rank, doubt}), max(widest, covered+doubt)
		rank -= covered
	}
	return append(kept, sample{rank: 1}), widest
}
