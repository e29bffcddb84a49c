package datafile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"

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
	maxSortMemory       = 8 << 30
)

// budget sizes a session for the width of a load's rows, because DuckDB's own limits count rows and not bytes.
type budget struct {
	duck.Config
	rowGroupRows int64
}

func newBudget(
	ctx context.Context, load connector.Load, parts []connector.Part, paths []string, sorts bool,
) (budget, error) {
	rows := connector.Rows(parts)
	b := budget{Config: duck.Config{Scratch: load.Scratch, Inputs: paths, Threads: 1}, rowGroupRows: runRows}
	if rows <= vectorRows && connector.Bytes(parts) <= rowGroupBytes {
		return b, nil
	}
	width, err := rowBytes(ctx, b.Config, rows)
	if err != nil {
		return b, err
	}
	held := int64(vectorRows)
	if sorts {
		held = runRows
	}
	const copies = 4 // of the held rows, between reading and encoding
	perThread := min(max(copies*min(rows, held)*width, memoryPerThread), maxSortMemory)
	b.Memory = max(cmp.Or(int64(load.Resources.Memory), defaultMemory), perThread)
	b.Threads = min(runtime.GOMAXPROCS(0), cmp.Or(load.Resources.CPU, math.MaxInt), int(b.Memory/perThread))
	b.rowGroupRows = min(max(rowGroupBytes/width, 1), runRows)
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
