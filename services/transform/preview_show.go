package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/preview"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// show builds the preview that the user sees from a walk that has ended, and tries its writes.
func (w *walk) show(ctx context.Context) contracts.Preview {
	shown := contracts.Preview{
		ID:      w.Run,
		Job:     w.Job.Name,
		Status:  contracts.Succeeded,
		RunDate: w.Job.Params[contracts.RunDateParam].Text,
	}
	for i, step := range w.Job.Steps {
		line := contracts.StepPreview{Name: step.Name, Kind: step.Kind(), Status: contracts.Succeeded}
		err := w.Secrets.Error(w.showStep(ctx, i, &line))
		line.Rows = len(line.Sample)
		if err != nil {
			line.Status = contracts.Failed
			line.Error = new(w.file.StepProblem(i, err))
		}
		if err != nil && shown.Failure == nil {
			shown.Status = contracts.Failed
			shown.Failure = contracts.NewFailure(step.Name, err)
			shown.Failure.InvalidJob = w.steps.Faults[i] != nil
		}
		shown.Steps = append(shown.Steps, line)
		if step.Script != "" && err == nil {
			w.showScript(ctx, i, &shown)
		}
	}
	return shown
}

func note(line *contracts.StepPreview, format string, args ...any) {
	line.Notes = append(line.Notes, fmt.Sprintf(format, args...))
}

func (w *walk) showStep(ctx context.Context, i int, line *contracts.StepPreview) error {
	n := w.nodes[i]
	step := w.Job.Steps[i]
	for _, input := range w.inputs(i) {
		if w.nodes[input].rows == nil {
			line.Status = contracts.Skipped
			note(line, "not run, as the rows of %s are missing", w.Job.Steps[input].Name)
			return nil
		}
	}
	w.noteSampledChildren(i, line)
	if n.err != nil && step.Kind() != contracts.ReadStep {
		for _, source := range w.partlyInferredSources(i) {
			note(line, "the types of %s come from its first %s rows; a run reads them all, and may find others",
				w.Job.Steps[source].Name, humanize.Comma(w.nodes[source].rows.Rows()))
		}
		return n.err
	}
	switch kind := step.Kind(); kind {
	case contracts.ReadStep:
		return w.showRead(ctx, i, line)
	case contracts.SQLStep:
		if step.Engine != "" && w.steps.Untranslated[i] == nil {
			note(line, "computed by Millrace; a run sends it to %s", step.Engine)
		}
		return w.withPosition(i, w.sample(ctx, *n.rows, !n.partial, line))
	case contracts.CheckStep:
		for _, warning := range n.warnings {
			line.Warnings = append(line.Warnings, contracts.Brief(w.Secrets.Message(warning)))
		}
		checked := w.nodes[w.inputs(i)[0]].rows.Rows()
		if n.partial {
			note(line, "only the first %s rows were checked", humanize.Comma(checked))
		} else {
			line.Total = &checked
		}
		return nil
	case contracts.WriteStep:
		return w.showWrite(ctx, i, line)
	case contracts.ScriptStep:
		if reason := w.missing[step.Name]; reason != "" {
			return errors.New(reason)
		}
		return nil
	case contracts.CopyStep:
		line.Status = contracts.Skipped
		note(line, "a preview copies no tables; `millrace validate` lists them")
		return nil
	case contracts.PySparkStep:
		line.Status = contracts.Skipped
		note(line, "a preview runs no PySpark program")
		return nil
	case contracts.ExecStep, contracts.AlterStep:
		line.Status = contracts.Skipped
		if step.RunsCommand() {
			note(line, "a preview runs no program of an exec")
		} else {
			note(line, "a preview runs no statements")
		}
		return nil
	default:
		return kind.Unsupported()
	}
}

// showScript adds the lines of a script's statements after the script's own line. A reader makes them.
func (w *walk) showScript(ctx context.Context, i int, shown *contracts.Preview) {
	var statements contracts.Preview
	stored, err := preview.Script.Ask(ctx, w.env, w.Subject, i, struct{}{})
	if err == nil {
		statements, err = artifacts.Load[contracts.Preview](ctx, w.env.Data, stored)
	}
	if err != nil {
		statements.Failure = contracts.NewFailure(w.Job.Steps[i].Name, err)
	}
	if statements.Failure != nil {
		own := &shown.Steps[len(shown.Steps)-1]
		own.Status = contracts.Failed
		own.Error = new(w.file.StepProblem(i, errors.New(statements.Failure.Message)))
		shown.Status = contracts.Failed
		shown.Failure = cmp.Or(shown.Failure, statements.Failure)
	}
	shown.Steps = append(shown.Steps, statements.Steps...)
}

func (w *walk) showRead(ctx context.Context, i int, line *contracts.StepPreview) error {
	n := w.nodes[i]
	step := w.Job.Steps[i]
	if plan.Waits(w.Job.Steps[:i], step, w.file.LateFiles) {
		if n.err != nil {
			line.Status = contracts.Skipped
			note(line, "it cannot be read before the earlier steps take effect: %s", n.err)
			return nil
		}
		note(line, "these are the rows before the earlier steps take effect")
	}
	if n.source.shown == nil {
		return n.err
	}
	report := n.source.report
	line.Notes = append(line.Notes, report.Notes...)
	if report.Decided != (contracts.FileOptions{}) {
		line.Decided = &report.Decided
	}
	if report.Rejected > 0 {
		note(line, "%s of the rows read would be rejected", humanize.Comma(report.Rejected))
	}
	if n.source.inferred && !n.source.whole {
		note(line, "types are inferred from the first %s rows; a run reads them all, and may find others",
			humanize.Comma(n.source.shown.Rows()))
	}
	err := w.sample(ctx, *n.source.shown, n.source.whole, line)
	return cmp.Or(n.err, err)
}

func (w *walk) showWrite(ctx context.Context, i int, line *contracts.StepPreview) error {
	from := w.nodes[w.inputs(i)[0]]
	write := w.Job.Steps[i].Write
	q, inputs := head(*from.rows)
	rows, err := w.save(ctx, q, inputs, w.keep)
	if err == nil {
		err = w.sample(ctx, rows, false, line)
	}
	if marks, has := w.steps.Marks(i); has && err == nil {
		rows, err = w.save(ctx, marks, map[string]contracts.Manifest{marks.Inputs[0]: rows}, w.keep)
	}
	if err != nil {
		return err
	}
	stored, err := preview.Save(ctx, w.env, w.Run, rows)
	if err != nil {
		return err
	}
	trial, err := preview.Try.Ask(ctx, w.env, w.Subject, i, stored)
	line.Destination = trial.Destination
	switch {
	case err != nil:
		return err
	case trial.Refusal != "":
		if slices.ContainsFunc(w.Job.Steps[:i], func(step contracts.Step) bool {
			same := contracts.ConnectionKey(step.Connection()) == contracts.ConnectionKey(write.Connection)
			return step.Kind() == contracts.ExecStep && same
		}) {
			note(line, "the target is as it is before the earlier exec steps on %s", write.Connection)
		}
		return errors.New(trial.Refusal)
	case rows.Rows() == 0 && write.Mode.Clears() && !write.AllowEmpty:
		note(line, "a run that has no rows either refuses to overwrite, unless `allow_empty` is set")
	}
	return nil
}

func (w *walk) keep(ctx context.Context, path string) (contracts.Object, error) {
	return w.env.Data.Keep(ctx, artifacts.Work(w.Run), path)
}

// head is a query for the first rows, with no more chunks than hold them.
func head(rows contracts.Manifest) (compile.Compiled, map[string]contracts.Manifest) {
	first := contracts.Manifest{Schema: rows.Schema}
	for i := 0; i < len(rows.Chunks) && first.Rows() < contracts.PreviewRows; i++ {
		first.Chunks = rows.Chunks[:i+1]
	}
	q := limited(compile.AllColumns("rows", rows.Schema, ""), contracts.PreviewRows)
	return q, map[string]contracts.Manifest{"rows": first}
}

func (w *walk) sample(ctx context.Context, rows contracts.Manifest, whole bool, line *contracts.StepPreview) error {
	sampler := preview.NewSampler(line, rows, whole)
	q, inputs := head(rows)
	workspace, err := w.open(ctx, inputs)
	if err != nil {
		return err
	}
	defer workspace.Close()
	return workspace.Print(ctx, q, sampler)
}
