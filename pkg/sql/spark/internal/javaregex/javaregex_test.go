package javaregex_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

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
		searched := &javaregex.Text{Runes: []rune(text)}
		matches, err := compiled.Find(searched, 1)
		want := regexp.MustCompile(compiled.RE2).FindStringSubmatch(text)
		if err != nil || len(matches) != min(len(want), 1) {
			t.Fatalf("%d matches and %v, where RE2 finds %q", len(matches), err, want)
		}
		for group, captured := range want {
			if got := string(searched.Group(matches[0], group)); got != captured {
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

func TestDeletingMatchesNeedsNoEmptyOnes(t *testing.T) {
	part := `([ab.]|\([ab]{1,2}\|[ab]?\)|\(a\*\$\))(\*|\*|\?|\*\?|\+|\{0,2\})?`
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			pattern := rapid.StringMatching(`(`+part+`\|)?(`+part+`){1,3}\$?`).Draw(t, "pattern")
			compiled, err := javaregex.Compile(pattern)
			if err != nil || compiled.RE2 == "" {
				continue
			}
			text := rapid.StringMatching(`[abc]{0,8}`).Draw(t, "text")
			want, err := compiled.Replace(nil, &javaregex.Text{Runes: []rune(text)}, "")
			if got := regexp.MustCompile(compiled.NonEmptyRE2()).ReplaceAllString(text, ""); err != nil || got != string(want) {
				t.Fatalf("%s leaves %q, and %s %q (%v)", compiled.NonEmptyRE2(), got, pattern, want, err)
			}
		}
	})
	for _, pattern := range []string{`\s*`, `(a*)b?$`, `ab|c{0,3}`} {
		compiled, err := javaregex.Compile(pattern)
		if err != nil || regexp.MustCompile(compiled.NonEmptyRE2()).MatchString("") {
			t.Errorf("%s became %s (%v)", pattern, compiled.NonEmptyRE2(), err)
		}
	}
}
