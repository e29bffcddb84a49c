package vector

/*
void millraceMurmur3(void *info, void *chunk, void *result);
*/
import "C"

import (
	"encoding/binary"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/twmb/murmur3"
)

// Murmur3Function is the 32-bit Murmur3 hash with seed 0, as an INTEGER, which Iceberg's buckets use. It hashes the
// bytes of a VARCHAR or a BLOB, a BIGINT as 8 little-endian bytes, and a HUGEINT as the fewest big-endian bytes.
const Murmur3Function = "millrace_murmur3"

func registerMurmur3(connection mapping.Connection) mapping.State {
	function := mapping.CreateScalarFunction()
	anything := mapping.CreateLogicalType(mapping.TypeAny)
	number := mapping.CreateLogicalType(mapping.TypeInteger)
	defer mapping.DestroyScalarFunction(&function)
	defer mapping.DestroyLogicalType(&anything)
	defer mapping.DestroyLogicalType(&number)
	mapping.ScalarFunctionSetName(function, Murmur3Function)
	mapping.ScalarFunctionAddParameter(function, anything)
	mapping.ScalarFunctionSetReturnType(function, number)
	mapping.ScalarFunctionSetFunction(function, C.millraceMurmur3)
	return mapping.RegisterScalarFunction(connection, function)
}

//export millraceMurmur3
func millraceMurmur3(info, pointer, result unsafe.Pointer) {
	chunk := mapping.DataChunk{Ptr: pointer}
	rows := int(mapping.DataChunkGetSize(chunk))
	input := Of(mapping.DataChunkGetVector(chunk, 0))
	output := Of(mapping.Vector{Ptr: result})
	inputType := mapping.VectorGetColumnType(input.handle)
	defer mapping.DestroyLogicalType(&inputType)
	var buffer [16]byte
	switch mapping.GetTypeId(inputType) {
	case mapping.TypeVarchar, mapping.TypeBlob:
		hashEach(input, output, rows, (*String).Bytes)
	case mapping.TypeBigInt:
		hashEach(input, output, rows, func(number *int64) []byte {
			return binary.LittleEndian.AppendUint64(buffer[:0], uint64(*number))
		})
	case mapping.TypeHugeInt:
		hashEach(input, output, rows, func(number *Huge) []byte {
			bytes := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(buffer[:0], number.High), number.Low)
			for len(bytes) > 1 && int8(bytes[0]) == int8(bytes[1])>>7 { // The first byte only repeats the sign.
				bytes = bytes[1:]
			}
			return bytes
		})
	default:
		mapping.ScalarFunctionSetError(mapping.FunctionInfo{Ptr: info}, Murmur3Function+" does not take this type")
	}
}

func hashEach[T Value](input, output *Vector, rows int, bytesOf func(*T) []byte) {
	values := Values[T](input, rows)
	valid := input.Validity()
	hashes := Values[int32](output, rows)
	for row := range values {
		if valid.Bit(row) == 0 {
			output.SetNull(row)
			continue
		}
		hashes[row] = int32(murmur3.Sum32(bytesOf(&values[row])))
	}
}
