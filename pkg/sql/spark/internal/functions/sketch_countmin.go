package functions

import (
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/sketch"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

// maxCounters bounds the table of one count-min sketch, to 64 MiB.
const maxCounters = 8 << 20

func init() {
	register(sketchFamily, []Function{{
		Name: "count_min_sketch", Usage: "count_min_sketch(value, epsilon, confidence, seed)",
		Params:     takes(expr.Any, expr.Any, expr.Any, expr.Any),
		ParamNames: []string{"column", "epsilon", "confidence", "seed"}, Aggregate: countMinOfGroup,
	}})
}

func countMinOfGroup(g *Group) Expr {
	value := requireType(g.Call, g.Args[0], expr.OneOf(expr.AnyInteger, expr.String, expr.Binary))
	epsilon := g.Constant(requireType(g.Call, g.Args[1], expr.Double), "the epsilon").Float()
	confidence := g.Constant(requireType(g.Call, g.Args[2], expr.Double), "the confidence").Float()
	seed := g.Constant(requireType(g.Call, g.Args[3], expr.OneOf(expr.Int, expr.BigInt)), "the seed")
	depth, width := sketch.CountMinSize(epsilon, confidence)
	switch {
	case seed.Null || !(epsilon > 0 && confidence > 0 && confidence < 1):
		g.Refuse("[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] count_min_sketch needs an epsilon above 0, " +
			"a confidence between 0 and 1, and a seed")
	case width < 1 || depth*width > maxCounters:
		g.Refuse("a count-min sketch has from 1 to %d counters; change the epsilon", maxCounters)
	}
	return g.GoInfallible(countMinByGroup, sketchedValues(g, value), expr.IntOf(int(depth)), expr.IntOf(int(width)),
		expr.BigIntOf(seed.Int()))
}

var countMinByGroup = expr.Define(expr.GoFunction{
	Name: "spark_count_min", Params: takes(expr.Any, expr.Int, expr.Int, expr.BigInt), Returns: expr.Binary,
	Run: func(r *udf.Row) error {
		counts := sketch.NewCountMin(r.Int(1), r.Int(2), int32(r.Int(3)))
		for _, value := range r.Arg(0).Items() {
			if !value.IsText() {
				counts.AddInteger(value.Int())
				continue
			}
			first := murmur3(value.Bytes(), 0)
			counts.AddHashes(int32(first), int32(murmur3(value.Bytes(), first)))
		}
		r.SetBytes(counts.Bytes())
		return nil
	},
})
