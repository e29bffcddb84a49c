package scan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
)

// source is one file, and what the survey found in it.
type source struct {
	File
	reader  column.Reader
	decided contracts.FileOptions
	// sheet is the scratch file that holds a workbook's sheet as text.
	sheet string
	// inPlace says that positions in the text are positions in the stored file.
	inPlace bool
	decoded bool
	text    contracts.TextRange // the dialect of its plain spans
	spans   []span
	names   []string // of its columns
	places  []int    // of its columns in the table, or -1
}

// span is a run of blocks that is about one chunk long.
type span struct {
	blocks     []input.Place
	length     int64
	rows       int64
	plain      bool
	multiline  bool
	longestRow int
}

var errParquet = errors.New("this is a Parquet file and those before it are not; read each format in a step of its own")

// unreadable are the first bytes of files that people take for tables.
var unreadable = map[string]string{
	"\xd0\xcf\x11\xe0": "this is an old Excel workbook (.xls), or one with a password; save it as .xlsx without a password",
	"\xfd7zXZ\x00":     "this file is compressed with xz; use gzip or zstd",
	"BZh91AY":          "this file is compressed with bzip2; use gzip or zstd",
	"7z\xbc\xaf":       "this is a 7-Zip archive; unpack it",
	"\x1f\x8b":         "this file is compressed twice; decompress it once",
	"\x28\xb5\x2f\xfd": "this file is compressed twice; decompress it once",
	"%PDF-":            "this is a PDF document; export the table as CSV or .xlsx",
	"Obj\x01":          "this is an Avro file; export it as Parquet or JSON Lines",
	"SQLite format 3":  "this is a SQLite database; export the table as CSV",
}

// binaryFormat recognises the formats that are not text, and returns "" for text.
func binaryFormat(stream *input.Stream, given string) (format string, err error) {
	head := stream.Head(16)
	switch {
	case given == formatParquet, given == formatXLSX:
		format = given
	case bytes.HasPrefix(head, []byte("PAR1\x15")):
		format = formatParquet
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		format = formatXLSX
	}
	if format != "" && stream.Compressed {
		return "", fmt.Errorf("this %s file has been compressed again; decompress it", format)
	}
	for magic, message := range unreadable {
		if bytes.HasPrefix(head, []byte(magic)) {
			return "", errors.New(message)
		}
	}
	return format, nil
}

var (
	jsonStart   = regexp.MustCompile(`^\s*(?:\[\s*)*\{\s*(?:"(?:[^"\\\n]|\\.)*"\s*:|\})`)
	markupStart = regexp.MustCompile(`^\s*<(?i:\?xml|!doctype|html|table)`)
)

// textFormat tells JSON from delimited text, by the file's name where that says, and else by its start.
func textFormat(name string, head []byte, given string) (string, error) {
	head = head[:min(len(head), 4<<10)]
	if nul := bytes.Count(head, []byte{0}); nul > 2 && nul > len(head)/5 {
		return "", errors.New("this is not UTF-8 text: it is full of NUL bytes; if it is UTF-16 without a byte order mark, set `encoding` to utf-16le or utf-16be")
	}
	if given != "" {
		return given, nil
	}
	name = strings.ToLower(name)
	for _, suffix := range []string{".gz", ".gzip", ".zst", ".zstd"} {
		name = strings.TrimSuffix(name, suffix)
	}
	switch extension := path.Ext(name); {
	case markupStart.Match(head):
		return "", errors.New("this is HTML or XML, not a table; export it as CSV, JSON or .xlsx")
	case extension == ".json", extension == ".jsonl", extension == ".ndjson", jsonStart.Match(head):
		return formatJSON, nil
	default:
		return formatCSV, nil
	}
}

// openStored reads a file's bytes, decompressed.
func (s *scan) openStored(ctx context.Context, file File) (*input.Stream, error) {
	stored, err := s.Objects.Open(ctx, file.Object, 0, file.Object.Size)
	if err != nil {
		return nil, err
	}
	return input.Open(stored)
}

// openText reads the source's text from its start.
func (s *scan) openText(ctx context.Context, src *source) (*input.Stream, error) {
	if src.sheet != "" {
		file, err := os.Open(src.sheet)
		if err != nil {
			return nil, err
		}
		return input.Open(file)
	}
	stream, err := s.openStored(ctx, src.File)
	if err == nil {
		stream.Decode(s.encoding)
	}
	return stream, err
}

func (s *scan) removeScratch() {
	for _, src := range s.sources {
		if src.sheet != "" {
			_ = os.Remove(src.sheet) // the caller removes the folder in the end
		}
	}
}
