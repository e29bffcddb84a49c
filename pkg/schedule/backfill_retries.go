package schedule

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// showRetries marks the dates whose runs a user has retried with success since the backfill let go of them. The
// backfill's record stays as it is: when it is resumed, the published dates tell it what is left.
func (s *Service) showRetries(ctx context.Context, backfills []contracts.Backfill) error {
	if !slices.ContainsFunc(backfills, func(b contracts.Backfill) bool { return b.Status != contracts.Succeeded }) {
		return nil
	}
	retries, err := s.history.SuccessfulRetries(ctx)
	for i := range backfills {
		b := &backfills[i]
		allLoaded := true
		for at, date := range b.Dates {
			if retry := retries[date.Run]; retry != "" && date.Status != contracts.Running {
				b.Dates[at] = contracts.BackfillDate{Date: date.Date, Status: contracts.Succeeded, Run: retry}
			}
			allLoaded = allLoaded && loaded(b.Dates[at])
		}
		if allLoaded && b.Status != contracts.Running {
			b.Status = contracts.Succeeded
		}
	}
	return err
}
