package launch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// validation is one call of Validate.
type validation struct {
	file     *jobfile.File
	problems []contracts.Problem
	sources  map[string]contracts.Manifest
	// guessed has the steps that stand on types from a part of a file.
	guessed map[string]bool
}

// Validate implements api.Drafts. It calls no API, starts no program and connects to no target.
func (e Editor) Validate(ctx context.Context, draft contracts.Draft) (contracts.Validation, error) {
	stored, err := e.complete(ctx, &draft)
	if err != nil {
		return contracts.Validation{}, err
	}
	file, faults, err := jobfile.Examine(cmp.Or(draft.FileName, draftName), draft.Source, jobfile.Arguments{Params: draft.Params, RunDate: draft.RunDate})
	v := validation{file: file, problems: []contracts.Problem{}, sources: map[string]contracts.Manifest{}, guessed: map[string]bool{}}
	if err != nil {
		v.problems = append(v.problems, file.Problem(err))
	}
	if faults == nil || len(file.Job.Steps) > jobfile.MaxSteps {
		return contracts.Validation{Problems: v.problems, Steps: []contracts.StepOutline{}}, nil
	}
	definition, missing, err := e.control.define(file, draft, stored)
	if err != nil {
		return contracts.Validation{}, err
	}
	for name, reason := range missing {
		v.warn(file.StepNamed(name), "read.file", errors.New(reason))
	}
	e.checkConnections(&v, faults)
	e.findColumns(ctx, &v, definition, faults)
	steps := v.outline(plan.Examine(ctx, file, v.sources, time.Now(), faults))
	slices.SortStableFunc(v.problems, func(a, b contracts.Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	valid := !slices.ContainsFunc(v.problems, func(problem contracts.Problem) bool { return !problem.Warning })
	return contracts.Validation{Valid: valid, Problems: v.problems, Steps: steps}, ctx.Err()
}

func (v *validation) add(step int, err error, warning bool) {
	problem := v.file.StepProblem(step, err)
	problem.Warning = warning
	v.problems = append(v.problems, problem)
}

func (v *validation) warn(step int, key string, err error) {
	v.add(step, v.file.StepError(step, key, "%s", err), true)
}

// checkConnections only warns, as the connection may be added before the job runs. Those of reads are
// checked where they are read.
func (e Editor) checkConnections(v *validation, faults map[int]error) {
	for i, step := range v.file.Job.Steps {
		if e.control.Connections == nil || faults[i] != nil || step.Read != nil {
			continue
		}
		if _, err := e.control.Connections.Destination(step); err != nil {
			v.warn(i, jobfile.ConnectionKey(step), err)
		}
	}
}

// findColumns takes those of the sources that the job declares, or that a reader tells in time.
func (e Editor) findColumns(ctx context.Context, v *validation, definition contracts.Definition, faults map[int]error) {
	asked := map[int]*glance{}
	for i, step := range v.file.Job.Steps {
		switch read := step.Read; {
		case read == nil, faults[i] != nil:
		case read.HTTP != nil, read.Command != nil, read.File != "" && len(definition.Files[step.Name]) == 0, plan.Waits(v.file.Job.Steps[:i], step):
			// Partition folders and file_column can add to a declared schema, so what follows from it is a guess.
			if schema, err := contracts.ParseSchema(read.Schema); err == nil {
				v.sources[step.Name], v.guessed[step.Name] = contracts.Manifest{Schema: schema}, read.FileColumn != "" || read.Path != ""
			}
		default:
			asked[i] = e.glances.take(ctx, e.control, definition, i)
		}
	}
	for i, seen := range asked {
		switch name := v.file.Job.Steps[i].Name; {
		case !seen.await(ctx):
		case seen.err != nil:
			v.warn(i, "read", seen.err)
		default:
			v.sources[name], v.guessed[name] = contracts.Manifest{Schema: seen.schema}, seen.partial
		}
	}
}

func (v *validation) outline(steps *plan.Steps) []contracts.StepOutline {
	outlines := make([]contracts.StepOutline, len(v.file.Job.Steps))
	for i, step := range v.file.Job.Steps {
		inputs := append([]string{}, steps.Inputs[i]...)
		outlines[i] = contracts.StepOutline{Name: step.Name, Kind: step.Kind(), Line: v.file.StepStart(i).Line, Inputs: inputs, Columns: steps.Schemas[step.Name]}
		v.guessed[step.Name] = v.guessed[step.Name] || slices.ContainsFunc(inputs, func(input string) bool { return v.guessed[input] })
		if fault := steps.Faults[i]; fault != nil {
			v.add(i, fault, len(inputs) > 0 && v.guessed[step.Name])
		} else if reason := steps.Untranslated[i]; reason != nil {
			v.add(i, reason, true)
			v.problems[len(v.problems)-1].Message = "left for " + step.Engine + " to check: " + v.problems[len(v.problems)-1].Message
		}
	}
	return outlines
}
