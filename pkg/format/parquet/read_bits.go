package parquet

import "encoding/binary"

type packable interface{ byte | uint32 | int64 }

func fill[T packable](into []T, value T) {
	if len(into) == 0 {
		return
	}
	into[0] = value
	for done := 1; done < len(into); done *= 2 {
		copy(into[done:], into[:done])
	}
}

// unpack reads numbers of width bits each. The bytes must hold them all.
func unpack[T packable](into []T, packed []byte, width int) {
	const wordBytes = 8
	mask := uint64(1)<<width - 1
	done := 0
	// The mask drops what a load takes from beyond the last number.
	if roomy := packed[:cap(packed)]; width <= 56 && len(roomy) >= len(into)*width/8+wordBytes {
		bit := uint(0)
		for i := range into {
			into[i] = T(binary.LittleEndian.Uint64(roomy[bit>>3:]) >> (bit & 7) & mask)
			bit += uint(width)
		}
		done = len(into)
	}
	for i := done; i < len(into); i++ {
		var words [2 * wordBytes]byte
		bit := i * width
		copy(words[:], packed[bit/8:])
		low := binary.LittleEndian.Uint64(words[:]) >> (bit % 8)
		high := binary.LittleEndian.Uint64(words[wordBytes:]) << (64 - bit%8)
		into[i] = T((low | high) & mask)
	}
}

// decodeRuns fills a slice from Parquet's mix of repeated and bit-packed runs, and reports whether there were enough.
func decodeRuns[T packable](into []T, encoded []byte, width int) bool {
	in := input{rest: encoded}
	for len(into) > 0 && !in.broken {
		header := in.unsigned()
		length := int(min(header>>1, uint64(len(into))))
		if header&1 == 0 {
			var repeated [8]byte
			copy(repeated[:], in.take((width+7)/8))
			fill(into[:length], T(binary.LittleEndian.Uint64(repeated[:])&(1<<width-1)))
		} else {
			length = min(8*length, len(into))
			packed := in.take((length*width + 7) / 8)
			if in.broken {
				return false
			}
			unpack(into[:length], packed, width)
		}
		into = into[length:]
	}
	return !in.broken
}

// decodeDeltas fills a slice from the encoding that appendDeltas writes, in any layout of blocks.
func decodeDeltas(into []int64, in *input) {
	const largestBlock, widest = 1 << 20, 64
	perBlock := in.unsigned()
	parts := in.unsigned()
	total := in.unsigned()
	if total != uint64(len(into)) || perBlock > largestBlock || parts == 0 || parts > perBlock || perBlock/parts%8 != 0 {
		in.fail()
		return
	}
	each := int(perBlock / parts)
	last := in.signed()
	into[0] = last
	for into = into[1:]; len(into) > 0 && !in.broken; {
		least := in.signed()
		for _, width := range in.take(int(parts)) {
			if len(into) == 0 {
				return
			}
			packed := in.take(each * int(width) / 8)
			if in.broken || width > widest {
				in.fail()
				return
			}
			part := into[:min(each, len(into))]
			unpack(part, packed, int(width))
			for i, above := range part {
				last += least + above
				part[i] = last
			}
			into = into[len(part):]
		}
	}
}
