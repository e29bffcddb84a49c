package api

import (
	"context"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// Jobs keeps job files with their versions, and starts their runs.
type Jobs interface {
	// SaveJob takes over the uploaded files. A new version leaves the job active or not, as it was.
	SaveJob(ctx context.Context, name string, save contracts.JobSave) (contracts.JobSaved, error)
	Job(ctx context.Context, name string) (contracts.JobDetail, error)
	// JobVersions returns the newest first.
	JobVersions(ctx context.Context, name string) ([]contracts.JobVersion, error)
	JobVersion(ctx context.Context, name string, version int) (contracts.JobVersionDetail, error)
	// RemoveJob deletes a job's versions and files. Its runs and its published dates stay on record.
	RemoveJob(ctx context.Context, name string) error
	// ActivateJob arms a job's schedule from now on, or asks for a run of a job that has none.
	ActivateJob(ctx context.Context, name string) (contracts.JobStarted, error)
	// DeactivateJob disarms the schedule and drops what waits. A run that has started goes on.
	DeactivateJob(ctx context.Context, name string) (contracts.StoredJob, error)
	// TriggerJob asks for a run, whether or not the job is active.
	TriggerJob(ctx context.Context, name string, trigger contracts.JobTrigger) (contracts.JobStarted, error)
}

// JobUpkeep is what only the console asks about stored jobs.
type JobUpkeep interface {
	// Uses lists the steps that use a file, a connection or a secret, by job.
	Uses(ctx context.Context, query contracts.UseQuery) ([]contracts.Use, error)
	// SkipTicks takes the ticks of a QueuedRun, which is known by when it was due, out of a job's queue.
	SkipTicks(ctx context.Context, name string, due time.Time) error
}

// Backfills runs jobs for ranges of dates. No call waits for the runs.
type Backfills interface {
	BackfillJob(ctx context.Context, name string, dates contracts.BackfillRange) (contracts.Backfill, error)
	BackfillFile(ctx context.Context, file contracts.FileBackfill) (contracts.Backfill, error)
	Backfill(ctx context.Context, id string) (contracts.Backfill, error)
	// ListBackfills returns those of a job, the newest first.
	ListBackfills(ctx context.Context, job string) ([]contracts.Backfill, error)
	// CancelBackfill starts no more dates, and cancels those that run.
	CancelBackfill(ctx context.Context, id string) (contracts.Backfill, error)
}

// Listings searches the runs and the stored jobs. An answer holds every change made before the call.
type Listings interface {
	ListRuns(ctx context.Context, query contracts.RunQuery) (contracts.RunPage, error)
	ListJobs(ctx context.Context, query contracts.JobQuery) (contracts.JobPage, error)
	Overview(ctx context.Context, query contracts.OverviewQuery) (contracts.Overview, error)
}
