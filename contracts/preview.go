package contracts

import "encoding/json"

// PreviewRows is how many rows of each step a preview shows.
const PreviewRows = 10

// Draft is a job to look at without running it: a job file's text, a stored job, or both.
type Draft struct {
	Job      string            `json:"job,omitempty" doc:"A stored job. Its text and its files stand in for those left out here"`
	FileName string            `json:"file_name,omitempty" doc:"The job file's name, for messages"`
	Source   string            `json:"source,omitempty" doc:"The job file's text"`
	Version  int               `json:"version,omitempty" minimum:"0" doc:"The version of the stored job; the latest by default"`
	Params   map[string]string `json:"params,omitempty"`
	RunDate  string            `json:"run_date,omitempty" doc:"YYYY-MM-DD; today in the job's time zone by default"`
	// Files are not deleted afterwards, so an editor can name the same uploads again.
	Files map[string][]NamedObject `json:"files,omitempty" doc:"The uploaded files of each step that has file:, by step name"`
	// Missing is shown as that step's error.
	Missing map[string]string `json:"missing,omitempty" doc:"Why a step's files could not be found, by step name"`
	// DropUploads is for a caller that uploaded Files for this call alone.
	DropUploads bool `json:"drop_uploads,omitempty" doc:"Whether a preview deletes the uploaded files when it ends"`
	// Dir is the job file's folder. It is not sent to a server.
	Dir string `json:"-"`
}

// DraftQuery asks for the rows of a job's last step, without starting a run.
type DraftQuery struct {
	Source string `json:"source" doc:"A job file whose steps read sandboxes or are SQL"`
	Limit  int64  `json:"limit,omitempty" minimum:"0" doc:"The most rows to return; all by default"`
}

// Preview is a job's first rows, as `millrace run --preview --json` prints them.
type Preview struct {
	ID      string        `json:"id"`
	Job     string        `json:"job"`
	Status  Status        `json:"status" enum:"succeeded,failed"`
	TraceID string        `json:"trace_id"`
	RunDate string        `json:"run_date"`
	Failure *Failure      `json:"failure,omitempty" doc:"That of the first step that failed"`
	Steps   []StepPreview `json:"steps"`
}

// Skipped is the status of a step that a preview did not run.
const Skipped Status = "skipped"

// StepPreview is a step's columns and first rows. Those of a write are the rows that it tried.
type StepPreview struct {
	Name     string              `json:"name"`
	Kind     StepKind            `json:"kind"`
	Status   Status              `json:"status" enum:"succeeded,failed,skipped"`
	Columns  Schema              `json:"columns,omitempty"`
	Rows     int                 `json:"rows" doc:"How many rows the sample holds"`
	Sample   [][]json.RawMessage `json:"sample,omitempty" doc:"Rows of cells, spelled as by millrace sql --format json. A bigint is a number of up to 19 digits"`
	Total    *int64              `json:"total,omitempty" doc:"How many rows the step has, where the preview saw them all"`
	Decided  *FileOptions        `json:"decided,omitempty" doc:"How a file was read"`
	Notes    []string            `json:"notes,omitempty"`
	Warnings []string            `json:"warnings,omitempty" doc:"The broken rules of a check that only warns"`
	// Destination is left as it was.
	Destination *Destination `json:"destination,omitempty"`
	Error       *Problem     `json:"error,omitempty"`
}

// Problem is a fault in a job. Lines and columns count the job file's characters from 1.
type Problem struct {
	Step    string `json:"step,omitempty"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty" doc:"The job may still run: a file or table is missing now, or types come from a part of a file"`
}

// Validation is what can be told of a job without running it.
type Validation struct {
	Valid    bool          `json:"valid" doc:"Whether all problems are warnings"`
	Problems []Problem     `json:"problems"`
	Steps    []StepOutline `json:"steps" doc:"Empty if the text cannot be read as a job"`
}

// StepOutline is a step's place in the graph.
type StepOutline struct {
	Name    string   `json:"name"`
	Kind    StepKind `json:"kind"`
	Line    int      `json:"line"`
	Inputs  []string `json:"inputs" doc:"The steps whose rows it uses"`
	Columns Schema   `json:"columns,omitempty" doc:"Of a read or sql step, where they can be known"`
}
