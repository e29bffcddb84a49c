package functions

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/sketch"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

const defaultAccuracy = 10000

var fractionOrArray = expr.OneOf(expr.Double, contracts.ArrayOf(expr.Double))

func init() {
	register(aggregateFamily, []Function{
		{
			Name: "median", Usage: "median(number)", Params: takes(summable),
			Aggregate: func(g *Group) Expr { return interpolated(g, Ordering{Value: g.Args[0]}, 0.5) },
		},
		{
			Name: "percentile", Usage: "percentile(number, fraction or fractions[, frequency])",
			Params: takes(summable, fractionOrArray, expr.AnyInteger), Defaults: []Expr{expr.IntOf(1)},
			Aggregate: exactPercentile,
		},
		orderedPercentile("percentile_cont", interpolated), orderedPercentile("percentile_disc", discretePercentile),
		{
			Name: "percentile_approx", Aliases: []string{"approx_percentile"},
			Usage: "percentile_approx(value, fraction or fractions[, accuracy])",
			Note: "From accuracy/2 rows on, Spark's answer depends on how they are split up. " +
				"This is its answer for one partition of under 50,000 rows, and within its error for more.",
			Params: takes(expr.OneOf(summable, expr.Date, expr.Timestamp, expr.TimestampNTZ), fractionOrArray,
				expr.AnyInteger),
			Defaults: []Expr{expr.IntOf(defaultAccuracy)}, Aggregate: approximatePercentile,
		},
		{
			Name: "histogram_numeric", Usage: "histogram_numeric(number, bins)",
			Params: takes(expr.Any, expr.Int),
			Note:   "As in Spark, the bins depend on the order of the rows.", Aggregate: histogramOfGroup,
		},
		{
			Name: "approx_count_distinct", Usage: "approx_count_distinct(value[, relative_sd])",
			Params: anyPair, Optional: 1, Aggregate: estimateDistinct,
		},
	})
}

// eachFraction computes a percentile, or an array of them, which is NULL for a group with no values.
func eachFraction(g *Group, fractions Expr, percentile func(fraction float64) Expr) Expr {
	read := func(fraction Expr) float64 {
		value := g.Constant(fraction, "the fraction")
		if value.Null {
			g.Refuse("[DATATYPE_MISMATCH.UNEXPECTED_NULL] a fraction of %s cannot be NULL", g.Function)
		}
		if !(value.Float() >= 0 && value.Float() <= 1) {
			g.Refuse("[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] a fraction of %s must be from 0 to 1", g.Function)
		}
		return value.Float()
	}
	if fractions.Type.Kind != contracts.Array {
		return percentile(read(fractions))
	}
	joined := g.Constant(g.Exact(expr.String, "array_to_string(list_transform($1, lambda f: coalesce(f, -1)), ' ')",
		fractions), "the fractions")
	var results []Expr
	for text := range strings.FieldsSeq(joined.Text) {
		results = append(results, percentile(read(expr.Constant(expr.Double, text))))
	}
	if len(results) == 0 {
		return expr.Null(contracts.ArrayOf(percentile(0).Type))
	}
	all := arrayOf(g.Call, results)
	return g.Exact(all.Type, "CASE WHEN list_extract($1, 1) IS NOT NULL THEN $1 END", all)
}

func exactPercentile(g *Group) Expr {
	value, frequency := g.Args[0], g.Args[2]
	if frequency.Literal != nil && frequency.Literal.Int() == 1 {
		return eachFraction(g, g.Args[1], func(fraction float64) Expr {
			return interpolated(g, Ordering{Value: value}, fraction)
		})
	}
	copies := g.Let(frequency, func(frequency Expr) Expr {
		return g.Exact(contracts.ArrayOf(expr.Double),
			"repeat([CAST($1 AS DOUBLE)], CASE WHEN $2 < 0 THEN $3 ELSE $2 END)",
			value, frequency, g.Raise(frequency.Type, "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "a frequency is %s",
				frequency))
	})
	sorted := g.Exact(copies.Type, "list_sort(flatten($1))", g.present(value).list(copies, ""))
	return g.Let(sorted, func(sorted Expr) Expr {
		return eachFraction(g, g.Args[1], func(fraction float64) Expr {
			return asPercentile(g, interpolate(g, sorted, fraction), value.Type)
		})
	})
}

func orderedPercentile(name string, percentile func(g *Group, key Ordering, fraction float64) Expr) Function {
	aggregate := func(g *Group) Expr {
		if len(g.Within) != 1 || g.Distinct {
			g.Refuse("[INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING] "+
				"write %s(fraction) WITHIN GROUP (ORDER BY number)", name)
		}
		key := g.Within[0]
		g.DisplayName = g.Signature() + " WITHIN GROUP (ORDER BY " + key.Value.Name +
			map[bool]string{true: " DESC"}[key.Descending] + ")"
		key.Value = g.Coerce(key.Value, summable)
		return eachFraction(g, g.Args[0], func(fraction float64) Expr { return percentile(g, key, fraction) })
	}
	return Function{
		Name: name, Usage: name + "(fraction) WITHIN GROUP (ORDER BY number)", Params: takes(fractionOrArray),
		Clauses: []string{WithinGroup}, Aggregate: aggregate,
	}
}

// percentileInput turns the sort key into a double in ascending order. The second result turns a percentile of
// those doubles back into the key's sign and type.
func percentileInput(g *Group, key Ordering) (number Expr, restore func(Expr) Expr) {
	number = key.Value
	if expr.IsInterval(number.Type) {
		number = g.SQL(expr.BigInt, "$1", number)
	}
	sign := map[bool]string{true: "0 - "}[key.Descending]
	return g.Exact(expr.Double, sign+"$1", g.Cast(number, expr.Double)), func(result Expr) Expr {
		return asPercentile(g, g.Exact(expr.Double, sign+"$1", result), key.Value.Type)
	}
}

func asPercentile(g *Group, result Expr, input Type) Expr {
	switch input.Kind {
	case contracts.YearMonthInterval:
		return g.SQL(yearToMonth, "trunc($1)", result)
	case contracts.DayTimeInterval:
		return g.SQL(dayToSecond, "trunc($1)", result)
	}
	return result
}

func interpolated(g *Group, key Ordering, fraction float64) Expr {
	number, restore := percentileInput(g, key)
	return restore(interpolate(g, sortedValues(g, number), fraction))
}

// sortedValues sorts inside the aggregate, so that the rows of a window share one sorted list.
func sortedValues(g *Group, value Expr) Expr { return g.list(value, value.SQL) }

// interpolate interpolates between two neighbouring values in Spark's order of operations, so that the last digit is
// the same.
func interpolate(g *Group, sorted Expr, fraction float64) Expr {
	return g.Let(sorted, func(sorted Expr) Expr {
		return g.Let(g.Exact(expr.Double, "(len($1) - 1) * $2", sorted, expr.DoubleOf(fraction)),
			func(position Expr) Expr {
				at := func(round string) Expr {
					return g.Exact(expr.Double, "list_extract($1, CAST("+round+"($2) AS BIGINT) + 1)", sorted, position)
				}
				return g.Exact(expr.Double,
					"CASE WHEN $2 = $3 THEN $2 ELSE (ceil($1) - $1) * $2 + ($1 - floor($1)) * $3 END",
					position, at("floor"), at("ceil"))
			})
	})
}

// discretePercentile is the first value at or past a fraction of the sorted values.
func discretePercentile(g *Group, key Ordering, fraction float64) Expr {
	number, restore := percentileInput(g, key)
	const template = "list_extract($1, greatest(CAST(ceil(len($1) * $2) AS BIGINT), 1))"
	return restore(g.Exact(expr.Double, template, sortedValues(g, number), expr.DoubleOf(fraction)))
}

func approximatePercentile(g *Group) Expr {
	value := g.Args[0]
	accuracy := g.Constant(g.Args[2], "the accuracy").Int()
	if accuracy <= 0 || accuracy > math.MaxInt32 {
		g.Refuse("[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] the accuracy of %s must be a positive int", g.Function)
	}
	sorted := sortedValues(g, value)
	return eachFraction(g, g.Args[1], func(fraction float64) Expr {
		rank := g.Go(sketchRank, g.Exact(expr.BigInt, "len($1)", sorted), expr.BigIntOf(accuracy),
			expr.DoubleOf(fraction))
		picked := g.Exact(value.Type, "list_extract($1, $2)", sorted, rank)
		if expr.Is(value.Type, contracts.BigInt, contracts.Decimal) { // Spark's sketch holds doubles
			return g.Let(picked, func(picked Expr) Expr {
				return g.Exact(value.Type, "coalesce($1, $2)", g.Try().Cast(g.Cast(picked, expr.Double), value.Type),
					picked)
			})
		}
		return picked
	})
}

var sketchRank = expr.Define(expr.GoFunction{
	Name: "spark_sketch_rank", Params: takes(expr.BigInt, expr.BigInt, expr.Double), Returns: expr.BigInt,
	Run: func(r *udf.Row) error {
		r.SetInt(sketch.QuantileRank(r.Arg(0).Int(), r.Arg(1).Int(), r.Float(2)))
		return nil
	},
})

// estimateDistinct has DuckDB reduce each hash to its HyperLogLog register and the bit length of the remainder.
// There are few distinct pairs of those, and Go computes the estimate from them.
func estimateDistinct(g *Group) Expr {
	value, deviation := g.Args[0], 0.05
	if len(g.Args) > 1 {
		if g.Args[1].Literal == nil || !expr.Is(g.Args[1].Type, contracts.Double, contracts.Decimal) {
			g.Refuse("the second argument of approx_count_distinct must be a number such as 0.05")
		}
		deviation = g.Args[1].Literal.Float()
		g.Args = g.Args[:1]
	}
	precision := sketch.Precision(deviation)
	if precision < sketch.MinPrecision || precision > sketch.MaxPrecision {
		g.Refuse("[FAILED_FUNCTION_CALL] the relative standard deviation of approx_count_distinct must be from " +
			"0.0022 to 0.39")
	}
	rest := strconv.FormatInt(1<<(64-precision)-1, 10)
	mark := g.Exact(expr.BigInt, "($1 & ~"+rest+") | length(ltrim(bin($1 & "+rest+"), '0'))",
		invoke(g.Call, "xxhash64", Canonical(g.Call, value)))
	hashes := g.present(value)
	hashes.Distinct = true
	marks := hashes.duckAggregate(contracts.ArrayOf(expr.BigInt), "list", mark)
	return g.Exact(expr.BigInt, "coalesce($1, 0)", g.Go(hyperLogLog, marks, expr.IntOf(precision)))
}

var hyperLogLog = expr.Define(expr.GoFunction{
	Name: "spark_hyperloglog", Params: takes(contracts.ArrayOf(expr.BigInt), expr.Int), Returns: expr.BigInt,
	Run: func(r *udf.Row) error {
		precision := r.Int(1)
		registers := map[int32]int32{}
		for _, item := range r.Arg(0).Items() {
			mark := bits.RotateLeft64(uint64(item.Int()), precision)
			register := int32(mark & (1<<precision - 1))
			registers[register] = max(registers[register], int32(64-precision)-int32(mark>>precision)+1)
		}
		r.SetInt(sketch.Distinct(precision, registers))
		return nil
	},
})

func histogramOfGroup(g *Group) Expr {
	value := g.Args[0]
	number, restore := histogramInput(g, value)
	size := g.Constant(g.Args[1], "the number of bins")
	if size.Int() < 2 {
		g.Refuse("[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] a histogram needs at least 2 bins")
	}
	bins := g.GoInfallible(histogramByGroup, g.listOrEmpty(number), g.Args[1])
	return g.Each(bins, func(bin, _ Expr) Expr {
		centre := g.Exact(expr.Double, "list_extract($1, 1)", bin)
		height := g.Exact(expr.Double, "list_extract($1, 2)", bin)
		return g.StructOf([]string{"x", "y"}, []Expr{restore(centre), height})
	})
}

// histogramInput gives a value as a double, and the way back. Times and intervals count microseconds, days
// or months.
func histogramInput(g *Group, value Expr) (number Expr, restore func(Expr) Expr) {
	toNumber := "$1"
	fromNumber := "trunc($1)"
	switch {
	case value.Type.Kind == contracts.Date:
		toNumber = "$1 - DATE '1970-01-01'"
		fromNumber = "DATE '1970-01-01' + CAST(trunc($1) AS INTEGER)"
	case value.Type.Kind == contracts.Timestamp:
		toNumber = "epoch_us($1)"
		fromNumber = "make_timestamptz(CAST(trunc($1) AS BIGINT))"
	case value.Type.Kind == contracts.TimestampNTZ:
		toNumber = "epoch_us($1)"
		fromNumber = "make_timestamp(CAST(trunc($1) AS BIGINT))"
	case !expr.IsInterval(value.Type):
		value = g.Coerce(value, expr.AnyNumber)
		return g.Cast(value, expr.Double), func(centre Expr) Expr { return g.Cast(centre, value.Type) }
	}
	number = g.Exact(expr.Double, "CAST("+toNumber+" AS DOUBLE)", value)
	return number, func(centre Expr) Expr { return g.SQL(value.Type, fromNumber, centre) }
}

var histogramByGroup = expr.Define(expr.GoFunction{
	Name: "spark_histogram", Params: takes(contracts.ArrayOf(expr.Double), expr.Int),
	Returns: contracts.ArrayOf(contracts.ArrayOf(expr.Double)),
	Run: func(r *udf.Row) error {
		values := make([]float64, r.Arg(0).Len())
		for i, value := range r.Arg(0).Items() {
			values[i] = value.Float()
		}
		if bins := sketch.Histogram(values, r.Int(1)); bins != nil {
			list := r.SetList(len(bins))
			for i, bin := range bins {
				pair := list.Item(i).SetList(2)
				pair.Item(0).SetFloat(bin.X)
				pair.Item(1).SetFloat(bin.Y)
			}
		}
		return nil
	},
})
