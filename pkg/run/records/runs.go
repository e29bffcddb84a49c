package records

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// CreateRun stores a new run, or fails with ErrConflict if its id is taken.
// It is listed as active first, so that no crash can hide it from the sweep.
func (s *State) CreateRun(ctx context.Context, run contracts.Run) error {
	if err := s.mark(ctx, activePrefix+run.ID); err != nil {
		return err
	}
	return s.SaveRun(ctx, run, 0)
}

// Run returns a run's record, or fails with ErrNoRun.
func (s *State) Run(ctx context.Context, id string) (run contracts.Run, revision Revision, err error) {
	if !strings.Contains(id, ".") { // a key with a dot belongs to another kind of record
		run, revision, err = get[contracts.Run](ctx, s.runs, id)
	}
	if err == nil && revision == 0 {
		err = fmt.Errorf("%w: %q; `millrace runs ls` lists them", ErrNoRun, id)
	}
	return run, revision, err
}

// LastRetry follows a run's line of retries to its end, or to the run named until.
func (s *State) LastRetry(ctx context.Context, id, until string) (contracts.Run, Revision, error) {
	run, revision, err := s.Run(ctx, id)
	for err == nil && run.RetriedBy != "" && run.ID != until {
		next, nextRevision, err := s.Run(ctx, run.RetriedBy)
		if errors.Is(err, ErrNoRun) { // it is yet to be created
			break
		}
		if err != nil {
			return run, revision, err
		}
		run, revision = next, nextRevision
	}
	return run, revision, err
}

// SaveRun replaces a run's record, or fails with ErrConflict if it is no longer at the revision expected.
func (s *State) SaveRun(ctx context.Context, run contracts.Run, expected Revision) error {
	run.Format = contracts.Format
	_, err := put(ctx, s.runs, run.ID, run, expected)
	return err
}

// UpdateRun changes a run that has not ended, calling change again if another process gets in between.
func (s *State) UpdateRun(ctx context.Context, id string, change func(*contracts.Run)) (contracts.Run, error) {
	for {
		run, revision, err := s.Run(ctx, id)
		if err != nil || run.Status != contracts.Running {
			return run, err
		}
		change(&run)
		if err := s.SaveRun(ctx, run, revision); !errors.Is(err, ErrConflict) {
			return run, err
		}
	}
}
