package report

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
)

// This file has the formats that hold values of any type, and that other packages encode.

// newJSONWriter sets the options without which Spark's JSON would lose microseconds and the keys of NULLs.
func (f *File) newJSONWriter(schema contracts.Schema) (*sparkfile.Writer, error) {
	const wallClock = "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"
	options := map[string]string{
		"ignoreNullFields": "false", "timestampFormat": wallClock + "XXXXX", "timestampNTZFormat": wallClock,
	}
	if f.compressed {
		options["compression"] = "gzip"
	}
	return sparkfile.NewWriter(contracts.Storage{Format: contracts.JSONFiles, Options: options}, schema, f.timezone)
}

func (f *File) writeJSONLines(ctx context.Context, rows Rows) (Written, error) {
	writer, err := f.newJSONWriter(rows.Schema)
	if err != nil {
		return Written{}, err
	}
	inOneGroup := rows.selecting([]string{"*", "0"})
	written, err := writer.Write(ctx, rows.Session, inOneGroup, sparkfile.Output{Folder: rows.Folder})
	if err != nil {
		return Written{}, err
	}
	return Written{Path: written.Files[0].Path, Rows: written.Files[0].Rows, Notes: written.Notes}, nil
}

func (f *File) writeParquet(ctx context.Context, rows Rows) (Written, error) {
	written := Written{Path: rows.path()}
	// DuckDB holds a row group in memory, and cannot bound one by bytes while it keeps the order of the rows.
	const groupBytes, usualGroupRows = 32 << 20, 122_880
	groupRows := min(max(groupBytes/max(rows.RowBytes, 1), vector.Size), usualGroupRows)
	statement := fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE %d)",
		duck.Named(rows.Query, rows.Schema.Names()), duck.Literal(written.Path), groupRows)
	err := rows.Session.QueryRowContext(ctx, statement).Scan(&written.Rows)
	return written, duck.WithoutExcerpt(err)
}
