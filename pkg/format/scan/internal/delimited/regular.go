package delimited

import (
	"bytes"
	"slices"
	"sync"

	"github.com/millrace-etl/millrace/pkg/format/internal/input"
	"github.com/millrace-etl/millrace/pkg/format/internal/rfc4180"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
)

// regularBlock is a block that follows RFC 4180, with the positions of its cells.
type regularBlock struct {
	*Reader
	text     []byte
	splitter *rfc4180.Splitter
	// These are room for the cells of one column, and for their values.
	cells  []rfc4180.Span
	values []int64
}

var idleBlocks = sync.Pool{New: func() any { return &regularBlock{splitter: &rfc4180.Splitter{}} }}

func (r *Reader) split(text []byte) *regularBlock {
	b := idleBlocks.Get().(*regularBlock)
	form := rfc4180.Form{Delimiter: r.Delimiter[0], CRLF: r.CRLF, Width: r.Width}
	b.Reader = r
	b.text = text
	b.splitter = rfc4180.New(form, text, b.splitter.Buffer())
	b.splitter.Retain = true
	b.values = slices.Grow(b.values[:0], form.BatchRows())[:form.BatchRows()]
	return b
}

func (b *regularBlock) release() {
	if b != nil && len(b.text) <= 2*input.BlockBytes {
		idleBlocks.Put(b)
	}
}

// run returns the leading ones of some cells that can be taken as they are written.
func (b *regularBlock) run(rows *rfc4180.Rows, cells []rfc4180.Span) cell.Run {
	run := cell.Run{Text: b.text, Cells: cells}
	if b.Rules.Null == "" {
		run.Cells = cells[:rows.Unescaped(cells)]
		return run
	}
	for i := range cells {
		if b.Rules.IsNull(run.At(i)) || rows.Unescaped(cells[i:i+1]) == 0 {
			run.Cells = cells[:i]
			break
		}
	}
	return run
}

// surveyRegular is the quick survey of a block that follows RFC 4180 and has only regular rows. For
// any other it returns nil.
func (r *Reader) surveyRegular(block *input.Block) (*column.Survey, *regularBlock) {
	data := block.Data
	if !r.standard() || r.Sheet || r.Trailing || r.Width < 2 || len(data) == 0 ||
		bytes.HasPrefix(data, []byte(input.BOM)) {
		return nil, nil
	}
	split := r.split(data)
	survey := split.survey(block)
	if survey == nil {
		split.release()
		return nil, nil
	}
	return survey, split
}

func (b *regularBlock) survey(block *input.Block) *column.Survey {
	r, data, splitter := b.Reader, b.text, b.splitter
	survey, shapes := r.newSurvey()
	suspects := NewRows(r.Dialect, data)
	var last tail
	subtotals := subtotalSearch{reader: r, block: block}
	for rows := splitter.Next(splitter.BatchRows()); rows.Count > 0; rows = splitter.Next(splitter.BatchRows()) {
		b.cells = rows.Column(b.cells, 0)
		for row, first := range b.cells {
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
				b.profileColumn(&rows, i, profile)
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

func (b *regularBlock) profileColumn(rows *rfc4180.Rows, position int, profile *cell.Profile) {
	b.cells = rows.Column(b.cells, position)
	for row := 0; row < len(b.cells) && !profile.Done(); row++ {
		run := b.run(rows, b.cells[row:])
		profile.AddRun(run, b.Rules, b.values, func(i int) int { return rows.Start(row + i) })
		row += len(run.Cells)
		if row == len(b.cells) || profile.Done() {
			break
		}
		if text := rows.Text(b.cells[row]); !b.Rules.IsNull(text) {
			profile.Add(text, cell.Untyped, b.Rules, rows.Start(row))
		}
	}
}

// convert goes column by column, and gives up at a value that does not fit. sources are the columns' positions.
func (b *regularBlock) convert(sources []int, out *column.Output) (fits bool) {
	b.splitter.Rewind()
	for rows := b.splitter.Next(b.splitter.BatchRows()); rows.Count > 0; rows = b.splitter.Next(b.splitter.BatchRows()) {
		for i, plan := range out.Plans {
			if sources[i] == noSource {
				for range rows.Count {
					out.Fields[i].Null(0)
				}
			} else if !b.convertColumn(&rows, sources[i], plan, out.Fields[i]) {
				return false
			}
		}
		out.EndRows(rows.Count)
	}
	return true
}

func (b *regularBlock) convertColumn(rows *rfc4180.Rows, position int, plan *column.Plan, to *parquet.Field) bool {
	b.cells = rows.Column(b.cells, position)
	var run cell.Run
	for cells := b.cells; len(cells) > 0; cells = cells[1:] {
		if len(run.Cells) == 0 {
			run = b.run(rows, cells)
		}
		added := plan.AddRun(to, run, b.values)
		cells = cells[added:]
		if len(cells) == 0 {
			break
		}
		if b.addCell(to, plan, Cell{Text: rows.Text(cells[0]), Quoted: rows.Quoted(cells[0])}) != nil {
			return false
		}
		run = run.From(min(added+1, len(run.Cells)))
	}
	return true
}
