package datafile

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
)

// parquetCodecs has DuckDB's name for each of Spark's codecs, and what it adds to a file's extension.
var parquetCodecs = map[string]struct{ name, extension string }{
	"none": {"uncompressed", ""}, "uncompressed": {"uncompressed", ""},
	"snappy": {"snappy", ".snappy"}, "gzip": {"gzip", ".gz"}, "zstd": {"zstd", ".zstd"},
	"lz4": {"lz4_raw", ".lz4raw"}, "lz4_raw": {"lz4_raw", ".lz4raw"},
}

// SparkFormat returns the format of files that hold the columns as Spark would write them. codec is for Parquet whose
// options name none, and may be "".
func SparkFormat(storage contracts.Storage, columns contracts.Schema, codec, timezone string) (Format, error) {
	if storage.Format != contracts.ParquetFiles {
		writer, err := sparkfile.NewWriter(storage, columns, timezone)
		if err != nil {
			return Format{}, err
		}
		return Format{Text: true, sparkWriter: writer, sparkEnding: digestOf(columns) + writer.Extension()}, nil
	}
	first, _ := sparkfile.Option(storage.Options, "compression")
	second, _ := sparkfile.Option(storage.Options, "parquet.compression")
	codec = cmp.Or(first, second, codec, "snappy")
	chosen, known := parquetCodecs[strings.ToLower(codec)]
	if !known {
		return Format{}, fmt.Errorf("[CODEC_NOT_AVAILABLE] Millrace does not write Parquet with the codec %q; "+
			"choose from snappy, gzip, zstd, lz4 and none", codec)
	}
	format := parquetFormat
	format.copyOptions = "FORMAT parquet, COMPRESSION " + chosen.name
	format.sparkEnding = digestOf(columns) + chosen.extension + ".parquet"
	return format, nil
}

// rowLimit is the most rows that a statement allows in a file. It is 0 if the load cannot exceed that.
func (e *Encoder) rowLimit() int64 {
	if e.load.Write.Insert == nil {
		return 0
	}
	limit, _ := strconv.ParseInt(e.load.Write.Insert.Settings[sparkfile.MaxRecordsSetting], 10, 64) // It is 0 if unset.
	if limit < 0 || limit >= connector.Rows(e.parts) {
		return 0
	}
	return limit
}

// writeSparkText saves the rows of a FROM clause that has the columns by position, and the id of each row's partition.
func (e *Encoder) writeSparkText(ctx context.Context, from string) ([]File, error) {
	columns := make([]string, len(e.layout.Columns))
	for i := range columns {
		columns[i] = positional(i)
	}
	query := "SELECT " + strings.Join(columns, ", ") + ", id FROM " + from
	if e.sorts() {
		query += " ORDER BY " + e.sortKeys()
	}
	output := sparkfile.Output{Folder: e.output, FileBytes: e.fileBytes, FileRows: e.rowLimit()}
	written, err := e.format.sparkWriter.Write(ctx, e.session, query, output)
	e.Notes = written.Notes
	files := make([]File, len(written.Files))
	for i, file := range written.Files {
		files[i] = File{Path: file.Path, Rows: file.Rows}
		if len(e.partitions) > 0 {
			files[i].Partition = e.partitions[file.Group].folder
		}
	}
	return files, err
}
