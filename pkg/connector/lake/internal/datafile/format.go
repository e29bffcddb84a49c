// Package datafile writes and reads the files that hold a lake table's rows. All table formats share it. It knows
// nothing of where a file lies, or of how it becomes part of a table.
package datafile

import (
	"context"
	"path"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
)

// Format is a format of data files, with all that the lake does differently for it.
type Format struct {
	// Name is the value of `format` in a job, and the files' extension.
	Name string
	// Text says that a file spells its values as text, and records neither their types nor its number of rows.
	Text bool
	// ByPosition says that other programs match a file's columns with the table's by position, not by name.
	ByPosition bool
	// DatesCannotWiden says that a stored date would be misread if its column became a timestamp.
	DatesCannotWiden bool
	// Holds reports whether a file can hold every value of a type.
	Holds func(contracts.Type) bool
	// MatchesName reports whether a file is named like one of this format.
	MatchesName func(file string) bool
	// FixDialect sets the options for reading the files that Millrace writes, so that nothing is left to detection.
	FixDialect func(*contracts.FileOptions)

	// copyOptions are those of DuckDB's COPY.
	copyOptions string
	// selectList gives what COPY writes of a row whose columns are named by position.
	selectList func(columns contracts.Schema) string
	countRows  rowCounter
	// checkRows, if set, refuses rows of the view `loaded` that would not read back.
	checkRows func(ctx context.Context, session *duck.Session, columns contracts.Schema) error
	// subquery reads one stored file, and names its columns by position.
	subquery func(
		ctx context.Context, session *duck.Session, path string, size int64, columns contracts.Schema,
	) (string, error)
	// readBatch, if set, makes chunks of files whose exact form is known. Other files go through package scan.
	readBatch func(x *extraction, ctx context.Context, batch []ListedFile) ([]contracts.Chunk, error)

	// casts says that selectList changes types, which only DuckDB can do.
	casts bool

	// sparkEnding is set by SparkFormat, and ends the names of its files.
	sparkEnding string
	// sparkWriter, if set, writes the files in place of COPY.
	sparkWriter *sparkfile.Writer
}

var formats = []Format{parquetFormat, csvFormat, jsonlFormat}

// FormatNamed returns the format with that name, and whether there is one.
func FormatNamed(name string) (Format, bool) {
	for _, format := range formats {
		if format.Name == name {
			return format, true
		}
	}
	return Format{}, false
}

// FormatNames lists the names of all formats.
func FormatNames() []string {
	names := make([]string, len(formats))
	for i, format := range formats {
		names[i] = format.Name
	}
	return names
}

func hasExtension(extension string) func(file string) bool {
	return func(file string) bool { return path.Ext(file) == extension }
}
