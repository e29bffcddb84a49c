package datafile

import (
	"cmp"
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

const (
	defaultMemory   = 1 << 30 // beyond which DuckDB spills to disk
	memoryPerThread = 256 << 20
	rowGroupBytes   = 32 << 20 // before encoding
	// DuckDB handles rows in vectors, and sorts them in runs that it cannot spill in part.
	vectorRows, runRows = 2048, 122_880
	// rowCopies is how many copies of a row DuckDB holds between reading and encoding.
	rowCopies = 4
	// maxSliceBytes keeps the row groups of a slice of very wide rows small enough for any reader.
	maxSliceBytes = 128 << 20
)

// budget sizes a session for the width of a load's rows, because DuckDB's own limits count rows and not bytes.
type budget struct {
	duck.Config
	rowGroupRows int64
	// sliceRows, unless 0, is how many rows can be sorted at once.
	sliceRows int64
}

// Memory is how many bytes a write may take.
func Memory(load connector.Load) int64 {
	return max(cmp.Or(int64(load.Resources.Memory), defaultMemory), memoryPerThread)
}

// Threads is how many files a write may encode at once.
func Threads(load connector.Load) int {
	return duck.Threads(load.Resources.CPU, Memory(load), memoryPerThread)
}

func (e *Encoder) memory() int64 { return Memory(e.load) }

func (e *Encoder) newBudget(ctx context.Context) (budget, error) {
	rows := connector.Rows(e.parts)
	b := budget{Config: duck.Config{Scratch: e.load.Scratch, Inputs: e.paths, Threads: 1}, rowGroupRows: runRows}
	if rows <= vectorRows && connector.Bytes(e.parts) <= rowGroupBytes {
		return b, nil
	}
	width, err := rowBytes(ctx, b.Config, rows)
	if err != nil {
		return b, err
	}
	held := int64(vectorRows)
	if e.sorts() {
		held = runRows
	}
	perThread := max(rowCopies*min(rows, held)*width, memoryPerThread)
	b.Memory = e.memory()
	b.Threads = duck.Threads(e.load.Resources.CPU, b.Memory, duck.ThreadMemory(perThread))
	b.rowGroupRows = min(max(rowGroupBytes/width, 1), runRows)
	if perThread > b.Memory {
		b.Exclusive = true
		b.Settings = []string{"SET enable_caching_operators = false"} // They would fill up each vector.
		b.sliceRows = max(min(b.Memory/(4*rowCopies), maxSliceBytes)/width, 1)
	}
	return b, nil
}

// rowBytes estimates a row's size. The footers cover all rows but count a repeated value once, so it samples rows too.
func rowBytes(ctx context.Context, config duck.Config, rows int64) (int64, error) {
	session, err := duck.Open(ctx, config)
	if err != nil {
		return 0, err
	}
	defer func() { _ = session.Close() }()
	var stored, sampled int64
	const query = "SELECT (SELECT sum(total_uncompressed_size)::BIGINT FROM parquet_metadata(%s)), " +
		"(SELECT avg(strlen(concat(*COLUMNS(*))))::BIGINT FROM (SELECT CAST(COLUMNS(*) AS VARCHAR) FROM %s LIMIT 256))"
	row := session.QueryRowContext(ctx, fmt.Sprintf(query, duck.Files(config.Inputs...), fit.Scan(config.Inputs[0])))
	err = row.Scan(&stored, &sampled)
	return max(stored/rows, sampled, 1), err
}
