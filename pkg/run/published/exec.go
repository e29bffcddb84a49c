package published

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

// Exec is an exec step that is about to run.
type Exec struct {
	Step int
	// Attempt is unique to this call; lower-case letters and digits.
	Attempt string
	// Sidecar opens that of one of the job's writes.
	Sidecar func(write int) (connector.Sidecar, error)
	Run     func(context.Context) error
}

// Exec runs an exec's statements unless the receipts in its job's targets forbid it. An exec has no sidecar of its own,
// so one that follows the append of a date leaves its receipt with that append's target.
func (l Ledger) Exec(
	ctx context.Context, file *jobfile.File, run *contracts.Run, exec Exec,
) (outcome contracts.WriteOutcome, err error) {
	if err := l.judgeLaterWrites(ctx, file, run, exec); err != nil {
		return leftOut(err)
	}
	r, err := l.reviewAfterAppend(ctx, file, run, exec)
	if err != nil {
		return outcome, err
	}
	if r == nil {
		return outcome, exec.Run(ctx)
	}
	if err := r.judge(ctx); err != nil {
		return leftOut(err)
	}
	if err := exec.Run(ctx); err != nil {
		return outcome, err
	}
	if err := r.finish(ctx, exec.Attempt); err != nil { // Another attempt would run the statements again.
		return withLostReceipt(outcome, err), nil
	}
	return outcome, nil
}

// judgeLaterWrites keeps an exec from deleting rows that a later write will not be let bring back.
func (l Ledger) judgeLaterWrites(ctx context.Context, file *jobfile.File, run *contracts.Run, exec Exec) error {
	for at := exec.Step + 1; at < len(run.Steps) && mayBeLate(run); at++ {
		if file.Job.Steps[at].Write == nil || run.Steps[at].Outcome != nil {
			continue
		}
		sidecar, err := exec.Sidecar(at)
		if err != nil {
			return err
		}
		r, err := l.newReview(file, run, at, contracts.Extent{}, sidecar)
		if err != nil {
			return err
		}
		r.foresee(file)
		if err := r.forgetIfEmptied(ctx); err != nil {
			return err
		}
		if err := r.read(ctx); err != nil {
			return err
		}
		if err := r.judge(ctx); err != nil {
			return err
		}
	}
	return nil
}

// reviewAfterAppend reads the receipts of the last append of a date before the exec. Without one it returns nil.
func (l Ledger) reviewAfterAppend(
	ctx context.Context, file *jobfile.File, run *contracts.Run, exec Exec,
) (*review, error) {
	for at, step := range slices.Backward(file.Job.Steps[:exec.Step]) {
		if !step.Appends() || run.FedIncrementally(at) || !isDated(file, run) {
			continue
		}
		sidecar, err := exec.Sidecar(at)
		if err != nil {
			return nil, err
		}
		r, err := l.newReview(file, run, exec.Step, contracts.Extent{}, sidecar)
		if err != nil {
			return nil, err
		}
		r.ID = exec.Attempt
		r.date = run.RunDate
		if r.rows, err = effectOf(file, run, exec.Step); err != nil {
			return nil, err
		}
		return r, r.read(ctx)
	}
	return nil, nil
}
