package datafile

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Workspace is a session that makes chunks of the rows of some Parquet files, within a write's memory.
type Workspace struct {
	*duck.Session
	scratch      string
	rowGroupRows int64
}

// OpenWorkspace sizes a session for the rows of the parts, or for narrow rows if there are none. It can also read the
// other files, and the load's scratch.
func OpenWorkspace(
	ctx context.Context, load connector.Load, parts []connector.Part, others ...string,
) (*Workspace, error) {
	load.Write.OrderBy = nil
	e := Encoder{load: load}
	if err := e.fetch(ctx, parts); err != nil {
		return nil, err
	}
	limits, err := e.newBudget(ctx)
	if err != nil {
		return nil, err
	}
	limits.Inputs = slices.Concat(limits.Inputs, others)
	limits.Memory = e.memory()
	if len(parts) == 0 {
		limits.Threads = Threads(load)
	}
	session, err := duck.Open(ctx, limits.Config)
	return &Workspace{Session: session, scratch: load.Scratch, rowGroupRows: limits.rowGroupRows}, err
}

// Save makes a chunk of a query's rows.
func (w *Workspace) Save(ctx context.Context, query string) (connector.Part, error) {
	path := filepath.Join(w.scratch, "saved-"+rand.Text()+".parquet")
	const save = "COPY (%s) TO %s (FORMAT parquet, WRITE_BLOOM_FILTER false, COMPRESSION %s, ROW_GROUP_SIZE %d)"
	statement := fmt.Sprintf(save, query, duck.Literal(path), duck.LZ4, w.rowGroupRows)
	var rows int64
	if err := w.QueryRowContext(ctx, statement).Scan(&rows); err != nil {
		return connector.Part{}, duck.WithoutExcerpt(err)
	}
	return LocalPart(path, rows)
}

// LocalPart stands for a Parquet file on this machine. Its Name is the path.
func LocalPart(path string, rows int64) (connector.Part, error) {
	info, err := os.Stat(path)
	if err != nil {
		return connector.Part{}, err
	}
	fetch := func(context.Context) (string, error) { return path, nil }
	return connector.Part{Rows: rows, Bytes: info.Size(), Name: path, Fetch: fetch}, nil
}
