package vector

/*
#include <stdint.h>

// From duckdb.h, with handles as numbers.
void duckdb_scalar_function_set_extra_info(void *function, uintptr_t handle, void *destructor);
uintptr_t duckdb_scalar_function_get_extra_info(void *info);

void millraceTally(void *info, void *chunk, void *result);
void millracePass(void *info, void *chunk, void *result);
*/
import "C"

import (
	"context"
	"fmt"
	"runtime/cgo"
	"sync/atomic"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// TallyFunction counts the rows that pass a point in a query, and returns true. Its first argument, an INTEGER, is
// the number of a counter from StartTallies. DuckDB must compute any further arguments, which it ignores.
const TallyFunction = "millrace_tally"

// passFunction gives its arguments to the sink.
const passFunction = "millrace_pass"

// Pass is Copy for a DuckDB with one thread, and spares its copy of the rows. DuckDB keeps a byte for each row until
// the query ends, so it suits the rows of one chunk.
func (b *Bridge) Pass(ctx context.Context, query string, sink Sink) (rows int64, err error) {
	b.sink = func(vectors []Vector, count int) error {
		rows += int64(count)
		return sink(vectors, count)
	}
	defer func() { b.sink = nil }()
	statement := fmt.Sprintf("SELECT %s(*COLUMNS(*)) %s", passFunction, queryParameter)
	err = b.withPrepared(ctx, statement, query, func(prepared mapping.PreparedStatement) error {
		_, err := executeCounting(prepared)
		return err
	})
	return rows, err
}

// StartTallies returns new counters for the next query.
func (b *Bridge) StartTallies(count int) []atomic.Int64 {
	b.tallies = make([]atomic.Int64, count)
	return b.tallies
}

// registerObserver registers a function that DuckDB must call once for each row, with any arguments.
func registerObserver(conn mapping.Connection, bridge cgo.Handle, name string, call unsafe.Pointer) mapping.State {
	function := mapping.CreateScalarFunction()
	anything := mapping.CreateLogicalType(mapping.TypeAny)
	boolean := mapping.CreateLogicalType(mapping.TypeBoolean)
	defer mapping.DestroyScalarFunction(&function)
	defer mapping.DestroyLogicalType(&anything)
	defer mapping.DestroyLogicalType(&boolean)
	mapping.ScalarFunctionSetName(function, name)
	mapping.ScalarFunctionSetVarargs(function, anything)
	mapping.ScalarFunctionSetReturnType(function, boolean)
	mapping.ScalarFunctionSetVolatile(function)
	mapping.ScalarFunctionSetSpecialHandling(function) // A NULL argument does not skip the call.
	mapping.ScalarFunctionSetFunction(function, call)
	C.duckdb_scalar_function_set_extra_info(function.Ptr, C.uintptr_t(bridge), nil)
	return mapping.RegisterScalarFunction(conn, function)
}

func registerObservers(connection mapping.Connection, bridge cgo.Handle) bool {
	return registerObserver(connection, bridge, TallyFunction, C.millraceTally) == mapping.StateSuccess &&
		registerObserver(connection, bridge, passFunction, C.millracePass) == mapping.StateSuccess
}

//export millraceTally
func millraceTally(info, chunk, result unsafe.Pointer) {
	observe(info, chunk, result, func(bridge *Bridge, arguments mapping.DataChunk, rows int) error {
		counter := Values[int32](&Vector{handle: mapping.DataChunkGetVector(arguments, 0)}, 1)[0]
		bridge.tallies[counter].Add(int64(rows))
		return nil
	})
}

//export millracePass
func millracePass(info, chunk, result unsafe.Pointer) {
	observe(info, chunk, result, func(bridge *Bridge, arguments mapping.DataChunk, rows int) error {
		return bridge.sink(vectorsOf(arguments), rows)
	})
}

// observe shows an observer its arguments, and returns true for each row.
func observe(info, pointer, result unsafe.Pointer, look func(*Bridge, mapping.DataChunk, int) error) {
	bridge := valueOf[*Bridge](C.duckdb_scalar_function_get_extra_info(info))
	chunk := mapping.DataChunk{Ptr: pointer}
	rows := int(mapping.DataChunkGetSize(chunk))
	if rows == 0 {
		return
	}
	if !bridge.guard(func() error { return look(bridge, chunk, rows) }) {
		mapping.ScalarFunctionSetError(mapping.FunctionInfo{Ptr: info}, callbackFailed)
		return
	}
	passed := Values[int8](&Vector{handle: mapping.Vector{Ptr: result}}, rows)
	for row := range passed {
		passed[row] = 1
	}
}
