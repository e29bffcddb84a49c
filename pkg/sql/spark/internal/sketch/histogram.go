package sketch

import (
	"cmp"
	"slices"
)

// Bin is the centre and the height of a histogram's bar.
type Bin struct{ X, Y float64 }

// Histogram is Ben-Haim and Tom-Tov's streaming histogram, as histogram_numeric builds it on one partition.
func Histogram(values []float64, size int) []Bin {
	const tieSeed = 31183
	ties := newJavaRandom(tieSeed)
	var bins []Bin
	for _, value := range values {
		at, found := slices.BinarySearchFunc(bins, value, func(bin Bin, x float64) int { return cmp.Compare(bin.X, x) })
		if found {
			bins[at].Y++
			continue
		}
		bins = slices.Insert(bins, at, Bin{value, 1})
		if len(bins) > size {
			at = closestPair(bins, &ties)
			left, right := bins[at], bins[at+1]
			height := left.Y + right.Y
			bins = slices.Replace(bins, at, at+2, Bin{
				float64(left.X*(left.Y/height)) + float64(right.X/height*right.Y), height,
			})
		}
	}
	return bins
}

// closestPair finds the first of the two neighbours that are closest. A seeded draw breaks a tie.
func closestPair(bins []Bin, ties *javaRandom) int {
	closest, tied := 0, 1
	for i := 1; i < len(bins)-1; i++ {
		gap := bins[i+1].X - bins[i].X
		least := bins[closest+1].X - bins[closest].X
		switch {
		case gap < least:
			closest, tied = i, 1
		case gap == least:
			tied++
			if ties.double() <= 1/float64(tied) {
				closest = i
			}
		}
	}
	return closest
}

// javaRandom is the state of java.util.Random.
type javaRandom uint64

const javaMultiplier = 0x5DEECE66D

func newJavaRandom(seed uint64) javaRandom { return javaRandom(seed ^ javaMultiplier) }

func (r *javaRandom) next(bits int) uint64 {
	*r = (*r*javaMultiplier + 11) & (1<<48 - 1)
	return uint64(*r) >> (48 - bits)
}

func (r *javaRandom) double() float64 {
	high := r.next(26)
	return float64(high<<27+r.next(27)) / (1 << 53)
}
