package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/validate"
	"github.com/millrace-etl/millrace/pkg/run/launch"
)

func newValidate() *cobra.Command {
	return validatingCommand("validate JOB", "Check a job file, a script or a folder of scripts without running it", false)
}

func newExplain() *cobra.Command {
	return validatingCommand("explain JOB", "Show how a job's files are read, its stages and its joins", true)
}

// validatingCommand checks a job against the sources that this machine can read, and can print its plan too.
func validatingCommand(use, short string, explain bool) *cobra.Command {
	var flags jobFlags
	return flags.addTo(leaf(use, short, func(ctx context.Context, c call) error {
		if !explain && isFolder(c.args[0]) {
			return validateFolder(ctx, c, flags)
		}
		file, submission, err := flags.load(ctx, c.args[0])
		if err != nil {
			return err
		}
		if err := checkScripts(ctx, file, submission); err != nil {
			return err
		}
		vault, err := c.settings.Vault()
		if err != nil {
			return err
		}
		defer vault.Connections.Close()
		dir, err := filepath.Abs(filepath.Dir(file.Name))
		if err != nil {
			return err
		}
		file.LateFiles = launch.LateFiles(file.Job, dir, vault.Connections)
		if err := checkPrograms(ctx, c, file); err != nil {
			return err
		}
		var text string
		inspector := validate.Local{
			File: file, Connections: vault.Connections, Store: vault.Store, ChunkSize: c.settings.ChunkSize,
			OnlyFiles: c.settings.Server != "", AskDatabases: explain,
			Scanned: func(step string, report contracts.ReadReport) {
				text += show.Notes(step, report.Notes) + show.Decided(step, report.Decided)
			},
		}
		result := validate.Validator{Inspector: inspector}.Validate(ctx, file, nil)
		for _, finding := range result.Findings {
			if !finding.Warning {
				return finding.Err
			}
			if !finding.Untranslated {
				c.notef("Step %s: %s", file.Job.Steps[finding.Step].Name, finding.Err)
			}
		}
		statements, err := rehearseScripts(ctx, c, vault.Connections, file, submission.Params, explain)
		if err != nil {
			return err
		}
		tables, err := listCopies(ctx, c, vault.Connections, file)
		if err != nil {
			return err
		}
		text += tables
		if explain && jobfile.IsScript(file.Name) {
			return c.print(statements)
		}
		if explain {
			found, _ := launch.FindFiles(ctx, file.Job, dir, file.LateFiles) // Validate has reported a missing file.
			file.SafeFiles = launch.SafeFiles(file.Job, found, vault.Connections)
			text += show.Plan(file.Job, result.Steps.Sketch(), result.Sources) + statements
		} else {
			text += file.Name + " is valid\n"
		}
		if unchecked := result.Steps.Unchecked; len(unchecked) > 0 {
			text += "Columns and types are unchecked until a run for: " + strings.Join(unchecked, ", ") + "\n"
		}
		return c.print(text)
	}))
}
