package datafile

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strconv"
)

var (
	ownName  = regexp.MustCompile(`^part-\d+-[0-9a-f]{16}-(\d{1,18})rows\.(parquet|csv|jsonl)$`)
	textName = regexp.MustCompile(`(?i)\.(csv|tsv|json|jsonl|ndjson)(\.(gz|bz2|zst|xz))?$`)
	// Hive and Trino give their files no extension.
	parquetName = regexp.MustCompile(`(?i)\.(parquet|parq|pq)$|^(\d+_\d+|part-)[^.]*$`)
	otherName   = regexp.MustCompile(`(?i)\.(orc|avro)$`)
)

// FileName names a new data file. The name holds the file's row count, so that neither replacing nor planning has to
// open it.
func FileName(load string, index int, rows int64, format Format) string {
	tag := sha256.Sum256([]byte(load))
	return fmt.Sprintf("part-%05d-%x-%drows.%s", index, tag[:8], rows, format.Name)
}

// RowsInName reads the row count from the name of a file that Millrace wrote.
func RowsInName(file string) (rows int64, own bool) {
	match := ownName.FindStringSubmatch(path.Base(file))
	if match == nil {
		return 0, false
	}
	rows, _ = strconv.ParseInt(match[1], 10, 64)
	return rows, true
}

// IsOwnCSV reports whether a file is named like the CSV files that Millrace writes.
func IsOwnCSV(file string) bool {
	_, own := RowsInName(file)
	return own && csvFormat.MatchesName(file)
}

// LooksLikeData reports whether a file is named like the data of a table of any format.
func LooksLikeData(file string) bool {
	name := path.Base(file)
	return parquetName.MatchString(name) || textName.MatchString(name) || otherName.MatchString(name)
}
