package report

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

const (
	byteOrderMark = "\uFEFF"
	bufferBytes   = 256 << 10
)

// delimitedWriter spells the rows of a CSV or a TSV file.
type delimitedWriter struct {
	dialect
	columns []*column
	out     *bufio.Writer
	cell    []byte
	// escaped counts the cells that got an apostrophe.
	escaped int64
}

func (f *File) writeDelimited(ctx context.Context, rows Rows) (Written, error) {
	w := &delimitedWriter{dialect: f.dialect, columns: f.columnsOf(rows.Schema)}
	written := Written{Path: rows.path()}
	err := f.create(written.Path, func(file io.Writer) (err error) {
		if w.encoding == nil {
			written.Rows, err = w.write(ctx, file, rows, f.header)
			return err
		}
		encoded := transform.NewWriter(file, w.encoding.NewEncoder())
		if written.Rows, err = w.write(ctx, encoded, rows, f.header); err != nil {
			return err
		}
		return encoded.Close()
	})
	if w.escaped > 0 {
		written.Notes = []string{fmt.Sprintf("cells that start with =, +, - or @, and got an apostrophe so that a "+
			"spreadsheet keeps them as text: %d (for a file that programs read, set `escape_formulas: false`)", w.escaped)}
	}
	return written, err
}

// write leaves a failure of the file to the bufio.Writer, which reports it at each later call.
func (w *delimitedWriter) write(ctx context.Context, file io.Writer, rows Rows, header bool) (int64, error) {
	w.out = bufio.NewWriterSize(file, bufferBytes)
	if w.bom {
		_, _ = w.out.WriteString(byteOrderMark)
	}
	if header {
		if err := w.writeLine(w.appendName, 0); err != nil {
			return 0, err
		}
	}
	appendCell := w.appendValue
	count, err := rows.stream(ctx, w.columns, func(row int) error { return w.writeLine(appendCell, row) })
	if err != nil {
		return 0, err
	}
	return count, w.out.Flush()
}

// cellAppender adds a column's cell in a row to a line.
type cellAppender func(line []byte, c *column, row int) ([]byte, error)

var errBlankLine = errors.New("NULL in the only column is a blank line, which readers skip; " +
	"set `null_value`, or replace it with coalesce()")

func (w *delimitedWriter) writeLine(appendCell cellAppender, row int) (err error) {
	line := w.out.AvailableBuffer()
	for i, c := range w.columns {
		if i > 0 {
			line = append(line, w.delimiter...)
		}
		start := len(line)
		if line, err = appendCell(line, c, row); err != nil {
			return c.failure(err)
		}
		if err := w.checkEncodable(line[start:]); err != nil {
			return c.failure(err)
		}
	}
	if len(line) == 0 {
		return w.columns[0].failure(errBlankLine)
	}
	_, err = w.out.Write(append(line, w.lineEnd...))
	return err
}

func (w *delimitedWriter) checkEncodable(cell []byte) error {
	beyondASCII := func(b byte) bool { return b >= utf8.RuneSelf }
	if w.encoding == nil || !slices.ContainsFunc(cell, beyondASCII) {
		return nil
	}
	if _, err := w.encoding.NewEncoder().Bytes(cell); err != nil {
		return errors.New(excerpt.Sprintf("%.100q has a character that %s lacks; "+
			"remove `encoding` to write UTF-8, with `bom: true` for Excel", string(cell), w.encodingName))
	}
	return nil
}

func (w *delimitedWriter) appendName(line []byte, c *column, _ int) ([]byte, error) {
	return w.appendString(line, []byte(c.Name))
}

var errZonedPattern = errors.New("a timestamp_ntz has no zone for `timestamp_format` to write; " +
	"cast it to TIMESTAMP, or leave the zone out of the pattern")

func (w *delimitedWriter) appendValue(line []byte, c *column, row int) ([]byte, error) {
	switch kind := c.Type.Kind; {
	case c.isNull(row):
		return append(line, w.null...), nil
	case kind == contracts.String:
		return w.appendString(line, c.texts[row].Bytes())
	case kind == contracts.Date && w.dates != nil:
		w.cell = w.dates.AppendDate(w.cell[:0], c.numbers[row])
	case kind == contracts.Timestamp && w.timestamps != nil:
		w.cell = w.timestamps.Append(w.cell[:0], c.numbers[row])
	case kind == contracts.TimestampNTZ && w.localTimestamps != nil:
		w.cell = w.localTimestamps.Append(w.cell[:0], c.numbers[row])
	case kind == contracts.TimestampNTZ && w.timestamps != nil:
		return nil, errZonedPattern
	default:
		w.cell = c.appendText(w.cell[:0], row)
	}
	if w.decimalComma && hasFraction(c.Type.Kind) {
		w.cell = withDecimalComma(w.cell)
	}
	return w.appendCell(line, w.cell)
}

func hasFraction(kind contracts.Kind) bool {
	return kind == contracts.Decimal || kind == contracts.Float || kind == contracts.Double
}

func withDecimalComma(number []byte) []byte {
	if point := bytes.IndexByte(number, '.'); point >= 0 {
		number[point] = ','
	}
	return number
}

// appendString adds text that comes from users, and that a spreadsheet must not run.
func (w *delimitedWriter) appendString(line, text []byte) ([]byte, error) {
	if w.escapesFormulas && render.LooksLikeFormula(text) {
		w.escaped++
		w.cell = append(append(w.cell[:0], '\''), text...)
		text = w.cell
	}
	return w.appendCell(line, text)
}

// appendCell adds a value that is not NULL. Quotes tell it from NULL's own text, and keep a reader from trimming it.
func (w *delimitedWriter) appendCell(line, text []byte) ([]byte, error) {
	isLikeNull := string(text) == w.null
	needsQuotes := w.needsQuotes(text)
	switch {
	case w.quote == "" && isLikeNull:
		return nil, errors.New(excerpt.Sprintf("with `quote: none`, %.100q cannot be told from NULL; "+
			"remove `quote`, or set another `null_value`", string(text)))
	case w.quote == "" && needsQuotes:
		return nil, errors.New(excerpt.Sprintf("with `quote: none`, the delimiter or the line break in %.100q would "+
			"split its row; remove `quote`, or replace that character", string(text)))
	case w.quote == "", !isLikeNull && !needsQuotes && !hasFragileEnds(text):
		return append(line, text...), nil
	}
	mark := w.quote[0]
	line = append(line, mark)
	for _, b := range text {
		if b == mark {
			line = append(line, mark)
		}
		line = append(line, b)
	}
	return append(line, mark), nil
}

// hasFragileEnds reports whether a reader could take text for an empty cell, or a part of it for padding or a mark.
func hasFragileEnds(text []byte) bool {
	return len(text) == 0 || text[0] <= ' ' || text[len(text)-1] <= ' ' || bytes.HasPrefix(text, []byte(byteOrderMark))
}

func (d *dialect) needsQuotes(text []byte) bool {
	first := d.delimiter[0]
	for i, b := range text {
		switch {
		case b == '\n', b == '\r', d.quote != "" && b == d.quote[0]:
			return true
		case b == first && bytes.HasPrefix(text[i:], []byte(d.delimiter)):
			return true
		}
	}
	return false
}
