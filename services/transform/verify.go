package transform

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// sampleRows is how many offending rows a failed rule shows.
const sampleRows = 5

// verify applies every rule of a check, so that one run shows all that is wrong.
func (t task) verify(
	ctx context.Context, workspace *execute.Workspace, inputs map[string]contracts.Manifest,
) (contracts.TaskResult, error) {
	check := t.Job.Steps[t.Step()].Check
	var rows int64
	for _, input := range inputs {
		rows += input.Rows()
	}
	var counts []string
	var samples strings.Builder
	if rows < int64(check.MinRows) {
		counts = append(counts,
			fmt.Sprintf("%s has %d rows, fewer than `min_rows: %d`", check.From, rows, check.MinRows))
	}
	for _, rule := range t.stage().Queries {
		offenders, err := workspace.Count(ctx, rule.Compiled)
		if err == nil && offenders > 0 {
			counts = append(counts,
				fmt.Sprintf("%d of %d rows of %s break `%s`", offenders, rows, check.From, rule.About))
			fmt.Fprintf(&samples, "\n\nRows that break `%s`:\n", rule.About)
			printer, _ := render.NewPrinter("table", &samples)
			err = workspace.Print(ctx, rule.Compiled.Limited(sampleRows), printer)
		}
		if err != nil {
			return contracts.TaskResult{}, err
		}
	}
	result := contracts.TaskResult{Rows: []int64{rows}}
	if len(counts) == 0 {
		return result, nil
	}
	shown := strings.TrimRight(strings.ReplaceAll(samples.String(), "\n\n\n", "\n\n"), "\n")
	findings := strings.Join(counts, "; ") + shown
	if check.Severity != contracts.SeverityWarn {
		return contracts.TaskResult{}, errors.New(findings)
	}
	result.Warnings = []string{contracts.CheckWarning(t.Job.Steps[t.Step()].Name, findings)}
	return result, nil
}
