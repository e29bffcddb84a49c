package sink

import (
	"context"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// storedFiles returns those of the base.
func (t *target) storedFiles(ctx context.Context) ([]stored.File, error) {
	if t.base == nil {
		return nil, nil
	}
	listed, err := t.base.Files(ctx, nil)
	files := make([]stored.File, len(listed))
	for i, file := range listed {
		files[i] = stored.File{File: file, Index: i}
	}
	return files, err
}

// inBatches groups files in their order, up to a total size. A larger file is a batch by itself.
func inBatches(files []stored.File, maxBytes int64) (batches [][]stored.File) {
	const maxFiles = 500
	var room int64
	for _, file := range files {
		if len(batches) == 0 || file.Bytes > room || len(batches[len(batches)-1]) == maxFiles {
			batches = append(batches, nil)
			room = maxBytes
		}
		last := len(batches) - 1
		batches[last] = append(batches[last], file)
		room -= file.Bytes
	}
	return batches
}

// scanBytes bounds the scratch space of a search of stored files.
const scanBytes = 1 << 30

// fetched gives visit the live rows of some files, which lie on this machine until it returns.
func (t *target) fetched(
	ctx context.Context, files []stored.File, columns contracts.Schema, visit func(contracts.Manifest, string) error,
) error {
	scratch, err := os.MkdirTemp(t.load.Scratch, "stored-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	request := connector.Request{Scratch: scratch, Memory: datafile.Memory(t.load)}
	rows, err := stored.NewReader(request, t.table.Reach, t.base).Fetch(ctx, files, columns, scratch)
	if err != nil {
		return err
	}
	return visit(rows, scratch)
}

// storedQuery is a look at some columns of the live rows of stored files.
type storedQuery struct {
	files   []stored.File
	columns contracts.Schema
	// isNarrow says that the columns are known to be small, which spares sampling them.
	isNarrow bool
	// inputs are further files that the query reads.
	inputs []string
}

// query gives visit a workspace, a subquery of the rows, and their number.
func (t *target) query(
	ctx context.Context, q storedQuery, visit func(w *datafile.Workspace, rows string, count int64) error,
) error {
	return t.fetched(ctx, q.files, q.columns, func(rows contracts.Manifest, scratch string) error {
		relation, err := scan.Open(ctx, stored.Local, q.columns, rows.Chunks, scratch)
		if err != nil {
			return err
		}
		var parts []connector.Part
		for _, chunk := range rows.Chunks {
			part, err := datafile.LocalPart(chunk.Object.Key, chunk.Rows)
			if err != nil {
				return err
			}
			if !q.isNarrow {
				parts = append(parts, part)
			}
		}
		w, err := datafile.OpenWorkspace(ctx, t.load, parts, append(relation.Paths, q.inputs...)...)
		if err != nil {
			return err
		}
		defer w.Close()
		return visit(w, "("+relation.SQL+")", rows.Rows())
	})
}

// liveRows opens only the files whose rows the log does not count.
func (t *target) liveRows(ctx context.Context, files []stored.File) (total int64, err error) {
	var uncounted []stored.File
	for _, file := range files {
		deleted, err := t.deletedFrom(ctx, file)
		if err != nil {
			return 0, err
		}
		if file.Rows == tablelog.Unknown || len(deleted.Equal) > 0 {
			uncounted = append(uncounted, file)
		} else {
			total += file.Rows - int64(len(deleted.Positions))
		}
	}
	for _, batch := range inBatches(uncounted, scanBytes) {
		err := t.fetched(ctx, batch, nil, func(rows contracts.Manifest, _ string) error {
			total += rows.Rows()
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return total, nil
}

func (t *target) deletedFrom(ctx context.Context, file stored.File) (tablelog.Deleted, error) {
	if file.Deletes == "" {
		return tablelog.Deleted{}, nil
	}
	return t.base.Deleted(ctx, file.File)
}
