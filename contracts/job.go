package contracts

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Dialect is the language of a job's SQL.
type Dialect string

// The dialects.
const (
	Spark  Dialect = "spark"
	DuckDB Dialect = "duckdb"
)

// Job is a job file. Its JSON names are the file's keys, and those without omitempty are required.
type Job struct {
	Name         string           `json:"name" jsonschema:"Letters, digits, - and _"`
	Description  string           `json:"description,omitempty"`
	Params       map[string]Param `json:"params,omitempty" jsonschema:"Parameters with their defaults"`
	Resources    Resources        `json:"resources,omitzero"`
	Timezone     string           `json:"timezone,omitempty" jsonschema:"An IANA zone such as Europe/Berlin; UTC by default"`
	Schedule     *Schedule        `json:"schedule,omitempty"`
	After        []string         `json:"after,omitempty" jsonschema:"Stored jobs that must have succeeded for the run date first"`
	Timeout      Duration         `json:"timeout,omitempty" jsonschema:"How long a run may take, such as 45m"`
	StallTimeout Duration         `json:"stall_timeout,omitempty" jsonschema:"How long a read may wait for a source that shows no sign of life; 1h by default"`
	Retries      int              `json:"retries,omitempty" jsonschema:"How often a failed run is retried"`
	RetryDelay   Duration         `json:"retry_delay,omitempty" jsonschema:"The wait before the first retry, which doubles for each further one; 5s by default"`
	Dialect      Dialect          `json:"dialect,omitempty" jsonschema:"The language of the sql steps; spark by default"`
	ANSI         *bool            `json:"ansi,omitempty" jsonschema:"false gives the answers of Spark's non-ANSI mode"`
	Steps        []Step           `json:"steps"`
}

// Incremental reports whether the job has an incremental read, or a copy step that may have some.
func (j Job) Incremental() bool {
	return slices.ContainsFunc(j.Steps, func(step Step) bool {
		return step.Incremental() || step.Copy != nil && step.Copy.Cursor != ""
	})
}

// Schedule says when a job is due.
type Schedule struct {
	Cron    string `json:"cron" jsonschema:"Five fields, in the job's time zone"`
	CatchUp string `json:"catch_up,omitempty" jsonschema:"Which missed ticks are run: all (the default), latest or none"`
}

// The values of `catch_up`.
const (
	CatchUpAll    = "all"
	CatchUpLatest = "latest"
	CatchUpNone   = "none"
)

// Duration is a length of time as a job file writes it, such as 2h30m.
type Duration string

// Or is the length, or fallback if none is given.
func (d Duration) Or(fallback time.Duration) time.Duration {
	length, err := time.ParseDuration(string(d))
	if err != nil {
		return fallback
	}
	return length
}

// Param is a parameter's value, as the text that casts to its type.
type Param struct {
	Type Type   `json:"type"`
	Text string `json:"text"`
}

// RunDateParam is the parameter that every job has.
const RunDateParam = "run_date"

// ByteSize is a number of bytes. A job file writes it with a unit, as in 4GiB.
type ByteSize int64

// Resources bound what a run takes from each worker.
type Resources struct {
	CPU         int      `json:"cpu,omitempty" jsonschema:"Threads for a scan or a gathering step"`
	Memory      ByteSize `json:"memory,omitempty" jsonschema:"What one SQL task may hold before it spills to disk"`
	Parallelism int      `json:"parallelism,omitempty" jsonschema:"Chunks of one stage in flight at once"`
	ChunkSize   ByteSize `json:"chunk_size,omitempty" jsonschema:"Where a text file is cut into chunks"`
}

// ResourcePresets are the named values of `resources`.
var ResourcePresets = map[string]Resources{
	"low":    {CPU: 1, Memory: 512 << 20, Parallelism: 1},
	"medium": {CPU: 4, Memory: 2 << 30, Parallelism: 8},
	"high":   {CPU: 32, Memory: 8 << 30, Parallelism: 32},
}

// Step is one step of a job. Exactly one of its fields gives it a StepKind.
type Step struct {
	Name    string   `json:"name" jsonschema:"Later steps use this name as a table"`
	Label   string   `json:"label,omitempty" jsonschema:"A title for people"`
	Read    *Read    `json:"read,omitempty"`
	SQL     string   `json:"sql,omitempty" jsonschema:"One query over earlier steps"`
	Engine  string   `json:"engine,omitempty" jsonschema:"The connection of a Spark cluster that runs the sql"`
	Check   *Check   `json:"check,omitempty"`
	Write   *Write   `json:"write,omitempty"`
	Exec    *Exec    `json:"exec,omitempty"`
	Copy    *Copy    `json:"copy,omitempty"`
	Script  string   `json:"script,omitempty" jsonschema:"A file of Spark SQL statements, relative to the job file"`
	PySpark *PySpark `json:"pyspark,omitempty"`
	// Alter, like every field that has the tag generated, is set only in a script's steps. No job file can have it.
	Alter *CatalogChange `json:"alter,omitempty" generated:"true"`
	// Settings are those of Spark's that a script has set, for a step with an Engine.
	Settings map[string]string `json:"settings,omitempty" generated:"true"`
	// Inline marks the script step of a script that was run directly. Its text is the job's own, and it takes no file.
	Inline    bool       `json:"inline,omitempty" generated:"true"`
	Statement *Statement `json:"statement,omitempty" generated:"true"`
}

// File is the file or glob that the step takes from beside its job file, or "".
func (s Step) File() string {
	switch {
	case s.Read != nil:
		return s.Read.File
	case s.PySpark != nil:
		return s.PySpark.File
	case s.Inline:
		return ""
	default:
		return s.Script
	}
}

// FileKey is the key that holds File, such as read.file.
func (s Step) FileKey() string {
	switch {
	case s.Read != nil:
		return "read.file"
	case s.PySpark != nil:
		return "pyspark.file"
	default:
		return string(ScriptStep)
	}
}

// Modules are the further files and folders that a program takes from beside its job file.
func (s Step) Modules() []string {
	if s.PySpark == nil {
		return nil
	}
	return s.PySpark.Files
}

// Incremental reports whether the step is an incremental read.
func (s Step) Incremental() bool { return s.Read != nil && s.Read.Incremental != nil }

// ConnectionKey is the same for all spellings of a connection's name.
func ConnectionKey(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }

// Read has one of File, Sandbox, HTTP, Command and Connection; the last goes with Path, Table or Query.
type Read struct {
	File        string            `json:"file,omitempty" jsonschema:"A file or glob, relative to the job file"`
	Sandbox     string            `json:"sandbox,omitempty" jsonschema:"SANDBOX/FILE, or a glob"`
	Connection  string            `json:"connection,omitempty" jsonschema:"The connection that holds the files or the table"`
	Path        string            `json:"path,omitempty" jsonschema:"A file, glob or folder in the connection"`
	Table       string            `json:"table,omitempty" jsonschema:"A table of the connection, as TABLE or DATABASE.TABLE"`
	Query       string            `json:"query,omitempty" jsonschema:"A query in the connection's own dialect"`
	SplitBy     string            `json:"split_by,omitempty" jsonschema:"The column by whose ranges the rows are read in parallel"`
	HTTP        *HTTPRead         `json:"http,omitempty"`
	Command     []string          `json:"command,omitempty" jsonschema:"A program and its arguments; its output is the rows"`
	Env         map[string]string `json:"env,omitempty" jsonschema:"Variables for the command"`
	Incremental *Incremental      `json:"incremental,omitempty"`
	Files       *FileSet          `json:"files,omitempty" generated:"true"`
	// Settings are those of Spark's that a script has set, and that bear on how a catalog table's files are read.
	Settings map[string]string `json:"settings,omitempty" generated:"true"`
	// ForChange adds the RowIDColumn, for a statement that changes the table's rows.
	ForChange bool `json:"for_change,omitempty" generated:"true"`
	AsOf
	FileOptions
}

// Wanted is the step's `incremental`, or the zero one.
func (r Read) Wanted() Incremental { return *cmp.Or(r.Incremental, &Incremental{}) }

// FromDatabase reports whether the step reads a table or a query.
func (r Read) FromDatabase() bool { return r.Table != "" || r.Query != "" }

// Check is a step that fails the run, or warns, unless another step's rows pass.
type Check struct {
	From      string   `json:"from" jsonschema:"The step whose rows are checked"`
	NotNull   []string `json:"not_null,omitempty" jsonschema:"Columns that may hold no NULL"`
	Unique    []string `json:"unique,omitempty" jsonschema:"Columns whose values together may appear only once"`
	MinRows   int      `json:"min_rows,omitempty" jsonschema:"The fewest rows there may be"`
	Condition string   `json:"condition,omitempty" jsonschema:"An expression that must be true of every row"`
	Severity  Severity `json:"severity,omitempty" jsonschema:"error (the default) fails the run; warn lets it go on with a warning"`
}

// Severity says what a broken rule of a check does to its run.
type Severity string

// The severities. Unset, it is SeverityError.
const (
	SeverityError Severity = "error"
	SeverityWarn  Severity = "warn"
)

// Exec is a step that runs either statements on a connection, or a program.
type Exec struct {
	Connection string            `json:"connection,omitempty" jsonschema:"The connection that runs the statements"`
	SQL        string            `json:"sql,omitempty" jsonschema:"Statements in that system's own dialect, separated by semicolons"`
	Command    []string          `json:"command,omitempty" jsonschema:"A program and its arguments, in place of connection and sql"`
	Env        map[string]string `json:"env,omitempty" jsonschema:"Variables for the command"`
}

// PySpark is a step that runs a PySpark program.
type PySpark struct {
	File  string            `json:"file" jsonschema:"The program, relative to the job file"`
	Args  []string          `json:"args,omitempty" jsonschema:"Its arguments"`
	Files []string          `json:"files,omitempty" jsonschema:"Modules, packages and other files that go with it, relative to the job file"`
	Env   map[string]string `json:"env,omitempty" jsonschema:"Variables for the program"`
}
