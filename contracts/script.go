package contracts

import "fmt"

// MaxScriptBytes is the size of the largest script.
const MaxScriptBytes = 4 << 20

// MaxStages is how many stages a run may grow to. A statement that loads a table takes about ten.
const MaxStages = 10_000

// Statement is the place in a script or a program that a step was generated from, or that of its copy step.
type Statement struct {
	// Script is the name of the script step, and File that of its script.
	Script string `json:"script"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	// Table is the source's table, if Script names a copy step.
	Table string `json:"table,omitempty"`
}

// String leaves out the line if it is not known.
func (s Statement) String() string {
	if s.Line == 0 {
		return s.File
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// ScriptProgress is how far a script or pyspark step has come, in this run and in those that it retries.
type ScriptProgress struct {
	// Batch is what its latest interpret task stored, which includes the state of its session. For a program it
	// is the latest batch with an effect, and is empty before the first.
	Batch Object `json:"batch"`
	// Finished says that the steps of that batch have succeeded.
	Finished bool `json:"finished,omitempty"`
	// Written has the counts of that batch's write, if it has succeeded in any attempt.
	Written *WriteOutcome `json:"written,omitempty"`
	// Changed says that one of its statements has taken effect.
	Changed bool `json:"changed,omitempty"`
	// Appended says that one has added rows, which running the script anew would add a second time.
	Appended bool `json:"appended,omitempty"`
	// Attempt is the attempt at a program that may add batches.
	Attempt string `json:"attempt,omitempty"`
	// Diverged says that a program was stopped because it took another path than an earlier attempt had. Lenient says
	// that the user has then asked for its finished writes to count as done.
	Diverged bool `json:"diverged,omitempty"`
	Lenient  bool `json:"lenient,omitempty"`
}

// StopBatch stops the batch that a program waits for, if there is one. A publish that has begun is finished.
func (r *Run) StopBatch() {
	for at := r.OpenBatch; r.OpenBatch > 0 && at < len(r.Stages); at++ {
		r.Stages[at].Stopped = true
	}
}

// JobSteps are the steps that the run's job file has. Those that scripts have generated come after them.
func (r *Run) JobSteps() []StepState {
	for i, step := range r.Steps {
		if step.Statement != nil {
			return r.Steps[:i]
		}
	}
	return r.Steps
}

// StepOrder lists the positions of all steps in the order of their work, with a script's own steps after the script.
func (r *Run) StepOrder() []int {
	order := make([]int, 0, len(r.Steps))
	own := r.JobSteps()
	generated := len(own)
	for i, step := range own {
		order = append(order, i)
		for ; generated < len(r.Steps) && r.Steps[generated].Statement.Script == step.Name; generated++ {
			order = append(order, generated)
		}
	}
	return order
}

// Printed lists the pieces of what the run's scripts have printed, in order.
func (r *Run) Printed() (pieces []Object) {
	for _, stage := range r.Stages {
		if stage.Printed != nil {
			pieces = append(pieces, *stage.Printed)
		}
		pieces = append(pieces, stage.Output...)
	}
	return pieces
}

// PrintedBytes is the size of all that the run's scripts have printed.
func (r *Run) PrintedBytes() (size int64) {
	for _, piece := range r.Printed() {
		size += piece.Size
	}
	return size
}

// TookEffect reports whether a step has changed something outside Millrace, or is a script that has done so in part.
func (s StepState) TookEffect() bool { return s.Outcome != nil || s.Script != nil && s.Script.Changed }

// ScriptAppended reports whether the step is a script that has added rows, which a new run would add again.
func (s StepState) ScriptAppended() bool { return s.Script != nil && s.Script.Appended }
