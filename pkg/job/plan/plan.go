// Package plan turns a job into stages. It checks a job twice: when it is submitted, for what needs no
// data, and once its sources are scanned, for names and types.
//
// A read that follows a write or an exec has no columns until that has taken effect, since any source may show
// what it did. Such a read starts a new round, which is planned when the round before it has ended. So does the step
// after one that runs on an engine, whose columns are those that the engine gave, and a read with `for_each`, which
// needs the rows of its parent.
package plan

import (
	"context"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// Plan is what the workers need beyond the run record. A later round's plan only adds stages to it.
type Plan struct {
	Format int     `json:"format"`
	Stages []Stage `json:"stages"` // the first are those of Scans
	// Whole is false if it ends with the scans of a round that is yet to be planned.
	Whole bool `json:"whole"`
}

// Stage is a stage of the run with its work spelled out.
type Stage struct {
	contracts.Stage
	// Inputs are the stages whose chunks it reads, under the names that its queries use.
	Inputs map[string]int `json:"inputs,omitempty"`
	// Streamed is the input of which each task takes one chunk. The others are taken whole.
	Streamed string `json:"streamed,omitempty"`
	// Engine is the connection of the Spark cluster that runs the step's own SQL, in place of Queries.
	Engine string `json:"engine,omitempty"`
	// Queries run in order. A transform's last makes its rows; each of a check's finds offending rows.
	Queries []Query          `json:"queries,omitempty"`
	Need    *connector.Need  `json:"need,omitempty"`
	Schema  contracts.Schema `json:"schema,omitempty"` // of the rows that it makes or writes
	// Removal, if set, takes the place of a transform's Queries.
	Removal *Removal `json:"removal,omitempty"`
	// Declared is for the stages of a write, as in connector.Load.
	Declared []contracts.Declared `json:"declared,omitempty"`
}

// Query is a step's SQL.
type Query struct {
	Step     string           `json:"step"`
	Compiled compile.Compiled `json:"compiled"`
	// About says for people how a join runs and why, or which rule of a check this is.
	About string `json:"about,omitempty"`
}

// Check finds the faults in a job's SQL that need no schemas.
func Check(ctx context.Context, file *jobfile.File) error {
	_, err := Resolve(ctx, file, nil, time.Now())
	return err
}

// Scans are the stages that a run starts with: one for each read step of the first round.
func Scans(definition contracts.Definition) []contracts.Stage {
	var stages []contracts.Stage
	steps := definition.Job.Steps
	for i, step := range steps[:roundEnd(steps, 0, definition.LateFiles)] {
		if stage, has := sourceStage(i, step, definition.Settled); has {
			stages = append(stages, stage)
		}
	}
	return stages
}

// roundEnd is the position after the last step of the round that begins at start.
func roundEnd(steps []contracts.Step, start int, lateFiles []string) int {
	for i := start; i < len(steps); i++ {
		if Waits(steps[start:i], steps[i], lateFiles) || hasParentAmong(steps[start:i], steps[i]) {
			return i
		}
	}
	return len(steps)
}

func newStage(kind contracts.StageKind, step int, follows *int, after ...int) contracts.Stage {
	stage := contracts.Stage{
		Kind: kind, Steps: []int{step}, After: after, Follows: follows, Tasks: 1, Chunks: contracts.Unknown,
	}
	if follows != nil {
		stage.Tasks = contracts.Unknown
	}
	return stage
}
