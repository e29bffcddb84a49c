package vector

// #include <stdlib.h>
import "C"

import (
	"unsafe"

	"github.com/millrace-etl/millrace/pkg/platform/spare"
)

// Text is memory that strings may refer to. It lies outside Go's heap. There it would have to be pinned, and the
// collector would let garbage grow in proportion to its size.
type Text struct{ Bytes []byte }

var idleTexts = spare.List[[]byte]{Release: func(room []byte) { C.free(unsafe.Pointer(unsafe.SliceData(room))) }}

// NewText returns size bytes that are not initialised.
func NewText(size int) *Text {
	if room, found := idleTexts.Take(func(room []byte) bool { return cap(room) >= size }); found {
		return &Text{Bytes: room[:size]}
	}
	room := size + size/16 // the next chunk is about as long
	return &Text{Bytes: unsafe.Slice((*byte)(C.malloc(C.size_t(room))), room)[:size]}
}

// Free releases the text. Call it after the last query that refers to it.
func (t *Text) Free() { idleTexts.Put(t.Bytes) }
