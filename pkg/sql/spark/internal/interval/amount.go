package interval

import (
	"math/bits"
	"strings"
)

// These are the most digits of an amount before its point, and after it.
const (
	wholeDigits    = 19
	fractionDigits = 9
)

const maxTerms = 1 << 20

// amount is a number without a sign, as an interval's text has it.
type amount struct {
	whole, billionths uint64
	hasPoint          bool
}

// cutDigits reads up to so many digits.
func cutDigits(text string, most int) (number uint64, count int, rest string) {
	for ; count < min(most, len(text)) && text[count]-'0' <= 9; count++ {
		number = number*10 + uint64(text[count]-'0')
	}
	return number, count, text[count:]
}

// cutFraction reads a point and the digits after it, if there is a point.
func (a *amount) cutFraction(text string) (digits int, rest string) {
	rest, a.hasPoint = strings.CutPrefix(text, ".")
	if !a.hasPoint {
		return 0, text
	}
	a.billionths, digits, rest = cutDigits(rest, fractionDigits)
	for range fractionDigits - digits {
		a.billionths *= 10
	}
	return digits, rest
}

// times cuts the product to a whole number. Only seconds have a fraction, so that part cannot overflow.
func (a amount) times(size int64) wide {
	high, low := bits.Mul64(a.whole, uint64(size))
	return wide{high, low}.plus(wide{low: a.billionths * uint64(size) / 1e9})
}

// wide is an integer of 128 bits in two's complement. It holds the sum of maxTerms terms of any size.
type wide struct{ high, low uint64 }

func (w wide) plus(other wide) wide {
	low, carry := bits.Add64(w.low, other.low, 0)
	return wide{w.high + other.high + carry, low}
}

func (w wide) negated() wide { return wide{^w.high, ^w.low}.plus(wide{low: 1}) }

func (w wide) int64() (value int64, fits bool) {
	return int64(w.low), int64(w.high) == int64(w.low)>>63
}
