package jobfile

import (
	"cmp"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/cron"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

const (
	maxRunRetries = 100
	maxAfter      = 100
)

// checkTiming checks the keys that say when a job runs, and for how long.
func (f *File) checkTiming() error {
	job := f.Job
	if job.Retries > maxRunRetries {
		return f.errorIn("retries", "`retries` is at most %d", maxRunRetries)
	}
	return cmp.Or(f.checkDuration("timeout", job.Timeout), f.checkDuration("retry_delay", job.RetryDelay),
		f.checkDuration("stall_timeout", job.StallTimeout), f.checkAfter(), f.checkSchedule())
}

func (f *File) checkDuration(key path, text contracts.Duration) error {
	if text != "" && text.Or(0) <= 0 {
		return f.errorIn(key, "`%s` takes a length of time with its unit, such as 90s, 45m or 2h30m, not %q", key, text)
	}
	return nil
}

func (f *File) checkAfter() error {
	for i, name := range f.Job.After {
		switch {
		case i == maxAfter:
			return f.AfterError(i, "`after` names at most %d jobs", maxAfter)
		case !plainName.MatchString(name):
			return f.AfterError(i, "%q cannot name a job; use up to 128 letters, digits, - and _", name)
		case name == f.Job.Name:
			return f.AfterError(i, "a job cannot wait for itself; remove it from `after`")
		}
	}
	return nil
}

// AfterError points at an entry of `after`.
func (f *File) AfterError(entry int, format string, args ...any) error {
	return f.errorIn(path("after").item(entry), format, args...)
}

func (f *File) checkSchedule() error {
	schedule := f.Job.Schedule
	catchUps := []string{contracts.CatchUpAll, contracts.CatchUpLatest, contracts.CatchUpNone}
	if schedule == nil {
		return nil
	}
	if _, err := cron.Parse(schedule.Cron, time.UTC); err != nil {
		return f.errorIn("schedule.cron", "%s", err)
	}
	if schedule.CatchUp != "" && !slices.Contains(catchUps, schedule.CatchUp) {
		return f.errorIn("schedule.catch_up", "unknown catch_up %q%s",
			schedule.CatchUp, suggest.Hint(schedule.CatchUp, catchUps))
	}
	return nil
}
