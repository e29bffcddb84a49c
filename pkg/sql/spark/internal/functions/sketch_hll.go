package functions

import (
	"math"
	"slices"

	"github.com/apache/datasketches-go/hll"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

const (
	sketchFamily = "Sketches"
	// defaultPrecision is the logarithm of the number of buckets or hashes that a sketch keeps.
	defaultPrecision = 12
)

func init() {
	sameSizes := []Expr{expr.BoolOf(false)}
	register(sketchFamily, []Function{
		{
			Name: "hll_sketch_agg", Usage: "hll_sketch_agg(value[, lg_config_k])", Params: anyPair,
			Defaults: []Expr{expr.IntOf(defaultPrecision)}, Aggregate: hllOfGroup,
			Note: "As in Spark, the estimate of a large sketch depends on the order of the rows.",
		},
		{
			Name: "hll_sketch_estimate", Usage: "hll_sketch_estimate(sketch)", Params: takes(expr.Any),
			Build: func(c *Call) Expr { return c.Go(hllEstimateByRow, requireType(c, c.Args[0], expr.Binary)) },
		},
		{
			Name: "hll_union", Usage: "hll_union(a, b[, allow_different_sizes])",
			Params:   takes(expr.Any, expr.Any, expr.Any),
			Defaults: sameSizes,
			Build: func(c *Call) Expr {
				pair := []Expr{requireType(c, c.Args[0], expr.Binary), requireType(c, c.Args[1], expr.Binary)}
				return c.IfPresent(pair, func(pair []Expr) Expr {
					return c.Go(hllUnionByRow, arrayOf(c, pair), requireType(c, c.Args[2], expr.Boolean))
				})
			},
		},
		{
			Name: "hll_union_agg", Usage: "hll_union_agg(sketch[, allow_different_sizes])", Params: anyPair,
			Defaults: sameSizes,
			Aggregate: func(g *Group) Expr {
				sketches := g.listOrEmpty(requireType(g.Call, g.Args[0], expr.Binary))
				return g.Go(hllUnionByRow, sketches, expr.BoolOf(flagArgument(g.Call, g.Args[1])))
			},
		},
	})
}

// sketchPrecision reads the argument that sets a sketch's size, and refuses one out of range with the error class.
func sketchPrecision(c *Call, arg Expr, most int64, class string) Expr {
	const least = 4
	precision := c.Constant(requireType(c, arg, expr.Int), "the size").Int()
	if precision < least || precision > most {
		c.Refuse("[%s] the size of %s is a logarithm from %d to %d", class, c.Function, least, most)
	}
	return expr.IntOf(int(precision))
}

// sketchedValues lists the values of a group, with numbers widened as DataSketches hashes them.
func sketchedValues(g *Group, value Expr) Expr {
	switch {
	case expr.IsIntegral(value.Type):
		value = g.Cast(value, expr.BigInt)
	case expr.IsFloating(value.Type):
		value = g.Cast(value, expr.Double)
	}
	return g.listOrEmpty(value)
}

// setSketch makes the result of a sketch's bytes, unless writing them failed.
func setSketch(r *udf.Row, write func() ([]byte, error)) error {
	data, err := write()
	r.SetBytes(data)
	return err
}

func hllOfGroup(g *Group) Expr {
	const mostPrecision = 21
	value := requireType(g.Call, g.Args[0], expr.OneOf(expr.Int, expr.BigInt, expr.String, expr.Binary))
	return g.Go(hllByGroup, sketchedValues(g, value), sketchPrecision(g.Call, g.Args[1], mostPrecision,
		"HLL_INVALID_LG_K"))
}

// readHLL turns the library's panic on malformed bytes into an error.
func readHLL(value udf.Value) (read hll.HllSketch, err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = expr.Failure("HLL_INVALID_INPUT_SKETCH_BUFFER", "the bytes are not a sketch from hll_sketch_agg")
		}
	}()
	return hll.NewHllSketchFromSlice(slices.Clone(value.Bytes()), true)
}

func unionOfHLLs(values udf.Value, allowDifferentSizes bool) ([]byte, error) {
	sketches := make([]hll.HllSketch, values.Len())
	precision := defaultPrecision
	for i, value := range values.Items() {
		next, err := readHLL(value)
		if err != nil {
			return nil, err
		}
		if i > 0 && next.GetLgConfigK() != precision && !allowDifferentSizes {
			return nil, expr.Failure("HLL_UNION_DIFFERENT_LG_K",
				"the sketches have different sizes; pass true to allow that")
		}
		if i == 0 || next.GetLgConfigK() < precision {
			precision = next.GetLgConfigK()
		}
		sketches[i] = next
	}
	union, err := hll.NewUnion(precision)
	if err != nil {
		return nil, err
	}
	for _, next := range sketches {
		if err := union.UpdateSketch(next); err != nil {
			return nil, expr.Unsupported("these large sketches cannot be merged (%s); give them one size", err)
		}
	}
	result, err := union.GetResult(hll.TgtHllTypeHll8)
	if err != nil {
		return nil, err
	}
	return result.ToUpdatableSlice()
}

var (
	hllByGroup = expr.Define(expr.GoFunction{
		Name: "spark_hll_sketch", Params: takes(expr.Any, expr.Int), Returns: expr.Binary,
		Run: func(r *udf.Row) error {
			built, err := hll.NewHllSketch(r.Int(1), hll.TgtHllTypeHll8)
			if err != nil {
				return err
			}
			for _, value := range r.Arg(0).Items() {
				if err := built.UpdateSlice(hashedBytes(r, value)); err != nil {
					return err
				}
			}
			return setSketch(r, built.ToUpdatableSlice)
		},
	})
	hllEstimateByRow = expr.Define(expr.GoFunction{
		Name: "spark_hll_estimate", Params: takes(expr.Binary), Returns: expr.BigInt,
		Run: func(r *udf.Row) error {
			read, err := readHLL(r.Arg(0))
			if err != nil {
				return err
			}
			estimate, err := read.GetEstimate()
			r.SetInt(int64(math.Round(estimate)))
			return err
		},
	})
	hllUnionByRow = expr.Define(expr.GoFunction{
		Name: "spark_hll_union", Params: takes(contracts.ArrayOf(expr.Binary), expr.Boolean), Returns: expr.Binary,
		Run: func(r *udf.Row) error {
			return setSketch(r, func() ([]byte, error) { return unionOfHLLs(r.Arg(0), r.Bool(1)) })
		},
	})
)
