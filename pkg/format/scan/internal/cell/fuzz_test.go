package cell

import (
	"fmt"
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
		for _, value := range values {
			value = strings.TrimSpace(value)
			if value != "" && !reading.IsText() {
				checkKept(t, reading, value)
			}
		}
	})
}

func checkKept(t *testing.T, reading Reading, value string) {
	exact := reading.Type.Kind == contracts.BigInt || reading.Type.Kind == contracts.Decimal
	number, err := reading.Value([]byte(value), Untyped)
	plain := fmt.Appendf(nil, "%de-%d", number, reading.Type.Scale)
	if reading.IsWideDecimal() {
		plain, err = reading.AppendExact(nil, []byte(value), Untyped)
	}
	if err != nil {
		t.Fatalf("%q as %s: %v", value, reading.Type, err)
	}
	if reading.Mark != Point || !exact {
		return
	}
	got, _ := new(big.Rat).SetString(string(plain))
	if want, ok := new(big.Rat).SetString(strings.ReplaceAll(value, ",", "")); ok && got.Cmp(want) != 0 {
		t.Fatalf("%q became %s", value, plain)
	}
}

// The fast paths must find what the general ones do, whatever the rules.
func FuzzFastPathsAgreeWithGeneralOnes(f *testing.F) {
	for _, seed := range []string{
		"12", "-0", "0,05", "-5,10", "5,1", "12,34", "1,234", "1.5", "128", "-128", "0,00", "007", "2024-02-29", "2024-02-29Z", "2024-02-29 ",
		"2024-01-31T10:00:00Z", "1969-12-31 23:59:59.25", "2024-03-31 02:30:00", "1234567,891",
	} {
		for choice := range uint8(9) {
			f.Add(seed, choice)
		}
	}
	berlin, _ := time.LoadLocation("Europe/Berlin")
	f.Fuzz(func(t *testing.T, value string, choice uint8) {
		text, origin := []byte(value), Origin(choice%3)
		setting := Setting{Rules: &Rules{Mark: []Mark{0, Point, Comma}[choice/3%3], Zone: []*time.Location{time.UTC, berlin}[choice%2]}}
		var fast, general Profile
		fast.Add(text, origin, setting.Rules, 0)
		general.addAnyValue(text, origin, setting.Rules, 0)
		got, _ := fast.Infer(setting)
		whole := strings.Trim(value, "-0123456789") == "" // The general path notes a mark that it was told of, which decides nothing.
		if want, _ := general.Infer(setting); !got.Equal(want) || !whole && fast.traits != general.traits {
			t.Fatalf("the profile of %q is %+v, not %+v", value, fast, general)
		}
		for _, ddl := range []string{"tinyint", "bigint", "decimal(5,2)", "date", "timestamp", "timestamp_ntz"} {
			dataType, _ := contracts.ParseType(ddl)
			reading := fast.As(dataType, setting)
			slow := reading.exactValue
			if reading.storage >= asDays {
				slow = reading.anyTimeValue
			}
			got, err := reading.Value(text, origin)
			if want, wantErr := slow(text, origin); fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && got != want {
				t.Fatalf("%q as %s is %d, %v, not %d, %v", value, ddl, got, err, want, wantErr)
			}
		}
	})
}
