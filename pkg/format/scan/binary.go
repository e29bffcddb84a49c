package scan

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// headBytes is how much of a file shows what kind it is.
const headBytes = 4 << 10

const (
	exportIt   = "export the table as Parquet, CSV or JSON Lines"
	unpackIt   = "unpack it"
	recompress = "decompress it, or use gzip, zstd, bzip2 or xz"
)

// unreadable lists the marks of files that Millrace cannot read, and what the user should do with them.
var unreadable = []struct {
	offset       int
	magic        string
	what, remedy string
}{
	{0, "\xd0\xcf\x11\xe0", "an old Excel workbook (.xls), or has a password", "save it as .xlsx without a password"},
	{257, "ustar\x00", "a tar archive", unpackIt},
	{257, "ustar  \x00", "a tar archive", unpackIt},
	{0, "7z\xbc\xaf", "a 7-Zip archive", unpackIt},
	{0, "Rar!\x1a", "a RAR archive", unpackIt},
	{0, "PK\x05\x06", "an empty zip archive", "copy it again"},
	{0, "\x04\x22\x4d\x18", "a file compressed with LZ4", recompress},
	{0, "\xff\x06\x00\x00sNaPpY", "a file compressed with Snappy", recompress},
	{0, "\x1f\x9d", "a file compressed with compress (.Z)", recompress},
	{0, "%PDF-", "a PDF document", "export the table as CSV or .xlsx"},
	{0, "Obj\x01", "an Avro file", exportIt},
	{0, "ARROW1\x00", "an Arrow or Feather file", exportIt},
	{0, "SEQ\x06", "a Hadoop sequence file", exportIt},
	{0, "\x89HDF", "an HDF5 file", exportIt},
	{0, "SQLite format 3", "a SQLite database", exportIt},
}

// refuseUnreadable names a file that no option would make a table of.
func refuseUnreadable(head []byte) error {
	for _, kind := range unreadable {
		if bytes.HasPrefix(head[min(kind.offset, len(head)):], []byte(kind.magic)) {
			return errors.New("this is " + kind.what + "; " + kind.remedy)
		}
	}
	if bytes.HasPrefix(head, []byte("ORC")) && isBinary(head) { // text may start with ORCID
		return errors.New("this is an ORC file; " + exportIt)
	}
	return nil
}

// refuseBinary judges the start of a file after it has been decoded.
func refuseBinary(head []byte) error {
	var nul [2]int // at even and odd positions
	for i, c := range head {
		if c == 0 {
			nul[i%2]++
		}
	}
	switch all := nul[0] + nul[1]; {
	case all > 2 && all > len(head)/5 && 10*min(nul[0], nul[1]) < all:
		return errors.New("this is not UTF-8 text: every other byte is NUL; " +
			"if it is UTF-16 without a byte order mark, set `encoding` to utf-16le or utf-16be")
	case all > 2 && all > len(head)/5, !utf8.Valid(head[:max(len(head)-utf8.UTFMax, 0)]) && isBinary(head):
		return errors.New("this is binary data in a format that Millrace does not read, or UTF-32; " + exportIt)
	default:
		return nil
	}
}

// isBinary reports more control characters than any text has. Some serve as delimiters, or switch a character set.
func isBinary(head []byte) bool {
	controls := 0
	for _, c := range head {
		if c == 0 || c > 3 && c < '\t' || c > '\r' && c < '\x1a' {
			controls++
		}
	}
	return controls > 2 && controls > len(head)/50
}
