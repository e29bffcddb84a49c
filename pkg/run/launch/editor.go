package launch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
)

// JobStore holds the stored jobs.
type JobStore interface {
	// Source returns the text of a job's version, where 0 is the newest, and what finds its files for a step's `file`.
	Source(ctx context.Context, job string, version int) (source string, files FileFinder, err error)
}

// Editor implements api.Drafts. It is safe for concurrent use.
type Editor struct {
	runs    RunService
	jobs    JobStore
	schemas *schemaCache
}

var _ api.Drafts = Editor{}

// NewEditor returns an editor that remembers the columns of sources for a short while.
func NewEditor(runs RunService, jobs JobStore) Editor {
	return Editor{runs: runs, jobs: jobs, schemas: newSchemaCache()}
}

// complete takes from the stored job what a draft leaves out.
func (e Editor) complete(ctx context.Context, draft *contracts.Draft) (FileFinder, error) {
	if draft.Job == "" {
		return nil, nil
	}
	source, files, err := e.jobs.Source(ctx, draft.Job, draft.Version)
	draft.Source = cmp.Or(draft.Source, source)
	draft.FileName = cmp.Or(draft.FileName, draft.Job+".yaml")
	return files, err
}

// Preview implements api.Drafts.
func (e Editor) Preview(ctx context.Context, draft contracts.Draft) (contracts.Preview, error) {
	stored, err := e.complete(ctx, &draft)
	if err != nil {
		return contracts.Preview{}, err
	}
	return e.runs.preview(ctx, draft, stored)
}

// SampleSandboxFile implements api.Drafts, as the preview of a job that reads the file.
func (e Editor) SampleSandboxFile(
	ctx context.Context, name, file string, options []string,
) (contracts.StepPreview, error) {
	files, err := sandbox.Sandboxes{Store: e.runs.Data.Objects.Own}.ListSandboxFiles(ctx, name)
	if err != nil {
		return contracts.StepPreview{}, err
	}
	if !slices.ContainsFunc(files, func(held contracts.SandboxFile) bool { return held.Name == file }) {
		return contracts.StepPreview{}, refusal.NotFoundf("the sandbox %s has no file %q", name, file)
	}
	// The name is set after parsing, so that nothing in it is taken for YAML or a reference.
	const source = "{name: sample, steps: [{name: sample, read: {sandbox: any/file}}]}"
	job, err := jobfile.Parse(draftName, source, jobfile.Arguments{})
	if err != nil {
		return contracts.StepPreview{}, fmt.Errorf("sample %s: %w", file, err)
	}
	read := job.Job.Steps[0].Read
	read.Sandbox = name + "/" + file
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		if err := jobfile.SetOption(&read.FileOptions, key, value); err != nil {
			return contracts.StepPreview{}, err
		}
	}
	definition := contracts.Definition{Format: contracts.Format, FileName: job.Name, Source: job.Source, Job: job.Job}
	shown, err := e.runs.previewSteps(ctx, definition, nil)
	if err != nil {
		return contracts.StepPreview{}, err
	}
	return shown.Steps[0], nil
}
