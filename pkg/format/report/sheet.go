package report

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

const (
	// maxDigits is how many digits of a number Excel keeps.
	maxDigits = 15
	// maxCellLength counts characters as utf16Length does.
	maxCellLength = 32767
	// maxSheetBytes is where a ZIP archive needs an extension, which Excel takes only in a form that Go does not write.
	maxSheetBytes = math.MaxUint32 - bufferBytes
	// smallestNumber is the least size that Excel does not take for 0.
	smallestNumber = 0x1p-1022

	microsPerDay = secondsPerDay * 1_000_000
	// A date is stored as a serial number, of which this is 1970-01-01.
	serialOf1970 = 25569
)

// firstDay and lastDay bound the dates that a cell holds, in days from 1970. Excel and other programs disagree about
// the serial numbers before March 1900.
var (
	firstDay = time.Date(1900, time.March, 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
	lastDay  = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
)

// misfit is the reason why a value is written as text, since a cell of its own type would change it.
type misfit string

const (
	fits         misfit = ""
	tooLong      misfit = "Excel keeps 15 digits of a number; round() or cast to DOUBLE to get numbers"
	notFinite    misfit = "Excel has no such number"
	outOfRange   misfit = "Excel's dates run from March 1900 to 9999"
	tooFine      misfit = "Excel's times end at milliseconds; date_trunc('MILLISECOND', …) gives real times"
	repeatedHour misfit = "only the offset tells the second of two equal times, when clocks are put back"
)

// misfits are the values of one column that were written as text.
type misfits struct {
	count int64
	// first is the text of the first, and reason why it does not fit.
	first  string
	reason misfit
}

// sheetWriter spells the rows of a worksheet. Its text is inline, since a table of shared strings would grow in memory.
type sheetWriter struct {
	columns []*column
	letters []string // that name the columns
	misfits []misfits
	out     *bufio.Writer
	// row counts the rows begun, and number is its text.
	row    int64
	number []byte
	value  []byte
	bytes  int64
}

func newSheetWriter(columns []*column) *sheetWriter {
	w := &sheetWriter{columns: columns, letters: make([]string, len(columns)), misfits: make([]misfits, len(columns))}
	for i := range columns {
		for n := i + 1; n > 0; n = (n - 1) / 26 {
			w.letters[i] = string(rune('A'+(n-1)%26)) + w.letters[i]
		}
	}
	return w
}

// start writes all that comes before the first row of values. The sheet is to have so many rows in all.
func (w *sheetWriter) start(rows int64, widths []int, header bool) (err error) {
	head := fmt.Appendf(nil, `<worksheet xmlns="%s"><dimension ref="A1:%s%d"/>`,
		spreadsheetML, w.letters[len(w.letters)-1], max(rows, 1))
	if header {
		head = append(head, `<sheetViews><sheetView workbookViewId="0">`+
			`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`...)
	}
	head = append(head, "<cols>"...)
	for i, width := range widths {
		head = fmt.Appendf(head, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
	}
	head = append(head, "</cols><sheetData>"...)
	if !header {
		return w.write(head)
	}
	head = w.startRow(head)
	for i, c := range w.columns {
		if head, err = w.appendText(head, i, []byte(c.Name), headerStyle); err != nil {
			return err
		}
	}
	return w.write(append(head, "</row>"...))
}

func (w *sheetWriter) end() error {
	if err := w.write([]byte("</sheetData></worksheet>")); err != nil {
		return err
	}
	return w.out.Flush()
}

func (w *sheetWriter) write(text []byte) error {
	w.bytes += int64(len(text))
	if w.bytes > maxSheetBytes {
		return errors.New("the sheet takes over 4 GiB before it is compressed, which Excel does not open; " +
			"write fewer rows or columns, or a .csv file")
	}
	_, err := w.out.Write(text)
	return err
}

func (w *sheetWriter) startRow(out []byte) []byte {
	w.row++
	w.number = strconv.AppendInt(w.number[:0], w.row, 10)
	out = append(out, `<row r="`...)
	out = append(out, w.number...)
	return append(out, `">`...)
}

func (w *sheetWriter) writeRow(row int) (err error) {
	out := w.startRow(w.out.AvailableBuffer())
	for i, c := range w.columns {
		if c.isNull(row) {
			continue
		}
		if out, err = w.appendValue(out, i, row); err != nil {
			return c.failure(err)
		}
	}
	return w.write(append(out, "</row>"...))
}

func (w *sheetWriter) appendValue(out []byte, i, row int) ([]byte, error) {
	c := w.columns[i]
	if c.Type.Kind == contracts.String {
		return w.appendText(out, i, c.texts[row].Bytes(), generalStyle)
	}
	shown, reason := w.spellNumber(c, row)
	if reason != fits {
		w.value = c.appendText(w.value[:0], row)
		w.misfits[i].add(w.value, reason)
		return w.appendText(out, i, w.value, generalStyle)
	}
	out = w.startCell(out, i, shown)
	if c.Type.Kind == contracts.Boolean {
		out = append(out, ` t="b"`...)
	}
	out = append(out, "><v>"...)
	out = append(out, w.value...)
	return append(out, "</v></c>"...), nil
}

// spellNumber puts in w.value the number that stands for a value in a cell, unless no number does so exactly.
func (w *sheetWriter) spellNumber(c *column, row int) (style, misfit) {
	switch c.Type.Kind {
	case contracts.Boolean:
		w.value = strconv.AppendInt(w.value[:0], c.numbers[row], 10)
		return generalStyle, fits
	case contracts.Date:
		w.value = strconv.AppendInt(w.value[:0], c.numbers[row]+serialOf1970, 10)
		return dateStyle, fitOfDay(c.numbers[row])
	case contracts.Timestamp, contracts.TimestampNTZ:
		return w.spellTime(c.wallClock(c.numbers[row]))
	case contracts.Float:
		w.value = c.appendText(w.value[:0], row)
		return generalStyle, fitOfFloat(float64(c.floats[row]))
	case contracts.Double: // A cell is a double too, though Excel shows no more than 15 of its digits.
		w.value = c.appendText(w.value[:0], row)
		return generalStyle, fitOfFloat(c.doubles[row])
	default:
		w.value = c.appendText(w.value[:0], row)
		return wholeStyle + style(min(c.Type.Scale, maxPlaces)), fitOfDigits(w.value)
	}
}

func (w *sheetWriter) spellTime(local int64, repeated bool) (style, misfit) {
	switch {
	case local < firstDay*microsPerDay || local >= (lastDay+1)*microsPerDay:
		return generalStyle, outOfRange
	case local%1000 != 0:
		return generalStyle, tooFine
	case repeated:
		return generalStyle, repeatedHour
	}
	const millisPerDay = microsPerDay / 1000
	serial := float64(local/1000+serialOf1970*millisPerDay) / millisPerDay
	w.value = strconv.AppendFloat(w.value[:0], serial, 'f', -1, 64)
	if local%1_000_000 != 0 {
		return millisecondsStyle, fits
	}
	return secondsStyle, fits
}

func fitOfDay(day int64) misfit {
	if day < firstDay || day > lastDay {
		return outOfRange
	}
	return fits
}

func fitOfFloat(x float64) misfit {
	if math.IsNaN(x) || math.IsInf(x, 0) || x != 0 && math.Abs(x) < smallestNumber {
		return notFinite
	}
	return fits
}

// fitOfDigits judges an integer or a decimal. The zeros that start it, or end its fraction, do not count.
func fitOfDigits(number []byte) misfit {
	if len(number) <= maxDigits {
		return fits
	}
	if bytes.IndexByte(number, '.') >= 0 {
		number = bytes.TrimRight(number, "0")
	}
	number = bytes.TrimLeft(number, "-0.")
	if len(number)-bytes.Count(number, []byte(".")) > maxDigits {
		return tooLong
	}
	return fits
}

func (m *misfits) add(text []byte, reason misfit) {
	if m.count == 0 {
		m.first = string(text)
		m.reason = reason
	}
	m.count++
}

// maxNotes bounds what a run's record keeps of a very wide sheet.
const maxNotes = 20

func (w *sheetWriter) notes() (notes []string) {
	for i, m := range w.misfits {
		if m.count > 0 {
			notes = append(notes, fmt.Sprintf("values of the column %.100q written as text, to keep them exact: %d, "+
				"such as %s (%s)", w.columns[i].Name, m.count, m.first, m.reason))
		}
	}
	if more := len(notes) - maxNotes; more > 1 {
		notes = append(notes[:maxNotes], fmt.Sprintf("%d more columns have values that were written as text", more))
	}
	return notes
}

// startCell leaves the cell's tag open for further attributes.
func (w *sheetWriter) startCell(out []byte, i int, shown style) []byte {
	out = append(out, `<c r="`...)
	out = append(out, w.letters[i]...)
	out = append(out, w.number...)
	if shown != generalStyle {
		out = append(out, `" s="`...)
		out = strconv.AppendInt(out, int64(shown), 10)
	}
	return append(out, '"')
}

func (w *sheetWriter) appendText(out []byte, i int, text []byte, shown style) ([]byte, error) {
	if len(text) > maxCellLength && utf16Length(text) > maxCellLength {
		return nil, errors.New(excerpt.Sprintf("%.60q has %d characters, and a cell holds at most %d; "+
			"shorten it with left(), or write a .csv file", string(text), utf16Length(text), maxCellLength))
	}
	if shown == generalStyle && render.LooksLikeFormula(text) {
		shown = literalStyle
	}
	out = append(w.startCell(out, i, shown), ` t="inlineStr"><is><t`...)
	if hasFragileEnds(text) {
		out = append(out, ` xml:space="preserve"`...)
	}
	out = appendEscaped(append(out, '>'), text)
	return append(out, "</t></is></c>"...), nil
}

// likeEscape matches the start of text that a reader would take for the escape of a character, as it is or once the
// character after it has been escaped.
var likeEscape = regexp.MustCompile(`^_x[0-9A-Fa-f]{4}[_\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]`)

// A return is among these because a reader of XML would turn it into a line feed.
var entities = [256]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\r': "&#13;"}

// appendEscaped adds text to XML. The characters that XML cannot hold become _xHHHH_, as a workbook spells them.
func appendEscaped(out, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case entities[b] != "":
			out = append(out, entities[b]...)
		case b < ' ' && b != '\t' && b != '\n',
			b == '_' && bytes.HasPrefix(text[i:], []byte("_x")) && likeEscape.Match(text[i:]):
			out = fmt.Appendf(out, "_x%04X_", b)
		case b == 0xEF && (bytes.HasPrefix(text[i:], []byte("\uFFFE")) || bytes.HasPrefix(text[i:], []byte("\uFFFF"))):
			out = fmt.Appendf(out, "_x%04X_", []rune(string(text[i : i+3]))[0])
			i += 2
		default:
			out = append(out, b)
		}
	}
	return out
}
