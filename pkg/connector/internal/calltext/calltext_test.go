package calltext

import (
	"slices"
	"strings"
	"testing"
)

func TestSplitAndCut(t *testing.T) {
	syntax := Syntax{Backslash: true}
	const call = `Enum8('a, \'b' = 1, ')''' = f(2, 3))`
	first, rest := syntax.Cut(call + " ORDER BY (x)")
	name, arguments := syntax.Split(first)
	got := append([]string{first, rest, name}, syntax.Words(arguments)...)
	if want := []string{call, "ORDER BY (x)", "Enum8", "a, 'b", ")'"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzQuotedArgumentStaysWhole(f *testing.F) {
	f.Add(`a', (b\`)
	f.Fuzz(func(t *testing.T, text string) {
		syntax := Syntax{Backslash: true}
		syntax.Split(text)
		quoted := "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
		if _, arguments := syntax.Split("F(" + quoted + ", x)"); !slices.Equal(syntax.Words(arguments), []string{text, "x"}) {
			t.Errorf("%q came apart as %q", text, arguments)
		}
	})
}
