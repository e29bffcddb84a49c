// Package report writes rows as one file for people or for other programs: delimited text, JSON Lines, Parquet or a
// workbook. A value arrives exactly, or the write fails. The rows keep their order, and are never all in memory.
package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/java/javatime"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// format is a kind of file, which a name's extension chooses.
type format struct {
	extension string
	// keys are the options that apply.
	keys []string
	// compressible says that the name may end in .gz too.
	compressible bool
	// flat says that a value must fit a cell, and so cannot be nested or binary.
	flat  bool
	write func(f *File, ctx context.Context, rows Rows) (Written, error)
}

var delimitedKeys = []string{
	"header", "delimiter", "quote", "null_value", "encoding", "bom", "line_ending", "decimal_mark", "date_format",
	"timestamp_format", "escape_formulas",
}

var formats = []format{
	{extension: ".csv", keys: delimitedKeys, compressible: true, flat: true, write: (*File).writeDelimited},
	{extension: ".tsv", keys: delimitedKeys, compressible: true, flat: true, write: (*File).writeDelimited},
	{extension: ".jsonl", compressible: true, write: (*File).writeJSONLines},
	{extension: ".parquet", write: (*File).writeParquet},
	{extension: workbookExtension, keys: []string{"sheet", "header"}, flat: true, write: (*File).writeWorkbook},
}

func formatOf(name string) (_ format, compressed, found bool) {
	plain, compressed := strings.CutSuffix(strings.ToLower(name), ".gz")
	for _, format := range formats {
		if path.Ext(plain) == format.extension && (format.compressible || !compressed) {
			return format, compressed, true
		}
	}
	return format{}, false, false
}

// FormatOf returns the format that a file's name asks for, such as csv, or "" if it asks for none.
func FormatOf(name string) string {
	format, _, _ := formatOf(name)
	return strings.TrimPrefix(format.extension, ".")
}

// File is how one file is to be written.
type File struct {
	format     format
	compressed bool
	header     bool
	sheet      string
	dialect    dialect
	timezone   string
	zone       javatime.Zone
}

// New checks a file's name and options. timezone is that of the clock on which timestamps are written. A fault in
// either is a *scan.OptionError.
func New(name string, options contracts.ReportOptions, timezone string) (f *File, err error) {
	format, compressed, found := formatOf(name)
	if !found {
		return nil, optionErrorf("file", "%.200q has no extension that Millrace writes; end it in .csv, .tsv, .jsonl, "+
			".parquet or .xlsx, or in one of the first three and .gz", name)
	}
	for _, key := range KeysSet(options) {
		if !slices.Contains(format.keys, key) {
			return nil, optionErrorf(key, "it does not apply to a %s file; remove it", format.extension)
		}
	}
	f = &File{
		format: format, compressed: compressed, header: isOn(options.Header, true),
		sheet: cmp.Or(options.Sheet, "Sheet1"), timezone: cmp.Or(timezone, "UTC"),
	}
	if f.zone, err = javatime.ParseZone(f.timezone); err != nil {
		return nil, err
	}
	if err := checkSheetName(f.sheet); err != nil {
		return nil, err
	}
	f.dialect, err = parseDialect(format.extension, options, f.timezone)
	return f, err
}

func optionErrorf(key, format string, args ...any) error {
	return &scan.OptionError{Key: key, Message: fmt.Sprintf(format, args...)}
}

func isOn(option *bool, fallback bool) bool {
	if option == nil {
		return fallback
	}
	return *option
}

// CheckColumns refuses columns that the file cannot have.
func (f *File) CheckColumns(schema contracts.Schema) error {
	if f.format.extension == workbookExtension && len(schema) > maxSheetColumns {
		return fmt.Errorf("a sheet holds at most %d columns, not %d; write a .csv file", maxSheetColumns, len(schema))
	}
	if f.format.extension == ".jsonl" {
		_, err := f.newJSONWriter(schema)
		return err
	}
	for _, column := range schema {
		remedy, needsOne := flatRemedies[column.Type.Kind]
		if f.format.flat && needsOne {
			return fmt.Errorf("column %q: a %s file cannot hold the type %s; make it text with %s, "+
				"or write a .jsonl or .parquet file", column.Name, f.format.extension, column.Type, remedy)
		}
	}
	return nil
}

var flatRemedies = map[contracts.Kind]string{
	contracts.Array: "to_json()", contracts.Map: "to_json()", contracts.Struct: "to_json()",
	contracts.Binary: "hex() or base64()",
}

// CheckCount refuses more rows than the file can have.
func (f *File) CheckCount(rows int64) error {
	if f.format.extension == workbookExtension && f.sheetRows(rows) > maxSheetRows {
		return fmt.Errorf("a sheet holds at most %d rows, its header among them, and this one would have %d; "+
			"filter or aggregate the rows, or write a .csv file", maxSheetRows, f.sheetRows(rows))
	}
	return nil
}

// Rows are what a file is to hold.
type Rows struct {
	Session *duck.Session
	// Query gives the Schema's columns by position.
	Query  string
	Schema contracts.Schema
	// RowBytes is about the size of a row, or 0.
	RowBytes int64
	// Folder is an empty folder in which the session may write. The file is made there.
	Folder string
}

// Written is a finished file.
type Written struct {
	Path string
	Rows int64
	// Notes tell of values that were written in another form than the rest of their column.
	Notes []string
}

// Write makes the file, of columns and a count of rows that have passed their checks.
func (f *File) Write(ctx context.Context, rows Rows) (Written, error) {
	return f.format.write(f, ctx, rows)
}

func (r Rows) path() string { return r.Folder + "/report" }

// create has fill write the content of a new file, which it compresses if the name asks for that.
func (f *File) create(path string, fill func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if !f.compressed {
		return errors.Join(fill(file), file.Close())
	}
	compressor := gzip.NewWriter(file)
	return errors.Join(fill(compressor), compressor.Close(), file.Close())
}
