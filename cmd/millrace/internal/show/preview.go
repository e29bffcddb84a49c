package show

import (
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/render"
)

// Preview gives each step a heading, its columns and its rows.
func Preview(shown contracts.Preview) string {
	var text strings.Builder
	for _, step := range shown.Steps {
		fmt.Fprintf(&text, "== %s (%s): %s\n", step.Name, step.Kind, render.Visible(previewHeading(step)))
		if step.Destination == nil && len(step.Columns) > 0 {
			text.WriteString(render.Visible(step.Columns.DDL()) + "\n")
			table, _ := render.NewPrinter("table", &text) // into memory, so nothing fails
			_ = table.Columns(step.Columns)
			for _, row := range step.Sample {
				_ = table.Row(row)
			}
			_ = table.Close()
		}
		if step.Error != nil {
			fmt.Fprintf(&text, "Line %d: %s\n", step.Error.Line, render.VisibleLines(step.Error.Message))
		}
		text.WriteString(Warnings(step.Warnings) + Notes("Note", step.Notes) + "\n")
	}
	return text.String() + fmt.Sprintf("Preview of %s %s; no target was changed\n", shown.Job, shown.Status)
}

func previewHeading(step contracts.StepPreview) string {
	switch to := step.Destination; {
	case step.Status != contracts.Succeeded:
		return string(step.Status)
	case to != nil:
		return fmt.Sprintf("%s would fit the %s", Count(int64(step.Rows), "row"), placeOf(*to))
	case step.Kind == contracts.ScriptStep:
		return "its statements follow"
	case len(step.Warnings) > 0:
		return "passed with a warning"
	case step.Kind == contracts.CheckStep:
		return "passed"
	case step.Total == nil:
		return "the first " + Count(int64(step.Rows), "row")
	case *step.Total > int64(step.Rows):
		return fmt.Sprintf("%d of %s", step.Rows, Count(*step.Total, "row"))
	default:
		return Count(*step.Total, "row")
	}
}
