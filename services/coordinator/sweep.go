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
	// reconcileEvery is how soon a run is advanced after its deadline or a lost notice.
	reconcileEvery = 2 * time.Second
	sweepEvery     = 20 * time.Second
	cleanUpEvery   = time.Hour
)

// sweep does, until ctx ends, the work that no message asks for. Each job runs in its own loop, so that a
// store that hangs holds up no run.
func (c coordinator) sweep(ctx context.Context) {
	var loops conc.WaitGroup
	defer loops.Wait()
	every := func(period time.Duration, name string, job func(context.Context) error) {
		loops.Go(func() {
			for ticks := time.Tick(period); ctx.Err() == nil; {
				if err := job(ctx); err != nil && ctx.Err() == nil {
					c.Log.Warn("cannot "+name, "error", err)
				}
				select {
				case <-ticks:
				case <-ctx.Done():
				}
			}
		})
	}
	every(reconcileEvery, "look at the active runs", (&runSweeper{coordinator: c}).reconcileAll)
	every(sweepEvery, "sweep up after runs", func(ctx context.Context) error {
		return errors.Join(c.queueDiscards(ctx), c.clearStrayWork(ctx))
	})
	every(cleanUpEvery, "tidy the object store", func(ctx context.Context) error {
		return errors.Join(c.releaseHeld(ctx), c.clearUnclaimed(ctx))
	})
}

// runSweeper reconciles every active run, so that no lost message stalls one.
type runSweeper struct {
	coordinator
	swept time.Time
	// orphans are the runs that had no record, or no owner alive, at the last sweep.
	orphans map[string]bool
}

func (r *runSweeper) reconcileAll(ctx context.Context) error {
	active, err := r.State.ActiveRuns(ctx)
	if err != nil {
		r.swept = time.Time{} // The outage may have lost queued tasks too, so resend them next time.
		return err
	}
	sweeping := time.Since(r.swept) >= sweepEvery
	if sweeping {
		r.swept = time.Now()
		err = r.stopOrphans(ctx, active)
	}
	for _, id := range active {
		if ctx.Err() != nil {
			break
		}
		notice := contracts.Notice{Run: id, Resend: sweeping}
		if failure := r.handleNotice(context.WithoutCancel(ctx), notice); failure != nil {
			r.swept = time.Time{}
			err = failure
		}
	}
	return err
}

// stopOrphans cleans up after a command that was killed on a shared queue. It cancels a run that only that
// command's workers could do, and retires a run that was marked active but never stored. A run must look
// orphaned in two sweeps in a row.
func (r *runSweeper) stopOrphans(ctx context.Context, active []string) error {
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
					now.Warnings = append(now.Warnings,
						"the command that ran it was killed; `millrace runs retry` does it again")
				}
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
