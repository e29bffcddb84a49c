package faults_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/client"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

const (
	tablePrefix = "events"
	smallFile   = 1200 // rows
	// sweepLimit is how long staging may outlast its run.
	sweepLimit = 2 * time.Minute
)

// outcome is one of the ways in which a run may end.
type outcome string

const (
	exact     outcome = "succeeded with the exact checksum"
	untouched outcome = "failed, with the target untouched"
	cancelled outcome = "cancelled, with the target untouched"
	refused   outcome = "not started, with the target untouched"
	stopped   outcome = "stopped between two statements, with the target as those before left it"
	inDoubt   outcome = "failed, and said what is in doubt"
)

var errWrongRows = errors.New("the target holds the wrong rows")

// result is how a load went.
type result struct {
	outcome outcome
	failure string
	passed  []point
	// fired and missed are the faults.
	fired, missed []fault
}

func (c *cluster) upload(name string, first, count int) {
	file := must(os.Create(filepath.Join(c.dir, name)))
	defer os.Remove(file.Name())
	defer file.Close()
	text := bufio.NewWriter(file)
	fmt.Fprintln(text, "id,part,note")
	for r := range c.source(first, count) {
		fmt.Fprintf(text, "%d,%d,%s\n", r.id, r.part, r.note)
	}
	check(text.Flush())
	size := must(file.Stat()).Size()
	c.uploaded, c.chunkSize = first+count, size*int64(c.rows)/int64(count*c.chunks)+64
	must(file.Seek(0, 0))
	must(c.api.PutSandboxFile(c.t.Context(), "faults", name, file, size))
}

// nextLoad has a table ready for the scenario's write: a new name, or one that holds old rows.
func (c *cluster) nextLoad() load {
	c.loads++
	if c.table == "" || c.variant.creates() {
		c.table, c.holds = fmt.Sprint(tablePrefix, c.loads), nil
		if !c.variant.creates() {
			c.addOldRows()
		}
	}
	l := load{selection: newRows, mode: c.mode, batch: c.loads}
	switch c.variant {
	case onePartition, staticByScript:
		l.selection = onePartitionRows
	case newFiles:
		l.first = c.uploaded
		c.upload(fmt.Sprintf("source%d.csv", c.loads), l.first, c.rows)
	case byCursor:
		l.first = c.uploaded
		c.upload("source.csv", 0, l.first+c.rows)
	case withDeletes:
		l.first = c.uploaded
		l.kept = l.first - c.rows/2
		c.upload("source.csv", l.kept, l.first-l.kept+c.rows)
	default:
	}
	return l
}

// tryNext is try on the scenario's next load. Whatever became of an incremental one, a further run must then
// leave each row there once.
func (c *cluster) tryNext(faults []fault) (result, error) {
	l := c.nextLoad()
	before := c.holds
	got, err := c.try(l, faults)
	if err == nil && l.mode == contracts.SCD2 && got.outcome != inDoubt {
		return got, c.tryLate(l, got.outcome == exact, before)
	}
	if err != nil || !c.variant.incremental() || got.outcome == inDoubt {
		return got, err
	}
	if got.outcome == exact && c.variant != copied {
		l.takes = func(row) bool { return false }
	}
	further, err := c.try(l, nil)
	if err != nil || further.outcome != exact {
		err = errors.Join(fmt.Errorf("a further run without faults %s %s", further.outcome, further.failure), err)
	}
	return got, err
}

// addOldRows makes a ClickHouse table as its owner would. It has Millrace create any other, and one that needs a cursor.
func (c *cluster) addOldRows() {
	old := load{selection: oldRows, mode: contracts.Append, batch: -c.loads}
	if c.variant == withDeletes || c.mode == contracts.SCD2 {
		old.mode = c.mode
	}
	if c.system.place == filePlace || c.variant == copied {
		old.mode = contracts.Overwrite
	}
	if database, is := c.target.(clickHouseTarget); is && !c.variant.incremental() && c.mode != contracts.SCD2 {
		c.holds = slices.Collect(c.loaded(old))
		check(database.create(c.t.Context(), c.table, c.variant, c.holds))
	} else if got, err := c.try(old, nil); err != nil || got.outcome != exact {
		c.t.Fatalf("loading the old rows: %s %s %v", got.outcome, got.failure, err)
	}
}

// try runs a load under faults, and fails unless it ends in a way that the guarantees allow.
func (c *cluster) try(l load, faults []fault) (result, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), 2*waitLimit)
	defer cancel()
	d := c.newInjector(ctx, faults)
	d.otherClient = c.startOtherClient(ctx)
	defer d.otherClient.halt()
	d.polling = c.startPolling(ctx, l)
	c.injector.Store(d)
	defer c.injector.Store(nil)
	run, err := d.runJob(c.submission(l))
	var got result
	got.fired, got.missed = d.finish()
	if err != nil {
		return got, errors.Join(err, d.polling.finish())
	}
	if run.Failure != nil {
		got.failure = run.Failure.Message
	}
	if run.Checkpoint != nil {
		c.retryable = append(c.retryable, run.ID)
	}
	polled := d.polling.finish()
	var leftovers error
	if polled == nil { // A damaged log does not tell which files are left over, however long one waits.
		leftovers = eventually(ctx, sweepLimit, func() error { return c.checkTidy(ctx) })
	}
	d.mutex.Lock()
	got.passed = slices.Clone(d.passed)
	d.mutex.Unlock()
	got.outcome, err = c.judge(ctx, l, run, got.fired)
	return got, errors.Join(err, leftovers, polled, d.otherClient.finish(ctx, got.outcome))
}

// runJob returns the record of the ended run, or an empty one if none started.
func (d *injector) runJob(job contracts.Submission) (run contracts.Run, err error) {
	d.timeline.Printf("JOB\n%s", job.Source)
	_, refusal := d.api.Submit(d.ctx, job)
	if refusal != nil {
		d.timeline.Printf("REFUSED %v", refusal)
	}
	id := d.runID()
	if id == "" {
		return contracts.Run{Failure: contracts.NewFailure("", refusal)}, nil
	}
	look := func() error {
		if run, err = d.api.Run(d.ctx, id); err == nil && run.Status == contracts.Running {
			return fmt.Errorf("the run %s does not end", id)
		}
		return err
	}
	if refusal != nil {
		missing := false
		err = eventually(d.ctx, waitLimit, func() error {
			_, err := d.api.Run(d.ctx, id)
			if answer, is := errors.AsType[*client.Refusal](err); is && answer.Status == http.StatusNotFound {
				missing, err = true, nil
			}
			return err
		})
		if err != nil || missing {
			return contracts.Run{Failure: contracts.NewFailure("", refusal)}, err
		}
		if !strings.Contains(refusal.Error(), "may have started") {
			return run, fmt.Errorf("the run started, but its user was told only: %w", refusal)
		}
	}
	select {
	case <-d.closing:
	case <-time.After(waitLimit):
		return run, errors.Join(errors.New("no coordinator ended the run"), look())
	}
	if err := eventually(d.ctx, waitLimit, look); err != nil {
		return run, err
	}
	// Faults may be set to trigger for the clearing up.
	_ = eventually(d.ctx, time.Minute, func() error { return d.awaits(run.Status) })
	return run, nil
}

// awaits returns an error while a point is still to come after the run's end.
func (d *injector) awaits(status contracts.Status) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.variant.incremental() && len(d.fired) == 0 && d.counts[movingCursor.operation] == 0 {
		return errors.New("the cursor has not moved")
	}
	for _, f := range d.pending {
		if rank(f.at.stage) >= rank(contracts.Discard) && status == contracts.Succeeded && !derailed(d.fired, f) {
			return fmt.Errorf("%s has not fired", f)
		}
	}
	return nil
}

// derailed reports whether other faults may have sent a run along a path that misses this one's trigger.
func derailed(fired []fault, missed fault) bool {
	return slices.ContainsFunc(fired, func(f fault) bool {
		// A worker need not report on a task whose result a coordinator has found by itself.
		reports := missed.at.what == notify || missed.at.what == ack || missed.at.role == contracts.CoordinatorRole
		return f.at.stage == missed.at.stage || reports
	})
}

func (c *cluster) checkTidy(ctx context.Context) error {
	left, err := c.target.leftovers(ctx)
	chunks, unlisted := c.objects.List(ctx, "work/", objectstore.AnyDepth)
	for _, chunk := range chunks {
		if !slices.Contains(c.retryable, strings.Split(chunk.Key, "/")[1]) {
			left = append(left, chunk.Key)
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("left behind: %s", strings.Join(left, " "))
	}
	return errors.Join(err, unlisted)
}

func (c *cluster) judge(ctx context.Context, l load, run contracts.Run, fired []fault) (outcome, error) {
	added := slices.Collect(c.loaded(l))
	whole := slices.DeleteFunc(c.holds.after(l.mode, added), func(r row) bool { return r.id < l.kept })
	if statements := c.statements(l); statements != nil {
		var done int
		whole, done = c.afterStatements(statements, run)
		if run.Status == contracts.Succeeded && done != len(statements) {
			return exact, fmt.Errorf("the run reports %d statements of %d", done, len(statements))
		}
		if run.Status != contracts.Succeeded && done > 0 && !run.InDoubt() {
			c.holds = whole
			return stopped, c.expect(ctx, fmt.Sprintf("the run stopped after %d statements (%v)", done, run.Failure), whole.checksum())
		}
	}
	if run.Status == contracts.Succeeded {
		write := slices.IndexFunc(run.Steps, func(step contracts.StepState) bool { return step.Kind == contracts.WriteStep })
		written := len(unflagged(added))
		// Such a write reports the rows that it has inserted or updated.
		if l.batch > 0 && (c.variant.changesRows() || c.variant == copied || l.mode == contracts.SCD2) {
			written = len(slices.DeleteFunc(slices.Clone(whole), func(r row) bool { return slices.Contains(c.holds, r) }))
		}
		if reported := run.Steps[write].Rows; reported != int64(written) {
			return exact, fmt.Errorf("the run reports %d rows of %d", reported, written)
		}
		c.holds = whole
		return exact, c.expect(ctx, "the run succeeded", whole.checksum())
	}
	if run.InDoubt() && c.mayDoubt(fired) {
		table := c.table
		c.table = "" // no model can follow it further
		if !strings.Contains(run.Failure.Message, table) {
			return inDoubt, fmt.Errorf("the failure does not name the table that is in doubt: %s", run.Failure.Message)
		}
		got, err := c.target.checksum(ctx, table)
		if most := len(c.holds) + len(added); err == nil && got.rows > uint64(most) {
			err = fmt.Errorf("%w: %s, which is more than the %d old and new ones", errWrongRows, got, most)
		}
		return inDoubt, err
	}
	if run.InDoubt() && (c.catalogConnections != nil || c.system.format != "") {
		return inDoubt, fmt.Errorf("a change of a catalog or of a table's log ended in doubt: %v", run.Failure)
	}
	ended := map[contracts.Status]outcome{contracts.Failed: untouched, contracts.Cancelled: cancelled, "": refused}[run.Status]
	return ended, c.expect(ctx, fmt.Sprintf("the run ended as %q (%v)", run.Status, run.Failure), c.holds.checksum())
}

// mayDoubt is true of an interrupted append to a table with views, and of ClickHouse dying while it publishes.
func (c *cluster) mayDoubt(fired []fault) bool {
	return slices.ContainsFunc(fired, func(f fault) bool {
		return f.at.stage == contracts.Publish && (c.variant == withView || f.kind == killClickHouse)
	})
}

func (c *cluster) expect(ctx context.Context, why string, want checksum) error {
	tables := []string{c.table}
	if c.variant == withView {
		tables = append(tables, c.table+viewSuffix)
	}
	for _, table := range tables {
		got, err := c.target.checksum(ctx, table)
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("%w: %s, so %s should have %s, but it has %s", errWrongRows, why, table, want, got)
		}
	}
	return nil
}
