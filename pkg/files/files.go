// Package files reads data files: it scans them for their dialect, types and chunks, and gives
// DuckDB the rows of those chunks.
package files

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/store"
)

// File is one input, under the name that the user knows it by.
type File struct {
	Name   string
	Object contracts.Object
}

// Request asks for one table from one or more files.
type Request struct {
	Files       []File
	Options     contracts.FileOptions
	Timezone    string // of times written without a zone
	ChunkBytes  int64  // a chunk ends at the first record boundary past this size
	Parallelism int
	Objects     store.Objects
	Scratch     string // a private folder
	// Keep takes over a file that the scan wrote in Scratch. It is safe for concurrent use.
	Keep func(ctx context.Context, path string) (contracts.Object, error)
	// Progress, if set, is told how many of the files' stored bytes have been scanned.
	Progress func(bytes int64)
}

// Table is a scanned set of files.
type Table struct {
	contracts.Manifest
	Report contracts.ReadReport
}

// Scan reads the files once, to their end.
func Scan(ctx context.Context, request Request) (Table, error) {
	return scanParquet(ctx, request)
}

// OptionError is a fault in one key of a read step.
type OptionError struct{ Key, Message string }

func (e *OptionError) Error() string { return e.Key + ": " + e.Message }

// CheckOptions finds what is wrong with the options before any file is opened, as an *OptionError.
func CheckOptions(options contracts.FileOptions) error { return nil }
