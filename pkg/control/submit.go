package control

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connection"
	"github.com/millrace-etl/millrace/pkg/jobfile"
	"github.com/millrace-etl/millrace/pkg/plan"
	"github.com/millrace-etl/millrace/pkg/rundata"
	"github.com/millrace-etl/millrace/pkg/source"
	"github.com/millrace-etl/millrace/pkg/store"
	"github.com/millrace-etl/millrace/pkg/telemetry"
	"github.com/millrace-etl/millrace/pkg/work"
)

// Control implements Runs on the queue and the object store. It is safe for concurrent use.
type Control struct {
	work.Env
	// Connections is set where this process runs the writers. A job is then checked against them when it
	// is submitted, and its writes go nowhere else, whichever worker takes them.
	Connections *connection.Registry
}

var _ Runs = Control{}

// Upload implements Runs.
func (c Control) Upload(ctx context.Context, content io.Reader, size int64) (contracts.Object, error) {
	entry, err := c.Data.Objects.Own.Put(ctx, rundata.Uploads.NewKey(), content, size)
	return store.ObjectOf(entry), err
}

// Submit implements Runs.
func (c Control) Submit(ctx context.Context, submission contracts.Submission) (run contracts.Run, err error) {
	file, err := jobfile.Parse(submission.FileName, submission.Source, jobfile.Arguments{Params: submission.Params, RunDate: submission.RunDate})
	if err != nil {
		return run, err
	}
	if err := plan.Check(ctx, file); err != nil {
		return run, err
	}
	run = newRun(file.Job, time.Now().UTC())
	run.Owner = c.Owner
	if err := c.checkConnections(file, &run); err != nil {
		return run, err
	}
	definition := contracts.Definition{Format: contracts.Format, FileName: file.Name, Source: file.Source, Job: file.Job, Dir: submission.Dir}
	if missing := submission.Missing; missing != nil {
		run.Failure = contracts.NewFailure(missing.Step, errors.New(missing.Message))
	} else if definition.Files, err = c.filesOf(file, submission); err != nil {
		return run, err
	}
	// A short root: a span is exported only when it ends, and this process may not outlive the run.
	ctx, span := telemetry.Span(ctx, c.Tracer, "", run.ID, "run "+run.Job, attribute.String("millrace.job", run.Job))
	defer func() { telemetry.End(span, err) }()
	run.TraceID, run.TraceParent = span.SpanContext().TraceID().String(), telemetry.Parent(ctx)
	stored, err := rundata.Save(ctx, c.Data, rundata.Kept(run.ID), definition)
	if err != nil {
		return run, err
	}
	run.Definition = *stored
	if err := c.State.CreateRun(ctx, run); err != nil {
		return run, err
	}
	c.notify(ctx, run.ID)
	return run, nil
}

// notify cannot fail a call that has taken effect; the coordinator's sweep finds the run in any case.
func (c Control) notify(ctx context.Context, id string) {
	if err := c.Bus.Notify(ctx, contracts.Notice{Run: id}); err != nil {
		c.Log.Warn("cannot tell the coordinator; it will look at the run shortly", "run", id, "error", err)
	}
}

func newRun(job contracts.Job, now time.Time) contracts.Run {
	run := contracts.Run{
		Format: contracts.Format, ID: now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:8]),
		Job: job.Name, Status: contracts.Running, RunDate: job.Params[contracts.RunDateParam].Text, Started: now,
		Parallelism: job.Resources.Parallelism, Stages: plan.Scans(job),
	}
	for _, step := range job.Steps {
		run.Steps = append(run.Steps, contracts.StepState{Name: step.Name, Kind: step.Kind()})
	}
	return run
}

func (c Control) checkConnections(file *jobfile.File, run *contracts.Run) error {
	if c.Connections == nil {
		return nil
	}
	for i, step := range file.Job.Steps {
		var err error
		if run.Steps[i].Destination, err = c.Connections.Destination(step); err != nil {
			return file.StepError(i, string(step.Kind())+".connection", "%s", err)
		}
	}
	return nil
}

// filesOf lets a job name only files that were uploaded for it, or that lie on the user's own machine.
func (c Control) filesOf(file *jobfile.File, submission contracts.Submission) (map[string][]contracts.NamedObject, error) {
	foreign := func(named contracts.NamedObject) bool {
		return !rundata.Uploads.Holds(named.Object) && (!named.Object.Local || !c.Data.Objects.AllowLocal)
	}
	files := map[string][]contracts.NamedObject{}
	for i, step := range file.Job.Steps {
		if step.Read == nil || step.Read.File == "" {
			continue
		}
		given := submission.Files[step.Name]
		if len(given) == 0 || len(given) > source.MaxFiles || slices.ContainsFunc(given, foreign) {
			return nil, file.StepError(i, "read.file", "this step needs from 1 to %d uploaded files; upload them first, as `millrace run` does", source.MaxFiles)
		}
		files[step.Name] = given
	}
	return files, nil
}
