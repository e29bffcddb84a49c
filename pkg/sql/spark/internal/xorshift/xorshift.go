// Package xorshift gives the pseudo-random numbers that Spark draws from a seed on one partition.
package xorshift

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/twmb/murmur3"
)

// Random is the state of Spark's XORShiftRandom, which is java.util.Random with another source of bits.
type Random uint64

// New starts the numbers of a seed, which Spark hashes first.
func New(seed int64) Random {
	const arraySeed = 0x3c074a61 // the seed of Scala's MurmurHash3.bytesHash
	data := binary.BigEndian.AppendUint64(nil, uint64(seed))
	low := murmur3.SeedSum32(arraySeed, data)
	return Random(murmur3.SeedSum32(low, data))<<32 | Random(low)
}

func (r *Random) next(bits int) uint64 {
	*r ^= *r << 21
	*r ^= *r >> 35
	*r ^= *r << 4
	return uint64(*r) & (1<<bits - 1)
}

// Int draws any 32-bit integer.
func (r *Random) Int() int32 { return int32(r.next(32)) }

// Double draws a number from 0 up to 1.
func (r *Random) Double() float64 {
	high := r.next(26)
	return float64(high<<27+r.next(27)) / (1 << 53)
}

// Gaussians draws two normally distributed numbers, by the polar method.
func (r *Random) Gaussians() [2]float64 {
	for {
		x := 2*r.Double() - 1
		y := 2*r.Double() - 1
		if s := float64(x*x) + float64(y*y); s < 1 && s != 0 { // the conversions forbid a fused multiply-add
			factor := math.Sqrt(-2 * math.Log(s) / s)
			return [2]float64{x * factor, y * factor}
		}
	}
}

// stride is the number of values between two saved states of a Sequence.
const stride = 32

// Sequence gives the state before each of the values that a function draws from a seed, in any order of asking.
// It is safe for concurrent use.
type Sequence struct {
	draw  func(*Random)
	mutex sync.Mutex
	saved []Random // the state before each stride of values
}

// NewSequence starts a sequence.
func NewSequence(seed int64, draw func(*Random)) *Sequence {
	return &Sequence{draw: draw, saved: []Random{New(seed)}}
}

// Before returns the state before the value at a position, counted from 0.
func (s *Sequence) Before(position int64) Random {
	return s.skip(s.stateBefore(position/stride), position%stride)
}

func (s *Sequence) stateBefore(strides int64) Random {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for int64(len(s.saved)) <= strides {
		s.saved = append(s.saved, s.skip(s.saved[len(s.saved)-1], stride))
	}
	return s.saved[strides]
}

func (s *Sequence) skip(state Random, values int64) Random {
	for range values {
		s.draw(&state)
	}
	return state
}
