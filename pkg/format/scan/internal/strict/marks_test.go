package strict

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestBothWaysOfMarkingAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, delimiter := rapid.IntRange(0, 3).Draw(t, "strides"), rapid.SampledFrom([]byte(",\t\xa7")).Draw(t, "delimiter")
		text := rapid.SliceOfN(rapid.SampledFrom([]byte("a,\t\"\n\r\x00\xa7\xa2")), n*stride, n*stride).Draw(t, "text")
		got, want := make([]marks, n), make([]marks, n)
		mark(got, text, delimiter)
		if markPortably(want, text, delimiter); !slices.Equal(got, want) {
			t.Fatalf("got %x, want %x", got, want)
		}
	})
}
