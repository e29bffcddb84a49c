package coordinator

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// A script step is a chain of interpret stages. Each leaves an extension, whose steps and stages the run does before
// the next one starts.

// runningScript returns the script step that has begun in this run and has not ended, or -1.
func runningScript(run *contracts.Run) int {
	for _, stage := range slices.Backward(run.Stages) {
		if stage.Kind == contracts.Interpret && run.Steps[stage.Steps[0]].Outcome == nil {
			return stage.Steps[0]
		}
	}
	return -1
}

// extend takes a script on, once all stages of its run are complete.
func (c coordinator) extend(ctx context.Context, run *contracts.Run, script int) error {
	state := &run.Steps[script]
	latest := run.Stages[len(run.Stages)-1]
	if latest.Kind != contracts.Interpret {
		state.Script.Finished = true
		run.Stages = append(run.Stages, plan.Interpret(script))
		return nil
	}
	extension, err := c.Data.Extension(ctx, *latest.Extension)
	switch {
	case err != nil:
		return err
	case extension.Ended:
		state.Outcome = &contracts.WriteOutcome{}
		return nil
	default:
		return extension.AddTo(run)
	}
}

// noteInterpreted takes the result of an interpret task, which has one even if a later statement of the task failed.
func noteInterpreted(run *contracts.Run, stage *contracts.Stage, result contracts.TaskResult) {
	if stage.Kind != contracts.Interpret {
		return
	}
	stage.Printed = result.Printed
	if result.Extension == nil {
		return
	}
	stage.Extension = result.Extension
	step := &run.Steps[stage.Steps[0]]
	if step.Script == nil {
		step.Script = &contracts.ScriptProgress{}
	}
	step.Script.Batch = *result.Extension
	step.Script.Finished = false
	step.Script.Written = nil
}

// noteStatement tells a script what has become of a step that it generated. A retry goes by the script's own state.
func noteStatement(run *contracts.Run, step contracts.StepState) {
	if step.Statement == nil || step.CopiedTable() != "" {
		return
	}
	at := slices.IndexFunc(run.Steps, func(other contracts.StepState) bool { return other.Name == step.Statement.Script })
	script := &run.Steps[at]
	script.InDoubt = script.InDoubt || step.InDoubt
	if step.Accumulates && (step.InDoubt || step.Outcome != nil && step.Outcome.Added > 0) {
		script.Script.Appended = true
	}
	if step.Outcome != nil {
		script.Script.Changed = true
		script.Script.Finished = true
		script.Script.Written = &contracts.WriteOutcome{
			Added: step.Outcome.Added, Removed: step.Outcome.Removed, Updated: step.Outcome.Updated,
		}
	}
}
