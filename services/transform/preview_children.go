package transform

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/preview"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// previewParents is for how many rows a preview reads an API with `for_each`. Each costs requests, and a part of the
// API's allowance, so no later step gets more by asking.
const previewParents = 5

func (w *walk) isChild(step int) bool { return w.Job.Steps[step].ForEach() != "" }

// readChildren reads a step with `for_each`, whose parent has its rows.
func (w *walk) readChildren(ctx context.Context, i int) error {
	n := &w.nodes[i]
	parent := w.nodes[w.inputs(i)[0]]
	q := compile.AllColumns("rows", parent.rows.Schema, "")
	if n.limit != allRows {
		q = q.Limited(previewParents)
	}
	first, err := w.save(ctx, q, map[string]contracts.Manifest{"rows": *parent.rows}, w.keep)
	if err != nil {
		return err
	}
	stored, err := preview.Save(ctx, w.env, w.Run, first)
	if err != nil {
		return err
	}
	n.source.parents = &stored
	if err := w.scan(ctx, i); err != nil {
		return err
	}
	n.partial = n.partial || parent.partial || first.Rows() < parent.rows.Rows()
	n.source.whole = !n.partial
	return nil
}

// noteSampledChildren says so if a step's rows rest on the records of only a few parents.
func (w *walk) noteSampledChildren(step int, line *contracts.StepPreview) {
	for _, at := range slices.Backward(w.stepsUnder(step)) {
		child := w.Job.Steps[at]
		if w.isChild(at) && w.nodes[at].partial {
			note(line, "a preview reads %s only in part, for up to %d rows of %s", child.Name, previewParents,
				child.ForEach())
		}
	}
}
