package history

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

// Statuses are those that a run can have.
var Statuses = []string{
	string(contracts.Running), string(contracts.Succeeded), string(contracts.Failed), string(contracts.Cancelled),
}

var triggers = []string{
	string(contracts.ManualTrigger), string(contracts.ScheduleTrigger), string(contracts.BackfillTrigger),
	string(contracts.RetryTrigger),
}

var runOrders = Orders[contracts.RunLine]{
	"started":  byStart,
	"finished": byFinish,
	"duration": func(a, b *contracts.RunLine) int { return cmp.Compare(took(a), took(b)) },
	"job":      func(a, b *contracts.RunLine) int { return strings.Compare(a.Job, b.Job) },
	"status":   func(a, b *contracts.RunLine) int { return cmp.Compare(a.Status, b.Status) },
	"run_date": func(a, b *contracts.RunLine) int { return strings.Compare(a.RunDate, b.RunDate) },
	"rows":     func(a, b *contracts.RunLine) int { return cmp.Compare(a.Rows, b.Rows) },
}

func byFinish(a, b *contracts.RunLine) int { return a.Finished.Compare(b.Finished) }

func byStart(a, b *contracts.RunLine) int {
	if sign := a.Started.Compare(b.Started); sign != 0 {
		return sign
	}
	return strings.Compare(a.ID, b.ID)
}

// took is 0 for a run that has not ended.
func took(line *contracts.RunLine) int64 {
	return max(0, nanoseconds(line.Finished)-nanoseconds(line.Started))
}

// ListRuns returns a page of the runs that match, among those on record and the waiting ones, which have no record yet.
func (x *Index) ListRuns(
	ctx context.Context, query contracts.RunQuery, waiting ...contracts.RunLine,
) (page contracts.RunPage, err error) {
	order, err := runOrders.Named(cmp.Or(query.Sort, "-started"), byStart)
	_, badDate := jobfile.RunDate(query.RunDate, time.Time{})
	badStatus := OneOf("status", query.Status, Statuses...)
	badTrigger := OneOf("trigger", query.Trigger, triggers...)
	if err := cmp.Or(err, badDate, badStatus, badTrigger); err != nil {
		return page, refusal.Invalidf("%w", err)
	}
	found := Finder(query.Search)
	readErr := x.read(ctx, func(lines []contracts.RunLine) {
		var matches []*contracts.RunLine
		consider := func(line *contracts.RunLine) {
			if !matchesFilters(line, &query) {
				return
			}
			if query.Search == "" || found(line.ID, line.Job, line.RunDate, string(line.Status), line.Failure) {
				matches = append(matches, line)
			}
		}
		for i := range lines {
			consider(&lines[i])
		}
		for i := range waiting {
			if _, onRecord := position(lines, waiting[i].ID); !onRecord {
				consider(&waiting[i])
			}
		}
		page.Total = len(matches)
		page.Items, err = Page(matches, order, query.Paging)
		markMended(page.Items, lines)
	})
	return page, cmp.Or(readErr, err)
}

func matchesFilters(line *contracts.RunLine, query *contracts.RunQuery) bool {
	is := func(value, wanted string) bool { return wanted == "" || value == wanted }
	return is(line.Job, query.Job) && is(string(line.Status), query.Status) && is(line.Trigger, query.Trigger) &&
		is(line.RunDate, query.RunDate) &&
		!line.Started.Before(query.Since) && (query.Until.IsZero() || line.Started.Before(query.Until))
}

// RunsOf returns the ids of all runs of a job.
func (x *Index) RunsOf(ctx context.Context, job string) (ids []string, err error) {
	err = x.read(ctx, func(lines []contracts.RunLine) {
		for i := range lines {
			if lines[i].Job == job {
				ids = append(ids, lines[i].ID)
			}
		}
	})
	return ids, err
}

// LatestByJob returns the run of each job that started last.
func (x *Index) LatestByJob(ctx context.Context) (map[string]*contracts.RunLine, error) {
	latest := map[string]*contracts.RunLine{}
	err := x.read(ctx, func(lines []contracts.RunLine) {
		for i := len(lines) - 1; i >= 0; i-- {
			if known := latest[lines[i].Job]; known == nil || byStart(known, &lines[i]) < 0 {
				latest[lines[i].Job] = new(lines[i])
			}
		}
	})
	return latest, err
}
