package published

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// This file has the rules by which a step judges its target's receipts.

// publishWait is how long a load that has left its receipt is given to begin publishing. After that it is taken for
// killed, and if it goes on it looks at the receipts again.
const publishWait = 15 * time.Second

// needless says that a step is left out, and why.
type needless string

const leftOutPrefix = "left out, as "

func (n needless) Error() string { return string(n) }

// review is one step's look at the receipts of one target.
type review struct {
	intent
	ledger  Ledger
	file    *jobfile.File
	sidecar connector.Sidecar
	found   map[string]*receipts
}

func (l Ledger) newReview(
	file *jobfile.File, run *contracts.Run, step int, extent contracts.Extent, sidecar connector.Sidecar,
) (*review, error) {
	next, err := intentOf(file, run, step, extent)
	next.Pending = false
	return &review{intent: next, ledger: l, file: file, sidecar: sidecar}, err
}

// prefix is that of the entries which have the step's additions.
func (r *review) prefix() string {
	if r.date == "" {
		return recentPrefix
	}
	return monthPrefix(r.date)
}

func (r *review) prefixes() []string { return slices.Compact([]string{recentPrefix, r.prefix()}) }

func (r *review) read(ctx context.Context) (err error) {
	r.found, err = readReceipts(ctx, r.sidecar, r.prefixes()...)
	return err
}

// runHere returns the record of a load's run, or nil if the run is not one of this data directory.
func (r *review) runHere(ctx context.Context, other load) (*contracts.Run, error) {
	run, _, err := r.ledger.runs.Run(ctx, other.Run)
	if errors.Is(err, records.ErrNoRun) || err == nil && !run.Started.Equal(other.Started) {
		return nil, nil
	}
	return &run, err
}

// judge fails with needless or Overtaken if the step must not take effect, and with a retryable error if it must wait.
func (r *review) judge(ctx context.Context) error {
	if r.run.Forced {
		return nil
	}
	if err := r.judgeAdditions(ctx); err != nil || !mayBeLate(r.run) {
		return err
	}
	for _, other := range slices.Backward(r.found[recentPrefix].Loads) {
		if other.Line.Equal(r.Line) || !r.undoes(other) {
			continue
		}
		here, err := r.runHere(ctx, other)
		if err != nil {
			return err
		}
		if here == nil { // The ledger has judged this data directory's own runs, of which it knows more.
			return r.errUndoes(other.Run)
		}
	}
	return nil
}

// sameRows lists the additions by which other data directories have added what the step would, confirmed ones first.
func (r *review) sameRows(ctx context.Context) (same []addition, err error) {
	wanted := r.rows
	wanted.Target = "" // The receipts are all of one target, whatever its connection is called.
	for _, other := range r.found[r.prefix()].Additions {
		sameJob := other.Job == r.run.Job || other.Job == r.run.JobKey()
		sameKind := other.Load.Mode == r.Mode
		if !sameJob || !sameKind || other.Date != r.date || match(r.file, []effect{other.Effect}, wanted) < 0 {
			continue
		}
		switch here, err := r.runHere(ctx, other.Load); {
		case err != nil:
			return nil, err
		case here != nil:
		case other.Confirmed:
			same = slices.Insert(same, 0, other)
		default:
			same = append(same, other)
		}
	}
	return same, nil
}

func (r *review) judgeAdditions(ctx context.Context) error {
	once := LoadsDateOnce(r.file.Job, r.run) && !r.run.Trigger.Again
	if len(r.rowKeys) == 0 || !once && !startedAgain(r.run) {
		return nil
	}
	same, err := r.sameRows(ctx)
	if err != nil {
		return err
	}
	for _, other := range same {
		if once {
			err = r.judgeDate(ctx, other)
		} else if r.repeats(other.Load) {
			err = r.errRepeats(other.Load.Run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// judgeDate decides by another run's addition for the date that this run must load only once.
func (r *review) judgeDate(ctx context.Context, other addition) (err error) {
	state := connector.Published
	if !other.Confirmed {
		if state, err = r.sidecar.Published(ctx, other.Load.ID); err != nil {
			return err
		}
	}
	switch {
	case state == connector.Published:
		return needless(leftOutPrefix + fmt.Sprintf("run %s has loaded %s", other.Load.Run, r.date))
	case time.Since(other.Load.At) < publishWait:
		return errPublishing(other.Load)
	case state == connector.InDoubt:
		return fmt.Errorf("run %s of another data directory may have appended %s; finish that run, or check the "+
			"target and backfill with --again if it lacks the rows", other.Load.Run, r.date)
	default:
		return nil
	}
}

func errPublishing(other load) error {
	return retryable.Mark(fmt.Errorf("run %s is about to publish to the same table", other.Run))
}

// forgetIfEmptied drops the dates of a target that has lost all its rows, so that they can be loaded again.
func (r *review) forgetIfEmptied(ctx context.Context) error {
	namesTable := func(step contracts.Step) bool { return step.Exec != nil && mentions(step.Exec.SQL, r.step.Write) }
	if r.date == "" || slices.ContainsFunc(r.file.Job.Steps[r.Step:], namesTable) { // The job may move the rows on.
		return nil
	}
	contents, err := r.sidecar.Contents(ctx)
	if err != nil || contents.Rows > 0 || contents.Relays || contents.FeedsViews {
		return err
	}
	found, err := readReceipts(ctx, r.sidecar, datesPrefix)
	dates := found[datesPrefix]
	if err != nil || !slices.ContainsFunc(dates.Additions, func(a addition) bool { return a.Confirmed }) {
		return err
	}
	// Rows are published before they are confirmed, so a count that follows the reading shows that they are gone.
	if contents, err = r.sidecar.Contents(ctx); err != nil || contents.Rows > 0 {
		return err
	}
	return r.sidecar.Delete(ctx, dates.entries...)
}
