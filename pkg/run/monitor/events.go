package monitor

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// logChanges logs what has changed in a run's record.
func logChanges(log *slog.Logger, before, after *contracts.Run) {
	t := changeLogger{log: log.With("run", after.ID), before: before, after: after}
	if !begun(before) && (begun(after) || !after.Finished.IsZero()) {
		t.start()
	}
	for at := range before.Stages {
		t.stageEnd(at)
	}
	for i := range before.Steps { // Those that a script has added since have done nothing yet.
		t.step(before.Steps[i], after.Steps[i])
	}
	t.plan()
	for at := range after.Stages {
		t.stageStart(at)
	}
	t.warningsAndFailure()
	if !after.Finished.IsZero() {
		level, message, attrs := ending(after)
		log.LogAttrs(runEvent, level, message, attrs...)
	}
}

func begun(run *contracts.Run) bool {
	return slices.ContainsFunc(run.Stages, func(stage contracts.Stage) bool { return stage.Next > 0 })
}

type runEventKey struct{}

// runEvent marks a log line as one of a run's events. A command, which shows only warnings, leaves these out whatever
// their level, because its summary says the same.
var runEvent = context.WithValue(context.Background(), runEventKey{}, true)

type changeLogger struct {
	log           *slog.Logger
	before, after *contracts.Run
}

func (t changeLogger) event(level slog.Level, message string, args ...any) {
	t.log.Log(runEvent, level, message, args...)
}

func (t changeLogger) start() {
	run := t.after
	details := []any{"job", run.Job, "run_date", run.RunDate, "trigger", run.Trigger.Kind, "trace", run.TraceID}
	if run.Version > 0 {
		details = append(details, "version", run.Version)
	}
	if run.RetryOf != "" {
		details = append(details, "retry_of", run.RetryOf)
	}
	t.event(slog.LevelInfo, "run started", details...)
}

func (t changeLogger) plan() {
	var titles []string
	for at := len(t.before.Stages); at < len(t.after.Stages); at++ {
		titles = append(titles, t.after.Title(at))
	}
	if len(titles) > 0 {
		t.event(slog.LevelInfo, "planned", "stages", strings.Join(titles, "; "))
	}
}

func (t changeLogger) stageStart(at int) {
	var was contracts.Stage
	if at < len(t.before.Stages) {
		was = t.before.Stages[at]
	}
	stage := t.after.Stages[at]
	steps := t.after.StepNames(at)
	if stage.WaitsForRun != "" && stage.WaitsForRun != was.WaitsForRun {
		t.event(slog.LevelInfo, "waiting for another run that publishes to the same table", "step", steps, "other_run",
			stage.WaitsForRun)
	}
	switch {
	case was.Next > 0 || stage.Next == 0:
	case stage.Follows != nil:
		t.event(slog.LevelInfo, string(stage.Kind)+" started", "step", steps, "chunks", stage.Tasks)
	default:
		t.event(slog.LevelInfo, string(stage.Kind)+" started", "step", steps)
	}
}

func (t changeLogger) stageEnd(at int) {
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
	t.event(slog.LevelInfo, string(stage.Kind)+" finished", details...)
}

func (t changeLogger) step(was, step contracts.StepState) {
	if step.Rejected > was.Rejected {
		t.event(slog.LevelWarn, "rows were rejected; `millrace runs rejects "+t.after.ID+"` lists them", "step", step.Name,
			"rejected", step.Rejected)
	}
	if was.Failure == nil && step.Failure != nil {
		t.event(slog.LevelWarn, "a step failed, and the run goes on", "step", step.Name, "error", step.Failure.Message)
	}
	if was.Outcome != nil || step.Outcome == nil {
		return
	}
	var to contracts.Destination
	if step.Destination != nil {
		to = *step.Destination
	}
	switch step.Kind {
	case contracts.ExecStep:
		message := "statements ran"
		if to.System == contracts.CommandSystem {
			message = "the program ended"
		}
		t.event(slog.LevelInfo, message, "step", step.Name, "connection", to.Connection)
	case contracts.ScriptStep:
		t.event(slog.LevelInfo, "the script ended", "step", step.Name)
	case contracts.PySparkStep:
		t.event(slog.LevelInfo, "the program ended", "step", step.Name)
	case contracts.CopyStep:
		t.event(slog.LevelInfo, "the tables were copied", "step", step.Name, "connection", to.Connection)
	case contracts.AlterStep:
		t.event(slog.LevelInfo, "the catalog was changed", "step", step.Name, "table", to.Table)
	case contracts.ReadStep, contracts.SQLStep, contracts.CheckStep: // They have no outcome.
	case contracts.WriteStep:
		t.event(slog.LevelInfo, "published", "step", step.Name, "connection", to.Connection, "table", to.Table, "added",
			step.Outcome.Added, "removed", step.Outcome.Removed)
	}
	for _, note := range step.Outcome.Notes {
		t.event(slog.LevelInfo, note, "step", step.Name)
	}
}

func (t changeLogger) warningsAndFailure() {
	for _, warning := range t.after.Warnings {
		if !slices.Contains(t.before.Warnings, warning) {
			t.event(slog.LevelWarn, warning)
		}
	}
	if failure := t.after.Failure; failure != nil && t.before.Failure == nil && t.after.Finished.IsZero() {
		t.event(slog.LevelWarn, "stopping and cleaning up after a failure", "step", failure.Step, "error", failure.Message)
	}
}

// ending is the last line of a run's log.
func ending(run *contracts.Run) (level slog.Level, message string, attrs []slog.Attr) {
	attrs = []slog.Attr{
		slog.String("run", run.ID), slog.String("job", run.Job),
		slog.Duration("took", run.Finished.Sub(run.Started).Round(time.Millisecond)),
	}
	switch {
	case run.Failure != nil:
		level = slog.LevelError
		attrs = append(attrs, slog.String("step", run.Failure.Step), slog.String("error", run.Failure.Message))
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
	line.ID = "end"
	line.Role = contracts.CoordinatorRole
	return &line
}
