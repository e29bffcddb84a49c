package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	// startupGrace lets a process that starts just after a tick leave it to those that were running.
	startupGrace = 3 * time.Second
	// concurrentChecks is how many jobs are looked at together, so that many due at one moment start soon.
	concurrentChecks = 8
	// shortestBackfillLife keeps a backfill's files while its failed runs can be retried.
	shortestBackfillLife = 7 * 24 * time.Hour
)

// StartDue starts all that is due: ticks, queued runs, retries and the dates of backfills. since is when this
// process began to look; a tick from before then that is still not queued was missed.
func (s *Service) StartDue(ctx context.Context, since time.Time) error {
	now := s.Now()
	missedBefore := now.Add(-missedAfter)
	if began := since.Add(-startupGrace); began.After(missedBefore) && began.Before(now) {
		missedBefore = began
	}
	all, err := s.storedJobs(ctx)
	if err != nil {
		return err
	}
	runningBackfills, err := s.runningBackfills.All(ctx)
	if err != nil {
		return err
	}
	looks := pool.New().WithErrors().WithFirstError().WithMaxGoroutines(concurrentChecks)
	for name, j := range all {
		if j.tickIsDue(now) || j.Current != nil || len(j.Queue) > 0 {
			looks.Go(func() error {
				_, err := s.advance(ctx, name, "", missedBefore)
				return wrapError("job "+name, err)
			})
		}
	}
	for id := range runningBackfills {
		looks.Go(func() error {
			_, err := s.AdvanceBackfill(ctx, id)
			return wrapError("backfill "+id, err)
		})
	}
	return looks.Wait()
}

func wrapError(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}

// Expire deletes the runs and backfills that ended longer ago than keep, and counts the runs. It spares
// each stored job's latest run, and those that a job, a backfill or a retry still needs.
func (s *Service) Expire(ctx context.Context, keep time.Duration) (int, error) {
	spared, err := s.sparedRuns(ctx)
	if err != nil {
		return 0, err
	}
	deleted, err := s.history.Expire(ctx, s.Now().Add(-keep), func(ctx context.Context, id string) (bool, error) {
		if spared[id] {
			return true, nil
		}
		return s.runs.State.Holds(ctx, id)
	})
	return deleted, errors.Join(err, s.expireBackfills(ctx, s.Now().Add(-max(keep, shortestBackfillLife))))
}

func (s *Service) sparedRuns(ctx context.Context) (map[string]bool, error) {
	active, unreadActive := s.runs.State.ActiveRuns(ctx)
	all, unreadJobs := s.storedJobs(ctx)
	runningBackfills, unreadBackfills := s.runningBackfills.All(ctx)
	latest, unreadRuns := s.history.LatestByJob(ctx)
	spared := map[string]bool{}
	for _, id := range active {
		spared[id] = true
	}
	for name, j := range all {
		if j.Current != nil {
			spared[j.Current.Run] = true
		}
		if last := latest[name]; last != nil {
			spared[last.ID] = true
		}
	}
	for _, b := range runningBackfills {
		for _, t := range b.Turns {
			spared[t.Run] = true
		}
	}
	return spared, errors.Join(unreadActive, unreadJobs, unreadBackfills, unreadRuns)
}

func (s *Service) expireBackfills(ctx context.Context, before time.Time) error {
	all, err := s.backfillsOf(ctx, ">")
	for _, b := range all {
		if b.Status == contracts.Running || !b.Finished.Before(before) {
			continue
		}
		for _, v := range slices.Concat(b.Earlier, []version{b.Version}) {
			if v.Version == 0 && err == nil { // a stored job's versions are the job's
				err = s.dropVersion(ctx, v)
			}
		}
		if err == nil {
			err = s.backfills.Erase(ctx, b.ID)
		}
	}
	return err
}
