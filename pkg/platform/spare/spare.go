// Package spare keeps large buffers for the next task, which then avoids the page faults of new memory. A sync.Pool
// will not do for them: it holds one for each processor that no other can take, so twice as many come to be.
package spare

import (
	"slices"
	"sync"
	"time"
)

// idleTime is how long a value is kept.
const idleTime = 2 * time.Second

// List holds the values that are not in use. It is safe for concurrent use.
type List[T any] struct {
	// Release, if set, is given each value that was not taken in time.
	Release func(T)

	mutex sync.Mutex
	idle  []*kept[T]
}

type kept[T any] struct {
	value  T
	expiry *time.Timer
}

// Take returns the value that was put last, among those that suit. If suits is nil, all do.
func (l *List[T]) Take(suits func(T) bool) (value T, found bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for i, k := range slices.Backward(l.idle) {
		if (suits == nil || suits(k.value)) && k.expiry.Stop() {
			l.idle = slices.Delete(l.idle, i, i+1)
			value = k.value
			k.value = *new(T) // A stopped timer may stay in the runtime's heap, with what it refers to.
			return value, true
		}
	}
	return value, false
}

// Put keeps a value for a while.
func (l *List[T]) Put(value T) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	k := &kept[T]{value: value}
	l.idle = append(l.idle, k)
	k.expiry = time.AfterFunc(idleTime, func() { l.expire(k) })
}

func (l *List[T]) expire(k *kept[T]) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.idle = slices.DeleteFunc(l.idle, func(other *kept[T]) bool { return other == k })
	if l.Release != nil {
		l.Release(k.value)
	}
}
