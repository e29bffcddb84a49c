package scan_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

type sheetRow = []any

// book makes a workbook whose first sheet has the rows from its cell B2 on.
func book(rows []sheetRow, changes ...func(*excelize.File) error) string {
	file := excelize.NewFile()
	for i, row := range rows {
		must(0, file.SetSheetRow("Sheet1", fmt.Sprintf("B%d", i+2), &row))
	}
	for _, change := range changes {
		must(0, change(file))
	}
	return must(file.WriteToBuffer()).String()
}

func formatted(cell, format string) func(*excelize.File) error {
	return func(f *excelize.File) error {
		return f.SetCellStyle("Sheet1", cell, cell, must(f.NewStyle(&excelize.Style{CustomNumFmt: &format})))
	}
}

func TestWorkbooks(t *testing.T) {
	people := []sheetRow{{"id", "name"}, {1, "Ann"}, {2, "Bo"}}
	second := func(f *excelize.File) error {
		must(f.NewSheet("Towns"))
		return f.SetSheetCol("Towns", "A1", &[]string{"town", "Oslo"})
	}
	from1904 := func(f *excelize.File) error {
		return f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})
	}
	whole := book(people)
	runExamples(t, "xlsx", map[string]example{
		"title and gaps": {text: book([]sheetRow{{"Staff"}, nil, people[0], people[1], nil, people[2]}), want: idAndName},
		"no header":      {text: book(people[1:]), want: "_c1 bigint, _c2 string\n1|Ann\n2|Bo"},
		"first sheet":    {text: book(people, second), want: idAndName, note: `"Towns"`},
		"named sheet":    {text: book(people, second), options: options{Sheet: "towns"}, want: "town string\nOslo"},
		"empty sheet":    {text: book(nil, second), want: "town string\nOslo"},
		"cover sheet": {
			text:  book([]sheetRow{{"Read me"}}, second, func(f *excelize.File) error { return f.SetCellValue("Towns", "B1", "n") }),
			error: "choose with `sheet`",
		},
		"no such sheet": {text: book(people, second), options: options{Sheet: "Town"}, error: `did you mean "Towns"`},
		"kinds": {
			text: book([]sheetRow{{"a", "b", "c", "d", "e"}, {1.234, "12", true, "\"x\",\r\n\\n", time.Date(2024, 1, 31, 10, 0, 1, 0, time.UTC)}, {0.1}}),
			want: "a decimal(18,3), b string, c boolean, d string, e timestamp\n1.234|12|true|\"x\",\r\n\\n|2024-01-31 10:00:01+00\n0.100|∅|∅|∅|∅",
		},
		"formats": {
			text: book([]sheetRow{{"a", "b", "c", "d", "e", "f"}, {45322, 731, 0.5, 1.5, 2, 59}}, formatted("B3", "[$-409]d/m/yy;@"), formatted("C3", "00000"),
				formatted("D3", "h:mm"), formatted("E3", "[h]:mm"), formatted("F3", `[Red]0 "days"`), formatted("G3", "mmm-yy")),
			want: "a date, b string, c string, d string, e bigint, f date\n2024-01-31|00731|12:00:00|36:00:00|2|1900-02-28",
		},
		"1904":        {text: book([]sheetRow{{"a"}, {43860}}, from1904, formatted("B3", "yyyy-mm-dd")), want: "a date\n2024-01-31"},
		"row numbers": {text: book([]sheetRow{{"id", "name"}, {1, "A\nB"}, nil, {2.5, "C"}}), options: options{Schema: "id INT, name STRING"}, error: "line 5"},
		"formula":     {text: book(people, func(f *excelize.File) error { return f.SetCellFormula("Sheet1", "B5", "B4+1") }), error: "line 5: the formula"},
		"cut short":   {text: whole[:len(whole)/2], error: "incomplete"},
	})
}
