package coordinator

import (
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// This file has the rules by which a run's stages advance. They change only the record they are given.

// applyResult takes a task's result into the run.
func applyResult(run *contracts.Run, task contracts.Task, result contracts.TaskResult) {
	stage := &run.Stages[task.Stage]
	stage.InFlight = slices.DeleteFunc(stage.InFlight, func(index int) bool { return index == task.Index })
	step := &run.Steps[stage.Steps[0]]
	noteInterpreted(run, stage, result)
	defer func() { noteStatement(run, *step) }()
	switch {
	case result.Failure != nil && stage.Kind == contracts.Discard:
		run.Warnings = append(run.Warnings,
			"step "+step.Name+" could not remove its staging, which is tried again later: "+result.Failure.Message)
		return
	case result.Failure != nil || result.Abandoned:
		stage.Broken = true
		step.InDoubt = step.InDoubt || result.InDoubt
		if result.Abandoned && result.InDoubt {
			run.Warnings = append(run.Warnings,
				"step "+step.Name+" was interrupted, and some of its work may have taken effect")
		}
		// What a failed publish says about its target matters more than any earlier failure.
		mattersMost := run.Failure == nil || stage.Kind == contracts.Publish
		switch {
		case result.Failure == nil:
		case step.CopiedTable() != "":
			failTable(run, task.Stage, *result.Failure)
		case failsAlone(run, task, result):
			failBatch(run, task, result.Failure)
		case mattersMost:
			run.Failure = result.Failure
		}
		return
	}
	for i, rows := range result.Rows {
		counted := &run.Steps[stage.Steps[i]]
		isLast := i == len(result.Rows)-1
		// A write counts its rows when it publishes, and an aggregate when it merges.
		countsLater := counted.Kind == contracts.WriteStep || stage.Partial && isLast
		if !run.IsCopy(task.Stage) && !countsLater { // The rows of a copy are counted elsewhere.
			counted.Rows += rows
		}
		if isLast {
			stage.Rows += rows
		}
	}
	run.Warnings = append(run.Warnings, result.Warnings...)
	if stage.Follows == nil {
		stage.Chunks = result.Chunks
	}
	switch stage.Kind {
	case contracts.Scan, contracts.Extract:
		step.Rejected = result.Rejected
		step.Report = result.Report
		step.ReadFrom = result.ReadFrom
		if result.Start != nil {
			step.Increment.Start = result.Start
		}
		if result.Reached != nil {
			step.Increment.Reached = result.Reached
		}
	case contracts.Prepare:
		step.Destination = result.Destination
	case contracts.Publish:
		step.Outcome = result.Outcome
		step.Rows = result.Outcome.Added
	case contracts.Execute, contracts.Alter:
		step.Destination = result.Destination
		step.Outcome = result.Outcome
	case contracts.List, contracts.Snapshot: // advanceCopy takes in what they have found.
	case contracts.Program:
		step.Outcome = &contracts.WriteOutcome{}
	case contracts.Transform, contracts.Verify, contracts.Interpret, contracts.Insert, contracts.Seal, contracts.Discard:
		// These leave nothing on their step but the rows counted above.
	}
}

// enforceDeadline fails a run that is past its time, unless all that is left cannot be stopped.
func enforceDeadline(run *contracts.Run, now time.Time) {
	stoppable := func(stage contracts.Stage) bool {
		publishing := stage.Kind.Unstoppable() && stage.Next > 0
		return isUnfinished(stage) && stage.Kind != contracts.Discard && !publishing
	}
	if run.Deadline.IsZero() || now.Before(run.Deadline) || run.Stopping() {
		return
	}
	if run.Planned && !slices.ContainsFunc(run.Stages, stoppable) {
		return
	}
	allowed := run.Deadline.Sub(run.Started).Round(time.Second)
	run.Failure = &contracts.Failure{
		TimedOut: true,
		Message: "the run was stopped at its timeout of " + allowed.String() +
			"; raise `timeout`, or find the slow step in its summary",
	}
}

// countTasks gives each stage that follows another as many tasks as that one has chunks.
func countTasks(run *contracts.Run) {
	for i := range run.Stages {
		if stage := &run.Stages[i]; stage.Follows != nil {
			stage.Tasks = run.Stages[*stage.Follows].Chunks
			stage.Chunks = stage.Tasks
		}
	}
}

func allComplete(run *contracts.Run, stages []int) bool {
	return !slices.ContainsFunc(stages, func(i int) bool { return !run.Stages[i].Complete() })
}

// ready reports whether a stage's next task may be handed out.
func ready(run *contracts.Run, at int) bool {
	stage := &run.Stages[at]
	switch {
	case stage.Next >= stage.Tasks:
		return false
	case run.Stops(at):
		return stage.Kind == contracts.Discard && mayDiscard(run, stage.Steps[0])
	case !allComplete(run, stage.After), run.Paused && stage.Kind != contracts.Discard:
		return false
	case stage.Follows == nil:
		return stage.Kind.Role() == contracts.WriterRole || wholeTasks(run, stage.Kind.Role()) < run.Parallelism
	default:
		hasRoom := len(stage.InFlight) < run.Parallelism
		return hasRoom && chunkExists(&run.Stages[*stage.Follows], stage.Next) && !writerLags(run, at)
	}
}

// wholeTasks counts a role's tasks in flight that take all of an input. Each may use all of the job's cpu and memory.
func wholeTasks(run *contracts.Run, role contracts.Role) (count int) {
	for _, stage := range run.Stages {
		if stage.Follows == nil && stage.Kind.Role() == role {
			count += len(stage.InFlight)
		}
	}
	return count
}

// mayDiscard waits until no task can add to a stopped write's staging, or is publishing it.
func mayDiscard(run *contracts.Run, step int) bool {
	busy := func(stage contracts.Stage) bool { return stage.Steps[0] == step && len(stage.InFlight) > 0 }
	return run.Stages[run.StageOf(step, contracts.Prepare)].Complete() && !slices.ContainsFunc(run.Stages, busy)
}

func chunkExists(source *contracts.Stage, index int) bool {
	if source.Follows == nil {
		return source.Complete()
	}
	return index < source.Next && !slices.Contains(source.InFlight, index)
}

// writerLags holds a stage back while a writer that is taking its chunks is far behind.
func writerLags(run *contracts.Run, at int) bool {
	return slices.ContainsFunc(run.Stages, func(load contracts.Stage) bool {
		return load.Kind == contracts.Insert && *load.Follows == at && allComplete(run, load.After) &&
			run.Stages[at].Next-load.Ended() >= 2*run.Parallelism
	})
}

// handOut marks a stage's next task as in flight.
func handOut(run *contracts.Run, at int) contracts.Task {
	stage := &run.Stages[at]
	stage.InFlight = append(stage.InFlight, stage.Next)
	stage.Next++
	return contracts.Task{Run: run.ID, Stage: at, Index: stage.Next - 1}
}

// isUnfinished reports whether a run cannot succeed without more of a stage's work.
func isUnfinished(stage contracts.Stage) bool { return !stage.Complete() && !stage.Stopped }

func everyStageComplete(run *contracts.Run) bool {
	return !slices.ContainsFunc(run.Stages, isUnfinished)
}

// endCause says whether and why a run ends, once all that is ready has been handed out. A cancel that came too
// late to stop anything leaves the run a success.
func endCause(run *contracts.Run) (cause records.Cause, ended bool) {
	switch {
	case len(run.InFlight()) > 0:
		return "", false
	case run.Failure != nil:
		return records.StoppedByFailure, true
	case run.Planned && everyStageComplete(run):
		return records.StagesCompleted, true
	case run.CancelAsked:
		return records.StoppedByCancel, true
	default:
		return "", false
	}
}
