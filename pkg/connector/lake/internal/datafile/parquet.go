package datafile

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// Parquet is the name of the default format.
const Parquet = "parquet"

// parquetToText is about how many times as large a Parquet file's rows are as text.
const parquetToText = 5

var parquetFormat = Format{
	Name:        Parquet,
	Holds:       func(contracts.Type) bool { return true },
	MatchesName: IsParquet,
	FixDialect:  func(*contracts.FileOptions) {},
	copyOptions: "FORMAT parquet, COMPRESSION snappy",
	selectList:  parquetSelectList,
	countRows:   countParquetRows,
	subquery:    parquetSubquery,
	readBatch:   (*extraction).parquetChunks,
}

// IsParquet reports whether a file is named like a Parquet file.
func IsParquet(file string) bool { return parquetName.MatchString(path.Base(file)) }

func parquetSelectList(columns contracts.Schema) string { return parquetCasts(columns, nil) }

func parquetCasts(columns contracts.Schema, types map[string]string) string {
	terms := make([]string, len(columns))
	for i, column := range columns {
		value := positional(i)
		if to := types[column.Name]; to != "" {
			value = "CAST(" + value + " AS " + to + ")"
		}
		terms[i] = value + " AS " + duck.Ident(column.Name)
	}
	return strings.Join(terms, ", ")
}

// ParquetWith is Parquet in which some columns are stored in a type that Spark lacks. The map has DuckDB's types
// by the columns' names.
func ParquetWith(types map[string]string) Format {
	format := parquetFormat
	format.casts = len(types) > 0
	format.selectList = func(columns contracts.Schema) string { return parquetCasts(columns, types) }
	return format
}

func parquetSubquery(
	ctx context.Context, session *duck.Session, path string, _ int64, columns contracts.Schema,
) (string, error) {
	return selectByName(ctx, session, fit.Scan(path), columns)
}

// parquetChunks leaves a large file where it lies, and merges small ones.
func (x *extraction) parquetChunks(ctx context.Context, batch []ListedFile) (chunks []contracts.Chunk, err error) {
	for _, file := range batch {
		found, err := x.fileChunks(ctx, file)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, found...)
	}
	return x.mergeSmall(ctx, chunks)
}

// mergeSmall makes one chunk of those of a batch's Parquet files.
func (x *extraction) mergeSmall(ctx context.Context, chunks []contracts.Chunk) ([]contracts.Chunk, error) {
	if len(chunks) <= 1 {
		return chunks, nil
	}
	return x.merge(ctx, chunks, func(scratch string) (scan.Relation, error) {
		return scan.Open(ctx, x.request.Objects, x.schema, chunks, scratch)
	})
}

// fileChunks makes a file's rows readable in the table's types. A file needs opening only if it may have other columns.
func (x *extraction) fileChunks(ctx context.Context, file ListedFile) ([]contracts.Chunk, error) {
	constants := x.constants(file)
	if WrittenAtPath(file.Name) && x.Defined && !x.Mixed {
		rows, _ := RowsInName(file.Name)
		chunk := contracts.Chunk{Object: file.Object, Rows: rows, Constants: constants}
		return []contracts.Chunk{chunk}, x.request.Objects.Check(ctx, file.Object)
	}
	scanning := scanRequest(x.request, []ListedFile{file}, contracts.FileOptions{Format: Parquet})
	scanning.Durations = &x.durations
	table, err := scan.Scan(ctx, scanning)
	if err != nil && x.request.Read.Schema != "" { // the fault may lie in a column that the schema leaves out
		scanning.Options.Schema = x.Options.Schema
		table, err = scan.Scan(ctx, scanning)
		scanning.Options.Schema = ""
	}
	if err != nil {
		return nil, err
	}
	if err := x.checkOwnValues(ctx, file, table); err != nil {
		return nil, err
	}
	if added := Without(Without(table.Schema, x.stored), x.Partitions); len(added) > 0 && x.request.Read.Schema == "" {
		return nil, fmt.Errorf("%s has columns that other files of the table lack; name those you want, as in `schema: %q`",
			file.Name, slices.Concat(x.stored, added).DDL())
	}
	for _, column := range Without(x.stored, x.Partitions) {
		if at := table.Schema.Index(column.Name); at < 0 {
			constants[column.Name] = nil
		} else if !table.Schema[at].Type.Equal(column.Type) && x.schema.Index(column.Name) >= 0 {
			scanning.Options.Schema = x.Options.Schema
		}
	}
	if scanning.Options.Schema != "" {
		table, err = scan.Scan(ctx, scanning)
	}
	for i := range table.Chunks {
		table.Chunks[i].Constants = constants
	}
	return table.Chunks, err
}
