package main

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

func newRunsRetry() *cobra.Command {
	var asJSON bool
	var inDoubt string
	command := leaf("retry ID", "Do a failed, cancelled or interrupted run again, without its finished writes",
		func(ctx context.Context, c call) error {
			wanted := contracts.Retry{InDoubt: contracts.Verdict(inDoubt)}
			if !slices.Contains([]contracts.Verdict{"", contracts.RepeatStep, contracts.SkipStep}, wanted.InDoubt) {
				return usageErrorf("--in-doubt takes repeat or skip, not %q", inDoubt)
			}
			progress := show.NewProgress(c.ErrOrStderr())
			c.SetErr(progress)
			b, err := c.openWorkers(ctx)
			if err != nil {
				return err
			}
			defer b.close()
			if b.onServer || !c.settings.Embedded() {
				if wanted.Files, err = uploadAgain(ctx, c, b, c.args[0]); err != nil {
					return err
				}
			}
			// Not to be interrupted, or a run could start that nobody knows the id of.
			run, err := b.Retry(context.WithoutCancel(ctx), c.args[0], wanted)
			if err != nil {
				return err
			}
			if run.Status == contracts.Succeeded {
				c.notef("Run %s has already finished the work; nothing is repeated", run.ID)
			}
			return follow(ctx, c, b, run.ID, progress, asJSON)
		})
	command.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	command.Flags().StringVar(&inDoubt, "in-doubt", "",
		"`repeat` a write or an exec that may have taken effect, or skip it as done")
	return command
}

// uploadAgain sends the files that now lie beside the run's job file. Paths come from the server, so it
// sends only what a job file on this machine names too.
func uploadAgain(ctx context.Context, c call, b backend, id string) (map[string][]contracts.NamedObject, error) {
	run, err := b.Run(ctx, id)
	if err != nil || run.Status == contracts.Succeeded || run.Status == contracts.Running || !run.Began() {
		return nil, err
	}
	definition, err := b.Definition(ctx, id)
	if err != nil || definition.Origin == "" {
		return nil, err
	}
	arguments := jobfile.Arguments{Params: definition.Params, RunDate: definition.RunDate}
	here, unreadable := jobfile.Load(definition.Origin, arguments)
	files := map[string][]contracts.NamedObject{}
	for _, step := range definition.Steps {
		same := func(local contracts.Step) bool { return local.Read != nil && local.Read.File == step.File }
		if step.File == "" {
			continue
		}
		if unreadable != nil || !slices.ContainsFunc(here.Job.Steps, same) {
			c.notef("Step %s keeps its earlier upload, as no job file at %s names %s", step.Name, definition.Origin,
				step.File)
			continue
		}
		found, err := locate.Local(ctx, filepath.Dir(definition.Origin), step.File)
		if err != nil {
			c.notef("Step %s keeps its earlier upload: %s", step.Name, err)
			continue
		}
		files[step.Name] = found
	}
	return files, upload(ctx, b, files)
}
