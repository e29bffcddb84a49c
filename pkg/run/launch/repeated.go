package launch

import (
	"cmp"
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
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// A user whose command was killed, or whose run failed, asks for the same load again. This file keeps that from adding
// rows twice: the killed command's run is finished in place of a new one, and after a failed append a new run is
// refused.

// request is the record of the runs that were asked for one load.
type request struct {
	Format int `json:"format"`
	// Last is the latest of them.
	Last    string   `json:"last,omitempty"`
	Waiters []waiter `json:"waiters,omitempty"`
}

func (c RunService) requests() *records.Table[request] {
	return records.KeptTable[request](c.State, "request.")
}

// requestKey is the same for all who ask for the same load.
func requestKey(file *jobfile.File, fullRefresh bool) string {
	params := paramsOf(file.Job)
	// Whether a script uses the date is not known before its file has been read, and a program may go by the clock.
	generates := func(step contracts.Step) bool { return step.Kind().GeneratesSteps() }
	if file.UsesRunDate() || slices.ContainsFunc(file.Job.Steps, generates) {
		params[contracts.RunDateParam] = file.Job.Params[contracts.RunDateParam].Text
	}
	return fmt.Sprintf("%s.%.8x", file.Job.Name, sha256.Sum256(fmt.Appendf(nil, "%q %t", params, fullRefresh)))
}

func (c RunService) updateRequest(ctx context.Context, key string, change func(*request)) error {
	_, err := c.requests().Update(ctx, key, func(asked *request) error {
		asked.Format = contracts.Format
		change(asked)
		return nil
	})
	return err
}

func requestKeyOf(definition contracts.Definition) string {
	return requestKey(&jobfile.File{Source: definition.Source, Job: definition.Job}, definition.FullRefresh)
}

// noteLast records a run that is about to be created as the latest of its load, if it may append.
func (c RunService) noteLast(ctx context.Context, run *contracts.Run, definition contracts.Definition) error {
	mayAppend := len(definition.Tables) == 0 && slices.ContainsFunc(definition.Job.Steps, contracts.Step.MayAppend)
	if run.Failure != nil || run.Holder != "" || !mayAppend {
		return nil
	}
	return c.updateRequest(ctx, requestKeyOf(definition), func(asked *request) { asked.Last = run.ID })
}

// dropWaiters notes that the user knows of a run, so that no command takes it up. If the user gives it up, the same
// load may also be asked for anew, whatever the run and its retries have appended.
func (c RunService) dropWaiters(ctx context.Context, run *contracts.Run, givenUp bool) error {
	if !run.Began() {
		return nil
	}
	definition, err := c.Data.Definition(ctx, run)
	if err != nil || !slices.ContainsFunc(definition.Job.Steps, contracts.Step.MayAddRows) {
		return err
	}
	inLine := func(id string) bool {
		other, _, err := c.State.Run(ctx, id)
		return err == nil && other.FirstStarted().Equal(run.FirstStarted())
	}
	return c.updateRequest(ctx, requestKeyOf(definition), func(asked *request) {
		asked.Waiters = slices.DeleteFunc(asked.Waiters, func(w waiter) bool { return inLine(w.Run) })
		if givenUp && inLine(asked.Last) {
			asked.Last = ""
		}
	})
}

// TakeUp comes before a user's submission is started. It returns the run that takes the place of a new one, if there is
// any: that of the same command, which was killed. The run may be queued, or have succeeded already.
func (c RunService) TakeUp(
	ctx context.Context, submission contracts.Submission,
) (run contracts.Run, found bool, err error) {
	if submission.Awaited && submission.RunID == "" {
		return run, false, refusal.Invalidf("`awaited` goes with `run_id`")
	}
	arguments := jobfile.Arguments{Params: submission.Params, RunDate: submission.RunDate}
	file, err := jobfile.Parse(submission.FileName, submission.Source, arguments)
	if err != nil || len(submission.Tables) > 0 || !slices.ContainsFunc(file.Job.Steps, contracts.Step.MayAddRows) {
		return run, false, err
	}
	submission.RunDate = file.Job.Params[contracts.RunDateParam].Text
	key := requestKey(file, submission.FullRefresh)
	asked, _, err := c.requests().Get(ctx, key)
	if err != nil {
		return run, false, err
	}
	// A caller that got no answer asks again, and must get the same run.
	isOwn := func(w waiter) bool { return w.ID == submission.RunID }
	own := submission.RunID
	if at := slices.IndexFunc(asked.Waiters, isOwn); at >= 0 {
		own = asked.Waiters[at].Run
	}
	if run, err = c.Find(ctx, own); !errors.Is(err, records.ErrNoRun) {
		return run, err == nil && own != submission.RunID, err
	}
	if submission.Awaited {
		run, found, err = c.finishKilled(ctx, key, slices.DeleteFunc(asked.Waiters, isOwn), file, submission)
		if found || err != nil {
			return run, found, err
		}
	}
	if err := c.refuseAfterAppend(ctx, asked.Last, file, submission); err != nil || !submission.Awaited {
		return run, false, err
	}
	_, err = c.replaceWaiter(ctx, key, waiter{}, waiter{ID: submission.RunID, Run: submission.RunID})
	return run, false, err
}

// finishKilled carries on the run of a waiter that was killed, if a new run would repeat some of its work.
func (c RunService) finishKilled(
	ctx context.Context, key string, waiters []waiter, file *jobfile.File, submission contracts.Submission,
) (run contracts.Run, found bool, err error) {
	killed, err := c.killedAmong(ctx, key, waiters)
	if err != nil {
		return run, false, err
	}
	for _, w := range killed {
		if run, found, err = c.leftBy(ctx, w, file, submission); err != nil {
			return run, false, err
		}
		successor := waiter{}
		if found {
			successor = waiter{ID: submission.RunID, Run: run.ID}
		}
		replaced, err := c.replaceWaiter(ctx, key, w, successor)
		if err != nil {
			return run, false, err
		}
		if !found || !replaced {
			continue
		}
		if run.Began() && run.Status != contracts.Succeeded {
			var wanted contracts.Retry
			if submission.Origin != "" { // A stored job's files are not sent, but found again.
				wanted.Files = submission.Files
			}
			run, err = c.retry(ctx, run.ID, wanted)
		}
		if err != nil { // The run is still unfinished, whatever the user is told.
			_, lost := c.replaceWaiter(ctx, key, successor, w)
			return run, false, errors.Join(err, lost)
		}
		return run, true, nil
	}
	return run, false, nil
}

// leftBy returns a killed waiter's run, and reports whether a new run would repeat some of its work.
func (c RunService) leftBy(
	ctx context.Context, killed waiter, file *jobfile.File, submission contracts.Submission,
) (run contracts.Run, repeats bool, err error) {
	run, _, err = c.State.LastRetry(ctx, killed.Run, "")
	if errors.Is(err, records.ErrNoRun) {
		run, err = c.Find(ctx, killed.Run) // It may be queued.
	}
	if errors.Is(err, records.ErrNoRun) {
		return run, false, nil
	}
	if err != nil || !run.Began() {
		return run, run.Status == contracts.Running, err
	}
	definition, err := c.Data.Definition(ctx, &run)
	if err != nil {
		return run, false, err
	}
	goesOn := run.Status == contracts.Running && !run.Stopping() && !run.Paused && !c.Bus.Gone(ctx, run.Owner)
	repeats, err = wouldRepeat(ctx, &run, definition, submission, func(step contracts.Step, at int) bool {
		cursorMoved := run.Status == contracts.Succeeded && run.FedIncrementally(at)
		return step.MayAddRows() && !cursorMoved && (goesOn || hasBegun(&run, at))
	})
	if repeats && isEdited(definition, file, submission) {
		err = refusal.Conflictf("the command that started run %s was killed, that run has loaded rows or still may, "+
			"and the job has changed since; `millrace runs retry %[1]s --latest` finishes the run, "+
			"and after `millrace runs cancel %[1]s` this command loads everything anew", run.ID)
	}
	return run, repeats, err
}

// isEdited reports whether a submission has other steps or scripts than an earlier run had.
func isEdited(earlier contracts.Definition, file *jobfile.File, submission contracts.Submission) bool {
	hasOtherScript := func(step contracts.Step) bool {
		if step.Inline {
			return earlier.Source != file.Source
		}
		return step.Kind().GeneratesSteps() &&
			!slices.EqualFunc(earlier.Files[step.Name], submission.Files[step.Name], sameContent)
	}
	return !reflect.DeepEqual(earlier.Job.Steps, file.Job.Steps) || slices.ContainsFunc(file.Job.Steps, hasOtherScript)
}

// refuseAfterAppend refuses a submission that would double what the last run appended before it stopped.
func (c RunService) refuseAfterAppend(
	ctx context.Context, last string, file *jobfile.File, submission contracts.Submission,
) error {
	run, _, err := c.State.LastRetry(ctx, last, "")
	if errors.Is(err, records.ErrNoRun) {
		return nil
	}
	if err != nil || run.Status == contracts.Succeeded || run.Status == contracts.Running && !run.Paused {
		return err
	}
	definition, err := c.Data.Definition(ctx, &run)
	if err != nil {
		return err
	}
	repeats, err := wouldRepeat(ctx, &run, definition, submission, func(step contracts.Step, at int) bool {
		if step.Kind().GeneratesSteps() {
			return run.Steps[at].ScriptAppended() || isAccumulating(&run)
		}
		outcome := run.Steps[at].Outcome
		addedNone := outcome != nil && outcome.Added == 0
		return step.Appends() && hasBegun(&run, at) && !addedNone && !run.FedIncrementally(at) &&
			addsTo(file.Job, step.Write.Target())
	})
	if err != nil || !repeats {
		return err
	}
	return refusal.Conflictf("run %s appended rows that this run would append again, and did not finish; "+
		"`millrace runs retry %[1]s` does the rest, and with --latest it takes your edits to the job; "+
		"after `millrace runs cancel %[1]s`, a new run loads everything anew", run.ID)
}

// addsTo reports whether a job appends to a target without first deleting from it.
func addsTo(job contracts.Job, target string) bool {
	for at, step := range job.Steps {
		clears := func(earlier contracts.Step) bool { return published.Clears(earlier, step.Write) }
		if step.Appends() && step.Write.Target() == target && !slices.ContainsFunc(job.Steps[:at], clears) {
			return true
		}
	}
	return false
}

// wouldRepeat reports whether a submission would give the same rows to one of the steps by which an earlier run added.
func wouldRepeat(
	ctx context.Context, earlier *contracts.Run, definition contracts.Definition, submission contracts.Submission,
	added func(step contracts.Step, at int) bool,
) (bool, error) {
	file, err := jobfile.Reopen(definition)
	if err != nil {
		return false, err
	}
	steps, err := plan.Resolve(ctx, file, nil, earlier.Started)
	if err != nil {
		return false, err
	}
	var getOtherRows []int
	for i, step := range file.Job.Steps {
		switch {
		case step.Kind().GeneratesSteps() && earlier.RunDate != submission.RunDate:
			return false, nil // On another day its tables have other rows.
		case step.Read == nil:
		case step.Read.File == "" || slices.Contains(file.LateFiles, step.Name):
			if earlier.RunDate != submission.RunDate { // On another day such a source has other rows.
				return false, nil
			}
		case !slices.EqualFunc(definition.Files[step.Name], submission.Files[step.Name], sameContent):
			if earlier.Status == contracts.Succeeded {
				return false, nil
			}
			getOtherRows = append(getOtherRows, steps.WritesFedBy(i)...)
		}
	}
	for i, step := range file.Job.Steps {
		if added(step, i) && !slices.Contains(getOtherRows, i) {
			return true, nil
		}
	}
	return false, nil
}

// sameContent compares two files, each of which may be the user's own, an upload of it, or that of a stored job.
func sameContent(a, b contracts.NamedObject) bool {
	sameStored := !a.Object.Local && a.Object.Key == b.Object.Key
	sameVersion := cmp.Or(a.Object.CopyOf, a.Object.Version) == cmp.Or(b.Object.CopyOf, b.Object.Version)
	return a.Object.Size == b.Object.Size && (sameStored || sameVersion)
}

// hasBegun reports whether a write or an exec has taken effect, or may have.
func hasBegun(run *contracts.Run, at int) bool {
	isUnderWay := func(stage contracts.Stage) bool {
		statement := run.Steps[stage.Steps[0]].Statement
		isOwn := stage.Steps[0] == at || statement != nil && statement.Script == run.Steps[at].Name
		return stage.Kind.TakesEffect() && isOwn && len(stage.InFlight) > 0
	}
	return run.Steps[at].TookEffect() || run.Steps[at].InDoubt || slices.ContainsFunc(run.Stages, isUnderWay)
}

// isAccumulating reports whether a script has begun to publish rows that a new run of it would add again.
func isAccumulating(run *contracts.Run) bool {
	last := len(run.Steps) - 1
	return run.Steps[last].Accumulates && run.Steps[last].Outcome == nil && hasBegun(run, last)
}
