package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Local is the Inspector of a command. It scans whole sources in this process, one after another.
type Local struct {
	File        *jobfile.File
	Connections *registry.Registry
	Store       objectstore.Store
	// ChunkSize applies unless the job sets its own.
	ChunkSize int64
	// OnlyFiles leaves alone all but the `file:` steps, for a job whose connections and sandboxes are a server's.
	OnlyFiles bool
	// AskDatabases has databases asked for their columns and sizes, on which joins depend.
	AskDatabases bool
	// Scanned is called for each step whose files have been read, with what was decided about them.
	Scanned func(step string, report contracts.ReadReport)
}

var _ Inspector = Local{}

func (l Local) skips(step contracts.Step) bool {
	return l.OnlyFiles && (step.Read == nil || step.Read.File == "")
}

// CheckConnection implements Inspector. An unknown connection only warns, as it may be added before the job runs.
func (l Local) CheckConnection(i int) error {
	step := l.File.Job.Steps[i]
	if l.skips(step) {
		return nil
	}
	_, err := l.Connections.Destination(step)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, registry.ErrUnknown):
		return Warning{Err: err}
	default:
		return l.File.StepError(i, string(step.Kind())+".connection", "%s", err)
	}
}

// Describe implements Inspector. A database that does not answer only warns.
func (l Local) Describe(ctx context.Context, i int) Answer {
	step := l.File.Job.Steps[i]
	if l.skips(step) || step.Read.FromDatabase() && !l.AskDatabases {
		return nil
	}
	return func() (*Source, error) {
		source, err := l.scan(ctx, i)
		if err != nil && step.Read.FromDatabase() {
			return nil, Warning{Err: err}
		}
		return source, err
	}
}

func (l Local) scan(ctx context.Context, i int) (*Source, error) {
	scratch, err := os.MkdirTemp("", "millrace-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	job := l.File.Job
	step := job.Steps[i]
	request, err := locate.WithoutRun(connector.Request{
		Read: *step.Read, Params: job.Params, Timezone: job.Timezone,
		Objects:    objectstore.Objects{Own: l.Store, Connect: l.Connections.Store},
		ChunkBytes: cmp.Or(int64(job.Resources.ChunkSize), l.ChunkSize),
	}, scratch)
	if err != nil {
		return nil, err
	}
	var found []contracts.NamedObject
	if step.Read.File != "" {
		found, err = locate.Local(ctx, filepath.Dir(l.File.Name), step.Read.File)
	} else if !step.Read.FromDatabase() {
		found, err = locate.Stored(ctx, request.Objects, *step.Read)
	}
	if err != nil {
		return nil, l.File.StepError(i, "read", "%s", err)
	}
	if step.Read.FromDatabase() {
		request.Limit = sampleRows
	}
	table, err := locate.Scan(ctx, l.Connections, request, found)
	if err != nil {
		return nil, fmt.Errorf("step %q: %w", step.Name, err)
	}
	if table.Deferred == nil {
		l.Scanned(step.Name, table.Report)
	}
	return &Source{Manifest: table.Manifest}, nil
}

// sampleRows is how many rows of a database may be looked at to type a column that does not declare its digits.
const sampleRows = 1000
