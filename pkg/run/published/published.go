// Package published remembers what has been done for each job and run date, and which loads each table has had
// last, for longer than runs are kept.
//
// A run that must not append twice claims its date before it is created, and holds it until its effects
// have been recorded. So whoever has the claim knows all that earlier holders published.
//
// That record belongs to one data directory. What other data directories have loaded is known by the receipts that
// every load leaves with its target.
package published

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/cron"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

const (
	// claimTimeout is how long a claim waits for its run to be created.
	claimTimeout = time.Minute
	// maxEffects bounds what runs without a claim add to a date, as each may have other parameters.
	maxEffects = 1000
)

// dateRecord is what is known of one job's run date.
type dateRecord struct {
	Format    int       `json:"format"`
	Holder    string    `json:"holder,omitempty"`
	Claimed   time.Time `json:"claimed,omitzero"`
	Succeeded bool      `json:"succeeded,omitempty"`
	Effects   []effect  `json:"effects,omitempty"`
	// Overflowed says that some effects were not recorded.
	Overflowed bool `json:"overflowed,omitempty"`
}

// end notes how a run ended, and frees the date if that run holds it.
func (d *dateRecord) end(run string, succeeded bool) {
	d.Format = contracts.Format
	d.Succeeded = d.Succeeded || succeeded
	if d.Holder == run {
		d.Holder = ""
		d.Claimed = time.Time{}
	}
}

// Ledger records what each job has published for each run date, and each table's latest loads. It is safe for
// concurrent use.
type Ledger struct {
	dates *records.Table[dateRecord]
	loads *records.Table[loadRecord]
	runs  *records.State
	data  *artifacts.Data
}

// New returns the ledger that is kept in store. It reads no records until it is used.
func New(store *records.State, data *artifacts.Data) Ledger {
	return Ledger{
		dates: records.KeptTable[dateRecord](store, "date."), loads: records.KeptTable[loadRecord](store, "loads."),
		runs: store, data: data,
	}
}

func key(job, date string) string { return job + "." + date }

// LoadsDateOnce reports whether a run is meant to be the only load of its run date. That is false for a schedule that
// fires several times a day, and for a run that a user asked for.
func LoadsDateOnce(job contracts.Job, run *contracts.Run) bool {
	if run.Trigger.Tick.IsZero() || job.Schedule == nil {
		return run.Trigger.Backfill != ""
	}
	zone, _ := jobfile.Zone(job.Timezone) // both were checked when the job was parsed
	schedule, _ := cron.Parse(job.Schedule.Cron, zone)
	return schedule.OnlyOfItsDate(cron.Tick{At: run.Trigger.Tick, Date: run.RunDate})
}

// Succeeded reports whether a run of a stored job, or of a backfill, has succeeded for a date.
func (l Ledger) Succeeded(ctx context.Context, job, date string) (bool, error) {
	jobKey, err := l.runs.JobKey(ctx, job)
	if err != nil {
		return false, err
	}
	record, _, err := l.dates.Get(ctx, key(jobKey, date))
	return record.Succeeded, err
}

// Record notes what a run that has ended did, and frees its date. It may be repeated.
func (l Ledger) Record(ctx context.Context, run contracts.Run) error {
	effects, err := l.effectsOf(ctx, &run)
	managed := run.Version != 0 || run.Trigger.Backfill != ""
	if err != nil || len(effects) == 0 && !managed {
		return err
	}
	_, err = l.dates.Update(ctx, key(run.JobKey(), run.RunDate), func(record *dateRecord) error {
		for _, done := range effects {
			merged := merge(record.Effects, done)
			if record.Holder != run.ID && len(merged) > max(maxEffects, len(record.Effects)) {
				record.Overflowed = true
				continue
			}
			record.Effects = merged
		}
		record.end(run.ID, managed && run.Status == contracts.Succeeded && len(run.Trigger.Tables) == 0)
		return nil
	})
	return err
}

// effectsOf is empty for a job without an append, whose dates may be run any number of times.
func (l Ledger) effectsOf(ctx context.Context, run *contracts.Run) (effects []effect, err error) {
	tookEffect := func(step contracts.StepState) bool { return step.Outcome != nil || step.InDoubt }
	if !slices.ContainsFunc(run.Steps, tookEffect) {
		return nil, nil
	}
	definition, err := l.data.Definition(ctx, run)
	scriptAppended := slices.ContainsFunc(run.Steps, contracts.StepState.ScriptAppended)
	if err != nil || !scriptAppended && !slices.ContainsFunc(definition.Job.Steps, contracts.Step.Appends) {
		return nil, err
	}
	file, err := l.data.File(ctx, run)
	if err != nil {
		return nil, err
	}
	for i, step := range run.JobSteps() {
		if step.Outcome == nil && !step.ScriptAppended() && (!step.InDoubt || !file.Job.Steps[i].Appends()) {
			continue
		}
		done, err := effectOf(file, run, i)
		if err != nil {
			return nil, err
		}
		effects = append(effects, done)
	}
	return effects, nil
}

// Busy says that a run must wait for another, which holds its date or else its job.
type Busy struct {
	Run       string
	OtherDate bool
}

func (b Busy) Error() string {
	if b.OtherDate {
		return "the job's run " + b.Run + " has not ended"
	}
	return "run " + b.Run + " is loading the same date"
}

// claim makes a run that is yet to be created the holder of its date, or fails with Busy.
func (l Ledger) claim(ctx context.Context, run *contracts.Run) (dateRecord, error) {
	for {
		record, revision, err := l.dates.Get(ctx, key(run.JobKey(), run.RunDate))
		switch {
		case err != nil || record.Holder == run.ID:
			return record, err
		case record.Holder != "":
			err = l.freeIfEnded(ctx, run, record)
		default:
			record.Format = contracts.Format
			record.Holder = run.ID
			record.Claimed = time.Now().UTC()
			err = l.dates.Put(ctx, key(run.JobKey(), run.RunDate), record, revision)
		}
		if err != nil && !errors.Is(err, records.ErrConflict) {
			return record, err
		}
	}
}

// freeIfEnded ends the claim of a run that has ended, or that never began.
func (l Ledger) freeIfEnded(ctx context.Context, wanting *contracts.Run, record dateRecord) error {
	holder, _, err := l.runs.Run(ctx, record.Holder)
	missing := errors.Is(err, records.ErrNoRun)
	switch {
	case missing && l.abandoned(record):
		// Taking its id makes sure that it cannot begin after all.
		holder = contracts.Run{
			ID: record.Holder, Job: wanting.Job, FirstName: wanting.FirstName, RunDate: wanting.RunDate,
			Started: record.Claimed, Finished: time.Now().UTC(),
			Warnings: []string{"it never began, and run " + wanting.ID + " took over its date"},
		}
		if err := records.Transition(&holder, records.DateTakenOver); err != nil {
			return err
		}
		err = l.runs.SaveRun(ctx, holder, 0)
	case missing || err == nil && holder.Status == contracts.Running:
		return refusal.Conflictf("%w; try again when it has ended", Busy{Run: record.Holder})
	case err == nil:
		err = l.Record(ctx, holder)
	}
	if err != nil {
		return err
	}
	return l.Release(ctx, &holder)
}

var processStart = time.Now()

// abandoned reports whether a claim is too old for its run to be on the way. A data directory has one process at a
// time, so there a claim from before this process began is a dead one's.
func (l Ledger) abandoned(record dateRecord) bool {
	return time.Since(record.Claimed).Abs() > claimTimeout ||
		l.data.Objects.AllowLocal && record.Claimed.Before(processStart)
}

// Release frees the date of a run that will not be created.
func (l Ledger) Release(ctx context.Context, run *contracts.Run) error {
	return l.release(ctx, run, false)
}

// Skip is Release for a run that had nothing left to do, so that its date counts as a success.
func (l Ledger) Skip(ctx context.Context, run *contracts.Run) error { return l.release(ctx, run, true) }

func (l Ledger) release(ctx context.Context, run *contracts.Run, succeeded bool) error {
	_, err := l.dates.Update(ctx, key(run.JobKey(), run.RunDate), func(record *dateRecord) error {
		record.end(run.ID, succeeded)
		return nil
	})
	return err
}

// Claim takes the date of a run that is about to be created, and returns the writes and execs that the
// run must leave out. It fails with Busy while another run holds the date.
func (l Ledger) Claim(
	ctx context.Context, file *jobfile.File, run *contracts.Run, despiteDoubt bool,
) ([]contracts.StepState, error) {
	record, err := l.claim(ctx, run)
	if err != nil {
		return nil, err
	}
	record.Effects = slices.DeleteFunc(record.Effects, func(done effect) bool {
		goesOn := !done.Unfinished.IsZero() && done.Unfinished.Equal(run.FirstStarted())
		return run.Trigger.Again && done.Backfill != run.Trigger.Backfill || despiteDoubt && done.InDoubt || goesOn
	})
	done, err := alreadyDone(file, run, record.Effects)
	if err == nil && len(done) == 0 && record.Overflowed && !run.Trigger.Again && !run.Forced {
		err = refusal.Conflictf("%s has had more than %d appends with different parameters, so it is not known "+
			"whether these rows are among them; if the target lacks them, backfill with --again", run.RunDate, maxEffects)
	}
	if err != nil {
		return nil, errors.Join(err, l.Release(ctx, run))
	}
	return done, nil
}
