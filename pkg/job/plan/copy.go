package plan

import (
	"context"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

// Table is the read and the write of one table of a copy, planned as a job of those two steps.
type Table struct{ *Steps }

// ResolveTable types a table's steps, given the description of its source.
func ResolveTable(
	ctx context.Context, job contracts.Job, read, write contracts.Step, described contracts.Manifest, now time.Time,
) (Table, error) {
	job.Steps = []contracts.Step{read, write}
	steps, err := Resolve(ctx, &jobfile.File{Job: job}, map[string]contracts.Manifest{read.Name: described}, now)
	return Table{steps}, err
}

// WriteStages lays out what follows the read, whose rows have been stored. The read is the run's step at.Steps.
func (t Table) WriteStages(rows contracts.Output, at Position) []Stage {
	steps := t.file.Job.Steps
	layout := builder{Steps: t.Steps, output: map[string]int{}, sizes: map[string]int64{}}
	layout.addCarried(0, steps[0].Name, rows.Manifest, rows)
	layout.round = len(layout.stages)
	layout.addStep(1, steps[1])
	for i, stage := range layout.stages {
		layout.stages[i] = stage.movedTo(at)
	}
	return layout.stages
}

// Snapshot is the stage that reads all the tables of a copy step.
func Snapshot(step int) contracts.Stage { return newStage(contracts.Snapshot, step, nil) }

// addTables is addScript for a copy step, whose first stage lists its tables.
func (b *builder) addTables(step int, begun []contracts.Stage) (ran bool) {
	own := b.add(Stage{Stage: newStage(contracts.List, step, nil, b.after(b.pending()...)...)})
	return b.keepGenerated(own, begun)
}
