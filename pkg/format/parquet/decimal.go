package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	// These are the most decimal digits that are stored in 16, 32 and 64 bits.
	shortDigits = 4
	intDigits   = 9
	longDigits  = 18

	wideBytes = 16
	// wideScale is the most places given to a column that declares more digits than a decimal has, or none.
	wideScale = 18
)

// DecimalType is the type for a column of that precision, or 0 for any, and scale. Where no decimal
// holds every possible value, Column.Decimal refuses those that do not fit.
func DecimalType(precision, scale int) contracts.Type {
	if precision == 0 {
		return contracts.DecimalOf(contracts.MaxPrecision, wideScale)
	}
	precision = max(precision-min(scale, 0), scale)
	scale = max(scale, 0)
	if precision > contracts.MaxPrecision {
		return contracts.DecimalOf(contracts.MaxPrecision, min(scale, wideScale))
	}
	return contracts.DecimalOf(precision, scale)
}

// Decimal adds a number written as digits, with an optional minus sign and point. It never rounds.
func (c *Column) Decimal(text []byte) error {
	high, low, fits := unscaled(text, c.scalar.Precision, c.scalar.Scale)
	switch {
	case !fits:
		return fmt.Errorf("the value %.100s does not fit %s, and no decimal has more than %d digits",
			text, c.scalar, contracts.MaxPrecision)
	case c.scalar.Precision <= intDigits:
		c.Int(int32(low))
	case c.scalar.Precision <= longDigits:
		c.Long(int64(low))
	default:
		c.note(present, element, wideBytes)
		c.appendWide(high, low)
	}
	return nil
}

func (c *Column) appendWide(high, low uint64) {
	c.values = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.values, high), low)
}

// unscaled returns the number times ten to the scale, in two's complement.
func unscaled(text []byte, precision, scale int) (high, low uint64, fits bool) {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(digits, []byte("."))
	whole = bytes.TrimLeft(whole, "0")
	fraction = bytes.TrimRight(fraction, "0")
	if len(digits) == 0 || len(whole) > precision-scale || len(fraction) > scale {
		return 0, 0, false
	}
	for i := range len(whole) + scale {
		var digit byte
		if i < len(whole) {
			digit = whole[i] - '0'
		} else if i-len(whole) < len(fraction) {
			digit = fraction[i-len(whole)] - '0'
		}
		if digit > 9 {
			return 0, 0, false
		}
		over, tenfold := bits.Mul64(low, 10)
		sum, carry := bits.Add64(tenfold, uint64(digit), 0)
		high = high*10 + over + carry
		low = sum
	}
	if negative {
		negated, borrow := bits.Sub64(0, low, 0)
		high = -high - borrow
		low = negated
	}
	return high, low, true
}
