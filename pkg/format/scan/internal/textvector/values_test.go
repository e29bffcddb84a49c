package textvector

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// followed puts digits after the text, which must not be taken for part of it.
func followed(text string) ([]byte, int) {
	return []byte(text + strings.Repeat("7", padding)), len(text)
}

func TestEveryDateIsItsDayFrom1970(t *testing.T) {
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= 9999; day = day.Add(24 * time.Hour) {
		if got, ok := parseDate(followed(day.Format(time.DateOnly))); !ok || int64(got)*86400 != day.Unix() {
			t.Fatalf("%s is day %d, %t", day, got, ok)
		}
	}
	for _, text := range []string{"2024/01/31", "2024-1-31", "2024-01-31 ", "2024-01-3x", ""} {
		if _, ok := parseDate(followed(text)); ok {
			t.Errorf("%q was read", text)
		}
	}
}

var numeral = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)$`)

func FuzzNumbersAreReadExactlyOrRefused(f *testing.F) {
	for _, text := range []string{
		"0", "-0", "12345678", "9223372036854775807", "9223372036854775808", "-9223372036854775808", "18446744073709551617",
		".5", "-.25", "1.234", "9999999999999999.99", "10000000000000000.00", "-", ".", "1e3", "1.2.3", "",
	} {
		f.Add(text, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		want, err := strconv.ParseInt(text, 10, 64)
		if got, ok := parseInteger(followed(text)); ok && (err != nil || got != want) || !ok && strconv.FormatInt(want, 10) == text {
			t.Fatalf("the integer %q is %d, %t", text, got, ok)
		}
		scale := int(choice) % (longDigits + 1)
		padded, length := followed(text)
		got, ok := parseDecimal(padded, length, scale)
		if !numeral.MatchString(text) {
			if ok {
				t.Fatalf("%q was read as %d", text, got)
			}
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
		if ok && big.NewRat(got, int64(powersOfTen[scale])).Cmp(exact) != 0 || !ok && len(fraction) <= scale && len(whole) <= longDigits-scale {
			t.Fatalf("%q at scale %d is %d, %t", text, scale, got, ok)
		}
	})
}
