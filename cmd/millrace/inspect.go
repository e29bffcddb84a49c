package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connection"
	"github.com/millrace-etl/millrace/pkg/files"
	"github.com/millrace-etl/millrace/pkg/jobfile"
	"github.com/millrace-etl/millrace/pkg/plan"
	"github.com/millrace-etl/millrace/pkg/source"
	"github.com/millrace-etl/millrace/pkg/store"
)

// inspection is a job checked against the files that this machine can read. No target is touched.
type inspection struct {
	file   *jobfile.File
	tables map[string]files.Table
	steps  *plan.Steps
}

func newValidate() *cobra.Command {
	return inspecting("validate JOB", "Check a job file and its files without running it", func(found inspection) string {
		if len(found.steps.Unchecked) > 0 {
			return found.file.Name + " is valid as far as it can be checked here\n"
		}
		return found.file.Name + " is valid\n"
	})
}

func newExplain() *cobra.Command {
	return inspecting("explain JOB", "Show how a job's files are read, and its stages", func(found inspection) (text string) {
		scanned := map[string]contracts.Manifest{}
		for _, step := range found.file.Job.Steps {
			if table, checked := found.tables[step.Name]; checked {
				text += show.Decided(step.Name, table.Report.Decided, table.Report.Notes)
				scanned[step.Name] = table.Manifest
			}
		}
		return text + show.Plan(found.file.Job, found.steps.Plan(), scanned)
	})
}

func inspecting(use, short string, describe func(inspection) string) *cobra.Command {
	var flags jobFlags
	return flags.addTo(leaf(use, short, func(ctx context.Context, c call) error {
		file, _, err := flags.load(ctx, c.args[0])
		if err != nil {
			return err
		}
		found := inspection{file: file, tables: map[string]files.Table{}}
		if err := withScratch(func(scratch string) error { return found.scan(ctx, c, scratch) }); err != nil {
			return err
		}
		schemas := map[string]contracts.Schema{}
		for name, table := range found.tables {
			schemas[name] = table.Schema
		}
		if found.steps, err = plan.Resolve(ctx, file, schemas, time.Now()); err != nil {
			return err
		}
		text := describe(found)
		if unchecked := found.steps.Unchecked; len(unchecked) > 0 {
			text += "Unchecked, as their files are where the workers run: " + strings.Join(unchecked, ", ") + "\n"
		}
		return c.print(text)
	}))
}

func (in inspection) scan(ctx context.Context, c call, scratch string) error {
	own, err := c.settings.Store()
	if err != nil {
		return err
	}
	connections := c.settings.Connections()
	defer connections.Close()
	objects := store.Objects{Own: own, Connect: connections.Store, AllowLocal: true}
	scanner := source.Scanner{Objects: objects, Timezone: in.file.Job.Timezone, Scratch: scratch, ChunkSize: c.settings.ChunkSize}
	if size := in.file.Job.Resources.ChunkSize; size > 0 {
		scanner.ChunkSize = int64(size)
	}
	for i, step := range in.file.Job.Steps {
		var found []contracts.NamedObject
		var err error
		switch {
		case step.Read != nil && step.Read.File != "":
			found, err = source.Local(ctx, filepath.Dir(in.file.Name), step.Read.File)
		case c.settings.Server != "":
		case step.Read != nil:
			found, err = source.Stored(ctx, objects, *step.Read)
		case step.Write != nil:
			_, err = connections.Destination(*step.Write)
		}
		if errors.Is(err, connection.ErrUnknown) {
			c.notef("Step %s: %s", step.Name, err)
		} else if err != nil {
			return in.file.StepError(i, string(step.Kind()), "%s", err)
		}
		if len(found) > 0 {
			if in.tables[step.Name], err = scanner.Scan(ctx, found, step.Read.FileOptions); err != nil {
				return fmt.Errorf("step %q: %w", step.Name, err)
			}
		}
	}
	return nil
}
