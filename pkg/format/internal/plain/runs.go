package plain

import "encoding/binary"

// Span is where a cell lies in a text.
type Span = struct{ Start, End int32 }

// Fixed is one way to write numbers: an optional minus sign, whole digits with no leading zero, and exactly Places
// digits after Mark. Most columns keep to one, and reading it takes no search for the mark.
type Fixed struct {
	Mark   byte
	Places int
	// Whole is the most digits before the mark, of which a lone zero has none.
	Whole int
}

// fixedBytes is how many bytes up to a cell's end Read looks at.
const fixedBytes = 16

// lastBytes has a word for each count, whose last so many bytes are set.
var lastBytes = func() (masks [fixedBytes]uint64) {
	for count := range masks {
		masks[count] = ^(^uint64(0) >> (8 * count))
	}
	return masks
}()

// FormOf is the Fixed of a number that has at most one mark, with as many whole digits as Read can take.
func FormOf(text []byte, mark byte) Fixed {
	form := Fixed{Mark: mark, Whole: fixedBytes}
	for at, c := range text {
		if c == mark {
			form.Places = len(text) - at - 1
		}
	}
	return form
}

// Read sets out to the values of the leading cells that have this form, times ten to Places, and counts them. It leaves
// any cell of over 15 characters, and any near the start of the text, to Integer and Decimal.
func (f Fixed) Read(text []byte, cells []Span, out []int64) int {
	if f.Places > 7 {
		return 0
	}
	// These describe the last eight bytes of a cell. An integer is all fraction.
	var mark, marked uint64
	fraction := ^uint64(0)
	tail := 0
	if f.Places > 0 {
		fraction = lastBytes[f.Places]
		marked = lastBytes[f.Places+1] &^ fraction
		mark = marked & (uint64(f.Mark^'0') * 0x0101010101010101)
		tail = f.Places + 1
	}
	mostWhole := uint(max(min(f.Whole, fixedBytes-1-tail), 0))
	out = out[:len(cells)]
	for i, cell := range cells {
		end := int(cell.End)
		length := end - int(cell.Start)
		if end < fixedBytes || uint(length-1) >= fixedBytes {
			return i
		}
		last := (*[fixedBytes]byte)(text[end-fixedBytes : end])
		negative := int64(OneIf(last[-length&15] == '-'))
		length -= int(negative)
		whole := uint(length - tail)
		if (whole-1 >= mostWhole || last[-length&15] == '0') && (whole != 1 || last[-length&15] != '0') {
			return i
		}
		low := (binary.LittleEndian.Uint64(last[8:]) ^ zeros ^ mark) & lastBytes[length&15]
		high := (binary.LittleEndian.Uint64(last[:8]) ^ zeros) & lastBytes[max(length-8, 0)&15]
		if nonDigits(low)|nonDigits(high)|low&marked != 0 {
			return i
		}
		if tail > 0 { // The whole digits move up into the place of the mark.
			low = low&fraction | low&^fraction<<8 | high>>56
			high <<= 8
		}
		value := eightDigits(low)
		if high != 0 {
			value += eightDigits(high) * 1e8
		}
		out[i] = (int64(value) ^ -negative) + negative
	}
	return len(cells)
}

// OneIf is 1 for true and 0 for false. It compiles to no branch.
func OneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Dates sets out to the days of the leading cells that are a Date, and counts them.
func Dates(text []byte, cells []Span, out []int64) int {
	for i, cell := range cells {
		days, ok := Date(text[cell.Start:cell.End])
		if !ok {
			return i
		}
		out[i] = int64(days)
	}
	return len(cells)
}
