package functions

import (
	"crypto/sha256"
	"crypto/sha512"
	"database/sql/driver"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"math"
	"math/big"
	"math/bits"

	"github.com/cespare/xxhash/v2"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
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
			Build: func(c *Call) Expr {
				if n, written := intLiteral(c.Args[1]); written && (n == 0 || n == 256) {
					return c.Exact(expr.String, "sha256($1)", c.Args[0])
				}
				return c.GoInfallible(sha2ByRow, c.Args...)
			},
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
	sha2Sizes = map[int32]func() hash.Hash{
		0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New,
	}
	sha2ByRow = expr.Define(expr.GoFunction{
		Name: "spark_sha2", Params: takes(expr.Binary, expr.Int), Returns: expr.String,
		Run: func(args []driver.Value) (any, error) {
			start, exists := sha2Sizes[args[1].(int32)]
			if !exists {
				return nil, nil
			}
			digest := start()
			digest.Write(args[0].([]byte))
			return hex.EncodeToString(digest.Sum(nil)), nil
		},
	})
	crc32ByRow = expr.Define(expr.GoFunction{
		Name: "spark_crc32", Params: takes(expr.Binary), Returns: expr.BigInt,
		Run: func(args []driver.Value) (any, error) { return int64(crc32.ChecksumIEEE(args[0].([]byte))), nil },
	})
)

// valueHash hashes each value that is not NULL, at any depth, with the hash so far as its seed.
func valueHash(name string, result Type, mix func(data []byte, seed int64) int64) Function {
	const firstSeed = 42
	step := expr.Define(expr.GoFunction{
		Name: "spark_" + name, Params: takes(expr.BigInt, expr.Any), Returns: expr.BigInt, SeesNulls: true,
		Run: func(args []driver.Value) (any, error) {
			if args[1] == nil {
				return args[0], nil
			}
			return mix(hashedBytes(args[1]), args[0].(int64)), nil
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
	switch value.Type.Kind {
	case contracts.Array:
		// list_reduce wants one type for the elements and the result, so it walks the positions.
		return c.Bind([]Expr{value}, func(int) bool { return true }, func(bound []Expr) Expr {
			array := bound[0]
			sofar := c.Var(expr.BigInt)
			position := c.Var(expr.BigInt)
			next := hashValue(c, step, sofar, c.Exact(*array.Type.Elem, "list_extract($1, $2)", array, position))
			return c.Exact(expr.BigInt, "list_reduce(range(1, coalesce(len($1), 0) + 1), lambda $2, $3: $4, $5)",
				array, sofar, position, next, seed)
		})
	case contracts.Struct:
		return c.Let(value, func(record Expr) Expr {
			for i := range record.Type.Fields {
				seed = hashValue(c, step, seed, expr.FieldOf(record, i))
			}
			return seed
		})
	case contracts.Boolean, contracts.TinyInt, contracts.SmallInt, contracts.YearMonthInterval:
		value = c.SQL(expr.Int, "$1", value)
	case contracts.Date:
		value = invoke(c, "unix_date", value)
	case contracts.Timestamp, contracts.TimestampNTZ:
		value = epochMicros(c, value)
	}
	return c.GoInfallible(step, seed, value)
}

// hashedBytes is a value as Spark lays it out, with one zero and one NaN.
func hashedBytes(value driver.Value) []byte {
	switch value := value.(type) {
	case int32:
		return binary.LittleEndian.AppendUint32(nil, uint32(value))
	case int64:
		return binary.LittleEndian.AppendUint64(nil, uint64(value))
	case float32:
		if math.IsNaN(float64(value)) {
			return hashedBytes(int32(0x7fc00000))
		}
		return hashedBytes(int32(math.Float32bits(value + 0)))
	case float64:
		if math.IsNaN(value) {
			return hashedBytes(int64(0x7ff8 << 48))
		}
		return hashedBytes(int64(math.Float64bits(value + 0)))
	case duckdb.Decimal:
		if value.Width <= 18 {
			return hashedBytes(value.Value.Int64())
		}
		return twosComplement(value.Value)
	case string:
		return []byte(value)
	}
	return value.([]byte)
}

// twosComplement is Java's BigInteger.toByteArray.
func twosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	data := twosComplement(new(big.Int).Not(n))
	for i := range data {
		data[i] = ^data[i]
	}
	return data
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
