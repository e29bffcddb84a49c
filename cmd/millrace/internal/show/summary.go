// Package show formats runs, plans, jobs and logs as text for the terminal.
package show

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

// Count is a number with its noun, as in "1 row" and "1,200 rows".
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// Took is the time between two moments, or "" if the second has not come.
func Took(from, to time.Time) string {
	switch took := to.Sub(from); {
	case to.IsZero():
		return ""
	case took < time.Minute:
		return fmt.Sprintf("%.2fs", took.Seconds())
	default:
		return took.Round(time.Second).String()
	}
}

// Columns lines up rows of cells.
func Columns(rows [][]string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = render.Visible(cell)
		}
		_, _ = fmt.Fprintln(aligned, strings.TrimRight(strings.Join(row, "\t"), "\t")) // into memory
	}
	_ = aligned.Flush()
	return text.String()
}

// Summary accounts for a run's rows, and says where they went.
func Summary(run contracts.Summary) string {
	head := fmt.Sprintf("Run %s of %s is %s\n", run.ID, run.Job, run.Status)
	if !run.Finished.IsZero() {
		verb := strings.Replace(string(run.Status), string(contracts.Cancelled), "was cancelled", 1)
		head = fmt.Sprintf("Run %s of %s %s after %s\n", run.ID, run.Job, verb, Took(run.Started, run.Finished))
	}
	if run.RetryOf != "" {
		head += "It retries run " + run.RetryOf + "\n"
	}
	if run.RetriedBy != "" {
		head += "It was retried as run " + run.RetriedBy + "\n"
	}
	var rows [][]string
	var decided, remarks strings.Builder
	for _, step := range run.Steps {
		count := Count(step.Rows, "row")
		if step.Kind.HasEffect() && step.Kind != contracts.WriteStep && step.Kind != contracts.CopyStep {
			count = "-"
		}
		if isWorthALine(run, step) {
			rows = append(rows, []string{"", placedName(step), string(step.Kind), count, detail(run, step)})
		}
		remarks.WriteString(Notes(step.Name, step.Notes))
		if step.Decided != nil {
			decided.WriteString(Decided(step.Name, *step.Decided))
		}
		if step.Outcome != nil {
			remarks.WriteString(Notes(step.Name, step.Outcome.Notes))
		}
	}
	remarks.WriteString(Warnings(run.Warnings))
	if run.TraceID != "" {
		remarks.WriteString("Trace " + cmp.Or(run.TraceURL, run.TraceID) + "\n")
	}
	return decided.String() + head + Columns(rows) + remarks.String()
}

// isWorthALine leaves out a script's queries, a copied table's read, and the steps that --table has left out.
func isWorthALine(run contracts.Summary, step contracts.StepSummary) bool {
	switch from := step.Statement; {
	case from == nil:
		return len(run.Trigger.Tables) == 0 || step.Kind == contracts.CopyStep
	case from.Table != "":
		return step.Kind == contracts.WriteStep
	default:
		return step.Kind != contracts.SQLStep || step.Failure != nil
	}
}

// placedName adds the line of its program to a step's name. A script's steps have that in their names.
func placedName(step contracts.StepSummary) string {
	if from := step.Statement; from != nil && from.Table != "" {
		return from.Script + "." + from.Table
	}
	if from := step.Statement; from != nil && from.Line > 0 && jobfile.IsProgram(from.File) {
		return step.Name + " (" + render.Visible(from.String()) + ")"
	}
	return step.Name
}

func detail(run contracts.Summary, step contracts.StepSummary) string {
	if step.Failure != nil {
		return "failed: " + render.Visible(excerpt.Sprintf("%.200s", step.Failure.Message))
	}
	if step.DoneBy != "" {
		return "done by run " + step.DoneBy + ", and not repeated"
	}
	if step.Rejected > 0 {
		return fmt.Sprintf("%s read = %s passed on + %s rejected; `millrace runs rejects %s` lists them",
			humanize.Comma(step.Rows+step.Rejected), humanize.Comma(step.Rows), humanize.Comma(step.Rejected), run.ID)
	}
	to := step.Destination
	if to == nil {
		return ""
	}
	if step.Kind == contracts.CopyStep {
		return fmt.Sprintf("into %s (%s)", to.Connection, to.Address)
	}
	target := targetOf(*to)
	place := placeOf(*to)
	// A statement names a path only to write a plain folder.
	if to.System == "lake" && step.Statement != nil && step.Statement.Table == "" {
		place = "folder " + target
	}
	switch outcome := step.Outcome; {
	case step.InDoubt && step.Kind == contracts.WriteStep:
		return "in doubt: it may have changed the " + place
	case step.Kind == contracts.AlterStep && step.InDoubt:
		return "in doubt: it may have changed " + target
	case step.Kind == contracts.AlterStep && outcome == nil:
		return "not done to " + target
	case step.Kind == contracts.AlterStep:
		return "changed " + target
	case to.System == contracts.CommandSystem && step.InDoubt:
		return "in doubt: its program was interrupted"
	case to.System == contracts.CommandSystem && outcome == nil:
		return "not completed"
	case to.System == contracts.CommandSystem:
		return "ran a program"
	case step.Kind == contracts.ExecStep && outcome == nil:
		return fmt.Sprintf("not completed on %s (%s)", to.Connection, to.Address)
	case step.Kind == contracts.ExecStep:
		return fmt.Sprintf("ran on %s (%s)", to.Connection, to.Address)
	case outcome == nil && run.Failure != nil && run.Failure.Step == step.Name: // the failure says if any rows may show
		return "failed on the " + place
	case outcome == nil:
		return "not published to the " + place
	case outcome.Created:
		return "into the new " + place
	case outcome.Updated > 0:
		return fmt.Sprintf("into the %s: %s updated, %s deleted, %s inserted", place, humanize.Comma(outcome.Updated),
			humanize.Comma(outcome.Removed-outcome.Updated), humanize.Comma(outcome.Added-outcome.Updated))
	case outcome.Removed > 0 && outcome.Added == 0:
		return "into the " + place + ", removing " + Count(outcome.Removed, "row")
	case outcome.Removed > 0:
		return "into the " + place + ", replacing " + Count(outcome.Removed, "row")
	default:
		return "into the " + place
	}
}

// Notes gives each remark a line.
func Notes(about string, remarks []string) (text string) {
	for _, remark := range remarks {
		text += about + ": " + render.Visible(remark) + "\n"
	}
	return text
}

// Warnings is Notes for warnings, of which a check's has a table of rows.
func Warnings(warnings []string) (text string) {
	for _, warning := range warnings {
		text += "Warning: " + render.VisibleLines(warning) + "\n"
	}
	return text
}

// Decided shows how a step's files were read, as lines that can be pasted under its `read`.
func Decided(step string, options contracts.FileOptions) string {
	text := "How " + step + " was read (to keep it so, paste these under its `read`):\n"
	for _, line := range jobfile.OptionLines(options) {
		text += "      " + line + "\n"
	}
	return text + "\n"
}

// placeOf is targetOf after the word for what the target is.
func placeOf(to contracts.Destination) string {
	if to.File {
		return "file " + targetOf(to)
	}
	return "table " + targetOf(to)
}

// targetOf names a table with its connection. A folder that a local script writes to may have none.
func targetOf(to contracts.Destination) string {
	if to.Connection == "" {
		return to.Table
	}
	return fmt.Sprintf("%s of %s (%s)", to.Table, to.Connection, to.Address)
}
