package vector

/*
#include <stdint.h>

// From duckdb.h, with handles as numbers.
void duckdb_scalar_function_set_extra_info(void *function, uintptr_t handle, void *destructor);
uintptr_t duckdb_scalar_function_get_extra_info(void *info);

void millraceTally(void *info, void *chunk, void *result);
*/
import "C"

import (
	"runtime/cgo"
	"sync/atomic"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// TallyFunction counts the rows that pass a point in a query, and returns true. Its first argument is the number of
// a counter from StartTallies. DuckDB must compute any further arguments, which the function ignores.
const TallyFunction = "millrace_tally"

// StartTallies returns new counters for the next query.
func (b *Bridge) StartTallies(count int) []atomic.Int64 {
	b.tallies = make([]atomic.Int64, count)
	return b.tallies
}

func registerTally(connection mapping.Connection, bridge cgo.Handle) mapping.State {
	function := mapping.CreateScalarFunction()
	number := mapping.CreateLogicalType(mapping.TypeInteger)
	anything := mapping.CreateLogicalType(mapping.TypeAny)
	boolean := mapping.CreateLogicalType(mapping.TypeBoolean)
	defer mapping.DestroyScalarFunction(&function)
	defer mapping.DestroyLogicalType(&number)
	defer mapping.DestroyLogicalType(&anything)
	defer mapping.DestroyLogicalType(&boolean)
	mapping.ScalarFunctionSetName(function, TallyFunction)
	mapping.ScalarFunctionAddParameter(function, number)
	mapping.ScalarFunctionSetVarargs(function, anything)
	mapping.ScalarFunctionSetReturnType(function, boolean)
	mapping.ScalarFunctionSetVolatile(function)
	mapping.ScalarFunctionSetSpecialHandling(function) // A NULL argument does not skip the call.
	mapping.ScalarFunctionSetFunction(function, C.millraceTally)
	C.duckdb_scalar_function_set_extra_info(function.Ptr, C.uintptr_t(bridge), nil)
	return mapping.RegisterScalarFunction(connection, function)
}

//export millraceTally
func millraceTally(info, pointer, result unsafe.Pointer) {
	bridge := valueOf[*Bridge](C.duckdb_scalar_function_get_extra_info(info))
	chunk := mapping.DataChunk{Ptr: pointer}
	rows := int(mapping.DataChunkGetSize(chunk))
	if rows == 0 {
		return
	}
	counted := bridge.guard(func() error {
		counter := Values[int32](&Vector{handle: mapping.DataChunkGetVector(chunk, 0)}, 1)[0]
		bridge.tallies[counter].Add(int64(rows))
		return nil
	})
	if !counted {
		mapping.ScalarFunctionSetError(mapping.FunctionInfo{Ptr: info}, callbackFailed)
		return
	}
	passed := Values[int8](&Vector{handle: mapping.Vector{Ptr: result}}, rows)
	for row := range passed {
		passed[row] = 1
	}
}
