// Package parallel runs a bounded number of calls at once.
package parallel

import (
	"context"

	"github.com/sourcegraph/conc/pool"
)

// StoreCalls is how many calls to an object store may be in flight at once.
const StoreCalls = 8

// Each calls visit for 0 to count-1, up to atOnce at a time, and stops at the first error.
func Each(ctx context.Context, count, atOnce int, visit func(ctx context.Context, i int) error) error {
	calls := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError().WithMaxGoroutines(max(atOnce, 1))
	for i := range count {
		calls.Go(func(ctx context.Context) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return visit(ctx, i)
		})
	}
	return calls.Wait()
}
