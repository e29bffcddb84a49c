package show

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/answer"
	"github.com/millrace-etl/millrace/pkg/plan"
)

// Plan lists a job's stages, with how each runs and the columns it gives.
func Plan(job contracts.Job, planned plan.Plan, scanned map[string]contracts.Manifest) string {
	var text strings.Builder
	number := 0
	for _, stage := range planned.Stages {
		how := manner(job, stage, scanned)
		if how == "" {
			continue
		}
		names := make([]string, len(stage.Steps))
		for i, step := range stage.Steps {
			names[i] = job.Steps[step].Name
		}
		number++
		fmt.Fprintf(&text, "%d. %s (%s): %s\n", number, strings.Join(names, ", "), stage.Kind, answer.Visible(how))
		if stage.Kind == contracts.Transform || stage.Kind == contracts.Scan && stage.Schema != nil {
			fmt.Fprintf(&text, "   %s\n", answer.Visible(stage.Schema.DDL()))
		}
	}
	return text.String()
}

// manner is "" for the stages that only serve another.
func manner(job contracts.Job, stage plan.Stage, scanned map[string]contracts.Manifest) string {
	step, inputs := job.Steps[stage.Steps[0]], strings.Join(slices.Sorted(maps.Keys(stage.Inputs)), ", ")
	switch manifest, checked := scanned[step.Name]; {
	case stage.Kind == contracts.Scan && checked:
		return fmt.Sprintf("%s, %s in %s", step.Read.File+step.Read.Sandbox+step.Read.Path, Count(manifest.Rows(), "row"), Count(int64(len(manifest.Chunks)), "chunk"))
	case stage.Kind == contracts.Scan:
		return step.Read.Sandbox + step.Read.Path + ", unchecked"
	case stage.Kind == contracts.Transform && stage.Follows != nil:
		return "per chunk of " + inputs + ", on any transform worker"
	case stage.Kind == contracts.Transform && inputs == "":
		return "once, on one transform worker"
	case stage.Kind == contracts.Transform:
		return "gathers " + inputs + " on one transform worker, as it does not work row by row"
	case stage.Kind == contracts.Insert:
		return fmt.Sprintf("per chunk of %s, staged beside the table %s of %s", step.Write.From, step.Write.Table, step.Write.Connection)
	case stage.Kind == contracts.Publish:
		return string(step.Write.Mode) + ", once the staged rows are counted"
	default:
		return ""
	}
}
