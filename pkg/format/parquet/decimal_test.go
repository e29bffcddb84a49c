package parquet

import (
	"math/big"
	"regexp"
	"strings"
	"testing"
)

var plainNumber = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)

func FuzzUnscaledAgreesWithBig(f *testing.F) {
	for _, text := range []string{"0", "-0.00", "001.50", "-18446744073709551616", strings.Repeat("9", 38), "-0.001", "NaN", "-Infinity"} {
		f.Add(text, uint8(37), uint8(0))
		f.Add(text, uint8(3), uint8(2))
	}
	power := func(base, exponent int) *big.Int {
		return new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(exponent)), nil)
	}
	f.Fuzz(func(t *testing.T, text string, p, s uint8) {
		precision := 1 + int(p)%38
		scale := int(s) % (precision + 1)
		high, low, fits := unscaled([]byte(text), precision, scale)
		if !plainNumber.MatchString(text) {
			if fits && strings.Trim(text, "-.0123456789") != "" {
				t.Fatalf("%q was taken for a number", text)
			}
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		exact.Mul(exact, new(big.Rat).SetInt(power(10, scale)))
		got := new(big.Int).Lsh(big.NewInt(int64(high)), 64)
		got.Add(got, new(big.Int).SetUint64(low))
		if fits != (exact.IsInt() && exact.Num().CmpAbs(power(10, precision)) < 0) || fits && got.Cmp(exact.Num()) != 0 {
			t.Fatalf("%s as decimal(%d,%d) gave %s, %t", text, precision, scale, got, fits)
		}
	})
}
