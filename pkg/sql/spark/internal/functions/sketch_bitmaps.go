package functions

import (
	"bytes"
	"database/sql/driver"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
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
		bitmapCombiner("bitmap_or_agg", 0, func(a, b byte) byte { return a | b }),
		bitmapCombiner("bitmap_and_agg", 0xFF, func(a, b byte) byte { return a & b }),
	})
}

func bitmapCombiner(name string, start byte, combine func(a, b byte) byte) Function {
	byGroup := expr.Define(expr.GoFunction{
		Name: "spark_" + name, Params: takes(contracts.ArrayOf(expr.Binary)), Returns: expr.Binary,
		Run: func(args []driver.Value) (any, error) {
			result := bytes.Repeat([]byte{start}, bitmapBytes)
			for _, value := range args[0].([]any) {
				var padded [bitmapBytes]byte
				copy(padded[:], value.([]byte))
				for i, b := range padded {
					result[i] = combine(result[i], b)
				}
			}
			return result, nil
		},
	})
	return Function{Name: name, Usage: name + "(bitmap)", Params: takes(expr.Any), Aggregate: func(g *Group) Expr {
		return g.GoInfallible(byGroup, g.listOrEmpty(requireType(g.Call, g.Args[0], expr.Binary)))
	}}
}

var bitmapByGroup = expr.Define(expr.GoFunction{
	Name: "spark_bitmap_construct", Params: takes(contracts.ArrayOf(expr.BigInt)), Returns: expr.Binary,
	Run: func(args []driver.Value) (any, error) {
		bitmap := make([]byte, bitmapBytes)
		for _, value := range args[0].([]any) {
			position := value.(int64)
			if position < 0 || position >= 8*bitmapBytes {
				return nil, expr.Failure("INVALID_BITMAP_POSITION",
					"a bitmap has no position %d; use bitmap_bit_position", position)
			}
			bitmap[position/8] |= 1 << (position % 8)
		}
		return bitmap, nil
	},
})
