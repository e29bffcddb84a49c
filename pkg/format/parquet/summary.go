package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Summary is what the statistics of all row groups say of a scalar outside arrays and maps.
type Summary struct {
	// Nulls is negative if it is not known.
	Nulls int64
	// Least and Greatest are nil unless they bound all values. So a column that has them has no NaN.
	Least, Greatest *Bound
}

// Bound is a value of a column. Only one of its fields is set.
type Bound struct {
	// Whole is a boolean as 0 or 1, an integer, days or microseconds since 1970, or a decimal times ten to its scale.
	Whole *big.Int
	Float float64
	Bytes []byte
}

func (b *Bound) compare(other *Bound) int {
	if b.Whole != nil {
		return b.Whole.Cmp(other.Whole)
	}
	return cmp.Or(cmp.Compare(b.Float, other.Float), bytes.Compare(b.Bytes, other.Bytes))
}

// Rows counts those of all row groups.
func (f *File) Rows() (rows int64) {
	for _, count := range f.Groups {
		rows += int64(count)
	}
	return rows
}

// Summarise reads only the footer.
func (f *File) Summarise(leaf *Node) (all Summary) {
	const createdBy, metadata, statistics = 6, 3, 12
	const nullCount, greatestValue, leastValue, nanCount = 3, 5, 6, 9
	// Other writers leave NaN out of the bounds, where these give none or count them.
	writer := string(f.footer.field(createdBy).bytes)
	showsNaN := strings.HasPrefix(writer, "Millrace") || strings.HasPrefix(writer, "DuckDB")
	isBounded := showsNaN || leaf.physical != physicalFloat && leaf.physical != physicalDouble
	for group, chunks := range f.chunks {
		about := chunks[leaf.leaf].field(metadata).field(statistics)
		nulls := about.field(nullCount)
		switch {
		case f.Groups[group] == 0 || leaf.Defined == 0:
		case !nulls.isSet() || all.Nulls < 0:
			all.Nulls = -1
		default:
			all.Nulls += nulls.number
		}
		if nulls.number == int64(f.Groups[group]) {
			continue
		}
		least := leaf.bound(about.field(leastValue))
		greatest := leaf.bound(about.field(greatestValue))
		isBounded = isBounded && least != nil && greatest != nil && about.int(nanCount) == 0
		if isBounded && (all.Least == nil || least.compare(all.Least) < 0) {
			all.Least = least
		}
		if isBounded && (all.Greatest == nil || greatest.compare(all.Greatest) > 0) {
			all.Greatest = greatest
		}
	}
	if !isBounded {
		return Summary{Nulls: all.Nulls}
	}
	return all
}

// bound decodes a value of the statistics. It is nil if there is none, or if it is NaN.
func (n *Node) bound(stored decoded) *Bound {
	plain := stored.bytes
	switch {
	case !stored.isSet() || n.Type.Kind == "":
		return nil
	case n.physical == physicalBytes:
		return &Bound{Bytes: plain}
	case n.Type.Kind == contracts.Boolean && len(plain) == 1:
		return &Bound{Whole: big.NewInt(int64(plain[0]))}
	case len(plain) != n.valueBytes():
		return nil
	}
	var bound Bound
	switch n.physical {
	case physicalInt32:
		bound.Whole = big.NewInt(int64(int32(binary.LittleEndian.Uint32(plain))))
	case physicalInt64:
		bound.Whole = big.NewInt(int64(binary.LittleEndian.Uint64(plain)))
	case physicalFloat:
		bound.Float = float64(math.Float32frombits(binary.LittleEndian.Uint32(plain)))
	case physicalDouble:
		bound.Float = math.Float64frombits(binary.LittleEndian.Uint64(plain))
	case physicalFixed:
		bound.Whole = new(big.Int).SetBytes(plain)
		if int8(plain[0]) < 0 {
			bound.Whole.Sub(bound.Whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(plain))))
		}
	default:
		return nil
	}
	if math.IsNaN(bound.Float) {
		return nil
	}
	return &bound
}
