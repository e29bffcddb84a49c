package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// Retry implements api.Runs.
func (c RunService) Retry(ctx context.Context, id string, wanted contracts.Retry) (contracts.Run, error) {
	run, err := c.retry(ctx, id, wanted)
	if err != nil || wanted.ID != "" { // Only an automatic retry names its id.
		return run, err
	}
	if err := c.dropWaiters(ctx, &run, false); err != nil {
		c.Log.Warn("a command that was killed may show this run once more", "run", run.ID, "error", err)
	}
	return run, nil
}

// retry goes on with a run, or starts the one that follows it.
//
// A run has one retry at most, whose id its record is given by compare-and-set before that run is
// created. So retries form a line, and the last of it knows all that has taken effect.
func (c RunService) retry(ctx context.Context, id string, wanted contracts.Retry) (contracts.Run, error) {
	for {
		last, revision, err := c.State.LastRetry(ctx, id, wanted.ID)
		switch {
		case errors.Is(err, records.ErrNoRun):
			if _, err := c.Find(ctx, id); err != nil {
				return last, err
			}
			return last, refusal.Conflictf("run %s is queued, so there is nothing to retry; "+
				"`millrace runs show %[1]s` says what it waits for", id)
		case err != nil || last.ID == wanted.ID:
			return last, err
		case last.Holder != "":
			return last, refusal.Conflictf("run %s is a Spark Connect session, whose program only its client has; "+
				"`millrace runs show %[1]s` lists the writes that it has finished", last.ID)
		case last.Status == contracts.Succeeded && (last.ID != id || last.Interrupted):
			// An earlier retry, or the process that took the run over, has done what was asked for.
			return last, nil
		case last.Status == contracts.Succeeded:
			return last, refusal.Conflictf("run %s has succeeded, so there is nothing to retry; "+
				"start a new run to load again", last.ID)
		case last.Paused && (wanted.Latest || !c.canResume(ctx, &last)):
			if err := c.checkLatest(ctx, &last, wanted); err != nil {
				return last, err
			}
			if err := c.endPaused(ctx, last.ID); err != nil {
				return last, err
			}
			continue
		case last.Status == contracts.Running:
			return c.resume(ctx, last, wanted.Force)
		}
		run, definition, err := c.newRetry(ctx, &last, wanted)
		if err == nil {
			err = c.admitRetry(ctx, &run, definition, wanted.InDoubt)
		}
		if err != nil {
			return run, err
		}
		if last.RetriedBy == "" {
			last.RetriedBy = run.ID
			if err := c.State.SaveRun(ctx, last, revision); errors.Is(err, records.ErrConflict) {
				continue
			} else if err != nil {
				return run, err
			}
		}
		c.Log.Info("a retry was asked for", "run", last.ID, "retry", run.ID, "by", run.Trigger.By)
		return c.create(ctx, run, definition)
	}
}

// warningsOf returns what a check has warned of in a run. It still holds in a retry that does not repeat the check.
func warningsOf(run *contracts.Run, check string) []string {
	isOther := func(warning string) bool { return !strings.HasPrefix(warning, contracts.CheckWarning(check, "")) }
	return slices.DeleteFunc(slices.Clone(run.Warnings), isOther)
}

// newRetry makes the run that follows one that has stopped. It stores nothing.
func (c RunService) newRetry(
	ctx context.Context, last *contracts.Run, wanted contracts.Retry,
) (run contracts.Run, definition contracts.Definition, err error) {
	if !last.Began() {
		return run, definition, refusal.Conflictf("run %s never began, so there is nothing to retry; "+
			"mend what it reports, then trigger or backfill the job", last.ID)
	}
	next, err := c.versionFor(ctx, last, wanted)
	if err != nil {
		return run, definition, err
	}
	if err := c.renewScripts(ctx, &next, wanted); err != nil {
		return run, definition, err
	}
	definition = next.definition
	file := next.file
	if definition.Resumed, err = c.resumedScripts(ctx, last, wanted.InDoubt); err != nil {
		return run, definition, err
	}
	if definition.Settled, err = c.settledSteps(ctx, last, next, wanted.InDoubt); err != nil {
		return run, definition, err
	}
	resumeCopies(&definition, last)
	if definition.Dir != "" && c.Connections != nil {
		definition.LateFiles = LateFiles(file.Job, definition.Dir, c.Connections)
	}
	if err := c.renewFiles(ctx, next, &definition, wanted.Files); err != nil {
		return run, definition, err
	}
	definition.SafeFiles = SafeFiles(file.Job, definition.Files, c.Connections)
	run = newRun(cmp.Or(last.RetriedBy, wanted.ID), definition)
	run.Version = next.number
	run.Job = last.Job // the definition has the name that the job had when it was saved
	run.FirstName = last.FirstName
	run.RetryOf = last.ID
	run.LineStarted = last.FirstStarted()
	run.Forced = wanted.Force
	run.Trigger = last.Trigger
	run.Trigger.Kind = contracts.RetryTrigger
	run.Trigger.By = api.Caller(ctx).Name
	run.Trigger.Retries++
	run.Warnings = c.newerVersionWarnings(ctx, &run)
	for _, step := range run.Steps {
		if step.Kind == contracts.CheckStep && step.DoneBy != "" {
			run.Warnings = append(run.Warnings, warningsOf(last, step.Name)...)
		}
		if definition.Settled[step.Name].Output != nil {
			warning := fmt.Sprintf("step %s keeps the rows that it had in run %s, as a later step took effect there",
				step.Name, step.DoneBy)
			run.Warnings = append(run.Warnings, warning)
		}
	}
	return run, definition, c.checkConnections(file, &run)
}

// settledSteps finds the steps that the retry of a run leaves out.
func (c RunService) settledSteps(
	ctx context.Context, last *contracts.Run, next retryVersion, verdict contracts.Verdict,
) (map[string]contracts.Settled, error) {
	states := slices.Clone(last.JobSteps())
	for i := range states {
		step := &states[i]
		if step.Kind.GeneratesSteps() && step.Outcome == nil { // resumedScripts says where it goes on.
			continue
		}
		if step.DoneBy == "" && (step.Outcome != nil || step.InDoubt || completed(last, i)) {
			step.DoneBy = last.ID
		}
		if !step.InDoubt || verdict == contracts.RepeatStep {
			continue
		}
		if verdict != contracts.SkipStep {
			return nil, inDoubt(last, *step)
		}
		step.InDoubt = false
		step.Outcome = &contracts.WriteOutcome{
			Notes: []string{"it was in doubt, and counts as done because a retry said so"},
		}
	}
	states, err := next.carryOver(last, states)
	if err != nil {
		return nil, err
	}
	var left contracts.Checkpoint
	if last.Checkpoint != nil {
		if left, err = artifacts.Load[contracts.Checkpoint](ctx, c.Data, *last.Checkpoint); err != nil {
			return nil, err
		}
	}
	settled, err := next.steps.Settle(states, left.Outputs)
	if err != nil {
		return nil, refusal.Conflictf("run %s cannot be retried: %w", last.ID, err)
	}
	for name, step := range settled {
		if step.Output == nil {
			continue
		}
		if err := c.checkOutput(ctx, last, name, *step.Output); err != nil {
			return nil, err
		}
	}
	return settled, c.checkKeptRows(ctx, last, next, settled)
}

// completed reports whether a step has stages, and all of them are complete.
func completed(run *contracts.Run, step int) bool {
	hasStage := false
	for _, stage := range run.Stages {
		if !slices.Contains(stage.Steps, step) {
			continue
		}
		if !stage.Complete() {
			return false
		}
		hasStage = true
	}
	return hasStage
}

// checkOutput refuses rows that can no longer be had as they were. The workers check those in connections.
func (c RunService) checkOutput(ctx context.Context, last *contracts.Run, step string, output contracts.Output) error {
	manifest, err := artifacts.Load[contracts.Manifest](ctx, c.Data, output.Manifest)
	checked := map[contracts.Object]bool{}
	for _, chunk := range manifest.Chunks {
		object := chunk.Object
		if err == nil && !checked[object] && object.Connection == "" && !artifacts.IsWork(object) {
			checked[object] = true
			err = c.objects().Check(ctx, object)
		}
	}
	if errors.Is(err, objectstore.ErrChanged) || errors.Is(err, objectstore.ErrNotFound) {
		return refusal.Conflictf("run %s has published rows of step %q, and its input has changed or gone since, "+
			"so a retry would mix two versions of it; undo what that run published (`millrace runs show %[1]s` lists "+
			"it) and start a new run", last.ID, step)
	}
	return err
}

// objects returns the object store with access to local files too. That is safe for the files of a stored definition,
// as only the user of this machine can have put a local one there.
func (c RunService) objects() objectstore.Objects {
	objects := c.Data.Objects
	objects.AllowLocal = true
	return objects
}

// renewFiles gives each `file:` step that is done again the files that were sent, or else those that now
// lie where it first found them, or else its earlier uploads.
func (c RunService) renewFiles(
	ctx context.Context, next retryVersion, definition *contracts.Definition, sent map[string][]contracts.NamedObject,
) error {
	file := next.file
	files := map[string][]contracts.NamedObject{}
	maps.Copy(files, definition.Files)
	definition.Files = files
	for i, step := range file.Job.Steps {
		if _, settled := definition.Settled[step.Name]; settled || step.Script != "" || step.File() == "" {
			continue
		}
		if err := c.renewFilesOf(ctx, next, definition, i, sent[step.Name]); err != nil {
			return err
		}
	}
	return nil
}

func (c RunService) renewFilesOf(
	ctx context.Context, next retryVersion, definition *contracts.Definition, i int, sent []contracts.NamedObject,
) (err error) {
	step := next.file.Job.Steps[i]
	files := definition.Files
	switch earlier := files[step.Name]; {
	case slices.Contains(definition.LateFiles, step.Name):
		delete(files, step.Name)
	case next.storedFiles != nil:
		if files[step.Name], err = next.storedFiles.OfStep(step); err != nil {
			err = refusal.Conflictf("step %q: %w", step.Name, err)
		}
	case len(sent) > 0:
		files[step.Name] = sent
		err = c.checkFiles(next.file, i, sent, false)
	case definition.Dir != "" && c.Bus.Embedded():
		if files[step.Name], err = locate.In(ctx, definition.JobFolder()).OfStep(step); err != nil {
			err = refusal.Conflictf("step %q: %w", step.Name, err)
		}
	default:
		err = c.checkStored(ctx, step, earlier)
	}
	return err
}

func (c RunService) checkStored(ctx context.Context, step contracts.Step, files []contracts.NamedObject) (err error) {
	for _, file := range files {
		if _, err = c.Data.Objects.Own.Stat(ctx, file.Object.Key); err != nil {
			break
		}
	}
	if len(files) == 0 || errors.Is(err, objectstore.ErrNotFound) {
		return refusal.Conflictf("the server holds no %s for step %q; "+
			"retry on the machine that has the job file, which uploads it", step.File(), step.Name)
	}
	return err
}

// Definition implements api.Runs.
func (c RunService) Definition(ctx context.Context, id string) (shown contracts.RunDefinition, err error) {
	run, err := c.Find(ctx, id)
	if err != nil {
		return shown, err
	}
	if !run.Began() {
		return shown, refusal.NotFoundf("run %s has not begun, so it has no definition; "+
			"`millrace job show %s` prints the job", id, run.Job)
	}
	definition, err := c.Data.Definition(ctx, &run)
	if err != nil {
		return shown, err
	}
	file, err := jobfile.Reopen(definition)
	if err != nil {
		return shown, err
	}
	steps, err := plan.Resolve(ctx, file, nil, time.Now())
	if err != nil {
		return shown, err
	}
	shown = contracts.RunDefinition{
		FileName: file.Name, Source: file.Source, Origin: definition.Origin, Params: paramsOf(file.Job),
		RunDate: run.RunDate, Scripts: file.Scripts,
	}
	generated, err := c.generatedSteps(ctx, &run)
	if err != nil {
		return shown, err
	}
	if shown.Overrides, err = overridesOf(file, definition); err != nil {
		return shown, err
	}
	for i, step := range file.Job.Steps {
		node := contracts.StepDefinition{
			Name: step.Name, Label: step.Label, Kind: step.Kind(), Inputs: steps.Inputs[i],
			Connection: step.Connection(), File: step.File(),
		}
		shown.Steps = append(append(shown.Steps, node), generated[step.Name]...)
	}
	return shown, nil
}
