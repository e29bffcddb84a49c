package datafile

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// Merge copies the rows of small Parquet chunks into one, since each chunk costs a task.
func Merge(ctx context.Context, request connector.Request, small contracts.Manifest) ([]contracts.Chunk, error) {
	x := extraction{request: request}
	return x.merge(ctx, small.Chunks, func(scratch string) (scan.Relation, error) {
		return scan.Open(ctx, request.Objects, small.Schema, small.Chunks, scratch)
	})
}

// ParquetTextBytes estimates the size as text of the rows in so many bytes of Parquet.
func ParquetTextBytes(stored int64) int64 { return stored * parquetToText }
