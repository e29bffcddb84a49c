package cell

import (
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// An inferred type must take every value that it was inferred from, in any order, and keep each number's value.
func FuzzInferredTypeLosesNothing(f *testing.F) {
	for _, seed := range []string{
		"1|-2.50|1e3", "1.234|2,5", "1,234.5|1.234", "9223372036854775808|0.1", "1/2/2024|13/2/2024 1:00 PM", "true| FALSE", "NaN|1e-300",
	} {
		f.Add(seed)
	}
	setting := Setting{Rules: &Rules{Zone: time.UTC}}
	f.Fuzz(func(t *testing.T, text string) {
		values := strings.Split(text, "|")
		var forward, backward Profile
		for i, value := range values {
			forward.Add([]byte(value), Untyped, setting.Rules, 0)
			var one Profile
			one.Add([]byte(values[len(values)-1-i]), Untyped, setting.Rules, 0)
			backward.Merge(&one)
		}
		dataType, _ := forward.Infer(setting)
		if other, _ := backward.Infer(setting); !other.Equal(dataType) {
			t.Fatalf("%s in one order and %s in another", dataType, other)
		}
		reading := forward.As(dataType, setting)
		reading.AsWritten = false
		for _, value := range values {
			value = strings.TrimSpace(value)
			if value != "" && !reading.IsText() {
				checkKept(t, reading, value)
			}
		}
	})
}

func checkKept(t *testing.T, reading Reading, value string) {
	plain, err := reading.Append(nil, []byte(value), Untyped)
	if err != nil {
		t.Fatalf("%q as %s: %v", value, reading.Type, err)
	}
	if kind := reading.Type.Kind; reading.Mark != Point || kind != contracts.BigInt && kind != contracts.Decimal {
		return
	}
	got, _ := new(big.Rat).SetString(string(plain))
	if want, ok := new(big.Rat).SetString(strings.ReplaceAll(value, ",", "")); ok && got.Cmp(want) != 0 {
		t.Fatalf("%q became %s", value, plain)
	}
}
