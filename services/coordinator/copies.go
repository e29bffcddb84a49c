package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/run/cursor"
)

// A copy step has two stages of its own. The first lists its tables, each of which gets a read step and then a write
// step. The second reads them all, and plans their writes. The stages of those are added to the run table by table, as
// `parallelism` has room for them. A table fails alone, and the run fails once all have ended.

// runningCopy returns the latest stage of the copy step that has begun and has not ended, or -1.
func runningCopy(run *contracts.Run) int {
	for at := len(run.Stages) - 1; at >= 0; at-- {
		step := &run.Steps[run.Stages[at].Steps[0]]
		switch {
		case step.CopiedTable() != "":
		case step.Kind == contracts.CopyStep && step.Outcome == nil:
			return at
		default:
			return -1
		}
	}
	return -1
}

// advanceCopy takes the running copy step as far as it can go.
func (c coordinator) advanceCopy(ctx context.Context, run *contracts.Run) error {
	at := runningCopy(run)
	if at < 0 || !run.Stages[at].Complete() || run.Stopping() || run.Paused {
		return nil
	}
	stage := &run.Stages[at]
	isNew := stage.Extension == nil
	if isNew {
		record, err := c.Data.Winner(ctx, run, at, 0)
		if err != nil {
			return err
		}
		stage.Extension = record.Result.Extension
	}
	extension, err := c.Data.Extension(ctx, *stage.Extension)
	if err != nil {
		return err
	}
	step := stage.Steps[0]
	if stage.Kind == contracts.List {
		return c.addTables(ctx, run, step, extension)
	}
	first := len(run.Steps) - len(extension.States)
	if isNew {
		copy(run.Steps[first:], extension.States)
		run.Steps[step].Report = extension.Report
	}
	if busy := startTables(run, extension); busy == 0 {
		endCopy(run, step, run.Steps[first:])
	}
	return nil
}

// addTables adds the steps of the listed tables, gives them their cursors, and has them read.
func (c coordinator) addTables(ctx context.Context, run *contracts.Run, step int, listed plan.Extension) error {
	first := len(run.Steps)
	run.Steps = append(run.Steps, listed.States...)
	run.Steps = run.Clone().Steps // The extension is shared, and the cursors are noted in the steps.
	run.Warnings = append(run.Warnings, listed.Warnings...)
	run.Stages = append(run.Stages, plan.Snapshot(step))
	refused, err := cursor.New(c.State, c.Data).BeginTables(ctx, run, first)
	for read, reason := range refused {
		run.Steps[read+1].FailTable(*contracts.NewFailure("", reason))
	}
	return err
}

// tableOf is the same for all the stages of one copied table.
func tableOf(run *contracts.Run, stage *contracts.Stage) string {
	return run.Steps[stage.Steps[0]].CopiedTable()
}

// startTables adds the stages of as many tables as there is room for, and counts the tables that are being written.
func startTables(run *contracts.Run, read plan.Extension) (busy int) {
	counted := ""
	for at := read.FirstStage; at < len(run.Stages); at++ {
		stage := &run.Stages[at]
		hasWork := len(stage.InFlight) > 0 || !stage.Complete() && (!stage.Stopped || ready(run, at))
		if hasWork && tableOf(run, stage) != counted {
			counted = tableOf(run, stage)
			busy++
		}
	}
	for _, next := range read.Stages[len(run.Stages)-read.FirstStage:] {
		if table := tableOf(run, &next.Stage); table != counted {
			if busy >= run.Parallelism {
				break
			}
			counted = table
			busy++
		}
		run.Stages = append(run.Stages, next.Stage)
	}
	return busy
}

// failTable stops the table that a stage belongs to.
func failTable(run *contracts.Run, at int, failure contracts.Failure) {
	stage := &run.Stages[at]
	table := tableOf(run, stage)
	write := &run.Steps[stage.Steps[0]]
	if write.Kind == contracts.ReadStep {
		write = &run.Steps[stage.Steps[0]+1]
	}
	if write.Failure == nil {
		write.FailTable(failure)
	}
	for i := runningCopy(run) + 1; i < len(run.Stages); i++ {
		if tableOf(run, &run.Stages[i]) == table {
			run.Stages[i].Stopped = true
		}
	}
}

// endCopy gives a copy step its outcome, or fails the run if any of its tables has failed.
func endCopy(run *contracts.Run, step int, tables []contracts.StepState) {
	var total contracts.WriteOutcome
	var failed []contracts.StepState
	for _, write := range tables {
		if write.Failure != nil {
			failed = append(failed, write)
		} else if write.Outcome != nil && write.DoneBy == "" {
			total.Added += write.Outcome.Added
			total.Removed += write.Outcome.Removed
		}
	}
	state := &run.Steps[step]
	state.Rows = total.Added
	if len(failed) == 0 {
		state.Outcome = &total
		return
	}
	var message strings.Builder
	fmt.Fprintf(&message, "%d of %d tables failed:", len(failed), len(tables)/2)
	for _, write := range failed {
		fmt.Fprintf(&message, "\n  %s: %s", write.CopiedTable(), write.Failure.Message)
	}
	run.Failure = contracts.NewFailure(state.Name, errors.New(message.String()))
	isInTime := func(write contracts.StepState) bool { return !write.Failure.Overtaken }
	run.Failure.Overtaken = !slices.ContainsFunc(failed, isInTime)
}
