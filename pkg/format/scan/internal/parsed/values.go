package parsed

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

// strangers has the high bit of the first byte that is no digit, in a word whose zeros were taken off.
func strangers(digits uint64) uint64 { return (digits + 0x7676767676767676 | digits) & highs }

// eightDigits combines pairs, then fours, then both halves.
func eightDigits(digits uint64) uint64 {
	digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	digits = digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return digits * (10000<<32 + 1) >> 32
}

// leadingNumber reads the digits at the start. The value is right for up to 19 of them.
func leadingNumber(padded []byte, length int) (value uint64, count int) {
	for {
		digits := binary.LittleEndian.Uint64(padded[count:]) ^ zeros
		n := bits.TrailingZeros64(strangers(digits)|0x80<<(8*uint(length-count))) >> 3
		value, count = value*powersOfTen[n]+eightDigits(digits<<(64-8*uint(n))), count+n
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
		sign, padded, length = -1, padded[1:], length-1
	}
	whole, count := leadingNumber(padded, length)
	var fraction uint64
	var places int
	if count < length {
		if fraction, places = leadingNumber(padded[count+1:], length-count-1); padded[count] != '.' || count+1+places != length {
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
	start, last := binary.LittleEndian.Uint64(padded), uint64(binary.LittleEndian.Uint16(padded[8:]))
	digits := (start&0xffffffff | start>>8&0xffff00000000 | last<<48) ^ zeros
	number := uint32(eightDigits(digits))
	year, month, day := number/10000+400, number/100%100, number%100
	if month <= 2 { // years start in March, so that a leap day is their last
		year, month = year-1, month+12
	}
	days := 365*year + year/4 - year/100 + year/400 + (153*(month-3)+2)/5 + day
	const until1970 = 719469 + 146097
	return int32(days) - until1970, length == 10 && start&dashes == 0x2d00002d00000000 && strangers(digits) == 0
}
