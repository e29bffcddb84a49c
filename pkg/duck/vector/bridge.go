package vector

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"runtime/cgo"
	"sync"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/sourcegraph/conc/panics"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	tableFunction = "millrace_rows"
	copyFormat    = "millrace_vectors"
	// queryParameter runs a query that is given as a parameter. As part of a prepared statement it would be planned
	// twice.
	queryParameter = "FROM query($1)"
)

// Table is rows that Go makes.
type Table interface {
	// Schema may use only the types boolean, bigint, double, date, both timestamps, string and decimal of precision 18.
	Schema() contracts.Schema
	Rows() int64
	// Scan starts a pass from the first row, over the columns at these positions.
	Scan(columns []int) Fill
}

// Fill sets the next rows, one vector for each column asked for, and returns how many: 0 at the end.
type Fill func(vectors []Vector) (rows int, err error)

// Sink takes the next rows of a result. Calls do not overlap.
type Sink func(vectors []Vector, rows int) error

// Bridge joins one DuckDB to Go. Its tables can be reached from that DuckDB alone.
type Bridge struct {
	conn   *sql.Conn
	handle cgo.Handle
	tables []Table
	sink   Sink
	// tallies are the counters of the query that is running.
	tallies []atomic.Int64

	mutex   sync.Mutex
	failure error // of a callback, which DuckDB would reduce to text
}

// Attach registers the bridge's functions. Close it after the connection's database.
func Attach(conn *sql.Conn) (*Bridge, error) {
	b := &Bridge{conn: conn}
	b.handle = cgo.NewHandle(b)
	err := WithNative(conn, func(native mapping.Connection) error { return register(native, b.handle) })
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// WithNative lends a function the connection as DuckDB's C API knows it.
func WithNative(conn *sql.Conn, use func(mapping.Connection) error) error {
	return conn.Raw(func(driverConn any) error {
		// The driver exposes neither its native connection nor a vector's memory, so reflection reads the pointer.
		native := reflect.ValueOf(driverConn).Elem().FieldByName("conn").FieldByName("Ptr").UnsafePointer()
		return use(mapping.Connection{Ptr: native})
	})
}

// Reset forgets the tables, and moves the bridge to another connection of the same DuckDB.
func (b *Bridge) Reset(conn *sql.Conn) {
	b.conn = conn
	b.tables = nil
	b.failure = nil
}

// Close releases the tables.
func (b *Bridge) Close() { b.handle.Delete() }

// Offer registers a table, and returns the SQL that reads it after FROM.
func (b *Bridge) Offer(table Table) string {
	b.tables = append(b.tables, table)
	return fmt.Sprintf("%s(%d)", tableFunction, len(b.tables)-1)
}

// Copy sends a query's rows to the sink, in their order. scratchFile is the SQL literal of a path that the session
// may write. COPY needs one, but nothing is written to it.
func (b *Bridge) Copy(ctx context.Context, query, scratchFile string, sink Sink) (rows int64, err error) {
	b.sink = sink
	defer func() { b.sink = nil }()
	statement := fmt.Sprintf("COPY (%s) TO %s (FORMAT %s, USE_TMP_FILE false, BATCH_SIZE %d)",
		queryParameter, scratchFile, copyFormat, Size)
	err = b.withPrepared(ctx, statement, query, func(prepared mapping.PreparedStatement) (err error) {
		rows, err = executeCounting(prepared)
		return err
	})
	return rows, err
}

// Failure returns and clears the error of the table or sink that ended the last query, if one did.
func (b *Bridge) Failure() (err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	err = b.failure
	b.failure = nil
	return err
}

// guard runs a callback and reports whether it succeeded. It recovers a panic, which must not unwind through C.
func (b *Bridge) guard(callback func() error) bool {
	var err error
	if panicked := panics.Try(func() { err = callback() }); panicked != nil {
		err = panicked.AsError()
	}
	if err != nil {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.failure = errors.Join(b.failure, err)
	}
	return err == nil
}

func vectorsOf(chunk mapping.DataChunk) []Vector {
	vectors := make([]Vector, mapping.DataChunkGetColumnCount(chunk))
	for i := range vectors {
		vectors[i] = Vector{handle: mapping.DataChunkGetVector(chunk, mapping.IdxT(i))}
	}
	return vectors
}

func logicalType(t contracts.Type) mapping.LogicalType {
	switch t.Kind {
	case contracts.Decimal:
		return mapping.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	case contracts.BigInt:
		return mapping.CreateLogicalType(mapping.TypeBigInt)
	case contracts.Boolean:
		return mapping.CreateLogicalType(mapping.TypeBoolean)
	case contracts.Double:
		return mapping.CreateLogicalType(mapping.TypeDouble)
	case contracts.Timestamp:
		return mapping.CreateLogicalType(mapping.TypeTimestampTZ)
	case contracts.TimestampNTZ:
		return mapping.CreateLogicalType(mapping.TypeTimestamp)
	case contracts.Date:
		return mapping.CreateLogicalType(mapping.TypeDate)
	default:
		return mapping.CreateLogicalType(mapping.TypeVarchar)
	}
}
