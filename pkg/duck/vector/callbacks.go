package vector

/*
#include <stdint.h>

// From duckdb.h, with handles as numbers. The Go bindings lack the copy functions.
void *duckdb_create_copy_function(void);
void duckdb_destroy_copy_function(void **function);
void duckdb_copy_function_set_name(void *function, const char *name);
void duckdb_copy_function_set_extra_info(void *function, uintptr_t handle, void *destructor);
void duckdb_copy_function_set_bind(void *function, void *callback);
void duckdb_copy_function_set_global_init(void *function, void *callback);
void duckdb_copy_function_set_sink(void *function, void *callback);
void duckdb_copy_function_set_finalize(void *function, void *callback);
int duckdb_register_copy_function(void *connection, void *function);
uintptr_t duckdb_copy_function_sink_get_extra_info(void *info);
void duckdb_copy_function_sink_set_error(void *info, const char *error);

void duckdb_table_function_set_extra_info(void *function, uintptr_t handle, void *destructor);
uintptr_t duckdb_bind_get_extra_info(void *info);
void duckdb_bind_set_bind_data(void *info, uintptr_t handle, void *destructor);
uintptr_t duckdb_init_get_bind_data(void *info);
void duckdb_init_set_init_data(void *info, uintptr_t handle, void *destructor);
uintptr_t duckdb_function_get_extra_info(void *info);
uintptr_t duckdb_function_get_init_data(void *info);

void millraceBind(void *info);
void millraceStartScan(void *info);
void millraceFill(void *info, void *chunk);
void millraceSink(void *info, void *chunk);
void millraceNothing(void *info);
void millraceRelease(uintptr_t handle);
*/
import "C"

import (
	"errors"
	"runtime/cgo"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

const callbackFailed = "the rows could not be passed on"

var (
	formatName = C.CString(copyFormat)
	sinkFailed = C.CString(callbackFailed)
)

func register(connection mapping.Connection, bridge cgo.Handle) error {
	table := mapping.CreateTableFunction()
	number := mapping.CreateLogicalType(mapping.TypeInteger)
	defer mapping.DestroyTableFunction(&table)
	defer mapping.DestroyLogicalType(&number)
	mapping.TableFunctionSetName(table, tableFunction)
	mapping.TableFunctionAddParameter(table, number)
	mapping.TableFunctionSupportsProjectionPushdown(table, true)
	mapping.TableFunctionSetBind(table, C.millraceBind)
	mapping.TableFunctionSetInit(table, C.millraceStartScan)
	mapping.TableFunctionSetFunction(table, C.millraceFill)
	C.duckdb_table_function_set_extra_info(table.Ptr, C.uintptr_t(bridge), nil)

	format := C.duckdb_create_copy_function()
	defer C.duckdb_destroy_copy_function(&format) //nolint:gocritic // in the code that cgo generates
	C.duckdb_copy_function_set_name(format, formatName)
	C.duckdb_copy_function_set_bind(format, C.millraceNothing)
	C.duckdb_copy_function_set_global_init(format, C.millraceNothing)
	C.duckdb_copy_function_set_sink(format, C.millraceSink)
	C.duckdb_copy_function_set_finalize(format, C.millraceNothing)
	C.duckdb_copy_function_set_extra_info(format, C.uintptr_t(bridge), nil)

	if mapping.RegisterTableFunction(connection, table) != mapping.StateSuccess ||
		C.duckdb_register_copy_function(connection.Ptr, format) != 0 ||
		!registerObservers(connection, bridge) ||
		registerMurmur3(connection) != mapping.StateSuccess {
		return errors.New("DuckDB refused Millrace's functions")
	}
	return nil
}

// valueOf returns the Go value behind a handle that DuckDB has kept.
func valueOf[T any](handle C.uintptr_t) T { return cgo.Handle(handle).Value().(T) }

//export millraceBind
func millraceBind(pointer unsafe.Pointer) {
	info := mapping.BindInfo{Ptr: pointer}
	bridge := valueOf[*Bridge](C.duckdb_bind_get_extra_info(pointer))
	parameter := mapping.BindGetParameter(info, 0)
	defer mapping.DestroyValue(&parameter)
	at := int(mapping.GetInt32(parameter))
	if at < 0 || at >= len(bridge.tables) {
		mapping.BindSetError(info, "there is no such input")
		return
	}
	table := bridge.tables[at]
	for _, column := range table.Schema() {
		stored := logicalType(column.Type)
		mapping.BindAddResultColumn(info, column.Name, stored)
		mapping.DestroyLogicalType(&stored)
	}
	mapping.BindSetCardinality(info, mapping.IdxT(table.Rows()), true)
	C.duckdb_bind_set_bind_data(pointer, C.uintptr_t(cgo.NewHandle(table)), C.millraceRelease)
}

//export millraceStartScan
func millraceStartScan(pointer unsafe.Pointer) {
	info := mapping.InitInfo{Ptr: pointer}
	columns := make([]int, mapping.InitGetColumnCount(info))
	for i := range columns {
		columns[i] = int(mapping.InitGetColumnIndex(info, mapping.IdxT(i)))
	}
	fill := valueOf[Table](C.duckdb_init_get_bind_data(pointer)).Scan(columns)
	mapping.InitSetMaxThreads(info, 1)
	C.duckdb_init_set_init_data(pointer, C.uintptr_t(cgo.NewHandle(fill)), C.millraceRelease)
}

//export millraceFill
func millraceFill(info, pointer unsafe.Pointer) {
	chunk := mapping.DataChunk{Ptr: pointer}
	rows := 0
	filled := valueOf[*Bridge](C.duckdb_function_get_extra_info(info)).guard(func() (err error) {
		rows, err = valueOf[Fill](C.duckdb_function_get_init_data(info))(vectorsOf(chunk))
		return err
	})
	if !filled {
		mapping.FunctionSetError(mapping.FunctionInfo{Ptr: info}, callbackFailed)
		return
	}
	mapping.DataChunkSetSize(chunk, mapping.IdxT(rows))
}

//export millraceSink
func millraceSink(info, pointer unsafe.Pointer) {
	bridge := valueOf[*Bridge](C.duckdb_copy_function_sink_get_extra_info(info))
	chunk := mapping.DataChunk{Ptr: pointer}
	if !bridge.guard(func() error { return bridge.sink(vectorsOf(chunk), int(mapping.DataChunkGetSize(chunk))) }) {
		C.duckdb_copy_function_sink_set_error(info, sinkFailed)
	}
}

//export millraceNothing
func millraceNothing(unsafe.Pointer) {}

//export millraceRelease
func millraceRelease(handle C.uintptr_t) { cgo.Handle(handle).Delete() }
