package contracts

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Status is where a run stands.
type Status string

// A run starts as Running and ends in one of the other three.
const (
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Run is the record of one run. Its size grows with the job's steps, never with its chunks, and every
// task in flight can be rebuilt from it.
type Run struct {
	Format      int       `json:"format"`
	ID          string    `json:"id"`
	Job         string    `json:"job"`
	Status      Status    `json:"status"`
	RunDate     string    `json:"run_date"`
	Started     time.Time `json:"started"`
	Finished    time.Time `json:"finished,omitzero"`
	TraceID     string    `json:"trace_id"`
	TraceURL    string    `json:"trace_url,omitempty"` // filled in for readers, not stored
	TraceParent string    `json:"trace_parent"`
	Parallelism int       `json:"parallelism"`
	Definition  Object    `json:"definition"`
	Plan        *Object   `json:"plan,omitempty"`    // once the first round's sources have been scanned
	Planned     bool      `json:"planned,omitempty"` // no more stages will be added
	Version     int       `json:"version,omitempty"` // of the stored job
	// FirstName is set if the job has been renamed. See JobKey.
	FirstName string `json:"first_name,omitempty"`
	// Params are the values used, long ones cut short.
	Params  map[string]string `json:"params,omitempty"`
	Trigger Trigger           `json:"trigger,omitzero"`
	// Deadline, if set, is when the run fails unless it has ended.
	Deadline   time.Time `json:"deadline,omitzero"`
	RetryOf    string    `json:"retry_of,omitempty"`
	RetriedBy  string    `json:"retried_by,omitempty"`
	Checkpoint *Object   `json:"checkpoint,omitempty"`
	// LineStarted is set in a retry, to when the first run of its line started.
	LineStarted time.Time `json:"line_started,omitzero"`
	// Forced says that the user lets the run publish whatever later runs have loaded.
	Forced bool `json:"forced,omitempty"`
	// Interrupted says that the embedded process that had the run was killed. While it is Paused it
	// starts nothing more, but finishes a publish that has begun.
	Interrupted bool `json:"interrupted,omitempty"`
	Paused      bool `json:"paused,omitempty"`
	// Owner, if set, names the one process whose workers do the run, with its own connections. Any may
	// finish a publish or clean up.
	Owner string `json:"owner,omitempty"`
	// Holder is set in the run of an outside client's Spark Connect session, and names the process that has the session.
	Holder string `json:"holder,omitempty"`
	// A run with incremental reads begins once it has their cursors, which another of the job may hold.
	HasCursors  bool   `json:"has_cursors,omitempty"`
	WaitsForRun string `json:"waits_for_run,omitempty"`
	// Failure or CancelAsked stop the run: it starts nothing more, finishes a publish that has begun,
	// and cleans up.
	Failure     *Failure `json:"failure,omitempty"`
	CancelAsked bool     `json:"cancel_asked,omitempty"`
	// OpenBatch is the first stage of the batch that a program waits for, or 0. The batch has all later stages too.
	OpenBatch int         `json:"open_batch,omitempty"`
	Warnings  []string    `json:"warnings,omitempty"`
	Steps     []StepState `json:"steps"`
	Stages    []Stage     `json:"stages"`
}

// JobKey is what a job's cursors and published dates are kept under: its first name, which a rename leaves alone.
func (r *Run) JobKey() string { return cmp.Or(r.FirstName, r.Job) }

// Stopping reports whether the run has failed or been cancelled.
func (r *Run) Stopping() bool { return r.Failure != nil || r.CancelAsked }

// Stops reports whether a stage is to start nothing more, because its run or its batch has failed or been cancelled.
func (r *Run) Stops(stage int) bool { return r.Stopping() || r.Stages[stage].Stopped }

// InDoubt reports whether a write or an exec may have taken effect without that being known.
func (r *Run) InDoubt() bool {
	return slices.ContainsFunc(r.Steps, func(step StepState) bool { return step.InDoubt })
}

// FedIncrementally reports whether a write step gets rows of an incremental read.
func (r *Run) FedIncrementally(write int) bool {
	return slices.ContainsFunc(r.Steps, func(step StepState) bool {
		return step.Increment != nil && slices.Contains(step.Increment.Writes, write)
	})
}

// Wants reports whether the task is in flight and should go on.
func (r *Run) Wants(task Task) bool {
	return r.Awaits(task) && (!r.Stops(task.Stage) || r.Stages[task.Stage].Kind.Unstoppable())
}

// Awaits reports whether the task is in flight.
func (r *Run) Awaits(task Task) bool {
	return task.Stage < len(r.Stages) && slices.Contains(r.Stages[task.Stage].InFlight, task.Index)
}

// InFlight lists the tasks that have been handed out and have not ended.
func (r *Run) InFlight() []Task {
	var tasks []Task
	for at, stage := range r.Stages {
		for _, index := range stage.InFlight {
			tasks = append(tasks, Task{Run: r.ID, Stage: at, Index: index})
		}
	}
	return tasks
}

// StageOf finds a step's stage of some kind, or returns -1.
func (r *Run) StageOf(step int, kind StageKind) int {
	return slices.IndexFunc(r.Stages, func(s Stage) bool { return s.Kind == kind && slices.Contains(s.Steps, step) })
}

// IsCopy reports whether a stage only turns the chunks of a read into Millrace's own Parquet, and runs no step's SQL.
func (r *Run) IsCopy(stage int) bool {
	return r.Stages[stage].Kind == Transform && r.Steps[r.Stages[stage].Steps[0]].Kind != SQLStep
}

// StepNames are those of a stage's steps.
func (r *Run) StepNames(stage int) []string {
	names := make([]string, len(r.Stages[stage].Steps))
	for i, step := range r.Stages[stage].Steps {
		names[i] = r.Steps[step].Name
	}
	return names
}

// Title is what people call a stage, such as "cleaned, banded (transform)".
func (r *Run) Title(stage int) string {
	return strings.Join(r.StepNames(stage), ", ") + " (" + string(r.Stages[stage].Kind) + ")"
}

// Failure is why a run failed.
type Failure struct {
	Step    string `json:"step,omitempty"`
	Message string `json:"message"`
	// InvalidJob marks a fault in the job file that showed only once its sources had been scanned.
	InvalidJob bool `json:"invalid_job,omitempty"`
	TimedOut   bool `json:"timed_out,omitempty"`
	// InScript says that the message starts with a place in a script.
	InScript bool `json:"in_script,omitempty"`
	// Overtaken marks a run that stopped because it would have undone or repeated a later run's load.
	Overtaken bool `json:"overtaken,omitempty"`
}

// NewFailure has the error's text, made Brief.
func NewFailure(step string, err error) *Failure {
	return &Failure{Step: step, Message: Brief(err.Error())}
}

// CheckWarning is the warning of a check step whose rules are broken. With no findings it is how that starts.
func CheckWarning(step, findings string) string { return "step " + step + ": " + findings }

// Brief cuts a message to a length that a record can hold.
func Brief(message string) string {
	const longest = 4096
	if len(message) > longest {
		message = message[:longest/2] + " … " + message[len(message)-longest/2:]
	}
	return strings.ToValidUTF8(message, "?")
}

// StepState is what a step has done so far.
type StepState struct {
	Name string   `json:"name"`
	Kind StepKind `json:"kind"`
	// Rows were passed on or, by a write, published.
	Rows        int64         `json:"rows"`
	Rejected    int64         `json:"rejected,omitempty"`
	Report      *Object       `json:"report,omitempty"` // a StoredReport
	Destination *Destination  `json:"destination,omitempty"`
	Outcome     *WriteOutcome `json:"outcome,omitempty"`  // once a write or an exec has taken effect
	InDoubt     bool          `json:"in_doubt,omitempty"` // it may have taken effect, in whole or in part
	DoneBy      string        `json:"done_by,omitempty"`  // an earlier run, so that this one leaves the step out
	Increment   *Increment    `json:"increment,omitempty"`
	// ReadFrom is the address of a read step's connection, or the URL of its local file or glob.
	ReadFrom string `json:"read_from,omitempty"`
	// Replaces names the target that a write replaces, where a full refresh makes it do so.
	Replaces string `json:"replaces,omitempty"`
	// Script is set in a script or pyspark step that has begun, and Statement in the steps that it has generated.
	Script    *ScriptProgress `json:"script,omitempty"`
	Statement *Statement      `json:"statement,omitempty"`
	// Accumulates marks a script's write whose rows a new run of the script would add again.
	Accumulates bool `json:"accumulates,omitempty"`
	// Failure is set in a program's step, or a copied table's write, that has failed without stopping the run.
	Failure *Failure `json:"failure,omitempty"`
}

// Destination is where a write step's rows go, or where an exec step runs.
type Destination struct {
	Connection string `json:"connection"`
	System     string `json:"system"`          // such as clickhouse, duckdb or lake
	Address    string `json:"address"`         // the connection's URL without credentials
	Table      string `json:"table,omitempty"` // or a lake table's path
	File       bool   `json:"file,omitempty"`  // Table is the path of one file
}

// CommandSystem is the System of an exec step that runs a program. Its destination has no connection or address.
const CommandSystem = "command"

// SystemOf is the kind of system at a connection's address, such as clickhouse for both of its protocols.
func SystemOf(address string) string { return address[:max(0, strings.IndexAny(address, "+:"))] }

// Unknown is a count of tasks or chunks that is not known yet.
const Unknown = -1

// Stage is a set of like tasks, numbered from 0 and handed out in order.
type Stage struct {
	Kind  StageKind `json:"kind"`
	Steps []int     `json:"steps"`           // positions in Run.Steps
	After []int     `json:"after,omitempty"` // stages that must be complete first
	// Follows is the stage for each of whose chunks this one has a task. Without it there is one task.
	Follows *int `json:"follows,omitempty"`
	// Partial says that a later stage finishes its last step, as by merging the aggregates of its chunks.
	Partial bool `json:"partial,omitempty"`
	// Carried is the Manifest of a stage with no tasks, whose chunks an earlier run made.
	Carried *Object `json:"carried,omitempty"`
	// Extension has the steps and stages that an interpret stage adds to the run, and Printed the text that it printed.
	Extension *Object `json:"extension,omitempty"`
	// The first stage of a program's batch has the batch's Extension.
	Printed *Object `json:"printed,omitempty"`
	// Output has the pieces of what a program has printed so far.
	Output []Object `json:"output,omitempty"`
	// Stopped marks the stages of a program's batch that has failed or been cancelled, and those of a copied table that
	// has failed. The run goes on without them.
	Stopped bool `json:"stopped,omitempty"`

	Tasks    int   `json:"tasks"`
	Next     int   `json:"next"` // tasks before this one have been handed out
	InFlight []int `json:"in_flight,omitempty"`
	Broken   bool  `json:"broken,omitempty"` // a task failed or was abandoned
	Chunks   int   `json:"chunks"`           // that it makes
	Rows     int64 `json:"rows"`
	// Started is when its first task was handed out, and Finished when its last one ended.
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
	// Progress is the share of a long task that is done. It is filled in for readers, not stored.
	Progress    float64 `json:"progress,omitempty"`
	WaitsForRun string  `json:"waits_for_run,omitempty"` // which is publishing to the same table
	TraceParent string  `json:"trace_parent,omitempty"`
}

// Ended counts the tasks that are no longer in flight.
func (s *Stage) Ended() int { return s.Next - len(s.InFlight) }

// Complete reports whether all tasks have succeeded.
func (s *Stage) Complete() bool { return s.Ended() == s.Tasks && !s.Broken }

// Definition is all that a run was given. It never changes.
type Definition struct {
	Format   int    `json:"format"`
	FileName string `json:"file_name"`
	Source   string `json:"source"`
	// Job has its defaults, parameters and run date filled in.
	Job Job `json:"job"`
	// Files are the files of each step that has `file:`, by step name.
	Files map[string][]NamedObject `json:"files,omitempty"`
	// Scripts has the text of each script step's file, by step name.
	Scripts map[string]string `json:"scripts,omitempty"`
	// Resumed says how far earlier runs have come with the scripts that they did not finish, by step name.
	Resumed map[string]ScriptProgress `json:"resumed,omitempty"`
	// LateFiles names the `file:` steps whose files an earlier step may write. They are looked for in their turn.
	LateFiles []string `json:"late_files,omitempty"`
	// SafeFiles names the read steps whose files no write of the job can replace. They need not be copied.
	SafeFiles []string `json:"safe_files,omitempty"`
	// Overrides are the parameters that were given with the run.
	Overrides map[string]string `json:"overrides,omitempty"`
	// Dir is where relative paths start, if the job runs on the machine that has it: the job file's folder, or the
	// working directory of a script or a program that was run directly.
	Dir string `json:"dir,omitempty"`
	// Origin is the job file's path on the machine that submitted it.
	Origin string `json:"origin,omitempty"`
	// Settled are the steps that earlier runs have done, by name.
	Settled map[string]Settled `json:"settled,omitempty"`
	// Increments are the incremental reads, by name.
	Increments  map[string]Increment `json:"increments,omitempty"`
	FullRefresh bool                 `json:"full_refresh,omitempty"`
	// Tables, if set, are the only ones that the copy steps load. All other steps are then among Settled.
	Tables []string `json:"tables,omitempty"`
	// In a retry, Line is the first run of its line, and Copied has the writes of the tables that those have loaded.
	Line   string      `json:"line,omitempty"`
	Copied []StepState `json:"copied,omitempty"`
}

// JobFolder is where the job's own files lie, if it runs on the machine that has them.
func (d Definition) JobFolder() string {
	if d.Dir == "" || d.Origin == "" {
		return d.Dir
	}
	return filepath.Dir(d.Origin)
}

// StoredReport is a read step's report as it is kept beside the run.
type StoredReport struct {
	Format int `json:"format"`
	ReadReport
}
