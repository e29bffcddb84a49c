// Package cursor keeps the positions of a job's incremental reads.
//
// One run at a time holds a job's cursors. It takes them before it reads, and a cursor moves only by what
// that run's final record says was published. The next run to want them settles that record first, so no
// crash can come between publishing and moving.
package cursor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// maxWaiting is how many runs are woken when the cursors are free. The coordinator's sweep finds any others.
const maxWaiting = 32

// Cursors is safe for concurrent use.
type Cursors struct {
	jobs *records.Table[record]
	runs *records.State
	data *artifacts.Data
}

// New returns the cursors of all jobs. It reads nothing until they are used.
func New(store *records.State, data *artifacts.Data) Cursors {
	return Cursors{jobs: records.KeptTable[record](store, "cursor."), runs: store, data: data}
}

// Refusal is why a run must not read from where the cursors stand.
type Refusal struct {
	Step string
	error
}

// Needed reports whether a run has incremental reads, or a copy step that may add some.
func Needed(run *contracts.Run) bool {
	return slices.ContainsFunc(run.Steps, func(step contracts.StepState) bool {
		return step.Increment != nil || step.Kind == contracts.CopyStep
	})
}

// Take notes in a run where its reads begin, or else returns the run that it must wait for. It may be repeated.
func (c Cursors) Take(ctx context.Context, run *contracts.Run) (holder string, err error) {
	for {
		current, err := c.jobs.Update(ctx, run.JobKey(), func(r *record) error {
			r.Format = contracts.Format
			r.Holder = cmp.Or(r.Holder, run.ID)
			if r.Holder != run.ID && len(r.Waiting) < maxWaiting && !slices.Contains(r.Waiting, run.ID) {
				r.Waiting = append(r.Waiting, run.ID)
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		if current.Holder == run.ID {
			return "", current.begin(run)
		}
		other, _, err := c.runs.Run(ctx, current.Holder)
		if errors.Is(err, records.ErrNoRun) { // The holder's record has expired, and it never freed the cursors.
			other = contracts.Run{ID: current.Holder, Job: run.Job, FirstName: run.FirstName}
			err = nil
		}
		if err != nil || other.Status == contracts.Running {
			return other.ID, err
		}
		if _, err := c.Settle(ctx, &other); err != nil {
			return "", err
		}
	}
}

// Settle moves the cursors by a run that has ended, frees them, and returns the runs that wait. It may be repeated.
func (c Cursors) Settle(ctx context.Context, run *contracts.Run) (waiting []string, err error) {
	var unused []string
	_, err = c.jobs.Update(ctx, run.JobKey(), func(r *record) error {
		unused, waiting = nil, nil // Update calls this again after a conflict.
		if r.Holder == run.ID {
			unused = r.end(run)
			waiting = r.Waiting
			r.Holder, r.Waiting = "", nil
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, id := range unused {
		_ = c.data.Objects.Own.DeleteFolder(ctx, id) // A folder that is left behind only takes up space.
	}
	return waiting, nil
}

// List returns a job's cursors as they stand after every run that has ended.
func (c Cursors) List(ctx context.Context, job string) ([]contracts.Cursor, error) {
	key, err := c.runs.JobKey(ctx, job)
	if err != nil {
		return nil, err
	}
	current, _, err := c.jobs.Get(ctx, key)
	if err == nil && current.Holder != "" {
		if holder, _, err := c.runs.Run(ctx, current.Holder); err == nil && holder.Status != contracts.Running {
			current.end(&holder)
		}
	}
	cursors := make([]contracts.Cursor, len(current.Cursors))
	for i, e := range current.Cursors {
		cursors[i] = contracts.Cursor{
			Step:       e.Step,
			Source:     e.Source,
			Targets:    e.Targets,
			Run:        e.Run,
			Moved:      e.Moved,
			Unfinished: e.Unfinished,
		}
		if e.Position != nil {
			cursors[i].Value = e.Position.High
			cursors[i].Files = e.Position.Files
		}
	}
	return cursors, err
}
