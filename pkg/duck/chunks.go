package duck

import (
	"fmt"
	"iter"
	"strings"
)

// Compression is the codec of a Parquet chunk that DuckDB writes.
type Compression string

// Both favour time over size, as a chunk is read once and soon deleted.
const (
	LZ4          Compression = "lz4"
	Uncompressed Compression = "uncompressed"
)

// CopyToChunk is the statement that saves a query's rows as a Parquet chunk, and counts them.
func CopyToChunk(query, path string, compression Compression) string {
	return fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, WRITE_BLOOM_FILTER false, COMPRESSION %s)",
		query, Literal(path), compression)
}

// Named gives the query's columns these names.
func Named(query string, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Ident(name)
	}
	return "SELECT * FROM (" + query + "\n) AS named(" + strings.Join(quoted, ", ") + ")"
}

// resultTable cannot be a step's name. Its columns are numbered, as one named rowid would hide DuckDB's.
const resultTable = `"result to be cut"`

// HoldResult is the statement that runs a query of so many columns to its end, and counts its rows. The
// session keeps them for ResultPieces, on disk where memory cannot take them.
func HoldResult(query string, width int) string {
	columns := make([]string, width)
	for i := range columns {
		columns[i] = fmt.Sprintf("#%d AS c%[1]d", i+1)
	}
	return fmt.Sprintf("CREATE OR REPLACE TEMP TABLE %s AS SELECT %s FROM (%s\n)",
		resultTable, strings.Join(columns, ", "), query)
}

// ResultPieces cuts the held result, in order, into queries of step rows. Each comes with its count.
func ResultPieces(rows, step int64) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for from := int64(0); from < rows; from += step {
			query := fmt.Sprintf("SELECT * FROM %s WHERE rowid >= %d AND rowid < %d", resultTable, from, from+step)
			if !yield(query, min(step, rows-from)) {
				return
			}
		}
	}
}
