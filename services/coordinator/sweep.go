package coordinator

import (
	"context"
	"errors"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

const (
	// lookEvery is how soon a deadline or a lost notice is noticed.
	lookEvery  = 2 * time.Second
	sweepEvery = 20 * time.Second
	tidyEvery  = time.Hour
)

// sweep does, until ctx ends, all that no message asks for. Each chore has a pace of its own, so that a
// store that hangs holds up no run.
func (c coordinator) sweep(ctx context.Context) {
	var chores conc.WaitGroup
	defer chores.Wait()
	every := func(period time.Duration, name string, chore func(context.Context) error) {
		chores.Go(func() {
			for ticks := time.Tick(period); ctx.Err() == nil; {
				if err := chore(ctx); err != nil && ctx.Err() == nil {
					c.Log.Warn("cannot "+name, "error", err)
				}
				select {
				case <-ticks:
				case <-ctx.Done():
				}
			}
		})
	}
	every(lookEvery, "look at the active runs", (&rounds{coordinator: c}).look)
	every(sweepEvery, "sweep up after runs", func(ctx context.Context) error {
		return errors.Join(c.queueLitter(ctx), c.clearStrayWork(ctx))
	})
	every(tidyEvery, "tidy the object store", func(ctx context.Context) error {
		return errors.Join(c.releaseHeld(ctx), c.clearUnclaimed(ctx))
	})
}

// rounds looks at every active run, so that no lost message stalls one.
type rounds struct {
	coordinator
	swept time.Time
	// orphans are the runs that had no record, or no owner alive, at the last sweep.
	orphans map[string]bool
}

func (r *rounds) look(ctx context.Context) error {
	active, err := r.State.ActiveRuns(ctx)
	if err != nil {
		r.swept = time.Time{} // whatever kept NATS away may have lost tasks too
		return err
	}
	sweeping := time.Since(r.swept) >= sweepEvery
	if sweeping {
		r.swept, err = time.Now(), r.stopOrphans(ctx, active)
	}
	for _, id := range active {
		if ctx.Err() != nil {
			break
		}
		if failure := r.heed(context.WithoutCancel(ctx), contracts.Notice{Run: id, Resend: sweeping}); failure != nil {
			r.swept, err = time.Time{}, failure
		}
	}
	return err
}

// stopOrphans winds up what a killed command left on a shared queue: a run that only its workers could do,
// or the mark of one that it never stored. It takes two sweeps in a row to be sure.
func (r *rounds) stopOrphans(ctx context.Context, active []string) error {
	suspected := r.orphans
	r.orphans = map[string]bool{}
	for _, id := range active {
		run, _, err := r.State.Run(ctx, id)
		switch missing := errors.Is(err, records.ErrNoRun); {
		case err != nil && !missing:
		case !missing && (run.Owner == "" || run.Stopping() || !r.Bus.Gone(ctx, run.Owner)):
		case !suspected[id]:
			r.orphans[id], err = true, nil
		case missing:
			err = r.State.Retire(ctx, id)
		default:
			_, err = r.State.UpdateRun(ctx, id, func(now *contracts.Run) {
				if now.Owner == run.Owner {
					now.Interrupted, now.CancelAsked = true, true
					now.Warnings = append(now.Warnings, "the command that ran it was killed; `millrace runs retry` does it again")
				}
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
