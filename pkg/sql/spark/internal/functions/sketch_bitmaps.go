package functions

import (
	"bytes"
	"encoding/binary"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

// bitmapBytes is the size of every bitmap that an aggregate makes.
const bitmapBytes = 4096

func init() {
	register(sketchFamily, []Function{
		{
			Name: "bitmap_construct_agg", Usage: "bitmap_construct_agg(position)", Params: takes(expr.BigInt),
			Aggregate: func(g *Group) Expr {
				positions := *g
				positions.Distinct = true
				return g.Go(bitmapByGroup, positions.listOrEmpty(g.Args[0]))
			},
		},
		bitmapCombiner("bitmap_or_agg", 0, func(into, bitmap []byte) {
			combineWords(into, bitmap, func(a, b uint64) uint64 { return a | b })
		}),
		bitmapCombiner("bitmap_and_agg", 0xFF, func(into, bitmap []byte) {
			combineWords(into, bitmap, func(a, b uint64) uint64 { return a & b })
			clear(into[len(bitmap):])
		}),
	})
}

// combineWords changes as many bytes of into as the bitmap has.
func combineWords(into, bitmap []byte, combine func(a, b uint64) uint64) {
	i := 0
	for ; i+8 <= len(bitmap); i += 8 {
		word := combine(binary.NativeEndian.Uint64(into[i:]), binary.NativeEndian.Uint64(bitmap[i:]))
		binary.NativeEndian.PutUint64(into[i:], word)
	}
	for ; i < len(bitmap); i++ {
		into[i] = byte(combine(uint64(into[i]), uint64(bitmap[i])))
	}
}

func bitmapCombiner(name string, start byte, combine func(into, bitmap []byte)) Function {
	byGroup := expr.Define(expr.GoFunction{
		Name: "spark_" + name, Params: takes(contracts.ArrayOf(expr.Binary)), Returns: expr.Binary,
		Run: func(r *udf.Row) error {
			result := bytes.Repeat([]byte{start}, bitmapBytes)
			for _, value := range r.Arg(0).Items() {
				combine(result, value.Bytes()[:min(len(value.Bytes()), bitmapBytes)])
			}
			r.SetBytes(result)
			return nil
		},
	})
	return Function{Name: name, Usage: name + "(bitmap)", Params: takes(expr.Any), Aggregate: func(g *Group) Expr {
		return g.GoInfallible(byGroup, g.listOrEmpty(requireType(g.Call, g.Args[0], expr.Binary)))
	}}
}

var bitmapByGroup = expr.Define(expr.GoFunction{
	Name: "spark_bitmap_construct", Params: takes(contracts.ArrayOf(expr.BigInt)), Returns: expr.Binary,
	Run: func(r *udf.Row) error {
		var bitmap [bitmapBytes]byte
		for _, value := range r.Arg(0).Items() {
			position := value.Int()
			if position < 0 || position >= 8*bitmapBytes {
				return expr.Failure("INVALID_BITMAP_POSITION", "a bitmap has no position %d; use bitmap_bit_position", position)
			}
			bitmap[position/8] |= 1 << (position % 8)
		}
		r.SetBytes(bitmap[:])
		return nil
	},
})
