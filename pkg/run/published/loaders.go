package published

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// Loaders reports whether a target's receipts show loads of a run's job, and loads of others, since it was last
// overwritten. A backfill counts as another job.
func Loaders(ctx context.Context, sidecar connector.Sidecar, run *contracts.Run) (own, others bool, err error) {
	found, err := readReceipts(ctx, sidecar, recentPrefix)
	for _, known := range slices.Backward(found[recentPrefix].Loads) {
		if known.Series == run.JobKey() {
			own = true
		} else {
			others = true
		}
		if known.Mode == contracts.Overwrite && !known.Merged {
			break
		}
	}
	return own, others, err
}
