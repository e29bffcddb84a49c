package records

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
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
func (s *State) Run(ctx context.Context, id string) (contracts.Run, Revision, error) {
	var outdated Revision
	for !strings.Contains(id, ".") { // a key with a dot belongs to another kind of record
		stored, revision, err := getBytes(ctx, s.runs, id)
		if err != nil {
			return contracts.Run{}, 0, err
		}
		if revision == 0 {
			break
		}
		run, err := s.decodeRun(ctx, stored)
		if !errors.Is(err, errBaseGone) || revision == outdated {
			return run, revision, err
		}
		outdated = revision
	}
	return contracts.Run{}, 0, fmt.Errorf("%w: %q; `millrace runs ls` lists them", ErrNoRun, id)
}

// RunChanges visits the runs that were saved after the mark, and moves the mark past them.
func (s *State) RunChanges(ctx context.Context, mark *bus.Mark, visit func(contracts.Run)) error {
	return changes(ctx, s.runs, "*", mark, func(id string, stored []byte) error {
		run, err := s.decodeRun(ctx, stored)
		if errors.Is(err, errBaseGone) {
			run, _, err = s.Run(ctx, id)
		}
		if err == nil {
			visit(run)
		}
		return err
	})
}

// RunIDs lists all runs, in order.
func (s *State) RunIDs(ctx context.Context) ([]string, error) {
	return KeptTable[contracts.Run](s, "").Keys(ctx, "*")
}

// EraseRun removes the record of a run that has been retired.
func (s *State) EraseRun(ctx context.Context, id string) error {
	return retryable.Mark(s.runs.Erase(ctx, id))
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
	if run.Status == contracts.Running && len(run.Stages) > maxPatched {
		return s.savePatched(ctx, run, expected)
	}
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
