// Package validate checks a job against its connections and the columns of its sources, without running it.
// It calls no API, starts no program and connects to no target. The commands and the HTTP API share it, and
// differ in the Inspector through which they reach the sources.
package validate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// Inspector looks at what a job names outside its own text. Steps are given by their positions.
// An error makes the job invalid, unless it is a Warning.
type Inspector interface {
	// CheckConnection reports what is wrong with the connection that a step names.
	CheckConnection(step int) error
	// Describe asks for the columns of a read step's source. It returns nil if it will not open that source.
	// All sources are asked for before any answer is awaited, so that they can be opened side by side.
	Describe(ctx context.Context, step int) Answer
}

// Answer waits for a source's description, which is nil if there is none in time.
type Answer func() (*Source, error)

// Source is what is known of a read step's rows.
type Source struct {
	Manifest contracts.Manifest
	// Guessed means that a run may find other types or more columns, so faults that follow from these only warn.
	Guessed bool
}

// Warning is a fault that may be gone by the time that the job runs.
type Warning struct{ Err error }

func (w Warning) Error() string { return w.Err.Error() }

// Finding is a fault of one step.
type Finding struct {
	Step    int
	Err     error
	Warning bool
	// Untranslated marks a warning about SQL that is left for the step's own engine to check.
	Untranslated bool
}

// Result is what a validation has found.
type Result struct {
	Findings []Finding
	// Sources has the read steps whose columns are known, by name.
	Sources map[string]contracts.Manifest
	// Steps is nil if the validation stopped at a fault in a connection or a source.
	Steps *plan.Steps

	guessed map[string]bool // the steps whose types rest on a guess, by name
}

// Validator checks jobs.
type Validator struct {
	Inspector Inspector
	// UseDeclaredSchemas takes a read step's `schema` for its columns when its source is not opened.
	UseDeclaredSchemas bool
}

// Validate checks every step, except those that the parser has found faults in. It opens no more sources
// once a connection or a source has made the job invalid.
func (v Validator) Validate(ctx context.Context, file *jobfile.File, faults map[int]error) Result {
	result := Result{Sources: map[string]contracts.Manifest{}, guessed: map[string]bool{}}
	answers := make([]Answer, len(file.Job.Steps))
	for i := range answers {
		if faults[i] == nil {
			answers[i] = v.inspect(ctx, file, i)
		}
	}
	for i, answer := range answers {
		if answer == nil {
			continue
		}
		source, err := answer()
		if warning, isWarning := errors.AsType[Warning](err); isWarning {
			result.Findings = append(result.Findings, Finding{Step: i, Err: warning.Err, Warning: true})
			continue
		}
		if err != nil {
			result.Findings = append(result.Findings, Finding{Step: i, Err: err})
			return result
		}
		if source != nil {
			name := file.Job.Steps[i].Name
			result.Sources[name] = source.Manifest
			result.guessed[name] = source.Guessed
		}
	}
	result.Steps = plan.Examine(ctx, file, result.Sources, time.Now(), faults)
	result.addPlanFindings(file.Job.Steps)
	return result
}

// inspect returns nil if there is nothing to learn about a step.
func (v Validator) inspect(ctx context.Context, file *jobfile.File, i int) Answer {
	steps := file.Job.Steps
	if err := v.Inspector.CheckConnection(i); err != nil {
		return func() (*Source, error) { return nil, err }
	}
	if write := steps[i].Write; write != nil {
		if err := lake.CheckName(*write); err != nil { // It only warns, since a table may have that name already.
			return func() (*Source, error) { return nil, Warning{Err: file.StepError(i, "write.path", "%s", err)} }
		}
	}
	read := steps[i].Read
	if read == nil {
		return nil
	}
	// An API or a program may have side effects, and a source that an earlier step changes is not ready yet.
	if read.HTTP == nil && read.Command == nil && !plan.Waits(steps[:i], steps[i], file.LateFiles) {
		if answer := v.Inspector.Describe(ctx, i); answer != nil {
			return answer
		}
	}
	schema, err := contracts.ParseSchema(read.Schema)
	if err != nil || !v.UseDeclaredSchemas {
		return nil
	}
	// Partition folders and file_column can add to a declared schema.
	declared := &Source{Manifest: contracts.Manifest{Schema: schema}, Guessed: read.FileColumn != "" || read.Path != ""}
	return func() (*Source, error) { return declared, nil }
}

func (r *Result) addPlanFindings(steps []contracts.Step) {
	for i, step := range steps {
		inputsGuessed := slices.ContainsFunc(r.Steps.Inputs[i], func(input string) bool { return r.guessed[input] })
		if inputsGuessed {
			r.guessed[step.Name] = true
		}
		if fault := r.Steps.Faults[i]; fault != nil {
			r.Findings = append(r.Findings, Finding{Step: i, Err: fault, Warning: inputsGuessed})
		} else if reason := r.Steps.Untranslated[i]; reason != nil {
			r.Findings = append(r.Findings, Finding{Step: i, Err: reason, Warning: true, Untranslated: true})
		}
	}
}
