package spare

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestAValueIsEitherTakenOnceOrReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var released []int
		list := List[int]{Release: func(value int) { released = append(released, value) }}
		for _, value := range []int{1, 2, 3} {
			list.Put(value)
		}
		last, _ := list.Take(nil)
		odd, _ := list.Take(func(value int) bool { return value%2 == 1 })
		time.Sleep(2 * idleTime)
		_, found := list.Take(nil)
		if last != 3 || odd != 1 || found || !slices.Equal(released, []int{2}) {
			t.Errorf("took %d, %d and more: %t; released %v", last, odd, found, released)
		}
	})
}
