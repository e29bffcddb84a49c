package contracts

// ReportOptions are the keys of a `write` step that say how its `file` spells the rows. Those that a read has too
// bear the same names.
type ReportOptions struct {
	Sheet           string `json:"sheet,omitempty" jsonschema:"The name of a workbook's sheet; Sheet1 by default"`
	Header          *bool  `json:"header,omitempty" jsonschema:"Whether the first row names the columns; true by default"`
	Delimiter       string `json:"delimiter,omitempty" jsonschema:"The character between cells, or tab"`
	Quote           string `json:"quote,omitempty" jsonschema:"The character around cells that hold a delimiter or a line break, or none"`
	NullValue       string `json:"null_value,omitempty" jsonschema:"The text that stands for NULL; an empty cell by default"`
	Encoding        string `json:"encoding,omitempty" jsonschema:"The text encoding, such as windows-1252; utf-8 by default"`
	BOM             *bool  `json:"bom,omitempty" jsonschema:"Whether the file starts with a byte order mark, by which Excel knows UTF-8"`
	LineEnding      string `json:"line_ending,omitempty" jsonschema:"lf (the default) or crlf"`
	DecimalMark     string `json:"decimal_mark,omitempty" jsonschema:"The character before a number's fraction: a point or a comma"`
	DateFormat      string `json:"date_format,omitempty" jsonschema:"The pattern of dates, such as dd/MM/yyyy"`
	TimestampFormat string `json:"timestamp_format,omitempty" jsonschema:"The pattern of timestamps, such as dd/MM/yyyy HH:mm"`
	EscapeFormulas  *bool  `json:"escape_formulas,omitempty" jsonschema:"false puts no apostrophe before text that a spreadsheet would run as a formula"`
}
