package column

import (
	"bytes"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
)

// Reader reads the blocks of one file. Survey and Rewrite may run for several blocks at once, and agree
// on which rows are malformed.
type Reader interface {
	Cut(data []byte, atEnd bool) (skip, length int, err error)
	Survey(block *input.Block) (*Survey, error)
	Rewrite(block *input.Block, out *Output) error
}

// Survey is what a block holds.
type Survey struct {
	Columns Fields
	Rows    int64
	Bad     int64
	// FirstBad is the first of the malformed rows.
	FirstBad contracts.Reject
	// Plain says that DuckDB splits the block into the same rows and cells.
	Plain      bool
	Multiline  bool
	LongestRow int
	// Rows that were passed over.
	EmptyRows, RepeatedHeaders int64
	// Tail is the last rows of delimited text that are not blank, at most TailRows.
	Tail []Row
	// Subtotal is the first row of delimited text that may hold the sums of those above it.
	Subtotal *Row
}

// TailRows is how many rows at the end of a file may be found to be totals or notes.
const TailRows = 16

// Row is a row as it is written, and where.
type Row struct {
	Line, Offset int64
	Text         []byte
}

// Null stands for NULL in rewritten text. There cells are separated by commas, and text and nested values
// (as JSON) are always in quotes.
const Null = `\N`

// Rows are rewritten rows.
type Rows struct {
	Data       []byte
	Count      int64
	LongestRow int
}

// Output takes a block's rows.
type Output struct {
	Target
	Rows
	Rejects []contracts.Reject
	// Spill takes the rows so far once they are large, which happens when many missing columns are filled with NULL.
	Spill func(Rows) error
	// Err is the first error of Spill.
	Err error
}

const spillBytes = 4 << 20

// Target is the table that a file's rows go to.
type Target struct {
	Schema contracts.Schema
	Plans  []*Plan
	// Names are the file's columns as surveyed, and Places their positions in the table, or -1.
	Names  []string
	Places []int
	// Suffix ends each row.
	Suffix []byte
	// Strict says that the first bad row ends the scan.
	Strict bool
}

// EndRow closes the row that began at start, whose cells each end in a comma.
func (o *Output) EndRow(start int) {
	o.Data = append(o.Data[:len(o.Data)-1], o.Suffix...)
	o.LongestRow = max(o.LongestRow, len(o.Data)-start)
	o.Count++
	if len(o.Data) > spillBytes {
		o.Err = o.Spill(o.Rows)
		o.Rows = Rows{Data: o.Data[:0]}
	}
}

// Stopped reports whether further rows are of no use.
func (o *Output) Stopped() bool { return o.Err != nil || o.Strict && len(o.Rejects) > 0 }

// AppendQuoted writes text as a rewritten cell.
func AppendQuoted(out, text []byte) []byte {
	out = append(out, '"')
	for {
		at := bytes.IndexByte(text, '"')
		if at < 0 {
			return append(append(out, text...), '"')
		}
		out = append(append(out, text[:at+1]...), '"')
		text = text[at+1:]
	}
}

// Excerpt shortens a value for a message.
func Excerpt(value []byte) string {
	const most = 200
	if len(value) <= most {
		return string(value)
	}
	return strings.ToValidUTF8(string(value[:most]), "") + "…"
}
