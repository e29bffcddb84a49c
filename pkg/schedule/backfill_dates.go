package schedule

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// AdvanceBackfill takes a backfill as far as it can go now. The scheduler calls it, or else the command.
func (s *Service) AdvanceBackfill(ctx context.Context, id string) (_ contracts.Backfill, err error) {
	var b backfill
	for taken := true; taken && err == nil; {
		b, err = s.backfills.Update(ctx, id, func(b *backfill) (err error) {
			taken = false
			if b.ID == "" {
				return noBackfill(id)
			}
			if b.Status != contracts.Running {
				return nil
			}
			if err = s.followDates(ctx, b); err == nil {
				taken, err = s.takeDates(ctx, b)
			}
			if err == nil {
				err = s.failWaitingDates(ctx, b)
			}
			b.Status = b.verdict()
			if b.Status != contracts.Running {
				b.Finished = s.Now()
			}
			return err
		})
	}
	return b.Backfill, err
}

func (s *Service) followDates(ctx context.Context, b *backfill) error {
	for i := range b.Dates {
		date := &b.Dates[i]
		t, going := b.Turns[date.Date]
		if !going {
			continue
		}
		t.Params = b.Params
		follow := s.follow
		if b.Stopping {
			follow = s.stop
		}
		now, err := follow(ctx, b.Job, t)
		if err != nil {
			return err
		}
		date.Status = now.status
		date.Run = now.run
		date.Note = now.note
		if now.status == contracts.Running {
			continue
		}
		delete(b.Turns, date.Date)
		if t.Resumed && !loaded(*date) && !b.Stopping {
			*date = contracts.BackfillDate{Date: date.Date, Status: contracts.DatePending}
		}
	}
	return nil
}

// stop cancels a turn's run if it is still going, and returns the turn's state. A cancelled backfill calls it in place
// of follow.
func (s *Service) stop(ctx context.Context, _ string, t turn) (turnState, error) {
	last, _, err := s.runs.State.LastRetry(ctx, t.Run, "")
	if errors.Is(err, records.ErrNoRun) {
		return turnState{status: contracts.Cancelled}, nil
	}
	if err == nil && last.Status == contracts.Running && !last.CancelAsked {
		last, err = s.runs.Cancel(ctx, last.ID)
	}
	return turnState{status: last.Status, run: last.ID}, err
}

// takeDates gives pending dates their turns, the oldest first, while there is room.
func (s *Service) takeDates(ctx context.Context, b *backfill) (taken bool, err error) {
	for i := 0; i < len(b.Dates) && len(b.Turns) < b.Parallelism && !b.halted(); i++ {
		date := &b.Dates[i]
		if date.Status != contracts.DatePending {
			continue
		}
		date.Note = ""
		if !b.IgnoreAfter {
			if date.Note, err = s.awaited(ctx, b.Version.After, date.Date); err != nil {
				return false, err
			}
		}
		switch {
		case date.Note != "" && s.Serverless:
			date.Status = contracts.Failed
		case date.Note != "" && b.Ordered:
			return taken, nil
		case date.Note == "":
			b.take(date, s.newRunID())
			taken = true
		}
	}
	return taken, nil
}

func (b *backfill) take(date *contracts.BackfillDate, run string) {
	if b.Turns == nil {
		b.Turns = map[string]turn{}
	}
	version := b.Version
	version.After = nil // it is of no more use, and may be long
	date.Status = contracts.Running
	b.Turns[date.Date] = turn{order: order{RunDate: date.Date, Trigger: b.trigger()}, Run: run, Version: version}
}

func (b *backfill) trigger() contracts.Trigger {
	return contracts.Trigger{Kind: contracts.BackfillTrigger, By: b.By, Backfill: b.ID, Again: b.Again}
}

func (b *backfill) has(statuses ...contracts.Status) bool {
	return slices.ContainsFunc(b.Dates, func(date contracts.BackfillDate) bool {
		return slices.Contains(statuses, date.Status)
	})
}

// halted reports whether no more dates may start. Where their order matters, a failed date halts the rest, since
// loading it after later dates would undo those.
func (b *backfill) halted() bool {
	return b.Stopping || b.Ordered && b.has(contracts.Failed, contracts.Cancelled)
}

func (b *backfill) verdict() contracts.Status {
	switch {
	case len(b.Turns) > 0 || !b.halted() && b.has(contracts.DatePending):
		return contracts.Running
	case !b.has(contracts.Failed, contracts.Cancelled, contracts.DatePending):
		return contracts.Succeeded
	case b.Stopping || !b.has(contracts.Failed):
		return contracts.Cancelled
	default:
		return contracts.Failed
	}
}
