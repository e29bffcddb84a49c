package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

func (s *Service) autoRetry(v version) launch.AutoRetry {
	return launch.AutoRetry{Runs: s.runs, Retries: v.Retries, Delay: v.RetryDelay}
}

// turnState is how far a turn has come. It is Running also while it waits, and then has a note.
type turnState struct {
	status contracts.Status
	run    string
	note   string
}

// follow starts a turn's run or its next retry, if that is due. It may be repeated, also by several
// processes at once. The turn must have been saved.
func (s *Service) follow(ctx context.Context, name string, t turn) (turnState, error) {
	last, _, err := s.runs.State.LastRetry(ctx, t.Run, "")
	retry := s.autoRetry(t.Version)
	retryAt := retry.DueAt(&last)
	switch {
	case errors.Is(err, records.ErrNoRun):
		last, err = s.start(ctx, name, t)
	case err != nil:
	case last.Status == contracts.Running:
		err = s.resume(ctx, last)
	case s.Now().Before(retryAt):
		note := fmt.Sprintf("run %s failed, and is retried at %s UTC", last.ID, retryAt.UTC().Format(time.DateTime))
		return turnState{contracts.Running, last.ID, note}, nil
	case !retryAt.IsZero():
		last, err = s.startRetry(ctx, retry, last)
	}
	if done, found := errors.AsType[launch.AlreadyPublished](err); found {
		if done.By == t.Run { // another process started this very run first
			return turnState{status: contracts.Running, run: t.Run}, nil
		}
		return turnState{contracts.DateSkipped, done.By, done.Error()}, nil
	}
	if busy, found := errors.AsType[published.Busy](err); found {
		if holder, _, unread := s.runs.State.Run(ctx, busy.Run); unread == nil {
			return turnState{contracts.Running, "", busy.Error()}, s.resume(ctx, holder)
		}
		return turnState{contracts.Running, "", busy.Error()}, nil
	}
	return turnState{status: last.Status, run: last.ID}, err
}

// resume continues a run that was paused after its process was killed.
func (s *Service) resume(ctx context.Context, run contracts.Run) (err error) {
	if run.Status == contracts.Running && run.Paused && !run.Stopping() {
		_, err = s.runs.Retry(ctx, run.ID, contracts.Retry{})
	}
	return err
}

// isPermanent reports whether an error is a refusal, which trying again would not change.
func isPermanent(err error) bool {
	if errors.As(err, new(published.Busy)) || retryable.Is(err) {
		return false
	}
	return refusal.Status(err) != 0 || jobfile.IsInvalid(err) || errors.Is(err, objectstore.ErrNotFound)
}

func (s *Service) start(ctx context.Context, name string, t turn) (run contracts.Run, err error) {
	launch := launch.Launch{ID: t.Run, Version: t.Version.Version, Trigger: t.Trigger}
	if t.Trigger.Backfill != "" {
		err = s.awaitOthers(ctx, name, t)
	} else { // A retry that a user has asked for has no turn, yet is the job's one run.
		next := contracts.Run{ID: t.Run, Job: name, Version: t.Version.Version, RunDate: t.RunDate}
		err = s.runs.CheckAlone(ctx, &next, func(other *contracts.Run) bool {
			return other.RetryOf != "" && other.Trigger.Backfill == ""
		})
	}
	if err != nil {
		return run, err
	}
	c, err := s.content(ctx, t.Version)
	if err == nil {
		launch.Submission, err = s.submission(ctx, c, t.Params, t.RunDate)
	}
	if err == nil {
		run, err = s.runs.Start(ctx, launch)
	}
	if isPermanent(err) {
		launch.RunDate = t.RunDate
		return s.runs.RecordRefused(ctx, name, launch, err)
	}
	return run, err
}

// awaitOthers fails with published.Busy until the ledger knows what the date's other runs have published. Claiming the
// date is not enough, because a run that a user started holds no claim.
func (s *Service) awaitOthers(ctx context.Context, name string, t turn) error {
	others, err := s.history.ListRuns(ctx, contracts.RunQuery{
		Job: name, RunDate: t.RunDate, Paging: contracts.Paging{Limit: contracts.MaxPage},
	})
	if err != nil || others.Total == 0 {
		return err
	}
	active, err := s.runs.State.ActiveRuns(ctx)
	for _, line := range others.Items {
		if err != nil || line.ID == t.Run || !slices.Contains(active, line.ID) {
			continue
		}
		err = s.awaitOther(ctx, line.ID)
	}
	return err
}

// awaitOther records what a run has published if it has ended, and otherwise fails with published.Busy.
func (s *Service) awaitOther(ctx context.Context, id string) error {
	other, _, err := s.runs.State.Run(ctx, id)
	if err != nil {
		return err
	}
	if other.Status != contracts.Running {
		return s.dates.Record(ctx, other)
	}
	startedByUser := other.Trigger.Backfill == "" && other.Trigger.Tick.IsZero()
	if other.Paused && !other.Stopping() && startedByUser { // no scheduler will carry it on
		if _, err := s.runs.Cancel(ctx, other.ID); err != nil {
			return err
		}
	}
	return published.Busy{Run: other.ID}
}

// startRetry returns the failed run itself if it cannot be retried.
func (s *Service) startRetry(ctx context.Context, retry launch.AutoRetry, failed contracts.Run) (contracts.Run, error) {
	next, err := retry.Start(ctx, &failed)
	if isPermanent(err) {
		s.runs.Log.Warn("the run is not retried", "run", failed.ID, "error", err)
		return failed, nil
	}
	return next, err
}
