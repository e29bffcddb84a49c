package vector

/*
// From duckdb.h. The Go bindings lack it.
int duckdb_pending_prepared_streaming(void *statement, void *pending);
*/
import "C"

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// interruptEvery is how often a cancelled query is interrupted. DuckDB forgets an interrupt that comes before a query
// has started.
const interruptEvery = 10 * time.Millisecond

// Stream sends a query's rows to the sink, in their order. Copy runs the last part of a query on one thread. Stream
// runs it on all, at the price of copying the rows to a small buffer.
func (b *Bridge) Stream(ctx context.Context, query string, sink Sink) error {
	return b.withPrepared(ctx, queryParameter, query, func(statement mapping.PreparedStatement) error {
		var pending mapping.PendingResult
		defer mapping.DestroyPending(&pending)
		//nolint:gocritic // in the code that cgo generates
		if C.duckdb_pending_prepared_streaming(statement.Ptr, unsafe.Pointer(&pending.Ptr)) != 0 {
			return errors.New(mapping.PendingError(pending))
		}
		var result mapping.Result
		defer mapping.DestroyResult(&result)
		if err := await(pending, &result); err != nil {
			return err
		}
		return b.drain(&result, sink)
	})
}

// Stream is Bridge.Stream for a connection whose queries need none of a bridge's functions.
func Stream(ctx context.Context, conn *sql.Conn, query string, sink Sink) error {
	bridge := &Bridge{conn: conn}
	err := bridge.Stream(ctx, query, sink)
	return cmp.Or(bridge.Failure(), err)
}

// withPrepared lends a function a statement whose one parameter is bound. The end of ctx interrupts its execution.
func (b *Bridge) withPrepared(
	ctx context.Context, sql, parameter string, use func(mapping.PreparedStatement) error,
) error {
	err := WithNative(b.conn, func(native mapping.Connection) error {
		defer interruptOnCancel(ctx, native)()
		var statement mapping.PreparedStatement
		defer mapping.DestroyPrepare(&statement)
		if mapping.Prepare(native, sql, &statement) != mapping.StateSuccess ||
			mapping.BindVarchar(statement, 1, parameter) != mapping.StateSuccess {
			return errors.New(mapping.PrepareError(statement))
		}
		return use(statement)
	})
	return cmp.Or(context.Cause(ctx), err)
}

// executeCounting runs a statement that returns a count.
func executeCounting(statement mapping.PreparedStatement) (int64, error) {
	var pending mapping.PendingResult
	defer mapping.DestroyPending(&pending)
	if mapping.PendingPrepared(statement, &pending) != mapping.StateSuccess {
		return 0, errors.New(mapping.PendingError(pending))
	}
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	if err := await(pending, &result); err != nil {
		return 0, err
	}
	return int64(mapping.RowsChanged(&result)), nil
}

// await runs a statement until it has a result. While other threads have all the work, it sleeps. DuckDB's own loop
// would spin, and so take as much processor time as they do.
func await(pending mapping.PendingResult, result *mapping.Result) error {
	const pause = 200 * time.Microsecond
	state := mapping.PendingStateResultNotReady
	for state == mapping.PendingStateResultNotReady || state == mapping.PendingStateNoTasksAvailable {
		if state == mapping.PendingStateNoTasksAvailable {
			time.Sleep(pause)
		}
		state = mapping.PendingExecuteTask(pending)
	}
	if state == mapping.PendingStateError {
		return errors.New(mapping.PendingError(pending))
	}
	if mapping.ExecutePending(pending, result) != mapping.StateSuccess {
		return errors.New(mapping.ResultError(result))
	}
	return nil
}

func (b *Bridge) drain(result *mapping.Result, sink Sink) error {
	for chunk := mapping.FetchChunk(*result); chunk.Ptr != nil; chunk = mapping.FetchChunk(*result) {
		taken := b.guard(func() error { return sink(vectorsOf(chunk), int(mapping.DataChunkGetSize(chunk))) })
		mapping.DestroyDataChunk(&chunk)
		if !taken {
			return errors.New(callbackFailed)
		}
	}
	if failure := mapping.ResultError(result); failure != "" {
		return errors.New(failure)
	}
	return nil
}

// interruptOnCancel interrupts the connection from when ctx ends until stop is called.
func interruptOnCancel(ctx context.Context, native mapping.Connection) (stop func()) {
	finished := make(chan struct{})
	quiet := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(quiet)
		for {
			mapping.Interrupt(native)
			select {
			case <-finished:
				return
			case <-time.After(interruptEvery):
			}
		}
	})
	return func() {
		close(finished)
		if !unwatch() {
			<-quiet
		}
	}
}
