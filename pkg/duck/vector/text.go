package vector

// #include <stdlib.h>
import "C"

import (
	"slices"
	"sync"
	"time"
	"unsafe"
)

// idleTime is how long freed memory waits for the next chunk, which then need not fault its pages in.
const idleTime = time.Second

// Text is memory that strings may refer to. It lies outside Go's heap, where it would have to be pinned
// and would let as much garbage gather again.
type Text struct {
	Bytes  []byte
	expiry *time.Timer
}

var idle struct {
	sync.Mutex
	texts []*Text
}

// NewText has size bytes of garbage.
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

// Free follows the last query that refers to the text.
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
