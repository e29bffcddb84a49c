package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// A column whose distinct strings pass either limit is better off without a dictionary.
const (
	maxEntries         = 1 << 15
	maxDictionaryBytes = 1 << 20
	// So is one in which over 99% of the first trialValues values are distinct.
	trialValues = 4096
)

// A value that is not in the first slot tried costs several that are, so the slots are kept sparse.
const (
	slotsPerEntry = 16
	mostSlots     = 1 << 18
)

var seed = maphash.MakeSeed()

// dictionary numbers a column's distinct strings, for the whole of one file.
type dictionary struct {
	plain   []byte // each entry's length and bytes, as its page holds them
	entries []entry
	slots   []uint16 // 0, or an entry's number plus 1
	// numbers are the values of the current group of rows.
	numbers []uint16
	repeats int  // among the values of earlier calls
	hasLong bool // some entry is too long to lie in its vector.String
}

type entry struct {
	sketch vector.Sketch
	start  uint32 // of its bytes in plain
	hash   uint32
}

// reset empties the dictionary, and keeps its memory.
func (d *dictionary) reset() {
	*d = dictionary{plain: d.plain[:0], entries: d.entries[:0], slots: d.slots, numbers: d.numbers[:0]}
	d.clearSlots(1 << 10)
}

func (d *dictionary) clearSlots(count int) {
	d.slots = slices.Grow(d.slots[:0], count)[:count]
	clear(d.slots)
}

func (d *dictionary) text(e *entry) []byte { return d.plain[e.start:][:uint32(e.sketch.Head)] }

// add looks up the rows from first on, and appends their numbers. It returns the row at which the dictionary was
// full, or len(values).
func (d *dictionary) add(values []vector.String, valid vector.Validity, first int) int {
	count := len(d.numbers)
	distinct := len(d.entries)
	numbers := slices.Grow(d.numbers, len(values))[:count+len(values)]
	row := first
	for row < len(values) {
		end := row
		if valid == nil {
			end = len(values)
		}
		for end < len(values) && valid.Bit(end) == 1 {
			end++
		}
		added := d.addRun(values[row:end], numbers[count:])
		count += added
		if row+added < end {
			row += added
			break
		}
		row = min(end+1, len(values)) // past the NULL
	}
	d.repeats += count - len(d.numbers) - (len(d.entries) - distinct)
	d.numbers = numbers[:count]
	return row
}

// addRun numbers values that are not NULL, until the dictionary is full, and counts them.
func (d *dictionary) addRun(values []vector.String, numbers []uint16) int {
	for at := d.lookUp(values, numbers); at < len(values); at += d.lookUp(values[at:], numbers[at:]) {
		number := d.find(&values[at])
		if number == 0 {
			return at
		}
		numbers[at] = number - 1
		at++
	}
	return len(values)
}

// lookUp numbers the leading values that lie in the first slot tried, and counts them. It calls nothing, so its loop
// keeps to registers.
func (d *dictionary) lookUp(values []vector.String, numbers []uint16) int {
	if !d.hasLong {
		return d.lookUpShort(values, numbers)
	}
	slots := d.slots
	entries := d.entries
	numbers = numbers[:len(values)]
	for at := range values {
		value := &values[at]
		sketch := value.Sketch()
		number := uint(slots[hashOf(sketch)&uint32(len(slots)-1)]) - 1
		if number >= uint(len(entries)) || value.Len() > vector.SketchedWhole || !entries[number].sketch.Equal(sketch) {
			return at
		}
		numbers[at] = uint16(number)
	}
	return len(values)
}

// lookUpShort is lookUp among entries that are all inline, which no long value can equal. It follows no address.
func (d *dictionary) lookUpShort(values []vector.String, numbers []uint16) int {
	slots := d.slots
	entries := d.entries
	numbers = numbers[:len(values)]
	for at := range values {
		sketch := values[at].InlineSketch()
		number := uint(slots[hashOf(sketch)&uint32(len(slots)-1)]) - 1
		if number >= uint(len(entries)) || entries[number].sketch.Head != sketch.Head ||
			entries[number].sketch.Middle != sketch.Middle {
			return at
		}
		numbers[at] = uint16(number)
	}
	return len(values)
}

func hashOf(sketch vector.Sketch) uint32 {
	high, low := bits.Mul64(sketch.Head^bits.RotateLeft64(sketch.Tail, 23)^0x9e3779b97f4a7c15,
		sketch.Middle^0xd6e8feb86659fd93)
	return uint32((high ^ low) * 0x9e3779b97f4a7c15 >> 32)
}

// find returns what a slot holds for the value, adding it if need be, or 0 if there is no room.
func (d *dictionary) find(value *vector.String) uint16 {
	sketch := value.Sketch()
	long := value.Len() > vector.SketchedWhole
	hash := hashOf(sketch)
	if long {
		hash = uint32(maphash.Bytes(seed, value.Bytes()))
	}
	for slot := hash; ; slot++ {
		number := d.slots[slot&uint32(len(d.slots)-1)]
		if number == 0 {
			break
		}
		if e := &d.entries[number-1]; e.sketch.Equal(sketch) && (!long || bytes.Equal(d.text(e), value.Bytes())) {
			return number
		}
	}
	unique := len(d.entries) == trialValues && d.repeats < trialValues/100
	if unique || len(d.entries) == maxEntries || len(d.plain)+value.Len() > maxDictionaryBytes {
		return 0
	}
	d.insert(entry{sketch: sketch, hash: hash}, value.Bytes())
	return uint16(len(d.entries))
}

func (d *dictionary) insert(e entry, text []byte) {
	e.start = uint32(len(d.plain) + 4)
	d.plain = appendPlain(d.plain, text)
	d.entries = append(d.entries, e)
	d.hasLong = d.hasLong || len(text) > vector.Inline
	unplaced := len(d.entries) - 1
	if len(d.slots) < mostSlots && slotsPerEntry*len(d.entries) > len(d.slots) {
		d.clearSlots(4 * len(d.slots))
		unplaced = 0
	}
	for number := unplaced; number < len(d.entries); number++ {
		slot := d.entries[number].hash
		for d.slots[slot&uint32(len(d.slots)-1)] != 0 {
			slot++
		}
		d.slots[slot&uint32(len(d.slots)-1)] = uint16(number + 1)
	}
}

func appendPlain(out, text []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(text))), text...)
}

// appendPlainValues appends the current values in the plain encoding, as if there were no dictionary.
func (d *dictionary) appendPlainValues(out []byte) []byte {
	for _, number := range d.numbers {
		out = appendPlain(out, d.text(&d.entries[number]))
	}
	return out
}

// appendIndexes appends a page's indexes into a dictionary of so many entries, as one run of the least width.
func appendIndexes(page []byte, numbers []uint16, entries int) []byte {
	width := uint(max(bits.Len(uint(entries-1)), 1))
	groups := (len(numbers) + 7) / 8
	numbers = append(numbers, make([]uint16, 8*groups-len(numbers))...)
	page = binary.AppendUvarint(append(page, byte(width)), uint64(groups)<<1|1)
	at := len(page)
	page = slices.Grow(page, groups*int(width)+16)
	page = page[:cap(page)]
	four := func(n []uint16) uint64 {
		return uint64(n[0]) | uint64(n[1])<<(width&15) | uint64(n[2])<<(2*width&31) | uint64(n[3])<<(3*width&63)
	}
	for group := range groups {
		first := four(numbers[8*group:])
		second := four(numbers[8*group+4:])
		binary.LittleEndian.PutUint64(page[at:], first|second<<(4*width))
		binary.LittleEndian.PutUint64(page[at+8:], second>>(64-4*width))
		at += int(width)
	}
	return page[:at]
}
