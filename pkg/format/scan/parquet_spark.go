package scan

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/parquetfile"
)

// InferSparkParquet returns the columns of the request's Parquet files, merged as Spark's mergeSchema does.
func InferSparkParquet(ctx context.Context, request Request) (schema contracts.Schema, err error) {
	err = eachParquet(ctx, request, request.Files, func(session *duck.Session, _ int, path, _ string) error {
		footer, err := parquetfile.Describe(ctx, session, path, nil)
		if err != nil {
			return err
		}
		if err := footer.CheckInferred(ctx, session, path); err != nil {
			return err
		}
		schema, err = parquetfile.MergeAsSpark(schema, footer.Schema)
		return err
	})
	return schema, err
}

// CheckCalendar refuses the request's Parquet files if Spark has stored a value of the columns in its legacy calendar.
func CheckCalendar(ctx context.Context, request Request, columns contracts.Schema) error {
	return eachParquet(ctx, request, request.Files, func(session *duck.Session, _ int, path, _ string) error {
		_, err := parquetfile.Describe(ctx, session, path, columns)
		return err
	})
}

// SparkColumns are the columns to read from a table's Parquet files.
type SparkColumns struct {
	Needed contracts.Schema
	// Absent returns the constant, as in contracts.Chunk, for a column that a file lacks.
	Absent func(column contracts.Column) (*string, error)
	// Rebases says that a file which does not show its calendar is not to be taken for Gregorian.
	Rebases bool
}

// SparkParquet returns a chunk for each of the request's files, which may have no rows. It matches columns and fields
// by name, and converts only what Spark's reader does. A file that needs no conversion is its own chunk.
func SparkParquet(ctx context.Context, request Request, columns SparkColumns) ([]contracts.Chunk, error) {
	chunks := make([]contracts.Chunk, len(request.Files))
	wanted := append(contracts.Schema{}, columns.Needed...) // Nil would stand for all columns.
	err := eachParquet(ctx, request, request.Files, func(session *duck.Session, i int, path, scratch string) error {
		footer, err := parquetfile.Describe(ctx, session, path, wanted)
		if err == nil && columns.Rebases {
			err = footer.RefuseUnknownCalendar(ctx, session, path)
		}
		if err != nil {
			return err
		}
		chunk := &chunks[i]
		*chunk = contracts.Chunk{Object: request.Files[i].Object, Rows: footer.Rows, Constants: map[string]*string{}}
		var present contracts.Schema
		for _, column := range wanted {
			if footer.Schema.Index(column.Name) >= 0 {
				present = append(present, column)
			} else if chunk.Constants[column.Name], err = columns.Absent(column); err != nil {
				return err
			}
		}
		if footer.Rows == 0 || footer.HasAsIs(present) {
			return nil
		}
		query, err := footer.SelectAsSpark(path, present)
		if err != nil {
			return err
		}
		converted := fmt.Sprintf("%s/%d.parquet", scratch, i)
		if _, err := session.ExecContext(ctx, duck.CopyToChunk(query, converted, duck.LZ4)); err != nil {
			return duck.WithoutExcerpt(err)
		}
		chunk.Object, err = keepFrom(ctx, request, converted)
		return err
	})
	return chunks, err
}
