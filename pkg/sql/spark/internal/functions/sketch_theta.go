package functions

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/sketch"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

func init() {
	usualSize := []Expr{expr.IntOf(defaultPrecision)}
	register(sketchFamily, []Function{
		{
			Name: "theta_sketch_agg", Usage: "theta_sketch_agg(value[, lg_nom_entries])", Params: anyPair,
			Defaults:  usualSize,
			Aggregate: thetaOfGroup,
		},
		{
			Name: "theta_sketch_estimate", Usage: "theta_sketch_estimate(sketch)", Params: takes(expr.Any),
			Build: func(c *Call) Expr { return c.Go(thetaEstimateByRow, requireType(c, c.Args[0], expr.Binary)) },
		},
		{
			Name: "theta_union", Usage: "theta_union(a, b[, lg_nom_entries])",
			Params:   takes(expr.Any, expr.Any, expr.Any),
			Defaults: usualSize, Build: func(c *Call) Expr { return thetaOfPair(c, thetaUnionByRow) },
		},
		{
			Name: "theta_intersection", Usage: "theta_intersection(a, b)", Params: anyPair,
			Build: func(c *Call) Expr { return thetaOfPair(c, thetaIntersectionByRow) },
		},
		{
			Name: "theta_difference", Usage: "theta_difference(a, b)", Params: anyPair,
			Build: func(c *Call) Expr { return thetaOfPair(c, thetaDifferenceByRow) },
		},
		{
			Name: "theta_union_agg", Usage: "theta_union_agg(sketch[, lg_nom_entries])", Params: anyPair,
			Defaults: usualSize,
			Aggregate: func(g *Group) Expr {
				return g.Go(thetaUnionByRow, g.listOrEmpty(requireType(g.Call, g.Args[0], expr.Binary)),
					thetaPrecision(g.Call, 1))
			},
		},
		{
			Name: "theta_intersection_agg", Usage: "theta_intersection_agg(sketch)", Params: takes(expr.Any),
			Aggregate: func(g *Group) Expr {
				sketches := g.listOrEmpty(requireType(g.Call, g.Args[0], expr.Binary))
				return g.Go(thetaIntersectionByRow, sketches, thetaPrecision(g.Call, 1))
			},
		},
	})
}

func thetaPrecision(c *Call, position int) Expr {
	const mostPrecision = 26
	size := argumentOr(c, position, expr.IntOf(defaultPrecision))
	return sketchPrecision(c, size, mostPrecision, "THETA_INVALID_LG_NOM_ENTRIES")
}

func thetaOfGroup(g *Group) Expr {
	value := requireType(g.Call, g.Args[0], expr.OneOf(expr.Int, expr.BigInt, expr.Float, expr.Double, expr.String,
		expr.Binary, contracts.ArrayOf(expr.Int), contracts.ArrayOf(expr.BigInt)))
	if value.Type.Kind == contracts.Array { // Spark reads a NULL element as zero
		value = g.Each(value, func(item, _ Expr) Expr { return g.SQL(item.Type, "coalesce($1, 0)", item) })
	}
	return g.Go(thetaByGroup, sketchedValues(g, value), thetaPrecision(g.Call, 1))
}

func thetaOfPair(c *Call, combine *expr.GoFunction) Expr {
	pair := []Expr{requireType(c, c.Args[0], expr.Binary), requireType(c, c.Args[1], expr.Binary)}
	return c.IfPresent(pair, func(pair []Expr) Expr { return c.Go(combine, arrayOf(c, pair), thetaPrecision(c, 2)) })
}

func readTheta(value udf.Value) (sketch.Theta, error) {
	read, err := sketch.ReadTheta(value.Bytes())
	if err != nil {
		return read, expr.Failure("THETA_INVALID_INPUT_SKETCH_BUFFER", "%s", err)
	}
	return read, nil
}

func setTheta(r *udf.Row, result sketch.Theta) error {
	data, writable := result.Bytes()
	if !writable {
		return expr.Unsupported("no sampled value is left in the theta sketch; give the sketches a larger size")
	}
	r.SetBytes(data)
	return nil
}

// thetaCombiner defines a Go function that combines a list of sketches from the left. Only a union has a value for
// none.
func thetaCombiner(
	name string, isUnion bool, combine func(a, b sketch.Theta, precision int) sketch.Theta,
) *expr.GoFunction {
	return expr.Define(expr.GoFunction{
		Name: name, Params: takes(contracts.ArrayOf(expr.Binary), expr.Int), Returns: expr.Binary,
		Run: func(r *udf.Row) error {
			if r.Arg(0).Len() == 0 && !isUnion {
				return expr.Unsupported("there is no intersection of no sketches; filter out such groups")
			}
			result := sketch.ThetaOf(nil, r.Int(1))
			for i, value := range r.Arg(0).Items() {
				next, err := readTheta(value)
				if err != nil {
					return err
				}
				if i == 0 && !isUnion {
					result = next
				} else {
					result = combine(result, next, r.Int(1))
				}
			}
			return setTheta(r, result)
		},
	})
}

var (
	thetaUnionByRow        = thetaCombiner("spark_theta_union", true, sketch.Theta.Union)
	thetaIntersectionByRow = thetaCombiner("spark_theta_intersection", false,
		func(a, b sketch.Theta, _ int) sketch.Theta {
			return a.Intersection(b)
		})
	thetaDifferenceByRow = thetaCombiner("spark_theta_difference", false, func(a, b sketch.Theta, _ int) sketch.Theta {
		return a.Difference(b)
	})
	thetaByGroup = expr.Define(expr.GoFunction{
		Name: "spark_theta_sketch", Params: takes(expr.Any, expr.Int), Returns: expr.Binary,
		Run: func(r *udf.Row) error {
			hashes := make([]uint64, 0, r.Arg(0).Len())
			for _, value := range r.Arg(0).Items() {
				hashes = sketch.AppendThetaHash(hashes, hashedBytes(r, value))
			}
			return setTheta(r, sketch.ThetaOf(hashes, r.Int(1)))
		},
	})
	thetaEstimateByRow = expr.Define(expr.GoFunction{
		Name: "spark_theta_estimate", Params: takes(expr.Binary), Returns: expr.BigInt,
		Run: func(r *udf.Row) error {
			read, err := readTheta(r.Arg(0))
			r.SetInt(read.Estimate())
			return err
		},
	})
)
