package launch

import (
	"context"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// A waiter is a command that has yet to tell its user how a run went. It shows that it is alive until it has, because
// the same command beside a live one asks for a second run, and after a killed one it does not.

const (
	// silenceLimit is how long a waiter may be silent before it is taken for killed.
	silenceLimit = 10 * api.WaiterBeat
	waiterPoll   = api.WaiterBeat / 5
)

type waiter struct {
	// ID is the run id that it submitted, and Run is the run that it got.
	ID  string `json:"id"`
	Run string `json:"run"`
}

// heartbeat is there from a waiter's submission until it has reported.
type heartbeat struct {
	Format int       `json:"format"`
	Seen   time.Time `json:"seen"`
}

func (c RunService) heartbeats() *records.Table[heartbeat] {
	return records.LiveTable[heartbeat](c.State, "waiter.")
}

// alone reports whether this command has its data directory to itself, so that any other waiter is dead.
func (c RunService) alone() bool { return c.InCommand && c.Bus.Embedded() }

// RenewWaiter implements api.Runs.
func (c RunService) RenewWaiter(ctx context.Context, id string) error {
	if c.alone() {
		return nil
	}
	_, err := c.heartbeats().Update(ctx, id, func(beat *heartbeat) error {
		if !beat.Seen.IsZero() {
			beat.Seen = time.Now().UTC()
		}
		return nil
	})
	return err
}

// EndWaiter implements api.Runs.
func (c RunService) EndWaiter(ctx context.Context, id string) error {
	if !jobfile.IsName(id) { // Erase takes a pattern.
		return refusal.Invalidf("%q is not a run's id", id)
	}
	return c.heartbeats().Erase(ctx, id)
}

// replaceWaiter puts one waiter in the place of another, and reports whether that was still there. Either may be zero.
func (c RunService) replaceWaiter(ctx context.Context, key string, old, next waiter) (replaced bool, err error) {
	if next.ID != "" {
		_, err = c.heartbeats().Update(ctx, next.ID, func(beat *heartbeat) error {
			*beat = heartbeat{Format: contracts.Format, Seen: time.Now().UTC()}
			return nil
		})
	}
	if err != nil {
		return false, err
	}
	err = c.updateRequest(ctx, key, func(asked *request) {
		replaced = old.ID == "" || slices.Contains(asked.Waiters, old)
		asked.Waiters = slices.DeleteFunc(asked.Waiters, func(w waiter) bool { return w == old || w == next })
		if replaced && next.ID != "" {
			asked.Waiters = append(asked.Waiters, next)
		}
	})
	if err == nil && old.ID != "" {
		err = c.EndWaiter(ctx, old.ID)
	}
	return replaced, err
}

// killedAmong watches waiters until each has shown a sign of life or has been silent for too long, and returns the
// latter. It takes those that have reported out of the record.
func (c RunService) killedAmong(ctx context.Context, key string, waiters []waiter) (killed []waiter, err error) {
	firstSeen := map[waiter]time.Time{}
	var reported []waiter
	for began := time.Now(); len(waiters) > 0; {
		var silent []waiter
		for _, w := range waiters {
			beat, _, err := c.heartbeats().Get(ctx, w.ID)
			first, watched := firstSeen[w]
			switch {
			case err != nil:
				return nil, err
			case beat.Seen.IsZero():
				reported = append(reported, w)
			case watched && !beat.Seen.Equal(first):
			case c.alone() || max(time.Since(beat.Seen), time.Since(began)) > silenceLimit:
				killed = append(killed, w)
			default:
				firstSeen[w] = beat.Seen
				silent = append(silent, w)
			}
		}
		waiters = silent
		if len(waiters) > 0 {
			time.Sleep(waiterPoll)
		}
	}
	if len(reported) == 0 {
		return killed, nil
	}
	return killed, c.updateRequest(ctx, key, func(asked *request) {
		asked.Waiters = slices.DeleteFunc(asked.Waiters, func(w waiter) bool { return slices.Contains(reported, w) })
	})
}
