package datafile

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"os"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// A rowCounter returns the number of rows in each of some files that COPY has just written, by path.
type rowCounter func(ctx context.Context, session *duck.Session, paths []string) (map[string]int64, error)

func countParquetRows(ctx context.Context, session *duck.Session, paths []string) (map[string]int64, error) {
	counts := map[string]int64{}
	query := "SELECT file_name, num_rows FROM parquet_file_metadata(" + duck.Files(paths...) + ")"
	err := eachRow(ctx, session, query, func(rows *sql.Rows) error {
		var path string
		var count int64
		err := rows.Scan(&path, &count)
		counts[path] = count
		return err
	})
	return counts, err
}

// lineCounter counts the lines of a text that is written to it.
type lineCounter struct {
	// hasQuotes says that a line break between double quotes is part of a value.
	hasQuotes bool
	inQuotes  bool
	lines     int64
}

func (c *lineCounter) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if c.hasQuotes && bytes.Count(line, []byte{'"'})%2 == 1 {
			c.inQuotes = !c.inQuotes
		}
		if !c.inQuotes && line[len(line)-1] == '\n' {
			c.lines++
		}
	}
	return len(text), nil
}

// countTextRows returns a rowCounter that counts each file's lines with a copy of start.
func countTextRows(start lineCounter) rowCounter {
	return func(ctx context.Context, _ *duck.Session, paths []string) (map[string]int64, error) {
		counts := map[string]int64{}
		for _, path := range paths {
			file, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			counter := start
			_, err = io.Copy(&counter, file)
			if err := errors.Join(err, file.Close(), context.Cause(ctx)); err != nil {
				return nil, err
			}
			counts[path] = counter.lines
		}
		return counts, nil
	}
}
