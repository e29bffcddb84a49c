package artifacts

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// A run's steps and stages are those of its definition and plan, together with those of its scripts' extensions.

// Extension returns what an interpret task stored.
func (d *Data) Extension(ctx context.Context, object contracts.Object) (plan.Extension, error) {
	return cached(ctx, d, d.extensions, object)
}

// growth is all that a run's extensions have added, up to one of them.
type growth struct {
	// steps and timezones have an entry for each generated step.
	steps     []contracts.Step
	inputs    [][]string
	timezones []string
	// stages has every stage up to the last generated one, and is empty at the positions of the others.
	stages []plan.Stage
}

// growthOf builds on the latest growth that is cached, so that a task loads only the extensions that are new.
func (d *Data) growthOf(ctx context.Context, run *contracts.Run) (grown growth, err error) {
	var missing []contracts.Object
	for _, stage := range slices.Backward(run.Stages) {
		if stage.Extension == nil {
			continue
		}
		var found bool
		if grown, found = d.growths.Get(stage.Extension.Key); found {
			break
		}
		missing = append(missing, *stage.Extension)
	}
	if len(missing) == 0 {
		return grown, nil
	}
	// What is cached is shared, so the first append must copy it.
	grown = growth{
		slices.Clip(grown.steps), slices.Clip(grown.inputs), slices.Clip(grown.timezones), slices.Clip(grown.stages),
	}
	for _, object := range slices.Backward(missing) {
		extension, err := d.Extension(ctx, object)
		if err != nil {
			return grown, err
		}
		grown.steps = append(grown.steps, extension.Steps...)
		grown.inputs = append(grown.inputs, extension.Inputs...)
		grown.timezones = append(grown.timezones, slices.Repeat([]string{extension.Timezone}, len(extension.Steps))...)
		if gap := extension.FirstStage - len(grown.stages); gap > 0 {
			grown.stages = append(grown.stages, make([]plan.Stage, gap)...)
		}
		grown.stages = append(grown.stages, extension.Stages...)
	}
	d.growths.Add(missing[0].Key, grown)
	return grown, nil
}

// Job returns the run's job with the steps that its scripts have generated, as one of its steps sees it.
func (d *Data) Job(ctx context.Context, run *contracts.Run, step int) (contracts.Job, error) {
	definition, err := d.Definition(ctx, run)
	job := definition.Job
	if err != nil || len(run.Steps) == len(run.JobSteps()) {
		return job, err
	}
	grown, err := d.growthOf(ctx, run)
	if err != nil {
		return job, err
	}
	if step >= len(job.Steps) && grown.timezones[step-len(job.Steps)] != "" {
		job.Timezone = grown.timezones[step-len(job.Steps)]
	}
	job.Steps = slices.Concat(job.Steps, grown.steps)[:len(run.Steps)] // The last extension may not have been taken.
	return job, nil
}

// Generated returns the steps that the run's scripts have generated, and the names of each one's inputs.
func (d *Data) Generated(ctx context.Context, run *contracts.Run) ([]contracts.Step, [][]string, error) {
	grown, err := d.growthOf(ctx, run)
	if err != nil {
		return nil, nil, err
	}
	taken := len(run.Steps) - len(run.JobSteps())
	return grown.steps[:taken], grown.inputs[:taken], nil
}

// File returns the job file that the run was given, with the steps that its scripts have generated.
func (d *Data) File(ctx context.Context, run *contracts.Run) (*jobfile.File, error) {
	file, err := d.GivenFile(ctx, run)
	if err != nil || len(run.Steps) == len(run.JobSteps()) {
		return file, err
	}
	whole := *file
	whole.Job, err = d.Job(ctx, run, 0)
	return &whole, err
}

// GivenFile returns the job file that the run was given.
func (d *Data) GivenFile(ctx context.Context, run *contracts.Run) (*jobfile.File, error) {
	if file, found := d.files.Get(run.Definition.Key); found {
		return file, nil
	}
	definition, err := d.Definition(ctx, run)
	if err != nil {
		return nil, err
	}
	file, err := jobfile.Reopen(definition)
	if err == nil {
		d.files.Add(run.Definition.Key, file)
	}
	return file, err
}

// Planned finds the stages of a run that has a plan.
type Planned struct {
	own, generated []plan.Stage
}

// PlannedOf is the plan of stages that belong to no run.
func PlannedOf(stages ...plan.Stage) Planned { return Planned{own: stages} }

// Stage returns a stage with its work spelled out.
func (p Planned) Stage(at int) plan.Stage {
	if at < len(p.generated) && p.generated[at].Kind != "" {
		return p.generated[at]
	}
	return p.own[at]
}

// Plan returns the stages of a run that has a plan.
func (d *Data) Plan(ctx context.Context, run *contracts.Run) (Planned, error) {
	own, err := cached(ctx, d, d.plans, *run.Plan)
	if err != nil {
		return Planned{}, err
	}
	grown, err := d.growthOf(ctx, run)
	return Planned{own: own.Stages, generated: grown.stages}, err
}

// PlanBatch lays out a batch as the next extension of a run. from is the place that its steps were generated from.
func (d *Data) PlanBatch(
	ctx context.Context, run *contracts.Run, batch plan.Batch, from contracts.Statement,
	destinationOf func(contracts.Step) (*contracts.Destination, error),
) (plan.Extension, error) {
	definition, err := d.Definition(ctx, run)
	if err != nil {
		return plan.Extension{}, err
	}
	described := map[string]contracts.Object{}
	for name, manifest := range batch.Sources {
		stored, err := Save(ctx, d, Work(run.ID), manifest)
		if err != nil {
			return plan.Extension{}, err
		}
		described[name] = *stored
	}
	batch.Steps = slices.Clone(batch.Steps)
	for i := range batch.Steps {
		batch.Steps[i].Statement = &from
	}
	after := plan.Position{Steps: len(run.Steps), Stages: len(run.Stages)}
	extension := batch.Plan(definition.Job.Resources, described, after)
	if last := batch.Steps[len(batch.Steps)-1]; last.Alter != nil {
		extension.Destination, err = destinationOf(last)
	}
	return extension, err
}

// Result returns the rows that a finished extension gives back to its session, or nil if it gives none.
func (d *Data) Result(ctx context.Context, run *contracts.Run, finished plan.Extension) (*contracts.Output, error) {
	if finished.Result == nil {
		return changedRows(run, finished), nil
	}
	rows, err := d.Output(ctx, run, *finished.Result)
	if err != nil {
		return nil, err
	}
	stored, err := Save(ctx, d, Work(run.ID), rows)
	if err != nil {
		return nil, err
	}
	return new(plan.OutputOf(rows, *stored)), nil
}

// changedRows is what an extension's ChangeRows write or its upkeep has done. It is nil if the run has had neither.
func changedRows(run *contracts.Run, finished plan.Extension) *contracts.Output {
	for _, step := range finished.Steps {
		changesRows := step.Write != nil && step.Write.Mode == contracts.ChangeRows
		if !changesRows && (step.Alter == nil || step.Alter.Upkeep == nil) {
			continue
		}
		for _, state := range slices.Backward(run.Steps) {
			if state.Name == step.Name && state.Outcome != nil {
				return &contracts.Output{Written: state.Outcome}
			}
		}
	}
	return nil
}
