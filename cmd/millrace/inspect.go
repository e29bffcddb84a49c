package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// inspection checks a job against the sources that this machine can read. It touches no target, calls no
// API and starts no program.
type inspection struct {
	call
	file        *jobfile.File
	connections *registry.Registry
	// explains also asks databases for their columns and sizes, on which joins depend.
	explains bool
	scanned  map[string]contracts.Manifest
	decided  string
}

func newValidate() *cobra.Command {
	return inspecting("validate JOB", "Check a job file and its files without running it", false)
}

func newExplain() *cobra.Command {
	return inspecting("explain JOB", "Show how a job's files are read, its stages and its joins", true)
}

func inspecting(use, short string, explains bool) *cobra.Command {
	var flags jobFlags
	return flags.addTo(leaf(use, short, func(ctx context.Context, c call) error {
		file, _, err := flags.load(ctx, c.args[0])
		if err != nil {
			return err
		}
		local, err := c.settings.Vault()
		if err != nil {
			return err
		}
		in := &inspection{call: c, file: file, connections: local.Connections, explains: explains, scanned: map[string]contracts.Manifest{}}
		defer in.connections.Close()
		for i := range file.Job.Steps {
			if err := in.inspect(ctx, i); err != nil {
				return err
			}
		}
		steps, err := plan.Resolve(ctx, file, in.scanned, time.Now())
		if err != nil {
			return err
		}
		text := in.decided + file.Name + " is valid\n"
		if explains {
			text = in.decided + show.Plan(file.Job, steps.Sketch(), in.scanned)
		}
		if len(steps.Unchecked) > 0 {
			text += "Columns and types are unchecked until a run for: " + strings.Join(steps.Unchecked, ", ") + "\n"
		}
		return c.print(text)
	}))
}

func (in *inspection) inspect(ctx context.Context, i int) error {
	step := in.file.Job.Steps[i]
	if in.settings.Server != "" && (step.Read == nil || step.Read.File == "") {
		return nil
	}
	if _, err := in.connections.Destination(step); errors.Is(err, registry.ErrUnknown) {
		in.notef("Step %s: %s", step.Name, err)
		return nil
	} else if err != nil {
		return in.file.StepError(i, string(step.Kind())+".connection", "%s", err)
	}
	read := step.Read
	if read == nil || read.HTTP != nil || read.Command != nil || read.FromDatabase() && !in.explains || plan.Waits(in.file.Job.Steps[:i], step) {
		return nil
	}
	err := withScratch(func(scratch string) error { return in.scan(ctx, i, scratch) })
	if err != nil && read.FromDatabase() {
		in.notef("Step %s: %s", step.Name, err)
		return nil
	}
	return err
}

func (in *inspection) scan(ctx context.Context, i int, scratch string) error {
	job, step := in.file.Job, in.file.Job.Steps[i]
	own, err := in.settings.Store()
	if err != nil {
		return err
	}
	request, err := locate.WithoutRun(connector.Request{
		Read: *step.Read, Params: job.Params, Timezone: job.Timezone, Objects: objectstore.Objects{Own: own, Connect: in.connections.Store},
		ChunkBytes: cmp.Or(int64(job.Resources.ChunkSize), in.settings.ChunkSize),
	}, scratch)
	if err != nil {
		return err
	}
	var found []contracts.NamedObject
	if step.Read.File != "" {
		found, err = locate.Local(ctx, filepath.Dir(in.file.Name), step.Read.File)
	} else if !step.Read.FromDatabase() {
		found, err = locate.Stored(ctx, request.Objects, *step.Read)
	}
	if err != nil {
		return in.file.StepError(i, "read", "%s", err)
	}
	table, err := locate.Scan(ctx, in.connections, request, found)
	if err != nil {
		return fmt.Errorf("step %q: %w", step.Name, err)
	}
	if in.scanned[step.Name] = table.Manifest; table.Deferred == nil {
		in.decided += show.Notes(step.Name, table.Report.Notes) + show.Decided(step.Name, table.Report.Decided)
	}
	return nil
}
