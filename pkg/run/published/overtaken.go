package published

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// A run comes late if it is a retry, goes on after a kill, or is a tick or a backfill's date that later ones have
// passed. Such a run must neither replace what a later load has published, nor add the same rows again.
//
// So every write and exec is noted just before it takes effect, and a late run looks at those notes then. A write does
// both while it holds its table's lock, so no other load can come between the look and the publish.

// Overtaken says that a step would undo or repeat what a later run has done.
type Overtaken struct {
	Step    string
	message string
}

func (o Overtaken) Error() string { return o.message }

// Admit fails with Overtaken if a step that is about to take effect, or any after it, comes too late. Otherwise it
// notes the step. The extent is that of its seal. It may be repeated.
func (l Ledger) Admit(
	ctx context.Context, file *jobfile.File, run *contracts.Run, step int, extent contracts.Extent,
) error {
	next, err := intentOf(file, run, step, extent)
	if err != nil {
		return err
	}
	if err := l.check(ctx, next); err != nil {
		return err
	}
	if run.Steps[step].CopiedTable() == "" { // The tables of a copy are judged one by one.
		if err := l.CheckFrom(ctx, file, run, step+1); err != nil {
			return err
		}
	}
	for _, key := range slices.Concat(next.tableKeys, next.rowKeys) {
		_, err := l.loads.Update(ctx, key, func(record *loadRecord) (err error) {
			record.Loads, err = l.settle(ctx, record.Loads)
			record.add(next.load)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckFrom fails with Overtaken if it is already plain that a step from that position on comes too late. It keeps a
// run from doing the first part of its work, such as a DELETE, when it will not be let do the rest.
func (l Ledger) CheckFrom(ctx context.Context, file *jobfile.File, run *contracts.Run, first int) error {
	if !mayBeLate(run) || len(run.Trigger.Tables) > 0 { // Such a run leaves out all steps but the tables'.
		return nil
	}
	for i := first; i < len(run.Steps); i++ {
		if !run.Steps[i].Kind.HasEffect() || run.Steps[i].Outcome != nil {
			continue
		}
		next, err := intentOf(file, run, i, contracts.Extent{})
		if err != nil {
			return err
		}
		next.foresee(file)
		if err := l.check(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

func startedAgain(run *contracts.Run) bool { return run.RetryOf != "" || run.Interrupted }

func mayBeLate(run *contracts.Run) bool {
	return !run.Forced && (startedAgain(run) || !run.Trigger.Tick.IsZero() || run.Trigger.Backfill != "")
}

// intent is a load that a run is about to do.
type intent struct {
	load
	run  *contracts.Run
	step contracts.Step
	// tableKeys names the record of its table, if that is known. rowKeys name those of the loads that add the same rows.
	tableKeys, rowKeys []string
	// rows and date say which rows an append adds. The date is "" if they are not those of one run date.
	rows     effect
	date     string
	replaces bool
	// incremental says that a cursor keeps it in order with its job's other runs.
	incremental   bool
	extentUnknown bool
}

func intentOf(file *jobfile.File, run *contracts.Run, at int, extent contracts.Extent) (intent, error) {
	step := file.Job.Steps[at]
	state := run.Steps[at]
	next := intent{run: run, step: step, load: load{
		Run: run.ID, Step: at, Series: run.JobKey(), Line: run.FirstStarted(), Started: run.Started, Tick: run.Trigger.Tick,
		At: time.Now().UTC(), Pending: true,
	}}
	if step.Alter != nil {
		next.removeRows(*step.Alter, state.Destination)
		return next, nil
	}
	if step.Write == nil {
		next.rowKeys = []string{
			loadKey(run.JobKey(), "exec", strings.ToLower(step.Name), run.RunDate, fmt.Sprint(run.Params)),
		}
		return next, nil
	}
	next.Mode = step.Write.Mode
	if state.Replaces != "" {
		next.Mode = contracts.Overwrite
	} else {
		next.incremental = run.FedIncrementally(at)
	}
	next.replaces = next.Mode != contracts.Append
	if state.Destination != nil {
		next.tableKeys = []string{tableKey(*state.Destination)}
	}
	if next.Mode == contracts.OverwritePartitions {
		next.PartitionBy = strings.ToLower(strings.Join(step.Write.PartitionBy, ","))
		next.Partitions = extent.Partitions
	}
	next.Region = extent.Region
	next.narrowToStatic(step.Write.Insert)
	if next.Mode.ReplacesSlice() && run.Trigger.Backfill != "" { // A failed date does not halt those.
		next.Series = run.Trigger.Backfill
		next.Tick, _ = time.Parse(time.DateOnly, run.RunDate) // It was checked with the job.
	}
	lastWins := next.Mode == contracts.Upsert && len(step.Write.LatestBy) == 0 || step.Write.DatesByRun()
	if lastWins && !next.incremental {
		job, _ := json.Marshal(file.Job) // It was decoded from JSON.
		next.Recipe = loadKey(string(job))
	}
	if next.replaces || next.incremental {
		return next, nil
	}
	rows, err := effectOf(file, run, at)
	date := ""
	if file.UsesRunDate() || run.Trigger.Backfill != "" {
		date = run.RunDate
	}
	next.rowKeys = slices.Compact([]string{
		loadKey(run.JobKey(), rows.Target, date, rows.Values), loadKey(run.JobKey(), rows.Target, date, rows.Overrides),
	})
	next.rows = rows
	if isDated(file, run) {
		next.date = run.RunDate
	}
	return next, err
}

// isDated reports whether a run's appends add the rows of its run date.
func isDated(file *jobfile.File, run *contracts.Run) bool {
	return file.UsesRunDate() || LoadsDateOnce(file.Job, run)
}

// foresee adapts a load that is judged before the steps that lead up to it have run.
func (i *intent) foresee(file *jobfile.File) {
	i.extentUnknown = i.Mode.ReplacesSlice()
	i.replaces = i.replaces || emptiedFirst(file, i.run, i.Step)
}

func loadKey(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// tableKey is the same for all connections that reach a table. It ignores a server's host, which has many names.
func tableKey(to contracts.Destination) string {
	if to.System == "lake" {
		return loadKey(plan.Location(to.Address, to.Table))
	}
	database, table, _ := connector.SplitTable(strings.ToLower(to.Table)) // It was checked with the job.
	_, location, _ := strings.Cut(to.Address, "://")
	_, path, _ := strings.Cut(location, "/")
	if to.System == "duckdb" {
		return loadKey(to.System, path, cmp.Or(database, "main"), table)
	}
	return loadKey(to.System, cmp.Or(database, strings.ToLower(path), "default"), table)
}

var removesRows = regexp.MustCompile(`(?i)\b(truncate|delete|drop|replace)\b`)

// emptiedFirst reports whether an exec that is yet to run removes rows of a write's table, whatever the date and
// the parameters. An append then amounts to an overwrite.
func emptiedFirst(file *jobfile.File, run *contracts.Run, at int) bool {
	for i, step := range file.Job.Steps[:at] {
		if run.Steps[i].Outcome == nil && Clears(step, file.Job.Steps[at].Write) && len(file.ParamsOf(i)) == 0 {
			return true
		}
	}
	return false
}

// Clears reports whether a step is an exec that removes rows of a write's table.
func Clears(step contracts.Step, write *contracts.Write) bool {
	return step.Exec != nil && removesRows.MatchString(step.Exec.SQL) && mentions(step.Exec.SQL, write)
}

func mentions(statements string, write *contracts.Write) bool {
	if write == nil || write.Table == "" {
		return false
	}
	_, table, _ := connector.SplitTable(write.Table) // It was checked with the job.
	return regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(table) + `(\W|$)`).MatchString(statements)
}

// undoes reports whether the load would replace what a later one has published.
func (i intent) undoes(other load) bool {
	sameSeries := other.Series == i.Series
	keepsNewerRows := i.Mode == contracts.Upsert && len(i.step.Write.LatestBy) > 0
	if i.Mode == contracts.SCD2 { // In a history, only a load of the same date can take another's place.
		keepsNewerRows = i.Recipe == "" || i.Recipe != other.Recipe
	}
	switch {
	case !i.replaces || i.disjoint(other) || i.extentUnknown && (len(other.Partitions) > 0 || other.Region != nil):
		return false
	case i.incremental && sameSeries || keepsNewerRows && !other.Mode.Clears():
		return false
	case i.Mode == contracts.ChangeRows && !sameSeries && !other.Mode.Clears():
		return false // Its statement has read the table since, and so follows the other job's load as any later one would.
	case sameSeries && !i.Tick.IsZero() && other.Tick.After(i.Tick):
		return true
	default:
		return startedAgain(i.run) && other.Line.After(i.Line) || i.run.Interrupted && other.Started.After(i.Started)
	}
}

// repeats reports whether another run has added the same rows since the load's first run started.
func (i intent) repeats(other load) bool { return startedAgain(i.run) && other.At.After(i.Line) }

func (l Ledger) check(ctx context.Context, next intent) error {
	if !mayBeLate(next.run) {
		return nil
	}
	by, err := l.find(ctx, next, next.tableKeys, next.undoes)
	if err != nil {
		return err
	}
	if by != "" {
		return next.errUndoes(by)
	}
	by, err = l.find(ctx, next, next.rowKeys, next.repeats)
	if err != nil || by == "" {
		return err
	}
	return next.errRepeats(by)
}

func (i intent) errUndoes(by string) error {
	return i.overtaken("the later run %s has loaded %s, and this would put older rows in place of its rows; "+
		"start a new run or backfill", by, i.step.Target())
}

func (i intent) errRepeats(by string) error {
	if i.step.Write == nil {
		return i.overtaken("run %s has since run the same exec; go on from that run", by)
	}
	return i.overtaken("run %s has since appended the same rows, which this would double; go on from that run", by)
}

func (i intent) overtaken(format string, args ...any) error {
	message := fmt.Sprintf(format, args...) + ", or use `millrace runs retry " + cmp.Or(i.run.RetryOf, i.Run) +
		" --force` to do it all the same"
	return Overtaken{Step: i.step.Name, message: message}
}

// find returns the latest run outside the load's own line of retries that stops it, or "".
func (l Ledger) find(ctx context.Context, next intent, keys []string, stops func(load) bool) (string, error) {
	for _, key := range keys {
		record, _, err := l.loads.Get(ctx, key)
		if err != nil {
			return "", err
		}
		harmless := func(other load) bool { return other.Line.Equal(next.Line) || !stops(other) }
		found, err := l.settle(ctx, slices.DeleteFunc(record.Loads, harmless))
		if err != nil {
			return "", err
		}
		if len(found) > 0 {
			return found[len(found)-1].Run, nil
		}
	}
	return "", nil
}

// settle asks the runs of pending loads what became of them, and leaves out those that had no effect.
func (l Ledger) settle(ctx context.Context, loads []load) (settled []load, err error) {
	for _, known := range loads {
		if !known.Pending {
			settled = append(settled, known)
			continue
		}
		run, _, err := l.runs.Run(ctx, known.Run)
		expired := errors.Is(err, records.ErrNoRun)
		if err != nil && !expired {
			return nil, err
		}
		tookEffect := expired || run.Steps[known.Step].Outcome != nil || run.Steps[known.Step].InDoubt
		if tookEffect || run.Status == contracts.Running {
			known.Pending = !tookEffect
			settled = append(settled, known)
		}
	}
	return settled, nil
}
