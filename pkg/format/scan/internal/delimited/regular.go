package delimited

import (
	"bytes"
	"sync"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/rfc4180"
)

// batchCells is about how many cells are split before their columns are profiled.
const batchCells = 4096

// splitterBuffers holds the splitters' buffers for reuse.
var splitterBuffers = sync.Pool{New: func() any { return new([]int32) }}

// split starts a splitter, whose buffer release gives back.
func (r *Reader) split(data []byte) (splitter *rfc4180.Splitter, release func()) {
	buffer := splitterBuffers.Get().(*[]int32)
	splitter = rfc4180.New(rfc4180.Form{Delimiter: r.Delimiter[0], CRLF: r.CRLF, Width: r.Width}, data, *buffer)
	return splitter, func() {
		*buffer = splitter.Buffer()
		splitterBuffers.Put(buffer)
	}
}

// batchRows is how many rows are split at a time: few enough for the cache, but enough to be worth a column's loop.
func (r *Reader) batchRows() int { return max(batchCells/r.Width, 64) }

// surveyRegular is the quick survey of a block that follows RFC 4180 and has only regular rows. For
// any other it returns nil.
func (r *Reader) surveyRegular(block *input.Block) *column.Survey {
	data := block.Data
	if !r.standard() || r.Sheet || r.Trailing || r.Width < 2 || len(data) == 0 ||
		bytes.HasPrefix(data, []byte(input.BOM)) {
		return nil
	}
	splitter, release := r.split(data)
	defer release()
	survey, shapes := r.newSurvey()
	var cells []rfc4180.Span
	suspects := NewRows(r.Dialect, data)
	var last tail
	subtotals := subtotalSearch{reader: r, block: block}
	for rows := splitter.Next(r.batchRows()); rows.Count > 0; rows = splitter.Next(r.batchRows()) {
		cells = rows.Column(cells[:0], 0)
		for row, first := range cells {
			start := rows.Start(row)
			survey.LongestRow = max(survey.LongestRow, rows.Start(row+1)-start+2)
			subtotals.see(data[first.Start:first.End], start)
			if r.mayBeEmptyOrHeader(data[first.Start:first.End]) {
				suspects.at = start
				if !suspects.Next() || r.classify(suspects) != regular {
					return nil
				}
			}
		}
		for i := range shapes {
			if profile := &shapes[i].Scalars; !profile.Done() {
				cells = rows.Column(cells[:0], i)
				r.profileColumn(&rows, cells, profile)
			}
		}
		for row := max(rows.Count-tailRows, 0); row < rows.Count; row++ {
			last.add(rows.Start(row))
		}
		survey.Rows += int64(rows.Count)
	}
	if !splitter.Regular() {
		return nil
	}
	survey.Plain = r.Rules.Null == ""
	survey.Multiline = survey.Plain && splitter.Multiline()
	survey.Subtotal = subtotals.found
	survey.Tail = last.rows(r.Dialect, block)
	return survey
}

// mayBeEmptyOrHeader is a quick filter: true for every first cell of an empty row or a header, false for most others.
func (r *Reader) mayBeEmptyOrHeader(first []byte) bool {
	if len(first) > 0 && first[0] == input.BOM[0] {
		return true
	}
	first = cell.Trim(first)
	return len(first) == 0 || first[0] == '\x1a' ||
		r.Proven && (r.Names[0] == "" || first[0] == r.Names[0][0] && len(first) >= len(r.Names[0]) && r.mayName(first))
}

func (r *Reader) mayName(first []byte) bool {
	return string(first) == r.Names[0] || bytes.IndexByte(first, '"') >= 0
}

func (r *Reader) profileColumn(rows *rfc4180.Rows, cells []rfc4180.Span, profile *cell.Profile) {
	for row := 0; row < len(cells) && !profile.Done(); row++ {
		if text := rows.Text(cells[row]); len(text) > 0 && !r.Rules.IsNull(text) {
			profile.Add(text, cell.Untyped, r.Rules, rows.Start(row))
		}
	}
}
