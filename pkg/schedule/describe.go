package schedule

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/history"
)

// waits says why an entry of the queue has not started.
func (j *job) waits(at int) string {
	if j.Current != nil {
		return cmp.Or(j.Queue[at].Waits, "the job's run "+j.Current.Run+" has not ended")
	}
	return cmp.Or(j.Queue[at].Waits, "no coordinator has started it yet")
}

// queue lists what waits, beginning with a turn that waits for its retry or its date.
func (j *job) queue() []contracts.QueuedRun {
	queue := []contracts.QueuedRun{}
	if t := j.Current; t != nil && t.Waits != "" {
		queue = append(queue, contracts.QueuedRun{
			RunDate: t.RunDate, Trigger: string(t.Trigger.Kind), Due: t.Due, Count: 1, Waits: t.Waits, Run: t.Run,
		})
	}
	for at, entry := range j.Queue {
		queue = append(queue, contracts.QueuedRun{
			RunDate: entry.RunDate, Trigger: string(entry.Trigger.Kind), Due: entry.since(), Count: entry.Count,
			Waits: j.waits(at), Run: entry.Run,
		})
	}
	return queue
}

func (j *job) describe(last *contracts.RunLine) contracts.StoredJob {
	described := contracts.StoredJob{
		Name: j.Name, Description: j.Description, Version: j.Latest.Version, Active: j.Active, Schedule: j.Schedule,
		Timezone: j.Timezone,
		After:    j.Latest.After, Created: j.Created, Updated: j.Latest.Saved, UpdatedBy: j.Latest.SavedBy,
		NextTick: j.NextTick, LastRun: last,
	}
	for _, entry := range j.queue() {
		described.Queued += entry.Count
		described.Waits = cmp.Or(described.Waits, entry.Waits)
	}
	return described
}

func (s *Service) describeOne(ctx context.Context, j job) (contracts.StoredJob, error) {
	latest, err := s.history.ListRuns(ctx, contracts.RunQuery{Job: j.Name, Paging: contracts.Paging{Limit: 1}})
	if len(latest.Items) == 0 {
		return j.describe(nil), err
	}
	return j.describe(&latest.Items[0]), err
}

// Job implements api.Jobs.
func (s *Service) Job(ctx context.Context, name string) (detail contracts.JobDetail, err error) {
	j, c, err := s.latest(ctx, name)
	if err != nil {
		return detail, err
	}
	detail = contracts.JobDetail{Source: c.Source, Params: map[string]string{}, Files: c.listed(), Queue: j.queue()}
	// A text that this release refuses is shown all the same, so that it can be mended.
	if parsed, err := c.parse(nil, ""); err == nil {
		for name, param := range parsed.Job.Params {
			detail.Params[name] = param.Text
		}
		delete(detail.Params, contracts.RunDateParam)
	}
	detail.StoredJob, err = s.describeOne(ctx, j)
	return detail, err
}

// The values of a job's status beside those of a run.
const (
	neverRan = "none"
	waiting  = "waiting"
)

func lastRun(j *contracts.StoredJob) *contracts.RunLine {
	if j.LastRun == nil {
		return &contracts.RunLine{Status: neverRan}
	}
	return j.LastRun
}

func byName(a, b *contracts.StoredJob) int {
	return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), strings.Compare(a.Name, b.Name))
}

func falseFirst(a, b bool) int { return strings.Compare(strconv.FormatBool(a), strconv.FormatBool(b)) }

var jobOrders = history.Orders[contracts.StoredJob]{
	"name":     byName,
	"updated":  func(a, b *contracts.StoredJob) int { return a.Updated.Compare(b.Updated) },
	"last_run": func(a, b *contracts.StoredJob) int { return lastRun(a).Started.Compare(lastRun(b).Started) },
	"status":   func(a, b *contracts.StoredJob) int { return cmp.Compare(lastRun(a).Status, lastRun(b).Status) },
	"active":   func(a, b *contracts.StoredJob) int { return falseFirst(a.Active, b.Active) },
	"next_tick": func(a, b *contracts.StoredJob) int {
		return cmp.Or(falseFirst(a.NextTick.IsZero(), b.NextTick.IsZero()), a.NextTick.Compare(b.NextTick))
	},
}

// ListJobs implements api.Listings.
func (s *Service) ListJobs(ctx context.Context, query contracts.JobQuery) (page contracts.JobPage, err error) {
	order, err := jobOrders.Named(cmp.Or(query.Sort, "name"), byName)
	statuses := slices.Concat(history.Statuses, []string{neverRan, waiting})
	badStatus := history.OneOf("status", query.Status, statuses...)
	badActive := history.OneOf("value of active", query.Active, "true", "false")
	if err := cmp.Or(err, badStatus, badActive); err != nil {
		return page, err
	}
	all, err := s.storedJobs(ctx)
	if err != nil {
		return page, err
	}
	latest, err := s.history.LatestByJob(ctx)
	if err != nil {
		return page, err
	}
	var matches []*contracts.StoredJob
	found := history.Finder(query.Search)
	for name, j := range all {
		described := j.describe(latest[name])
		hasStatus := query.Status == "" || query.Status == string(lastRun(&described).Status) ||
			query.Status == waiting && described.Queued > 0
		if hasStatus && (query.Active == "" || query.Active == strconv.FormatBool(j.Active)) &&
			found(name, j.Description) {
			matches = append(matches, &described)
		}
	}
	page.Total = len(matches)
	page.Items, err = history.Page(matches, order, query.Paging)
	return page, err
}

// ListRuns implements api.Listings.
func (s *Service) ListRuns(ctx context.Context, query contracts.RunQuery) (contracts.RunPage, error) {
	waiting, err := s.waitingRuns(ctx)
	if err != nil {
		return contracts.RunPage{}, err
	}
	return s.history.ListRuns(ctx, query, waiting...)
}

// Overview implements api.Listings.
func (s *Service) Overview(ctx context.Context, query contracts.OverviewQuery) (contracts.Overview, error) {
	overview, err := s.history.Overview(ctx, query, s.Now())
	if err != nil {
		return overview, err
	}
	all, err := s.storedJobs(ctx)
	for _, j := range all {
		overview.Jobs++
		overview.Queued += j.describe(nil).Queued
		if j.Active {
			overview.ActiveJobs++
		}
	}
	return overview, err
}
