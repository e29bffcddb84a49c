package schedule

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/run/history"
	"github.com/millrace-etl/millrace/pkg/run/launch"
)

// This file has the waiting for the jobs under `after`.

const (
	longestNote = 150
	// defaultWait is how long the run of a job without a timeout waits. By then a daily job is due again.
	defaultWait = 24 * time.Hour
)

// awaited says which job has yet to succeed for a date, or is empty.
func (s *Service) awaited(ctx context.Context, after []string, date string) (string, error) {
	for _, name := range after {
		if succeeded, err := s.dates.Succeeded(ctx, name, date); err != nil || !succeeded {
			return history.Shorten(fmt.Sprintf("%s has not succeeded for %s", name, date), longestNote), err
		}
	}
	return "", nil
}

// giveUpTime is when a wait that begins now fails. It does not count from the tick, since after an outage the other
// job needs its time to catch up too.
func (s *Service) giveUpTime(ctx context.Context, v version) (time.Time, error) {
	c, err := s.content(ctx, v)
	if err != nil && !isPermanent(err) {
		return time.Time{}, err
	}
	parsed, err := c.parse(nil, "")
	if err != nil { // Its run will report that.
		return s.Now().Add(defaultWait), nil
	}
	return s.Now().Add(parsed.Job.Timeout.Or(defaultWait)), nil
}

// noteWaits finds what each entry of a job's queue waits for, and fails the runs that have waited too long.
// With a ticket it looks at that request alone.
func (s *Service) noteWaits(ctx context.Context, j *job, ticket string) (err error) {
	for at := 0; at < len(j.Queue); at++ {
		entry := &j.Queue[at]
		if entry.IgnoreAfter || ticket != "" && entry.Run != ticket {
			continue
		}
		if entry.Waits, err = s.awaited(ctx, j.Latest.After, entry.RunDate); err != nil {
			return err
		}
		switch {
		case entry.Waits == "":
		case entry.WaitDeadline.IsZero():
			entry.WaitDeadline, err = s.giveUpTime(ctx, j.Latest)
		case !s.Now().Before(entry.WaitDeadline):
			expired := j.take(at)
			at--
			remedy := fmt.Sprintf("`millrace job trigger %s --run-date %s`", j.Name, expired.RunDate)
			_, err = s.failWait(ctx, j.Name, turn{
				order: expired.order, Run: expired.id(j.Name), Version: j.Latest, Waits: expired.Waits,
			}, remedy)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// failWait records a run that has waited too long as failed, which also calls the webhook. It may be repeated.
func (s *Service) failWait(ctx context.Context, job string, t turn, remedy string) (contracts.Run, error) {
	never := launch.Launch{ID: t.Run, Version: t.Version.Version, Trigger: t.Trigger}
	never.RunDate = t.RunDate
	why := fmt.Errorf("%w, as %s within this job's `timeout` (a day if it has none); once it has, use %s",
		launch.ErrWaitTimedOut, t.Waits, remedy)
	return s.runs.RecordRefused(ctx, job, never, why)
}

// failWaitingDates fails the dates of a backfill that has had nothing to do but wait for too long. One failed run
// stands for them all, so that there is one alert.
func (s *Service) failWaitingDates(ctx context.Context, b *backfill) (err error) {
	switch {
	case len(b.Turns) > 0 || b.halted() || !b.has(contracts.DatePending):
		b.WaitDeadline = time.Time{}
		return nil
	case b.WaitDeadline.IsZero():
		b.WaitDeadline, err = s.giveUpTime(ctx, b.Version)
		return err
	case s.Now().Before(b.WaitDeadline):
		return nil
	}
	alerted := false
	for i := range b.Dates {
		date := &b.Dates[i]
		if date.Status != contracts.DatePending || date.Note == "" {
			continue
		}
		date.Status = contracts.Failed
		if alerted {
			continue
		}
		date.Run = api.RunID(b.WaitDeadline, b.ID)
		first := turn{
			order: order{RunDate: date.Date, Trigger: b.trigger()}, Run: date.Run, Version: b.Version, Waits: date.Note,
		}
		if _, err := s.failWait(ctx, b.Job, first, "the same backfill command again"); err != nil {
			return err
		}
		alerted = true
	}
	return nil
}

// waitingRuns lists the runs that wait for another job. Of several ticks of one date it has the first.
func (s *Service) waitingRuns(ctx context.Context) (lines []contracts.RunLine, err error) {
	all, err := s.storedJobs(ctx)
	for _, j := range all {
		for _, entry := range j.Queue {
			if id := entry.id(j.Name); id != "" && entry.Waits != "" {
				lines = append(lines, contracts.RunLine{
					ID: id, Job: j.Name, Version: j.Latest.Version, Status: contracts.Running,
					Trigger: string(entry.Trigger.Kind), RunDate: entry.RunDate, Started: entry.since(), Waits: entry.Waits,
				})
			}
		}
	}
	return lines, err
}
