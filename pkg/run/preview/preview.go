// Package preview defines the remote calls by which the services build a preview. The caller stores a
// definition and asks a transform worker, which asks readers for the first rows of sources and a
// writer to try each write.
//
// A preview is not a run: it has no record, is never retried, and stops when its caller leaves. All that it
// stores lies in the work folder of its id.
package preview

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// FirstRows is how many rows of a source are asked for before anything is known of the steps over it.
const FirstRows = 100

// defaultStallTimeout is shorter than a run's, because a person is waiting.
const defaultStallTimeout = time.Minute

// Subject is what every call of one preview is about.
type Subject struct {
	ID          string           `json:"id"` // shaped like a run's
	Definition  contracts.Object `json:"definition"`
	TraceParent string           `json:"trace_parent,omitempty"`
}

// Read asks for a source's rows. A database or a lake table is only described, unless Described is set.
type Read struct {
	Limit     int64             `json:"limit,omitempty"` // as in connector.Request
	Described *contracts.Object `json:"described,omitempty"`
	Need      connector.Need    `json:"need,omitzero"`
	// Parents is the contracts.Manifest of the rows for which a step with `for_each` is read.
	Parents *contracts.Object `json:"parents,omitempty"`
}

// Part is what was read of a source.
type Part struct {
	Manifest contracts.Object `json:"manifest"`
	Report   contracts.Object `json:"report"`
	Partial  bool             `json:"partial,omitempty"`
}

// Answer is a query's rows, or why the job gives none.
type Answer struct {
	Rows    contracts.Object `json:"rows,omitzero"`
	Refusal string           `json:"refusal,omitempty"`
}

// Trial is how a write would go.
type Trial struct {
	Destination *contracts.Destination `json:"destination,omitempty"`
	Refusal     string                 `json:"refusal,omitempty"`
}

// RemoteCall is a call that the workers of one role answer over NATS. In is its request and Out its reply.
type RemoteCall[In, Out any] struct {
	role contracts.Role
	name string
}

// The remote calls.
var (
	// Walk previews a job, given why the files of some steps are missing, and stores a contracts.Preview.
	Walk = RemoteCall[map[string]string, contracts.Object]{contracts.TransformRole, "preview"}
	// Query reads all of a job's sources, and stores up to so many rows of its last step with package answer.
	Query = RemoteCall[int64, Answer]{contracts.TransformRole, "query"}
	// Fetch reads a step's source.
	Fetch = RemoteCall[Read, Part]{contracts.ReaderRole, "fetch"}
	// Script goes through a script step's statements, and stores a contracts.Preview of them.
	Script = RemoteCall[struct{}, contracts.Object]{contracts.ReaderRole, "script"}
	// Hide stores a contracts.Preview again, without the secrets that its sources repeated.
	Hide = RemoteCall[contracts.Object, contracts.Object]{contracts.ReaderRole, "hide"}
	// Try puts the rows of a stored contracts.Manifest beside a write's target, and removes them.
	Try = RemoteCall[contracts.Object, Trial]{contracts.WriterRole, "try"}
)

type call[In any] struct {
	Subject
	Step     int `json:"step"`
	Question In  `json:"question"`
}

func (r RemoteCall[In, Out]) topic(env worker.Env) bus.Topic {
	return bus.Topic{Role: r.role, Name: r.name, Owner: env.Owner}
}

// Ask has a worker answer the call for a step.
func (r RemoteCall[In, Out]) Ask(
	ctx context.Context, env worker.Env, subject Subject, step int, question In,
) (Out, error) {
	subject.TraceParent = telemetry.Parent(ctx)
	return bus.Call[Out](ctx, env.Bus, r.topic(env), call[In]{Subject: subject, Step: step, Question: question})
}

// Task is a remote call in the form of a run's task, so that a worker does it with the same code and limits.
type Task struct {
	worker.Attempt
	Subject    Subject
	Definition contracts.Definition
	// Secrets are those of this worker.
	Secrets *secret.Keeper
}

// At is the same attempt for another step.
func (t Task) At(step int) worker.Attempt {
	t.Record = &contracts.Run{ID: t.Run, Stages: []contracts.Stage{{Steps: []int{step}}}}
	return t.Attempt
}

// stalls stops a call whose source or target stays silent. A preview has no slot to lend, and no run to warn.
func (t Task) stalls() stall.Task {
	return stall.Task{
		Timeout: t.Job.StallTimeout.Or(defaultStallTimeout), Stoppable: true,
		Idle: func() {}, Resume: func(context.Context) {}, Warn: func(context.Context, string) {},
	}
}

// Serve answers such calls until ctx ends.
func (r RemoteCall[In, Out]) Serve(
	ctx context.Context, env worker.Env, do func(context.Context, Task, In) (Out, error),
) {
	handle := func(ctx context.Context, c call[In]) (answer Out, err error) {
		ctx, span := telemetry.Span(ctx, env.Tracer, c.TraceParent, c.ID, r.name)
		defer func() { telemetry.End(span, err) }()
		task, err := newTask(ctx, env, c.Subject, c.Step)
		if err != nil {
			return answer, err
		}
		defer worker.RemoveScratch(task.Scratch)
		ctx = env.ShareDuckDB(ctx, task.Attempt)
		answer, err = do(stall.WithTask(ctx, task.stalls()), task, c.Question)
		if ctx.Err() != nil { // The caller has left, so nobody else will delete what this call stored.
			Clear(ctx, env, c.Subject)
		}
		return answer, task.Secrets.Error(err)
	}
	if err := bus.Answer(ctx, env.Bus, r.topic(env), env.Slots, handle); err != nil {
		env.Log.Error("cannot take previews", "error", err)
	}
}

func newTask(ctx context.Context, env worker.Env, subject Subject, step int) (t Task, err error) {
	t = Task{Subject: subject}
	if t.Definition, err = artifacts.Load[contracts.Definition](ctx, env.Data, subject.Definition); err != nil {
		return t, err
	}
	t.Run = subject.ID
	t.ID = strings.ToLower(rand.Text()[:12])
	t.Progress = func(float64) {}
	t.Job = t.Definition.Job
	t.Files = t.Definition.Files
	t.Dir = t.Definition.Dir
	t.Secrets = secret.NewKeeper(ctx, env.Secrets).HideFor(t.Job)
	t.Scratch, err = env.NewScratch(t.Run)
	t.Attempt = t.At(step)
	return t, err
}

// Clear deletes all that a preview has stored, even if ctx has ended.
func Clear(ctx context.Context, env worker.Env, subject Subject) {
	folder := string(artifacts.Work(subject.ID))
	if err := env.Data.Objects.Own.DeleteFolder(context.WithoutCancel(ctx), folder); err != nil {
		env.Log.Warn("cannot delete a preview's chunks", "preview", subject.ID, "error", err)
	}
}

// Save stores a document in the preview's folder.
func Save[T artifacts.Document](ctx context.Context, env worker.Env, id string, document T) (contracts.Object, error) {
	stored, err := artifacts.Save(ctx, env.Data, artifacts.Work(id), document)
	if err != nil {
		return contracts.Object{}, err
	}
	return *stored, nil
}
