package textvector

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// The functions here read the first length bytes of padded, and may look at some that follow.

const (
	longDigits = 18
	zeros      = 0x3030303030303030
	highs      = 0x8080808080808080
)

var powersOfTen = func() (powers [longDigits + 1]uint64) {
	for i := range powers {
		powers[i] = uint64(math.Pow10(i))
	}
	return powers
}()

// nonDigits sets the high bit of the first byte that is no digit. digits is a word of text XORed with zeros.
func nonDigits(digits uint64) uint64 { return (digits + 0x7676767676767676 | digits) & highs }

// eightDigits converts a word of eight digit values to their number, by combining pairs, then fours, then halves.
func eightDigits(digits uint64) uint64 {
	digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	digits = digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return digits * (10000<<32 + 1) >> 32
}

// leadingNumber reads the digits at the start. The value is right for up to 19 of them.
func leadingNumber(padded []byte, length int) (value uint64, count int) {
	for {
		digits := binary.LittleEndian.Uint64(padded[count:]) ^ zeros
		n := bits.TrailingZeros64(nonDigits(digits)|0x80<<(8*uint(length-count))) >> 3
		value = value*powersOfTen[n] + eightDigits(digits<<(64-8*uint(n)))
		count += n
		if n < 8 {
			return value, count
		}
	}
}

func parseInteger(padded []byte, length int) (int64, bool) {
	if length > 0 && padded[0] == '-' {
		size, count := leadingNumber(padded[1:], length-1)
		return -int64(size), count == length-1 && count > 0 && count <= longDigits+1 && size <= 1<<63
	}
	size, count := leadingNumber(padded, length)
	return int64(size), count == length && count > 0 && count <= longDigits+1 && size <= math.MaxInt64
}

// parseDecimal returns the number times ten to the scale.
func parseDecimal(padded []byte, length, scale int) (int64, bool) {
	sign := int64(1)
	if length > 0 && padded[0] == '-' {
		sign = -1
		padded = padded[1:]
		length--
	}
	whole, count := leadingNumber(padded, length)
	var fraction uint64
	var places int
	if count < length {
		fraction, places = leadingNumber(padded[count+1:], length-count-1)
		if padded[count] != '.' || count+1+places != length {
			return 0, false
		}
	}
	if count+places == 0 || count > longDigits || places > scale || whole >= powersOfTen[longDigits-scale] {
		return 0, false
	}
	return sign * int64(whole*powersOfTen[scale]+fraction*powersOfTen[scale-places]), true
}

// parseDate returns the days from 1970 to a date such as 2024-01-31, which the scan has found to exist.
func parseDate(padded []byte, length int) (int32, bool) {
	const dashes = 0xff0000ff00000000
	start := binary.LittleEndian.Uint64(padded)
	last := uint64(binary.LittleEndian.Uint16(padded[8:]))
	digits := (start&0xffffffff | start>>8&0xffff00000000 | last<<48) ^ zeros
	number := uint32(eightDigits(digits))
	year := number/10000 + 400
	month := number / 100 % 100
	day := number % 100
	if month <= 2 { // years start in March, so that a leap day is their last
		year--
		month += 12
	}
	days := 365*year + year/4 - year/100 + year/400 + (153*(month-3)+2)/5 + day
	const until1970 = 719469 + 146097
	return int32(days) - until1970, length == 10 && start&dashes == 0x2d00002d00000000 && nonDigits(digits) == 0
}
