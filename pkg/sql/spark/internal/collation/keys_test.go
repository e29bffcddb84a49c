package collation

import (
	"bytes"
	"testing"

	"golang.org/x/text/collate"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func TestKeysAreTheCollators(t *testing.T) {
	var known []rune
	for r := range rune(0x10000) {
		if hasKnownOrder(r) {
			known = append(known, r)
		}
	}
	for strength, rule := range map[string]Collation{"level1": {IgnoresCase: true, IgnoresAccents: true}, "level2": {IgnoresCase: true}, "level3": {}} {
		collator := newCollator(strength)
		check := func(t rapid.TB, text string) {
			got, err := rule.AppendKey(nil, text)
			if want := collator.KeyFromString(new(collate.Buffer), norm.NFD.String(text)); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s of %+q: got %x, %v; want %x", strength, text, got, err, want)
			}
		}
		for _, first := range known {
			for _, second := range known {
				check(t, string([]rune{first, second}))
			}
		}
		rapid.Check(t, func(t *rapid.T) { check(t, rapid.StringOf(rapid.RuneFrom(known)).Draw(t, "text")) })
	}
}
