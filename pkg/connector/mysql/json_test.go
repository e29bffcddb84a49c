package mysql

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONThatMySQLWouldChange(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": {"a": [1, "a", "a"]}, "b": "a"}`:                    "",
		`[-9223372036854775808, 18446744073709551615, 1.50, -0e9]`: "",
		`[1E+2, 100000000000000000000000, 0.30000000000000004]`:    "",
		`{"a": 1, "\u0061": 1}`:                                    `the key "a"`,
		`[[18446744073709551617]]`:                                 "round the number 18446744073709551617",
		`1e-999999999`:                                             "round",
		`1e999`:                                                    "round",
		`{} {}`:                                                    "valid JSON",
	} {
		if got := jsonMisfit([]byte(text)); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzJSONMisfit(f *testing.F) {
	f.Add([]byte(`{"a": [1.5, {"b": null}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if jsonMisfit(text) == "" && !json.Valid(text) {
			t.Errorf("%q passes", text)
		}
	})
}
