package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

// jobRequest is a call on a stored job that has a body.
type jobRequest[T any] struct {
	Name string `path:"name"`
	Body T
}

func addJobs(routes huma.API, jobs api.Jobs) {
	type version struct {
		Name    string `path:"name"`
		Version int    `path:"version"`
	}
	route(routes, http.MethodPut, "/jobs/{name}", "Save a job",
		func(ctx context.Context, in *jobRequest[contracts.JobSave]) (contracts.JobSaved, error) {
			return jobs.SaveJob(ctx, in.Name, in.Body)
		})
	route(routes, http.MethodGet, "/jobs/{name}", "Get a job",
		func(ctx context.Context, in *byName) (contracts.JobDetail, error) {
			return jobs.Job(ctx, in.Name)
		})
	deleteRoute(routes, "/jobs/{name}", "Remove a job", func(ctx context.Context, in *byName) error {
		return jobs.RemoveJob(ctx, in.Name)
	})
	route(routes, http.MethodGet, "/jobs/{name}/versions", "List job versions",
		func(ctx context.Context, in *byName) ([]contracts.JobVersion, error) {
			return jobs.JobVersions(ctx, in.Name)
		})
	route(routes, http.MethodGet, "/jobs/{name}/versions/{version}", "Get a job version",
		func(ctx context.Context, in *version) (contracts.JobVersionDetail, error) {
			return jobs.JobVersion(ctx, in.Name, in.Version)
		})
	route(routes, http.MethodPost, "/jobs/{name}/activate", "Activate a job",
		func(ctx context.Context, in *byName) (contracts.JobStarted, error) {
			return jobs.ActivateJob(ctx, in.Name)
		})
	route(routes, http.MethodPost, "/jobs/{name}/deactivate", "Deactivate a job",
		func(ctx context.Context, in *byName) (contracts.StoredJob, error) {
			return jobs.DeactivateJob(ctx, in.Name)
		})
	route(routes, http.MethodPost, "/jobs/{name}/trigger", "Trigger a job",
		func(ctx context.Context, in *jobRequest[*contracts.JobTrigger]) (contracts.JobStarted, error) {
			if in.Body == nil {
				in.Body = new(contracts.JobTrigger)
			}
			return jobs.TriggerJob(ctx, in.Name, *in.Body)
		})
}

func addJobUpkeep(routes huma.API, jobs api.JobUpkeep) {
	type ticks struct {
		Name string    `path:"name"`
		Due  time.Time `path:"due"`
	}
	route(routes, http.MethodGet, "/uses", "List the uses of a file or connection or secret",
		func(ctx context.Context, in *contracts.UseQuery) ([]contracts.Use, error) {
			return jobs.Uses(ctx, *in)
		})
	deleteRoute(routes, "/jobs/{name}/ticks/{due}", "Skip queued ticks", func(ctx context.Context, in *ticks) error {
		return jobs.SkipTicks(ctx, in.Name, in.Due)
	})
}

func addBackfills(routes huma.API, backfills api.Backfills) {
	route(routes, http.MethodPost, "/jobs/{name}/backfill", "Backfill a job",
		func(ctx context.Context, in *jobRequest[contracts.BackfillRange]) (contracts.Backfill, error) {
			return backfills.BackfillJob(ctx, in.Name, in.Body)
		})
	route(routes, http.MethodGet, "/jobs/{name}/backfills", "List backfills",
		func(ctx context.Context, in *byName) ([]contracts.Backfill, error) {
			return backfills.ListBackfills(ctx, in.Name)
		})
	route(routes, http.MethodPost, "/backfills", "Backfill a job file",
		func(ctx context.Context, in *struct{ Body contracts.FileBackfill }) (contracts.Backfill, error) {
			return backfills.BackfillFile(ctx, in.Body)
		})
	route(routes, http.MethodGet, "/backfills/{id}", "Get a backfill",
		func(ctx context.Context, in *byID) (contracts.Backfill, error) {
			return backfills.Backfill(ctx, in.ID)
		})
	route(routes, http.MethodPost, "/backfills/{id}/cancel", "Cancel a backfill",
		func(ctx context.Context, in *byID) (contracts.Backfill, error) {
			return backfills.CancelBackfill(ctx, in.ID)
		})
}

func addListings(routes huma.API, listings api.Listings) {
	route(routes, http.MethodGet, "/runs", "List runs",
		func(ctx context.Context, in *contracts.RunQuery) (contracts.RunPage, error) {
			return listings.ListRuns(ctx, *in)
		})
	route(routes, http.MethodGet, "/jobs", "List jobs",
		func(ctx context.Context, in *contracts.JobQuery) (contracts.JobPage, error) {
			return listings.ListJobs(ctx, *in)
		})
	route(routes, http.MethodGet, "/overview", "Get the overview",
		func(ctx context.Context, in *contracts.OverviewQuery) (contracts.Overview, error) {
			return listings.Overview(ctx, *in)
		})
}
