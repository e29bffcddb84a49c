package functions

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

func init() {
	long := takes(expr.BigInt)
	register("Bits", []Function{
		shifter("shiftleft", "<<"), shifter("shiftright", ">>"), shifter("shiftrightunsigned", ">>>"),
		shifter("<<", "<<"), shifter(">>", ">>"), shifter(">>>", ">>>"),
		{
			Name: "bit_count", Usage: "bit_count(n)", Params: takes(expr.OneOf(expr.AnyInteger, expr.Boolean)),
			Returns: expr.Int,
			SQL:     "bit_count(CAST($1 AS BIGINT))",
		},
		{
			Name: "bit_get", Aliases: []string{"getbit"}, Usage: "bit_get(n, pos)",
			Params: takes(expr.AnyInteger, expr.Int), Build: bitAt,
		},
		{Name: "bin", Usage: "bin(n)", Params: long, SQL: "bin($1)", Returns: expr.String},
		{
			Name: "conv", Usage: "conv(digits, from_base, to_base)", Params: takes(expr.String, expr.Int, expr.Int),
			Build: func(c *Call) Expr {
				return c.Go(convertBaseByRow, c.Args[0], c.Args[1], c.Args[2], expr.BoolOf(c.ANSI))
			},
		},
		{
			Name: "bitmap_bucket_number", Usage: "bitmap_bucket_number(n)", Params: long,
			SQL: "CASE WHEN $1 > 0 THEN 1 + ($1 - 1) // 32768 ELSE $1 // 32768 END",
		},
		{
			Name: "bitmap_bit_position", Usage: "bitmap_bit_position(n)", Params: long,
			SQL: "CASE WHEN $1 > 0 THEN ($1 - 1) % 32768 ELSE -($1 % 32768) END",
		},
		{Name: "bitmap_count", Usage: "bitmap_count(bitmap)", Params: takes(expr.Any), Build: bitmapCount},
	})
}

// shifter shifts as Java does: by the low bits of the distance, and with no overflow.
func shifter(name, operator string) Function {
	build := func(c *Call) Expr {
		if name == operator {
			c.DisplayName = "(" + c.Args[0].Name + " " + operator + " " + c.Args[1].Name + ")"
		}
		n := c.Args[0]
		bits := expr.Bits(c.Args[0].Type)
		distance := c.Exact(expr.Int, "$1 & $2", c.Args[1], expr.IntOf(bits-1))
		wide := "CAST($1 AS BIGINT)"
		half := "2147483648"
		mask := "4294967295"
		if bits == 64 {
			wide = "CAST($1 AS HUGEINT)"
			half = "9223372036854775808"
			mask = "18446744073709551615"
		}
		shifted := "(" + wide + " & " + mask + ") >> $2"
		switch operator {
		case ">>":
			return c.SQL(n.Type, "$1 >> $2", n, distance)
		case "<<":
			shifted = wide + " * (CAST(1 AS UBIGINT) << CAST($2 AS UBIGINT))"
		}
		return c.SQL(n.Type, "((("+shifted+") + "+half+") & "+mask+") - "+half, n, distance)
	}
	row := Function{Name: name, Params: takes(expr.OneOf(expr.Int, expr.BigInt), expr.Int), Build: build}
	if name != operator {
		row.Usage = name + "(n, distance)"
	}
	return row
}

func bitAt(c *Call) Expr {
	return c.IfPresent(c.Args, func(args []Expr) Expr {
		outside := c.Raise(expr.BigInt, "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", "there is no bit %s", args[1])
		return c.SQL(expr.TinyInt, "CASE WHEN $2 >= 0 AND $2 < $3 THEN (CAST($1 AS BIGINT) >> $2) & 1 ELSE $4 END",
			args[0], args[1], expr.IntOf(expr.Bits(args[0].Type)), outside)
	})
}

func bitmapCount(c *Call) Expr {
	if c.Args[0].Type.Kind != contracts.Binary {
		c.Refuse("[DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE] bitmap_count needs binary, not %s", c.Args[0].Type)
	}
	return c.SQL(expr.BigInt, "CASE WHEN octet_length($1) = 0 THEN 0 ELSE bit_count(CAST($1 AS BIT)) END", c.Args[0])
}

// convertBaseByRow works in 64 bits, without a sign unless the new base is negative.
var convertBaseByRow = expr.Define(expr.GoFunction{
	Name: "spark_conv", Params: takes(expr.String, expr.Int, expr.Int, expr.Boolean), Returns: expr.String,
	Run: func(r *udf.Row) error {
		text := strings.Trim(r.Text(0), " ")
		from, to := r.Int(1), r.Int(2)
		base := max(to, -to)
		if text == "" || min(from, base) < 2 || max(from, base) > 36 {
			return nil
		}
		text, negative := strings.CutPrefix(text, "-")
		value, err := strconv.ParseUint(cmp.Or(leadingDigits(text, from), "0"), from, 64) // all ones if too large
		if err != nil && r.Bool(3) {
			return expr.Failure("ARITHMETIC_OVERFLOW", "%.100q needs more than 64 bits", text)
		}
		switch large := value > math.MaxInt64; {
		case to > 0 && negative && large:
			value = math.MaxUint64
		case to > 0 && negative:
			value = -value
		case to < 0 && large:
			value, negative = -value, true
		}
		digits := r.Buffer[:0]
		if negative && to < 0 {
			digits = append(digits, '-')
		}
		digits = strconv.AppendUint(digits, value, base)
		for i, digit := range digits {
			digits[i] = byte(unicode.ToUpper(rune(digit)))
		}
		r.Built(digits)
		return nil
	},
})

func leadingDigits(text string, base int) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		letter := r | 0x20
		return r >= '0' && r <= '9' && int(r-'0') < base || letter >= 'a' && letter <= 'z' && int(letter-'a')+10 < base
	})
	return text[:len(text)-len(rest)]
}
