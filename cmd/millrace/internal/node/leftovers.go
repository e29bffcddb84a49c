package node

import (
	"context"
	"errors"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/state"
)

// leftoverWait bounds how long a command is held up by a run whose target is down.
const leftoverWait = 10 * time.Second

// reclaim returns the runs that the data directory's last holder left unfinished. That process is known
// to be dead, so its tasks are freed at once.
func (n *Node) reclaim(ctx context.Context) (left []string, err error) {
	if !n.settings.Embedded() {
		return nil, nil
	}
	active, err := n.env.State.ActiveRuns(ctx)
	if err != nil || len(active) == 0 {
		return nil, err
	}
	for _, id := range active {
		run, _, err := n.env.State.Run(ctx, id)
		if errors.Is(err, state.ErrNoRun) { // it was killed while submitting
			err = n.env.State.Retire(ctx, id)
		} else if err == nil && run.Status == contracts.Running {
			left, err = append(left, id), n.freeTasks(ctx, &run)
		}
		if err != nil {
			return nil, err
		}
	}
	return left, n.env.Bus.Redeliver(ctx)
}

func (n *Node) freeTasks(ctx context.Context, run *contracts.Run) error {
	for _, task := range run.InFlight() {
		record, revision, err := n.env.State.Task(ctx, task)
		if err == nil && record.Attended(time.Now()) {
			record.LeaseUntil = time.Time{}
			_, err = n.env.State.SaveTask(ctx, task, record, revision)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stopRuns cancels runs, which finishes a publish that has begun and removes all other staging.
func (n *Node) stopRuns(ctx context.Context, ids []string) error {
	for _, id := range ids {
		_, err := n.env.State.UpdateRun(ctx, id, func(run *contracts.Run) {
			if !run.Stopping() {
				run.CancelAsked, run.Warnings = true, append(run.Warnings, "its process was killed, and a later command wound it up")
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) awaitRuns(ctx context.Context, ids []string) error {
	deadline := time.Now().Add(leftoverWait)
	for _, id := range ids {
		run, _, err := n.env.State.Run(ctx, id)
		for err == nil && run.Status == contracts.Running && time.Now().Before(deadline) {
			time.Sleep(lockPoll)
			run, _, err = n.env.State.Run(ctx, id)
		}
		if err != nil {
			return err
		}
		published := 0
		for _, step := range run.Steps {
			if step.Outcome != nil {
				published++
			}
		}
		n.env.Log.Warn("an earlier run was interrupted; `millrace runs show` has its summary", "run", id, "job", run.Job, "status", run.Status, "published_writes", published)
	}
	return nil
}
