package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"math/bits"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

const (
	// binaryHeader has the format's signature, no flags and no extension.
	binaryHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer = "\xff\xff"
	nullLength    = math.MaxUint32
	jsonbVersion  = 1
	// blockBytes of rows are encoded at a time, which stay in the processor's cache.
	blockBytes = 256 << 10
)

var bigEndian = binary.BigEndian

// binaryRows reads as a chunk in COPY's binary format. Its values must have been checked.
type binaryRows struct {
	*chunk
	// stoppedEarly says that the rows ended before a group that could not be read.
	stoppedEarly bool

	groupsRead, row, rows int // the last two within the current group
	block                 []byte
	taken                 int // of the block
	ended                 bool
}

func (r *binaryRows) Read(into []byte) (int, error) {
	if r.taken == len(r.block) {
		if r.ended {
			return 0, io.EOF
		}
		if err := r.nextBlock(); err != nil {
			return 0, err
		}
	}
	count := copy(into, r.block[r.taken:])
	r.taken += count
	return count, nil
}

func (r *binaryRows) nextBlock() error {
	out := r.block[:0]
	if r.block == nil {
		out = append(make([]byte, 0, 2*blockBytes), binaryHeader...)
	}
	for r.row == r.rows && !r.ended {
		if err := r.nextGroup(); err != nil {
			return err
		}
	}
	for ; r.row < r.rows && len(out) < blockBytes; r.row++ {
		out = bigEndian.AppendUint16(out, uint16(len(r.columns)))
		for _, column := range r.columns {
			if column.Definitions[r.row] < column.node.Defined {
				out = bigEndian.AppendUint32(out, nullLength)
			} else {
				out = column.appendNext(out)
			}
		}
	}
	if r.ended {
		out = append(out, binaryTrailer...)
	}
	r.block = out
	r.taken = 0
	return nil
}

func (r *binaryRows) nextGroup() error {
	if r.groupsRead == len(r.file.Groups) {
		r.ended = true
		return nil
	}
	err := r.read(r.groupsRead)
	if errors.Is(err, parquet.ErrUnreadable) {
		r.ended = true
		r.stoppedEarly = true
		return nil
	}
	r.row = 0
	r.rows = r.file.Groups[r.groupsRead]
	r.groupsRead++
	return err
}

// appendNext appends the length and the bytes of the next value that is not NULL.
func (c *chunkColumn) appendNext(out []byte) []byte {
	at := c.next
	c.next++
	switch c.wire {
	case asBoolean:
		return append(out, 0, 0, 0, 1, byte(c.Numbers[at]))
	case asInt2:
		return bigEndian.AppendUint16(bigEndian.AppendUint32(out, 2), uint16(c.Numbers[at]))
	case asInt4, asFloat4:
		return appendFour(out, c.Numbers[at])
	case asDate:
		return appendFour(out, c.Numbers[at]-epochDays)
	case asInt8:
		return appendEight(out, c.Numbers[at])
	case asMoment:
		return appendEight(out, c.Numbers[at]-epochMicros)
	case asFloat8:
		if c.node.Type.Kind == contracts.Float {
			widened := float64(math.Float32frombits(uint32(c.Numbers[at])))
			return appendEight(out, int64(math.Float64bits(widened)))
		}
		return appendEight(out, c.Numbers[at])
	case asNumeric:
		high := c.Numbers[at] >> 63
		if len(c.High) > 0 {
			high = c.High[at]
		}
		return appendNumeric(out, high, uint64(c.Numbers[at]), c.node.Type.Scale, c.trims)
	default:
		return c.appendText(out, at)
	}
}

func appendFour(out []byte, number int64) []byte {
	return bigEndian.AppendUint64(out, 4<<32|uint64(uint32(number)))
}

func appendEight(out []byte, number int64) []byte {
	return bigEndian.AppendUint64(bigEndian.AppendUint32(out, 8), uint64(number))
}

func (c *chunkColumn) appendText(out []byte, at int) []byte {
	if len(c.Indexes) > 0 {
		at = int(c.Indexes[at])
	}
	text := c.Text[c.Entries[at].Start:c.Entries[at].End]
	switch c.wire {
	case asUUID:
		id, _ := parseUUID(text)
		return append(bigEndian.AppendUint32(out, uint32(len(id))), id[:]...)
	case asJSONB:
		out = append(bigEndian.AppendUint32(out, uint32(len(text)+1)), jsonbVersion)
	default:
		out = bigEndian.AppendUint32(out, uint32(len(text)))
	}
	return append(out, text...)
}

// parseUUID takes what fit.UUIDPattern matches.
func parseUUID(text []byte) (id [16]byte, isValid bool) {
	if len(text) != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return id, false
	}
	var digits [32]byte
	length := 0
	for _, group := range [...][]byte{text[:8], text[9:13], text[14:18], text[19:23], text[24:]} {
		length += copy(digits[length:], group)
	}
	_, err := hex.Decode(id[:], digits[:])
	return id, err == nil
}

var smallPowers = [...]uint64{1, 10, 100, 1000, 10000}

// appendNumeric writes a number of 128 bits, divided by ten to the scale. The server's digits have the base 10,000, and
// the point lies between two of them.
func appendNumeric(out []byte, signedHigh int64, low uint64, scale int, trims bool) []byte {
	const base, negative = 10000, 0x4000
	var sign uint16
	high := uint64(signedHigh)
	if signedHigh < 0 {
		var borrow uint64
		sign = negative
		low, borrow = bits.Sub64(0, low, 0)
		high, _ = bits.Sub64(0, high, borrow)
	}
	for trims && scale > 0 && bits.Rem64(high, low, 10) == 0 {
		high, low, _ = divide(high, low, 10)
		scale--
	}
	var digits [11]uint16 // the lowest first
	count := 0
	if odd := scale % 4; odd > 0 {
		var rest uint64
		high, low, rest = divide(high, low, smallPowers[odd])
		digits[0] = uint16(rest * smallPowers[4-odd])
		count++
	}
	for ; high > 0; count++ {
		var rest uint64
		high, low, rest = divide(high, low, base)
		digits[count] = uint16(rest)
	}
	for ; low > 0; count++ {
		digits[count] = uint16(low % base)
		low /= base
	}
	weight := count - 1 - (scale+3)/4
	out = bigEndian.AppendUint32(out, uint32(8+2*count))
	for _, field := range [...]uint16{uint16(count), uint16(weight), sign, uint16(scale)} {
		out = bigEndian.AppendUint16(out, field)
	}
	for i := count - 1; i >= 0; i-- {
		out = bigEndian.AppendUint16(out, digits[i])
	}
	return out
}

func divide(high, low, by uint64) (quotientHigh, quotientLow, rest uint64) {
	if high == 0 {
		return 0, low / by, low % by
	}
	quotientLow, rest = bits.Div64(high%by, low, by)
	return high / by, quotientLow, rest
}
