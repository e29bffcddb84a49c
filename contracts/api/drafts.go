package api

import (
	"context"
	"io"

	"github.com/millrace-etl/millrace/contracts"
)

// Previewer shows a job's first rows without starting a run.
type Previewer interface {
	// Preview returns each step's first rows. A step that fails is part of the answer; an invalid job is an error.
	Preview(ctx context.Context, draft contracts.Draft) (contracts.Preview, error)
}

// Drafts is what an editor asks about jobs and files.
type Drafts interface {
	Previewer
	// Validate is quick enough to call while a job is typed. An invalid job is part of the answer.
	Validate(ctx context.Context, draft contracts.Draft) (contracts.Validation, error)
	// SampleSandboxFile takes options of a read step, each as KEY=VALUE.
	SampleSandboxFile(ctx context.Context, sandbox, file string, options []string) (contracts.StepPreview, error)
	// Query returns its answer as one contracts.AnswerLine a line.
	Query(ctx context.Context, query contracts.DraftQuery) (io.ReadCloser, error)
}
