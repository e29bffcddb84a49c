package postgres

import (
	"slices"
	"testing"
)

func TestPageCutsEvenOutPartitions(t *testing.T) {
	for _, c := range []struct{ sizes, want []int64 }{
		{[]int64{100}, []int64{25, 50, 75}},
		{[]int64{0, 10, 10, 10, 130}, []int64{10, 50, 90}},
		{[]int64{1}, []int64{1}},
	} {
		if got := pageCuts(c.sizes, 4); !slices.Equal(got, c.want) {
			t.Errorf("%v gave %v, want %v", c.sizes, got, c.want)
		}
	}
}
