package contracts

// FileOptions are the keys of a `read` step that say how to read its files. What is unset is detected.
type FileOptions struct {
	Format      string `json:"format,omitempty" jsonschema:"csv, json, jsonl, xlsx or parquet"`
	Header      *bool  `json:"header,omitempty" jsonschema:"Whether the first row names the columns"`
	Delimiter   string `json:"delimiter,omitempty" jsonschema:"The character between cells"`
	Quote       string `json:"quote,omitempty" jsonschema:"The character around cells that hold a delimiter or a line break"`
	Escape      string `json:"escape,omitempty" jsonschema:"The character before a quote inside a quoted cell"`
	Encoding    string `json:"encoding,omitempty" jsonschema:"The text encoding, such as windows-1252; a byte order mark overrides it"`
	Sheet       string `json:"sheet,omitempty" jsonschema:"The sheet of a workbook"`
	NullValue   string `json:"null_value,omitempty" jsonschema:"Text that stands for NULL"`
	DateFormat  string `json:"date_format,omitempty" jsonschema:"The pattern of dates, such as dd/MM/yyyy"`
	InferSchema *bool  `json:"infer_schema,omitempty" jsonschema:"false reads every column as text"`
	Schema      string `json:"schema,omitempty" jsonschema:"The columns in Spark DDL"`
	MaxRejects  string `json:"max_rejects,omitempty" jsonschema:"How many bad rows may be set aside: a count or a percentage"`
}

// TextRange is the part of a text file that a chunk covers, cut at record boundaries.
type TextRange struct {
	Offset int64 `json:"offset"`
	Length int64 `json:"length"`
}

// ReadReport is what reading a step's files found. It is kept in the run record, so its size is bounded.
type ReadReport struct {
	Rejected int64 `json:"rejected,omitempty"`
	// Rejects holds the rejected rows as JSON Lines, one Reject a line.
	Rejects *Object `json:"rejects,omitempty"`
	// Decided are the options that read the same files the same way with nothing left to detect.
	Decided FileOptions `json:"decided"`
	// Notes are short remarks for the summary, such as skipped title lines.
	Notes []string `json:"notes,omitempty"`
}

// Reject is a row that was set aside.
type Reject struct {
	File   string `json:"file"`
	Line   int64  `json:"line"`
	Column string `json:"column,omitempty"`
	Value  string `json:"value,omitempty"`
	Reason string `json:"reason"`
	Row    string `json:"row"`
}
