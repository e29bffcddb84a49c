package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

const (
	// binaryHeader has the format's signature, no flags and no extension.
	binaryHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer = "\xff\xff"
	nullLength    = math.MaxUint32
	jsonbVersion  = 1
	lengthBytes   = 4
	// cellRoom holds any value but text, and is enough beside the length of that.
	cellRoom = lengthBytes + parquet.Slack
)

var bigEndian = binary.BigEndian

// binaryRows reads as a chunk's rows in COPY's binary format. Their values must have been checked.
type binaryRows struct {
	*chunk
	// stoppedEarly says that the rows ended before a group that could not be read.
	stoppedEarly bool

	groupsRead int
	// These are of the current group. Room is enough for any of its rows.
	row, rows, room int
	// spare takes rows for which the caller's buffer is too small, and unread is what is left of them.
	spare, unread []byte
}

func (r *binaryRows) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		for r.row == r.rows {
			if err := r.nextGroup(); err != nil {
				return 0, err
			}
		}
		if r.room <= len(into)/2 {
			return r.encode(into), nil
		}
		r.spare = slices.Grow(r.spare[:0], r.room+len(into))[:r.room+len(into)]
		r.unread = r.spare[:r.encode(r.spare)]
	}
	count := copy(into, r.unread)
	r.unread = r.unread[count:]
	return count, nil
}

func (r *binaryRows) nextGroup() error {
	if r.groupsRead == len(r.file.Groups) {
		return io.EOF
	}
	err := r.read(r.groupsRead)
	if errors.Is(err, parquet.ErrUnreadable) {
		r.stoppedEarly = true
		return io.EOF
	}
	r.row = 0
	r.rows = r.file.Groups[r.groupsRead]
	r.groupsRead++
	r.room = 2
	for _, column := range r.columns {
		var longest uint32
		for _, entry := range column.Entries {
			longest = max(longest, entry.End-entry.Start)
		}
		r.room += cellRoom + int(longest)
	}
	return err
}

// encode writes as many rows of the group as surely fit, and returns their length. Each has its number of columns,
// and then the length and the bytes of each value.
func (r *binaryRows) encode(out []byte) (end int) {
	row := r.row
	for ; row < r.rows && end+r.room <= len(out); row++ {
		bigEndian.PutUint16(out[end:], uint16(len(r.columns)))
		end += 2
		for _, c := range r.columns {
			cell := (*[cellRoom]byte)(out[end:])
			value := cell[lengthBytes:]
			if c.Definitions[row] < c.defined {
				bigEndian.PutUint32(cell[:], nullLength)
				end += lengthBytes
				continue
			}
			at := c.next
			c.next++
			var length int
			switch c.wire {
			case asString, asBytes:
				text := c.text(at)
				length = len(text)
				if length <= parquet.Slack { // A copy of a fixed size needs no call.
					*(*[parquet.Slack]byte)(value) = [parquet.Slack]byte(text[:parquet.Slack])
				} else {
					copy(out[end+lengthBytes:], text)
				}
			case asInt8, asMoment:
				bigEndian.PutUint64(value, uint64(c.Numbers[at]-c.epoch))
				length = 8
			case asInt4, asFloat4, asDate:
				bigEndian.PutUint32(value, uint32(c.Numbers[at]-c.epoch))
				length = 4
			default:
				length = len(c.appendValue(out[end+lengthBytes:][:0], at))
			}
			bigEndian.PutUint32(cell[:], uint32(length))
			end += lengthBytes + length
		}
	}
	r.row = row
	return end
}

func (c *chunkColumn) text(at int) []byte {
	if len(c.Indexes) > 0 {
		at = int(c.Indexes[at])
	}
	entry := c.Entries[at]
	return c.Text[entry.Start:entry.End]
}

// appendValue is for the forms that encode does not write itself.
func (c *chunkColumn) appendValue(out []byte, at int) []byte {
	switch c.wire {
	case asBoolean:
		return append(out, byte(c.Numbers[at]))
	case asInt2:
		return bigEndian.AppendUint16(out, uint16(c.Numbers[at]))
	case asFloat8:
		double := uint64(c.Numbers[at])
		if c.node.Type.Kind == contracts.Float {
			double = math.Float64bits(float64(math.Float32frombits(uint32(double))))
		}
		return bigEndian.AppendUint64(out, double)
	case asNumeric:
		high := c.Numbers[at] >> 63
		if len(c.High) > 0 {
			high = c.High[at]
		}
		return appendNumeric(out, high, uint64(c.Numbers[at]), c.node.Type.Scale, c.trims)
	case asUUID:
		id, _ := parseUUID(c.text(at))
		return append(out, id[:]...)
	default:
		return append(append(out, jsonbVersion), c.text(at)...)
	}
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
