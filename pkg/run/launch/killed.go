package launch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// A user whose command is killed cannot tell what it has loaded, and types it again. So a command marks its run as
// unreported until it has printed the summary, and the same command finishes a run that is still marked.

type unreported struct {
	Format int    `json:"format"`
	Run    string `json:"run"`
}

func (c RunService) unreportedRuns() *records.Table[unreported] {
	return records.LiveTable[unreported](c.State, "unreported.")
}

// commandKey is the same for the commands that ask for the same load.
func commandKey(file *jobfile.File, fullRefresh bool) string {
	params := paramsOf(file.Job)
	if file.UsesRunDate() {
		params[contracts.RunDateParam] = file.Job.Params[contracts.RunDateParam].Text
	}
	return fmt.Sprintf("%s.%.8x", file.Job.Name, sha256.Sum256(fmt.Appendf(nil, "%q %t", params, fullRefresh)))
}

func commandKeyOf(definition contracts.Definition) string {
	return commandKey(&jobfile.File{Source: definition.Source, Job: definition.Job}, definition.FullRefresh)
}

// markUnreported records that the user has yet to see how a command's run ended. It does nothing for backfills and
// scheduled runs, which are resumed from their own records.
func (c RunService) markUnreported(ctx context.Context, run *contracts.Run, definition contracts.Definition) error {
	if !c.InCommand || run.Trigger.Backfill != "" || !run.Trigger.Tick.IsZero() {
		return nil
	}
	_, err := c.unreportedRuns().Update(ctx, commandKeyOf(definition), func(mark *unreported) error {
		*mark = unreported{Format: contracts.Format, Run: run.ID}
		return nil
	})
	return err
}

// Reported notes that the user has seen how a run ended, or has given it up. The same command then starts a new one.
func (c RunService) Reported(ctx context.Context, id string) error {
	run, _, err := c.State.Run(ctx, id)
	if err != nil || !run.Began() {
		return err
	}
	definition, err := c.Data.Definition(ctx, &run)
	if err != nil {
		return err
	}
	return c.unreportedRuns().Erase(ctx, commandKeyOf(definition))
}

// FinishKilled carries on the run that the same command left when it was killed, if a new run would repeat some of
// its work. It returns that run, which may have succeeded already, or its retry.
func (c RunService) FinishKilled(
	ctx context.Context, submission contracts.Submission,
) (run contracts.Run, found bool, err error) {
	if !c.InCommand {
		return run, false, nil
	}
	arguments := jobfile.Arguments{Params: submission.Params, RunDate: submission.RunDate}
	file, err := jobfile.Parse(submission.FileName, submission.Source, arguments)
	if err != nil {
		return run, false, err
	}
	mark, _, err := c.unreportedRuns().Get(ctx, commandKey(file, submission.FullRefresh))
	if err != nil || mark.Run == "" {
		return run, false, err
	}
	run, _, err = c.State.LastRetry(ctx, mark.Run, "")
	if errors.Is(err, records.ErrNoRun) {
		return run, false, nil
	}
	if err != nil || !c.Bus.Embedded() && !c.Bus.Gone(ctx, run.Owner) {
		return run, false, err
	}
	definition, err := c.Data.Definition(ctx, &run)
	if err != nil {
		return run, false, err
	}
	if repeats, err := wouldRepeat(ctx, &run, definition, submission); err != nil || !repeats {
		return run, false, err
	}
	if !reflect.DeepEqual(definition.Job.Steps, file.Job.Steps) {
		return run, true, refusal.Conflictf("the command that started run %s was killed after that had loaded rows, "+
			"and the job has changed since; `millrace runs retry %[1]s --latest` finishes the run, "+
			"and after `millrace runs cancel %[1]s` this command loads everything anew", run.ID)
	}
	c.Log.Warn("the same command was killed earlier, so this one finishes its run and starts no other", "run", run.ID)
	if run.Status != contracts.Succeeded {
		run, err = c.Retry(ctx, run.ID, contracts.Retry{})
	}
	return run, true, err
}

// wouldRepeat reports whether a new run of a submission would add again what a killed command's run has added.
func wouldRepeat(
	ctx context.Context, killed *contracts.Run, definition contracts.Definition, submission contracts.Submission,
) (bool, error) {
	file, err := jobfile.Reopen(definition)
	if err != nil {
		return false, err
	}
	steps, err := plan.Resolve(ctx, file, nil, killed.Started)
	if err != nil {
		return false, err
	}
	succeeded := killed.Status == contracts.Succeeded
	added := func(step int) bool { return mayHaveAdded(killed, file.Job.Steps[step], step) }
	anyAdded := false
	for i, step := range file.Job.Steps {
		anyAdded = anyAdded || added(i)
		switch {
		case step.Read == nil:
		case step.Read.File == "" || slices.Contains(file.LateFiles, step.Name):
			if killed.RunDate != submission.RunDate { // On another day such a source has other rows.
				return false, nil
			}
		case !slices.EqualFunc(definition.Files[step.Name], submission.Files[step.Name], sameContent):
			if succeeded || slices.ContainsFunc(steps.WritesFedBy(i), added) {
				return false, nil
			}
		}
	}
	return anyAdded, nil
}

func sameContent(a, b contracts.NamedObject) bool {
	return a.Object.Size == b.Object.Size && a.Object.Version == b.Object.Version
}

// mayHaveAdded reports whether a step has had an effect that would count twice if it were done again.
func mayHaveAdded(run *contracts.Run, step contracts.Step, at int) bool {
	appends := step.Appends()
	if run.Status == contracts.Succeeded && run.FedIncrementally(at) { // Its cursor has moved.
		appends = false
	}
	isUnderWay := func(stage contracts.Stage) bool {
		takesEffect := stage.Kind == contracts.Publish || stage.Kind == contracts.Execute
		return takesEffect && stage.Steps[0] == at && len(stage.InFlight) > 0
	}
	begun := run.Steps[at].Outcome != nil || run.Steps[at].InDoubt || slices.ContainsFunc(run.Stages, isUnderWay)
	return (appends || step.HasUnknownEffect()) && begun
}
