package datafile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

func (e *Encoder) sortKeys() string {
	keys := []string{"id"}
	for _, name := range e.load.Write.OrderBy {
		keys = append(keys, positional(e.layout.schema().Index(name))+" NULLS FIRST")
	}
	return strings.Join(keys, ", ")
}

// sortRows makes the relation `sorted`, whose rowid is a row's place in the order.
func (e *Encoder) sortRows(ctx context.Context, plan *fit.Plan) error {
	order := e.sortKeys()
	if e.limits.sliceRows > 0 {
		if err := e.sortInSlices(ctx, plan, order); !errors.Is(err, parquet.ErrUnreadable) {
			return err
		}
	}
	if !e.sorts() && len(e.layout.Partitions) == 0 {
		return e.exec(ctx, "CREATE TABLE sorted AS FROM %s", e.withIDs("loaded"))
	}
	return e.exec(ctx, "CREATE TABLE sorted AS FROM %s ORDER BY %s", e.withIDs("loaded"), order)
}

// sortInSlices sorts rows that are too wide for DuckDB to sort at once. It ranks them by their keys alone, deals them
// into files of neighbouring ranks, and sorts each of those.
func (e *Encoder) sortInSlices(ctx context.Context, plan *fit.Plan, order string) error {
	sliceOf, err := e.findSlices(ctx, order)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp(e.load.Scratch, "slices-")
	if err != nil {
		return err
	}
	var sorted []string
	for count := slices.Max(sliceOf) + 1; len(sorted) < count; {
		dealt, err := e.deal(ctx, folder, sliceOf, len(sorted), min(count-len(sorted), maxOpenFiles))
		if err != nil {
			return err
		}
		for _, slice := range dealt {
			path := filepath.Join(folder, fmt.Sprint(len(sorted), ".parquet"))
			err := e.exec(ctx, "COPY (SELECT *, %d + row_number() OVER () - 1 AS rowid FROM (FROM %s ORDER BY %s)) TO %s "+
				"(COMPRESSION lz4, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE %d)", int64(len(sorted))*e.limits.sliceRows,
				e.withIDs("("+e.converted(plan, slice)+")"), order, duck.Literal(path), e.limits.rowGroupRows)
			if err := errors.Join(err, os.Remove(slice)); err != nil {
				return err
			}
			sorted = append(sorted, path)
		}
	}
	return e.exec(ctx, "CREATE VIEW sorted AS FROM %s", fit.Scan(sorted...))
}

// findSlices returns the slice of each of the chunks' rows.
func (e *Encoder) findSlices(ctx context.Context, order string) (sliceOf []int, err error) {
	query := fmt.Sprintf("SELECT (row_number() OVER (ORDER BY %s, place) - 1) // %d FROM %s ORDER BY place",
		order, e.limits.sliceRows, e.withIDs("(SELECT *, row_number() OVER () AS place FROM loaded)"))
	err = eachRow(ctx, e.session, query, func(rows *sql.Rows) error {
		sliceOf = append(sliceOf, 0)
		return rows.Scan(&sliceOf[len(sliceOf)-1])
	})
	return sliceOf, err
}

// deal copies the rows of some neighbouring slices from the chunks, into a file each.
func (e *Encoder) deal(ctx context.Context, folder string, sliceOf []int, first, count int) ([]string, error) {
	schema := contracts.StructOf(e.load.Schema...).ReplaceVoid(contracts.Int).Fields
	paths := make([]string, count)
	writers := make([]*parquet.Writer, count)
	for i := range writers {
		writers[i] = parquet.NewWriter(parquet.Config{
			Schema: schema, Scratch: folder, GroupBytes: int(e.groupBytes()),
			Keep: func(path string, _ int64) error {
				paths[i] = path
				return nil
			},
		})
	}
	defer closeAll(writers)
	err := e.eachGroup(ctx, schema, func(file *parquet.File, group int, leaves []*parquet.Node) error {
		shares := make([]parquet.Share, count)
		for row, slice := range sliceOf[:file.Groups[group]] {
			if at := slice - first; at >= 0 && at < count {
				shares[at] = parquet.Share{Writer: writers[at], Rows: append(shares[at].Rows, uint32(row))}
			}
		}
		sliceOf = sliceOf[file.Groups[group]:]
		shares = slices.DeleteFunc(shares, func(share parquet.Share) bool { return share.Writer == nil })
		if len(shares) == 0 {
			return nil
		}
		if err := file.CopyGroup(group, leaves, shares); err != nil {
			return err
		}
		return e.keepToMemory(writers)
	})
	if err != nil {
		return nil, err
	}
	return paths, cutAll(writers)
}
