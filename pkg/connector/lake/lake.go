// Package lake writes and reads tables that are folders of files, partitioned as Hive does it.
// NewSink is the writer and NewSource the reader.
package lake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
)

// The formats of a table's files. Each is also their extension.
const (
	parquet = "parquet"
	csv     = "csv"
	jsonl   = "jsonl"
)

// Millrace's own names. Spark and Hive pass over names that start with an underscore.
const (
	definitionFile = "_millrace.table"      // in a table that Millrace created
	publishingFile = "_millrace.publishing" // in a table while part of a write shows
	stagingPrefix  = "_millrace-staging-"   // at the top of the connection, outside every table
)

// The longest names that file systems and S3 take, less room for a file's name and a connection's prefix.
const (
	maxNameBytes   = 255
	maxFolderBytes = 800
)

// CheckWrite finds what is wrong with a write step before any file is opened, and the key that it is in.
func CheckWrite(write contracts.Write) (key string, err error) {
	if _, err := tableFolder(write.Path); err != nil {
		return "path", err
	}
	if !slices.Contains([]string{"", parquet, csv, jsonl}, write.Format) {
		return "format", fmt.Errorf("a lake table cannot have the format %q; choose from parquet, csv, jsonl", write.Format)
	}
	if write.Mode == contracts.Upsert {
		return "mode", errors.New("a lake table cannot be upserted, as its files never change; use `overwrite_partitions`, or write to ClickHouse or the warehouse")
	}
	if len(write.Key) > 0 {
		return "key", errors.New("a lake table has no `key`; remove it, and use a `check` with `unique`")
	}
	if write.Mode == contracts.OverwritePartitions && len(write.PartitionBy) == 0 {
		return "mode", errors.New("`overwrite_partitions` needs `partition_by`, equal to the table's own")
	}
	for i, name := range write.PartitionBy {
		if slices.ContainsFunc(write.PartitionBy[:i], func(earlier string) bool { return strings.EqualFold(earlier, name) }) {
			return "partition_by", fmt.Errorf("`partition_by` names %q twice", name)
		}
		if name == "" || strings.HasPrefix(name, ".") {
			return "partition_by", fmt.Errorf("readers would pass over folders named after the column %q; rename it", name)
		}
	}
	return "", nil
}

// tableFolder is the key of a table's folder, ending in a slash.
func tableFolder(written string) (string, error) {
	names := strings.Split(written, "/")
	folder := path.Clean(written)
	var reason string
	switch {
	case folder == "." || folder == "/":
		reason = "is the whole connection; name a folder in it"
	case slices.Contains(names, "..") || !fs.ValidPath(folder) || strings.Contains(written, "://"):
		reason = "leads out of the connection; name a folder in it, with no `..` and no leading slash"
	case strings.Contains(folder, "="):
		reason = "names a partition; name the table's folder, and the columns in `partition_by`"
	case strings.ContainsAny(folder, `*?\`) || strings.ContainsFunc(folder, unicode.IsControl):
		reason = "has a wildcard, a backslash or a control character; name one folder"
	case strings.Contains("/"+folder, "/_millrace"):
		reason = "has a name that Millrace keeps for itself; choose another"
	case len(folder) > maxFolderBytes || slices.ContainsFunc(names, func(name string) bool { return len(name) > maxNameBytes }):
		reason = fmt.Sprintf("is longer than %d bytes, or %d in one name; shorten it", maxFolderBytes, maxNameBytes)
	default:
		return folder + "/", nil
	}
	return "", fmt.Errorf("the path %.200q %s", written, reason)
}

// storeCalls is how many calls to a store are in flight at once.
const storeCalls = 8

// each calls visit for 0 to count-1, some at once, and stops at the first error.
func each(ctx context.Context, count, atOnce int, visit func(ctx context.Context, i int) error) error {
	calls := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError().WithMaxGoroutines(max(atOnce, 1))
	for i := range count {
		calls.Go(func(ctx context.Context) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return visit(ctx, i)
		})
	}
	return calls.Wait()
}
