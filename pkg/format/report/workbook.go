package report

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/millrace-etl/millrace/contracts"
)

// A workbook is written here and not by excelize, whose writer cuts a double to 15 digits and replaces control
// characters, both without a word, and holds the finished file in memory.

const workbookExtension = ".xlsx"

// These are Excel's limits.
const (
	maxSheetRows    = 1 << 20
	maxSheetColumns = 1 << 14
)

const (
	spreadsheetML = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	relationships = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	partType      = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	contentTypes = `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + partType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + partType + `worksheet+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + partType + `styles+xml"/></Types>`
	linksStart   = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	packageLinks = linksStart +
		`<Relationship Id="rId1" Type="` + relationships + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`
	workbookLinks = linksStart +
		`<Relationship Id="rId1" Type="` + relationships + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relationships + `/styles" Target="styles.xml"/></Relationships>`
	workbookPart = `<workbook xmlns="` + spreadsheetML + `" xmlns:r="` + relationships + `">` +
		`<bookViews><workbookView/></bookViews><sheets><sheet name="%s" sheetId="1" r:id="rId1"/></sheets></workbook>`
)

// style is the position of a cell's format in the workbook's list of them.
type style int

const (
	generalStyle style = iota
	headerStyle
	// literalStyle keeps text from becoming a formula even when someone edits its cell.
	literalStyle
	dateStyle
	secondsStyle
	millisecondsStyle
	// wholeStyle is followed by a style for each number of decimal places, up to maxPlaces.
	wholeStyle
)

// maxPlaces is the most decimal places that Excel shows.
const maxPlaces = 30

func stylesPart() string {
	patterns := []string{`yyyy\-mm\-dd`, `yyyy\-mm\-dd\ hh:mm:ss`, `yyyy\-mm\-dd\ hh:mm:ss.000`, "0"}
	for places := 1; places <= maxPlaces; places++ {
		patterns = append(patterns, "0."+strings.Repeat("0", places))
	}
	const (
		firstOwnFormat = 164
		cellFormat     = `<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0"%s/>`
		font           = `<sz val="11"/><name val="Calibri"/>`
	)
	var numbers, cells strings.Builder
	fmt.Fprintf(&cells, cellFormat, 0, 0, "")
	fmt.Fprintf(&cells, cellFormat, 0, 1, ` applyFont="1" quotePrefix="1"`)
	fmt.Fprintf(&cells, cellFormat, 0, 0, ` quotePrefix="1"`)
	for i, pattern := range patterns {
		fmt.Fprintf(&numbers, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstOwnFormat+i, pattern)
		fmt.Fprintf(&cells, cellFormat, firstOwnFormat+i, 0, ` applyNumberFormat="1"`)
	}
	return fmt.Sprintf(`<styleSheet xmlns="`+spreadsheetML+`"><numFmts count="%d">%s</numFmts>`+
		`<fonts count="2"><font>`+font+`</font><font><b/>`+font+`</font></fonts>`+
		`<fills count="2"><fill><patternFill patternType="none"/></fill>`+
		`<fill><patternFill patternType="gray125"/></fill></fills>`+
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>`+
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>`+
		`<cellXfs count="%d">%s</cellXfs>`+
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		len(patterns), &numbers, int(dateStyle)+len(patterns), &cells)
}

func (f *File) sheetRows(rows int64) int64 {
	if f.header {
		return rows + 1
	}
	return rows
}

func (f *File) writeWorkbook(ctx context.Context, rows Rows) (Written, error) {
	count, widths, err := measure(ctx, rows)
	if err != nil {
		return Written{}, err
	}
	written := Written{Path: rows.path()}
	sheet := newSheetWriter(f.columnsOf(rows.Schema))
	err = f.create(written.Path, func(file io.Writer) error {
		archive := zip.NewWriter(file)
		archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) {
			return flate.NewWriter(out, 2) // Higher levels take much longer, and save little.
		})
		part, err := f.addParts(archive)
		if err != nil {
			return err
		}
		sheet.out = bufio.NewWriterSize(part, bufferBytes)
		if err := sheet.start(f.sheetRows(count), widths, f.header); err != nil {
			return err
		}
		if written.Rows, err = rows.stream(ctx, sheet.columns, sheet.writeRow); err != nil {
			return err
		}
		if err := sheet.end(); err != nil {
			return err
		}
		return archive.Close()
	})
	written.Notes = sheet.notes()
	return written, err
}

// addParts adds all parts of the workbook but its sheet, and returns the writer of that.
func (f *File) addParts(archive *zip.Writer) (sheet io.Writer, err error) {
	for _, part := range []struct{ name, content string }{
		{"[Content_Types].xml", contentTypes},
		{"_rels/.rels", packageLinks},
		{"xl/workbook.xml", fmt.Sprintf(workbookPart, appendEscaped(nil, []byte(f.sheet)))},
		{"xl/_rels/workbook.xml.rels", workbookLinks},
		{"xl/styles.xml", stylesPart()},
		{"xl/worksheets/sheet1.xml", ""},
	} {
		if sheet, err = archive.Create(part.name); err != nil {
			return nil, err
		}
		if _, err := io.WriteString(sheet, xml.Header+part.content); err != nil {
			return nil, err
		}
	}
	return sheet, nil
}

// maxWidth bounds a column's width, in characters. No number or time is wider.
const maxWidth = 60

// measure counts the rows, and finds for each column the characters of its longest cell. A number or a date that does
// not fit its column would show as ####.
func measure(ctx context.Context, rows Rows) (count int64, widths []int, err error) {
	widths = make([]int, len(rows.Schema))
	terms := []string{"count(*)"}
	targets := []any{&count}
	for i, column := range rows.Schema {
		terms = append(terms, fmt.Sprintf("coalesce(%s, 0)", widthSQL(column.Type.Kind, position(i))))
		targets = append(targets, &widths[i])
	}
	if err := rows.Session.QueryRowContext(ctx, rows.selecting(terms)).Scan(targets...); err != nil {
		return 0, nil, err
	}
	for i, column := range rows.Schema {
		const margin = 2
		widths[i] = min(max(widths[i], utf16Length([]byte(column.Name)))+margin, maxWidth)
	}
	return count, widths, nil
}

func widthSQL(kind contracts.Kind, value string) string {
	switch kind {
	case contracts.String:
		return "max(length(" + value + "))"
	case contracts.Timestamp, contracts.TimestampNTZ:
		return fmt.Sprintf("max(CASE WHEN epoch_us(%s) %% 1000000 = 0 THEN 19 ELSE 26 END)", value)
	case contracts.Float, contracts.Double: // The general format rounds what it shows to the width.
		return "12"
	default:
		return fmt.Sprintf("greatest(length(CAST(min(%s) AS VARCHAR)), length(CAST(max(%[1]s) AS VARCHAR)))", value)
	}
}
