package contracts

import "time"

// TriggerKind is why a run began.
type TriggerKind string

// The kinds of trigger.
const (
	ManualTrigger   TriggerKind = "manual"
	ScheduleTrigger TriggerKind = "schedule"
	BackfillTrigger TriggerKind = "backfill"
	RetryTrigger    TriggerKind = "retry"
)

// Trigger is why a run began, and who began it. A retry keeps the tick and the backfill of the run it retries.
type Trigger struct {
	Kind        TriggerKind `json:"kind" enum:"manual,schedule,backfill,retry"`
	By          string      `json:"by,omitempty" doc:"The user or token that asked"`
	Tick        time.Time   `json:"tick,omitzero" doc:"The moment of the schedule that the run stands for"`
	Backfill    string      `json:"backfill,omitempty"`
	Retries     int         `json:"retries,omitempty" doc:"How many runs came before it in its line of retries"`
	FullRefresh bool        `json:"full_refresh,omitempty" doc:"Read everything, and replace the targets of the incremental reads"`
	Tables      []string    `json:"tables,omitempty" doc:"Load only these tables of the copy steps, and run no other step"`
	Again       bool        `json:"again,omitempty" doc:"Its backfill appends also what earlier runs have published"`
}

// Began is false for a run that is queued, or that was refused or cancelled before it had a definition.
func (r *Run) Began() bool { return r.Definition.Key != "" }

// FirstStarted is when the first run of its line of retries started.
func (r *Run) FirstStarted() time.Time {
	if r.LineStarted.IsZero() {
		return r.Started
	}
	return r.LineStarted
}

// Verdict is what a user has found out about a write or an exec that is in doubt.
type Verdict string

// The verdicts.
const (
	RepeatStep Verdict = "repeat"
	SkipStep   Verdict = "skip"
)

// Retry asks for a failed or cancelled run to be done again, from where it took effect.
type Retry struct {
	Files   map[string][]NamedObject `json:"files,omitempty" doc:"Uploaded files that replace those of a step, by step name"`
	InDoubt Verdict                  `json:"in_doubt,omitempty" enum:"repeat,skip" doc:"What to do with a step that may have taken effect"`
	Latest  bool                     `json:"latest,omitempty" doc:"Run the job's latest version. Refused if that changes a finished write or exec, or what it was made from"`
	Source  string                   `json:"source,omitempty" doc:"With latest, the present text of a job file that is not stored"`
	Force   bool                     `json:"force,omitempty" doc:"Publish even over a later load, or after a later run has appended the same rows"`
	// ID, if set, is the new run's. It is not sent to a server.
	ID string `json:"-"`
}

// Output is the rows of a read or sql step.
type Output struct {
	// Schema has all the step's columns. The manifest may hold only those that later steps use.
	Schema   Schema `json:"schema"`
	Manifest Object `json:"manifest"`
	Chunks   int    `json:"chunks"`
	// Bytes estimates the size as text of a script's kept rows.
	Bytes int64 `json:"bytes,omitempty"`
	// Written stands alone, in the place of rows, where a script's batch has ended with a ChangeRows write.
	Written *WriteOutcome `json:"written,omitempty"`
}

// Checkpoint is what a run leaves to its retry if it stops after a step took effect.
type Checkpoint struct {
	Format  int               `json:"format"`
	Outputs map[string]Output `json:"outputs"` // by step name
}

// Settled is a step that an earlier run has done, and that is not done again.
type Settled struct {
	State StepState `json:"state"`
	// Output is set if a step that is still to be done reads this one.
	Output *Output `json:"output,omitempty"`
}

// RunDefinition is a run's job as people see it.
type RunDefinition struct {
	FileName  string            `json:"file_name"`
	Source    string            `json:"source" doc:"The job file's text"`
	Scripts   map[string]string `json:"scripts,omitempty" doc:"The text of each script step's file, by step name"`
	Origin    string            `json:"origin,omitempty" doc:"The job file's path on the machine that submitted it"`
	Params    map[string]string `json:"params,omitempty"`
	Overrides map[string]string `json:"overrides,omitempty" doc:"The parameters that were given, which a retry with the latest version keeps"`
	RunDate   string            `json:"run_date"`
	Steps     []StepDefinition  `json:"steps"`
}

// StepDefinition is a step's place in its job's graph.
type StepDefinition struct {
	Name       string     `json:"name"`
	Label      string     `json:"label,omitempty"`
	Kind       StepKind   `json:"kind"`
	Inputs     []string   `json:"inputs,omitempty" doc:"The steps whose rows it reads"`
	Connection string     `json:"connection,omitempty"`
	File       string     `json:"file,omitempty" doc:"The file or glob that it reads from beside the job file"`
	Statement  *Statement `json:"statement,omitempty" doc:"For a step that a script generated, its place in the script"`
	SQL        string     `json:"sql,omitempty" doc:"The query of a step that a script generated"`
}
