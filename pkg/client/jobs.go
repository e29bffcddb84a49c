package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

var _ interface {
	api.Jobs
	api.Backfills
	api.Listings
} = (*Client)(nil)

// SaveJob implements api.Jobs.
func (c *Client) SaveJob(ctx context.Context, name string, save contracts.JobSave) (contracts.JobSaved, error) {
	return fetch[contracts.JobSaved](ctx, c, withJSON(route(http.MethodPut, "jobs", name), save))
}

// Job implements api.Jobs.
func (c *Client) Job(ctx context.Context, name string) (contracts.JobDetail, error) {
	return fetch[contracts.JobDetail](ctx, c, route(http.MethodGet, "jobs", name))
}

// JobVersions implements api.Jobs.
func (c *Client) JobVersions(ctx context.Context, name string) ([]contracts.JobVersion, error) {
	return fetch[[]contracts.JobVersion](ctx, c, route(http.MethodGet, "jobs", name, "versions"))
}

// JobVersion implements api.Jobs.
func (c *Client) JobVersion(ctx context.Context, name string, version int) (contracts.JobVersionDetail, error) {
	return fetch[contracts.JobVersionDetail](ctx, c,
		route(http.MethodGet, "jobs", name, "versions", strconv.Itoa(version)))
}

// RemoveJob implements api.Jobs.
func (c *Client) RemoveJob(ctx context.Context, name string) error {
	return c.send(ctx, route(http.MethodDelete, "jobs", name))
}

// ActivateJob implements api.Jobs.
func (c *Client) ActivateJob(ctx context.Context, name string) (contracts.JobStarted, error) {
	return fetch[contracts.JobStarted](ctx, c, route(http.MethodPost, "jobs", name, "activate"))
}

// DeactivateJob implements api.Jobs.
func (c *Client) DeactivateJob(ctx context.Context, name string) (contracts.StoredJob, error) {
	return fetch[contracts.StoredJob](ctx, c, route(http.MethodPost, "jobs", name, "deactivate"))
}

// TriggerJob implements api.Jobs.
func (c *Client) TriggerJob(
	ctx context.Context, name string, trigger contracts.JobTrigger,
) (contracts.JobStarted, error) {
	return fetch[contracts.JobStarted](ctx, c, withJSON(route(http.MethodPost, "jobs", name, "trigger"), trigger))
}

// BackfillJob implements api.Backfills.
func (c *Client) BackfillJob(
	ctx context.Context, name string, dates contracts.BackfillRange,
) (contracts.Backfill, error) {
	return fetch[contracts.Backfill](ctx, c, withJSON(route(http.MethodPost, "jobs", name, "backfill"), dates))
}

// BackfillFile implements api.Backfills.
func (c *Client) BackfillFile(ctx context.Context, file contracts.FileBackfill) (contracts.Backfill, error) {
	return fetch[contracts.Backfill](ctx, c, withJSON(route(http.MethodPost, "backfills"), file))
}

// Backfill implements api.Backfills.
func (c *Client) Backfill(ctx context.Context, id string) (contracts.Backfill, error) {
	return fetch[contracts.Backfill](ctx, c, route(http.MethodGet, "backfills", id))
}

// ListBackfills implements api.Backfills.
func (c *Client) ListBackfills(ctx context.Context, job string) ([]contracts.Backfill, error) {
	return fetch[[]contracts.Backfill](ctx, c, route(http.MethodGet, "jobs", job, "backfills"))
}

// CancelBackfill implements api.Backfills.
func (c *Client) CancelBackfill(ctx context.Context, id string) (contracts.Backfill, error) {
	return fetch[contracts.Backfill](ctx, c, route(http.MethodPost, "backfills", id, "cancel"))
}

// ListRuns implements api.Listings.
func (c *Client) ListRuns(ctx context.Context, q contracts.RunQuery) (contracts.RunPage, error) {
	parameters := map[string]string{
		"limit":    strconv.Itoa(q.Limit),
		"offset":   strconv.Itoa(q.Offset),
		"q":        q.Search,
		"sort":     q.Sort,
		"job":      q.Job,
		"status":   q.Status,
		"trigger":  q.Trigger,
		"run_date": q.RunDate,
		"since":    formatTime(q.Since),
		"until":    formatTime(q.Until),
	}
	return fetch[contracts.RunPage](ctx, c, route(http.MethodGet, "runs").withQuery(parameters))
}

// ListJobs implements api.Listings.
func (c *Client) ListJobs(ctx context.Context, q contracts.JobQuery) (contracts.JobPage, error) {
	return fetch[contracts.JobPage](ctx, c, route(http.MethodGet, "jobs").withQuery(map[string]string{
		"limit":  strconv.Itoa(q.Limit),
		"offset": strconv.Itoa(q.Offset),
		"q":      q.Search,
		"sort":   q.Sort,
		"active": q.Active,
		"status": q.Status,
	}))
}

// Overview implements api.Listings.
func (c *Client) Overview(ctx context.Context, q contracts.OverviewQuery) (contracts.Overview, error) {
	parameters := map[string]string{"days": strconv.Itoa(q.Days), "timezone": q.Timezone}
	return fetch[contracts.Overview](ctx, c, route(http.MethodGet, "overview").withQuery(parameters))
}

// withQuery adds the parameters that are not empty.
func (r request) withQuery(parameters map[string]string) request {
	query := url.Values{}
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	r.path += "?" + query.Encode()
	return r
}

func formatTime(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.Format(time.RFC3339Nano)
}
