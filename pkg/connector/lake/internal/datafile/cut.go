package datafile

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// writeInOnePass leaves the cutting to DuckDB, which is fastest. It keeps the order only with one thread and one
// partition.
func (e *Encoder) writeInOnePass(ctx context.Context) (written []File, err error) {
	id := "id"
	for e.layout.Columns.Index(id) >= 0 {
		id += "_"
	}
	columns := e.format.selectList(e.layout.Columns)
	options := fmt.Sprintf("%s, FILE_SIZE_BYTES %d", e.options, e.fileBytes)
	if len(e.partitions) > 1 {
		columns += ", id AS " + id
		options += ", PARTITION_BY (" + id + ")"
	}
	rows := e.withIDs("loaded")
	err = e.exec(ctx, "COPY (SELECT %s FROM %s) TO %s (%s)", columns, rows, duck.Literal(e.output), options)
	if err != nil {
		return nil, err
	}
	entries, err := objectstore.NewFolder(e.output).List(ctx, "", objectstore.AnyDepth)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = e.output + "/" + entry.Key
	}
	// DuckDB numbers the files without leading zeros.
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	counts, err := e.format.countRows(ctx, e.session, paths)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		var at int
		if len(e.partitions) > 1 {
			if _, err := fmt.Sscanf(strings.TrimPrefix(path, e.output+"/"+id), "=%d/", &at); err != nil {
				return nil, fmt.Errorf("DuckDB wrote the unexpected file %s: %w", path, err)
			}
		}
		if counts[path] > 0 {
			written = append(written, File{Path: path, Partition: e.partitions[at].folder, Rows: counts[path]})
		}
	}
	return written, nil
}

// writeSorted puts all rows in order, and then cuts each partition into files of equal row counts.
func (e *Encoder) writeSorted(ctx context.Context, plan *fit.Plan) (written []File, err error) {
	if err := e.sortRows(ctx, plan); err != nil {
		return nil, err
	}
	rowsPerFile, err := e.rowsPerFile(ctx)
	if err != nil {
		return nil, err
	}
	var start int64
	for _, p := range e.partitions {
		count := (p.rows + rowsPerFile - 1) / rowsPerFile
		each := (p.rows + count - 1) / count
		if limit := e.rowLimit(); limit > 0 {
			each = min(each, limit)
		}
		for first := int64(0); first < p.rows; first += each {
			rows := fmt.Sprintf("sorted WHERE rowid >= %d AND rowid < %d", start+first, start+min(first+each, p.rows))
			file, err := e.writeFile(ctx, fmt.Sprint(len(written)), rows)
			if err != nil {
				return nil, err
			}
			file.Partition = p.folder
			written = append(written, file)
		}
		start += p.rows
	}
	return written, nil
}

// rowsPerFile goes by the size of a sample from all over the sorted rows.
func (e *Encoder) rowsPerFile(ctx context.Context) (int64, error) {
	const places = 16
	var rows int64
	for _, p := range e.partitions {
		rows += p.rows
	}
	sample, err := e.writeFile(ctx, "sample", fmt.Sprintf("sorted WHERE rowid %% %d < %d",
		max(rows/places, 1), min(vectorRows, e.limits.rowGroupRows/places+1)))
	if err != nil {
		return 0, err
	}
	info, err := os.Stat(sample.Path)
	if err != nil {
		return 0, err
	}
	return max(e.fileBytes*sample.Rows/max(info.Size(), 1), 1), nil
}

// checkCounts proves that the files hold as many rows as each partition has, and as the chunks said.
func (e *Encoder) checkCounts(written []File, promised int64) error {
	counts, total := map[string]int64{}, int64(0)
	for _, file := range written {
		counts[file.Partition] += file.Rows
		total += file.Rows
	}
	misplaced := slices.ContainsFunc(e.partitions, func(p loadedPartition) bool { return counts[p.folder] != p.rows })
	if total != promised || misplaced {
		return fmt.Errorf("the files hold %d rows where the chunks have %d, or hold them in other partitions; "+
			"nothing was published", total, promised)
	}
	return nil
}
