package coordinator

import (
	"cmp"
	"context"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/rundata"
)

const (
	sweepEvery = 20 * time.Second
	// uploadLife is how long a file uploaded for a run is kept if the run was never submitted.
	uploadLife = 24 * time.Hour
)

// sweep looks at every active run now and then, so that no lost message stalls one for good.
func (c coordinator) sweep(ctx context.Context) {
	for ticks := time.Tick(sweepEvery); ; {
		if err := c.sweepOnce(ctx); err != nil && ctx.Err() == nil {
			c.Log.Warn("cannot sweep", "error", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (c coordinator) sweepOnce(ctx context.Context) error {
	active, err := c.State.ActiveRuns(ctx)
	for _, id := range active {
		err = cmp.Or(err, c.Bus.Notify(ctx, contracts.Notice{Run: id, Resend: true}))
	}
	if err != nil || len(active) > 0 { // an active run may need an old upload
		return err
	}
	uploads, err := c.Data.Objects.Own.List(ctx, string(rundata.Uploads)+"/", 1)
	for _, upload := range uploads {
		if time.Since(upload.Modified) > uploadLife {
			err = cmp.Or(err, c.Data.Objects.Own.Delete(ctx, upload.Key))
		}
	}
	return err
}
