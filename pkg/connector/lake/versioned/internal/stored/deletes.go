package stored

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// removeDeleted takes the rows that the log has deleted out of a file's chunk.
func (r *Reader) removeDeleted(
	ctx context.Context, o opening, layout parquet.Layout, file File, chunk *contracts.Chunk,
) error {
	deleted, err := r.snapshot.Deleted(ctx, file.File)
	if err != nil {
		return err
	}
	positions := slices.Clone(deleted.Positions)
	if len(deleted.Equal) > 0 {
		equal, err := r.positionsOfEqual(ctx, o, layout, file, deleted.Equal)
		if err != nil {
			return err
		}
		positions = append(positions, equal...)
		slices.Sort(positions)
	}
	positions = slices.Compact(positions)
	if len(positions) == 0 {
		return nil
	}
	if last := positions[len(positions)-1]; positions[0] < 0 || last >= layout.Rows {
		return fmt.Errorf("it has %d rows, and the table's log deletes those from %d to %d; restore it",
			layout.Rows, positions[0], last)
	}
	chunk.Rows -= int64(len(positions))
	if chunk.Rows > 0 {
		chunk.View.Removed, err = savePositions(ctx, o, positions)
	}
	return err
}

func savePositions(ctx context.Context, o opening, positions []int64) (*contracts.Object, error) {
	var saved contracts.Object
	writer := parquet.NewWriter(parquet.Config{
		Schema: contracts.Schema{RowID}, Scratch: o.scratch, GroupBytes: 1 << 20,
		Keep: func(path string, _ int64) (err error) {
			saved, err = o.keep(ctx, path)
			return err
		},
	})
	defer func() { _ = writer.Close() }()
	for _, position := range positions {
		writer.Columns[0].Long(position)
		if err := writer.EndRow(); err != nil {
			return nil, err
		}
	}
	return &saved, writer.Cut()
}

// positionsOfEqual finds the rows of a file that equal one in a file of deleted keys.
func (r *Reader) positionsOfEqual(
	ctx context.Context, o opening, layout parquet.Layout, file File, deletes []tablelog.EqualityDeletes,
) (positions []int64, err error) {
	scratch, err := os.MkdirTemp(o.scratch, "deletes-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	path, err := o.objects.Fetch(ctx, o.object, scratch)
	if err != nil {
		return nil, err
	}
	local := contracts.Object{Local: true, Key: path, Size: o.object.Size, Version: o.object.Version}
	config := duck.Config{Scratch: scratch, Threads: 1, Memory: r.request.Memory / int64(max(r.request.Parallelism, 1))}
	var queries []string
	for _, alike := range byFields(deletes) {
		matches, err := r.matches(ctx, local, layout, file, alike, scratch)
		if err != nil {
			return nil, err
		}
		queries = append(queries, matches.SQL)
		config.Inputs = append(config.Inputs, matches.Paths...)
	}
	session, err := duck.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()
	rows, err := session.QueryContext(ctx, strings.Join(queries, " UNION ALL "))
	if err != nil {
		return nil, duck.WithoutExcerpt(err)
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		positions = append(positions, 0)
		err = rows.Scan(&positions[len(positions)-1])
	}
	return positions, errors.Join(err, rows.Err())
}

// byFields groups the files that compare the same fields.
func byFields(deletes []tablelog.EqualityDeletes) (groups [][]tablelog.EqualityDeletes) {
	for _, file := range deletes {
		at := slices.IndexFunc(groups, func(group []tablelog.EqualityDeletes) bool {
			return sameFields(group[0].Fields, file.Fields)
		})
		if at < 0 {
			at = len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], file)
	}
	return groups
}

func sameFields(a, b []tablelog.Field) bool {
	return slices.EqualFunc(a, b, func(a, b tablelog.Field) bool {
		return a.ID == b.ID && sameFields(a.Children, b.Children)
	})
}

// matches is the query for the positions of a file's rows that are in any of some files with the same fields.
func (r *Reader) matches(
	ctx context.Context, local contracts.Object, layout parquet.Layout, file File, alike []tablelog.EqualityDeletes,
	scratch string,
) (scan.Relation, error) {
	fields := r.keyFields(alike[0].Fields)
	keys := tablelog.Definition{Fields: fields}.Schema()
	var chunks []contracts.Chunk
	for _, deletes := range alike {
		chunk, err := r.keysOf(ctx, deletes, fields)
		if err != nil {
			return scan.Relation{}, explain(deletes.Location, err)
		}
		chunks = append(chunks, chunk)
	}
	deleted, err := scan.Open(ctx, Local, keys, chunks, scratch)
	if err != nil {
		return scan.Relation{}, err
	}
	numbered := append(slices.Clip(keys), RowID)
	all, _, err := r.project(local, layout, File{File: file.File}, fields, numbered)
	if err != nil {
		return scan.Relation{}, err
	}
	rows, err := scan.Open(ctx, Local, numbered, []contracts.Chunk{all}, scratch)
	query := fmt.Sprintf("SELECT live.%s FROM (%s) AS live SEMI JOIN (%s) AS gone ON %s",
		duck.Ident(RowID.Name), rows.SQL, deleted.SQL, strings.Join(equalities(fields, ""), " AND "))
	return scan.Relation{SQL: query, Paths: slices.Concat(rows.Paths, deleted.Paths)}, err
}

// keyFields gives a field that has been dropped a name that none of the table's has.
func (r *Reader) keyFields(fields []tablelog.Field) []tablelog.Field {
	fields = slices.Clone(fields)
	for i, field := range fields {
		if !slices.ContainsFunc(r.definition.Fields, func(kept tablelog.Field) bool { return kept.ID == field.ID }) {
			fields[i].Name = fmt.Sprint("_millrace_dropped_", field.ID)
		}
	}
	return fields
}

// equalities compares each scalar, since a field of a struct that is NULL counts as NULL itself.
func equalities(fields []tablelog.Field, above string) (terms []string) {
	for _, field := range fields {
		name := above + "." + duck.Ident(field.Name)
		if field.Type.Kind == contracts.Struct {
			terms = append(terms, equalities(field.Children, name)...)
		} else {
			terms = append(terms, "live"+name+" IS NOT DISTINCT FROM gone"+name)
		}
	}
	return terms
}

// keysOf fetches a file of deleted keys once, into the scratch folder that outlasts all calls.
func (r *Reader) keysOf(
	ctx context.Context, deletes tablelog.EqualityDeletes, fields []tablelog.Field,
) (contracts.Chunk, error) {
	load := sync.OnceValues(func() (chunk contracts.Chunk, err error) {
		local, err := r.fetch(ctx, deletes.Location, deletes.Bytes, r.request.Scratch)
		if err != nil {
			return chunk, err
		}
		layout, err := opening{objects: Local, object: local}.layout(ctx)
		if err != nil {
			return chunk, err
		}
		chunk, _, err = r.project(local, layout, File{}, fields, tablelog.Definition{Fields: fields}.Schema())
		if err == nil && len(chunk.Constants) > 0 {
			err = errors.New("it lacks a column by which it deletes rows; restore it")
		}
		return chunk, err
	})
	first, _ := r.keys.LoadOrStore(deletes.Location, load)
	return first.(func() (contracts.Chunk, error))()
}
