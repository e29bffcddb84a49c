package sqlsink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// tries is how often one call of Publish starts its transaction, if other clients' transactions conflict with it
// or hold it up.
const tries = 5

// transaction is one try at publishing a load.
type transaction struct {
	call
	layout
	sealed state
	parts  []connector.Part
	// schema is the load's, with any change columns.
	schema  contracts.Schema
	input   input
	outcome contracts.WriteOutcome
}

// Publish makes the rows show, and writes the record that it did, in one transaction.
func (s *Sink) Publish(
	ctx context.Context, load connector.Load, from connector.State, parts []connector.Part,
) (outcome contracts.WriteOutcome, err error) {
	var sealed state
	if err := json.Unmarshal(from, &sealed); err != nil {
		return outcome, err
	}
	parts = fetchingOnce(parts...)
	lock := RowsOnly
	if load.Write.Mode == contracts.ChangeRows {
		lock = NoWriters
	}
	for try := 1; ; try++ {
		err = s.use(ctx, load, func(c call) (err error) {
			t := &transaction{call: c, sealed: sealed, parts: parts, schema: load.Schema}
			outcome, err = t.publishOnce(ctx, lock)
			return err
		})
		// Another client may have added a key after the transaction looked for it.
		mayHaveRaced := errors.Is(err, ErrDuplicate) && lock == RowsOnly && load.Write.Mode != contracts.Append
		wasLockedOut := errors.Is(err, ErrLocked) && errors.Is(err, connector.ErrUnchanged)
		switch {
		case try == tries && wasLockedOut:
			return outcome, lockedOut{err}
		case try < tries && (errors.Is(err, ErrConflict) || mayHaveRaced):
			lock = NoWriters
		case !wasLockedOut:
			return outcome, err
		}
	}
}

// lockedOut hides that its error is retryable. A publish gets so many attempts that their waits would add up to hours.
type lockedOut struct{ error }

func (lockedOut) Unwrap() error { return connector.ErrUnchanged }

// publishOnce returns the outcome of an earlier attempt, if one has committed.
func (t *transaction) publishOnce(ctx context.Context, lock Lock) (contracts.WriteOutcome, error) {
	if err := t.session.Displace(ctx, Claim{t.load.ID, WholeLoad}); err != nil {
		return t.outcome, err
	}
	t.sealed.Target.HasState = true // Seal saw to that.
	record, err := t.record(ctx, t.sealed.Target)
	if err != nil {
		return t.outcome, err
	}
	if record == nil {
		if err := t.write(ctx, lock); err != nil {
			return t.outcome, fmt.Errorf("%w: %w", connector.ErrUnchanged, err)
		}
		err = t.exec(ctx, "COMMIT")
		if err != nil && ctx.Err() == nil && !retryable.Is(err) { // The server has answered, as for a deferred constraint.
			err = fmt.Errorf("%w: %w", connector.ErrUnchanged, err)
		}
		if err != nil {
			return t.outcome, err
		}
		record = &t.outcome
	}
	unnamed, err := t.awaitsName(ctx, t.sealed.Target, record)
	if unnamed {
		err = t.adopt(ctx)
	}
	return *record, err
}

func (t *transaction) adopt(ctx context.Context) error {
	l, err := t.arrange(Table{Schema: t.sealed.Target.Schema, Name: t.sealed.Target.Name}, needs{})
	if err != nil {
		return err
	}
	write := t.load.Write
	write.Key = l.plan.TargetsOf(write.Key)
	write.PartitionBy = t.partitionColumns(l.plan)
	return t.session.Adopt(ctx, t.staging(l.table), l.table, write)
}

// write does all of the transaction but its commit.
func (t *transaction) write(ctx context.Context, lock Lock) (err error) {
	if err := t.refresh(ctx, &t.sealed, t.parts, false); err != nil {
		return err
	}
	if t.layout, err = t.arrange(t.sealed.Target, t.sealed.Needs); err != nil {
		return err
	}
	if t.input, err = t.gather(ctx); err != nil {
		return err
	}
	t.outcome.Added = t.input.rows
	if t.sealed.Target.Missing() {
		err = t.create(ctx)
	} else {
		err = t.update(ctx, lock)
	}
	if err != nil {
		return err
	}
	t.outcome.Notes = append(t.outcome.Notes, connector.Superseded(t.load.Write, t.input.superseded)...)
	return t.writeRecord(ctx, t.table, t.outcome)
}

// begin starts the transaction and uses up the load's permit. The statements that define tables run first, or within
// the transaction if they can.
func (t *transaction) begin(ctx context.Context, table string, lock Lock, define func() error) error {
	if !t.dialect.TransactionalDDL() {
		if err := t.checkPermit(ctx); err != nil {
			return err
		}
		if err := define(); err != nil {
			return err
		}
	}
	if err := t.session.BeginWrite(ctx, Claim{t.load.ID, WholeLoad}, table, lock); err != nil {
		return err
	}
	permitted, err := t.store(t.table, allLoads).remove(ctx, t.sealed.Permit)
	if err == nil && !permitted {
		return errNoPermit
	}
	return err
}

// errNoPermit is a conflict, so that the next try looks for the record of an attempt that has used the permit.
var errNoPermit = fmt.Errorf("the load has been discarded, or %w", ErrConflict)

func (t *transaction) checkPermit(ctx context.Context) error {
	permitted, err := t.store(t.sealed.Target, allLoads).has(ctx, t.sealed.Permit)
	if err == nil && !permitted {
		return errNoPermit
	}
	return err
}

// create publishes the first load of a table. The staged rows serve unless some of them gave way to others.
func (t *transaction) create(ctx context.Context) error {
	t.outcome.Created = true
	staged, whole, err := t.stagedRows(ctx, t.table, t.parts)
	if err != nil {
		return err
	}
	serves := whole && t.input.superseded == 0
	staging := t.staging(t.table)
	define := func() error {
		if serves {
			return nil
		}
		if err := t.dropStaging(ctx, t.table); err != nil {
			return err
		}
		return t.session.Create(ctx, staging)
	}
	if err := t.begin(ctx, "", RowsOnly, define); err != nil {
		return err
	}
	if t.dialect.TransactionalDDL() {
		if err := define(); err != nil {
			return err
		}
	}
	t.outcome.Added = staged
	if !serves {
		if t.outcome.Added, err = t.copyInput(ctx, t.sql(staging), t.plan.UnmarkedRows()); err != nil {
			return err
		}
	}
	if !t.dialect.TransactionalDDL() {
		return nil
	}
	return t.adopt(ctx)
}

// update publishes a load of a table that exists.
func (t *transaction) update(ctx context.Context, lock Lock) error {
	if len(t.changes) > 0 {
		lock = NoOne
	}
	if err := t.begin(ctx, t.sql(t.table), lock, func() error { return t.alter(ctx) }); err != nil {
		return err
	}
	locked, err := t.describe(ctx)
	if err != nil {
		return err
	}
	if !locked.same(t.sealed.Target) {
		return retryable.Mark(ErrConflict)
	}
	if t.load.Write.Mode != contracts.Append {
		if err := t.takeTurn(ctx, t.table); err != nil {
			return err
		}
	}
	if t.load.Write.Mode == contracts.ChangeRows {
		err = t.changeRows(ctx)
	} else {
		err = t.storeRows(ctx)
	}
	if err != nil {
		return err
	}
	notes, err := t.session.Finish(ctx, t.table, t.plan.Targets())
	t.outcome.Notes = append(t.outcome.Notes, notes...)
	return err
}

func (t *transaction) storeRows(ctx context.Context) error {
	if err := t.alter(ctx); err != nil {
		return err
	}
	switch t.load.Write.Mode {
	case contracts.Upsert:
		return t.upsert(ctx)
	case contracts.Append:
		return t.insert(ctx)
	default:
		return t.replace(ctx)
	}
}

// alter makes the changes of columns, unless they have been made.
func (t *transaction) alter(ctx context.Context) (err error) {
	if len(t.changes) == 0 {
		return nil
	}
	for _, change := range t.changes {
		if err := t.checkStoredDigits(ctx, change); err != nil {
			return err
		}
		t.outcome.Notes = append(t.outcome.Notes, change.note)
	}
	if err := t.session.Alter(ctx, t.sealed.Target, t.changes); err != nil {
		return fmt.Errorf("change the columns of %s: %w", t.load.Write.Table, err)
	}
	t.changes = nil
	t.sealed.Target, err = t.describe(ctx)
	return err
}

// checkStoredDigits refuses to give a decimal more places at the cost of whole digits that a stored value needs.
func (t *transaction) checkStoredDigits(ctx context.Context, change Change) error {
	if change.From.Name == "" {
		return nil
	}
	to := t.dialect.Fit(change.To).Holder()
	if !drift.LosesWholeDigits(t.dialect.Fit(change.From).Holder(), to) {
		return nil
	}
	bound := "1" + strings.Repeat("0", to.Precision-to.Scale)
	large, err := t.texts(ctx,
		fmt.Sprintf("SELECT %s FROM %s WHERE abs(%[1]s) >= %[3]s LIMIT 1", t.name(change.To.Name), t.sql(t.table), bound))
	if len(large) > 0 {
		return fmt.Errorf("column %q needs the type %s for the new rows, which does not hold the stored value %s; "+
			"round the new values in the query", change.To.Name, change.To.Type, large[0][0])
	}
	return err
}

// insert adds the load's unmarked rows to the target.
func (t *transaction) insert(ctx context.Context) (err error) {
	plan := t.plan.UnmarkedRows()
	// A row may point at one in a later chunk, so one statement must add them all.
	pointsAhead := len(t.input.files) > 1 && slices.ContainsFunc(t.table.Referrers, t.table.isInnerByStatement)
	if !t.table.InsertOnly && !pointsAhead {
		t.outcome.Added, err = t.copyInput(ctx, t.sql(t.table), plan)
		return err
	}
	work, err := t.fillWork(ctx, plan, nil)
	if err != nil {
		return err
	}
	if t.outcome.Added, err = t.insertFrom(ctx, work, plan.Targets(), "true"); err != nil {
		return err
	}
	return checkCount(work.rows, t.outcome.Added)
}

// copyInput copies the rows of the input that the plan takes, and counts them.
func (t *transaction) copyInput(ctx context.Context, table string, plan *fit.Plan) (copied int64, _ error) {
	for _, file := range t.input.files {
		rows, err := t.session.Copy(ctx, table, plan, file, t.load.Scratch)
		if err != nil {
			return 0, err
		}
		copied += rows
	}
	expected := t.input.rows
	if plan.Where == fit.IsUnmarked {
		expected -= t.input.marked
	}
	return copied, checkCount(expected, copied)
}

func checkCount(sent, stored int64) error {
	if sent != stored {
		return fmt.Errorf("of %d rows, the database took %d; see whether a trigger or a rule leaves rows out", sent, stored)
	}
	return nil
}
