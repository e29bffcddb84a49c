package node

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// leftoverWait bounds how long a command is held up by a run whose target is down.
const leftoverWait = 10 * time.Second

// reclaim returns the runs that the data directory's last holder left unfinished, and lets them go on. That
// process is known to be dead, so its leases end at once.
func (n *Node) reclaim(ctx context.Context) ([]string, error) { return n.takeOver(ctx, false) }

// takeOver is reclaim that can pause the runs instead, as a command that was asked for other work does.
func (n *Node) takeOver(ctx context.Context, pause bool) (left []string, err error) {
	if !n.settings.Embedded() {
		return nil, nil
	}
	active, err := n.env.State.ActiveRuns(ctx)
	for _, id := range active {
		run, revision, err := n.env.State.Run(ctx, id)
		if errors.Is(err, records.ErrNoRun) { // it was killed while submitting
			err = n.env.State.Retire(ctx, id)
		} else if err == nil && run.Status == contracts.Running {
			left = append(left, id)
			if err = n.freeTasks(ctx, &run, pause); err == nil && (!pause || !run.Paused) {
				run.Interrupted, run.Paused = true, pause
				err = n.env.State.SaveRun(ctx, run, revision)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return left, err
}

func (n *Node) freeTasks(ctx context.Context, run *contracts.Run, pause bool) error {
	for _, task := range run.InFlight() {
		record, revision, err := n.env.State.Task(ctx, task)
		if stage := &run.Stages[task.Stage]; err == nil && pause && stage.Kind == contracts.Seal {
			// Other runs may change the table meanwhile, so it is locked and sealed anew.
			stage.Next, stage.InFlight = 0, nil
			err = n.env.State.ForgetTask(ctx, task)
		} else if err == nil && record.Attended(time.Now()) {
			record.LeaseUntil = time.Now()
			_, err = n.env.State.SaveTask(ctx, task, record, revision)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// windsUp reports whether a run that was left behind has a publish to finish, or is cleaning up.
func windsUp(run *contracts.Run) bool {
	unstoppable := func(task contracts.Task) bool { return run.Stages[task.Stage].Kind.Unstoppable() }
	return run.Status == contracts.Running && (run.Stopping() || slices.ContainsFunc(run.InFlight(), unstoppable))
}

// awaitRuns gives the runs that were left behind time to wind up: now, and again before Close, as the
// command may cancel one. It then says what became of those that the command was not about.
func (n *Node) awaitRuns(ctx context.Context, ids []string) error {
	ctx = context.WithoutCancel(ctx)
	runs, err := n.windUp(ctx, ids)
	for _, run := range runs {
		if run.Status != contracts.Running || slices.ContainsFunc(run.Steps, func(step contracts.StepState) bool { return step.Outcome != nil }) {
			n.env.Log.Warn("an earlier run was interrupted; `millrace runs show` tells what it has published", "run", run.ID, "job", run.Job, "status", run.Status)
		}
	}
	if slices.ContainsFunc(runs, func(run contracts.Run) bool { return windsUp(&run) }) { // its target is down
		return err
	}
	n.onClose(func() {
		runs, _ := n.windUp(ctx, ids) // the next command tries again
		for _, run := range runs {
			if run.Paused {
				n.env.Log.Warn("an earlier run was interrupted; `millrace runs retry` carries it on, and `millrace runs cancel` ends it", "run", run.ID, "job", run.Job)
			}
		}
	})
	return err
}

func (n *Node) windUp(ctx context.Context, ids []string) (runs []contracts.Run, err error) {
	deadline := time.Now().Add(leftoverWait)
	for _, id := range ids {
		run, _, err := n.env.State.Run(ctx, id)
		for err == nil && windsUp(&run) && time.Now().Before(deadline) {
			time.Sleep(lockPoll)
			run, _, err = n.env.State.Run(ctx, id)
		}
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}
