package schedule

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/run/launch"
)

var _ launch.Queue = (*Service)(nil)

// Queued implements launch.Queue.
func (s *Service) Queued(ctx context.Context, id string) (run contracts.Run, found bool, err error) {
	all, err := s.storedJobs(ctx)
	if id == "" { // a queued tick may have no id, and must not be matched
		return run, false, err
	}
	for _, j := range all {
		if t := j.Current; t != nil && t.Run == id {
			return j.placeholderRun(id, t.order, t.Due, cmp.Or(t.Waits, "it is about to")), true, nil
		}
		if at := j.queuePosition(id); at >= 0 {
			return j.placeholderRun(id, j.Queue[at].order, j.Queue[at].since(), j.waits(at)), true, nil
		}
	}
	return run, false, err
}

// queuePosition is where in the queue a run waits, or -1.
func (j *job) queuePosition(id string) int {
	return slices.IndexFunc(j.Queue, func(d queueEntry) bool { return d.id(j.Name) == id })
}

func (j *job) placeholderRun(id string, asked order, since time.Time, waits string) contracts.Run {
	return contracts.Run{
		Format: contracts.Format, ID: id, Job: j.Name, Version: j.Latest.Version, Status: contracts.Running,
		Started: since,
		RunDate: asked.RunDate, Trigger: asked.Trigger, Warnings: []string{"the run has not begun: " + waits},
		Steps: []contracts.StepState{}, Stages: []contracts.Stage{},
	}
}

// Withdraw implements launch.Queue.
func (s *Service) Withdraw(ctx context.Context, name, id string) error {
	_, err := s.change(ctx, name, func(j *job) error {
		if at := j.queuePosition(id); at >= 0 {
			j.take(at)
		}
		return nil
	})
	return err
}

// SkipTicks implements api.JobUpkeep.
func (s *Service) SkipTicks(ctx context.Context, name string, due time.Time) error {
	_, err := s.change(ctx, name, func(j *job) error {
		at := slices.IndexFunc(j.Queue, func(entry queueEntry) bool { return entry.Run == "" && entry.since().Equal(due) })
		if at < 0 {
			return refusal.NotFoundf("no tick of %s that was due then is waiting; it may have started", name)
		}
		j.Queue = slices.Delete(j.Queue, at, at+1)
		return nil
	})
	return err
}
