package contracts

import "strings"

// WriteMode says what becomes of the rows that a target already holds.
type WriteMode string

// The write modes.
const (
	Append    WriteMode = "append"
	Overwrite WriteMode = "overwrite"
	// OverwritePartitions replaces the partitions that the rows fall in, and no others.
	OverwritePartitions WriteMode = "overwrite_partitions"
	// Upsert replaces the rows that have the key of a new row, and adds the others.
	Upsert WriteMode = "upsert"
	// ReplaceWhere replaces the rows that meet Write.Where.
	ReplaceWhere WriteMode = "replace_where"
	// SCD2 keeps each version of a key's row, with the time for which it held.
	SCD2 WriteMode = "scd2"
)

// Overwrites reports whether the mode removes rows whatever their values.
func (m WriteMode) Overwrites() bool { return m == Overwrite || m == OverwritePartitions }

// ReplacesSlice reports whether the mode replaces a part of the table, such as a day, whatever rows that holds.
func (m WriteMode) ReplacesSlice() bool { return m == OverwritePartitions || m == ReplaceWhere }

// Clears reports whether the mode removes rows for which it has no new one.
func (m WriteMode) Clears() bool { return m == Overwrite || m.ReplacesSlice() }

// SchemaChange says what a write does when its columns no longer fit the target's.
type SchemaChange string

// The answers to a change of columns. Unset, it is Evolve for a table that Millrace created
// and FailOnChange for any other.
const (
	Evolve       SchemaChange = "evolve" // add columns, and widen types without loss
	FailOnChange SchemaChange = "fail"
)

// StaleViews says whether a write may replace rows from which materialized views were computed.
type StaleViews string

// AllowStaleViews lets such a write go ahead. Unset, it is refused.
const AllowStaleViews StaleViews = "allow"

// Write is a step that loads rows into a target.
type Write struct {
	From        string    `json:"from" jsonschema:"The step whose rows are written"`
	Connection  string    `json:"connection" jsonschema:"The connection that holds the target"`
	Table       string    `json:"table,omitempty" jsonschema:"The target in a database, as TABLE or DATABASE.TABLE"`
	Path        string    `json:"path,omitempty" jsonschema:"The target in a lake: a folder of the connection"`
	File        string    `json:"file,omitempty" jsonschema:"One file of the connection, in the format of its extension: csv, tsv, jsonl, parquet or xlsx"`
	Format      string    `json:"format,omitempty" jsonschema:"The format of a lake table: parquet (the default), csv, jsonl, delta or iceberg"`
	Mode        WriteMode `json:"mode" jsonschema:"What becomes of the rows already there"`
	OrderBy     []string  `json:"order_by,omitempty" jsonschema:"The sorting key of a table that Millrace creates"`
	PartitionBy []string  `json:"partition_by,omitempty" jsonschema:"The partition key of a table that Millrace creates: columns, or expressions such as toYYYYMM(day)"`
	AllowEmpty  bool      `json:"allow_empty,omitempty" jsonschema:"Whether no rows may overwrite the target"`

	Key            []string     `json:"key,omitempty" jsonschema:"The columns that identify a row, for an upsert or an overwrite"`
	LatestBy       []string     `json:"latest_by,omitempty" jsonschema:"Of several rows with one key, the one highest in these columns wins. Without it they fail the run"`
	Where          string       `json:"where,omitempty" jsonschema:"For replace_where: the stored rows for which this is true are replaced. Every new row must meet it"`
	DeleteWhen     string       `json:"delete_when,omitempty" jsonschema:"For upsert and scd2: a row for which this is true removes or closes its key"`
	ChangedAt      string       `json:"changed_at,omitempty" jsonschema:"For scd2: the column from which a change dates. The run date by default"`
	OnSchemaChange SchemaChange `json:"on_schema_change,omitempty" jsonschema:"Whether the target gains columns and wider types. The default is evolve for a table that Millrace created, else fail"`
	StaleViews     StaleViews   `json:"stale_views,omitempty" jsonschema:"With allow, the write may replace rows of a ClickHouse table that feeds materialized views"`

	ReportOptions

	// Mirrors marks the write of a copied table, whose decimal columns follow the source's values wherever those go.
	Mirrors bool         `json:"mirrors,omitempty" generated:"true"`
	Insert  *TableInsert `json:"insert,omitempty" generated:"true"`
	Changes *RowChanges  `json:"changes,omitempty" generated:"true"`
}

// Verb says what the write does: its mode, or the statement whose changes it makes.
func (w Write) Verb() string {
	if w.Changes != nil {
		return w.Changes.Statement
	}
	return string(w.Mode)
}

// Files is the folder that a statement writes to, or nil if the target is a table.
func (w Write) Files() *FileSet {
	if w.Insert == nil {
		return nil
	}
	return w.Insert.Files
}

// Target names the connection and the table, the same for all their spellings.
func (w Write) Target() string {
	if files := w.Files(); files != nil {
		return files.Locations[0]
	}
	return ConnectionKey(w.Connection) + "/" + strings.ToLower(w.Table) + w.LakePath()
}

// LakePath is the folder or the file that the write names in its connection, or "" if it names a table.
func (w Write) LakePath() string { return w.Path + w.File }

// WriteOutcome is what a published write did to its target.
type WriteOutcome struct {
	Created bool     `json:"created,omitempty"` // the target was missing
	Added   int64    `json:"added"`
	Removed int64    `json:"removed,omitempty"`
	Updated int64    `json:"updated,omitempty"` // by a ChangeRows write; Added and Removed each count them too
	Notes   []string `json:"notes,omitempty"`   // short remarks for the summary
}
