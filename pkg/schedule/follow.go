package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/history"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

const (
	firstRetryDelay   = 5 * time.Second
	longestRetryDelay = 10 * time.Minute
	longestNote       = 150
)

// RetryTime is when a run that has ended is retried, or zero if it is not.
func RetryTime(run *contracts.Run, retries int, delay contracts.Duration) time.Time {
	if run.Status != contracts.Failed || run.Trigger.Retries >= retries || run.CancelAsked || run.Failure.InvalidJob || run.InDoubt() {
		return time.Time{}
	}
	wait := delay.Or(firstRetryDelay)
	for n := 0; n < run.Trigger.Retries && wait < longestRetryDelay; n++ {
		wait = min(2*wait, longestRetryDelay)
	}
	return run.Finished.Add(wait)
}

// standing is how far a turn has come. It is Running also while it waits, and then has a note.
type standing struct {
	status contracts.Status
	run    string
	note   string
}

// follow starts a turn's run or its next retry, if that is due. It may be repeated, also by several
// processes at once. The turn must have been saved.
func (s *Service) follow(ctx context.Context, name string, t turn) (standing, error) {
	last, _, err := s.runs.State.LastRetry(ctx, t.Run, "")
	retryAt := RetryTime(&last, t.Version.Retries, t.Version.RetryDelay)
	switch {
	case errors.Is(err, records.ErrNoRun):
		last, err = s.start(ctx, name, t)
	case err != nil:
	case last.Status == contracts.Running:
		err = s.resume(ctx, last)
	case s.Now().Before(retryAt):
		note := fmt.Sprintf("run %s failed, and is retried at %s UTC", last.ID, retryAt.UTC().Format(time.DateTime))
		return standing{contracts.Running, last.ID, note}, nil
	case !retryAt.IsZero():
		last, err = s.retry(ctx, last, retryAt)
	}
	if published, found := errors.AsType[launch.Published](err); found && published.By == t.Run { // another process was quicker
		return standing{status: contracts.Running, run: t.Run}, nil
	} else if found {
		return standing{contracts.DateSkipped, published.By, published.Error()}, nil
	}
	if busy, found := errors.AsType[published.Busy](err); found {
		if holder, _, unread := s.runs.State.Run(ctx, busy.Run); unread == nil {
			return standing{contracts.Running, "", busy.Error()}, s.resume(ctx, holder)
		}
		return standing{contracts.Running, "", busy.Error()}, nil
	}
	return standing{status: last.Status, run: last.ID}, err
}

// resume lets a run go on whose process was killed.
func (s *Service) resume(ctx context.Context, run contracts.Run) (err error) {
	if run.Status == contracts.Running && run.Paused && !run.Stopping() {
		_, err = s.runs.Retry(ctx, run.ID, contracts.Retry{})
	}
	return err
}

// isFinal tells a refusal from trouble that may pass.
func isFinal(err error) bool {
	return !errors.As(err, new(published.Busy)) && !retryable.Is(err) && (refusal.Status(err) != 0 || jobfile.IsInvalid(err) || errors.Is(err, objectstore.ErrNotFound))
}

func (s *Service) start(ctx context.Context, name string, t turn) (run contracts.Run, err error) {
	launch := launch.Launch{ID: t.Run, Version: t.Version.Version, Trigger: t.Trigger}
	if t.Trigger.Backfill != "" {
		if err := s.awaitOthers(ctx, name, t); err != nil {
			return run, err
		}
	}
	c, err := s.content(ctx, t.Version)
	if err == nil {
		launch.Submission, err = s.submission(ctx, c, t.Params, t.RunDate)
	}
	if err == nil {
		run, err = s.runs.Start(ctx, launch)
	}
	if isFinal(err) {
		launch.RunDate = t.RunDate
		return s.runs.RecordRefused(ctx, name, launch, err)
	}
	return run, err
}

// awaitOthers fails with ledger.Busy until the ledger knows what the date's other runs have published. Not
// all of those hold a claim: a user's do not.
func (s *Service) awaitOthers(ctx context.Context, name string, t turn) error {
	others, err := s.history.ListRuns(ctx, contracts.RunQuery{Job: name, RunDate: t.RunDate, Paging: contracts.Paging{Limit: contracts.MaxPage}})
	if err != nil || others.Total == 0 {
		return err
	}
	active, err := s.runs.State.ActiveRuns(ctx)
	for _, line := range others.Items {
		if err != nil || line.ID == t.Run || !slices.Contains(active, line.ID) {
			continue
		}
		var other contracts.Run
		switch other, _, err = s.runs.State.Run(ctx, line.ID); {
		case err != nil:
		case other.Status != contracts.Running:
			err = s.dates.Record(ctx, other)
		case other.Paused && !other.Stopping() && other.Trigger.Backfill == "" && other.Trigger.Tick.IsZero(): // nobody asked to carry it on
			_, err = s.runs.Cancel(ctx, other.ID)
			fallthrough
		default:
			return cmp.Or(err, error(published.Busy{Run: other.ID}))
		}
	}
	return err
}

// retry returns the failed run itself if it cannot be retried.
func (s *Service) retry(ctx context.Context, failed contracts.Run, at time.Time) (contracts.Run, error) {
	next, err := s.runs.Retry(ctx, failed.ID, contracts.Retry{ID: api.RunID(at, failed.ID)})
	if isFinal(err) {
		s.runs.Log.Warn("the run is not retried", "run", failed.ID, "error", err)
		return failed, nil
	}
	return next, err
}

// awaited says which job has yet to succeed for a date, or is empty.
func (s *Service) awaited(ctx context.Context, after []string, date string) (string, error) {
	for _, name := range after {
		if succeeded, err := s.dates.Succeeded(ctx, name, date); err != nil || !succeeded {
			return history.Shorten(fmt.Sprintf("%s has not succeeded for %s", name, date), longestNote), err
		}
	}
	return "", nil
}
