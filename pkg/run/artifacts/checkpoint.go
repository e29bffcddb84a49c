package artifacts

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Checkpoint stores what the retry of a stopped run may need: the rows of each step that is complete.
// It returns nil if no step took effect, as a retry then starts afresh.
func (d *Data) Checkpoint(ctx context.Context, run *contracts.Run) (*contracts.Object, error) {
	mayHaveTakenEffect := func(step contracts.StepState) bool {
		return (step.TookEffect() || step.InDoubt) && step.CopiedTable() == "" // A retry reads a copy's tables anew.
	}
	if !slices.ContainsFunc(run.Steps, mayHaveTakenEffect) {
		return nil, nil
	}
	definition, err := d.Definition(ctx, run)
	if err != nil {
		return nil, err
	}
	left := contracts.Checkpoint{Format: contracts.Format, Outputs: map[string]contracts.Output{}}
	for i, step := range run.JobSteps() {
		output := definition.Settled[step.Name].Output
		if output == nil && step.Kind.YieldsRows() {
			if output, err = d.saveOutput(ctx, run, i); err != nil {
				return nil, err
			}
		}
		if output != nil {
			left.Outputs[step.Name] = *output
		}
	}
	return Save(ctx, d, Kept(run.ID), left)
}

// saveOutput returns nil for a step whose rows are not all there, or went straight into the next step.
func (d *Data) saveOutput(ctx context.Context, run *contracts.Run, step int) (*contracts.Output, error) {
	var making []int // The stages that made the step's rows: a scan, an extract and a copy, or some of them.
	for at, stage := range run.Stages {
		if stage.Steps[len(stage.Steps)-1] == step && stage.Complete() && !stage.Partial {
			making = append(making, at)
		}
	}
	if len(making) == 0 || run.Plan == nil {
		return nil, nil
	}
	first, err := d.Output(ctx, run, making[0])
	if err != nil {
		return nil, err
	}
	last, err := d.Output(ctx, run, making[len(making)-1])
	if err != nil || last.Deferred != nil {
		return nil, err
	}
	stored, err := Save(ctx, d, Work(run.ID), last)
	if err != nil {
		return nil, err
	}
	return &contracts.Output{Schema: first.Schema, Manifest: *stored, Chunks: len(last.Chunks)}, nil
}

// Output returns the rows of a complete stage.
func (d *Data) Output(ctx context.Context, run *contracts.Run, stage int) (contracts.Manifest, error) {
	if run.Stages[stage].Follows == nil {
		return d.Manifest(ctx, run, stage)
	}
	planned, err := d.Plan(ctx, run)
	if err != nil {
		return contracts.Manifest{}, err
	}
	chunks, err := d.Chunks(ctx, run, stage)
	return contracts.Manifest{Schema: planned.Stage(stage).Schema, Chunks: chunks}, err
}

// UploadsOf lists the keys of the files that were uploaded for a run.
func (d *Data) UploadsOf(ctx context.Context, run *contracts.Run) (keys []string, err error) {
	if !run.Began() {
		return nil, nil
	}
	definition, err := d.Definition(ctx, run)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, nil
	}
	for _, files := range definition.Files {
		for _, file := range files {
			if Uploads.Holds(file.Object) {
				keys = append(keys, file.Object.Key)
			}
		}
	}
	return keys, err
}

// ClearWork deletes a run's chunks.
func (d *Data) ClearWork(ctx context.Context, run string) error {
	return d.Objects.Own.DeleteFolder(ctx, string(Work(run)))
}

// Clear deletes a run's chunks and uploads.
func (d *Data) Clear(ctx context.Context, run *contracts.Run) error {
	uploads, err := d.UploadsOf(ctx, run)
	for _, key := range uploads {
		if err == nil {
			err = d.Objects.Own.Delete(ctx, key)
		}
	}
	if err != nil {
		return err
	}
	return d.ClearWork(ctx, run.ID)
}
