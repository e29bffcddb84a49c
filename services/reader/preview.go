package reader

import (
	"context"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/preview"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// ServePreviews reads sources for previews until ctx ends.
func ServePreviews(ctx context.Context, env worker.Env, options Options) {
	hideSecrets := func(ctx context.Context, call preview.Task, stored contracts.Object) (contracts.Object, error) {
		shown, err := artifacts.Load[contracts.Preview](ctx, env.Data, stored)
		if err != nil {
			return stored, err
		}
		hide(call.Secrets, &shown)
		return preview.Save(ctx, env, call.Run, shown)
	}
	fetchPart := func(ctx context.Context, call preview.Task, read preview.Read) (part preview.Part, err error) {
		t := task{Attempt: call.Attempt, data: env.Data, options: options, limit: read.Limit, previewParents: read.Parents}
		t.read = *t.Job.Steps[t.Step()].Read
		table, err := t.fetch(ctx, read)
		if err != nil {
			return part, err
		}
		if part.Manifest, err = preview.Save(ctx, env, t.Run, table.Manifest); err != nil {
			return part, err
		}
		part.Partial = table.Partial
		part.Report, err = preview.Save(ctx, env, t.Run,
			contracts.StoredReport{Format: contracts.Format, ReadReport: table.Report})
		return part, err
	}
	showScript := func(ctx context.Context, call preview.Task, _ struct{}) (contracts.Object, error) {
		shown, err := task{Attempt: call.Attempt, data: env.Data, options: options}.previewScript(ctx, call.Definition)
		if err != nil {
			return contracts.Object{}, err
		}
		return preview.Save(ctx, env, call.Run, shown)
	}
	var others conc.WaitGroup
	defer others.Wait()
	others.Go(func() { preview.Script.Serve(ctx, env, showScript) })
	others.Go(func() { preview.Hide.Serve(ctx, env, hideSecrets) })
	preview.Fetch.Serve(ctx, env, fetchPart)
}

func (t task) fetch(ctx context.Context, read preview.Read) (scan.Table, error) {
	if read.Described == nil {
		return t.scan(ctx)
	}
	described, err := artifacts.Load[contracts.Manifest](ctx, t.data, *read.Described)
	if err != nil {
		return scan.Table{}, err
	}
	return locate.Extract(ctx, t.options.Connections, t.request(), described, read.Need)
}

// hide masks the secrets that an API or a program gave back. Only a reader is sure to know them.
func hide(secrets *secret.Keeper, shown *contracts.Preview) {
	if shown.Failure != nil {
		shown.Failure.Message = secrets.Message(shown.Failure.Message)
	}
	for _, step := range shown.Steps {
		if step.Error != nil {
			step.Error.Message = secrets.Message(step.Error.Message)
		}
		for _, row := range step.Sample {
			for i, cell := range row {
				if masked := secrets.Message(render.Plain(cell)); masked != render.Plain(cell) {
					row[i] = render.TextCell(masked)
				}
			}
		}
	}
}
