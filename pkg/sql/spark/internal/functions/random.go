package functions

import (
	"database/sql/driver"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/xorshift"
)

import lru "github.com/hashicorp/golang-lru/v2"

const seedNote = "With a seed, it gives Spark's values for one partition, so its step gathers its input."

// maxRandomLength bounds randstr, whose seeded form draws the strings of some earlier rows again for each row.
const maxRandomLength = 10_000

func init() {
	seed := takes(expr.Any)
	register("Random values", []Function{
		{
			Name: "rand", Aliases: []string{"random"}, DisplayAs: "rand", Usage: "rand([seed])", Note: seedNote,
			Params: seed, Optional: 1, Volatile: true, Build: func(c *Call) Expr { return randomDouble(c, 0) },
		},
		{
			Name: "randn", Usage: "randn([seed])", Note: seedNote, Params: seed, Optional: 1, Volatile: true,
			Build: randomGaussian,
		},
		{
			Name: "uniform", Usage: "uniform(min, max[, seed])", Note: seedNote,
			Params: takes(expr.AnyNumber, expr.AnyNumber, expr.Any), Optional: 1, Volatile: true, Build: randomInRange,
		},
		{
			Name: "randstr", Usage: "randstr(length[, seed])", Note: seedNote,
			Params: takes(expr.Int, expr.Any), Optional: 1, Volatile: true, Build: randomText,
		},
		{Name: "uuid", Usage: "uuid()", Note: "Takes no seed.", SQL: "uuid()", Returns: expr.String, Volatile: true},
	})
}

// seedAndRow returns the seed at a position of the arguments and the number of the row, or nil if there is no seed.
func seedAndRow(c *Call, position int) []Expr {
	if position >= len(c.Args) {
		return nil
	}
	seed, known := c.Known(c.Args[position])
	if !known {
		c.Refuse("[SEED_EXPRESSION_IS_UNFOLDABLE] the seed of %s must be a constant", c.Function)
	}
	requireType(c, c.Args[position], expr.OneOf(expr.Int, expr.BigInt))
	return []Expr{expr.BigIntOf(seed.Int()), c.RowIndex()}
}

func randomDouble(c *Call, seedPosition int) Expr {
	if args := seedAndRow(c, seedPosition); args != nil {
		return c.GoInfallible(seededDouble, args...)
	}
	return c.SQL(expr.Double, "random()")
}

func randomGaussian(c *Call) Expr {
	if args := seedAndRow(c, 0); args != nil {
		return c.GoInfallible(seededGaussian, args...)
	}
	return c.SQL(expr.Double, "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())")
}

func randomInRange(c *Call) Expr {
	low, high := c.Args[0], c.Args[1]
	if !low.Foldable || !high.Foldable {
		c.Refuse("[DATATYPE_MISMATCH.NON_FOLDABLE_INPUT] the bounds of uniform must be constants")
	}
	bounds := c.CastAll(c.Args[:2], expr.Double)
	value := c.Exact(expr.Double, "$1 + ($2 - $1) * $3", bounds[0], bounds[1], randomDouble(c, 2))
	return c.Cast(value, uniformType(c, low.Type, high.Type))
}

// uniformType is the result of uniform, which does not follow the usual rules for a common type.
func uniformType(c *Call, low, high Type) Type {
	either := func(kind contracts.Kind) bool { return low.Kind == kind || high.Kind == kind }
	switch {
	case either(contracts.Double):
		return expr.Double
	case either(contracts.Float):
		return expr.Float
	case low.Kind == contracts.Decimal && (high.Kind != contracts.Decimal || low.Precision > high.Precision):
		return low
	case high.Kind == contracts.Decimal:
		return high
	}
	wider, _ := c.Tightest(low, high) // two integers always have one
	return wider
}

func randomText(c *Call) Expr {
	length := c.Constant(c.Args[0], "the length").Int()
	if length < 0 {
		c.Refuse("[INVALID_PARAMETER_VALUE.LENGTH] the length of randstr cannot be negative")
	}
	if length > maxRandomLength {
		c.Refuse("randstr makes at most %d characters", maxRandomLength)
	}
	args := seedAndRow(c, 1)
	if args == nil { // each row takes the first string of a seed of its own
		args = []Expr{c.SQL(expr.BigInt, "random() * 9e18"), expr.BigIntOf(0)}
	}
	return c.GoInfallible(seededText, append(args, expr.BigIntOf(length))...)
}

// sequenceKey is a seed, and the length of the values where they have one.
type sequenceKey struct{ seed, length int64 }

// seededValues keeps the sequences of the latest seeds, so that each row need not draw all the values before its own.
func seededValues[T any](draw func(random *xorshift.Random, length int64) T) func(key sequenceKey, row int64) T {
	sequences, _ := lru.New[sequenceKey, *xorshift.Sequence[T]](1024) // fails only for a size under 1
	return func(key sequenceKey, row int64) T {
		if row == 0 {
			first := xorshift.New(key.seed)
			return draw(&first, key.length)
		}
		sequence, found := sequences.Get(key)
		if !found {
			sequence = xorshift.NewSequence(key.seed, func(random *xorshift.Random) T {
				return draw(random, key.length)
			})
			sequences.Add(key, sequence)
		}
		return sequence.At(row)
	}
}

func drawText(random *xorshift.Random, length int64) string {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	text := make([]byte, length)
	for i := range text {
		n := random.Int() % int32(len(alphabet))
		text[i] = alphabet[max(n, -n)]
	}
	return string(text)
}

var (
	doubleAt    = seededValues(func(random *xorshift.Random, _ int64) float64 { return random.Double() })
	gaussiansAt = seededValues(func(random *xorshift.Random, _ int64) [2]float64 { return random.Gaussians() })
	textAt      = seededValues(drawText)

	seededDouble = expr.Define(expr.GoFunction{
		Name: "spark_rand", Params: takes(expr.BigInt, expr.BigInt), Returns: expr.Double,
		Run: func(args []driver.Value) (any, error) {
			return doubleAt(sequenceKey{seed: args[0].(int64)}, args[1].(int64)), nil
		},
	})
	seededGaussian = expr.Define(expr.GoFunction{
		Name: "spark_randn", Params: takes(expr.BigInt, expr.BigInt), Returns: expr.Double,
		Run: func(args []driver.Value) (any, error) {
			row := args[1].(int64)
			return gaussiansAt(sequenceKey{seed: args[0].(int64)}, row/2)[row%2], nil
		},
	})
	seededText = expr.Define(expr.GoFunction{
		Name: "spark_randstr", Params: takes(expr.BigInt, expr.BigInt, expr.BigInt), Returns: expr.String,
		Run: func(args []driver.Value) (any, error) {
			return textAt(sequenceKey{seed: args[0].(int64), length: args[2].(int64)}, args[1].(int64)), nil
		},
	})
)
