package column

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// Target is the table that rows go to.
type Target struct {
	Schema contracts.Schema
	Plans  []*Plan
	// Strict says that the first bad row ends the conversion.
	Strict bool
}

// Output takes a block's rows.
type Output struct {
	Target
	// Batch has a field for each plan, and may have one more for the file's name.
	*parquet.Batch
	File []byte
	// Places are the positions in the table of the columns of the block's survey, or -1.
	Places  []int
	Rejects []contracts.Reject
	// Spill takes the rows so far once they are many, which happens when many missing columns are filled with NULL.
	Spill func(*parquet.Batch) error
	// Err is the first error of Spill.
	Err error
}

const spillCells = 1 << 20

// RoomAfter is how many more cells an empty output takes beside those of so many rows, without being spilled.
func (o *Output) RoomAfter(rows int) int { return spillCells - rows*o.Leaves() }

// EndRows ends so many rows, after each plan's field has been given their values.
func (o *Output) EndRows(count int) {
	if len(o.Fields) > len(o.Plans) {
		for range count {
			o.Fields[len(o.Plans)].Text(0, o.File)
		}
	}
	o.Batch.EndRows(count)
}

// EndRow ends one row, and spills the batch if it is full.
func (o *Output) EndRow() {
	o.EndRows(1)
	if o.Cells() > spillCells {
		o.Err = o.Spill(o.Batch)
		o.Reset()
	}
}

// Reject sets aside the row that has been begun.
func (o *Output) Reject(reject contracts.Reject) {
	o.DropRow()
	o.Rejects = append(o.Rejects, reject)
}

// Stopped reports whether further rows are of no use.
func (o *Output) Stopped() bool { return o.Err != nil || o.Strict && len(o.Rejects) > 0 }

// Excerpt shortens a value for a message.
func Excerpt(value []byte) string {
	const most = 200
	if len(value) <= most {
		return string(value)
	}
	return strings.ToValidUTF8(string(value[:most]), "") + "…"
}
