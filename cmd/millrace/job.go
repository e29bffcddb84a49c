package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/client"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/schedule"
)

// jobStore keeps the stored jobs: on a server, or in this process.
type jobStore interface {
	api.Jobs
	api.Backfills
	api.Listings
}

func (b backend) jobs() jobStore {
	if remote, ok := b.Runs.(*client.Client); ok {
		return remote
	}
	return b.ownJobs()
}

func (b backend) ownJobs() *schedule.Service {
	service := b.local.Jobs(b.Runs.(launch.RunService))
	service.Serverless = !b.onServer
	return service
}

func newJob() *cobra.Command {
	return group("job", "Store jobs, and run them on a schedule or on request",
		newJobApply(), newJobList(), newJobShow(), newJobActivate(), newJobDeactivate(), newJobTrigger(),
		newJobCursors(), newJobRemove())
}

func newJobApply() *cobra.Command {
	var asJSON bool
	var renameFrom string
	command := leaf("apply JOB", "Store a job file with its files, as a new version if either has changed",
		func(ctx context.Context, c call) error {
			if jobfile.IsScript(c.args[0]) {
				return usageErrorf("a script is stored as part of a job, which gives it a schedule and parameters; "+
					"apply a job file with the step `script: %s`", filepath.Base(c.args[0]))
			}
			if jobfile.IsProgram(c.args[0]) {
				return usageErrorf("a program is stored as part of a job, which gives it a schedule and arguments; "+
					"apply a job file with the step `pyspark: {file: %s}`", filepath.Base(c.args[0]))
			}
			file, submission, err := new(jobFlags).load(ctx, c.args[0])
			if err != nil {
				return err
			}
			if err := checkScripts(ctx, file, submission); err != nil {
				return err
			}
			if err := refuseLateFiles(ctx, c, file); err != nil {
				return err
			}
			save := contracts.JobSave{Source: exactText(file), RenameFrom: renameFrom}
			if save.Files, err = filesOfAnyDate(ctx, file); err != nil {
				return err
			}
			return withRuns(func(ctx context.Context, c call, b backend) error {
				if _, err := b.folderOf(file); err != nil {
					return err
				}
				if err := upload(ctx, b, map[string][]contracts.NamedObject{"": save.Files}); err != nil {
					return err
				}
				saved, err := b.jobs().SaveJob(ctx, file.Job.Name, save)
				switch {
				case err == nil && asJSON:
					return c.printJSON(saved)
				case !saved.Changed:
					return c.report(fmt.Sprintf("Job %s is unchanged at version %d", saved.Name, saved.Version), err)
				default:
					state := show.State(saved.StoredJob)
					return c.report(fmt.Sprintf("Stored job %s as version %d (%s)", saved.Name, saved.Version, state), err)
				}
			})(ctx, c)
		})
	command.Flags().BoolVar(&asJSON, "json", false, "print the job as JSON")
	command.Flags().StringVar(&renameFrom, "rename-from", "", "the job's `NAME` so far; it keeps its runs and cursors")
	return command
}

// exactText is the job file with its own line ends and byte order mark. One in UTF-16 becomes UTF-8.
func exactText(file *jobfile.File) string {
	if info, err := os.Stat(file.Name); err == nil && info.Mode().IsRegular() { // a pipe cannot be read twice
		if raw, err := os.ReadFile(file.Name); err == nil && utf8.Valid(raw) {
			return string(raw)
		}
	}
	return file.Source
}

// filesOfAnyDate finds the files that the job reads on any run date. It never returns nil, which would tell the
// server to keep the earlier version's files.
func filesOfAnyDate(ctx context.Context, file *jobfile.File) ([]contracts.NamedObject, error) {
	files := []contracts.NamedObject{}
	for i, step := range file.Job.Steps {
		if step.File() == "" {
			continue
		}
		glob, dated, err := file.FileOfAnyDate(i)
		if err != nil {
			return nil, err
		}
		found, err := locate.Local(ctx, filepath.Dir(file.Name), glob)
		if dated { // it may name a folder for each date
			if inside, none := locate.Local(ctx, filepath.Dir(file.Name), glob+"/**"); none == nil {
				found = append(found, inside...)
				err = nil
			}
		}
		if err != nil {
			return nil, file.StepError(i, step.FileKey(), "%s", err)
		}
		modules, err := locate.In(ctx, filepath.Dir(file.Name)).Modules(step)
		if err != nil {
			return nil, file.StepError(i, "pyspark.files", "%s", err)
		}
		files = slices.Concat(files, found, modules)
	}
	return uniqueByName(files), nil
}

func uniqueByName(files []contracts.NamedObject) []contracts.NamedObject {
	seen := map[string]bool{}
	return slices.DeleteFunc(files, func(file contracts.NamedObject) bool {
		repeated := seen[file.Name]
		seen[file.Name] = true
		return repeated
	})
}

func newJobShow() *cobra.Command {
	var version int
	var sourceOnly, asJSON bool
	command := leaf("show NAME", "Print a stored job, and what of it waits",
		withRuns(func(ctx context.Context, c call, b backend) error {
			stored := b.jobs()
			job, err := stored.Job(ctx, c.args[0])
			if err != nil {
				return err
			}
			chosen := c.Flags().Changed("version")
			if !chosen {
				version = job.Version
			}
			switch shown, err := stored.JobVersion(ctx, job.Name, version); {
			case err != nil:
				return err
			case sourceOnly:
				return c.print(shown.Source)
			case asJSON && chosen:
				return c.printJSON(shown)
			case asJSON:
				return c.printJSON(job)
			default:
				return c.print(show.Job(job, shown))
			}
		}))
	command.Flags().IntVar(&version, "version", 0, "show this version instead of the latest")
	command.Flags().BoolVar(&sourceOnly, "source", false, "print the job file alone, byte for byte")
	command.Flags().BoolVar(&asJSON, "json", false, "print the job as JSON")
	command.MarkFlagsMutuallyExclusive("source", "json")
	return command
}

func newJobActivate() *cobra.Command {
	return startingCommand("activate NAME", "Arm a job's schedule, or start a job that has none",
		func(ctx context.Context, c call, b *backend) (contracts.JobStarted, error) {
			return b.jobs().ActivateJob(ctx, c.args[0])
		})
}

func newJobTrigger() *cobra.Command {
	var flags jobFlags
	var trigger contracts.JobTrigger
	command := startingCommand("trigger NAME", "Run a stored job once",
		func(ctx context.Context, c call, b *backend) (_ contracts.JobStarted, err error) {
			if trigger.Params, err = pairs("param", flags.params); err != nil {
				return contracts.JobStarted{}, err
			}
			trigger.RunDate = flags.runDate
			b.waiter = newWaiter(ctx, b.Runs)
			trigger.RunID = b.waiter.id
			trigger.Awaited = true
			return b.jobs().TriggerJob(ctx, c.args[0], trigger)
		})
	command.Flags().BoolVar(&trigger.FullRefresh, "full-refresh", false, fullRefreshUsage)
	command.Flags().StringArrayVar(&trigger.Tables, "table", nil, tableUsage)
	command.Flags().BoolVar(&trigger.IgnoreAfter, "ignore-after", false,
		"do not wait for the jobs that it names under after")
	return flags.addTo(command)
}

// startingCommand is a command that may start a run. Without a server, it does the run and waits for it.
func startingCommand(
	use, short string, start func(context.Context, call, *backend) (contracts.JobStarted, error),
) *cobra.Command {
	var asJSON bool
	command := leaf(use, short, func(ctx context.Context, c call) error {
		progress := show.NewProgress(c.ErrOrStderr())
		c.SetErr(progress)
		c.output = newRunOutput(c, progress, asJSON)
		b, err := c.openWorkers(ctx)
		if err != nil {
			return err
		}
		defer func() { b.close() }() // start may give it a waiter.
		started, err := start(context.WithoutCancel(ctx), c, &b)
		b.submitted(ctx, c, started.Ticket, err)
		switch {
		case err != nil:
			return err
		case !b.onServer && started.Run != "":
			return followStored(ctx, c, b, started.Run, progress, asJSON)
		case !b.onServer && (started.Ticket != "" || started.Schedule != nil):
			c.notef("No server is running; nothing starts until `millrace serve` does")
		}
		if asJSON {
			err = c.printJSON(started)
		} else {
			err = c.report(startedLine(started), nil)
		}
		if err == nil {
			b.reported(ctx, c)
		}
		return err
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return command
}

// followStored waits for a stored job's run that this process does.
func followStored(ctx context.Context, c call, b backend, id string, progress *show.Progress, asJSON bool) error {
	definition, err := b.Definition(context.WithoutCancel(ctx), id)
	if err != nil { // it could not start, and its summary says why
		return follow(ctx, c, b, id, progress, asJSON)
	}
	file, err := jobfile.Parse(definition.FileName, definition.Source, jobfile.Arguments{})
	if err != nil {
		return err
	}
	return followWithRetries(ctx, c, b, file.Job, id, progress, asJSON)
}

func startedLine(job contracts.JobStarted) string {
	switch {
	case job.Run != "":
		return fmt.Sprintf("Started run %s of %s", job.Run, job.Name)
	case job.Ticket != "":
		return fmt.Sprintf("Queued run %s of %s: %s", job.Ticket, job.Name, job.Waits)
	case job.Schedule != nil:
		return fmt.Sprintf("Job %s is active; its next tick is at %s UTC", job.Name, timeOr(job.NextTick, ""))
	default:
		return fmt.Sprintf("Job %s is active, and this version has been started; "+
			"`millrace job trigger %[1]s` runs it again", job.Name)
	}
}

// followWithRetries is follow for a run that this command retries as often as its job says.
func followWithRetries(
	ctx context.Context, c call, runs api.Runs, job contracts.Job, id string, progress *show.Progress, asJSON bool,
) error {
	retry := launch.AutoRetry{Runs: runs, Retries: job.Retries, Delay: job.RetryDelay}
	await := func(id string) error { return watch(ctx, c, runs, id, progress) }
	last, err := retry.Follow(ctx, id, await, c.notef)
	if err != nil {
		return err
	}
	return conclude(ctx, c, runs, last, asJSON)
}

func newJobDeactivate() *cobra.Command {
	return leaf("deactivate NAME", "Disarm a job's schedule, and drop its runs that have not started",
		withRuns(func(ctx context.Context, c call, b backend) error {
			job, err := b.jobs().DeactivateJob(ctx, c.args[0])
			return c.report("Job "+job.Name+" is inactive", err)
		}))
}

func newJobRemove() *cobra.Command {
	return leaf("rm NAME", "Delete a stored job with its versions and files",
		withRuns(func(ctx context.Context, c call, b backend) error {
			return c.report("Removed job "+c.args[0], b.jobs().RemoveJob(ctx, c.args[0]))
		}))
}
