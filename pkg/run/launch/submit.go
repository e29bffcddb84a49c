package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/cursor"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// RunService implements api.Runs on the queue and the object store. It is safe for concurrent use.
type RunService struct {
	worker.Env
	// Connections is set where this process runs the writers. A job is then checked against them when it
	// is submitted, and its writes go nowhere else, whichever worker takes them.
	Connections *registry.Registry
	// JaegerURL, unless empty, gives each run a link to its trace.
	JaegerURL string
	// Queue finds stored jobs, and the runs that wait for their job's turn. It is nil where no jobs are stored.
	Queue Queue
	// InCommand is set where a command does its runs itself, so that killing it interrupts them.
	InCommand bool
}

var _ api.Runs = RunService{}

// Upload implements api.Runs.
func (c RunService) Upload(ctx context.Context, content io.Reader, size int64) (contracts.Object, error) {
	entry, err := c.Data.Objects.Own.Put(ctx, artifacts.Uploads.NewKey(), content, size)
	return objectstore.ObjectOf(entry), err
}

// Submit implements api.Runs.
func (c RunService) Submit(ctx context.Context, submission contracts.Submission) (contracts.Run, error) {
	if killed, found, err := c.TakeUp(ctx, submission); found || err != nil {
		return killed, err
	}
	return c.Start(ctx, Launch{Submission: submission, ID: submission.RunID})
}

// Launch is a submission together with the facts about its run that a user may not set.
type Launch struct {
	contracts.Submission
	// ID, if set, is the run's, in the form that RunID gives. A second launch under it returns the first one's run.
	ID string
	// Version is that of a stored job. Its files may lie anywhere in the object store, and are not the run's to delete.
	Version int
	// Trigger is manual, and by the context's caller, unless set.
	Trigger contracts.Trigger
}

// stored reports whether the job and its files come from a stored version or a backfill.
func (l Launch) stored() bool { return l.Version != 0 || l.Trigger.Backfill != "" }

// Start checks a job and starts its run.
func (c RunService) Start(ctx context.Context, launch Launch) (run contracts.Run, err error) {
	arguments := jobfile.Arguments{Params: launch.Params, RunDate: launch.RunDate}
	file, err := jobfile.Parse(launch.FileName, launch.Source, arguments)
	if err != nil {
		return run, err
	}
	if err := plan.Check(ctx, file); err != nil {
		return run, err
	}
	if launch.Dir != "" && c.Connections != nil && c.Bus.Embedded() {
		file.LateFiles = LateFiles(file.Job, launch.Dir, c.Connections)
	}
	if len(file.LateFiles) > 0 { // The caller has looked for those too, and may have stopped at one that is missing.
		launch.Files, launch.Missing = FindFiles(ctx, file.Job, launch.Dir, file.LateFiles)
	}
	definition := contracts.Definition{
		Format: contracts.Format, FileName: file.Name, Source: file.Source, Job: file.Job, Dir: launch.Dir,
		Origin: launch.Origin, Overrides: launch.Params, LateFiles: file.LateFiles,
		Settled: map[string]contracts.Settled{},
	}
	id := cmp.Or(launch.ID, api.RunID(time.Now(), rand.Text()))
	definition.FullRefresh = launch.FullRefresh || launch.Trigger.FullRefresh
	if definition.Increments, err = cursor.Describe(ctx, file, id); err != nil {
		return run, err
	}
	if err := file.CheckRefresh(definition.FullRefresh); err != nil {
		return run, err
	}
	definition.Tables = slices.Concat(launch.Tables, launch.Trigger.Tables)
	if err := file.CheckTables(definition.Tables); err != nil {
		return run, err
	}
	narrowToTables(&definition)
	run = newRun(id, definition)
	if err := c.State.FindFirstName(ctx, &run); err != nil {
		return run, err
	}
	run.Version = launch.Version
	run.Trigger = launch.Trigger
	run.Trigger.FullRefresh = definition.FullRefresh
	run.Trigger.Tables = definition.Tables
	run.Trigger.Kind = cmp.Or(run.Trigger.Kind, contracts.ManualTrigger)
	run.Trigger.By = cmp.Or(run.Trigger.By, api.Caller(ctx).Name)
	if err := c.checkConnections(file, &run); jobfile.IsInvalid(err) && launch.stored() {
		// It fails as a run with a definition, which can be retried once the connection is there.
		run.Failure = contracts.NewFailure("", err)
		run.Failure.InvalidJob = true
	} else if err != nil {
		return run, err
	}
	if missing := launch.Missing; missing != nil {
		run.Failure = contracts.NewFailure(missing.Step, errors.New(missing.Message))
	} else if definition.Files, err = c.filesOf(file, launch); err != nil {
		return run, err
	}
	if err := c.loadScripts(ctx, file, &definition, definition.Files); jobfile.IsInvalid(err) && launch.stored() {
		run.Failure = contracts.NewFailure("", err)
		run.Failure.InvalidJob = true
	} else if err != nil {
		return run, err
	}
	definition.SafeFiles = SafeFiles(file.Job, definition.Files, c.Connections)
	if err := c.leaveOutPublished(ctx, file, &run, &definition); err != nil {
		return run, err
	}
	return c.create(ctx, run, definition)
}

// create stores a run, or returns the one that has its id already.
func (c RunService) create(
	ctx context.Context, run contracts.Run, definition contracts.Definition,
) (_ contracts.Run, err error) {
	// The root span is kept short: a span is exported only when it ends, and this process may not outlive the run.
	ctx, span := telemetry.Span(ctx, c.Tracer, "", run.ID, "run "+run.Job, attribute.String("millrace.job", run.Job))
	defer func() { telemetry.End(span, err) }()
	run.Owner = c.Owner
	run.TraceID = span.SpanContext().TraceID().String()
	run.TraceParent = telemetry.Parent(ctx)
	stored, err := artifacts.Save(ctx, c.Data, artifacts.Kept(run.ID), definition)
	if err != nil {
		return run, err
	}
	run.Definition = *stored
	if err := c.supersede(ctx, &run); err != nil {
		return run, err
	}
	if err := c.noteLast(ctx, &run, definition); err != nil {
		return run, err
	}
	if run, err = c.record(ctx, run, records.Launched); err != nil {
		return run, err
	}
	if run.Paused {
		return c.resume(ctx, run, false)
	}
	c.notify(ctx, contracts.Notice{Run: run.ID})
	return run, nil
}

// record creates a run's record, with the status that the cause gives it. If the id is taken, it returns that run.
func (c RunService) record(ctx context.Context, run contracts.Run, cause records.Cause) (contracts.Run, error) {
	run.Status = records.NotCreated // a queued run is shown as running, though it has no record
	if err := records.Transition(&run, cause); err != nil {
		return run, err
	}
	return api.StartUntilKnown(ctx, run.ID, retryable.Is, retryable.Is, func() (contracts.Run, error) {
		err := c.State.CreateRun(ctx, run)
		if errors.Is(err, records.ErrConflict) {
			existing, _, err := c.State.Run(ctx, run.ID)
			return existing, err
		}
		return run, err
	})
}

// notify only logs an error: the change has been saved, and the coordinator's sweep finds the run in any case.
func (c RunService) notify(ctx context.Context, notice contracts.Notice) {
	if err := c.Bus.Notify(ctx, notice); err != nil {
		c.Log.Warn("cannot tell the coordinator; it will look at the run shortly", "run", notice.Run, "error", err)
	}
}

// longestParam keeps the record, which is saved again and again, small. The definition has the whole value.
const longestParam = 200

func newRun(id string, definition contracts.Definition) contracts.Run {
	job := definition.Job
	now := time.Now().UTC()
	run := contracts.Run{
		Format: contracts.Format, ID: cmp.Or(id, api.RunID(now, rand.Text())), Params: paramsOf(job),
		Job: job.Name, RunDate: job.Params[contracts.RunDateParam].Text, Started: now,
		Parallelism: job.Resources.Parallelism, Stages: plan.Scans(definition),
	}
	if limit := job.Timeout.Or(0); limit > 0 {
		run.Deadline = now.Add(limit)
	}
	for name, value := range run.Params {
		if len(value) > longestParam {
			run.Params[name] = strings.ToValidUTF8(value[:longestParam], "") + "…"
		}
	}
	for _, step := range job.Steps {
		begun := definition.Settled[step.Name].State
		begun.Name, begun.Kind = step.Name, step.Kind()
		if progress, resumed := definition.Resumed[step.Name]; resumed {
			begun.Script = &progress
		}
		run.Steps = append(run.Steps, begun)
	}
	markIncrements(&run, definition)
	return run
}

func paramsOf(job contracts.Job) map[string]string {
	params := map[string]string{}
	for name, param := range job.Params {
		if name != contracts.RunDateParam {
			params[name] = param.Text
		}
	}
	return params
}

func (c RunService) checkConnections(file *jobfile.File, run *contracts.Run) error {
	if c.Connections == nil {
		return nil
	}
	for i, step := range file.Job.Steps {
		if run.Steps[i].DoneBy != "" {
			continue
		}
		var err error
		run.Steps[i].Destination, err = c.Connections.Destination(step)
		if retryable.Is(err) {
			return err
		}
		if err != nil {
			return file.StepError(i, string(step.Kind())+".connection", "%s", err)
		}
	}
	return nil
}

func (c RunService) filesOf(file *jobfile.File, launch Launch) (map[string][]contracts.NamedObject, error) {
	files := map[string][]contracts.NamedObject{}
	for i, step := range file.Job.Steps {
		if step.File() == "" || slices.Contains(file.LateFiles, step.Name) {
			continue
		}
		files[step.Name] = launch.Files[step.Name]
		if err := c.checkFiles(file, i, files[step.Name], launch.stored()); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// checkFiles lets a step name only files that were uploaded for it, that lie on the user's own machine,
// or that are stored with its job.
func (c RunService) checkFiles(file *jobfile.File, step int, given []contracts.NamedObject, stored bool) error {
	foreign := func(named contracts.NamedObject) bool {
		return !stored && !artifacts.Uploads.Holds(named.Object) && (!named.Object.Local || !c.Data.Objects.AllowLocal)
	}
	if len(given) == 0 || len(given) > locate.MaxFiles || slices.ContainsFunc(given, foreign) {
		return file.StepError(step, file.Job.Steps[step].FileKey(),
			"this step needs from 1 to %d uploaded files; upload them first, as `millrace run` does", locate.MaxFiles)
	}
	return nil
}
