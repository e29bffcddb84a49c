package functions

import (
	"cmp"
	"math"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/sketch"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

func init() {
	register(sketchFamily, kllFunctions[int64](expr.BigInt, expr.AnyInteger, "Longs"))
	register(sketchFamily, kllFunctions[float32](expr.Float, expr.Float, "Floats"))
	register(sketchFamily, kllFunctions[float64](expr.Double, expr.OneOf(expr.Float, expr.Double), "Doubles"))
}

// kllFunctions are the functions of the KLL sketches that hold one type, which T is in Go.
func kllFunctions[T sketch.Number](held, accepted Type, kind string) []Function {
	suffix := "_" + held.String()
	ofValues := expr.Define(expr.GoFunction{
		Name: "spark_kll_sketch" + suffix, Params: takes(contracts.ArrayOf(held), expr.Int), Returns: expr.Binary,
		Run: kllOfValues[T],
	})
	merged := expr.Define(expr.GoFunction{
		Name: "spark_kll_merge" + suffix, Params: takes(contracts.ArrayOf(expr.Binary), expr.Int), Returns: expr.Binary,
		Run: mergeKLLs[T],
	})
	pair := kllReader("spark_kll_pair"+suffix, takes(expr.Binary), expr.Binary,
		func(r *udf.Row, first sketch.KLL[T]) error {
			second, err := sketch.ReadKLL[T](r.Bytes(1))
			if err != nil {
				return err
			}
			first.Merge(second.ItemsSketch)
			return setSketch(r, first.ToSlice)
		})
	count := kllReader("spark_kll_count"+suffix, nil, expr.BigInt, func(r *udf.Row, read sketch.KLL[T]) error {
		r.SetInt(int64(read.GetN()))
		return nil
	})
	summary := kllReader("spark_kll_summary"+suffix, nil, expr.String, func(r *udf.Row, read sketch.KLL[T]) error {
		text, err := read.Summary(kind)
		r.SetText(text)
		return err
	})
	quantile := kllReader("spark_kll_quantile"+suffix, takes(expr.Double), held, setQuantile[T])
	rank := kllReader("spark_kll_rank"+suffix, takes(held), expr.Double, func(r *udf.Row, read sketch.KLL[T]) error {
		share, err := read.GetRank(numberOf[T](r.Arg(1)), true)
		r.SetFloat(share)
		return err
	})
	ofSketches := func(name, usage string, function *expr.GoFunction) Function {
		return Function{
			Name: name + suffix, Usage: name + suffix + usage, Params: function.Params,
			Build: func(c *Call) Expr { return c.Go(function, c.Args...) },
		}
	}
	return []Function{
		{
			Name: "kll_sketch_agg" + suffix, Usage: "kll_sketch_agg" + suffix + "(value[, k])", Params: anyPair, Optional: 1,
			Note: "As in Spark, a sketch of more than k values is a random sample.",
			Aggregate: func(g *Group) Expr {
				values := g.listOrEmpty(g.Cast(requireType(g.Call, g.Args[0], accepted), held))
				return g.Go(ofValues, values, kllSize(g.Call, sketch.DefaultK))
			},
		},
		{
			Name: "kll_merge_agg" + suffix, Usage: "kll_merge_agg" + suffix + "(sketch[, k])", Params: anyPair, Optional: 1,
			Aggregate: func(g *Group) Expr {
				return g.Go(merged, g.listOrEmpty(requireType(g.Call, g.Args[0], expr.Binary)), kllSize(g.Call, 0))
			},
		},
		ofSketches("kll_sketch_merge", "(a, b)", pair), ofSketches("kll_sketch_get_n", "(sketch)", count),
		ofSketches("kll_sketch_to_string", "(sketch)", summary),
		kllQuestion("kll_sketch_get_quantile"+suffix, "(sketch, rank or ranks)", quantile),
		kllQuestion("kll_sketch_get_rank"+suffix, "(sketch, value or values)", rank),
	}
}

// kllSize reads the second argument, if there is one.
func kllSize(c *Call, otherwise int) Expr {
	if len(c.Args) == 1 {
		return expr.IntOf(otherwise)
	}
	k := c.Constant(requireType(c, c.Args[1], expr.Int), "the size")
	switch {
	case k.Null:
		c.Refuse("[DATATYPE_MISMATCH.UNEXPECTED_NULL] the size of %s cannot be NULL", c.Function)
	case k.Int() < sketch.MinK || k.Int() > sketch.MaxK:
		c.Refuse("[DATATYPE_MISMATCH.TYPE_CHECK_FAILURE_WITH_HINT] the size of %s is from %d to %d", c.Function,
			sketch.MinK, sketch.MaxK)
	}
	return expr.IntOf(int(k.Int()))
}

// kllQuestion is a function of a sketch and a constant, or an array of constants.
func kllQuestion(name, usage string, answer *expr.GoFunction) Function {
	asked := answer.Params[1]
	build := func(c *Call) Expr {
		if !c.Args[1].Foldable {
			c.Refuse("[DATATYPE_MISMATCH.NON_FOLDABLE_INPUT] the second argument of %s must be a constant", name)
		}
		return c.IfPresent(c.Args, func(args []Expr) Expr {
			ask := func(value, _ Expr) Expr {
				if strings.Contains(name, "quantile") {
					value = c.Exact(asked, "CASE WHEN $1 BETWEEN 0 AND 1 THEN $1 ELSE $2 END", value,
						c.Raise(asked, "KLL_SKETCH_INVALID_QUANTILE_RANGE", "the rank %s is not from 0 to 1", value))
				}
				return c.Go(answer, args[0], value)
			}
			if args[1].Type.Kind == contracts.Array {
				return c.Each(args[1], ask)
			}
			return ask(args[1], Expr{})
		})
	}
	return Function{
		Name: name, Usage: name + usage, Params: takes(expr.Binary, expr.OneOf(asked, contracts.ArrayOf(asked))),
		Build: build,
	}
}

func kllFailure(err error) error { return expr.Failure("KLL_INVALID_INPUT_SKETCH_BUFFER", "%s", err) }

// kllReader defines a Go function of a sketch and the other parameters.
func kllReader[T sketch.Number](
	name string, others []Type, returns Type, run func(r *udf.Row, read sketch.KLL[T]) error,
) *expr.GoFunction {
	return expr.Define(expr.GoFunction{
		Name: name, Params: append(takes(expr.Binary), others...), Returns: returns,
		Run: func(r *udf.Row) error {
			read, err := sketch.ReadKLL[T](r.Bytes(0))
			if err == nil {
				err = run(r, read)
			}
			if err != nil {
				return kllFailure(err)
			}
			return nil
		},
	})
}

func numberOf[T sketch.Number](value udf.Value) T {
	if value.IsFloating() {
		return T(value.Float())
	}
	return T(value.Int())
}

func setQuantile[T sketch.Number](r *udf.Row, read sketch.KLL[T]) error {
	value, err := read.GetQuantile(r.Float(1), true)
	if r.Type().Kind == contracts.BigInt {
		r.SetInt(int64(value))
	} else {
		r.SetFloat(float64(value))
	}
	return err
}

// kllOfValues merges its sketch into an empty one, as Spark's last stage does, which decides the order of the bytes.
func kllOfValues[T sketch.Number](r *udf.Row) error {
	partial := sketch.NewKLL[T](r.Int(1))
	for _, value := range r.Arg(0).Items() {
		if number := numberOf[T](value); !math.IsNaN(float64(number)) {
			partial.Update(number)
		}
	}
	final := sketch.NewKLL[T](r.Int(1))
	final.Merge(partial.ItemsSketch)
	return setSketch(r, final.ToSlice)
}

// mergeKLLs takes the size of the first sketch when it is given 0.
func mergeKLLs[T sketch.Number](r *udf.Row) error {
	merged := sketch.NewKLL[T](cmp.Or(r.Int(1), sketch.DefaultK))
	for i, value := range r.Arg(0).Items() {
		next, err := sketch.ReadKLL[T](value.Bytes())
		if err != nil {
			return kllFailure(err)
		}
		if i == 0 && r.Int(1) == 0 {
			merged = sketch.NewKLL[T](int(next.GetK()))
		}
		merged.Merge(next.ItemsSketch)
	}
	return setSketch(r, merged.ToSlice)
}
