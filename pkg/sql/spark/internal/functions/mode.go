package functions

import (
	"encoding/binary"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

func modeOfGroup(g *Group) Expr {
	var key Ordering
	switch {
	case len(g.Within) == 1 && len(g.Args) == 0 && !g.Distinct:
		key = g.Within[0]
	case len(g.Within) > 0 || len(g.Args) == 0:
		g.Refuse("[INVALID_WITHIN_GROUP_EXPRESSION] write mode(value), or mode() WITHIN GROUP (ORDER BY value)")
	default:
		key.Value = g.Args[0]
	}
	ordered := len(g.Within) == 1 || len(g.Args) == 2 && flagArgument(g.Call, g.Args[1])
	if ordered { // Spark's name for the column shows the opposite direction
		g.DisplayName = "mode() WITHIN GROUP (ORDER BY " + key.Value.Name +
			map[bool]string{false: " DESC"}[key.Descending] + ")"
	}
	g.Args = g.Args[:min(len(g.Args), 1)]
	switch value := key.Value; {
	case value.Foldable: // DuckDB would take a constant for the fraction of an ordered-set aggregate
		return g.duckAggregate(value.Type, "first", value)
	case ordered || g.Over != "" || javaHashes[value.Type.Kind] == "":
		return g.duckAggregateInOrder(value.Type, "mode", SortKey(g.Call, value).SQL+key.Direction(), value)
	default:
		return firstInHashTable(g, value)
	}
}

// javaHashes are templates whose low 32 bits are the hashCode of a value. That of a string takes its hash().
var javaHashes = map[contracts.Kind]string{
	contracts.TinyInt: "$1", contracts.SmallInt: "$1", contracts.Int: "$1", contracts.String: "$1",
	contracts.Date: "$1 - DATE '1970-01-01'", contracts.Boolean: "CASE WHEN $1 THEN 1231 ELSE 1237 END",
	contracts.BigInt: "xor($1, $1 >> 32)", contracts.Timestamp: "xor(epoch_us($1), epoch_us($1) >> 32)",
}

// firstInHashTable breaks a tie as Spark does: by the values' places in the table that counts them.
func firstInHashTable(g *Group, value Expr) Expr {
	counts := g.duckAggregate(expr.Any, "histogram", value)
	return g.Bind([]Expr{g.Exact(expr.Any, "list_max(map_values($1))", counts)}, func(int) bool { return true },
		func(most []Expr) Expr {
			tied := g.Exact(contracts.ArrayOf(value.Type),
				"list_where(map_keys($1), list_transform(map_values($1), lambda $2: $2 = $3))",
				counts, g.Var(expr.Any), most[0])
			return g.Let(tied, func(tied Expr) Expr {
				places := g.Each(tied, func(candidate, _ Expr) Expr {
					if candidate.Type.Kind == contracts.String {
						candidate = invoke(g.Call, "hash", candidate)
					}
					return g.Go(hashTablePlace, g.SQL(expr.BigInt, javaHashes[value.Type.Kind], candidate),
						g.SQL(expr.BigInt, "cardinality($1)", counts))
				})
				return g.SQL(value.Type, "list_extract($1, CASE WHEN len($1) > 1 THEN list_extract(list_grade_up($2), "+
					"1) ELSE 1 END)", tied, places)
			})
		})
}

var hashTablePlace = expr.Define(expr.GoFunction{
	Name: "spark_hash_table_place", Params: takes(expr.BigInt, expr.BigInt), Returns: expr.BigInt,
	Run: func(r *udf.Row) error {
		capacity := 64
		for r.Int(1) > capacity*7/10 {
			capacity *= 2
		}
		r.Buffer = binary.LittleEndian.AppendUint32(r.Buffer[:0], uint32(r.Int(0)))
		r.SetInt(murmur3(r.Buffer, 0) & int64(capacity-1))
		return nil
	},
})
