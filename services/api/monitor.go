package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

func addMonitor(routes huma.API, monitor api.Monitor) {
	type logs struct {
		ID string `path:"id"`
		contracts.LogQuery
	}
	type timeline struct {
		ID string `path:"id"`
		contracts.TimelineQuery
	}
	route(routes, http.MethodGet, "/runs/{id}/logs", "Read run logs",
		func(ctx context.Context, in *logs) (contracts.LogPage, error) {
			return monitor.RunLogs(ctx, in.ID, in.LogQuery)
		})
	route(routes, http.MethodGet, "/runs/{id}/usage", "Get run usage",
		func(ctx context.Context, in *byID) (contracts.Usage, error) {
			return monitor.Usage(ctx, in.ID)
		})
	route(routes, http.MethodGet, "/runs/{id}/timeline", "Get a run timeline",
		func(ctx context.Context, in *timeline) (contracts.Timeline, error) {
			return monitor.Timeline(ctx, in.ID, in.TimelineQuery)
		})
	route(routes, http.MethodGet, "/workers", "List workers",
		func(ctx context.Context, _ *struct{}) ([]contracts.Worker, error) {
			return monitor.Workers(ctx)
		})
	route(routes, http.MethodGet, "/workers/{id}/logs", "Read worker logs",
		func(ctx context.Context, in *logs) (contracts.LogPage, error) {
			return monitor.WorkerLogs(ctx, in.ID, in.LogQuery)
		})
	route(routes, http.MethodGet, "/queues", "List queues",
		func(ctx context.Context, _ *struct{}) ([]contracts.Queue, error) {
			return monitor.Queues(ctx)
		})
}
