package render

import (
	"bufio"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/millrace-etl/millrace/contracts"
)

// measuredRows set the widths of the columns; later rows are printed as they come.
const measuredRows = 1000

type tablePrinter struct {
	out     *bufio.Writer
	numeric []bool
	widths  []int
	held    [][]string // the header and the first rows, until they are measured
}

// Visible shows control characters as escapes, so that users' text cannot send commands to a terminal.
func Visible(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var visible strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			visible.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			visible.WriteRune(r)
		}
	}
	return visible.String()
}

// VisibleLines is Visible for a message of several lines.
func VisibleLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Visible(line)
	}
	return strings.Join(lines, "\n")
}

func (p *tablePrinter) Columns(schema contracts.Schema) error {
	p.widths = make([]int, len(schema))
	p.numeric = make([]bool, len(schema))
	p.held = [][]string{}
	for i, column := range schema {
		p.numeric[i] = isNumber(column.Type.Kind)
	}
	return p.Row(nameCells(schema))
}

func (p *tablePrinter) Row(cells []Cell) error {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = Visible(Plain(cell))
		if isNull(cell) {
			row[i] = "NULL"
		}
	}
	if p.held == nil {
		return p.print(row)
	}
	for i, text := range row {
		p.widths[i] = max(p.widths[i], runewidth.StringWidth(text))
	}
	p.held = append(p.held, row)
	if len(p.held) > measuredRows {
		return p.release()
	}
	return nil
}

func (p *tablePrinter) release() error {
	if len(p.held) == 0 {
		return nil
	}
	rule := make([]string, len(p.widths))
	for i, width := range p.widths {
		rule[i] = strings.Repeat("-", width)
	}
	rows := append([][]string{p.held[0], rule}, p.held[1:]...)
	p.held = nil
	for _, row := range rows {
		if err := p.print(row); err != nil {
			return err
		}
	}
	return nil
}

func (p *tablePrinter) print(row []string) error {
	for i, text := range row {
		if p.numeric[i] {
			row[i] = runewidth.FillLeft(text, p.widths[i])
		} else if i < len(row)-1 {
			row[i] = runewidth.FillRight(text, p.widths[i])
		}
	}
	_, err := p.out.WriteString(strings.Join(row, "  ") + "\n")
	return err
}

func (p *tablePrinter) Close() error {
	if err := p.release(); err != nil {
		return err
	}
	return p.out.Flush()
}
