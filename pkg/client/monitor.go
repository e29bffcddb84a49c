package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

var _ api.Monitor = (*Client)(nil)

// unlessZero leaves a number that is not set to the server's default.
func unlessZero(number int) string {
	if number == 0 {
		return ""
	}
	return strconv.Itoa(number)
}

func logValues(q contracts.LogQuery) map[string]string {
	return map[string]string{
		"after":  q.After,
		"before": q.Before,
		"tail":   strconv.FormatBool(q.Tail),
		"limit":  unlessZero(q.Limit),
		"wait":   unlessZero(q.Wait),
		"level":  string(q.Level),
		"step":   q.Step,
		"role":   string(q.Role),
		"worker": q.Worker,
		"q":      q.Text,
	}
}

// RunLogs implements api.Monitor.
func (c *Client) RunLogs(ctx context.Context, id string, query contracts.LogQuery) (contracts.LogPage, error) {
	return fetch[contracts.LogPage](ctx, c, route(http.MethodGet, "runs", id, "logs").withQuery(logValues(query)))
}

// Usage implements api.Monitor.
func (c *Client) Usage(ctx context.Context, id string) (contracts.Usage, error) {
	return fetch[contracts.Usage](ctx, c, route(http.MethodGet, "runs", id, "usage"))
}

// Timeline implements api.Monitor.
func (c *Client) Timeline(ctx context.Context, id string, query contracts.TimelineQuery) (contracts.Timeline, error) {
	values := map[string]string{"after": query.After, "limit": unlessZero(query.Limit)}
	return fetch[contracts.Timeline](ctx, c, route(http.MethodGet, "runs", id, "timeline").withQuery(values))
}

// Workers implements api.Monitor.
func (c *Client) Workers(ctx context.Context) ([]contracts.Worker, error) {
	return fetch[[]contracts.Worker](ctx, c, route(http.MethodGet, "workers"))
}

// WorkerLogs implements api.Monitor.
func (c *Client) WorkerLogs(ctx context.Context, id string, query contracts.LogQuery) (contracts.LogPage, error) {
	return fetch[contracts.LogPage](ctx, c, route(http.MethodGet, "workers", id, "logs").withQuery(logValues(query)))
}

// Queues implements api.Monitor.
func (c *Client) Queues(ctx context.Context) ([]contracts.Queue, error) {
	return fetch[[]contracts.Queue](ctx, c, route(http.MethodGet, "queues"))
}
