package writer

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// A write that is known to change nothing, as on a quiet night, leaves its target alone after Prepare. Its seal says so
// with an outcome.

// isIdle reports whether a write of no rows has no column to change, no cursor to move and no receipt to leave.
func (t *task) isIdle(prepared connector.State) bool {
	idler, asks := t.target.(connector.Idler)
	mode := t.load.Write.Mode
	needsNoReceipt := mode == contracts.Upsert || mode == contracts.Append && t.Record.FedIncrementally(t.Step())
	return asks && needsNoReceipt && idler.Idle(prepared) && t.bookmarks().Stay(t.Step())
}

// wasIdle is false if the seal has no result, as after a failure or the end of the run.
func (t *task) wasIdle(ctx context.Context) bool {
	sealed, err := t.resultOf(ctx, contracts.Seal)
	return err == nil && sealed.Outcome != nil
}
