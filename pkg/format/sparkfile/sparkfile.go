// Package sparkfile reads and writes text files with Spark's meaning: its formats csv, json and text, and Hive's
// delimited text. Package scan, in contrast, detects a file's form and refuses by rules of its own.
//
// Where Spark turns a malformed value into NULL or drops a row, so does this package, and it counts them in its notes.
package sparkfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile/internal/hivetext"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile/internal/options"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

const (
	// InferPartitionsSetting is the option that, if false, makes strings of the partition columns that are discovered.
	InferPartitionsSetting = options.InferPartitionsSetting
	// ExactOption is the option and the setting that, if false, lets a write garble or lose rows where Spark's does.
	ExactOption = options.ExactOption
)

// Rebases reports whether Parquet files that do not show their calendar are not to be taken for Gregorian.
func Rebases(storage contracts.Storage) bool {
	parsed, err := options.Parse(storage)
	return err == nil && parsed.Rebases
}

// Check refuses an option that is unknown or not followed, by name. It knows Parquet's too.
func Check(storage contracts.Storage) error {
	_, err := options.Parse(storage)
	return err
}

// IsOption reports whether a format has an option of that name, or follows a setting of that name.
func IsOption(format contracts.StorageFormat, name string) bool {
	return slices.ContainsFunc(options.Tables[format], func(option options.Option) bool {
		return slices.Contains(option.Names, name)
	})
}

// Option finds an option's value by its name, in any case.
func Option(given map[string]string, name string) (value string, found bool) {
	return options.Lookup(given, name)
}

// CheckColumns refuses columns that the files of a format cannot hold. Partition columns are not among them.
func CheckColumns(storage contracts.Storage, columns contracts.Schema) error {
	if storage.Format == contracts.TextFiles && len(columns) != 1 {
		return fmt.Errorf("the format text has one column, and not %d; join them with concat_ws", len(columns))
	}
	for _, column := range columns {
		if storage.IsOpenCSV() && column.Type.Kind != contracts.String {
			return fmt.Errorf("OpenCSVSerde holds only strings, and the column %s is %s; cast it to STRING",
				contracts.QuoteName(column.Name), column.Type)
		}
		if !column.Type.Storable() || !holds(storage.Format, column.Type) {
			return fmt.Errorf("[UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE] the format %s cannot hold the column %s, "+
				"which is %s; cast it, or use another format", storage.Format, contracts.QuoteName(column.Name), column.Type)
		}
	}
	return nil
}

func holds(format contracts.StorageFormat, t contracts.Type) bool {
	switch format {
	case contracts.TextFiles:
		return t.Kind == contracts.String
	case contracts.CSVFiles:
		return !isNested(t) && t.Kind != contracts.Void
	case contracts.HiveTextFiles:
		return hivetext.Levels(t) < hivetext.MaxLevels && !contains(t, func(part contracts.Type) bool {
			return part.Kind == contracts.TimestampNTZ || part.Key != nil && isNested(*part.Key)
		})
	default:
		return true
	}
}

func isNested(t contracts.Type) bool { return t.Elem != nil || t.Kind == contracts.Struct }

// contains reports whether a type or any within it matches.
func contains(t contracts.Type, matches func(contracts.Type) bool) bool {
	return matches(t) || t.Key != nil && contains(*t.Key, matches) || t.Elem != nil && contains(*t.Elem, matches) ||
		slices.ContainsFunc(t.Fields, func(field contracts.Column) bool { return contains(field.Type, matches) })
}

// File is one input.
type File struct {
	// Name is what messages call it. Its extension says whether it is compressed.
	Name   string
	Object contracts.Object
	// Constants are the values of columns that come from outside the file, such as partition columns. Each has text
	// that Spark casts to its type, with timestamps in UTC unless they name a zone, or nil for NULL.
	Constants map[string]*string
}

// Request names files, and says how they may be worked on.
type Request struct {
	Files    []File
	Storage  contracts.Storage
	Timezone string // of the session
	// ChunkBytes is about how much text a chunk's rows make, or 0 for the default.
	ChunkBytes  int64
	Parallelism int
	// Limit, unless 0, ends a read soon after that many rows.
	Limit int64
	// Convert asks for chunks of Parquet, also of files that could stay where they lie.
	Convert bool
	Objects objectstore.Objects
	Scratch string // a private folder
	// Keep takes over a file that was written in Scratch. Infer may be given none.
	Keep func(ctx context.Context, path string) (contracts.Object, error)
	// Progress, if set, is told how many of the files' stored bytes have been read.
	Progress func(bytes int64)
}
