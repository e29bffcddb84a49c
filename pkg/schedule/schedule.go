// Package schedule keeps stored jobs and backfills, and starts their runs when they are due.
//
// Any number of processes may do so at once, and any may die. A run's id is therefore saved in its job's
// or backfill's record, by compare-and-set, before the run is created, and creating it can be repeated.
package schedule

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/run/history"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

const bucket = "millrace_jobs"

// Service stores jobs and backfills, and starts their runs. It is safe for concurrent use.
type Service struct {
	// Now is the clock.
	Now func() time.Time
	// Serverless is set in a command that has no server. Nothing can then wait for another job, and the command
	// does the retries of a run that it triggers.
	Serverless bool

	runs             launch.RunService
	history          *history.Index
	dates            published.Ledger
	jobs             *records.Table[job]
	versions         *records.Table[version]
	backfills        *records.Table[backfill]
	allJobs          *records.Mirror[job]
	runningBackfills *records.Mirror[backfill]
}

var _ interface {
	api.Jobs
	api.Backfills
	api.Listings
	launch.JobStore
} = (*Service)(nil)

// New returns a service that starts its runs through runs. It reads no records until it is used.
func New(runs launch.RunService, index *history.Index) *Service {
	s := &Service{
		Now: func() time.Time { return time.Now().UTC() }, runs: runs, history: index,
		dates:     published.New(runs.State, runs.Data),
		jobs:      records.NewTable[job](runs.Bus, bucket, "job."),
		versions:  records.NewTable[version](runs.Bus, bucket, "version."),
		backfills: records.NewTable[backfill](runs.Bus, bucket, "backfill."),
	}
	s.runs.Queue = s
	s.allJobs = records.NewMirror(s.jobs, job.exists)
	s.runningBackfills = records.NewMirror(s.backfills, func(b backfill) bool { return b.Status == contracts.Running })
	return s
}

// job is a stored job's record. That of a removed job stays, so that no version number is used twice.
type job struct {
	Format  int       `json:"format"`
	Name    string    `json:"name"`
	Created time.Time `json:"created,omitzero"` // zero once removed
	Latest  version   `json:"latest"`
	// FirstName and FormerNames are set once the job has been renamed.
	FirstName   string   `json:"first_name,omitempty"`
	FormerNames []string `json:"former_names,omitempty"`

	Description string              `json:"description,omitempty"`
	Timezone    string              `json:"timezone,omitempty"`
	Schedule    *contracts.Schedule `json:"schedule,omitempty"`

	Active bool `json:"active,omitempty"`
	// Activated is the version for which activating last asked for a run.
	Activated int `json:"activated,omitempty"`
	// Succeeded is the last version whose turn ended in success. It outlasts the record of that run.
	Succeeded int `json:"succeeded,omitempty"`
	// Cursor is a moment up to which all ticks have been queued or passed over. It never goes back.
	Cursor   time.Time    `json:"cursor,omitzero"`
	NextTick time.Time    `json:"next_tick,omitzero"`
	Queue    []queueEntry `json:"queue,omitempty"`
	// Current is the one run, with its retries, that the job has going.
	Current *turn `json:"current,omitempty"`
}

func (j job) exists() bool { return !j.Created.IsZero() }

// version is one save of a job, or the job file of a backfill, which has no number.
type version struct {
	Format int `json:"format"`
	contracts.JobVersion
	Content    contracts.Object   `json:"content"`
	After      []string           `json:"after,omitempty"`
	Retries    int                `json:"retries,omitempty"`
	RetryDelay contracts.Duration `json:"retry_delay,omitempty"`
}

func (s *Service) job(ctx context.Context, name string) (job, error) {
	found, _, err := s.record(ctx, name)
	if err == nil {
		err = s.checkIs(ctx, found, name)
	}
	return found, err
}

// checkIs fails unless a record is that of a job which exists under a name.
func (s *Service) checkIs(ctx context.Context, j job, name string) error {
	switch {
	case !j.exists():
		return s.noJob(ctx, name)
	case j.Name != name:
		return refusal.NotFoundf("the job %s has been renamed to %s", name, j.Name)
	default:
		return nil
	}
}

func (s *Service) noJob(ctx context.Context, name string) error {
	all, _ := s.storedJobs(ctx) // only for the hint
	return refusal.NotFoundf("no stored job is named %q (`millrace job apply` stores one)%s", name, nearest(name, all))
}

func nearest(name string, all map[string]job) string {
	if known := suggest.Nearest(name, slices.Sorted(maps.Keys(all))); known != "" {
		return "; did you mean \"" + known + "\"?"
	}
	return ""
}

// change updates a job that exists.
func (s *Service) change(ctx context.Context, name string, change func(*job) error) (job, error) {
	key, err := s.runs.State.JobKey(ctx, name)
	if err != nil {
		return job{}, err
	}
	return s.jobs.Update(ctx, key, func(j *job) error {
		if err := s.checkIs(ctx, *j, name); err != nil {
			return err
		}
		return change(j)
	})
}
