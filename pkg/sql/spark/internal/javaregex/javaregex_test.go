package javaregex_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javaregex"
)

// FuzzEnginesAgree wants the same first match from RE2 as from backtracking, wherever RE2 would be used.
func FuzzEnginesAgree(f *testing.F) {
	for _, pattern := range []string{
		`^(\w+)@([^.]+)\.\p{L}{2,}$`, `(?i)[a-f&&[^c]]+?\b`, `(a|ab)(c|bcd)?`, `(?s:.)\R\Q*\E\x41\0101`, `(?<n>a)\k<n>|(?<!b)c++`,
	} {
		f.Add(pattern, "Ada@example.com abcd\n")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		compiled, err := javaregex.Compile(pattern)
		if err != nil || compiled.RE2 == "" || !utf8.ValidString(text) || len(text) > 24 ||
			compiled.DiffersOn != "" && regexp.MustCompile(compiled.DiffersOn).MatchString(text) {
			return
		}
		matches, err := compiled.Find([]rune(text), 1)
		want := regexp.MustCompile(compiled.RE2).FindStringSubmatch(text)
		if err != nil || len(matches) != min(len(want), 1) {
			t.Fatalf("%d matches and %v, where RE2 finds %q", len(matches), err, want)
		}
		for group, captured := range want {
			if got := matches[0].Group(group); got != captured {
				t.Errorf("group %d is %q, and %q in RE2", group, got, captured)
			}
		}
	})
}

func TestOversizedPatternsAreRefused(t *testing.T) {
	for name, pattern := range map[string]string{
		"long": strings.Repeat("a", 100_000), "deep": strings.Repeat("(", 101) + strings.Repeat(")", 101),
		"deep class": strings.Repeat("[", 101) + "a" + strings.Repeat("]", 101), "large classes": strings.Repeat(`\pL`, 1000),
	} {
		if _, err := javaregex.Compile(pattern); err == nil {
			t.Errorf("the %s pattern is accepted", name)
		}
	}
}
