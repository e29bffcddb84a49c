// Package preview is how the services work on a preview together. The caller stores a definition and asks a
// transform worker, which asks readers for the first rows of sources and a writer to try each write.
//
// A preview is no run: it has no record, is never repeated, and stops when its caller goes. All that it
// stores lies in the work folder of its id.
package preview

import (
	"context"
	"crypto/rand"
	"os"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// FirstRows is how many rows of a source are asked for before anything is known of the steps over it.
const FirstRows = 100

// Subject is what every call of one preview is about.
type Subject struct {
	ID          string           `json:"id"` // shaped like a run's
	Definition  contracts.Object `json:"definition"`
	TraceParent string           `json:"trace_parent,omitempty"`
}

// Read asks for a source's rows. A database or a lake table is only described, unless Described is set.
type Read struct {
	Limit     int64             `json:"limit,omitempty"` // as in extract.Request
	Described *contracts.Object `json:"described,omitempty"`
	Need      connector.Need    `json:"need,omitzero"`
}

// Part is what was read of a source.
type Part struct {
	Manifest contracts.Object `json:"manifest"`
	Report   contracts.Object `json:"report"`
	Partial  bool             `json:"partial,omitempty"`
}

// Trial is how a write would go.
type Trial struct {
	Destination *contracts.Destination `json:"destination,omitempty"`
	Refusal     string                 `json:"refusal,omitempty"`
}

// Errand is one kind of call, with its question and its answer.
type Errand[In, Out any] struct {
	role contracts.Role
	name string
}

// The errands.
var (
	// Walk previews a job, given why the files of some steps are missing, and stores a contracts.Preview.
	Walk = Errand[map[string]string, contracts.Object]{contracts.TransformRole, "preview"}
	// Fetch reads a step's source.
	Fetch = Errand[Read, Part]{contracts.ReaderRole, "fetch"}
	// Hide stores a contracts.Preview again, without the secrets that its sources repeated.
	Hide = Errand[contracts.Object, contracts.Object]{contracts.ReaderRole, "hide"}
	// Try puts the rows of a stored contracts.Manifest beside a write's target, and removes them.
	Try = Errand[contracts.Object, Trial]{contracts.WriterRole, "try"}
)

type call[In any] struct {
	Subject
	Step     int `json:"step"`
	Question In  `json:"question"`
}

func (e Errand[In, Out]) topic(env worker.Env) bus.Topic {
	return bus.Topic{Role: e.role, Name: e.name, Owner: env.Owner}
}

// Ask has a worker do the errand for a step.
func (e Errand[In, Out]) Ask(ctx context.Context, env worker.Env, subject Subject, step int, question In) (Out, error) {
	subject.TraceParent = telemetry.Parent(ctx)
	return bus.Call[Out](ctx, env.Bus, e.topic(env), call[In]{Subject: subject, Step: step, Question: question})
}

// Task is an errand in the form of a run's task, so that a worker does it with the same code and limits.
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

// Serve does the errand until ctx ends.
func (e Errand[In, Out]) Serve(ctx context.Context, env worker.Env, do func(context.Context, Task, In) (Out, error)) {
	err := bus.Answer(ctx, env.Bus, e.topic(env), env.Slots, func(ctx context.Context, c call[In]) (answer Out, err error) {
		ctx, span := telemetry.Span(ctx, env.Tracer, c.TraceParent, c.ID, e.name)
		defer func() { telemetry.End(span, err) }()
		task, err := newTask(ctx, env, c.Subject, c.Step)
		if err != nil {
			return answer, err
		}
		defer os.RemoveAll(task.Scratch)
		answer, err = do(ctx, task, c.Question)
		if ctx.Err() != nil { // the caller has cleared up already, if it could
			Clear(ctx, env, c.Subject)
		}
		return answer, task.Secrets.Error(err)
	})
	if err != nil {
		env.Log.Error("cannot take previews", "error", err)
	}
}

func newTask(ctx context.Context, env worker.Env, subject Subject, step int) (t Task, err error) {
	t = Task{Subject: subject}
	if t.Definition, err = artifacts.Load[contracts.Definition](ctx, env.Data, subject.Definition); err != nil {
		return t, err
	}
	t.Run, t.ID, t.Progress = subject.ID, strings.ToLower(rand.Text()[:12]), func(float64) {}
	t.Job, t.Files, t.Dir = t.Definition.Job, t.Definition.Files, t.Definition.Dir
	t.Secrets = secret.NewKeeper(ctx, env.Secrets).HideFor(t.Job)
	t.Scratch, err = os.MkdirTemp(env.Scratch, "preview-")
	t.Attempt = t.At(step)
	return t, err
}

// Clear deletes all that a preview has stored, even if ctx has ended.
func Clear(ctx context.Context, env worker.Env, subject Subject) {
	if err := env.Data.Objects.Own.DeleteFolder(context.WithoutCancel(ctx), string(artifacts.Work(subject.ID))); err != nil {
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
