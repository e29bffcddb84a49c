package parquet

import (
	"unsafe"

	"github.com/millrace-etl/millrace/pkg/platform/spare"
)

// buffers is the memory of one column, which outlasts its values.
type buffers struct {
	values []byte
	// spare is a dictionary that is not in use.
	spare *dictionary
}

// idleBuffers holds those of closed writers, by column. A load has a writer for each chunk, and growing their buffers
// anew would cost a tenth of its time.
var idleBuffers spare.List[[]buffers]

// borrowBuffers gives the columns the memory of an earlier writer. A lasting writer takes none, since many are open at
// once and each is held to its Room.
func (w *Writer) borrowBuffers() {
	if w.config.Lasting {
		return
	}
	if idle, found := idleBuffers.Take(nil); found {
		for i := range min(len(idle), len(w.Columns)) {
			w.Columns[i].buffers = idle[i]
		}
	}
}

// returnBuffers passes on the columns' memory, unless wide rows have made it unusually large.
func (w *Writer) returnBuffers() {
	if room := w.Room(); w.config.Lasting || room == 0 || room > 2*w.config.GroupBytes {
		return
	}
	idle := make([]buffers, len(w.Columns))
	for i, column := range w.Columns {
		column.endDictionary()
		idle[i] = buffers{values: column.values[:0], spare: column.spare}
	}
	idleBuffers.Put(idle)
}

// Room is about how much memory the writer holds.
func (w *Writer) Room() (bytes int) {
	for _, column := range w.Columns {
		bytes += cap(column.values) + cap(column.definitions.runs) + cap(column.repetitions.runs)
		bytes += column.dictionary.room() + column.spare.room()
	}
	return bytes
}

func (d *dictionary) room() int {
	if d == nil {
		return 0
	}
	return cap(d.plain) + 2*(cap(d.numbers)+cap(d.slots)) + int(unsafe.Sizeof(entry{}))*cap(d.entries)
}

func (c *Column) beginDictionary() {
	c.dictionary = c.spare
	c.spare = nil
	if c.dictionary == nil {
		c.dictionary = &dictionary{}
	}
	c.dictionary.reset()
}

func (c *Column) endDictionary() {
	if c.dictionary != nil {
		c.spare = c.dictionary
		c.dictionary = nil
	}
}
