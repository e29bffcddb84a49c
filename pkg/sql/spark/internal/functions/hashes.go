package functions

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

const hashFamily = "Hashes and ciphers"

func init() {
	data := takes(expr.Binary)
	register(hashFamily, []Function{
		{Name: "md5", Usage: "md5(data)", Params: data, SQL: "md5($1)", Returns: expr.String},
		{
			Name: "sha1", Aliases: []string{"sha"}, Usage: "sha1(data)", Params: data, SQL: "sha1($1)",
			Returns: expr.String,
		},
		{
			Name: "sha2", Usage: "sha2(data, bits)", Params: takes(expr.Binary, expr.Int),
			Build: func(c *Call) Expr { return c.GoInfallible(sha2ByRow, c.Args...) },
		},
		{
			Name: "crc32", Usage: "crc32(data)", Params: data,
			Build: func(c *Call) Expr { return c.GoInfallible(crc32ByRow, c.Args...) },
		},
		valueHash("hash", expr.Int, murmur3),
		valueHash("xxhash64", expr.BigInt, func(data []byte, seed int64) int64 {
			var digest xxhash.Digest
			digest.ResetWithSeed(uint64(seed))
			_, _ = digest.Write(data) // it never fails
			return int64(digest.Sum64())
		}),
	})
}

var (
	sha2ByRow = expr.Define(expr.GoFunction{
		Name: "spark_sha2", Params: takes(expr.Binary, expr.Int), Returns: expr.String,
		Run: func(r *udf.Row) error {
			var sum []byte
			switch data := r.Bytes(0); r.Int(1) {
			case 224:
				sum = new(sha256.Sum224(data))[:]
			case 0, 256:
				sum = new(sha256.Sum256(data))[:]
			case 384:
				sum = new(sha512.Sum384(data))[:]
			case 512:
				sum = new(sha512.Sum512(data))[:]
			default:
				return nil
			}
			r.Built(hex.AppendEncode(r.Buffer[:0], sum))
			return nil
		},
	})
	crc32ByRow = expr.Define(expr.GoFunction{
		Name: "spark_crc32", Params: takes(expr.Binary), Returns: expr.BigInt,
		Run: func(r *udf.Row) error {
			r.SetInt(int64(crc32.ChecksumIEEE(r.Bytes(0))))
			return nil
		},
	})
)

// valueHash hashes each value that is not NULL, at any depth, with the hash so far as its seed.
func valueHash(name string, result Type, mix func(data []byte, seed int64) int64) Function {
	const firstSeed = 42
	step := expr.Define(expr.GoFunction{
		Name: "spark_" + name, Params: takes(expr.BigInt, expr.Any), Returns: expr.BigInt, SeesNulls: true,
		Run: func(r *udf.Row) error {
			r.SetInt(hashInto(r, mix, r.Arg(0).Int(), r.Arg(1)))
			return nil
		},
	})
	build := func(c *Call) Expr {
		seed := expr.BigIntOf(firstSeed)
		for _, arg := range c.Args {
			if expr.Contains(arg.Type, contracts.Map, contracts.Variant, contracts.CalendarInterval) {
				c.Refuse("[DATATYPE_MISMATCH.HASH_MAP_TYPE] %s cannot take %s", name, arg.Type)
			}
			seed = hashValue(c, step, seed, arg)
		}
		return c.SQL(result, "$1", seed)
	}
	return Function{Name: name, Usage: name + "(value, ...)", Params: takes(expr.Any), Variadic: true, Build: build}
}

func hashValue(c *Call, step *expr.GoFunction, seed, value Expr) Expr {
	switch {
	case value.Type.Kind == contracts.Struct:
		return c.Let(value, func(record Expr) Expr {
			for i := range record.Type.Fields {
				seed = hashValue(c, step, seed, expr.FieldOf(record, i))
			}
			return seed
		})
	case expr.Contains(value.Type, contracts.Struct):
		// list_reduce wants one type for the elements and the result, so it walks the positions.
		return c.Bind([]Expr{value}, func(int) bool { return true }, func(bound []Expr) Expr {
			array := bound[0]
			sofar := c.Var(expr.BigInt)
			position := c.Var(expr.BigInt)
			next := hashValue(c, step, sofar, c.Exact(*array.Type.Elem, "list_extract($1, $2)", array, position))
			return c.Exact(expr.BigInt, "list_reduce(range(1, coalesce(len($1), 0) + 1), lambda $2, $3: $4, $5)",
				array, sofar, position, next, seed)
		})
	}
	return c.GoInfallible(step, seed, value)
}

func hashInto(r *udf.Row, mix func(data []byte, seed int64) int64, seed int64, value udf.Value) int64 {
	switch {
	case value.IsNull():
	case value.IsList():
		for _, item := range value.Items() {
			seed = hashInto(r, mix, seed, item)
		}
	default:
		seed = mix(hashedBytes(r, value), seed)
	}
	return seed
}

// hashedBytes is a value as Spark lays it out for hashing. They are valid until the row's buffer is used again.
func hashedBytes(r *udf.Row, value udf.Value) []byte {
	if value.IsText() {
		return value.Bytes()
	}
	r.Buffer = appendHashed(r.Buffer[:0], value)
	return r.Buffer
}

// appendHashed lays out a number with one zero and one NaN, and an array as its elements one after another.
func appendHashed(data []byte, value udf.Value) []byte {
	switch {
	case value.IsList():
		for _, item := range value.Items() {
			data = appendHashed(data, item)
		}
		return data
	case value.IsFloating() && value.Bits() == 32:
		if math.IsNaN(value.Float()) {
			return binary.LittleEndian.AppendUint32(data, 0x7fc00000)
		}
		return binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value.Float())+0))
	case value.IsFloating():
		if math.IsNaN(value.Float()) {
			return binary.LittleEndian.AppendUint64(data, 0x7ff8<<48)
		}
		return binary.LittleEndian.AppendUint64(data, math.Float64bits(value.Float()+0))
	case value.Bits() > 64:
		return appendTwosComplement(data, value.Huge())
	case value.Bits() == 64 || value.IsDecimal():
		return binary.LittleEndian.AppendUint64(data, uint64(value.Int()))
	default:
		return binary.LittleEndian.AppendUint32(data, uint32(value.Int()))
	}
}

// appendTwosComplement is Java's BigInteger.toByteArray, which has no byte in front that only repeats the sign.
func appendTwosComplement(data []byte, n vector.Huge) []byte {
	var whole [16]byte
	binary.BigEndian.PutUint64(whole[:], n.High)
	binary.BigEndian.PutUint64(whole[8:], n.Low)
	first := 0
	for first < len(whole)-1 && int8(whole[first]) == int8(whole[first+1])>>7 {
		first++
	}
	return append(data, whole[first:]...)
}

// murmur3 is Spark's variant, which mixes each of the last bytes as a signed word of its own.
func murmur3(data []byte, seed int64) int64 {
	h := uint32(seed)
	size := uint32(len(data))
	mix := func(word uint32) {
		h = bits.RotateLeft32(h^bits.RotateLeft32(word*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
	}
	for ; len(data) >= 4; data = data[4:] {
		mix(binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		mix(uint32(int8(b)))
	}
	h ^= size
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int64(int32(h ^ h>>16))
}
