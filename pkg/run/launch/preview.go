package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/preview"
)

// FileFinder finds, among the files that are kept with a stored job, those that a step's `file` names.
type FileFinder = locate.Finder

// Preview implements api.Previewer, for a draft that has its own text and files.
func (c RunService) Preview(ctx context.Context, draft contracts.Draft) (contracts.Preview, error) {
	return c.preview(ctx, draft, nil)
}

func (c RunService) preview(
	ctx context.Context, draft contracts.Draft, stored FileFinder,
) (shown contracts.Preview, err error) {
	if draft.DropUploads {
		defer c.dropUploads(context.WithoutCancel(ctx), draft.Files)
	}
	arguments := jobfile.Arguments{Params: draft.Params, RunDate: draft.RunDate}
	file, err := jobfile.Parse(cmp.Or(draft.FileName, draftName), draft.Source, arguments)
	if err != nil {
		return shown, err
	}
	if err := plan.Check(ctx, file); err != nil {
		return shown, err
	}
	definition, missing, err := c.define(file, draft, stored)
	if err != nil {
		return shown, err
	}
	definition.Overrides = draft.Params
	if draft.Dir != "" && c.Connections != nil {
		definition.LateFiles = LateFiles(file.Job, draft.Dir, c.Connections)
	}
	if err := c.loadScripts(ctx, file, &definition, definition.Files); err != nil {
		return shown, err
	}
	return c.previewSteps(ctx, definition, missing)
}

// draftName stands for the name of a job file that has none.
const draftName = "job.yaml"

// define gives each step its files, or says why it has none.
func (c RunService) define(
	file *jobfile.File, draft contracts.Draft, stored FileFinder,
) (_ contracts.Definition, missing map[string]string, err error) {
	files := map[string][]contracts.NamedObject{}
	missing = map[string]string{}
	for i, step := range file.Job.Steps {
		switch given := draft.Files[step.Name]; {
		case step.File() == "":
		case len(given) > 0:
			if err := c.checkFiles(file, i, given, false); err != nil {
				return contracts.Definition{}, nil, err
			}
			files[step.Name] = given
		case draft.Missing[step.Name] != "":
			missing[step.Name] = draft.Missing[step.Name]
		case stored == nil:
			missing[step.Name] = step.File() +
				" has not been uploaded; save the job with it, or read it from a sandbox"
		default:
			found, absent := stored.OfStep(step)
			files[step.Name] = found
			if absent != nil {
				missing[step.Name] = absent.Error()
			}
		}
	}
	definition := contracts.Definition{
		Format: contracts.Format, FileName: file.Name, Source: file.Source, Job: file.Job, Files: files, Dir: draft.Dir,
	}
	return definition, missing, nil
}

func (c RunService) dropUploads(ctx context.Context, files map[string][]contracts.NamedObject) {
	for _, ofStep := range files {
		for _, file := range ofStep {
			if artifacts.Uploads.Holds(file.Object) {
				_ = c.Data.Objects.Own.Delete(ctx, file.Object.Key) // the sweep takes what is left
			}
		}
	}
}

// asPreview stores a definition for the workers while ask runs.
func (c RunService) asPreview(
	ctx context.Context, definition contracts.Definition, ask func(preview.Subject) error,
) (err error) {
	subject := preview.Subject{ID: api.RunID(time.Now(), rand.Text())}
	defer preview.Clear(ctx, c.Env, subject)
	if subject.Definition, err = preview.Save(ctx, c.Env, subject.ID, definition); err != nil {
		return err
	}
	return ask(subject)
}

// previewSteps has the workers make each step's first rows, and mask the secrets that those may hold.
func (c RunService) previewSteps(
	ctx context.Context, definition contracts.Definition, missing map[string]string,
) (shown contracts.Preview, err error) {
	usesSecrets := func(step contracts.Step) bool {
		return step.Read != nil && (step.Read.HTTP != nil || step.Read.Command != nil)
	}
	err = c.asPreview(ctx, definition, func(subject preview.Subject) (err error) {
		job := definition.Job
		ctx, span := telemetry.Span(ctx, c.Tracer, "", subject.ID, "preview "+job.Name,
			attribute.String("millrace.job", job.Name))
		defer func() { telemetry.End(span, err) }()
		stored, err := preview.Walk.Ask(ctx, c.Env, subject, 0, missing)
		if err == nil && slices.ContainsFunc(job.Steps, usesSecrets) {
			stored, err = preview.Hide.Ask(ctx, c.Env, subject, 0, stored)
		}
		if err == nil {
			shown, err = artifacts.Load[contracts.Preview](ctx, c.Data, stored)
			shown.TraceID = span.SpanContext().TraceID().String()
		}
		return err
	})
	return shown, err
}
