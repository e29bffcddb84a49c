package published

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Write is a write step that is about to publish its rows.
type Write struct {
	Step    int
	Load    connector.Load
	Sidecar connector.Sidecar
	Rows    int64
	// Extent is that of its seal.
	Extent contracts.Extent
	// Publish makes the rows show. It may be repeated.
	Publish func(context.Context) (contracts.WriteOutcome, error)
}

// Publish leaves a write's receipt with its target, and publishes the write unless other receipts forbid it. Each load
// writes before it reads, so of two that come at once at least one sees the other. It may be repeated.
func (l Ledger) Publish(
	ctx context.Context, file *jobfile.File, run *contracts.Run, write Write,
) (outcome contracts.WriteOutcome, err error) {
	r, err := l.newReview(file, run, write.Step, write.Extent, write.Sidecar)
	if err != nil {
		return outcome, err
	}
	if write.Rows == 0 && r.Mode != contracts.Overwrite && r.Mode != contracts.ReplaceWhere && r.date == "" {
		return write.Publish(ctx)
	}
	r.ID = write.Load.ID
	name := write.Load.ID + "-" + write.Load.Attempt
	if err := r.begin(ctx, name); err != nil {
		return outcome, r.unchangedUnlessBegun(ctx, err)
	}
	verdict := r.judge(ctx)
	if verdict == nil {
		verdict = r.judgeOverlap(ctx)
	}
	verdict = neverLeftOut(r.step, verdict)
	if verdict != nil {
		switch state, err := r.ownState(ctx); {
		case err != nil:
			return outcome, err
		case state == connector.InDoubt:
			return outcome, verdict
		case state == connector.Unpublished:
			r.withdraw(ctx, name)
			return leftOut(fmt.Errorf("%w: %w", connector.ErrUnchanged, verdict))
		}
	}
	outcome, err = write.Publish(ctx)
	if errors.Is(err, connector.ErrUnchanged) && !retryable.Is(err) {
		r.withdraw(ctx, name)
	}
	if err != nil {
		return outcome, err
	}
	if err = r.finish(ctx, name); err != nil && !retryable.Is(err) && ctx.Err() == nil {
		return withLostReceipt(outcome, err), nil
	}
	return outcome, err
}

// leftOut turns a verdict of needless into the step's outcome, and returns any other as an error.
func leftOut(verdict error) (contracts.WriteOutcome, error) {
	if why, is := errors.AsType[needless](verdict); is {
		return contracts.WriteOutcome{Notes: []string{string(why)}}, nil
	}
	return contracts.WriteOutcome{}, verdict
}

func withLostReceipt(outcome contracts.WriteOutcome, err error) contracts.WriteOutcome {
	outcome.Notes = append(outcome.Notes, "the target's record of its loads could not be completed: "+err.Error())
	return outcome
}

// begin writes the load's receipt, and then reads all.
func (r *review) begin(ctx context.Context, name string) error {
	if err := r.forgetIfEmptied(ctx); err != nil {
		return err
	}
	own := map[string]*receipts{r.prefix(): {}}
	own[recentPrefix] = &receipts{Loads: []load{r.load}}
	if len(r.rowKeys) > 0 {
		own[r.prefix()].Additions = []addition{r.addition(false)}
	}
	var entries []connector.Entry
	for _, prefix := range r.prefixes() {
		entries = append(entries, own[prefix].entry(prefix+name))
	}
	if err := r.sidecar.Write(ctx, entries...); err != nil {
		return fmt.Errorf("note the load beside its target: %w", err)
	}
	return r.read(ctx)
}

func (r *review) addition(confirmed bool) addition {
	brief := load{ID: r.ID, Run: r.Run, Step: r.Step, Line: r.Line, Started: r.Started, At: r.At, Mode: r.Mode}
	rows := effect{Step: r.rows.Step, Values: r.rows.Values, Overrides: r.rows.Overrides}
	return addition{Load: brief, Job: r.run.Job, Date: r.date, Effect: rows, Confirmed: confirmed}
}

// unchangedUnlessBegun marks an error with connector.ErrUnchanged if no attempt has begun to publish.
func (r *review) unchangedUnlessBegun(ctx context.Context, cause error) error {
	if retryable.Is(cause) {
		return cause
	}
	if state, err := r.sidecar.Published(ctx, r.ID); err != nil || state != connector.Unpublished {
		return cause
	}
	return fmt.Errorf("%w: %w", connector.ErrUnchanged, cause)
}

// ownState tells what earlier attempts at the load have done. One that left no receipt has done nothing.
func (r *review) ownState(ctx context.Context) (connector.Publication, error) {
	isEarlier := func(other load) bool { return other.sameStep(r.load) && !other.At.Equal(r.At) }
	if !slices.ContainsFunc(r.found[recentPrefix].Loads, isEarlier) {
		return connector.Unpublished, nil
	}
	return r.sidecar.Published(ctx, r.ID)
}

// withdraw takes the load's receipts back. One that is left behind can stop a later step, and never loses its rows.
func (r *review) withdraw(ctx context.Context, name string) {
	var entries []connector.Entry
	for _, prefix := range r.prefixes() {
		entries = append(entries, receipts{Withdrawn: []load{r.load}}.entry(prefix+name+"-withdrawn"))
	}
	_ = r.sidecar.Write(ctx, entries...)
}

// finish confirms an addition that has a date, and merges the entries that were read if they are many.
func (r *review) finish(ctx context.Context, name string) error {
	if r.date != "" {
		confirmed := receipts{Additions: []addition{r.addition(true)}}
		if err := r.sidecar.Write(ctx, confirmed.entry(r.prefix()+name+"-done")); err != nil {
			return err
		}
	}
	for prefix, found := range r.found {
		_ = found.compact(ctx, r.sidecar, prefix+name+"-merged") // The next load tries again.
	}
	return nil
}
