package schedule

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/launch"
)

var _ launch.Queue = (*Service)(nil)

// Queued implements control.Queue.
func (s *Service) Queued(ctx context.Context, id string) (run contracts.Run, found bool, err error) {
	all, err := s.allJobs.All(ctx)
	if id == "" { // as that of a queued tick is
		return run, false, err
	}
	for _, j := range all {
		if t := j.Current; t != nil && t.Run == id {
			return j.standIn(id, t.order, t.Due, cmp.Or(t.Waits, "it is about to")), true, nil
		}
		if at := j.placeOf(id); at >= 0 {
			return j.standIn(id, j.Queue[at].order, j.Queue[at].Asked, j.waits(at)), true, nil
		}
	}
	return run, false, err
}

// placeOf is where in the queue a user's run waits, or -1.
func (j *job) placeOf(id string) int {
	return slices.IndexFunc(j.Queue, func(d due) bool { return d.Run == id })
}

func (j *job) standIn(id string, asked order, since time.Time, waits string) contracts.Run {
	return contracts.Run{
		Format: contracts.Format, ID: id, Job: j.Name, Version: j.Latest.Version, Status: contracts.Running, Started: since,
		RunDate: asked.RunDate, Trigger: asked.Trigger, Warnings: []string{"the run has not begun: " + waits},
		Steps: []contracts.StepState{}, Stages: []contracts.Stage{},
	}
}

// Withdraw implements control.Queue.
func (s *Service) Withdraw(ctx context.Context, name, id string) error {
	_, err := s.change(ctx, name, func(j *job) error {
		if at := j.placeOf(id); at >= 0 {
			j.take(at)
		}
		return nil
	})
	return err
}
