package jobfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Examine is Parse for an editor: it goes on past a faulty step, and returns each step's fault by its position.
// An error is about the file as a whole; the file is then only good for Problem.
func Examine(name, source string, arguments Arguments) (_ *File, faults map[int]error, err error) {
	f, err := Parse(name, source, arguments)
	if f == nil {
		f, _ = decode(name, source)
		if f == nil {
			f = &File{Name: name}
		}
		return f, nil, err
	}
	faults = map[int]error{}
	for i := range min(len(f.Job.Steps), MaxSteps) {
		fault := f.checkStep(i)
		if fault == nil {
			continue
		}
		faults[i] = fault
		if err != nil && err.Error() == fault.Error() { // Parse stopped at this step, so the file as a whole is sound.
			err = nil
		}
	}
	return f, faults, err
}

// StepStart is where a step begins.
func (f *File) StepStart(step int) Position { return f.positions[stepPath(step)] }

// StepProblem is Problem for an error of one step. An error without a position is placed at the step's start.
func (f *File) StepProblem(step int, err error) contracts.Problem {
	problem := f.Problem(err)
	problem.Step = f.Job.Steps[step].Name
	if !errors.As(err, new(*Error)) {
		problem.Line = f.StepStart(step).Line
		problem.Column = f.StepStart(step).Column
	}
	problem.Message = strings.TrimPrefix(problem.Message, fmt.Sprintf("step %q: ", problem.Step))
	return problem
}

// Problem gives an error's place and step apart from its message.
func (f *File) Problem(err error) contracts.Problem {
	fault, placed := errors.AsType[*Error](err)
	if !placed {
		return contracts.Problem{Line: 1, Column: 1, Message: contracts.NewFailure("", err).Message}
	}
	problem := contracts.Problem{Line: fault.Line, Column: fault.Column, Message: fault.Message}
	for i, step := range f.Job.Steps {
		start := f.StepStart(i).Line
		if start > 0 && start <= fault.Line && !f.jobKeyBetween(start, fault.Line) {
			problem.Step = step.Name
		}
	}
	return problem
}

// jobKeyBetween reports whether a key of the job itself starts after one line, and no later than another.
func (f *File) jobKeyBetween(after, until int) bool {
	lines := strings.Split(f.Source, "\n")
	for _, line := range lines[min(after, len(lines)):min(until, len(lines))] {
		if line != "" && !strings.ContainsAny(line[:1], " \t#-") {
			return true
		}
	}
	return false
}

// ConnectionKey is the key that names a step's connection, for StepError.
func ConnectionKey(step contracts.Step) string { return step.Kind().ConnectionField() }
