package excerpt

import "testing"

func TestOnlyACutIsMarked(t *testing.T) {
	got := Sprintf("%.3q %.3s %.4q %s %-3s| %d", "a\"éd", "abcd", "a\"éd", "whole", "x", 7)
	if want := `"a\"é…" abc… "a\"éd" whole x  | 7`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
