package monitor

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// tell logs what has changed in a run's record.
func tell(log *slog.Logger, before, after *contracts.Run) {
	t := teller{log: log.With("run", after.ID), before: before, after: after}
	if !begun(before) && (begun(after) || !after.Finished.IsZero()) {
		t.start()
	}
	for at := range before.Stages {
		t.stageEnd(at)
	}
	for i := range after.Steps {
		t.step(before.Steps[i], after.Steps[i])
	}
	t.plan()
	for at := range after.Stages {
		t.stageStart(at)
	}
	t.trouble()
	if !after.Finished.IsZero() {
		level, message, attrs := ending(after)
		log.LogAttrs(story, level, message, attrs...)
	}
}

func begun(run *contracts.Run) bool {
	return slices.ContainsFunc(run.Stages, func(stage contracts.Stage) bool { return stage.Next > 0 })
}

type storyKey struct{}

// story marks a line as part of a run's story. A command, which shows only warnings, leaves these out
// whatever their level: its summary says the same.
var story = context.WithValue(context.Background(), storyKey{}, true)

type teller struct {
	log           *slog.Logger
	before, after *contracts.Run
}

func (t teller) say(level slog.Level, message string, args ...any) {
	t.log.Log(story, level, message, args...)
}

func (t teller) start() {
	run := t.after
	details := []any{"job", run.Job, "run_date", run.RunDate, "trigger", run.Trigger.Kind, "trace", run.TraceID}
	if run.Version > 0 {
		details = append(details, "version", run.Version)
	}
	if run.RetryOf != "" {
		details = append(details, "retry_of", run.RetryOf)
	}
	t.say(slog.LevelInfo, "run started", details...)
}

func (t teller) plan() {
	var titles []string
	for at := len(t.before.Stages); at < len(t.after.Stages); at++ {
		titles = append(titles, t.after.Title(at))
	}
	if len(titles) > 0 {
		t.say(slog.LevelInfo, "planned", "stages", strings.Join(titles, "; "))
	}
}

func (t teller) stageStart(at int) {
	var was contracts.Stage
	if at < len(t.before.Stages) {
		was = t.before.Stages[at]
	}
	stage, steps := t.after.Stages[at], t.after.StepNames(at)
	if stage.WaitsForRun != "" && stage.WaitsForRun != was.WaitsForRun {
		t.say(slog.LevelInfo, "waiting for another run that publishes to the same table", "step", steps, "other_run", stage.WaitsForRun)
	}
	switch {
	case was.Next > 0 || stage.Next == 0:
	case stage.Follows != nil:
		t.say(slog.LevelInfo, string(stage.Kind)+" started", "step", steps, "chunks", stage.Tasks)
	default:
		t.say(slog.LevelInfo, string(stage.Kind)+" started", "step", steps)
	}
}

func (t teller) stageEnd(at int) {
	if at >= len(t.after.Stages) {
		return
	}
	stage := t.after.Stages[at]
	if t.before.Stages[at].Complete() || !stage.Complete() || stage.Next == 0 {
		return
	}
	details := []any{"step", t.after.StepNames(at)}
	if stage.Rows > 0 || stage.Chunks > 0 || stage.Kind == contracts.Transform || stage.Kind == contracts.Extract {
		details = append(details, "rows", stage.Rows, "chunks", stage.Chunks)
	}
	if !stage.Finished.IsZero() {
		details = append(details, "took", stage.Finished.Sub(stage.Started).Round(time.Millisecond))
	}
	t.say(slog.LevelInfo, string(stage.Kind)+" finished", details...)
}

func (t teller) step(was, step contracts.StepState) {
	if step.Rejected > was.Rejected {
		t.say(slog.LevelWarn, "rows were rejected; `millrace runs rejects "+t.after.ID+"` lists them", "step", step.Name, "rejected", step.Rejected)
	}
	if was.Outcome != nil || step.Outcome == nil {
		return
	}
	var to contracts.Destination
	if step.Destination != nil {
		to = *step.Destination
	}
	if step.Kind == contracts.ExecStep {
		t.say(slog.LevelInfo, "statements ran", "step", step.Name, "connection", to.Connection)
	} else {
		t.say(slog.LevelInfo, "published", "step", step.Name, "connection", to.Connection, "table", to.Table, "added", step.Outcome.Added, "removed", step.Outcome.Removed)
	}
	for _, note := range step.Outcome.Notes {
		t.say(slog.LevelInfo, note, "step", step.Name)
	}
}

func (t teller) trouble() {
	for _, warning := range t.after.Warnings {
		if !slices.Contains(t.before.Warnings, warning) {
			t.say(slog.LevelWarn, warning)
		}
	}
	if failure := t.after.Failure; failure != nil && t.before.Failure == nil && t.after.Finished.IsZero() {
		t.say(slog.LevelWarn, "stopping and cleaning up after a failure", "step", failure.Step, "error", failure.Message)
	}
}

// ending is the last line of a run's story.
func ending(run *contracts.Run) (level slog.Level, message string, attrs []slog.Attr) {
	attrs = []slog.Attr{slog.String("run", run.ID), slog.String("job", run.Job), slog.Duration("took", run.Finished.Sub(run.Started).Round(time.Millisecond))}
	switch {
	case run.Failure != nil:
		level, attrs = slog.LevelError, append(attrs, slog.String("step", run.Failure.Step), slog.String("error", run.Failure.Message))
	case run.Status != contracts.Succeeded:
		level = slog.LevelWarn
	}
	return level, "run " + string(run.Status), attrs
}

// outcomeOf is the status that a line ends its run with, or "".
func outcomeOf(line contracts.LogLine) contracts.Status {
	for _, status := range outcomes {
		if line.Message == "run "+string(status) {
			return status
		}
	}
	return ""
}

var outcomes = []contracts.Status{contracts.Succeeded, contracts.Failed, contracts.Cancelled}

func endingLine(run *contracts.Run) *contracts.LogLine {
	level, message, attrs := ending(run)
	record := slog.NewRecord(run.Finished, level, message, 0)
	record.AddAttrs(attrs...)
	line := handler{}.lineOf(record)
	line.ID, line.Role = "end", contracts.CoordinatorRole
	return &line
}
