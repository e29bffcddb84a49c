package records

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Marks are keys without a value: they list the runs that still have something to be cleared away.
const (
	activePrefix  = "active."
	heldPrefix    = "held."
	discardPrefix = "litter." // as it is spelled in stored keys
)

func (s *State) mark(ctx context.Context, key string) error {
	if _, err := s.live.Put(ctx, key, nil); err != nil {
		return retryable.Outage(fmt.Errorf("write to NATS: %w", err))
	}
	return nil
}

// markedAt returns the revision of a mark, or 0.
func (s *State) markedAt(ctx context.Context, key string) (Revision, error) {
	entry, err := s.live.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, retryable.Outage(fmt.Errorf("read %s from NATS: %w", key, err))
	}
	return entry.Revision(), nil
}

func (s *State) marked(ctx context.Context, prefix string) ([]string, error) {
	keys, err := s.live.Matching(ctx, prefix+">")
	for i, key := range keys {
		keys[i] = strings.TrimPrefix(key, prefix)
	}
	return keys, err
}

// ActiveRuns lists the runs that have not been retired.
func (s *State) ActiveRuns(ctx context.Context) ([]string, error) { return s.marked(ctx, activePrefix) }

// IsActive reports whether a run is yet to be retired.
func (s *State) IsActive(ctx context.Context, id string) (bool, error) {
	revision, err := s.markedAt(ctx, activePrefix+id)
	return revision != 0, err
}

// ForgetTasks erases the task records of a run that has ended.
func (s *State) ForgetTasks(ctx context.Context, id string) error {
	return s.live.Erase(ctx, taskPrefix+id+".>")
}

// ForgetTask erases one task's record, so that it is done anew. No worker may be running.
func (s *State) ForgetTask(ctx context.Context, task contracts.Task) error {
	return s.live.Erase(ctx, taskPrefix+task.Key())
}

// Retire forgets the tasks of a run that has ended, and takes it off the active ones.
func (s *State) Retire(ctx context.Context, id string) error {
	if err := s.ForgetTasks(ctx, id); err != nil {
		return err
	}
	if err := s.runs.Erase(ctx, basePrefix+id+".>"); err != nil { // A run that has ended is stored whole.
		return err
	}
	return s.live.Erase(ctx, activePrefix+id)
}

// Hold notes that a run that has ended keeps uploads or chunks for a retry.
func (s *State) Hold(ctx context.Context, id string) error { return s.mark(ctx, heldPrefix+id) }

// Holds reports whether a run keeps something for a retry.
func (s *State) Holds(ctx context.Context, id string) (bool, error) {
	revision, err := s.markedAt(ctx, heldPrefix+id)
	return revision != 0, err
}

// HeldRuns lists the runs that keep something for a retry.
func (s *State) HeldRuns(ctx context.Context) ([]string, error) { return s.marked(ctx, heldPrefix) }

// Release undoes Hold.
func (s *State) Release(ctx context.Context, id string) error {
	return s.live.Erase(ctx, heldPrefix+id)
}

func discardKey(run string, stage int) string { return discardPrefix + run + "." + strconv.Itoa(stage) }

// RequestDiscard asks for a write step's discard to be done once more, after its run has ended.
func (s *State) RequestDiscard(ctx context.Context, run *contracts.Run, step int) error {
	return s.mark(ctx, discardKey(run.ID, run.StageOf(step, contracts.Discard)))
}

// RequestedDiscards lists the discards that have been asked for.
func (s *State) RequestedDiscards(ctx context.Context) (tasks []contracts.Task, err error) {
	keys, err := s.marked(ctx, discardPrefix)
	for _, key := range keys {
		run, number, _ := strings.Cut(key, ".")
		stage, _ := strconv.Atoi(number)
		revision, err := s.markedAt(ctx, discardPrefix+key)
		if err != nil {
			return nil, err
		}
		if revision != 0 {
			tasks = append(tasks, contracts.Task{Run: run, Stage: stage, DiscardRequest: revision})
		}
	}
	return tasks, err
}

// ClearDiscardRequest removes the request that a task from RequestedDiscards stands for, but not a later one.
func (s *State) ClearDiscardRequest(ctx context.Context, task contracts.Task) error {
	return s.live.EraseUpTo(ctx, discardKey(task.Run, task.Stage), task.DiscardRequest)
}
