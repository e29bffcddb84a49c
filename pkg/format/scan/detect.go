package scan

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
)

// detectFormat sets src.format, and returns the file ready for that format's scanner.
func (s *scan) detectFormat(src *source, stream *input.Stream) (file content, err error) {
	file.stream = stream
	if src.format, err = binaryFormat(stream, s.Options.Format); err != nil {
		return file, err
	}
	if !src.format.isBinary() {
		stream.Decode(s.encoding)
		file.blocks = input.NewBlocks(stream)
		head, err := peekText(file.blocks)
		if err != nil {
			return file, err
		}
		if src.format, err = textFormat(src.Name, head, s.Options.Format); err != nil {
			return file, err
		}
	}
	src.decided.Format = src.format.name
	return file, nil
}

// peekText skips a byte order mark, and returns the start of the text after it.
func peekText(blocks *input.Blocks) ([]byte, error) {
	head, _, err := blocks.Peek(sniffBytes)
	head, hasBOM := bytes.CutPrefix(head, []byte(input.BOM))
	if hasBOM {
		blocks.Skip(len(input.BOM))
	}
	return head, err
}

// unreadable maps the first bytes of files that Millrace cannot read to what the user should do with them.
var unreadable = map[string]string{
	"\xd0\xcf\x11\xe0": "this is an old Excel workbook (.xls), or one with a password; " +
		"save it as .xlsx without a password",
	"\xfd7zXZ\x00":    "this file is compressed with xz; use gzip or zstd",
	"BZh91AY":         "this file is compressed with bzip2; use gzip or zstd",
	"7z\xbc\xaf":      "this is a 7-Zip archive; unpack it",
	"%PDF-":           "this is a PDF document; export the table as CSV or .xlsx",
	"Obj\x01":         "this is an Avro file; export it as Parquet or JSON Lines",
	"SQLite format 3": "this is a SQLite database; export the table as CSV",
}

// binaryFormat returns the given format if that is a binary one, and else the one whose magic starts the file. For
// text it returns the zero format.
func binaryFormat(stream *input.Stream, given string) (format, error) {
	head := string(stream.Head(16))
	found, _ := formatNamed(given)
	if !found.isBinary() {
		found, _ = findFormat(func(f format) bool { return f.isBinary() && strings.HasPrefix(head, f.magic) })
	}
	if found.isBinary() && stream.Compressed {
		return format{}, fmt.Errorf("this %s file has been compressed again; decompress it", found.name)
	}
	for _, compression := range input.Compressions {
		if strings.HasPrefix(head, compression.Magic) {
			return format{}, errors.New("this file is compressed twice; decompress it once")
		}
	}
	for magic, message := range unreadable {
		if strings.HasPrefix(head, magic) {
			return format{}, errors.New(message)
		}
	}
	return found, nil
}

var markupStart = regexp.MustCompile(`^\s*<(?i:\?xml|!doctype|html|table)`)

// textFormat returns the given format, or else the first that matches the file's extension or its start.
func textFormat(name string, head []byte, given string) (format, error) {
	head = head[:min(len(head), 4<<10)]
	if nul := bytes.Count(head, []byte{0}); nul > 2 && nul > len(head)/5 {
		return format{}, errors.New("this is not UTF-8 text: it is full of NUL bytes; " +
			"if it is UTF-16 without a byte order mark, set `encoding` to utf-16le or utf-16be")
	}
	if named, known := formatNamed(given); known {
		return named, nil
	}
	if markupStart.Match(head) {
		return format{}, errors.New("this is HTML or XML, not a table; export it as CSV, JSON or .xlsx")
	}
	extension := path.Ext(input.TrimCompressionExtensions(strings.ToLower(name)))
	found, matched := findFormat(func(f format) bool {
		return slices.Contains(f.extensions, extension) || f.start != nil && f.start.Match(head)
	})
	if !matched {
		found, _ = formatNamed(formatCSV)
	}
	return found, nil
}
