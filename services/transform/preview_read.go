package transform

import (
	"context"
	"errors"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/preview"
)

// sourceNode is what a walk knows of a read step beyond its rows.
type sourceNode struct {
	// described is set for a database or a lake table. It is read with all its columns once, for showing,
	// and from then on for what the steps over it use.
	described *contracts.Object
	narrowed  bool
	shown     *contracts.Manifest
	whole     bool // shown has all the rows
	inferred  bool
	report    contracts.ReadReport
	// parents is set for a step with `for_each`.
	parents *contracts.Object
}

func (w *walk) read(ctx context.Context, i int) {
	n := &w.nodes[i]
	step := w.Job.Steps[i]
	n.due, n.rows = false, nil
	if reason, missing := w.missing[step.Name]; missing {
		n.err = errors.New(reason)
		return
	}
	if n.source.described == nil {
		n.err = w.scan(ctx, i)
	}
	if n.source.described != nil {
		n.err = w.extract(ctx, i)
		return
	}
	// More rows may settle the order of dates, or make room for a percentage of rejects.
	isFile := step.Read.File != "" || step.Read.Sandbox != "" || step.Read.Path != ""
	if n.err != nil && isFile && n.limit != allRows && n.limit < inferenceRows {
		n.limit = inferenceRows
		n.due = true
	}
}

func (w *walk) scan(ctx context.Context, i int) error {
	n := &w.nodes[i]
	step := w.Job.Steps[i]
	part, rows, err := w.fetch(ctx, i, preview.Read{Limit: n.limit, Parents: n.source.parents})
	if err != nil {
		return err
	}
	w.sources[step.Name] = rows
	if rows.Deferred != nil {
		n.source.described = &part.Manifest
		return nil
	}
	n.rows = &rows
	n.source.shown = &rows
	n.source.whole = !part.Partial
	n.source.inferred = step.Read.Schema == "" && (step.Read.InferSchema == nil || *step.Read.InferSchema)
	return nil
}

func (w *walk) extract(ctx context.Context, i int) error {
	n := &w.nodes[i]
	name := w.Job.Steps[i].Name
	need := connector.Need{Columns: w.sources[name].Schema.Names()}
	narrowed := n.source.narrowed
	if narrowed {
		need, _ = w.steps.NeedOf(name)
		need.Rows = nil // The preview shows the source's own first rows.
	}
	n.source.narrowed = true
	part, rows, err := w.fetch(ctx, i, preview.Read{Limit: n.limit, Described: n.source.described, Need: need})
	if err != nil {
		n.due = !narrowed // the fault may lie in a column or a partition that no step uses
		return err
	}
	n.rows = &rows
	if n.source.shown == nil {
		n.source.shown = &rows
		n.source.whole = !part.Partial && need.Partitions == ""
	}
	return nil
}

func (w *walk) fetch(
	ctx context.Context, i int, read preview.Read,
) (part preview.Part, rows contracts.Manifest, err error) {
	if part, err = preview.Fetch.Ask(ctx, w.env, w.Subject, i, read); err != nil {
		return part, rows, err
	}
	report, err := artifacts.Load[contracts.StoredReport](ctx, w.env.Data, part.Report)
	if err != nil {
		return part, rows, err
	}
	w.nodes[i].partial = part.Partial
	w.nodes[i].source.report = report.ReadReport
	rows, err = artifacts.Load[contracts.Manifest](ctx, w.env.Data, part.Manifest)
	return part, rows, err
}
