package transform

import (
	"bytes"
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/run/answer"
	"github.com/millrace-etl/millrace/pkg/run/preview"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// answer gives the last step's rows. Unlike a preview it reads every source whole, so the types are those of a run.
func (w *walk) answer(ctx context.Context, limit int64) (preview.Answer, error) {
	for i := range w.nodes {
		w.nodes[i].limit = allRows
	}
	last := &w.nodes[len(w.nodes)-1]
	last.limit = limit
	if err := w.finish(ctx); err != nil {
		return preview.Answer{}, err
	}
	for _, n := range w.nodes {
		if n.err != nil {
			return preview.Answer{Refusal: w.Secrets.Error(n.err).Error()}, nil
		}
	}
	workspace, err := w.open(ctx, map[string]contracts.Manifest{"rows": *last.rows})
	if err != nil {
		return preview.Answer{}, err
	}
	defer workspace.Close()
	rows, err := answer.Store(ctx, w.env.Data.Objects.Own, limit, func(ctx context.Context, to connector.Answer) error {
		return workspace.Print(ctx, compile.AllColumns("rows", last.rows.Schema, ""), answerPrinter{to})
	})
	return preview.Answer{Rows: rows}, err
}

// answerPrinter is the render.Printer that gives cells as text.
type answerPrinter struct{ connector.Answer }

func (p answerPrinter) Row(cells []render.Cell) error {
	texts := make([]*string, len(cells))
	for i, cell := range cells {
		if !bytes.Equal(cell, render.Null) {
			texts[i] = new(render.Plain(cell))
		}
	}
	return p.Answer.Row(texts)
}

func (answerPrinter) Close() error { return nil }
