package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/job/interpret"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/launch"
)

// outageLimit is how long a command waits for a run that it cannot see.
const outageLimit = 2 * time.Minute

// jobFlags are the arguments of a job file.
type jobFlags struct {
	params  []string
	runDate string
	// args and modules are those of a PySpark program.
	args, modules []string
}

func (f *jobFlags) addTo(command *cobra.Command) *cobra.Command {
	command.Flags().StringArrayVar(&f.params, "param", nil, "override a parameter, as `NAME=VALUE`")
	command.Flags().StringVar(&f.runDate, "run-date", "", "the value of :run_date, as `YYYY-MM-DD` (default today)")
	return command
}

// load reads a job file and finds the faults that need no data.
func (f *jobFlags) load(ctx context.Context, name string) (*jobfile.File, contracts.Submission, error) {
	params, err := pairs("param", f.params)
	if err != nil {
		return nil, contracts.Submission{}, err
	}
	var source string
	if jobfile.IsProgram(name) {
		source, params, err = f.wrapProgram(name)
	} else {
		source, err = jobfile.ReadText(name)
	}
	if err != nil {
		return nil, contracts.Submission{}, err
	}
	file, err := jobfile.Parse(name, source, jobfile.Arguments{Params: params, RunDate: f.runDate})
	if err != nil {
		return nil, contracts.Submission{}, err
	}
	// The date is fixed here, since it may have chosen the files.
	submission := contracts.Submission{
		FileName: name, Source: file.Source, Params: params, RunDate: file.Job.Params[contracts.RunDateParam].Text,
	}
	return file, submission, plan.Check(ctx, file)
}

// checkScripts parses the whole of each of a job's scripts that lies on this machine.
func checkScripts(ctx context.Context, file *jobfile.File, submission contracts.Submission) error {
	files := map[string][]contracts.NamedObject{}
	for _, step := range file.Job.Steps {
		if step.Script != "" && !step.Inline {
			// Whoever needs the file says if it is missing.
			files[step.Name], _ = locate.Local(ctx, filepath.Dir(file.Name), step.Script)
		}
	}
	if err := file.LoadScripts(ctx, objectstore.Objects{AllowLocal: true}, files); err != nil {
		return err
	}
	dir, err := workingFolder(file)
	if err != nil {
		return err
	}
	return interpret.Check(file, submission.Params, dir)
}

// workingFolder is where a job's relative paths start: at a job file, and for a script or a program in the working
// directory.
func workingFolder(file *jobfile.File) (string, error) {
	if jobfile.IsScript(file.Name) || jobfile.IsProgram(file.Name) {
		return os.Getwd()
	}
	return filepath.Abs(filepath.Dir(file.Name))
}

func newRun() *cobra.Command {
	var flags jobFlags
	var asJSON, preview, fullRefresh bool
	var tables []string
	run := func(ctx context.Context, c call) error {
		flags.args = c.args[1:]
		if !jobfile.IsProgram(c.args[0]) && len(flags.args)+len(flags.modules) > 0 {
			return usageErrorf("only a PySpark program takes arguments and --py-files; give a job its values with --param")
		}
		file, submission, err := flags.load(ctx, c.args[0])
		if err != nil {
			return err
		}
		if err := checkScripts(ctx, file, submission); err != nil {
			return err
		}
		submission.FullRefresh = fullRefresh
		submission.Tables = tables
		if preview {
			return previewJob(ctx, c, file, submission, asJSON)
		}
		return runJob(ctx, c, file, submission, asJSON)
	}
	command := leaf("run JOB [-- ARGUMENT...]", "Run a job file, a Spark SQL script or a PySpark program, and wait for it",
		func(ctx context.Context, c call) error {
			err := run(ctx, c)
			if jobfile.IsScript(c.args[0]) && errors.As(err, new(*jobfile.Error)) {
				return failed{err} // As with spark-sql, a fault in any statement is a failure.
			}
			return err
		})
	command.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	command.Flags().BoolVar(&fullRefresh, "full-refresh", false, fullRefreshUsage)
	command.Flags().StringArrayVar(&tables, "table", nil, tableUsage)
	command.Flags().BoolVar(&preview, "preview", false,
		"show up to 10 rows of each step, and leave the targets as they are")
	command.Flags().StringSliceVar(&flags.modules, "py-files", nil,
		"modules, packages and zip `FILES` that a PySpark program may import")
	return flags.addTo(command)
}

// runJob starts a run and follows it.
func runJob(ctx context.Context, c call, file *jobfile.File, submission contracts.Submission, asJSON bool) error {
	progress := show.NewProgress(c.ErrOrStderr())
	c.SetErr(progress)
	c.output = newRunOutput(c, progress, asJSON)
	c.settings.Warm(file.Job)
	b, err := c.openWorkers(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(file.Job.Steps, contracts.Step.MayAddRows) {
		b.waiter = newWaiter(ctx, b.Runs)
		submission.RunID = b.waiter.id
		submission.Awaited = true
	}
	defer b.close()
	if err := addFiles(ctx, b, file, &submission); err != nil {
		return err
	}
	run, err := submit(ctx, c, b, file, submission)
	b.submitted(ctx, c, run.ID, err)
	if err != nil {
		return err
	}
	return followWithRetries(ctx, c, b, file.Job, run.ID, progress, asJSON)
}

// follow waits for a run, prints its summary, and fails if it did.
func follow(ctx context.Context, c call, runs api.Runs, id string, progress *show.Progress, asJSON bool) error {
	if err := watch(ctx, c, runs, id, progress); err != nil {
		return err
	}
	return conclude(ctx, c, runs, id, asJSON)
}

// conclude prints the summary of a run that has ended, and fails if the run did.
func conclude(ctx context.Context, c call, runs api.Runs, id string, asJSON bool) error {
	summary, err := runs.Summary(context.WithoutCancel(ctx), id)
	prints := slices.ContainsFunc(summary.Steps, func(step contracts.StepSummary) bool {
		return step.Kind.GeneratesSteps()
	})
	if prints && !asJSON { // Standard output is the script's or the program's.
		c.SetOut(c.ErrOrStderr())
	}
	if err == nil {
		err = c.printSummary(summary, asJSON)
	}
	if err != nil {
		return fmt.Errorf("run %s has ended, but its summary cannot be shown: %w", id, err)
	}
	if b, isBackend := runs.(backend); isBackend {
		b.reported(ctx, c)
	}
	return outcome(summary)
}

// folderOf is the job file's folder, or "" where a server does the work. It refuses a connection that is set in this
// environment, which the server would ignore.
func (b backend) folderOf(file *jobfile.File) (string, error) {
	if !b.onServer {
		return workingFolder(file)
	}
	for i, step := range file.Job.Steps {
		variable := registry.Variable(step.Connection())
		if _, set := os.LookupEnv(variable); set {
			return "", file.StepError(i, jobfile.ConnectionKey(step),
				"%s is set here, but a server runs this job and would use its own; unset it here", variable)
		}
	}
	return "", nil
}

// addFiles tells a submission where its job file and its `file:` inputs lie on this machine.
func addFiles(ctx context.Context, b backend, file *jobfile.File, submission *contracts.Submission) (err error) {
	if submission.Dir, err = b.folderOf(file); err != nil {
		return err
	}
	if submission.Origin, err = filepath.Abs(file.Name); err != nil {
		return err
	}
	submission.Files, submission.Missing = launch.FindFiles(ctx, file.Job, filepath.Dir(file.Name), nil)
	return nil
}

func submit(
	ctx context.Context, c call, b backend, file *jobfile.File, submission contracts.Submission,
) (run contracts.Run, err error) {
	if b.uploadsFiles(c) {
		if err := refuseLateFiles(ctx, c, file); err != nil {
			return run, err
		}
		if err := upload(ctx, b, submission.Files); err != nil {
			return contracts.Run{}, err
		}
	}
	if ctx.Err() != nil {
		return contracts.Run{}, context.Cause(ctx)
	}
	// Not to be interrupted, or a run could start that nobody knows the id of.
	return b.Submit(context.WithoutCancel(ctx), submission)
}

// uploadsFiles reports whether runs read copies of their `file:` inputs, which are made beforehand.
func (b backend) uploadsFiles(c call) bool { return b.onServer || !c.settings.Embedded() }

// refuseLateFiles fails if a `file:` step reads a lake table that an earlier step writes. A copy made beforehand
// would lack that step's rows.
func refuseLateFiles(ctx context.Context, c call, file *jobfile.File) error {
	dir, err := filepath.Abs(filepath.Dir(file.Name))
	if err != nil {
		return err
	}
	listed := sync.OnceValues(func() ([]contracts.Connection, error) {
		return withConnectionStore(ctx, c,
			func(k connectionStore) ([]contracts.Connection, error) { return k.ListConnections(ctx) })
	})
	late := plan.LateFiles(file.Job, dir, func(step contracts.Step) *contracts.Destination {
		if step.Write == nil || step.Write.LakePath() == "" {
			return nil
		}
		var connections []contracts.Connection
		connections, err = listed()
		for _, connection := range connections {
			if contracts.ConnectionKey(connection.Name) == contracts.ConnectionKey(step.Connection()) {
				return &contracts.Destination{Address: connection.Address, Table: step.Write.LakePath()}
			}
		}
		return nil
	})
	if len(late) > 0 {
		return file.StepError(file.StepNamed(late[0]), "read.file", "an earlier step writes these files, and the run "+
			"would read a copy from before it; read them with `connection` and `path`")
	}
	return err
}

// upload replaces each local file with its copy in the object store.
func upload(ctx context.Context, runs api.Runs, files map[string][]contracts.NamedObject) error {
	for _, ofStep := range files {
		for i, file := range ofStep {
			if err := file.RefuseUpload(); err != nil {
				return err
			}
			err := readLocal(ctx, file.Object, func(content io.Reader) (err error) {
				ofStep[i].Object, err = runs.Upload(ctx, content, file.Object.Size)
				return err
			})
			if err != nil {
				return fmt.Errorf("upload %s: %w", file.Name, err)
			}
			ofStep[i].Object.CopyOf = file.Object.Version
		}
	}
	return nil
}

// readLocal gives use a file's content, which fails if the file changes meanwhile.
func readLocal(ctx context.Context, file contracts.Object, use func(io.Reader) error) error {
	content, err := objectstore.Objects{AllowLocal: true}.Open(ctx, file, 0, file.Size)
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}

// watch waits for a run to end. When interrupted it cancels the run, and goes on waiting.
func watch(interrupt context.Context, c call, runs api.Runs, id string, progress *show.Progress) error {
	defer progress.Close()
	began := time.Now()
	seen := began
	interrupted := interrupt.Done()
	request := runs.Run
	shortestPause := 5 * time.Millisecond
	var ended <-chan struct{}
	if b, isBackend := runs.(backend); isBackend && !b.onServer {
		// The end is announced, so the looks only serve to show progress.
		shortestPause = 100 * time.Millisecond
		ended = b.local.RunEnded()
	}
	for {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(interrupt), outageLimit/4)
		run, err := request(ctx, id)
		cancel()
		if err == nil && c.output != nil {
			err = c.output.catchUp(context.WithoutCancel(interrupt), runs, &run)
		}
		switch {
		case err == nil:
			seen = time.Now()
			request = runs.Run
			progress.Update(&run)
			if run.Status != contracts.Running {
				return nil
			}
		case !retryable.Is(err) || time.Since(seen) > outageLimit:
			return fmt.Errorf("lost sight of run %s, which may still be going (`millrace runs show %[1]s` tells): %w",
				id, err)
		}
		select {
		case <-interrupted:
			c.notef("Cancelling run %s and cleaning up; press Ctrl-C again to leave at once", id)
			interrupted = nil
			request = runs.Cancel
		case <-ended:
		case <-time.After(min(max(time.Since(began)/100, shortestPause), 250*time.Millisecond)):
		}
	}
}

func printSummary(ctx context.Context, c call, runs api.Runs, id string, asJSON bool) (contracts.Summary, error) {
	summary, err := runs.Summary(ctx, id)
	if err != nil {
		return summary, err
	}
	return summary, c.printSummary(summary, asJSON)
}

func (c call) printSummary(summary contracts.Summary, asJSON bool) error {
	if asJSON {
		return c.printJSON(summary)
	}
	return c.print(show.Summary(summary))
}

// outcome is nil for a run that has not failed or been cancelled.
func outcome(run contracts.Summary) error {
	switch failure := run.Failure; {
	case run.Status == contracts.Cancelled:
		return errors.New("the run was cancelled")
	case failure == nil:
		return nil
	case failure.InvalidJob:
		return usageError{errors.New(failure.Message)}
	case failure.InScript:
		return errors.New(failure.Message)
	case failure.Step != "":
		return fmt.Errorf("step %q failed: %s", failure.Step, failure.Message)
	default:
		return errors.New(failure.Message)
	}
}
