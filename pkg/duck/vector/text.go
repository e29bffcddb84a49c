package vector

// #include <stdlib.h>
import "C"

import (
	"slices"
	"sync"
	"time"
	"unsafe"
)

// idleTime is how long freed memory is kept for the next chunk, which then avoids the page faults of new memory.
const idleTime = time.Second

// Text is memory that strings may refer to. It lies outside Go's heap. There it would have to be pinned, and the
// collector would let garbage grow in proportion to its size.
type Text struct {
	Bytes  []byte
	expiry *time.Timer
}

var idle struct {
	sync.Mutex
	texts []*Text
}

// NewText returns size bytes that are not initialised.
func NewText(size int) *Text {
	idle.Lock()
	defer idle.Unlock()
	for i, spare := range idle.texts {
		if cap(spare.Bytes) >= size && spare.expiry.Stop() {
			idle.texts = slices.Delete(idle.texts, i, i+1)
			return &Text{Bytes: spare.Bytes[:size]}
		}
	}
	room := size + size/16 // the next chunk is about as long
	return &Text{Bytes: unsafe.Slice((*byte)(C.malloc(C.size_t(room))), room)[:size]}
}

// Free releases the text. Call it after the last query that refers to it.
func (t *Text) Free() {
	idle.Lock()
	defer idle.Unlock()
	idle.texts = append(idle.texts, t)
	t.expiry = time.AfterFunc(idleTime, func() {
		idle.Lock()
		defer idle.Unlock()
		idle.texts = slices.DeleteFunc(idle.texts, func(other *Text) bool { return other == t })
		C.free(unsafe.Pointer(unsafe.SliceData(t.Bytes)))
	})
}
